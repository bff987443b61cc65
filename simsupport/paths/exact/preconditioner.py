"""A cheap stand-in for the inverse of the Newton system, which conjugate gradients need.

It starts from each coefficient's own curvature. To that it adds the directions that are far
flatter than their coefficients: one in each group or column of classes, and the slow ones.
"""

from typing import NamedTuple

import numpy as np

from ...compiled import inner_kernel, lean_kernel
from ...table import Array
from .hessians import Hessian
from .lanes import Lanes, lanes, same, where, zeros
from .neighbours import factor_runs, solve_runs
from .products import Vectors, gather, scatter
from .support import Support


class Preconditioner(NamedTuple):
    """Inverse curvatures: ``across`` for each coefficient, and more for the flat directions."""

    across: Lanes
    along: Lanes  # for moving a column's classes as one; with groups, room
    runs: Lanes  # the factors for the groups' own directions
    columns: int  # that have classes
    slow: Vectors  # directions, on the support's variables alone
    weights: Lanes  # for each of those
    order: Array
    room: Lanes


@inner_kernel
def preconditioner(
    H: Hessian, S: Support, directions: Array, curvatures: Array, room: Lanes
) -> Preconditioner:
    """Build it in two rows of room, given slow directions and their shares of H's diagonal."""
    across, along, diagonal, m = room[0], room[1], lanes(H.diagonal), len(S.free)
    for g in S.groups:
        own = same(0.0)
        for v in range(g, m, S.count):
            own += (diagonal[v] + S.extra[v]) * (S.count / m)
        for v in range(g, m, S.count):
            across[v] = 1 / (own + S.bends[v])
        along[g] = own
    runs = factor_runs(H, S, along)

    # Moving only the free part of a flat direction costs what moving the rest would.
    columns = H.vectors.count if S.count > H.vectors.count else 0
    for j in range(columns):
        own = held = same(0.0)
        for v in range(j, m, columns):
            own += where(S.free[v], S.extra[v] + 1e-9 * diagonal[v], diagonal[v])
            held += S.free[v] == 0.0
        along[j] = (held > 0.0) / own
    count, size = len(directions), len(S.variables)
    dense, spare = np.empty((count, size)), lanes(zeros(3, max(count, size) * (count > 0)))
    for k in range(count):
        own = same(1e-300)
        for i, v in enumerate(S.variables):
            dense[k, i] = directions[k, v]
            cost = curvatures[k] * diagonal[v] + where(S.free[v], S.extra[v], diagonal[v])
            own += dense[k, i] ** 2 * cost
        spare[2, k] = 1 / own
    slow = Vectors(size, count, dense, H.vectors.data, H.vectors.rows, H.vectors.starts)
    return Preconditioner(across, along, runs, columns, slow, spare[2], np.arange(count), spare[:2])


@lean_kernel
def precondition(P: Preconditioner, S: Support, residual: Lanes, out: Lanes) -> None:
    """Fill the variables of ``out`` with a guess at the step that would cancel the residual."""
    for v in S.variables:
        out[v] = P.across[v] * residual[v]
    for i, g in enumerate(S.groups[: len(P.runs)]):
        P.along[i] = same(0.0)
        for v in range(g, len(out), S.count):
            P.along[i] += S.units[v] * residual[v]
        for v in range(g, len(out), S.count):
            out[v] -= P.across[v] * P.along[i] * S.units[v]
    solve_runs(P.runs, P.along)
    for i, g in enumerate(S.groups[: len(P.runs)]):
        for v in range(g, len(out), S.count):
            out[v] += P.along[i] * S.units[v]
    for j in range(P.columns):
        total = same(0.0)
        for v in range(j, len(out), P.columns):
            total += where(S.free[v], residual[v], 0.0)
        for v in range(j, len(out), P.columns):
            out[v] += total * P.along[j]
    if P.slow.count:
        table, amounts = P.room[:1], P.room[1]
        for i, v in enumerate(S.variables):
            table[0, i] = residual[v]
        gather(P.slow, table, P.order, amounts)
        for k in P.order:
            amounts[k] *= P.weights[k]
        scatter(P.slow, amounts, P.order, table)
        for i, v in enumerate(S.variables):
            out[v] += table[0, i]
