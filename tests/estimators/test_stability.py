import numpy as np
import pytest
import scipy.stats

import simsupport as ss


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
