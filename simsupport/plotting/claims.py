"""A claim's measurements beside those of its control."""

import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from .style import COLORS, GREY, axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def claim_figure(claim: Any, control: Any) -> "Figure":
    """Draw two checks side by side, shading what lies beyond their limits."""
    import matplotlib.pyplot as plt

    margins = {"left": 0.11, "right": 0.99, "bottom": 0.28, "top": 0.86, "wspace": 0.08}
    figure, panels = plt.subplots(
        1, 2, figsize=(6.5, 1.45), sharey=True, layout="none", gridspec_kw=margins
    )
    checks = (claim, control)
    for ax, check, color, title in zip(panels, checks, COLORS, ("Claim", "Control"), strict=False):
        _draw(axes(ax), check, color)
        ax.set_title(title, loc="left", color=color, fontsize=9, y=1)
    low, high = panels[0].get_ylim()
    for ax, check in zip(panels, checks, strict=True):
        _shade(ax, check, low if check.at_least else high)
    panels[0].set_ylim(low, high)
    panels[0].set_ylabel(textwrap.fill(claim.measure, 16), fontsize=8)
    return figure


def _draw(ax: "Axes", check: Any, color: str) -> None:
    named = check.x.dtype.kind == "U"
    y = np.maximum(check.y, 1e-17) if "y" in check.log else check.y
    joined = not named and check.measure not in ("error", "absolute z-score")
    ax.plot(_positions(check), y, "o-" if joined else "o", color=color, ms=3, lw=1, zorder=3)
    ax.plot(_positions(check), check.limit, alpha=0)  # keeps the limits in view
    if "x" in check.log:
        ax.set_xscale("log", base=2)
    if "y" in check.log:
        ax.set_yscale("log", base=2 if joined else 10)
        if joined:
            ax.yaxis.set_major_formatter("{x:g}")
    if named:
        ax.set_xticks(_positions(check), list(check.x))
    elif len(check.x) <= 6:
        ax.set_xticks(check.x, [f"{x:.3g}" if x < 1000 else f"{x:,.0f}" for x in check.x])
    elif "x" in check.log:
        ax.xaxis.set_major_formatter("{x:g}")
    ax.minorticks_off()
    ax.tick_params(labelsize=8)
    ax.set_xlabel(check.axis, fontsize=8)


def _shade(ax: "Axes", check: Any, edge: float) -> None:
    """Shade beyond each limit, halfway to the neighbouring measurements."""
    logged = "x" in check.log
    x = np.log(_positions(check)) if logged else _positions(check)
    gaps = np.diff(x) if len(x) > 1 else np.ones(1)
    edges = np.r_[x[0] - gaps[0] / 2, x[1:] - np.diff(x) / 2, x[-1] + gaps[-1] / 2]
    edges = np.exp(edges) if logged else edges
    ax.stairs(check.limit, edges, baseline=edge, fill=True, color=GREY, alpha=0.25, lw=0)
    ax.set_xlim(edges[0], edges[-1])


def _positions(check: Any) -> Any:
    return np.arange(len(check.x)) if check.x.dtype.kind == "U" else check.x
