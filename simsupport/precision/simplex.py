"""The parametric dual simplex method for one column of CLIME.

The programme is: minimise sum(cost * |w|) subject to |target - A w| <= lambda * width, where the
target is ``width[j]`` in row j and zero elsewhere. Its dual keeps |A' u| <= cost.

A basis is k rows whose constraints are tight and k columns with non-zero w, each with a sign. On
it, w is linear in lambda and u is constant. As lambda falls from 1, a further constraint becomes
tight or an entry of w reaches zero; u then moves until a column enters or a row is released. A
pivot reads only those k rows and columns of A, and costs O(k p).

Only the k x k basis matrix and its inverse are carried from pivot to pivot. Both solutions are
computed afresh from them and refined, so rounding errors do not build up. The tolerances assume
that the largest entry in each row and column of A is near 1.
"""

from typing import Any, NamedTuple

import numpy as np

from ..compiled import kernel
from ..table import Array

_ROUNDING = 1e-14  # a residual this small, relative to |w|, is rounding error
_ZERO = 1e-12  # so is an entry of w
_PIVOT = 1e-11  # a smaller pivot, relative to the dual direction, counts as zero
_SINGULAR = 1e14  # a basis with a larger inverse is singular to working precision


class Programme(NamedTuple):
    """What the programmes of all columns share."""

    A: Array
    At: Array  # its transpose, contiguous
    cost: Array
    width: Array
    pace: Array  # how fast each bound closes as lambda falls: the width, perturbed to break ties


class _Basis(NamedTuple):
    """Work space, of which the first k entries, or the leading k x k block, are in use."""

    rows: Array
    row_signs: Array
    columns: Array
    column_signs: Array
    matrix: Array  # A[rows][:, columns]
    inverse: Array
    small: Array  # (5, p) scratch for vectors indexed like the basis
    large: Array  # (2, p) scratch for vectors indexed like A


@kernel
def solve_columns(lp: Programme, lambdas: Array, first: int, out: Array) -> float:
    """Write column ``first + i`` of the solution at ``lambdas[l]`` into the zeros ``out[l, i]``.

    The lambdas decrease. Returns 0 if all are feasible; else the least feasible lambda, below
    which ``out`` means nothing; or NaN if pivoting did not end.
    """
    p = len(lp.A)
    basis = _Basis(
        np.empty(p, np.int64), np.empty(p), np.empty(p, np.int64), np.empty(p),
        np.empty((p, p)), np.empty((p, p)), np.empty((5, p)), np.empty((2, p)),
    )  # fmt: skip
    floor = 0.0
    for i in range(out.shape[1]):
        k: Any = np.int64(0)  # a literal would be compiled separately
        for level, lam in enumerate(lambdas):
            k, reached = _descend(lp, first + i, max(lam, floor), basis, k)
            if np.isnan(reached):
                return np.nan
            if reached > lam:
                floor = reached
                break
            w = basis.small[0]
            negligible = _ZERO * _norm(w, k)
            for q in range(k):
                if w[q] * basis.column_signs[q] > negligible:
                    out[level, i, basis.columns[q]] = w[q]
    return floor


@kernel
def _descend(lp: Programme, j: int, lam: float, basis: _Basis, k: int) -> tuple[int, float]:
    """Pivot down to ``lam``; return the size of the basis and the lambda that was reached."""
    for _ in range(1000 + 200 * len(lp.A)):
        row, sign, leaving, rise = _next_breakpoint(lp, j, lam, basis, k)
        if rise == 0:
            return k, lam
        if row >= 0:
            _add_row(lp.A, row, sign, basis, k)
            leaving, k = k, k + 1
        column, sign, released = _ratio_test(lp.A, lp.cost, leaving, basis, k)
        if column < 0 and released < 0:  # the dual is unbounded below this breakpoint
            return k, lam + max(rise, _ZERO)
        if _replace_column(lp.At, leaving, column, sign, released, basis, k) > _SINGULAR:
            return k, lam + max(rise, _ZERO)
        if released >= 0:
            k -= 1
            _remove(released, leaving, basis, k)
    return k, np.nan


@kernel
def _next_breakpoint(
    lp: Programme, j: int, lam: float, basis: _Basis, k: int
) -> tuple[int, float, int, float]:
    """Of the conditions that this basis breaks at ``lam``, find the first to break on the way.

    Returns a row and the sign of its residual, or the position of an entry of w, with -1 for
    what does not apply; and how far above ``lam`` it breaks. Leaves w in ``basis.small[0]``.
    """
    At, width, pace = lp.At, lp.width, lp.pace
    w, slope, rhs = basis.small[0], basis.small[1], basis.small[2]
    for t in range(k):
        rhs[t] = width[basis.rows[t]] * ((basis.rows[t] == j) - lam * basis.row_signs[t])
    _solve(basis, k, rhs, w, False)
    for t in range(k):
        rhs[t] = -pace[basis.rows[t]] * basis.row_signs[t]
    _solve(basis, k, rhs, slope, False)
    excess, drift = _combine(At, basis.columns, k, w, slope, basis.large)
    excess[j] -= width[j]
    for t in range(k):
        excess[basis.rows[t]] = 0.0

    size = _norm(w, k)
    row, sign, leaving, highest = -1, 0.0, -1, 0.0
    for i in range(len(At)):
        over = abs(excess[i]) - lam * width[i]
        if over > _ROUNDING * size:
            side = -1.0 if excess[i] > 0 else 1.0
            rise = over / max(pace[i] + side * drift[i], over)
            if rise > highest:
                row, sign, highest = i, side, rise
    for q in range(k):
        over = -w[q] * basis.column_signs[q]
        if over > _ZERO * size:
            rise = over / max(slope[q] * basis.column_signs[q], over)
            if rise > highest:
                row, leaving, highest = -1, q, rise
    return row, sign, leaving, highest


@kernel
def _ratio_test(
    A: Array, cost: Array, leaving: int, basis: _Basis, k: int
) -> tuple[int, float, int]:
    """Move u off the constraint of the leaving column until something stops it.

    Returns the column that enters and its sign, or the position of the row that is released,
    with -1 for what does not apply.
    """
    u, direction, rhs = basis.small[0], basis.small[1], basis.small[2]
    for q in range(k):
        rhs[q] = basis.column_signs[q] * cost[basis.columns[q]] if basis.columns[q] >= 0 else 0.0
    _solve(basis, k, rhs, u, True)
    rhs[:k] = 0.0
    rhs[leaving] = -basis.column_signs[leaving]
    _solve(basis, k, rhs, direction, True)
    level, rate = _combine(A, basis.rows, k, u, direction, basis.large)
    for q in range(k):
        if q != leaving:
            rate[basis.columns[q]] = 0.0

    # Room within rounding error of zero counts as equal, so that the largest pivot wins a tie.
    least_room, least_pivot = 1e-15 * _norm(u, k), _PIVOT * _norm(direction, k)
    column, sign, released, fastest = -1, 0.0, -1, 0.0
    for m in range(len(A)):  # free of branches, so that it is vectorised
        room = cost[m] - np.copysign(1.0, rate[m]) * level[m]
        speed = abs(rate[m]) * (abs(rate[m]) > least_pivot)
        level[m] = speed / (room if room > least_room else least_room)
    for m in range(len(A)):
        if level[m] > fastest:
            column, sign, fastest = m, np.sign(rate[m]), level[m]
    for t in range(k):
        room = max(u[t] * basis.row_signs[t], least_room)
        speed = -direction[t] * basis.row_signs[t]
        if speed > max(fastest * room, least_pivot):
            column, released, fastest = -1, t, speed / room
    return column, sign, released


@kernel
def _add_row(A: Array, row: int, sign: float, basis: _Basis, k: int) -> None:
    """Border the basis with a row, and with that row's slack (column -1), which must leave."""
    matrix, inverse = basis.matrix, basis.inverse
    for q in range(k):
        matrix[k, q] = A[row, basis.columns[q]]
        matrix[q, k] = inverse[q, k] = 0.0
    _multiply(inverse, k, matrix[k], inverse[k], True)
    for t in range(k):
        inverse[k, t] *= -1.0
    matrix[k, k] = inverse[k, k] = 1.0
    basis.rows[k], basis.row_signs[k] = row, sign
    basis.columns[k], basis.column_signs[k] = -1, -sign


@kernel
def _replace_column(
    At: Array, leaving: int, column: int, sign: float, released: int, basis: _Basis, k: int
) -> float:
    """Swap in a column of A, or a released row's slack; return the size of the rank-one update."""
    entering, eta = basis.small[2], basis.small[1]
    for t in range(k):
        entering[t] = At[column, basis.rows[t]] if column >= 0 else 1.0 * (t == released)
    _solve(basis, k, entering, eta, False)
    pivot_row = basis.small[3]
    for t in range(k):
        basis.matrix[t, leaving] = entering[t]
        pivot_row[t] = basis.inverse[leaving, t] / eta[leaving]
    for q in range(k):
        factor = eta[q]
        for t in range(k):
            basis.inverse[q, t] -= factor * pivot_row[t]
    for t in range(k):
        basis.inverse[leaving, t] = pivot_row[t]
    basis.columns[leaving], basis.column_signs[leaving] = column, sign
    return _norm(eta, k) * _norm(pivot_row, k)


@kernel
def _remove(t: int, q: int, basis: _Basis, last: int) -> None:
    """Drop row t and column q, which is its slack, by moving the last ones into their places."""
    for i in range(last + 1):
        basis.matrix[t, i], basis.inverse[q, i] = basis.matrix[last, i], basis.inverse[last, i]
    for i in range(last):
        basis.matrix[i, q], basis.inverse[i, t] = basis.matrix[i, last], basis.inverse[i, last]
    basis.rows[t], basis.row_signs[t] = basis.rows[last], basis.row_signs[last]
    basis.columns[q], basis.column_signs[q] = basis.columns[last], basis.column_signs[last]


@kernel
def _solve(basis: _Basis, k: int, rhs: Array, x: Array, transposed: bool) -> None:
    """Solve with the basis matrix by iterative refinement, inverting it anew if that is slow."""
    residual, step = basis.small[3], basis.small[4]
    _multiply(basis.inverse, k, rhs, x, transposed)
    for attempt in range(5):
        _multiply(basis.matrix, k, x, residual, transposed)
        worst = 0.0
        for t in range(k):
            residual[t] = rhs[t] - residual[t]
            worst = max(worst, abs(residual[t]))
        if worst <= 1e-15 * _norm(x, k):
            return
        if attempt == 1:
            inverse = np.linalg.inv(basis.matrix[:k, :k])
            for q, t in np.ndindex(k, k):
                basis.inverse[q, t] = inverse[q, t]
        _multiply(basis.inverse, k, residual, step, transposed)
        for t in range(k):
            x[t] += step[t]


@kernel
def _multiply(M: Array, k: int, x: Array, out: Array, transposed: bool) -> None:
    """Multiply x by the leading k x k block of M, or by its transpose."""
    out[:k] = 0.0
    for a in range(k):
        if transposed:
            factor = x[a]
            for b in range(k):
                out[b] += factor * M[a, b]
        else:
            total = 0.0
            for b in range(k):
                total += M[a, b] * x[b]
            out[a] = total


@kernel
def _combine(M: Array, index: Array, k: int, x: Array, y: Array, out: Array) -> tuple[Array, Array]:
    """Return x' M[index] and y' M[index], from one pass over those rows."""
    left, right = out[0], out[1]
    for i in range(len(left)):
        left[i] = right[i] = 0.0
    for t in range(0, k - 3, 4):  # four rows at a time halves the memory traffic
        r0, r1, r2, r3 = M[index[t]], M[index[t + 1]], M[index[t + 2]], M[index[t + 3]]
        a0, a1, a2, a3 = x[t], x[t + 1], x[t + 2], x[t + 3]
        b0, b1, b2, b3 = y[t], y[t + 1], y[t + 2], y[t + 3]
        for i in range(len(left)):
            v0, v1, v2, v3 = r0[i], r1[i], r2[i], r3[i]
            left[i] += a0 * v0 + a1 * v1 + a2 * v2 + a3 * v3
            right[i] += b0 * v0 + b1 * v1 + b2 * v2 + b3 * v3
    for t in range(k - k % 4, k):
        row, a, b = M[index[t]], x[t], y[t]
        for i in range(len(row)):
            left[i] += a * row[i]
            right[i] += b * row[i]
    return left, right


@kernel
def _norm(x: Array, k: int) -> float:
    total = 0.0
    for t in range(k):
        total += abs(x[t])
    return total
