import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import roc_auc_score

import simsupport as ss
from simsupport.paths import measures
from tests.paths.optimality import problem

GRID = np.geomspace(2, 0.02, 12)


def refitted_error(X, y, folds, **options):
    errors = np.empty((len(y), len(GRID)))
    for fold in set(folds):
        test = folds == fold
        path = ss.lasso_path(X[~test], y[~test], lambdas=GRID, **options)
        errors[test] = (y[test, None] - path.predict(X[test])) ** 2
    return errors.mean(axis=0)


@given(
    st.sampled_from([(90, 6), (30, 25), (20, 500)]),
    st.integers(0, 2**32 - 1),
    st.booleans(),
    st.booleans(),
)
def test_folds_equal_separate_fits(shape, seed, intercept, sparse):
    X, y = problem(*shape, seed)
    X, folds = X + 3, np.random.default_rng(seed).permutation(shape[0]) % 7 % 4
    cv = ss.cv_lasso(
        sp.csr_array(X) if sparse else X, y, folds, lambdas=GRID, fit_intercept=intercept
    )
    assert_allclose(cv.mean_error, refitted_error(X, y, folds, fit_intercept=intercept), rtol=1e-8)


@pytest.mark.parametrize("rest", [0.0, 1e-9])
def test_a_column_that_varies_in_one_fold_only(rest):
    X, y = problem(90, 6)
    folds = np.arange(90) % 3
    X[folds > 0, 0] *= rest
    cv = ss.cv_lasso(X, y, folds, lambdas=GRID)
    assert_allclose(cv.mean_error, refitted_error(X, y, folds), rtol=1e-7)


@pytest.mark.parametrize("thresh", [None, 1e-7])
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_a_fold_with_constant_y_predicts_that_constant(family, thresh):
    X = problem(30, 4)[0]
    folds, y = np.arange(30) // 10, np.zeros(30)
    y[:4] = 1
    cv = ss.cv_lasso(X, y, folds, family=family, thresh=thresh, lambdas=[10.0])
    if family == "gaussian":
        first, others = 0.4, 0.2**2
    else:
        first, others = -2 * (0.4 * np.log(1e-5) + 0.6 * np.log(1 - 1e-5)), -2 * np.log(0.8)
    assert_allclose(cv.mean_error, (first + 2 * others) / 3)
    assert np.isfinite(ss.cv_lasso(X, y, folds, family=family, thresh=thresh).mean_error).all()


@pytest.mark.parametrize("labels", [["a", "b", "c"], [10, -3, 7], [0.5, 2.5, 1.0], ["1", 1, 2]])
def test_fold_labels_of_any_kind(labels):
    X, y = problem(30, 4)
    folds = np.arange(30) % 5 % 3
    expected = ss.cv_lasso(X, y, folds)
    for ids in (
        [labels[k] for k in folds],
        pd.Series([labels[k] for k in folds], dtype="category"),
    ):
        cv = ss.cv_lasso(X, y, fold_ids=ids)
        assert_allclose([cv.mean_error, cv.std_error], [expected.mean_error, expected.std_error])


def test_random_folds_are_balanced_and_follow_the_seed():
    X, y = problem(43, 4)
    first, again, other = (ss.cv_lasso(X, y, seed=seed).fold_ids for seed in (1, 1, 2))
    assert set(np.bincount(first)) == {4, 5}
    assert_array_equal(first, again)
    assert (first != other).any()


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ([0, 1] * 5, "at least 3 folds"),
        ([0, 1, 2], "each of the 10 rows"),
        ([0, 1, 2] * 3 + [None], "row 9"),
    ],
)
def test_bad_folds_are_refused(ids, message):
    with pytest.raises(ValueError, match=message):
        ss.cv_lasso(*problem(10, 3), fold_ids=ids)


def test_plot_and_repr_show_both_choices():
    cv = ss.cv_lasso(*problem(60, 10))
    marked = [line.get_xdata()[0] for line in cv.plot().lines[1:]]
    assert marked == [cv.lambda_min, cv.lambda_1se]
    assert f"{cv.lambda_1se:.4g}" in repr(cv)


def test_random_folds_follow_the_rows_and_are_those_of_the_estimator():
    X, y = ss.datasets.load_diabetes()
    cv, rows = ss.cv_lasso(X, y, seed=3), np.random.default_rng(0).permutation(442)
    assert_array_equal(ss.cv_lasso(X.iloc[rows], y.iloc[rows], seed=3).fold_ids, cv.fold_ids[rows])
    assert ss.SingleIndexLasso(seed=3).fit(X, y).lambda_ == cv.lambda_min


@given(st.integers(0, 2**32 - 1))
def test_rank_measures_count_the_pairs(seed):
    rng = np.random.default_rng(seed)
    time, risk, weights = rng.integers(1, 6, (3, 40)).astype(float)
    event = 1.0 * (np.arange(40) % 3 > 0)
    outlives = (time > time[:, None]) | ((time == time[:, None]) & (event == 0))
    pairs = np.outer(weights * event, weights) * outlives
    expected = np.average((1 + np.sign(risk[:, None] - risk)) / 2, weights=pairs)
    assert measures.concordance(time, event, weights, risk[None]) == pytest.approx(expected)
    auc = measures.area_under_curve(np.array([1 - event, event]), weights, risk[None])
    assert auc == pytest.approx(roc_auc_score(event, risk, sample_weight=weights))


def test_a_measure_must_suit_the_family_and_the_folds():
    X, y = problem(12, 3, binary=True)
    with pytest.raises(ValueError, match="For family='gaussian', measure must be one of"):
        ss.cv_lasso(X, y, measure="auc")
    with pytest.raises(ValueError, match="Use fewer folds"):
        ss.cv_lasso(X, y, family="binomial", measure="auc", n_folds=12)
    with pytest.raises(TypeError, match="alpha is l1_ratio"):
        ss.cv_lasso(X, y, alpha=0.5)


@pytest.mark.parametrize("grouped", [False, True])
def test_a_class_that_lies_in_one_fold_does_not_end_the_run(grouped):
    X, y = problem(60, 4)
    labels = np.where(np.arange(60) == 7, "rare", np.where(y > 0, "a", "b"))
    cv = ss.cv_lasso(X, labels, family="multinomial", grouped=grouped, n_folds=3, n_lambda=20)
    assert cv.mean_error.min() < cv.mean_error[0] < np.inf


def test_folds_fitted_at_once_give_the_same_answer():
    X, y = problem(80, 10, binary=True)
    one, two = (
        ss.cv_lasso(X, y, family="binomial", n_lambda=10, n_jobs=jobs) for jobs in (None, 2)
    )
    assert_array_equal(one.mean_error, two.mean_error)
