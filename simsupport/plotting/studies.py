"""A study's metric in panels of curves or grouped bars, sized for a journal's page."""

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from .style import COLORS, MARKERS, axes, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_PAGE = 6.5  # inches of text across a page, so that type is printed at its own size
_SYMBOLS = {
    "n_ps": r"$n\,/\,(s\,\log(p-s))$",
    "n": "$n$",
    "p": "$p$",
    "s": "$s$",
    "rho": r"$\rho$",
    "noise_sd": "Standard deviation of the noise",
}


class Axis(NamedTuple):
    """A label, the limits to show in full, and whether the scale is logarithmic."""

    label: str
    limits: tuple[float, float] | None = None
    log: bool = False


def plot_panels(points: pd.DataFrame, kind: str, x: Axis, y: Axis, ax: Any) -> "Figure":
    """Draw points at ``x`` and ``y``, with intervals from ``low`` to ``high``.

    Each also has a ``panel``, a ``series``, that series' ``style`` number, and whether it is an
    ``oracle``. A series whose x is missing is drawn at every x of its panel.
    """
    series, mixed = list(points.series.unique()), points.oracle.nunique() > 1
    panels = list(points.groupby("panel", sort=False))
    figure, targets = _layout(len(panels), len(series), ax)
    handles = {}
    for target, (title, panel) in zip(targets, panels, strict=True):
        places, present = panel.x.dropna().drop_duplicates(), list(panel.series.unique())
        places = pd.Index(places.sort_values() if places.dtype.kind in "if" else places)
        for label, rows in panel.groupby("series", sort=False):
            style = rows["style"].iloc[0]
            color = COLORS[style % len(COLORS)]
            marker = MARKERS[style % len(MARKERS)]
            if rows.x.isna().all():
                rows, marker = rows.iloc[[0] * len(places)].assign(x=places), ""
            marked = bool(mixed and rows.oracle.any())
            if kind == "bars":
                offset = (present.index(label) + 0.5) / len(present) - 0.5
                centers = places.get_indexer(rows.x) + 0.8 * offset
                handles[label] = _bars(target, rows, centers, 0.8 / len(present), color, marked)
            else:
                handles[label] = _curve(target, rows.sort_values("x"), color, marker, marked)
        if kind == "bars":
            ticks = [f"{each:.4g}" if isinstance(each, float) else literal(each) for each in places]
            target.set_xticks(range(len(places)), ticks)
        elif x.log:
            target.set_xscale("symlog", linthresh=1, linscale=0.3)
            marks = (0, 1, 2, 5, 10, 20, 50) if places.max() < 100 else (0, 1, 10, 100, 1000)
            target.set_xticks([mark for mark in marks if mark <= places.max()])
            target.xaxis.set_major_formatter("{x:g}")
        target.set_title(literal(title), fontsize=9, wrap=True)
        _decorate(target, x, y, kind, ax is not None or target.get_subplotspec().is_first_col())
    labels = [label for label in series if label in handles]
    legend = [handles[label] for label in labels], list(map(literal, labels))
    if ax is None:
        fitting = int(figure.get_figwidth() / (0.6 + 0.065 * max(map(len, labels))))
        columns = math.ceil(len(labels) / math.ceil(len(labels) / max(fitting, 1)))
        figure.legend(*legend, loc="outside lower center", ncols=columns, frameon=False, fontsize=8)
    else:
        targets[0].legend(*legend, frameon=False, fontsize=8)
    return figure


def _decorate(ax: "Axes", x: Axis, y: Axis, kind: str, first: bool) -> None:
    ax.tick_params(labelsize=8)
    ax.set_xlabel(_SYMBOLS.get(x.label, literal(x.label)), fontsize=9)
    if first:
        ax.set_ylabel(literal(y.label), fontsize=9)
    if y.limits:
        ax.set_ylim(y.limits[0] - 0.03 * (kind == "curves"), y.limits[1] + 0.03)
    if y.log:
        ax.set_yscale("log", nonpositive="mask")


def _layout(count: int, series: int, ax: Any) -> tuple[Any, list[Any]]:
    if ax is not None:
        if len(given := list(np.ravel(ax))) != count:
            raise ValueError(f"The plot has {count} panels but ax holds {len(given)}.")
        return given[0].figure, [axes(target) for target in given]
    import matplotlib.pyplot as plt

    columns = {1: 1, 2: 2, 3: 3, 4: 2, 5: 3, 6: 3, 9: 3}.get(count, 4)
    rows, width = math.ceil(count / columns), _PAGE if count > 1 else 4.5
    size = width, rows * (0.5 + max(0.55 * width / columns, 1.6)) + 0.2 * math.ceil(series / 3)
    options: dict[str, Any] = {"sharey": True, "squeeze": False, "layout": "constrained"}
    figure, grid = plt.subplots(rows, columns, figsize=size, **options)
    for spare in grid.flat[count:]:
        spare.remove()
    return figure, [axes(target) for target in grid.flat[:count]]


def _curve(ax: "Axes", rows: pd.DataFrame, color: str, marker: str, marked: bool) -> Any:
    if len(rows) > 1:
        ax.fill_between(rows.x, rows.low, rows.high, color=color, alpha=0.13, linewidth=0)
    else:
        ax.vlines(rows.x, rows.low, rows.high, color=color, linewidth=1.2)
    line = "" if len(rows) == 1 and marker else "--" if marked else "-"
    look: dict[str, Any] = {"linestyle": line, "linewidth": 1.2, "markersize": 4}
    return ax.plot(rows.x, rows.y, color=color, marker=marker, **look)[0]


def _bars(
    ax: "Axes", rows: pd.DataFrame, centers: Any, width: float, color: str, marked: bool
) -> Any:
    look: dict[str, Any] = {"color": color, "edgecolor": "white", "linewidth": 0}
    bars = ax.bar(centers, rows.y, width, hatch="///" * marked, **look)
    ax.vlines(centers, rows.low, rows.high, color="black", linewidth=0.8)
    return bars
