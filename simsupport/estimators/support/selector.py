"""Named variables with signs from a table and an outcome, with nothing to tune."""

import numbers
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from ...plotting.selection import ranking_chart
from ...plotting.style import COLORS, GREY, axes
from ...table import Array, Names, check_number, check_xy
from ...table.columns import Columns
from ...table.copies import copy_groups
from ..base import Selector, orientation, signs_of
from .evidence import adaptive_cut
from .index import all_evidence, fit_index
from .link import fit_link
from .subsets import MAX_SIZE, SubsetSearch

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame


class SupportSelector(Selector):
    """Find the variables of a single index model, and their signs, without tuning.

    The fit tests for any signal at all, then alternates between learning the best function of y
    and searching subsets by least-squares refits. A variable stays if its evidence passes a cut
    that is fitted to the other variables found. Only the ranks of y enter the selection.

    Parameters
    ----------
    keep : list of column names or positions, optional
        Covariates that are always in the index. The others are judged given these. One that is
        constant, or a linear combination of earlier kept columns, adds nothing and is left out.
    alpha : float, default 0.05
        A bound on the chance of selecting anything when y depends on no other column.

    Attributes
    ----------
    signs_ : ndarray of shape (p,)
        1 or -1 where a variable moves the index up or down, and 0 elsewhere. The index is
        oriented to rise with y.
    selected_ : list
        The names, or positions, of the variables in the index, strongest evidence first.
    direction_ : ndarray of shape (p,)
        The coefficients of the index in the units of X, with unit norm; zero if it is empty.
    link_ : callable
        The predicted y as a function of ``index(X)``. Its ``kind`` is "mean" or "median".
    evidence_ : ndarray of shape (p,)
        Each variable's normal score given the others in the index. It is inflated by the
        selection, so compare it with ``cut_`` and not with a normal table.
    cut_ : float
        The evidence that a further variable would need.
    p_value_ : float
        A p-value, allowing for the search, for the hypothesis that only kept columns matter.
    aliases_ : list of lists
        Groups of columns that the data cannot tell apart, for the variables in the index.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((200, 500))
    >>> y = np.exp(X[:, 3] - X[:, 7] + rng.standard_normal(200))
    >>> SupportSelector().fit(X, y).signs_[:8]
    array([ 0,  0,  0,  1,  0,  0,  0, -1])
    """

    def __init__(self, keep: Any = None, alpha: float = 0.05) -> None:
        self.keep = keep
        self.alpha = alpha

    def fit(self, X: Any, y: Any) -> Self:
        """Select variables and fit the link.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, p)
        y : array-like of shape (n,)
            Continuous, tied or binary.
        """
        alpha = check_number(self.alpha, "alpha", 0, 1)
        X, y, names = self._check_fit(X, y)
        n, p = X.shape
        self._kept = _positions(self.keep, names, p)
        if len(self._kept) > n - 3:
            raise ValueError(f"keep has {len(self._kept)} columns, too many for {n} rows.")
        columns = Columns(X)
        search = SubsetSearch(columns, self._kept)
        fit = fit_index(search, y, alpha)
        if len(fit.refit.support) == MAX_SIZE < search.n_free:
            warnings.warn(f"The search stopped at its limit of {MAX_SIZE} variables.", stacklevel=2)
        members, coef = fit.refit.members, fit.refit.coef(fit.working)

        index = fit.refit.Z @ coef
        unit = orientation(index, y) / (index.std() or 1.0)
        self._weights = np.zeros(p)
        self._weights[members] = unit * coef / columns.scale[members]
        self._members, self._centre = members, columns.mean[members]
        self._standardised = np.zeros(p)
        self._standardised[members] = unit * coef
        self._training = unit * index, y.copy()

        self.signs_ = signs_of(self._weights)
        self.direction_ = self._weights / (np.linalg.norm(self._weights) or 1.0)
        self.link_ = fit_link(*self._training)
        self.p_value_ = fit.p_value
        self.evidence_ = all_evidence(search, fit)
        self.cut_ = adaptive_cut(self.evidence_[fit.refit.support], search.n_free)
        self._order = members[np.argsort(-self.evidence_[members], kind="stable")]
        self.selected_ = self._label(self._order)
        self._copies = copy_groups(search.first, members)
        self.aliases_ = [self._label(group) for group in self._copies]
        return self

    def index(self, X: Any) -> Array:
        """Return the index of each row, which has mean 0 and variance 1 on the training rows."""
        X = self._check_predict(X)
        weights = self._weights[self._members]
        return X[:, self._members] @ weights - self._centre @ weights

    def predict(self, X: Any) -> Array:
        """Return the fitted link at each row's index; for a 0/1 outcome, the chance of 1."""
        index = self.index(X)
        return self.link_(index)

    def score(self, X: Any, y: Any) -> float:
        """Return the R² of the predictions."""
        predicted = self.predict(X)
        return float(r2_score(check_xy(X, y).y, predicted))

    def summary(self) -> "DataFrame":
        """Return a row for each variable in the index, strongest evidence first.

        ``direction`` is in the variable's own units; ``standardised`` is the change in the index
        per standard deviation of the variable; ``aliases`` are columns that would do as well.
        """
        import pandas as pd

        check_is_fitted(self, "signs_")
        order, copies = self._order, {j: group for group in self._copies for j in group}
        table = {
            "sign": self.signs_[order],
            "direction": self.direction_[order],
            "standardised": self._standardised[order],
            "evidence": self.evidence_[order],
            "kept": np.isin(order, self._kept),
            "aliases": [self._label(k for k in copies.get(j, ()) if k != j) for j in order],
        }
        return pd.DataFrame(table, pd.Index(self.selected_, name="variable", tupleize_cols=False))

    def plot_link(self, ax: "Axes | None" = None) -> "Axes":
        """Plot y against the index for the training rows, with the fitted link."""
        check_is_fitted(self, "signs_")
        index, y = self._training
        grid = np.linspace(index.min(), index.max(), 200)
        ax = axes(ax)
        ax.scatter(index, y, s=10, color=GREY, alpha=0.5, linewidths=0, rasterized=len(y) > 5000)
        ax.plot(grid, self.link_(grid), color=COLORS[0], lw=2, label=f"fitted {self.link_.kind}")
        if self.link_.kind == "median":
            ax.set_yscale("asinh", linear_width=np.median(np.abs(y)) or 1.0)
        ax.set(xlabel="Index" if self.selected_ else "Index (nothing selected)", ylabel="y")
        ax.legend(frameon=False)
        return ax

    def plot_evidence(self, ax: "Axes | None" = None, runners_up: int = 5) -> "Axes":
        """Plot the evidence of the variables in the index and of the best of the rest."""
        check_is_fitted(self, "signs_")
        ax = ranking_chart(self.evidence_, self.signs_, self.cut_, self._label, runners_up, ax)
        ax.set_xlabel("Evidence (normal score)")
        return ax


def _positions(keep: Any, names: Names, p: int) -> Array:
    """Return the sorted positions of columns given by name or, failing that, by position."""
    if keep is None:
        keep = []
    elif isinstance(keep, str) or not isinstance(keep, Iterable):
        keep = [keep]
    positions = []
    for item in keep:
        if isinstance(item, bool | np.bool_):
            raise ValueError("keep takes column names or positions, not a mask.")
        if names and item in names:
            positions += [j for j, name in enumerate(names) if name == item]
        elif isinstance(item, numbers.Integral) and 0 <= int(item) < p:
            positions.append(int(item))
        else:
            raise ValueError(f"keep holds {item!r}, which is not a column of X.")
    return np.unique(np.array(positions, dtype=np.intp))
