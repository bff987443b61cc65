"""The look of the paper's figures."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .style import COLORS, MARKERS, axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WIDTH = 6.5
N_PS = r"$n_{p,s}$"
SUCCESS = "Signed support recovery"

STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "mathtext.fontset": "stix",
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.labelsize": 9.5,
    "axes.linewidth": 0.6,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "figure.labelsize": 9.5,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markeredgewidth": 0.7,
}


def panels(
    titles: Sequence[str], columns: int, height: float, **shared: Any
) -> tuple["Figure", list["Axes"]]:
    """Return a figure as wide as the page, with a titled panel for each title."""
    import matplotlib.pyplot as plt

    shape, size = (len(titles) // columns, columns), (WIDTH, height)
    figure, grid = plt.subplots(*shape, figsize=size, layout="constrained", squeeze=False, **shared)
    for ax, title in zip(grid.flat, titles, strict=True):
        axes(ax).set_title(title)
    return figure, list(grid.flat)


def success_panels(
    titles: Sequence[str], columns: int, height: float
) -> tuple["Figure", list["Axes"]]:
    """Return `panels` for success rates against the rescaled sample size."""
    figure, grid = panels(titles, columns, height, sharey=True)
    for ax in grid:
        ax.set(ylim=(-0.03, 1.04), yticks=[0, 0.5, 1], axisbelow=True)
        ax.grid(axis="y", color="0.92", linewidth=0.6)
    for ax in grid[-columns:]:
        ax.set_xlabel(N_PS)
    figure.supylabel(SUCCESS)
    return figure, grid


def curves(ax: "Axes", rows: pd.DataFrame, by: str, dots: bool = True) -> None:
    """Draw a curve with its interval for each value of a column."""
    for (key, curve), color, marker in zip(
        rows.groupby(by, sort=False), COLORS, MARKERS, strict=False
    ):
        x = curve["n_ps"]
        ax.fill_between(x, curve["ci_low"], curve["ci_high"], color=color, alpha=0.16, lw=0)
        look: dict[str, Any] = {"color": color, "marker": marker if dots else "", "markersize": 3}
        ax.plot(x, curve["success"], label=str(key), **look)


def finish(figure: "Figure") -> "Figure":
    """Take a figure away from pyplot, or a notebook would show it twice."""
    import matplotlib.pyplot as plt

    plt.close(figure)
    return figure


def legend(figure: "Figure", handles: Iterable[Any] | None = None) -> "Figure":
    """Put one legend above the panels, by default that of the first, and finish the figure."""
    shown = figure.axes[0].get_legend_handles_labels()[0] if handles is None else list(handles)
    figure.legend(handles=shown, loc="outside upper center", ncols=len(shown), columnspacing=1.4)
    return finish(figure)


def curve_figure(rows: pd.DataFrame, titles: Sequence[str]) -> "Figure":
    """Draw a panel for each scenario and a curve for each method."""
    figure, grid = success_panels(titles, len(titles), 2.6)
    for ax, (_, panel) in zip(grid, rows.groupby("scenario"), strict=True):
        curves(ax, panel, "method")
    return legend(figure)


def published_curves(cells: pd.DataFrame, titles: dict[str, str]) -> "Figure":
    """Draw Figure 1 or 2: our curves as lines, and the published rates as open markers."""
    from matplotlib.lines import Line2D

    figure, grid = success_panels(list(titles.values()), 2, 4.7)
    for ax, link in zip(grid, titles, strict=True):
        panel = cells[cells["link"] == link]
        curves(ax, panel, "p", dots=False)
        handles = []
        for (p, rows), color, marker in zip(panel.groupby("p"), COLORS, MARKERS, strict=False):
            look: dict[str, Any] = {"color": color, "marker": marker, "ms": 3.8, "mfc": "none"}
            ax.plot(rows["n_ps"], rows["published"], linestyle="", **look)
            handles.append(Line2D([], [], label=f"$p$ = {p}", **look))
        ax.set_xscale("function", functions=(lambda x: np.sqrt(np.abs(x)), np.square))
        ax.set(xlim=(0.8, 31.5), xticks=[1, 2, 4, 6, 8, 12, 16, 20, 24, 30])
    return legend(figure, handles)


def published_bars(cells: pd.DataFrame) -> "Figure":
    """Draw one of Figures 3 to 6: each of our bars, with the published one pale beside it."""
    dimensions, sizes = cells["p"].unique(), np.unique(cells["n_ps"])
    layout = (2, 3.5) if len(sizes) < 10 else (1, 4.4)
    figure, grid = success_panels([f"$p$ = {p}" for p in dimensions], *layout)
    for ax, p in zip(grid, dimensions, strict=True):
        methods = cells[cells["p"] == p].groupby("method")
        for (method, rows), color, shift in zip(methods, COLORS, (-0.31, 0.11), strict=False):
            x = np.searchsorted(sizes, rows["n_ps"]) + shift
            ax.bar(x, rows["success"], 0.2, color=color, label=f"{method}, ours")
            ax.bar(
                x + 0.2,
                rows["published"],
                0.2,
                color=color,
                alpha=0.35,
                label=f"{method}, published",
            )
            ax.vlines(x, rows["ci_low"], rows["ci_high"], color="black", linewidth=0.6)
        ax.set_xticks(range(len(sizes)), [f"{size:g}" for size in sizes])
        ax.set(xlim=(-0.6, len(sizes) - 0.4), ylim=(0, 1.04))
    return legend(figure)
