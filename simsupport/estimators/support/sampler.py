"""A Gibbs sampler of supports for a normal linear model, from its Gram matrix.

The support is a row of slots, each empty or holding one column. A slot is redrawn from its exact
law given the others, over all the columns at once and with every coefficient integrated out, so
near copies trade places freely. An effect is near +size, near -size, or small whatever the size;
the size and the spread around it are sampled too.
"""

import math

import numpy as np
from numpy.random import Generator

from ...compiled import kernel
from ...table import Array

_NEGLIGIBLE = 20.0  # a column this far below the best, in log odds, is not weighed
_STEPS = 6  # of Metropolis, for the size and the spread, in each sweep


@kernel
def sample(
    source: Array,
    squares: Array,
    cross: Array,
    total: float,
    odds: Array,
    held: Array,
    kind: Array,
    smallest: float,
    tightest: float,
    minor: float,
    size: float,
    noise: float,
    chi_squares: Array,
    rng: Generator,
    draws: Array,
    chances: Array,
    effects: Array,
) -> None:
    """Sweep over the slots again and again, and fill in the last three arguments.

    Parameters
    ----------
    source : ndarray
        X'X; or, if X has fewer rows than columns, X itself.
    squares, cross, total
        The diagonal of X'X, X'y and y'y.
    odds : ndarray of shape (slots,)
        The prior odds of adding a given column to a support of each size.
    held, kind : ndarray of shape (slots,)
        The column in each slot at the start, or -1; and whether its effect is small (0), near
        +size (1) or near -size (2).
    smallest, tightest : float
        The least typical size of an effect, above which its prior density falls as size^(-3/2);
        and the least spread, as a share of the size, from which to 1 it is log-uniform.
    minor : float
        The share of effects that are small: normal, with a deviation of twice ``smallest``.
    size, noise : float
        Starting values of that size and of the noise variance.
    chi_squares : ndarray
        A draw on the residual degrees of freedom for each sweep, those thrown away included.
    draws : ndarray of shape (sweeps, columns)
        Becomes true where a column is in the support.
    chances, effects : ndarray of shape (columns,)
        Become the sums, over sweeps, of each column's chance of filling an occupied slot, and of
        its mean coefficient given the support.
    """
    m, slots = len(cross), len(held)
    # Row a holds the regression of every column on slot a, its covariances, and its mean.
    state, rest, work = np.zeros((slots, m + slots + 1)), np.zeros((2, m)), np.zeros(m + slots + 1)
    weights, centre, ridge = np.zeros((3, m)), np.zeros(3), np.zeros(3)
    wanted, spread = np.zeros(slots, np.int64), tightest**0.3
    gram = np.zeros((slots, m))
    for a in range(slots):
        if held[a] >= 0:
            _products(source, held[a], gram[a])
    for sweep in range(len(draws) - len(chi_squares), len(draws)):
        centre[1], centre[2] = size, -size
        ridge[0] = noise / (2 * smallest) ** 2
        ridge[1] = ridge[2] = noise / (spread * size) ** 2
        for j in range(m):
            rest[0, j], rest[1, j] = squares[j], cross[j]
        k = 0
        for a in range(slots):
            wanted[a], held[a] = held[a], -1
        for a in range(slots):
            if wanted[a] >= 0:
                _add(gram, state, rest, held, a, wanted[a], centre[kind[a]], ridge[kind[a]], work)
                k += 1

        stale, top, mass = True, 0.0, 0.0
        for a in range(slots):
            old = held[a]
            if stale or old >= 0:
                top, mass = _weigh(state, rest, held, a, size, ridge, minor, noise, weights, work)
            stale = old >= 0
            if old >= 0:
                k -= 1
                for j in range(m if sweep >= 0 else 0):
                    chances[j] += weights[2, j] * (1 / mass)
            empty = math.exp(-top) * (slots - k) / odds[k]
            left, new, new_kind = rng.random() * (mass + empty) - empty, -1, 0
            for j in range(m if left > 0 else 0):
                if left < weights[2, j]:
                    new, new_kind = j, int(left > weights[0, j]) + int(left > weights[1, j])
                    break
                left -= weights[2, j]
            if new != old or (new >= 0 and new_kind != kind[a]):
                if old >= 0:
                    _drop(state, rest, held, a)
                if new >= 0 and new != old:
                    _products(source, new, gram[a])
                if new >= 0:
                    _add(gram, state, rest, held, a, new, centre[new_kind], ridge[new_kind], work)
                kind[a], stale = new_kind, True
            k += new >= 0

        for a in range(slots):
            if held[a] >= 0 and sweep >= 0:
                draws[sweep, held[a]] = True
                effects[held[a]] += state[a, m + slots]
        rss = total + _draw_effects(state, gram, cross, held, noise, rng, work)
        noise = rss / chi_squares[len(draws) - 1 - sweep]
        size, spread = _draw_slab(work, held, kind, k, size, spread, smallest, tightest, minor, rng)


@kernel
def _draw_effects(
    state: Array, gram: Array, cross: Array, held: Array, noise: float, rng: Generator, out: Array
) -> float:
    """Draw the coefficients one by one, spoiling ``state``; return their change to y'y."""
    m, slots, change = len(cross), len(held), 0.0
    for a in range(slots):
        if held[a] >= 0:
            shift = math.sqrt(noise * state[a, m + a]) * rng.standard_normal()
            out[a] = state[a, m + slots] + shift
            change += out[a] * (out[a] * gram[a, held[a]] - 2 * cross[held[a]])
            for b in range(slots):
                if held[b] >= 0 and b < a:
                    change += 2 * out[a] * out[b] * gram[a, held[b]]
                elif held[b] >= 0 and b > a:
                    slope = state[b, m + a] / state[a, m + a]
                    state[b, m + slots] += slope * shift
                    for c in range(a + 1, slots):
                        state[b, m + c] -= slope * state[a, m + c]
    return change


@kernel
def _draw_slab(
    effects: Array,
    held: Array,
    kind: Array,
    k: int,
    size: float,
    spread: float,
    smallest: float,
    tightest: float,
    minor: float,
    rng: Generator,
) -> tuple[float, float]:
    """Move the size and the spread by Metropolis steps, long and short; then redraw each kind."""
    now = -math.inf
    for step in range(_STEPS + 1):  # the first stays put, to find the present density
        stride = min(step, 1) / math.sqrt(k + 1)
        new_size = size * math.exp(stride * rng.standard_normal() / (1 + 3 * (step % 2)))
        new_spread = spread * math.exp(2 * stride * rng.standard_normal())
        if new_size >= smallest and tightest <= new_spread <= 1:
            then = -math.log(new_size) / 2
            for a in range(len(held)):
                if held[a] >= 0:
                    small, plus, minus = _slab(effects[a], new_size, new_spread, smallest, minor)
                    then += math.log(small + plus + minus)
            if math.log(rng.random()) < then - now:
                size, spread, now = new_size, new_spread, then
    for a in range(len(held)):
        if held[a] >= 0:
            small, plus, minus = _slab(effects[a], size, spread, smallest, minor)
            left = rng.random() * (small + plus + minus)
            kind[a] = int(left > small) + int(left > small + plus)
    return size, spread


@kernel
def _products(source: Array, column: int, out: Array) -> None:
    """Fill in a row of X'X, from that matrix if ``source`` is square and else from X."""
    square = len(source) == len(out)
    for j in range(len(out)):
        out[j] = source[column, j] if square else 0.0
    for i in range(0 if square else len(source)):
        row, value = source[i], source[i, column]
        for j in range(len(out)):
            out[j] += value * row[j]


@kernel
def _slab(
    effect: float, size: float, spread: float, smallest: float, minor: float
) -> tuple[float, float, float]:
    """Return the prior density of an effect, by kind."""
    ratio, usual = effect / size, (1 - minor) / (2 * spread * size)
    return (
        minor / (2 * smallest) * math.exp(-((effect / (2 * smallest)) ** 2) / 2) + 1e-300,
        usual * math.exp(-(((ratio - 1) / spread) ** 2) / 2),
        usual * math.exp(-(((ratio + 1) / spread) ** 2) / 2),
    )


@kernel
def _weigh(
    state: Array,
    rest: Array,
    held: Array,
    a: int,
    size: float,
    ridge: Array,
    minor: float,
    noise: float,
    weights: Array,
    work: Array,
) -> tuple[float, float]:
    """Fill in each column's Bayes factor for slot a, over exp(top); return top and their sum.

    The rows of ``weights`` are running totals over the three kinds of effect.
    """
    m = rest.shape[1]
    precision = 1 / state[a, m + a] if held[a] >= 0 else 0.0
    row, pull, half = state[a], state[a, m + len(held)] * precision, 0.5 / noise
    squares, cross, small, plus, either = rest[0], rest[1], weights[0], weights[1], weights[2]
    first_ridge, usual_ridge, prior = ridge[0], ridge[1], ridge[1] * size
    for j in range(m):
        s, q = squares[j] + row[j] * row[j] * precision, abs(cross[j] + row[j] * pull)
        as_usual = (q + prior) * (q + prior) / (s + usual_ridge) - prior * size
        work[j] = half * max(q * q / (s + first_ridge), as_usual)
    for b in range(len(held)):
        if held[b] >= 0 and b != a:
            work[held[b]] = -1e300
    best, top, rivals = 0, work[0], 0
    for j in range(m):
        if work[j] > top:
            best, top = j, work[j]
    top, mass = max(top, 0.0), 0.0
    for j in range(m):
        rivals += work[j] > top - _NEGLIGIBLE
        either[j] = 0.0
    first, last = (best, best + 1) if rivals == 1 else (0, m)
    for j in range(np.uintp(first), np.uintp(last)):
        s, q = squares[j] + row[j] * row[j] * precision, cross[j] + row[j] * pull
        free, slight, shrink = work[j] >= 0, 1 / (s + first_ridge), 1 / (s + usual_ridge)
        low = free * minor * math.sqrt(first_ridge * slight) * _exp(half * q * q * slight - top)
        usual = free * (1 - minor) / 2 * math.sqrt(usual_ridge * shrink)
        up = usual * _exp(half * ((q + prior) * (q + prior) * shrink - prior * size) - top)
        down = usual * _exp(half * ((q - prior) * (q - prior) * shrink - prior * size) - top)
        small[j], plus[j], either[j] = low, low + up, low + up + down
        mass += low + up + down
    return top, mass


@kernel
def _exp(x: float) -> float:
    """Return exp(x) to seven digits above -20, as a power of a series, which vectorises."""
    x = min(max(x, -100.0), 0.0) / 256
    x = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x / 120))))
    x *= x
    x *= x
    x *= x
    x *= x
    x *= x
    x *= x
    x *= x
    return x * x


@kernel
def _add(
    gram: Array,
    state: Array,
    rest: Array,
    held: Array,
    a: int,
    column: int,
    centre: float,
    ridge: float,
    work: Array,
) -> None:
    """Put a column in the empty slot a; ``rest`` holds what is left of X'X's diagonal and X'y."""
    m, width, pivot = rest.shape[1], state.shape[1], rest[0, column] + ridge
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
    new, inverse = state[a], 1 / pivot
    for j in range(width):
        new[j] = work[j] * inverse
    for b in range(len(held)):
        if held[b] >= 0:
            slope, row = state[b, column], state[b]
            for j in range(width):
                row[j] -= slope * new[j]
    effect = new[width - 1]
    for j in range(m):
        rest[0, j] = max(rest[0, j] - work[j] * new[j], 0.0)
        rest[1, j] -= work[j] * effect
    held[a] = column


@kernel
def _drop(state: Array, rest: Array, held: Array, a: int) -> None:
    """Empty slot a, by conditioning on its coefficient being zero."""
    m, width, old = rest.shape[1], state.shape[1], state[a]
    precision, effect = 1 / old[m + a], old[width - 1]
    held[a] = -1
    for b in range(len(held)):
        if held[b] >= 0:
            slope, row = state[b, m + a] * precision, state[b]
            for j in range(width):
                row[j] -= slope * old[j]
    for j in range(m):
        rest[0, j] += old[j] * old[j] * precision
        rest[1, j] += old[j] * effect * precision
