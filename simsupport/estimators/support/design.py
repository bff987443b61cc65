"""The columns as the selector sees them: standardised, with lone far-out cells pulled in."""

import numpy as np
import scipy.sparse as sp

from ...table import Array, Matrix
from ...table.columns import Columns
from ...table.copies import first_copy

_FAR = 4.0  # standard deviations, which one normal value in 16,000 passes
_DOMINANT = 0.1  # of a column's sum of squares; a cell with less cannot hide the column's effect
_LONE = 5  # more far cells than this are a feature of the column, not slips
_GAP = 2.0  # times as far from the median as the next cell
_BLOCK = 2**18  # cells made dense at a time


class Design:
    """Standardised columns that are never all formed at once.

    One mistyped cell can hold most of a column's variance and so hide its effect. Such a cell is
    read as the column's next most extreme value, which at worst wastes part of one row. A column
    that varies in a single row thereby becomes constant.

    Attributes
    ----------
    low, high : ndarray of shape (p,)
        The limits to which each column is clipped; infinite for most.
    mean, sd : ndarray of shape (p,)
        The moments of the clipped columns.
    first : ndarray of shape (p,)
        The first column that equals each one, up to shift and scale.
    """

    def __init__(self, X: Matrix) -> None:
        self.X, (self.n, self.p) = X, X.shape
        columns = Columns(X)
        self.first = first_copy(columns)
        self.low, self.high = _limits(X, columns)
        self.clipped = np.flatnonzero(np.isfinite(self.low))
        self.mean, self.sd = columns.mean.copy(), columns.sd.copy()
        if len(self.clipped):
            self._patch = self.raw(self.clipped)
            patch = Columns(self._patch)
            self.mean[self.clipped], self.sd[self.clipped] = patch.mean, patch.sd
        self.usable = self.sd > 0
        self.scale = np.where(self.usable, self.sd, 1.0)

    def share(self, inclusion: Array) -> Array:
        """Divide each column's probability equally among its exact copies."""
        return inclusion[self.first] / np.bincount(self.first)[self.first]

    def raw(self, index: Array) -> Matrix:
        """Return some columns, clipped, in their own units."""
        return clip(take_columns(self.X, index), self.low[index], self.high[index])

    def take(self, index: Array) -> Array:
        """Return a few columns, dense and standardised."""
        return (dense(self.raw(index)) - self.mean[index]) / self.scale[index]

    def scan(self, weights: Array, vectors: Array) -> tuple[Array, Array]:
        """Return Z'W vectors and the diagonal of Z'WZ, with Z centred by these weights."""
        whole = Columns(self.X, weights)
        products, sd = whole.correlate(vectors), whole.sd.copy()
        if len(self.clipped):
            patch = Columns(self._patch, weights)
            products[self.clipped], sd[self.clipped] = patch.correlate(vectors), patch.sd
        ratio = sd / self.scale
        return weights.sum() * ratio[:, None] * products, weights.sum() * ratio**2

    def gram(self, index: Array, weights: Array) -> Array:
        """Return Z'WZ for some columns, centred by these weights."""
        order = np.argsort(index)
        whole = len(index) == self.p and not len(self.clipped)
        part = Columns(self.X if whole else self.raw(index[order]), weights)
        ratio, back = part.sd / self.scale[index[order]], np.argsort(order)
        return (
            (weights.sum() * np.outer(ratio, ratio) * part.whole_gram()).take(back, 0).take(back, 1)
        )


def take_columns(X: Matrix, index: Array) -> Matrix:
    """Return ``X[:, index]``; for an array stored by rows, ``take`` is several times faster."""
    return X[:, index] if sp.issparse(X) or X.flags.f_contiguous else X.take(index, axis=1)


def dense(X: Matrix) -> Array:
    """Return a dense or sparse matrix as an array."""
    return X.toarray() if sp.issparse(X) else X


def clip(X: Matrix, low: Array, high: Array) -> Matrix:
    """Hold each column within its limits; a sparse matrix stays sparse if its zeros may stay."""
    if np.isinf(low).all():
        return X
    if not sp.issparse(X) or low.max() > 0 or high.min() < 0:
        return np.clip(dense(X), low, high)
    counts = np.diff(X.indptr)
    values = np.clip(X.data, np.repeat(low, counts), np.repeat(high, counts))
    return sp.csc_array((values, X.indices, X.indptr), shape=X.shape)


def _limits(X: Matrix, columns: Columns) -> tuple[Array, Array]:
    n, p = X.shape
    top, bottom = dense(X.max(axis=0)).ravel(), dense(X.min(axis=0)).ravel()
    reach = np.maximum(top - columns.mean, columns.mean - bottom)
    suspects = np.flatnonzero(reach > max(_FAR, np.sqrt(_DOMINANT * n)) * columns.sd)
    suspects = suspects[columns.usable[suspects]]
    low, high = np.full(p, -np.inf), np.full(p, np.inf)
    step = max(_BLOCK // n, 1)
    for start in range(0, len(suspects), step):
        index = suspects[start : start + step]
        values = np.sort(dense(X[:, index]), axis=0)
        median = (values[n // 2] + values[(n - 1) // 2]) / 2
        ends = np.vstack([values[: _LONE + 1], values[-_LONE - 1 :]])
        far = -np.sort(-np.abs(ends - median), axis=0)[: _LONE + 1]
        gap = far[:-1] > _GAP * (1 + 1e-6) * far[1:]  # counts tie with the gap exactly
        gap[1:] &= far[2:] > 0  # a rare indicator is left whole
        limit = np.where(gap, far[1:], np.inf).min(axis=0)
        low[index], high[index] = median - limit, median + limit
    return low, high
