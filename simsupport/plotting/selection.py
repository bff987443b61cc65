"""The bar chart of variables ranked by a score, against the cut that they had to pass."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

import numpy as np

from ..table import Array, check_count
from .style import COLORS, GREY, axes, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_KINDS = (1, COLORS[0], "positive"), (-1, COLORS[1], "negative"), (0, GREY, "left out")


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
    if ax is None:
        ax = axes()
        ax.figure.set(figheight=1.4 + 0.22 * len(shown))
    ax = axes(ax)
    for sign, color, kind in _KINDS:
        if len(rows := np.flatnonzero(signs[shown] == sign)):
            ax.barh(rows, scores[shown[rows]], color=color, label=kind)
    ax.axvline(cut, color="black", ls="--", lw=1, label=f"cut, {cut:.2f}")
    ax.set_yticks(range(len(shown)), map(literal, label(shown)))
    ax.set_ylim(max(len(shown), 1) - 0.4, -0.6)
    ax.legend(frameon=False, loc="lower left", bbox_to_anchor=(0, 1), ncols=4, columnspacing=1)
    return ax
