"""Minimise a penalised quadratic with no standing factor: for groups, and for very large supports.

A coordinate sweep settles which groups are zero, and a Newton step then moves the others. A
coefficient that shares its norm with no other is a group of one.
"""

import numpy as np

from ...compiled import inner_kernel, kernel, lean_kernel
from ...table import Array
from .certificate import UNSEEN, Terms, pull, rounding, tolerance
from .hessians import Hessian, read, record, workspace
from .support import Support, solve_directly, solve_iteratively, support_of
from .sweep import sweep

_LARGEST_FACTOR = 2000


@kernel
def minimise(
    H: Hessian,
    terms: Terms,
    lam: float,
    point: Array,
    slope: Array,
    x: Array,
    spanned: Array,
    goal: float,
    budget: int,
) -> bool:
    """Move x to the minimiser of the model that falls by ``slope`` at ``point``.

    Stop within about ``goal`` tolerances and return True, or after ``budget`` products and return
    False. ``spanned`` starts at zero, and is as the certificate's ``excused``.
    """
    m, size, work, one = len(x), terms.group, workspace(H), np.intp(1)
    gradient, forces, allowed, aim = np.empty(m), np.empty(m), np.empty(m), np.empty(size)
    spent, effort, stopped, hard = 0, 10, False, False
    while spent < budget:
        moved = spent > 0
        for v in range(m):
            gradient[v] = x[v] - point[v]
            moved |= gradient[v] != 0
        if moved:
            record(H, work, H.lines, H.picks, one, gradient)
            read(H, work, H.lines, H.picks, one, gradient)
        for v in range(m):
            gradient[v] = slope[v] - gradient[v]
        pull(terms, lam, x, gradient, forces)
        # Moves from the point are small, so they carry less rounding than the loss's gradient does.
        tolerance(terms, lam, goal, rounding(terms.scale, x, H.diagonal) / 8, allowed)
        worst, failing, entering, moving = 0.0, False, False, 0
        for v in range(m):
            allowed[v] += spanned[v] * UNSEEN * terms.scale
            worst, failing = max(worst, abs(forces[v])), failing | (abs(forces[v]) > allowed[v])
            entering |= (x[v] == 0) & (abs(forces[v]) > allowed[v] / 2)
            moving += x[v] != 0
        if not failing:
            return True
        # Once a factor would have been cheaper, the columns are nearly collinear.
        hard = moving <= _LARGEST_FACTOR and (hard or spent > 3 * moving + 50)
        if hard:
            _admit_one(x, forces, allowed, size)
        swept = entering or stopped or size > 1
        changed = swept and sweep(H, terms, lam, work, slope, x, forces, allowed, aim)

        # The damping vanishes with the pull. It keeps the step finite where columns are dependent.
        S = support_of(H, terms, lam, x, (1e-6 if hard else 0.1) * min(worst / terms.scale, 1.0))
        k = len(S.variables)
        downhill, residual, goals, step = np.empty(k), np.empty(k), np.empty(k), np.zeros(k)
        if swept:
            read(H, work, S.lines, S.picks, size, downhill)
        # While the support changes, or a group turns, a rough direction is enough.
        rough = worst * (0.03 if changed else 1e-3 * (size > 1))
        effort = min(effort + 5 if changed else 4 * effort + 100, 2 * k + 50)
        for i, v in enumerate(S.variables):
            downhill[i] = (slope[v] - downhill[i] if swept else gradient[v]) - lam * terms.l2[
                v
            ] * x[v]
            residual[i] = S.free[i] * (downhill[i] - lam * terms.l1[v] * S.units[i])
            goals[i] = allowed[v] / 2 + rough
        if hard:
            spent += solve_directly(H, work, S, residual, step, spanned)
        else:
            spent += solve_iteratively(H, work, S, residual, goals, effort, step)
        tries = _advance(H, terms, lam, work, S, downhill, step, x)
        spent, stopped = spent + 3 + tries, tries > 0
        if goal > 1 and not (swept or stopped):
            return True
    return False


@lean_kernel
def _admit_one(x: Array, forces: Array, allowed: Array, size: int) -> None:
    """Cancel the pull on all the zero groups, but for the hardest once the others have settled.

    Near copies that entered together would have to leave one at a time.
    """
    count, inside, outside, best = len(x) // size, 0.0, 0.0, -1
    for g in range(count):
        active, excess = False, 0.0
        for v in range(g, len(x), count):
            active, excess = active or x[v] != 0, max(excess, abs(forces[v]) - allowed[v])
        if active:
            inside = max(inside, excess)
        elif excess > outside:
            outside, best = excess, g
    for v in range(len(x)):
        if x[v] == 0 and (v % count != best or inside > 0.1 * outside):
            forces[v] = 0.0


@inner_kernel
def _advance(
    H: Hessian,
    terms: Terms,
    lam: float,
    work: Array,
    S: Support,
    downhill: Array,
    step: Array,
    x: Array,
) -> int:
    """Take as much of the step as lowers the objective; return how many trials that needed.

    Halving pauses at the length at which the first group reaches zero, so that it can leave.
    """
    m, length, first_stop = len(step), 1.0, 1.0
    move, image = np.empty(m), np.empty(m)
    for first in range(0, m, S.size):
        norm = inwards = 0.0
        for i in range(first, first + S.size):
            norm, inwards = norm + S.units[i] * x[S.variables[i]], inwards - S.units[i] * step[i]
        if lam * terms.l1[S.variables[first]] > 0 and norm < first_stop * inwards:
            first_stop = norm / inwards * (1 + 1e-12)
    for tries in range(1, 60):
        rise, plain = _project(terms, lam, S, x, step, length, move), S.size == 1
        for i in range(m):
            plain &= move[i] == step[i]
        if not plain:  # otherwise the objective is the quadratic that the step was made to lower
            record(H, work, S.lines, S.picks, S.size, move)
            read(H, work, S.lines, S.picks, S.size, image)
            for i, v in enumerate(S.variables):
                rise += move[i] * ((image[i] + lam * terms.l2[v] * move[i]) / 2 - downhill[i])
        if plain or rise <= 0:
            for i, v in enumerate(S.variables):
                x[v] = min(max(x[v] + move[i], terms.lower[v]), terms.upper[v])
            return 0 if plain else tries
        length = max(length / 2, first_stop) if length > first_stop else length / 2
    return 60


@lean_kernel
def _project(
    terms: Terms, lam: float, S: Support, x: Array, step: Array, length: float, move: Array
) -> float:
    """Stop a step at the bounds, or at zero if a group passes it; return the penalty's rise."""
    rise = 0.0
    for first in range(0, len(step), terms.group):
        bound, ahead, old, growth = lam * terms.l1[S.variables[first]], 0.0, 0.0, 0.0
        for i in range(first, first + terms.group):
            ahead += S.units[i] * (x[S.variables[i]] + length * step[i])
        for i in range(first, first + terms.group):
            v = S.variables[i]
            move[i] = min(max(length * step[i], terms.lower[v] - x[v]), terms.upper[v] - x[v])
            if bound > 0 and ahead < 0:
                move[i] = -x[v]
            old, growth = old + x[v] ** 2, growth + move[i] * (2 * x[v] + move[i])
        rise += bound * growth / (np.sqrt(max(old + growth, 0.0)) + np.sqrt(old))
    return rise
