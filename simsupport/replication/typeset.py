"""Numbers, lists and tables as Markdown."""

import re
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version

import numpy as np
import pandas as pd

from ..models.constants import population_constants
from ..models.scenario import Scenario
from ..study.cache import versions
from .experiment import Section
from .published import LINKS, Agreement

MODELS = {link: f"({number}) {link}" for number, link in enumerate(LINKS.values(), start=14)}


class Markdown(str):
    """Text that a notebook or Quarto shows as Markdown."""

    def _repr_markdown_(self) -> str:
        return str(self)


def number(value: float, digits: int = 2) -> str:
    """Format with a true minus sign and no negative zero; a value not reached is a dash."""
    return f"{value:z,.{digits}f}".replace("-", "−") if np.isfinite(value) else "–"


def interval(value: float, low: float, high: float, digits: int = 2) -> str:
    """Format an estimate with its interval."""
    estimate, start, end = (number(each, digits) for each in (value, low, high))
    return f"{estimate} ({start}, {end})" if np.isfinite(value) else estimate


def span(values: Iterable[float], digits: int = 2) -> str:
    """Give the least and the greatest of some numbers."""
    array = np.fromiter(values, float)
    return f"{number(array.min(), digits)} to {number(array.max(), digits)}"


def listed(items: Iterable[object], empty: str = "none") -> str:
    """Join items as a sentence would."""
    words = list(map(str, items))
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]])) or empty


def table(frame: pd.DataFrame, text_columns: int = 1) -> Markdown:
    """Set a frame as a pipe table: text columns flush left, then numbers flush right."""
    header, rows = list(map(str, frame.columns)), frame.astype(str).to_numpy().tolist()
    rule = []
    for j, title in enumerate(header):
        # Pandoc shares out the page by the lengths of these rules. A header or a list may wrap.
        cells = [*(row[j] for row in rows), *title.split()]
        longest = max(len(re.sub(r"\(#.*?\)|\\[a-z]+|[$*`{}^]", "", cell)) for cell in cells)
        dashes = "-" * min(longest + 2, 70)
        rule.append(f":{dashes}" if j < text_columns else f"{dashes}:")
    return Markdown("\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows]))


def agreement_table(results: Mapping[str, Agreement], title: str) -> Markdown:
    """Tabulate some scores against the published rates, each with its verdict."""
    rows = [
        {
            title: name,
            "Cells": result.cells,
            "Mean z": number(result.mean_z),
            "RMS z": number(result.rms_z),
            "Published − ours": number(result.mean_difference, 3),
            "Meets the rule": "yes" if result.reproduced else "no",
        }
        for name, result in results.items()
    ]
    return table(pd.DataFrame(rows))


def models_table() -> Markdown:
    """Tabulate the four models with their population constants."""
    formulas = (r"$Z + \sin(Z)$", r"$2\,\arctan(Z)$", "$Z^3$", r"$\sinh(Z)$")
    constants = [population_constants(Scenario(100, link=link)) for link in MODELS]
    columns = {
        "Model": MODELS.values(),
        "Preprint": [f"({number})" for number in LINKS],
        "Link": formulas,
    }
    for title, name in {"$c_0$": "c0", r"$\xi^2$": "xi2", r"$\xi^2/c_0^2$": "ratio"}.items():
        columns[title] = [number(getattr(each, name), 3) for each in constants]
    return table(pd.DataFrame(columns), text_columns=3)


def experiments_table(sections: Sequence[Section]) -> Markdown:
    """Tabulate the size and sampler of every experiment that was run."""
    rows = [
        {
            "Experiment": experiment.title,
            "Sampler": listed(study.table["sampler"].unique()),
            "Cells": len(study.table) // len(study.methods),
            "Replicates": f"{experiment.replicates:,}",
            "Fits": f"{study.table['replicates'].sum():,}",
        }
        for section in sections
        for experiment, study in zip(section.experiments, section.studies, strict=True)
    ]
    return table(pd.DataFrame(rows), text_columns=2)


def software() -> str:
    """Name the versions behind the results."""
    found = versions() | {name: version(name) for name in ("pandas", "statsmodels", "matplotlib")}
    source = found.pop("source")
    found["simsupport"] += f" (source digest {source})"
    return listed(f"{name} {release}" for name, release in found.items())
