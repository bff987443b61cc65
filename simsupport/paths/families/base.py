"""What the solvers need from a loss.

A link holds the linear predictors, with shape (L, K, n): L fits, each of K predictors for n rows.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ...table import Array
from ...table.columns import Columns
from ...table.outcomes import Outcome
from ..exact.certificate import Terms
from ..fits import Fits


class Curvature(NamedTuple):
    """Second derivatives in the link, for each of L fits: ``diag(own)``, less some outer products.

    These are of ``shared`` with itself, within each row. If there are ``stages``, they are instead
    within each set of the rows up to a stage, times that stage's ``strengths``.
    """

    own: Array  # (L, K, n)
    shared: Array | None = None  # (L, K, n)
    stages: Array | None = None  # (n,)
    strengths: Array | None = None  # (L, stages)


class Family(ABC):
    """A weighted mean loss of one outcome.

    Parameters
    ----------
    y : ndarray of shape (K, n)
        The values that `read` gave.
    weights : ndarray of shape (n,)
        Non-negative, with sum one.
    offset : ndarray of shape (K, n) or None
        A known part of the link.
    intercept : bool
        Whether the link has a free constant.

    Attributes
    ----------
    null : ndarray of shape (K,)
        The intercepts of the model with no variables.
    residuals : ndarray of shape (K, n)
        Those of that model; ``scale`` is their root mean square.
    null_deviance : float
        How far that model's loss is above the least possible, ``saturated``.
    """

    name: ClassVar[str]
    title: ClassVar[str]
    routines: ClassVar[tuple[str, str | None]]  # the Fortran's, for a dense and a sparse X
    measures: ClassVar[tuple[str, ...]] = ("deviance", "mse", "mae")
    several: ClassVar[bool] = False  # whether results have an axis for classes or responses
    classifies: ClassVar[bool] = False
    quadratic: ClassVar[bool] = False
    separable: ClassVar[bool] = False  # whether a perfect fit needs infinite coefficients
    has_origin: ClassVar[bool] = True  # whether a constant added to the link changes the loss
    enough: ClassVar[float] = 0.999  # the share of the deviance that ends a path

    saturated = 0.0
    ridge_unit = 1.0
    origin: Array | float = 0.0  # a part of the intercept that the solvers do not see

    def __init__(self, y: Array, weights: Array, offset: Array | None, intercept: bool) -> None:
        self.y, self.weights, self.offset, self.intercept = y, weights, offset, intercept
        self.width = len(y) if self.several else 1
        self.null = self._intercepts() if intercept else np.zeros(self.width)
        link = self.shifted(np.zeros((1, self.width, len(weights))) + self.null[:, None])
        loss, self.residuals = self.loss(link), self.residual(link)[0]
        self.scale = float(np.sqrt(((self.residuals**2) @ weights).max()))
        self.null_deviance = 0.0 if self.is_constant() else max(loss[0] - self.saturated, 0.0)

    @staticmethod
    @abstractmethod
    def read(y: Any, n: int) -> Outcome:
        """Check the outcome as a user gave it."""

    @staticmethod
    @abstractmethod
    def mean(link: Array) -> Array:
        """Return the expected outcome."""

    @abstractmethod
    def loss(self, link: Array) -> Array:
        """Return the loss of each fit."""

    @abstractmethod
    def residual(self, link: Array) -> Array:
        """Return minus the slope of each row's loss in its link. The link may be overwritten."""

    @abstractmethod
    def curvature(self, link: Array) -> Curvature:
        """Return the second derivatives of the loss in the link."""

    @abstractmethod
    def fortran_outcome(self) -> dict[str, Any]:
        """Return the routine's own arguments; an array has a row for each row of X."""

    @classmethod
    def deviance(cls, y: Array, link: Array) -> Array:
        """Return each row's deviance as cross-validation counts it, of shape (L, n)."""
        raise NotImplementedError

    def _intercepts(self) -> Array:
        """Return the best intercepts for the model with no variables."""
        return np.zeros(self.width)

    def is_constant(self) -> bool:
        """Return whether the outcome leaves nothing to explain."""
        return bool(self.scale == 0)

    def shifted(self, link: Array) -> Array:
        """Add the offset, in place."""
        return link if self.offset is None else np.add(link, self.offset, out=link)

    def hessian(self, Z: Columns, link: Array, sets: list[Array]) -> Array:
        """Return the second derivatives at one link, for predictor k on the columns ``sets[k]``."""
        curvature = self.curvature(link[None])
        if curvature.shared is None:
            return Z.gram(sets[0], weights=curvature.own[0, 0])
        own, shared = curvature.own[0], curvature.shared[0]
        ends = np.cumsum([0, *map(len, sets)])
        hessian = np.empty((ends[-1], ends[-1]))
        for k, left in enumerate(sets):
            here = slice(*ends[k : k + 2])
            hessian[here, here] = Z.gram(left, weights=np.maximum(own[k] - shared[k] ** 2, 0))
            for m, right in enumerate(sets[:k]):
                there = slice(*ends[m : m + 2])
                other = None if np.array_equal(left, right) else right
                hessian[here, there] = -Z.gram(left, other, shared[k] * shared[m])
                hessian[there, here] = hessian[here, there].T
        return hessian

    def stalled(self, dev_ratio: Array) -> Array:
        """Return where the deviance has stopped falling, by R's rule for this family."""
        return gain(dev_ratio) < 1e-5

    def canonical(self, fits: Fits, terms: Terms) -> Fits:
        """Choose as R does among solutions that differ in nothing but their description."""
        return fits


def gain(dev_ratio: Array, steps: int = 1) -> Array:
    """Return the rise in the deviance ratio over the last few points; at first, infinity."""
    rise = np.full(len(dev_ratio), np.inf)
    rise[steps:] = dev_ratio[steps:] - dev_ratio[:-steps]
    return rise


def xlogx(values: Array) -> Array:
    """Return x log x, which is zero at zero."""
    return values * np.log(np.where(values > 0, values, 1))
