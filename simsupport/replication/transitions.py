"""Figures 1 and 2: the LASSO's rate of recovery, found exactly and through glmnet."""

from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.linalg import solve_triangular

from ..models.scenario import Draw, Scenario
from ..paths.interval import solve_interval
from ..plotting import figures as drawing
from ..study.methods import Attempt
from ..study.oracles import Oracle, oracle_lasso
from ..study.summaries import crossing
from .experiment import Experiment, Folder, Section
from .published import (
    DESIGNS,
    DIMENSIONS,
    LINKS,
    Agreement,
    agreement,
    beside_published,
    informative,
)
from .typeset import MODELS, Markdown, agreement_table, number, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# A path pauses once it holds this many variables more than the support.
SPARE = 5


class Transitions(Section):
    """The whole published grid, by the exact search on the reduced sampler."""

    experiments = tuple(
        Experiment(
            f"Figure {figure}, exact",
            {"LASSO": oracle_lasso},
            [Scenario(p, link=link, design=design) for link in LINKS.values() for p in DIMENSIONS],
            n_ps=[1, *range(2, 31, 2)],
            replicates=1000,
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
        """Return, for each link, the midpoint at the greatest p over that at the least."""
        by_p = self.midpoints["success"][design].unstack()
        return by_p[DIMENSIONS[-1]] / by_p[DIMENSIONS[0]]

    def spread(self, design: str) -> pd.Series:
        """Return, for each n_ps, the widest gap between two curves of one panel."""
        rates = self.cells[self.cells["design"] == design].groupby(["n_ps", "link"])["success"]
        return (rates.max() - rates.min()).groupby("n_ps").max()

    def plot(self, design: str) -> "Figure":
        """Draw the figure of one design."""
        cells = self.cells[self.cells["design"] == design]
        return drawing.published_curves(cells, MODELS, zoom=10 if design == "identity" else None)

    def midpoint_table(self) -> Markdown:
        """Tabulate our midpoints, with the published ones in brackets."""
        rows = [
            {"Design": design.capitalize(), "Model": MODELS[link]}
            | {
                f"$p = {p}$": f"{number(ours, 1)} [{number(theirs, 1)}]"
                for (*_, p), ours, theirs in points.itertuples()
            }
            for (design, link), points in self.midpoints.groupby(["design", "link"], sort=False)
        ]
        return table(pd.DataFrame(rows), text_columns=2)


class GlmnetPath(Oracle):
    """The outcome of a full glmnet path, without the part of it that cannot succeed.

    The end of a path, where most variables are in, takes most of its time. So it is run only if
    the interval of successful λ reaches below the point at which the path paused.
    """

    def attempt(self, draw: Draw, shared: dict[str, Any]) -> Attempt:
        """Look for the true signed support on the path."""
        X, y, signs = draw.X, draw.y, draw.signs
        if len(X) > X.shape[1]:
            # These p + 1 rows have the same X'X, X'y and y'y, and so the same path.
            if "root" not in shared:
                shared["root"] = np.pad(np.linalg.cholesky(X.T @ X).T, ((0, 1), (0, 0)))
            head = solve_triangular(shared["root"][:-1], y @ X, trans="T")
            X, y = shared["root"], np.append(head, np.sqrt(y @ y - head @ head))
        paused = replace(self, options=self.options | {"max_df": draw.scenario.s + SPARE})
        path = paused._path(X, y)
        if not path.contains(signs):
            ends = solve_interval(X, y, signs)
            path = self._path(X, y) if ends and ends[0] < path.lambdas[-1] else path
        return Attempt({"success": bool(path.contains(signs))}, y)


class PlainPaths(Section):
    """Every informative cell again, with X drawn in full and a path from glmnet's Fortran."""

    def __init__(
        self, transitions: Transitions, seed: int = 0, cache: Folder = None, replicates: int = 100
    ) -> None:
        self.exact = informative(transitions.cells)
        self.experiments = [
            self._declare(int(p), cells, replicates) for p, cells in self.exact.groupby("p")
        ]
        super().__init__(seed, cache)

    @staticmethod
    def _declare(p: int, cells: pd.DataFrame, replicates: int) -> Experiment:
        glmnet = GlmnetPath().using(thresh=1e-7)
        methods = {"glmnet": glmnet, "exact": oracle_lasso}
        if p == DIMENSIONS[0]:
            methods["to the end"] = oracle_lasso.using(thresh=1e-7)
            methods["fine"] = glmnet.using(n_lambda=1000)
        curves = cells.groupby(["design", "link"])["n_ps"].agg(list)
        scenarios = [Scenario(p, link=link, design=DESIGNS[name]) for name, link in curves.index]
        title = f"Figures 1 and 2, glmnet, $p = {p}$"
        return Experiment(title, methods, scenarios, list(curves), replicates)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The rate of glmnet and the published one in each cell."""
        rows = pd.concat(study.table for study in self.studies)
        return pd.concat(
            beside_published(part, design)
            for design, part in rows[rows["method"] == "glmnet"].groupby("design")
        )

    @property
    def agreement(self) -> Agreement:
        """The agreement of glmnet's rates over both figures."""
        return Agreement.over(self.cells)

    def against(self, method: str) -> pd.Series:
        """Count the data sets that a method saw, and its wins and losses against glmnet."""
        paired = pd.concat(
            study.differences("glmnet").assign(runs=experiment.replicates)
            for study, experiment in zip(self.studies, self.experiments, strict=True)
        )
        return paired.loc[paired["method"] == method, ["runs", "wins", "losses"]].sum()

    def misses(self, method: str) -> int:
        """Count the runs at the least p in which a method misses what the exact search finds."""
        paired = self.studies[0].differences("exact")
        return int(paired.loc[paired["method"] == method, "losses"].sum())

    @cached_property
    def side_by_side(self) -> pd.DataFrame:
        """The published rate, glmnet's and the exact one in each cell."""
        keys = ["design", "link", "p", "n_ps"]
        glmnet = self.cells[keys].assign(glmnet=self.cells["success"])
        return self.exact.rename(columns={"success": "exact"}).merge(glmnet, on=keys)

    def plot(self) -> "Figure":
        """Draw the three rates of every cell."""
        return drawing.three_routes(self.side_by_side, MODELS)

    def agreement_table(self) -> Markdown:
        """Tabulate the agreement of each route, in each figure and in both."""
        results = {}
        for route, cells in {"Exact": self.exact, "glmnet": self.cells}.items():
            for figure, (_, part) in enumerate(cells.groupby("design"), start=1):
                results[f"{route}, Figure {figure}"] = Agreement.over(part)
            results[f"{route}, both"] = Agreement.over(cells)
        return agreement_table(results, "Route")
