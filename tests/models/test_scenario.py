import math

import numpy as np
import pytest
import scipy.stats
from hypothesis import given
from hypothesis import strategies as st

from simsupport import Identity, RandomSupport, Scenario, Toeplitz


def test_default_beta_is_the_papers():
    scenario = Scenario(600, design=Toeplitz(0.5))
    size = (3 * 24 - 8 + 12 * 2.0**-24) ** -0.5
    np.testing.assert_allclose(scenario.beta, size * np.r_[-1, np.ones(23), np.zeros(576)])
    np.testing.assert_array_equal(scenario.signs, np.sign(scenario.beta))
    assert scenario.sample_size(16) == 2441


@pytest.mark.parametrize(
    ("link", "formula"),
    [
        ("sine", lambda z: z + np.sin(z)),
        ("arctan", lambda z: 2 * np.arctan(z)),
        ("cubic", lambda z: z**3),
        ("sinh", lambda z: (np.exp(z) - np.exp(-z)) / 2),
        (np.abs, np.abs),
    ],
)
@pytest.mark.parametrize(
    ("noise", "law"),
    [(None, scipy.stats.norm), (3, scipy.stats.norm(0, 3)), (scipy.stats.t(2), scipy.stats.t(2))],
)
def test_outcome_is_link_plus_noise(link, formula, noise, law):
    scenario = Scenario(6, link=link, noise=noise)
    X, y = scenario.sample(5000, seed=1)
    assert scipy.stats.kstest(y - formula(X @ scenario.beta), law.cdf).pvalue > 1e-4


@given(st.lists(st.floats(-50, 50) | st.floats(-1e300, 1e300), min_size=1))
def test_the_sine_link_is_correct_to_rounding(z):
    expected = [value + math.sin(value) for value in z]
    np.testing.assert_allclose(Scenario(4).signal(np.array(z)), expected, rtol=1e-15)


def test_binary_outcome_is_logistic_regression():
    from sklearn.linear_model import LogisticRegression

    scenario = Scenario(4, link="linear", binary=True)
    fitted = LogisticRegression(C=1e6).fit(*scenario.sample(40_000))
    np.testing.assert_allclose(fitted.coef_[0], scenario.beta, atol=0.05)


def test_signs_follow_c0():
    beta = [0, 2.0, -1, 0]
    assert Scenario(4, link=lambda z: -z, beta=beta).signs.tolist() == [0, -1, 1, 0]
    assert Scenario(4, link=lambda z: z**3 - 3.01 * z, beta=beta).signs.tolist() == [0, -1, 1, 0]
    for link in (np.square, lambda z: z**3 - 3 * z):
        flat = Scenario(4, link=link, beta=beta)
        assert (flat.oriented, flat.signs.tolist()) == (False, [0, 1, -1, 0])


def test_multi_index_direction_is_what_least_squares_estimates():
    scenario = Scenario(8, 4, link=["sine", lambda z: -np.tanh(z)], design=Toeplitz(0.5))
    np.testing.assert_allclose(np.diag(scenario.beta.T @ scenario.covariance() @ scenario.beta), 1)
    fitted = np.linalg.lstsq(*scenario.sample(100_000))[0]
    np.testing.assert_allclose(fitted / np.linalg.norm(fitted), scenario.direction, atol=0.01)
    assert scenario.signs.tolist() == [-1, 1, -1, -1, 0, 0, 0, 0]


@given(st.sampled_from([1e-150, 1e-8, 1e8, 1e150]))
def test_beta_may_have_any_scale_and_is_not_modified(scale):
    beta = scale * np.array([3.0, 0, -4])
    np.testing.assert_allclose(Scenario(3, beta=beta).beta, [0.6, 0, -0.8])
    assert beta[0] == 3 * scale


def test_a_seed_fixes_x_across_links():
    (X, y), (X2, y2) = (Scenario(9, link=link).sample(5, seed=7) for link in ("sine", "cubic"))
    np.testing.assert_array_equal(X, X2)
    assert not np.any(y == y2)
    assert not np.any(Scenario(9).sample(5, seed=8)[0] == X)


@pytest.mark.parametrize("design", [Identity(), Toeplitz(0.5)])
def test_a_million_predictors_need_no_square_matrix(design):
    scenario = Scenario(10**6, 100, design=design)
    assert scenario.sample(2)[0].shape == (2, 10**6)
    assert scenario.covariance([0, -1], slice(3)).tolist() == [
        [1, design.rho, design.rho**2],
        [0] * 3,
    ]
    for request in (scenario.covariance, lambda: scenario.sample(10**7)):
        with pytest.raises(MemoryError, match="GiB"):
            request()


def test_smallest_scenarios():
    assert Scenario(1, design=Toeplitz()).sample(3)[0].shape == (3, 1)
    assert Scenario(5, 0).signs.tolist() == [0] * 5
    with pytest.raises(ValueError, match="Give n"):
        Scenario(5, 0).sample_size(2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"s": 6}, "s must be"),
        ({"s": 1.5}, "whole number"),
        ({"link": "cosine"}, "'sine', 'arctan'"),
        ({"link": math.sin}, "on an array it raised"),
        ({"link": np.log}, "finite"),
        ({"link": np.sum}, "as many"),
        ({"link": ["sine", "sinh"], "binary": True}, "only one"),
        ({"link": np.random.default_rng(0).normal}, "draws random numbers"),
        ({"link": lambda z, e: z * e}, "outcome=f"),
        ({"outcome": np.sin, "link": "cubic"}, "either a link or an outcome"),
        ({"outcome": lambda z: z}, "outcome must map"),
        ({"indices": 2}, "as many links"),
        ({"beta": lambda p, s, rng: np.ones(p)}, "5 non-zero"),
        ({"design": "toeplitz"}, "must be a Design"),
        ({"noise": -1}, "noise"),
        ({"noise": scipy.stats.t}, r"t\(df\)"),
        ({"noise": "t"}, "standard deviation"),
        ({"noise": scipy.stats.t(-1)}, "invalid parameters"),
        ({"beta": [1, 2]}, "shape"),
        ({"beta": [1, np.inf, 0, 0, 0]}, "row 1"),
        ({"beta": [1, 1, 0, 0, 0], "s": 3}, "2 non-zero"),
    ],
)
def test_bad_scenarios_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        Scenario(5, **options)


def test_a_random_beta_is_new_in_each_replicate_and_leaves_x_alone():
    scenario = Scenario(8, 2, "linear", Toeplitz(0.5), 0, RandomSupport(1, 2, positive=0.8))
    draws = [scenario.draw(5, seed) for seed in range(400)]
    betas, sigma = np.array([draw.beta for draw in draws]), scenario.covariance()
    assert scipy.stats.chisquare(np.count_nonzero(betas, axis=0)).pvalue > 1e-3
    assert np.mean(betas[betas != 0] > 0) == pytest.approx(0.8, abs=0.05)
    np.testing.assert_allclose(np.einsum("ij,jk,ik->i", betas, sigma, betas), 1)
    np.testing.assert_allclose(draws[7].y, draws[7].X @ betas[7])
    np.testing.assert_array_equal(draws[7].X, Scenario(8, design=Toeplitz(0.5)).sample(5, 7)[0])
    np.testing.assert_array_equal(draws[7].y, scenario.sample(5, 7)[1])
    with pytest.raises(ValueError, match="new beta in each replicate"):
        _ = scenario.signs


def test_an_outcome_need_not_be_additive():
    added = Scenario(6, link=np.tanh).sample(50)[1]
    np.testing.assert_array_equal(
        Scenario(6, outcome=lambda z, e: np.tanh(z) + e).sample(50)[1], added
    )
    scaled = Scenario(6, outcome=lambda z, e: -z * np.exp(e))
    X, y = scaled.sample(3000)
    assert scipy.stats.kstest(np.log(-y / (X @ scaled.beta)), "norm").pvalue > 1e-3
    np.testing.assert_array_equal(scaled.signs, -np.sign(scaled.beta))
    assert not Scenario(6, outcome=lambda z, e: np.abs(z) * e).oriented


def test_an_outcome_of_two_indices_has_the_direction_of_least_squares():
    def ratio(z, e):
        return z[:, 0] / (0.5 + (z[:, 1] + 1.5) ** 2) + z[:, 1] * np.exp(e / 2) / 4

    scenario = Scenario(6, 4, outcome=ratio, indices=2, design=Toeplitz(0.5))
    fitted = np.linalg.lstsq(*scenario.sample(50_000))[0]
    np.testing.assert_allclose(fitted / np.linalg.norm(fitted), scenario.direction, atol=0.03)
