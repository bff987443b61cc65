import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, stats

import simsupport as ss
from simsupport.precision.whitening import matrix_power, sample_whitener
from simsupport.table.columns import Columns


def sample(n=200, p=12):
    covariance = linalg.toeplitz(0.5 ** np.arange(p))
    return np.random.default_rng(0).normal(size=(n, p)) @ linalg.cholesky(covariance), covariance


def test_both_readings_follow_their_definitions_and_meet_at_zero():
    S = np.cov(sample()[0].T)
    assert_allclose(ss.inverse_root(S, 0.1), ss.clime(linalg.sqrtm(S), 0.1), atol=1e-12)
    expected = linalg.sqrtm(ss.clime(S, 0.1))
    assert_allclose(ss.inverse_root(S, 0.1, "root_of_clime"), expected, atol=1e-12)
    for reading in ("clime_of_root", "root_of_clime"):
        W = ss.inverse_root(S, 0, reading)
        assert_allclose(W @ S @ W, np.eye(12), atol=1e-11)


def test_the_root_of_a_singular_covariance_is_singular():
    with pytest.raises(ValueError, match="infeasible"):
        ss.inverse_root(np.cov(sample(n=8)[0].T), 0.001)


def test_the_root_of_an_indefinite_matrix_drops_its_negative_part():
    assert_allclose(matrix_power(np.array([[0.0, 4], [4, 0]]), 0.5), np.ones((2, 2)))


@pytest.mark.parametrize("shift", [0, 1e6])
@pytest.mark.parametrize("n", [10, 200])
def test_the_oracles_whitener_is_the_default_reading(n, shift):
    X = sample(n)[0]
    expected = ss.inverse_root(np.corrcoef(X.T), np.sqrt(np.log(12) / n))
    assert_allclose(sample_whitener(Columns(X + shift)).matrix, expected, atol=1e-8)


@pytest.mark.parametrize(
    ("matrix", "message"),
    [(np.ones((2, 3)), "square"), ([[1, 1], [0, 1]], "symmetric"), ([[1, 2], [2, 1]], "definite")],
)
def test_what_is_no_covariance_is_refused(matrix, message):
    with pytest.raises(ValueError, match=message):
        ss.inverse_root(matrix, 0.1)


def test_lambda_zero_gives_the_inverse_covariance_and_its_likelihood():
    X = sample()[0] * np.logspace(-1, 1, 12) + 3
    S, fit = np.cov(X.T, bias=True), ss.ClimePrecision(0).fit(X)
    assert_allclose(fit.precision_, np.linalg.inv(S), rtol=1e-8)
    expected = stats.multivariate_normal(X.mean(axis=0), S).logpdf(X[:9]).mean()
    assert fit.score(X[:9]) == pytest.approx(expected)


@pytest.mark.parametrize(("n", "p", "common"), [(400, 20, 0), (40, 60, 0), (1000, 20, 2)])
def test_cross_validation_is_near_the_best_lambda_for_the_truth(n, p, common):
    X, covariance = sample(n, p)
    X = X + common * np.random.default_rng(1).normal(size=(n, 1))
    root = linalg.sqrtm(covariance + common**2)

    def error(lam):
        try:
            return linalg.norm(root @ ss.ClimePrecision(lam).fit(X).precision_ - linalg.inv(root))
        except ValueError:
            return np.inf

    best = min(map(error, np.geomspace(0.9, 0.002, 20)))
    assert error(ss.ClimePrecision().fit(X).lambda_) <= 1.15 * best < error(0.9)


def test_units_order_and_storage_do_not_matter():
    X, units = sample()[0], np.logspace(-8, 8, 12)
    expected = ss.ClimePrecision().fit(X).precision_
    moved = ss.ClimePrecision().fit(((X + 1e6) * units)[::-1, ::-1]).precision_[::-1, ::-1]
    assert_allclose(moved * np.outer(units, units), expected, atol=1e-8)
    assert_allclose(ss.ClimePrecision().fit(sp.csr_array(X)).precision_, expected, atol=1e-10)


def test_constant_and_repeated_columns_leave_the_rest_unchanged():
    X = pd.DataFrame(sample(p=3)[0], columns=["a", "b", "c"])
    fit = ss.ClimePrecision().fit(X.assign(one=1, twin=-2 * X.b))
    assert_allclose(fit.precision_[:3, :3], ss.ClimePrecision().fit(X).precision_, atol=1e-12)
    assert_array_equal(fit.precision_[3:], 0)
    assert fit.aliases_ == [["b", "twin"]]


def test_a_column_constant_within_a_fold_does_not_abort():
    X = np.c_[sample(p=3)[0], np.eye(200)[0]]
    assert (np.linalg.eigvalsh(ss.ClimePrecision().fit(X).precision_) > 0).all()


def test_a_given_lambda_that_is_infeasible_or_a_huge_table_is_refused():
    with pytest.raises(ValueError, match="Use lambda"):
        ss.ClimePrecision(0.01).fit(sample(n=6)[0])
    with pytest.raises(MemoryError, match="GiB; the limit"):
        ss.ClimePrecision().fit(sp.eye_array(5, 10**6))
