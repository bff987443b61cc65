"""Proposition 2.12 and Appendix C: sample sizes at which no method can succeed."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from scipy import stats
from scipy.integrate import trapezoid

import simsupport as ss

from ... import theory
from ...table import Array
from .checks import Check, exact, often, within
from .claim import Run, claim
from .trials import TOEPLITZ, Uneven


def least_error(run: Run, scenario: ss.Scenario, n: int, count: int) -> float:
    """Estimate the error rate of maximum likelihood on the hard family, which none can beat."""
    family, count = theory.hard_family(scenario.covariance(), scenario.beta), count * run.effort
    X = scenario.design.sample(count * n, scenario.p, run.rng)
    indexes, truth = (X @ family.T).reshape(count, n, -1), run.rng.integers(len(family), size=count)
    y = scenario.respond(indexes[np.arange(count), :, truth], run.rng)
    likelihood = scenario.noise.law.logpdf(y[..., None] - scenario.signal(indexes)).sum(axis=1)
    return float(np.mean(likelihood.argmax(axis=1) != truth))


@claim(
    "prop-2.12",
    "Proposition 2.12",
    "rate",
    title="With too few rows, no method is reliable",
    statement="Let $Y = G(h(Z) + ε)$ with $G$ and $h$ increasing, $h$ Lipschitz, and noise of "
    r"density proportional to $\exp(-P(ε^2))$ for a polynomial $P$ with no negative coefficient. "
    "Below some $n_{p,s}$, every method errs at least half the time, however large $p$ is.",
    setup="Maximum likelihood, the best possible method, on the proof's family of hard cases. It "
    "is the same for every $G$, which it inverts. The link of model (14), a Toeplitz design and "
    "$n_{p,s} = 1/8$, with $P(t) = t/2$ (normal) and $P(t) = t^2/9$ (quartic).",
    control="The noise is a hundredth of the size.",
    change={"scale": 0.01},
)
def impossible(run: Run, scale: float = 1.0) -> Check:
    """Follow the least possible error as p grows."""
    noises = {"normal": stats.norm(scale=scale), "quartic": stats.gennorm(4, scale=scale * 3**0.5)}
    errors = {}
    for name, p in product(noises, (64, 144, 324)):
        scenario = ss.Scenario(p, design=TOEPLITZ, noise=noises[name])
        errors[f"{name}, {p}"] = least_error(run, scenario, scenario.sample_size(1 / 8), 200)
    options: dict[str, Any] = {"level": 0.5, "axis": "noise and p", "measure": "error rate"}
    return often(list(errors), list(errors.values()), 200 * run.effort, **options)


@claim(
    "lemma-C.1",
    "Lemma C.1",
    "explicit bound",
    title="The threshold of the lower bound holds as printed",
    statement="If $n_{p,s} < 1/(8Ξ)$ and $s ≥ 8Ξ$, every method errs at least half the time "
    "on the hard family, as the problem grows.",
    setup="Maximum likelihood at the edge of both conditions, for a linear link ($Ξ = 1/2$) and "
    "that of model (14) ($Ξ = 2$). It is held to the larger error rate that our bound gives.",
    control="The noise is a hundredth of the size that $Ξ$ assumes.",
    change={"noise": 0.01},
)
def fano(run: Run, noise: float = 1.0) -> Check:
    """Compare the least possible error with Fano's bound."""
    errors, floors = {}, []
    for (link, kl), p in product({"linear": 0.5, "sine": 2.0}.items(), (40, 120, 360)):
        scenario = ss.Scenario(p, round(8 * kl), link, noise=noise)
        n = int(scenario.unit / (8 * kl))
        errors[f"{link}, {p}"] = least_error(run, scenario, n, 200)
        floors.append(max(0.5, theory.fano_bound(n, p, scenario.s, kl, pairwise=False)))
    options: dict[str, Any] = {"level": floors, "axis": "link and p", "measure": "error rate"}
    return often(list(errors), list(errors.values()), 200 * run.effort, **options)


@claim(
    "lemma-C.1-divergence",
    "Proposition 2.12",
    "explicit bound",
    title="The models of the lower bound meet its condition",
    statement="For the models of the proposition, the divergence between the laws of $Y$ at two "
    r"indexes $u$ and $v$ is at most $\exp(Ξ(u - v)^2) - 1$ for some $Ξ$, whatever $G$ is. This is "
    "condition (19).",
    setup="The divergence over its bound by quadrature in $Y$, for the link of model (14), with "
    r"$P(t) = t/2$ and $t + t^2$, and $G$ the identity and $\sinh$. With Lipschitz constant "
    "$L = 2$, expanding $P$ gives $Ξ = L^2/2$ and $L^2(1 + 6Eε^2)$.",
    control="The link is the cube, which is not Lipschitz.",
    change={"link": "cubic"},
)
def divergence(run: Run, link: str = "sine") -> Check:
    """Compare the Kullback-Leibler divergence with its bound."""
    h, gaps = ss.Scenario(1, link=link).signal, np.array([0.01, 0.03, 0.1, 0.3, 1])
    grid, ratios = np.linspace(-25, 25, 5001), []
    weights = np.exp(-(grid**2) - grid**4)
    noises = [
        (lambda t: t / 2, 2),
        (lambda t: t + t * t, 4 + 24 * grid**2 @ weights / weights.sum()),
    ]
    outer = [(grid, np.ones_like(grid)), (np.sinh(grid), np.cosh(grid))]  # G, and its derivative
    for (P, kl), (y, slope), u in product(noises, outer, (0.0, 1.5)):
        logs = -P((grid - h(u + np.r_[0, gaps])[:, None]) ** 2) - np.log(slope)
        density = np.exp(logs[0]) / trapezoid(np.exp(logs[0]), y)
        ratios.append(trapezoid(density * (logs[0] - logs[1:]), y) / np.expm1(kl * gaps**2))
    worst = np.max(ratios, axis=0)
    return within(gaps, worst, 1 + 1e-3, "distance from u to v", "ratio to the bound", log="x")


@claim(
    "lemma-C.1-family",
    "Lemma C.1",
    "identity",
    title="The hard cases have the properties that the proof needs",
    statement="In the hard family every index has $s$ terms and variance 1, two indexes differ by "
    "a variance of at most $4/s$, and no coefficient is below $c_Σ$ times the largest.",
    setup="The largest violation of these, for correlated designs with unequal variances, "
    "$p = 60$ and $s = 8$.",
    control="The family is built as if $Σ$ were $I$.",
    change={"assumed": lambda sigma: np.eye(len(sigma))},
)
def family_geometry(run: Run, assumed: Callable[[Array], Any] = np.asarray) -> Check:
    """Measure the family against each property."""
    correlations, support, errors = [-0.5, 0.2, 0.5, 0.7], np.arange(60) < 8, []
    for rho in correlations:
        sigma = Uneven(rho).covariance(np.arange(60), np.arange(60))
        family = theory.hard_family(assumed(sigma), support)
        gram, sizes = family @ sigma @ family.T, abs(family[family != 0]).reshape(-1, 8)
        skew = theory.hard_family_balance(sigma, support) - (sizes.min(1) / sizes.max(1)).min()
        own = np.diag(sigma)[8:] * np.diag(family[:, 8:]) ** 2  # at most 1/s, so that pairs are 4/s
        spread = max((2 - 2 * gram).max() / 4, own.max()) - 1 / 8
        terms = abs(np.count_nonzero(family, axis=1) - 8).max()
        errors.append(max(abs(gram.diagonal() - 1).max(), spread, skew, terms))
    return exact(correlations, errors, "correlation ρ")
