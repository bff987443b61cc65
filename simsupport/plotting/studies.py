"""Phase-transition curves and grouped bars from a study's table."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..table import check_choice
from .style import COLORS, MARKERS, axes, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_METRICS = {
    "success": "Exact signed recovery",
    "true_positives": "True positives",
    "false_positives": "False positives",
    "fdr": "False discovery rate",
    "direction_error": "Direction error",
    "seconds": "Seconds per fit",
}


def plot_table(table: pd.DataFrame, kind: str, metric: str, ax: Any) -> "Figure":
    """Draw `Study.plot`."""
    draw = {"curves": _curve, "bars": _bars}[check_choice(kind, "kind", ("curves", "bars"))]
    check_choice(metric, "metric", _METRICS)
    table = _label(table)
    series, mixed = list(table.series.unique()), table.oracle.nunique() > 1
    table = table[table[metric].notna()]
    if table.empty:
        raise ValueError(f"No method has {metric!r}: oracles and failed fits make no selection.")
    x = "n_ps" if table.n_ps.notna().all() else "n"
    panels = list(table.groupby("panel", sort=False))
    figure, targets = _layout(len(panels), ax)

    handles = {}
    for target, (title, panel) in zip(targets, panels, strict=True):
        sizes, present = np.unique(panel[x]), list(panel.series.unique())
        for label, rows in panel.groupby("series", sort=False):
            slot = np.searchsorted(sizes, rows[x]), present.index(label), len(present)
            marked = mixed and rows.oracle.iloc[0]
            handles[label] = draw(target, rows, x, metric, series.index(label), marked, slot)
        if kind == "bars":
            target.set_xticks(range(len(sizes)), [f"{round(size, 1):g}" for size in sizes])
            target.tick_params("x", labelsize="small" if len(sizes) < 13 else "x-small")
        target.set_title(literal(title), fontsize="medium")
        target.set_xlabel(r"$n\,/\,(s\,\log(p-s))$" if x == "n_ps" else "$n$")
        if ax is not None or target.get_subplotspec().is_first_col():
            target.set_ylabel(_METRICS[metric])
        if metric == "success":
            target.set_ylim(-0.02 if kind == "curves" else 0, 1.02)
        elif metric == "seconds":
            target.set_yscale("log")
    legend = list(handles.values()), list(map(literal, handles))
    if ax is None:
        columns = min(len(handles), 3 if len(panels) == 1 else 4)
        figure.legend(*legend, loc="outside lower center", ncols=columns, frameon=False)
    else:
        targets[0].legend(*legend, frameon=False)
    return figure


def _label(table: pd.DataFrame) -> pd.DataFrame:
    """Add the columns ``panel`` and ``series``, which keep different scenarios apart."""
    method = table.method.astype(str) + np.where(table.oracle, " (oracle)", "")
    model = table.link + ", " + table.design
    if table.noise.nunique() > 1:
        model += ", " + table.noise + " noise"
    size = "p = " + table.p.astype(str) + ", s = " + table.s.astype(str)
    alike = table.scenario.groupby([model, size]).transform("nunique") > 1
    model += np.where(alike, " #" + table.scenario.astype(str), "")
    if table.method.nunique() == 1 and size.nunique() > 1:
        return table.assign(panel=method + "\n" + model, series=size)
    return table.assign(panel=model + "\n" + size, series=method)


def _layout(count: int, ax: Any) -> tuple[Any, list[Any]]:
    if ax is not None:
        if len(given := list(np.ravel(ax))) != count:
            raise ValueError(f"The plot has {count} panels but ax holds {len(given)}.")
        return given[0].figure, [axes(target) for target in given]
    if count == 1:
        return (target := axes()).figure, [target]
    import matplotlib.pyplot as plt

    columns = {2: 2, 3: 3, 4: 2, 5: 3, 6: 3, 9: 3}.get(count, 4)
    rows = math.ceil(count / columns)
    size = 3.8 * columns, 2.9 * rows + 0.5
    figure, grid = plt.subplots(rows, columns, figsize=size, sharey=True, layout="constrained")
    for spare in grid.flat[count:]:
        spare.remove()
    return figure, [axes(target) for target in grid.flat[:count]]


def _curve(
    ax: "Axes", rows: pd.DataFrame, x: str, metric: str, style: int, marked: bool, slot: Any
) -> Any:
    color, marker = COLORS[style % len(COLORS)], MARKERS[style % len(MARKERS)]
    if metric == "success" and len(rows) > 1:
        ax.fill_between(rows[x], rows.ci_low, rows.ci_high, color=color, alpha=0.15, linewidth=0)
    elif metric == "success":
        ax.vlines(rows[x], rows.ci_low, rows.ci_high, color=color)
    line = "--" if marked else "-"
    return ax.plot(rows[x], rows[metric], line, color=color, marker=marker, markersize=4)[0]


def _bars(
    ax: "Axes", rows: pd.DataFrame, x: str, metric: str, style: int, marked: bool, slot: Any
) -> Any:
    groups, place, places = slot
    width = 0.8 / places
    centers = groups - 0.4 + width * (place + 0.5)
    look: dict[str, Any] = {"color": COLORS[style % len(COLORS)], "edgecolor": "white"}
    bars = ax.bar(centers, rows[metric], width, hatch="///" * int(marked), linewidth=0, **look)
    if metric == "success":
        ax.vlines(centers, rows.ci_low, rows.ci_high, color="black", linewidth=0.8)
    return bars
