"""Minimise x'Gx / 2 - c'x + lambda * l1 @ abs(x), within bounds, by a Cholesky factor.

On a fixed signed support the minimiser is one solve away. A coefficient that would cross zero or
a bound on the way stops there and leaves the factor, and one that is pulled joins it. Each such
step lowers the objective, so the search ends, with exact zeros off the support.
"""

from typing import NamedTuple

import numpy as np

from ...compiled import assign, inner_kernel, kernel, lean_kernel, submatrix
from ...table import Array
from .certificate import Terms, pull, rounding, tolerance
from .cholesky import append, backward, delete, forward

_DEPENDENT = 1e-14  # the share of its variance, for each member, that a column must have to itself
_SHARE = 0.2  # of the certificate's slack, so that its own sums agree


class ActiveSet(NamedTuple):
    """A point x whose moving coefficients, ``members[:size[0]]``, have independent columns."""

    gram: Array
    diagonal: Array
    factor: Array
    members: Array
    size: Array
    signs: Array  # of the members; zero elsewhere
    x: Array
    spanned: Array  # columns whose pull comes from a part of them too small to be solved for


def start(gram: Array, x: Array, terms: Terms, slots: int = 1) -> ActiveSet:
    """Make some states, stacked; the first has the support of x, if its columns are independent."""
    m, diagonal = len(gram), gram.diagonal().copy()
    places = np.empty((slots, m), np.intp), np.zeros((slots, 1), np.intp)
    states = ActiveSet(gram, diagonal, np.empty((slots, m, m)), *places, *np.zeros((3, slots, m)))
    if np.count_nonzero(x) > 60:  # LAPACK is faster than adding so many in turn
        support = np.flatnonzero((x != 0) & (terms.lower < x) & (x < terms.upper))
        support = support[np.argsort(-np.abs(x[support]))]  # likely drops last: they cost least
        try:
            factor, k = np.linalg.cholesky(submatrix(gram, support, support).T).T, len(support)
        except np.linalg.LinAlgError:
            return states
        if (factor.diagonal() ** 2 > k * _DEPENDENT * diagonal[support]).all():
            states.factor[0, :k, :k], states.members[0, :k], states.size[0] = factor, support, k
            states.signs[0, support] = 1
    return states


@kernel
def minimise_each(
    states: ActiveSet,
    terms: Terms,
    lambdas: Array,
    slots: Array,
    points: Array,
    gradients: Array,
    c: Array,
    max_size: int,
) -> tuple[Array, Array, Array]:
    """Take a step for each row, on the state in its slot; an unused slot copies the one before.

    Given the c of each row's problem, each is solved from the last one's solution. Otherwise each
    starts at its own point. Returns the solutions, up to a failure or to the first with more than
    ``max_size`` members; then c - Gx at each, if c was given; and their ``spanned`` flags.
    """
    m = points.shape[1]
    solutions = np.empty(points.shape)
    slopes = np.empty(points.shape)
    spanned = np.zeros(points.shape)
    gradient, before, forces, zero = np.empty(m), np.empty(m), np.empty(m), np.zeros(m)
    for i, lam in enumerate(lambdas):
        state = slot(states, slots[i])
        if i and slots[i] != slots[i - 1] and (len(c) or state.size[0] == 0):
            _copy(slot(states, slots[i - 1]), state)
        if i == 0 or not len(c):
            move_to(state, terms, points[i], gradients[i], gradient)
            assign(before, gradient)
            pull(terms, lam, state.x, gradient, forces)
        else:  # bring in together the columns whose gradients are heading past their bound
            for j in range(m):
                forces[j], before[j] = 2 * gradient[j] - before[j], gradient[j]
                gradient[j] += c[i, j] - c[i - 1, j]
            pull(terms, lam, state.x, forces, forces)
        assign(state.spanned, zero)
        new = _worst(state, forces, zero, 0.0)
        if len(c) or len(new):
            if not len(c):
                assign(before, gradient)
                _subtract_product(state, -1.0, before)
            elif i:
                _add(state, new, forces, _DEPENDENT)
            if not minimise(state, terms, lam, c[i] if len(c) else before, gradient):
                return solutions[:i], slopes[:i], spanned[:i]
            assign(spanned[i], state.spanned)
            assign(slopes[i], gradient)
        else:  # the support has settled, and the caller's next gradient will confirm it
            _descend(state, terms, lam, gradient)
            _drop_ties(state, rounding(terms.scale, state.x, state.diagonal), forces)
        assign(solutions[i], state.x)
        if state.size[0] > max_size:
            return solutions[: i + 1], slopes[: i + 1], spanned[: i + 1]
    return solutions, slopes, spanned


@inner_kernel
def slot(states: ActiveSet, i: int | np.intp) -> ActiveSet:
    """Return one of the states that `start` made."""
    G, diagonal, factor, members, size, signs, x, spanned = states
    return ActiveSet(G, diagonal, factor[i], members[i], size[i], signs[i], x[i], spanned[i])


@lean_kernel
def _copy(source: ActiveSet, target: ActiveSet) -> None:
    target.size[0] = k = source.size[0]
    for j in range(len(source.x)):
        target.x[j], target.signs[j] = source.x[j], source.signs[j]
    for i in range(k):
        target.members[i] = source.members[i]
        for j in range(np.uintp(i), np.uintp(k)):
            target.factor[i, j] = source.factor[i, j]


@inner_kernel
def move_to(state: ActiveSet, terms: Terms, point: Array, slope: Array, gradient: Array) -> None:
    """Go to a point where c - Gx is ``slope``, less any coefficient whose column others span."""
    x, signs, lower, upper = state.x, state.signs, terms.lower, terms.upper
    unused = np.zeros(len(x))
    for position in range(state.size[0] - 1, -1, -1):
        j = state.members[position]
        if point[j] == 0 or not lower[j] < point[j] < upper[j]:
            _drop(state, position, 0.0, unused)
    new, count = np.empty(len(x), np.intp), 0
    for j in range(len(x)):
        x[j], gradient[j] = point[j], slope[j]
        if signs[j] != 0:
            signs[j] = np.sign(x[j])
        elif x[j] != 0 and lower[j] < x[j] < upper[j]:
            new[count], count = j, count + 1
    _add(state, new[:count], x, _DEPENDENT)
    for j in new[:count]:
        if signs[j] == 0:
            _subtract(gradient, -x[j], state.gram[j])
            x[j] = 0.0


@inner_kernel
def minimise(state: ActiveSet, terms: Terms, lam: float, c: Array, gradient: Array) -> bool:
    """Move to the minimiser, keeping ``gradient`` equal to c - Gx; return whether it is met."""
    x, forces, allowed = state.x, np.empty(len(c)), np.empty(len(c))
    state.spanned.fill(0.0)
    for _ in range(200 + 20 * len(c)):
        _descend(state, terms, lam, gradient)
        noise, settled = rounding(terms.scale, x, state.diagonal), True
        _drop_ties(state, noise, forces)
        refresh(state, c, gradient)
        pull(terms, lam, x, gradient, forces)
        tolerance(terms, lam, _SHARE, noise, allowed)
        for j in state.members[: state.size[0]]:
            settled &= abs(forces[j]) <= allowed[j]
        if not settled:
            continue
        new = _worst(state, forces, allowed, noise)
        if len(new) == 0:
            return True
        if not _add(state, new, forces, _DEPENDENT):
            for j in new:
                if _swap(state, terms, lam, j, forces):
                    refresh(state, c, gradient)
                    break
                state.spanned[j] = 1.0
    return False


@lean_kernel
def _subtract(target: Array, times: float, row: Array) -> None:
    for i in range(len(target)):
        target[i] -= times * row[i]


@lean_kernel
def refresh(state: ActiveSet, c: Array, gradient: Array) -> None:
    """Compute c - Gx afresh."""
    for i in range(len(c)):
        gradient[i] = c[i]
    _subtract_product(state, 1.0, gradient)


@lean_kernel
def _subtract_product(state: ActiveSet, times: float, out: Array) -> None:
    """Take a multiple of Gx from a vector, two rows of G at a time."""
    G, x, held = state.gram, state.x, -1
    for j in range(len(x)):
        if x[j] != 0 and held < 0:
            held = j
        elif x[j] != 0:
            first, second = times * x[held], times * x[j]
            for i in range(len(out)):
                out[i] -= first * G[held, i] + second * G[j, i]
            held = -1
    if held >= 0:
        _subtract(out, times * x[held], G[held])


@inner_kernel
def _drop_ties(state: ActiveSet, noise: float, unused: Array) -> None:
    """Drop the members whose coefficients are rounding errors, not effects."""
    members, x, diagonal = state.members, state.x, state.diagonal
    for position in range(state.size[0] - 1, -1, -1):
        if abs(x[members[position]]) * diagonal[members[position]] <= noise / 4:
            _drop(state, position, 0.0, unused)


@inner_kernel
def _worst(state: ActiveSet, forces: Array, allowed: Array, noise: float) -> Array:
    """Return some of the outsiders that are pulled, the hardest first; ties keep their order."""
    limit, signs, spanned = 4 + state.size[0] // 4, state.signs, state.spanned
    columns, excess, count = np.empty(limit + 1, np.intp), np.empty(limit + 1), 0
    for j in range(len(forces)):
        over, place = abs(forces[j]), count
        if over > allowed[j] and signs[j] == 0 and spanned[j] == 0:
            while place and over > excess[place - 1] * (1 + 1e-9) + noise:
                columns[place], excess[place] = columns[place - 1], excess[place - 1]
                place -= 1
            columns[place], excess[place], count = j, over, min(count + 1, limit)
    return columns[:count]


@inner_kernel
def _descend(state: ActiveSet, terms: Terms, lam: float, gradient: Array) -> None:
    """Go to the minimiser on the signed support, dropping what is stopped on the way."""
    half = np.empty(state.size[0])
    for i, j in enumerate(state.members[: len(half)]):
        half[i] = gradient[j] - lam * terms.l1[j] * state.signs[j]
    forward(state.factor, len(half), half.reshape((1, len(half))))
    while state.size[0]:
        step = backward(state.factor, half[: state.size[0]])
        length = min(_reach(state, terms, lam, step), 1.0)
        _advance(state, terms, lam, step, length, half)
        if length == 1.0:
            return
        for i in range(len(half)):
            half[i] *= 1 - length


@lean_kernel
def _end(x_sign: float, direction: float, penalty: float, lower: float, upper: float) -> float:
    """Return where a moving coefficient must stop: at zero if it is penalised, or at a bound."""
    if penalty > 0 and direction * x_sign < 0:
        return 0.0
    return upper if direction > 0 else lower


@lean_kernel
def _reach(state: ActiveSet, terms: Terms, lam: float, step: Array) -> float:
    """Return how many steps the members can take before one must stop."""
    x = state.x
    signs = state.signs
    l1 = terms.l1
    lower = terms.lower
    upper = terms.upper
    reach = np.inf
    for i, j in enumerate(state.members[: len(step)]):
        if step[i] != 0:
            end = _end(signs[j], step[i], lam * l1[j], lower[j], upper[j])
            reach = min(reach, max((end - x[j]) / step[i], 0.0))
    return reach


@inner_kernel
def _advance(
    state: ActiveSet, terms: Terms, lam: float, step: Array, length: float, half: Array
) -> None:
    x, signs, l1, lower, upper = state.x, state.signs, terms.l1, terms.lower, terms.upper
    for i in range(len(step) - 1, -1, -1):
        j = state.members[i]
        end = _end(signs[j], step[i], lam * l1[j], lower[j], upper[j])
        if step[i] != 0 and (end - x[j]) / step[i] <= length * (1 + 1e-15):
            _drop(state, i, end, half)
        else:
            x[j] += length * step[i]


@inner_kernel
def _add(state: ActiveSet, new: Array, forces: Array, floor: float) -> bool:
    """Add the columns that the members do not span; return whether there were any."""
    before = state.size[0]
    if len(new):
        state.size[0] = append(state.factor, state.gram, state.members, before, new, floor)
    for j in state.members[before : state.size[0]]:
        state.signs[j] = np.sign(state.x[j] if state.x[j] != 0 else forces[j])
    return state.size[0] > before


@inner_kernel
def _drop(state: ActiveSet, position: int, value: float, half: Array) -> None:
    k, j = state.size[0], state.members[position]
    delete(state.factor, k, position, half)
    for i in range(position, k - 1):
        state.members[i] = state.members[i + 1]
    state.x[j], state.signs[j] = value, 0.0
    state.size[0] -= 1


@inner_kernel
def _swap(state: ActiveSet, terms: Terms, lam: float, j: int, forces: Array) -> bool:
    """Move a column that the members span, and them against it, until a coefficient must stop.

    The fit stays and the penalty falls. If no stop is near enough for that to be sure, the pull
    comes from the rounding in which the column differs from their span, and nothing moves.
    """
    k, x, direction = state.size[0], state.x, np.sign(forces[j])
    half = np.empty(k)
    for i in range(k):
        half[i] = -direction * state.gram[j, state.members[i]]
    forward(state.factor, k, half.reshape((1, k)))
    step = backward(state.factor, half)
    for i in range(k):
        step[i] *= abs(step[i]) > 1e-9
    end = _end(np.sign(x[j]), direction, lam * terms.l1[j], terms.lower[j], terms.upper[j])
    own = abs(end - x[j])
    length = min(_reach(state, terms, lam, step), own)
    if not length * _DEPENDENT * (k + 1) * state.diagonal[j] <= abs(forces[j]):
        return False
    _advance(state, terms, lam, step, length, half)
    x[j] = end if length == own else x[j] + direction * length
    if length < own and not _add(state, np.full(1, j), forces, 0.0):
        state.spanned[j] = 1.0
    return True
