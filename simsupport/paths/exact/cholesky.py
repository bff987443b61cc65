"""A Cholesky factor R, with R'R = G, that gains and loses columns.

The factor of k columns is the upper triangle of ``R[:k, :k]``, in C order. Inner loops count in
unsigned integers, which lets numba vectorise them.
"""

import numpy as np

from ...compiled import assign, dot, inner_kernel, kernel
from ...table import Array


@inner_kernel
def forward(R: Array, k: int | np.intp, B: Array) -> None:
    """Overwrite the first k entries b of each row of B with the solution of R'u = b."""
    for i in range(k):
        inverse = 1 / R[i, i]
        for row in range(len(B)):
            B[row, i] = value = B[row, i] * inverse
            for j in range(np.uintp(i + 1), np.uintp(k)):
                B[row, j] -= value * R[i, j]


@inner_kernel
def backward(R: Array, b: Array) -> Array:
    """Return the solution of Rx = b."""
    x = np.empty(len(b))
    for i in range(len(b) - 1, -1, -1):
        total = 0.0
        for j in range(np.uintp(i + 1), np.uintp(len(b))):
            total += R[i, j] * x[j]
        x[i] = (b[i] - total) / R[i, i]
    return x


@kernel
def append(R: Array, G: Array, members: Array, k: int | np.intp, new: Array, floor: float) -> int:
    """Extend the factor of ``members[:k]`` by the columns ``new``, and return its size.

    A column is passed over if less than ``floor`` of its variance, for each member, is its own.
    """
    B = np.empty((len(new), k + len(new)))
    for row, j in enumerate(new):
        for q in range(k):
            B[row, q] = G[j, members[q]]
    forward(R, k, B)
    size = int(k)
    for row, j in enumerate(new):
        for q in range(k, size):
            B[row, q] = (G[j, members[q]] - dot(B[row, :q], B[q - k, :q])) / B[q - k, q]
        own = G[j, j] - dot(B[row, :size], B[row, :size])
        if own > floor * (size + 1) * G[j, j]:
            B[row, size], members[size] = np.sqrt(own), j
            assign(B[size - k], B[row])
            size += 1
    for i in range(size):
        for q in range(max(i, k), size):
            R[i, q] = B[q - k, i]
    return size


@inner_kernel
def delete(R: Array, k: int, column: int, u: Array) -> None:
    """Remove a column by Givens rotations; if R'u = b, that holds afterwards without b's entry."""
    spill, spill_u = R[column, column + 1 : k].copy(), u[column]
    for i in range(column):
        row = R[i, column:k]
        for j in range(len(row) - 1):
            row[j] = row[j + 1]
    for i in range(column, k - 1):
        above, below, rest = R[i, i : k - 1], R[i + 1, i + 1 : k], spill[i - column :]
        radius = np.sqrt(below[0] ** 2 + rest[0] ** 2)
        cosine, sine = below[0] / radius, rest[0] / radius
        for j in range(len(above)):
            above[j] = cosine * below[j] + sine * rest[j]
            rest[j] = cosine * rest[j] - sine * below[j]
        u[i], spill_u = cosine * u[i + 1] + sine * spill_u, cosine * spill_u - sine * u[i + 1]
