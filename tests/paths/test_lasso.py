import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog

import simsupport as ss
from simsupport.paths.exact import conjugate
from tests.paths.optimality import kkt, problem, scores

seeds = st.integers(0, 2**32 - 1)
shapes = st.sampled_from([(60, 8), (40, 40), (20, 70), (25, 700)])
families = pytest.mark.parametrize("family", ["gaussian", "binomial"])


def assert_same(coef, expected):
    coef, expected = (c.toarray() if sp.issparse(c) else c for c in (coef, expected))
    assert_array_equal(np.sign(coef), np.sign(expected))
    assert_allclose(coef, expected, atol=1e-6 * np.abs(expected).max())


@families
@given(shapes, seeds, st.booleans(), st.booleans())
def test_every_solution_meets_the_kkt_conditions(family, shape, seed, sparse, intercept):
    X, y = problem(*shape, seed, density=0.6, binary=family == "binomial")
    path = ss.lasso_path(
        sp.csr_array(X) if sparse else X, y, n_lambda=30, fit_intercept=intercept, family=family
    )
    assert kkt(X, y, path, family=family, fit_intercept=intercept) < 1e-8


@given(seeds, st.integers(3, 30), st.integers(1, 600))
def test_tied_and_collinear_genotypes_give_a_valid_solution(seed, n, p):
    rng = np.random.default_rng(seed)
    X = rng.binomial(2, 0.2, size=(n, p))
    X[:, 0] = np.arange(n) % 3
    y = X[:, :3].sum(axis=1) + 5 * X[:, 0] + rng.integers(0, 2, n)
    path = ss.lasso_path(X, y)
    assert kkt(X, y, path) < 1e-8
    assert np.abs(path.coef.data).min() > 1e-13
    assert path.df.max() < n


@families
def test_large_sparse_supports_are_exact_without_a_gram_matrix(family, monkeypatch):
    X, y = problem(700, 2500, density=0.01, binary=family == "binomial")
    calls, original = [], conjugate.minimise
    monkeypatch.setattr(conjugate, "minimise", lambda *a: calls.append(original(*a)) or calls[-1])
    path = ss.lasso_path(sp.csc_array(X), y, n_lambda=25, lambda_min_ratio=0.03, family=family)
    assert calls
    assert kkt(X, y, path, family=family) < 1e-8


def test_a_sparse_design_too_large_to_make_dense_is_solved():
    rng = np.random.default_rng(0)
    n, p, stored = 200_000, 400_000, 400_000
    places = rng.integers(n, size=stored), np.maximum(rng.integers(-p // 4, p, size=stored), 0)
    X = sp.coo_array((rng.normal(size=stored), places), shape=(n, p))
    y = 3 * X.tocsc()[:, [0]].toarray()[:, 0] + rng.normal(size=n)
    solution = ss.lasso_path(X, y, lambdas=[0.5]).at(0.5)
    assert solution.selected == [0]


def test_an_orthogonal_design_gives_soft_thresholding():
    rng = np.random.default_rng(0)
    X, y = np.linalg.qr(rng.normal(size=(50, 10)))[0] * np.sqrt(50), rng.normal(size=50)
    path = ss.lasso_path(X, y, standardize=False, fit_intercept=False)
    c = (X.T @ y / 50)[:, None]
    expected = np.sign(c) * np.maximum(np.abs(c) - path.lambdas, 0)
    assert_allclose(path.coef.toarray(), expected, atol=1e-13)


def test_lambda_zero_is_least_squares():
    X, y = problem(50, 6)
    solution = ss.lasso_path(X, y, lambdas=0).at(0)
    expected = np.linalg.lstsq(np.column_stack([np.ones(50), X]), y)[0]
    assert_allclose([solution.intercept, *solution.coef], expected, atol=1e-11)


def test_a_tiny_lambda_on_wide_data_gives_basis_pursuit():
    X, y = problem(20, 600)
    path = ss.lasso_path(X, y, lambdas=[1e-9, 0], standardize=False, fit_intercept=False)
    best = linprog(np.ones(1200), A_eq=np.hstack([X, -X]), b_eq=y).fun
    assert_allclose(np.abs(path.coef.toarray()).sum(axis=0), best, rtol=1e-6)
    assert_allclose(path.predict(X)[:, 1], y, atol=1e-9)


@pytest.mark.parametrize("thresh", [None, 1e-7])
def test_a_users_grid_is_sorted_downwards_with_its_repeats(thresh):
    X, y = problem(30, 60)
    path = ss.lasso_path(X, y, lambdas=[0.1, 1e-4, 50, 0.1, 0.7], thresh=thresh)
    assert path.lambdas.tolist() == [50, 0.7, 0.1, 0.1, 1e-4]
    assert path.stop_reason == "the grid ended"
    assert path.df[0] == 0


@pytest.mark.parametrize(
    ("shape", "options", "reason"),
    [
        ((200, 5), {}, "stopped falling"),
        ((20, 200), {}, "99.9%"),
        ((50, 20), {"max_df": 3}, "max_df"),
    ],
)
def test_an_automatic_path_says_why_it_stopped(shape, options, reason):
    path = ss.lasso_path(*problem(*shape), **options)
    assert len(path.lambdas) < 100
    assert reason in path.stop_reason


def test_a_plain_run_that_glmnet_cuts_short_warns():
    X, y = problem(30, 29)
    with pytest.warns(UserWarning, match="failed to converge"):
        path = ss.lasso_path(X, y, lambdas=[1.0, 1e-9], thresh=1e-300)
    assert len(path.lambdas) == 1


def test_separable_classes_without_a_penalty_are_an_error():
    X, _ = problem(30, 3)
    with pytest.raises(ss.ConvergenceError, match="separate the classes"):
        ss.lasso_path(X, X[:, 0] > 0, lambdas=[0], family="binomial")


@pytest.mark.parametrize("column", ["skewed", "rare"])
def test_an_unpenalised_column_may_predict_some_rows_with_certainty(column):
    X, y = problem(300, 5, binary=True)
    X[:, 0] = np.exp(1.5 * X[:, 0]) if column == "skewed" else (np.cumsum(y) <= 5) * y
    path = ss.lasso_path(X, y, family="binomial", penalty_factor=[0, 1, 1, 1, 1])
    score = scores(X, y, path.coef.toarray(), path.intercept, "binomial") / path.lambdas
    assert np.abs(score[0]).max() < 1e-8
    assert_allclose(np.abs(score[1:]).max(axis=0), 1.25, rtol=1e-8)


@given(seeds)
def test_a_working_set_never_takes_the_later_of_two_copies(seed):
    X, y = problem(30, 400, seed)
    assert not ss.lasso_path(np.hstack([X, X]), y).entered[400:].any()


@given(shapes, seeds, st.booleans())
def test_units_and_origins_of_columns_and_y_do_not_matter(shape, seed, sparse):
    X, y = problem(*shape, seed)
    X = X.round(3)
    rng = np.random.default_rng(seed)
    scale, y_scale = rng.choice([1e-8, -1, 1e8], shape[1]), rng.choice([1e-8, -1, 1e8])
    moved = (X + 1e6 * rng.integers(2, size=shape[1])) * scale
    path = ss.lasso_path(X, y, n_lambda=20, lambda_min_ratio=0.05)
    other = ss.lasso_path(
        sp.csc_array(moved) if sparse else moved,
        (y + 1e6) * y_scale,
        n_lambda=20,
        lambda_min_ratio=0.05,
    )
    assert_allclose(other.lambdas, path.lambdas * abs(y_scale), rtol=1e-8)
    assert_same(other.coef.toarray() * scale[:, None] / y_scale, path.coef)


@families
@given(shapes, seeds)
def test_order_of_rows_and_columns_does_not_matter(family, shape, seed):
    X, y = problem(*shape, seed, binary=family == "binomial")
    rng = np.random.default_rng(seed)
    rows, columns = rng.permutation(shape[0]), rng.permutation(shape[1])
    options = {"n_lambda": 15, "lambda_min_ratio": 0.05, "family": family}
    other = ss.lasso_path(np.asfortranarray(X[rows][:, columns]), y[rows], **options)
    assert_same(other.coef, ss.lasso_path(X, y, **options).coef.toarray()[columns])


@families
@given(shapes, seeds, st.booleans())
def test_weights_equal_repeated_rows(family, shape, seed, sparse):
    X, y = problem(*shape, seed, binary=family == "binomial")
    counts = np.random.default_rng(seed).permutation(shape[0]) % 4
    options = {"n_lambda": 15, "lambda_min_ratio": 0.05, "family": family}
    weighted = ss.lasso_path(sp.coo_array(X) if sparse else X, y, weights=counts, **options)
    repeated = ss.lasso_path(X.repeat(counts, axis=0), y.repeat(counts), **options)
    assert_allclose(weighted.lambdas, repeated.lambdas)
    assert_same(weighted.coef, repeated.coef)


@pytest.mark.parametrize("thresh", [None, 1e-7])
@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("storage", [np.asarray, sp.csc_array])
def test_constant_columns_get_zero_and_change_nothing(storage, intercept, thresh):
    X, y = problem(40, 6)
    options = {"fit_intercept": intercept, "thresh": thresh}
    path = ss.lasso_path(
        storage(np.column_stack([np.full(40, 0.1), np.zeros(40), X])), y, **options
    )
    assert not path.entered[:2].any()
    assert_same(path.coef.toarray()[2:], ss.lasso_path(X, y, **options).coef)


def test_of_duplicated_columns_the_first_is_selected_and_both_are_named():
    X, y = problem(40, 6)
    path = ss.lasso_path(np.column_stack([X, -3 * X[:, 1]]), y)
    assert_same(path.coef.toarray()[:6], ss.lasso_path(X, y).coef)
    assert not path.entered[6]
    assert path.aliases == [[1, 6]]
    assert ss.lasso_path(X, y).aliases == []


def test_copies_in_a_large_sparse_design_do_not_share_an_effect():
    X, y = problem(700, 1500, density=0.01)
    path = ss.lasso_path(sp.csc_array(np.hstack([X, X])), y, n_lambda=20, lambda_min_ratio=0.05)
    assert not path.entered[1500:].any()
    assert all({j, j + 1500} <= set(group) for group in path.aliases for j in group[:1])
    assert {j for group in path.aliases for j in group} >= set(np.flatnonzero(path.entered))


def test_a_column_that_is_the_mean_of_two_active_ones_is_named():
    X, y = problem(200, 3)
    X = np.column_stack([X, (X[:, 0] + X[:, 2]) / 2])
    assert ss.lasso_path(X, y, standardize=False).aliases == [[0, 2, 3]]


def test_unpenalised_columns_start_at_their_least_squares_fit():
    X, y = problem(30, 600)
    factors = np.r_[0, 1, 0, np.ones(597)]
    path = ss.lasso_path(X, y, penalty_factor=factors)
    expected = np.linalg.lstsq(np.column_stack([np.ones(30), X[:, [0, 2]]]), y)[0]
    assert_allclose(path.coef.toarray()[[0, 2], 0], expected[1:])
    assert path.df[0] == 2 < path.df[1]


@pytest.mark.parametrize("thresh", [None, 1e-7])
def test_one_column_and_three_rows(thresh):
    x, y = np.array([0.0, 1.0, 3.0]), np.array([1.0, 2.0, 2.5])
    path = ss.lasso_path(x[:, None], y, thresh=thresh)
    covariance = np.cov(x, y, ddof=0)[0, 1]
    expected = (covariance - path.lambdas * x.std()) / x.var()
    assert_allclose(path.coef.toarray()[0], expected, atol=1e-12)


@pytest.mark.parametrize("thresh", [None, 1e-7])
def test_constant_y_is_solved_without_an_intercept(thresh):
    X = problem(30, 4)[0] + 2
    y = np.full(30, 3.0)
    path = ss.lasso_path(X, y, fit_intercept=False, thresh=thresh and 1e-24)
    assert kkt(X, y, path, fit_intercept=False) < 1e-7
