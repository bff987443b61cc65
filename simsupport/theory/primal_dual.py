"""The primal-dual witness of Section 2.3: whether the LASSO succeeds, and if not, why."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..paths.interval import solve_support
from ..table import Array, Names, check_column_order, check_number, check_vector, check_xy, label


@dataclass(frozen=True, eq=False)
class Witness:
    """The candidate LASSO solution that has the target's signed support.

    Attributes
    ----------
    target : ndarray of shape (p,)
        c0 β0.
    z : ndarray of shape (p,)
        Z_j off the support, and the target's signs on it.
    shrinkage, error : ndarray of shape (p,)
        The two parts of Δ, due to the penalty and to least squares; zero off the support.
        Their largest entries are I₁ and I₂ of Section 3.2.
    dual : ndarray of shape (n,)
        The vector whose product with column j is Z_j.
    names : list or None
        The column names of X.
    """

    target: Array = field(repr=False)
    z: Array
    shrinkage: Array = field(repr=False)
    error: Array = field(repr=False)
    dual: Array = field(repr=False)
    names: Names = field(repr=False)

    @property
    def delta(self) -> Array:
        """Δ_j, by which the candidate differs from the target."""
        return self.shrinkage + self.error

    @property
    def margins(self) -> Array:
        """Each variable's slack: 1 - |Z_j| off the support, 1 + Δ_j / (c0 β0j) on it."""
        inside = self.target != 0
        margins = 1 - np.abs(self.z)
        margins[inside] = 1 + self.delta[inside] / self.target[inside]
        return margins

    @property
    def recovers(self) -> bool:
        """Whether the LASSO's unique solution has the target's signed support."""
        return bool(self.margins.min() > 0)

    @property
    def breaking(self) -> list[Hashable]:
        """The variables that break recovery, worst first, by name or else by position."""
        margins = self.margins
        worst = np.argsort(margins, kind="stable")[: np.count_nonzero(margins <= 0)]
        return label(worst, self.names)


def witness(X: Any, y: Any, target: Any, lam: float) -> Witness:
    """Construct the primal-dual witness for objective (1.2): no intercept, no scaling.

    Parameters
    ----------
    X : array-like or sparse matrix of shape (n, p)
    y : array-like of shape (n,)
    target : array-like of shape (p,)
        c0 β0. Only its signs decide recovery; its sizes set the origin of Δ.
    lam : float
        The penalty.

    Returns
    -------
    Witness

    Raises
    ------
    ValueError
        If the support's columns are collinear, as they are when n < s.
    """
    X, y, names = check_xy(X, y)
    check_column_order(getattr(target, "index", None), names, "target")
    target = check_vector(target, "target", X.shape[1], "column").copy()
    lam, n, inside = check_number(lam, "lam"), len(y), target != 0
    solved = solve_support(X, y, np.sign(target))
    if solved is None:
        raise ValueError(
            f"The {inside.sum()} columns of the support are collinear in these {n} rows, "
            "so there is no witness."
        )
    # The paper's projection of w = y - X c0 β0 is the residual of least squares on the support.
    least_squares, slope, residual, pull = solved
    dual = pull + residual / (lam * n)
    shrinkage, error = np.zeros((2, len(target)))
    shrinkage[inside], error[inside] = -lam * slope, least_squares - target[inside]
    z = np.where(inside, np.sign(target), dual @ X)
    return Witness(target, z, shrinkage, error, dual, names)
