"""The pieces of the selector, each against an independent calculation."""

from itertools import product

import numpy as np
import pytest
import scipy.stats
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.interpolate import CubicSpline
from scipy.special import comb, softmax

import simsupport as ss
from benchmarks.ablation import spectra
from simsupport.estimators.support import posterior, sampler
from simsupport.estimators.support.design import Design
from simsupport.estimators.support.likelihood import Ranks
from simsupport.estimators.support.model import Model
from simsupport.estimators.support.sets import find_effects, within_fdr
from simsupport.estimators.support.signal import log_p_value
from simsupport.estimators.support.splines import fit_spline
from simsupport.estimators.support.working import Curvature, Working

NONE = np.arange(0)


def regression(X, y):
    n = len(y)
    working = Working(np.zeros(n), Curvature(np.ones(n)), y - y.mean(), n * y.var(), X[:, :0])
    return posterior.Regression(Design(X), working, X[:, :0])


def test_the_sampler_agrees_with_averaging_the_likelihood_over_the_prior():
    rng, n, draws = np.random.default_rng(0), 60, 200_000
    X = scipy.stats.zscore(rng.normal(size=(n, 4)) + rng.normal(size=(n, 1)))
    y = 0.5 * X[:, 0] - 0.2 * X[:, 1] + rng.normal(size=n)
    y -= y.mean()
    smallest = posterior.SMALLEST * np.sqrt(y.var() / (n - 1))
    size = smallest / rng.random((draws, 1)) ** 2
    spread = posterior.TIGHTEST ** rng.random((draws, 1))
    noise = rng.normal(size=(draws, 4))
    usual = size * (rng.choice([-1, 1], (draws, 4)) + spread * noise)
    effects = np.where(rng.random((draws, 4)) < posterior.MINOR, 2 * smallest * noise, usual)
    supports, weights = np.array(list(product([0, 1], repeat=4))), []
    for support in supports:
        b, k = effects * support, support.sum()
        left = 1 + (np.sum(b @ (X.T @ X) * b, axis=1) - 2 * b @ (X.T @ y)) / (y @ y)
        weights.append(np.mean(left ** (-(n - 1) / 2)) * posterior.RARITY**k / comb(4, k))
    exact = softmax(np.log(weights)) @ supports
    assert np.any((exact > 0.2) & (exact < 0.8))
    sampled = regression(X, y).posterior(NONE, 20_000)
    assert_allclose(sampled.inclusion, exact, atol=0.02)
    assert_allclose(sampled.draws.mean(axis=0), exact[sampled.pool], atol=0.02)


@pytest.mark.parametrize("rows_as_source", [False, True])
def test_with_factors_the_sampler_agrees_with_summing_over_supports(rows_as_source, monkeypatch):
    """With known noise and only small effects, each support has a normal likelihood."""
    monkeypatch.setattr(sampler, "_LEVELS_PER_SWEEP", 3 if rows_as_source else 64)
    rng, n, starts = np.random.default_rng(0), 8 if rows_as_source else 80, [0, 1, 2, 5, 9]
    x = rng.normal(size=(n, 4)) + rng.normal(size=(n, 1))
    X = np.c_[
        x[:, :2],
        np.eye(3)[np.digitize(x[:, 2], [-1, 1])],
        np.eye(4)[np.digitize(x[:, 3], [-1, 0, 1])],
    ]
    y = 3 * x.mean(axis=1) / n**0.5 + rng.normal(size=n)
    scales, odds, df = np.array([0.2, 0.5, 1.5]), np.array([0.5, 0.7, 1.0, 1.3]), 10**9
    weights, supports = [], list(product([0, 0.4], [0, 0.4], [0, *scales], [0, *scales]))
    for sds in supports:
        covariance = np.eye(n) + X * np.repeat(sds, np.diff(starts)) ** 2 @ X.T
        k, factors = np.count_nonzero(sds), np.count_nonzero(sds[2:])
        chance = odds[:k].prod() / 3**factors
        weights.append(scipy.stats.multivariate_normal(cov=covariance).logpdf(y) + np.log(chance))
    exact = softmax(weights) @ (np.array(supports) > 0)
    assert np.sum((exact > 0.1) & (exact < 0.9)) >= 3
    prior = sampler.Prior(odds, 0.2, 0.1, 1 - 1e-12, scales)
    start = sampler.Start(np.full(4, -1), np.zeros(4, int), 1.0, 1.0)
    source = X if rows_as_source else X.T @ X
    draws, chances, _ = sampler.sample(
        source, X.T @ y, 1.0 * df, df, np.array(starts), prior, start, 40_000
    )
    assert_allclose([chances, draws.mean(axis=0)], [exact, exact], atol=0.015)


def test_the_pool_reaches_a_stand_in_that_adds_too_little_to_rank_high():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 3000))
    X[:, 0] = X[:, 2000] + 0.03 * rng.normal(size=600)
    y = X[:, 2000] + rng.normal(size=600)
    working = Working(np.zeros(600), Curvature(np.ones(600)), y - y.mean(), 600 * y.var(), X[:, :0])
    given = posterior.Regression(Design(X), working, X[:, :1])
    assert sorted(find_effects(given.posterior(np.array([0]), 100))[0].variables) == [0, 2000]


def test_more_near_copies_than_the_usual_pool_share_one_effect():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, 1)) + 0.002 * rng.normal(size=(700, 600))
    fitted = ss.SupportSelector().fit(X, X[:, 0] + rng.normal(size=700))
    assert fitted.inclusion_.max() < 0.05
    assert len(fitted.credible_sets_[0]) > 500  # all but equally likely, so 0.95 is about 570


def test_the_sampler_keeps_a_start_whose_large_effects_cancel():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 1)) + 0.01 * rng.normal(size=(150, 40))
    y = 100 * (X[:, 0] - X[:, 1]) + 0.5 * rng.normal(size=150)
    assert regression(X, y).posterior(np.arange(2), 30).inclusion[:2].min() > 0.95


def test_two_correlated_effects_are_not_taken_for_stand_ins():
    draws = np.random.default_rng(0).random((1000, 3)) < [0.8, 0.8, 0.5]
    draws[:, 2] = ~draws[:, 1]
    drawn = posterior.Posterior(np.arange(3), draws, lambda _: np.ones(3), draws.mean(axis=0), None)
    effects = {tuple(effect.variables): effect.probability for effect in find_effects(drawn)}
    assert effects == pytest.approx({(0,): draws[:, 0].mean(), (1, 2): 1})


def test_fdr_takes_the_longest_list_within_the_rate():
    assert within_fdr(np.array([0.5, 1, 0.85, 0, 0.9]), 0.1).tolist() == [1, 4, 2]


def test_two_classes_give_the_probit_fit():
    rng = np.random.default_rng(0)
    X = scipy.stats.zscore(rng.normal(size=(2000, 3)))
    y = 1.0 * (X @ [0.5, -0.3, 0.1] + rng.normal(size=2000) > 0.5)
    probit = sm.Probit(y, sm.add_constant(X)).fit(disp=0)
    model = Model(Ranks(y), X[:, :0], X[:, :0])
    model.fit(X, {}, X @ [1, -1, 1])
    assert_allclose(model.mean - model.outcome.high.min(), probit.fittedvalues, atol=0.03)


def test_row_terms_are_the_derivatives_of_the_log_likelihood():
    rng, h = np.random.default_rng(0), 1e-4
    ranks, mean, sd = Ranks(rng.poisson(3, 200)), rng.normal(size=200), np.full(200, 0.6)
    rows = ranks.given(mean, sd)
    up, down = (ranks.given(mean + step * sd, sd).loglik for step in (h, -h))
    wider, narrower = (ranks.given(mean, sd * np.exp(step)).loglik for step in (h, -h))
    near = rows.beyond == 0
    assert_allclose(rows.score[near], ((up - down) / (2 * h))[near], atol=1e-5)
    assert_allclose(rows.stretch[near], ((wider - narrower) / (2 * h))[near], atol=1e-5)
    assert_allclose(rows.information[near], ((2 * rows.loglik - up - down) / h**2)[near], atol=1e-3)
    assert 3 < np.abs(rows.score[~near]).min() <= np.abs(rows.score).max() < 3.3


def test_t_statistics_agree_with_statsmodels():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 5)) + rng.normal(size=(100, 1))
    y = X[:, 1] + rng.normal(size=100)
    expected = sm.OLS(y, sm.add_constant(X[:, :3])).fit().tvalues[1:] ** 2
    assert_allclose(regression(X, y).t_squared(np.arange(3)), expected)


@pytest.mark.parametrize(("k", "share"), [(1, 0.9), (2, 0.84), (5, 0.7), (20, 0.2)])
def test_the_p_value_is_just_above_the_union_of_exact_f_tests(k, share):
    df, p = 199, 300
    statistic = (1 / share - 1) * (df - k) / k
    exact = np.log(scipy.stats.f.sf(statistic, k, df - k) * comb(p, k) * k * (k + 1))
    assert exact - 1e-9 <= log_p_value(share, k, df, k, p) < exact + 0.1


def test_splines_are_natural_and_held_out_values_come_from_refitting():
    rng, knots = np.random.default_rng(0), np.array([-2, -0.5, 0.3, 1, 2.0])
    x, truth = rng.uniform(-2, 2, 30), CubicSpline(knots, rng.normal(size=5), bc_type="natural")
    spline = fit_spline(x, truth(x), knots).spline
    assert_allclose([spline(x), spline.slope(x)], [truth(x), truth(x, 1)], atol=1e-9)
    noisy = truth(x) + rng.normal(size=30)
    without = fit_spline(x[1:], noisy[1:], knots).spline
    assert fit_spline(x, noisy, knots).held_out[0] == pytest.approx(without(x[:1])[0])


def test_large_effects_of_all_but_collinear_columns_do_not_overflow():
    _, unexplained = spectra(np.random.default_rng([2051, 8]))
    assert unexplained < 0.1
