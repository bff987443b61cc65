"""Second derivatives as something to multiply by: a matrix, or the rows that it sums."""

from typing import NamedTuple

import numpy as np

from ...compiled import inner_kernel, kernel, lean_kernel
from ...table import Array
from ..families.base import Curvature
from .lanes import LANES, Lanes, lanes, same, to_lanes, zeros
from .products import Vectors, gather, inner, scatter, vectors

_NONE = np.empty((0, 0, LANES))
_NO_SETS = np.empty(0, np.uintp), np.empty((0, LANES))


class Hessian(NamedTuple):
    """H, for K predictors. The last axis of each array of numbers is for the lanes.

    If ``own`` is empty, the vectors are the rows of H, or of the one block that every predictor
    has. Otherwise they are the columns of Z, and the last four fields are those of a `Curvature`.
    """

    vectors: Vectors
    diagonal: Array
    excess: float  # the curvature of a group, moved as one, is at most this times its diagonal
    bound: Array  # weights for the rows that give at least H, with nothing shared
    own: Array
    shared: Array
    stages: Array
    strengths: Array

    def lane(self, which: int) -> "Hessian":
        """Return one lane's H in all of them."""
        names = "diagonal", "own", "shared", "strengths"
        return self._replace(
            **{name: getattr(self, name).take([which] * LANES, -1) for name in names}
        )


def from_matrix(matrix: Array, size: int) -> Hessian:
    """Describe H, for this many coefficients, by its entries."""
    diagonal = to_lanes(np.resize(matrix.diagonal(), (1, size)))
    excess = 2.0 if len(matrix) == size else 1.0
    return Hessian(vectors(matrix.T), diagonal, excess, _NONE, _NONE, _NONE, *_NO_SETS)


def from_rows(Z: Vectors, squares: Vectors, curvature: Curvature) -> Hessian:
    """Describe H by the columns of Z, the squares of their entries, and each row's curvature."""
    own = bound = to_lanes(curvature.own)
    shared = _NONE if curvature.shared is None else to_lanes(curvature.shared)
    sets, excess = _NO_SETS, 1.0
    if curvature.stages is not None and curvature.strengths is not None:
        sets = curvature.stages.view(np.uintp), to_lanes(curvature.strengths)
    elif len(shared):  # in each row of a draw's covariance, the diagonal balances the rest
        bound, excess = 2 * (own - shared**2), 2.0
    diagonal = np.maximum(_sums(squares, bound) / excess, 1e-300)
    return Hessian(Z, diagonal, excess, bound, own, shared, *sets)


@kernel
def _sums(A: Vectors, table: Array) -> Array:
    out = np.empty((len(table) * A.count, LANES))
    gather(A, lanes(table), np.arange(len(out)), lanes(out))
    return out


@inner_kernel
def workspace(H: Hessian) -> Lanes:
    """Return room for a line for each predictor, and one to spare."""
    return lanes(zeros(len(H.diagonal) // H.vectors.count + 1, H.vectors.length + 1))


@lean_kernel
def multiply(H: Hessian, work: Lanes, used: Array, x: Lanes, wanted: Array, out: Lanes) -> None:
    """Set the ``wanted`` entries of ``out`` to those of Hx, where x has only its ``used`` ones."""
    A, table, sums = H.vectors, work[:-1], work[-1]
    scatter(A, x, used, table)
    own, shared, stages, strengths = lanes(H.own), lanes(H.shared), H.stages, lanes(H.strengths)
    if not len(own):
        line = 0
        for v in wanted:
            while v >= (line + 1) * A.count:
                line += 1
            out[v] = table[line, v - line * A.count]
        return
    if len(stages):
        for t in range(len(strengths) + 1):
            sums[t] = same(0.0)
        for i in range(A.length):
            sums[stages[i]] += shared[0, i] * table[0, i]
        for t in range(1, len(strengths)):
            sums[t] += sums[t - 1]
        sums[len(strengths)] = same(0.0)
        for t in range(len(strengths) - 1, -1, -1):
            sums[t] = sums[t + 1] + strengths[t] * sums[t]
        for i in range(A.length):
            table[0, i] = own[0, i] * table[0, i] - shared[0, i] * sums[stages[i]]
    elif len(shared):
        for i in range(A.length):
            total = same(0.0)
            for k in range(len(own)):
                total += shared[k, i] * table[k, i]
            for k in range(len(own)):
                table[k, i] = own[k, i] * table[k, i] - shared[k, i] * total
    else:
        for k in range(len(own)):
            for i in range(A.length):
                table[k, i] *= own[k, i]
    gather(A, table, wanted, out)


@lean_kernel
def coupling(H: Hessian, j: int, k: int) -> Lanes:
    """Return the entry for two dense columns, in the block that every predictor has."""
    dense, total = H.vectors.dense, 0.0
    if not len(H.own):
        return same(dense[j, k])
    for i in range(dense.shape[1]):
        total += H.own[0, i, 0] * dense[j, i] * dense[k, i]
    return same(total)


@lean_kernel
def amend(H: Hessian, work: Lanes, v: int, amount: Lanes) -> None:
    """Record in ``work`` a move of one coefficient, for `effect`."""
    A, (k, j), bound = H.vectors, divmod(v, H.vectors.count), lanes(H.bound)
    line, dense, data, rows = work[k], A.dense, A.data, A.rows
    if not len(bound):
        for i in range(A.length):
            line[i] += amount * dense[j, i]
    elif len(dense):
        for i in range(A.length):
            line[i] += amount * dense[j, i] * bound[k, i]
    else:
        for entry in range(A.starts[j], A.starts[j + 1]):
            line[rows[entry]] += amount * data[entry] * bound[k, rows[entry]]


@lean_kernel
def effect(H: Hessian, work: Lanes, v: int) -> Lanes:
    """Return what the recorded moves take from one gradient, under the ``bound`` if H has one."""
    k, j = divmod(v, H.vectors.count)
    return inner(H.vectors, j, work[k]) if len(H.bound) else work[k, j]
