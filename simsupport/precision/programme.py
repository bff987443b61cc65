"""CLIME's linear programme, scaled so that one set of tolerances suits every matrix.

For column j it is: minimise sum(cost * |w|) subject to |A w - target| <= lambda * width, where the
target is ``width[j]`` in row j and zero elsewhere. Its dual keeps |A' u| <= cost.
"""

from typing import NamedTuple

import numpy as np

from ..compiled import strict_kernel
from ..table import Array
from .basis import aligned


class Programme(NamedTuple):
    """What the programmes of all columns share."""

    A: Array  # its rows may be padded with zeros
    At: Array  # its transpose, likewise
    cost: Array
    width: Array
    pace: Array  # how fast each bound closes as lambda falls: the width, perturbed to break ties
    unit: Array  # times w, the solution in the units of the given matrix


def scaled_programme(A: Array) -> Programme:
    """Set up the programmes for a square matrix, which is left as it is."""
    p, scaled = len(A), _padded(A)
    width, unit = _equilibrate(scaled[:, :p])
    # If one copy can serve as both, twice as much of it stays in the processor's cache.
    transposed = scaled if _is_symmetric(scaled) else _padded(scaled[:, :p].T)
    # Changes in the tenth digit break every tie, so that pivots neither cycle nor stall.
    jitter = 1 + 1e-10 * np.random.default_rng(0).random((2, p))
    return Programme(scaled, transposed, unit * np.sort(jitter[0]), width, width * jitter[1], unit)


def _padded(A: Array) -> Array:
    copy = aligned(*A.shape)
    copy[:, : len(A)], copy[:, len(A) :] = A, 0
    return copy


def _equilibrate(A: Array) -> tuple[Array, Array]:
    """Scale rows and columns in place by powers of two, until each peaks near 1 (Ruiz)."""
    rows, columns = np.ones(len(A)), np.ones(len(A))
    for _ in range(20):
        largest = np.array([np.maximum(A.max(axis), -A.min(axis)) for axis in (1, 0)])
        steps = np.ldexp(1.0, -(np.frexp(largest)[1] // 2))
        if (steps == 1).all():
            break
        A *= steps[0][:, None]
        A *= steps[1]
        rows, columns = rows * steps[0], columns * steps[1]
    return rows, columns


@strict_kernel
def _is_symmetric(A: Array) -> bool:
    """Forgive the last bit or two, in which ``np.corrcoef`` is not symmetric."""
    for i in range(len(A)):
        for j in range(i):
            if abs(A[i, j] - A[j, i]) > 5e-16 * abs(A[i, j]):
                return False
    return True
