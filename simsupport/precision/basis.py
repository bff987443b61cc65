"""A basis of CLIME's programme, and the linear algebra that changes it.

A basis is k rows whose constraints are tight and k columns with non-zero w, each with a sign. Only
the k x k matrix in which they cross is inverted, so nothing here costs more than O(k p).
"""

from typing import Any, NamedTuple

import numpy as np

from ..compiled import inner_kernel, lean_kernel
from ..table import Array

# numba would compile a kernel once for each of Python's True and False.
AS_IS: Any = np.False_
TRANSPOSED: Any = np.True_


class Basis(NamedTuple):
    """Work space, of which the first k entries, or the leading k x k block, are in use."""

    rows: Array
    columns: Array
    matrix: Array  # A[rows][:, columns]
    inverse: Array
    small: Array  # three rows of scratch, for vectors indexed like the basis
    large: Array  # and two for vectors indexed like A
    row_signs: Array
    column_signs: Array
    w: Array
    u: Array
    direction: Array  # in which u moves: plus or minus the leaving row of the inverse
    slope: Array  # how w moves as lambda rises
    eta: Array  # the entering column, in terms of the basis
    overlap: Array  # the product of each row of the inverse with the leaving one
    level: Array  # A' u, in all p columns
    column_edges: Array  # the squared length of the direction that would mend each entry of w
    row_edges: Array  # the same for each of the p rows; infinite if it is tight
    excess: Array  # A w - target, in all p rows


def aligned(rows: int, p: int) -> Array:
    """Allocate rows of p or more that start on cache lines, and so are read fastest."""
    length = p + -p % 8
    memory = np.empty(rows * length + 8)
    return memory[-memory.ctypes.data % 64 // 8 :][: rows * length].reshape(rows, length)


def empty_basis(p: int) -> Basis:
    """Return work space for a p x p matrix; memory is committed only as the basis grows."""
    space = aligned(2 * p + 17, p)
    matrices = space[:p], space[p:-17], space[-17:-14], space[-14:-12]
    return Basis._make([*np.empty((2, p), np.int64), *matrices, *space[-12:]])


@lean_kernel
def add_row(A: Array, row: int, bound: float, basis: Basis, k: int) -> None:
    """Border the basis with a row, and with that row's slack (column -1), which must leave."""
    matrix, inverse, sign = basis.matrix, basis.inverse, -np.copysign(1.0, basis.excess[row])
    for q in range(k):
        matrix[k, q] = A[row, basis.columns[q]]
        matrix[q, k] = inverse[q, k] = 0.0
    multiply(inverse, k, matrix[k], inverse[k], TRANSPOSED)
    for t in range(k):
        inverse[k, t] *= -1.0
    matrix[k, k] = inverse[k, k] = 1.0
    basis.rows[k], basis.row_signs[k], basis.u[k] = row, sign, 0.0
    basis.columns[k], basis.column_signs[k] = -1, -sign
    basis.w[k] = -basis.excess[row] - sign * bound


@lean_kernel
def replace_column(
    At: Array,
    leaving: int,
    column: int,
    sign: float,
    released: int,
    step: float,
    basis: Basis,
    k: int,
) -> None:
    """Swap in a column of A, or a released row's slack, and carry w, u and the inverse along."""
    eta, pivot_row, value = basis.eta, basis.small[0], basis.w[leaving] / basis.eta[leaving]
    for t in range(k):
        basis.matrix[t, leaving] = At[column, basis.rows[t]] if column >= 0 else t == released
        pivot_row[t] = basis.inverse[leaving, t] / eta[leaving]
        basis.inverse[leaving, t] = 0.0
        basis.u[t] += step * basis.direction[t]
    eta[leaving], basis.w[leaving] = -1.0, 0.0  # so that the next loop puts in the new values
    for q in range(k):
        factor, line = eta[q], basis.inverse[q]
        for t in range(k):
            line[t] -= factor * pivot_row[t]
        basis.w[q] -= factor * value
    basis.columns[leaving], basis.column_signs[leaving] = column, sign


@lean_kernel
def remove(t: int, q: int, basis: Basis, last: int) -> None:
    """Drop row t and column q, which is its slack, by moving the last ones into their places."""
    for i in range(last + 1):
        basis.matrix[t, i], basis.inverse[q, i] = basis.matrix[last, i], basis.inverse[last, i]
    for i in range(last):
        basis.matrix[i, q], basis.inverse[i, t] = basis.matrix[i, last], basis.inverse[i, last]
    basis.rows[t], basis.row_signs[t] = basis.rows[last], basis.row_signs[last]
    basis.columns[q], basis.column_signs[q] = basis.columns[last], basis.column_signs[last]
    basis.u[t], basis.w[q] = basis.u[last], basis.w[last]
    basis.column_edges[q] = basis.column_edges[last]


@lean_kernel
def solve(basis: Basis, k: int, rhs: Array, x: Array, transposed: bool) -> None:
    """Solve with the basis matrix by iterative refinement, inverting it anew if that is slow."""
    residual, step = basis.small[1], basis.small[2]
    multiply(basis.inverse, k, rhs, x, transposed)
    for attempt in range(5):
        multiply(basis.matrix, k, x, residual, transposed)
        worst = 0.0
        for t in range(k):
            residual[t] = rhs[t] - residual[t]
            worst = max(worst, abs(residual[t]))
        if worst <= 1e-15 * norm(x, k):
            return
        if attempt == 1:
            _invert(basis.matrix, k, basis.inverse)
        multiply(basis.inverse, k, residual, step, transposed)
        for t in range(k):
            x[t] += step[t]


@inner_kernel
def _invert(matrix: Array, k: int, out: Array) -> None:
    inverse = np.linalg.inv(matrix[:k, :k])
    for q in range(k):
        for t in range(k):
            out[q, t] = inverse[q, t]


@lean_kernel
def multiply(M: Array, k: int, x: Array, out: Array, transposed: bool) -> None:
    """Multiply x by the leading k x k block of M, or by its transpose, four rows at a time."""
    for b in range(k):
        out[b] = 0.0
    for a in range(0, k, 4):
        a1, a2, a3 = _next_three(a, k)
        r0, r1, r2, r3 = M[a], M[a1], M[a2], M[a3]
        if transposed:
            x0, x1, x2, x3 = _four(x, a, k)
            for b in range(k):
                out[b] += x0 * r0[b] + x1 * r1[b] + x2 * r2[b] + x3 * r3[b]
        else:
            s0 = s1 = s2 = s3 = 0.0
            for b in range(k):
                s0, s1 = s0 + r0[b] * x[b], s1 + r1[b] * x[b]
                s2, s3 = s2 + r2[b] * x[b], s3 + r3[b] * x[b]
            out[a], out[a1], out[a2], out[a3] = s0, s1, s2, s3


@lean_kernel
def multiply_two(M: Array, k: int, x: Array, y: Array, left: Array, right: Array) -> None:
    """Multiply both x and y by the leading k x k block of M, in one pass."""
    for a in range(0, k, 4):
        a1, a2, a3 = _next_three(a, k)
        r0, r1, r2, r3 = M[a], M[a1], M[a2], M[a3]
        s0 = s1 = s2 = s3 = t0 = t1 = t2 = t3 = 0.0
        for b in range(k):
            v0, v1, v2, v3, f, g = r0[b], r1[b], r2[b], r3[b], x[b], y[b]
            s0, s1, s2, s3 = s0 + v0 * f, s1 + v1 * f, s2 + v2 * f, s3 + v3 * f
            t0, t1, t2, t3 = t0 + v0 * g, t1 + v1 * g, t2 + v2 * g, t3 + v3 * g
        left[a], left[a1], left[a2], left[a3] = s0, s1, s2, s3
        right[a], right[a1], right[a2], right[a3] = t0, t1, t2, t3


@lean_kernel
def combine(M: Array, index: Array, k: int, x: Array, out: Array) -> None:
    """Fill in x' M[index]."""
    for i in range(len(out)):
        out[i] = 0.0
    for t in range(0, k, 4):
        t1, t2, t3 = _next_three(t, k)
        r0, r1, r2, r3 = M[index[t]], M[index[t1]], M[index[t2]], M[index[t3]]
        a0, a1, a2, a3 = _four(x, t, k)
        for i in range(len(out)):
            out[i] += a0 * r0[i] + a1 * r1[i] + a2 * r2[i] + a3 * r3[i]


@lean_kernel
def combine_two(
    M: Array, index: Array, k: int, x: Array, y: Array, out: Array
) -> tuple[Array, Array]:
    """Return x' M[index] and y' M[index], from one pass over those rows."""
    left, right = out[0], out[1]
    for i in range(len(left)):
        left[i] = right[i] = 0.0
    for t in range(0, k, 4):  # four rows at a time halves the memory traffic
        t1, t2, t3 = _next_three(t, k)
        r0, r1, r2, r3 = M[index[t]], M[index[t1]], M[index[t2]], M[index[t3]]
        (a0, a1, a2, a3), (b0, b1, b2, b3) = _four(x, t, k), _four(y, t, k)
        for i in range(len(left)):
            v0, v1, v2, v3 = r0[i], r1[i], r2[i], r3[i]
            left[i] += a0 * v0 + a1 * v1 + a2 * v2 + a3 * v3
            right[i] += b0 * v0 + b1 * v1 + b2 * v2 + b3 * v3
    return left, right


@lean_kernel
def _next_three(t: int, k: int) -> tuple[int, int, int]:
    """Return the positions after t, with t itself for those from k on."""
    return t + (t + 1 < k), t + 2 * (t + 2 < k), t + 3 * (t + 3 < k)


@lean_kernel
def _four(x: Array, t: int, k: int) -> tuple[float, float, float, float]:
    """Return four entries from t on, with zeros from k on."""
    t1, t2, t3 = _next_three(t, k)
    return x[t], x[t1] * (t1 > t), x[t2] * (t2 > t), x[t3] * (t3 > t)


@lean_kernel
def norm(x: Array, k: int) -> float:
    """Return the l1 norm of the first k entries."""
    total = 0.0
    for t in range(k):
        total += abs(x[t])
    return total
