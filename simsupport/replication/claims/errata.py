"""Statements that a counterexample refutes.

Here the control takes the counterexample away, and the refutation must fail with it.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import simsupport as ss

from ... import theory
from ...table import Array
from .checks import Check, within
from .claim import Run, claim
from .discussion import cross_validated
from .lemmas import symmetrisation
from .trials import TOEPLITZ, eventually, flat, recovery, spiky

spiky_symmetrisation = claim(
    "lemma-E.1-any-beta",
    "Lemma E.1",
    "rate",
    title="Redrawing X, any coefficients",
    statement="The bound of Lemma E.1 holds for every unit vector β₀.",
    setup="Half of β₀'s energy is in one coordinate, and s grows with n = 100s².",
    control="The entries of β₀ are equal.",
    change={"shape": flat},
    expected="refuted",
)(partial(symmetrisation.experiment, shape=spiky))


@claim(
    "multi-index-correlated",
    "Section 5",
    "conjecture",
    title="Additive, correlated indexes",
    statement="In an additive model it is enough that each index is correlated with Y, whatever "
    "the irrepresentable Σ.",
    setup="Y = X₁ + X₂² − 1 + ε under the Toeplitz design with p = 50; the best λ on the path.",
    control="X₂/2 is added to the second link, which correlates it with its own index.",
    change={"slope": 0.5},
    expected="refuted",
)
def correlated_indexes(run: Run, slope: float = 0.0) -> Check:
    """Look for the union of the two supports as n grows."""
    links: list[Any] = ["linear", lambda z: z * z - 1 + slope * z]
    scenario = ss.Scenario(50, link=links, design=TOEPLITZ, beta=np.eye(50, 2))
    return recovery(run, scenario, [15, 45, 135], 200)


@claim(
    "remark-2.11-norm",
    "Remark 2.11",
    "explicit bound",
    title="The norm bound as printed",
    statement="If β₀′Σβ₀ = 1, the length of β₀ lies between 1/λ_max and 1/λ_min.",
    setup="Σ is a multiple of I; the factor by which the length lies outside that range.",
    control="The limits are replaced by their square roots.",
    change={"power": 0.5},
    expected="refuted",
)
def norm_bound(run: Run, power: float = 1.0) -> Check:
    """Compare the length of β0 with its limits."""
    variances, factors = [0.25, 0.5, 1, 2, 4], []
    for variance in variances:
        scenario = ss.Scenario(9, design=ss.Covariance(variance * np.eye(9)))
        design, length = theory.design_constants(scenario), np.linalg.norm(scenario.beta)
        factors.append(max(design.lambda_max**-power / length, length * design.lambda_min**power))
    return within(variances, factors, 1 + 1e-10, "variance", "factor outside the range", log="x")


@claim(
    "lemma-C.1-constants",
    "Lemma C.1",
    "explicit bound",
    title="The proof's constants",
    statement="The proof gives an error rate of ½ whenever n_ps < 1/(8Ξ) and s ≥ 8Ξ.",
    setup="The proof's bound at that n_ps for Ξ = 2 and p = 10¹², as s grows from its limit.",
    control="Both 8s are replaced by 16.",
    change={"constant": 16},
    expected="refuted",
)
def fano_constants(run: Run, constant: int = 8) -> Check:
    """Evaluate Fano's bound at the edge of the lemma's range."""
    p, kl, sizes = 10**12, 2, [2 * constant * k for k in (1, 2, 4, 8, 16)]
    errors = [theory.fano_bound(s * np.log(p - s) / (constant * kl), p, s, kl) for s in sizes]
    return within(sizes, errors, 0.5, "s", "proven error rate", at_least=True, log="x")


@claim(
    "algorithm-1-as-printed",
    "Algorithm 1",
    "rate",
    title="Screening as printed",
    statement="Algorithm 1, read to the letter, recovers the signed support.",
    setup="Model (4.1), Σ = I and p = 25, with coefficients of signs −, + and +.",
    control="Every coefficient is positive.",
    change={"signs": (1, 1, 1)},
    expected="refuted",
)
def literal_screen(run: Run, signs: Sequence[int] = (-1, 1, 1)) -> Check:
    """Run the three steps exactly as they are written."""
    scenario = ss.Scenario(25, beta=np.pad(signs, (0, 22)))
    nu = theory.screening_nu(theory.population_constants(scenario).sigma2, 3**-0.5)

    def recovers(X: Array, y: Array) -> bool:
        v = y @ X / len(y)
        kept = v[abs(v) > nu * np.sqrt(np.log(25) / len(y))]
        return np.array_equal(np.sign(v) * np.isin(abs(v), kept), np.sign(scenario.beta))

    return eventually(run, scenario, [10, 30, 90], 60, recovers)


@claim(
    "cv-exact",
    "Section 5",
    "conjecture",
    title="CV is exact (not promised)",
    statement="The λ that cross-validation picks gives the exact signed support. (The paper "
    "recommends this λ without promising as much.)",
    setup="Model (4.1), Σ = I, p = 50 and s = 5; ten folds on glmnet's grid.",
    control="λ is the best on the path, as in the paper's figures.",
    change={"oracle": True},
    expected="refuted",
)
def cv_exact(run: Run, oracle: bool = False) -> Check:
    """Count the fits that select the true variables and no others."""
    scenario = ss.Scenario(50, 5)
    signs, extra = scenario.signs, []

    def recovers(X: Array, y: Array) -> bool:
        if oracle:
            return bool(ss.recovery_interval(X, y, signs))
        found = cross_validated(X, y)
        extra.append(np.count_nonzero(found[signs == 0]))
        return np.array_equal(found, signs)

    check = eventually(run, scenario, [10, 30], 40, recovers)
    if oracle:
        return check
    return replace(check, note=f"A fit selects {np.mean(extra):.1f} null variables on average.")
