"""The Newton system on the non-zero groups, and two ways to solve it."""

from typing import NamedTuple

import numpy as np

from ...compiled import inner_kernel, lean_kernel
from ...table import Array
from .certificate import Terms
from .hessians import Hessian, multiply
from .lanes import Lanes, anywhere, clip, lanes, magnitude, root, same, where, zeros


class Support(NamedTuple):
    """The ``groups`` that are not zero in some lane, and their ``variables``.

    Group g holds the coefficients g, g + ``count``, and so on. The other fields have an entry for
    every coefficient, of which only those of the variables mean anything.
    """

    count: int  # type: ignore[assignment]
    groups: Array
    variables: Array
    units: Lanes  # a coefficient over its group's norm
    bends: Lanes  # the curvature of that norm's penalty, across the group's direction
    extra: Lanes  # the curvature in every direction, of the ridge and the damping
    free: Lanes  # 1, or 0 for a coefficient that rests on a bound or in a zero group


@inner_kernel
def support_of(
    H: Hessian, terms: Terms, lam: Lanes, x: Lanes, damping: Lanes, room: Lanes
) -> Support:
    """Describe the system at x, with this share of H's diagonal added, in four rows of room."""
    count, found, diagonal = len(x) // terms.group, 0, lanes(H.diagonal)
    variables, units, bends, extra, free = (
        np.empty(len(x), np.intp),
        room[0],
        room[1],
        room[2],
        room[3],
    )
    for g in range(count):
        total = same(0.0)
        for v in range(g, len(x), count):
            total += x[v] * x[v]
        if not anywhere(total):
            continue
        variables[found], found, inverse = g, found + 1, where(total, 1 / root(total), 0.0)
        for v in range(g, len(x), count):
            units[v], bends[v] = x[v] * inverse, lam * (terms.l1[g] * (terms.group > 1)) * inverse
            share = damping * where(lam * terms.l1[g], inverse / diagonal[v], 1 / terms.scale)
            extra[v] = lam * terms.l2[g] + clip(share, 0.0, 1.0) * diagonal[v]
            free[v] = (total > 0.0) * (x[v] > terms.lower[v]) * (x[v] < terms.upper[v])
    for i in range(found, found * terms.group):
        variables[i] = variables[i - found] + count
    return Support(
        count, variables[:found], variables[: found * terms.group], units, bends, extra, free
    )


@lean_kernel
def solve_iteratively(
    H: Hessian, work: Lanes, S: Support, residual: Lanes, goals: Lanes, limit: int, room: Lanes
) -> int:
    """Fill the first of six rows of room with a step, by conjugate gradients.

    A lane stops when its residual is within its goals, and all do at the limit. Returns the
    products used. The preconditioner is each group's own curvature.
    """
    step, direction, image, scaled, across, along = (
        room[0],
        room[1],
        room[2],
        room[3],
        room[4],
        room[5],
    )
    free, bends, extra, diagonal, m = S.free, S.bends, S.extra, lanes(H.diagonal), len(step)
    pending, previous = same(0.0), same(np.inf)
    for g in S.groups:
        own = same(0.0)
        for v in range(g, m, S.count):
            own += (diagonal[v] + extra[v]) * (S.count / m)
        for v in range(g, m, S.count):
            across[v] = 1 / (own + bends[v])
            along[v] = 1 / own - across[v]
            step[v] = direction[v] = same(0.0)
            scaled[v] = across[v] * residual[v]
            pending += magnitude(residual[v]) > goals[v]
    for used in range(limit):
        if not anywhere(pending):
            return used
        _add_radial(S, 1.0, along, residual, scaled)
        norm = curvature = same(0.0)
        for v in S.variables:
            norm += residual[v] * scaled[v]
        share = where(pending, norm / previous, 0.0)
        for v in S.variables:
            direction[v] = free[v] * scaled[v] + share * direction[v]
        multiply(H, work, S.variables, direction, S.variables, image)
        _add_radial(S, -1.0, bends, direction, image)
        for v in S.variables:
            image[v] += (extra[v] + bends[v]) * direction[v]
            curvature += direction[v] * image[v]
        going = (pending > 0.0) * (curvature > 1e-15 * norm)
        length, previous, pending = where(going, norm / curvature, 0.0), norm, same(0.0)
        for v in S.variables:
            step[v] += length * direction[v]
            residual[v] -= length * image[v] * free[v]
            scaled[v] = across[v] * residual[v]
            pending += magnitude(residual[v]) > goals[v]
        pending *= going
    return limit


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


@lean_kernel
def _add_radial(S: Support, sign: float, factors: Lanes, vector: Lanes, out: Lanes) -> None:
    """Add a multiple of the vector's part along each group's direction."""
    units, count = S.units, S.count
    if count == len(vector):
        return
    for g in S.groups:
        length = same(0.0)
        for v in range(g, len(vector), count):
            length += units[v] * vector[v]
        length *= sign * factors[g]
        for v in range(g, len(vector), count):
            out[v] += length * units[v]
