"""A claim's measurements beside those of its control."""

import re
import textwrap
from typing import TYPE_CHECKING, Any

import numpy as np

from .figures import page
from .style import GREY, axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def claim_figure(claim: Any, control: Any) -> "Figure":
    """Draw two checks side by side, or stacked on a narrow page, shading beyond their limits."""
    import matplotlib.pyplot as plt

    width, stacked = page()
    panel, below = 0.89, 0.78 if _crowded(claim) else 0.42  # inches
    height = (1 + stacked) * (panel + 0.21 + below)
    margins = {"left": 0.72 / width, "right": 0.98, "bottom": below / height}
    margins |= {"top": 1 - 0.21 / height, "wspace": 0.08, "hspace": (below + 0.21) / panel}
    shape, size = (2, 1) if stacked else (1, 2), (width, height)
    figure, panels = plt.subplots(
        *shape, figsize=size, sharey=True, layout="none", gridspec_kw=margins
    )
    checks = (claim, control)
    for ax, check, title in zip(panels, checks, ("Claim", "Control"), strict=True):
        _draw(axes(ax), check)
        ax.set_title(title, loc="left", fontsize=9, y=1)
    low, high = panels[0].get_ylim()
    for ax, check in zip(panels, checks, strict=True):
        _shade(ax, check, low if check.at_least else high)
    panels[0].set_ylim(low, high)
    for ax in panels[: 1 + stacked]:
        ax.set_ylabel(textwrap.fill(claim.measure, 16), fontsize=8)
    return figure


def _draw(ax: "Axes", check: Any) -> None:
    named = check.x.dtype.kind == "U"
    y = np.maximum(check.y, 1e-17) if "y" in check.log else check.y
    joined = not named and check.measure not in ("error", "absolute z-score")
    ax.plot(_positions(check), y, "o-" if joined else "o", color="black", ms=3, lw=1, zorder=3)
    ax.plot(_positions(check), check.limit, alpha=0)  # keeps the limits in view
    if "x" in check.log:
        ax.set_xscale("log", base=2)
    if "y" in check.log:
        ax.set_yscale("log", base=2 if joined else 10)
        if joined:
            ax.yaxis.set_major_formatter("{x:g}")
    if named:
        slant: dict[str, Any] = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
        ax.set_xticks(_positions(check), list(check.x), **slant if _crowded(check) else {})
    elif len(check.x) <= 6:
        labels = (f"{x:.3g}" if x < 1000 else f"{x:,.0f}" for x in check.x)
        ax.set_xticks(check.x, [label.replace("-", "−") for label in labels])
    elif "x" in check.log:
        ax.xaxis.set_major_formatter("{x:g}")
    ax.minorticks_off()
    ax.tick_params(labelsize=8)
    ax.set_xlabel(re.sub(r"\b[nps]$", r"$\g<0>$", check.axis), fontsize=8)


def _shade(ax: "Axes", check: Any, edge: float) -> None:
    """Shade beyond each limit, halfway to the neighbouring measurements."""
    logged = "x" in check.log
    x = np.log(_positions(check)) if logged else _positions(check)
    gaps = np.diff(x) if len(x) > 1 else np.ones(1)
    edges = np.r_[x[0] - gaps[0] / 2, x[1:] - np.diff(x) / 2, x[-1] + gaps[-1] / 2]
    edges = np.exp(edges) if logged else edges
    ax.stairs(check.limit, edges, baseline=edge, fill=True, color=GREY, alpha=0.25, lw=0)
    ax.set_xlim(edges[0], edges[-1])


def _crowded(check: Any) -> bool:
    return check.x.dtype.kind == "U" and sum(map(len, check.x)) > 36


def _positions(check: Any) -> Any:
    return np.arange(len(check.x)) if check.x.dtype.kind == "U" else check.x
