"""The columns that say what each cell of a study is, and the fewest that tell cells apart."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..models.randomness import generator
from ..models.scenario import Scenario
from .ledger import Ledger
from .scoring import CURVE, METRICS
from .seeds import sketch
from .sweeps import plain

MODEL = ("link", "design", "noise", "p", "s")
SYMBOLS = {"rho": "ρ", "noise_sd": "noise SD"}
RESERVED = {
    *("method", "base", "oracle", "scenario", "n", "n_ps", "sampler", "draws", "seed"),
    *("replicate", "replicates", "failures", "baseline", "difference", "wins", "losses"),
    *("form", "sketch", *MODEL, *CURVE),
    *(name + end for name in (*METRICS, "ci") for end in ("", "_low", "_high")),
}


def interval_columns(metric: str) -> tuple[str, str]:
    """Name the ends of a metric's interval."""
    stem = "ci" if metric == "success" else metric
    return f"{stem}_low", f"{stem}_high"


def describe(scenario: Scenario, swept: Mapping[str, Any]) -> dict[str, Any]:
    """Return a scenario's labels and numbers; those swept come first."""
    labels = scenario.name, scenario.design.name, scenario.noise.name, scenario.p, scenario.s
    own = {name: value for name, value in scenario.parameters.items() if np.isfinite(value)}
    given = {name: plain(value) for name, value in swept.items()}
    parameters = {k: v for k, v in (given | own | given).items() if k not in RESERVED}
    return dict(zip(MODEL, labels, strict=True)) | {"parameters": parameters}


def signature(scenario: Scenario) -> int:
    """Sum up what a scenario draws, so that it is known again without its code."""
    draw, rng = scenario.draw(1), generator(0)
    index = rng.standard_normal((256, scenario.indices)).squeeze()
    return sketch(draw.X, draw.beta, scenario.respond(index, rng))


def parameters(facts: Iterable[Mapping[str, Any]]) -> list[str]:
    """List the parameters that any of these methods or scenarios has."""
    return list(dict.fromkeys(name for each in facts for name in each["parameters"]))


class Labels:
    """The labels of a study's cells.

    Attributes
    ----------
    frame : DataFrame
        A row for each cell. Those with the same ``draws`` share their random numbers.
    parameters, settings : list of str
        The columns with the scenarios' parameters, and those with their other labels too.
    tuning : list of str
        The columns with the methods' parameters.
    size : {"n", "n_ps"}
        The column in which the sample sizes were given.
    """

    def __init__(self, ledger: Ledger) -> None:
        self.frame = frame = _frame(ledger)
        self.parameters = [name for name in parameters(ledger.scenarios) if name in frame]
        self.settings, self.tuning = [*self.parameters, *MODEL], parameters(ledger.methods.values())
        n, n_ps, p, s = (frame[name].to_numpy() for name in ("n", "n_ps", "p", "s"))
        derived = np.isclose(n_ps * s * np.log(np.maximum(p - s, 1)), n, 1e-12, 0)
        self.size = "n" if (derived | np.isnan(n_ps)).any() else "n_ps"

    def telling(self, table: pd.DataFrame, given: Sequence[str], sizes: bool = False) -> list[str]:
        """Choose the settings, or sizes too, that beside ``given`` tell the table's rows apart.

        Coarse columns are tried first, and parameters before labels. A link, design or noise that
        varies is named even if it is not needed, unless a parameter stands for it: a reader would
        put its effect down to the others. The scenario's number is the last resort.
        """

        def count(*columns: str) -> int:
            return len(table[list(dict.fromkeys(columns))].drop_duplicates()) if columns else 1

        def add(name: str, known: Sequence[str]) -> None:
            if name not in (*given, *chosen) and count(*known, name) > count(*known):
                chosen.append(name)

        chosen: list[str] = []
        for name in sorted(self.settings + [self.size] * sizes, key=count):
            if name != "link":
                add(name, [*given, *chosen])
        numbers = [name for name in (*given, *chosen) if name in self.parameters]
        add("link", [])
        add("design", [name for name in numbers if name != "noise_sd"])
        add("noise", numbers)
        for name in ("scenario", "sampler"):
            add(name, [*given, *chosen])
        return sorted(chosen, key=[*table.columns].index)

    def series(self, table: pd.DataFrame, tuning: Sequence[str] | None = None) -> pd.Series:
        """Name the methods for a reader, in full or with only some of their parameters."""
        names = table.method
        if tuning is not None:
            names = table.base + phrases(table, tuning).map(lambda words: words and f", {words}")
        unsaid = table.oracle & ~names.str.contains("oracle", case=False)
        return names + np.where(unsaid, " (oracle)", "")


def _frame(ledger: Ledger) -> pd.DataFrame:
    cells = list(ledger.cells)
    methods = [ledger.methods[cell.method] for cell in cells]
    scenarios = [ledger.scenarios[cell.scenario] for cell in cells]
    columns: dict[str, Any] = {"method": [cell.method for cell in cells]}
    if parameters(methods):
        columns["base"] = [each["base"] for each in methods]
    columns["oracle"] = [each["oracle"] for each in methods]
    columns["scenario"] = [cell.scenario for cell in cells]
    columns |= {name: [each[name] for each in scenarios] for name in MODEL}
    for facts in (scenarios, methods):
        for name in parameters(facts):
            columns[name] = [each["parameters"].get(name, np.nan) for each in facts]
    columns["n"] = [cell.n for cell in cells]
    columns["n_ps"] = np.array([cell.n_ps for cell in cells], dtype=float)
    columns["sampler"] = [cell.sampler for cell in cells]
    columns["draws"] = _draws(ledger)
    return pd.DataFrame(columns)


def _draws(ledger: Ledger) -> Any:
    """Give one number to cells that are joined by blocks that start from the same seed."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    sizes = [len(blocks) for blocks in ledger.cells.values()]
    streams = pd.factorize(ledger.columns["seed"][ledger.edges[:-1]])[0]
    uses = coo_array((np.ones(len(streams)), (np.repeat(np.arange(len(sizes)), sizes), streams)))
    return connected_components(uses @ uses.T, directed=False)[1].astype(int)


def written(table: pd.DataFrame, name: str, named: bool = False) -> pd.Series:
    """Write a column as text, with its name if asked, as in "ρ = 0.5".

    Where one design or noise alone lacks the parameter, its label fills the gap.
    """
    form = {"link": "{}", "design": "{}", "noise": "{} noise"}.get(name) if named else "{}"
    gaps, words = table[name].isna(), table[name].map(text)
    words = (words.map(form.format) if form else f"{SYMBOLS.get(name, name)} = " + words).mask(
        gaps, ""
    )
    for label in (table.design, table.noise):
        if label[gaps].nunique() == 1 and not label[gaps].isin(label[~gaps]).any():
            return words.mask(gaps, label)
    return words


def phrases(table: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    """Write some columns of each row as one label, such as "cubic, ρ = 0.5"."""
    parts = [[""] * len(table), *(written(table, name, named=True) for name in columns)]
    rows = zip(*parts, strict=True)
    return pd.Series([", ".join(dict.fromkeys(filter(None, row))) for row in rows], table.index)


def text(value: Any) -> str:
    """Write a setting briefly."""
    return "" if pd.isna(value) else f"{value:.10g}" if isinstance(value, float) else str(value)
