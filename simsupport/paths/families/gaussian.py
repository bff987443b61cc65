"""Squared loss: the Fortran proposes each support, and a linear solve makes it exact."""

import numpy as np

from ...table import Array
from ...table.columns import Columns
from ..exact import active_set, conjugate
from ..glmnet import fortran
from ..problem import ConvergenceError, Fits, Problem
from ..stopping import Rule


class Gaussian(Problem):
    """Half the weighted mean squared error."""

    family = "gaussian"
    title = "LASSO"
    widest = 1.0, 400

    @staticmethod
    def mean(link: Array) -> Array:
        """Return the linear predictor itself."""
        return link

    @staticmethod
    def loss(y: Array, link: Array) -> Array:
        """Return the squared error."""
        return (y - link) ** 2

    def intercept_only(self) -> float:
        """Return the mean of y, or zero without an intercept."""
        return self.y_mean

    def run_fortran(
        self, part: Columns, grid: Array | fortran.Grid, settings: fortran.Settings
    ) -> fortran.Run:
        """Hand the Fortran Z or, if Z is tall, a root of its Gram matrix: the path is the same."""
        scale = np.sqrt(self.y_var)
        if part.n > 1.5 * part.p and (not part.sparse or part.X.nnz > part.p**2):
            Z, y = _root(part.whole_gram(), self.correlation[part.index] / scale)
            weights, intercept = np.full(len(y), 1 / len(y)), False
        else:
            Z, y = part.export(spare_rows=1), (self.y - self.y_mean) / scale
            weights, intercept = part.weights, part.center and part.sparse
        penalty = self.penalty[part.index] / scale
        run = fortran.run(Z, y, weights, penalty, grid, settings, intercept=intercept)
        return run._replace(beta=run.beta * scale, offset=np.full(len(run.beta), self.y_mean))

    def finish(self, part: Columns, lambdas: Array, guess: Fits, start: Fits, rule: Rule) -> Fits:
        """Make the Fortran's solutions exact."""
        c, penalty = self.correlation[part.index], self.penalty[part.index]
        point, solved = start.on(part.index)[0], None
        if conjugate.suits(part):
            gram = conjugate.sparse_gram(part, part.weights)
            solved = conjugate.finish_path(
                gram, point.copy(), c, penalty, lambdas, guess.beta, self.y_var, rule
            )
        if solved is None or not solved[2]:  # a factor copes with worse conditioning
            state = active_set.start(part.whole_gram(), point)
            solved = active_set.finish_path(
                state, c, penalty, lambdas, guess.beta, self.y_var, rule
            )
        beta, r2, converged = solved
        if not converged:
            raise ConvergenceError(lambdas[len(beta)])
        return Fits(lambdas[: len(beta)], part.index, beta, np.full(len(beta), self.y_mean), r2)


def _root(gram: Array, correlation: Array) -> tuple[Array, Array]:
    """Return a few rows (Z, y) with the given mean cross products, and a spare row in Z."""
    p = len(gram)
    joint = np.empty((p + 1, p + 1))
    joint[:p, :p], joint[p, :p], joint[:p, p], joint[p, p] = gram, correlation, correlation, 1.0
    joint *= p + 1
    root = np.zeros((p + 1, p + 2))
    try:
        root[:, :-1] = np.linalg.cholesky(joint.T)
    except np.linalg.LinAlgError:  # collinear columns, or a perfect fit
        values, vectors = np.linalg.eigh(joint)
        root[:, :-1] = vectors * np.sqrt(np.maximum(values, 0))
    return root[:p].T, root[p, :-1]
