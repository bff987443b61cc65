"""Figures 3 to 6: the LASSO against sparse sliced inverse regression."""

from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd
from scipy.stats import binomtest

from ..models.scenario import Scenario
from ..plotting import figures as drawing
from ..study.oracles import oracle_lasso, oracle_ssir
from ..study.summaries import crossing
from .experiment import Experiment, Lead, Section
from .published import (
    DESIGNS,
    DIMENSIONS,
    INFORMATIVE,
    Agreement,
    agreement,
    beside_published,
    published,
)
from .typeset import Markdown, agreement_table, interval, number, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BARS = {
    3: ("identity", "sine"),
    4: ("identity", "sinh"),
    5: ("toeplitz", "sine"),
    6: ("toeplitz", "sinh"),
}
PANELS = [(figure, p) for figure in BARS for p in DIMENSIONS]
UNWHITENED = oracle_ssir.using(whiten=False)

# The reconstruction of SSIR was chosen on the published bars at this p, which are not scored.
TUNED_AT = 100

# A pair of published bars this near to 0, or to 1, gets few runs and is not scored.
SETTLED = 0.03

LEVEL = 0.01


def _sizes(figure: int, p: int, settled: bool) -> list[float]:
    """Return the published values of n_ps in one panel, either the settled ones or the rest."""
    design, link = BARS[figure]
    pairs = published(design, "SSIR").merge(published(design), on=["link", "p", "n_ps"])
    pairs = pairs[(pairs["link"] == link) & (pairs["p"] == p)]
    rates = pairs[["published_x", "published_y"]]
    flat = (rates.max(axis=1) <= SETTLED) | (rates.min(axis=1) >= 1 - SETTLED)
    return list(pairs.loc[flat == settled, "n_ps"])


class AgainstSSIR(Section):
    """The two methods on the same data sets, and SSIR again without its whitening."""

    experiments = tuple(
        Experiment(
            title,
            {"LASSO": oracle_lasso, "SSIR": oracle_ssir} | further,
            [Scenario(p, link=BARS[k][1], design=DESIGNS[BARS[k][0]]) for k, p in PANELS],
            n_ps=[_sizes(*panel, settled) for panel in PANELS],
            replicates=replicates,
        )
        for title, further, settled, replicates in [
            ("Figures 3 to 6, rising bars", {"No whitening": UNWHITENED}, False, 100),
            ("Figures 3 to 6, settled bars", {}, True, 10),
        ]
    )

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Our rate and the published one in every bar."""
        rising, settled = (_by_figure(study.table) for study in self.studies)
        rows = pd.concat([rising.assign(rising=True), settled.assign(rising=False)])
        return pd.concat(
            beside_published(bars, BARS[figure][0], "LASSO" if method == "LASSO" else "SSIR")
            for (figure, method), bars in rows.sort_values("n_ps").groupby(["figure", "method"])
        )

    def held_out(self, method: str = "SSIR") -> pd.DataFrame:
        """Return a method's rising bars at the values of p that did not shape our SSIR."""
        cells = self.cells[self.cells["rising"] & (self.cells["method"] == method)]
        return cells[cells["p"] != TUNED_AT]

    def agreement(self, method: str = "SSIR") -> Agreement:
        """Score a method's held-out bars."""
        return agreement(self.held_out(method))

    @property
    def whitening(self) -> pd.Series:
        """Count the data sets, and those on which dropping CLIME wins and loses."""
        return self._paired("No whitening")[["replicates", "wins", "losses"]].sum()

    @cached_property
    def lead(self) -> pd.DataFrame:
        """The LASSO's wins and losses against SSIR in each figure, at small n_ps.

        Small means that the published LASSO rate is informative, which our draws cannot affect.
        """
        lasso = self.cells[self.cells["method"] == "LASSO"]
        small = lasso.loc[lasso["published"].between(*INFORMATIVE), ["scenario", "n"]]
        paired = self._paired("LASSO").merge(small)
        totals = paired.groupby("figure")[["wins", "losses", "replicates"]].sum()
        return totals.assign(p_value=list(map(_sign_test, totals["wins"], totals["losses"])))

    @property
    def leading_figures(self) -> list[int]:
        """The figures in which the sign test finds the LASSO ahead."""
        return list(self.lead.index[self.lead["p_value"] < LEVEL])

    @cached_property
    def rows_needed(self) -> pd.Series:
        """By figure, the median over p of SSIR's sample size for 90% over the LASSO's."""
        points = self.cells.groupby(["method", "figure", "p"]).apply(
            lambda bars: crossing(bars["n_ps"].to_numpy(), bars["success"].to_numpy(), 0.9)
        )
        return (points["SSIR"] / points["LASSO"]).groupby("figure").median()

    def plot(self, figure: int) -> "Figure":
        """Draw one of the four figures."""
        shown = (self.cells["figure"] == figure) & (self.cells["method"] != "No whitening")
        return drawing.published_bars(self.cells[shown])

    def plot_whitening(self) -> "Figure":
        """Draw the held-out bars with and without CLIME against the published ones."""
        methods = {"SSIR": "SSIR with CLIME", "No whitening": "SSIR without whitening"}
        return drawing.against_published({k: (t, self.held_out(k)) for k, t in methods.items()})

    def agreement_table(self) -> Markdown:
        """Tabulate the agreement of the held-out bars."""
        results = {
            f"SSIR, Figure {figure}": agreement(bars)
            for figure, bars in self.held_out().groupby("figure")
        }
        results["SSIR, all four"] = self.agreement()
        results["No whitening, all four"] = self.agreement("No whitening")
        results["LASSO, all four"] = self.agreement("LASSO")
        return agreement_table(results, "Bars")

    def lead_table(self) -> Markdown:
        """Tabulate the paired comparison."""
        rows = [
            {
                "Figure": row.Index,
                "Data sets": number(row.replicates, 0),
                "Only LASSO": row.wins,
                "Only SSIR": row.losses,
                "Lead of the LASSO": interval(*Lead.pooled(self.lead.loc[[row.Index]])),
                "Ratio of rows for 90%": number(self.rows_needed[row.Index]),
            }
            for row in self.lead.itertuples()
        ]
        return table(pd.DataFrame(rows))

    def _paired(self, method: str) -> pd.DataFrame:
        rows = _by_figure(self.studies[0].differences("SSIR"))
        return rows[rows["method"] == method].assign(replicates=self.experiments[0].replicates)


def _by_figure(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(figure=[PANELS[scenario][0] for scenario in rows["scenario"]])


def _sign_test(wins: int, losses: int) -> float:
    return binomtest(wins, wins + losses, alternative="greater").pvalue if wins + losses else 1.0
