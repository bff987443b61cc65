"""The exact finish: minimise b'Gb / 2 - c'b + sum(bound * abs(b)) from a nearby support.

On a fixed signed support the minimiser is one Cholesky solve away. A coefficient that would
change sign on the way is dropped, and a column that breaks its KKT condition is added. Each such
step lowers the objective, so the search ends, with exact zeros off the support.
"""

from typing import NamedTuple

import numpy as np

from ...compiled import assign, dot, kernel, submatrix
from ...table import Array
from ..stopping import Rule, stop_code
from .cholesky import append, backward, delete, forward

SLACK = 1e-10  # KKT residual allowed, as a share of a column's bound
ROUNDING = 4e-15  # and as a share of the terms that the gradient sums
_DEPENDENT = 1e-14


class ActiveSet(NamedTuple):
    """A point ``beta`` whose support, ``members[:size[0]]``, has independent, factored columns."""

    gram: Array
    factor: Array
    members: Array
    size: Array
    signs: Array
    beta: Array


def start(gram: Array, beta: Array) -> ActiveSet:
    """Factor the support of ``beta``; if its columns are dependent, start from zero."""
    m = len(gram)
    state = ActiveSet(
        gram, np.empty((m, m)), np.empty(m, np.intp), np.zeros(1, np.intp), *np.zeros((2, m))
    )
    support = np.flatnonzero(beta)
    if k := len(support):
        support = support[np.argsort(-np.abs(beta[support]))]  # likely drops last: they cost least
        try:
            state.factor[:k, :k] = np.linalg.cholesky(submatrix(gram, support, support).T).T
        except np.linalg.LinAlgError:
            return state
        state.members[:k], state.size[0] = support, k
        state.beta[:], state.signs[:] = beta, np.sign(beta)
    return state


@kernel
def finish_path(
    state: ActiveSet,
    c: Array,
    penalty: Array,
    lambdas: Array,
    guess: Array,
    y_var: float,
    rule: Rule,
) -> tuple[Array, Array, bool]:
    """Finish the Fortran's solutions ``guess`` one lambda after another, until ``rule`` stops.

    Each lambda starts from the last exact support and the columns that the Fortran adds to it.
    Returns the solutions, their R-squared, and whether all converged.
    """
    beta, r2 = np.empty((len(lambdas), len(c))), np.empty(len(lambdas))
    df, gradient = np.empty(len(lambdas), np.intp), gradient_at(state, c, c.copy())
    before = gradient.copy()
    for i, lam in enumerate(lambdas):
        bound, expected, before = lam * penalty, 2 * gradient - before, gradient.copy()
        if i < len(guess):  # a loose run proposes too many, so they must be heading for the bound
            due = (expected * np.sign(guess[i]) > bound) & (state.signs == 0)
            _add(state, np.flatnonzero(due), expected, _DEPENDENT)
        if not minimise(state, c, bound, gradient, np.sqrt(y_var)):
            return beta[:i], r2[:i], False
        assign(beta[i], state.beta)
        df[i] = state.size[0]
        r2[i] = (dot(state.beta, c) + dot(state.beta, gradient)) / y_var
        if stop_code(rule, r2[: i + 1], -np.inf, df[: i + 1])[1]:
            return beta[: i + 1], r2[: i + 1], True
    return beta, r2, True


@kernel
def newton_step(state: ActiveSet, point: Array, slope: Array, bound: Array, scale: float) -> bool:
    """Minimise the quadratic model that has the gradient ``slope`` at ``point``."""
    c, G = slope.copy(), state.gram
    for j in np.flatnonzero(point):
        for i in range(len(c)):
            c[i] += point[j] * G[j, i]
    return minimise(state, c, bound, gradient_at(state, c, c.copy()), scale)


@kernel
def gradient_at(state: ActiveSet, c: Array, out: Array) -> Array:
    """Fill ``out`` with c - G beta, and return it."""
    G = state.gram
    assign(out, c)
    for j in state.members[: state.size[0]]:
        value = state.beta[j]
        for i in range(len(c)):
            out[i] -= value * G[j, i]
    return out


@kernel
def minimise(state: ActiveSet, c: Array, bound: Array, gradient: Array, scale: float) -> bool:
    """Move to the minimiser, keeping ``gradient`` equal to c - G beta; return whether it is met."""
    G, beta, signs = state.gram, state.beta, state.signs
    for _ in range(200 + 20 * len(c)):
        _descend(state, bound, gradient)
        gradient_at(state, c, gradient)
        members, noise, settled = state.members[: state.size[0]], ROUNDING * scale, True
        for j in members:
            noise += ROUNDING * abs(beta[j]) * G[j, j]
        for position in range(len(members) - 1, -1, -1):
            j = members[position]
            settled &= abs(gradient[j] - bound[j] * signs[j]) <= SLACK * bound[j] + noise
            if abs(beta[j]) * G[j, j] <= noise / 4:  # a tie, not an effect
                _drop(state, position, np.zeros(len(members)))
        if not settled:
            continue
        violators = _worst(gradient, bound, signs, noise, 4 + len(members) // 4)
        if len(violators) == 0:
            return True
        if not _add(state, violators, gradient, _DEPENDENT):
            if not _swap(state, violators[:1], gradient, bound):
                return False
            gradient_at(state, c, gradient)
    return False


@kernel
def _worst(gradient: Array, bound: Array, signs: Array, noise: float, limit: int) -> Array:
    """Return up to ``limit`` inactive columns that break their bound, the worst first."""
    columns, excess, count = np.empty(limit + 1, np.intp), np.empty(limit + 1), 0
    for j in range(len(bound)):
        over, place = abs(gradient[j]) - bound[j] * (1 + SLACK), count
        if over > noise and signs[j] == 0:
            while place and over > excess[place - 1] + noise:  # ties keep their order
                columns[place], excess[place] = columns[place - 1], excess[place - 1]
                place -= 1
            columns[place], excess[place], count = j, over, min(count + 1, limit)
    return columns[:count]


@kernel
def _descend(state: ActiveSet, bound: Array, gradient: Array) -> None:
    """Go to the minimiser on the signed support, dropping what reaches zero on the way."""
    half = _half_solve(state, gradient - bound * state.signs)
    while state.size[0]:
        step = backward(state.factor, half[: state.size[0]])
        length = _advance(state, step, bound, 1.0, half)
        if length == 1.0:
            return
        half *= 1 - length


@kernel
def _half_solve(state: ActiveSet, vector: Array) -> Array:
    half = vector[state.members[: state.size[0]]]
    forward(state.factor, len(half), half.reshape((1, len(half))))
    return half


@kernel
def _advance(state: ActiveSet, step: Array, bound: Array, limit: float, half: Array) -> float:
    """Move up to ``limit`` steps, until a penalised coefficient reaches zero, and drop it."""
    reach, beta, signs = np.full(len(step), np.inf), state.beta, state.signs
    for i, j in enumerate(state.members[: len(step)]):
        if bound[j] > 0 and step[i] * signs[j] < 0:
            reach[i] = max(-beta[j] / step[i], 0.0)
    length = min(limit, reach.min())
    if length < np.inf:
        for i in range(len(step) - 1, -1, -1):
            j = state.members[i]
            beta[j] += length * step[i]
            if reach[i] <= length:
                _drop(state, i, half)
            elif bound[j] == 0 and beta[j] != 0:
                signs[j] = np.sign(beta[j])
    return length


@kernel
def _add(state: ActiveSet, new: Array, gradient: Array, floor: float) -> bool:
    """Add the columns that the support does not span; return whether there were any."""
    before = state.size[0]
    if len(new):
        state.size[0] = append(state.factor, state.gram, state.members, before, new, floor)
    for j in state.members[before : state.size[0]]:
        state.signs[j] = np.sign(gradient[j])
    return state.size[0] > before


@kernel
def _drop(state: ActiveSet, position: int, half: Array) -> None:
    k, j = state.size[0], state.members[position]
    delete(state.factor, k, position, half)
    for i in range(position, k - 1):
        state.members[i] = state.members[i + 1]
    state.beta[j] = state.signs[j] = 0.0
    state.size[0] -= 1


@kernel
def _swap(state: ActiveSet, new: Array, gradient: Array, bound: Array) -> bool:
    """Bring in one column that the support spans: the fit stays, and the penalty falls."""
    if state.size[0] == 0:
        return False
    j = new[0]
    half = _half_solve(state, state.gram[j])
    step = backward(state.factor, half) * -np.sign(gradient[j])
    step *= np.abs(step) > 1e-9
    length = _advance(state, step, bound, np.inf, half)
    if length == np.inf or not _add(state, new, gradient, 0.0):
        return False
    state.beta[j] = state.signs[j] * length
    return True
