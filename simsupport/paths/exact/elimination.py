"""A sparse factor L D L' of the Newton system, for tables with few entries in a row.

A rare word or level shares rows with few others, so eliminating the rarest first adds few entries.
Such tables are also the slowest for conjugate gradients, which with this factor need a step or two.
"""

from typing import NamedTuple

import numpy as np

from ...compiled import inner_kernel, lean_kernel
from ...table import Array
from .hessians import Hessian
from .lanes import Lanes, anywhere, lanes, larger, same, zeros
from .losses import RowLoss
from .products import Vectors, vectors
from .support import Support

_MOST = 2**18  # entries of L, of 64 bytes each; beyond the cache, products were the faster


class Sparsity(NamedTuple):
    """The ``rows`` of a sparse Z, with their entries in the ``order`` of elimination."""

    rows: Vectors
    order: Array
    ledger: Array  # in products: the price of a factor when last asked, and the costliest solve


def sparsity(loss: RowLoss | None) -> Sparsity:
    """Describe a loss's Z. If there is none, or it is dense, no factor is worth its price."""
    if loss is None or not loss.Z.sparse:
        return Sparsity(vectors(np.empty((0, 0))), np.arange(0), np.array([np.inf, 0]))
    Z, pattern = loss.Z.X, loss.Z.X.astype(bool).astype(float)
    lengths = pattern.sum(axis=1)
    order = np.argsort(lengths @ pattern, kind="stable")
    rows, price = vectors(Z[:, order].T.tocsc()), lengths @ lengths / (Z.nnz + 1)
    rows = rows._replace(rows=order.astype(np.uint32)[rows.rows])
    return Sparsity(rows, order, np.array([price * loss.family.width, 0]))


class Factor(NamedTuple):
    """L by columns and the inverse of D, on the ``variables`` in their order of elimination."""

    variables: Array
    starts: Array
    rows: Array
    entries: Lanes
    pivots: Lanes
    room: Lanes


@inner_kernel
def eliminate(H: Hessian, S: Support, Z: Sparsity, worth: float) -> Factor:
    """Return the factor, or an empty one if it costs more products than it is ``worth``."""
    m, size, count = len(S.free), 0, H.vectors.count
    integers = np.full((7, m + 1), m)
    position, variables, starts, ends = integers[0], integers[1], integers[2], integers[3]
    tree = integers[4:]
    if Z.ledger[0] <= worth:
        for j in Z.order:
            for v in range(j, m, count):
                if anywhere(S.free[v]):
                    position[v], variables[size], ends[size], size = size, v, 0, size + 1
        Z.ledger[0] = _price(H, Z.rows, variables[:size], position, tree, ends, S.free[:0])
    size, starts[0] = size * (Z.ledger[0] <= worth), 0
    for i in range(size):
        starts[i + 1], ends[i] = starts[i] + ends[i], starts[i]
    room, stored = lanes(zeros(2, size)), starts[size]
    y, pivots = room[0], room[1]
    rows, entries = np.empty(stored, np.uint32), lanes(zeros(1, stored))[0]
    for i, v in enumerate(variables[:size]):
        first, _ = _row(H, Z.rows, v, position, tree, y)
        for u in range(v % S.count, v + 1, S.count):
            if position[u] < m:
                y[position[u]] += S.bends[v] * (int(u == v) - S.units[v] * S.units[u])
        whole = own = y[i] + S.extra[v] + 1e-300
        for q in tree[2, first:]:
            value, y[q] = y[q] * S.free[v], same(0.0)
            for at in range(np.uintp(starts[q]), np.uintp(ends[q])):
                y[rows[at]] -= entries[at] * value
            entry = value * pivots[q]
            rows[ends[q]], entries[ends[q]], ends[q] = i, entry, ends[q] + 1
            own -= entry * value
        y[i], pivots[i] = same(0.0), S.free[v] / larger(own, 1e-10 * whole)
    return Factor(variables[:size], starts, rows, entries, pivots, y)


@lean_kernel
def _price(
    H: Hessian, Z: Vectors, variables: Array, position: Array, tree: Array, counts: Array, no: Lanes
) -> float:
    """Count the entries in each column of L, and return its cost, by weights from timings."""
    A, stored, work = H.vectors, 0, 0.0
    product = 2.0 * len(H.own) * A.length
    for v in variables:
        first, read = _row(H, Z, v, position, tree, no)
        for q in tree[2, first:]:
            work, stored, counts[q] = work + counts[q] / 2 + 8, stored + 1, counts[q] + 1
        if stored > _MOST:
            return np.inf
        work += 3 * read
        product += 2.0 * (A.starts[v % A.count + 1] - A.starts[v % A.count]) + 12
    return 3 + work / product


@lean_kernel
def _row(H: Hessian, Z: Vectors, v: int, position: Array, tree: Array, y: Lanes) -> tuple[int, int]:
    """Add a row of H to y, unless that is empty, and find where the same row of L has entries.

    They are the ancestors of H's entries, in the tree whose parents are ``tree[0]``. Returns where
    they start in ``tree[2]``, each before its ancestors, and how many entries of Z were read.
    """
    A, own, shared, i, read = H.vectors, lanes(H.own), lanes(H.shared), position[v], 0
    parents, seen, stack, first = tree[0], tree[1], tree[2], tree.shape[1]
    (k, j), classes = divmod(v, A.count), len(shared) > 0 and not len(H.stages)
    seen[i] = i
    for entry in range(A.starts[j], A.starts[j + 1]):
        r = A.rows[entry]
        for other in range(len(own)):
            weight = own[k, r] * int(other == k)
            weight -= shared[k, r] * shared[other, r] if classes else same(0.0)
            weight *= A.data[entry]
            for at in range(Z.starts[r], Z.starts[r + 1]):
                q, depth, read = position[other * A.count + Z.rows[at]], 0, read + 1
                if q <= i and len(y):
                    y[q] += weight * Z.data[at]
                while q < i and seen[q] != i:
                    stack[depth], depth, seen[q], parents[q] = q, depth + 1, i, min(parents[q], i)
                    q = parents[q]
                for step in range(depth - 1, -1, -1):
                    stack[first - 1], first = stack[step], first - 1
                if Z.rows[at] == j:
                    break
    return first, read


@lean_kernel
def substitute(F: Factor, residual: Lanes, out: Lanes) -> None:
    """Fill the factor's variables of ``out`` with the step that cancels the residual."""
    y, rows, entries = F.room, F.rows, F.entries
    for i, v in enumerate(F.variables):
        y[i] = residual[v]
    for i in range(len(F.variables)):
        value = y[i]
        for at in range(np.uintp(F.starts[i]), np.uintp(F.starts[i + 1])):
            y[rows[at]] -= entries[at] * value
    for i in range(len(F.variables) - 1, -1, -1):
        value = y[i] * F.pivots[i]
        for at in range(np.uintp(F.starts[i]), np.uintp(F.starts[i + 1])):
            value -= entries[at] * y[rows[at]]
        y[i] = out[F.variables[i]] = value
