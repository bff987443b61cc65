"""The charts of a selector: its variables ranked by a score or a probability, and its link."""

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from ..table import Array, check_count
from .style import COLORS, GREY, axes, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KINDS = {
    1: (COLORS[0], "positive"),
    -1: (COLORS[1], "negative"),
    2: (COLORS[2], "no direction"),  # a sign of NaN
    0: (GREY, "left out"),
}


def ranking_chart(
    scores: Array,
    signs: Array,
    cut: float,
    label: Callable[[Array], list[Hashable]],
    runners_up: int,
    ax: "Axes | None",
) -> "Axes":
    """Draw the selected variables, coloured by sign, and then the best of the others."""
    order = np.argsort(-scores, kind="stable")
    rest = order[(signs[order] == 0) & (scores[order] > 0)]
    shown = np.append(order[signs[order] != 0], rest[: check_count(runners_up, "runners_up", 0)])
    ax = _bars(label(shown), scores[shown], signs[shown], ax)
    ax.axvline(cut, color="black", ls="--", lw=1, label=f"cut, {cut:.2f}")
    return _legend_above(ax)


def inclusion_chart(
    labels: Sequence[Hashable],
    alone: Array,
    with_aliases: Array,
    signs: Array,
    level: float,
    ax: "Axes | None",
) -> "Axes":
    """Draw each variable's probability, coloured by sign, and what its aliases add to it."""
    ax = _bars(labels, alone, signs, ax)
    if len(rows := np.flatnonzero(with_aliases > alone + 1e-9)):
        added = with_aliases[rows] - alone[rows]
        ax.barh(rows, added, left=alone[rows], label="aliases", fc="white", ec=GREY, hatch="////")
    ax.axvline(level, color="black", ls="--", lw=1)
    ax.set_xlim(0, 1)
    ax.set_xlabel(f"Probability of being in the support (dashed: {level:g})", loc="right")
    return _legend_above(ax) if len(labels) else ax


def effect_chart(labels: Sequence[Hashable], effects: Array, ax: "Axes | None") -> "Axes":
    """Draw effects from zero, coloured by sign."""
    ax = _bars(labels, np.nan_to_num(effects), np.sign(effects), ax)
    ax.axvline(0, color="black", lw=1)
    ax.locator_params(axis="x", nbins=5)
    return ax


def link_chart(
    bins: Array, link: Callable[[Array], Array], kind: str, intervals: bool, ax: "Axes | None"
) -> "Axes":
    """Draw a link over groups of rows, each an index, a middle, and quartiles or an interval."""
    ax, (index, middle, low, high) = axes(ax), bins.T
    grid = np.linspace(index.min(), index.max(), 200)
    ax.plot(grid, link(grid), color=COLORS[0], lw=2, label=f"fitted {kind}")
    ax.scatter(index, middle, s=16, color="black", zorder=3, label="a group of rows")
    spread = "its 95% interval" if intervals else "its middle half"
    ax.vlines(index, low, high, color=GREY, lw=1, label=spread)
    if kind == "median":
        ax.set_yscale("asinh", linear_width=np.median(np.abs(middle)) or 1.0)
    return _legend_above(ax)


def _bars(labels: Sequence[Hashable], lengths: Array, signs: Array, ax: "Axes | None") -> "Axes":
    if ax is None:
        ax = axes()
        ax.figure.set(figheight=1.4 + 0.22 * len(labels))
    ax = axes(ax)
    for sign, (color, kind) in _KINDS.items():
        if len(rows := np.flatnonzero(np.nan_to_num(signs, nan=2) == sign)):
            ax.barh(rows, lengths[rows], color=color, label=kind)
    ax.set_yticks(range(len(labels)), map(literal, labels))
    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)
    return ax


def _legend_above(ax: "Axes") -> "Axes":
    # Anchored on the right, a wide legend runs over the labels and not off the figure.
    ax.legend(
        frameon=False,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=5,
        columnspacing=1,
        handlelength=1,
    )
    return ax
