"""Minimise a penalised quadratic with no standing factor: for groups, and for large supports.

A coordinate sweep settles which groups are zero, and a Newton step then moves the others. A
coefficient that shares its norm with no other is a group of one. Each lane has its own problem.
"""

import numpy as np

from ...compiled import kernel, lean_kernel
from ...table import Array
from .certificate import ROUNDING, SLACK, UNSEEN, Terms
from .classes import hold_back, recentre
from .elimination import Sparsity, eliminate
from .hessians import Hessian, multiply, workspace
from .lanes import (
    Lanes,
    anywhere,
    clip,
    lanes,
    larger,
    magnitude,
    root,
    same,
    smaller,
    where,
    zeros,
)
from .linear import solve_directly, solve_iteratively
from .slow import Slow
from .support import Support, support_of
from .sweep import sweep

_LARGEST_FACTOR = 2000
_RENT = 5  # a sparse factor is made once a solve has cost this many times its price
_CAUTION = 0.1  # the damping at first, and at most, as a share of the pull over the coefficient


@kernel
def minimise(
    H: Hessian,
    terms: Terms,
    settings: Array,
    points: Array,
    slopes: Array,
    slow: Slow,
    Z: Sparsity,
    budget: int,
) -> tuple[Array, Array, Array, int]:
    """Minimise the models that fall by ``slopes`` at ``points``, in at most ``budget`` products.

    ``settings`` holds the lambdas, and how many tolerances each may stop short. Returns the points
    reached, flags like the certificate's ``excused``, flags for the lanes that failed, and the
    number of products.
    """
    m, work, everything = len(points), workspace(H), np.arange(len(points))
    lam, goal, point, slope = lanes(settings)[0], lanes(settings)[1], lanes(points), lanes(slopes)
    results, room, moved = zeros(3, m), lanes(zeros(17, m)), np.empty(m, np.intp)
    x, spanned, diagonal = lanes(results)[0], lanes(results)[1], lanes(H.diagonal)
    gradient, forces, allowed, residual, goals = room[0], room[1], room[2], room[3], room[4]
    walls, rest = room[10], room[11:]
    for v in range(m):
        x[v], gradient[v] = point[v], slope[v]
    column = (H.vectors.dense.size + len(H.vectors.data)) / H.vectors.count  # its entries
    classes = H.vectors.count if m // terms.group > H.vectors.count else 0  # columns with them
    spent, used, effort, tries, hard, caution = 0, 1, 10, 0, False, same(_CAUTION)
    while True:
        _pull(terms, lam, x, gradient, forces)
        noise, worst, unsolved, entering = same(terms.scale), same(0.0), same(0.0), same(0.0)
        moving = 0
        for v in range(m):
            noise += magnitude(x[v]) * diagonal[v]
            moving += anywhere(x[v])
        # Moves from the point are small, so they carry less rounding than the loss's gradient does.
        noise = ROUNDING / 8 * noise + 1e-300
        for v in range(m):
            allowed[v] = goal * SLACK * clip(lam * terms.grain[v], 0.0, terms.ceiling) + noise
            allowed[v] += spanned[v] * (UNSEEN * terms.scale)
            size = magnitude(forces[v])
            worst, unsolved = larger(worst, size), larger(unsolved, size > allowed[v])
            entering += (x[v] == 0.0) * (size > allowed[v] * 0.5)
        if spent >= budget or not anywhere(unsolved):
            lanes(results)[2, 0] = unsolved
            return results[0], results[1], results[2, 0], spent

        # Once a run of factors would have been cheaper, the columns are nearly collinear.
        price = 5 + moving**2 / (6 * column) + moving / 2 * (len(H.own) > 0)
        hard |= spent > 50 + price * (2 + moving / 30) or (tries > 2 and price < 30)
        hard &= moving <= _LARGEST_FACTOR
        hold_back(classes * (used > 0), x, forces)  # unless all else is solved as far as asked
        if hard:
            _admit_one(x, forces, allowed, terms.group)
        swept, changed = tries > 0 or terms.group > 1 or anywhere(entering * unsolved), same(0.0)
        if swept:
            changed = sweep(H, terms, lam, work, gradient, x, forces, allowed, unsolved, room[5])
            recentre(classes, terms, x)
        # Where columns are dependent, damping keeps a step to about the size of its coefficients.
        damping = caution * worst * (1e-4 if hard else 1.0)
        S = support_of(H, terms, lam, x, damping, room[6:10])
        if swept:
            _refresh(H, work, point, slope, x, moved, S.variables, gradient)
        # While the support changes, or a group turns, a rough direction is enough.
        rough = worst * where(changed, 0.05, 1e-3 * (terms.group > 1))
        effort = effort + 4 if anywhere(changed) else 4 * effort + 100
        effort = min(effort, 2 * len(S.variables) + 50)
        for v in S.variables:
            gradient[v] -= lam * terms.l2[v] * x[v]
            residual[v] = unsolved * S.free[v] * (gradient[v] - lam * terms.l1[v] * S.units[v])
            goals[v] = allowed[v] * 0.5 + rough
            walls[v] = x[v] * (lam * (terms.l1[v] * (terms.group == 1)) > 0.0)
        if hard:
            solve_directly(H, work, S, residual, spanned, rest)
            spent += int(price)
        else:
            Z.ledger[1] = max(Z.ledger[1], spent)
            factor = eliminate(H, S, Z, min(effort, Z.ledger[1] / _RENT))
            most = effort if len(factor.variables) else int(min(effort, _RENT * Z.ledger[0] + 1))
            used = solve_iteratively(H, work, S, slow, factor, residual, goals, walls, most, rest)
            spent += used + (int(Z.ledger[0]) if len(factor.variables) else 0)
        tries, whole = _advance(H, terms, lam, work, S, gradient, x, rest)
        caution = where(whole, caution * 0.5, clip(4 * caution, 0.0, _CAUTION))
        _refresh(H, work, point, slope, x, moved, everything, gradient)
        spent += 3 + tries


@lean_kernel
def _refresh(
    H: Hessian,
    work: Lanes,
    point: Lanes,
    slope: Lanes,
    x: Lanes,
    moved: Array,
    wanted: Array,
    gradient: Lanes,
) -> None:
    """Compute some entries of minus the model's gradient at x; the others are lost."""
    count = 0
    for v in range(len(x)):
        gradient[v], moved[count] = x[v] - point[v], v
        count += anywhere(gradient[v])
    multiply(H, work, moved[:count], gradient, wanted, gradient)
    for v in wanted:
        gradient[v] = slope[v] - gradient[v]


@lean_kernel
def _pull(terms: Terms, lam: Lanes, x: Lanes, gradient: Lanes, out: Lanes) -> None:
    """Fill ``out`` with the certificate's pull, in lanes."""
    count = len(x) // terms.group
    for g in range(count):
        norm = free = same(0.0)
        for v in range(g, len(x), count):
            norm += x[v] * x[v]
        bound = lam * terms.l1[g]
        shrink = lam * terms.l2[g]
        if anywhere(norm):
            shrink += where(norm, bound / root(norm), 0.0)
        for v in range(g, len(x), count):
            force = gradient[v] - shrink * x[v]
            out[v] = force * where(force > 0.0, x[v] < terms.upper[v], x[v] > terms.lower[v])
            free += out[v] * out[v]
        share, pulled = norm > 0.0, (norm == 0.0) * (free > bound * bound)
        if anywhere(pulled):  # at zero the penalty resists in every direction
            share = where(pulled, 1 - bound / root(free), share)
        for v in range(g, len(x), count):
            out[v] *= share


@lean_kernel
def _admit_one(x: Lanes, forces: Lanes, allowed: Lanes, size: int) -> None:
    """Cancel the pull on all the zero groups, but for the hardest once the others have settled.

    Near copies that entered together would have to leave one at a time.
    """
    count, inside, outside, best = len(x) // size, same(0.0), same(0.0), same(-1.0)
    for g in range(count):
        active = excess = same(0.0)
        for v in range(g, len(x), count):
            active += x[v] != 0.0
            excess = larger(excess, magnitude(forces[v]) - allowed[v])
        inside = where(active, larger(inside, excess), inside)
        harder = (active == 0.0) * (excess > outside)
        outside, best = where(harder, excess, outside), where(harder, g, best)
    for v in range(len(x)):
        forces[v] *= larger(x[v] != 0.0, (best == v % count) * (inside <= 0.1 * outside))


@lean_kernel
def _advance(
    H: Hessian,
    terms: Terms,
    lam: Lanes,
    work: Lanes,
    S: Support,
    downhill: Lanes,
    x: Lanes,
    room: Lanes,
) -> tuple[int, Lanes]:
    """Take as much of the step in ``room[0]`` as lowers the objective; return the trials needed.

    A column stops where one of its groups reaches zero, which keeps its classes in step. Halving
    pauses at the first such length, so that the group can leave.
    """
    step, move, image, length, first_stop = room[0], room[1], room[2], same(1.0), same(1.0)
    stops = room[3, : H.vectors.count]
    for j in range(len(stops)):
        stops[j] = same(1.0)
    for g in S.groups:
        norm = inwards = same(0.0)
        for v in range(g, len(x), S.count):
            norm, inwards = norm + S.units[v] * x[v], inwards - S.units[v] * step[v]
        j = g % len(stops)
        sooner = (lam * terms.l1[g] > 0.0) * (norm < stops[j] * inwards)
        stops[j] = where(sooner, norm / inwards * (1 + 1e-12), stops[j])
        first_stop = smaller(first_stop, stops[j])
    whole = same(0.0)
    for tries in range(1, 60):
        rise, bent = _project(terms, lam, S, x, step, length, stops, move), same(terms.group - 1)
        for v in S.variables:
            bent += move[v] != length * step[v]
        if anywhere(bent):  # otherwise the objective is the quadratic that the step was to lower
            multiply(H, work, S.variables, move, S.variables, image)
            for v in S.variables:
                rise += move[v] * ((image[v] + lam * terms.l2[v] * move[v]) * 0.5 - downhill[v])
        taken = larger(bent == 0.0, rise <= 0.0)
        for v in S.variables:
            x[v] = where(taken, clip(x[v] + move[v], terms.lower[v], terms.upper[v]), x[v])
        whole = taken if tries == 1 else whole
        shorter = where(length > first_stop, larger(length * 0.5, first_stop), length * 0.5)
        length = where(taken, 0.0, shorter)
        if not anywhere(length):
            return tries if tries > 1 or anywhere(bent) else 0, whole
    return 60, whole


@lean_kernel
def _project(
    terms: Terms,
    lam: Lanes,
    S: Support,
    x: Lanes,
    step: Lanes,
    length: Lanes,
    stops: Lanes,
    move: Lanes,
) -> Lanes:
    """Stop a step at the bounds, or at zero if a group passes it; return the penalty's rise."""
    rise = same(0.0)
    for g in S.groups:
        bound, ahead, old, growth = lam * terms.l1[g], same(0.0), same(0.0), same(0.0)
        reach = smaller(length, stops[g % len(stops)])
        for v in range(g, len(x), S.count):
            ahead += S.units[v] * (x[v] + reach * step[v])
        for v in range(g, len(x), S.count):
            target = x[v] + reach * step[v]
            cut = where(
                (bound > 0.0) * (ahead < 0.0), 0.0, clip(target, terms.lower[v], terms.upper[v])
            )
            move[v] = where(cut == target, reach * step[v], cut - x[v])
            old, growth = old + x[v] * x[v], growth + move[v] * (2 * x[v] + move[v])
        rise += where(
            old, bound * growth / (root(larger(old + growth, same(0.0))) + root(old)), 0.0
        )
    return rise
