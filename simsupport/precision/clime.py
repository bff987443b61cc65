"""CLIME (Cai, Liu and Luo, 2011): a sparse approximate inverse, by exact linear programming."""

import functools
import numbers
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from ..compiled import strict_kernel
from ..table import Array, check_matrix, check_number, check_vector, progress_bar, require_memory
from .feasibility import raised_lambda, round_up
from .programme import scaled_programme
from .simplex import solve_columns

_CHUNK = 32  # the most columns in a task, few enough that Ctrl-C is noticed
_PATIENCE = 2  # times p²: the work after which a test of the rank costs little by comparison


class InfeasibleError(ValueError):
    """No matrix meets CLIME's constraint; ``feasible`` is a lambda at which one does."""

    def __init__(self, lam: float, feasible: float) -> None:
        super().__init__(lam, feasible)
        self.lam, self.feasible = lam, feasible

    def __str__(self) -> str:
        return (
            f"CLIME is infeasible at lambda = {self.lam:g} because the matrix is singular, as "
            "a covariance is with more columns than rows, or with constant or collinear columns. "
            f"Use lambda = {self.feasible:g} or more."
        )


def clime(A: Any, lam: float, symmetrize: bool = True, *, n_jobs: int | None = None) -> Array:
    """Estimate the inverse of a matrix by constrained l1 minimisation.

    Column j minimises ``|w|_1`` subject to ``|A w - e_j|_inf <= lam``.

    Parameters
    ----------
    A : array-like of shape (p, p)
        Usually a covariance matrix. It need not be symmetric, definite or invertible.
    lam : float
        The bound on the residual: 0 gives the inverse, and 1 or more gives zero.
    symmetrize : bool, default=True
        Keep, of entries (i, j) and (j, i), the one smaller in magnitude. The result may then
        break the constraint, and need not be positive definite.
    n_jobs : int, optional
        How many threads share the columns; -1 is one for each core. By default, as many as BLAS
        may use, so that ``threadpoolctl`` and joblib's limits apply. The answer is the same.

    Returns
    -------
    ndarray of shape (p, p)

    Raises
    ------
    ValueError
        If no solution exists. The message, and the attribute ``feasible``, give a lambda that
        has one, normally the least that three digits can express.

    Examples
    --------
    >>> clime([[2.0, 0.0], [0.0, 4.0]], 0.2)
    array([[0.4, 0. ],
           [0. , 0.2]])
    """
    return clime_path(A, [check_number(lam, "lam", closed=True)], symmetrize, n_jobs=n_jobs)[0]


def clime_path(
    A: Any, lambdas: Any, symmetrize: bool = True, *, n_jobs: int | None = None
) -> Array:
    """Solve :func:`clime` at several lambdas, for about the cost of the smallest.

    Parameters
    ----------
    A : array-like of shape (p, p)
    lambdas : array-like of shape (L,)
        Non-negative, in any order; repeats are allowed.
    symmetrize : bool, default=True
    n_jobs : int, optional

    Returns
    -------
    ndarray of shape (L, p, p)
        One solution per lambda, in the order given.
    """
    A = check_matrix(A, "A", sparse=False)[0]
    if A.shape[0] != A.shape[1]:
        raise ValueError(f"A must be square, such as a covariance matrix, not of shape {A.shape}.")
    lambdas = check_vector(lambdas, "lambdas")
    if len(lambdas) == 0 or lambdas.min() < 0:
        raise ValueError("lambdas must hold at least one value, and none below zero.")
    order = np.argsort(-lambdas)
    path = _solve_path(A, lambdas[order], _count_threads(n_jobs))
    if symmetrize:
        _keep_smaller(path)
    path = path.transpose(0, 2, 1)
    return path if (np.diff(order) > 0).all() else path[np.argsort(order)]


def _solve_path(A: Array, lambdas: Array, threads: int) -> Array:
    """Return the transposed solutions along decreasing lambdas."""
    p = len(A)
    require_clime_memory(p, len(lambdas))
    lp = scaled_programme(A)
    path, lam = np.zeros((len(lambdas), p, p)), float(lambdas[-1])
    floors, spent = [lam], [0.0]

    def finish(columns: range, budget: float) -> bool:
        if (budget := budget - sum(spent)) < 0:
            return False
        # Once a column is infeasible, the rest need only be solved at its floor.
        solved = solve_columns(lp, np.maximum(lambdas, max(floors)), columns, budget)
        floors.append(solved.floor)
        spent.append(solved.work)
        path[:, columns.start : columns.stop] = solved.path
        if solved.work <= budget:
            advance(len(columns))
        return solved.work <= budget

    def unfinished(tasks: list[range], budget: float) -> list[range]:
        with ThreadPoolExecutor(threads) as pool:
            done = (pool.map if threads > 1 else map)(finish, tasks, [budget] * len(tasks))
            return [task for task, finished in zip(tasks, done, strict=True) if not finished]

    size = _CHUNK if threads == 1 or p <= _CHUNK else min(_CHUNK, 4 + p // 64)  # to end together
    tasks = [range(first, min(first + size, p)) for first in range(0, p, size)]
    threads = min(threads, len(tasks))
    with progress_bar(p, "column", "CLIME") as advance:
        if tasks := unfinished(tasks, _PATIENCE * max(p, 100) ** 2):
            # The rest will take long, so first make sure that it is not in vain.
            if (feasible := raised_lambda(lp, lam)) > lam:
                raise InfeasibleError(lam, feasible)
            unfinished(tasks, np.inf)
    if max(floors) > lam:
        raise InfeasibleError(lam, round_up(max(floors)))
    return path


def require_clime_memory(p: int, n_matrices: int = 1) -> None:
    """Refuse a problem if the solver's four dense matrices, and this many more, cannot be held."""
    require_memory(8.0 * p * p * (n_matrices + 4), f"CLIME on a {p:,} x {p:,} matrix")


@strict_kernel
def _keep_smaller(path: Array) -> None:
    """Symmetrise in place; entries of equal size and opposite sign become zero."""
    for W in path:
        for i in range(len(W)):
            for j in range(len(W)):
                if W[i, j] != 0 and abs(W[i, j]) >= abs(W[j, i]):
                    W[i, j] = W[j, i] = 0.0 if W[i, j] == -W[j, i] else W[j, i]


def _count_threads(n_jobs: int | None) -> int:
    if n_jobs is None:
        return _thread_limit()
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be a whole number other than 0, or None, not {n_jobs!r}.")
    return n_jobs if n_jobs > 0 else max(cpu_count() + 1 + n_jobs, 1)


def _thread_limit() -> int:
    limit = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    return min([limit, *(blas.num_threads for blas in _blas())])


@functools.cache
def _blas() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers
