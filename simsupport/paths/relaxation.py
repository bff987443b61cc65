"""The relaxed LASSO: each support refitted with no penalty, and blended with the penalised fit."""

from dataclasses import replace

import numpy as np

from ..table import Array
from .exact.certificate import ConvergenceError
from .fits import Fits
from .glmnet.run import run
from .problem import Problem

_LEAST_GAMMA = 1e-5  # as in R, so that a blend never loses a variable


def refit(problem: Problem, fits: Fits, thresh: float | None) -> Fits:
    """Refit each support, exactly or by a plain run of the Fortran.

    A support that leaves under three spare rows, or has no unpenalised fit because it separates
    the classes, takes the last refit that there is, as in R.
    """
    known: dict[bytes, Fits] = {}
    rows: list[Fits | None] = []
    largest, last = int(np.count_nonzero(problem.columns.weights)) - 3, problem.null[0]
    for i, active in enumerate(fits.active):
        support, key = fits.columns[active], active.tobytes()
        if key not in known and len(support) <= largest:
            try:
                known[key] = _unpenalised(problem, support, fits.rows(slice(i, i + 1)), thresh)
            except ConvergenceError:
                largest = len(support) - 1
        rows.append(known.get(key))
        last = rows[-1] or last
    joined = Fits.join([row or last for row in rows])
    return joined._replace(lambdas=fits.lambdas, columns=fits.columns, beta=joined.on(fits.columns))


def blend(fits: Fits, refits: Fits, gamma: float) -> Fits:
    """Return ``gamma`` of the penalised fit and the rest of the refit."""
    return fits if gamma == 1 else refits.towards(fits, max(gamma, _LEAST_GAMMA))


def _unpenalised(problem: Problem, support: Array, start: Fits, thresh: float | None) -> Fits:
    if len(support) == 0:
        return start
    if thresh is None:
        return problem.family.canonical(problem.unpenalised(support, start)[1], problem.terms)
    inside, net = np.isin(problem.columns.index, support), problem.net
    lower, upper = np.where(inside, net.lower, 0), np.where(inside, net.upper, 0)
    net = replace(net, factors=np.ones(len(inside)), lower=lower, upper=upper)
    fits = run(Problem(problem.columns, problem.family, net), np.zeros(1), thresh)[0]
    if len(fits.lambdas) == 0:
        raise ConvergenceError(0.0)
    return fits
