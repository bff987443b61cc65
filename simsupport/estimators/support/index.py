"""The fitted index: what it needs of new rows, and which of its variables have a direction."""

from typing import Any, NamedTuple

import numpy as np

from ...table import Array, Matrix, Names
from ...table.dense import product
from ...table.factors import Levels, read_columns
from ..base import orientation
from .design import Design, clip, dense
from .gaps import Law
from .inputs import Inputs
from .posterior import COLLINEAR
from .search import Fit, Search
from .splines import Spline, bend_knots, fit_spline

# The variance of a curve's even part over that of its odd part. A monotone curve has at most 1, but
# one that is flat until a late rise has nearly 1, and noise in the flat stretch carries it past.
_EVEN = 2.0


class Index(NamedTuple):
    """A weighted sum of some columns of a table, laid out as `read_columns` returns them.

    A column whose effect bends adds a curve, which is uncorrelated with it in the training rows.
    """

    positions: Array  # in the user's table, in increasing order
    levels: Levels
    low: Array
    high: Array
    weights: Array
    law: Law  # for the gaps of new rows
    bends: dict[int, Spline]  # by column, of its standardised value

    def bend(self, k: int, x: Array) -> Array:
        """Return what the curve of column k, if it has one, adds at these values."""
        if k not in self.bends:
            return np.zeros_like(x)
        return self.bends[k]((x - self.law.mean[k]) / np.sqrt(self.law.covariance[k, k]))

    def times(self, factor: float) -> "Index":
        """Return a multiple of the index."""
        bends = {k: Spline(knots, factor * coef) for k, (knots, coef) in self.bends.items()}
        return self._replace(weights=factor * self.weights, bends=bends)

    def of_columns(self, X: Matrix) -> Array:
        """Return the index of each row of those columns."""
        X = clip(X, self.low, self.high)
        if np.isnan(X.sum()):
            X = self.law.fill(dense(X), np.isnan(dense(X)))[0]
        curves = sum(self.bend(k, dense(X[:, [k]])[:, 0]) for k in self.bends)
        return product(X, self.weights) - self.law.mean @ self.weights + curves

    def of_table(self, X: Any, names: Names, p: int) -> Array:
        """Return the index of each row of a table like the one with these names and p columns."""
        return self.of_columns(read_columns(X, names, p, self.positions, self.levels))


class Fitted(NamedTuple):
    """An index, and what is known of it in the training rows."""

    rule: Index
    columns: Array  # of the design
    X: Array  # those columns, with their gaps
    values: Array  # the index of each row, with mean 0 and variance 1
    directed: Array  # for each column, whether y moves one way with it


def fit_index(inputs: Inputs, fit: Fit, chosen: Array) -> Fitted:
    """Estimate the index of the chosen and kept variables, oriented to rise with y."""
    design, source, weights = inputs.design, inputs.table.source, np.zeros(inputs.design.p)
    fitted, coef, bends = _coefficients(inputs.search, fit, chosen)
    weights[fitted] = coef / design.scale[fitted]
    variables = np.unique(design.variable[weights != 0])
    for j in design.factors.keys() & set(variables):
        if source[j] not in inputs.table.levels:  # indicators are measured from the average row
            weights[design.factors[j]] -= (
                weights[design.factors[j]] @ design.mean[design.factors[j]]
            )
    columns = np.sort(inputs.columns(variables))
    positions, X = np.unique(source[columns]), dense(design.raw(columns))
    levels = {int(j): inputs.table.levels[j] for j in positions if j in inputs.table.levels}
    limits = design.low[columns], design.high[columns]
    bends = {k: bends[j] for k, j in enumerate(columns) if j in bends}
    index = Index(positions, levels, *limits, weights[columns], Law.of(X), bends)
    directed = np.full(len(columns), not turns(fit.model.index, fit.model.mean))
    directed &= ~np.isin(source[columns], list(levels))
    for k in bends:
        directed[k] &= not turns(X[:, k], index.weights[k] * X[:, k] + index.bend(k, X[:, k]))
    if design.gaps is not None:
        X = np.where(design.gaps[:, columns], np.nan, X)
    values = index.of_columns(X)
    unit = orientation(values, inputs.y) / (values.std() or 1.0)
    return Fitted(index.times(unit), columns, X, unit * values, directed)


def _coefficients(
    search: Search, fit: Fit, chosen: Array
) -> tuple[Array, Array, dict[int, Spline]]:
    """Return the columns of the chosen and kept variables, their standardised slopes, and bends.

    The levels of a chosen factor are shrunk towards one another, as normal effects of the size that
    the posterior shows, so that a rare one stays near the rest.
    """
    design, regression = search.design, fit.regression
    columns = np.r_[design.columns(chosen), search.kept_columns]
    Z, working = design.take(columns), regression.working
    further = {key: v for key, v in search.further(chosen).items() if key in fit.model.parts}
    groups = [
        Z,
        *further.values(),
        np.ones((design.n, 1)),
        fit.model.fixed[:, len(search.kept_columns) :],
    ]
    terms, ties = (
        working.curvature.weigh(np.hstack(groups)),
        _ties(search.design, fit, chosen, columns),
    )
    terms[:, : len(columns)] = terms[:, : len(columns)] @ ties
    for j in chosen[design.wide[chosen]]:
        levels = np.flatnonzero(design.variable[columns] == j)
        part = Z[:, levels] @ fit.posterior.mean[columns[levels]] / fit.posterior.inclusion[j]
        ridge = np.sqrt(regression.noise) / max(part.std(), regression.smallest)
        terms = np.vstack([terms, ridge * np.eye(terms.shape[1])[levels]])
    response = np.zeros(len(terms))
    response[: design.n] = working.response
    coef = np.linalg.lstsq(terms, response, rcond=COLLINEAR)[0]
    slopes, *others = np.split(coef, np.cumsum([group.shape[1] for group in groups]))
    curves = dict(zip(further, others, strict=False))
    bends = {
        j: fit_spline(x, further["bend", j] @ curves["bend", j], bend_knots(x)).spline
        for j, x in zip(columns, Z.T, strict=True)
        if ("bend", j) in curves
    }
    return columns, ties @ slopes, bends


def _ties(design: Design, fit: Fit, chosen: Array, columns: Array) -> Array:
    """Return a map from free coefficients to slopes, under which stand-ins move together.

    With ``fdr`` several columns of one effect may be chosen. Fitted apart, near copies would get
    large slopes of opposite signs.
    """
    ties, narrow = np.eye(len(columns)), chosen[~design.wide[chosen]]
    for effect in fit.effects:
        own = np.flatnonzero(
            np.isin(columns, narrow) & np.isin(design.first[columns], effect.variables)
        )
        if len(own) > 1:
            alike = design.take(columns[own]).T @ design.take(columns[own[:1]])
            ties[np.ix_(own, own)] = np.outer(np.sign(alike), np.eye(len(own))[0])
    return ties


def turns(x: Array, curve: Array) -> bool:
    """Tell whether a curve is clearly more even than odd about the median of x."""
    ordered = curve[np.argsort(x)]
    return bool(np.var(ordered + ordered[::-1]) > _EVEN * np.var(ordered - ordered[::-1]))
