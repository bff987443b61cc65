"""The penalties at which the LASSO has a given signed support, in closed form.

With G = X'X/n, c = X'y/n and signs z on the support S, put

    a = G_SS⁻¹ c_S,   b = G_SS⁻¹ z,   u = c − G_·S a,   v = G_·S b.

The solution at λ is a − λb on S and zero elsewhere exactly when a − λb has the signs z and
|u + λv| < λ off S. Each condition is linear in λ, so together they leave an interval.
"""

from typing import Any

import numpy as np
import scipy.sparse as sp

from ..compiled import strict_kernel
from ..table import Array, Matrix, check_column_order, check_vector, check_xy, require_memory

_ROUNDING = 1e-12  # relative size below which a computed quantity counts as zero
_TIE = 1e-8  # how near a column must stay to the penalty to count as tied with the support


def recovery_interval(X: Any, y: Any, signs: Any) -> tuple[float, float] | None:
    """Find every penalty at which the LASSO has exactly the given signed support.

    The objective is the paper's (1.2), ``|y - Xb|² / 2n + λ|b|₁``, with no intercept and no
    standardisation. Centre or scale the data first to have either.

    Parameters
    ----------
    X : array-like, data frame or sparse matrix of shape (n, p)
        Predictors.
    y : array-like of shape (n,)
        Outcome.
    signs : array-like of shape (p,)
        The signed support, as -1, 0 and 1.

    Returns
    -------
    (float, float) or None
        The ends of the interval of λ. None if no λ gives this signed support as the only
        solution, which includes dependent columns in the support and a copy of one outside it.
    """
    X, y, names = check_xy(X, y)
    check_column_order(getattr(signs, "index", None), names, "signs")
    signs = check_vector(signs, "signs", X.shape[1], per="column")
    if len(wrong := np.flatnonzero(signs != np.sign(signs))):
        raise ValueError(
            f"signs must hold only -1, 0 and 1, not {signs[wrong[0]]:g} at position {wrong[0]}."
        )
    return solve_interval(X, y, signs)


def solve_interval(
    X: Matrix, y: Array, signs: Array, *, intercept: bool = False, either_sign: bool = False
) -> tuple[float, float] | None:
    """Compute `recovery_interval` on checked data; ``either_sign`` accepts ``-signs`` too."""
    if (solved := solve_support(X, y, signs, intercept=intercept)) is None:
        return None
    (a, b, residual, pull), support = solved, np.flatnonzero(signs)
    u, v = np.ascontiguousarray(np.array([residual / len(y), pull]) @ X)
    u[support] = v[support] = 0.0

    edge = np.flatnonzero(np.abs(np.abs(v) - 1) < _TIE)
    reach = np.linalg.norm(_dense_columns(X, edge), axis=0) * np.linalg.norm(residual) / len(y)
    if np.any(np.abs(u[edge]) <= _TIE * reach):
        return None
    low, high = bounds(a, b, signs[support].astype(float), u, v, either_sign)
    return (low, high) if low < high else None


def solve_support(
    X: Matrix, y: Array, signs: Array, *, intercept: bool = False
) -> tuple[Array, Array, Array, Array] | None:
    """Return a, b, the residual y − X_S a and the pull X_S b / n, or None if X_S is collinear.

    Then u = X'residual / n and v = X'pull. With an intercept both vectors are centred, so the
    columns off the support need not be.
    """
    n, support = len(y), np.flatnonzero(signs)
    if len(support) > n:
        return None
    columns = _dense_columns(X, support)
    norms = np.linalg.norm(columns, axis=0)
    if intercept:
        columns, y = columns - columns.mean(axis=0), y - y.mean()
    Q, R = np.linalg.qr(columns)
    if np.any(np.abs(np.diag(R)) <= _ROUNDING * norms):
        return None

    # Without noise the residual and any needless coefficient are zero but for rounding.
    negligible = _ROUNDING * np.linalg.norm(y)
    projection = Q.T @ y
    residual = y - Q @ projection
    residual *= np.linalg.norm(residual) > negligible
    a = np.linalg.solve(R, projection)
    a *= np.abs(a) * norms > negligible
    h = np.linalg.solve(R.T, signs[support].astype(float))
    return a, n * np.linalg.solve(R, h), residual, Q @ h


@strict_kernel
def bounds(
    a: Array, b: Array, z: Array, u: Array, v: Array, either_sign: bool
) -> tuple[float, float]:
    """Intersect the conditions on λ; the interval is empty unless low < high.

    Signs z need z'a > λ z'b > 0, so at most one of z and -z is ever on a path. Asking for -z is
    the same as negating y, which negates a and u.
    """
    flip = -1.0 if either_sign and np.sum(z * a) < 0 else 1.0
    low, high = 0.0, np.inf
    for j in range(len(a)):
        low, high = _require(-z[j] * b[j], -flip * z[j] * a[j], low, high)
    for k in range(len(u)):
        low, high = _require(1.0 - v[k], flip * u[k], low, high)
        low, high = _require(1.0 + v[k], -flip * u[k], low, high)
    return low, high


@strict_kernel
def _require(slope: float, offset: float, low: float, high: float) -> tuple[float, float]:
    """Narrow (low, high) to the λ with slope·λ > offset."""
    if slope > 0:
        return (offset / slope if offset > low * slope else low), high
    if offset >= 0:
        return low, 0.0
    return low, (min(high, offset / slope) if slope < 0 else high)


def _dense_columns(X: Matrix, index: Array) -> Array:
    require_memory(24 * X.shape[0] * len(index), f"Factorising {len(index):,} columns of X")
    return X[:, index].toarray() if sp.issparse(X) else X[:, index]
