"""``lasso_path``: glmnet's objectives along a grid of penalties."""

import inspect
from typing import Any

from ..table import Data
from .path import Path
from .request import Request, check_request


def lasso_path(
    X: Any,
    y: Any,
    lambdas: Any = None,
    n_lambda: int = 100,
    lambda_min_ratio: float | None = None,
    standardize: bool = True,
    fit_intercept: bool = True,
    weights: Any = None,
    penalty_factor: Any = None,
    thresh: float | None = None,
    *,
    family: str = "gaussian",
    l1_ratio: float = 1.0,
    grouped: bool = False,
    offset: Any = None,
    lower: Any = None,
    upper: Any = None,
    max_df: int | None = None,
    solver: str = "auto",
) -> Path:
    """Fit the LASSO or the elastic net along a grid of penalties, as R's ``glmnet`` does.

    The objective is ``sum(w * loss(y, offset + a + X b)) + lambda * sum(v * penalty(sd * b))``,
    with weights ``w`` that sum to 1, penalty factors ``v`` that sum to p, and the columns' standard
    deviations ``sd`` (divisor n). The loss is half the squared error or the negative
    log-likelihood, and ``penalty(t) = l1_ratio * abs(t) + (1 - l1_ratio) * t**2 / 2``.

    Parameters
    ----------
    X : array-like, sparse matrix or data frame of shape (n, p)
        Predictors. A constant column gets the coefficient 0, unless both ``standardize`` and
        ``fit_intercept`` are off.
    y : array-like of shape (n,) or (n, K), or Survival
        The outcome that ``family`` describes.
    lambdas : array-like, optional
        Your own grid. It is sorted downwards, keeps repeats and is solved to its end.
    n_lambda : int, default 100
        Length of the automatic grid, which falls geometrically from the first entry.
    lambda_min_ratio : float, optional
        Its last point over its first: 0.01 if n < p, else 1e-4, and never below 1e-6.
    standardize : bool, default True
        If False, ``sd`` is 1. Coefficients are always on the scale of X.
    fit_intercept : bool, default True
        If False, ``a`` is 0. Cox's model never has one.
    weights : array-like of shape (n,), optional
        Non-negative row weights.
    penalty_factor : array-like of shape (p,), optional
        Non-negative factors; 0 leaves a variable unpenalised, and infinity excludes it.
    thresh : float, optional
        By default each solution is exact, with its KKT conditions checked on every column. A
        number gives a plain run of the Fortran at that threshold; 1e-7 gives R's default numbers.
    family : str, default "gaussian"
        "gaussian" for numbers, "mgaussian" for K columns of them, "poisson" for counts, "cox" for a
        `Survival`, "binomial" for two classes and "multinomial" for more. Classes are labels of any
        kind, or a table of counts with a column for each.
    l1_ratio : float, default 1
        From the LASSO at 1 to the ridge at 0 (R's ``alpha``). As in R, the Gaussian family divides
        the ridge term by the standard deviation of y.
    grouped : bool, default False
        For "multinomial", select a column for all classes together, as "mgaussian" always does.
    offset : array-like of shape (n,) or (n, K), optional
        A known part of the linear predictor, such as the logarithm of an exposure.
    lower, upper : float or array-like of shape (p,), optional
        Bounds on the coefficients, on the scale of X. They must allow zero.
    max_df : int, optional
        End the automatic path at the first point with more variables than this (R's ``dfmax``).
    solver : {"auto", "glmnet", "active-set"}, default "auto"
        With "glmnet" the Fortran solves the whole grid, and Newton steps then make its solutions
        exact. With "active-set" those steps walk the grid alone, and the Fortran is not called.
        The answer is the same and the walk is faster, so "auto" takes it unless there is a
        ``thresh``.

    Returns
    -------
    Path
        The solutions. It refers to X, without copying it, to solve at other lambdas.

    Raises
    ------
    ConvergenceError
        If the first lambda has no solution, or none that double precision can certify. At a later
        lambda the path ends there, with a warning.

    Examples
    --------
    >>> import simsupport as ss
    >>> X, y = ss.datasets.load_diabetes()
    >>> ss.lasso_path(X, y).with_size(3).selected
    ['bmi', 'map', 'ltg']
    """
    return check_request(X, y, locals()).fit()


_DEFAULTS = {
    name: p.default for name, p in list(inspect.signature(lasso_path).parameters.items())[2:]
}


def prepare(X: Any, y: Any, options: dict[str, Any], data: Data | None = None) -> Request:
    """Check some of the options of `lasso_path`; the others take its defaults."""
    if unknown := options.keys() - _DEFAULTS.keys():
        hint = " R's alpha is l1_ratio here." if "alpha" in unknown else ""
        raise TypeError(f"{min(unknown)!r} is not an option of lasso_path.{hint}")
    return check_request(X, y, _DEFAULTS | options, data)


def prepare_checked(data: Data, **options: Any) -> Request:
    """Do the same for data that an estimator has checked."""
    return prepare(data.X, data.y, options, data)
