import multiprocessing
import pickle
import re
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from joblib import Parallel, delayed, parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import hadamard, toeplitz
from scipy.optimize import linprog

from simsupport import clime, clime_path
from simsupport.precision import clime as module
from simsupport.precision import feasibility, simplex
from simsupport.precision.programme import scaled_programme

TOLERANCE = 1e-8


def covariance(X):
    return np.cov(X, rowvar=False, bias=True)


def gram(X):
    return (X.T @ X).astype(float)


def ill_conditioned(rng, p):
    Q = np.linalg.qr(rng.normal(size=(p, p)))[0]
    return (Q * np.logspace(0, -6, p)) @ Q.T


def laplacian(rng, p):
    edges = np.triu(rng.random((p, p)) < 0.2, 1) * 1.0
    return np.diag((edges + edges.T).sum(axis=1)) - edges - edges.T


MATRICES = {
    "tall": lambda rng, p: covariance(rng.normal(size=(2 * p, p))),
    "wide": lambda rng, p: covariance(rng.normal(size=(p // 2, p))),
    "mixed units": lambda rng, p: covariance(rng.normal(size=(50, p)) * np.logspace(-2, 2, p)),
    "duplicates": lambda rng, p: covariance(rng.normal(size=(50, p))[:, rng.integers(0, p, p)]),
    "binary": lambda rng, p: gram(rng.integers(0, 2, (p, p))),
    "asymmetric": lambda rng, p: rng.integers(-1, 2, (p, p)) * 1.0,
    "equicorrelated": lambda rng, p: 0.1 * np.eye(p) + 0.9,
    "toeplitz": lambda rng, p: toeplitz(0.99 ** np.arange(p)),
    "hadamard": lambda rng, p: hadamard(16) * 1.0,
    "ill-conditioned": ill_conditioned,
    "laplacian": laplacian,
}


def highs(A, j, lam):
    p, target = len(A), np.eye(len(A))[j]
    return linprog(
        np.ones(2 * p),
        A_ub=np.block([[A, -A], [-A, A]]),
        b_ub=np.r_[lam + target, lam - target],
        options={"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )


def sample_covariance(n=80, p=70):
    return covariance(np.random.default_rng(0).normal(size=(n, p)))


@pytest.mark.parametrize("lam", [0.01, 0.1, 0.25, 0.5])
@pytest.mark.parametrize("kind", MATRICES)
def test_objective_and_feasibility_match_highs(kind, lam):
    A = MATRICES[kind](np.random.default_rng(int(100 * lam)), 16)
    lam = max(lam, least_feasible(A))
    W = clime(A, lam, symmetrize=False)
    assert np.abs(A @ W - np.eye(16)).max() <= lam + TOLERANCE
    expected = [highs(A, j, lam).fun for j in range(0, 16, 3)]
    assert_allclose(np.abs(W).sum(axis=0)[::3], expected, rtol=TOLERANCE)


def least_feasible(A):
    try:
        clime(A, 0)
    except module.InfeasibleError as error:
        return error.feasible
    return 0.0


@pytest.mark.parametrize("kind", ["wide", "duplicates", "laplacian"])
def test_infeasibility_names_the_least_lambda_that_works(kind):
    A = MATRICES[kind](np.random.default_rng(1), 12)
    with pytest.raises(ValueError, match="infeasible") as caught:
        clime(A, 0.001)
    named = float(re.search(r"Use lambda = (\S+)", str(caught.value))[1])
    assert np.abs(A @ clime(A, named, symmetrize=False) - np.eye(12)).max() <= named + TOLERANCE
    assert any(highs(A, j, 0.99 * named).status == 2 for j in range(12))
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def simplex_floor(A):
    floor = simplex.solve_columns(scaled_programme(A), np.zeros(1), range(len(A)), np.inf).floor
    return feasibility.round_up(floor) if floor else 0.0


@pytest.mark.parametrize("block", [7, 512])
@pytest.mark.parametrize("kind", MATRICES)
def test_the_bounds_find_the_floor_that_pivoting_does(kind, block, monkeypatch):
    monkeypatch.setattr(feasibility, "_BLOCK", block)
    A = MATRICES[kind](np.random.default_rng(2), 30)
    lp, floor = scaled_programme(A), simplex_floor(A)
    assert feasibility.raised_lambda(lp, 0.0) == floor
    assert feasibility.raised_lambda(lp, floor) == floor


@pytest.mark.parametrize(("n", "copied"), [(100, 0), (300, 1)])
def test_a_large_infeasible_problem_is_refused_before_most_columns_are_solved(
    n, copied, monkeypatch
):
    X = np.random.default_rng(0).normal(size=(n, 150))
    X[:, -1] = X[:, -1 - copied]
    tried = []

    def spy(lp, lambdas, columns, budget):
        tried.extend(columns)
        return simplex.solve_columns(lp, lambdas, columns, budget)

    monkeypatch.setattr(module, "solve_columns", spy)
    A = covariance(X)
    with pytest.raises(ValueError, match="infeasible") as caught:
        clime(A, 0.001)
    assert len(tried) <= 32
    named = caught.value.feasible
    assert np.abs(A @ clime(A, named, symmetrize=False) - np.eye(150)).max() <= named + TOLERANCE
    with pytest.raises(ValueError, match="infeasible"):
        clime(A, 0.98 * named)


def test_a_dense_solution_for_one_strong_factor_is_exact_and_takes_few_pivots():
    rng = np.random.default_rng(0)
    A = np.corrcoef(rng.normal(size=(300, 80)) + rng.normal(size=(300, 1)), rowvar=False)
    W = clime(A, 0.01, symmetrize=False)
    assert np.abs(A @ W - np.eye(80)).max() <= 0.01 + 1e-13
    assert_allclose(np.abs(W).sum(axis=0)[::27], [highs(A, j, 0.01).fun for j in (0, 27, 54)])
    work = simplex.solve_columns(scaled_programme(A), np.array([0.01]), range(80), np.inf).work
    least = np.sum(np.count_nonzero(W, axis=0) ** 2) / 2  # if every pivot added an entry
    assert work < 3 * least


def test_closed_forms():
    A = sample_covariance(50, 10)
    assert_allclose(clime(A, 0), np.linalg.inv(A), atol=1e-12)
    assert not clime(A, 1).any()
    assert not clime(A, 7).any()
    assert_allclose(clime([[4]], 0.2), [[0.2]])
    assert_allclose(clime(np.diag([1e-16, 1, 1e16]), 0.5), np.diag([0.5e16, 0.5, 0.5e-16]))
    assert least_feasible(np.ones((2, 2))) == 0.5
    assert least_feasible(np.zeros((3, 3))) == 1


def test_a_programme_in_which_everything_ties_is_solved():
    A = hadamard(128)
    W = clime(A, 0.002, symmetrize=False)
    assert np.abs(A @ W - np.eye(128)).max() <= 0.002 + TOLERANCE
    assert_allclose(np.abs(W).sum(axis=0), highs(A, 0, 0.002).fun, rtol=TOLERANCE)


def test_columns_in_very_different_units_give_the_inverse_at_zero():
    A, units = sample_covariance(50, 10), np.logspace(-8, 8, 10)
    units = np.outer(units, units)
    assert_allclose(clime(A * units, 0) * units, np.linalg.inv(A), atol=1e-9)


def test_symmetrising_keeps_the_smaller_entry():
    A = sample_covariance()
    W = clime(A, 0.1, symmetrize=False)
    assert (W != W.T).any()
    assert_array_equal(clime(A, 0.1), np.where(np.abs(W) <= np.abs(W.T), W, W.T))
    assert_array_equal(clime([[0, 1], [-1, 0]], 0), np.zeros((2, 2)))


def test_path_follows_the_order_given():
    A, lambdas = sample_covariance(60, 30), [0.1, 0.4, 0.02, 0.4, 2]
    assert_allclose(clime_path(A, lambdas), [clime(A, lam) for lam in lambdas], atol=1e-10)


@given(st.integers(0, 10**6), st.sampled_from([1e-16, 1.0, 1e16]), st.floats(0.01, 0.9))
def test_scale_sign_and_permutation_equivariance(seed, scale, lam):
    rng = np.random.default_rng(seed)
    A = MATRICES["tall"](rng, 9)
    P = np.eye(9)[rng.permutation(9)] * rng.choice([-1, 1], 9)
    assert_allclose(scale * clime(scale * P @ A @ P.T, lam), P @ clime(A, lam) @ P.T, atol=1e-9)


@pytest.mark.parametrize(
    "convert",
    [np.ndarray.tolist, np.int8, np.float32, np.asfortranarray, pd.DataFrame, sp.coo_array],
)
def test_containers_give_the_float64_answer(convert):
    A = toeplitz([8.0, 4, 2, 1])
    A.flags.writeable = False
    assert_array_equal(clime(convert(A), 0.1), clime(A, 0.1))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: clime(np.ones((2, 3)), 0.1), "square"),
        (lambda: clime([[1, np.nan], [0, 1]], 0.1), "A holds a missing value .* row 0, column 1"),
        (lambda: clime(np.eye(2), -1), "lam must be"),
        (lambda: clime(np.eye(2), 0.1, n_jobs=0), "n_jobs must be"),
        (lambda: clime(np.eye(2), 0.1, n_jobs=1.5), "n_jobs must be"),
        (lambda: clime_path(np.eye(2), []), "at least one"),
        (lambda: clime_path(np.eye(2), [0.1, -1]), "below zero"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_result_too_large_for_memory_is_refused():
    with pytest.raises(MemoryError, match=r"GiB; the limit"):
        clime(sp.eye_array(10**6), 0.1)
    with pytest.raises(MemoryError, match=r"GiB; the limit"):
        clime_path(np.eye(1000), np.linspace(0.1, 0.9, 10**6))


def test_threads_do_not_change_the_answer_or_the_error(monkeypatch):
    A, singular = sample_covariance(), sample_covariance(10)
    expected, floor = clime(A, 0.1), least_feasible(singular)
    monkeypatch.setattr(module, "_thread_limit", lambda: 3)
    with ThreadPoolExecutor(2) as pool:
        for W in pool.map(clime, [A] * 4, [0.1] * 4):
            assert_array_equal(W, expected)
    assert least_feasible(singular) == floor


@pytest.mark.parametrize("n_jobs", [2, -1])
def test_n_jobs_sets_the_threads_and_keeps_the_answer(n_jobs, monkeypatch):
    A, sizes = sample_covariance(), []
    expected = clime(A, 0.02, n_jobs=1)
    monkeypatch.setattr(module, "cpu_count", lambda: 2)
    monkeypatch.setattr(
        module, "ThreadPoolExecutor", lambda size: sizes.append(size) or ThreadPoolExecutor(size)
    )
    assert_array_equal(clime(A, 0.02, n_jobs=n_jobs), expected)
    assert set(sizes) == {2}


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_use_threads_after_its_parent(monkeypatch):
    monkeypatch.setattr(module, "_thread_limit", lambda: 2)
    A = sample_covariance()
    expected = clime(A, 0.1)
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        assert_array_equal(pool.submit(clime, A, 0.1).result(), expected)


def test_thread_limits_are_respected_here_and_in_joblib_workers():
    assert module._thread_limit() == 1  # conftest limits BLAS through threadpoolctl
    A = sample_covariance()
    with parallel_config("loky", inner_max_num_threads=1):
        limit, W = Parallel(2)([delayed(module._thread_limit)(), delayed(clime)(A, 0.1)])
    assert limit == 1
    assert_array_equal(W, clime(A, 0.1))
