"""What every plot shares: colours, plain axes, and labels shown as typed."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ..table import Array

# Okabe and Ito's colour-blind safe palette, with the pale yellow last.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
GREY = "#8C8C8C"


def axes(ax: "Axes | None" = None) -> "Axes":
    """Return the given axes, or new ones, without the top and right frame."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=(6.4, 4.0), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def lambda_axis(ax: "Axes", lambdas: "Array", ylabel: str) -> "Axes":
    """Let lambda fall from left to right on a log scale, which turns linear to reach a zero."""
    if min(lambdas) > 0:
        ax.set_xscale("log")
    else:
        ax.set_xscale("symlog", linthresh=min((lam for lam in lambdas if lam), default=1.0))
    ax.set(xlabel="λ", ylabel=ylabel)
    ax.xaxis.set_inverted(True)
    return ax


def literal(label: object) -> str:
    """Escape a user's label so that matplotlib does not read it as mathematics.

    Pass legend labels explicitly, as ``legend(handles, labels)``: matplotlib hides an artist's
    own label if it starts with an underscore.
    """
    return str(label).replace("$", r"\$")
