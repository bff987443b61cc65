"""Section 2.3: the witness, the main theorem and the remark that tunes it."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
from scipy.linalg import toeplitz
from scipy.optimize import brentq

import simsupport as ss

from ... import theory
from ...table import Array
from .checks import DRIFT, Check, exact, often, within
from .claim import Run, claim
from .trials import MODELS, Uneven, draws, moments, plain_lasso

# Triples (p, s, ρ). In the last, p exceeds every n that the theorem asks for.
SETTINGS = ((100, 8, 0.3), (3000, 10, -0.3), (60_000, 12, 0.2))
LABELS = [f"{model}, {p:,}" for p, *_ in SETTINGS for model in MODELS]


def lasso_rates(
    run: Run, model: ss.Scenario, n: int, fits: Mapping[str, tuple[Array, float]], count: int
) -> tuple[Array, Array]:
    """Return, for each link's (β on the support, λ), the rates of the theorem's two events.

    The LASSO selects no null variable exactly when none has a covariance above λ with the residual
    of the fit on the support. Given that residual, the covariances are normal, so one row of the
    null columns stands for all n.
    """
    s, sigma = model.s, model.covariance(None, model.support)
    slopes = np.linalg.solve(sigma[:s], sigma[s:].T)
    outcomes = {link: ss.Scenario(1, link=link) for link in fits}
    events = []
    for rng in map(np.random.default_rng, run.seeds(count)):
        X, row = model.design.sample(n, s, rng), model.design.sample(1, model.p, rng)[0]
        root, unexplained = np.linalg.cholesky(X.T @ X), row[s:] - row[:s] @ slopes
        for link, (beta, lam) in fits.items():
            y = outcomes[link].respond(X @ beta, rng)
            # These s rows have the same X'X and X'y as the n.
            coef = plain_lasso(root.T, np.linalg.solve(root, y @ X), lam * n / s)
            residual = y - X @ coef
            nulls = residual @ X @ slopes + np.linalg.norm(residual) * unexplained
            clean = abs(nulls).max() < n * lam
            events.append([clean, clean and np.array_equal(np.sign(coef), np.sign(beta))])
    no_false_positive, signed_recovery = np.reshape(events, (-1, len(fits), 2)).mean(axis=0).T
    return no_false_positive, signed_recovery


@claim(
    "theorem-2.10-i",
    "Theorem 2.10 i",
    "explicit bound",
    title="With enough rows the LASSO selects no irrelevant variable",
    statement="From the stated sample size on, the LASSO selects no null variable, except with "
    r"probability $2/(p - s) + 2e^{-s/2} + θ^2/n$. The constants are the proof's.",
    setup="All four models at $λ_T$ with $C_T = 2$, and the smallest $n$ that the theorem allows. "
    "The designs are correlated, with unequal variances; $s$ is 8, 10 and 12 as $p$ grows, and in "
    "the last setting $p > n$.",
    control="$λ$ is a quarter of $λ_T$.",
    change={"factor": 0.25},
)
def no_false_positives(run: Run, factor: float = 1.0) -> Check:
    """Count the runs in which no null variable enters."""
    rates, risks, sizes = [], [], []
    for p, s, rho in SETTINGS:
        model = ss.Scenario(p, s, design=Uneven(rho))
        design = theory.design_constants(model)
        sizes.append(n := model.sample_size(theory.sufficient_n_ps(design)) + 1)
        lam = {k: factor * theory.lambda_t(design, moments(k).xi2, n) for k in MODELS.values()}
        rates += [*lasso_rates(run, model, n, {k: (model.beta[:s], lam[k]) for k in lam}, 40)[0]]
        risks += [theory.false_positive_risk(design, moments(k).theta2, n) for k in lam]
    check = often(LABELS, rates, 40 * run.effort, level=1 - np.array(risks), axis="model and p")
    note = f"The theorem asks for {min(sizes):,} to {max(sizes):,} rows."
    return replace(check, measure="share with no false variable", note=note)


def on_the_bound(sigma: Array, bound: Callable[[float], float]) -> Array:
    """Return β with β'Σβ = 1 and equal entries, but for a first of minus ``bound(largest)``."""

    def beta(ratio: float) -> Array:
        weights = np.r_[-ratio, np.ones(len(sigma) - 1)]
        return weights / np.sqrt(weights @ sigma @ weights)

    return beta(brentq(lambda ratio: beta(ratio)[0] + bound(beta(ratio)[1]), 0, 1))


@claim(
    "theorem-2.10-ii",
    "Theorem 2.10 ii",
    "rate",
    title="The LASSO then also finds every relevant variable, with its sign",
    statement="If the smallest coefficient also meets inequality (7), the LASSO has the true "
    "signed support with high probability.",
    setup="The same models and designs at $λ_T$, with three times the rows and one "
    "coefficient exactly on the bound. The unknown constants are held at $Υ_0 = 1/c_0$ and "
    "$Υ_1 = Υ_2 = σ/c_0$, the form that the paper's footnote suggests.",
    control="That coefficient is a third of the bound.",
    change={"factor": 1 / 3},
)
def signed_recovery(run: Run, factor: float = 1.0) -> Check:
    """Recover a coefficient that shrinks with the bound."""
    rates = []
    for p, s, rho in SETTINGS:
        model, fits = ss.Scenario(p, s, design=Uneven(rho)), {}
        design = theory.design_constants(model)
        n = model.sample_size(3 * theory.sufficient_n_ps(design))
        for link in MODELS.values():
            known = moments(link)
            lam = theory.lambda_t(design, known.xi2, n)
            upsilon = factor * np.sqrt([1, known.sigma2, known.sigma2]) / known.c0
            bound = partial(theory.minimum_signal, design, lam, n, upsilon=list(upsilon))
            fits[link] = on_the_bound(model.covariance(model.support), bound), lam
        rates += [*lasso_rates(run, model, n, fits, 30)[1]]
    return often(LABELS, rates, 30 * run.effort, axis="model and p")


@claim(
    "witness",
    "Section 2.3",
    "identity",
    title="The proof's test of success agrees with a solver",
    statement="The LASSO has the true signed support exactly when the witness has every "
    "$|Z_j| < 1$ and its $Δ$ changes no sign. The coefficients are then $c_0β_0 + Δ$, and the "
    "$Z_j$ are the subgradient.",
    setup="The witness against the solver, on correlated data sets of which some succeed and some "
    "fail. A disagreement about success counts as an error of 1.",
    control="The solver fits an intercept, and so minimises another objective.",
    change={"fit_intercept": True},
)
def witness(run: Run, fit_intercept: bool = False) -> Check:
    """Compare the construction with a solver that knows nothing of it."""
    scenario, n, errors = ss.Scenario(30, 4, design=Uneven(0.3)), 120, []
    target = moments("sine").c0 * scenario.beta
    for (X, y), lam in product(draws(run, scenario, n, 30), (0.25, 0.45)):
        found = theory.witness(X, y, target, lam)
        coef = plain_lasso(X, y, lam, fit_intercept=fit_intercept)
        gaps = np.r_[target + found.delta - coef, found.z - X.T @ (y - X @ coef) / (n * lam)]
        recovers = np.array_equal(np.sign(coef), np.sign(target))
        agrees = recovers == found.recovers == (not found.breaking)
        errors.append(recovers * abs(gaps).max() if agrees else 1)
    return exact(np.arange(len(errors)), errors, "fit")


@claim(
    "remark-2.11",
    "Remark 2.11",
    "identity",
    title="With enough rows the proposed penalty meets the theorem's condition",
    statement=r"At $λ_T$, the condition of part i is "
    r"$n_{p,s} ≥ 16 D_{\max}/((1 - 1/C_T) κ^2 λ_{\min})$.",
    setup="The theorem's sample size at $λ_T$ against that formula, for $C_T = 3$ and four designs "
    "with unequal variances.",
    control="$λ_T$ is computed with $ξ^2$ in place of $ξ^2 + 1$, as for a linear model.",
    change={"less": 1.0},
)
def tuning(run: Run, less: float = 0.0) -> Check:
    """Substitute λ_T into the theorem."""
    correlations, xi2, errors = [-0.5, 0, 0.25, 0.6], moments("cubic").xi2, []
    for rho in correlations:
        scenario = ss.Scenario(100, design=Uneven(rho))
        design = theory.design_constants(scenario)
        n = theory.sufficient_n_ps(design, 3) * scenario.unit
        lam = theory.lambda_t(design, xi2 - less, n, 3)
        errors.append(theory.sample_size(design, xi2, lam) / n - 1)
    return exact(correlations, errors, "correlation ρ")


@claim(
    "remark-2.11-toeplitz",
    "Remark 2.11",
    "explicit bound",
    title="Toeplitz correlations meet the theorem's main assumption",
    statement="The matrix $Σ_{jk} = ρ^{|j-k|}$ is irrepresentable. We test a sharper form: "
    "$κ ≥ (1 - |ρ|)^2/(1 + ρ^2)$ on every support.",
    setup="The smallest $κ$ over all supports among 7 variables.",
    control="The logarithm of the correlation falls with the square of the distance, so the "
    "design is not Markov.",
    change={"power": 2},
)
def toeplitz_margin(run: Run, power: int = 1) -> Check:
    """Search every support for the smallest margin."""
    rho, supports = np.array([-0.7, -0.3, 0.3, 0.5, 0.7]), list(product([0, 1], repeat=7))[1:-1]
    matrices = [toeplitz(each ** np.arange(7) ** power) for each in rho]
    least = [min(theory.design_constants(m, mask).kappa for mask in supports) for m in matrices]
    floor = (1 - abs(rho)) ** 2 / (1 + rho**2) - 1e-10
    return within(rho, least, floor, "correlation ρ", "smallest κ", at_least=True)


@claim(
    "remark-2.11-norms",
    "Remark 2.11",
    "rate",
    title="Toeplitz correlations keep the other constants bounded",
    statement="For $Σ_{jk} = ρ^{|j-k|}$, both $‖Σ_{SS}^{-1/2}‖_{∞,∞}$ and $ρ_∞$ stay bounded as "
    "$s$ grows.",
    setup="The largest growth in either, for $ρ$ = −0.5, 0.5 and 0.8.",
    control="The correlation falls only as a power of the distance.",
    change={"distance": np.log1p},
)
def toeplitz_norms(run: Run, distance: Callable[[Array], Array] = np.asarray) -> Check:
    """Follow the two norms as the support grows."""
    sizes, norms = [16, 64, 256], []
    for s, rho in product(sizes, (-0.5, 0.5, 0.8)):
        lags = np.arange(s + 1)
        sigma = toeplitz(np.sign(rho) ** lags * abs(rho) ** distance(lags))
        design = theory.design_constants(sigma, lags < s)
        norms += [design.inverse_root_norm, design.rho_inf]
    by_size = np.reshape(norms, (len(sizes), -1))
    limit = [np.nan, DRIFT, DRIFT]
    growth = (by_size / by_size[0]).max(axis=1)
    return within(sizes, growth, limit, "s", "growth factor", log="xy")
