import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import lars_path

from simsupport import recovery_interval
from simsupport.paths.interval import solve_interval


def problem(seed, n=80, p=12):
    rng = np.random.default_rng(seed)
    X, signs = rng.standard_normal((n, p)), np.zeros(p)
    signs[:3] = -1, 1, 1
    return X, X @ signs + 0.3 * rng.standard_normal(n), signs


def lars_segments(X, y):
    """Map each signed support on the exact path to the ends of its segment."""
    knots, _, coef = lars_path(X, y, method="lasso")
    middles = (coef[:, 1:] + coef[:, :-1]) / 2
    signs = np.sign(middles * (np.abs(middles) > 1e-12))
    return {tuple(z): (knots[i + 1], knots[i]) for i, z in enumerate(signs.T)}


def test_agrees_with_lars_on_600_problems():
    rng, recovered = np.random.default_rng(0), 0
    for _ in range(600):
        n, p, s = rng.integers(15, 90), rng.integers(6, 30), rng.integers(1, 5)
        X = rng.standard_normal((n, p)) + rng.uniform(0, 1) * rng.standard_t(5, (n, 1))
        signs = rng.permutation(np.r_[rng.choice([-1, 1], s), np.zeros(p - s)])
        index = X @ (signs * rng.uniform(0.5, 1.5, p))
        y = index + np.sin(index) + rng.uniform(0.2, 2) * rng.standard_normal(n)
        segments = lars_segments(X, y)
        expected = segments.get(tuple(signs))
        assert recovery_interval(X, y, signs) == (expected and pytest.approx(expected, abs=1e-7))
        other = list(segments)[len(segments) // 2]
        assert recovery_interval(X, y, other) == pytest.approx(segments[other], abs=1e-7)
        recovered += expected is not None
    assert min(recovered, 600 - recovered) > 100  # both answers are well exercised


@given(st.integers(0, 999), st.sampled_from([1e-8, 1, 1e8]), st.sampled_from([-1e8, -1, 1e-8]))
def test_follows_scaling_negation_and_permutation(seed, x_scale, y_scale):
    X, y, signs = problem(seed)
    rng = np.random.default_rng(seed)
    rows, columns = rng.permutation(80), rng.permutation(12)
    moved = x_scale * X[rows][:, columns], y_scale * y[rows], np.sign(y_scale) * signs[columns]
    expected = np.array(recovery_interval(X, y, signs)) * x_scale * abs(y_scale)
    np.testing.assert_allclose(recovery_interval(*moved), expected, rtol=1e-9)


@pytest.mark.parametrize(
    "hold",
    [
        sp.csr_array,
        sp.csc_matrix,
        sp.coo_array,
        pd.DataFrame,
        pl.DataFrame,
        np.asfortranarray,
        np.ndarray.tolist,
        np.int8,
        np.float32,
        lambda X: pd.DataFrame(X).astype("Int64"),
    ],
)
def test_every_container_gives_the_float64_answer(hold):
    X, _, signs = problem(1)
    X = X.round()
    y = X @ signs + np.cos(np.arange(80))
    X.flags.writeable = y.flags.writeable = False
    expected = lars_segments(X.copy(), y.copy())[tuple(signs)]
    assert recovery_interval(hold(X), y[:, None], list(signs)) == pytest.approx(expected)


def test_intercept_is_centring_even_after_a_large_shift():
    X, y, signs = problem(2)
    expected = recovery_interval(X - X.mean(axis=0), y - y.mean(), signs)
    found = solve_interval(X + 1e6, y - 1e6, signs, intercept=True)
    assert found == pytest.approx(expected, rel=1e-2)


def test_either_sign_finds_the_reversed_support():
    X, y, signs = problem(3)
    assert recovery_interval(X, -y, signs) is None
    assert solve_interval(X, -y, signs, either_sign=True) == recovery_interval(X, y, signs)


def test_empty_support_holds_from_lambda_max():
    X, y, signs = problem(4)
    assert recovery_interval(X, y, 0 * signs) == pytest.approx((np.abs(X.T @ y).max() / 80, np.inf))


def test_single_column_is_soft_thresholding():
    assert recovery_interval([[1], [2], [2]], [1, 1, 3], [1]) == pytest.approx((0, 3))
    assert recovery_interval([[1], [2], [2]], [1, 1, 3], [-1]) is None


@pytest.mark.parametrize("seed", range(10))
def test_a_support_that_is_not_unique_is_not_recovered(seed):
    X, y, signs = problem(seed)
    alone = recovery_interval(X, y, signs)
    assert recovery_interval(np.c_[X, -X[:, 1]], y, np.r_[signs, 0]) is None
    assert recovery_interval(np.c_[X, X[:, 1]], y, np.r_[signs, 1]) is None
    assert recovery_interval(X[:2], y[:2], signs) is None
    harmless = np.c_[X, X[:, 5], np.zeros(80)]
    assert recovery_interval(harmless, y, np.r_[signs, 0, 0]) == pytest.approx(alone)


@pytest.mark.parametrize("seed", range(10))
def test_rounding_opens_no_interval_without_noise(seed):
    X, _, signs = problem(seed)
    assert recovery_interval(X, X @ signs, signs)[0] == 0
    for extra in (-1, 1):
        assert recovery_interval(X, X @ signs, np.r_[signs[:-1], extra]) is None
    X[:, -1] += X @ signs
    assert recovery_interval(X, X @ signs, signs) is None


@pytest.mark.parametrize(
    ("y", "signs", "message"),
    [
        ([1, 2], [1, 0.5], "only -1, 0 and 1"),
        ([1, 2], [1], "signs has 1 values"),
        ([1, np.nan], [1, 0], "y holds a missing value"),
    ],
)
def test_bad_input_is_named(y, signs, message):
    with pytest.raises(ValueError, match=message):
        recovery_interval(np.eye(2), y, signs)


def test_named_signs_must_follow_the_columns():
    X, y, signs = problem(0)
    frame = pd.DataFrame(X).add_prefix("v")
    named = pd.Series(signs, frame.columns)
    assert recovery_interval(frame, y, named) == pytest.approx(recovery_interval(X, y, signs))
    with pytest.raises(ValueError, match="position 0 is labelled 'v11', not 'v0'"):
        recovery_interval(frame, y, named[::-1])
