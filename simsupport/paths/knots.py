"""What happens between grid points: the order of entry, supports of one size, and ties."""

from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse as sp

from ..table import Array
from ..table.copies import first_copy
from .exact.walk import walk
from .fits import Fits
from .grid import Grid
from .problem import Problem

# Rounds that look at every change of support, then at those that decide the answer. The first are
# few, because changes never run out where solutions are not unique or jump.
_THOROUGH, _HALVINGS = 4, 40
_LOCATED = 1e-6  # share of lambda within which a change of support is placed
_TIED = 1e-9  # and within which two changes count as one


def entry_order(problem: Problem, lambdas: Array) -> Array:
    """Return the columns that enter down to the last lambda, in order; tied ones by position."""

    def first_entries(fits: Fits) -> Array:
        return ~np.logical_or.accumulate(fits.active)[:-1]

    fits = walk(problem, _search_grid(problem, lambdas, lambdas[-1]))[0]
    fits = _resolve(problem, fits, _THOROUGH, lambda fits: np.True_)
    if problem.continuous:
        fits = _resolve(problem, fits, _HALVINGS, first_entries)
    return fits.columns[np.argsort(fits.active.argmax(axis=0), kind="stable")]


def with_size(problem: Problem, lambdas: Array, k: int) -> Fits:
    """Return the first solution found, going down the path, with exactly k variables."""

    def crossing(fits: Fits) -> Array:
        below = fits.df < k
        return (below[:-1] & (fits.df[1:] > k) & ~(fits.df == k).any())[:, None]

    fits = walk(problem, Grid(150, 1e-6, k))[0]
    if fits.df.max() < k:  # glmnet's other rules ended the path first
        fits = walk(problem, _search_grid(problem, lambdas, 1e-8 * problem.lambda_max))[0]
    sizes = fits.df
    if not sizes[0] <= k <= sizes.max():
        raise ValueError(f"The path holds from {sizes[0]} to {sizes.max()} variables, never {k}.")
    fits = fits.rows(slice(np.argmax(sizes >= k) + 1))
    fits = _resolve(problem, fits, _THOROUGH, lambda fits: fits.df[1:, None] + 2 >= k)
    fits = _resolve(problem, fits, _HALVINGS, crossing)
    if not (found := fits.df == k).any():
        raise ValueError(f"No lambda gives exactly {k} variables: several enter together.")
    signs = np.sign(fits.effects)
    stretch = np.flatnonzero((signs == signs[found.argmax()]).all(axis=1))
    known = fits.lambdas[stretch]
    return fits.rows(stretch[[np.abs(known - (known[0] + known[-1]) / 2).argmin()]])


def aliases(problem: Problem, fits: Fits) -> list[Array]:
    """Group each inactive column that is on the KKT boundary with the active ones that span it."""
    from scipy.sparse.csgraph import connected_components

    if problem.net.l1_ratio < 1:  # a ridge makes the solution unique
        return []
    columns, first = problem.columns, first_copy(problem.columns)
    part, rounding = columns.subset(fits.columns), 1e-12 * problem.family.scale
    pairs, explained = [], ~problem.included
    for start in range(0, len(fits.lambdas), 20):
        block = fits.rows(slice(start, start + 20))
        gradients = problem.net.size(problem.gradients(part, block)).max(axis=1)
        for lam, used, gradient in zip(block.lambdas, block.active, gradients, strict=True):
            level = gradient >= (1 - 1e-7) * lam * problem.terms.l1 - rounding
            active = fits.columns[used]
            level[active] = False
            if len(active) and len(tied := np.flatnonzero(level & ~explained)):
                pairs.append(_spanning(problem, active, tied, first))
                explained[pairs[-1][1]] = True
    if not any(pair.size for pair in pairs):
        return []
    ends = np.hstack(pairs)
    graph = sp.coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(columns.p, columns.p))
    component, involved = connected_components(graph, directed=False)[1], np.unique(ends)
    return [involved[component[involved] == label] for label in np.unique(component[involved])]


def _spanning(problem: Problem, active: Array, tied: Array, first: Array) -> Array:
    """Return pairs, in two rows: an active column, and a tied one that it helps to span."""
    holder = np.full(len(first), -1)
    holder[first[active]] = active
    copied = holder[first[tied]] >= 0
    pairs, tied = np.array([holder[first[tied[copied]]], tied[copied]]), tied[~copied]
    if not len(tied):
        return pairs
    cross = problem.columns.gram(active, tied)
    loadings = np.linalg.lstsq(problem.columns.gram(active), cross)[0]
    spanned = (loadings * cross).sum(axis=0) > 1 - 1e-10
    member, twin = np.nonzero((np.abs(loadings) > 1e-6) & spanned)
    return np.hstack([pairs, [active[member], tied[twin]]])


def _search_grid(problem: Problem, lambdas: Array, lowest: float) -> Array:
    """Return steps of 9% from lambda_max down to ``lowest`` or the last lambda, if that is less."""
    top, last = problem.lambda_max, min(lowest, lambdas[-1])
    floor = last or lambdas[lambdas > 0].min(initial=1e-8 * top)
    steps = top * 0.91 ** np.arange(1000)
    return np.append(steps[steps > floor], last)


def _resolve(problem: Problem, fits: Fits, rounds: int, wanted: Callable[[Fits], Any]) -> Fits:
    """Add lambdas to locate the changes of support in a mask over the gaps and the columns.

    Between two points with the same signs nothing changes. Any other gap may hide a variable that
    enters and leaves, so it is halved, and probed where its coefficient is heading for zero.
    """
    for _ in range(rounds):
        lambdas, beta = fits.lambdas, fits.effects
        changed = (np.diff(np.sign(beta).astype(np.int8), axis=0) != 0) & wanted(fits)
        count, high, low = changed.sum(axis=1), lambdas[:-1], lambdas[1:]
        gaps = (count > 0) & (high - low > np.where(count > 1, _TIED, _LOCATED) * high) & (low > 0)
        if not gaps.any():
            break
        i, j = np.nonzero(changed & (gaps & (count == 1))[:, None])
        entering = beta[i + 1, j] != 0
        near, far = i + entering, np.clip(i - 1 + 3 * entering, 0, len(lambdas) - 1)
        with np.errstate(divide="ignore", invalid="ignore"):
            slope = (beta[far, j] - beta[near, j]) / (lambdas[far] - lambdas[near])
            knots = np.outer(
                [1 - _LOCATED / 4, 1 + _LOCATED / 4], lambdas[near] - beta[near, j] / slope
            )
        probes = np.append(knots[(low[i] < knots) & (knots < high[i])], (high + low)[gaps] / 2)
        fits = Fits.join([fits, walk(problem, -np.sort(-probes))[0]])
        fits = fits.rows(np.argsort(-fits.lambdas))
    return fits
