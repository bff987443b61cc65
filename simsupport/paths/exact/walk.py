"""The one walk down a grid of lambdas, a certified block at a time."""

import warnings

import numpy as np

from ...table import Array, progress_bar
from ..fits import Fits
from ..grid import ENDED, Grid
from ..problem import Problem
from .certificate import ConvergenceError
from .working_sets import WorkingSets

_WIDEST_STEP = 0.7  # smallest ratio of one solved lambda to the one before


def walk(
    problem: Problem, grid: Array | Grid, guess: Fits | None = None, partial: bool = False
) -> tuple[Fits, str]:
    """Solve exactly on a decreasing grid, and say why the path ended.

    ``guess`` holds the Fortran's solutions on the same grid, from which each lambda then starts.
    If ``partial``, a lambda with no solution ends the path with a warning, unless it is the first.
    """
    rule = grid if isinstance(grid, Grid) else None
    wanted = grid.lambdas(problem.lambda_max) if isinstance(grid, Grid) else grid
    route, stops = _route(problem, wanted, len(guess.lambdas) if guess else 0)
    if guess is not None:  # a row for each lambda of the route, as far as there are any
        guess = guess.rows(
            np.searchsorted(stops, np.arange(1, stops[: len(guess.lambdas)].max(initial=0) + 1))
        )
    recent = problem.null[0]
    end: tuple[int, str] | None = None
    parts = [problem.refine(recent)]
    # For the stopping rules: the deviance ratio, the size, and that ratio before refinement.
    progress = np.array([recent.dev_ratio, recent.df, recent.dev_ratio])
    max_df = rule.max_df if rule else problem.columns.p
    sets = WorkingSets(problem, wanted[-1], max_df) if len(route) else None
    with progress_bar(len(route), "lambda", "Path") as advance:
        while sets and not end and (done := progress.shape[1] - 1) < len(route):
            ahead = guess.rows(slice(done, None)) if guess and len(guess.lambdas) > done else None
            count = sets.choose(recent, route[done:], ahead)
            block = route[done : done + count]
            try:
                fits = sets.solve(block, recent, ahead and ahead.rows(slice(count)), max_df)
            except ConvergenceError as error:
                if not (solved := int(np.count_nonzero(stops <= done)) * partial):
                    raise
                warnings.warn(f"The path ends after {solved} lambdas. {error}", stacklevel=4)
                end = solved, "no solution was found at the next lambda"
                break
            if len(fits.lambdas):
                recent = fits.rows(slice(-3, None))
                parts.append(problem.refine(fits))
                advance(len(fits.lambdas))
                progress = np.hstack(
                    [progress, [parts[-1].dev_ratio, parts[-1].df, fits.dev_ratio]]
                )
                end = rule and rule.stop(problem, *progress[:, stops[stops < progress.shape[1]]])
    length, reason = end or (len(wanted), ENDED)
    return Fits.join(parts, stops[:length])._replace(lambdas=wanted[:length]), reason


def _route(problem: Problem, wanted: Array, guessed: int) -> tuple[Array, Array]:
    """Return the lambdas to solve, and where among them each wanted one is, counting from 1.

    Place 0 is the null fit. The lambdas are distinct, and past the ``guessed`` ones any wide gap is
    filled, since each starts from the one before.
    """
    top, net = problem.lambda_max, problem.net
    first_entry = top if net.l1_ratio >= net.LEAST_RATIO else np.inf
    route = wanted[(wanted < first_entry) & (top > 0)]
    before = np.concatenate([[top], route])[:-1]
    if ((route < _WIDEST_STEP * before) | (route == before)).any():
        points, steps = np.unique(route), top * _WIDEST_STEP ** np.arange(1, 40)
        steps = steps[(steps > points[0]) & (steps < (wanted[guessed - 1] if guessed else top))]
        known = np.append(points, max(top, points[-1]))
        above = np.searchsorted(known, steps)
        needed = steps[known[above - 1] < _WIDEST_STEP * known[above]]
        route = np.union1d(points, needed)[::-1].copy()
    return route, np.searchsorted(-route, -wanted, side="right")
