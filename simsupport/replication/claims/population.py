"""Section 2.1 and the outcome's transforms: what least squares estimates."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import integrate, stats

import simsupport as ss

from ... import theory
from ...models.designs import Design
from ...table import Array
from .checks import Check, centred, exact, positive, rare
from .claim import Run, claim
from .trials import IDENTITY, SPHERE, TOEPLITZ, draws, eventually, recovery, square


class Rademacher(Design):
    """Independent random signs, which lack linearity of expectation."""

    def sample(self, n: int, p: int, rng: Generator) -> Array:
        """Draw n rows of p signs."""
        return rng.choice([-1.0, 1.0], (n, p))


def hermite(z: Array) -> Array:
    """Return an odd link that is uncorrelated with a normal index."""
    return z * (z * z - 3)


@claim(
    "lemma-2.3",
    "Lemma 2.3",
    "identity",
    title="Least squares finds the direction",
    statement="Least squares estimates the right direction: Σ⁻¹E(YX) = c₀β₀, with c₀ = E(YX′β₀).",
    setup="Model (4.2), a Toeplitz design and unequal coefficients; a z-test for each coordinate.",
    control="The predictors are random signs, which lack linearity of expectation.",
    change={"design": Rademacher()},
)
def proportional(run: Run, design: Design = TOEPLITZ) -> Check:
    """Test that YΣ⁻¹X and YZβ0 have the same mean."""
    scenario = ss.Scenario(8, link="arctan", design=design, beta=[9, -4, 2, 0, 0, 0, 0, 0])
    X, y = scenario.sample(50_000 * run.effort, run.seed())
    rest = X @ np.linalg.inv(scenario.covariance()) - np.outer(X @ scenario.beta, scenario.beta)
    return centred(np.arange(1, 9), y[:, None] * rest, "coordinate")


@claim(
    "stein",
    "Section 2.1",
    "identity",
    title="Stein's identity",
    statement="For a Gaussian design, c₀ is the mean slope of the link (Stein's identity).",
    setup="The library's c₀ against a separate quadrature of the derivative, for the four links "
    "and for a jump.",
    control="The index is one coordinate of a sphere in three dimensions, and so is uniform.",
    change={"design": SPHERE},
)
def stein(run: Run, design: Design = IDENTITY) -> Check:
    """Compare E[Zφ(Z)] with E[φ'(Z)]."""
    law = design.index_law(3)
    assert law is not None
    derivatives: dict[str, Callable[[float], float]] = {
        "sine": lambda z: 1 + np.cos(z),
        "arctan": lambda z: 2 / (1 + z * z),
        "cubic": lambda z: 3 * z * z,
        "sinh": np.cosh,
    }
    ends = np.clip(law.support(), -12, 12)
    slopes: dict[Any, float] = {
        link: integrate.quad(lambda z, f=f: f(z) * law.pdf(z), *ends)[0]
        for link, f in derivatives.items()
    }
    slopes[np.sign] = 2 * law.pdf(0)
    c0 = [theory.population_constants(ss.Scenario(3, 1, link, design)).c0 for link in slopes]
    return exact([*derivatives, "sign"], np.subtract(c0, list(slopes.values())), "link")


@claim(
    "constants",
    "Section 2.1",
    "identity",
    title="The population constants",
    statement="The constants c₀, σ², ξ², η, γ and θ² depend only on the link and the noise.",
    setup="Quadrature for model (4.1) under Σ = I against sample moments under a Toeplitz design.",
    control="The sample's predictors are random signs, so its index is not normal.",
    change={"design": Rademacher()},
)
def constants(run: Run, design: Design = TOEPLITZ) -> Check:
    """Test each constant against the moment that defines it."""
    known = theory.population_constants(ss.Scenario(4))
    scenario = ss.Scenario(2, 2, design=design)
    X, y = scenario.sample(400_000 * run.effort, run.seed())
    z = X @ scenario.beta
    w2 = (y - known.c0 * z) ** 2
    means = np.column_stack([y * z - known.c0, y**2 - known.sigma2, w2 - known.xi2])
    variances = means**2 - [known.gamma, known.eta, known.theta2]
    return centred(["c0", "σ²", "ξ²", "γ", "η", "θ²"], np.hstack([means, variances]), "constant")


@claim(
    "remark-2.13",
    "Remark 2.13",
    "rate",
    title="Logistic outcomes",
    statement="A monotone mean gives c₀ ≠ 0, so least squares recovers the support even of a "
    "logistic model.",
    setup="A 0/1 outcome, not centred; p = 100, s = 10; the best λ on the path.",
    control="The log-odds are the square of the index.",
    change={"link": square},
)
def logistic(run: Run, link: Any = "linear") -> Check:
    """Recover the support from a binary outcome."""
    return recovery(run, ss.Scenario(100, link=link, binary=True), [15, 45, 135], 500)


@claim(
    "prop-2.14",
    "Proposition 2.14",
    "identity",
    title="When a transform can help",
    statement="Some transform of Y is correlated with the index Z exactly when E(Z | Y) is not "
    "constant, and E(Z | Y) is then such a transform.",
    setup="Y = Z³ − 3Z + ε, for which c₀ = 0; the sign of E(Z | Y), by quadrature, against Z.",
    control="Y = Z² + ε, for which E(Z | Y) = 0.",
    change={"link": square},
)
def rescue(run: Run, link: Any = hermite) -> Check:
    """Test that the best transform covaries with the index."""
    scenario = ss.Scenario(1, link=link, beta=[1])
    X, y = scenario.sample(20_000 * run.effort, run.seed())
    terms = np.sign(theory.population_transform(scenario, "best")(y)) * X[:, 0]
    return positive(["sign of E(Z | Y)"], [terms], "transform", "covariance with Z")


@claim(
    "cor-2.15",
    "Corollary 2.15",
    "rate",
    title="Estimated transforms",
    statement="A transform estimated from the data serves as well as its limit, if their distance "
    "is O(√log p).",
    setup="Model (4.1) with Cauchy noise and the centred ranks of Y; p = 50, s = 5.",
    control="A fixed multiple of a null variable leaks into the estimated transform.",
    change={"leak": 0.2},
)
def estimated_transform(run: Run, leak: float = 0.0) -> Check:
    """Recover the support from ranks."""
    scenario = ss.Scenario(50, 5, noise=stats.cauchy)
    signs = scenario.signs

    def recovers(X: Array, y: Array) -> bool:
        return bool(ss.recovery_interval(X, ss.CenteredECDF()(y) + leak * X[:, -1], signs))

    return eventually(run, scenario, [5, 15, 45], 150, recovers)


@claim(
    "cor-2.15-ranks",
    "Corollary 2.15",
    "explicit bound",
    title="Ranks are near their limit",
    statement="Ranks meet that condition: the squared distance from the true distribution "
    "function is at most ½ log 2p with probability 1 − 1/p (the constant is ours).",
    setup="A linear model, whose distribution function is known; n = 500, p = 100.",
    control="The rows come in fifty blocks, each ranked on its own.",
    change={"blocks": 50},
)
def rank_distance(run: Run, blocks: int = 1) -> Check:
    """Measure the distance from the ECDF to the distribution function."""
    ratios = []
    for _, y in draws(run, ss.Scenario(1, link="linear"), 500, 200):
        ranks = np.concatenate([ss.CenteredECDF()(part) for part in np.split(y, blocks)])
        gap = ranks + 0.5 - stats.norm.cdf(y, scale=np.sqrt(2))
        ratios.append(gap @ gap / (np.log(2 * 100) / 2))
    return rare(ratios, 1 / 100)


@claim(
    "remark-2.16",
    "Remark 2.16",
    "rate",
    title="No intercept is needed",
    statement="No intercept is needed when X has mean zero, even if Y does not.",
    setup="Model (4.1) with 2 added to Y and no intercept; p = 50, s = 5.",
    control="The null variables have mean 1.",
    change={"shift": 1.0},
)
def no_intercept(run: Run, shift: float = 0.0) -> Check:
    """Recover the support from an uncentred outcome."""
    scenario = ss.Scenario(50, 5)
    signs, means = scenario.signs, shift * (scenario.beta == 0)

    def recovers(X: Array, y: Array) -> bool:
        return bool(ss.recovery_interval(X + means, y + 2, signs))

    return eventually(run, scenario, [5, 15, 45], 150, recovers)
