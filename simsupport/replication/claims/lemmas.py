"""The lemmas of Section 3 and of Appendices A and E, on which Theorem 2.10 rests."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import stats

import simsupport as ss

from ... import theory
from ...table import Array
from .checks import Check, bounded, normal, rare
from .claim import Run, claim
from .trials import IDENTITY, Uneven, draws, moments


def spiky(s: int) -> Array:
    """Return a unit vector with half its energy in the first of s entries."""
    return np.sqrt(np.r_[0.5, np.full(s - 1, 0.5 / (s - 1))])


def flat(s: int) -> Array:
    """Return the unit vector with s equal entries."""
    return np.full(s, s**-0.5)


def wavy(z: Array) -> Array:
    """Return a link that is far from linear, and yet gives light tails."""
    return z + 3 * np.cos(2 * z)


def rows(s: int) -> int:
    """Return the n at which n_ps is 2 when p = s², the regime of the paper's figures."""
    return round(2 * s * np.log(s * s - s))


def grams(run: Run, n: int, s: int, count: int) -> Array:
    """Draw A'A/n for standard normal A of shape (n, s), without drawing A."""
    return stats.wishart.rvs(n, np.eye(s), count * run.effort, random_state=run.rng) / n


@claim(
    "lemma-3.1",
    "Lemma 3.1",
    "explicit bound",
    title="The witness has a small variance",
    statement="If $s/n ≤ 1/16$, the conditional variance of each $Z_j$ is at most "
    r"$M = D_{\max}(4s/(λ_{\min}n) + (ξ^2 + 1)/(λ^2 n))$, except with probability "
    "$2e^{-s/2} + θ^2/n$.",
    setup=r"$Y = Z + 3\cos(2Z) + ε$ under a correlated design, with $s = 10$, $n = 1000$ and $λ$ "
    "so small that the second term of $M$ dominates.",
    control="$M$ takes the variance of $ε$ for $ξ^2$, as if the model were linear.",
    change={"assumed": "linear"},
)
def dual_variance(run: Run, assumed: Any = wavy) -> Check:
    """Compare the exact conditional variance with M."""
    n, lam, scenario = 1000, 0.03, ss.Scenario(13, 10, wavy, Uneven(0.5))
    design, known = theory.design_constants(scenario), moments(wavy)
    target = known.c0 * scenario.beta
    duals = [theory.witness(X, y, target, lam).dual for X, y in draws(run, scenario, n, 200)]
    largest = np.linalg.inv(np.linalg.inv(scenario.covariance())[10:, 10:]).diagonal().max()
    bound = theory.dual_variance_bound(design, moments(assumed).xi2, lam, n)
    risk = theory.dual_variance_risk(scenario.s, known.theta2, n)
    return rare(largest * np.square(duals).sum(axis=1) / bound, risk)


@claim(
    "lemma-3.1-design",
    "Lemma 3.1",
    "explicit bound",
    title="The design adds little to the variance of the witness",
    statement="The first term of $M$ alone bounds the part of that variance that is due to the "
    "design, if $s/n ≤ 1/16$.",
    setup="A Toeplitz design with $ρ = 0.8$ and alternating signs, the hardest for it; $s = 10$, "
    "$n = 160$ and $λ$ so large that the second term vanishes.",
    control=r"$λ_{\min}$ is taken to be 1, as for $Σ = I$.",
    change={"assumed": {"lambda_min": 1.0}},
)
def dual_variance_of_design(run: Run, assumed: Any = ()) -> Check:
    """Isolate the first term of M."""
    scenario = ss.Scenario(12, design=ss.Toeplitz(0.8), beta=[1, -1] * 5 + [0, 0])
    n, lam, design = 160, 1e6, replace(theory.design_constants(scenario), **dict(assumed))
    duals = [theory.witness(X, y, scenario.beta, lam).dual for X, y in draws(run, scenario, n, 200)]
    bound = theory.dual_variance_bound(design, 0, lam, n) / design.d_max
    return rare(np.square(duals).sum(axis=1) / bound, theory.dual_variance_risk(10, 0, n))


@claim(
    "lemma-3.1-normal",
    "Section 3.1",
    "identity",
    title="The witness is exactly normal",
    statement="Given the support's columns and the noise, each $Z_j$ is normal.",
    setup="Model (16), $Σ = I$, $p = 100$ and $n = 30$; $Z_j$ over its conditional standard "
    "deviation.",
    control="The design is multivariate $t$ with 2.2 degrees of freedom.",
    change={"design": ss.MultivariateT(2.2)},
)
def dual_is_normal(run: Run, design: ss.Design = IDENTITY) -> Check:
    """Test the pivot behind Theorem 2.10 i."""
    scenario = ss.Scenario(100, 10, "cubic", design)
    found = [theory.witness(X, y, scenario.beta, 0.5) for X, y in draws(run, scenario, 30, 400)]
    return normal([each.z[10:] / np.linalg.norm(each.dual) for each in found])


@claim(
    "lemma-3.2",
    "Lemma 3.2",
    "rate",
    title="The penalty shrinks each coefficient by a bounded amount",
    statement="The shrinkage of each coefficient is at most a constant times "
    "$λ‖Σ_{SS}^{-1/2}‖_{∞,∞}^2$.",
    setup="$s$ grows at $n_{p,s} = 2$, under Toeplitz designs whose $ρ$ rises from 0.3 to 0.9.",
    control="The bound leaves out the norm.",
    change={"power": 0},
)
def shrinkage(run: Run, power: int = 2) -> Check:
    """Follow I₁ over its bound as s grows."""
    correlations, ratios = {8: 0.3, 24: 0.6, 72: 0.9}, []
    for s, rho in correlations.items():
        scenario = ss.Scenario(s + 1, s, design=ss.Toeplitz(rho))
        bound = theory.design_constants(scenario).inverse_root_norm ** power
        data = draws(run, scenario, rows(s), 50)
        found = (theory.witness(X, y, scenario.beta, 1) for X, y in data)
        ratios.append([abs(each.shrinkage).max() / bound for each in found])
    return bounded(list(correlations), ratios, "s")


@claim(
    "lemma-3.3",
    "Lemma 3.3",
    "rate",
    title="Least squares on the support is accurate in every coordinate",
    statement="For $Σ_{SS} = I$, least squares on the support misses $c_0β_0$ by "
    r"$O(‖β_0‖_∞ s/n + \sqrt{\log(p - s)/n})$ in every coordinate.",
    setup="Model (14) with $s$ growing at $n_{p,s} = 2$. Half of the energy of $β_0$ is in one "
    "coordinate, the case in which Lemma E.0.1 fails.",
    control="The noise is Cauchy.",
    change={"noise": stats.cauchy},
)
def least_squares_error(run: Run, noise: Any = 1.0) -> Check:
    """Follow I₂ over its bound as s grows."""
    c0, sizes, ratios = moments("sine").c0, (4, 16, 64), []
    for s in sizes:
        n, scenario = rows(s), ss.Scenario(s, beta=spiky(s), noise=noise)
        bound = s / n * scenario.beta.max() + np.sqrt(np.log(s * s - s) / n)
        data = draws(run, scenario, n, 150)
        found = (theory.witness(X, y, c0 * scenario.beta, 1) for X, y in data)
        ratios.append([abs(each.error).max() / bound for each in found])
    return bounded(sizes, ratios, "s")


@claim(
    "lemma-A.1",
    "Lemma A.1",
    "explicit bound",
    title="A tall Gaussian matrix is well conditioned",
    statement=r"The singular values of a standard normal $n × s$ matrix lie within $\sqrt{s} + t$ "
    r"of $\sqrt{n}$, except with probability $2\exp(-t^2/2)$.",
    setup="$n = 400$, $s = 20$ and $t = 3$.",
    control="The rows are multivariate $t$ with 3 degrees of freedom and unit variance.",
    change={"design": ss.MultivariateT(3)},
)
def singular_values(run: Run, design: ss.Design = IDENTITY) -> Check:
    """Measure the spread of the singular values."""
    n, s, t = 400, 20, 3
    matrices = (X for X, _ in draws(run, ss.Scenario(s, design=design), n, 200))
    spread = [abs(np.linalg.svdvals(X) - np.sqrt(n)).max() for X in matrices]
    return rare(np.divide(spread, np.sqrt(s) + t), 2 * np.exp(-(t**2) / 2))


@claim(
    "lemma-A.2",
    "Lemma A.2",
    "rate",
    title="The inverse Gram matrix barely moves a fixed vector",
    statement="For standard normal $A$ and a fixed $z$, each entry of $((A'A/n)^{-1} - I)z$ is "
    r"$O(‖z‖_∞ s/n + ‖z‖_2 \sqrt{\log(p)/n})$.",
    setup="$z$ is a vector of ones, and $s$ grows with $n = 64s$.",
    control="$z$ is chosen after seeing $A$, as the signs of the first row of that matrix.",
    change={"adaptive": True},
)
def inverse_wishart(run: Run, adaptive: bool = False) -> Check:
    """Follow the error of the inverse Gram matrix along one direction."""
    sizes, ratios = (16, 48, 144), []
    for s in sizes:
        n = 64 * s
        errors = np.linalg.inv(grams(run, n, s, 100)) - np.eye(s)
        z = np.sign(errors[:, :1]) if adaptive else 1
        bound = s / n + np.sqrt(s * np.log(s * s) / n)
        ratios.append(abs((errors * z).sum(axis=2)).max(axis=1) / bound)
    return bounded(sizes, ratios, "s")


@claim(
    "lemma-E.1",
    "Lemma E.1",
    "rate",
    title="Redrawing the index barely moves the inverse Gram matrix",
    statement="For standard normal $X$ and any unit vector $β_0$, redrawing $X$ along $β_0$ moves "
    "the inverse Gram matrix by "
    r"$O(\sqrt{s}(‖β_0‖_∞ s/n + \sqrt{\log(p)/n}))$ in the row-sum norm.",
    setup="Half of the energy of $β_0$ is in one coordinate, and $s$ grows with $p = s^2$ and "
    "$n = 100s^2$.",
    control="The entries of $β_0$ are equal, as in the paper's figures.",
    change={"shape": flat},
    expected="false as stated",
)
def symmetrisation(run: Run, shape: Callable[[int], Array] = spiky) -> Check:
    """Follow the distance between the two inverses over its bound as s grows."""
    sizes, ratios = (12, 48, 192), []
    for s in sizes:
        n, beta = 100 * s * s, shape(s)
        # The last of s + 1 columns is the fresh copy of the index.
        mix = np.vstack([np.eye(s) - np.outer(beta, beta), beta])
        drawn = grams(run, n, s + 1, 60)
        gaps = np.linalg.inv(drawn[:, :s, :s]) - np.linalg.inv(mix.T @ drawn @ mix)
        bound = np.sqrt(s) * (s / n * beta.max() + np.sqrt(np.log(s * s) / n))
        ratios.append([theory.row_sum_norm(gap) / bound for gap in gaps])
    return bounded(sizes, ratios, "s")


@claim(
    "lemma-E.2",
    "Lemma E.2",
    "rate",
    title="The inverse barely moves the covariances with an independent outcome",
    statement="For standard normal $X$ independent of $Y$, and $s/n ≤ 1/64$, the inverse Gram "
    r"matrix changes $X'Y/n$ by $O(σ\sqrt{\log(p)/n})$ in every coordinate.",
    setup="$Y$ is standard normal, and $s$ grows with $n = 64s$.",
    control="$Y$ has the same variance, but is the sum of the columns with the signs of their "
    "sample correlations with the first.",
    change={"adaptive": True},
)
def independent_outcome(run: Run, adaptive: bool = False) -> Check:
    """Follow the term I₃ of Appendix E over its bound as s grows."""
    sizes, ratios = (12, 36, 108), []
    for s in sizes:
        n = 64 * s
        drawn = grams(run, n, s + 1, 200)
        gram, marginal = drawn[:, :s, :s], drawn[:, :s, s:]  # the last column is Y
        if adaptive:
            marginal = gram @ np.sign(gram[:, :, :1]) / np.sqrt(s)
        change = np.linalg.solve(gram, marginal) - marginal
        ratios.append(abs(change).max(axis=(1, 2)) / np.sqrt(np.log(s * s) / n))
    return bounded(sizes, ratios, "s")
