"""Anderson's acceleration, which makes up for steps that use an old Hessian."""

import numpy as np

from ...compiled import assign, dot, kernel
from ...table import Array
from .certificate import Terms

DEPTH = 4  # the earlier steps that are remembered
_BOLDEST = 10.0  # steps; where the loss is flat, a mixture could go anywhere


@kernel
def accelerate(
    terms: Terms, points: Array, targets: Array, rows: Array, history: Array, counts: Array
) -> None:
    """Move each target to the mixture of its row's last few whose steps cancel best.

    ``history[row, age]`` holds an earlier target and its step, for ``counts[row]`` ages. A mixture
    that would change a sign, leave a bound, cross one or go far is not taken, and the row restarts.
    """
    m, lower, upper = points.shape[1], terms.lower, terms.upper
    moves, changes = np.empty((DEPTH, m)), np.empty((DEPTH, m))
    step, mixed = np.empty(m), np.empty(m)
    for i, row in enumerate(rows):
        target, past, known = targets[i], history[row], min(counts[row], DEPTH)
        for v in range(m):
            step[v], mixed[v] = target[v] - points[i, v], target[v]
        for age in range(known):  # least squares, by Gram and Schmidt, newest first
            slot = (counts[row] - 1 - age) % DEPTH
            for v in range(m):
                moves[age, v] = target[v] - past[slot, 0, v]
                changes[age, v] = step[v] - past[slot, 1, v]
            whole = dot(changes[age], changes[age])
            for earlier in range(age):
                share = dot(changes[age], changes[earlier])
                for v in range(m):
                    moves[age, v] -= share * moves[earlier, v]
                    changes[age, v] -= share * changes[earlier, v]
            own = dot(changes[age], changes[age])
            unit = 1 / np.sqrt(own) if own > 1e-16 * whole else 0.0
            share = dot(changes[age], step) * unit
            for v in range(m):
                moves[age, v] *= unit
                changes[age, v] *= unit
                mixed[v] -= share * moves[age, v]
        valid, leap = True, 0.0
        for v in range(m):
            leap += (mixed[v] - target[v]) ** 2
            inside = lower[v] < min(mixed[v], target[v]) and max(mixed[v], target[v]) < upper[v]
            valid &= mixed[v] == target[v] or (inside and mixed[v] * target[v] > 0)
        valid &= leap <= _BOLDEST**2 * dot(step, step)
        counts[row] *= valid
        assign(past[counts[row] % DEPTH, 0], target)
        assign(past[counts[row] % DEPTH, 1], step)
        counts[row] += 1
        if valid:
            assign(target, mixed)
