"""``concave_path``: SCAD and MCP along a grid of penalties."""

from dataclasses import replace
from functools import partial
from typing import Any

from ..table import check_choice, check_number
from .lasso import prepare
from .path import Path
from .penalties.concave import SHAPES, Concave


def concave_path(
    X: Any, y: Any, penalty: str = "scad", gamma: float | None = None, **options: Any
) -> Path:
    """Fit least squares with the SCAD or MCP penalty along a grid of lambdas.

    These objectives have local minima. At each lambda this starts from the LASSO's solution and
    goes downhill until the stationarity conditions hold on every column. So the answer at a lambda
    does not depend on the rest of the grid.

    Parameters
    ----------
    X : array-like, sparse matrix or data frame of shape (n, p)
        Predictors.
    y : array-like of shape (n,)
        The outcome.
    penalty : {"scad", "mcp"}, default "scad"
        The penalty of Fan and Li (2001), or that of Zhang (2010).
    gamma : float, optional
        Coefficients beyond ``gamma * lambda`` are not shrunk: 3.7 for SCAD and 3 for MCP.
    **options
        Any option of `lasso_path` but ``family``, ``l1_ratio``, ``solver`` and ``thresh``.

    Returns
    -------
    Path
        These solutions can jump, so ``entry_order`` resolves lambda only to about 1%, and
        ``with_size`` may find that no lambda gives a size.
    """
    flat, usual = SHAPES[check_choice(penalty, "penalty", SHAPES)]
    shape = flat, usual if gamma is None else check_number(gamma, "gamma", flat + 1)
    request = prepare(X, y, options)
    if request.family.name != "gaussian" or request.net.l1_ratio < 1 or request.solver == "glmnet":
        raise ValueError(
            "concave_path fits squared loss exactly, without the Fortran: it takes no family, "
            "l1_ratio, solver or thresh."
        )
    return replace(request, build=partial(Concave, name=penalty, shape=shape)).fit()
