"""A fitted selector in a reader's terms: effects in the units of y, as text and as HTML."""

import html
import textwrap
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...table import Array

if TYPE_CHECKING:
    from pandas import DataFrame

RUNNERS_UP = _NAMED = 3  # the names that a line has room for
_KEY = "Effect: the average change in the predicted y when the variable rises by “per”."


class Sizes(NamedTuple):
    """For each variable, a step, what it does to y, the rows behind that, and its deviation."""

    per: Array
    effect: Array
    rows: Array
    sd: Array


def effect_sizes(X: Array, weights: Array, index: Array, link: Callable[[Array], Array]) -> Sizes:
    """Return the mean change in the link for a step in each column of X.

    A column with two values steps from one to the other. Any other steps, around each row's own
    value, by the largest of 1, 2 or 5 times a power of ten that is within its standard deviation.
    """
    sd, per, effect = X.std(axis=0), np.zeros(len(weights)), np.zeros(len(weights))
    for j, (x, weight) in enumerate(zip(X.T, weights, strict=True)):
        if np.all((x == x.min()) | (x == x.max())):
            per[j], start = np.ptp(x), x.min() - x
        else:
            steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(sd[j]) - 1e-9)
            per[j] = max(steps[steps <= sd[j]][-1], float(np.all(x == np.round(x))))
            start = -per[j] / 2
        effect[j] = np.mean(link(index + weight * (start + per[j])) - link(index + weight * start))
    return Sizes(per, effect, carrying_rows(X), sd)


def carrying_rows(X: Array) -> Array:
    """Return how many rows carry each column's variation about its median.

    With distances d from the median this is (Σd)² / Σd²: the size of an indicator's smaller class,
    two thirds of the rows for a normal column, and few if a few cells dwarf the rest.
    """
    distance = np.abs(X - np.median(X, axis=0))
    return np.rint(distance.sum(axis=0) ** 2 / (distance**2).sum(axis=0)).astype(int)


def headline(found: int, p: int, n: int, p_value: float) -> str:
    """Say how many variables were selected, and how clear the signal is."""
    count = f"{found} of {p:,} columns" if found else f"None of {p:,} columns"
    return f"{count} selected from {n:,} rows; the test for any signal gives {p_text(p_value)}."


def runners_up(labels: Sequence[Hashable], inclusion: Array) -> str:
    """Name the likeliest of the columns that were left out."""
    pairs = zip(labels, inclusion, strict=True)
    named = [f"{label} ({chance:.2f})" for label, chance in pairs if chance >= 0.05]
    return f"Next likeliest: {', '.join(named)}." if named else "No other column reaches 0.05."


def readable(summary: "DataFrame") -> "DataFrame":
    """Return the leading columns of a summary as text."""
    shown = summary[[]].assign(
        probability=[
            "kept" if row.kept else chance_text(row.inclusion) for row in summary.itertuples()
        ],
        effect=[f"{_figures(effect, '+')}" for effect in summary.effect],
        per=[_figures(step) for step in summary.per],
        rows=[f"{rows:,}" for rows in summary.rows],
    )
    if any(map(len, summary.aliases)):
        shown["or else (probability of any)"] = [
            f"{listed(row.aliases)} ({chance_text(row.with_aliases)})" if row.aliases else ""
            for row in summary.itertuples()
        ]
    return shown.rename_axis(None).rename(index=str)


def chart_labels(summary: "DataFrame") -> list[str]:
    """Label each variable with its aliases and the rows that carry it."""
    return [
        f"{name}{_others(row.aliases)} ({'kept, ' * row.kept}{row.rows:,} rows)"
        for name, row in zip(summary.index, summary.itertuples(), strict=True)
    ]


def as_text(headline: str, table: "DataFrame", note: str) -> str:
    """Lay out a report for a terminal."""
    body = [table.to_string(), _KEY] if len(table) else []
    lines = "\n".join([textwrap.fill(headline, 88), *body, textwrap.fill(note, 88)]).split("\n")
    return "\n".join(map(str.rstrip, lines))


def as_html(headline: str, table: "DataFrame", note: str) -> str:
    """Lay out a report for a notebook."""
    body = f"{table.to_html(border=0)}<p>{_KEY}</p>" if len(table) else ""
    page = f"<p><b>{html.escape(headline)}</b></p>{body}<p>{html.escape(note)}</p>"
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


def _figures(value: float, sign: str = "") -> str:
    return f"{value:{sign},.0f}" if 100 <= abs(value) < 1e9 else f"{value:{sign}.3g}"
