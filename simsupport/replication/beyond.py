"""Our own experiments, on questions that the paper leaves open."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..estimators.support.learned import LearnedTransform
from ..estimators.transforms import CenteredECDF, NormalScores
from ..models.constants import population_constants
from ..models.designs import Identity, Representable, Toeplitz
from ..models.scenario import Scenario
from ..plotting import figures as drawing
from ..study.oracles import oracle_lasso
from ..table import Array
from .experiment import Experiment, Paired, Section
from .published import LINKS
from .typeset import MODELS, Markdown, interval, number, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

REPLICATES_BY_P = {10**2: 1000, 10**3: 1000, 10**4: 400, 10**5: 100, 10**6: 40}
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
            f"Three regimes at $p = 10^{np.log10(p):.0f}$",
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
        """For each regime, the midpoint at the greatest p over that at the least."""
        return [each["n_ps"].iloc[-1] / each["n_ps"].iloc[0] for each in self.midpoints]

    def plot(self) -> "Figure":
        """Draw a panel for each regime and a curve for each p."""
        rows = pd.concat(study.table for study in self.studies)
        rows["method"] = [f"$p = 10^{np.log10(p):.0f}$" for p in rows["p"]]
        return drawing.curve_figure(rows, list(REGIMES), ordered=True)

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
        Experiment("Transforms", _TRANSFORMED, _FOUR_MODELS, np.arange(2.5, 6.1, 0.5), 600),
        Experiment(
            "Transforms: linear models for the prediction",
            {"LASSO": oracle_lasso},
            [Scenario(100, link="linear", noise=np.sqrt(ratio)) for ratio in LINEAR_RATIOS],
            n_ps=np.arange(2.5, 6.1, 0.5),
            replicates=1000,
        ),
        Experiment("Transforms: learned", _LEARNED, _FOUR_MODELS, [2.5, 3.5, 4.5, 5.5], 50),
        Experiment(
            "Transforms: a link with $c_0 = 0$",
            _TRANSFORMED | _LEARNED,
            [Scenario(100, link=hermite)],
            n_ps=[4, 8, 16, 32, 64],
            replicates=30,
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
        """The percentage by which each midpoint misses its prediction."""
        return (100 * (self.midpoints["n_ps"] / self.midpoints["predicted"] - 1)).abs().dropna()

    def cost(self, transform: str) -> pd.Series:
        """Return, for each link, the rows needed with a transform over those needed without."""
        return self.midpoints["n_ps"][transform] / self.midpoints["n_ps"]["Y itself"]

    def rescued(self, transform: str) -> float:
        """Return the rate of success at the largest size, for the link with c0 = 0."""
        return float(self.studies[3].table.groupby("method")["success"].last()[transform])

    def plot(self) -> "Figure":
        """Draw the midpoints against ξ²/c0², and the curves of the link with c0 = 0."""
        points = self.midpoints.loc[list(TRANSFORMS)].reset_index()
        prediction, title = (LINEAR_RATIOS, self._linear), "$Y=Z^3-3Z+ε$"
        return drawing.transform_figure(points, prediction, self.studies[3].table, title)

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
                "LASSO": oracle_lasso,
                "SCAD": oracle_lasso.using(penalty="scad", max_df=30),
            },
            [Scenario(100, design=Representable(strength)) for strength in (0.5, 1.2, 2.0)],
            n_ps=[2, 4, 6, 10, 16],
            replicates=50,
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
            n_ps=[[10, 15, 20, 30], [4, 7, 10, 15]],
            replicates=60,
        ),
    )
