"""How far a selected support can be trusted, and where the data depart from the model."""

import textwrap
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import ndtri
from sklearn.utils.validation import check_is_fitted

from ... import theory
from ...table import Array, Names, check_column_order, check_vector, check_xy, label, require_memory
from ...table.names import is_pandas
from ..answers import read_answer
from .design import Design, dense
from .likelihood import HUBER
from .model import Model, Working
from .posterior import Regression
from .report import carrying_rows, chance_text, listed, p_text
from .search import Fit, Search, independent, leads
from .selector import SupportSelector
from .sets import CREDIBLE
from .signal import signal_p_value

_LEVEL = 0.05
_FEW_ROWS = 10  # a variable that fewer rows carry is worth checking by eye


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
        lines = [f"{self.s} of {self.p:,} variables selected from {self.n:,} rows"]
        findings = {
            "Signal": self._signal(),
            "Certainty": self._certainty(),
            "Shape": self._shape(),
            "Data": self._data(),
            "LASSO": self._lasso(),
        }
        for topic, text in findings.items():
            if text:
                indents = {"initial_indent": f"  {topic:<11}", "subsequent_indent": " " * 13}
                lines.append(textwrap.TextWrapper(88, **indents).fill(text))  # type: ignore[arg-type]
        return "\n".join(lines)

    def _signal(self) -> str:
        linear, ranks = p_text(self.linear_p_value), p_text(self.signal_p_value)
        if self.linear_p_value <= _LEVEL:
            return f"y shows a linear signal ({linear})."
        if self.signal_p_value <= _LEVEL:
            return f"y shows no linear signal ({linear}), but a transform of it does ({ranks})."
        return f"None found, in y ({linear}) or in its ranks ({ranks})."

    def _certainty(self) -> str:
        if self.enough:
            return f"Enough rows: every selected variable has a probability of {CREDIBLE} or more."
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
        if not self.bent:
            return "No variable's effect is seen to bend." if self.s else ""
        return (
            f"The effect bends for {listed(self.bent)}, so one sign and one size describe it only "
            "on average. A transform of the column may predict better."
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
            text.append(f"Fewer than {_FEW_ROWS} rows carry {listed(self.thin)}.")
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


def diagnose(fit: Any, X: Any, y: Any) -> Diagnostics:
    """Check a selected support against the data it came from.

    The probabilities are those of :class:`SupportSelector` on X and y, whatever made the fit.

    Parameters
    ----------
    fit : fitted estimator, Pipeline or array-like of shape (p,)
        Anything with ``signs_`` or ``coef_``, or the signs or coefficients themselves. A Pipeline
        with a `SupportSelector` in it is judged on the table that the selector saw.
    X : array, data frame or sparse matrix of shape (n, p)
    y : array-like of shape (n,)

    Returns
    -------
    Diagnostics
        It prints as a short report. Rows go by their pandas labels, or else by position.

    Examples
    --------
    >>> X = np.random.default_rng(0).standard_normal((200, 50))
    >>> diagnose([1, -1] + [0] * 48, X, X[:, 0] - X[:, 1]).enough
    True
    """
    row_names = list(X.index) if is_pandas(X) else None
    fit, X, step_names = _selector_step(fit, X)
    X, y, names = check_xy(X, y)
    if y.min() == y.max():
        raise ValueError("y is constant, so no variable can explain it.")
    design, signs = Design(X), _signs(fit, names, X.shape[1])
    names, own = names or step_names, isinstance(fit, SupportSelector)
    kept = fit._kept if own else np.empty(0, dtype=np.intp)
    selected = np.setdiff1d(np.flatnonzero(signs), kept)
    if len(selected) > max(design.n - 3, 0):
        raise ValueError(
            f"A support of {len(selected)} variables cannot be checked on {len(y)} rows."
        )
    search = Search(design, y, kept)
    result = search.run(fit.alpha if own else _LEVEL)
    members = np.r_[kept, selected]
    varying = members[design.usable[members]]
    thin = varying[carrying_rows(dense(design.raw(varying))) < _FEW_ROWS]
    return Diagnostics(
        design.n,
        int(design.usable.sum()),
        len(selected),
        _linear_p_value(search, result, y),
        result.p_value,
        bent=label(result.model.bent, names),
        far_cells=_far_cells(design, members, row_names, names),
        stray_rows=label(_stray_rows(result.model), row_names),
        thin=label(np.setdiff1d(selected, np.setdiff1d(varying, thin)), names),
        **_with_theory(design, signs, kept, _certainty(design, result, selected, names)),
    )


def _selector_step(fit: Any, X: Any) -> tuple[Any, Any, Names]:
    """Return a Pipeline's selector with its input and that input's names; else what was given."""
    fit = getattr(fit, "best_estimator_", fit)
    for place, (_, step) in enumerate(getattr(fit, "steps", ())):
        if isinstance(step, SupportSelector):
            if place == 0:
                return step, X, None
            before = fit[:place]
            named = hasattr(X, "columns") and all(
                hasattr(each, "get_feature_names_out") for _, each in before.steps
            )
            return (
                step,
                before.transform(X),
                list(before.get_feature_names_out()) if named else None,
            )
    return fit, X, None


def _signs(fit: Any, names: Names, p: int) -> Array:
    if not hasattr(fit, "fit"):
        check_column_order(getattr(fit, "index", None), names, "fit")
        return np.sign(check_vector(fit, "fit", p, "column"))
    check_is_fitted(fit)
    if names and list(getattr(fit, "feature_names_in_", names)) != names:
        raise ValueError("X does not have the columns, in order, that the fit was made on.")
    return read_answer(fit, p)[0]


def _linear_p_value(search: Search, result: Fit, y: Array) -> float:
    """Test y itself, on the best column and on the effects that its ranks showed."""
    n, fixed = len(y), result.model.fixed
    working = Working(np.zeros(n), np.ones(n), (y - y.mean()) / y.std(), n, fixed)
    regression = Regression(search.design, search.free, working, fixed[:, :0])
    return signal_p_value(regression, leads(result.effects), any_spread=True)


def _certainty(design: Design, result: Fit, selected: Array, names: Names) -> dict[str, Any]:
    inclusion = design.share(result.posterior.inclusion)
    effects = [effect.with_copies(design.first).columns for effect in result.effects]
    missed = [group[0] for group in effects if not np.isin(group, selected).any()]
    if not len(selected):
        return {"missed": label(missed, names)}
    support = independent(design, selected[result.regression.free[design.first[selected]]])
    squares = np.zeros(design.p)
    squares[support] = result.regression.t_squared(support)
    weakest = selected[np.lexsort((squares[selected], np.round(inclusion[selected], 2)))[0]]
    stand_ins = [j for group in effects if weakest in group for j in group if j != weakest]
    # Squared t statistics grow with n. To be clear of the noise, one has to pass the largest of
    # the others; to be clear of a stand-in, so does the part that the stand-in cannot imitate.
    clear = np.sqrt(2 * np.log(max(design.p - len(selected), 2))) + ndtri(CREDIBLE)
    growth = clear**2 / max(squares[weakest], 1e-12)
    if stand_ins:
        alike = np.abs(design.take(np.array(stand_ins)).T @ design.take(weakest[None])).max()
        apart = max(squares[weakest] * (1 - (alike / design.n) ** 2), 1e-12)
        growth = max(growth, (2 * ndtri(CREDIBLE)) ** 2 / apart)
    sure = inclusion[weakest] >= CREDIBLE
    return {
        "enough": bool(sure and not missed),
        "weakest": label([weakest], names)[0],
        "weakest_inclusion": float(inclusion[weakest]),
        "stand_ins": label(stand_ins, names),
        "missed": label(missed, names),
        "rows_needed": float(
            design.n * (growth if sure else max(growth, 1 / inclusion[weakest].clip(0.5)))
        ),
    }


def _far_cells(
    design: Design, members: Array, row_names: Names, names: Names
) -> list[tuple[Hashable, Hashable, float]]:
    cells = []
    for j in np.intersect1d(members, design.clipped):
        values = dense(design.X[:, [j]])[:, 0]
        for i in np.flatnonzero((values < design.low[j]) | (values > design.high[j])):
            cells.append((label([int(i)], row_names)[0], label([j], names)[0], float(values[i])))
    return cells


def _stray_rows(model: Model) -> Array:
    """Return the rows further out than normal noise would leave any, in 99 tables of 100."""
    distance = np.abs(model.rows.beyond)
    order = np.argsort(-distance, kind="stable")
    return order[distance[order] > max(-ndtri(0.005 / model.n) - HUBER, 0)]


def _with_theory(
    design: Design, signs: Array, kept: Array, found: dict[str, Any]
) -> dict[str, Any]:
    """Add what the paper's conditions say of a LASSO that leaves the kept columns unpenalised."""
    members = np.r_[kept, np.setdiff1d(np.flatnonzero(signs), kept)]
    members, d = independent(design, members), len(kept)
    if len(members) == d:
        return found
    require_memory(32 * design.p * len(members), "The correlations with the support")
    Z = design.take(members)
    own = Z[:, d:] - Z[:, :d] @ np.linalg.lstsq(Z[:, :d], Z[:, d:])[0]
    correlations = design.scan(np.full(design.n, 1 / design.n), own)[0]
    inside, cross = correlations[members[d:]], correlations[design.usable & (signs == 0)]
    found["margin"] = theory.irrepresentable_margin(inside, cross, signs[members[d:]])
    found["kappa"] = theory.irrepresentable_margin(inside, cross)
    if len(cross) > 1:
        constants = theory.DesignConstants.from_blocks(inside, cross, np.ones(len(cross)))
        unit = constants.s * constants.log_nulls
        found["n_ps"], found["n_ps_needed"] = design.n / unit, found["rows_needed"] / unit
        found["n_ps_sufficient"] = theory.sufficient_n_ps(constants)
    return found
