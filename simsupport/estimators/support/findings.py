"""What `diagnose` found, and how it reads in plain words."""

import textwrap
from collections.abc import Hashable
from dataclasses import dataclass, field

import numpy as np

from .report import chance_text, listed, p_text
from .sets import CREDIBLE

LEVEL = 0.05  # the selector's default alpha
FEW_ROWS = 10  # a variable that fewer rows carry is worth checking by eye


@dataclass(frozen=True, repr=False)
class Diagnostics:
    """The result of :func:`diagnose`. What the support leaves undefined is NaN.

    Kept columns are adjusted for, and not judged.

    Attributes
    ----------
    n, p, s : int
        The numbers of rows, of columns that vary, and of selected columns that were not kept.
    linear_p_value : float
        For no correlation between y, as given, and any sparse combination of columns. The LASSO
        on y needs one. This and the next p-value allow for the search over columns.
    signal_p_value : float
        For no signal in the ranks of y, monotone or not.
    enough : bool
        Whether every selected column has a probability of 0.95 or more, and no other is more
        likely in than out.
    weakest, weakest_inclusion : name or position, and float
        The least likely selected column, and its probability.
    stand_ins, missed : list
        The columns that could replace the weakest; and likely ones that were not selected.
    rows_needed : float
        A rough number of rows at which the weakest effect, if it is as large as it looks, would
        stand clear of the noise and of its stand-ins. Effects that were missed do not count.
    turns : bool
        Whether the link is U-shaped or an arch, so that no variable has a direction.
    bent : list
        The variables whose effect is not a straight line within the index.
    far_cells : list of (row, column, value)
        Cells of selected or kept columns that lie far from all the others in their column.
    stray_rows : list
        The rows whose y the model cannot account for, worst first.
    thin : list
        The selected columns that fewer than ten rows carry.
    margin : float
        The irrepresentable margin of the selected signs, in the sample correlations. The LASSO
        needs it positive. Sampling noise lowers it, by about √(2 / n_ps) for independent columns.
    kappa : float
        The same margin for the worst signs: κ of Assumption 2.7.
    n_ps, n_ps_needed : float
        The rescaled sample size, n / (s log(p − s)), and ``rows_needed`` on that scale.
    n_ps_sufficient : float
        The n_ps that Theorem 2.10 asks of the LASSO with this κ, infinite unless κ is positive.
    """

    n: int
    p: int
    s: int
    linear_p_value: float
    signal_p_value: float
    enough: bool = False
    weakest: Hashable = None
    weakest_inclusion: float = np.nan
    stand_ins: list[Hashable] = field(default_factory=list)
    missed: list[Hashable] = field(default_factory=list)
    rows_needed: float = np.nan
    turns: bool = False
    bent: list[Hashable] = field(default_factory=list)
    far_cells: list[tuple[Hashable, Hashable, float]] = field(default_factory=list)
    stray_rows: list[Hashable] = field(default_factory=list)
    thin: list[Hashable] = field(default_factory=list)
    margin: float = np.nan
    kappa: float = np.nan
    n_ps: float = np.nan
    n_ps_needed: float = np.nan
    n_ps_sufficient: float = np.nan

    def __repr__(self) -> str:
        lines = [f"{self.s} of {self.p:,} variables that vary were selected from {self.n:,} rows"]
        findings = {
            "Signal": self._signal(),
            "Certainty": self._certainty(),
            "Shape": self._shape(),
            "Data": self._data(),
            "LASSO": self._lasso(),
        }
        for topic, text in findings.items():
            if text:
                first, rest = f"  {topic:<11}", " " * 13
                lines.append(textwrap.fill(text, 88, initial_indent=first, subsequent_indent=rest))
        return "\n".join(lines)

    def _signal(self) -> str:
        linear, ranks = p_text(self.linear_p_value), p_text(self.signal_p_value)
        if self.linear_p_value <= LEVEL:
            return f"y shows a linear signal ({linear}; in its ranks, {ranks})."
        if self.signal_p_value <= LEVEL and self.turns:
            return f"y shows no linear signal ({linear}), but a curved one ({ranks})."
        if self.signal_p_value <= LEVEL:
            return f"y shows no linear signal ({linear}), but a transform of it does ({ranks})."
        return f"None found, in y ({linear}) or in its ranks ({ranks})."

    def _certainty(self) -> str:
        if self.enough:
            return (
                f"Enough rows: every selected variable has a probability of {CREDIBLE} or more. "
                "Weaker effects may remain unseen."
            )
        text = []
        if self.weakest_inclusion < CREDIBLE:
            chance = chance_text(self.weakest_inclusion)
            text.append(f"Too few rows to be sure: {self.weakest} has probability {chance}.")
            if self.stand_ins:
                text.append(f"{listed(self.stand_ins)} could take its place.")
            if self.rows_needed < 1000 * self.n:
                rows = float(f"{self.rows_needed:.2g}")
                text.append(f"If it is real, about {rows:,.0f} rows would settle it.")
            else:
                text.append("More rows like these would hardly help.")
        if self.missed:
            text.append(f"Not selected, but more likely real than not: {listed(self.missed)}.")
        return " ".join(text)

    def _shape(self) -> str:
        if self.turns:
            return "y falls and rises along the index, so no variable has a direction."
        if not self.bent:
            return "No variable's effect is seen to bend." if self.s else ""
        return (
            f"The effect bends for {listed(self.bent)}, so one sign and one size describe it only "
            "on average."
        )

    def _data(self) -> str:
        text = []
        if self.far_cells:
            cells = [f"row {row}, column {j} ({value:g})" for row, j, value in self.far_cells]
            text.append(f"Far from the rest of its column, so check for a slip: {listed(cells)}.")
        if self.stray_rows:
            rows = f"row{'s' * (len(self.stray_rows) > 1)} {listed(self.stray_rows)}"
            text.append(f"y is far from what the variables predict in {rows}.")
        if self.thin:
            text.append(f"Fewer than {FEW_ROWS} rows carry {listed(self.thin)}.")
        return " ".join(text) or ("No cell or row stands out." if self.s else "")

    def _lasso(self) -> str:
        if np.isnan(self.margin):
            return ""
        if self.margin > 1e-9:
            return f"The LASSO can single out this support (margin {self.margin:.2f})."
        return (
            "Other columns imitate the selected ones, so the LASSO is unlikely to single them "
            f"out (margin {self.margin:.2f})."
        )
