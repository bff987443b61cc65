"""Follow a path down a grid, exactly or as a plain glmnet run."""

import warnings

import numpy as np

from ..table import Array
from .exact.working_sets import Screen
from .glmnet.fortran import Grid, Settings
from .problem import ConvergenceError, Fits, Problem
from .stopping import NEVER, REASONS, Rule, stop_code

_WIDEST_STEP = 0.7  # smallest ratio of one solved lambda to the one before


def trace(problem: Problem, grid: Array | Grid, thresh: float | None = None) -> tuple[Fits, str]:
    """Solve on a decreasing grid, exactly or at glmnet's ``thresh``; say why the path ended."""
    top = problem.lambda_max
    if isinstance(grid, Grid):
        rule = Rule(min(5, grid.length) - 1, grid.max_df, problem.family == "gaussian")
        step = grid.ratio ** (1 / max(grid.length - 1, 1))
        lambdas = top * step ** np.arange(grid.length if top > 0 else 1)
    else:
        lambdas, rule, step = grid, NEVER, 0.0
    if thresh is not None and top > 0:
        return _plain(problem, grid, thresh, len(lambdas), rule)
    if step >= _WIDEST_STEP:
        fits = _exact(problem, lambdas, rule)
    else:
        solved = _exact(problem, _bridge(lambdas, top), NEVER)
        rows = np.searchsorted(-solved.lambdas, -np.minimum(lambdas, top))
        fits = solved.rows(rows)._replace(lambdas=lambdas)
    end, code = stop_code(rule, fits.dev_ratio, np.nan, fits.df)
    return fits.rows(slice(end)), REASONS[code]


def _exact(problem: Problem, lambdas: Array, rule: Rule) -> Fits:
    """Solve on a fine decreasing grid that starts at lambda_max, one block of lambdas at a time."""
    last = problem.null[0]
    parts, done, screen = [last], 1, Screen(problem, lambdas[-1], rule)
    while done < len(lambdas):
        ahead = rule._replace(first=rule.first - done)
        part, block = screen.choose(last, lambdas[done:])
        fits = screen.confirm(problem.solve(part, block, last, ahead))
        if len(fits.lambdas):
            parts.append(fits)
            if stop_code(ahead, fits.dev_ratio, last.dev_ratio[0], fits.df)[1]:
                break
            last, done = fits.rows(slice(-1, None)), done + len(fits.lambdas)
    return Fits.join(parts)


def _bridge(lambdas: Array, top: float) -> Array:
    """Return lambda_max and the distinct lambdas below it, with any wide gap filled."""
    points = np.unique(np.append(lambdas[lambdas < top], top))
    steps = top * _WIDEST_STEP ** np.arange(1, 40)
    steps = steps[steps > points[0]]
    above = np.searchsorted(points, steps)
    needed = points[above - 1] < _WIDEST_STEP * points[above]
    return np.union1d(points, steps[needed])[::-1].copy()


def _plain(
    problem: Problem, grid: Array | Grid, thresh: float, length: int, rule: Rule
) -> tuple[Fits, str]:
    if problem.lambda_max * problem.penalty.mean() > 1e30 * np.sqrt(problem.y_var):
        raise ValueError("The penalties span too many orders of magnitude; leave thresh unset.")
    part = problem.columns.subset(np.flatnonzero(problem.columns.usable))
    run = problem.run_fortran(part, grid, Settings(thresh, 100_000, problem.columns.p < 500))
    lambdas = run.lambdas
    if not len(lambdas):
        raise ConvergenceError(problem.lambda_max if isinstance(grid, Grid) else grid[0])
    if not isinstance(grid, Grid):
        lambdas = grid[: len(lambdas)]
    else:  # the first point is solved at a huge lambda, then relabelled
        lambdas[0] = lambdas[1] ** 2 / lambdas[2] if len(lambdas) > 2 else problem.lambda_max
    beta = np.where(np.abs(run.beta) > 1e-13 * np.sqrt(problem.y_var), run.beta, 0.0)
    fits = Fits.join([Fits(lambdas, part.index[run.columns], beta, run.offset, run.dev_ratio)])
    code = stop_code(rule, fits.dev_ratio, np.nan, fits.df)[1]
    if code or len(lambdas) == length:
        return fits, REASONS[code]
    reason = "the fit saturated" if run.converged else "glmnet failed to converge"
    warnings.warn(f"The path ends after {len(lambdas)} lambdas: {reason}.", stacklevel=5)
    return fits, reason
