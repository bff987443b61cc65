"""``lasso_path``, and the checking of the options that all paths share."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..table import (
    Array,
    Data,
    check_aligned,
    check_choice,
    check_column_order,
    check_count,
    check_number,
    check_vector,
    check_xy,
    require_memory,
)
from ..table.columns import Columns
from .families.binomial import Logistic
from .families.gaussian import Gaussian
from .glmnet.fortran import Grid
from .path import Path
from .problem import Problem
from .tracing import trace

FAMILIES: dict[str, type[Problem]] = {"gaussian": Gaussian, "binomial": Logistic}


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
    max_df: int | None = None,
) -> Path:
    """Fit the LASSO along a decreasing grid of penalties, as R's ``glmnet`` does.

    The objective is ``sum(w * (y - a - X b)**2) / 2 + lambda * sum(v * sd * abs(b))``, with
    weights ``w`` that sum to 1, penalty factors ``v`` that sum to p, and the columns' standard
    deviations ``sd`` (divisor n). The binomial family puts the negative log-likelihood in place
    of half the squared error.

    Parameters
    ----------
    X : array-like, sparse matrix or data frame of shape (n, p)
        Predictors. A constant column gets the coefficient 0.
    y : array-like of shape (n,)
        The outcome; 0 or 1 for the binomial family.
    lambdas : array-like, optional
        Your own grid. It is sorted downwards, keeps repeats and is solved to its end.
    n_lambda : int, default 100
        Length of the automatic grid, which falls geometrically from the first entry.
    lambda_min_ratio : float, optional
        Its last point over its first: 0.01 if n < p, else 1e-4, and never below 1e-6.
    standardize : bool, default True
        If False, ``sd`` is 1. Coefficients are always on the scale of X.
    fit_intercept : bool, default True
        If False, ``a`` is 0.
    weights : array-like of shape (n,), optional
        Non-negative row weights.
    penalty_factor : array-like of shape (p,), optional
        Non-negative factors; 0 leaves a variable unpenalised.
    thresh : float, optional
        By default each solution is exact, with its KKT conditions checked on every column. A
        number gives a plain glmnet run at that threshold; 1e-7 gives R's default numbers.
    family : {"gaussian", "binomial"}, default "gaussian"
        Squared or logistic loss.
    max_df : int, optional
        End the automatic path at the first point with more variables than this (R's ``dfmax``).

    Returns
    -------
    Path
        The solutions. It refers to X, without copying it, to solve at other lambdas.

    Raises
    ------
    ConvergenceError
        If the KKT conditions cannot be met in double precision.

    Examples
    --------
    >>> import simsupport as ss
    >>> X, y = ss.datasets.load_diabetes()
    >>> ss.lasso_path(X, y).with_size(3).selected
    ['bmi', 'map', 'ltg']
    """
    return _check(**locals()).fit()


class Request(NamedTuple):
    """Checked data and options, from which the whole path or a fold's can be fitted."""

    data: Data
    columns: Columns
    factors: Array
    standardize: bool
    loss: Callable[[Columns, Array, Array, bool], Problem]
    grid: Callable[[int], Array | Grid]
    thresh: float | None

    def fit(self, held_out: Array | None = None) -> Path:
        """Fit the path on all rows, or on all but some."""
        X, y, names = self.data
        columns = self.columns if held_out is None else self.columns.without(X, held_out)
        problem = self.loss(columns, y, self.factors, self.standardize)
        grid = self.grid(len(y) - (0 if held_out is None else len(held_out)))
        if held_out is None:
            _require_signal(problem, isinstance(grid, Grid))
        return Path(problem, *trace(problem, grid, self.thresh), names, self.thresh)


def prepare(X: Any, y: Any, options: dict[str, Any]) -> Request:
    """Check data and some of the options of ``lasso_path``; the others take its defaults."""
    call = inspect.signature(lasso_path).bind(X, y, **options)
    call.apply_defaults()
    return _check(**call.arguments)


def _check(
    X: Any,
    y: Any,
    lambdas: Any,
    n_lambda: int,
    lambda_min_ratio: float | None,
    standardize: bool,
    fit_intercept: bool,
    weights: Any,
    penalty_factor: Any,
    thresh: float | None,
    family: str,
    max_df: int | None,
) -> Request:
    data = check_xy(X, y)
    n, p = data.X.shape
    loss = FAMILIES[check_choice(family, "family", FAMILIES)]
    if loss is Logistic and (other := (data.y != 0) & (data.y != 1)).any():
        row = other.argmax()
        raise ValueError(f"y must be 0 or 1 for family='binomial'; row {row} is {data.y[row]:g}.")
    for name, flag in (("standardize", standardize), ("fit_intercept", fit_intercept)):
        if flag not in (True, False):
            raise ValueError(f"{name} must be True or False, not {flag!r}.")
    if weights is not None:
        check_aligned(X, weights, "weights")
        check_aligned(y, weights, "weights", "y")
        weights = _check_shares(weights, "weights", n, "row")
    factors = np.ones(p)
    if penalty_factor is not None:
        check_column_order(getattr(penalty_factor, "index", None), data.names, "penalty_factor")
        factors = _check_shares(penalty_factor, "penalty_factor", p, "column")
    if thresh is not None:
        thresh = check_number(thresh, "thresh")
    grid = _check_grid(lambdas, n_lambda, lambda_min_ratio, max_df, p)
    columns = Columns(data.X, weights, bool(fit_intercept))
    return Request(data, columns, factors, bool(standardize), loss, grid, thresh)


def _check_shares(values: Any, name: str, length: int, per: str) -> Array:
    shares = check_vector(values, name, length, per)
    if shares.min() < 0:
        raise ValueError(
            f"{name} must not be negative; {per} {shares.argmin()} is {shares.min():g}."
        )
    if not shares.any():
        raise ValueError(f"{name} must not be zero for every {per}.")
    return shares / shares.mean()


def _check_grid(
    lambdas: Any, length: int, ratio: float | None, max_df: int | None, p: int
) -> Callable[[int], Array | Grid]:
    """Return the grid as a function of the number of rows, on which R's default depends."""
    length = check_count(length, "n_lambda")
    limit = p if max_df is None else min(check_count(max_df, "max_df", 0), p)
    if ratio is not None:
        ratio = max(check_number(ratio, "lambda_min_ratio", 0, 1), 1e-6)
    if lambdas is None:
        require_memory(200 * length, f"A grid of {length:,} lambdas")
        return lambda n: Grid(length, ratio or (1e-2 if n < p else 1e-4), limit)
    own = -np.sort(-check_vector(np.atleast_1d(lambdas), "lambdas"))
    if len(own) == 0 or own[-1] < 0:
        raise ValueError("lambdas must hold at least one value, and none may be negative.")
    return lambda n: own


def _require_signal(problem: Problem, automatic: bool) -> None:
    columns = problem.columns
    if columns.n == 1:
        raise ValueError("X has 1 sample; a path needs at least 2 rows.")
    seen = problem.y[columns.weights > 0]
    if problem.y_var == 0 or (problem.family == "binomial" and seen.min() == seen.max()):
        raise ValueError(f"y is constant (always {seen[0]:g}), so no variable can explain it.")
    if automatic and not problem.penalised.any():
        raise ValueError("Every penalised column of X is constant, so there is no path.")
    if automatic and problem.lambda_max == 0:
        raise ValueError(
            "No penalised column of X is correlated with what is left of y, so there is no path."
        )
