"""Covariance screening (Algorithm 1): judge each column by its own covariance with y."""

from typing import Any, Self

import numpy as np
from scipy.special import betainccinv

from ..table import Array, check_count, check_number
from ..table.columns import Columns
from ..table.copies import first_copy, named_copies
from ..table.dense import product
from .base import Selector, signs_of
from .transforms import Transform, apply_transform


class CovarianceScreen(Selector):
    """Keep the columns whose covariance with y passes a threshold, with its sign.

    This recovers the support when the columns are uncorrelated. Otherwise it finds the columns
    that are associated with y, which is a different set.

    Parameters
    ----------
    alpha : float, default=0.05
        The default rule thresholds correlations, so that the chance of keeping any column that
        is independent of y is at most ``alpha``. The bound holds if that column, or y, is normal.
    n_variables : int, optional
        Instead, keep this many columns, those with the largest absolute correlations.
    nu : float, optional
        Instead, run Algorithm 1 as the paper gives it: keep ``|X'y / n| > nu sqrt(log(p) / n)``,
        with nothing centred or scaled.
    sparsity : int, optional
        Instead, run Algorithm 1 with Proposition 2.4's ``nu = 1 / sqrt(s) + 2 sqrt(2) sigma``,
        for this s and ``sigma**2 = mean(y**2)``.
    y_transform : callable, optional
        A function of y, or a transform such as ``NormalScores()``, applied before the fit.

    Attributes
    ----------
    signs_ : ndarray of shape (p,)
        The signed support, in {-1, 0, 1}.
    scores_ : ndarray of shape (p,)
        The correlations, or ``X'y / n`` with ``nu`` or ``sparsity``; 0 for a constant column.
    threshold_ : float
        What an absolute score had to exceed.
    aliases_ : list of lists
        Groups of duplicated columns among which some are selected.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((300, 1000))
    >>> CovarianceScreen().fit(X, np.arctan(X[:, 0] - X[:, 2])).signs_[:4]
    array([ 1,  0, -1,  0])
    """

    _compact = True

    def __init__(
        self,
        alpha: float = 0.05,
        *,
        n_variables: int | None = None,
        nu: float | None = None,
        sparsity: int | None = None,
        y_transform: Transform | None = None,
    ) -> None:
        self.alpha = alpha
        self.n_variables = n_variables
        self.nu = nu
        self.sparsity = sparsity
        self.y_transform = y_transform

    def fit(self, X: Any, y: Any) -> Self:
        """Select among the columns of X, of shape (n, p), for the outcome y, of shape (n,)."""
        if sum(rule is not None for rule in (self.n_variables, self.nu, self.sparsity)) > 1:
            raise ValueError("Give at most one of n_variables, nu and sparsity.")
        X, y, _ = self._check_fit(X, y)
        y, columns = apply_transform(self.y_transform, X, y), Columns(X)
        if y.min() == y.max():
            raise ValueError("The transformed y is constant, so no variable can explain it.")
        if self.nu is None and self.sparsity is None:
            self.scores_ = columns.correlate((y - y.mean()) / y.std())
            kept, cut = screen(self.scores_**2, columns, 1, self.alpha, self.n_variables)
            self.threshold_ = float(np.sqrt(cut))
        else:
            self.scores_ = columns.usable * product(X.T, y) / len(y)
            self.threshold_ = self._nu(y) * float(np.sqrt(np.log(columns.p) / len(y)))
            kept = np.abs(self.scores_) > self.threshold_
        self.signs_ = signs_of(self.scores_ * kept)
        self.aliases_ = named_copies(first_copy(columns), kept, self._names)
        return self

    def _nu(self, y: Array) -> float:
        if self.nu is not None:
            return check_number(self.nu, "nu")
        return check_count(self.sparsity, "sparsity") ** -0.5 + float(np.sqrt(8 * np.mean(y**2)))


def screen(
    explained: Array, columns: Columns, df: int, alpha: float, n_variables: int | None
) -> tuple[Array, float]:
    """Return which columns to keep, and the cut, given each one's R² on ``df`` functions of y.

    For a normal column independent of y, R² has the law Beta(df / 2, (n - 1 - df) / 2) exactly,
    whatever y is. The cut is Bonferroni's, or else the best R² that is left out.
    """
    if n_variables is None:
        level = check_number(alpha, "alpha", 0, 1) / max(columns.usable.sum(), 1)
        cut = betainccinv(df / 2, (columns.n - 1 - df) / 2, level) if columns.n > df + 1 else np.inf
        return explained > cut, float(cut)
    size, explained = check_count(n_variables, "n_variables", 0), explained.round(12)
    if size > (available := np.count_nonzero(explained)):
        raise ValueError(f"n_variables is {size}, but only {available} feature(s) vary with y.")
    order = np.argsort(-explained, kind="stable")  # of tied columns, the first wins
    return np.isin(np.arange(columns.p), order[:size]), float(
        explained[order[size:]].max(initial=0)
    )
