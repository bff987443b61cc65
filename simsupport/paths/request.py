"""The checked data and options of a path, from which it or a fold's can be fitted."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..table import (
    Array,
    Data,
    Names,
    check_aligned,
    check_choice,
    check_column_order,
    check_count,
    check_flag,
    check_matrix,
    check_number,
    check_vector,
    check_weights,
    require_memory,
)
from ..table.columns import Columns
from ..table.outcomes import Outcome, check_offset
from ..table.sparse import sparse_if_thin
from .exact.certificate import ConvergenceError
from .exact.walk import walk
from .families import FAMILIES, Family
from .fits import Fits
from .glmnet.run import run
from .grid import ENDED, Grid
from .path import Path
from .penalties.elastic_net import ElasticNet
from .problem import Problem

_R_THRESH = 1e-7


@dataclass(frozen=True, eq=False)
class Request:
    """All that `lasso_path` was given, checked."""

    X: Any
    names: Names
    outcome: Outcome
    offset: Array | None
    columns: Columns
    family: type[Family]
    intercept: bool
    net: ElasticNet
    grid: Array | Grid  # a ratio of 0 stands for R's default, which depends on the number of rows
    solver: str
    thresh: float | None
    build: Callable[[Columns, Family, ElasticNet], Problem] = Problem

    def problem(self, held_out: Array | None = None) -> Problem:
        """Return the problem on all rows, or on all but some."""
        columns = self.columns if held_out is None else self.columns.without(self.X, held_out)
        family = self.family(self.outcome.values, columns.weights, self.offset, self.intercept)
        return self.build(columns, family, self.net)

    def fit(self, held_out: Array | None = None) -> Path:
        """Fit the path on all rows, or on all but some."""
        problem, grid = self.problem(held_out), self.grid
        if isinstance(grid, Grid) and not grid.ratio:
            rows = self.columns.n - (0 if held_out is None else len(held_out))
            grid = grid._replace(ratio=1e-2 if rows < self.columns.p else 1e-4)
        if held_out is None:
            self._require_signal(problem)
        solver = self.solver if problem.lambda_max > 0 else "active-set"
        if solver == "active-set":
            fits, reason = walk(problem, grid, partial=True)
        elif self.thresh is None:
            fits, reason = walk(problem, grid, run(problem, grid, _R_THRESH)[0], partial=True)
        else:
            fits, reason = _plain(problem, grid, self.thresh)
        labels, has_offset = self.outcome.labels, self.offset is not None
        return Path(problem, fits, reason, self.names, labels, solver, self.thresh, has_offset)

    def _require_signal(self, problem: Problem) -> None:
        if problem.family.null_deviance == 0:
            less = "" if self.offset is None else ", given the offset"
            raise ValueError(f"y is constant{less}, so no variable can explain it.")
        if isinstance(self.grid, Grid) and not problem.penalised.any():
            raise ValueError(
                "Every penalised column of X is constant or excluded, so there is no path."
            )
        if isinstance(self.grid, Grid) and problem.lambda_max == 0:
            raise ValueError(
                "No penalised column of X is correlated with what is left of y: there is no path."
            )


def _plain(problem: Problem, grid: Array | Grid, thresh: float) -> tuple[Fits, str]:
    """Return the Fortran's solutions as they are, and why they end."""
    fits, converged = run(problem, grid, thresh)
    solved = len(fits.lambdas)
    if not solved:
        raise ConvergenceError(problem.lambda_max if isinstance(grid, Grid) else grid[0])
    if isinstance(grid, Grid) and (
        end := grid.stop(problem, fits.dev_ratio, fits.df, fits.dev_ratio)
    ):
        return fits, end[1]
    if solved == (grid.length if isinstance(grid, Grid) else len(grid)):
        return fits, ENDED
    reason = "the fit saturated" if converged else "glmnet failed to converge"
    warnings.warn(f"The path ends after {solved} lambdas: {reason}.", stacklevel=4)
    return fits, reason


def check_request(X: Any, y: Any, options: dict[str, Any], data: Data | None = None) -> Request:
    """Check every option of `lasso_path`, and X too unless ``data`` has it checked already."""
    matrix, names = check_matrix(X, compact=True) if data is None else (data.X, data.names)
    n, p = matrix.shape
    if n == 1:
        raise ValueError("X has 1 sample; a path needs at least 2 rows.")
    family = FAMILIES[check_choice(options["family"], "family", FAMILIES)]
    check_aligned(X, y, "y")
    outcome = family.read(y, n)
    for name in ("weights", "offset"):
        check_aligned(X, options[name], name)
        check_aligned(y, options[name], name, "y")
    weights = check_weights(options["weights"], n)
    if outcome.totals is not None:
        weights = check_weights(outcome.totals * (1 if weights is None else weights), n)
    offset = check_offset(options["offset"], n, outcome.labels if family.several else None)

    intercept = check_flag(options["fit_intercept"], "fit_intercept")
    thresh = None if options["thresh"] is None else check_number(options["thresh"], "thresh")
    solver = check_choice(options["solver"], "solver", ("auto", "glmnet", "active-set"))
    if solver == "active-set" and thresh is not None:
        raise ValueError("thresh is the Fortran's threshold, so solver='active-set' takes none.")
    if solver == "auto":  # the walk is the faster way to exact solutions on every shape measured
        solver = "active-set" if thresh is None else "glmnet"
    net = _check_penalty(options, family, names, p)
    center = intercept or not family.has_origin
    constants = not (center or net.standardize) and thresh is None
    if solver == "active-set":
        matrix = sparse_if_thin(matrix)
    columns = Columns(matrix, weights, center, constants)
    grid = _check_grid(options, p)
    return Request(
        matrix, names, outcome, offset, columns, family, intercept, net, grid, solver, thresh
    )


def _check_penalty(
    options: dict[str, Any], family: type[Family], names: Names, p: int
) -> ElasticNet:
    def per_column(name: str, default: float, sign: int) -> Array:
        given = options[name]
        if given is None:
            return np.full(p, default)
        check_column_order(getattr(given, "index", None), names, name)
        given = np.full(p, given) if np.ndim(given) == 0 and name != "penalty_factor" else given
        values = check_vector(given, name, p, "column", infinite=True)
        if (wrong := sign * values < 0).any():
            side, j = "negative" if sign > 0 else "positive", wrong.argmax()
            raise ValueError(f"{name} must not be {side}; column {j} is {values[j]:g}.")
        return values.copy()

    factors = per_column("penalty_factor", 1.0, 1)
    lower, upper = per_column("lower", -np.inf, -1), per_column("upper", np.inf, 1)
    may_stall = bool(lower.all() and upper.all())
    if (excluded := np.isinf(factors)).any():  # R counts such a factor as 1 when it rescales
        factors, lower, upper = (
            np.where(excluded, *pair) for pair in ((1, factors), (0, lower), (0, upper))
        )
    if not factors.any():
        raise ValueError("penalty_factor must not be zero for every column.")
    grouped = check_flag(options["grouped"], "grouped")
    if grouped and not family.several:
        raise ValueError(
            f"grouped needs several classes, which family={family.name!r} does not have."
        )
    return ElasticNet(
        check_number(options["l1_ratio"], "l1_ratio", 0, 1, closed=True),
        factors / factors.mean(),
        lower,
        upper,
        check_flag(options["standardize"], "standardize"),
        grouped or (family.several and family.quadratic),
        may_stall,
    )


def _check_grid(options: dict[str, Any], p: int) -> Array | Grid:
    length, ratio = check_count(options["n_lambda"], "n_lambda"), options["lambda_min_ratio"]
    limit = p if options["max_df"] is None else min(check_count(options["max_df"], "max_df", 0), p)
    if ratio is not None:
        ratio = max(check_number(ratio, "lambda_min_ratio", 0, 1), 1e-6)
    if options["lambdas"] is None:
        require_memory(200 * length, f"A grid of {length:,} lambdas")
        return Grid(length, ratio or 0.0, limit)
    own = -np.sort(-check_vector(np.atleast_1d(options["lambdas"]), "lambdas"))
    if len(own) == 0 or own[-1] < 0:
        raise ValueError("lambdas must hold at least one value, and none may be negative.")
    return own
