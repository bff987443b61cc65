from itertools import combinations

import numpy as np
import pytest
import scipy.stats
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline
from scipy.special import comb

from simsupport.estimators.support.evidence import adaptive_cut, log_p_value, member_evidence
from simsupport.estimators.support.splines import fit_spline
from simsupport.estimators.support.subsets import SubsetSearch
from simsupport.estimators.support.tails import tail_discount
from simsupport.table.columns import Columns

NONE = np.arange(0)


def rss(X, y, columns):
    A = np.c_[np.ones(len(y)), X[:, list(columns)]]
    return np.sum((y - A @ np.linalg.lstsq(A, y)[0]) ** 2)


def correlated(seed, n, p):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p)) + 1.5 * rng.normal(size=(n, 1))
    return X, X[:, 1] - X[:, 2] + X[:, 5] + rng.normal(size=n)


@given(st.integers(0, 10**6))
def test_the_preferred_support_is_the_best_of_its_size_by_enumeration(seed):
    X, y = correlated(seed, 80, 9)
    chain = SubsetSearch(Columns(X), np.array([0])).chain(y, NONE)
    k = chain.preferred
    best = min(combinations(range(1, 9), k), key=lambda columns: rss(X, y, [0, *columns]))
    assert tuple(chain.supports[k]) == best
    ratio = rss(X, y, [0]) / rss(X, y, [0, *best])
    assert chain.deviance[k] == pytest.approx((78 - k / 2) * np.log(ratio))


def test_a_swap_reaches_a_column_that_adds_too_little_to_rank_high():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 5000))
    X[:, 0] = X[:, 4000] + 0.1 * rng.normal(size=300)
    noise = rng.normal(size=300)
    pair = np.c_[np.ones(300), X[:, [0, 4000]]]
    y = X[:, 4000] + noise - pair @ np.linalg.lstsq(pair, noise)[0]
    search = SubsetSearch(Columns(X), NONE)
    gains = search.gains(y, search.refit(np.array([0])))
    assert np.sum(gains > gains[4000]) > 200
    assert search.chain(y, np.array([0])).supports[1].tolist() == [4000]


def test_refits_agree_with_statsmodels():
    X, y = correlated(0, 500, 8)
    search, support = SubsetSearch(Columns(X), NONE), np.array([1, 2, 3])
    refit, ols = search.refit(support), sm.OLS(y, sm.add_constant(X[:, support])).fit()
    assert_allclose(refit.coef(y), ols.params[1:] * X[:, support].std(axis=0))
    assert_allclose(y - refit.held_out(y), ols.get_influence().resid_press)
    assert_allclose(member_evidence(y, refit), scipy.stats.norm.isf(ols.pvalues[1:] / 2), rtol=0.03)
    assert search.gains(y, refit)[5] == pytest.approx(ols.ssr - rss(X, y, [1, 2, 3, 5]))


@pytest.mark.parametrize(("k", "deviance"), [(1, 20), (2, 35), (5, 70), (20, 300)])
def test_the_p_value_is_just_above_the_union_of_exact_f_tests(k, deviance):
    df, p = 199, 300
    statistic = np.expm1(deviance / (df - k / 2)) * (df - k) / k
    exact = np.log(scipy.stats.f.sf(statistic, k, df - k) * comb(p, k) * k * (k + 1))
    assert exact - 1e-9 <= log_p_value(deviance, k, df, p) < exact + 0.1


def test_the_cut_rises_with_strong_effects_and_falls_with_many_weak_ones():
    bonferroni, spread = scipy.stats.norm.isf(0.025 / 240), np.linspace(-1.5, 1.5, 16)
    assert adaptive_cut(5.5 + spread, 256) < bonferroni < adaptive_cut(8 + spread, 256)
    assert adaptive_cut(50 + spread, 256) == pytest.approx(scipy.stats.norm.isf(0.0005 / 240))


@pytest.mark.parametrize("counts", [[[480, 15], [2, 3]], [[440, 40], [10, 10]], [[98, 0], [0, 2]]])
def test_the_tail_rate_of_two_binary_variables_is_that_of_the_g_test(counts):
    x, y = (np.repeat(cells, np.ravel(counts)) for cells in ([0.0, 0, 1, 1], [0.0, 1, 0, 1]))
    g = scipy.stats.chi2_contingency(counts, correction=False, lambda_="log-likelihood").statistic
    normal = -len(x) * np.log1p(-(min(np.corrcoef(x, y)[0, 1], 1 - 1e-12) ** 2))
    assert normal * tail_discount(x - x.mean(), y.mean() - y) == pytest.approx(g, rel=0.01)


@pytest.mark.parametrize("rho", [0.05, 0.3, 0.8])
def test_normal_variables_are_not_discounted(rho):
    x, y = np.random.default_rng(0).multivariate_normal([0, 0], [[1, rho], [rho, 1]], 5000).T
    assert tail_discount(x - x.mean(), y - y.mean()) > 0.97


def test_splines_are_natural_and_held_out_values_come_from_refitting():
    rng, knots = np.random.default_rng(0), np.array([-2, -0.5, 0.3, 1, 2.0])
    x, truth = rng.uniform(-2, 2, 30), CubicSpline(knots, rng.normal(size=5), bc_type="natural")
    spline = fit_spline(x, truth(x), knots).spline
    assert_allclose([spline(x), spline.slope(x)], [truth(x), truth(x, 1)], atol=1e-9)
    noisy = truth(x) + rng.normal(size=30)
    without = fit_spline(x[1:], noisy[1:], knots).spline
    assert fit_spline(x, noisy, knots).held_out[0] == pytest.approx(without(x[:1])[0])
