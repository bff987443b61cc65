"""One sweep of coordinate descent, by groups: it settles which of them are zero."""

import numpy as np

from ...compiled import lean_kernel
from ...table import Array
from .certificate import Terms
from .hessians import Hessian, amend, read


@lean_kernel
def sweep(
    H: Hessian,
    terms: Terms,
    lam: float,
    work: Array,
    slope: Array,
    x: Array,
    forces: Array,
    allowed: Array,
    aim: Array,
) -> bool:
    """Lower the objective over each group that is active or pulled; return if any changed sides."""
    size, changed = terms.group, False
    count = len(x) // size
    # A row's curvature across coupled predictors is at most twice its largest diagonal entry.
    coupled = size > 1 and (len(H.coupling) > 0 or len(work) == 2)
    for g in range(count):
        active, pulled, curve = False, False, 0.0
        for v in range(g, len(x), count):
            active, pulled = active or x[v] != 0, pulled or forces[v] != 0
            curve = max(curve, H.diagonal[v] * (1 + coupled))
        if not (active or pulled):
            continue
        for k in range(size):
            v = g + k * count
            read(H, work, H.lines[v : v + 1], H.picks[v : v + 1], np.intp(1), aim[k : k + 1])
            force = slope[v] - aim[k] + curve * x[v]
            aim[k] = 0.0 if (terms.upper[v] if force > 0 else terms.lower[v]) == 0 else force
        tie = allowed[g] * (0.01 if active else 0.5)
        share = _shrinkage(terms, lam, g, aim, curve + lam * terms.l2[g], tie)
        changed |= active != (share > 0) or (size == 1 and aim[0] * x[g] < 0 < terms.l1[g])
        for k in range(size):
            v = g + k * count
            new = min(max(share * aim[k], terms.lower[v]), terms.upper[v])
            if new != x[v]:
                amend(H, work, v, new - x[v])
                x[v] = new
    return changed


@lean_kernel
def _shrinkage(terms: Terms, lam: float, g: int, aim: Array, curve: float, tie: float) -> float:
    """Return the t for which t * aim, cut to the bounds, minimises one group's own problem."""
    bound, lower, upper, total = lam * terms.l1[g], terms.lower[g], terms.upper[g], 0.0
    for force in aim:
        total += force**2
    if np.sqrt(total) - bound <= tie:
        return 0.0
    low, high, cut = 0.0, (1 - bound / np.sqrt(total)) / curve, False
    for force in aim:
        cut |= not lower <= high * force <= upper
    for _ in range(60 if cut and len(aim) > 1 else 0):
        middle, total = (low + high) / 2, 0.0
        for force in aim:
            total += min(max(middle * force, lower), upper) ** 2
        if middle * (curve + bound / np.sqrt(total)) > 1:
            high = middle
        else:
            low = middle
    return high
