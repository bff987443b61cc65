"""The posterior over supports in a weighted least-squares problem, however many columns it has."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...table import Array
from .design import Design
from .sampler import Prior, Start, sample
from .working import Working

MAX_SIZE = 500  # a sweep costs the cube of the size
COLLINEAR = 1e-9  # a share of variance that rounding could leave
POOL = 250  # columns sampled, beyond four for each effect; the rest hold too little to matter
FEW_ROWS = 5000**2  # over n², more columns: few rows leave thousands of them in the running
_IN_THE_RUNNING = -5.0  # log odds; all such columns join the pool, as in a long stretch of spectrum
_MAX_POOL = 3000  # ... up to a Gram matrix of 70 MB
_MAX_LEVELS = 1500  # of factors, in the pool but not yet found; a sweep costs their sum of cubes
_RARE = 0.025  # a probability that is five draws of a full run
_ENDLESS = 10**6  # rows, which would leave no doubt of the noise
RARITY = 0.4  # the prior of a size over the one before; chosen to balance false and missed
SMALLEST = 3.0  # standard errors: a typical effect is one that the rows could show
TIGHTEST = 0.1  # the least spread of effects about their size: within error of being equal
MINOR = 0.1  # the share of small effects; enough that large ones cannot hide one with t = 4.5


class Posterior(NamedTuple):
    """Draws of the support among a pool of variables, and what they say of every variable."""

    pool: Array
    draws: Array  # (sweeps, pool), true where a variable is in the support
    correlation: Callable[[int], Array]  # of the effect of one of the pool with those of all of it
    inclusion: Array  # (p,)
    mean: Array  # (p,): the posterior mean of each column's standardised coefficient


class Regression:
    """A working problem with its nuisance terms projected out.

    ``features`` are the effects found so far. They only guide the choice of the pool.
    """

    def __init__(self, design: Design, working: Working, features: Array) -> None:
        self.design, self.working = design, working
        curvature, residuals = working.curvature, working.residuals
        self.weights, self._weigh = curvature.weights, curvature.weigh
        self.basis = orthonormal(self._weigh(np.c_[np.ones(design.n), working.nuisance]))
        self.df = design.n - self.basis.shape[1]
        self.noise = working.squares / max(self.df, 1)
        self.response = working.response - self.basis @ (working.response @ self.basis)
        self.total = working.squares - residuals @ residuals + self.response @ self.response
        self._features = self.adjusted(features)
        scores = curvature.scores(np.column_stack([self.response, self._features, self.basis]))
        vectors = np.column_stack([scores, curvature.drift]) / self.weights[:, None]
        products, squares = design.scan(self.weights, vectors)
        cross, self._shared, self._known = np.split(products, [1, 1 + features.shape[1]], 1)
        self.cross = cross[:, 0]
        self.squares = squares - np.einsum("ij,ij->i", self._known, self._known)
        self.free = design.free & (design.total(self.squares) > COLLINEAR * design.total(squares))
        self._varies = self.squares > COLLINEAR * squares
        self.n_free = int(self.free.sum())
        self.max_size = max(min(self.n_free, self.df // 2, MAX_SIZE), 0)
        self._pooled, self._products = np.empty(0, np.intp), np.empty((0, 0))

    @property
    def smallest(self) -> float:
        """The least typical size of a standardised effect."""
        return SMALLEST * np.sqrt(self.noise / self.weights.sum())

    def adjusted(self, terms: Array) -> Array:
        """Return terms of the index, weighed and with the nuisance terms projected out."""
        weighed = self._weigh(terms)
        return weighed - self.basis @ (self.basis.T @ weighed)

    def terms(self, columns: Array) -> Array:
        """Return some columns, `adjusted`."""
        return self.adjusted(self.design.take(columns))

    def best(self) -> Array:
        """Return the variable that does most alone."""
        gains = self._evidence(self.cross**2 / np.where(self._varies, self.squares, np.inf))
        return np.argmax(np.where(self.free, gains, -1), keepdims=True)

    def t_squared(self, support: Array) -> Array:
        """Return the squared t statistics of some variables, fitted together.

        For a factor it is the gain in its chi-squared statistic over that of a useless one.
        """
        columns = self.design.columns(support)
        terms, owner = self.terms(columns), self.design.variable[columns]

        def fitted(kept: Array) -> tuple[float, int]:
            basis = orthonormal(terms[:, kept])
            return float(np.sum((self.response @ basis) ** 2)), basis.shape[1]

        gain, rank = fitted(owner >= 0)
        noise = max(self.total - gain, 1) / max(self.df - rank, 1)
        without = np.reshape([fitted(owner != j) for j in support], (-1, 2))
        return np.maximum(
            (gain - without[:, 0]) / noise - np.maximum(rank - without[:, 1] - 1, 0), 0
        )

    def posterior(self, start: Array, sweeps: int) -> Posterior:
        """Sample supports, beginning at the variables ``start``."""
        design, (inclusion, mean) = self.design, np.zeros((2, self.design.p))
        if self.max_size == 0:
            return Posterior(start[:0], np.zeros((1, 0), bool), np.ones, inclusion, mean)
        start = start[self.free[start]][: self.max_size]
        log_odds = self._one_step
        pool = self._pool(log_odds, start)
        rank = np.argsort(design.wide[pool], kind="stable")  # the sampler wants factors last
        pool = pool[rank]
        columns = design.columns(pool)
        starts = np.flatnonzero(np.diff(design.variable[columns], prepend=-1, append=-1))
        signs = np.where(
            (self.cross[columns] < 0) & ~design.wide[design.variable[columns]], -1.0, 1
        )
        if design.n < len(columns):
            source = np.ascontiguousarray(self.terms(columns) * signs)
        else:
            source = self._gram(columns)
            source *= signs
            source *= signs[:, None]
        cross = signs * self.cross[columns]
        more = _ENDLESS * self.working.known_noise
        total, df = self.total + more * self.noise, self.df + more

        # Spare slots cost little, and there must be enough that the draws never fill them all.
        slots, held = len(start) + 8, np.flatnonzero(rank < len(start))
        while True:
            slots = min(slots + max(slots // 2, 12), self.max_size, len(pool))
            begin = self._start(source, cross, self.squares[columns], starts, held, slots)
            draws, chances, effects = sample(
                source, cross, total, df, starts, self._prior(slots), begin, sweeps
            )
            if draws.sum(axis=1).max() < slots or slots == min(self.max_size, len(pool)):
                break
        # A variable outside the pool is no likelier than the last tenth of those in it.
        inclusion = np.minimum(expit(log_odds), chances[rank >= len(pool) * 9 // 10].mean())
        inclusion[pool], mean[columns] = np.minimum(chances, 1), signs * effects
        # Variables are compared by their fitted effects, or if they have none by their slopes.
        shape = effects + 1e-12 * cross
        return Posterior(
            pool, draws, _correlation(source, shape, starts, chances < _RARE), inclusion, mean
        )

    def _gram(self, columns: Array) -> Array:
        """Return the Gram matrix of some `terms`; a full run mostly has the pool of a short one."""
        if not np.isin(columns, self._pooled).all():
            self._pooled = np.sort(columns)
            self._products = self.design.gram(self._pooled, self.weights)
            self._products -= self._known[self._pooled] @ self._known[self._pooled].T
        places = np.searchsorted(self._pooled, columns)
        return self._products.take(places, 0).take(places, 1)

    def _pool(self, log_odds: Array, start: Array) -> Array:
        """Return the variables to sample: those of ``start``, then the likeliest of the others."""
        count = POOL + 4 * len(start) + FEW_ROWS // self.design.n**2
        if len(start):
            count = max(count, min(np.count_nonzero(log_odds > _IN_THE_RUNNING), _MAX_POOL))
        priority = np.round(log_odds, 5)
        priority[start] = np.inf
        # The data set the order, so the draws do not depend on how X is laid out.
        strength = self.design.total(self.cross**2) / (self.total * self.weights.sum())
        count = min(count, self.n_free)
        pool = np.flatnonzero(priority >= np.partition(priority, -count)[-count])
        pool = pool[np.lexsort((-np.round(np.sqrt(strength[pool]), 9), -priority[pool]))[:count]]
        levels = np.cumsum(self.design.total(np.ones(self.design.p))[pool[len(start) :]] - 1)
        return pool[: len(start) + np.count_nonzero(levels <= _MAX_LEVELS)]

    def _prior(self, slots: int) -> Prior:
        whole = np.sqrt(self.total / self.weights.sum())
        scales = np.geomspace(2 * self.smallest, max(whole, 2 * self.smallest), 3)
        return Prior(self._odds(np.arange(slots)), self.smallest, TIGHTEST, MINOR, scales)

    def _start(
        self, source: Array, cross: Array, squares: Array, starts: Array, held: Array, slots: int
    ) -> Start:
        singles = np.count_nonzero(np.diff(starts) == 1)
        chosen, kind = np.full(slots, -1), np.full(slots, 2)
        chosen[: len(held)], k = held, np.count_nonzero(held < singles)
        size = np.max((cross / (squares + 1e-3 * squares.max()))[:singles], initial=0) / 2
        if k:
            # Effects that cancel, as in a spectrum, are far larger than any column's own slope. A
            # prior of that slope's size would shrink them away in the first sweep.
            own = np.concatenate([np.arange(starts[v], starts[v + 1]) for v in held])
            square = len(source) == len(cross)
            gram = source[np.ix_(own, own)] if square else source[:, own].T @ source[:, own]
            coef = np.linalg.lstsq(gram, cross[own], rcond=COLLINEAR)[0][:k]
            size, kind[:k] = np.sqrt(np.mean(coef**2)), np.where(coef > 0, 1, 2)
        return Start(chosen, kind, max(size, self.smallest), self.noise)

    def _evidence(self, gains: Array) -> Array:
        """Turn gains by column into rough chi-squares on one degree of freedom, by variable."""
        total = self.design.total(gains / self.noise)
        if not self.design.wide.any():
            return total
        spare = np.maximum(self.design.total(self._varies) - 1, 0)
        return np.maximum(np.sqrt(np.maximum(total, 0)) - np.sqrt(spare), 0) ** 2

    def _odds(self, k: Array) -> Array:
        """Return the prior odds of adding a given variable to k others."""
        return RARITY * (k + 1) / np.maximum(self.n_free - k, 1)

    @cached_property
    def _one_step(self) -> Array:
        """Each variable's rough log odds of joining the features, or of replacing one."""
        features, k = self._features, self._features.shape[1]
        inverse = np.linalg.pinv(features.T @ features, rcond=1e-12, hermitian=True)
        coef, slopes = inverse @ (features.T @ self.response), self._shared @ inverse
        left = np.maximum(self.squares - np.einsum("ij,ij->i", slopes, self._shared), 0)
        left += COLLINEAR * np.abs(self.squares) + 1e-300
        pull = np.where(self._varies, self.cross - self._shared @ coef, 0)
        log_odds = self._evidence(pull**2 / left) / 2
        log_odds += np.log(self._odds(np.array(k)) / (2 * SMALLEST))
        for slope, effect, variance in zip(slopes.T, coef, np.diag(inverse) + 1e-300, strict=True):
            gain = (pull + slope * effect / variance) ** 2 / (left + slope**2 / variance)
            lost = effect**2 / variance / self.noise
            log_odds = np.maximum(log_odds, (self._evidence(gain * self._varies) - lost) / 2)
        return np.where(self.free, log_odds, -np.inf)


def _correlation(source: Array, shape: Array, starts: Array, rare: Array) -> Callable[[int], Array]:
    """Return a function for the correlations of one variable, as ``shape`` combines its columns.

    A ``rare`` variable is drawn too seldom to have a sign, so its correlations count as positive.
    """
    square, firsts = len(source) == len(shape), starts[:-1]

    def products(v: int | np.integer) -> Array:
        own = slice(starts[v], starts[v + 1])
        return shape[own] @ source[own] if square else source[:, own] @ shape[own] @ source

    squares = shape**2 * (np.diag(source) if square else np.einsum("ij,ij->j", source, source))
    squares = squares[firsts]
    for v in np.flatnonzero(np.diff(starts) > 1):
        squares[v] = np.add.reduceat(products(v) * shape, firsts)[v]
    norms = np.sqrt(np.abs(squares)) + 1e-150

    def correlation(v: int) -> Array:
        signed = np.add.reduceat(products(v) * shape, firsts) / norms[v] / norms
        return np.where(rare | rare[v], np.abs(signed), signed)

    return correlation


def orthonormal(terms: Array) -> Array:
    """Return an orthonormal basis of the span of some columns."""
    values, vectors = np.linalg.eigh(terms.T @ terms)
    new = values > 1e-12 * values.max(initial=0)
    return terms @ (vectors[:, new] / np.sqrt(values[new]))
