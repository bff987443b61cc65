"""A fitted selector in words: its table, the notes under it, and the labels of its charts."""

import html
import textwrap
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from ...plotting.style import literal
from ...table import Array
from ...table.factors import MISSING

Line = TypeVar("Line")

RUNNERS_UP = _NAMED = 3  # the names that a line has room for
LEVELS_SHOWN = 7  # lines for one factor, in print
_ALIASES = "or else (probability of any)"
COLUMNS = [
    "inclusion", "sign", "effect", "per", "bends", "rows", "missing", "levels", "level_rows",
    "aliases", "with_aliases", "kept", "direction", "standardised",
]  # fmt: skip


def headline(found: int, p: int, n: int, p_value: float) -> str:
    """Say how many variables were selected, and how clear the signal is."""
    count = f"{found} of {p:,} columns" if found else f"None of {p:,} columns"
    return f"{count} selected from {n:,} rows; the test for any signal gives {p_text(p_value)}."


def runners_up(labels: Sequence[Hashable], inclusion: Array) -> str:
    """Name the likeliest of the columns that were left out."""
    pairs = zip(labels, inclusion, strict=True)
    named = [f"{label} ({chance:.2f})" for label, chance in pairs if chance >= 0.05]
    return f"Next likeliest: {', '.join(named)}." if named else "No other column reaches 0.05."


def passed_over(sets: list[list[Hashable]], selected: list[Hashable]) -> list[str]:
    """Name the credible sets of which no single column is sure enough for the rate asked."""
    named = [listed(each) for each in sets if set(selected).isdisjoint(each)]
    return [f"Also real, but unsure which of each group: {'; '.join(named)}."] * bool(named)


def key(summary: pd.DataFrame, predicted: str, hazards: bool) -> list[str]:
    """Say what the effects in a table mean."""
    what = "Hazard ratio: the factor on the hazard of the event" if hazards else ""
    what = what or f"Effect: the average change in the {predicted}"
    cases = {
        "when the variable rises by “per”": summary.per.notna().any(),
        "at one level, against the average row": summary.per.isna().any(),
    }
    lines = [f"{what} {', or '.join(case for case in cases if cases[case])}."] * (len(summary) > 0)
    if len(bent := summary.index[summary.bends.astype(bool) & summary.effect.notna()]):
        lines.append(
            f"The effect bends for {listed(bent)}, so it is far from the same in all rows."
        )
    if summary.effect.isna().any():
        lines.append("“Both ways”: the effect is U-shaped, or an arch, so it has no direction.")
    return lines


def gaps(missing: Array, dropped: int) -> list[str]:
    """Count the gaps in X and the rows without y."""
    counts = []
    if missing.any():
        cells, columns = (
            _counted(missing.sum(), "gap"),
            _counted(np.count_nonzero(missing), "column"),
        )
        counts.append(f"{cells} in {columns}, predicted from the rest of each row")
    if dropped:
        counts.append(f"{_counted(dropped, 'row')} without y, left out")
    return [f"Missing: {'; '.join(counts)}."] if counts else []


def readable(summary: pd.DataFrame, hazards: bool, most: int | None = None) -> pd.DataFrame:
    """Return the leading columns of a summary as text, with up to ``most`` lines of levels each."""
    effect = "hazard ratio" if hazards else "effect"

    decimals = _decimals(effect_bars(summary)[1])

    def size(value: float) -> str:
        if np.isnan(value):
            return "both ways"
        if hazards:
            return f"{np.exp(value):.2f}" if abs(value) < 3 else _figures(np.exp(value))
        return f"{value:+,.{max(decimals, 0)}f}" if abs(decimals) < 7 else f"{value:+.3g}"

    lines = []
    for name, row in zip(summary.index, summary.itertuples(), strict=True):
        line = {
            "variable": str(name),
            "probability": "kept" if row.kept else chance_text(row.inclusion),
        }
        if row.missing:
            line["missing"] = f"{row.missing:,}"
        if row.aliases:
            line[_ALIASES] = f"{listed(row.aliases)} ({chance_text(row.with_aliases)})"
        if not row.levels:
            per = "" if np.isnan(row.per + row.effect) else _figures(row.per)
            lines.append(line | {effect: size(row.effect), "per": per, "rows": f"{row.rows:,}"})
            continue
        levels = [
            {"level": _level(level), effect: size(value), "rows": f"{row.level_rows[level]:,}"}
            for level, value in row.levels.items()
        ]
        levels = _ends(levels, most, lambda more: {"level": more})
        lines += [line | levels[0], *levels[1:]]
    order = ["variable", "level", "probability", effect, "per", "rows", "missing", _ALIASES]
    optional = {"level", "missing", _ALIASES}.difference(*lines)
    columns = [column for column in order if column not in optional]
    return pd.DataFrame(lines, columns=columns, dtype=object).fillna("").set_index("variable")


def chart_labels(summary: pd.DataFrame) -> list[str]:
    """Label each variable with its aliases and the rows that carry it."""
    return [
        f"{name}{_others(row.aliases)} ({'kept, ' * row.kept}{row.rows:,} rows)"
        for name, row in zip(summary.index, summary.itertuples(), strict=True)
    ]


def effect_bars(summary: pd.DataFrame, most: int | None = None) -> tuple[list[str], Array]:
    """Return a label and an effect for each step, and for up to ``most`` levels of each factor."""
    bars: list[tuple[str, float]] = []
    for name, row in zip(summary.index, summary.itertuples(), strict=True):
        levels = [
            (f"{name}: {_level(level)} ({_counted(row.level_rows[level], 'row')})", effect)
            for level, effect in row.levels.items()
        ]
        bars += _ends(levels, most, lambda more, name=name: (f"{name}: {more}", 0.0))
        if not row.levels:
            step = "" if np.isnan(row.per) else f" +{_figures(row.per)}"
            bars.append((f"{name}{' (both ways)' if np.isnan(row.effect) else step}", row.effect))
    return [label for label, _ in bars], np.array([effect for _, effect in bars])


def axis_label(text: str) -> str:
    """Give a text a capital, unless it is a symbol, and keep it from being read as mathematics."""
    return literal(text if text == "y" else text[0].upper() + text[1:])


def as_text(headline: str, table: pd.DataFrame, notes: list[str]) -> str:
    """Lay out a report for a terminal."""
    body = [table.rename_axis(None).to_string()] if len(table) else []
    above, *below = (textwrap.fill(text, 88) for text in (headline, *notes))
    return "\n".join(map(str.rstrip, "\n".join([above, *body, *below]).split("\n")))


def as_html(headline: str, table: pd.DataFrame, notes: list[str]) -> str:
    """Lay out a report for a notebook."""
    body = table.rename_axis(None).to_html(border=0) if len(table) else ""
    below = "".join(f"<p>{html.escape(note)}</p>" for note in notes)
    page = f"<p><b>{html.escape(headline)}</b></p>{body}{below}"
    return f'<div class="tex2jax_ignore mathjax_ignore">{page}</div>'


def listed(labels: Sequence[Hashable]) -> str:
    """Name the first few labels, and count the rest."""
    more = f" and {len(labels) - _NAMED} more" if len(labels) > _NAMED else ""
    return ", ".join(map(str, labels[:_NAMED])) + more


def chance_text(probability: float) -> str:
    """Show a probability without rounding it up to certainty."""
    return ">0.99" if probability > 0.99 else f"{probability:.2f}"


def p_text(value: float) -> str:
    """Show a bound on a p-value."""
    return "p < 1e-10" if value < 1e-10 else f"p ≤ {value:.2g}"


def _others(aliases: Sequence[Hashable]) -> str:
    if len(aliases) > 1:
        return f" or {len(aliases)} others"
    return f" or {aliases[0]}" if aliases else ""


def _figures(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e9 else f"{value:.3g}"


def _decimals(values: Array) -> int:
    """Return the decimals that give the largest value three figures, and a typical one two."""
    if not len(sizes := np.abs(values[np.abs(values) > 0])):
        return 0
    return int(2 - np.floor(np.log10(min(sizes.max(), 10 * np.median(sizes)))))


def _ends(lines: list[Line], most: int | None, filler: Callable[..., Line]) -> list[Line]:
    """Keep the first and last of too many lines, with one between that counts the others."""
    if most is None or len(lines) <= most:
        return lines
    ends = (most - 1) // 2
    return [*lines[:ends], filler(f"… {len(lines) - 2 * ends} more"), *lines[-ends:]]


def _level(level: Hashable) -> str:
    return "(missing)" if level is MISSING else str(level)


def _counted(count: int | np.integer, thing: str) -> str:
    return f"{count:,} {thing}{'s' * int(count != 1)}"
