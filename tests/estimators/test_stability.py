import joblib
import numpy as np
import pytest
import scipy.stats
from statsmodels.regression.linear_model import OLS

import simsupport as ss
from simsupport.estimators.strong_effects import strong_effects, t_statistics
from simsupport.table.columns import Columns


def test_false_selections_stay_within_the_bound_and_signals_are_found():
    scenario, false, found = ss.Scenario(100, 4), [], []
    for seed in range(10):
        fit = ss.StabilitySelector(n_pairs=10).fit(*scenario.sample(200, seed))
        false.append(np.count_nonzero(fit.signs_[4:]))
        found.append(np.mean(fit.signs_[:4] == scenario.signs[:4]))
        assert fit.frequencies_.sum() <= fit.q_ + len(fit.strong_) + 1e-9
    assert np.mean(false) <= fit.error_bound_ <= 1
    assert np.mean(found) > 0.95


def test_a_transform_rescues_heavy_tails():
    X, y = ss.Scenario(50, 3, noise=scipy.stats.cauchy(scale=0.5)).sample(300, 0)
    fit = ss.StabilitySelector(3, n_pairs=10, y_transform=ss.NormalScores()).fit(X, y)
    assert fit.signs_.tolist() == [-1, 1, 1] + [0] * 47
    assert len(fit.plot(runners_up=0).patches) == 3


def test_the_seed_decides_the_splits():
    X, y = ss.Scenario(30, 0).sample(41, 0)
    a, b, c = (ss.StabilitySelector(n_pairs=3, seed=s).fit(X, y).frequencies_ for s in (0, 0, 1))
    assert (a == b).all()
    assert (a != c).any()


def test_constant_columns_alone_select_nothing():
    assert not ss.StabilitySelector().fit(np.ones((10, 3)), np.arange(10)).signs_.any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cutoff": 0.5}, "above 0.5"),
        ({"q": 11}, "only 10 columns"),
        ({"assumption": "concave"}, "assumption must be"),
        ({"max_false": 0}, "max_false must be"),
        ({"subsamples": np.ones((19, 2))}, "each of the 20 rows"),
        ({"subsamples": np.ones((20, 2))}, "about half"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        ss.StabilitySelector(**options).fit(*ss.Scenario(10).sample(20))


@pytest.mark.parametrize(("p", "s"), [(50, 10), (40, 25), (6, 6)])
def test_strong_effects_do_not_crowd_one_another_out(p, s):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, p))
    fit = ss.StabilitySelector(n_pairs=10).fit(X, X[:, :s].sum(axis=1) + rng.normal(size=600))
    assert fit.signs_[:s].all()
    assert fit.strong_ == list(range(s))


def test_nothing_is_beyond_doubt_in_noise():
    fits = [
        ss.StabilitySelector(n_pairs=1).fit(*ss.Scenario(60, 0).sample(80, s)) for s in range(40)
    ]
    assert sum(bool(fit.strong_) for fit in fits) <= 5  # at a rate of 5%, 6 has a chance of 1.4%


def test_every_half_has_a_first_variable_however_close_the_second():
    X = np.random.default_rng(0).normal(size=(200, 9))
    fit = ss.StabilitySelector(q=1).fit(X, X[:, 0] + X[:, 1])
    assert fit.frequencies_[:2].sum() == pytest.approx(1)


def spectra(rng, n, p=60):
    """Smooth curves on a common level: all channels correlate above 0.9, neighbours at 0.999."""
    bands = np.exp(-(((np.arange(p) - np.linspace(0, p, 20)[:, None]) / 5) ** 2))
    return (
        8 * rng.normal(size=(n, 1))
        + rng.normal(size=(n, 20)) @ bands
        + rng.normal(size=(n, p)) / 20
    )


def test_near_copies_do_not_lose_a_strong_effect_by_sharing_its_picks():
    rng, false, plain = np.random.default_rng(0), [], []
    for _ in range(5):
        X = spectra(rng, 200)
        y = X[:, 15] - X[:, 40] + rng.normal(size=200)
        plain.append(ss.StabilitySelector(7, n_pairs=10).fit(X, y).signs_[[15, 40]])
        fit = ss.StabilitySelector(n_pairs=10).fit(X, y)
        groups = [{j}.union(*(g for g in fit.aliases_ if j in g)) for j in fit.get_support(True)]
        for column, sign in (15, 1), (40, -1):
            assert any(column in g and sign in fit.signs_[list(g)] and len(g) < 8 for g in groups)
        false.append(sum(g.isdisjoint({15, 40}) for g in groups))
    assert np.mean(false) <= fit.error_bound_
    assert not np.all(plain)  # with a given q, the picks are shared


def test_an_effect_that_one_row_carries_is_strong_but_not_stable():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 20)), rng.normal(size=100)
    X[0, 3], y[0] = 100, 100
    fit = ss.StabilitySelector().fit(X, y)
    assert (fit.strong_, fit.signs_[3]) == ([3], 0)


def test_stand_ins_and_t_statistics_are_those_of_plain_refits():
    rng = np.random.default_rng(0)
    X = spectra(rng, 200)
    y = X[:, 15] - X[:, 40] + rng.normal(size=200)
    columns = Columns(X)
    strong = strong_effects(columns, y, columns.usable)

    def refit(model):
        return OLS(y, np.c_[X[:, np.unique(model)], np.ones(200)]).fit()

    best = refit(strong.model)
    assert t_statistics(columns, y, strong.model) == pytest.approx(best.tvalues[:-1])
    assert len(strong.columns) == 2
    for j, stand_ins in zip(strong.columns, strong.stand_ins, strict=True):
        fits = [refit(np.where(strong.model == j, k, strong.model)).llf for k in range(60)]
        assert max(fits) == pytest.approx(best.llf)
        assert list(stand_ins) == list(np.flatnonzero(fits > best.llf - np.log(100)))


def test_effects_that_hide_each_other_are_found():
    rng, found = np.random.default_rng(0), 0
    for _ in range(20):
        X = rng.normal(size=(70, 300)) + 2 * rng.normal(size=(70, 3)) @ rng.normal(size=(3, 300))
        y = X[:, 0] - X[:, 1] + X[:, 2] + rng.normal(size=70) / 2
        columns = Columns(X)
        found += list(strong_effects(columns, y, columns.usable).columns) == [0, 1, 2]
    assert found >= 18


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_workers_give_the_same_answer(backend):
    X, y = ss.Scenario(30, 3).sample(60, 0)
    with joblib.parallel_config(backend):
        shared = ss.StabilitySelector(n_pairs=4, n_jobs=2).fit(X, y)
    assert (shared.frequencies_ == ss.StabilitySelector(n_pairs=4).fit(X, y).frequencies_).all()
