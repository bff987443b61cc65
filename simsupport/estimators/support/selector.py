"""Named variables with signs and probabilities from a table and an outcome."""

import warnings
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score
from sklearn.utils import ClassifierTags, RegressorTags, Tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ...paths.measures import concordance
from ...plotting.selection import effect_chart, inclusion_chart, link_chart
from ...table import Array, check_aligned, check_count, check_number
from ...table.factors import column_at
from ...table.target import read_target
from ..base import Selector, signs_of, unit_vector
from . import report
from .index import fit_index
from .inputs import Inputs, kept_positions
from .link import HAZARD, bin_rows, fit_link
from .posterior import MAX_SIZE
from .search import Fit
from .sets import CREDIBLE, leads, within_fdr
from .summary import summarise

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def _may_have_classes(selector: "SupportSelector") -> bool:
    return hasattr(selector, "classes_") or not hasattr(selector, "signs_")


class SupportSelector(Selector):
    """Find the variables of a single index model, their signs, and how sure each one is.

    The fit tests for any signal at all. It then samples supports from their posterior, under a
    link that it learns. Only the ranks of y enter the selection, there is nothing to tune, and the
    same input gives the same output. The table may hold categories and gaps.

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
        The probability that each column is in the support. Exact copies share theirs equally, the
        indicators of a full set all have that of the set, and a kept column has 1.
    credible_sets_ : list of lists
        Disjoint groups of columns, likeliest first. Each holds a true variable with probability
        at least 0.95; the data cannot say which.
    selected_ : list
        The names, or positions, of the variables in the index, surest first. ``get_support()``
        gives them as a mask.
    signs_ : ndarray of shape (p,)
        1 or -1 where y, or for censored times the hazard, rises or falls with a selected variable.
        It is 0 for the rest, and for a selected one with no direction: a category, or one whose
        effect is U-shaped.
    direction_ : ndarray of shape (p,)
        The coefficients of the index in the units of X, with unit norm; zero if it is empty, and
        for a category. Under a U-shaped link its negative fits as well.
    link_ : callable
        The prediction as a function of ``index(X)``. Its ``kind`` is "mean", "median" or
        "log hazard ratio".
    p_value_ : float
        A p-value, allowing for the search, for the hypothesis that only kept columns matter.
    aliases_ : list of lists
        Each selected variable that has stand-ins, with them, in the order of X.
    classes_ : ndarray of shape (2,)
        The sorted values of y, if it has two.
    n_missing_ : ndarray of shape (p,)
        The gaps in each column, among the rows that have a y.
    n_dropped_ : int
        The rows that were left out for want of a y.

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
            Numbers, text and categories, with or without gaps.
        y : array-like of shape (n,), or Survival
            Numbers, two classes, an ordered categorical, or censored times.
        """
        alpha = check_number(self.alpha, "alpha", 0, 1)
        fdr = None if self.fdr is None else check_number(self.fdr, "fdr", 0, 1)
        inputs = Inputs(X, y)
        self._check_target(inputs)
        inputs.start(kept_positions(self.keep, inputs.names, len(inputs.variable)))
        fit = inputs.search.run(alpha)
        if fit.posterior.draws.sum(axis=1).max() == MAX_SIZE < fit.regression.n_free:
            warnings.warn(f"The search stopped at its limit of {MAX_SIZE} variables.", stacklevel=2)

        design, kept = inputs.design, inputs.search.kept
        inclusion = design.share(fit.posterior.inclusion)
        inclusion[np.isin(design.variable, kept)] = 1
        chosen = leads(fit.effects)
        if fdr is not None and fit.p_value <= alpha:
            open_to_doubt = design.leading & ~np.isin(design.variable, kept)
            chosen = within_fdr(np.where(open_to_doubt, inclusion, 0), fdr)
        self._record_columns(len(inputs.variable), inputs.names)
        self.p_value_, self.inclusion_ = fit.p_value, inclusion[inputs.variable]
        self.credible_sets_ = [
            inputs.label(design.copies(effect.variables))
            for effect in fit.effects
            if effect.probability >= CREDIBLE
        ]
        self._record_rows(inputs)
        self._record_index(inputs, fit, chosen, inclusion)
        for name in self._label(
            j for j in np.setdiff1d(self._members, self._kept) if inputs.numbers_rows(j)
        ):
            warnings.warn(
                f"X column {name!r} was selected, but it looks like an identifier: it numbers the "
                "rows. If it is one, drop it; it only shows that y decided the order of the rows.",
                stacklevel=2,
            )
        return self

    def _check_target(self, inputs: Inputs) -> None:
        """Refuse an outcome that a subclass cannot predict."""

    def _record_rows(self, inputs: Inputs) -> None:
        target = inputs.target
        self._labels, self._n_rows = target.labels, len(target.values)
        self.n_missing_, self.n_dropped_ = inputs.missing, int(np.sum(~target.known))
        self.__dict__.pop("classes_", None)
        if target.event is None and inputs.outcome.levels == 2:
            self._classes = np.array(target.labels or np.unique(target.values), target.dtype)
            self.classes_ = np.sort(self._classes)

    def _record_index(self, inputs: Inputs, fit: Fit, chosen: Array, inclusion: Array) -> None:
        """Estimate the index of the chosen and kept variables, the link, and the effects on y."""
        fitted, outcome = fit_index(inputs, fit, chosen), inputs.outcome
        self._index, self.link_ = fitted.rule, fit_link(fitted.values, inputs.y, outcome)
        self._bins = bin_rows(fitted.values, inputs.y, self.link_, outcome)
        where, (weights, directed) = (
            inputs.table.source[fitted.columns],
            np.zeros((2, len(inputs.variable))),
        )
        weights[where], directed[where] = fitted.rule.weights, fitted.directed
        weights[list(fitted.rule.levels)] = 0
        self.signs_, self.direction_ = signs_of(weights * directed), unit_vector(weights)
        self._kept = inputs.positions(inputs.search.kept)
        self._rows, self._groups = summarise(inputs, fit, fitted, self.link_, inclusion)
        self._members = np.array([row["position"] for row in self._rows], dtype=np.intp)
        self.selected_ = self._label(self._members)
        self.aliases_ = [self._label(group) for group in self._groups]

    def _get_support_mask(self) -> Array:
        check_is_fitted(self, "signs_")
        return np.isin(np.arange(len(self.signs_)), self._members)

    def _as_array(self, table: Any) -> Array:
        if not self._index.levels:
            return super()._as_array(table)
        return np.column_stack([column_at(table, j).astype(object) for j in range(table.shape[1])])

    def index(self, X: Any) -> Array:
        """Return the index of each row, which has mean 0 and variance 1 on the training rows.

        A data frame needs only the selected columns, in any order. A gap, or a level that the fit
        has not seen, is read as what the other selected columns predict.
        """
        check_is_fitted(self, "signs_")
        return self._index.of_table(X, self._names, len(self.signs_))

    def predict(self, X: Any) -> Array:
        """Return the fitted link at each row's index.

        That is the predicted y. For two labels it is the chance of the second, for grades the
        expected grade counted from 0, and for censored times the log hazard ratio.
        """
        index = self.index(X)
        return self.link_(index)

    @available_if(_may_have_classes)
    def predict_proba(self, X: Any) -> Array:
        """Return the chance of each of the two ``classes_``, of shape (n, 2)."""
        index = self.index(X)
        chance = (self.link_(index) - self.link_.values[0]) / np.ptp(self.link_.values)
        return np.c_[1 - chance, chance][:, np.argsort(self._classes)]

    def score(self, X: Any, y: Any) -> float:
        """Return the R² of the predictions or, for censored times, Harrell's concordance."""
        predicted = self.predict(X)
        check_aligned(X, y, "y")
        values, known, _, event, _ = read_target(y, len(predicted), self._labels)
        if (event is None) == (self.link_.kind == HAZARD):
            raise ValueError("y must be censored times if, and only if, the fit was made on such.")
        if event is None:
            return float(r2_score(values, predicted[known]))
        return float(
            concordance(values, 1.0 * event, np.ones(len(values)), predicted[None, known])[0]
        )

    def summary(self) -> pd.DataFrame:
        """Return a row for each variable in the index, surest first.

        ``inclusion`` is its probability, and ``with_aliases`` the probability that it or one of
        its ``aliases``, the columns that would do as well, is real. ``effect`` is the average
        change in the prediction when it rises by ``per`` of its own units, and ``rows`` is about
        how many rows carry that estimate; ``bends`` says that it is no straight line.
        For a category, ``levels`` gives each level's effect
        against the average row, and ``effect`` is their range. ``missing`` counts its gaps.
        ``direction`` is its entry of ``direction_``, and ``standardised`` the change in the index
        per standard deviation of it.
        """
        return self._summary().drop(columns="level_rows")

    def _summary(self) -> pd.DataFrame:
        check_is_fitted(self, "signs_")
        members, names = (
            self._members,
            pd.Index(self.selected_, name="variable", tupleize_cols=False),
        )
        table = pd.DataFrame(self._rows, names, report.COLUMNS)
        return table.assign(
            inclusion=self.inclusion_[members],
            sign=self.signs_[members],
            missing=self.n_missing_[members],
            kept=np.isin(members, self._kept),
            direction=self.direction_[members],
        )

    def table(self) -> pd.DataFrame:
        """Return the summary as rounded text with a row for each level, ready to publish."""
        return report.readable(self._summary(), self.link_.kind == HAZARD)

    def __str__(self) -> str:
        return report.as_text(*self._report()) if hasattr(self, "selected_") else repr(self)

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not hasattr(self, "selected_"):
            return super()._repr_mimebundle_(**options)
        return {"text/plain": str(self), "text/html": report.as_html(*self._report())}

    def _report(self) -> tuple[str, pd.DataFrame, list[str]]:
        """Return a headline, the table to show, and the notes under it."""
        found, summary = len(self.selected_) - len(self._kept), self._summary()
        rest, hazards = self._runners_up(report.RUNNERS_UP), self.link_.kind == HAZARD
        notes = [
            *report.key(summary, self._predicted(), hazards),
            *report.gaps(self.n_missing_, self.n_dropped_),
            *report.passed_over(self.credible_sets_, self.selected_),
            report.runners_up(self._label(rest), self.inclusion_[rest]),
        ]
        headline = report.headline(found, len(self.signs_), self._n_rows, self.p_value_)
        return headline, report.readable(summary, hazards, report.LEVELS_SHOWN), notes

    def _predicted(self) -> str:
        """Say what the link predicts."""
        if self.link_.kind == HAZARD:
            return HAZARD
        if self._labels is None:
            booleans = hasattr(self, "classes_") and self.classes_.dtype == bool
            return "chance of “True”" if booleans else "predicted y"
        if len(self._labels) == 2:
            return f"chance of “{self._labels[1]}”"
        return f"expected grade, from “{self._labels[0]}” up to “{self._labels[-1]}”"

    def _runners_up(self, count: int) -> Array:
        """Return the likeliest columns that are neither selected nor an alias of one that is."""
        rest = np.where(self.get_support(), 0, self.inclusion_)
        for group in self._groups:
            rest[group] = 0
        order = np.argsort(-rest, kind="stable")[:count]
        return order[rest[order] > 0]

    def plot_link(self, ax: "Axes | None" = None) -> "Axes":
        """Plot the fitted link, with y in groups of training rows that have a similar index."""
        check_is_fitted(self, "signs_")
        intervals = self.link_.probit or self.link_.kind == HAZARD
        ax = link_chart(self._bins, self.link_, self.link_.kind, intervals, ax)
        ax.set_xlabel("Index" if self.selected_ else "Index (nothing selected)")
        ax.set_ylabel(report.axis_label(self._predicted().removeprefix("predicted ")))
        return ax

    def plot_evidence(self, ax: "Axes | None" = None, runners_up: int = 5) -> "Axes":
        """Plot the probability of each selected variable, of its aliases, and of the runners-up."""
        table = self.summary()
        rest = self._runners_up(check_count(runners_up, "runners_up", 0))
        return inclusion_chart(
            [*report.chart_labels(table), *map(str, self._label(rest))],
            np.r_[table.inclusion, self.inclusion_[rest]],
            np.r_[table.with_aliases, self.inclusion_[rest]],
            np.r_[table.sign.replace(0, np.nan), self.signs_[rest]],
            CREDIBLE,
            ax,
        )

    def plot_effects(self, ax: "Axes | None" = None, levels: int = 9) -> "Axes":
        """Plot what a step in each selected variable, and each level, does to the prediction.

        A category with more ``levels`` than this shows its highest and its lowest.
        """
        ax = effect_chart(
            *report.effect_bars(self._summary(), check_count(levels, "levels", 3)), ax
        )
        ax.set_xlabel(report.axis_label(f"Average change in the {self._predicted()}"), loc="right")
        return ax

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        if hasattr(self, "classes_"):  # so that scorers ask for probabilities
            tags.estimator_type, tags.classifier_tags = (
                "classifier",
                ClassifierTags(multi_class=False),
            )
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags
