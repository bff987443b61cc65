"""Our own experiments, on questions that the paper leaves open."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..estimators.single_index import SingleIndexLasso
from ..estimators.stability import StabilitySelector
from ..estimators.support.learned import LearnedTransform
from ..estimators.support.selector import SupportSelector
from ..estimators.transforms import CenteredECDF, NormalScores
from ..models.constants import population_constants
from ..models.designs import Identity, Representable, Toeplitz
from ..models.scenario import Scenario
from ..plotting import figures as drawing
from ..plotting.style import COLORS, GREY, MARKERS
from ..study.oracles import oracle_lasso
from ..table import Array
from .experiment import Experiment, Paired, Section
from .published import LINKS
from .typeset import MODELS, Markdown, interval, number, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REPLICATES_BY_P = {10**2: 2000, 10**3: 2000, 10**4: 1000, 10**5: 300, 10**6: 100}
REGIMES = {
    "Identity, s = √p": (Identity(), None, [2, 3, 3.5, 4, 5, 7]),
    "Toeplitz, s = √p": (Toeplitz(0.5), None, [4, 7, 9, 11, 16]),
    "Identity, s = 10": (Identity(), 10, [2, 3, 4, 5, 7]),
}

# Each transform of the sample, with the population transform that it estimates.
TRANSFORMS = {
    "Y itself": (None, None),
    "Ranks": (CenteredECDF(), "ecdf"),
    "Normal scores": (NormalScores(), "normal_scores"),
    "E(Z given Y)": ("best", "best"),
}
LINEAR_RATIOS = np.linspace(0.3, 0.9, 7)

_TRANSFORMED = {name: oracle_lasso.using(transform=g) for name, (g, _) in TRANSFORMS.items()}
_LEARNED = {"Learned": oracle_lasso.using(transform=LearnedTransform())}
_FOUR_MODELS = [Scenario(100, link=link) for link in LINKS.values()]


def hermite(z: Array) -> Array:
    """Return z³ − 3z, a link that is uncorrelated with its index."""
    return z**3 - 3 * z


def steep(z: Array) -> Array:
    """Return 4z, log odds that make the classes nearly separable."""
    return 4 * z


class LargeDimensions(Section):
    """Whether the curves still collapse onto n_ps when p reaches a million."""

    experiments = tuple(
        Experiment(
            f"Three regimes at p = {p:,}",
            {"LASSO": oracle_lasso},
            [Scenario(p, s, design=design) for design, s, _ in REGIMES.values()],
            n_ps=[sizes for *_, sizes in REGIMES.values()],
            replicates=replicates,
        )
        for p, replicates in REPLICATES_BY_P.items()
    )

    @cached_property
    def midpoints(self) -> list[pd.DataFrame]:
        """For each regime, the n_ps at which success reaches 50%, by p."""
        points = pd.concat(study.transition(0.5) for study in self.studies)
        return [regime for _, regime in points.groupby("scenario")]

    @property
    def growth(self) -> list[float]:
        """For each regime, the percentage rise of the midpoint from the least p to the greatest."""
        return [100 * (each["n_ps"].iloc[-1] / each["n_ps"].iloc[0] - 1) for each in self.midpoints]

    @property
    def drifting(self) -> int:
        """The number of regimes in which the first and last midpoints' intervals are disjoint."""
        ends = (points.iloc[[0, -1]] for points in self.midpoints)
        return sum(bool(each["ci_low"].max() > each["ci_high"].min()) for each in ends)

    def plot(self) -> "Figure":
        """Draw a panel for each regime and a curve for each p."""
        rows = pd.concat(study.table for study in self.studies)
        rows["method"] = [f"$p = 10^{np.log10(p):.0f}$" for p in rows["p"]]
        return drawing.curve_figure(rows, list(REGIMES))

    def table(self) -> Markdown:
        """Tabulate the midpoints."""
        columns = {
            title: [interval(row.n_ps, row.ci_low, row.ci_high, 1) for row in points.itertuples()]
            for title, points in zip(REGIMES, self.midpoints, strict=True)
        }
        return table(pd.DataFrame({"$p$": [f"{p:,}" for p in REPLICATES_BY_P], **columns}))


class Transforms(Section):
    """What transforming Y gains, and whether ξ²/c0² predicts it."""

    experiments = (
        Experiment("Transforms", _TRANSFORMED, _FOUR_MODELS, np.arange(2, 7.1, 0.5), 2000),
        Experiment(
            "Transforms: linear models for the prediction",
            {"LASSO": oracle_lasso},
            [Scenario(100, link="linear", noise=np.sqrt(ratio)) for ratio in LINEAR_RATIOS],
            n_ps=np.arange(2, 7.1, 0.5),
            replicates=2000,
        ),
        Experiment("Transforms: learned", _LEARNED, _FOUR_MODELS, [2.5, 3.5, 4.5, 5.5], 100),
        Experiment(
            "Transforms: a link with c₀ = 0",
            _TRANSFORMED | _LEARNED,
            [Scenario(100, link=hermite)],
            n_ps=[4, 8, 12, 16, 32, 64],
            replicates=60,
        ),
    )

    @cached_property
    def midpoints(self) -> pd.DataFrame:
        """By link and transform: the midpoint, ξ²/c0², and the linear model's at that ratio."""
        points = self.studies[0].transition(0.5)
        ratio = [
            population_constants(_FOUR_MODELS[scenario], TRANSFORMS[method][1]).ratio
            for scenario, method in zip(points["scenario"], points["method"], strict=True)
        ]
        points = points.assign(ratio=ratio, predicted=np.interp(ratio, LINEAR_RATIOS, self._linear))
        return pd.concat([points, self.studies[2].transition(0.5)]).set_index(["method", "link"])

    @property
    def prediction_errors(self) -> pd.Series:
        """The percentage by which each midpoint exceeds its prediction."""
        return (100 * (self.midpoints["n_ps"] / self.midpoints["predicted"] - 1)).dropna()

    def saving(self, transform: str) -> pd.Series:
        """Return, for each link, the percentage of rows that a transform saves."""
        n_ps = self.midpoints["n_ps"]
        return 100 * (1 - n_ps[transform] / n_ps["Y itself"])

    def hurt_by(self, transform: str) -> list[str]:
        """Return the models whose interval with a transform lies above the one without."""
        worse = self.midpoints["ci_low"][transform] > self.midpoints["ci_high"]["Y itself"]
        return [MODELS[link] for link in worse.index[worse]]

    def rescue(self, transform: str) -> str:
        """Say where success reaches 50% for the link with c0 = 0."""
        point = self.studies[3].transition(0.5).set_index("method")["n_ps"][transform]
        return f"at {number(point, 0)}" if np.isfinite(point) else "nowhere in the range tried"

    def plot(self) -> "Figure":
        """Draw the midpoints against ξ²/c0², and the curves of the link with c0 = 0."""
        figure, (left, right) = drawing.panels(["The four models", "$Y=Z^3-3Z+ε$"], 2, 2.9)
        left.plot(LINEAR_RATIOS, self._linear, "--", color=GREY, label="Linear model")
        for name, color, marker in zip(TRANSFORMS, COLORS, MARKERS, strict=False):
            points = self.midpoints.loc[name]
            left.plot(points["ratio"], points["n_ps"], marker, color=color, markersize=4)
        left.set(xlabel=r"$\xi^2/c_0^2$", ylabel=f"{drawing.N_PS} for 50% success")
        drawing.curves(right, self.studies[3].table, "method")
        right.set(xlabel=drawing.N_PS, ylabel=drawing.SUCCESS, xscale="log")
        right.set_xticks(sizes := self.experiments[3].n_ps, map(str, sizes))
        right.minorticks_off()
        return drawing.legend(figure, [*right.lines, left.lines[0]])

    def table(self) -> Markdown:
        """Tabulate the midpoints, with the predictions in brackets."""
        text = self.midpoints["n_ps"].map(number) + self.midpoints["predicted"].map(
            lambda value: f" [{number(value)}]" if np.isfinite(value) else ""
        )
        wide = text.unstack("method").loc[list(MODELS), [*TRANSFORMS, *_LEARNED]]
        return table(wide.rename(index=MODELS).reset_index(names="Model"))

    @property
    def _linear(self) -> Array:
        return self.studies[1].transition(0.5)["n_ps"].to_numpy()


class ConcavePenalty(Paired):
    """SCAD against the LASSO where the irrepresentable condition fails."""

    titles = ("$a$ = 0.5: the condition holds", "$a$ = 1.2: it fails", "$a$ = 2: it fails badly")
    experiments = (
        Experiment(
            "SCAD and the irrepresentable condition",
            {
                "LASSO (oracle)": oracle_lasso,
                "SCAD (oracle)": oracle_lasso.using(penalty="scad", max_df=30),
                "SupportSelector": SupportSelector(),
            },
            [Scenario(100, design=Representable(strength)) for strength in (0.5, 1.2, 2.0)],
            n_ps=[2, 4, 6, 10, 16],
            replicates=100,
        ),
    )


class LogisticLoss(Paired):
    """The logistic loss against least squares, for a binary outcome."""

    titles = ("Log odds $Z$", "Log odds $4Z$")
    experiments = (
        Experiment(
            "Logistic against squared loss",
            # One grid for all three, so that only the loss differs.
            {
                "Squared, centred": oracle_lasso.using(intercept=True, max_df=20),
                "Logistic": oracle_lasso.using(family="binomial", max_df=20),
                "Squared, no intercept": oracle_lasso.using(max_df=20),
            },
            [Scenario(100, link=link, binary=True) for link in ("linear", steep)],
            n_ps=[[10, 15, 20, 30, 45], [3, 5, 7, 10, 15]],
            replicates=100,
        ),
    )


class TuningFree(Paired):
    """Selectors that do not know the truth, against the oracle."""

    titles = (f"{MODELS['sine']}, identity", f"{MODELS['cubic']}, Toeplitz")
    experiments = (
        Experiment(
            "Selectors without an oracle",
            {
                "LASSO (oracle)": oracle_lasso,
                "SupportSelector": SupportSelector(),
                "CV, least error": SingleIndexLasso("min", n_folds=5),
                "CV, one s.e.": SingleIndexLasso("1se", n_folds=5),
                "Stability": StabilitySelector(q=15, n_pairs=10),
            },
            [Scenario(100), Scenario(100, link="cubic", design=Toeplitz(0.5))],
            n_ps=[[2, 4, 6, 10], [4, 8, 12, 20]],
            replicates=50,
        ),
    )

    def false_positives(self, method: str) -> float:
        """Return a method's mean number of false variables over all cells."""
        return float(self.studies[0].table.groupby("method")["false_positives"].mean()[method])

    def table(self) -> Markdown:
        """Tabulate each method's means over all cells, and its paired lead over the oracle."""
        means = self.studies[0].table.groupby("method", sort=False).mean(numeric_only=True)
        oracle, *others = means.index
        columns = {
            "Exact recovery": means["success"].map(number),
            "Lead over the oracle": ["–", *(interval(*self.lead(k, oracle)) for k in others)],
            "True variables": means["true_positives"].map(number),
            "False variables": means["false_positives"].map(number),
        }
        return table(pd.DataFrame(columns).reset_index(names="Method"))
