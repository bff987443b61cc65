"""A simulation of the paper, declared apart from running it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import pandas as pd

from ..models.scenario import Scenario
from ..plotting.figures import curve_figure
from ..study.compare import compare
from ..study.results import Study
from ..study.summaries import paired_interval

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Folder: TypeAlias = str | PathLike[str] | None


@dataclass(frozen=True)
class Experiment:
    """The arguments of one call to `compare`, under a title."""

    title: str
    methods: Mapping[str, Any]
    scenarios: Sequence[Scenario]
    n_ps: Any
    replicates: int

    def run(self, seed: int, cache: Folder) -> Study:
        """Run on every core. A fit that raises would bias a rate, so it stops the run."""
        study = compare(
            self.methods,
            self.scenarios,
            self.n_ps,
            self.replicates,
            seed,
            n_jobs=-1,
            cache=cache,
            progress=False,
        )
        if len(study.failures):
            raise RuntimeError(
                f"{self.title}: some fits raised.\n{study.failures.head().to_string()}"
            )
        return study


class Section:
    """The results of some experiments, which a subclass summarises, tabulates and draws."""

    experiments: Sequence[Experiment]

    def __init__(self, seed: int = 0, cache: Folder = None) -> None:
        self.studies = [experiment.run(seed, cache) for experiment in self.experiments]


class Lead(NamedTuple):
    """A paired difference between two success rates, with its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def pooled(cls, cells: pd.DataFrame) -> "Lead":
        """Pool cells that have the columns ``wins``, ``losses`` and ``replicates``."""
        wins, losses, count = cells[["wins", "losses", "replicates"]].sum()
        low, high = paired_interval(wins, losses, count)
        return cls(float((wins - losses) / count), float(low), float(high))

    @property
    def verdict(self) -> str:
        """Words to put between the names of the two methods."""
        if self.low <= 0 <= self.high:
            return "cannot be told apart from"
        return "does better than" if self.value > 0 else "does worse than"


class Paired(Section):
    """One experiment that sets several methods against each other, with a title per scenario."""

    titles: Sequence[str]

    def lead(self, method: str, baseline: str, scenario: int | None = None) -> Lead:
        """Return a method's lead over all sample sizes, in one scenario or in all."""
        cells = self.studies[0].differences(baseline)
        cells = cells[cells["method"] == method].assign(replicates=self.experiments[0].replicates)
        return Lead.pooled(cells if scenario is None else cells[cells["scenario"] == scenario])

    def final(self, method: str, scenario: int) -> float:
        """Return a method's success rate at the largest sample size of a scenario."""
        rates = self.studies[0].table.groupby(["method", "scenario"])["success"].last()
        return float(rates[method, scenario])

    def plot(self) -> "Figure":
        """Draw a panel for each scenario and a curve for each method."""
        return curve_figure(self.studies[0].table, self.titles)
