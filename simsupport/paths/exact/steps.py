"""The two ways to take a Newton step: minimise the penalty plus a quadratic model of the loss.

Each is built at one point, and then serves blocks of lambdas, with a point and a gradient for each.
A block's first call has no residuals: its points are mere guesses, so each lambda starts from the
answer at the one before.
"""

import numpy as np

from ...table import Array
from ...table.columns import Columns
from ..families.base import Family
from . import active_set, conjugate, hessians
from .certificate import NOTHING, SLACK, Terms
from .elimination import sparsity
from .lanes import LANES, to_lanes
from .losses import GramLoss, RowLoss
from .slow import SlowDirections

_EXACT_FACTOR = 1200  # coefficients, up to which squared loss always takes a factor
_LAST_RESORT = 8000  # and up to which a factor takes over from a likelihood's failed iterations
_FACTORS = 2**23  # most numbers in the factors that the lambdas of a block keep to themselves


def works_by_rows(family: Family, terms: Terms, part: Columns, variables: int) -> bool:
    """Return whether products with the rows should beat a stored Hessian of these variables.

    The limits are where the two broke even; a sparse entry costs about three dense ones.
    """
    per_column = 3 * part.X.nnz / max(part.p, 1) if part.sparse else part.n
    if terms.group > 1:
        return part.p > 2 * per_column if family.quadratic else variables > 3 * per_column
    if variables > max(3 * part.n * family.width, 500) and terms.l2.any():
        return True
    # Squared loss keeps one Hessian, and with no ridge one factor, so these pay for longer.
    least = _EXACT_FACTOR if family.quadratic and not terms.l2.any() else 300
    return part.sparse and variables > max(least, per_column * (10 if family.quadratic else 1.5))


class FactorStep:
    """Steps by a Cholesky factor, whatever the conditioning. The ridge is taken at ``lam``."""

    def __init__(
        self, loss: GramLoss | RowLoss, terms: Terms, point: Array, lam: float, count: int
    ) -> None:
        variables = np.flatnonzero(terms.lower < terms.upper)
        self.variables = variables if len(variables) < len(point) else None
        self.ridge, self.ridged = terms.l2, bool(terms.l2.any())
        self.exact = loss.family.quadratic and not self.ridged
        self.terms = terms if self.variables is None else terms.take(variables)
        hessian = loss.hessian(point, variables)
        if self.ridged:
            self.terms = self.terms._replace(l2=np.zeros(len(variables)))
            hessian = hessian + np.diag(lam * self.ridge[variables])
        self.slots = 1 if self.exact else min(count, 1 + _FACTORS // hessian.size)
        self.states = active_set.start(hessian, point[variables], self.terms, self.slots)
        self.diagonal = self._spread(self.states.diagonal[None], len(point))[0]
        self.c = (
            loss.correlation[None, variables] if self.exact and isinstance(loss, GramLoss) else None
        )
        self.spanned = NOTHING
        self.gradients: Array | None = None  # at the minimisers, where the model is the loss itself

    def __call__(
        self,
        lambdas: Array,
        places: Array,
        points: Array,
        gradients: Array,
        residuals: Array | None,
        max_size: int,
    ) -> Array:
        """Return the model's minimisers, as far as found; ``places`` are shares of the block."""
        width = points.shape[1]
        if self.ridged:
            gradients = gradients - np.outer(lambdas, self.ridge) * points
        if self.variables is not None:
            points, gradients = points.take(self.variables, 1), gradients.take(self.variables, 1)
        c = NOTHING
        if self.c is not None:
            c = self.c.repeat(len(points), axis=0)
        elif residuals is None:
            c = gradients + points @ self.states.gram
        slots = (places * self.slots).astype(np.intp)
        solutions, slopes, spanned = active_set.minimise_each(
            self.states, self.terms, lambdas, slots, points, gradients, c, max_size
        )
        self.spanned = self._spread(spanned, width)
        self.gradients = self._spread(slopes, width) if self.exact else None
        return self._spread(solutions, width)

    def _spread(self, values: Array, width: int) -> Array:
        if self.variables is None:
            return values
        whole = np.zeros((len(values), width))
        whole[:, self.variables] = values
        return whole


class IterativeStep:
    """Steps by conjugate gradients. From the rows, each lambda has its own point's curvature."""

    gradients, ridged, gave_up = None, False, False

    def __init__(
        self,
        loss: GramLoss | RowLoss,
        terms: Terms,
        point: Array,
        by_rows: bool,
        slow: SlowDirections,
    ) -> None:
        self.terms, self.exact, self.slow = terms, loss.family.quadratic, slow
        self.budget = 2000 + 2 * len(point)  # products, before a factor takes over
        self.budget *= 100 if terms.group > 1 and self.exact else 1
        self.rows = loss if by_rows and isinstance(loss, RowLoss) else None
        # Where the model only stands for the loss any step helps, but a factor may help more.
        self.strict = self.exact
        size = np.count_nonzero(terms.lower < terms.upper)
        if self.rows and not self.exact and terms.group == 1 and size <= _LAST_RESORT:
            self.strict, self.budget = True, 1000 + 2 * int(size)
        self.sparsity = sparsity(self.rows)
        if self.rows is None:
            matrix = loss.hessian(point, np.arange(len(point)))
            self.hessian = hessians.from_matrix(matrix, len(point))
        else:
            Z = self.rows.columns
            self.squares = Z._replace(dense=Z.dense**2, data=Z.data**2)
            if self.exact:
                self._weigh(self.rows, point[None])

    @property
    def diagonal(self) -> Array:
        """The Hessian's diagonal."""
        return self.hessian.diagonal[:, 0]

    def __call__(
        self,
        lambdas: Array,
        places: Array,
        points: Array,
        gradients: Array,
        residuals: Array | None,
        max_size: int,
    ) -> Array:
        """Return the model's minimisers, as far as they are found, for up to eight lambdas."""
        count = min(len(lambdas), LANES)
        if self.rows and not self.exact:
            self._weigh(self.rows, points[:count])
        # Far from the solution, a rough step is as good as an exact one.
        goals = np.full(count, 0.5 if self.exact else 0.05 / SLACK)
        if residuals is not None and not self.exact:
            share = np.clip(SLACK * residuals, 1e-3, 0.1) if self.rows else 0.01
            goals = np.maximum(share * residuals, 0.5)[:count]
        settings = np.array([to_lanes(lambdas[:count]), to_lanes(goals)])
        start = to_lanes(points[:count]), to_lanes(gradients[:count])
        slow = self.slow.lend(lane=count // 2)
        found, spanned, failed, _ = conjugate.minimise(
            self.hessian, self.terms, settings, *start, slow, self.sparsity, self.budget
        )
        self.slow.learn(slow, self.hessian, self.terms, settings[0], found)
        if self.strict and failed.any():
            count, self.gave_up = int(failed.argmax()) * self.exact, True
        self.spanned = spanned.T[:count].copy()
        return found.T[:count].copy()

    def _weigh(self, loss: RowLoss, points: Array) -> None:
        curvature = loss.family.curvature(loss.link(points))
        self.hessian = hessians.from_rows(loss.columns, self.squares, curvature)
