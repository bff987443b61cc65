"""Minimise a penalised quadratic without a factor: for groups, and for supports too large for one.

A coordinate sweep settles which groups are zero, and conjugate gradients then take a Newton step on
the others. A coefficient that shares its norm with no other is a group of one.
"""

from typing import NamedTuple

import numpy as np

from ...compiled import dot, inner_kernel, kernel, lean_kernel
from ...table import Array
from .certificate import Terms, pull, rounding, tolerance
from .hessians import Hessian, amend, read, record, workspace


class Support(NamedTuple):
    """The non-zero groups, with their coefficients side by side."""

    variables: Array
    lines: Array
    picks: Array
    units: Array  # a coefficient over its group's norm
    bends: Array  # the curvature of that norm's penalty, across the group's direction
    ridges: Array
    free: Array  # 1, or 0 for a coefficient that rests on a bound


@kernel
def minimise(
    H: Hessian,
    terms: Terms,
    lam: float,
    point: Array,
    slope: Array,
    x: Array,
    goal: float,
    budget: int,
) -> bool:
    """Move x to the minimiser of the model that falls by ``slope`` at ``point``.

    Stop within about ``goal`` tolerances and return True, or after ``budget`` products and return
    False.
    """
    m, size, work, effort, stopped = len(x), terms.group, workspace(H), 10, False
    gradient, forces, allowed, aim = np.empty(m), np.empty(m), np.empty(m), np.empty(size)
    while budget > 0:
        moved, one = False, np.intp(1)
        for v in range(m):
            gradient[v] = x[v] - point[v]
            moved |= gradient[v] != 0
        if moved or effort > 10:
            record(H, work, H.lines, H.picks, one, gradient)
            read(H, work, H.lines, H.picks, one, gradient)
        for v in range(m):
            gradient[v] = slope[v] - gradient[v]
        pull(terms, lam, x, gradient, forces)
        tolerance(terms, lam, goal, rounding(terms.scale, x, H.diagonal), allowed)
        worst, failing, entering = 0.0, False, False
        for v in range(m):
            worst, failing = max(worst, abs(forces[v])), failing | (abs(forces[v]) > allowed[v])
            entering |= (x[v] == 0) & (abs(forces[v]) > allowed[v] / 2)
        if not failing:
            return True
        changed, swept = False, entering or stopped or size > 1
        if swept:
            changed = _sweep(H, terms, lam, work, slope, x, forces, allowed, aim)
        S = _support(H, terms, lam, x)
        downhill = gradient[S.variables]
        if swept:
            read(H, work, S.lines, S.picks, size, downhill)
            downhill = slope[S.variables] - downhill
        # While the support changes, or a group turns, a rough direction is enough.
        effort = effort + 5 if changed else 4 * effort + 100
        rough = worst * (0.03 if changed else 1e-3 * (size > 1))
        damping = 0.1 * min(worst / terms.scale, 1.0)
        goals = allowed[S.variables] / 2 + rough
        used, stopped = _newton_step(
            H, terms, lam, work, S, downhill, x, goals, damping, min(effort, budget)
        )
        budget -= 3 + used
        if goal > 1 and not (swept or stopped):
            return True
    return False


@lean_kernel
def _sweep(
    H: Hessian,
    terms: Terms,
    lam: float,
    work: Array,
    slope: Array,
    x: Array,
    forces: Array,
    allowed: Array,
    aim: Array,
) -> bool:
    """Lower the objective over each group that is active or pulled; return if any changed sides."""
    size, changed = terms.group, False
    count = len(x) // size
    # A row's curvature across coupled predictors is at most twice its largest diagonal entry.
    coupled = size > 1 and (len(H.coupling) > 0 or len(work) == 2)
    for g in range(count):
        active, pulled, curve = False, False, 0.0
        for v in range(g, len(x), count):
            active, pulled = active or x[v] != 0, pulled or forces[v] != 0
            curve = max(curve, H.diagonal[v] * (1 + coupled))
        if not (active or pulled):
            continue
        for k in range(size):
            v = g + k * count
            read(H, work, H.lines[v : v + 1], H.picks[v : v + 1], np.intp(1), aim[k : k + 1])
            force = slope[v] - aim[k] + curve * x[v]
            aim[k] = 0.0 if (terms.upper[v] if force > 0 else terms.lower[v]) == 0 else force
        tie = allowed[g] * (0.01 if active else 0.5)
        share = _shrinkage(terms, lam, g, aim, curve + lam * terms.l2[g], tie)
        changed |= active != (share > 0) or (size == 1 and aim[0] * x[g] < 0 < terms.l1[g])
        for k in range(size):
            v = g + k * count
            new = min(max(share * aim[k], terms.lower[v]), terms.upper[v])
            if new != x[v]:
                amend(H, work, v, new - x[v])
                x[v] = new
    return changed


@lean_kernel
def _shrinkage(terms: Terms, lam: float, g: int, aim: Array, curve: float, tie: float) -> float:
    """Return the t for which t * aim, cut to the bounds, minimises one group's own problem."""
    bound, lower, upper, total = lam * terms.l1[g], terms.lower[g], terms.upper[g], 0.0
    for force in aim:
        total += force**2
    if np.sqrt(total) - bound <= tie:
        return 0.0
    low, high, cut = 0.0, (1 - bound / np.sqrt(total)) / curve, False
    for force in aim:
        cut |= not lower <= high * force <= upper
    for _ in range(60 if cut and len(aim) > 1 else 0):
        middle, total = (low + high) / 2, 0.0
        for force in aim:
            total += min(max(middle * force, lower), upper) ** 2
        if middle * (curve + bound / np.sqrt(total)) > 1:
            high = middle
        else:
            low = middle
    return high


@inner_kernel
def _newton_step(
    H: Hessian,
    terms: Terms,
    lam: float,
    work: Array,
    S: Support,
    gradient: Array,
    x: Array,
    goals: Array,
    damping: float,
    limit: int,
) -> tuple[int, bool]:
    """Take a damped Newton step on the support; return the products used, and if it was cut short.

    The damping vanishes with the pull. It keeps the step finite where the columns are dependent.
    """
    m, size = len(S.variables), terms.group
    residual, step = np.empty(m), np.zeros(m)
    direction, image, scaled, diagonal = np.zeros(m), np.empty(m), np.empty(m), np.empty(m)
    for i, v in enumerate(S.variables):
        gradient[i] -= S.ridges[i] * x[v]
        residual[i] = S.free[i] * (gradient[i] - lam * terms.l1[v] * S.units[i])
        diagonal[i] = H.diagonal[v] * damping + S.ridges[i]
    inverse, along = _preconditioner(H, S, diagonal, size)

    free, bends, units, unbend = S.free, S.bends, S.units, -S.bends
    used, previous = 0, np.inf
    while used < limit:
        pending = 0
        for i in range(m):
            scaled[i] = inverse[i] * residual[i]
            pending += abs(residual[i]) > goals[i]
        if not pending:
            break
        _add_radial(units, size, along, residual, scaled)
        norm = dot(residual, scaled)
        for i in range(m):
            direction[i] = free[i] * scaled[i] + norm / previous * direction[i]
        record(H, work, S.lines, S.picks, size, direction)
        read(H, work, S.lines, S.picks, size, image)
        for i in range(m):
            image[i] += (diagonal[i] + bends[i]) * direction[i]
        _add_radial(units, size, unbend, direction, image)
        curvature, previous, used = dot(direction, image), norm, used + 1
        if not curvature > 1e-15 * norm:
            break
        for i in range(m):
            step[i] += norm / curvature * direction[i]
            residual[i] -= norm / curvature * image[i] * free[i]

    for halvings in range(40):  # take the longest halving of the step that lowers the objective
        rise, cut = _project(terms, lam, S, x, step, direction), halvings > 0
        for i in range(m):
            cut |= direction[i] != step[i]
        if cut or size > 1:  # otherwise the objective is the quadratic that has just been lowered
            record(H, work, S.lines, S.picks, size, direction)
            read(H, work, S.lines, S.picks, size, image)
            for i in range(m):
                rise += direction[i] * ((image[i] + S.ridges[i] * direction[i]) / 2 - gradient[i])
                step[i] /= 2
            used += 1
            if rise > 0:
                continue
        for i, v in enumerate(S.variables):
            x[v] = min(max(x[v] + direction[i], terms.lower[v]), terms.upper[v])
        break
    return used, cut


@inner_kernel
def _support(H: Hessian, terms: Terms, lam: float, x: Array) -> Support:
    size, m = terms.group, 0
    count, variables, values = len(x) // size, np.empty(len(x), np.intp), np.empty((4, len(x)))
    for g in range(count):
        total = 0.0
        for v in range(g, len(x), count):
            total += x[v] ** 2
        for v in range(g, len(x) if total > 0 else 0, count):
            variables[m], values[0, m] = v, x[v] / np.sqrt(total)
            values[1, m] = lam * terms.l1[g] / np.sqrt(total) if size > 1 else 0.0
            values[2, m], values[3, m] = lam * terms.l2[g], terms.lower[v] < x[v] < terms.upper[v]
            m += 1
    used = variables[:m]
    places = H.lines[used], H.picks[used]
    return Support(used, *places, values[0, :m], values[1, :m], values[2, :m], values[3, :m])


@inner_kernel
def _preconditioner(H: Hessian, S: Support, diagonal: Array, size: int) -> tuple[Array, Array]:
    """Invert each group's own curvature: ``inverse`` across it, and ``along`` more along it."""
    inverse, along = np.empty(len(diagonal)), np.empty(len(diagonal))
    for first in range(0, len(diagonal), size):
        own = 0.0
        for i in range(first, first + size):
            own += (H.diagonal[S.variables[i]] + diagonal[i]) / size
        for i in range(first, first + size):
            inverse[i] = 1 / (own + S.bends[i])
            along[i] = 1 / own - inverse[i]
    return inverse, along


@lean_kernel
def _add_radial(units: Array, size: int, factors: Array, vector: Array, out: Array) -> None:
    """Add a multiple of the vector's part along each group's direction."""
    for first in range(0, len(vector) if size > 1 else 0, size):
        length = 0.0
        for i in range(first, first + size):
            length += units[i] * vector[i]
        for i in range(first, first + size):
            out[i] += factors[i] * length * units[i]


@lean_kernel
def _project(terms: Terms, lam: float, S: Support, x: Array, step: Array, move: Array) -> float:
    """Stop a step at the bounds, or at zero if a group passes it; return the penalty's rise."""
    rise = 0.0
    for first in range(0, len(step), terms.group):
        bound, ahead, old, growth = lam * terms.l1[S.variables[first]], 0.0, 0.0, 0.0
        for i in range(first, first + terms.group):
            ahead += S.units[i] * (x[S.variables[i]] + step[i])
        for i in range(first, first + terms.group):
            v = S.variables[i]
            move[i] = min(max(step[i], terms.lower[v] - x[v]), terms.upper[v] - x[v])
            if bound > 0 and ahead < 0:
                move[i] = -x[v]
            old, growth = old + x[v] ** 2, growth + move[i] * (2 * x[v] + move[i])
        rise += bound * growth / (np.sqrt(max(old + growth, 0.0)) + np.sqrt(old))
    return rise
