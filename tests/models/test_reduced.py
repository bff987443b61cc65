import numpy as np
import pytest
import scipy.stats

from simsupport import Covariance, Representable, Scenario, Spherical, Toeplitz
from simsupport.models import reduced
from simsupport.models.reduced import ReducedSampler
from simsupport.paths.interval import solve_interval

MATRIX = np.cov(np.random.default_rng(0).standard_normal((12, 40)) * np.linspace(1, 3, 12)[:, None])
SCATTERED = [0, 1, 0, 0, -2, 1.5, 0, 0, 0, 0, 1, 0]
CASES = {
    "paper": (Scenario(40, design=Toeplitz(0.5)), 150),
    "scattered": (Scenario(12, link="cubic", design=Toeplitz(-0.7), beta=SCATTERED), 200),
    "any covariance": (Scenario(12, link=np.exp, design=Covariance(MATRIX), beta=SCATTERED), 150),
    "representable": (Scenario(12, 4, design=Representable(1.1)), 40),
    "cauchy, c0 < 0": (Scenario(10, 2, link=lambda z: -4 * z, noise=scipy.stats.cauchy), 30),
    "binary": (Scenario(10, 2, link=lambda z: 3 * z, binary=True), 30),
    "three rows": (Scenario(3, 1, link=np.sign, noise=0.3), 3),
    "few rows": (Scenario(5, 3, link="linear", noise=0.1), 6),
}


def draw(scenario, n, replicates, **rules):
    sampler = ReducedSampler(scenario, n)
    return np.vstack([sampler.intervals(b, b.y, **rules) for b in sampler.batches(replicates, 0)])


def p_values(first, second):
    """Compare two samples of intervals: how often they are empty, then their ends and ratio."""
    kept = [ends[ends[:, 0] < ends[:, 1]] for ends in (first, second)]
    counts = [[len(k), len(ends) - len(k)] for k, ends in zip(kept, (first, second), strict=True)]
    features = [np.c_[ends, ends[:, 0] / ends[:, 1]] for ends in kept]
    return [scipy.stats.chi2_contingency(counts).pvalue, *scipy.stats.ks_2samp(*features).pvalue]


def full(scenario, n, replicates, **rules):
    X, y = scenario.sample(n * replicates)
    signs, data = scenario.signs, zip(np.split(X, replicates), np.split(y, replicates), strict=True)
    return np.array([solve_interval(*pair, signs, **rules) or (0, 0) for pair in data])


@pytest.mark.parametrize("intercept", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_agrees_in_law_with_full_data(case, intercept):
    expected = full(*CASES[case], 1200, intercept=intercept)
    assert min(p_values(draw(*CASES[case], 8000, intercept=intercept), expected)) > 0.01 / 64


def test_the_comparison_notices_one_row_more():
    scenario, n = CASES["few rows"]
    assert min(p_values(draw(scenario, n + 1, 8000), full(scenario, n, 1200))) < 0.01 / 64


def test_batching_and_the_number_of_replicates_change_nothing(monkeypatch):
    expected = draw(*CASES["paper"], 50)
    monkeypatch.setattr(reduced, "_BATCH_VALUES", 500)
    np.testing.assert_allclose(draw(*CASES["paper"], 20), expected[:20], rtol=1e-12)


def test_no_noise_cannot_rescue_a_representable_column():
    low, high = draw(Scenario(20, 9, "linear", Representable(2), noise=0), 200, 300).T
    assert not np.any(low < high)


def test_a_million_predictors():
    scenario = Scenario(10**6, 30, design=Toeplitz(0.5))
    for n_ps, recovered in ((1, False), (60, True)):
        low, high = draw(scenario, scenario.sample_size(n_ps), 2).T
        assert np.all((low < high) == recovered)


def test_other_designs_are_refused():
    with pytest.raises(ValueError, match="Gaussian design"):
        ReducedSampler(Scenario(20, design=Spherical()), 50)
