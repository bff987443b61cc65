"""The standardised design Z = (X - shift) / scale, used without forming it."""

from copy import copy
from typing import Self

import numpy as np
import scipy.sparse as sp

from ..compiled import kernel, strict_kernel, submatrix
from .memory import require_memory
from .types import Array, Matrix

_BLOCK = 2**19  # entries of Z formed at a time


class Columns:
    """Columns of X, centred if asked and scaled to a weighted mean square of one.

    Parameters
    ----------
    X : ndarray or scipy.sparse.csc_array of shape (n, p)
        Checked predictors.
    weights : ndarray of shape (n,), optional
        Non-negative row weights, rescaled to sum to one.
    center : bool
        Whether to subtract the weighted means.

    Attributes
    ----------
    mean, sd : ndarray of shape (p,)
        Weighted means and standard deviations.
    shift, scale : ndarray of shape (p,)
        What Z subtracts from each column and then divides by.
    usable : ndarray of shape (p,)
        Whether a column varies. A constant column is zero in Z.
    index : ndarray of shape (p,)
        Each column's position in the X of the user.
    """

    def __init__(self, X: Matrix, weights: Array | None = None, center: bool = True) -> None:
        self.n, self.p = X.shape
        self.weights = np.full(self.n, 1 / self.n) if weights is None else weights / weights.sum()
        self.sparse, self.center = sp.issparse(X), center
        self.mean, self.sd = _moments(X, self.weights)
        self.usable = self.sd > 0
        self.shift = self.mean * center
        self.scale = np.where(self.usable, np.hypot(self.sd, self.mean - self.shift), 1.0)
        self._inverse = self.usable / self.scale
        self.index = np.arange(self.p)
        self._gram: Array | None = None
        self._known: tuple[Array, Array] | None = None

        # Products subtract the means afterwards, which loses digits if a mean dwarfs the spread.
        self.X, self._rest, self._formed = X, self.shift, False
        far = np.abs(self.shift) * self._inverse > (3 if self.sparse else 1000)
        if far.any():
            offset = (self.shift * far)[None]
            if self.sparse:
                offset = sp.csc_array(np.ones((self.n, 1))) @ sp.csc_array(offset)
            self.X = X - offset
            self._rest = _moments(self.X, self.weights)[0]

    def correlate(self, R: Array) -> Array:
        """Return Z' W R, for R of shape (n,) or (n, k)."""
        weighted = R.T * self.weights
        product = weighted @ self.X
        if not self._formed:
            product -= np.multiply.outer(weighted.sum(axis=-1), self._rest)
            product *= self._inverse
        return product.T

    def combine(self, beta: Array) -> Array:
        """Return Z beta, for beta of shape (p,) or (p, k)."""
        if self._formed:
            return self.X @ beta
        raw = beta.T * self._inverse
        return self.X @ raw.T - raw @ self._rest

    def subset(self, index: Array, previous: Self | None = None) -> Self:
        """Return some columns, in increasing order, reusing the Gram entries of ``previous``."""
        if len(index) == self.p:
            return self
        part = copy(self)
        part.p, part._gram = len(index), None
        for name in ("mean", "sd", "usable", "shift", "scale", "index", "_inverse", "_rest"):
            setattr(part, name, getattr(self, name)[index])
        if self.sparse:
            part.X = self.X[:, index]
        else:
            part.X, part._rest, part._inverse = (
                self.take(index),
                np.zeros(part.p),
                part.usable.astype(float),
            )
            part._formed = True
        source = self if self._gram is not None else previous
        if source is not None and source._gram is not None:
            part._known = source.index, source._gram
        return part

    def take(self, index: Array, spare_rows: int = 0) -> Array:
        """Return the chosen columns of Z, dense, with rows of zeros added if asked."""
        index = np.arange(self.p)[index]
        require_memory(8 * self.n * len(index), "A dense copy of the columns in use")
        X, where = self.X, index
        if self.sparse:
            X, where = X[:, index].toarray(), np.arange(len(index))
        out = np.zeros((self.n + spare_rows, len(index)), order="F")
        rows, ones = np.arange(self.n), np.ones(self.n)
        _gather(X, rows, where, self._rest[index], self._inverse[index], ones, out)
        return out

    def export(self, spare_rows: int = 0) -> Matrix:
        """Return a copy of Z; a sparse one keeps its ``uncentred_means``."""
        if not self.sparse:
            return self.take(np.arange(self.p), spare_rows)
        Z = self.X.copy()
        Z.data *= np.repeat(self._inverse, np.diff(Z.indptr))
        Z.resize(self.n + spare_rows, self.p)
        return Z

    def uncentred_means(self) -> Array:
        """Return what ``export`` has still to subtract from each column."""
        return self._rest * self._inverse * self.sparse

    def gram(self, index: Array, other: Array | None = None, weights: Array | None = None) -> Array:
        """Return Z[:, index]' W Z[:, other], by default with ``other = index`` and our weights."""
        index = np.arange(self.p)[index]
        right = index if other is None else np.arange(self.p)[other]
        if weights is None and self._gram is not None:
            return submatrix(self._gram, index, right)
        require_memory(24 * len(index) * len(right), "The Gram matrix of the columns in use")
        w = self.weights if weights is None else weights
        return (self._sparse_gram if self.sparse else self._dense_gram)(index, right, w)

    def whole_gram(self) -> Array:
        """Return the Gram matrix of all columns, and keep it."""
        if self._gram is None:
            everything = np.arange(self.p)
            old_index, old_gram = self._known or (np.array([-1]), np.empty(0))
            position = np.searchsorted(old_index, self.index).clip(max=len(old_index) - 1)
            new = np.flatnonzero(old_index[position] != self.index)
            if 2 * len(new) >= self.p:
                gram = self.gram(everything)
            else:
                require_memory(24 * self.p**2, "The Gram matrix of the columns in use")
                gram, fresh = submatrix(old_gram, position, position), self.gram(everything, new)
                gram[:, new], gram[new] = fresh, fresh.T
            self._gram, self._known = gram, None
        return self._gram

    def without(self, X: Matrix, rows: Array) -> Self:
        """Standardise the same X without some rows; a stored Gram matrix is downdated."""
        weights = self.weights.copy()
        weights[rows] = 0
        rest = type(self)(X, weights, self.center)
        shrink = np.where(rest.usable, rest.scale * self._inverse, np.inf)
        if self._gram is not None and weights.sum() * shrink.min() ** 2 > 0.01:
            removed = self.weights - weights
            moved = self.center * self.correlate(removed > 0) / weights.sum()
            gram = (self._gram - self.gram(np.arange(self.p), weights=removed)) / weights.sum()
            rest._gram = (gram - np.outer(moved, moved)) / np.outer(shrink, shrink)
        return rest

    def _dense_gram(self, left: Array, right: Array, weights: Array) -> Array:
        means = self._rest * self._inverse
        whole = right is left and np.array_equal(left, np.arange(self.p))
        if whole and weights.min() == weights.max() and np.abs(means).max() < 1:
            # Small means can be taken off afterwards, which spares a pass over X.
            raw = self.X.T @ self.X * weights[0] * self._inverse * self._inverse[:, None]
            return raw - np.outer(means, means * weights.sum())
        rows = np.flatnonzero(weights)
        step = max(_BLOCK // max(len(left), 1), 2048)

        def block(index: Array, part: Array) -> Array:
            out = np.empty((len(part), len(index)), order="F" if self.X.flags.fnc else "C")
            root = np.sqrt(weights[part])
            _gather(self.X, part, index, self._rest[index], self._inverse[index], root, out)
            return out

        gram = np.zeros((len(left), len(right)))
        for start in range(0, len(rows), step):
            part = rows[start : start + step]
            Z = block(left, part)
            gram += Z.T @ (Z if right is left else block(right, part))
        return gram

    def _sparse_gram(self, left: Array, right: Array, weights: Array) -> Array:
        Z, means = self.export(), self.uncentred_means()
        A = Z[:, left].tocsr()
        B = A if right is left else Z[:, right].tocsr()
        gram, a, b = np.zeros((len(left), len(right))), means[left], means[right]
        _add_products(gram, weights, (A.data, A.indices, A.indptr), (B.data, B.indices, B.indptr))
        gram -= np.column_stack([a, weights @ A]) @ [weights @ B - weights.sum() * b, b]
        return gram


def _moments(X: Matrix, weights: Array) -> tuple[Array, Array]:
    """Return weighted means and deviations; a deviation is zero exactly if a column is constant."""
    heaviest = int(weights.argmax())
    if sp.issparse(X):
        origin = X[[heaviest]].toarray()[0]
        first, second = _sparse_sums(X.data, X.indices, X.indptr, weights, origin)
    else:
        origin = np.array(X[heaviest])
        first, second = _dense_sums(X, weights, origin)
    return origin + first, np.sqrt(np.maximum(second - first**2, 0))


@kernel
def _dense_sums(X: Array, weights: Array, origin: Array) -> tuple[Array, Array]:
    """Return the weighted sums of X - origin and of its square, reading X in memory order."""
    n, p = X.shape
    first, second = np.zeros(p), np.zeros(p)
    if X.flags.c_contiguous:
        for i in range(n):
            for j in range(p if weights[i] > 0 else 0):
                gap = X[i, j] - origin[j]
                first[j] += weights[i] * gap
                second[j] += weights[i] * gap * gap
    else:
        for j in range(p):
            total = squares = 0.0
            for i in range(n):
                gap = X[i, j] - origin[j]
                total += weights[i] * gap
                squares += weights[i] * gap * gap
            first[j], second[j] = total, squares
    return first, second


@strict_kernel
def _sparse_sums(
    data: Array, rows: Array, starts: Array, weights: Array, origin: Array
) -> tuple[Array, Array]:
    first, second = np.zeros(len(origin)), np.zeros(len(origin))
    n_weighted = np.count_nonzero(weights)
    for j in range(len(origin)):
        unstored, seen = 1.0, 0
        for k in range(starts[j], starts[j + 1]):
            weight, gap = weights[rows[k]], data[k] - origin[j]
            first[j] += weight * gap
            second[j] += weight * gap * gap
            unstored -= weight
            seen += weight > 0
        if seen < n_weighted:
            first[j] -= unstored * origin[j]
            second[j] += unstored * origin[j] ** 2
    return first, second


@strict_kernel
def _add_products(out: Array, weights: Array, A: tuple[Array, ...], B: tuple[Array, ...]) -> None:
    """Add A' W B to a dense matrix, for CSR arrays given as (data, indices, indptr)."""
    (a, a_columns, a_starts), (b, b_columns, b_starts) = A, B
    for row in np.flatnonzero(weights):
        for k in range(a_starts[row], a_starts[row + 1]):
            value, i = weights[row] * a[k], a_columns[k]
            for m in range(b_starts[row], b_starts[row + 1]):
                out[i, b_columns[m]] += value * b[m]


@strict_kernel
def _gather(
    X: Array, rows: Array, index: Array, shift: Array, inverse: Array, root: Array, out: Array
) -> None:
    """Fill ``out[i, j]`` with the standardised ``X[rows[i], index[j]]``, times ``root[i]``."""
    rows, index = rows.view(np.uintp), index.view(np.uintp)  # spares a test for negative positions
    if out.flags.c_contiguous:
        for i, row in enumerate(rows):
            for j in range(len(index)):
                out[i, j] = (X[row, index[j]] - shift[j]) * inverse[j] * root[i]
        return
    tile = 16 if X.flags.c_contiguous else len(rows)
    for start in range(0, len(rows), tile):
        these, factor = rows[start : start + tile], root[start : start + tile]
        for j, column in enumerate(index):
            target = out[start : start + tile, j]
            for i in range(len(these)):
                target[i] = (X[these[i], column] - shift[j]) * inverse[j] * factor[i]
