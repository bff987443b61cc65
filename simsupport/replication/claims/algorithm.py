"""Section 2.2: covariance screening when Σ = I."""

from typing import Any

import numpy as np
from scipy import stats

import simsupport as ss

from ... import theory
from ...models.designs import Design
from ...table import Array
from .checks import Check, exact, often, rare
from .claim import Run, claim
from .trials import IDENTITY, SPHERE, TOEPLITZ, draws, eventually, plain_lasso


def _screen(X: Array, y: Array, nu: float) -> Array:
    return ss.CovarianceScreen(nu=nu).fit(X, y).signs_


@claim(
    "algorithm-1",
    "Algorithm 1",
    "identity",
    title="Screening is a LASSO",
    statement="Covariance screening gives the signed support of the LASSO whose Gram matrix is "
    "replaced by I, at λ = ν√(log p/n).",
    setup="Model (4.1) with p = n = 60 and ν = 1; the number of signs that differ.",
    control="The LASSO keeps the sample Gram matrix.",
    change={"replace_gram": False},
)
def soft_threshold(run: Run, replace_gram: bool = True) -> Check:
    """Compare the screen with glmnet on an orthogonal problem that has the same X'y/n."""
    n = p = 60
    errors = []
    for X, y in draws(run, ss.Scenario(p), n, 30):
        A, b = (np.sqrt(p) * np.eye(p), np.sqrt(p) * X.T @ y / n) if replace_gram else (X, y)
        signs = np.sign(plain_lasso(A, b, np.sqrt(np.log(p) / n)))
        errors.append(np.count_nonzero(signs != _screen(X, y, 1.0)))
    return exact(np.arange(len(errors)), errors, "data set")


@claim(
    "prop-2.4",
    "Proposition 2.4",
    "explicit bound",
    title="Screening, Gaussian design",
    statement="With ν = 1/√s + 2√2 σ, screening recovers the signed support once "
    "n/(s log p) exceeds 4(1 + 2√2 σ)²/c₀² (the constant is the proof's).",
    setup="Model (4.1), p = 50 and s = 5, at that sample size and at fractions of it.",
    control="The design is Toeplitz, under which the first variable is nearly uncorrelated with Y.",
    change={"design": TOEPLITZ},
)
def gaussian_screen(run: Run, design: Design = IDENTITY) -> Check:
    """Screen with the printed ν at the proof's sample size."""
    scenario = ss.Scenario(50, 5, design=design)
    known, signs = theory.population_constants(scenario), scenario.signs
    nu = theory.screening_nu(known.sigma2, 5**-0.5)
    n = (2 * theory.screening_nu(known.sigma2, 1) / known.c0) ** 2 * 5 * np.log(50)
    n_ps = [n / scenario.unit / part for part in (6, 3, 1)]
    return eventually(run, scenario, n_ps, 120, lambda X, y: (_screen(X, y, nu) == signs).all())


@claim(
    "prop-2.6",
    "Proposition 2.6",
    "rate",
    title="Screening, spherical design",
    statement="For a spherical sub-Gaussian design and a sub-Gaussian Y, one ν and one n_ps serve "
    "every p.",
    setup="X is uniform on a sphere, Y is the sign of the index and s = 3; ν = 2σ and n_ps = 24 "
    "are held as p grows.",
    control="X is multivariate t with 2.5 degrees of freedom and Y is the index, so neither is "
    "sub-Gaussian.",
    change={"design": ss.MultivariateT(2.5), "link": "linear"},
)
def spherical_screen(run: Run, design: Design = SPHERE, link: Any = np.sign) -> Check:
    """Screen with frozen constants as p grows."""
    sizes, rates = [40, 160, 640], []
    for p in sizes:
        scenario = ss.Scenario(p, 3, link, design, noise=0)
        found = [_screen(*data, 2) for data in draws(run, scenario, scenario.sample_size(24), 120)]
        rates.append((np.array(found) == np.sign(scenario.beta)).all(axis=1).mean())
    return often(sizes, rates, 120 * run.effort, axis="p")


@claim(
    "lemma-D.1",
    "Lemma D.1",
    "explicit bound",
    title="Error of the covariances",
    statement="Every sample covariance is within ν√(log p/n) of c₀β₀, except with probability "
    "η/(nσ⁴) + γ/log p + 2/p.",
    setup="Model (4.2), p = 1,000 and n = 100. The bound is vacuous for p below exp(γ), and so for "
    "models (4.3) and (4.4) at every size in the figures.",
    control="The noise is Cauchy, with three times the scale; ν is left as it was.",
    change={"noise": stats.cauchy(scale=3)},
)
def covariance_error(run: Run, noise: Any = 1.0) -> Check:
    """Compare the largest error with the bound."""
    n, p = 100, 1000
    known = theory.population_constants(ss.Scenario(p, 10, "arctan"))
    scenario = ss.Scenario(p, 10, "arctan", noise=noise)
    target = known.c0 * scenario.beta
    errors = [abs(y @ X / n - target).max() for X, y in draws(run, scenario, n, 200)]
    bound = theory.screening_nu(known.sigma2, scenario.beta.max()) * np.sqrt(np.log(p) / n)
    risk = theory.screening_risk(known.sigma2, known.eta, known.gamma, n, p)
    return rare(np.divide(errors, bound), risk)
