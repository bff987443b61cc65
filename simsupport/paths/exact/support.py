"""The Newton system on the non-zero groups."""

from typing import NamedTuple

import numpy as np

from ...compiled import inner_kernel, lean_kernel
from ...table import Array
from .certificate import Terms
from .hessians import Hessian, multiply
from .lanes import Lanes, anywhere, clip, lanes, root, same, where


class Support(NamedTuple):
    """The ``groups`` that are not zero in some lane, and their ``variables``.

    Group g holds the coefficients g, g + ``count``, and so on. The other fields have an entry for
    every coefficient, of which only ``free`` means anything beyond the variables.
    """

    count: int  # type: ignore[assignment]
    groups: Array
    variables: Array
    units: Lanes  # a coefficient over its group's norm
    bends: Lanes  # the curvature of that norm's penalty, across the group's direction
    extra: Lanes  # the curvature in every direction, of the ridge and the damping
    free: Lanes  # 1, or 0 for a coefficient that rests on a bound or in a zero group


@inner_kernel
def support_of(
    H: Hessian, terms: Terms, lam: Lanes, x: Lanes, damping: Lanes, room: Lanes
) -> Support:
    """Describe the system at x, with this share of H's diagonal added, in four rows of room."""
    count, found, diagonal = len(x) // terms.group, 0, lanes(H.diagonal)
    variables, units, bends, extra, free = (
        np.empty(len(x), np.intp),
        room[0],
        room[1],
        room[2],
        room[3],
    )
    for g in range(count):
        total = same(0.0)
        for v in range(g, len(x), count):
            total += x[v] * x[v]
        if not anywhere(total):
            for v in range(g, len(x), count):
                free[v] = same(0.0)
            continue
        variables[found], found, inverse = g, found + 1, where(total, 1 / root(total), 0.0)
        for v in range(g, len(x), count):
            units[v], bends[v] = x[v] * inverse, lam * (terms.l1[g] * (terms.group > 1)) * inverse
            share = damping * where(lam * terms.l1[g], inverse / diagonal[v], 1 / terms.scale)
            extra[v] = lam * terms.l2[g] + clip(share, 0.0, 1.0) * diagonal[v]
            free[v] = (total > 0.0) * (x[v] > terms.lower[v]) * (x[v] < terms.upper[v])
    for i in range(found, found * terms.group):
        variables[i] = variables[i - found] + count
    return Support(
        count, variables[:found], variables[: found * terms.group], units, bends, extra, free
    )


@lean_kernel
def curve(H: Hessian, work: Lanes, S: Support, direction: Lanes, out: Lanes) -> None:
    """Fill the variables of ``out`` with the system times a direction."""
    multiply(H, work, S.variables, direction, S.variables, out)
    for v in S.variables:
        out[v] += S.extra[v] * direction[v]
    for g in S.groups[: len(S.groups) * (S.count < len(out))]:
        along = same(0.0)
        for v in range(g, len(out), S.count):
            along += S.units[v] * direction[v]
        for v in range(g, len(out), S.count):
            out[v] += S.bends[v] * (direction[v] - along * S.units[v])
