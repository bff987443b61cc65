"""Section 4: the published figures and what the authors read from them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import stats

import simsupport as ss

from ...models.designs import Design
from ...table import Array
from .checks import Check, alike, positive, standard
from .claim import Run, claim
from .trials import IDENTITY, TOEPLITZ, study


def _against_published(
    run: Run, oracle: Any, method: str, dimensions: Sequence[int], count: int, noise: float
) -> Check:
    """Rerun the cells whose published rate is informative, and score the differences."""
    from ..published import PUBLISHED_REPLICATES, published, two_sample_z

    z: dict[str, list[float]] = {}
    for design in (IDENTITY, TOEPLITZ):
        cells = published(design.name, method)
        cells = cells[cells["p"].isin(dimensions) & cells["published"].between(0.15, 0.85)]
        for (link, p), rows in cells.groupby(["link", "p"]):
            scenario = ss.Scenario(int(p), link=link, design=design, noise=noise)
            ours = study(run, {method: oracle}, scenario, count, n_ps=list(rows["n_ps"])).table
            theirs, rates = rows["published"].to_numpy(), ours["success"].to_numpy()
            scores = two_sample_z(theirs, PUBLISHED_REPLICATES, rates, count * run.effort)
            z.setdefault(link, []).extend(scores)
    return standard(z | {"all": np.concatenate(list(z.values()))}, "link")


def _lead(run: Run, first: Any, second: Any, scenario: ss.Scenario, count: int) -> Check:
    """Require that one method beats another on the same data sets, in mid-transition."""
    n_ps = [4, 4.5]
    rows = study(run, {"first": first, "second": second}, scenario, count, n_ps=n_ps).rows
    wins = rows.pivot(index=["method", "n"], columns="replicate", values="success").astype(float)
    return positive(n_ps, wins.loc["first"] - wins.loc["second"], "rescaled sample size", "lead")


@claim(
    "figures-1-2",
    "Figures 1–2",
    "explicit bound",
    title="The published LASSO curves",
    statement="The published success rates of the LASSO are those of the experiment described.",
    setup="Every published rate between 0.15 and 0.85 is simulated again and compared by a "
    "two-sample z-score.",
    control="The noise has standard deviation 1.3.",
    change={"noise": 1.3},
)
def lasso_figures(run: Run, noise: float = 1.0) -> Check:
    """Score Figures 1 and 2."""
    return _against_published(run, ss.oracle_lasso, "LASSO", [100, 200, 300, 600], 500, noise)


@claim(
    "figures-3-6",
    "Figures 3–6",
    "explicit bound",
    title="The published SSIR bars",
    statement="The published success rates of SSIR are those of our reconstruction of it.",
    setup="The same comparison for SSIR at p = 100.",
    control="The noise has standard deviation 2.",
    change={"noise": 2.0},
)
def ssir_figures(run: Run, noise: float = 1.0) -> Check:
    """Score Figures 3 to 6."""
    return _against_published(run, ss.oracle_ssir, "SSIR", [100], 50, noise)


@claim(
    "collapse",
    "Section 4",
    "conjecture",
    title="The curves collapse",
    statement="Success depends on n, p and s mainly through n_ps = n/(s log(p − s)).",
    setup="Model (4.1) and Σ = I; the recovery rates for p = 100, 300 and 600 may differ by 0.15.",
    control="The sample size follows log p alone.",
    change={"unit": lambda scenario: 17 * np.log(scenario.p)},
)
def collapse(run: Run, unit: Callable[[ss.Scenario], float] = lambda each: each.unit) -> Check:
    """Compare recovery across p in the middle of the transition."""
    n_ps, rates = np.array([3, 4, 5]), []
    for scenario in map(ss.Scenario, (100, 300, 600)):
        sizes = list(n_ps * unit(scenario) / scenario.unit)
        table = study(run, {"lasso": ss.oracle_lasso}, scenario, 3000, n_ps=sizes).table
        rates.append(table["success"])
    return alike(n_ps, np.transpose(rates), 3000 * run.effort, 0.15, "rescaled sample size")


@claim(
    "correlation",
    "Section 4",
    "conjecture",
    title="Correlation is costly",
    statement="Correlated predictors make recovery harder.",
    setup="Model (4.1) and p = 100; the lead in recovery rate of Σ = I over Toeplitz.",
    control="Both designs are uncorrelated.",
    change={"design": IDENTITY},
)
def cost_of_correlation(run: Run, design: Design = TOEPLITZ) -> Check:
    """Compare independent studies of the two designs."""
    n_ps = [4, 6, 8]

    def successes(each: Design) -> Array:
        scenario = ss.Scenario(100, design=each)
        rows = study(run, {"lasso": ss.oracle_lasso}, scenario, 2000, n_ps=n_ps).rows
        return rows.pivot(index="n", columns="replicate", values="success").to_numpy(float)

    lead = successes(IDENTITY) - successes(design)
    return positive(n_ps, lead, "rescaled sample size", "lead")


@claim(
    "transform",
    "Section 4",
    "conjecture",
    title="A transform can gain",
    statement="Transforming Y can lower the sample size needed.",
    setup="Model (4.3), Σ = I and p = 100; the lead in recovery rate of E(Z | Y) over Y itself.",
    control="The transform is the distribution function, which does not lower ξ²/c₀² here.",
    change={"kind": "ecdf"},
)
def gain_of_transform(run: Run, kind: str = "best") -> Check:
    """Compare the LASSO with and without a transform."""
    scenario = ss.Scenario(100, link="cubic")
    transformed = ss.oracle_lasso.using(transform=kind)
    return _lead(run, transformed, ss.oracle_lasso, scenario, 2000)


@claim(
    "lasso-ssir",
    "Section 4",
    "conjecture",
    title="The LASSO leads SSIR",
    statement="The LASSO leads SSIR at small n_ps.",
    setup="Model (4.4), Σ = I and p = 100; the lead in recovery rate on the same data sets.",
    control="The noise is Cauchy with scale ¼, which slicing withstands.",
    change={"noise": stats.cauchy(scale=0.25)},
)
def lasso_leads(run: Run, noise: Any = 1.0) -> Check:
    """Compare the two methods, each at its best λ."""
    scenario = ss.Scenario(100, link="sinh", noise=noise)
    return _lead(run, ss.oracle_lasso, ss.oracle_ssir, scenario, 400)
