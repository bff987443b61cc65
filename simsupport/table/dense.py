"""Passes over a dense matrix of any stored type, with all arithmetic in float64.

A *compact* matrix is one stored in fewer than eight bytes a cell, such as int8 genotypes. numpy
would make a float64 copy of all of it for each product; these functions widen a cell as they read
it. A small matrix is left to numpy, since compiling a loop takes longer than thousands of passes.
"""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from ..compiled import kernel, lean_kernel, strict_kernel
from .types import Array, Matrix

SMALL = 2**15  # cells, up to which numpy is within microseconds of a compiled loop
BLOCK = 2**18  # cells formed at a time; 2 MiB as float64
_BAND, _TILE = 64, 4096  # rows and columns read together, so that running sums stay in the cache


def is_compact(X: Matrix) -> bool:
    """Tell whether a checked matrix is stored as something narrower than float64."""
    return bool(X.dtype != np.float64)


def spans(length: int, width: int, cells: int = BLOCK) -> Iterator[slice]:
    """Cut ``length`` lines of ``width`` cells each into runs of about ``cells`` cells."""
    step = max(cells // max(width, 1), 1)
    return (slice(start, start + step) for start in range(0, length, step))


def take_columns(X: Matrix, index: Array) -> Matrix:
    """Return ``X[:, index]`` in X's own type; by rows, ``take`` is several times faster."""
    return X[:, index] if sp.issparse(X) or X.flags.f_contiguous else X.take(index, axis=1)


def product(A: Matrix, B: Array) -> Array:
    """Return ``A @ B`` in float64, for a checked matrix A or its transpose, without copying A."""
    if not is_compact(A) or A.size <= BLOCK:
        return A @ np.asarray(B, dtype=float)
    if B.ndim == 1:
        return product(A, B[:, None])[:, 0]
    (m, n), k = A.shape, B.shape[1]
    if len(used := np.flatnonzero(B.any(axis=1))) < n / 32:  # as with a sparse fit's coefficients
        parts = (used[span] for span in spans(len(used), m, 16 * BLOCK))
        return sum((product(take_columns(A, part), B[part]) for part in parts), np.zeros((m, k)))
    if A.flags.c_contiguous:
        out = np.zeros((k, m + 3))
        _dot_rows(A, np.array(B.T, dtype=float, order="C"), out)
        return np.ascontiguousarray(out[:, :m]).T
    rows, out = np.pad(used, (0, -len(used) % 4)), np.zeros((k, m))
    factors = np.zeros((len(rows), k))
    factors[: len(used)] = B[used]
    _add_rows(A.T, rows, factors, out)
    return out.T


def moment_sums(X: Array, weights: Array, origin: Array) -> tuple[Array, Array]:
    """Return the weighted sums of each column of X - origin, and of its square."""
    if X.size <= SMALL:
        gaps = X - origin
        return weights @ gaps, weights @ np.square(gaps, out=gaps)
    first, second = np.zeros((2, X.shape[1]))
    if X.flags.c_contiguous:
        _moments_by_rows(X, np.flatnonzero(weights), weights, origin, first, second)
    else:
        _moments_by_columns(X.T, weights, origin, first, second)
    return first, second


def gather(
    X: Array, rows: Array, index: Array, terms: Array, root: Array | None, out: Array
) -> None:
    """Fill the corner of ``out`` with standardised cells of X, each row times its ``root``.

    With ``a, b, c = terms[:, j]``, cell (i, j) is ``(X[rows[i], index[j]] - a - b) * c``.
    """
    if X.size > SMALL:
        rows, index = rows.view(np.uintp), index.view(np.uintp)  # spares tests for negative ones
        _gather(X, rows, index, terms, np.ones(len(rows)) if root is None else root, out)
        return
    cells = take_columns(X, index)
    if not np.array_equal(rows, np.arange(len(X))):
        cells = take_columns(cells.T, rows).T
    cells = cells.astype(float, copy=False)
    if terms[0].any():
        cells -= terms[0]
    cells -= terms[1]
    cells *= terms[2]
    if root is not None:
        cells *= root[:, None]
    out[: len(rows), : len(index)] = cells


def centre(products: Array, sums: Array, shift: Array, inverse: Array) -> None:
    """Turn each row's products with X into those with (X - shift) * inverse, given its sum."""
    if products.size <= SMALL:
        products -= sums[:, None] * shift
        products *= inverse
    else:
        _centre(products, sums, shift, inverse)


@kernel
def _dot_rows(A: Array, V: Array, out: Array) -> None:
    """Add to ``out[k, i]`` the inner product of ``V[k]`` and ``A[i]``.

    Widening a cell costs more than multiplying it, so four rows meet three vectors at a time. The
    last row is repeated to make up its four, and ``out`` has room for the repeats.
    """
    m, n = A.shape
    threes = len(V) - len(V) % 3
    for band in range(0, m, _BAND):
        for start in range(0, n, _TILE):
            tile = slice(start, start + _TILE)
            for k in range(0, threes, 3):
                x, y, z = V[k, tile], V[k + 1, tile], V[k + 2, tile]
                for i in range(band, min(band + _BAND, m), 4):
                    a, b = A[i, tile], A[min(i + 1, m - 1), tile]
                    c, d = A[min(i + 2, m - 1), tile], A[min(i + 3, m - 1), tile]
                    ax = bx = cx = dx = ay = by = cy = dy = az = bz = cz = dz = 0.0
                    for j in range(len(x)):
                        ax, ay, az = ax + a[j] * x[j], ay + a[j] * y[j], az + a[j] * z[j]
                        bx, by, bz = bx + b[j] * x[j], by + b[j] * y[j], bz + b[j] * z[j]
                        cx, cy, cz = cx + c[j] * x[j], cy + c[j] * y[j], cz + c[j] * z[j]
                        dx, dy, dz = dx + d[j] * x[j], dy + d[j] * y[j], dz + d[j] * z[j]
                    _add_four(out[k], i, ax, bx, cx, dx)
                    _add_four(out[k + 1], i, ay, by, cy, dy)
                    _add_four(out[k + 2], i, az, bz, cz, dz)
        for k in range(threes, len(V)):
            x = V[k]
            for i in range(band, min(band + _BAND, m), 4):
                a, b, c, d = A[i], A[min(i + 1, m - 1)], A[min(i + 2, m - 1)], A[min(i + 3, m - 1)]
                ax = bx = cx = dx = 0.0
                for j in range(n):
                    ax, bx = ax + a[j] * x[j], bx + b[j] * x[j]
                    cx, dx = cx + c[j] * x[j], dx + d[j] * x[j]
                _add_four(out[k], i, ax, bx, cx, dx)


@lean_kernel
def _add_four(line: Array, i: int, a: float, b: float, c: float, d: float) -> None:
    line[i] += a
    line[i + 1] += b
    line[i + 2] += c
    line[i + 3] += d


@kernel
def _add_rows(A: Array, rows: Array, V: Array, out: Array) -> None:
    """Add to ``out[k]`` each ``A[rows[i]]`` times ``V[i, k]``; the rows come in fours."""
    threes = len(out) - len(out) % 3
    for band in range(0, len(rows), _BAND):
        for start in range(0, A.shape[1], _TILE):
            tile = slice(start, start + _TILE)
            for k in range(0, threes, 3):
                x, y, z = out[k, tile], out[k + 1, tile], out[k + 2, tile]
                for i in range(band, min(band + _BAND, len(rows)), 4):
                    a, b = A[rows[i], tile], A[rows[i + 1], tile]
                    c, d = A[rows[i + 2], tile], A[rows[i + 3], tile]
                    s, t, u = _four(V, i, k), _four(V, i, k + 1), _four(V, i, k + 2)
                    for j in range(len(x)):
                        e, f, g, h = a[j], b[j], c[j], d[j]
                        x[j] += s[0] * e + s[1] * f + s[2] * g + s[3] * h
                        y[j] += t[0] * e + t[1] * f + t[2] * g + t[3] * h
                        z[j] += u[0] * e + u[1] * f + u[2] * g + u[3] * h
        for k in range(threes, len(out)):
            x = out[k]
            for i in range(band, min(band + _BAND, len(rows)), 4):
                a, b, c, d = A[rows[i]], A[rows[i + 1]], A[rows[i + 2]], A[rows[i + 3]]
                s = _four(V, i, k)
                for j in range(len(x)):
                    x[j] += s[0] * a[j] + s[1] * b[j] + s[2] * c[j] + s[3] * d[j]


@lean_kernel
def _four(V: Array, i: int, k: int) -> tuple[float, float, float, float]:
    return V[i, k], V[i + 1, k], V[i + 2, k], V[i + 3, k]


@kernel
def _moments_by_rows(
    X: Array, rows: Array, weights: Array, origin: Array, first: Array, second: Array
) -> None:
    m = len(rows)
    for band in range(0, m, _BAND):
        for start in range(0, X.shape[1], _TILE):
            tile = np.uintp(start), np.uintp(min(start + _TILE, X.shape[1]))
            for i in range(band, min(band + _BAND, m), 2):
                a, b = rows[i], rows[min(i + 1, m - 1)]
                s, t = weights[a], weights[b] * (a != b)
                for j in range(tile[0], tile[1]):
                    u, v = X[a, j] - origin[j], X[b, j] - origin[j]
                    first[j] += s * u + t * v
                    second[j] += s * u * u + t * v * v


@kernel
def _moments_by_columns(
    columns: Array, weights: Array, origin: Array, first: Array, second: Array
) -> None:
    for j in range(len(columns)):
        total = squares = 0.0
        for i in range(len(weights)):
            gap = columns[j, i] - origin[j]
            total += weights[i] * gap
            squares += weights[i] * gap * gap
        first[j], second[j] = total, squares


@strict_kernel
def _gather(X: Array, rows: Array, index: Array, terms: Array, root: Array, out: Array) -> None:
    origin, rest, inverse = terms[0], terms[1], terms[2]
    if out.flags.c_contiguous:
        for i, row in enumerate(rows):
            for j in range(len(index)):
                out[i, j] = (X[row, index[j]] - origin[j] - rest[j]) * inverse[j] * root[i]
        return
    tile = 16 if X.flags.c_contiguous else len(rows)
    for start in range(0, len(rows), tile):
        these, factor = rows[start : start + tile], root[start : start + tile]
        for j, column in enumerate(index):
            target, a, b, c = out[start : start + tile, j], origin[j], rest[j], inverse[j]
            for i in range(len(these)):
                target[i] = (X[these[i], column] - a - b) * c * factor[i]


@kernel
def _centre(products: Array, sums: Array, shift: Array, inverse: Array) -> None:
    if products.flags.c_contiguous:
        for i in range(len(sums)):
            for j in range(len(shift)):
                products[i, j] = (products[i, j] - sums[i] * shift[j]) * inverse[j]
    else:
        for j in range(len(shift)):
            for i in range(len(sums)):
                products[i, j] = (products[i, j] - sums[i] * shift[j]) * inverse[j]
