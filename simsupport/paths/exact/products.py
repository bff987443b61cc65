"""Products with chosen columns of a matrix, dense or sparse, in lanes.

A table has a line of numbers for each of K predictors. Coefficient v belongs to line ``v // count``
and to column ``v % count``. Lists of coefficients are in increasing order.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from ...compiled import inline_kernel, kernel, lean_kernel
from ...table import Array, Matrix
from .lanes import LANES, Lanes, lanes, same, zeros


class Vectors(NamedTuple):
    """``count`` columns of one ``length``: the rows of ``dense``, or the parts of a CSC array."""

    length: int
    count: int  # type: ignore[assignment]
    dense: Array
    data: Array
    rows: Array
    starts: Array


def vectors(X: Matrix) -> Vectors:
    """Describe the columns of X; unsigned positions spare the compiled loops a test."""
    if sp.issparse(X):
        parts = X.data, X.indices.astype(np.uint32), X.indptr.astype(np.uint64)
        return Vectors(X.shape[0], X.shape[1], np.empty((0, 0)), *parts)
    parts = np.empty(0), np.empty(0, np.uint32), np.empty(0, np.uint64)
    return Vectors(X.shape[0], X.shape[1], np.ascontiguousarray(X.T), *parts)


@kernel
def multiply_rows(A: Vectors, given: Array, transposed: bool) -> Array:
    """Return A, or its transpose, times each row of a table, in rows."""
    long, short, everything = zeros(1, A.length), zeros(1, A.count), np.arange(A.count)
    source, target = (long, short) if transposed else (short, long)
    out = np.empty((len(given), target.shape[1]))
    for first in range(0, len(given), LANES):
        used = min(LANES, len(given) - first)
        for i in range(source.shape[1]):
            for lane in range(LANES):
                source[0, i, lane] = given[np.uintp(first + min(lane, used - 1)), i]
        if transposed:
            gather(A, lanes(long), everything, lanes(short)[0])
        else:
            scatter(A, lanes(short)[0], everything, lanes(long))
        for lane in range(used):
            row = out[first + lane]
            for i in range(len(row)):
                row[i] = target[0, i, lane]
    return out


@lean_kernel
def scatter(A: Vectors, values: Lanes, chosen: Array, table: Lanes) -> None:
    """Fill each line with the sum of its chosen columns, each times its value."""
    dense, data, rows, starts, at = A.dense, A.data, A.rows, A.starts, 0
    for k in range(len(table)):
        line, base = table[k], k * A.count
        for i in range(A.length):
            line[i] = same(0.0)
        while len(dense) and at + 3 < len(chosen) and chosen[at + 3] < base + A.count:
            a, b, c, d = chosen[at], chosen[at + 1], chosen[at + 2], chosen[at + 3]
            s, t, u, v = values[a], values[b], values[c], values[d]
            e, f, g, h = dense[a - base], dense[b - base], dense[c - base], dense[d - base]
            for i in range(A.length):
                line[i] = line[i] + s * e[i] + t * f[i] + u * g[i] + v * h[i]
            at += 4
        while at < len(chosen) and chosen[at] < base + A.count:
            j, s = np.uintp(chosen[at] - base), values[chosen[at]]
            if len(dense):
                for i in range(A.length):
                    line[i] += s * dense[j, i]
            else:
                for entry in range(starts[j], starts[j + np.uintp(1)]):
                    line[rows[entry]] += s * data[entry]
            at += 1


@lean_kernel
def gather(A: Vectors, table: Lanes, chosen: Array, out: Lanes) -> None:
    """Set each chosen entry of ``out`` to the inner product of its column and its line."""
    dense, at = A.dense, 0
    for k in range(len(table)):
        line, base = table[k], k * A.count
        while len(dense) and at + 3 < len(chosen) and chosen[at + 3] < base + A.count:
            a, b, c, d = chosen[at], chosen[at + 1], chosen[at + 2], chosen[at + 3]
            e, f, g, h = dense[a - base], dense[b - base], dense[c - base], dense[d - base]
            s = t = u = v = same(0.0)
            for i in range(A.length):
                s += line[i] * e[i]
                t += line[i] * f[i]
                u += line[i] * g[i]
                v += line[i] * h[i]
            out[a], out[b], out[c], out[d] = s, t, u, v
            at += 4
        while at < len(chosen) and chosen[at] < base + A.count:
            out[chosen[at]] = inner(A, chosen[at] - base, line)
            at += 1


@inline_kernel
def inner(A: Vectors, j: int, line: Lanes) -> Lanes:
    """Return the inner product of one column and a line."""
    dense, data, rows, even, odd = A.dense, A.data, A.rows, same(0.0), same(0.0)
    if len(dense):
        for i in range(A.length):
            even, odd = odd, even + line[i] * dense[j, i]  # two sums need not wait for each other
    else:
        for entry in range(A.starts[j], A.starts[j + 1]):
            even, odd = odd, even + line[rows[entry]] * data[entry]
    return even + odd
