"""The least-squares problem that stands in for the likelihood near a fitted index."""

from typing import NamedTuple

import numpy as np

from ...table import Array

_LEAST = 0.01  # of the information along a drift that is left; with a few rows it can all go


class Curvature:
    """Minus the second derivatives of the log-likelihood in the indices of the rows.

    They are ``diag(weights) - drift @ drift.T``. Independent rows have no drift, but censored times
    do, as they are compared with one another. Multiplied by a square root of this matrix, the
    problem is one of ordinary least squares.
    """

    def __init__(self, weights: Array, drift: Array | None = None) -> None:
        self.weights, self._root = weights, np.sqrt(weights)
        self._axes, lost = np.empty((len(weights), 0)), np.empty(0)
        if drift is not None:
            self._axes, lost, _ = np.linalg.svd(drift / self._root[:, None], full_matrices=False)
        self._left = np.sqrt(np.maximum(1 - lost**2, _LEAST))
        self.drift = self._root[:, None] * self._axes * np.sqrt(1 - self._left**2)

    def weigh(self, terms: Array) -> Array:
        """Turn terms of the index into columns of the least-squares problem."""
        return self._stretch((self._root * terms.T).T, self._left)

    def residuals(self, score: Array) -> Array:
        """Turn the rows' scores into residuals of that problem."""
        return self._stretch(score / self._root, 1 / self._left)

    def scores(self, residuals: Array) -> Array:
        """Undo `residuals`."""
        return (self._root * self._stretch(residuals, self._left).T).T

    def _stretch(self, values: Array, by: Array) -> Array:
        return values + (self._axes * (by - 1)) @ (self._axes.T @ values) if len(by) else values


class Working(NamedTuple):
    """A least-squares problem whose sum of squares follows -2 log-likelihood."""

    pivot: Array  # the index around which it was expanded
    curvature: Curvature
    score: Array  # the derivative of the log-likelihood in each row's index
    squares: float  # the sum of squares at that index
    nuisance: Array  # the terms that are in every support
    known_noise: bool = False  # whether its variance is that at the pivot, whatever the support

    @property
    def residuals(self) -> Array:
        """What the pivot leaves of the response."""
        return self.curvature.residuals(self.score)

    @property
    def response(self) -> Array:
        """What weighed terms are fitted to."""
        return self.curvature.weigh(self.pivot) + self.residuals
