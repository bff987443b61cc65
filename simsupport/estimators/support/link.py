"""The fitted link: y as a smooth function of the index."""

from typing import NamedTuple

import numpy as np

from ...table import Array
from ..transforms import NormalScores
from .splines import Spline, smooth

_KNOTS = (3, 4, 6, 9)


class FittedLink(NamedTuple):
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
        return FittedLink("median", median.spline, scores[first], values)
    return FittedLink("mean", mean.spline, standard[first[[0, -1]]], values[[0, -1]])
