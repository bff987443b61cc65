import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import simsupport as ss
from tests.paths.optimality import problem, scores

SLOPES = {
    "scad": lambda t, lam: np.where(t <= lam, lam, np.maximum(3.7 * lam - t, 0) / 2.7),
    "mcp": lambda t, lam: np.maximum(lam - t / 3, 0),
}
THRESHOLDS = {
    "scad": lambda z, lam: np.select(
        [z <= 2 * lam, z <= 3.7 * lam], [np.maximum(z - lam, 0), (2.7 * z - 3.7 * lam) / 1.7], z
    ),
    "mcp": lambda z, lam: np.where(z <= 3 * lam, 1.5 * np.maximum(z - lam, 0), z),
}


@pytest.mark.parametrize("penalty", SLOPES)
def test_an_orthogonal_design_gives_the_closed_form(penalty):
    rng = np.random.default_rng(0)
    X, y = np.linalg.qr(rng.normal(size=(50, 10)))[0] * np.sqrt(50), rng.normal(size=50)
    path = ss.concave_path(X, y, penalty, standardize=False, fit_intercept=False)
    z = (X.T @ y / 50)[:, None]
    expected = np.sign(z) * THRESHOLDS[penalty](np.abs(z), path.lambdas)
    assert_allclose(path.coef.toarray(), expected, atol=1e-9)


@pytest.mark.parametrize("penalty", SLOPES)
@given(st.sampled_from([(80, 10), (30, 50), (25, 600)]), st.integers(0, 2**32 - 1))
def test_every_solution_is_stationary(penalty, shape, seed):
    X, y = problem(*shape, seed)
    path = ss.concave_path(X, y, penalty, n_lambda=25)
    coef = path.coef.toarray()
    score = scores(X, y, coef, path.intercept)
    slope = SLOPES[penalty](np.abs(coef) * X.std(axis=0)[:, None], path.lambdas)
    gap = np.where(coef != 0, np.abs(score - slope * np.sign(coef)), np.abs(score) - slope)
    assert (gap / path.lambdas).max() < 1e-8


def test_scad_reaches_the_oracle_fit_where_the_lasso_cannot():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 8))
    X[:, 4] = 0.45 * X[:, :4].sum(axis=1) + 0.44 * X[:, 4]
    y, signs = X[:, :4].sum(axis=1) + rng.normal(size=2000), [1, 1, 1, 1, 0, 0, 0, 0]
    assert not ss.lasso_path(X, y).contains(signs)
    oracle = np.linalg.lstsq(np.column_stack([np.ones(2000), X[:, :4]]), y)[0][1:]
    assert_allclose(ss.concave_path(X, y).at(0.1).coef, [*oracle, 0, 0, 0, 0], atol=1e-10)


def test_questions_between_grid_points_end_although_the_path_jumps():
    path = ss.concave_path(*problem(40, 300))
    assert path.entry_order[:1].tolist() == path.with_size(1).selected == [0]
    assert all(len(path.with_size(k).selected) == k for k in set(path.df))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"gamma": 2}, "gamma"), ({"penalty": "l0"}, "'scad', 'mcp'"), ({"thresh": 1e-7}, "thresh")],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ss.concave_path(*problem(10, 3), **options)


@pytest.mark.parametrize("penalty", SLOPES)
def test_the_answer_at_a_lambda_depends_on_neither_the_grid_nor_the_pool(penalty, monkeypatch):
    X, y = problem(40, 500)
    whole = ss.concave_path(X, y, penalty, n_lambda=30)
    monkeypatch.setattr("simsupport.paths.penalties.concave._WHOLE", 0)
    pooled = ss.concave_path(X, y, penalty, n_lambda=30)
    assert_allclose(pooled.coef.toarray(), whole.coef.toarray(), atol=1e-6)
    for lam in whole.lambdas[::4]:
        alone = ss.concave_path(X, y, penalty, lambdas=lam * (1 + 1e-12))
        assert_allclose(alone.coef.toarray()[:, 0], whole.at(lam).coef, atol=1e-6)


@pytest.mark.parametrize("penalty", SLOPES)
@pytest.mark.parametrize("shape", [(200, 12), (40, 400)])
def test_sparse_columns_and_whole_weights_give_the_fit_of_repeated_dense_rows(penalty, shape):
    X, y = problem(*shape, density=0.2)
    weights, lambdas = np.arange(len(y)) % 3, [0.6, 0.4, 0.25]
    rows = np.arange(len(y)).repeat(weights)
    sparse = ss.concave_path(sp.csc_array(X), y, penalty, lambdas=lambdas, weights=weights)
    dense = ss.concave_path(X[rows], y[rows], penalty, lambdas=lambdas)
    assert sparse.df[-1] > 1
    assert_allclose(sparse.predict(X[rows]), dense.predict(X[rows]), atol=1e-6)


@pytest.mark.parametrize("penalty", SLOPES)
def test_a_level_stretch_does_not_end_the_path(penalty):
    X, noise = np.split(np.random.default_rng(0).normal(size=(500, 4)), [3], axis=1)
    assert ss.concave_path(X, X @ [10, 0.5, 0.5] + noise[:, 0], penalty).df[-1] == 3
