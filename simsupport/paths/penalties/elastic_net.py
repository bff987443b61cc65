"""glmnet's penalty: a mixture of the LASSO and the ridge, within bounds."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from ...table import Array
from ...table.columns import Columns
from ..exact.certificate import Terms
from ..families.base import Family


@dataclass(frozen=True, eq=False)
class ElasticNet:
    """``sum(factors * (l1_ratio * |sd b| + (1 - l1_ratio) * |sd b|**2 / 2))``.

    ``lower`` and ``upper`` bound b on the scale of X; an excluded column has both at zero. If
    ``grouped``, a column's several coefficients share one Euclidean norm.
    """

    LEAST_RATIO: ClassVar[float] = 1e-3  # a ridge has no lambda_max, so R starts as if at this

    l1_ratio: float
    factors: Array
    lower: Array
    upper: Array
    standardize: bool
    grouped: bool
    may_stall: bool  # False if the user put a bound at zero, which can hold the deviance level

    @property
    def title(self) -> str:
        """The penalty's name."""
        name = {1.0: "LASSO", 0.0: "ridge"}.get(self.l1_ratio, "elastic net")
        return f"grouped {name}" if self.grouped else name

    @cached_property
    def bounded(self) -> bool:
        """Whether any coefficient has a bound."""
        return bool(self.lower.max() > -np.inf or self.upper.min() < np.inf)

    def units(self, columns: Columns) -> Array:
        """Return what the penalty sees of a coefficient of 1 on Z's scale."""
        return (np.where(columns.usable, columns.sd, 1) if self.standardize else 1) / columns.scale

    def weights(self, columns: Columns) -> Array:
        """Return the LASSO's weight on each coefficient of Z."""
        return self.factors * self.units(columns)

    def size(self, gradient: Array) -> Array:
        """Return what lambda must outweigh to hold (K, p) coefficients at zero."""
        return np.linalg.norm(gradient, axis=-2, keepdims=True) if self.grouped else abs(gradient)

    def terms(self, columns: Columns, usable: Array, family: Family, correlation: Array) -> Terms:
        """Restate the penalty on Z's scale, with the accuracy asked of each coefficient."""
        units, scale = self.units(columns), columns.scale
        weights = self.factors * units
        return Terms(
            l1=self.l1_ratio * weights,
            l2=(1 - self.l1_ratio) / family.ridge_unit * weights * units,
            lower=np.where(usable, self.lower * scale, 0.0),
            upper=np.where(usable, self.upper * scale, 0.0),
            grain=np.minimum(np.where(weights > 0, weights, 0.1), units),
            ceiling=float(np.abs(correlation).max()),
            scale=family.scale,
            group=family.width if self.grouped else 1,
        )

    def clip(self, coef: Array, index: Array) -> Array:
        """Put coefficients back onto the bounds that a change of scale has rounded them off."""
        if not self.bounded:
            return coef
        lower, upper, near = self.lower[index], self.upper[index], 1 - 1e-15
        return np.where(coef <= near * lower, lower, np.where(coef >= near * upper, upper, coef))
