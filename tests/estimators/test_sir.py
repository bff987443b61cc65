import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, stats
from statsmodels.regression.dimred import SlicedInverseReg

import simsupport as ss
from simsupport.estimators.sir.slicing import slice_scores
from simsupport.precision.whitening import Whitener
from simsupport.table.columns import Columns


def sample(n=400, p=20, rho=0.0, seed=0):
    rng = np.random.default_rng(seed)
    covariance = linalg.toeplitz(rho ** np.arange(p))
    X = rng.normal(size=(n, p)) @ linalg.cholesky(covariance)
    signs = np.r_[-1, 0, 0, 1, 0, 0, 1, np.zeros(p - 7)]
    return X, np.sinh(X @ signs / 2) + 0.3 * rng.normal(size=n), signs


@pytest.mark.parametrize(
    "options",
    [
        lambda X: {"tau": 0},
        lambda X: {"tau": 0, "reading": "root_of_clime"},
        lambda X: {"covariance": np.cov(X.T)},
    ],
)
def test_the_unpenalised_limit_is_statsmodels_sir(options):
    X, y, _ = sample(rho=0.6, p=8)
    X = X * np.logspace(-1, 1, 8) + 5
    expected = SlicedInverseReg(y, X).fit(slice_n=40).params[:, 0]
    expected *= np.sign(np.cov(X @ expected, y)[0, 1]) / np.linalg.norm(expected)
    assert_allclose(ss.SparseSIR(0.0, **options(X)).fit(X, y).coef_, expected, atol=1e-9)


def test_the_default_is_the_lasso_of_scores_whitened_by_clime_of_the_root():
    X, y, _ = sample(rho=0.5)
    Z, tau = stats.zscore(X), np.sqrt(np.log(20) / 400)
    W = ss.clime(linalg.sqrtm(Z.T @ Z / 400), tau)
    expected = (
        ss.lasso_path(X, slice_scores(Columns(Z), y, Whitener(np.arange(20), W, tau))).at(0.02).coef
    )
    fit = ss.SparseSIR(0.02).fit(X, y)
    assert fit.tau_ == pytest.approx(tau)
    assert_allclose(fit.coef_, expected / np.linalg.norm(expected), atol=1e-9)


def test_unpenalised_lasso_sir_solves_for_the_top_eigenvector_of_the_kernel():
    X, y, _ = sample(rho=0.5)
    Z = stats.zscore(X)
    means = Z[y.argsort()].reshape(10, 40, -1).mean(axis=1)
    expected = np.linalg.solve(Z.T @ Z, np.linalg.svd(means)[2][0])
    cosine = ss.LassoSIR(0.0).fit(Z, y).coef_ @ expected / np.linalg.norm(expected)
    assert abs(cosine) == pytest.approx(1, abs=1e-12)


@pytest.mark.parametrize("method", [ss.SparseSIR, ss.LassoSIR, ss.DTSIR])
def test_wide_data_are_recovered_through_any_monotone_distortion(method):
    X, y, signs = sample(n=200, p=300)
    fit = method(n_variables=3).fit(X, y)
    assert_array_equal(fit.signs_, signs)
    assert_allclose(method(n_variables=3).fit(X, np.exp(9 * y)).coef_, fit.coef_, atol=1e-10)


def test_collinear_columns_raise_the_default_tau_but_not_a_given_one():
    X, y, _ = sample()
    X[:, -3:] = np.eye(3)[np.arange(400) % 3]
    fit = ss.SparseSIR(n_variables=3).fit(X, y)
    assert fit.tau_ > 1 / 3
    assert list(fit.get_support(indices=True)) == [0, 3, 6]
    with pytest.raises(ValueError, match=r"Use lambda = 0\.334"):
        ss.SparseSIR(tau=0.1).fit(X, y)


def test_dtsir_keeps_what_a_bonferroni_analysis_of_variance_keeps():
    X, y, _ = sample(rho=0.6)
    test = stats.f_oneway(*X[y.argsort()].reshape(10, 40, -1))
    fit = ss.DTSIR().fit(X, y)
    assert_allclose(fit.scores_, 9 * test.statistic / (9 * test.statistic + 390))
    assert_array_equal(fit.get_support(), test.pvalue < 0.05 / 20)
    cut = fit.threshold_
    assert stats.f.sf(cut / (1 - cut) * 390 / 9, 9, 390) == pytest.approx(0.05 / 20)


def test_dtsir_sees_a_link_without_covariance():
    z = np.random.default_rng(0).normal(size=(3000, 5))
    assert list(ss.DTSIR().fit(z, z[:, 2] ** 3 - 3 * z[:, 2]).get_support(indices=True)) == [2]


def test_a_whitener_too_large_for_memory_is_refused():
    p = 300_000
    rng = np.random.default_rng(0)
    X = sp.csc_array((rng.normal(size=3 * p), np.tile([0, 1, 2], p), 3 * np.arange(p + 1)), (6, p))
    with pytest.raises(MemoryError, match=r"CLIME on a .* GiB; the limit"):
        ss.SparseSIR().fit(X, np.arange(6))


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (ss.SparseSIR(tau=1), "whitener zero"),
        (ss.SparseSIR(reading="other"), "reading must be one of"),
        (ss.SparseSIR(tau=0.1, covariance=np.eye(20)), "not both"),
        (ss.SparseSIR(covariance=np.eye(3)), "covariance has 3 columns but X has 20"),
        (ss.LassoSIR(n_slices=1), "n_slices"),
        (ss.DTSIR(alpha=2), "alpha"),
        (ss.DTSIR(n_variables=21), "only 20"),
    ],
)
def test_bad_options_are_named(estimator, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(*sample()[:2])


def test_a_named_covariance_must_follow_the_columns():
    X, y, signs = sample()
    frame = pd.DataFrame(X).add_prefix("v")
    fit = ss.SparseSIR(n_variables=3, covariance=frame.cov()).fit(frame, y)
    assert_array_equal(fit.signs_, signs)
    with pytest.raises(ValueError, match="covariance is not in the order"):
        ss.SparseSIR(covariance=frame.cov().iloc[::-1, ::-1]).fit(frame, y)
