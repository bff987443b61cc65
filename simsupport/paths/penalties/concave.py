"""SCAD and MCP, by descent from the LASSO."""

import numpy as np

from ...table import Array
from ...table.columns import Columns
from ...table.copies import first_copy
from ..exact.certificate import ConvergenceError
from ..exact.products import vectors
from ..families import Family
from ..fits import Fits
from ..problem import Problem
from .descent import Shape, Squares, choose, descend
from .elastic_net import ElasticNet

# Each penalty's slope is lambda up to flat * lambda, then falls to zero at gamma * lambda.
SHAPES = {"scad": (1.0, 3.7), "mcp": (0.0, 3.0)}  # flat, and the default gamma
_WHOLE = 2**21  # cells of a dense X, up to which all of it is formed at once
_ROUNDS = 1000


class Concave(Problem):
    """Squared loss, with each of the LASSO's solutions taken on to a stationary point.

    Each round checks every column, and then descends on those that are in use or pulled. Lambdas
    share the passes over X and nothing else, so the minimum reached depends on lambda alone.
    """

    continuous = False  # the solution jumps between local minima

    def __init__(
        self,
        columns: Columns,
        family: Family,
        net: ElasticNet,
        name: str,
        shape: tuple[float, float],
    ) -> None:
        super().__init__(columns, family, net)
        self.name, self.shape = name, Shape(*shape, net.units(columns))
        first, l1 = first_copy(columns), self.terms.l1
        self.open = self.usable & (
            (first == columns.index) | (l1 < l1[first]) | ~self.usable[first] | net.bounded
        )
        cells = columns.X.nnz if columns.sparse else columns.n * columns.p
        self.by_rows = columns.p**2 > (6 if columns.sparse else 1) * cells
        self._form(np.full(columns.p, columns.sparse or cells <= _WHOLE or not self.by_rows))

    @property
    def title(self) -> str:
        """The name of the penalty."""
        return self.name.upper()

    def refine(self, fits: Fits) -> Fits:
        """Descend from each solution until it is stationary."""
        if not fits.beta[..., self.penalised[fits.columns]].any():
            return fits
        lambdas, everything, c = fits.lambdas, self.columns.index, self.correlation[0]
        points, todo = np.zeros((len(lambdas), len(c))), np.arange(len(lambdas))
        points[:, fits.columns], explained = fits.beta[:, 0], np.empty(len(lambdas))
        chosen, goals = points != 0, np.full(len(lambdas), np.inf)
        for _ in range(_ROUNDS):
            if not (self.pool >= (needed := chosen.any(axis=0))).all():
                self._form(needed)
            lam, x = lambdas[todo], points[todo]
            images = descend(self.loss, self.terms, self.shape, lam, x, chosen, goals)
            gradients = self._gradients(images)
            points[todo], explained[todo] = x, np.einsum("ij,ij->i", x, gradients + c) / 2
            chosen, goals = choose(self.terms, self.shape, lam, x, gradients, self.open)
            if not (going := chosen.any(axis=1)).any():
                ratio = explained / self.family.null_deviance
                return Fits.join(
                    [Fits(lambdas, everything, points[:, None], fits.intercept, ratio)]
                )
            todo, chosen, goals = todo[going], chosen[going], goals[going]
        raise ConvergenceError(lambdas[todo[0]])

    def _gradients(self, images: Array) -> Array:
        """Return minus the gradient on every column, given what `descend` returned."""
        if not self.by_rows:
            return self.correlation - images[:, :-1]
        fitted = images[:, :-1] / np.where(self.root > 0, self.root, 1) - images[:, -1:]
        return np.ascontiguousarray(self.columns.correlate((self.family.y - fitted).T).T)

    def _form(self, pool: Array) -> None:
        """Make these columns ready for the descent."""
        index, self.root = np.flatnonzero(pool), np.sqrt(self.columns.weights)
        means = np.zeros(len(index))
        if not self.by_rows:
            A = self.columns.whole_gram().T
        elif self.columns.sparse:
            A, means = self.columns.formed(ones=False).X, self.columns.uncentred_means()
            A.data *= self.root[A.indices]
        else:
            A = self.columns.take(index)
            A *= self.root[:, None]
        places = np.cumsum(pool) - 1
        self.pool = pool
        self.loss = Squares(vectors(A), self.by_rows, places, means, self.correlation[0])
