"""A family's loss as a function of the coefficients of a working set, in flat vectors."""

import numpy as np

from ...compiled import submatrix
from ...table import Array, require_memory
from ...table.columns import Columns
from ..families.base import Family
from .products import multiply_rows, vectors


class GramLoss:
    """Squared loss from cross products alone, so that the number of rows no longer matters."""

    intercept = False

    def __init__(self, family: Family, part: Columns, correlation: Array) -> None:
        self.family, self.gram, self.correlation = family, part.whole_gram(), correlation.ravel()
        self.width, self.means = part.p, np.zeros(part.p)

    def gradient(self, points: Array) -> Array:
        """Return minus the gradient at each point."""
        product = points.reshape(-1, self.width) @ self.gram
        return self.correlation - product.reshape(points.shape)

    def value(self, points: Array, gradients: Array) -> Array:
        """Return the loss at points that have these gradients."""
        explained = np.einsum("ij,ij->i", points, gradients + self.correlation) / 2
        return self.family.null_deviance - explained

    def hessian(self, point: Array, variables: Array) -> Array:
        """Return the block that every response shares."""
        return (
            self.gram
            if len(variables) >= self.width
            else submatrix(self.gram, variables, variables)
        )


class RowLoss:
    """Any loss, summed over the rows. The intercept is a last column of ones.

    A sparse Z is left uncentred, so here the intercept is short of ``means @ beta``.
    """

    def __init__(self, family: Family, part: Columns) -> None:
        self.family, self.intercept = family, family.intercept
        self.Z, self.means = part.formed(ones=family.intercept), part.uncentred_means()
        self.width, self.columns = self.Z.p, vectors(self.Z.X)

    def link(self, points: Array) -> Array:
        """Return the linear predictors, of shape (L, K, n)."""
        table = points.reshape(-1, self.width)
        link = (
            multiply_rows(self.columns, np.ascontiguousarray(table), False)
            if self.Z.sparse
            else table @ self.columns.dense
        )
        return self.family.shifted(link.reshape(len(points), -1, self.Z.n))

    def gradient(self, points: Array) -> Array:
        """Return minus the gradient at each point."""
        residuals = self.family.residual(self.link(points)).reshape(-1, self.Z.n)
        residuals *= self.family.weights
        gradients = (
            multiply_rows(self.columns, residuals, True) if self.Z.sparse else residuals @ self.Z.X
        )
        return gradients.reshape(points.shape)

    def value(self, points: Array, gradients: Array) -> Array:
        """Return the loss at each point."""
        return self.family.loss(self.link(points))

    def hessian(self, point: Array, variables: Array) -> Array:
        """Return the second derivatives in some of the coefficients."""
        require_memory(24 * len(variables) ** 2, "The curvature of the coefficients in use")
        predictors, columns = np.divmod(variables, self.width)
        sets = [columns[predictors == k] for k in range(self.family.width)]
        return self.family.hessian(self.Z, self.link(point[None])[0], sets)
