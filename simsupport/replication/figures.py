"""The paper's six figures, recomputed on the published grid."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from ..models.designs import Identity, Toeplitz
from ..models.scenario import Scenario
from ..plotting import figures as drawing
from ..study.oracles import oracle_lasso, oracle_ssir
from ..study.summaries import crossing
from .experiment import Experiment, Lead, Section
from .published import INFORMATIVE, LINKS, Agreement, agreement, beside_published, published
from .typeset import MODELS, Markdown, interval, number, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DESIGNS = {"identity": Identity(), "toeplitz": Toeplitz(0.5)}
DIMENSIONS = (100, 200, 300, 600)
BARS = {
    3: ("identity", "sine"),
    4: ("identity", "sinh"),
    5: ("toeplitz", "sine"),
    6: ("toeplitz", "sinh"),
}

# What counts as reproduced. Sampling error alone gives z-scores with mean 0 and RMS 1.
MAX_RMS_Z, MAX_MEAN_Z, MAX_SSIR_RMSE = 1.25, 0.4, 0.07
LEVEL = 0.01


def _published_sizes(design: str, link: str, method: str) -> list[float]:
    rows = published(design, method)
    return list(rows.loc[rows["link"] == link, "n_ps"].unique())


def _scores(result: Agreement) -> dict[str, object]:
    return {"Cells": result.cells, "Mean z": number(result.mean_z), "RMS z": number(result.rms_z)}


class Transitions(Section):
    """Figures 1 and 2: the LASSO's rate of recovery under the two designs."""

    experiments = tuple(
        Experiment(
            f"Figure {figure}",
            {"LASSO": oracle_lasso},
            [Scenario(p, link=link, design=design) for link in LINKS.values() for p in DIMENSIONS],
            n_ps=[1, *range(2, 31, 2)],
            replicates=2000,
        )
        for figure, design in enumerate(DESIGNS.values(), start=1)
    )

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Our rate and the published one in every cell."""
        return pd.concat(
            beside_published(study.table, design).assign(design=design)
            for design, study in zip(DESIGNS, self.studies, strict=True)
        )

    @property
    def agreement(self) -> Agreement:
        """The agreement over both figures."""
        return agreement(self.cells)

    @property
    def reproduced(self) -> bool:
        """Whether the z-scores look like sampling error."""
        return self.agreement.rms_z <= MAX_RMS_Z and abs(self.agreement.mean_z) <= MAX_MEAN_Z

    @cached_property
    def midpoints(self) -> pd.DataFrame:
        """The n_ps at which our curve and the published one reach 50%, by design, link and p."""
        return self.cells.groupby(["design", "link", "p"], sort=False).apply(
            lambda curve: curve[["success", "published"]].apply(
                lambda rates: crossing(curve["n_ps"].to_numpy(), rates.to_numpy(), 0.5)
            )
        )

    @property
    def cost_of_correlation(self) -> pd.Series:
        """The factor by which the Toeplitz design raises each midpoint."""
        return self.midpoints["success"]["toeplitz"] / self.midpoints["success"]["identity"]

    def growth(self, design: str) -> pd.Series:
        """Return, for each link, the percentage rise of the midpoint from least p to greatest."""
        by_p = self.midpoints["success"][design].unstack()
        return 100 * (by_p[DIMENSIONS[-1]] / by_p[DIMENSIONS[0]] - 1)

    def plot(self, design: str) -> "Figure":
        """Draw the figure of one design."""
        return drawing.published_curves(self.cells[self.cells["design"] == design], MODELS)

    def agreement_table(self) -> Markdown:
        """Tabulate the agreement of each figure and of both."""
        parts = [cells for _, cells in self.cells.groupby("design")]
        results = zip(("1", "2", "Both"), map(agreement, [*parts, self.cells]), strict=True)
        rows = [
            {"Figure": figure, **_scores(result)}
            | {
                "Largest z": number(result.max_z),
                "Published − ours": number(result.mean_difference, 3),
            }
            for figure, result in results
        ]
        return table(pd.DataFrame(rows))

    def midpoint_table(self) -> Markdown:
        """Tabulate our midpoints, with the published ones in brackets."""
        rows = [
            {"Design": design.capitalize(), "Model": MODELS[link]}
            | {
                f"p = {p}": f"{number(ours, 1)} [{number(theirs, 1)}]"
                for (*_, p), ours, theirs in points.itertuples()
            }
            for (design, link), points in self.midpoints.groupby(["design", "link"], sort=False)
        ]
        return table(pd.DataFrame(rows), text_columns=2)


class PlainPaths(Section):
    """Some cells of Figures 1 and 2 again, with X drawn in full and a default glmnet path."""

    experiments = tuple(
        Experiment(
            f"Plain glmnet paths, {design.capitalize()}",
            {"exact": oracle_lasso, "glmnet": oracle_lasso.using(thresh=1e-7)},
            [Scenario(p, link=link, design=DESIGNS[design]) for link, p in models],
            n_ps=sizes,
            replicates=300,
        )
        for design, models, sizes in [
            ("identity", [("sine", 100), ("cubic", 300)], [4, 6]),
            ("toeplitz", [("arctan", 100), ("sinh", 200)], [8, 14]),
        ]
    )

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The exact rate in each cell, and the paired difference that the grid makes."""
        parts = []
        for design, study in zip(DESIGNS, self.studies, strict=True):
            exact = beside_published(study.table[study.table["method"] == "exact"], design)
            paired = study.differences("exact")[["difference", "wins", "losses"]]
            parts.append(exact.join(paired).assign(design=design))
        return pd.concat(parts)

    @property
    def shortfall(self) -> Lead:
        """The lead of the exact search over the grid, on all the data sets."""
        return Lead.pooled(self.cells.rename(columns={"wins": "losses", "losses": "wins"}))

    def table(self, transitions: Transitions) -> Markdown:
        """Tabulate each cell beside the rate that the reduced sampler gave for it."""
        keys = ["design", "link", "p", "n_ps"]
        cells = self.cells.merge(transitions.cells, on=keys, suffixes=("", "_reduced"))
        columns = {
            "Design": cells["design"].str.capitalize(),
            "Model": cells["link"].map(MODELS),
            "$p$": cells["p"],
            "$n_{p,s}$": cells["n_ps"].astype(int),
            "Published": cells["published"].map(number),
            "Exact, reduced": cells["success_reduced"].map(number),
            "Exact, full": cells["success"].map(number),
            "glmnet grid": (cells["success"] + cells["difference"]).map(number),
        }
        return table(pd.DataFrame(columns), text_columns=2)


class AgainstSSIR(Section):
    """Figures 3 to 6: the LASSO and sparse SIR on the same data sets."""

    experiments = (
        Experiment(
            "Figures 3 to 6",
            {"LASSO": oracle_lasso, "SSIR": oracle_ssir},
            [Scenario(p, link=k, design=DESIGNS[d]) for d, k in BARS.values() for p in DIMENSIONS],
            n_ps=[_published_sizes(*bars, "SSIR") for bars in BARS.values() for _ in DIMENSIONS],
            replicates=100,
        ),
    )

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Our rate and the published one in every bar."""
        rows = self._by_figure(self.studies[0].table)
        return pd.concat(
            beside_published(bars, BARS[figure][0], method)
            for (figure, method), bars in rows.groupby(["figure", "method"])
        )

    @property
    def ssir(self) -> pd.DataFrame:
        """The rows of `cells` for SSIR."""
        return self.cells[self.cells["method"] == "SSIR"]

    @property
    def agreement(self) -> Agreement:
        """The agreement of the informative SSIR bars."""
        return agreement(self.ssir)

    @property
    def rmse(self) -> float:
        """The root mean squared difference over all the SSIR bars."""
        return _rmse(self.ssir)

    @property
    def reproduced(self) -> bool:
        """Whether our SSIR bars are close to the published ones."""
        return self.rmse <= MAX_SSIR_RMSE

    @property
    def offset_figures(self) -> list[int]:
        """The figures in which our SSIR lies to one side of the published bars beyond chance."""
        return [
            figure
            for figure, bars in self.ssir.groupby("figure")
            if _sign_test((bars["z"] > 0).sum(), (bars["z"] < 0).sum(), "two-sided") < LEVEL
        ]

    @property
    def worst(self) -> pd.Series:
        """The SSIR bar furthest from the published one."""
        return self.ssir.iloc[self.ssir["z"].abs().argmax()]

    @cached_property
    def lead(self) -> pd.DataFrame:
        """The LASSO's wins and losses against SSIR in each figure, at small n_ps.

        Small means that the published LASSO rate is informative, which our draws cannot affect.
        """
        paired = self._by_figure(self.studies[0].differences("SSIR"))
        lasso = self.cells[self.cells["method"] == "LASSO"]
        small = lasso.loc[lasso["published"].between(*INFORMATIVE), ["scenario", "n", "replicates"]]
        totals = paired.merge(small).groupby("figure")[["wins", "losses", "replicates"]].sum()
        p_value = [_sign_test(row.wins, row.losses, "greater") for row in totals.itertuples()]
        return totals.assign(p_value=p_value)

    @property
    def leading_figures(self) -> list[int]:
        """The figures in which the sign test finds the LASSO ahead."""
        return list(self.lead.index[self.lead["p_value"] < LEVEL])

    @property
    def extra_samples(self) -> pd.Series:
        """The median percentage of extra rows that SSIR needs to reach 90%, in each figure."""
        points = self._by_figure(self.studies[0].transition(0.9))
        sizes = points.pivot(index=["figure", "p"], columns="method", values="n_ps")
        return (100 * (sizes["SSIR"] / sizes["LASSO"] - 1)).groupby("figure").median()

    def plot(self, figure: int) -> "Figure":
        """Draw one of the four figures."""
        return drawing.published_bars(self.cells[self.cells["figure"] == figure])

    def agreement_table(self) -> Markdown:
        """Tabulate the agreement of the SSIR bars."""
        rows = [
            {"Figure": figure, "RMSE, all bars": number(_rmse(bars), 3)}
            | _scores(result := agreement(bars))
            | {
                "RMSE": number(result.rmse, 3),
                "Published − ours": number(result.mean_difference, 3),
            }
            for figure, bars in [*self.ssir.groupby("figure"), ("All", self.ssir)]
        ]
        return table(pd.DataFrame(rows))

    def lead_table(self) -> Markdown:
        """Tabulate the paired comparison."""
        rows = [
            {
                "Figure": row.Index,
                "Data sets": number(row.replicates, 0),
                "Only LASSO": row.wins,
                "Only SSIR": row.losses,
                "Lead of the LASSO": interval(*Lead.pooled(self.lead.loc[[row.Index]])),
                "Sign test": "< 0.001" if row.p_value < 0.001 else number(row.p_value, 3),
                "Extra rows for 90%": f"{number(self.extra_samples[row.Index], 0)}%",
            }
            for row in self.lead.itertuples()
        ]
        return table(pd.DataFrame(rows))

    @staticmethod
    def _by_figure(rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(figure=np.repeat(list(BARS), len(DIMENSIONS))[rows["scenario"]])


def _rmse(cells: pd.DataFrame) -> float:
    return float(np.sqrt(((cells["success"] - cells["published"]) ** 2).mean()))


def _sign_test(above: int, below: int, alternative: str) -> float:
    return binomtest(above, above + below, alternative=alternative).pvalue if above + below else 1.0
