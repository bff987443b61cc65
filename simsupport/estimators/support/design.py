"""The variables as the selector sees them: standardised, with lone far-out cells pulled in."""

from collections.abc import Iterable, Sequence

import numpy as np
import scipy.sparse as sp

from ...table import Array, Matrix, Names, require_memory
from ...table.columns import Columns
from ...table.copies import first_copy
from ...table.dense import spans, take_columns
from ...table.indicators import indicator_sets

_FAR = 4.0  # standard deviations, which one normal value in 16,000 passes
_DOMINANT = 0.1  # of a column's sum of squares; a cell with less cannot hide the column's effect
_LONE = 5  # more far cells than this are a feature of the column, not slips
_MOST = 0.8  # of the columns; so many are read where they lie, and not copied
_GAP = 2.0  # times as far from the median as the next cell


class Design:
    """Standardised columns that are never all formed at once.

    A variable is one column, or a factor with a column for each level. It goes by the position of
    its first column. The levels of a factor share one scale, so that they are all treated alike.

    One mistyped cell can hold most of a column's variance and so hide its effect. Such a cell is
    read as the column's next most extreme value, which at worst wastes part of one row. A column
    that varies in a single row thereby becomes constant.

    Parameters
    ----------
    X : ndarray or scipy.sparse.csc_array
        Gaps are NaN. They hold their column's median until `fill_gaps` predicts them.
    factors : sequence of ndarray
        The columns of each category. Full sets of indicators among the others are added.
    names : list, optional
        They settle which set an indicator joins, where the data cannot.

    Attributes
    ----------
    factors : dict
        The columns of each factor.
    variable : ndarray of shape (p,)
        The variable that each column belongs to.
    leading, wide, free : ndarray of shape (p,)
        Whether a column is the first of a variable; of one that needs several; and of one that
        varies and copies no earlier one.
    first : ndarray of shape (p,)
        The first variable that equals each column's own, up to shift and scale.
    two_valued : ndarray of shape (p,)
        Whether a column has no more than two values, and so cannot bend.
    gaps : ndarray of shape (n, p), or None
    low, high : ndarray of shape (p,)
        The limits to which each column is clipped; infinite for most.
    mean, sd : ndarray of shape (p,)
        The moments of the clipped columns.
    """

    def __init__(self, X: Matrix, factors: Sequence[Array] = (), names: Names = None) -> None:
        self.n, self.p = X.shape
        top, bottom = _range(X)
        self.X, self.gaps, complete = X, None, ~np.isnan(top)
        if not complete.all():
            self.X, self.gaps = _with_medians(X)
            top, bottom = _range(self.X)
        columns, plain = Columns(self.X), np.ones(self.p, bool)
        plain[np.concatenate([np.empty(0, np.intp), *factors])] = False
        reach = (top - columns.mean) * (columns.mean - bottom)
        self.two_valued = np.isclose(columns.sd**2, reach, 1e-9, 0)
        binary = np.flatnonzero(plain & complete & self.two_valued & (top == 1) & (bottom == 0))
        sets = indicator_sets(self.X, binary, columns.mean[binary], names)
        self.factors = {int(levels[0]): levels for levels in [*factors, *sets]}
        self.variable, copied = np.arange(self.p), first_copy(columns)
        self._wide: dict[int, Array] = {}
        for j, levels in self.factors.items():
            self.variable[levels], plain[levels] = j, False
            if len(set(copied[levels])) > 1 or len(levels) > 2:  # two levels need only one column
                self._wide[j] = levels
        self.wide = np.isin(np.arange(self.p), list(self._wide))
        self._owner = np.where(self.wide[self.variable], self.variable, np.arange(self.p))

        self.low, self.high = _limits(self.X, columns, np.where(plain, top, np.nan), bottom)
        self.clipped = np.flatnonzero(np.isfinite(self.low))
        self.measure(columns)
        self.leading = self.variable == np.arange(self.p)
        narrow = np.flatnonzero(self.leading & ~self.wide)
        earliest = np.full(self.p, self.p)
        np.minimum.at(earliest, copied[narrow], narrow)
        self.first, alike = earliest[copied[self.variable]], dict[frozenset[int], int]()
        for j, levels in sorted(self._wide.items()):
            self.first[levels] = alike.setdefault(frozenset(copied[levels]), j)
        self.free = (self.total(self.sd) > 0) & (self.first == np.arange(self.p))

    def measure(self, columns: Columns) -> None:
        """Set the moments from those of the unclipped columns."""
        self.mean, self.sd = columns.mean.copy(), columns.sd.copy()
        self._flat = self.low == self.high
        self.mean[self._flat], self.sd[self._flat] = self.low[self._flat], 0
        self._patched = self.clipped[~self._flat[self.clipped]]
        if len(self._patched):
            self._patch = self.raw(self._patched)
            patch = Columns(self._patch)
            self.mean[self._patched], self.sd[self._patched] = patch.mean, patch.sd
        self.usable = self.sd > 0
        scale = np.sqrt(self.total(self.sd**2))[self._owner]
        self.scale = np.where(scale > 0, scale, 1.0)

    def columns(self, variables: Array) -> Array:
        """Return the columns that the model needs of some variables, one variable after another."""
        if not self.wide[variables].any():
            return variables
        return np.concatenate([self._wide.get(j, [j]) for j in variables])

    def total(self, values: Array) -> Array:
        """Sum values over each variable's `columns`, into its own position."""
        return np.bincount(self._owner, values, self.p) if self._wide else values

    def share(self, inclusion: Array) -> Array:
        """Give each column its variable's probability, which exact copies divide equally."""
        copies = np.bincount(self.first[self.leading], minlength=self.p)
        return inclusion[self.first] / copies[self.first]

    def copies(self, variables: Iterable[int]) -> Array:
        """Return some variables, each followed by its exact copies."""
        return np.concatenate([np.flatnonzero(self.leading & (self.first == j)) for j in variables])

    def raw(self, index: Array) -> Matrix:
        """Return some columns, clipped, in their own units."""
        return clip(take_columns(self.X, index), self.low[index], self.high[index])

    def take(self, index: Array) -> Array:
        """Return a few columns, dense and standardised."""
        if not len(index):  # common, and slow to take from a sparse matrix
            return np.empty((self.n, 0))
        return (dense(self.raw(index)) - self.mean[index]) / self.scale[index]

    def scan(self, weights: Array, vectors: Array) -> tuple[Array, Array]:
        """Return Z'W vectors and the diagonal of Z'WZ, with Z centred by these weights."""
        whole = Columns(self.X, weights)
        products, sd = whole.correlate(vectors), whole.sd.copy()
        if len(self._patched):
            patch = Columns(self._patch, weights)
            products[self._patched], sd[self._patched] = patch.correlate(vectors), patch.sd
        ratio = np.where(self._flat, 0, sd / self.scale)
        return weights.sum() * ratio[:, None] * products, weights.sum() * ratio**2

    def gram(self, index: Array, weights: Array) -> Array:
        """Return Z'WZ for some columns in increasing order, centred by these weights."""
        part = self._part(index, weights)
        gram, ratio = part.whole_gram(), np.sqrt(weights.sum()) * part.sd / self.scale[index]
        gram *= ratio
        gram *= ratio[:, None]
        return gram

    def covariances(self, index: Array, score: Array) -> Array:
        """Return the sum of ``score`` times the product of each two of some single columns."""
        part, every = self._part(index, None), np.arange(len(index))
        products = part.gram(every, weights=np.maximum(score, 0))
        products -= part.gram(every, weights=np.maximum(-score, 0))
        return products

    def _part(self, index: Array, weights: Array | None) -> Columns:
        if len(index) >= _MOST * self.p and not np.isfinite(self.low[index]).any():
            return Columns(self.X, weights).subset(index)
        return Columns(self.raw(index), weights)


def dense(X: Matrix) -> Array:
    """Return a dense or sparse matrix as an array of float64."""
    return X.toarray() if sp.issparse(X) else X.astype(float, copy=False)


def clip(X: Matrix, low: Array, high: Array) -> Matrix:
    """Hold each column within its limits; a sparse matrix stays sparse if its zeros may stay."""
    if np.isinf(low).all():
        return X
    if not sp.issparse(X) or low.max() > 0 or high.min() < 0:
        return np.clip(dense(X), low, high)
    counts = np.diff(X.indptr)
    values = np.clip(X.data, np.repeat(low, counts), np.repeat(high, counts))
    return sp.csc_array((values, X.indices, X.indptr), shape=X.shape)


def _range(X: Matrix) -> tuple[Array, Array]:
    """Return each column's largest and smallest value, which are NaN if it has a gap."""
    return dense(X.max(axis=0)).ravel(), dense(X.min(axis=0)).ravel()


def _with_medians(X: Matrix) -> tuple[Array, Array]:
    require_memory(17 * X.shape[0] * X.shape[1], "A dense copy of X, to fill its gaps")
    X = dense(X)
    gaps, ordered = np.isnan(X), np.sort(X, axis=0)
    seen, every = len(X) - gaps.sum(axis=0), np.arange(X.shape[1])
    median = np.nan_to_num((ordered[seen // 2, every] + ordered[(seen - 1) // 2, every]) / 2)
    return np.where(gaps, median, X), gaps


def _limits(X: Matrix, columns: Columns, top: Array, bottom: Array) -> tuple[Array, Array]:
    n, p = X.shape
    reach = np.maximum(top - columns.mean, columns.mean - bottom)
    suspects = np.flatnonzero(reach > max(_FAR, np.sqrt(_DOMINANT * n)) * columns.sd)
    suspects = suspects[columns.usable[suspects]]
    low, high = np.full(p, -np.inf), np.full(p, np.inf)
    for span in spans(len(suspects), n):
        index = suspects[span]
        values = np.sort(dense(take_columns(X, index)), axis=0)
        median = (values[n // 2] + values[(n - 1) // 2]) / 2
        ends = np.vstack([values[: _LONE + 1], values[-_LONE - 1 :]])
        far = -np.sort(-np.abs(ends - median), axis=0)[: _LONE + 1]
        gap = far[:-1] > _GAP * (1 + 1e-6) * far[1:]  # counts tie with the gap exactly
        gap[1:] &= far[2:] > 0  # a rare indicator is left whole
        limit = np.where(gap, far[1:], np.inf).min(axis=0)
        low[index], high[index] = median - limit, median + limit
    return low, high
