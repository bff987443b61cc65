"""Two ways to solve the Newton system on a support."""

import numpy as np

from ...compiled import inner_kernel, lean_kernel
from .elimination import Factor, substitute
from .hessians import Hessian, multiply
from .lanes import Lanes, anywhere, lanes, larger, magnitude, one, root, same, smaller, where, zeros
from .preconditioner import precondition, preconditioner
from .slow import Slow
from .support import Support, curve

_FEW = 2  # coefficients that pass zero in one iteration, up to which each is worth a restart


@inner_kernel
def solve_iteratively(
    H: Hessian,
    work: Lanes,
    S: Support,
    slow: Slow,
    factor: Factor,
    residual: Lanes,
    goals: Lanes,
    walls: Lanes,
    limit: int,
    room: Lanes,
) -> int:
    """Fill the first of six rows of room with a step, by conjugate gradients.

    A lane stops when its residual is within its goals, and all do at the limit. ``walls`` holds the
    coefficients whose penalty has a corner at zero. Solving on past a corner is wasted, so one that
    gets there stays there, unless many go at once and there is no ``factor`` to make restarts
    cheap. Returns the products used; the run is recorded in ``slow``, over the shorter one there.
    """
    step, direction, image, scaled, free = room[0], room[1], room[2], room[3], S.free
    known = len(slow.directions) * (len(factor.variables) == 0)
    P = preconditioner(H, S, slow.directions[:known], slow.curvatures, room[4:])
    pending, previous, careful, run, place = same(0.0), same(np.inf), same(1.0), 0, 0
    for v in S.variables:
        step[v] = direction[v] = same(0.0)
        pending += magnitude(residual[v]) > goals[v]
    for used in range(limit):
        if not anywhere(pending):
            return used
        precondition(P, S, residual, scaled)
        substitute(factor, residual, scaled)
        norm = curvature = same(0.0)
        for v in S.variables:
            norm += residual[v] * scaled[v]
        share = where(pending, norm / previous, 0.0)
        for v in S.variables:
            direction[v] = free[v] * scaled[v] + share * direction[v]
        curve(H, work, S, direction, image)
        for v in S.variables:
            curvature += direction[v] * image[v]
        going = (pending > 0.0) * (curvature > 1e-15 * norm)
        if one(previous, slow.lane) == np.inf:
            run, place = int(slow.lengths[0] > slow.lengths[1]), 0
        if one(going, slow.lane) and place < slow.sums.shape[1]:
            _record(slow, run, place, S, scaled, norm, curvature)
            place += 1
        length, previous = where(going, norm / curvature, 0.0), norm
        pending = crossed = same(0.0)
        for v in S.variables:
            step[v] += length * direction[v]
            residual[v] -= length * image[v] * free[v]
            pending += magnitude(residual[v]) > goals[v]
            crossed += walls[v] * (walls[v] + step[v]) < 0.0
        careful *= crossed <= (np.inf if len(factor.variables) else _FEW)
        back = where(crossed * careful, length, 0.0)
        if anywhere(back):
            _stop_at_zero(S, walls, back, residual, room)
            previous, pending = where(back, np.inf, previous), pending + back
        pending *= going
    return limit


@lean_kernel
def _stop_at_zero(S: Support, x: Lanes, most: Lanes, residual: Lanes, room: Lanes) -> None:
    """Go back along the last direction, by at ``most``, to the first zero; hold what is there."""
    step, direction, image, overshoots, back = room[0], room[1], room[2], room[3], same(0.0)
    for v in S.variables:
        end = x[v] + step[v]
        overshoots[v] = where(x[v] * end < 0.0, smaller(magnitude(end / direction[v]), most), 0.0)
        back = larger(back, overshoots[v])
    for v in S.variables:
        held = overshoots[v] > back * (1 - 1e-12)  # copies of a column get there together
        step[v] = where(held, 0.0 - x[v], step[v] - back * direction[v])
        S.free[v] *= held == 0.0
        residual[v] = S.free[v] * (residual[v] + back * image[v])


@lean_kernel
def _record(
    slow: Slow, run: int, place: int, S: Support, scaled: Lanes, norm: Lanes, curvature: Lanes
) -> None:
    row, sums, lane = slow.residuals[run, place], slow.sums[run, place], slow.lane
    sums[0], sums[1], slow.lengths[run] = one(norm, lane), one(curvature, lane), place + 1
    unit = 1 / root(norm)
    for v in range(len(row)):
        row[v] = 0.0
    for v in S.variables:
        row[v] = one(S.free[v] * scaled[v] * unit, lane)


@inner_kernel
def solve_directly(
    H: Hessian, work: Lanes, S: Support, residual: Lanes, spanned: Lanes, room: Lanes
) -> None:
    """Fill the first of three rows of room with a step, by a Cholesky factor.

    ``spanned`` flags the coefficients that are left out because others span their columns.
    """
    step, unit, column, variables, m = room[0], room[1], room[2], S.variables, len(S.variables)
    factor = lanes(zeros(m, m))  # lower, with the inverse of the diagonal, or 0 to leave one out
    for v in range(len(step)):
        spanned[v] = same(0.0)
    for i, v in enumerate(variables):
        unit[v], row = same(1.0), factor[i]
        multiply(H, work, variables[i : i + 1], unit, variables[: i + 1], column)
        column[v] += S.extra[v] + S.bends[v]
        for u in range(v % S.count, v + 1, S.count):
            column[u] -= S.bends[v] * S.units[v] * S.units[u]
        own, rest = column[v], residual[v]
        for j in range(i):
            entry, above = column[variables[j]], factor[j]
            for q in range(j):
                entry -= row[q] * above[q]
            row[j] = entry * above[j]
            own, rest = own - row[j] * row[j], rest - row[j] * step[variables[j]]
        kept = S.free[v] * (own > 1e-15 * (i + 1) * column[v])
        row[i], spanned[v] = where(kept, 1 / root(own), 0.0), S.free[v] - kept
        step[v] = rest * row[i]
    for i in range(m - 1, -1, -1):
        step[variables[i]] *= factor[i, i]
        for j in range(i):
            step[variables[j]] -= factor[i, j] * step[variables[i]]
