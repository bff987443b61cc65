"""The standardised design Z = (X - shift) / scale, used without forming it."""

from copy import copy
from typing import Self, cast

import numpy as np
import scipy.sparse as sp

from ..compiled import submatrix
from .dense import (
    BLOCK,
    SMALL,
    centre,
    gather,
    is_compact,
    moment_sums,
    product,
    spans,
    take_columns,
)
from .memory import require_memory
from .sparse import add_products, sparse_moment_sums
from .types import Array, Matrix

_MOST = 0.8  # of the columns; for so many, a pass over all of X is better than a copy
_PER_COLUMN = "mean", "sd", "usable", "shift", "scale", "index", "_inverse", "_origin", "_rest"


class Columns:
    """Columns of X, centred if asked and scaled to a weighted mean square of one.

    Parameters
    ----------
    X : ndarray or scipy.sparse.csc_array of shape (n, p)
        Checked predictors. A dense X may be compact, such as int8 or float32; every result is
        float64, and the same as for a float64 copy.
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
        origin, beyond, self.sd = _moments(X, self.weights)
        self.mean = origin + beyond
        self.usable = (self.sd > 0) | (constants & (np.abs(self.mean) > 1e-150))
        self.shift = self.mean * center
        self.scale = np.where(self.usable, np.hypot(self.sd, self.mean - self.shift), 1.0)
        self._inverse = self.usable / self.scale
        self.index = np.arange(self.p)
        self._gram: Array | None = None
        self._known: tuple[Array, Array] | None = None
        self._by_rows: Matrix = None
        self._places: Array | None = None  # of our columns in self.X, if that has others too

        # Products subtract the means afterwards, which loses digits if a mean dwarfs the spread.
        # Such a far column has an origin taken off first: as it is read, or once in a copy of X.
        self.X, self._formed = X, False
        far = np.abs(self.shift) * self._inverse > (3 if self.sparse else 1000)
        self._origin, self._rest = origin * far, np.where(far, beyond, self.shift)
        if self.sparse and far.any():
            self.X = X - sp.csc_array(np.ones((self.n, 1))) @ sp.csc_array([self.shift * far])
            origin, beyond, _ = _moments(self.X, self.weights)
            self._origin, self._rest = np.zeros(self.p), origin + beyond
        elif not is_compact(X) and 4 * np.count_nonzero(far) > self.p:
            require_memory(X.nbytes, "A centred copy of X")
            self.X, self._origin = X - self._origin, np.zeros(self.p)
        self._far = np.flatnonzero(self._origin)

    def correlate(self, R: Array) -> Array:
        """Return Z' W R, for R of shape (n,) or (n, k)."""
        weighted = R.T * self.weights
        if self._formed:
            return (weighted @ self.X).T
        out = product(self.X.T, weighted.T).T if is_compact(self.X) else weighted @ self.X
        if self._places is not None:
            out = out.take(self._places, axis=-1)
        centre(np.atleast_2d(out), np.atleast_1d(weighted.sum(axis=-1)), self._rest, self._inverse)
        for span in spans(len(self._far), self.n):
            out[..., self._far[span]] = weighted @ self.take(self._far[span])
        return out.T

    def combine(self, beta: Array) -> Array:
        """Return Z beta, for beta of shape (p,) or (p, k)."""
        if self._formed:
            return self.X @ beta if self.sparse else (beta.T @ self.X.T).T
        raw = (beta.T * self._inverse).T
        raw[self._far] = 0
        spread = raw
        if self._places is not None:
            spread = np.zeros((self.X.shape[1], *raw.shape[1:]))
            spread[self._places] = raw
        out = product(self.X, spread) - self._rest @ raw
        for span in spans(len(self._far), self.n):
            out += self.take(self._far[span]) @ beta[self._far[span]]
        return out

    def subset(self, index: Array, previous: Self | None = None) -> Self:
        """Return some columns, in increasing order, reusing the Gram entries of ``previous``.

        Few columns are formed in float64, for speed. Many columns of a compact X stay compact, and
        most of the columns of a large X, as when a constant one is dropped, are not copied at all.
        """
        if len(index) == self.p:
            return self
        part = copy(self)
        part.p, part._gram, part._by_rows, part._known = len(index), None, None, None
        for name in _PER_COLUMN:
            setattr(part, name, getattr(self, name)[index])
        places, cells = self._place(index), self.n * len(index)
        if self.sparse:
            part.X = self.X[:, index]
        elif cells > BLOCK and len(index) >= _MOST * self.X.shape[1]:
            part._places, part._formed = places, False
        elif is_compact(self.X) and cells > max(4 * BLOCK, self.X.nbytes // 128):
            require_memory(cells * self.X.itemsize, "A copy of the columns in use")
            part.X, part._places = take_columns(self.X, places), None
        else:
            part._hold(self.take(index), part.usable.astype(float))
        part._far = np.flatnonzero(part._origin)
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
        Z.p, Z._gram, Z._by_rows = self.p + ones, None, None
        Z._hold(Z.X, np.ones(Z.p))
        return Z

    def uncentred_means(self) -> Array:
        """Return what ``export`` has still to subtract from each column."""
        return self._rest * self._inverse * self.sparse

    def gram(self, index: Array, other: Array | None = None, weights: Array | None = None) -> Array:
        """Return Z[:, index]' W Z[:, other], by default with ``other = index`` and our weights."""
        index = np.arange(self.p)[index]
        right = index if other is None else np.arange(self.p)[other]
        if weights is None and self._gram is not None:
            return _entries(self._gram, index, right)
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
                gram, fresh = _entries(old_gram, position, position), self.gram(everything, new)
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

    def _hold(self, Z: Matrix, inverse: Array) -> None:
        """Replace X by columns that are standardised already."""
        self.X, self._inverse, self._places, self._formed = Z, inverse, None, True
        self._origin, self._rest, self._far = np.zeros(self.p), np.zeros(self.p), np.arange(0)

    def _place(self, index: Array) -> Array:
        return index if self._places is None else self._places[index]

    def _terms(self, index: Array) -> Array:
        return np.array([self._origin[index], self._rest[index], self._inverse[index]])

    def _dense(self, rows: Array, index: Array, spare: tuple[int, int]) -> Array:
        require_memory(8 * len(rows) * len(index), "A dense copy of the columns in use")
        X, places = self.X, self._place(index)
        if self.sparse:
            X, places = X[:, index].toarray(), np.arange(len(index))
        out = np.zeros((len(rows) + spare[0], len(index) + spare[1]), order="F")
        gather(X, rows, places, self._terms(index), None, out)
        return out

    def _dense_gram(self, left: Array, right: Array, weights: Array) -> Array:
        X, (origin, rest, inverse) = self.X, self._terms(left)
        most = right is left and len(left) >= _MOST * X.shape[1] and not is_compact(X)
        small = not origin.any() and np.abs(rest * inverse).max(initial=0) < 1
        if most and small and weights.min() == weights.max():
            # Small means can be taken off afterwards, which spares a pass over X.
            gram, places = X.T @ X, self._place(left)
            if not np.array_equal(places, np.arange(len(gram))):
                gram = _entries(gram, places, places)
            gram *= weights[0] * inverse[:, None]
            centre(gram, rest * inverse * weights.sum(), rest, inverse)
            return gram

        def block(index: Array, part: Array) -> Array:
            out = np.empty((len(part), len(index)), order="F" if X.flags.fnc else "C")
            gather(X, part, self._place(index), self._terms(index), np.sqrt(weights[part]), out)
            return out

        rows, gram = np.flatnonzero(weights), np.zeros((len(left), len(right)))
        step = max(2 * BLOCK // max(len(left), len(right), 1), 2048)
        for start in range(0, len(rows), step):
            part = rows[start : start + step]
            if right is left:
                Z = block(left, part)
                gram += Z.T @ Z
                continue
            # The longer side may be all of a wide X, so it is formed a few columns at a time.
            long, short, out = (
                (left, right, gram) if len(left) > len(right) else (right, left, gram.T)
            )
            Z = block(short, part)
            for span in spans(len(long), len(part), 8 * BLOCK):
                out[span] += block(long[span], part).T @ Z
        return gram

    def _sparse_gram(self, left: Array, right: Array, weights: Array) -> Array:
        if self._by_rows is None:
            self._by_rows = self.X.tocsr()
        places, A = np.full((2, self.p), -1), self._by_rows
        places[0, left], places[1, right] = np.arange(len(left)), np.arange(len(right))
        gram = np.zeros((len(left), len(right)))
        add_products(gram, weights, A.data, A.indices, A.indptr, self._inverse, places)
        if (means := self.uncentred_means()).any():
            sums, a, b = weights @ self.X * self._inverse, means[left], means[right]
            gram -= np.column_stack([a, sums[left]]) @ [sums[right] - weights.sum() * b, b]
        return gram


def _moments(X: Matrix, weights: Array) -> tuple[Array, Array, Array]:
    """Return a row of X, the weighted means less that row, and the weighted deviations.

    Measured from a row of its own, a column's deviation is zero exactly if it is constant.
    """
    heaviest = int(weights.argmax())
    if sp.issparse(X):
        origin = X[[heaviest]].toarray()[0]
        first, second = sparse_moment_sums(X.data, X.indices, X.indptr, weights, origin)
    else:
        origin = X[heaviest].astype(float)
        first, second = moment_sums(X, weights, origin)
    return origin, first, np.sqrt(np.maximum(second - first**2, 0))


def _entries(G: Array, rows: Array, columns: Array) -> Array:
    return submatrix(G, rows, columns) if G.size > SMALL else G.take(rows, 0).take(columns, 1)
