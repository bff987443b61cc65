"""Least-squares refits on small sets of columns, and a search for the best set of each size.

The search adds, drops and swaps columns by sweeping the Gram matrix of a pool of candidates. The
pool is renewed from all the columns until the chosen set stops changing.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from ...paths.lasso import lasso_path
from ...table import Array
from ...table.columns import Columns
from ...table.copies import first_copy
from .sweeps import COLLINEAR, best_subsets

MAX_SIZE = 500
_MAX_LASSO_SIZE = 120
_POOL = 100
_MAX_RENEWALS = 20


class Refit:
    """The least-squares problem on an intercept, the kept columns and a support, in that order."""

    def __init__(self, columns: Columns, kept: Array, support: Array) -> None:
        self.support = support
        self.members = np.concatenate([kept, support])
        self.Z = columns.take(self.members)
        self.Q, R = np.linalg.qr(self.Z)
        self.inverse = np.linalg.inv(R)
        self.df = len(self.Z) - 1 - len(self.members)

    def coef(self, response: Array) -> Array:
        """Return the coefficients of the standardised members."""
        return self.inverse @ (self.Q.T @ response)

    def residual(self, response: Array) -> Array:
        """Return what the intercept and the members leave of the response."""
        return response - response.mean() - self.Q @ (self.Q.T @ response)

    def held_out(self, response: Array) -> Array:
        """Return each row's prediction by the fit to all the other rows."""
        leverage = 1 / len(response) + np.einsum("ij,ij->i", self.Q, self.Q)
        return response - self.residual(response) / np.maximum(1 - leverage, COLLINEAR)

    def own_parts(self) -> Array:
        """Return, as unit rows, the part of each member that the other members do not explain."""
        return (self.inverse / np.linalg.norm(self.inverse, axis=1, keepdims=True)) @ self.Q.T


class Chain(NamedTuple):
    """The best support found of each size from 0 up, and the size that the extended BIC prefers."""

    supports: list[Array]
    deviance: Array  # the fall in twice the log-likelihood from size 0
    preferred: int


class SubsetSearch:
    """Best-subset searches on one X, for any number of responses.

    Of columns that copy one another, only the first is free to be chosen.
    """

    def __init__(self, columns: Columns, kept: Array) -> None:
        self.columns = columns
        self.first = first_copy(columns)
        self.free = columns.usable & (self.first == np.arange(columns.p))
        self.free[self.first[kept]] = False
        self.n_free = int(self.free.sum())
        self.kept = independent(columns, kept[columns.usable[kept]])
        self._refits: dict[bytes, Refit] = {}
        self._unexplained: dict[bytes, Array] = {}
        self.empty = self.refit(kept[:0])
        self.max_size = max(min(self.n_free, self.empty.df // 2, MAX_SIZE), 0)

    def refit(self, support: Array) -> Refit:
        """Return the least-squares problem on a support; the last one is remembered."""
        key = support.tobytes()
        if key not in self._refits:
            self._refits = {key: Refit(self.columns, self.kept, support)}
        return self._refits[key]

    def unexplained(self, refit: Refit) -> Array:
        """Return the share of each column's variance that the members leave unexplained."""
        key = refit.support.tobytes()
        if key not in self._unexplained:
            share = self.columns.usable.astype(float)
            for first in range(0, len(refit.members), 32):
                block = self.columns.correlate(refit.Q[:, first : first + 32])
                share -= len(refit.Q) * np.einsum("ij,ij->i", block, block)
            self._unexplained = {key: share}
        return self._unexplained[key]

    def gains(self, response: Array, refit: Refit) -> Array:
        """Return the fall in the residual sum of squares that each free column would bring."""
        share = self.unexplained(refit)
        correlation = self.columns.correlate(refit.residual(response))
        gains = len(response) * correlation**2 / np.maximum(share, COLLINEAR)
        return np.where(self.free & (share > COLLINEAR), gains, 0.0)

    def chain(self, response: Array, start: Array) -> Chain:
        """Search for the best support of each size, from ``start`` or else from a LASSO fit."""
        response = self.empty.residual(response)
        response = response / (np.linalg.norm(response) or 1.0)
        sizes = np.arange(self.max_size + 1)
        penalty = 2 * log_choose(self.n_free, sizes) + 6 * sizes
        df = self.empty.df - sizes / 2
        support = start
        largest = start if len(start) else self._lasso_support(response)
        origin = largest
        for _ in range(_MAX_RENEWALS):
            pool = self._pool(response, support, largest)
            gram = np.ascontiguousarray(self._gram(pool, response))
            rss, members = best_subsets(gram, np.searchsorted(pool, origin), df, penalty)
            deviance = -df[: len(rss)] * np.log(rss)
            preferred = int(np.argmax(deviance - penalty[: len(rss)]))
            chain = Chain([pool[row] for row in members], deviance, preferred)
            if len(pool) == self.n_free or np.array_equal(chain.supports[preferred], support):
                break
            support = origin = chain.supports[preferred]
            largest = chain.supports[-1]
        return chain

    def _gram(self, pool: Array, response: Array) -> Array:
        """Return the Gram matrix of unit-norm columns and the response, given the kept columns."""
        others = np.column_stack([self.empty.Q, response]) * np.sqrt(len(response))
        cross = self.columns.subset(pool).correlate(others)
        kept, last = cross[:, :-1], cross[:, -1:]
        return np.block(
            [[self.columns.gram(pool) - kept @ kept.T, last], [last.T, np.ones((1, 1))]]
        )

    def _lasso_support(self, response: Array) -> Array:
        """Return a generous support, which helps where rows are too few for forward steps."""
        n = len(response)
        size = min(self.max_size, int(1.5 * n / np.log(self.n_free + 1)), _MAX_LASSO_SIZE)
        if n > 2 * self.n_free or size < 2:
            return self.empty.support
        factors = np.ones(len(self.free))
        factors[self.kept] = 0
        path = lasso_path(
            self.columns.X,
            response,
            n_lambda=40,
            lambda_min_ratio=0.01,
            penalty_factor=factors,
            max_df=size + len(self.kept),
        )
        last = np.flatnonzero(path.df <= size + len(self.kept))[-1]
        active = np.unique(self.first[path.coef[:, [last]].nonzero()[0]])
        return active[self.free[active]][:size]

    def _pool(self, response: Array, support: Array, largest: Array) -> Array:
        """Return the columns most worth adding, and those most able to stand in for a member."""
        size = _POOL + 2 * len(support)
        if self.n_free <= 1.5 * size:
            return np.flatnonzero(self.free)
        refit = self.refit(support)
        parts = [support, largest, _top(self.gains(response, refit), size)]
        if len(support):
            explained = np.where(self.free, 1 - self.unexplained(refit), 0.0)
            parts.append(_top(explained, 4 * len(support) + 10))
        return np.unique(np.concatenate(parts))


def log_choose(p: int, k: Array | int) -> Array:
    """Return the logarithm of the number of supports of size k."""
    return gammaln(p + 1) - gammaln(k + 1) - gammaln(p - k + 1)


def _top(scores: Array, count: int) -> Array:
    """Return the positions of the largest positive scores; of near ties, the first."""
    level = np.partition(scores, -count)[-count] if count < len(scores) else 0.0
    above = np.flatnonzero(scores > level * (1 + COLLINEAR))
    tied = np.flatnonzero((scores > 0) & (np.abs(scores - level) <= level * COLLINEAR))
    return np.concatenate([above, tied[:count]])


def independent(columns: Columns, index: Array) -> Array:
    """Drop each column that the ones before it explain."""
    Z = columns.take(index)
    n = len(Z)
    basis, chosen = np.empty((n, 0)), []
    for j, column in zip(index, Z.T, strict=True):
        rest = column - basis @ (basis.T @ column)
        if rest @ rest > n * COLLINEAR:
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
            chosen.append(j)
    return np.array(chosen, dtype=np.intp)
