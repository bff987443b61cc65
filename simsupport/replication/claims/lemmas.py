"""The lemmas of Section 3 and of Appendices A and E, on which Theorem 2.10 rests."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import stats

import simsupport as ss

from ... import theory
from ...models.designs import Design
from ...table import Array
from .checks import Check, bounded, normal, rare
from .claim import Run, claim
from .trials import IDENTITY, TOEPLITZ, draws, flat, spiky

# Rates are tried along p = s², the regime of the paper's figures.
SIZES = (8, 24, 72)


def _barely_enough(s: int) -> int:
    return s + 2


def _at_fixed_n_ps(s: int) -> int:
    return round(2 * s * np.log(s * s - s))


def _grams(run: Run, n: int, s: int, count: int) -> Array:
    """Draw A'A/n for standard normal A of shape (n, s), without drawing A."""
    return stats.wishart.rvs(n, np.eye(s), count * run.effort, random_state=run.rng) / n


@claim(
    "lemma-3.1",
    "Lemma 3.1",
    "explicit bound",
    title="Variance of the dual",
    statement="The conditional variance of Z_j is at most M, except with probability "
    "2 exp(−s/2) + θ²/n.",
    setup="Model (4.1), a Toeplitz design, s = 10 and n = 160, with λ so small that the second "
    "term of M dominates.",
    control="The noise is Cauchy, so Y has no fourth moment; M is left as it was.",
    change={"noise": stats.cauchy},
)
def dual_variance(run: Run, noise: Any = 1.0) -> Check:
    """Compare the exact conditional variance with M."""
    n, lam, model = 160, 0.03, ss.Scenario(20, 10, design=TOEPLITZ)
    design, known = theory.design_constants(model), theory.population_constants(model)
    data = draws(run, ss.Scenario(20, 10, design=model.design, noise=noise), n, 200)
    duals = np.array([theory.witness(X, y, known.c0 * model.beta, lam).dual for X, y in data])
    bound = theory.dual_variance_bound(design, known.xi2, lam, n)
    risk = theory.dual_variance_risk(model.s, known.theta2, n)
    return rare(design.d_max * (duals**2).sum(axis=1) / bound, risk)


@claim(
    "lemma-3.1-design",
    "Lemma 3.1",
    "explicit bound",
    title="Variance due to the design",
    statement="The first term of M, 4s/(λ_min n), alone bounds the part of that variance that is "
    "due to the design, if s/n ≤ 1/16.",
    setup="Σ = I, s = 10 and n = 160, with λ so large that the second term vanishes.",
    control="n = 12.",
    change={"n": 12},
)
def dual_variance_of_design(run: Run, n: int = 160) -> Check:
    """Isolate the first term of M."""
    scenario, lam = ss.Scenario(12, 10), 1e6
    duals = [theory.witness(X, y, scenario.beta, lam).dual for X, y in draws(run, scenario, n, 200)]
    bound = theory.dual_variance_bound(theory.design_constants(scenario), 0, lam, n)
    return rare(np.square(duals).sum(axis=1) / bound, theory.dual_variance_risk(10, 0, n))


@claim(
    "lemma-3.1-normal",
    "Section 3.1",
    "identity",
    title="The dual is normal",
    statement="Given the support's columns and the noise, each Z_j is exactly normal.",
    setup="Model (4.3), Σ = I, p = 100 and n = 30; Z_j over its conditional standard deviation.",
    control="The design is multivariate t with 2.2 degrees of freedom.",
    change={"design": ss.MultivariateT(2.2)},
)
def dual_is_normal(run: Run, design: Design = IDENTITY) -> Check:
    """Test the pivot behind Theorem 2.10 i."""
    scenario = ss.Scenario(100, 10, "cubic", design)
    found = [theory.witness(X, y, scenario.beta, 0.5) for X, y in draws(run, scenario, 30, 600)]
    return normal([each.z[10:] / np.linalg.norm(each.dual) for each in found])


@claim(
    "lemma-3.2",
    "Lemma 3.2",
    "rate",
    title="Size of the shrinkage",
    statement="The shrinkage I₁ is at most a constant times λ and the squared row-sum norm of "
    "Σ_SS^(−1/2).",
    setup="A Toeplitz design, with s growing at n_ps = 2.",
    control="n = s + 2.",
    change={"rows": _barely_enough},
)
def shrinkage(run: Run, rows: Callable[[int], int] = _at_fixed_n_ps) -> Check:
    """Follow I₁ over its bound as s grows."""
    ratios = []
    for s in SIZES:
        scenario = ss.Scenario(s + 1, s, design=TOEPLITZ)
        bound = theory.design_constants(scenario).inverse_root_norm ** 2
        found = (
            theory.witness(*data, scenario.beta, 1) for data in draws(run, scenario, rows(s), 80)
        )
        ratios.append([abs(each.shrinkage).max() / bound for each in found])
    return bounded(SIZES, ratios, "s")


@claim(
    "lemma-3.3",
    "Lemma 3.3",
    "rate",
    title="Error of least squares",
    statement="Least squares on the support misses c₀β₀ by O(s max|β₀|/n + √(log(p − s)/n)) in "
    "every coordinate.",
    setup="Model (4.1) with s growing at n_ps = 2, and half of β₀'s energy in one coordinate.",
    control="The noise is Cauchy.",
    change={"noise": stats.cauchy},
)
def least_squares_error(run: Run, noise: Any = 1.0) -> Check:
    """Follow I₂ over its bound as s grows."""
    c0, sizes, ratios = theory.population_constants(ss.Scenario(4)).c0, (4, 16, 64), []
    for s in sizes:
        n, scenario = _at_fixed_n_ps(s), ss.Scenario(s, beta=spiky(s), noise=noise)
        bound = s / n * scenario.beta.max() + np.sqrt(np.log(s * s - s) / n)
        found = (
            theory.witness(*data, c0 * scenario.beta, 1) for data in draws(run, scenario, n, 150)
        )
        ratios.append([abs(each.error).max() / bound for each in found])
    return bounded(sizes, ratios, "s")


@claim(
    "lemma-A.1",
    "Lemma A.1",
    "explicit bound",
    title="Singular values",
    statement="The singular values of a Gaussian n × s matrix lie within √s + t of √n, except "
    "with probability 2 exp(−t²/2).",
    setup="n = 400, s = 20 and t = 3.",
    control="The rows are multivariate t with 3 degrees of freedom and unit variance.",
    change={"design": ss.MultivariateT(3)},
)
def singular_values(run: Run, design: Design = IDENTITY) -> Check:
    """Measure the spread of the singular values."""
    n, s, t = 400, 20, 3
    matrices = (X for X, _ in draws(run, ss.Scenario(s, design=design), n, 200))
    spread = [abs(np.linalg.svdvals(X) - np.sqrt(n)).max() for X in matrices]
    return rare(np.divide(spread, np.sqrt(s) + t), 2 * np.exp(-(t**2) / 2))


@claim(
    "lemma-A.2",
    "Lemma A.2",
    "rate",
    title="The inverse Gram matrix",
    statement="For a fixed z, each entry of ((A′A/n)⁻¹ − I)z is O(s max|z|/n + ‖z‖₂√(log p/n)).",
    setup="z is a vector of ones, and s grows with n = 64s.",
    control="z is chosen after seeing A, as the signs of the first row of that matrix.",
    change={"adaptive": True},
)
def inverse_wishart(run: Run, adaptive: bool = False) -> Check:
    """Follow the error of the inverse Gram matrix along one direction."""
    sizes, ratios = (16, 48, 144), []
    for s in sizes:
        n = 64 * s
        errors = np.linalg.inv(_grams(run, n, s, 100)) - np.eye(s)
        z = np.sign(errors[:, :1]) if adaptive else 1
        bound = s / n + np.sqrt(s * np.log(s * s) / n)
        ratios.append(abs((errors * z).sum(axis=2)).max(axis=1) / bound)
    return bounded(sizes, ratios, "s")


@claim(
    "lemma-E.1",
    "Lemma E.1",
    "rate",
    title="Redrawing X, equal coefficients",
    statement="Redrawing X along β₀ moves the inverse Gram matrix by "
    "O(√s (s max|β₀|/n + √(log p/n))) in the row-sum norm, when β₀'s entries are equal in size.",
    setup="s grows with n = 100s².",
    control="n = s + 2.",
    change={"rows": _barely_enough},
)
def symmetrisation(
    run: Run,
    shape: Callable[[int], Array] = flat,
    rows: Callable[[int], int] = lambda s: 100 * s * s,
) -> Check:
    """Follow the distance between the two inverses over its bound as s grows."""
    sizes, ratios = (12, 48, 192), []
    for s in sizes:
        n, beta = rows(s), shape(s)
        # The last of s + 1 columns is the fresh copy of the index.
        mix = np.vstack([np.eye(s) - np.outer(beta, beta), beta])
        grams = _grams(run, n, s + 1, 80)
        gaps = np.linalg.inv(grams[:, :s, :s]) - np.linalg.inv(mix.T @ grams @ mix)
        bound = np.sqrt(s) * (s / n * beta.max() + np.sqrt(np.log(s * s) / n))
        ratios.append([theory.row_sum_norm(gap) / bound for gap in gaps])
    return bounded(sizes, ratios, "s")


@claim(
    "lemma-E.2",
    "Lemma E.2",
    "rate",
    title="An independent outcome",
    statement="For X independent of Y, inverting the Gram matrix changes X′Y/n by O(σ√(log p/n)) "
    "in every coordinate, if s/n ≤ 1/64.",
    setup="Y is standard normal, and s grows with n = 64s.",
    control="n = s + 2.",
    change={"rows": _barely_enough},
)
def independent_outcome(run: Run, rows: Callable[[int], int] = lambda s: 64 * s) -> Check:
    """Follow the term I₃ of Appendix E over its bound as s grows."""
    ratios = []
    for s in SIZES:
        grams = _grams(run, rows(s), s + 1, 300)
        marginal = grams[:, :s, s:]  # the last column is Y
        change = np.linalg.solve(grams[:, :s, :s], marginal) - marginal
        ratios.append(abs(change).max(axis=(1, 2)) / np.sqrt(np.log(s * s) / rows(s)))
    return bounded(SIZES, ratios, "s")
