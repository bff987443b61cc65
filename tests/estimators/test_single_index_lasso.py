import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Lasso, LassoCV
from sklearn.model_selection import PredefinedSplit

import simsupport as ss


def sample(n=150, p=30):
    rng = np.random.default_rng(0)
    X, signs = rng.normal(size=(n, p)), np.r_[-1, 1, 1, np.zeros(p - 3)]
    return X, 2 * np.arctan(X @ signs) + rng.normal(size=n), signs


def test_a_given_lambda_solves_the_papers_objective():
    X, y, _ = sample()
    fit = ss.SingleIndexLasso(0.1, standardize=False, fit_intercept=False).fit(X + 1, y)
    expected = Lasso(0.1, fit_intercept=False, tol=1e-14, max_iter=10**4).fit(X + 1, y)
    assert_allclose(fit.coef_, expected.coef_, atol=1e-9)
    assert (fit.intercept_, fit.lambda_, fit.cv_) == (0, 0.1, None)


def test_cross_validation_agrees_with_scikit_learn_on_the_same_folds():
    X, y, _ = sample()
    fit = ss.SingleIndexLasso(standardize=False).fit(X, y)
    assert_array_equal(np.bincount(fit.cv_.fold_ids), [15] * 10)
    folds = PredefinedSplit(fit.cv_.fold_ids)
    expected = LassoCV(alphas=fit.cv_.lambdas, cv=folds, tol=1e-12).fit(X, y)
    assert fit.lambda_ == expected.alpha_
    assert_allclose(fit.coef_, expected.coef_, atol=1e-8)
    assert fit.intercept_ == pytest.approx(expected.intercept_)


def test_one_standard_error_is_sparser_and_the_seed_moves_the_folds():
    X, y, _ = sample()
    best, sparse = ss.SingleIndexLasso().fit(X, y), ss.SingleIndexLasso("1se", seed=1).fit(X, y)
    assert sparse.lambda_ == sparse.cv_.lambda_1se > best.lambda_
    assert (sparse.cv_.fold_ids != best.cv_.fold_ids).any()


@pytest.mark.parametrize("size", [0, 1, 3, 17, 30])
def test_n_variables_is_exact(size):
    assert ss.SingleIndexLasso(n_variables=size).fit(*sample()[:2]).get_support().sum() == size


@pytest.mark.parametrize("transform", [np.log, ss.CenteredECDF(), ss.NormalScores()])
def test_a_transform_undoes_a_skewed_outcome(transform):
    X, y, signs = sample()
    fit = ss.SingleIndexLasso(n_variables=3, y_transform=transform).fit(X, np.exp(20 * y))
    assert_array_equal(fit.signs_, signs)
    assert (ss.SingleIndexLasso(n_variables=3).fit(X, np.exp(20 * y)).signs_ != signs).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lam": 0.1, "n_variables": 2}, "not both"),
        ({"lam": "cv"}, "lam must be one of"),
        ({"lam": -1}, "lam must be a finite number"),
        ({"n_variables": 31}, "never 31"),
        ({"n_folds": 2}, "n_folds"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        ss.SingleIndexLasso(**options).fit(*sample()[:2])


def test_predictions_are_in_the_units_of_y_with_or_without_a_transform():
    X, y, _ = sample(1200)
    fit = ss.SingleIndexLasso().fit(X, y)
    assert_allclose(fit.predict(X), X @ fit.coef_ + fit.intercept_)
    assert fit.score(X, y) == pytest.approx(1 - np.mean((y - fit.predict(X)) ** 2) / y.var())
    y = 1000 + np.exp(X[:, 1] + X[:, 2] / 2)
    scores = [
        ss.SingleIndexLasso(y_transform=t).fit(X[:600], y[:600]).score(X[600:], y[600:])
        for t in (None, ss.NormalScores())
    ]
    assert scores[1] > max(scores[0], 0.75)


def test_the_papers_floor_finds_the_support_at_any_scale():
    scenario, exact = ss.Scenario(100, 5, "sine"), {"paper": 0, "min": 0}
    for seed in range(10):
        X, y = scenario.sample(400, seed)
        for rule in exact:
            exact[rule] += np.array_equal(
                ss.SingleIndexLasso(rule).fit(X, y).signs_, scenario.signs
            )
    assert exact["paper"] >= 8
    assert exact["min"] <= 2
    fit, scaled = (ss.SingleIndexLasso("paper").fit(X, y * unit) for unit in (1, 1e6))
    assert_allclose(scaled.coef_, 1e6 * fit.coef_)
    assert fit.lambda_ == pytest.approx(2 * np.sqrt(fit.cv_.mean_error.min() * np.log(100) / 400))
    assert ss.SingleIndexLasso("paper", floor=0).fit(X, y).lambda_ == fit.cv_.lambda_min


@pytest.mark.parametrize(
    "selector",
    [ss.SingleIndexLasso(y_transform=np.tanh), ss.LassoSIR(), ss.SparseSIR(0.1)],
    ids=repr,
)
def test_a_saved_fit_holds_no_training_row(selector):
    X, y, _ = sample(5000)
    saved = pickle.dumps(selector.fit(X, y))
    assert len(saved) < y.nbytes
    path = pickle.loads(saved).path_
    assert path.at(selector.lambda_).selected == selector.get_support(indices=True).tolist()
    with pytest.raises(ValueError, match="keeps no data"):
        path.at(0.123)
