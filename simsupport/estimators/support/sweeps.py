"""Add, drop and swap moves on a Gram matrix, each made by the sweep operator."""

import numpy as np

from ...compiled import strict_kernel
from ...table import Array

COLLINEAR = 1e-9  # a column with less of its variance unexplained adds nothing
EXACT = 1e-12  # a fit that leaves less of the response's variance is exact
_LOOK_AHEAD = 12


@strict_kernel
def best_subsets(A: Array, start: Array, df: Array, penalty: Array) -> tuple[Array, Array]:
    """Return the least residual sum of squares found at each size, and its members as a mask.

    A is a Gram matrix, overwritten, whose last column is a unit-norm response. Backward
    elimination from ``start`` comes first. A floating search then leaves from the size with the
    least ``df * log(rss) + penalty``: it drops a column if that sets a record, swaps if that helps,
    and otherwise adds, until it is well past the best size.
    """
    y = len(A) - 1
    active = np.zeros(y, np.bool_)
    rss = np.full(len(df), np.inf)
    members = np.zeros((len(df), y), np.bool_)
    rss[0] = 1.0
    swept = A.copy()
    for j in start:
        if swept[j, j] > COLLINEAR:
            _sweep(swept, active, j)
    reached = int(active.sum())
    for k in range(reached, 0, -1):
        rss[k], members[k] = max(swept[y, y], EXACT), active
        _sweep(swept, active, _best_drop(swept, active)[1])
    k = _preferred(rss, df, penalty, reached)
    for i in range(y):
        if members[k, i]:
            _sweep(A, active, i)

    for _ in range(100 * len(df)):
        current = max(A[y, y], EXACT)
        if current < rss[k] * (1 - COLLINEAR):
            rss[k], members[k] = current, active
        reached = max(reached, k)
        value, leaving = _best_drop(A, active)
        if k > 1 and value < rss[k - 1] * (1 - COLLINEAR):
            _sweep(A, active, leaving)
            k -= 1
            continue
        swapped, leaving, entering = current, -1, -1
        for i in range(y):
            if active[i]:
                value, column = _best_move(A, active, i)
                if column >= 0 and value < swapped * (1 - COLLINEAR):
                    swapped, leaving, entering = value, i, column
        if leaving >= 0:
            _sweep(A, active, leaving)
            _sweep(A, active, entering)
            continue
        best, entering = _preferred(rss, df, penalty, reached), _best_move(A, active, -1)[1]
        if entering < 0 or current == EXACT or k >= min(best * 5 // 4 + _LOOK_AHEAD, len(df) - 1):
            break
        _sweep(A, active, entering)
        k += 1
    return rss[: reached + 1], members[: reached + 1]


@strict_kernel
def _preferred(rss: Array, df: Array, penalty: Array, reached: int) -> int:
    return int(np.argmin((df * np.log(rss) + penalty)[: reached + 1]))


@strict_kernel
def _best_drop(A: Array, active: Array) -> tuple[float, int]:
    """Return the least residual sum of squares with one column dropped, and that column."""
    y = len(active)
    least, leaving = np.inf, -1
    for i in range(y):
        if active[i]:
            value = max(A[y, y] - A[i, y] ** 2 / A[i, i], EXACT)
            if value < least * (1 - COLLINEAR):
                least, leaving = value, i
    return least, leaving


@strict_kernel
def _sweep(A: Array, active: Array, j: int) -> None:
    """Move column j into or out of the model.

    Afterwards A holds minus the inverse Gram matrix among active columns, regression coefficients
    between active and other columns, and residual covariances among the others.
    """
    pivot = A[j, j]
    row = A[j].copy()
    for i in range(len(A)):
        factor = row[i] / pivot
        line = A[i]
        for k in range(len(A)):
            line[k] -= factor * row[k]
    row /= -pivot if active[j] else pivot
    A[j], A[:, j] = row, row
    A[j, j] = -1 / pivot
    active[j] = not active[j]


@strict_kernel
def _best_move(A: Array, active: Array, leaving: int) -> tuple[float, int]:
    """Return the least residual sum of squares with one column added, and that column.

    Column ``leaving`` goes out first, unless it is -1. Of near ties the first column wins.
    """
    y = len(active)
    weight = 0.0 if leaving < 0 else -1 / A[leaving, leaving]
    row = A[leaving]
    rss = A[y, y] + weight * row[y] ** 2
    best, entering = 0.0, -1
    for j in range(y):
        variance = A[j, j] + weight * row[j] ** 2
        if not active[j] and variance > COLLINEAR:
            gain = (A[y, j] + weight * row[j] * row[y]) ** 2 / variance
            if gain > best * (1 + COLLINEAR):
                best, entering = gain, j
    return max(rss - best, EXACT), entering
