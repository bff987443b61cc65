"""Products with chosen columns of a matrix, dense or sparse, for several lines of numbers at once.

Entry i of a list pairs column ``picks[i]`` with line ``lines[i]``. Entries come in groups of
``size``; four groups that use the same lines share each pass over a line.
"""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from ...compiled import kernel, lean_kernel
from ...table import Array, Matrix


class Vectors(NamedTuple):
    """Columns of one ``length``: the rows of ``dense``, or else the parts of a CSC array."""

    length: int
    dense: Array
    data: Array
    rows: Array
    starts: Array


def vectors(X: Matrix) -> Vectors:
    """Describe the columns of X; unsigned positions spare the compiled loops a test."""
    if sp.issparse(X):
        parts = X.data, X.indices.astype(np.uint32), X.indptr.astype(np.uint64)
        return Vectors(X.shape[0], np.empty((0, 0)), *parts)
    parts = np.empty(0), np.empty(0, np.uint32), np.empty(0, np.uint64)
    return Vectors(len(X), np.ascontiguousarray(X.T), *parts)


@kernel
def combine(A: Vectors, coefficients: Array) -> Array:
    """Return A times each row of coefficients, in rows."""
    table, picks = np.zeros((len(coefficients), A.length)), np.arange(coefficients.shape[1])
    for k in range(len(table)):
        scatter(A, coefficients[k], np.full(len(picks), k), picks, np.intp(1), table)
    return table


@kernel
def correlate(A: Vectors, table: Array) -> Array:
    """Return A' times each row of a table, in rows."""
    picks = np.arange(max(len(A.dense), len(A.starts) - 1))
    out = np.empty((len(table), len(picks)))
    for k in range(len(table)):
        gather(A, table, np.full(len(picks), k), picks, np.intp(1), out[k])
    return out


@lean_kernel
def scatter(
    A: Vectors, values: Array, lines: Array, picks: Array, size: int | np.intp, out: Array
) -> None:
    """Add each column, times its value, to its line."""
    dense, data, rows, starts, first = A.dense, A.data, A.rows, A.starts, 0
    while first < len(values):
        if (
            len(dense)
            and first + 3 * size < len(values)
            and lines[first] == lines[first + 3 * size]
        ):
            for e in range(first, first + size):
                a, b, c, d = picks[e], picks[e + size], picks[e + 2 * size], picks[e + 3 * size]
                s, t, u, v = values[e], values[e + size], values[e + 2 * size], values[e + 3 * size]
                line = out[lines[e]]
                for i in range(A.length if s or t or u or v else 0):
                    line[i] += s * dense[a, i] + t * dense[b, i] + u * dense[c, i] + v * dense[d, i]
            first += 4 * int(size)
            continue
        j, value, line = picks[first], values[first], out[lines[first]]
        if value != 0 and len(dense):
            for i in range(A.length):
                line[i] += value * dense[j, i]
        elif value != 0:
            for entry in range(starts[j], starts[j + 1]):
                line[rows[entry]] += value * data[entry]
        first += 1


@lean_kernel
def gather(
    A: Vectors, table: Array, lines: Array, picks: Array, size: int | np.intp, out: Array
) -> None:
    """Fill ``out`` with the inner product of each column and its line."""
    dense, data, rows, starts, first = A.dense, A.data, A.rows, A.starts, 0
    while first < len(out):
        if len(dense) and first + 3 * size < len(out) and lines[first] == lines[first + 3 * size]:
            for e in range(first, first + size):
                a, b, c, d = picks[e], picks[e + size], picks[e + 2 * size], picks[e + 3 * size]
                line, s, t, u, v = table[lines[e]], 0.0, 0.0, 0.0, 0.0
                for i in range(A.length):
                    s += line[i] * dense[a, i]
                    t += line[i] * dense[b, i]
                    u += line[i] * dense[c, i]
                    v += line[i] * dense[d, i]
                out[e], out[e + size], out[e + 2 * size], out[e + 3 * size] = s, t, u, v
            first += 4 * int(size)
            continue
        j, line, total = picks[first], table[lines[first]], 0.0
        if len(dense):
            for i in range(A.length):
                total += line[i] * dense[j, i]
        else:
            for entry in range(starts[j], starts[j + 1]):
                total += line[rows[entry]] * data[entry]
        out[first], first = total, first + 1
