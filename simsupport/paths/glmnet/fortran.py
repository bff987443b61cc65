"""The one place that calls glmnet's Fortran, which overwrites its arrays and checks little."""

from functools import cache
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from ...table import Array, Matrix, require_memory

_FEATHER = 2.0**-60
_LIMIT = 9.9e35


class Grid(NamedTuple):
    """The Fortran's own geometric grid, on which it applies its stopping rules."""

    length: int
    ratio: float
    max_df: int


class Settings(NamedTuple):
    """The convergence threshold, the passes allowed for a whole path, and the kind of update."""

    thresh: float
    max_passes: int
    covariance: bool


class Run(NamedTuple):
    """What the Fortran solved: ``beta[i]`` holds the listed ``columns`` at ``lambdas[i]``."""

    lambdas: Array
    columns: Array
    beta: Array
    offset: Array
    dev_ratio: Array
    converged: bool


def run(
    Z: Matrix,
    y: Array,
    weights: Array,
    penalty: Array,
    grid: Array | Grid,
    settings: Settings,
    *,
    logistic: bool = False,
    intercept: bool = False,
) -> Run:
    """Solve a LASSO path with penalty ``lambda * penalty @ abs(beta)`` on Z as it stands.

    Parameters
    ----------
    Z : ndarray in Fortran order or scipy.sparse.csc_array
        Non-constant columns, which are overwritten. For squared loss, Z ends with one spare row
        of zeros.
    y, weights : ndarray
        The outcome, and weights that sum to one. Neither covers the spare row.
    penalty : ndarray
        Finite non-negative factors, not all zero.
    grid : ndarray or Grid
        Decreasing lambdas, or the rule for them.
    settings : Settings
        How far to iterate. The threshold is relative to the null deviance.
    logistic, intercept : bool
        The loss, and whether to fit an intercept.
    """
    n, p = Z.shape
    length = grid.length if isinstance(grid, Grid) else len(grid)
    require_memory(8 * p * length, f"A path of {length:,} lambdas on {p:,} columns")
    unit = penalty.mean()  # the Fortran rescales the factors to a mean of one
    if logistic:
        outcome = {
            "nc": 1,
            "y": np.array([weights * y, weights * (1 - y)]).T,
            "g": np.zeros((n, 2), order="F"),
        }
    else:
        # Without an intercept the Fortran still scales y by its centred deviation, which corrupts
        # R-squared and the stopping rules. Giving the row of zeros all but a vanishing share of
        # the weight makes that deviation the uncentred one, as in R, and only rescales lambda.
        share = 1.0 if intercept else _FEATHER
        unit *= share
        outcome = {
            "ka": 1 if settings.covariance else 2,
            "y": np.append(y, 0.0),
            "w": np.append(weights * share, 1 - share),
        }
    if sp.issparse(Z):
        if Z.nnz >= 2**31 - 1:
            raise ValueError("glmnet's Fortran takes at most 2**31 - 2 stored entries.")
        design = {"no": n, "ni": p, "x": Z.data, "ix": Z.indptr + 1, "jx": Z.indices + 1}
    else:
        design = {"x": Z}
    if isinstance(grid, Grid):
        path = {"flmin": grid.ratio, "ulam": np.zeros(grid.length), "ne": grid.max_df}
    else:
        path = {"flmin": 1.0, "ulam": grid * unit, "ne": p}
    limits = np.full((2, p), _LIMIT, order="F")
    limits[0] *= -1
    routine = ("sp" if sp.issparse(Z) else "") + ("lognet" if logistic else "elnet")
    solved, a0, ca, entered, counts, *_, dev_ratio, lambdas, _, error = getattr(_load(), routine)(
        parm=1.0,
        jd=np.zeros(1, np.int32),
        vp=penalty,
        cl=limits,
        nx=p,
        thr=settings.thresh,
        isd=0,
        intr=int(intercept),
        maxit=settings.max_passes,
        **design,
        **outcome,
        **path,
    )
    if error > 0:
        raise _fatal(error)
    k = counts[:solved].max(initial=0)
    beta = (ca[:, 0] if logistic else ca)[:k, :solved].T
    beta = np.where(np.arange(k) < counts[:solved, None], beta, 0.0)
    offset = a0.ravel()[:solved]
    return Run(
        lambdas[:solved] / unit,
        entered[:k] - 1,
        beta,
        offset,
        dev_ratio[:solved],
        not -20000 < error < 0,
    )


def _fatal(code: int) -> Exception:
    if code < 7777:
        return MemoryError("glmnet's Fortran could not allocate its work space.")
    if code in (7777, 10000):
        return ValueError("Every column is constant or unpenalised, so there is no path.")
    if 8000 < code < 10000:
        return ValueError("One class of y has too little weight for a logistic fit.")
    return RuntimeError(f"glmnet's Fortran refused the problem with error code {code}.")


@cache
def _load() -> Any:
    """Load the extension alone: importing its package would import scikit-learn too."""
    package: Any = find_spec("glmnet")
    spec: Any = PathFinder.find_spec("glmnet._glmnet", package.submodule_search_locations)
    return module_from_spec(spec)
