"""Section 2.2: covariance screening when Σ = I."""

from typing import Any

import numpy as np

import simsupport as ss

from ... import theory
from ...table import Array
from .checks import Check, exact, often, rare, within
from .claim import Run, claim
from .trials import GROWING, IDENTITY, SPHERE, TOEPLITZ, as_p_grows, draws, moments, plain_lasso


@claim(
    "algorithm-1",
    "Algorithm 1",
    "identity",
    title="Screening by covariance is a simplified LASSO",
    statement=r"Keeping the variables with $|X_j'Y|/n > ν\sqrt{\log(p)/n}$ gives the signed "
    "support of the LASSO whose Gram matrix is replaced by $I$, at that penalty.",
    setup="Model (14) with 1 added to $Y$, $p = 60$ and $n$ from 20 to 800, at $ν = 1$ and at the "
    "$ν$ of Proposition 2.2.1; the number of signs that differ, and the error in the threshold.",
    control="The LASSO keeps the sample Gram matrix.",
    change={"replace_gram": False},
)
def soft_threshold(run: Run, replace_gram: bool = True) -> Check:
    """Compare the screen with a LASSO on an orthogonal problem that has the same X'y/n."""
    p, s, errors = 60, 6, []
    for n in (20, 150, 800):
        for X, y in draws(run, ss.Scenario(p, s, lambda z: z + np.sin(z) + 1), n, 5):
            A, b = (np.sqrt(p) * np.eye(p), np.sqrt(p) * X.T @ y / n) if replace_gram else (X, y)
            printed = theory.screening_nu(y @ y / n, s**-0.5)
            screens = {1.0: ss.CovarianceScreen(nu=1), printed: ss.CovarianceScreen(sparsity=s)}
            for nu, screen in screens.items():
                lam = nu * np.sqrt(np.log(p) / n)
                wrong = np.sign(plain_lasso(A, b, lam)) != screen.fit(X, y).signs_
                errors.append(wrong.sum() + abs(screen.threshold_ - lam))
    return exact(np.arange(len(errors)), errors, "fit")


@claim(
    "prop-2.4",
    "Proposition 2.4",
    "explicit bound",
    title="Screening finds the support of independent Gaussian predictors",
    statement=r"For $Σ = I$, equal coefficients and $ν = 1/\sqrt{s} + \sqrt{8}σ$, screening "
    r"recovers the signed support once $n/(s \log p) > 4(1 + \sqrt{8}σ)^2/c_0^2$. The constant is "
    "the proof's.",
    setup="Model (14) at exactly that sample size, as $p$ and $s$ grow.",
    control="The design is Toeplitz, under which the first variable is nearly uncorrelated with "
    "$Y$.",
    change={"design": TOEPLITZ},
)
def gaussian_screen(run: Run, design: ss.Design = IDENTITY) -> Check:
    """Screen with the printed ν at the proof's sample size."""
    known = moments("sine")
    enough = (2 * theory.screening_nu(known.sigma2, 1) / known.c0) ** 2
    n_ps = [enough * np.log(p) / np.log(p - s) for p, s in GROWING]

    def recovers(X: Array, y: Array, scenario: ss.Scenario) -> bool:
        screen = ss.CovarianceScreen(nu=theory.screening_nu(known.sigma2, scenario.s**-0.5))
        return np.array_equal(screen.fit(X, y).signs_, scenario.signs)

    scenarios = [ss.Scenario(p, s, design=design) for p, s in GROWING]
    return as_p_grows(run, scenarios, n_ps, 40, recovers)


@claim(
    "prop-2.6",
    "Proposition 2.6",
    "rate",
    title="Screening also suits spherical predictors with light tails",
    statement="For a spherical sub-Gaussian design, a sub-Gaussian $Y$ and coefficients of one "
    "size, one $ν$ and one $n_{p,s}$ serve every $p$.",
    setup="$X$ is uniform on a sphere, $Y$ is the sign of the index and $s = 3$; $ν = 2σ$ and "
    "$n_{p,s} = 24$ are held as $p$ grows.",
    control="$X$ is multivariate $t$ with 2.5 degrees of freedom and $Y = Z$, so neither is "
    "sub-Gaussian.",
    change={"design": ss.MultivariateT(2.5), "link": "linear"},
)
def spherical_screen(run: Run, design: ss.Design = SPHERE, link: Any = np.sign) -> Check:
    """Screen with frozen constants as p grows."""

    def recovers(X: Array, y: Array, scenario: ss.Scenario) -> bool:
        return np.array_equal(ss.CovarianceScreen(nu=2).fit(X, y).signs_, np.sign(scenario.beta))

    scenarios = [ss.Scenario(p, 3, link, design, noise=0) for p in (40, 160, 640)]
    return as_p_grows(run, scenarios, 24, 70, recovers)


@claim(
    "lemma-D.1",
    "Lemma D.1",
    "explicit bound",
    title="The sample covariances are uniformly accurate",
    statement="For $Σ = I$, "
    r"$‖X'Y/n - c_0β_0‖_∞ ≤ (‖β_0‖_∞ + \sqrt{8}σ)\sqrt{\log(p)/n}$, except with "
    r"probability $η/(nσ^4) + γ/\log p + 2/p$.",
    setup="One tenth of the outcome of model (15), with $p = 4000$, $s = 400$ and $n = 24$. The "
    "small scale makes $γ$, and so the probability, small. At their own scale the bound is "
    "vacuous for models (16) and (17) at every size in the figures.",
    control="The null variables are $t$ with 3 degrees of freedom and unit variance, which leaves "
    "every constant as it was.",
    change={"heavy": True},
)
def covariance_error(run: Run, heavy: bool = False) -> Check:
    """Compare the largest error with the bound."""
    n, p, s = 24, 4000, 400
    scenario = ss.Scenario(p, s, lambda z: np.arctan(z) / 5, noise=0.1)
    known, errors = theory.population_constants(scenario), []
    for X, y in draws(run, scenario, n, 150):
        if heavy:
            X[:, s:] = run.rng.standard_t(3, (n, p - s)) / np.sqrt(3)
        errors.append(abs(y @ X / n - known.c0 * scenario.beta).max())
    bound = theory.screening_nu(known.sigma2, scenario.beta.max()) * np.sqrt(np.log(p) / n)
    risk = theory.screening_risk(known.sigma2, known.eta, known.gamma, n, p)
    return rare(np.divide(errors, bound), risk)


@claim(
    "remark-2.11-tails",
    "Remark 2.11",
    "rate",
    title="Light tails make failure rarer",
    statement=r"If $Y$ is sub-Gaussian, the term $1/\log p$ in the chance of failure becomes "
    r"$1/p$. That term is the chance that $Z'Y/n$ misses $c_0$ by more than a multiple of "
    r"$\sqrt{\log(p)/n}$.",
    setup=r"$Y = \tanh(Z) + ε$ with $n = 4 \log p$; the multiple is held at $2\sqrt{γ}$, and a "
    "miss may have probability $1/p$. Its rate is given relative to that.",
    control=r"The noise is $t$ with 2.5 degrees of freedom and unit variance. The same $γ$ still "
    r"gives Chebyshev's $1/\log p$.",
    change={"heavy": True},
)
def light_tails(run: Run, heavy: bool = False) -> Check:
    """Count the large errors in the estimate of c0."""
    known, sizes, rates = moments(np.tanh), np.array([10**2, 10**3, 10**4]), []
    count = 80_000 * run.effort
    for p in sizes:
        shape = (round(4 * np.log(p)), count)
        z = run.rng.standard_normal(shape)
        noise = run.rng.standard_t(2.5, shape) / 5**0.5 if heavy else run.rng.standard_normal(shape)
        error = abs(np.mean(z * (np.tanh(z) + noise), axis=0) - known.c0)
        rates.append(np.mean(error <= 2 * np.sqrt(known.gamma * np.log(p) / len(z))))
    check = often(sizes, rates, count, level=1 - 1 / sizes)
    misses, allowed = sizes * (1 - check.y), sizes * (1 - check.limit)
    return within(sizes, misses, allowed, "p", "relative rate of misses", log="x")
