"""The least lambda at which CLIME has a solution, without solving any column.

Column j's floor is the least size, max(|r| / width), of a residual r = target - A w. Any residual
bounds it from above, and any u with A' u = 0 bounds it from below, by u' target / sum(width * |u|).
Douglas and Rachford's splitting improves both, for many columns at once by matrix products. Only
the highest floor matters, so a column is dropped once it is known to lie below another.
"""

import math

import numpy as np
from scipy.linalg import qr

from ..table import Array
from .programme import Programme

_NULL, _CLEAR = 1e-12, 1e-8  # the rank is known if no direction of A has a size between these
_BLOCK = 512  # columns that are iterated together
_STEPS = 5  # between two readings of the bounds
_EFFORT = 30  # the readings that are allowed, for each column of a block
_PUSH, _RELAXATION = 0.2, 1.5  # these set only the speed


def raised_lambda(lp: Programme, lam: float) -> float:
    """Return ``lam``, unless it is proved infeasible; then a lambda that is feasible.

    That is the least with three digits, or a little more if the bounds were slow to meet.
    """
    A, width = lp.A[:, : len(lp.A)], lp.width
    Q, R, _ = qr(A, pivoting=True, check_finite=False)
    sizes = np.abs(R.diagonal() / R[0, 0])
    rank = int(np.count_nonzero(sizes > _CLEAR))
    if rank == len(A) or sizes[rank] > _NULL or width.max() > 1e6 * width.min():
        return lam  # every lambda is feasible, or rounding error could decide the matter
    aim = high = start = max(lam, _NULL)
    for first in range(0, len(A), _BLOCK):
        targets = np.eye(min(_BLOCK, len(A) - first), len(A), first) * width
        aim, unsettled = _tighten(_null_part(targets, Q, rank), Q, rank, width, aim)
        high = max(high, aim, unsettled)
    return lam if aim == start else min(round_up(high), 1.0)


def round_up(lam: float) -> float:
    """Round up to three significant digits, forgiving rounding error in the last."""
    unit = 10.0 ** (2 - math.floor(math.log10(lam)))
    return math.ceil(lam * unit * (1 - 1e-13)) / unit


def _tighten(gaps: Array, Q: Array, rank: int, width: Array, aim: float) -> tuple[float, float]:
    """Raise ``aim`` past each lower bound; return it, and any upper bound that stays above it.

    A row of ``gaps`` is the part of a target outside the range of A. The iteration seeks its
    largest multiple that the range can bring into the box |r| <= width.
    """
    highs = np.abs(gaps / width).max(axis=1)
    points = gaps / np.where(highs > 0, highs, 1)[:, None]
    effort = _EFFORT * max(len(gaps), 100)
    while effort > 0:
        left = highs > aim * (1 + 1e-10)
        gaps, points, highs = gaps[left], points[left], highs[left]
        if not len(gaps):
            return aim, 0.0
        effort -= max(len(gaps), 8)  # fewer take no less time
        squares = np.einsum("ij,ij->i", gaps, gaps)
        push = _PUSH * (width @ width) / (np.abs(gaps) @ width)
        for _ in range(_STEPS):
            boxed = np.minimum(np.maximum(points, -width), width)
            mirrored = 2 * boxed - points
            multiple = np.einsum("ij,ij->i", mirrored, gaps) / squares + push
            u = _null_part(mirrored, Q, rank) - multiple[:, None] * gaps
            residuals = mirrored - u
            points += _RELAXATION * (residuals - boxed)
        highs = np.minimum(highs, np.abs(residuals / width).max(axis=1) / np.abs(multiple))
        found = (push * squares / (np.abs(u) @ width)).max() * (1 - 1e-7)  # less any rounding error
        if found > aim:
            aim = round_up(found)
    return aim, highs.max()


def _null_part(rows: Array, Q: Array, rank: int) -> Array:
    """Remove the span of an orthogonal matrix's first columns, by way of its narrower part."""
    if 2 * rank < len(Q):
        return rows - rows @ Q[:, :rank] @ Q[:, :rank].T
    return rows @ Q[:, rank:] @ Q[:, rank:].T
