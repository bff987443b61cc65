"""The one check of a covariance matrix."""

from typing import Any

import numpy as np

from .arrays import check_matrix
from .memory import require_memory
from .types import Array

_ROUNDING = 1e-6  # of a correlation; a matrix that went through float32 is within this


def check_covariance(values: Any, name: str = "covariance") -> Array:
    """Return a dense matrix that is symmetric and positive semi-definite up to rounding.

    Both are judged on the correlations, so the units of a variable cannot hide a fault.
    """
    A = check_matrix(values, name, sparse=False)[0]
    if A.shape[0] != A.shape[1]:
        raise ValueError(f"{name} must be a square matrix, not of shape {A.shape}.")
    require_memory(4 * A.nbytes, f"Factorising {name}")
    scale = np.sqrt(np.where(A.diagonal() > 0, A.diagonal(), np.abs(A).max() or 1.0))
    unit = A / np.outer(scale, scale)
    if np.abs(unit - unit.T).max() > _ROUNDING:
        raise ValueError(f"{name} must be symmetric.")
    try:
        np.linalg.cholesky(unit + _ROUNDING * np.eye(len(A)))
    except np.linalg.LinAlgError:
        raise ValueError(f"{name} is not positive definite or semi-definite.") from None
    return A
