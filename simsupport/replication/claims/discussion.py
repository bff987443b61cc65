"""Section 5: tuning in practice, and models beyond the theorem."""

from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit

import simsupport as ss

from ..tuning import RULES
from .checks import Check, centred, often
from .claim import Run, claim
from .trials import IDENTITY, MODELS, TOEPLITZ, UNEVEN, Rademacher, recovery, square, study


@claim(
    "cv-exact",
    "Section 5",
    "conjecture",
    title="Cross-validation works on a grid of the prescribed order",
    statement=r"Cross-validation over a grid of $λ$ of the order of $\sqrt{\log(p)/n}$ works well "
    "in practice. We read this strictly, as finding the exact signed support.",
    setup="All four models with $p = 50$ and $s = 5$, under $Σ = I$ at $n_{p,s} = 30$ and under "
    r"Toeplitz at 100. The grid ends at $2\sqrt{\log(p)/n}$ times the size of the residuals. That "
    "constant is ours, and a much lower one fails.",
    control="The grid is glmnet's, which reaches far lower.",
    change={"rule": "CV, glmnet's grid"},
)
def cross_validation(run: Run, rule: str = "CV, authors' grid") -> Check:
    """Count the fits that select the true variables and no others."""
    designs = {"Identity": (IDENTITY, 30), "Toeplitz": (TOEPLITZ, 100)}
    labels, models, sizes = [], [], []
    for name, (design, n_ps) in designs.items():
        labels += [f"{model}, {name}" for model in MODELS]
        models += [ss.Scenario(50, 5, link, design) for link in MODELS.values()]
        sizes += [[n_ps]] * len(MODELS)
    table = study(run, {"cv": RULES[rule]}, models, 20, n_ps=sizes).table
    return often(labels, table["success"], 20 * run.effort, axis="model and design")


@claim(
    "irrepresentable",
    "Assumption 2.7",
    "conjecture",
    title="The assumption on the correlations cannot be dropped",
    statement="Recovery survives a null variable that imitates the signal while the "
    "irrepresentable condition holds, and cannot be expected without it.",
    setup="Model (14), $p = 100$ and a design with $κ = 1/2$; the best $λ$ on the path.",
    control="The imitation is stronger, so that $κ = -1$.",
    change={"strength": 2.0},
)
def irrepresentable(run: Run, strength: float = 0.5) -> Check:
    """Recover the support beside an imitator."""
    return recovery(run, ss.Scenario(100, design=ss.Representable(strength)), [3, 9, 27], 1000)


@claim(
    "multi-index",
    "Section 5",
    "conjecture",
    title="The method extends to sums of uncorrelated indexes",
    statement="In $Y = f_1(X'β_1) + f_2(X'β_2) + ε$ with disjoint supports and each index "
    "correlated with $Y$, the LASSO should recover the union of the supports.",
    setup="The links of (14) and (15) on three variables each, with $Σ = I$ and $p = 50$. "
    "Correlated indexes have a check of their own.",
    control="The second link is the square, so its index is uncorrelated with $Y$.",
    change={"second": square},
)
def additive(run: Run, second: Any = "arctan") -> Check:
    """Recover the union of two supports."""
    return recovery(run, ss.Scenario(50, 6, ["sine", second]), [2, 6, 18], 120)


@claim(
    "multi-index-correlated",
    "Section 5",
    "conjecture",
    title="With correlated indexes, each needs a signal of its own",
    statement="In such a model it is enough that $Σ$ is irrepresentable and that each index is "
    "correlated with $Y$. The paper also asks for a strong enough signal, without defining it.",
    setup="$Y = X_1 + X_2^2 - 1 + ε$ under the Toeplitz design with $p = 50$; the best $λ$ on the "
    "path.",
    control="$X_2/2$ is added to the second link, which correlates it with its own index.",
    change={"slope": 0.5},
    expected="caution",
    ours=True,
)
def correlated_indexes(run: Run, slope: float = 0.0) -> Check:
    """Look for the union of the two supports as n grows."""
    links: list[Any] = ["linear", lambda z: z * z - 1 + slope * z]
    scenario = ss.Scenario(50, link=links, design=TOEPLITZ, beta=np.eye(50, 2))
    return recovery(run, scenario, [15, 45, 135], 120)


@claim(
    "elliptical",
    "Section 5",
    "conjecture",
    title="The method extends to heavier-tailed, elliptical predictors",
    statement="Recovery should extend to elliptical designs.",
    setup="Model (14) with multivariate $t$ rows of 5 degrees of freedom and $p = 100$. The "
    "control shows that it can fail if $Y$ loses its moments.",
    control="The model is (16), so that $Y$ has no variance.",
    change={"link": "cubic"},
)
def elliptical(run: Run, link: str = "sine") -> Check:
    """Recover the support from heavy-tailed predictors."""
    return recovery(run, ss.Scenario(100, link=link, design=ss.MultivariateT(5)), [2, 6, 18], 120)


@claim(
    "convex-losses",
    "Section 5",
    "identity",
    title="The logistic and hinge losses find the same direction",
    statement="For a binary outcome, other convex losses are also minimised by a multiple of "
    "$β_0$.",
    setup="A binary outcome with unequal coefficients and a correlated Gaussian design. At the "
    "best multiple of $β_0$, each coordinate of the gradient of each loss must have mean zero.",
    control="The predictors are random signs, which lack linearity of expectation.",
    change={"design": Rademacher()},
)
def convex_losses(run: Run, design: ss.Design = UNEVEN) -> Check:
    """Test the optimality condition, which for a convex loss is also sufficient."""
    scenario = ss.Scenario(4, None, "cubic", design, 1.0, [5, -4, 2, 0], binary=True)
    X, y = scenario.sample(100_000 * run.effort, run.seed())
    signed = (2 * y - 1)[:, None] * X
    margins, gradients = signed @ scenario.beta, []
    for loss, slope in [
        (lambda m: np.logaddexp(0, -m), lambda m: expit(-m)),
        (lambda m: np.maximum(1 - m, 0), lambda m: m < 1),
    ]:
        best = minimize_scalar(lambda c, loss=loss: loss(c * margins).mean(), bounds=(0, 20)).x
        gradients.append(slope(best * margins)[:, None] * signed)
    labels = [f"{loss}, {j}" for loss in ("logistic", "hinge") for j in range(1, 5)]
    return centred(labels, np.hstack(gradients), "loss and coordinate")
