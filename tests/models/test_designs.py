import numpy as np
import pytest
import scipy.stats

from simsupport import Genotypes, MultivariateT, RandomSupport, Rows, Scenario, Spherical
from simsupport.models import designs as d

MATRIX = np.cov(np.random.default_rng(0).standard_normal((9, 30)) * np.arange(1, 10)[:, None])
BETA = [0, 2, 0, 0, -1, 1, 0, 0.5, 0]
GAUSSIAN = [
    d.Identity(),
    d.Toeplitz(0.5),
    d.Toeplitz(-0.9),
    d.Covariance(MATRIX),
    d.Representable(1.5),
]
ELLIPTICAL = [Spherical(), MultivariateT(12, d.Toeplitz(0.3))]


class Rademacher(d.Design):
    def sample(self, n, p, rng):
        return rng.choice([-1, 1], (n, p))


def assert_second_moments(X, expected):
    products = X[:, :, None] * X[:, None, :]
    error = products.std(axis=0) / np.sqrt(len(X))
    assert np.all(np.abs(products.mean(axis=0) - expected) <= 4.5 * error + 1e-12)


@pytest.mark.parametrize(
    "design", [*GAUSSIAN, *ELLIPTICAL, Genotypes(4), Rademacher()], ids=lambda design: design.name
)
def test_samples_have_the_stated_moments(design):
    scenario = Scenario(9, design=design, beta=BETA)
    X, sigma = scenario.sample(20_000)[0], scenario.covariance()
    assert_second_moments(X - design.mean, sigma)
    assert scenario.beta @ sigma @ scenario.beta == pytest.approx(1)
    np.testing.assert_allclose(
        scenario.design.multiply(scenario.beta), sigma @ scenario.beta, atol=1e-12
    )


@pytest.mark.parametrize("design", GAUSSIAN, ids=repr)
def test_conditional_samples_have_the_schur_complement(design):
    scenario = Scenario(9, design=design, beta=BETA)
    sigma, S = scenario.covariance(), scenario.support
    schur = sigma - sigma[:, S] @ np.linalg.solve(sigma[np.ix_(S, S)], sigma[S])
    assert_second_moments(scenario.design.given(9, S)(20_000, np.random.default_rng(0)), schur)


@pytest.mark.parametrize("design", [GAUSSIAN[3], Spherical(), MultivariateT(3)], ids=repr)
def test_the_index_has_the_stated_law(design):
    scenario = Scenario(9, design=design, beta=BETA)
    index = scenario.index(scenario.sample(50_000)[0])
    assert scipy.stats.kstest(index, design.index_law(9).cdf).pvalue > 1e-3


def test_representable_breaks_the_irrepresentable_condition_by_its_strength():
    scenario = Scenario(30, 9, design=d.Representable(2))
    sigma = scenario.covariance()
    pull = sigma[9:, :9] @ np.linalg.solve(sigma[:9, :9], scenario.signs[:9])
    np.testing.assert_allclose(pull, [2] + [0] * 20)
    np.testing.assert_allclose(np.diag(sigma), 1)


def test_genotypes_are_in_hardy_weinberg_proportions():
    X = Scenario(25, design=Genotypes(frequency=0.2)).sample(20_000)[0]
    counts = np.bincount(X[:, 17].astype(int))
    assert scipy.stats.chisquare(counts, 20_000 * np.array([0.64, 0.32, 0.04])).pvalue > 1e-3


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: d.Toeplitz(1), "rho"),
        (lambda: MultivariateT(2), "df"),
        (lambda: MultivariateT(5, Spherical()), "Gaussian"),
        (lambda: Genotypes(frequency=0), "frequency"),
        (lambda: d.Covariance(np.ones((2, 3))), "square"),
        (lambda: d.Covariance([[1, 0.5], [0, 1]]), "symmetric"),
        (lambda: d.Covariance([[1, 2], [2, 1]]), "positive definite"),
        (lambda: d.Covariance([[1, np.nan], [0, 1]]), "NaN"),
        (lambda: Scenario(5, design=d.Covariance(MATRIX)), "p is 5"),
        (lambda: Scenario(20, 4, design=d.Representable(2)), "4 < s < p"),
    ],
)
def test_bad_designs_are_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def design_of(sample, **members):
    return type("Mine", (d.Design,), {"sample": lambda self, *args: sample(*args)} | members)()


def normal(n, p, rng):
    return rng.standard_normal((n, p))


@pytest.mark.parametrize(
    ("design", "message"),
    [
        (design_of(lambda *args: 1.1 * normal(*args)), "has variance"),
        (design_of(lambda *args: normal(*args) + 0.1), "has mean 0, but"),
        (design_of(d.Toeplitz(0.3).sample), "has variance"),
        (design_of(normal, covariance=d.Toeplitz(0.3).covariance), "has variance"),
        (design_of(normal, mean=np.arange(9)), "has mean"),
        (design_of(lambda n, p, rng, own=np.random.default_rng(0): normal(n, p, own)), "its own"),  # noqa: B008
        (design_of(lambda n, p, rng: normal(n, p, np.random.default_rng(0))), "two seeds"),
        (design_of(lambda n, p, rng: normal(100, p, rng)[:n]), "Rows"),
    ],
)
@pytest.mark.parametrize("beta", [BETA, RandomSupport()])
def test_a_design_that_is_not_what_it_says_is_refused(design, message, beta):
    with pytest.raises(ValueError, match=message):
        Scenario(9, design=design, beta=beta)


def test_a_design_with_heavy_tails_or_its_own_moments_is_accepted():
    heavy = design_of(lambda n, p, rng: rng.standard_t(3, (n, p)) / 3**0.5)
    shifted = design_of(lambda *args: normal(*args) + np.arange(9), mean=np.arange(9))
    for design in (heavy, shifted):
        scenario = Scenario(9, design=design)
        assert scenario.index(scenario.sample(5000)[0]).mean() == pytest.approx(0, abs=0.06)


@pytest.mark.parametrize("standardize", [True, False])
def test_real_rows_give_an_index_of_unit_variance_and_avoid_constant_columns(standardize):
    table = np.random.default_rng(0).exponential(size=(40, 9)) @ MATRIX + 1e3
    table[:, 4], before = 0.1, table[:, 5].copy()
    scenario = Scenario(9, 7, design=Rows(table, standardize), beta=RandomSupport())
    for seed in range(5):
        draw = scenario.draw(40, seed)
        index = draw.scenario.index(draw.X)
        assert (index.mean(), index.var(), draw.beta[4]) == pytest.approx((0, 1, 0), abs=1e-9)
    expected = scipy.stats.zscore(before) if standardize else before
    np.testing.assert_allclose(np.sort(draw.X[:, 5]), np.sort(expected))
    np.testing.assert_array_equal(table[:, 5], before)
    product = np.cov(draw.X.T, ddof=0) @ draw.beta
    np.testing.assert_allclose(scenario.design.multiply(draw.beta), product, atol=1e-8)
    assert len(Scenario(9, design=Rows(table, replace=True)).sample(41)[1]) == 41
    for request, message in [
        (lambda: scenario.sample(41), "replace=True"),
        (lambda: Scenario(9, 5, design=scenario.design), "Column 4 is constant"),
        (lambda: Scenario(8, design=scenario.design), "p is 8"),
    ]:
        with pytest.raises(ValueError, match=message):
            request()
