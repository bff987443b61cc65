"""Named variables with signs and probabilities from a table and an outcome."""

import numbers
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from ...plotting.selection import inclusion_chart, link_chart
from ...table import Array, Matrix, Names, check_count, check_number, check_xy
from ...table.copies import copy_groups
from ..base import Selector, orientation, signs_of, unit_vector
from . import report
from .design import Design, clip, dense, take_columns
from .link import bin_rows, fit_link
from .posterior import MAX_SIZE
from .search import Fit, Search, leads
from .sets import CREDIBLE, within_fdr

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from pandas import DataFrame


class SupportSelector(Selector):
    """Find the variables of a single index model, their signs, and how sure each one is.

    The fit tests for any signal at all. It then samples supports from their posterior, under a
    link that it learns. Only the ranks of y enter the selection, there is nothing to tune, and the
    same input gives the same output.

    Parameters
    ----------
    keep : list of column names or positions, optional
        Covariates that are always in the index. The others are judged given these. One that is
        constant, or a linear combination of earlier kept columns, adds nothing and is left out.
    alpha : float, default 0.05
        A bound on the chance of selecting anything when y depends on no other column.
    fdr : float, optional
        Select as many columns as keep the expected share of false ones within this rate. The
        default aims at the exact support: it selects the likeliest column of each effect that is
        more likely real than not.

    Attributes
    ----------
    inclusion_ : ndarray of shape (p,)
        The probability that each column is in the support. Exact copies share theirs equally, and
        a kept column has 1.
    credible_sets_ : list of lists
        Disjoint groups of columns, likeliest first. Each holds a true variable with probability
        at least 0.95; the data cannot say which.
    selected_ : list
        The names, or positions, of the variables in the index, surest first.
    signs_ : ndarray of shape (p,)
        1 or -1 where a variable moves the index up or down, and 0 elsewhere. The index is
        oriented to rise with y.
    direction_ : ndarray of shape (p,)
        The coefficients of the index in the units of X, with unit norm; zero if it is empty.
    link_ : callable
        The predicted y as a function of ``index(X)``. Its ``kind`` is "mean" or "median".
    p_value_ : float
        A p-value, allowing for the search, for the hypothesis that only kept columns matter.
    aliases_ : list of lists
        Each selected variable that has stand-ins, with them, in the order of X.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.standard_normal((200, 500))
    >>> y = np.exp(X[:, 3] - X[:, 7] + rng.standard_normal(200))
    >>> selector = SupportSelector().fit(X, y)
    >>> selector.signs_[:8]
    array([ 0,  0,  0,  1,  0,  0,  0, -1])
    >>> sorted(selector.credible_sets_)
    [[3], [7]]
    """

    def __init__(self, keep: Any = None, alpha: float = 0.05, fdr: float | None = None) -> None:
        self.keep = keep
        self.alpha = alpha
        self.fdr = fdr

    def fit(self, X: Any, y: Any) -> Self:
        """Select variables and fit the link.

        Parameters
        ----------
        X : array, data frame or sparse matrix of shape (n, p)
        y : array-like of shape (n,)
            Continuous, tied or binary.
        """
        alpha = check_number(self.alpha, "alpha", 0, 1)
        fdr = None if self.fdr is None else check_number(self.fdr, "fdr", 0, 1)
        X, y, names = self._check_fit(X, y)
        self._n_rows, p = X.shape
        kept = _positions(self.keep, names, p)
        if len(kept) > len(y) - 3:
            raise ValueError(f"keep has {len(kept)} columns, too many for {len(y)} rows.")
        design = Design(X)
        search = Search(design, y, kept)
        fit = search.run(alpha)
        if fit.posterior.draws.sum(axis=1).max() == MAX_SIZE < fit.regression.n_free:
            warnings.warn(f"The search stopped at its limit of {MAX_SIZE} variables.", stacklevel=2)

        self.p_value_, self._kept = fit.p_value, search.kept
        self.inclusion_ = design.share(fit.posterior.inclusion)
        self.inclusion_[search.kept] = 1
        self._effects = [effect.with_copies(design.first) for effect in fit.effects]
        self.credible_sets_ = [
            self._label(effect.columns)
            for effect in self._effects
            if effect.probability >= CREDIBLE
        ]
        chosen = leads(fit.effects)
        if fdr is not None and fit.p_value <= alpha:
            chosen = within_fdr(
                np.where(fit.regression.free[design.first], self.inclusion_, 0), fdr
            )
        self._fit_index(design, search, fit, chosen, y)
        groups = [effect.columns for effect in self._effects if self.signs_[effect.columns].any()]
        groups = [np.sort(group) for group in groups if len(group) > 1]
        self._groups = groups + copy_groups(design.first, search.kept)
        self.aliases_ = [self._label(group) for group in self._groups]
        return self

    def _fit_index(self, design: Design, search: Search, fit: Fit, chosen: Array, y: Array) -> None:
        """Estimate the index of the chosen and kept columns, the link, and the effects on y."""
        members = np.concatenate([chosen, search.kept])
        Z = design.take(members)
        coef = search.coefficients(fit, chosen)
        index = Z @ coef
        unit = orientation(index, y) / (index.std() or 1.0)
        index, weights = unit * index, np.zeros(design.p)
        weights[members] = unit * coef / design.scale[members]
        self.signs_, self.direction_ = signs_of(weights), unit_vector(weights)
        self.link_ = fit_link(index, y)
        self._bins = bin_rows(index, y, self.link_.kind)

        sure = np.round(self.inclusion_[members], 2)
        order = np.lexsort((-np.abs(coef), -sure, np.isin(members, search.kept)))
        self._members = members = members[order][coef[order] != 0]
        self.selected_ = self._label(members)
        self._weights, self._centre = weights[members], design.mean[members]
        self._limits = design.low[members], design.high[members]
        raw = dense(design.raw(members))
        self._sizes = report.effect_sizes(raw, self._weights, index, self.link_)

    def index(self, X: Any) -> Array:
        """Return the index of each row, which has mean 0 and variance 1 on the training rows."""
        columns: Matrix = clip(take_columns(self._check_predict(X), self._members), *self._limits)
        return columns @ self._weights - self._centre @ self._weights

    def predict(self, X: Any) -> Array:
        """Return the fitted link at each row's index; for a 0/1 outcome, the chance of 1."""
        index = self.index(X)
        return self.link_(index)

    def score(self, X: Any, y: Any) -> float:
        """Return the R² of the predictions."""
        predicted = self.predict(X)
        return float(r2_score(check_xy(X, y).y, predicted))

    def summary(self) -> "DataFrame":
        """Return a row for each variable in the index, surest first.

        ``inclusion`` is its probability, and ``with_aliases`` the probability that it or one of
        its ``aliases``, the columns that would do as well, is real. ``effect`` is the average
        change in the predicted y when it rises by ``per`` of its own units, and ``rows`` is about
        how many rows carry that estimate. ``direction`` is its entry of ``direction_``, and
        ``standardised`` the change in the index per standard deviation of it.
        """
        import pandas as pd

        check_is_fitted(self, "signs_")
        members, sizes = self._members, self._sizes
        groups = {j: group for group in self._groups for j in group}
        either = {j: effect.probability for effect in self._effects for j in effect.columns}
        ranked = (sorted(groups.get(j, ()), key=lambda k: -self.inclusion_[k]) for j in members)
        table = {
            "inclusion": self.inclusion_[members],
            "sign": self.signs_[members],
            "effect": sizes.effect,
            "per": sizes.per,
            "rows": sizes.rows,
            "aliases": [
                self._label(k for k in group if k != j)
                for j, group in zip(members, ranked, strict=True)
            ],
            "with_aliases": np.array([either.get(j, self.inclusion_[j]) for j in members]),
            "kept": np.isin(members, self._kept),
            "direction": self.direction_[members],
            "standardised": self._weights * sizes.sd,
        }
        return pd.DataFrame(table, pd.Index(self.selected_, name="variable", tupleize_cols=False))

    def __str__(self) -> str:
        return report.as_text(*self._report()) if hasattr(self, "selected_") else repr(self)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not hasattr(self, "selected_"):
            return super()._repr_mimebundle_(**options)
        return {"text/plain": str(self), "text/html": report.as_html(*self._report())}

    def _report(self) -> tuple[str, "DataFrame", str]:
        """Return a headline, the table to show, and a line on the best of the other columns."""
        headline = report.headline(
            len(self.selected_) - len(self._kept), len(self.signs_), self._n_rows, self.p_value_
        )
        rest = self._runners_up(report.RUNNERS_UP)
        note = report.runners_up(self._label(rest), self.inclusion_[rest])
        return headline, report.readable(self.summary()), note

    def _runners_up(self, count: int) -> Array:
        """Return the likeliest columns that are neither selected nor an alias of one that is."""
        rest = np.where(self.signs_ == 0, self.inclusion_, 0)
        for group in self._groups:
            rest[group] = 0
        order = np.argsort(-rest, kind="stable")[:count]
        return order[rest[order] > 0]

    def plot_link(self, ax: "Axes | None" = None) -> "Axes":
        """Plot the fitted link, with y in groups of training rows that have a similar index."""
        check_is_fitted(self, "signs_")
        ax = link_chart(self._bins, self.link_, self.link_.kind, ax)
        ax.set(xlabel="Index" if self.selected_ else "Index (nothing selected)", ylabel="y")
        return ax

    def plot_evidence(self, ax: "Axes | None" = None, runners_up: int = 5) -> "Axes":
        """Plot the probability of each selected variable, of its aliases, and of the runners-up."""
        table = self.summary()
        rest = self._runners_up(check_count(runners_up, "runners_up", 0))
        return inclusion_chart(
            [*report.chart_labels(table), *map(str, self._label(rest))],
            np.r_[table.inclusion, self.inclusion_[rest]],
            np.r_[table.with_aliases, self.inclusion_[rest]],
            np.r_[table.sign, self.signs_[rest]],
            CREDIBLE,
            ax,
        )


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
