"""Counts, whose mean is the exponential of the link."""

from typing import Any

import numpy as np

from ...table import Array
from ...table.outcomes import Outcome, check_numbers
from .base import Curvature, Family, gain, xlogx
from .exponential import exp


class Poisson(Family):
    """The negative log-likelihood of counts, or of any y that is not negative."""

    name, title, routines = "poisson", "Poisson", ("fishnet", "spfishnet")

    def __init__(self, y: Array, weights: Array, offset: Array | None, intercept: bool) -> None:
        self.saturated = float((y - xlogx(y))[0] @ weights)
        self._weighted = y[0] * weights
        super().__init__(y, weights, offset, intercept)
        self.scale = float(np.sqrt(y[0] @ self._weighted)) or self.scale  # the terms that cancel

    @staticmethod
    def read(y: Any, n: int) -> Outcome:
        """Take one column of counts."""
        outcome = check_numbers(y, n)
        if (counts := outcome.values[0]).min() < 0:
            raise ValueError(
                f"y must not be negative for family='poisson'; row {counts.argmin()} is "
                f"{counts.min():g}."
            )
        return outcome

    @staticmethod
    def mean(link: Array) -> Array:
        """Return the expected count."""
        return exp(link)

    @classmethod
    def deviance(cls, y: Array, link: Array) -> Array:
        """Return twice the log of the likelihood ratio."""
        return 2 * (xlogx(y) - y - y * link + cls.mean(link))[:, 0]

    def loss(self, link: Array) -> Array:
        """Return the negative log-likelihood, less the terms in y alone."""
        return exp(link)[:, 0] @ self.weights - link[:, 0] @ self._weighted

    def residual(self, link: Array) -> Array:
        """Return y less its mean."""
        return np.subtract(self.y, exp(link), out=link)

    def curvature(self, link: Array) -> Curvature:
        """Return the variance, which is the mean."""
        return Curvature(self.weights * (self.mean(link) + 1e-14 * self.scale))

    def fortran_outcome(self) -> dict[str, Any]:
        """Return y, the offset and the weights."""
        offset = np.zeros(self.y.shape) if self.offset is None else self.offset
        return {"y": self.y.T, "g": offset.T, "w": self.weights}

    def is_constant(self) -> bool:
        """Return whether an intercept alone fits y."""
        seen = self.y[0, self.weights > 0]
        return self.intercept and seen.min() == seen.max() and (self.offset is None or not seen[0])

    def stalled(self, dev_ratio: Array) -> Array:
        """Compare the gain over four steps with what has been explained."""
        return gain(dev_ratio, 4) < 1e-4 * dev_ratio

    def _intercepts(self) -> Array:
        exposure = 1.0 if self.offset is None else self.mean(self.offset[0]) @ self.weights
        return np.log([(self._weighted.sum() or 1e-17) / exposure])
