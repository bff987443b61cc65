"""The dual simplex method for one column of CLIME.

A basis fixes w and the dual solution u. Starting from the empty one, each pivot mends a fault: a
row outside its bound, or an entry of w with the wrong sign. To do so u moves until a column enters
or a row is released. There are two rules for which fault comes next.

- Steepest edge (Forrest and Goldfarb, 1992) needs few pivots and only updates w and u. Its answer
  counts if both, computed afresh, prove it optimal. Near a singular basis it gives up.
- The careful rule then starts again. It takes the faults in the order in which they arise as lambda
  falls from 1, so every basis is optimal somewhere, and where it must stop is the least feasible
  lambda. It computes and refines everything afresh, so rounding errors do not build up.

The tolerances assume that the largest entry in each row and column of A is near 1.
"""

from typing import Any, NamedTuple

import numpy as np

from ..compiled import kernel, lean_kernel
from ..table import Array
from .basis import (
    AS_IS,
    TRANSPOSED,
    Basis,
    add_row,
    combine,
    combine_two,
    empty_basis,
    multiply_two,
    norm,
    remove,
    replace_column,
    solve,
)
from .programme import Programme

_ROUNDING = 1e-14  # a residual this small, relative to |w| or |u|, is rounding error
_ZERO = 1e-12  # so is an entry of w
_PIVOT = 1e-11  # a smaller pivot, relative to the dual direction, counts as zero
_SINGULAR = 1e14  # a basis with a larger inverse is singular to working precision
_RISKY = 1e10  # and from here on, too nearly so for steepest edge


class Solved(NamedTuple):
    """Some consecutive columns of CLIME's solution."""

    path: Array  # of shape (lambdas, columns, p); it means nothing below the floor
    floor: float  # 0 if every lambda is feasible, and else the least that is
    work: float  # k summed over the pivots, of which a careful one counts as three


def solve_columns(lp: Programme, lambdas: Array, columns: range, budget: float) -> Solved:
    """Solve along decreasing lambdas; if the work passes the budget, the path is unfinished."""
    p = len(lp.A)
    path, work = np.zeros((len(lambdas), len(columns), p)), np.array([0.0, budget])
    floor = _fill(lp, lambdas, columns.start, empty_basis(p), work, path)
    if np.isnan(floor) and work[0] <= budget:
        raise RuntimeError("CLIME did not converge: the matrix is too ill-conditioned.")
    path *= lp.unit
    return Solved(path, 0.0 if np.isnan(floor) else floor, work[0])


@kernel
def _fill(
    lp: Programme, lambdas: Array, first: int, basis: Basis, work: Array, out: Array
) -> float:
    """Write into zeros; return the floor, or NaN if pivoting was cut short."""
    floor = 0.0
    for i in range(out.shape[1]):
        k: Any = np.int64(0)  # a literal would be compiled separately
        careful: Any = np.bool_(False)
        for row in range(len(lp.A)):
            basis.row_edges[row] = 1.0
        level = 0
        while level < len(lambdas):
            lam = lambdas[level] if lambdas[level] > floor else floor
            k, reached = _optimise(lp, first + i, lam, careful, basis, k, work)
            if np.isnan(reached):
                if careful:
                    return np.nan
                k, careful = 0, True
                continue
            if reached > lambdas[level]:
                floor = reached
                break
            negligible = _ZERO * norm(basis.w, k)
            for q in range(k):
                if basis.w[q] * basis.column_signs[q] > negligible:
                    out[level, i, basis.columns[q]] = basis.w[q]
            level += 1
    return floor


@lean_kernel
def _optimise(
    lp: Programme, j: int, lam: float, careful: bool, basis: Basis, k: int, work: Array
) -> tuple[int, float]:
    """Pivot; return the size of the basis and the lambda that was reached, or NaN on giving up.

    ``work`` holds the work done, which grows, and its budget.
    """
    afresh = True
    for _ in range(1000 + 200 * len(lp.A) if careful else 50 + 20 * len(lp.A)):
        work[0] += k * (1 + 2 * careful)
        if work[0] > work[1]:
            break
        if afresh:
            _solve_afresh(lp, j, lam, careful, basis, k)
        row, leaving, rise = (
            _first_fault(lp, lam, basis, k) if careful else _steepest_fault(lp, lam, basis, k)
        )
        if row < 0 and leaving < 0:
            if afresh:
                return k, lam if careful or _dual_is_feasible(lp, basis, k) else np.nan
            afresh = True
            continue

        size, afresh = k + (row >= 0), careful
        if row >= 0:
            leaving = k
            add_row(lp.A, row, lam * lp.width[row], basis, k)
        _aim(leaving, careful, basis, size)
        column, sign, released, step = _ratio_test(lp.A, lp.cost, leaving, basis, size)
        change = np.inf  # if nothing stops u, the fault cannot be mended
        if column >= 0 or released >= 0:
            _express(lp.At, column, released, leaving, careful, basis, size)
            change = norm(basis.eta, size) * norm(basis.direction, size) / abs(basis.eta[leaving])
        if not change < (_SINGULAR if careful else _RISKY):
            return k, lam + (rise if rise > _ZERO else _ZERO) if careful else np.nan

        if not careful:
            _update_edges(lp.At, row, leaving, column, released, basis, k)
        replace_column(lp.At, leaving, column, sign, released, step, basis, size)
        k = size - (released >= 0)
        if released >= 0:
            remove(released, leaving, basis, k)
    return k, np.nan


@lean_kernel
def _solve_afresh(lp: Programme, j: int, lam: float, careful: bool, basis: Basis, k: int) -> None:
    """Compute w, u, the excess and the level from the basis alone.

    If careful, also the slope of w, and that of the excess, which is left in ``basis.large[1]``.
    """
    rhs = basis.small[0]
    for t in range(k):
        rhs[t] = lp.width[basis.rows[t]] * ((basis.rows[t] == j) - lam * basis.row_signs[t])
    solve(basis, k, rhs, basis.w, AS_IS)
    for q in range(k):
        rhs[q] = basis.column_signs[q] * lp.cost[basis.columns[q]]
    solve(basis, k, rhs, basis.u, TRANSPOSED)
    if careful:
        for t in range(k):
            rhs[t] = -lp.pace[basis.rows[t]] * basis.row_signs[t]
        solve(basis, k, rhs, basis.slope, AS_IS)
        combine(lp.At, basis.columns, k, basis.slope, basis.large[1])
    combine(lp.At, basis.columns, k, basis.w, basis.excess)
    combine(lp.A, basis.rows, k, basis.u, basis.level)
    basis.excess[j] -= lp.width[j]
    for t in range(k):  # rounding must not make a fault of a tight row
        basis.excess[basis.rows[t]] = -lam * lp.width[basis.rows[t]] * basis.row_signs[t]


@lean_kernel
def _first_fault(lp: Programme, lam: float, basis: Basis, k: int) -> tuple[int, int, float]:
    """Find the fault that arises first on the way down to ``lam``.

    Returns a row or else a position in w, and how far above ``lam`` it arises. What does not apply
    is -1, as both are at the optimum.
    """
    size, excess, drift = norm(basis.w, k), basis.excess, basis.large[1]
    row, leaving, highest = -1, -1, 0.0
    for i in range(len(lp.A)):
        over = abs(excess[i]) - lam * lp.width[i]
        if over > _ROUNDING * size:
            rise = over / max(lp.pace[i] - np.copysign(1.0, excess[i]) * drift[i], over)
            if rise > highest:
                row, highest = i, rise
    for q in range(k):
        over = -basis.w[q] * basis.column_signs[q]
        if over > _ZERO * size:
            rise = over / max(basis.slope[q] * basis.column_signs[q], over)
            if rise > highest:
                row, leaving, highest = -1, q, rise
    return row, leaving, highest


@lean_kernel
def _steepest_fault(lp: Programme, lam: float, basis: Basis, k: int) -> tuple[int, int, float]:
    """Find the fault that is largest for the length of its edge; the result has the same form."""
    size, excess, edges, slopes = norm(basis.w, k), basis.excess, basis.row_edges, basis.large[0]
    for i in range(len(lp.A)):  # free of branches, so that it is vectorised
        over = abs(excess[i]) - lam * lp.width[i]
        slopes[i] = over * over * (over > _ROUNDING * size) / edges[i]
    (row, steepest), leaving = _largest(slopes, len(lp.A)), -1
    for q in range(k):
        over = -basis.w[q] * basis.column_signs[q]
        if over > _ZERO * size and over * over > steepest * basis.column_edges[q]:
            row, leaving, steepest = -1, q, over * over / basis.column_edges[q]
    return row, leaving, steepest


@lean_kernel
def _dual_is_feasible(lp: Programme, basis: Basis, k: int) -> bool:
    """Return whether u proves that a w without faults is optimal."""
    tolerance, faults = _ROUNDING * norm(basis.u, k), 0
    for m in range(len(lp.A)):
        faults += not abs(basis.level[m]) <= lp.cost[m] + tolerance
    for t in range(k):
        faults += basis.u[t] * basis.row_signs[t] < -tolerance
    return faults == 0


@lean_kernel
def _aim(leaving: int, careful: bool, basis: Basis, k: int) -> None:
    """Find the direction that takes u off the constraint of the leaving column alone."""
    sign, rhs = -basis.column_signs[leaving], basis.small[0]
    for t in range(k):
        basis.direction[t], rhs[t] = sign * basis.inverse[leaving, t], sign * (t == leaving)
    if careful:
        solve(basis, k, rhs, basis.direction, TRANSPOSED)


@lean_kernel
def _ratio_test(
    A: Array, cost: Array, leaving: int, basis: Basis, k: int
) -> tuple[int, float, int, float]:
    """Find what first stops u along the direction, and move the level that far.

    Returns the column that enters and its sign, or the position of the row that is released,
    with -1 for what does not apply; and the length of the step.
    """
    u, direction, level = basis.u, basis.direction, basis.level
    rate, urgency = basis.large[0], basis.large[1]
    combine(A, basis.rows, k, direction, rate)
    for q in range(k):
        if q != leaving:
            rate[basis.columns[q]] = 0.0

    # Room within rounding error of zero counts as equal, so that the largest pivot wins a tie.
    least_room, least_pivot = 1e-15 * norm(u, k), _PIVOT * norm(direction, k)
    released = -1
    for m in range(len(A)):  # free of branches, so that it is vectorised
        room = cost[m] - np.copysign(1.0, rate[m]) * level[m]
        speed = abs(rate[m]) * (abs(rate[m]) > least_pivot)
        urgency[m] = speed / (room if room > least_room else least_room)
    column, fastest = _largest(urgency, len(A))
    sign = np.copysign(1.0, rate[column])
    for t in range(k):
        room = max(u[t] * basis.row_signs[t], least_room)
        speed = -direction[t] * basis.row_signs[t]
        if speed > max(fastest * room, least_pivot):
            column, released, fastest = -1, t, speed / room
    step = 1 / fastest
    for m in range(len(A)):
        level[m] += step * rate[m]
    return column, sign, released, step


@lean_kernel
def _express(
    At: Array, column: int, released: int, leaving: int, careful: bool, basis: Basis, k: int
) -> None:
    """Find eta for a column of A, or a released row's slack; unless careful, the overlap too."""
    entering = basis.small[0]
    for t in range(k):
        entering[t] = At[column, basis.rows[t]] if column >= 0 else 1.0 * (t == released)
    if careful:
        solve(basis, k, entering, basis.eta, AS_IS)
    else:
        multiply_two(basis.inverse, k, entering, basis.inverse[leaving], basis.eta, basis.overlap)


@lean_kernel
def _update_edges(
    At: Array, row: int, leaving: int, column: int, released: int, basis: Basis, k: int
) -> None:
    """Carry the excess and the edges' lengths through a pivot; k does not count an added row."""
    overlap, edges, excess = basis.overlap, basis.row_edges, basis.excess
    displaced, overlaps = combine_two(At, basis.columns, k, basis.eta, overlap, basis.large)
    entering, enters = At[column], 1.0 * (column >= 0)
    fault, edge, scale = basis.w[leaving], overlap[leaving], 1 / basis.eta[leaving]
    for i in range(len(At)):
        share = (enters * entering[i] - displaced[i]) * scale
        excess[i] += share * fault
        updated = edges[i] + share * (2 * overlaps[i] + share * edge)
        edges[i] = updated if updated > 1 else 1.0
    for q in range(k):
        share = basis.eta[q] * scale
        updated = basis.column_edges[q] + share * (share * edge - 2 * overlap[q])
        basis.column_edges[q] = updated if updated > _ZERO else _ZERO
    basis.column_edges[leaving] = edge * scale * scale
    if row >= 0:
        edges[row] = np.inf
    if released >= 0:
        edges[basis.rows[released]] = edge * scale * scale


@lean_kernel
def _largest(x: Array, n: int) -> tuple[int, float]:
    """Return the place and value of the largest of n non-negative numbers; -1 if all are zero."""
    bits, top = x.view(np.int64), 0  # these order as the numbers do, and their maximum vectorises
    for i in range(n):
        top = bits[i] if bits[i] > top else top
    for i in range(n if top else 0):
        if bits[i] == top:
            return i, x[i]
    return -1, 0.0
