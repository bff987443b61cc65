"""The curve that predicts y from the index."""

from dataclasses import dataclass

import numpy as np

from ...table import Array
from ..transforms import NormalScores
from .splines import Spline, smooth

_KNOTS = (3, 4, 6, 9)  # from one bend to several; leave-one-out error chooses
_LEVELS = 200  # at most this many quantiles of y are stored, and no more than one for three rows
_BINS, _ROWS_PER_BIN = 20, 5  # in the picture of the training rows


@dataclass(frozen=True, repr=False, eq=False)
class FittedLink:
    """A curve from the standardised index to y that stays within the range of y.

    ``kind`` is "mean" for a spline fitted to y, and "median" for a spline fitted to the normal
    scores of y and mapped back through its quantiles.
    """

    kind: str
    spline: Spline
    levels: Array  # of the spline ...
    values: Array  # ... and the y that each stands for

    def __call__(self, index: Array) -> Array:
        """Return the predicted y at these values of the index."""
        return np.interp(self.spline(np.asarray(index, dtype=float)), self.levels, self.values)

    def __repr__(self) -> str:
        return f"FittedLink(kind={self.kind!r}, knots={len(self.spline.knots)})"


def fit_link(index: Array, y: Array) -> FittedLink:
    """Fit the mean of y, or its median if wild values hide half of what the ranks reveal."""
    standard, scores = (y - y.mean()) / y.std(), NormalScores()(y)
    mean, median = (smooth(index, values, _KNOTS, even=True) for values in (standard, scores))
    values, first = np.unique(y, return_index=True)
    explained = 1 - median.error / scores.var()
    if len(values) > 2 and explained > 0 and 1 - mean.error < explained / 2:
        levels = np.linspace(scores.min(), scores.max(), np.clip(len(y) // 3, 2, _LEVELS))
        return FittedLink("median", median.spline, levels, np.interp(levels, scores[first], values))
    return FittedLink("mean", mean.spline, standard[first[[0, -1]]], values[[0, -1]])


def bin_rows(index: Array, y: Array, kind: str) -> Array:
    """Summarise groups of rows with a similar index, so that a plot needs no single row.

    Each group gives its mean index, the mean or median of y, and the quartiles of y.
    """
    count = np.clip(len(y) // _ROWS_PER_BIN, 1, _BINS)
    middle = np.median if kind == "median" else np.mean
    return np.array(
        [
            [index[rows].mean(), middle(y[rows]), *np.quantile(y[rows], [0.25, 0.75])]
            for rows in np.array_split(np.argsort(index, kind="stable"), count)
        ]
    )
