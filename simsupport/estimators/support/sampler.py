"""A Gibbs sampler of supports for a normal linear model, from its Gram matrix.

The support is a row of slots, each empty or holding one variable. A slot is redrawn from its exact
law given the others, over all the variables at once and with every coefficient integrated out, so
near copies trade places freely.

A variable is a single column or a factor, which is a run of columns. Its effect is of three kinds.
That of a column is small, near +size or near -size; the size and the spread around it are sampled
too. The levels of a factor have independent normal effects, on one of three fixed scales.
"""

import math
from typing import NamedTuple

import numpy as np

from ...compiled import kernel, lean_kernel
from ...table import Array
from .tableau import Factors, add, copy, draw_effects, drop, lift, products, put_back

_NEGLIGIBLE = 20.0  # a column this far below the best, in log odds, is not weighed
_STEPS = 7  # of Metropolis, for the size and the spread, in each sweep; the first stays put
# Redrawing the scales means fitting every level afresh. So with more than this many levels it is
# done in only one sweep of two, three, or at most four.
_LEVELS_PER_SWEEP = 64
# Of a column's sum of squares. Under a weaker ridge, the rounding in updates among all but
# collinear columns can grow without bound.
_LEAST_RIDGE = 1e-9
_NEVER = -1e300


class Prior(NamedTuple):
    """The law of supports and of their effects."""

    odds: Array  # (slots,): of adding a given variable to a support of each size
    smallest: float  # the least size, above which its density falls as size^(-3/2)
    tightest: float  # the least spread, as a share of the size; log-uniform from there to 1
    minor: float  # the share of small effects: normal, with a deviation of twice ``smallest``
    scales: Array  # (3,): the equally likely deviations of a factor's effects


class Start(NamedTuple):
    """Where the chain begins."""

    chosen: Array  # (slots,): the variable in each slot, or -1
    kind: Array  # (slots,)
    size: float
    noise: float  # the variance


def sample(
    source: Array,
    cross: Array,
    total: float,
    df: int,
    starts: Array,
    prior: Prior,
    start: Start,
    sweeps: int,
) -> tuple[Array, Array, Array]:
    """Sweep over the slots again and again; a fifth as many sweeps again are thrown away.

    ``source`` is X'X or, if X has fewer rows than columns, X itself. ``cross`` is X'y, and
    ``total`` is y'y on ``df`` degrees of freedom. Variable v has the columns from ``starts[v]`` to
    before ``starts[v + 1]``, and single columns come first.

    Returns
    -------
    draws : ndarray of shape (sweeps, variables)
        True where a variable is in the support.
    chances : ndarray of shape (variables,)
        The mean chance of filling an occupied slot.
    effects : ndarray of shape (columns,)
        The mean coefficients.
    """
    m, slots, widths = len(cross), len(start.chosen), np.diff(starts)
    singles, square = int(np.sum(widths == 1)), len(source) == len(cross)
    rows = slots + m - singles  # one for each slot, then one for each level of a factor
    factors = None
    if singles < m:
        within = np.zeros((3, m - singles, widths.max()))
        for a, b in zip(starts[singles:-1], starts[singles + 1 :], strict=True):
            block = source[a:b, a:b] if square else source[:, a:b].T @ source[:, a:b]
            within[0, a - singles : b - singles, : b - a] = block
        factors = starts[singles:], within, np.zeros((widths.max() + 3, m + rows + 1))
    rng, steps = np.random.default_rng(0), sweeps + max(sweeps // 5, 10)
    period = min(1 + (m - singles) // _LEVELS_PER_SWEEP, 4)
    squares = np.diag(source) if square else np.einsum("ij,ij->j", source, source)
    draws, chances, effects = (
        np.zeros((sweeps, len(widths)), bool),
        np.zeros(len(widths)),
        0 * cross,
    )
    _sweep(
        source, np.array([squares, cross]), total, starts, singles, factors, period, *prior, *start,
        rng.chisquare(df, steps), rng.random((steps, 2 * slots + _STEPS)),
        rng.standard_normal((steps, rows + 2 * _STEPS)),
        np.zeros((rows + 1, m + rows + 1)), np.zeros((rows, m)), np.full((2, rows), -1),
        np.zeros((2, m)), np.zeros((3, len(widths))), np.zeros((2, 6)), draws, chances, effects,
    )  # fmt: skip
    return draws, chances / sweeps, effects / sweeps


@kernel
def _sweep(
    source: Array, whole: Array, total: float,
    starts: Array, singles: int, factors: Factors, period: int,
    odds: Array, smallest: float, tightest: float, minor: float, scales: Array,
    chosen: Array, kind: Array, size: float, noise: float,
    chi_squares: Array, uniforms: Array, normals: Array,
    state: Array, gram: Array, columns: Array, rest: Array, weights: Array, kinds: Array,
    draws: Array, chances: Array, effects: Array,
) -> None:  # fmt: skip
    """Run the chain. It allocates nothing and draws nothing, and so is quicker to compile."""
    m, slots, rows, variables = whole.shape[1], len(chosen), len(gram), len(chances)
    held, known, work, centre, ridge = columns[0], columns[1], state[rows], kinds[0], kinds[1]
    k, spread, burn = 0, tightest**0.3, len(chi_squares) - len(draws)
    least = 0.0
    for j in range(singles):
        least = max(least, _LEAST_RIDGE * whole[0, j])
    for step in range(len(chi_squares)):
        afresh = step % period == 0
        if afresh:
            centre[1], centre[2] = size, -size
            ridge[0] = noise / (4 * smallest * smallest)
            ridge[1] = ridge[2] = max(noise / (spread * size * spread * size), least)
            for c in range(3):
                ridge[3 + c] = noise / (scales[c] * scales[c])
            for j in range(m):
                rest[0, j], rest[1, j] = whole[0, j], whole[1, j]
            for r in range(rows):
                held[r] = -1
            if factors is not None:
                copy(factors[1][0], factors[1][1])
            k = 0

        stale, top, mass = True, 0.0, 0.0
        for turn in range(0 if afresh else slots, 2 * slots):  # put the support back; redraw it
            a = turn % slots
            new, new_kind = chosen[a], kind[a]
            if turn >= slots:
                old = chosen[a]
                k -= old >= 0
                if stale or old >= 0:
                    top = 0.0
                    if factors is not None:
                        lift(state, rest, held, old - singles, factors)
                        top = _weigh_factors(
                            state, rest, held, a, old, factors, ridge, noise, weights
                        )
                    top, mass = _weigh(
                        state, rest, held, a, singles, size, ridge, minor, noise, top, weights
                    )
                    if factors is not None:
                        put_back(rest, old - singles, factors)
                for v in range(variables if old >= 0 and step >= burn else 0):
                    chances[v] += weights[2, v] * (1 / mass)
                empty = math.exp(-top) * (slots - k) / odds[k]
                left, new, new_kind = uniforms[step, a] * (mass + empty) - empty, -1, 0
                for v in range(variables if left > 0 else 0):
                    if left < weights[2, v]:
                        new, new_kind = v, (left > weights[0, v]) + (left > weights[1, v])
                        break
                    left -= weights[2, v]
                stale = old >= 0 or new >= 0
                if new == old and old >= singles and (step + a) % period:
                    new_kind = kind[a]
                if old >= 0 and (new != old or new_kind != kind[a]):
                    for j in range(starts[old], starts[old + 1]):
                        drop(
                            state, rest, held, a if old < singles else slots + j - singles, factors
                        )
            chosen[a], kind[a] = new, new_kind
            k += new >= 0
            if new >= 0 and held[a if new < singles else slots + starts[new] - singles] < 0:
                c = new_kind + 3 * (new >= singles)
                for j in range(starts[new], starts[new + 1]):
                    r = a if new < singles else slots + j - singles
                    if known[r] != j:
                        products(source, j, gram[r])
                        known[r] = j
                    add(gram, state, rest, held, r, j, centre[c], ridge[c], factors)

        if step >= burn:
            for a in range(slots):
                if chosen[a] >= 0:
                    draws[step - burn, chosen[a]] = True
            for r in range(rows):
                if held[r] >= 0:
                    effects[held[r]] += state[r, m + rows]
        if (step + 1) % period:
            continue
        rss = total + draw_effects(state, gram, whole[1], held, noise, normals[step])
        noise = rss / chi_squares[step]
        size, spread = _draw_slab(
            work, held, kind, size, spread, smallest, tightest, minor, uniforms[step], normals[step]
        )


@lean_kernel
def _draw_slab(
    effects: Array, held: Array, kind: Array, size: float, spread: float,
    smallest: float, tightest: float, minor: float, uniforms: Array, normals: Array,
) -> tuple[float, float]:  # fmt: skip
    """Move the size and the spread by Metropolis steps, long and short; then redraw each kind."""
    slots, now, k = len(kind), _NEVER, 0
    for a in range(slots):
        k += held[a] >= 0
    for step in range(_STEPS):
        stride, at = (step > 0) / math.sqrt(k + 1.0), len(held) + 2 * step
        new_size = size * math.exp(stride * normals[at] / (1 + 3 * (step & 1)))
        new_spread = spread * math.exp(2 * stride * normals[at + 1])
        if new_size >= smallest and tightest <= new_spread <= 1:
            then = -math.log(new_size) / 2
            for a in range(slots):
                if held[a] >= 0:
                    small, plus, minus = _slab(effects[a], new_size, new_spread, smallest, minor)
                    then += math.log(small + plus + minus)
            if math.log(uniforms[2 * slots + step]) < then - now:
                size, spread, now = new_size, new_spread, then
    for a in range(slots):
        if held[a] >= 0:
            small, plus, minus = _slab(effects[a], size, spread, smallest, minor)
            left = uniforms[slots + a] * (small + plus + minus)
            kind[a] = (left > small) + (left > small + plus)
    return size, spread


@lean_kernel
def _slab(
    effect: float, size: float, spread: float, smallest: float, minor: float
) -> tuple[float, float, float]:
    """Return the prior density of a column's effect, by kind."""
    small, usual = effect / (2 * smallest), (1 - minor) / (2 * spread * size)
    plus, minus = (effect / size - 1) / spread, (effect / size + 1) / spread
    return (
        minor / (2 * smallest) * math.exp(-small * small / 2) + 1e-300,
        usual * math.exp(-plus * plus / 2),
        usual * math.exp(-minus * minus / 2),
    )


@lean_kernel
def _weigh(
    state: Array, rest: Array, held: Array, a: int, singles: int, size: float, ridge: Array,
    minor: float, noise: float, top: float, weights: Array,
) -> tuple[float, float]:  # fmt: skip
    """Fill in each variable's Bayes factor for slot a, over exp(top); return top and their sum.

    The rows of ``weights`` are running totals over the three kinds of effect. For factors they
    arrive as logarithms, kind by kind, of which none exceeds the ``top`` given.
    """
    m, rows = rest.shape[1], len(held)
    precision = 1 / state[a, m + a] if held[a] >= 0 else 0.0
    row, work, pull, half = state[a], state[rows], state[a, m + rows] * precision, 0.5 / noise
    squares, cross, small, plus, either = rest[0], rest[1], weights[0], weights[1], weights[2]
    first_ridge, usual_ridge, prior = ridge[0], ridge[1], ridge[1] * size
    for j in range(singles):
        s, q = squares[j] + row[j] * row[j] * precision, abs(cross[j] + row[j] * pull)
        as_usual = (q + prior) * (q + prior) / (s + usual_ridge) - prior * size
        as_small = q * q / (s + first_ridge)
        work[j] = half * (as_small if as_small > as_usual else as_usual)
    for b in range(rows):
        if held[b] >= 0 and b != a:
            work[held[b]] = _NEVER
    best, rivals, mass = 0, 0, 0.0
    for j in range(singles):
        if work[j] > top:
            top = work[j]
    for j in range(singles):
        rivals += work[j] > top - _NEGLIGIBLE
        best += j * (work[j] > top - _NEGLIGIBLE)
        either[j] = 0.0
    first, last = (best, best + 1) if rivals == 1 else (0, singles)
    for j in range(np.uintp(first), np.uintp(last)):
        s, q = squares[j] + row[j] * row[j] * precision, cross[j] + row[j] * pull
        free, slight, shrink = work[j] >= 0, 1 / (s + first_ridge), 1 / (s + usual_ridge)
        low = free * minor * math.sqrt(first_ridge * slight) * _exp(half * q * q * slight - top)
        usual = free * (1 - minor) / 2 * math.sqrt(usual_ridge * shrink)
        up = usual * _exp(half * ((q + prior) * (q + prior) * shrink - prior * size) - top)
        down = usual * _exp(half * ((q - prior) * (q - prior) * shrink - prior * size) - top)
        small[j], plus[j], either[j] = low, low + up, low + up + down
        mass += low + up + down
    for v in range(singles, len(either)):
        small[v] = math.exp(small[v] - top)
        plus[v] = small[v] + math.exp(plus[v] - top)
        either[v] = plus[v] + math.exp(either[v] - top)
        mass += either[v]
    return top, mass


@lean_kernel
def _weigh_factors(
    state: Array, rest: Array, held: Array, a: int, old: int, factors: tuple[Array, Array, Array],
    ridge: Array, noise: float, weights: Array,
) -> float:  # fmt: skip
    """Fill in each factor's log Bayes factors for slot a; return the largest, or 0 if that is more.

    They come from a Cholesky factor of the levels' X'X, with their X'y as one more row.
    """
    (starts, within, root), m, rows, top = factors, rest.shape[1], len(held), 0.0
    precision = 1 / state[a, m + a] if held[a] >= 0 else 0.0
    row, singles = state[a], starts[0]
    for f in range(len(starts) - 1):
        first, d = starts[f], starts[f + 1] - starts[f]
        for kind in range(3):
            weights[kind, singles + f] = _NEVER
            if held[rows - m + first] >= 0 and singles + f != old:
                continue
            added, log_factor = ridge[3 + kind], -math.log(3.0)
            for i in range(d + 1):
                mine, freed = root[i], precision * row[first + i if i < d else m + rows]
                for j in range(min(i + 1, d)):
                    value = within[1, first - singles + i, j] if i < d else rest[1, first + j]
                    value += freed * row[first + j]
                    other = root[j]
                    for c in range(j):
                        value -= mine[c] * other[c]
                    if j == i:  # the diagonal is stored as its inverse
                        mine[j] = 1 / math.sqrt(max(value, 0.0) + added)
                        log_factor += math.log(mine[j] * math.sqrt(added))
                    else:
                        mine[j] = value * other[j]
                        log_factor += (i == d) * mine[j] * mine[j] / (2 * noise)
            weights[kind, singles + f], top = log_factor, max(top, log_factor)
    return top


@lean_kernel
def _exp(x: float) -> float:
    """Return exp(x) to seven digits above -20, as a power of a series, which vectorises."""
    x = (-100.0 if x < -100 else 0.0 if x > 0 else x) / 256
    x = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x / 120))))
    x *= x
    x *= x
    x *= x
    x *= x
    x *= x
    x *= x
    x *= x
    return x * x
