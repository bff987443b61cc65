"""CLIME (Cai, Liu and Luo, 2011): a sparse approximate inverse, by exact linear programming."""

import functools
import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
from threadpoolctl import ThreadpoolController

from ..compiled import strict_kernel
from ..table import Array, check_matrix, check_number, check_vector, require_memory
from .simplex import Programme, solve_columns

_CHUNK = 32  # columns per task, few enough that Ctrl-C is noticed and threads end together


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


def clime(A: Any, lam: float, symmetrize: bool = True) -> Array:
    """Estimate the inverse of a matrix by constrained l1 minimisation.

    Column j minimises ``|w|_1`` subject to ``|A w - e_j|_inf <= lam``. Columns are shared among
    as many threads as BLAS may use, so ``threadpoolctl`` and joblib's limits apply.

    Parameters
    ----------
    A : array-like of shape (p, p)
        Usually a covariance matrix. It need not be symmetric, definite or invertible.
    lam : float
        The bound on the residual: 0 gives the inverse, and 1 or more gives zero.
    symmetrize : bool, default=True
        Keep, of entries (i, j) and (j, i), the one smaller in magnitude. The result may then
        break the constraint, and need not be positive definite.

    Returns
    -------
    ndarray of shape (p, p)

    Raises
    ------
    ValueError
        If no solution exists. The message, and the attribute ``feasible``, give the least
        lambda that has one, rounded up.

    Examples
    --------
    >>> clime([[2.0, 0.0], [0.0, 4.0]], 0.2)
    array([[0.4, 0. ],
           [0. , 0.2]])
    """
    return clime_path(A, [check_number(lam, "lam", closed=True)], symmetrize)[0]


def clime_path(A: Any, lambdas: Any, symmetrize: bool = True) -> Array:
    """Solve :func:`clime` at several lambdas, for about the cost of the smallest.

    Parameters
    ----------
    A : array-like of shape (p, p)
    lambdas : array-like of shape (L,)
        Non-negative, in any order; repeats are allowed.
    symmetrize : bool, default=True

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
    path = _solve_path(A, lambdas[order])
    if symmetrize:
        _keep_smaller(path)
    path = path.transpose(0, 2, 1)
    return path if (np.diff(order) > 0).all() else path[np.argsort(order)]


def _solve_path(A: Array, lambdas: Array) -> Array:
    """Return the transposed solutions along decreasing lambdas."""
    p = len(A)
    require_clime_memory(p, len(lambdas))
    A, row_scale, column_scale = _equilibrate(A)
    At = A if np.array_equal(A, A.T) else np.ascontiguousarray(A.T)
    # Changes in the tenth digit break every tie, so that pivots neither cycle nor stall.
    jitter = 1 + 1e-10 * np.random.default_rng(0).random((2, p))
    lp = Programme(A, At, column_scale * np.sort(jitter[0]), row_scale, row_scale * jitter[1])
    path = np.zeros((len(lambdas), p, p))
    floors = [0.0]

    def solve(first: int) -> None:
        out = np.zeros((len(lambdas), min(_CHUNK, p - first), p))
        # Once a column is infeasible, the rest need only be followed down to its floor.
        levels = np.maximum(lambdas, max(floors))
        floor = solve_columns(lp, levels, first, out)
        if math.isnan(floor):
            raise RuntimeError("CLIME did not converge: the matrix is too ill-conditioned.")
        floors.append(floor)
        np.multiply(out, column_scale, out=path[:, first : first + _CHUNK])

    chunks = range(0, p, _CHUNK)
    if (threads := min(_thread_limit(), len(chunks))) > 1:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(solve, chunks))
    else:
        list(map(solve, chunks))

    if max(floors) > 0:
        raise InfeasibleError(float(lambdas[-1]), _round_up(max(floors)))
    return path


def require_clime_memory(p: int, n_matrices: int = 1) -> None:
    """Refuse a problem if the solver's four dense matrices, and this many more, cannot be held."""
    require_memory(8.0 * p * p * (n_matrices + 4), f"CLIME on a {p:,} x {p:,} matrix")


def _equilibrate(A: Array) -> tuple[Array, Array, Array]:
    """Scale rows and columns by powers of two until each one's largest entry is near 1 (Ruiz)."""
    A = np.array(A, order="C")
    rows, columns = np.ones(len(A)), np.ones(len(A))
    for _ in range(20):
        largest = np.array([np.maximum(A.max(axis), -A.min(axis)) for axis in (1, 0)])
        steps = np.ldexp(1.0, -(np.frexp(largest)[1] // 2))
        if (steps == 1).all():
            break
        A *= steps[0][:, None]
        A *= steps[1]
        rows, columns = rows * steps[0], columns * steps[1]
    return A, rows, columns


@strict_kernel
def _keep_smaller(path: Array) -> None:
    """Symmetrise in place; entries of equal size and opposite sign become zero."""
    for W in path:
        for i in range(len(W)):
            for j in range(len(W)):
                if W[i, j] != 0 and abs(W[i, j]) >= abs(W[j, i]):
                    W[i, j] = W[j, i] = 0.0 if W[i, j] == -W[j, i] else W[j, i]


def _round_up(lam: float) -> float:
    """Round up to three significant digits, forgiving rounding error in the last."""
    unit = 10.0 ** (2 - math.floor(math.log10(lam)))
    return math.ceil(lam * unit * (1 - 1e-13)) / unit


def _thread_limit() -> int:
    limit = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    return min([limit, *(blas.num_threads for blas in _blas())])


@functools.cache
def _blas() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers
