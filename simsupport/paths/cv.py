"""K-fold cross-validation of a path, with the conventions of R's ``cv.glmnet``."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ..table import (
    Array,
    check_aligned,
    check_choice,
    check_count,
    check_flag,
    check_vector,
    progress_bar,
)
from ..table.folds import draw_folds, number_folds, row_key
from . import measures
from .curve import CrossValidation
from .families.cox import Cox
from .lasso import prepare
from .request import Request

_GAMMAS = (0.0, 0.25, 0.5, 0.75, 1.0)
_SHARED = 2**21  # stored cells, from which X is too large to send to other processes


def cv_lasso(
    X: Any,
    y: Any,
    fold_ids: Any = None,
    *,
    n_folds: int = 10,
    seed: Any = 0,
    measure: str = "deviance",
    relax: Any = False,
    n_jobs: int | None = None,
    **options: Any,
) -> CrossValidation:
    """Estimate a path's prediction error by K-fold cross-validation.

    As in R, each fold follows its own automatic grid, and its predictions are interpolated to
    the lambdas of the fit on all rows.

    Parameters
    ----------
    X, y
        As in `lasso_path`.
    fold_ids : array-like of shape (n,), optional
        A label of any kind for each row's fold. At least three folds are needed.
    n_folds : int, default 10
        Number of balanced random folds, if ``fold_ids`` is not given; at most one for each row.
    seed : int or numpy.random.Generator, default 0
        Seed for those folds, which do not depend on the order of the rows.
    measure : str, default "deviance"
        "deviance", which for the Gaussian families is the squared error; "mse" or "mae"; "class",
        the misclassification rate; "auc" for two classes; or "C", the concordance, for Cox.
    relax : bool or array-like, default False
        Also choose gamma for `Path.relaxed`, from 0, 0.25, 0.5, 0.75 and 1, or from these values.
    n_jobs : int, optional
        How many folds to fit at once; -1 uses every core.
    **options
        Any option of `lasso_path`.

    Returns
    -------
    CrossValidation
    """
    request = prepare(X, y, options)
    if fold_ids is not None:
        check_aligned(X, fold_ids, "fold_ids")
        check_aligned(y, fold_ids, "fold_ids", "y")
        fold_ids = number_folds(fold_ids, request.columns.n)
    check_choice(measure, f"For family={request.family.name!r}, measure", request.family.measures)
    return cross_validate(request, n_folds, seed, fold_ids, measure, _check_gammas(relax), n_jobs)


def _check_gammas(relax: Any) -> Array:
    if np.ndim(relax) == 0:
        return np.array(_GAMMAS if check_flag(relax, "relax") else [1.0])
    gammas = np.unique(check_vector(relax, "relax"))
    if len(gammas) == 0 or gammas[0] < 0 or gammas[-1] > 1:
        raise ValueError("relax must be True, False or values of gamma from 0 to 1.")
    return gammas


def cross_validate(
    request: Request,
    n_folds: int,
    seed: Any,
    folds: Array | None = None,
    measure: str = "deviance",
    gammas: Array | None = None,
    n_jobs: int | None = None,
) -> CrossValidation:
    """Run `cv_lasso` on a checked request, with folds numbered from zero or else drawn."""
    gammas, weights = np.ones(1) if gammas is None else gammas, request.columns.weights
    n_folds = check_count(n_folds, "n_folds", 3)
    path = request.fit()
    if folds is None:
        key = row_key(request.columns, path._live().family.residuals)
        folds = np.zeros(len(weights), np.intp)
        folds[weights > 0] = draw_folds(key[weights > 0], n_folds, seed)
    used = np.unique(folds[weights > 0])
    if len(used) < 3:
        raise ValueError(
            f"Cross-validation needs at least 3 folds with rows in them, not {len(used)}."
        )

    by_fold = len(weights) >= 3 * len(used)  # otherwise R takes the spread over rows
    score = partial(_score_fold, request, path.lambdas, gammas, measure, by_fold)
    held_out = [np.flatnonzero(folds == fold) for fold in used]
    scored = []
    with progress_bar(len(used), "fold", "Cross-validation") as advance:
        for result in _each(score, held_out, n_jobs, request):
            scored.append(result)
            advance()
    errors = np.concatenate([error for error, _ in scored], axis=-1)
    shares = np.concatenate([share for _, share in scored])
    count, defined = len(shares), ~np.isnan(errors).any(axis=(0, 1))
    if defined.sum() < 2:
        raise ValueError(
            f"measure={measure!r} compares the outcomes within a fold, and too few folds hold two "
            "that differ. Use fewer folds, or the deviance."
        )
    errors, shares = errors[..., defined], shares[defined] / shares[defined].sum()
    mean = errors @ shares
    spread = np.sqrt((errors - mean[..., None]) ** 2 @ shares / (count - 1))
    return CrossValidation(
        path, measure, gammas, mean, spread, folds.astype(np.min_scalar_type(-1 - folds.max()))
    )


def _each(score: Any, held_out: list[Array], n_jobs: int | None, request: Request) -> Iterator[Any]:
    if n_jobs is None:
        yield from map(score, held_out)
        return
    from joblib import Parallel, delayed
    from threadpoolctl import threadpool_limits

    # Threads share X, but wait for each other outside compiled code, which is much of a small fit.
    # The Fortran has global state.
    threads = request.X.size >= _SHARED and request.solver != "glmnet"
    prefer = "threads" if threads else "processes"
    pool = Parallel(n_jobs, prefer=prefer, return_as="generator", max_nbytes=None)
    with threadpool_limits(1):
        yield from pool(map(delayed(score), held_out))


def _score_fold(
    request: Request, lambdas: Array, gammas: Array, measure: str, by_fold: bool, rows: Array
) -> tuple[Array, Array]:
    """Return (gammas, lambdas, m) errors, for the fold or its m rows, and their weights."""
    path, family, y = request.fit(held_out=rows), request.family, request.outcome.values
    weights, offset = request.columns.weights, request.offset
    share, errors = weights[rows], []
    for gamma in gammas:
        fitted = path.relaxed(gamma)
        if family is Cox and measure == "deviance":
            # A fold's own risk sets are small, so it is scored by what it adds to the others'.
            link = fitted._link(request.X, lambdas, offset)
            losses = [
                cox.loss(link) - cox.saturated
                for cox in (Cox(y, weights, None, False), path._live().family)
            ]
            error = 2 * (losses[0] - losses[1] * (1 - share.sum())) / share.sum()
        elif family is Cox:  # R leaves the offset out of this one
            error = measures.concordance(
                y[0, rows], y[1, rows], share, fitted._link(request.X[rows], lambdas)[:, 0]
            )
        else:
            link = fitted._link(
                request.X[rows], lambdas, None if offset is None else offset[:, rows]
            )
            if measure == "auc":
                error = measures.area_under_curve(y[:, rows], share, family.mean(link[:, 0]))
            else:
                error = measures.row_errors(family, measure, y[:, rows], link)
                error = error @ share / share.sum() if by_fold else error
        errors.append(error.reshape(len(lambdas), -1))
    return np.array(errors), share if error.ndim == 2 else share.sum(keepdims=True)
