"""Choosing λ without knowing the truth: the authors' cross-validation, and other selectors."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..estimators.single_index import SingleIndexLasso
from ..estimators.stability import StabilitySelector
from ..estimators.support.selector import SupportSelector
from ..models.designs import Toeplitz
from ..models.scenario import Scenario
from ..paths.cv import cv_lasso
from ..plotting import figures as drawing
from ..study.oracles import oracle_lasso
from ..table import Array
from .experiment import Experiment, Paired, Section
from .typeset import MODELS, Markdown, interval, number, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FLOORS = {f"floor {floor:g}": floor for floor in (0.5, 1, 1.5, 2, 3, 4, 6, 8)}


def authors_rule(X: Array, y: Array, floor: float) -> Array:
    """Cross-validate the paper's LASSO over a grid from 16 to ``floor`` times √(log p / n)."""
    grid = np.geomspace(16, floor, 12) * np.sqrt(np.log(X.shape[1]) / len(y))
    cv = cv_lasso(X, y, n_folds=5, lambdas=grid, standardize=False, fit_intercept=False)
    return cv.path.at(cv.lambda_min).coef


RULES = {
    "CV, authors' grid": SingleIndexLasso("paper", n_folds=5),
    "CV, glmnet's grid": SingleIndexLasso("min", n_folds=5),
}


class GridFloor(Section):
    """How the end of the grid decides whether cross-validation finds the support."""

    titles = (
        f"{MODELS['sine']}, Identity",
        f"{MODELS['cubic']}, Identity",
        f"{MODELS['sine']}, Toeplitz",
    )
    experiments = (
        Experiment(
            "Cross-validation and the floor of its grid",
            {"LASSO": oracle_lasso}
            | RULES
            | {name: partial(authors_rule, floor=floor) for name, floor in FLOORS.items()},
            [Scenario(100), Scenario(100, link="cubic"), Scenario(100, design=Toeplitz(0.5))],
            n_ps=[[10], [20], [40]],
            replicates=40,
        ),
    )

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The results, by method and scenario."""
        return self.studies[0].table.set_index(["method", "scenario"])

    def found(self, method: str, scenario: int) -> int:
        """Count the runs in which a method found the exact signed support."""
        return round(self.cells["success"][method, scenario] * self.experiments[0].replicates)

    def plot(self) -> "Figure":
        """Draw success against the floor, between the oracle's and that of glmnet's grid."""
        rows = self.studies[0].table
        floors = rows.assign(floor=rows["method"].map(FLOORS)).dropna(subset="floor")
        levels = rows[rows["method"].isin(["LASSO", "CV, glmnet's grid"])]
        return drawing.floor_figure(floors, levels, self.titles)

    def table(self) -> Markdown:
        """Tabulate the exact recoveries, with the mean number of false variables in brackets."""
        rules = {
            "glmnet's grid": "CV, glmnet's grid",
            "$c = 1$": "floor 1",
            "$c = 2$": "floor 2",
            "$c = 2$, scaled to the residuals": "CV, authors' grid",
        }
        false = self.cells["false_positives"]
        columns = {
            title: [f"{self.found(k, i)} [{number(false[k, i], 1)}]" for k in rules.values()]
            for i, title in enumerate(self.titles)
        }
        return table(pd.DataFrame({"Grid": list(rules), **columns}))


class TuningFree(Paired):
    """Selectors that do not know the truth, against the oracle."""

    titles = (f"{MODELS['sine']}, Identity", f"{MODELS['cubic']}, Toeplitz")
    experiments = (
        Experiment(
            "Selectors without an oracle",
            {"LASSO": oracle_lasso, "SupportSelector": SupportSelector()}
            | RULES
            | {"Stability": StabilitySelector(q=15, n_pairs=10)},
            [Scenario(100), Scenario(100, link="cubic", design=Toeplitz(0.5))],
            n_ps=[[2, 4, 6, 10], [4, 8, 12, 20]],
            replicates=25,
        ),
    )

    @property
    def means(self) -> pd.DataFrame:
        """Each method's results, averaged over all cells."""
        return self.studies[0].table.groupby("method", sort=False).mean(numeric_only=True)

    def table(self) -> Markdown:
        """Tabulate each method's means, and its paired lead over the oracle."""
        means = self.means
        oracle, *others = means.index
        columns = {
            "Exact recovery": means["success"].map(number),
            "Lead over the oracle": ["–", *(interval(*self.lead(k, oracle)) for k in others)],
            "True variables": means["true_positives"].map(partial(number, digits=1)),
            "False variables": means["false_positives"].map(partial(number, digits=1)),
        }
        return table(pd.DataFrame(columns).reset_index(names="Method"))
