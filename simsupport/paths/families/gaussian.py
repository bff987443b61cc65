"""Squared loss, of one response or of several."""

from typing import Any

import numpy as np

from ...table import Array
from ...table.outcomes import Outcome, check_numbers, check_responses
from .base import Curvature, Family, gain


class Gaussian(Family):
    """Half the mean squared error. The offset and the mean are taken off y at the start."""

    name, title, routines = "gaussian", "Gaussian", ("elnet", "spelnet")
    quadratic = True

    def __init__(self, y: Array, weights: Array, offset: Array | None, intercept: bool) -> None:
        y = y if offset is None else y - offset
        first = y[:, [weights.argmax()]]  # so that a constant y has exactly its own mean
        self.origin = intercept * (first[:, 0] + (y - first) @ weights)
        super().__init__(y - self.origin[:, None], weights, None, intercept)
        if not self.several:  # R solves for y over its scale, which changes the ridge term alone
            self.ridge_unit = self.scale or 1.0

    @staticmethod
    def read(y: Any, n: int) -> Outcome:
        """Take one column of numbers."""
        return check_numbers(y, n)

    @staticmethod
    def mean(link: Array) -> Array:
        """Return the link itself."""
        return link

    @classmethod
    def deviance(cls, y: Array, link: Array) -> Array:
        """Return the squared error."""
        return ((y - link) ** 2).sum(axis=1)

    def loss(self, link: Array) -> Array:
        """Return half the mean squared error."""
        return self.deviance(self.y, link) @ self.weights / 2

    def residual(self, link: Array) -> Array:
        """Return y less the link."""
        return np.subtract(self.y, link, out=link)

    def curvature(self, link: Array) -> Curvature:
        """Return the weights."""
        return Curvature(np.broadcast_to(self.weights, link.shape))

    def fortran_outcome(self) -> dict[str, Any]:
        """Return y and the weights."""
        return {"y": self.y.T, "w": self.weights}

    def stalled(self, dev_ratio: Array) -> Array:
        """Compare the gain with what has been explained."""
        return gain(dev_ratio) < 1e-5 * dev_ratio


class MultiGaussian(Gaussian):
    """The sum of several squared losses. Each column is in all of the responses or in none."""

    name, title, routines = "mgaussian", "Multi-response", ("multelnet", "multspelnet")
    several = True

    @staticmethod
    def read(y: Any, n: int) -> Outcome:
        """Take a table with a column for each response."""
        return check_responses(y, n)

    def stalled(self, dev_ratio: Array) -> Array:
        """Compare the gain with what is left to explain."""
        return gain(dev_ratio) < 1e-5 * (1 - dev_ratio)
