"""The look of the paper's figures."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .style import COLORS, GREY, MARKERS, axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

WIDTH, PHONE_WIDTH = 6.5, 3.7  # inches
N_PS = r"$n_{p,s}$"
SUCCESS = "Signed support recovery"

# A method has one colour in every figure. The paper's LASSO goes by several names.
METHODS = dict.fromkeys(["LASSO", "Y itself", "Squared, no intercept"], COLORS[0]) | {
    "SSIR": COLORS[1],
    "glmnet": COLORS[2],
    "No whitening": COLORS[4],
    "Squared, centred": COLORS[5],
    "Logistic": "#AA3377",
    "SCAD": "#999933",
    "Ranks": "#EE6677",
    "Normal scores": "#44AA99",
    "E(Z given Y)": "#332288",
    "Learned": "#997700",
    "CV, authors' grid": "#882255",
    "CV, glmnet's grid": COLORS[3],
    "Stability": "#555555",
    "SupportSelector": "#117733",
}
# A curve that runs along another is dashed, with open markers, so that both show.
ON_TOP, DASHED = ("Logistic", "Learned"), {"ls": (0, (2, 3)), "mfc": "none", "ms": 6}
# For curves that differ in p and not in method, from the least p to the greatest.
ORDERED = ("#F6A04D", "#D8456C", "#8C2981", "#3B0F70", "#000000")

STYLE: dict[Any, Any] = {
    "figure.figsize": (WIDTH, 4.0),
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


def page() -> tuple[float, bool]:
    """Return the width of a figure, from matplotlib's settings, and whether panels must stack."""
    import matplotlib

    width = matplotlib.rcParams["figure.figsize"][0]
    return width, width <= PHONE_WIDTH


def panels(
    titles: Sequence[str], columns: int, height: float, **shared: Any
) -> tuple["Figure", list["Axes"]]:
    """Return a figure as wide as the page, with a titled panel for each title."""
    import matplotlib.pyplot as plt

    width, stacked = page()
    if stacked and columns > 1:
        rows, columns = len(titles) // columns, 1
        height = 0.7 + len(titles) * min(height / rows, 1.9)
        shared.pop("width_ratios", None)
    shape, size = (len(titles) // columns, columns), (width, height)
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
        if ax.get_subplotspec().is_last_row():  # type: ignore[union-attr]
            ax.set_xlabel(N_PS)
    figure.supylabel(SUCCESS)
    return figure, grid


def curves(
    ax: "Axes", rows: pd.DataFrame, by: str, ordered: bool = False, dots: bool = True
) -> None:
    """Draw a curve with its interval for each method, or each value of an ordered column."""
    for i, (key, curve) in enumerate(rows.groupby(by, sort=False)):
        x, color = curve["n_ps"], ORDERED[i] if ordered else METHODS[str(key)]
        ax.fill_between(x, curve["ci_low"], curve["ci_high"], color=color, alpha=0.14, lw=0)
        look: dict[str, Any] = {"color": color, "marker": MARKERS[i] * dots, "ms": 3}
        look |= DASHED if key in ON_TOP else {}
        ax.plot(x, curve["success"], label=str(key), **look)


def finish(figure: "Figure") -> "Figure":
    """Take a figure away from pyplot, or a notebook would show it twice."""
    import matplotlib.pyplot as plt

    plt.close(figure)
    return figure


def legend(figure: "Figure", handles: Iterable[Any] | None = None) -> "Figure":
    """Put one legend above the panels, by default that of the first, and finish the figure."""
    shown = figure.axes[0].get_legend_handles_labels()[0] if handles is None else list(handles)
    columns = 2 if page()[1] else len(shown)
    figure.legend(handles=shown, loc="outside upper center", ncols=columns, columnspacing=1.4)
    return finish(figure)


def one_panel(draw: Callable[["Axes"], Any], ylabel: str) -> "Figure":
    """Let a plotting method fill a figure as wide as the page."""
    figure, (ax,) = panels([""], 1, 2.5)
    draw(ax)
    ax.set_ylabel(ylabel)
    return finish(figure)


def curve_figure(rows: pd.DataFrame, titles: Sequence[str], ordered: bool = False) -> "Figure":
    """Draw a panel for each scenario and a curve for each method."""
    figure, grid = success_panels(titles, len(titles), 2.6)
    for ax, (_, panel) in zip(grid, rows.groupby("scenario"), strict=True):
        curves(ax, panel, "method", ordered)
        ax.locator_params(axis="x", integer=True, steps=[1, 2, 5, 10])
    return legend(figure)


def published_curves(
    cells: pd.DataFrame, titles: Mapping[str, str], zoom: float | None
) -> "Figure":
    """Draw Figure 1 or 2: our curves as lines, and the published rates as open markers.

    Sample sizes beyond ``zoom`` are squeezed into a shaded strip.
    """
    from matplotlib.lines import Line2D

    figure, grid = success_panels(list(titles.values()), 2, 4.25)
    for ax, link in zip(grid, titles, strict=True):
        panel, handles = cells[cells["link"] == link], []
        if zoom:
            panel = panel.assign(n_ps=np.minimum(panel["n_ps"], zoom + (panel["n_ps"] - zoom) / 8))
            end = panel["n_ps"].max()
            ax.axvspan(zoom, end + 0.3, color="0.95", lw=0)
            ticks = [1, *range(2, int(zoom) + 1, 2)]
            ax.set_xticks([*ticks, end], [*map(str, ticks), f"{cells['n_ps'].max():g}"])
            ax.set_xlim(0.7, end + 0.3)
        curves(ax, panel, "p", ordered=True, dots=False)
        for (p, rows), color, marker in zip(panel.groupby("p"), ORDERED, MARKERS, strict=False):
            look: dict[str, Any] = {"color": color, "marker": marker, "ms": 4, "mfc": "none"}
            ax.plot(rows["n_ps"], rows["published"], linestyle="", **look)
            handles.append(Line2D([], [], label=f"$p$ = {p}", **look))
    return legend(figure, handles)


def three_routes(cells: pd.DataFrame, titles: Mapping[str, str]) -> "Figure":
    """Draw the columns ``exact``, ``glmnet`` and ``published``, by link, design, p and n_ps."""
    designs = cells["design"].unique()
    names = [f"{title}, {design.capitalize()}" for title in titles.values() for design in designs]
    figure, grid = panels(names, 2, 6.0, sharey=True, width_ratios=[1, 2.4])
    for ax, (link, design) in zip(grid, product(titles, designs), strict=True):
        panel, start, middles = cells[(cells["link"] == link) & (cells["design"] == design)], 0, {}
        for p, rows in panel.sort_values("n_ps").groupby("p"):
            x = start + np.arange(len(rows))
            handles = [
                *ax.plot(x, rows["exact"], "_-", color=METHODS["LASSO"], ms=6, label="Exact"),
                *ax.plot(x, rows["glmnet"], "o", color=METHODS["glmnet"], ms=3, label="glmnet"),
                *ax.plot(x, rows["published"], "kD", mfc="none", ms=3.6, label="Published"),
            ]
            middles[f"{p}"], start = x.mean(), x[-1] + 2
            ax.axvline(start - 1, color="0.88", lw=0.6)
        ax.set_xticks(list(middles.values()), list(middles))
        ax.set(xlim=(-1, start - 1), ylim=(-0.04, 1.05), yticks=[0, 0.5, 1])
    figure.supxlabel(f"$p$, and within each $p$ the values of {N_PS} in rising order")
    figure.supylabel(SUCCESS)
    return legend(figure, handles)


def published_bars(cells: pd.DataFrame) -> "Figure":
    """Draw one of Figures 3 to 6: our bars and the published heights.

    Bars with fewer replicates than the rest are pale, and have no interval.
    """
    dimensions, sizes = cells["p"].unique(), np.unique(cells["n_ps"])
    layout = (2, 3.5) if len(sizes) < 15 else (1, 6.8)
    figure, grid = success_panels([f"$p$ = {p}" for p in sorted(dimensions)], *layout)
    for ax, (_, panel) in zip(grid, cells.groupby("p"), strict=True):
        handles: list[Any] = []
        for (method, rows), shift in zip(panel.groupby("method"), (-0.2, 0.2), strict=True):
            x, color = np.searchsorted(sizes, rows["n_ps"]) + shift, METHODS[str(method)]
            handles.append(ax.bar(x, rows["success"], 0.4, color=color, label=f"{method}, ours"))
            full = (rows["replicates"] == cells["replicates"].max()).to_numpy()
            ax.bar(x[~full], rows["success"][~full], 0.4, color="white", alpha=0.45)
            ax.vlines(x[full], rows["ci_low"][full], rows["ci_high"][full], "black", linewidth=0.6)
            marks = ax.plot(x, rows["published"], "kD", mfc="white", ms=3.6, clip_on=False)
        marks[0].set_label("Published")
        ax.set_xticks(range(len(sizes)), [f"{size:g}" for size in sizes])
        ax.set(xlim=(-0.6, len(sizes) - 0.4), ylim=(0, 1.05))
    return legend(figure, handles + marks)


def against_published(methods: Mapping[str, tuple[str, pd.DataFrame]]) -> "Figure":
    """Draw each method's rates against the published ones, in a panel with the given title."""
    figure, grid = panels([title for title, _ in methods.values()], len(methods), 3.0, sharey=True)
    for ax, (method, (_, cells)) in zip(grid, methods.items(), strict=True):
        ax.plot([0, 1], [0, 1], color=GREY, lw=0.8)
        ax.plot(cells["published"], cells["success"], "o", color=METHODS[method], ms=3.5)
        ax.set_xlabel("Published rate of SSIR")
    figure.supylabel("Our rate")
    return finish(figure)


def floor_figure(floors: pd.DataFrame, levels: pd.DataFrame, titles: Sequence[str]) -> "Figure":
    """Draw success against the column ``floor``, with a level line for each other method."""
    figure, grid = success_panels(titles, len(titles), 2.6)
    color = METHODS["CV, authors' grid"]
    for ax, (scenario, rows) in zip(grid, floors.groupby("scenario"), strict=True):
        ax.fill_between(
            rows["floor"], rows["ci_low"], rows["ci_high"], color=color, alpha=0.14, lw=0
        )
        ax.plot(rows["floor"], rows["success"], "o-", color=color, ms=3, label="CV, fixed floor")
        for row in levels[levels["scenario"] == scenario].itertuples():
            ax.axhline(row.success, color=METHODS[row.method], linestyle="--", label=row.method)
        ax.set(xscale="log", xlabel="Floor $c$")
        ax.set_xticks([0.5, 1, 2, 4, 8], ["0.5", "1", "2", "4", "8"])
        ax.minorticks_off()
    return legend(figure)


def transform_figure(
    points: pd.DataFrame, prediction: tuple[Any, Any], rows: pd.DataFrame, title: str
) -> "Figure":
    """Draw each method's midpoints against ``ratio``, and beside them the curves of ``rows``."""
    figure, (left, right) = panels(["The four models", title], 2, 2.9)
    left.plot(*prediction, "--", color=GREY, label="Linear model")
    for (name, own), marker in zip(points.groupby("method", sort=False), MARKERS, strict=False):
        left.plot(own["ratio"], own["n_ps"], marker, color=METHODS[str(name)], markersize=4)
    left.set(xlabel=r"$\xi^2/c_0^2$", ylabel=f"{N_PS} for 50% success")
    curves(right, rows, "method")
    right.set(xlabel=N_PS, ylabel=SUCCESS, xscale="log")
    right.set_xticks(sizes := rows["n_ps"].unique(), [f"{size:g}" for size in sizes])
    right.minorticks_off()
    return legend(figure, [*right.lines, left.lines[0]])
