"""Coefficients and cross-validated errors against lambda."""

from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np

from ..table import Array
from .style import COLORS, GREY, axes, lambda_axis, literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def coefficient_curves(
    lambdas: Array, values: Array, labels: list[Hashable], ylabel: str, ax: "Axes | None"
) -> "Axes":
    """Draw each column of values: in colour for those that have labels, and the rest in grey."""
    ax, marker = axes(ax), "o" if len(lambdas) < 3 else ""
    named, rest = np.split(values, [len(labels)], axis=1)
    if rest.size:
        ax.plot(lambdas, rest, color=GREY, lw=0.6, alpha=0.6, marker=marker)
    if labels:
        ax.set_prop_cycle(color=COLORS[:7] * 3, linestyle=["-"] * 7 + ["--"] * 7 + [":"] * 7)
        lines = ax.plot(lambdas, named, marker=marker)
        ax.legend(
            lines,
            list(map(literal, labels)),
            frameon=False,
            loc="upper left",
            bbox_to_anchor=(1, 1),
        )
    return lambda_axis(ax, lambdas, literal(ylabel))


def error_curves(
    lambdas: Array,
    curves: dict[float, Array],
    best: float,
    spread: Array,
    marks: dict[str, int],
    ylabel: str,
    ax: "Axes | None",
) -> "Axes":
    """Draw a curve for each gamma, a band around the best, and a line at each chosen lambda."""
    ax, error = axes(ax), curves[best]
    ax.fill_between(lambdas, error - spread, error + spread, color=GREY, alpha=0.25, lw=0)
    others = iter(COLORS[3:] * len(curves))
    for gamma, curve in curves.items():
        style, color = (".-", COLORS[0]) if gamma == best else ("-", next(others))
        label = f"γ = {gamma:g}" if len(curves) > 1 else None
        ax.plot(lambdas, curve, style, color=color, markersize=4, linewidth=1, label=label)
    for (label, i), color, style in zip(marks.items(), COLORS[1:], ("--", ":"), strict=False):
        ax.axvline(lambdas[i], color=color, linestyle=style, label=label)
    ax.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return lambda_axis(ax, lambdas, ylabel)
