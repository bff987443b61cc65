"""Section 2.1 and the outcome's transforms: what least squares estimates."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import integrate, stats

import simsupport as ss

from ... import theory
from ...table import Array
from .checks import Check, alike, centred, exact, often, positive, rare
from .claim import Run, claim
from .trials import (
    GROWING,
    IDENTITY,
    SPHERE,
    TOEPLITZ,
    UNEVEN,
    Rademacher,
    as_p_grows,
    draws,
    square,
    study,
)

ELLIPTICAL = ss.MultivariateT(8, TOEPLITZ)
RANKS = ss.CenteredECDF()


def hermite(z: Array) -> Array:
    """Return an odd link that is uncorrelated with a normal index."""
    return z * (z * z - 3)


def ranks_in_blocks(y: Array, size: int) -> Array:
    """Rank each run of ``size`` outcomes on its own, on the scale of F − ½."""
    order = y.reshape(-1, size).argsort(axis=1).argsort(axis=1)
    return (order.ravel() + 0.5) / size - 0.5


@claim(
    "lemma-2.3",
    "Lemma 2.3",
    "identity",
    title="Least squares finds the right direction",
    statement="If $E(X | Z)$ is linear in $Z$ (linearity of expectation), as for every elliptical "
    "design, then $Σ^{-1}E(YX) = c_0β_0$ with $c_0 = E(YZ)$.",
    setup="Model (15) with unequal coefficients, under a correlated Gaussian design and a "
    "multivariate $t$ with 8 degrees of freedom; a z-test for each coordinate.",
    control="The predictors are random signs, which lack linearity of expectation.",
    change={"designs": [Rademacher()] * 2},
)
def proportional(run: Run, designs: Any = (UNEVEN, ELLIPTICAL)) -> Check:
    """Test that YΣ⁻¹X and YZβ0 have the same mean."""
    terms = []
    for design in designs:
        scenario = ss.Scenario(6, link="arctan", design=design, beta=[9, -4, 2, 0, 0, 0])
        X, y = scenario.sample(50_000 * run.effort, run.seed())
        rest = X @ np.linalg.inv(scenario.covariance()) - np.outer(X @ scenario.beta, scenario.beta)
        terms.append(y[:, None] * rest)
    return centred(np.arange(1, 13), np.hstack(terms), "coordinate, design by design")


@claim(
    "stein",
    "Section 2.1",
    "identity",
    title="The scale of least squares is the mean slope of the link",
    statement="For a Gaussian design and $φ(Z) = E(Y | Z)$, Stein's identity gives $c_0 = Eφ'(Z)$.",
    setup="The library's $c_0$ against a separate quadrature of the derivative, for the four "
    "links and for a jump.",
    control="The index is one coordinate of a sphere in three dimensions, and so is uniform.",
    change={"design": SPHERE},
)
def stein(run: Run, design: ss.Design = IDENTITY) -> Check:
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
    "remark-2.13",
    "Remark 2.13",
    "rate",
    title="Least squares serves for a yes-or-no outcome",
    statement="If $E(Y | Z)$ is strictly monotone then $c_0 ≠ 0$, so the LASSO with squared loss "
    "recovers the support even of a logistic model.",
    setup="A 0/1 outcome, not centred, and the best $λ$ on the path; $n_{p,s} = 135$ is held as "
    r"$p$ grows with $s = \sqrt{p}$.",
    control="The log odds are the square of the index.",
    change={"link": square},
)
def logistic(run: Run, link: Any = "linear") -> Check:
    """Recover the support from a binary outcome."""
    sizes = [25, 144, 900]
    scenarios = [ss.Scenario(p, link=link, binary=True) for p in sizes]
    table = study(run, {"lasso": ss.oracle_lasso}, scenarios, 150, n_ps=[135]).table
    return often(sizes, table["success"], 150 * run.effort, axis="p")


@claim(
    "prop-2.14",
    "Proposition 2.14",
    "identity",
    title="A transform can reveal a hidden signal",
    statement="Some $g(Y)$ is correlated with $Z$ exactly when $E(Z | Y)$ is not constant.",
    setup="$Y = Z^3 - 3Z + ε$, for which $c_0 = 0$; the sign of $E(Z | Y)$, by quadrature, "
    "against $Z$.",
    control="$Y = Z^2 + ε$, for which $E(Z | Y) = 0$.",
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
    title="The transform may be estimated from the data",
    statement=r"The theorem holds for an estimate $\hat{g}$ of a transform $g$ if "
    r"$‖\hat{g}(Y) - g(Y)‖_2 = O(\sqrt{\log p})$.",
    setup="The link of model (14) with Cauchy noise, and the centred ranks of $Y$; "
    "$n_{p,s} = 50$ is held as $p$ and $s$ grow.",
    control="A fixed multiple of a null variable leaks into the estimated transform.",
    change={"leak": 0.2},
)
def estimated_transform(run: Run, leak: float = 0.0) -> Check:
    """Recover the support from ranks."""

    def recovers(X: Array, y: Array, scenario: ss.Scenario) -> Any:
        return ss.recovery_interval(X, RANKS(y) + leak * X[:, -1], scenario.signs)

    scenarios = [ss.Scenario(p, s, noise=stats.cauchy) for p, s in GROWING]
    return as_p_grows(run, scenarios, 50, 50, recovers)


@claim(
    "cor-2.15-limit",
    "Corollary 2.15",
    "conjecture",
    title="Ranks do as well as the distribution function",
    statement=r"With $g$ the centred distribution function of $Y$ and $\hat{g}$ its centred ranks, "
    "the two rates of recovery differ by at most 0.05, even in the transition.",
    setup="Model (17), $Σ = I$ and $p = 100$; both transforms on the same data sets.",
    control=r"Each pair of rows is ranked on its own, so the distance is of order $\sqrt{n}$.",
    change={"estimate": partial(ranks_in_blocks, size=2)},
    ours=True,
)
def estimate_and_limit(run: Run, estimate: Any = RANKS) -> Check:
    """Compare recovery with an estimated transform and with its limit."""
    methods = {"estimate": estimate, "limit": "ecdf"}
    methods = {name: ss.oracle_lasso.using(transform=g) for name, g in methods.items()}
    sizes = [160, 200, 260]
    table = study(run, methods, ss.Scenario(100, link="sinh"), 800, n=sizes).table
    rates = table.pivot(index="n", columns="method", values="success").to_numpy()
    return alike(sizes, rates, 800 * run.effort, 0.05, "n")


@claim(
    "cor-2.15-ranks",
    "Corollary 2.15",
    "explicit bound",
    title="Ranks are near enough to their limit",
    statement=r"Ranks meet the corollary's condition: $‖\hat{g}(Y) - g(Y)‖_2^2 ≤ \log(2p)/2$ with "
    "probability $1 - 1/p$.",
    setup="A linear model, whose distribution function is known; $n = 500$ and $p = 100$.",
    control="The rows come in blocks of ten, each ranked on its own.",
    change={"estimate": partial(ranks_in_blocks, size=10)},
    ours=True,
)
def rank_distance(run: Run, estimate: Any = RANKS) -> Check:
    """Measure the distance from the ECDF to the distribution function."""
    ratios = []
    for _, y in draws(run, ss.Scenario(1, link="linear"), 500, 200):
        gap = estimate(y) + 0.5 - stats.norm.cdf(y, scale=np.sqrt(2))
        ratios.append(gap @ gap / (np.log(2 * 100) / 2))
    return rare(ratios, 1 / 100)


@claim(
    "remark-2.16",
    "Remark 2.16",
    "rate",
    title="No intercept is needed if the predictors are centred",
    statement="If $EX = 0$, the LASSO needs no intercept, whatever the mean of $Y$.",
    setup="Model (14) with 2 added to $Y$; $n_{p,s} = 50$ is held as $p$ and $s$ grow.",
    control="The null variables have mean 1.",
    change={"shift": 1.0},
)
def no_intercept(run: Run, shift: float = 0.0) -> Check:
    """Recover the support from an uncentred outcome."""

    def recovers(X: Array, y: Array, scenario: ss.Scenario) -> Any:
        return ss.recovery_interval(X + shift * (scenario.beta == 0), y + 2, scenario.signs)

    return as_p_grows(run, [ss.Scenario(p, s) for p, s in GROWING], 50, 50, recovers)
