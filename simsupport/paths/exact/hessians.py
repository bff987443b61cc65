"""Second derivatives as something to multiply by: a matrix, or the rows that it sums."""

from typing import NamedTuple

import numpy as np

from ...compiled import inner_kernel, lean_kernel
from ...table import Array
from ...table.columns import Columns
from .products import Vectors, correlate, gather, scatter, vectors

_NONE = np.empty((0, 0))


class Hessian(NamedTuple):
    """H, for K predictors. Coefficient v belongs to line ``lines[v]`` and vector ``picks[v]``.

    If there are no ``weights``, the vectors are the rows of H, or of the one block that every
    predictor has. Otherwise they are the columns of Z, and H is summed over the rows with the
    ``weights`` and ``coupling`` of `Family.curvature`.
    """

    vectors: Vectors
    lines: Array
    picks: Array
    diagonal: Array
    weights: Array
    coupling: Array


def from_matrix(matrix: Array, size: int) -> Hessian:
    """Describe H, for this many coefficients, by its entries."""
    places = np.divmod(np.arange(size), len(matrix))
    return Hessian(vectors(matrix.T), *places, np.resize(matrix.diagonal(), size), _NONE, _NONE)


def from_rows(Z: Columns, predictors: int) -> Hessian:
    """Describe H by a formed Z; `weigh` gives it a curvature."""
    places = np.divmod(np.arange(predictors * Z.p), Z.p)
    return Hessian(vectors(Z.X), *places, np.empty(0), _NONE, _NONE)


def weigh(H: Hessian, squares: Vectors, weights: Array, coupling: Array | None) -> Hessian:
    """Return H with each row's curvature, given the squares of the entries of Z."""
    own = weights if coupling is None else weights - coupling**2
    diagonal = correlate(squares, own).ravel()
    coupling = _NONE if coupling is None else coupling
    return H._replace(diagonal=np.maximum(diagonal, 1e-300), weights=weights, coupling=coupling)


@inner_kernel
def workspace(H: Hessian) -> Array:
    """Return room for a line for each predictor, and one to spare."""
    return np.zeros((H.lines[-1] + 2, H.vectors.length))


@lean_kernel
def record(
    H: Hessian, work: Array, lines: Array, picks: Array, size: int | np.intp, values: Array
) -> None:
    """Fill ``work`` so that `read` gives H times the vector that has these entries."""
    for line in range(len(work)):
        for i in range(work.shape[1]):
            work[line, i] = 0.0
    scatter(H.vectors, values, lines, picks, size, work)
    weights, coupling, last = H.weights, H.coupling, len(work) - 1
    for k in range(len(coupling)):
        for i in range(work.shape[1]):
            work[last, i] += coupling[k, i] * work[k, i]
    for k in range(len(weights)):
        for i in range(work.shape[1]):
            work[k, i] *= weights[k, i]
    for k in range(len(coupling)):
        for i in range(work.shape[1]):
            work[k, i] -= coupling[k, i] * work[last, i]


@lean_kernel
def read(
    H: Hessian, work: Array, lines: Array, picks: Array, size: int | np.intp, out: Array
) -> None:
    """Fill ``out`` with these entries of the recorded product."""
    if len(H.weights):
        gather(H.vectors, work, lines, picks, size, out)
    else:
        for i in range(len(out)):
            out[i] = work[lines[i], picks[i]]


@lean_kernel
def amend(H: Hessian, work: Array, v: int, amount: float) -> None:
    """Add to entry v of the recorded vector."""
    A, k, j, weights, coupling = H.vectors, H.lines[v], H.picks[v], H.weights, H.coupling
    for line in range(len(coupling)) if len(coupling) else range(k, k + 1):
        own = amount * (line == k)
        if not len(weights):
            for i in range(A.length):
                work[k, i] += amount * A.dense[j, i]
        elif len(A.dense):
            for i in range(A.length):
                shared = coupling[k, i] * coupling[line, i] if len(coupling) else 0.0
                work[line, i] += A.dense[j, i] * (own * weights[k, i] - amount * shared)
        else:
            for entry in range(A.starts[j], A.starts[j + 1]):
                row = A.rows[entry]
                shared = coupling[k, row] * coupling[line, row] if len(coupling) else 0.0
                work[line, row] += A.data[entry] * (own * weights[k, row] - amount * shared)
