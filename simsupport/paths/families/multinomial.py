"""Any number of classes, each with its own linear predictor."""

from typing import Any, ClassVar

import numpy as np

from ...table import Array
from ...table.outcomes import Outcome, check_classes
from ..exact.certificate import Terms
from ..fits import Fits
from .base import Curvature, Family, xlogx
from .exponential import exp

SUREST = 1e-5  # cross-validation keeps probabilities this far from 0 and 1, as R does


class Multinomial(Family):
    """The negative log-likelihood of the softmax; y holds each class's share of each row."""

    name, title, routines = "multinomial", "Multinomial", ("lognet", "splognet")
    measures: ClassVar[tuple[str, ...]] = ("deviance", "class", "mse", "mae")
    several = classifies = separable = True

    def __init__(self, y: Array, weights: Array, offset: Array | None, intercept: bool) -> None:
        self.saturated = -float(xlogx(y).sum(axis=0) @ weights)
        self._weighted = y * weights
        super().__init__(y, weights, offset, intercept)

    @staticmethod
    def read(y: Any, n: int) -> Outcome:
        """Take labels, or a table of counts with a column for each class."""
        return check_classes(y, n)

    @staticmethod
    def mean(link: Array) -> Array:
        """Return the probability of each class."""
        odds = link - link.max(axis=-2, keepdims=True)
        odds = exp(odds)
        odds *= 1 / odds.sum(axis=-2, keepdims=True)
        return odds

    @classmethod
    def shares(cls, link: Array) -> Array:
        """Return the probabilities in the shape of y."""
        return cls.mean(link)

    @classmethod
    def deviance(cls, y: Array, link: Array) -> Array:
        """Return twice the log of the likelihood ratio."""
        return 2 * (xlogx(y) - y * np.log(cls.shares(link).clip(SUREST, 1 - SUREST))).sum(axis=1)

    def loss(self, link: Array) -> Array:
        """Return the mean of minus the log of each row's probability."""
        link = link - link.max(axis=1, keepdims=True)
        totals = np.log(exp(link).sum(axis=1)) @ self.weights
        return totals - link.reshape(len(link), -1) @ self._weighted.ravel()

    def residual(self, link: Array) -> Array:
        """Return y less the probabilities."""
        return np.subtract(self.y[-self.width :], self.mean(link), out=link)

    def curvature(self, link: Array) -> Curvature:
        """Return the two parts of the covariance of one draw."""
        chance = self.mean(link)
        return Curvature(self.weights * (chance + 1e-14), np.sqrt(self.weights) * chance)

    def fortran_outcome(self) -> dict[str, Any]:
        """Return weighted counts and the offset."""
        offset = np.zeros(self.y.shape) if self.offset is None else self.offset
        return {"y": self._weighted.T, "g": offset.T}

    def is_constant(self) -> bool:
        """Return whether every row has the same shares, or one class has them all."""
        seen = self.y[:, self.weights > 0]
        same = bool((seen == seen[:, :1]).all())
        return same and (seen.max() == 1 or (self.intercept and self.offset is None))

    def canonical(self, fits: Fits, terms: Terms) -> Fits:
        """Add to each column's coefficients the constant that gives them the least penalty.

        The constant changes no probability. Where several tie, as the LASSO's can, the middle one
        is taken; with no penalty, the coefficients get a mean of zero as far as the bounds allow.
        """
        terms = terms.take(fits.columns)
        beta, width, lower, upper = fits.beta, self.width, terms.lower, terms.upper
        l1 = terms.l1 * (terms.group == 1)
        lasso = (l1 > 0) & (terms.l2 == 0)
        # The minimiser is a median of the coefficients and of K + 1 points about their mean.
        reach = np.outer(np.linspace(-1, 1, width + 1), l1 / np.where(terms.l2 > 0, terms.l2, 1))
        points = np.concatenate([beta, beta.mean(axis=1, keepdims=True) + reach], axis=1)
        centre = np.where(lasso, np.median(beta, axis=1), np.median(points, axis=1))
        centre = centre.clip(beta.max(axis=1) - upper, beta.min(axis=1) - lower)
        return fits._replace(beta=beta - centre[:, None])

    def _intercepts(self) -> Array:
        shares = np.maximum(self.y @ self.weights, 1e-17)  # a fold may lack a class
        intercepts = np.log(shares)
        for _ in range(0 if self.offset is None else 10_000):  # iterative scaling
            fitted = self.shares(self._link(intercepts) + self.offset) @ self.weights
            step = np.log(shares / np.maximum(fitted, 1e-300))
            intercepts += step
            if np.abs(step).max() < 1e-14:
                break
        return self._link(intercepts)[:, 0]

    @staticmethod
    def _link(logs: Array) -> Array:
        """Return the (K, 1) link at which the classes have these log-probabilities."""
        return (logs - logs.mean())[:, None]
