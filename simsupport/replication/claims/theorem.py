"""Section 2.3: the witness, the main theorem, and the matching lower bound."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from scipy.linalg import toeplitz

import simsupport as ss

from ... import theory
from ...table import Array
from .checks import Check, exact, often, rare, within
from .claim import Run, claim
from .trials import TOEPLITZ, draws, plain_lasso


@claim(
    "witness",
    "Section 2.3",
    "identity",
    title="The primal-dual witness",
    statement="The LASSO has the true signed support exactly when every |Z_j| < 1 and Δ changes no "
    "sign; its coefficients are then c₀β₀ + Δ and its subgradient is Z.",
    setup="The witness against glmnet's solution, on Toeplitz data sets of which about half "
    "succeed. A disagreement about success counts as an error of 1.",
    control="The solver fits an intercept, and so minimises another objective.",
    change={"fit_intercept": True},
)
def witness(run: Run, fit_intercept: bool = False) -> Check:
    """Compare the construction with a solver that knows nothing of it."""
    scenario, n, lam = ss.Scenario(30, 4, design=ss.Toeplitz(0.3)), 120, 0.25
    target, errors = theory.population_constants(scenario).c0 * scenario.beta, []
    for X, y in draws(run, scenario, n, 60):
        found = theory.witness(X, y, target, lam)
        coef = plain_lasso(X, y, lam, fit_intercept=fit_intercept)
        gaps = np.r_[target + found.delta - coef, found.z - X.T @ (y - X @ coef) / (n * lam)]
        recovers = np.array_equal(np.sign(coef), np.sign(target))
        errors.append(1 if recovers != found.recovers else recovers * abs(gaps).max())
    return exact(np.arange(len(errors)), errors, "data set")


@claim(
    "theorem-2.10-i",
    "Theorem 2.10 i",
    "explicit bound",
    title="No false positives",
    statement="From the stated sample size on, the LASSO selects no null variable, except with "
    "probability 2/(p − s) + 2 exp(−s/2) + θ²/n (the constants are the proof's).",
    setup="Model (4.1), Σ = I, p = 100 and λ_T with C_T = 2, at the smallest n allowed. The bound "
    "is on the largest correlation of a null variable with the residual, which must stay below λ. "
    "For model (4.3) the probability would be vacuous at this size.",
    control="λ is a quarter of λ_T.",
    change={"factor": 0.25},
)
def no_false_positives(run: Run, factor: float = 1.0) -> Check:
    """Count the runs in which a null variable enters."""
    scenario = ss.Scenario(100)
    design, known = theory.design_constants(scenario), theory.population_constants(scenario)
    n = scenario.sample_size(theory.sufficient_n_ps(design)) + 1
    lam, s, ratios = factor * theory.lambda_t(design, known.xi2, n), scenario.s, []
    for X, y in draws(run, scenario, n, 300):
        residual = y - X[:, :s] @ plain_lasso(X[:, :s], y, lam)
        ratios.append(abs(residual @ X[:, s:]).max() / (n * lam))
    return rare(ratios, theory.false_positive_risk(design, known.theta2, n))


@claim(
    "theorem-2.10-ii",
    "Theorem 2.10 ii",
    "rate",
    title="Signed recovery",
    statement="The LASSO at λ_T recovers the signed support if the smallest coefficient meets "
    "(2.5), which shrinks like √(log(p − s)/n).",
    setup="Model (4.1), Σ = I, p = 40 and s = 4. One coefficient sits on the bound as n grows, "
    "with the three unknown constants held at 1.",
    control="That coefficient is a third of the bound.",
    change={"factor": 1 / 3},
)
def signed_recovery(run: Run, factor: float = 1.0) -> Check:
    """Recover a coefficient that shrinks with the bound."""
    model, n_ps, rates = ss.Scenario(40, 4), [32, 96, 288], []
    design, known = theory.design_constants(model), theory.population_constants(model)
    for n in map(model.sample_size, n_ps):
        lam = theory.lambda_t(design, known.xi2, n)
        weak = factor * theory.minimum_signal(design, lam, n, beta_max=3**-0.5)
        beta = np.r_[-weak, np.full(3, np.sqrt((1 - weak**2) / 3)), np.zeros(36)]
        fits = [plain_lasso(X, y, lam) for X, y in draws(run, ss.Scenario(40, beta=beta), n, 80)]
        rates.append((np.sign(fits) == np.sign(beta)).all(axis=1).mean())
    return often(n_ps, rates, 80 * run.effort)


@claim(
    "remark-2.11",
    "Remark 2.11",
    "identity",
    title="The proposed penalty",
    statement="At λ_T, the condition of Theorem 2.10 i is n_ps ≥ 16 D_max/((1 − 1/C_T) κ² λ_min).",
    setup="The theorem's sample size at λ_T against that formula; Toeplitz designs, C_T = 3.",
    control="λ_T is taken with C_T = 1, which the remark excludes.",
    change={"c_t": 1.0},
)
def tuning(run: Run, c_t: float = 3.0) -> Check:
    """Substitute λ_T into the theorem."""
    correlations, errors = [0, 0.25, 0.5, 0.75], []
    for rho in correlations:
        scenario = ss.Scenario(100, design=ss.Toeplitz(rho))
        design = theory.design_constants(scenario)
        n = theory.sufficient_n_ps(design, 3) * scenario.unit
        errors.append(theory.sample_size(design, 7, theory.lambda_t(design, 7, n, c_t)) / n - 1)
    return exact(correlations, errors, "correlation ρ")


@claim(
    "remark-2.11-toeplitz",
    "Remark 2.11",
    "explicit bound",
    title="Toeplitz is irrepresentable",
    statement="Toeplitz matrices are irrepresentable on every support: κ ≥ (1 − |ρ|)²/(1 + ρ²) "
    "(the constant is ours).",
    setup="The smallest κ over all supports among 7 variables.",
    control="Correlation falls with the square of the distance, so the design is not Markov.",
    change={"power": 2},
)
def toeplitz_margin(run: Run, power: int = 1) -> Check:
    """Search every support for the smallest margin."""
    rho, supports = np.array([-0.7, -0.3, 0.3, 0.5, 0.7]), list(product([0, 1], repeat=7))[1:-1]
    matrices = [toeplitz(each ** np.arange(7) ** power) for each in rho]
    least = [min(theory.design_constants(m, mask).kappa for mask in supports) for m in matrices]
    floor = (1 - abs(rho)) ** 2 / (1 + rho**2) - 1e-10
    note = "The bound is attained."
    return within(rho, least, floor, "correlation ρ", "smallest κ", at_least=True, note=note)


def _best_error(run: Run, scenario: ss.Scenario, n: int, count: int) -> float:
    """Estimate the error rate of maximum likelihood on the hard family, which none can beat."""
    family, misses = theory.hard_family(scenario.covariance(), scenario.beta), []
    for X, _ in draws(run, scenario, n, count):
        indexes, truth = X @ family.T, run.rng.integers(len(family))
        y = scenario.respond(indexes[:, truth], run.rng)
        misses.append(np.square(y[:, None] - scenario.signal(indexes)).sum(0).argmin() != truth)
    return float(np.mean(misses))


@claim(
    "prop-2.12",
    "Proposition 2.12",
    "rate",
    title="Small samples defeat any method",
    statement="Below some n_ps, every method errs at least half the time, however large p is.",
    setup="Maximum likelihood on the hard family, which is the best possible method; model (4.1), "
    "a Toeplitz design, s = √p and n_ps = 1/4.",
    control="There is almost no noise.",
    change={"noise": 0.01},
)
def impossibility(run: Run, noise: float = 1.0) -> Check:
    """Follow the least possible error as p grows."""
    sizes = [64, 144, 324]
    scenarios = [ss.Scenario(p, design=TOEPLITZ, noise=noise) for p in sizes]
    errors = [_best_error(run, each, each.sample_size(0.25), 300) for each in scenarios]
    return often(sizes, errors, 300 * run.effort, level=0.5, axis="p", measure="least error rate")


@claim(
    "lemma-C.1",
    "Lemma C.1",
    "explicit bound",
    title="Fano's bound",
    statement="On the hard family, every method's error rate is at least "
    "1 − (n(√(s/(s − 8Ξ)) − 1) + log 2)/log(p − s), the proof's form of Fano's inequality.",
    setup="Maximum likelihood for a linear model, where Ξ = ½; p = 200 and s = 20.",
    control="The noise is a hundredth of the size that Ξ assumes.",
    change={"noise": 0.01},
)
def fano(run: Run, noise: float = 1.0) -> Check:
    """Compare the least possible error with Fano's bound."""
    scenario, sizes = ss.Scenario(200, 20, "linear", noise=noise), [5, 10, 20, 30]
    errors = [_best_error(run, scenario, n, 200) for n in sizes]
    floor = [theory.fano_bound(n, 200, 20, 0.5) for n in sizes]
    return often(sizes, errors, 200 * run.effort, level=floor, axis="n", measure="least error rate")


@claim(
    "lemma-C.1-family",
    "Lemma C.1",
    "identity",
    title="The hard family",
    statement="In the hard family every index has variance 1, two indexes differ by a variance of "
    "at most 4/s, and no coefficient is below c_Σ times the largest.",
    setup="The largest violation of the three, for Toeplitz designs with p = 60 and s = 8.",
    control="The family is built as if Σ were I.",
    change={"assumed": lambda sigma: np.eye(len(sigma))},
)
def family_geometry(run: Run, assumed: Callable[[Array], Any] = np.asarray) -> Check:
    """Measure the family against the three properties that the proof needs."""
    correlations, support, errors = [-0.5, 0.2, 0.5, 0.8], np.arange(60) < 8, []
    for rho in correlations:
        sigma = toeplitz(rho ** np.arange(60))
        family = theory.hard_family(assumed(sigma), support)
        gram, sizes = family @ sigma @ family.T, abs(family[family != 0]).reshape(-1, 8)
        skew = theory.hard_family_balance(sigma, support) - (sizes.min(1) / sizes.max(1)).min()
        errors.append(max(abs(gram.diagonal() - 1).max(), (2 - 2 * gram).max() - 4 / 8, skew))
    return exact(correlations, errors, "correlation ρ")
