"""Section 5: tuning in practice, and models beyond the theorem."""

from functools import partial
from typing import Any

import numpy as np

import simsupport as ss

from ...table import Array
from .checks import Check
from .claim import Run, claim
from .population import Rademacher, proportional
from .trials import TOEPLITZ, eventually, recovery, square


def cross_validated(X: Array, y: Array) -> Array:
    """Return the signs that the paper's cross-validation selects."""
    return ss.SingleIndexLasso().fit(X, y).signs_


@claim(
    "cv-contains",
    "Section 5",
    "conjecture",
    title="CV keeps the true variables",
    statement="Cross-validation picks a λ at which every true variable is selected, with its sign.",
    setup="Model (4.1), Σ = I, p = 50 and s = 5; ten folds on glmnet's grid.",
    control="Y = Z² + ε, so c₀ = 0.",
    change={"link": square},
)
def cv_contains(run: Run, link: Any = "sine") -> Check:
    """Count the fits that miss nothing."""
    scenario = ss.Scenario(50, 5, link)
    signs = scenario.signs[:5]

    def contains(X: Array, y: Array) -> bool:
        return np.array_equal(cross_validated(X, y)[:5], signs)

    return eventually(run, scenario, [1, 3, 10], 30, contains, "share with all true signs")


@claim(
    "irrepresentable",
    "Assumption 2.7",
    "conjecture",
    title="Irrepresentability is needed",
    statement="Recovery survives a null variable that imitates the signal while the "
    "irrepresentable condition holds, and the condition cannot be dropped.",
    setup="Model (4.1), p = 100 and a design with κ = ½; the best λ on the path.",
    control="The imitation is stronger, so that κ = −1.",
    change={"strength": 2.0},
)
def irrepresentable(run: Run, strength: float = 0.5) -> Check:
    """Recover the support beside an imitator."""
    return recovery(run, ss.Scenario(100, design=ss.Representable(strength)), [3, 9, 27], 1000)


@claim(
    "multi-index",
    "Section 5",
    "conjecture",
    title="Additive, uncorrelated indexes",
    statement="In an additive model of uncorrelated indexes, each correlated with Y, the LASSO "
    "recovers the union of their supports.",
    setup="Links (4.1) and (4.2) on three variables each; Σ = I and p = 50.",
    control="The second link is the square, so its index is uncorrelated with Y.",
    change={"second": square},
)
def additive(run: Run, second: Any = "arctan") -> Check:
    """Recover the union of two supports."""
    return recovery(run, ss.Scenario(50, 6, ["sine", second]), [2, 6, 18], 200)


elliptical_direction = claim(
    "elliptical-direction",
    "Lemma 2.3",
    "identity",
    title="Elliptical designs, direction",
    statement="Least squares estimates the right direction for every elliptical design.",
    setup="As for lemma-2.3, with multivariate t rows of 8 degrees of freedom.",
    control=proportional.control,
    change={"design": Rademacher()},
)(partial(proportional.experiment, design=ss.MultivariateT(8, TOEPLITZ)))


@claim(
    "elliptical",
    "Section 5",
    "conjecture",
    title="Elliptical designs, recovery",
    statement="Recovery extends to elliptical designs.",
    setup="Model (4.1) with multivariate t rows of 5 degrees of freedom; p = 100.",
    control="The model is (4.3), so that Y has no variance.",
    change={"link": "cubic"},
)
def elliptical(run: Run, link: str = "sine") -> Check:
    """Recover the support from heavy-tailed predictors."""
    return recovery(run, ss.Scenario(100, link=link, design=ss.MultivariateT(5)), [2, 6, 18], 200)
