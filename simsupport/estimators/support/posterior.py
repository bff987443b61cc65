"""The posterior over supports in a weighted least-squares problem, however many columns it has."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ...table import Array
from .design import Design
from .model import Working
from .sampler import sample

MAX_SIZE = 500  # a sweep costs the cube of the size
COLLINEAR = 1e-9  # a share of variance that rounding could leave
POOL = 250  # columns sampled, beyond four for each effect; the rest hold too little to matter
FEW_ROWS = 5000**2  # over n², more columns: few rows leave thousands of them in the running
_IN_THE_RUNNING = -5.0  # log odds; all such columns join the pool, as in a long stretch of spectrum
_MAX_POOL = 3000  # ... up to a Gram matrix of 70 MB
RARITY = 0.4  # the prior of a size over the one before; chosen to balance false and missed
SMALLEST = 3.0  # standard errors: a typical effect is one that the rows could show
TIGHTEST = 0.1  # the least spread of effects about their size: within error of being equal
MINOR = 0.1  # the share of small effects; enough that large ones cannot hide one with t = 4.5


class Posterior(NamedTuple):
    """Draws of the support among a pool of columns, and what they say of every column."""

    pool: Array
    draws: Array  # (sweeps, pool), true where a column is in the support
    correlation: Callable[[int], Array]  # in size, between one of the pool and all of it
    inclusion: Array  # (p,)
    mean: Array  # (p,): the posterior mean of each standardised coefficient


class Regression:
    """A working problem with its nuisance terms projected out.

    ``features`` are the effects found so far. They only guide the choice of the pool.
    """

    def __init__(self, design: Design, free: Array, working: Working, features: Array) -> None:
        self.design, self.working = design, working
        weights, self.root = working.weights, np.sqrt(working.weights)[:, None]
        known = np.column_stack([np.ones(design.n), working.nuisance])
        self.basis = orthonormal(self.root * known)
        self.df = design.n - self.basis.shape[1]
        score = working.score / self.root[:, 0]
        self.response = self.residual(self.root[:, 0] * working.pivot + score)
        self.total = working.squares - score @ score + self.response @ self.response
        self._features = self.residual(self.root * features)
        vectors = np.column_stack([self.response, self.basis, self._features]) / self.root
        products, squares = design.scan(weights, vectors)
        self.cross, self._known, self._shared = np.split(products, [1, 1 + len(self.basis.T)], 1)
        self.cross = self.cross[:, 0]
        self.squares = squares - np.einsum("ij,ij->i", self._known, self._known)
        self.free = free & (self.squares > COLLINEAR * squares)
        self.n_free = int(self.free.sum())
        self.max_size = max(min(self.n_free, self.df // 2, MAX_SIZE), 0)

    def residual(self, values: Array) -> Array:
        """Return what the nuisance terms leave of values that are already weighted."""
        return values - self.basis @ (self.basis.T @ values)

    def t_squared(self, support: Array) -> Array:
        """Return the squared t statistics of some independent columns, fitted together."""
        terms = self.residual(self.root * self.design.take(support))
        inverse = np.linalg.pinv(terms.T @ terms, hermitian=True)
        coef = inverse @ (self.response @ terms)
        noise = max(self.total - self.response @ terms @ coef, 1) / max(self.df - len(support), 1)
        return coef**2 / (noise * np.diag(inverse))

    def posterior(self, start: Array, sweeps: int) -> Posterior:
        """Sample supports, beginning at ``start``; a fifth as many sweeps again are thrown away."""
        inclusion, mean = np.zeros((2, self.design.p))
        if self.max_size == 0:
            return Posterior(start[:0], np.zeros((1, 0), bool), np.ones, inclusion, mean)
        start = start[self.free[start]][: self.max_size]
        log_odds = self._one_step()
        pool = self._pool(log_odds, start)
        signs = np.where(self.cross[pool] < 0, -1.0, 1.0)
        if self.design.n < len(pool):
            source = np.ascontiguousarray(self.residual(self.root * self.design.take(pool)) * signs)
        else:
            source = self.design.gram(pool, self.working.weights)
            source -= self._known[pool] @ self._known[pool].T
            source *= np.outer(signs, signs)
        squares, cross = self.squares[pool], signs * self.cross[pool]

        # Spare slots cost little, and there must be enough that the draws never fill them all.
        slots = len(start) + 8
        while True:
            slots = min(slots + max(slots // 2, 12), self.max_size, len(pool))
            draws, chances, effects = self._run(source, squares, cross, start, slots, sweeps)
            if draws.sum(axis=1).max() < slots or slots == min(self.max_size, len(pool)):
                break
        # A column outside the pool is no likelier than the last tenth of those in it.
        inclusion = np.minimum(expit(log_odds), chances[len(pool) * 9 // 10 :].mean())
        inclusion[pool], mean[pool] = np.minimum(chances, 1), signs * effects

        def correlation(j: int) -> Array:
            products = source[j] if len(source) == len(pool) else source[:, j] @ source
            return np.abs(products) / np.sqrt(squares[j] * squares)

        return Posterior(pool, draws, correlation, inclusion, mean)

    def _pool(self, log_odds: Array, start: Array) -> Array:
        """Return the columns to sample: those of ``start``, then the likeliest of the others."""
        count = POOL + 4 * len(start) + FEW_ROWS // self.design.n**2
        if len(start):
            count = max(count, min(np.count_nonzero(log_odds > _IN_THE_RUNNING), _MAX_POOL))
        priority = np.round(log_odds, 5)
        priority[start] = np.inf
        # The data set the order, so the draws do not depend on how X is laid out.
        strength = np.abs(self.cross) / np.sqrt(self.total * self.working.weights.sum())
        return np.lexsort((-np.round(strength, 9), -priority))[: min(count, self.n_free)]

    def _run(
        self, source: Array, squares: Array, cross: Array, start: Array, slots: int, sweeps: int
    ) -> tuple[Array, Array, Array]:
        rng, burn, k = np.random.default_rng(0), max(sweeps // 5, 10), len(start)
        held = np.where(np.arange(slots) < k, np.arange(slots), -1)
        noise = self.working.squares / self.df
        smallest = SMALLEST * np.sqrt(noise / self.working.weights.sum())
        size, kind = np.max(cross / (squares + 1e-3 * squares.max())) / 2, np.zeros(slots, np.int64)
        if k:
            # Effects that cancel, as in a spectrum, are far larger than any column's own slope. A
            # prior of that slope's size would shrink them away in the first sweep.
            gram = source[:k, :k] if len(source) == len(cross) else source[:, :k].T @ source[:, :k]
            coef = np.linalg.lstsq(gram, cross[:k], rcond=COLLINEAR)[0]
            size, kind[:k] = np.sqrt(np.mean(coef**2)), np.where(coef > 0, 1, 2)
        draws = np.zeros((sweeps, len(cross)), bool)
        chances, effects = np.zeros((2, len(cross)))
        odds, chi_squares = self._odds(np.arange(slots)), rng.chisquare(self.df, burn + sweeps)
        sample(
            source, squares, cross, self.total, odds, held, kind, smallest, TIGHTEST, MINOR,
            max(size, smallest), noise, chi_squares, rng, draws, chances, effects,
        )  # fmt: skip
        return draws, chances / sweeps, effects / sweeps

    def _odds(self, k: Array) -> Array:
        """Return the prior odds of adding a given column to k others."""
        return RARITY * (k + 1) / np.maximum(self.n_free - k, 1)

    def _one_step(self) -> Array:
        """Return each column's rough log odds of joining the features, or of replacing one."""
        features, k = self._features, self._features.shape[1]
        inverse = np.linalg.pinv(features.T @ features, rcond=1e-12, hermitian=True)
        coef, slopes = inverse @ (features.T @ self.response), self._shared @ inverse
        left = np.maximum(self.squares - np.einsum("ij,ij->i", slopes, self._shared), 0)
        left += COLLINEAR * np.abs(self.squares) + 1e-300
        pull, noise = self.cross - self._shared @ coef, self.working.squares / self.df
        log_odds = pull**2 / left / (2 * noise) + np.log(self._odds(np.array(k)) / (2 * SMALLEST))
        for slope, effect, variance in zip(slopes.T, coef, np.diag(inverse) + 1e-300, strict=True):
            gain = (pull + slope * effect / variance) ** 2 / (left + slope**2 / variance)
            log_odds = np.maximum(log_odds, (gain - effect**2 / variance) / (2 * noise))
        return np.where(self.free, log_odds, -np.inf)


def orthonormal(terms: Array) -> Array:
    """Return an orthonormal basis of the span of some columns."""
    values, vectors = np.linalg.eigh(terms.T @ terms)
    new = values > 1e-12 * values[-1]
    return terms @ (vectors[:, new] / np.sqrt(values[new]))
