"""The standardised design Z = (X - shift) / scale, used without forming it."""

from copy import copy
from typing import Self, cast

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
    constants : bool
        Whether, without centring, a constant column other than zero is usable.

    Attributes
    ----------
    mean, sd : ndarray of shape (p,)
        Weighted means and standard deviations.
    shift, scale : ndarray of shape (p,)
        What Z subtracts from each column and then divides by.
    usable : ndarray of shape (p,)
        Whether a column varies, or is such a constant. Any other is zero in Z.
    index : ndarray of shape (p,)
        Each column's position in the X of the user.
    """

    def __init__(
        self, X: Matrix, weights: Array | None = None, center: bool = True, constants: bool = False
    ) -> None:
        self.n, self.p = X.shape
        self.weights = np.full(self.n, 1 / self.n) if weights is None else weights / weights.sum()
        self.sparse, self.center, self.constants = sp.issparse(X), center, constants
        self.mean, self.sd = _moments(X, self.weights)
        self.usable = (self.sd > 0) | (constants & (np.abs(self.mean) > 1e-150))
        self.shift = self.mean * center
        self.scale = np.where(self.usable, np.hypot(self.sd, self.mean - self.shift), 1.0)
        self._inverse = self.usable / self.scale
        self.index = np.arange(self.p)
        self._gram: Array | None = None
        self._known: tuple[Array, Array] | None = None
        self._by_rows: Matrix = None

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
            _centre(
                np.atleast_2d(product),
                np.atleast_1d(weighted.sum(axis=-1)),
                self._rest,
                self._inverse,
            )
        return product.T

    def combine(self, beta: Array) -> Array:
        """Return Z beta, for beta of shape (p,) or (p, k)."""
        if self._formed:
            return self.X @ beta if self.sparse else (beta.T @ self.X.T).T
        raw = beta.T * self._inverse
        return self.X @ raw.T - raw @ self._rest

    def subset(self, index: Array, previous: Self | None = None) -> Self:
        """Return some columns, in increasing order, reusing the Gram entries of ``previous``."""
        if len(index) == self.p:
            return self
        part = copy(self)
        part.p, part._gram, part._by_rows, part._known = len(index), None, None, None
        for name in ("mean", "sd", "usable", "shift", "scale", "index", "_inverse", "_rest"):
            setattr(part, name, getattr(self, name)[index])
        if self.sparse:
            part.X = self.X[:, index]
        else:
            part.X = self.take(index)
            part._rest = np.zeros(part.p)
            part._inverse = part.usable.astype(float)
            part._formed = True
        source = self if self._gram is not None else previous
        if source is not None and source._gram is not None and source.p:
            part._known = source.index, source._gram
        return part

    def take(self, index: Array) -> Array:
        """Return the chosen columns of Z, dense."""
        return self._dense(np.arange(self.n), np.arange(self.p)[index], (0, 0))

    def export(self, rows: Array, spare_rows: int, dense: bool) -> Matrix:
        """Copy some rows of Z, and add rows of zeros. A sparse Z keeps its ``uncentred_means``."""
        if dense:
            return self._dense(rows, np.arange(self.p), (spare_rows, 0))
        Z = self.X[rows] if len(rows) < self.n else self.X.copy()
        Z.data *= np.repeat(self._inverse, np.diff(Z.indptr))
        Z.resize(len(rows) + spare_rows, self.p)
        return Z

    def formed(self, ones: bool) -> Self:
        """Return Z as a matrix of its own, with a last column of ones if asked.

        Only its products are of use. A sparse Z keeps its ``uncentred_means``.
        """
        Z, rows = copy(self), np.arange(self.n)
        if self.sparse:
            Z.X = self.export(rows, 0, dense=False)
            if ones:
                X = Z.X
                parts = (
                    np.append(X.data, np.ones(self.n)),
                    np.append(X.indices, rows),
                    np.append(X.indptr, X.nnz + self.n),
                )
                Z.X = sp.csc_array(parts, shape=(self.n, self.p + 1))
        else:
            Z.X = self._dense(rows, np.arange(self.p), (0, int(ones)))
            Z.X[:, self.p :] = 1
        Z.p, Z._gram, Z._by_rows, Z._formed = self.p + ones, None, None, True
        Z._rest, Z._inverse = np.zeros(Z.p), np.ones(Z.p)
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
        if self._gram is None and self._known is None:
            self._gram = self.gram(np.arange(self.p))
        elif self._known is not None:
            everything, (old_index, old_gram) = np.arange(self.p), self._known
            position = np.searchsorted(old_index, self.index).clip(max=len(old_index) - 1)
            new = np.flatnonzero(old_index[position] != self.index)
            if 2 * len(new) >= self.p:
                gram = self.gram(everything)
            else:
                require_memory(24 * self.p**2, "The Gram matrix of the columns in use")
                gram, fresh = submatrix(old_gram, position, position), self.gram(everything, new)
                gram[:, new], gram[new] = fresh, fresh.T
            self._gram, self._known = gram, None
        return cast(Array, self._gram)

    def without(self, X: Matrix, rows: Array) -> Self:
        """Standardise the same X without some rows; a stored Gram matrix is downdated."""
        weights = self.weights.copy()
        weights[rows] = 0
        rest = type(self)(X, weights, self.center, self.constants)
        shrink = np.where(rest.usable, rest.scale * self._inverse, np.inf)
        if self._gram is not None and weights.sum() * shrink.min() ** 2 > 0.01:
            removed = self.weights - weights
            moved = self.center * self.correlate(removed > 0) / weights.sum()
            gram = (self._gram - self.gram(np.arange(self.p), weights=removed)) / weights.sum()
            rest._gram = (gram - np.outer(moved, moved)) / np.outer(shrink, shrink)
        return rest

    def _dense(self, rows: Array, index: Array, spare: tuple[int, int]) -> Array:
        require_memory(8 * len(rows) * len(index), "A dense copy of the columns in use")
        X, where = self.X, index
        if self.sparse:
            X, where = X[:, index].toarray(), np.arange(len(index))
        out = np.zeros((len(rows) + spare[0], len(index) + spare[1]), order="F")
        _gather(X, rows, where, self._rest[index], self._inverse[index], np.ones(len(rows)), out)
        return out

    def _dense_gram(self, left: Array, right: Array, weights: Array) -> Array:
        means = self._rest * self._inverse
        whole = right is left and np.array_equal(left, np.arange(self.p))
        if whole and weights.min() == weights.max() and np.abs(means).max(initial=0) < 1:
            # Small means can be taken off afterwards, which spares a pass over X.
            gram = self.X.T @ self.X
            gram *= weights[0] * self._inverse[:, None]
            _centre(gram, means * weights.sum(), self._rest, self._inverse)
            return gram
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
        if self._by_rows is None:
            self._by_rows = self.X.tocsr()
        places, A = np.full((2, self.p), -1), self._by_rows
        places[0, left], places[1, right] = np.arange(len(left)), np.arange(len(right))
        gram = np.zeros((len(left), len(right)))
        _add_products(gram, weights, A.data, A.indices, A.indptr, self._inverse, places)
        if (means := self.uncentred_means()).any():
            sums, a, b = weights @ self.X * self._inverse, means[left], means[right]
            gram -= np.column_stack([a, sums[left]]) @ [sums[right] - weights.sum() * b, b]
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
def _centre(product: Array, sums: Array, shift: Array, inverse: Array) -> None:
    """Turn each row's products with X into its products with Z, given that row's sum."""
    if product.flags.c_contiguous:
        for i in range(len(sums)):
            for j in range(len(shift)):
                product[i, j] = (product[i, j] - sums[i] * shift[j]) * inverse[j]
    else:
        for j in range(len(shift)):
            for i in range(len(sums)):
                product[i, j] = (product[i, j] - sums[i] * shift[j]) * inverse[j]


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
def _add_products(
    out: Array,
    weights: Array,
    data: Array,
    columns: Array,
    starts: Array,
    inverse: Array,
    places: Array,
) -> None:
    """Add each CSR row's weighted products to ``out``, at the ``places`` of its columns, if any."""
    values, targets = np.empty(out.shape[1]), np.empty(out.shape[1], np.uintp)
    for row in np.flatnonzero(weights):
        count = 0
        for k in range(starts[row], starts[row + 1]):
            place = places[1, columns[k]]
            if place >= 0:
                values[count], targets[count] = data[k] * inverse[columns[k]], place
                count += 1
        for k in range(starts[row], starts[row + 1] if count else 0):
            place = places[0, columns[k]]
            if place >= 0:
                value = weights[row] * data[k] * inverse[columns[k]]
                for m in range(count):
                    out[place, targets[m]] += value * values[m]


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
