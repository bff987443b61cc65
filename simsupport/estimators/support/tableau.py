"""The ridge regression on a support, kept current as its columns come and go.

Row r of ``state`` is in use if ``held[r]`` names a column. It then holds the regression of every
column on that one, the covariances of its coefficient, and the mean of that; a last row is spare.
Row r of ``gram`` is that column's row of X'X. ``rest`` is what the support leaves of the diagonal
of X'X, and of X'y.
"""

import math

from ...compiled import lean_kernel
from ...table import Array

Factors = tuple[Array, Array, Array] | None
"""Where each factor starts; X'X within each (whole, given the support, spare); room to work."""


@lean_kernel
def products(source: Array, column: int, out: Array) -> None:
    """Fill in a row of X'X, from that matrix if ``source`` is square and else from X."""
    square = len(source) == len(out)
    for j in range(len(out)):
        out[j] = source[column, j] if square else 0.0
    for i in range(0 if square else len(source)):
        row, value = source[i], source[i, column]
        for j in range(len(out)):
            out[j] += value * row[j]


@lean_kernel
def add(
    gram: Array, state: Array, rest: Array, held: Array, a: int, column: int,
    centre: float, ridge: float, factors: Factors,
) -> None:  # fmt: skip
    """Put a column in the empty row a."""
    m, width, pivot = rest.shape[1], state.shape[1], rest[0, column] + ridge
    new, work, inverse = state[a], state[len(held)], 1 / pivot
    for j in range(m):
        work[j] = gram[a, j]
    for j in range(m, width):
        work[j] = 0.0
    for b in range(len(held)):
        if held[b] >= 0:
            slope, products = state[b, column], gram[b]
            work[m + b], state[b, m + a] = -slope, 0.0
            for j in range(m):
                work[j] -= slope * products[j]
    work[m + a], work[width - 1] = 1.0, rest[1, column] + ridge * centre
    for j in range(width):
        new[j] = work[j] * inverse
    _shift(state, rest, held, new, column, 1.0, -pivot, factors)
    held[a] = column


@lean_kernel
def drop(state: Array, rest: Array, held: Array, a: int, factors: Factors) -> None:
    """Empty row a, by conditioning on its coefficient being zero."""
    place = rest.shape[1] + a
    held[a], precision = -1, 1 / state[a, place]
    _shift(state, rest, held, state[a], place, precision, precision, factors)


@lean_kernel
def _shift(
    state: Array, rest: Array, held: Array, by: Array, place: int, share: float, gain: float,
    factors: Factors,
) -> None:  # fmt: skip
    """Make the change of rank one that a row brings as it comes or goes."""
    for b in range(len(held)):
        if held[b] >= 0:
            slope, row = state[b, place] * share, state[b]
            for j in range(len(by)):
                row[j] -= slope * by[j]
    effect = by[len(by) - 1]
    for j in range(rest.shape[1]):
        left = rest[0, j] + gain * by[j] * by[j]
        rest[0, j] = left if left > 0 else 0.0
        rest[1, j] += gain * by[j] * effect
    if factors is not None:
        starts, within = factors[0], factors[1][1]
        for f in range(len(starts) - 1):
            levels = by[starts[f] : starts[f + 1]]
            for i in range(len(levels)):
                slope, row = gain * levels[i], within[starts[f] - starts[0] + i]
                for j in range(i + 1):
                    row[j] += slope * levels[j]


@lean_kernel
def lift(
    state: Array, rest: Array, held: Array, f: int, factors: tuple[Array, Array, Array]
) -> None:
    """Change what the support leaves as if factor f were dropped, using a copy of its own rows."""
    if f >= 0:
        (starts, within, room), m = factors, rest.shape[1]
        d, first = starts[f + 1] - starts[f], len(held) - m + starts[f]
        copy(state[first : first + d], room)
        copy(rest, room[len(room) - 2 :])
        copy(within[1], within[2])
        for i in range(d - 1, -1, -1):
            precision, above = 1 / room[i, m + first + i], held[first : first + i]
            _shift(room, rest, above, room[i], m + first + i, precision, precision, factors)


@lean_kernel
def put_back(rest: Array, f: int, factors: tuple[Array, Array, Array]) -> None:
    """Undo `lift`."""
    if f >= 0:
        _, within, room = factors
        copy(room[len(room) - 2 :, : rest.shape[1]], rest)
        copy(within[2], within[1])


@lean_kernel
def copy(source: Array, target: Array) -> None:
    """Copy a matrix into the corner of another."""
    for i in range(source.shape[0]):
        for j in range(source.shape[1]):
            target[i, j] = source[i, j]


@lean_kernel
def draw_effects(
    state: Array, gram: Array, cross: Array, held: Array, noise: float, normals: Array
) -> float:
    """Draw the coefficients into the last row of ``state``; return their change to y'y."""
    m, rows, change = len(cross), len(held), 0.0
    out = state[rows]
    for a in range(rows):
        if held[a] >= 0:
            shift = math.sqrt(noise * state[a, m + a]) * normals[a]
            out[a] = state[a, m + rows] + shift
            change += out[a] * (out[a] * gram[a, held[a]] - 2 * cross[held[a]])
            for b in range(rows):
                if held[b] >= 0 and b < a:
                    change += 2 * out[a] * out[b] * gram[a, held[b]]
                elif held[b] >= 0 and b > a:
                    slope = state[a, m + b] / state[a, m + a]
                    state[b, m + rows] += slope * shift
                    mine, other = state[b, m + b : m + rows], state[a, m + b : m + rows]
                    for c in range(len(mine)):  # the upper triangle is enough
                        mine[c] -= slope * other[c]
    return change
