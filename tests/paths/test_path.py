import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import lars_path

import simsupport as ss
from tests.paths.optimality import problem

seeds = st.integers(0, 2**32 - 1)
shapes = st.sampled_from([(40, 10), (15, 30), (12, 500)])
AS_PRINTED = {"standardize": False, "fit_intercept": False}


@given(shapes, seeds, st.floats(0.02, 1.2))
def test_solutions_between_grid_points_are_those_of_lars(shape, seed, share):
    X, y = problem(*shape, seed)
    path = ss.lasso_path(X, y, n_lambda=3, **AS_PRINTED)
    knots, _, coef = lars_path(X, y, method="lasso")
    lam = share * knots[0]
    expected = [np.interp(-lam, -knots, row) for row in coef]
    assert_allclose(path.at(lam).coef, expected, atol=1e-9)
    assert_allclose(path.predict(X, lam), X @ expected, atol=1e-8)


@given(shapes, seeds)
def test_order_of_entry_is_that_of_lars_however_coarse_the_grid(shape, seed):
    X, y = problem(*shape, seed)
    path = ss.lasso_path(X, y, n_lambda=3, lambda_min_ratio=0.03, **AS_PRINTED)
    active = np.abs(lars_path(X, y, method="lasso", alpha_min=path.lambdas[-1])[2]) > 1e-12
    expected = sorted(np.flatnonzero(active.any(axis=1)), key=lambda j: active[j].argmax())
    assert path.entry_order.tolist() == expected


@given(shapes, seeds, st.integers(0, 9))
def test_exactly_k_variables_are_the_first_such_support_of_lars(shape, seed, k):
    X, y = problem(*shape, seed)
    coef = lars_path(X, y, method="lasso")[2]
    between = np.abs(np.column_stack([coef[:, 0], coef[:, 1:] + coef[:, :-1]])) > 1e-12
    expected = between[:, np.argmax(between.sum(axis=0) == k)]
    solution = ss.lasso_path(X, y, n_lambda=2, **AS_PRINTED).with_size(k)
    assert solution.selected == np.flatnonzero(expected).tolist()


def test_sizes_that_no_lambda_gives_are_refused():
    X = np.vstack([np.eye(3), -np.eye(3)])
    path = ss.lasso_path(X, X @ [1, 1, 0.5])
    with pytest.raises(ValueError, match="enter together"):
        path.with_size(1)
    with pytest.raises(ValueError, match="from 0 to 3 variables, never 4"):
        path.with_size(4)


def test_columns_on_wildly_different_scales_are_still_ordered():
    X, y = problem(500, 4)
    X[:, 0] *= 1e12
    path = ss.lasso_path(X, y, lambdas=[0.01], standardize=False)
    rest = ss.lasso_path(X, y, standardize=False, penalty_factor=[0, 1, 1, 1]).entry_order
    assert path.entry_order.tolist() == rest.tolist()
    assert path.with_size(3).selected == sorted(rest[:3])


def test_the_order_of_entry_is_found_where_solutions_are_not_unique():
    rng = np.random.default_rng(0)
    X, y = sp.csc_array(rng.random((100, 2000)) < 0.01), rng.normal(size=100)
    path = ss.lasso_path(X, y)
    assert path.entry_order[0] == path.with_size(1).selected[0]


def test_a_variable_that_leaves_has_entered_but_is_not_active():
    X, y = ss.datasets.load_diabetes()
    path, hdl = ss.lasso_path(X, y), list(X.columns).index("hdl")
    active = path.coef.toarray()[hdl] != 0
    assert np.count_nonzero(np.diff(active)) == 3  # in, out and in again (Efron et al., 2004)
    away = path.lambdas[np.flatnonzero(~active)[-1]]
    assert "hdl" not in path.at(away).selected
    assert ss.lasso_path(X, y, lambdas=path.lambdas[path.lambdas >= away]).entered[hdl]


def test_contains_needs_the_signs_and_nothing_else():
    path = ss.lasso_path(*problem(400, 6))
    assert path.contains([1, -1, 1, 1, 0, 0])
    assert not path.contains([1, 1, 1, 1, 0, 0])
    assert not path.contains([1, 0, 0, 1, 0, 0])


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_prediction_matches_columns_by_name(frame):
    X, y = problem(30, 3)
    table = frame(dict(zip("abc", X.T, strict=True)))
    path = ss.lasso_path(table, y)
    assert_allclose(path.predict(table[["c", "a", "b"]]), X @ path.coef + path.intercept)
    with pytest.raises(ValueError, match="no column 'b'"):
        path.predict(table[["c", "a"]])
    with pytest.raises(ValueError, match="2 columns but the path was fitted on 3"):
        path.predict(X[:, :2])


def test_logistic_predictions_are_probabilities_with_the_mean_of_y():
    X, y = problem(80, 5, binary=True)
    assert_allclose(ss.lasso_path(X, y, family="binomial").predict(X, 0.0123).mean(), y.mean())


@pytest.mark.parametrize("rows", [3, slice(None)])
def test_solving_again_after_x_changed_is_refused(rows):
    X, y = problem(30, 5)
    path = ss.lasso_path(X, y)
    X[rows, 1] += 1
    with pytest.raises(ValueError, match="X has been modified"):
        path.at(0.123)


def test_a_pickled_path_still_solves():
    path = ss.lasso_path(*problem(30, 5))
    assert_array_equal(pickle.loads(pickle.dumps(path)).at(0.123).coef, path.at(0.123).coef)


def test_a_lambda_of_zero_is_in_view():
    low, high = sorted(ss.lasso_path(*problem(30, 4), lambdas=[1, 0.1, 0]).plot().get_xlim())
    assert -0.1 < low <= 0 < 1 <= high


def test_names_are_shown_as_typed():
    X, y = problem(60, 4)
    names = ["$cost$", "_hidden", "a<b|c", r"é\frac$"]
    path = ss.lasso_path(pd.DataFrame(X, columns=names), y)
    ax = path.plot()
    ax.figure.canvas.draw()
    shown = {text.get_text().replace(r"\$", "$") for text in ax.get_legend().get_texts()}
    assert shown == set(names)
    assert all(name in repr(path.with_size(4)) for name in names)
    assert path.stop_reason in repr(path)
