"""Each variable of a fitted index in a reader's terms: what a step in it does to y."""

from typing import Any

import numpy as np

from ...table import Array
from ...table.factors import MISSING
from .index import Fitted
from .inputs import Inputs
from .link import HAZARD, FittedLink
from .search import Fit

Row = dict[str, Any]

_UNEVEN = 0.1  # of an effect; rows that differ from it by less, on average, share it


def summarise(
    inputs: Inputs, fit: Fit, fitted: Fitted, link: FittedLink, inclusion: Array
) -> tuple[list[Row], list[Array]]:
    """Return a row on each position in the index, surest first, and the groups of aliases."""
    design, kept = inputs.design, inputs.search.kept
    variables = np.unique(design.variable[fitted.columns])
    effects = [(design.copies(effect.variables), effect.probability) for effect in fit.effects]
    effects += [(design.copies([first]), 1.0) for first in np.unique(design.first[kept])]
    effects = [(group, chance) for group, chance in effects if np.isin(group, variables).any()]
    place = {j: k for k, (group, _) in enumerate(effects) for j in group}
    described = []
    for j in variables:
        group, chance = effects[place[j]] if j in place else (j[None], inclusion[j])
        others = sorted(group[group != j], key=lambda k: (-inclusion[k], k))
        shared = {"aliases": inputs.label(others), "with_aliases": chance}
        rows = (_levels if j in design.factors else _column)(inputs, fitted, link, j)
        size = max(abs(row["standardised"]) for row in rows)
        rows = [
            {"position": position, "levels": {}, "level_rows": {}, "per": np.nan, "bends": False}
            | shared
            | row
            for position, row in zip(inputs.positions([j]), rows, strict=True)
        ]
        described.append(((j in kept, -np.round(inclusion[j], 2), -size), rows))
    described.sort(key=lambda pair: pair[0])
    groups = [np.sort(inputs.positions(group)) for group, _ in effects if len(group) > 1]
    return [row for _, rows in described for row in rows], groups


def _column(inputs: Inputs, fitted: Fitted, link: FittedLink, variable: int) -> list[Row]:
    """Find the mean change in the link for a step in a column, over the rows that have it."""
    k = int(np.searchsorted(fitted.columns, variable))
    seen, weight = ~np.isnan(fitted.X[:, k]), fitted.rule.weights[k]
    x, index = fitted.X[seen, k], fitted.values[seen]
    per, start = _step(x)
    rest, ends = index - fitted.rule.bend(k, x), (start, start + per)
    low, high = (link(rest + weight * end + fitted.rule.bend(k, x + end)) for end in ends)
    effect = link.typical(high - low)
    sizes = {"per": per, "rows": carrying_rows(x[:, None])[0], "standardised": weight * x.std()}
    # The index is fitted to the ranks of y, so it may have a bend that the link undoes.
    bends = k in fitted.rule.bends and np.abs(high - low - effect).mean() > _UNEVEN * abs(effect)
    return [sizes | {"bends": bool(bends), "effect": effect if fitted.directed[k] else np.nan}]


def _levels(inputs: Inputs, fitted: Fitted, link: FittedLink, variable: int) -> list[Row]:
    """Find how far the mean of the link would move if every row had one level of a factor."""
    own = np.searchsorted(fitted.columns, inputs.design.factors[variable])
    levels = inputs.table.levels.get(inputs.table.source[variable])
    X, weights, usual = fitted.X[:, own], fitted.rule.weights[own], fitted.rule.law.mean[own]
    counts, part = np.nansum(X, axis=0).astype(int), np.where(np.isnan(X), usual, X) @ weights
    moves = weights.copy()
    if levels and levels[-1] is MISSING:  # such a row has the usual mix of the other levels too
        moves[-1] += weights[:-1] @ usual[:-1]
    rest = fitted.values - part
    base = link(rest + part.mean() if link.kind == HAZARD else fitted.values)
    effects = np.array([link.typical(link(rest + move) - base) for move in moves])
    if levels is None:
        effects, sizes = np.where(fitted.directed[own], effects, np.nan), weights * X.std(axis=0)
        return [
            {"effect": effect, "rows": count, "standardised": size}
            for effect, count, size in zip(effects, counts, sizes, strict=True)
        ]
    order = np.argsort(-np.round(effects / (np.ptp(effects) or 1), 9), kind="stable")
    row = {
        "effect": np.ptp(effects),
        "rows": carrying_rows(part[:, None])[0],
        "standardised": part.std(),
    }
    by_level = {"levels": effects, "level_rows": counts}
    return [row | {key: {levels[k]: v[k].item() for k in order} for key, v in by_level.items()}]


def _step(x: Array) -> tuple[float, Array]:
    """Return a step in a column, and its start from each row's own value.

    A column with two values steps from one to the other. Any other steps by the largest of 1, 2 or
    5 times a power of ten that is within its standard deviation, up from each row's own value but
    never beyond the values seen.
    """
    if np.all((x == x.min()) | (x == x.max())):
        return np.ptp(x), x.min() - x
    steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(x.std()) - 1e-9)
    per = max(steps[steps <= x.std()][-1], float(np.all(x == np.round(x))))
    return per, np.minimum(x, x.max() - per) - x


def carrying_rows(X: Array) -> Array:
    """Return how many rows carry each column's variation about its median.

    With distances d from the median this is (Σd)² / Σd²: the size of an indicator's smaller class,
    two thirds of the rows for a normal column, and few if a few cells dwarf the rest.
    """
    distance = np.abs(X - np.median(X, axis=0))
    return np.rint(distance.sum(axis=0) ** 2 / ((distance**2).sum(axis=0) + 1e-300)).astype(int)
