"""A study's table as text for a paper, in LaTeX or Markdown."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..table import Array
from .labels import SYMBOLS, interval_columns, written
from .scoring import METRICS

_LATEX = {character: "\\" + character for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # after a line break, LaTeX would read a length
    "*": "{*}",
    "\n": " ",
}
# pdfLaTeX stops at these unless they are set as mathematics.
_MATHS = {"≤": r"\leq", "≥": r"\geq", "∞": r"\infty", "√": r"\surd", "ℓ": r"\ell", "−": "-"}
_MATHS |= {letter: f"_{digit}" for digit, letter in enumerate("₀₁₂₃₄₅₆₇₈₉")}
for _letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ":
    _name = unicodedata.name(_letter).split()[-1].replace("LAMDA", "LAMBDA")
    _MATHS[_letter] = "\\" + (_name.lower() if _letter.islower() else _name.title())
_LATEX |= {character: f"${command}$" for character, command in _MATHS.items()}


class Grid(NamedTuple):
    """Plain text in rows, of which the first is the heading and the first columns are labels."""

    rows: list[list[str]]
    labels: int


def tabulate(
    table: pd.DataFrame,
    settings: list[str],
    metrics: Sequence[str],
    digits: int | None,
    intervals: bool,
) -> Grid:
    """Give a column to each method if there is one metric, and otherwise to each metric."""
    cells = pd.DataFrame({name: _numbers(table, name, digits, intervals) for name in metrics})
    keys = list(zip(*(written(table, name) for name in settings), strict=True))
    if len(metrics) > 1:
        heading = ["method", *(METRICS[name].label if name in METRICS else name for name in cells)]
        body = [[*k, m, *row] for k, m, row in zip(keys, table.series, cells.values, strict=True)]
    else:
        heading = list(table.series.unique())
        found = dict(zip(zip(keys, table.series, strict=True), cells[metrics[0]], strict=True))
        body = [[*k, *(found.get((k, m), "") for m in heading)] for k in dict.fromkeys(keys)]
    heading = [*(SYMBOLS.get(name, name) for name in settings), *heading]
    return Grid([heading, *body], len(settings) + (len(metrics) > 1))


def _numbers(table: pd.DataFrame, metric: str, digits: int | None, intervals: bool) -> list[str]:
    cells = []
    numbers = table[[metric, *interval_columns(metric)]].to_numpy()
    form = _form(numbers) if digits is None else f".{digits}f"
    for values, failed in zip(numbers, table.failures, strict=True):
        mean, low, high = (f"{value:z{form}}" for value in values)
        ends = f" ({low}, {high})" if intervals and np.isfinite(values[1:]).all() else ""
        parts = [] if np.isnan(values[0]) else [mean + ends]
        cells.append("; ".join([*parts, f"{failed} failed"] if failed else parts))
    return cells


def _form(numbers: Array) -> str:
    """Choose two decimals, or enough that no mean and its interval all round to zero."""
    sizes = np.fmax.reduce(np.abs(numbers[numbers[:, 0] != 0]), axis=1)
    least = np.fmin.reduce(sizes, initial=1)
    if least >= 0.005:
        return ".2f"
    return f".{1 - int(np.floor(np.log10(least)))}f" if least >= 1e-5 else ".2e"


def markdown(grid: Grid) -> str:
    """Write a pipe table."""
    heading, *body = (
        [re.sub(r"([\\`*_\[\]<>|$&~^@#])", r"\\\1", cell).replace("\n", " ") for cell in row]
        for row in grid.rows
    )
    rule = [":--"] * grid.labels + ["--:"] * (len(heading) - grid.labels)
    return "".join(f"| {' | '.join(row)} |\n" for row in (heading, rule, *body))


def latex(grid: Grid) -> str:
    """Write a tabular with the rules of the booktabs package."""
    heading, *body = (" & ".join(map(_typeset, row)) + r" \\" for row in grid.rows)
    columns = "l" * grid.labels + "r" * (len(grid.rows[0]) - grid.labels)
    top = [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", heading, r"\midrule"]
    return "\n".join([*top, *body, r"\bottomrule", r"\end{tabular}", ""])


def _typeset(text: str) -> str:
    """Escape text for LaTeX, and give negative numbers a minus in place of a hyphen."""
    return re.sub(r"(?<![^ (])-(?=\d)", "−", text).translate(str.maketrans(_LATEX))
