"""Slow directions: the few combinations of coefficients that barely change the fit.

A factor's levels add up to the intercept, so once nearly all are in use there is one for each
factor. Conjugate gradients spend most of their products on finding these, and forget them at every
restart. So they are read off a long run, as in Lanczos's method, and kept for the later ones.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import eigh_tridiagonal

from ...compiled import kernel
from ...table import Array
from .certificate import Terms
from .hessians import Hessian, workspace
from .lanes import LANES, lanes, same, to_lanes, zeros
from .support import curve, support_of

_SLOW = 0.1  # a slow direction's curvature, at most, over that of its coefficients one by one
_FLATTEST = 1e-6
_NEW, _MOST = 12, 32  # directions taken from one run, and kept in all
_CROWDED = 0.6  # coefficients for each row, beyond which slow directions are too many to list
_CHEAP = 50_000  # a product's cost in dense entries, below which reading a run does not pay
_SHORTEST, _LONGEST = 20, 200  # products of a run that are worth reading, and that are recorded


class Slow(NamedTuple):
    """Known directions for a solve, and room to record its longest run and the one in hand."""

    directions: Array  # (k, m)
    curvatures: Array  # (k,)
    lane: int  # the one recorded
    residuals: Array  # (2, products, m), preconditioned
    sums: Array  # (2, products, 2): each residual's squared norm, and each step's curvature
    lengths: Array  # (2,)


class SlowDirections:
    """The slow directions found so far on a path, on the coefficients named by ``keys``."""

    def __init__(self) -> None:
        self.keys, self.directions, self.curvatures = np.empty(0), np.empty((0, 0)), np.empty(0)

    def move_to(self, keys: Array) -> None:
        """Restate them for another working set."""
        directions = np.zeros((len(self.directions), len(keys)))
        if len(directions):
            _, old, new = np.intersect1d(self.keys, keys, return_indices=True)
            directions[:, new] = self.directions[:, old]
        self.keys, self.directions = keys, directions

    def lend(self, lane: int) -> Slow:
        """Return what a solve needs."""
        record = np.empty((2, _LONGEST, len(self.keys)), np.float32), np.empty((2, _LONGEST, 2))
        return Slow(self.directions, self.curvatures, lane, *record, np.zeros(2, np.intp))

    def learn(self, slow: Slow, H: Hessian, terms: Terms, lambdas: Array, points: Array) -> None:
        """Keep the slowest mixtures of the known directions and those that a solve has met."""
        # Only sparse entries count: correlated dense columns have too many slow directions to list.
        size, cost = np.count_nonzero(points[:, slow.lane]), 6 * len(H.own) * len(H.vectors.data)
        if len(H.own) and size > _CROWDED * H.own[..., 0].size:
            self.directions, self.curvatures = self.directions[:0], self.curvatures[:0]
        elif slow.lengths.max() >= _SHORTEST and cost > _CHEAP and len(met := _met(slow)):
            lam, x = (values.take([slow.lane] * LANES, -1) for values in (lambdas[None], points))
            directions = np.vstack([self.directions, met])
            curvatures, directions = _untangle(H.lane(slow.lane), terms, lam, x, directions)
            # To apply one takes two dense products, which must stay a small part of one by H.
            kept = np.flatnonzero(curvatures < _SLOW)[: min(cost // (8 * size + 1), _MOST)]
            self.directions = directions[kept]
            self.curvatures = np.maximum(curvatures[kept], _FLATTEST)


def _met(slow: Slow) -> Array:
    """Return the slow directions of the longest run; H is tridiagonal on its residuals."""
    run, length = slow.lengths.argmax(), slow.lengths.max()
    norms, curvatures = slow.sums[run, :length].T
    rates, shares = curvatures / norms, norms[1:] / norms[:-1]
    main, beside = rates + np.append(0, shares * rates[:-1]), -np.sqrt(shares) * rates[:-1]
    values, mixtures = eigh_tridiagonal(main, beside, select="i", select_range=(0, _NEW - 1))
    return mixtures[:, values < _SLOW].T.astype(np.float32) @ slow.residuals[run, :length]


def _untangle(
    H: Hessian, terms: Terms, lam: Array, x: Array, directions: Array
) -> tuple[Array, Array]:
    """Return the system's eigenvalues and eigenvectors in their span, relative to H's diagonal."""
    table = np.array(
        [to_lanes(directions[k : k + LANES]) for k in range(0, len(directions), LANES)]
    )
    images = _restrict_and_curve(H, terms, lam, x, table)
    directions, images = (np.hstack(list(part)).T[: len(directions)] for part in (table, images))
    overlaps = (directions * H.diagonal[:, 0]) @ directions.T
    units = (overlaps.diagonal() + 1e-300) ** -0.5
    spread, axes = np.linalg.eigh(units[:, None] * overlaps * units)
    basis = units[:, None] * axes[:, spread > 1e-8] / np.sqrt(spread[spread > 1e-8])
    curvatures, mixtures = np.linalg.eigh(basis.T @ (directions @ images.T) @ basis)
    return curvatures, (basis @ mixtures).T @ directions


@kernel
def _restrict_and_curve(H: Hessian, terms: Terms, lam: Array, x: Array, table: Array) -> Array:
    """Cut each eight directions to the free coefficients, and multiply them by the system at x."""
    S = support_of(H, terms, lanes(lam)[0], lanes(x), same(0.0), lanes(zeros(4, len(x))))
    work, images = workspace(H), np.zeros(table.shape)
    for i in range(len(table)):
        directions = lanes(table)[i]
        for v in range(len(x)):
            directions[v] *= S.free[v]
        curve(H, work, S, directions, lanes(images)[i])
    return images
