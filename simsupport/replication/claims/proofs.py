"""The arithmetic of the proofs.

A simulation cannot see a wrong constant in a bound that is loose anyway. So each bound is also
rebuilt here from the steps of its proof, and set against the library's formula for the result.
"""

from math import exp, inf, log, sqrt
from typing import Any

import numpy as np
from scipy import stats
from scipy.linalg import sqrtm

import simsupport as ss

from ... import theory
from .checks import Check, equal, exact
from .claim import Run, claim
from .trials import Uneven, moments


@claim(
    "proof-part-i",
    "Section 3.1",
    "identity",
    title="The steps of the proof add up to part i",
    statement="Lemma A.0.1 and Chebyshev's inequality give $M$ and its risk. At the theorem's "
    "sample size, a union bound on normal tails of variance $M$ then adds $2/(p - s)$.",
    setup="Each step is recomputed for model (17) and a correlated design with unequal variances.",
    control="The sample size is half the theorem's.",
    change={"share": 0.5},
)
def part_one(run: Run, share: float = 1.0) -> Check:
    """Rebuild the bound on the chance of a false positive."""
    p, s, lam, known = 40, 7, 0.2, moments("sinh")
    design = theory.design_constants(ss.Scenario(p, s, design=Uneven(0.4)))
    n = share * theory.sample_size(design, known.xi2, lam)
    t, margin = sqrt(s), 1.0  # in Lemma A.1, and in Chebyshev's inequality for the mean of w²
    least_eigenvalue = design.lambda_min * (1 - (sqrt(s) + t) / sqrt(16 * s)) ** 2
    variance = design.d_max * (s / least_eigenvalue + (known.xi2 + margin) / lam**2) / n
    risk = 2 * exp(-(t**2) / 2) + known.theta2 / (n * margin**2)
    tails = 2 * (p - s) * exp(-(design.kappa**2) / (2 * variance))
    return equal(
        {
            "M": (theory.dual_variance_bound(design, known.xi2, lam, n), variance),
            "its risk": (theory.dual_variance_risk(s, known.theta2, n), risk),
            "total": (theory.false_positive_risk(design, known.theta2, n), risk + tails),
        }
    )


@claim(
    "proof-part-ii",
    "Section 3.2",
    "identity",
    title="The steps of the proof add up to part ii",
    statement="Lemmas 3.2.1 and 3.2.2, applied to the whitened support, give inequality (7).",
    setup="The last display of the proof, and (7) as printed, against the library's bound.",
    control="Lemma 3.2.2 is applied to $β_0$ and not to $Σ_{SS}^{1/2}β_0$.",
    change={"power": 0},
)
def part_two(run: Run, power: int = 1) -> Check:
    """Rebuild the bound on the smallest coefficient."""
    p, s, n, lam, largest, (u0, u1, u2) = 40, 7, 300, 0.1, 0.6, (2, 3, 5)
    scenario = ss.Scenario(p, s, design=Uneven(-0.4))
    root = sqrtm(scenario.covariance(scenario.support))
    up, down = (np.linalg.norm(each, np.inf) for each in (root, np.linalg.inv(root)))
    shrinkage, logs = u0 * lam * down**2, log(p - s)
    error = down * (u1 * s / n * up**power * largest + u2 * sqrt(logs / n))
    bracket = u1 * up * down * sqrt(s / (n * logs)) * largest + u2 * down / sqrt(s)
    bound = theory.minimum_signal(theory.design_constants(scenario), lam, n, largest, (u0, u1, u2))
    printed = shrinkage + bracket / sqrt(n / (s * logs))
    return equal({"proof": (bound, shrinkage + error), "printed": (bound, printed)})


@claim(
    "proof-limits",
    "Remark 2.11",
    "identity",
    title="Outside its conditions, each bound promises nothing",
    statement="No sample size meets the theorem's condition if $κ ≤ 0$ or $C_T ≤ 1$. The bound on "
    "the information is infinite for $s ≤ 8Ξ$, and with many rows Fano's inequality bounds the "
    "error rate only by zero.",
    setup="Each formula just inside and just outside its condition; the number of wrong answers.",
    control="The design with $κ < 0$ is replaced by one with $κ > 0$.",
    change={"strength": 0.99},
    ours=True,
)
def limits(run: Run, strength: float = 1.01) -> Check:
    """Cross the edge of each condition."""
    good, bad = (
        theory.design_constants(ss.Scenario(20, design=ss.Representable(each)))
        for each in (0.99, strength)
    )
    inside_and_outside = {
        "κ": (theory.sample_size(good, 1, 1), theory.sample_size(bad, 1, 1)),
        "κ at λ_T": (theory.sufficient_n_ps(good), theory.sufficient_n_ps(bad)),
        "C_T": (theory.sufficient_n_ps(good, 1.01), theory.sufficient_n_ps(good, 0.99)),
        "s": (theory.information_bound(17, 2), theory.information_bound(15, 2)),
    }
    wrong = [not 0 < inside < outside == inf for inside, outside in inside_and_outside.values()]
    return exact([*inside_and_outside, "n"], [*wrong, theory.fano_bound(999, 50, 9, 1)], "edge")


@claim(
    "proof-D.1",
    "Lemma D.1",
    "identity",
    title="The steps of the proof add up to the screening lemma",
    statement=r"Chebyshev's inequality for the means of $Y^2$ and of $YZ$, and a union bound on "
    "normal tails, give the lemma's probability at its $ν$.",
    setup="Each step is recomputed for model (15).",
    control="The normal tails have variance $σ^2/n$, with no room for the error in the mean of "
    "$Y^2$.",
    change={"room": 1},
)
def screening(run: Run, room: int = 2) -> Check:
    """Rebuild the bound on the chance of a large error in the covariances."""
    p, n, largest, known = 50, 200, 0.3, moments("arctan")
    along = sqrt(log(p) / n)  # the error allowed in the mean of YZ
    across = (theory.screening_nu(known.sigma2, largest) - largest) * along
    risk = known.eta / (n * known.sigma2**2) + known.gamma / (n * along**2)
    risk += 2 * p * exp(-n * across**2 / (2 * room * known.sigma2))
    stated = theory.screening_risk(known.sigma2, known.eta, known.gamma, n, p)
    return equal({"risk": (stated, risk)})


@claim(
    "proof-C.1",
    "Lemma C.1",
    "identity",
    title="Our repair of the lower bound adds up",
    statement=r"The mean of $\exp(ΞD^2) - 1$ for normal $D$ of variance $4/s$ is the paper's bound "
    "on the information, and for variance $1/s$ it is ours. Fano's inequality turns either into "
    "an error rate.",
    setup="Both means by quadrature, Fano's inequality from them, and the constant $c_Σ$ of (20).",
    control="$D$ is uniform, with the same variance.",
    change={"law": stats.uniform(-sqrt(3), sqrt(12))},
    ours=True,
)
def information(run: Run, law: Any = stats.norm) -> Check:
    """Rebuild the lower bound on the error rate."""
    p, s, n, kl, pairs = 500, 40, 5, 2.0, {}
    for name, variance in {"the paper's": 4 / s, "ours": 1 / s}.items():
        mean = law.expect(
            lambda d, v=variance: np.expm1(kl * v * d * d),
            lb=-12,
            ub=12,
            points=[-sqrt(3), sqrt(3)],
        )
        error, pairwise = 1 - (n * mean + log(2)) / log(p - s), name != "ours"
        pairs[name] = theory.information_bound(s, kl, pairwise=pairwise), mean
        pairs[f"Fano, {name}"] = theory.fano_bound(n, p, s, kl, pairwise=pairwise), error
    for rho in (0.05, 0.5):  # each of the two terms of (20) is the smaller once
        sigma, inside = Uneven(rho).covariance(np.arange(9), np.arange(9)), np.arange(9) < 4
        design, (d, D) = (
            theory.design_constants(sigma, inside),
            np.sort(np.diag(sigma)[4:])[[0, -1]],
        )
        reach = (1 - design.kappa) * np.linalg.norm(sigma[:4, :4], np.inf)
        terms = (
            sqrt(d / design.lambda_max) / 2,
            (sqrt(reach**2 + d * design.lambda_min) - reach) / D,
        )
        pairs[f"(20) at {rho}"] = theory.hard_family_balance(sigma, inside), min(terms)
    return equal(pairs)
