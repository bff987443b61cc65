"""Section 4: the published figures and what the authors read from them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
from scipy import stats

import simsupport as ss

from ..published import (
    DESIGNS,
    DIMENSIONS,
    PUBLISHED_REPLICATES,
    beside_published,
    published,
    two_sample_z,
)
from .checks import ALPHA, Check, positive, standard, within
from .claim import Run, claim
from .trials import IDENTITY, MODELS, TOEPLITZ, study, successes

# Success depends "largely" on n_ps if that accounts for this share of the growth in the n needed.
LARGELY = 0.75


def z_scores(
    run: Run,
    oracle: Any,
    method: str,
    dimensions: Sequence[int],
    count: int,
    noise: float,
    allowance: float = 0.0,
) -> dict[str, list[float]]:
    """Rerun the published cells in mid-range, and score what exceeds the allowance, by link."""
    z: dict[str, list[float]] = {}
    for name, design in DESIGNS.items():
        cells = published(name, method)
        cells = cells[cells["p"].isin(dimensions) & cells["published"].between(0.15, 0.85)]
        curves = cells.groupby(["link", "p"])["n_ps"].agg(list)
        models = [ss.Scenario(p, link=k, design=design, noise=noise) for k, p in curves.index]
        ours = study(run, {method: oracle}, models, count, n_ps=list(curves)).table
        for link, rows in beside_published(ours, name, method).groupby("link"):
            theirs = rows["published"] + (rows["success"] - rows["published"]).clip(
                -allowance, allowance
            )
            scores = two_sample_z(theirs, PUBLISHED_REPLICATES, rows["success"], rows["replicates"])
            z.setdefault(link, []).extend(scores)
    return z


@claim(
    "figures-1-2",
    "Figures 1–2",
    "explicit bound",
    title="The published LASSO curves are those of the experiment described",
    statement="The published rates of the LASSO differ from ours only by sampling error.",
    setup="Every published rate between 0.15 and 0.85 is simulated again and compared by a "
    "two-sample z-score.",
    control="The noise has standard deviation 1.3.",
    change={"noise": 1.3},
)
def lasso_figures(run: Run, noise: float = 1.0) -> Check:
    """Score Figures 1 and 2."""
    z = z_scores(run, ss.oracle_lasso, "LASSO", DIMENSIONS, 300, noise)
    return standard(z | {"all": np.concatenate(list(z.values()))}, "link")


@claim(
    "figures-3-6",
    "Figures 3–6",
    "explicit bound",
    title="Our SSIR is not far from the published bars",
    statement="On average, the published rates of SSIR are within 0.1 of our reconstruction's.",
    setup="Our rates against the bars at $p = 200$ and 300, which played no part in the "
    "reconstruction. Only the part of a difference beyond 0.1 is scored. With 10 runs to a bar "
    "the check finds gross differences, and not the smaller one that the full figures can show.",
    control="The noise has standard deviation 3.",
    change={"noise": 3.0},
    ours=True,
)
def ssir_figures(run: Run, noise: float = 1.0) -> Check:
    """Score Figures 3 to 6."""
    return standard(z_scores(run, ss.oracle_ssir, "SSIR", [200, 300], 10, noise, 0.1), "link")


@claim(
    "collapse",
    "Section 4",
    "conjecture",
    title="One rescaled sample size largely decides success",
    statement=r"Success depends on $n$, $p$ and $s$ largely through $n_{p,s} = n/(s \log(p - s))$.",
    setup="All eight panels of Figures 1 and 2. From $p = 100$ to 600 the $n$ for 50% success "
    r"grows, and $s \log(p - s)$ must account for three quarters of the growth in its logarithm.",
    control=r"The sample size is rescaled by $\log p$ alone.",
    change={"unit": lambda scenario: np.log(scenario.p)},
)
def collapse(run: Run, unit: Callable[[ss.Scenario], float] = lambda each: each.unit) -> Check:
    """Compare the growth of the sample size needed with that of the rescaling."""
    grids = {"identity": [2.5, 3.5, 4.5, 6.5], "toeplitz": [6, 9, 12, 15, 19]}
    panels, ends = list(product(DESIGNS, MODELS)), (DIMENSIONS[0], DIMENSIONS[-1])
    models = [ss.Scenario(p, link=MODELS[k], design=DESIGNS[d]) for d, k in panels for p in ends]
    sizes = [grids[design] for design, _ in panels for _ in ends]
    points = study(run, {"lasso": ss.oracle_lasso}, models, 600, n_ps=sizes).transition(0.5)
    growth = np.diff(np.log(points["n"]))[::2]
    share = np.log(unit(models[1]) / unit(models[0])) / growth
    errors = np.log(points["ci_high"] / points["ci_low"]).to_numpy() / (2 * stats.norm.isf(0.025))
    slack = stats.norm.isf(ALPHA / len(panels)) * np.hypot(errors[::2], errors[1::2]) / growth
    labels = [f"{model}, {design.capitalize()}" for design, model in panels]
    check = within(labels, share, LARGELY * (1 - slack), "panel", "share explained", at_least=True)
    return replace(check, note=f"The shares run from {share.min():.2f} to {share.max():.2f}.")


@claim(
    "correlation",
    "Section 4",
    "conjecture",
    title="Correlated predictors make recovery harder",
    statement="At the same $n_{p,s}$, recovery is rarer under the Toeplitz design than under "
    "$Σ = I$.",
    setup="All four models at $p = 100$ and $n_{p,s} = 6$.",
    control="Both designs are uncorrelated.",
    change={"design": IDENTITY},
)
def cost_of_correlation(run: Run, design: ss.Design = TOEPLITZ) -> Check:
    """Compare independent studies of the two designs."""
    wins = []
    for each in (IDENTITY, design):
        models = [ss.Scenario(100, link=link, design=each) for link in MODELS.values()]
        result = study(run, {"lasso": ss.oracle_lasso}, models, 1000, n_ps=[6])
        wins.append(successes(result, "lasso"))
    return positive(list(MODELS), wins[0] - wins[1], "model", "lead in recovery rate")


def leads(run: Run, first: Any, second: Any, links: Sequence[str], count: int, noise: Any) -> Any:
    """Return paired differences in success at p = 100, Σ = I and n_ps = 4, a row for each link."""
    models = [ss.Scenario(100, link=link, noise=noise) for link in links]
    result = study(run, {"first": first, "second": second}, models, count, n_ps=[4])
    return successes(result, "first") - successes(result, "second")


@claim(
    "transform",
    "Section 4",
    "conjecture",
    title="A well-chosen transform of the outcome can save rows",
    statement="Some transform of $Y$ may lower the sample size needed.",
    setup="The best transform, $E(Z | Y)$, against $Y$ in models (16) and (17), at $p = 100$ and "
    "$n_{p,s} = 4$. It takes knowledge of the model. In (14) and (15) it can gain little, since it "
    "lowers $ξ^2/c_0^2$ by under 3%.",
    control="The link is linear, so that $Y$ is already its best transform.",
    change={"links": ["linear"]},
)
def gain_of_transform(run: Run, links: Sequence[str] = ("cubic", "sinh")) -> Check:
    """Compare the LASSO with and without the best transform."""
    best = ss.oracle_lasso.using(transform="best")
    lead = leads(run, best, ss.oracle_lasso, links, 2000, 1.0)
    return positive(list(links), lead, "link", "lead in recovery rate")


@claim(
    "transform-ranks",
    "Section 2.3.1",
    "conjecture",
    title="Ranks tame the tails but may cost rows",
    statement="Replacing $Y$ by its centred ranks never lowers the rate of recovery. The paper "
    "names this transform for its light tails, and does not promise as much.",
    setup="Ranks against $Y$ in all four models, at $p = 100$ and $n_{p,s} = 4$.",
    control="The noise is Cauchy with scale ¼, so that there are tails to tame.",
    change={"noise": stats.cauchy(scale=0.25)},
    expected="caution",
    ours=True,
)
def cost_of_ranks(run: Run, noise: Any = 1.0) -> Check:
    """Compare the LASSO with and without ranks."""
    ranks = ss.oracle_lasso.using(transform=ss.CenteredECDF())
    lead = leads(run, ranks, ss.oracle_lasso, list(MODELS.values()), 1000, noise)
    floor = stats.norm.ppf(ALPHA / len(lead)) * stats.sem(lead, axis=1)
    measure = "lead in recovery rate"
    return within(list(MODELS), lead.mean(axis=1), floor, "model", measure, at_least=True)


@claim(
    "lasso-ssir",
    "Section 4",
    "conjecture",
    title="The LASSO beats sparse SIR when rows are few",
    statement="In most cases the LASSO leads SSIR at small $n_{p,s}$.",
    setup="Models (14) and (17) with $Σ = I$, $p = 100$ and $n_{p,s} = 4$; both methods on the "
    "same data sets. Under the Toeplitz design the lead is smaller, and takes more runs to show.",
    control="The noise is Cauchy with scale ¼, which slicing withstands.",
    change={"noise": stats.cauchy(scale=0.25)},
)
def lasso_leads(run: Run, noise: Any = 1.0) -> Check:
    """Compare the two methods, each at its best λ."""
    links = ["sine", "sinh"]
    lead = leads(run, ss.oracle_lasso, ss.oracle_ssir, links, 300, noise)
    return positive(links, lead, "link", "lead in recovery rate")
