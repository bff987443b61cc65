"""What Theorem 2.10 asks of the covariance matrix (Assumptions 2.7 and 2.8)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..models.scenario import Scenario
from ..table import Array, check_covariance, check_matrix, check_vector


@dataclass(frozen=True)
class DesignConstants:
    """The constants through which Σ enters the theory, for one support S.

    Attributes
    ----------
    p, s : int
        The number of variables and the size of the support.
    kappa : float
        κ, the margin of the irrepresentable condition, which holds if κ > 0.
    lambda_min, lambda_max : float
        The extreme eigenvalues of Σ_SS.
    d_max : float
        D_max, the largest variance of a variable outside S given those in S.
    inverse_root_norm : float
        The largest absolute row sum of Σ_SS^(-1/2).
    rho_inf : float
        ρ∞, the condition number of Σ_SS^(1/2) in the same norm.
    """

    p: int
    s: int
    kappa: float
    lambda_min: float
    lambda_max: float
    d_max: float
    inverse_root_norm: float
    rho_inf: float

    @classmethod
    def from_blocks(cls, inside: Any, cross: Any, variances: Any) -> "DesignConstants":
        """Compute the constants without forming Σ.

        Parameters
        ----------
        inside : array-like of shape (s, s)
            The covariance of the support.
        cross : array-like of shape (p - s, s)
            The covariance of the other variables with the support.
        variances : array-like of shape (p - s,)
            The variances of the other variables.
        """
        values, vectors, cross, slopes = _regress(inside, cross)
        variances = check_vector(variances, "variances")
        if len(variances) != len(cross):
            raise ValueError(f"variances has {len(variances)} values but cross {len(cross)} rows.")
        residual = variances - (slopes * cross).sum(axis=1)
        if (residual < -1e-8 * np.abs(variances)).any():
            raise ValueError("These blocks are not part of a positive semi-definite matrix.")
        inverse_root_norm = row_sum_norm(vectors / np.sqrt(values) @ vectors.T)
        return cls(
            p=sum(cross.shape),
            s=len(values),
            kappa=1 - row_sum_norm(slopes),
            lambda_min=float(values[0]),
            lambda_max=float(values[-1]),
            d_max=float(residual.max(initial=0)),
            inverse_root_norm=inverse_root_norm,
            rho_inf=inverse_root_norm * row_sum_norm(vectors * np.sqrt(values) @ vectors.T),
        )

    @property
    def log_nulls(self) -> float:
        """The logarithm of p - s, so that n_ps is n / (s * log_nulls)."""
        if self.p - self.s < 2:
            raise ValueError("The theory needs at least two variables outside the support.")
        return float(np.log(self.p - self.s))


def design_constants(model: Any, support: Any = None) -> DesignConstants:
    """Compute κ, the spectrum bounds, D_max and ρ∞.

    Parameters
    ----------
    model : Scenario or array-like of shape (p, p)
        A scenario, whose Σ is never formed in full, or Σ itself.
    support : array-like of shape (p,), optional
        With a matrix: coefficients, signs or a mask that are non-zero on the support.

    Returns
    -------
    DesignConstants
    """
    if isinstance(model, Scenario) != (support is None):
        raise ValueError("Give either a Scenario, or a covariance matrix and a support.")
    if support is not None:
        sigma, inside = check_support(model, support)
        columns, variances = sigma[:, inside], np.diag(sigma)
    elif model.s:
        every = np.arange(model.p)
        inside, columns = np.isin(every, model.support), model.covariance(None, model.support)
        runs = np.array_split(every, 1 + model.p // 32)
        variances = np.concatenate([model.design.covariance(j, j).diagonal().copy() for j in runs])
    else:
        raise ValueError("The support is empty.")
    return DesignConstants.from_blocks(columns[inside], columns[~inside], variances[~inside])


def irrepresentable_margin(inside: Any, cross: Any, signs: Any = None) -> float:
    """Compute κ of Assumption 2.7, which holds if the result is positive.

    Parameters
    ----------
    inside : array-like of shape (s, s)
        The covariance of the support.
    cross : array-like of shape (p - s, s)
        The covariance of the other variables with the support.
    signs : array-like of shape (s,), optional
        Give the margin for these signs. The paper's κ is the worst case over all signs.

    Returns
    -------
    float
    """
    slopes = _regress(inside, cross)[-1]
    if signs is not None:
        signs = check_vector(signs, "signs")
        if len(signs) != slopes.shape[1]:
            raise ValueError(f"signs has {len(signs)} values but the support {slopes.shape[1]}.")
        slopes = slopes @ np.sign(signs)[:, None]
    return 1 - row_sum_norm(slopes)


def row_sum_norm(matrix: Array) -> float:
    """Return the paper's (∞, ∞) norm, the largest absolute row sum."""
    return float(np.abs(matrix).sum(axis=1).max(initial=0))


def check_support(covariance: Any, support: Any) -> tuple[Array, Array]:
    """Return a checked covariance and the mask of a support that is not empty."""
    sigma = check_covariance(covariance)
    inside = check_vector(support, "support") != 0
    if len(inside) != len(sigma):
        raise ValueError(
            f"support has {len(inside)} values but covariance {len(sigma)} columns. "
            "Give one value for each variable, non-zero on the support."
        )
    if not inside.any():
        raise ValueError("The support is empty.")
    return sigma, inside


def _regress(inside: Any, cross: Any) -> tuple[Array, Array, Array, Array]:
    """Return the spectrum of Σ_SS, the cross block, and the other variables' slopes on S."""
    values, vectors = np.linalg.eigh(check_covariance(inside, "inside"))
    if values[0] <= len(values) * np.finfo(float).eps * values[-1]:
        raise ValueError("The covariance of the support is not positive definite.")
    if np.shape(cross)[:1] == (0,):
        cross = np.empty((0, len(values)))
    else:
        cross = check_matrix(cross, "cross", sparse=False)[0]
    if cross.shape[1] != len(values):
        raise ValueError(f"cross has {cross.shape[1]} columns but inside {len(values)}.")
    return values, vectors, cross, cross @ (vectors / values @ vectors.T)
