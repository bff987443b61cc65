"""The curve that predicts y from the index."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from ...table import Array
from ..transforms import NormalScores
from .likelihood import Hazards, Likelihood
from .model import Model
from .splines import Spline, fit_spline, smooth

HAZARD = "log hazard ratio"
_ANY = np.array([-1e3, 1e3])  # limits that hold no log hazard ratio back
_KNOTS = (3, 4, 6, 9)  # from one bend to several; leave-one-out error chooses
_LEVELS = 200  # at most this many quantiles of y are stored, and no more than one for three rows
_BINS, _ROWS_PER_BIN = 20, 5  # in the picture of the training rows
_TIED = 1e-9  # in the standardised index; equal rows can differ by rounding


@dataclass(frozen=True, repr=False, eq=False)
class FittedLink:
    """A curve from the standardised index to y that stays within the range of y.

    ``kind`` is "mean" for a spline fitted to y, and "median" for a spline fitted to the normal
    scores of y and mapped back through its quantiles. For censored times it is "log hazard ratio".
    """

    kind: str
    spline: Spline
    levels: Array  # of the spline ...
    values: Array  # ... and the y that each stands for
    probit: bool = False  # whether the spline goes through the normal distribution function first

    def __call__(self, index: Array) -> Array:
        """Return the predicted y at these values of the index."""
        curve = self.spline(np.asarray(index, dtype=float))
        return np.interp(ndtr(curve) if self.probit else curve, self.levels, self.values)

    def typical(self, changes: Array) -> float:
        """Average changes over rows; for log hazards, which have no bound, take the median."""
        return float((np.median if self.kind == HAZARD else np.mean)(changes))

    def __repr__(self) -> str:
        return f"FittedLink(kind={self.kind!r}, knots={len(self.spline.knots)})"


def fit_link(index: Array, y: Array, outcome: Likelihood) -> FittedLink:
    """Fit the mean of y, or its median if wild values hide half of what the ranks reveal.

    Two classes and censored times are fitted by their likelihood, so no chance is ever 0 or 1.
    """
    if isinstance(outcome, Hazards):
        return FittedLink(HAZARD, _likeliest(index, outcome, None), _ANY, _ANY)
    if outcome.levels == 2:
        spline = _likeliest(index, outcome, outcome.high.min())
        return FittedLink("mean", spline, np.array([0, 1]), np.array([y.min(), y.max()]), True)
    standard, scores = (y - y.mean()) / y.std(), NormalScores()(y)
    mean, median = smooth(index, [standard, scores], _KNOTS, even=True)
    values, first = np.unique(y, return_index=True)
    explained = 1 - median.error / scores.var()
    if explained > 0 and 1 - mean.error < explained / 2:
        levels = np.linspace(scores.min(), scores.max(), np.clip(len(y) // 3, 2, _LEVELS))
        return FittedLink("median", median.spline, levels, np.interp(levels, scores[first], values))
    return FittedLink("mean", mean.spline, standard[first[[0, -1]]], values[[0, -1]])


def _likeliest(index: Array, outcome: Likelihood, origin: float | None) -> Spline:
    """Return the model's own link on an index, measured from ``origin`` or else from its mean."""
    model = Model(outcome, *np.empty((2, len(index), 0)))
    if index.any():
        model.fit(index[:, None], {}, index)
    knots = model.link.knots / (model.coef[0] if index.any() else 1)
    return fit_spline(
        index, model.mean - (model.mean.mean() if origin is None else origin), knots
    ).spline


def bin_rows(index: Array, y: Array, link: FittedLink, outcome: Likelihood) -> Array:
    """Summarise groups of rows with a similar index, so that a plot needs no single row.

    Each group gives its mean index, the middle of y, and a range. That is the quartiles of y or,
    for two classes and for times, a 95% interval for the middle.
    """
    order = np.argsort(index, kind="stable")
    starts = _bin_starts(index[order])
    sizes = np.diff(starts, append=len(y))

    def sums(values: Array) -> Array:
        return np.add.reduceat(values[order], starts)

    places = sums(index) / sizes
    if isinstance(outcome, Hazards):
        events, beyond = (
            sums(outcome.event),
            sums(outcome.given(link(index), np.ones(len(y))).score),
        )
        middle = link(places)
        middle += np.log((events + 0.5) / (events - beyond + 0.5))
        error = 1.96 / np.sqrt(events + 0.5)
        return np.c_[places, middle, middle - error, middle + error]
    middle = sums(y) / sizes
    if link.probit:  # Wilson's interval
        share, prior = (middle - y.min()) / np.ptp(y), 1.96**2 / sizes
        error = np.sqrt(prior * (share * (1 - share) + prior / 4))
        ends = (share + prior / 2 + np.array([-error, error])) / (1 + prior)
        return np.c_[places, middle, y.min() + np.ptp(y) * ends.T]
    ordered = np.concatenate([np.sort(group) for group in np.split(y[order], starts[1:])])
    where = starts + np.outer([0.25, 0.5, 0.75], sizes - 1)
    low, median, high = np.interp(where, np.arange(len(y)), ordered)
    return np.c_[places, median if link.kind == "median" else middle, low, high]


def _bin_starts(index: Array) -> Array:
    """Cut a sorted index into groups of about equal size, but never between rows that tie.

    Such a cut would follow the order of the file, which is often sorted by y.
    """
    n, starts = len(index), [0]
    count = np.clip(n // _ROWS_PER_BIN, 1, _BINS)
    steps = np.r_[0, np.flatnonzero(np.diff(index) > _TIED) + 1, n]
    wanted = np.arange(1, count) * n // count
    after = np.searchsorted(steps, wanted, side="right")
    before, beyond = steps[after - 1], steps[after]
    for cut in np.where(wanted - before <= beyond - wanted, before, beyond):
        if starts[-1] + _ROWS_PER_BIN <= cut <= n - _ROWS_PER_BIN:
            starts.append(cut)
    return np.array(starts)
