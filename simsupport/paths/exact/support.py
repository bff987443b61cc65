"""The Newton system on the non-zero groups, and two ways to solve it."""

from typing import NamedTuple

import numpy as np

from ...compiled import dot, inner_kernel, lean_kernel
from ...table import Array
from .certificate import Terms
from .cholesky import append, backward, forward
from .hessians import Hessian, read, record


class Support(NamedTuple):
    """The non-zero groups, with the ``size`` coefficients of each side by side."""

    size: int
    variables: Array
    lines: Array
    picks: Array
    units: Array  # a coefficient over its group's norm
    bends: Array  # the curvature of that norm's penalty, across the group's direction
    extra: Array  # the curvature in every direction, of the ridge and the damping
    free: Array  # 1, or 0 for a coefficient that rests on a bound


@inner_kernel
def support_of(H: Hessian, terms: Terms, lam: float, x: Array, damping: float) -> Support:
    """Describe the system at x, with this share of H's diagonal added."""
    size, m, l1, l2, lower, upper = terms.group, 0, terms.l1, terms.l2, terms.lower, terms.upper
    count, variables, values = len(x) // size, np.empty(len(x), np.intp), np.empty((4, len(x)))
    lines, picks = np.empty(len(x), np.intp), np.empty(len(x), np.intp)
    for g in range(count):
        total = 0.0
        for v in range(g, len(x), count):
            total += x[v] ** 2
        for v in range(g, len(x) if total > 0 else 0, count):
            variables[m], lines[m], picks[m] = v, H.lines[v], H.picks[v]
            values[0, m] = x[v] / np.sqrt(total)
            values[1, m] = lam * l1[g] / np.sqrt(total) if size > 1 else 0.0
            values[2, m] = lam * l2[g] + damping * H.diagonal[v]
            values[3, m] = lower[v] < x[v] < upper[v]
            m += 1
    return Support(
        size,
        variables[:m],
        lines[:m],
        picks[:m],
        values[0, :m],
        values[1, :m],
        values[2, :m],
        values[3, :m],
    )


@inner_kernel
def solve_iteratively(
    H: Hessian, work: Array, S: Support, residual: Array, goals: Array, limit: int, step: Array
) -> int:
    """Add to ``step`` by conjugate gradients until the residual is within its goals or the limit.

    Returns the products used. The preconditioner is each group's own curvature.
    """
    m, free, bends = len(step), S.free, S.bends
    direction, image, scaled = np.zeros(m), np.empty(m), np.empty(m)
    across, along = np.empty(m), np.empty(m)
    for first in range(0, m, S.size):
        own = 0.0
        for i in range(first, first + S.size):
            own += (H.diagonal[S.variables[i]] + S.extra[i]) / S.size
        for i in range(first, first + S.size):
            across[i] = 1 / (own + bends[i])
            along[i] = 1 / own - across[i]
    previous = np.inf
    for used in range(limit):
        pending = 0
        for i in range(m):
            scaled[i] = across[i] * residual[i]
            pending += abs(residual[i]) > goals[i]
        if not pending:
            return used
        _add_radial(S, 1.0, along, residual, scaled)
        norm = dot(residual, scaled)
        for i in range(m):
            direction[i] = free[i] * scaled[i] + norm / previous * direction[i]
        _multiply(H, work, S, direction, image)
        curvature, previous = dot(direction, image), norm
        if not curvature > 1e-15 * norm:
            return used + 1
        for i in range(m):
            step[i] += norm / curvature * direction[i]
            residual[i] -= norm / curvature * image[i] * free[i]
    return limit


@inner_kernel
def solve_directly(
    H: Hessian, work: Array, S: Support, residual: Array, step: Array, spanned: Array
) -> int:
    """Fill ``step`` by a Cholesky factor, whatever the conditioning; return the products used.

    ``spanned`` flags the coefficients that are left out because others span their columns.
    """
    m, count = len(step), 0
    matrix, unit, moving = np.empty((m, m)), np.zeros(m), np.empty(m, np.intp)
    for i in range(m):
        if S.free[i]:
            unit[i], moving[count], count = 1.0, i, count + 1
            _multiply(H, work, S, unit, matrix[i])
            unit[i] = 0.0
    factor, members = np.empty((m, m)), np.empty(m, np.intp)
    k = append(factor, matrix, members, np.intp(0), moving[:count], 1e-15)
    spanned.fill(0.0)
    for i in moving[:count]:
        spanned[S.variables[i]] = 1.0
    for i in range(k):
        unit[i], spanned[S.variables[members[i]]] = residual[members[i]], 0.0
    forward(factor, k, unit.reshape((1, m)))
    for i, value in enumerate(backward(factor, unit[:k])):
        step[members[i]] = value
    return m


@lean_kernel
def _multiply(H: Hessian, work: Array, S: Support, vector: Array, out: Array) -> None:
    record(H, work, S.lines, S.picks, S.size, vector)
    read(H, work, S.lines, S.picks, S.size, out)
    extra, bends = S.extra, S.bends
    for i in range(len(out)):
        out[i] += (extra[i] + bends[i]) * vector[i]
    _add_radial(S, -1.0, bends, vector, out)


@lean_kernel
def _add_radial(S: Support, sign: float, factors: Array, vector: Array, out: Array) -> None:
    """Add a multiple of the vector's part along each group's direction."""
    units, size = S.units, S.size
    for first in range(0, len(vector) if size > 1 else 0, size):
        length = 0.0
        for i in range(first, first + size):
            length += units[i] * vector[i]
        for i in range(first, first + size):
            out[i] += sign * factors[i] * length * units[i]
