"""The outcome transform of Proposition 2.14, E[index | y], learned from the data."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...table import Array, check_number, check_xy
from ..base import orientation
from ..transforms import NormalScores, tie_groups
from .design import Design
from .likelihood import Ranks
from .search import Search
from .splines import smooth

_KNOTS = (3, 5, 7)  # from one bend to an S; leave-one-out error chooses


@dataclass(frozen=True)
class LearnedTransform:
    """An estimate of E[index | y], the transform of y that correlates best with the index.

    It works where ranks and y itself fail, as for y = z³ − 3z + ε. Two things keep it from
    inventing variables. It stays at the normal scores of y unless a test that allows for the
    search finds a signal. And it is cross-fitted by leaving out one row at a time, from the
    coefficients of the index and from the spline in y; only the choice of variables, the link and
    the number of knots see every row. Tied values share their mean.

    Parameters
    ----------
    alpha : float, default 0.05
        The level of the test for a signal.

    Examples
    --------
    >>> X = np.random.default_rng(0).standard_normal((500, 50))
    >>> z = X[:, 0]
    >>> transformed = LearnedTransform()(z**3 - 3 * z, X)
    >>> bool(abs(np.corrcoef(transformed, z)[0, 1]) > 0.5)
    True
    """

    alpha: float = 0.05

    def __call__(self, y: Any, X: Any = None) -> Array:
        """Return the transformed outcome, of shape (n,), centred and rising with y on the whole."""
        alpha = check_number(self.alpha, "alpha", 0, 1)
        if X is None:
            raise ValueError("LearnedTransform learns from the predictors: call it with (y, X).")
        X, y, _ = check_xy(X, y)
        if y.min() == y.max():
            return np.zeros_like(y)
        scores, group = NormalScores()(y), tie_groups(y)[0]
        if group.max() < 2:
            return scores
        fit = Search(Design(X), Ranks(y), np.empty(0, dtype=np.intp)).run(alpha)
        if not fit.effects or not fit.model.features.size:
            return scores
        (curve,) = smooth(scores, [fit.model.held_out()], _KNOTS)
        if len(curve.spline.knots) == 2:
            return scores
        values = (np.bincount(group, curve.held_out) / np.bincount(group))[group]
        values = (values - values.mean()) / values.std()
        return orientation(values, y) * values
