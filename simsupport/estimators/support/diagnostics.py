"""How far a selected support can be trusted, and where the data depart from the model."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy.special import ndtri
from sklearn.utils.validation import check_is_fitted

from ... import theory
from ...table import Array, Names, check_column_order, check_vector, label, require_memory
from ...table.names import column_names, is_pandas
from ..answers import read_answer
from .design import Design, dense
from .findings import FEW_ROWS, LEVEL, Diagnostics
from .index import turns
from .inputs import Inputs
from .likelihood import HUBER
from .model import Model
from .posterior import Regression, orthonormal
from .search import Fit, independent
from .selector import SupportSelector
from .sets import CREDIBLE, leads
from .signal import signal_p_value
from .summary import carrying_rows
from .working import Curvature, Working


def diagnose(fit: Any, X: Any, y: Any) -> Diagnostics:
    """Check a selected support against the data it came from.

    The probabilities are those of :class:`SupportSelector` on X and y, whatever made the fit.

    Parameters
    ----------
    fit : fitted estimator, Pipeline or array-like of shape (p,)
        Anything with ``signs_`` or ``coef_``, or the signs or coefficients themselves. A Pipeline
        with a `SupportSelector` in it is judged on the table that the selector saw.
    X : array, data frame or sparse matrix of shape (n, p)
    y : array-like of shape (n,), or Survival
        Both as `SupportSelector` takes them.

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
    row_names = X.index if is_pandas(X) else None
    fit, X, step_names = _selector_step(fit, X)
    own = isinstance(fit, SupportSelector)
    inputs = Inputs(X, y)
    signs, support = _signs(fit, inputs.names, len(inputs.variable))
    inputs.start(fit._kept if own else np.empty(0, np.intp))
    inputs.names = inputs.names or step_names
    design, search, kept = inputs.design, inputs.search, inputs.search.kept
    known = np.flatnonzero(inputs.target.known)
    rows: list[Any] = (known if row_names is None else row_names[known]).tolist()
    selected = np.setdiff1d(inputs.variable[support], kept)
    if len(selected) > max(design.n - 3, 0):
        raise ValueError(
            f"A support of {len(selected)} variables cannot be checked on {design.n} rows."
        )
    result = search.run(fit.alpha if own else LEVEL)
    turning = turns(result.model.index, result.model.mean)
    found = _certainty(inputs, result, selected)
    if not turning and not design.wide[selected].any():
        by_variable = np.zeros(design.p)
        by_variable[inputs.variable] = signs
        by_variable[kept] = 1
        if by_variable[selected].all():
            found = _with_theory(design, by_variable, search.kept_columns, found)
    return Diagnostics(
        design.n,
        int(np.count_nonzero(design.leading & (design.total(design.sd) > 0))),
        len(selected),
        _linear_p_value(inputs, result),
        result.p_value,
        turns=turning,
        bent=inputs.label(j for j in selected if ("bend", j) in result.model.parts),
        far_cells=_far_cells(inputs, np.r_[kept, selected], rows),
        stray_rows=label(_stray_rows(result.model), rows),
        thin=inputs.label(j for j in selected if _rows_carrying(design, result, j) < FEW_ROWS),
        **found,
    )


def _rows_carrying(design: Design, result: Fit, variable: int) -> int:
    if design.wide[variable]:
        levels = design.factors[variable]
        return carrying_rows(design.take(levels) @ result.posterior.mean[levels, None])[0]
    x = dense(design.raw(np.array([variable])))
    x = x if design.gaps is None else x[~design.gaps[:, variable]]
    return carrying_rows(x)[0]


def _selector_step(fit: Any, X: Any) -> tuple[Any, Any, Names]:
    """Return a Pipeline's selector with its input and that input's names; else what was given."""
    fit = getattr(fit, "best_estimator_", fit)
    for place, (_, step) in enumerate(getattr(fit, "steps", ())):
        if isinstance(step, SupportSelector):
            if place == 0:
                return step, X, None
            before = fit[:place]
            named = column_names(X) is not None and all(
                hasattr(each, "get_feature_names_out") for _, each in before.steps
            )
            return (
                step,
                before.transform(X),
                list(before.get_feature_names_out()) if named else None,
            )
    return fit, X, None


def _signs(fit: Any, names: Names, p: int) -> tuple[Array, Array]:
    """Return the signs, and the support, which may hold variables that have none."""
    if not hasattr(fit, "fit"):
        check_column_order(getattr(fit, "index", None), names, "fit")
        signs = np.sign(check_vector(fit, "fit", p, "column"))
        return signs, signs != 0
    check_is_fitted(fit)
    if names and list(getattr(fit, "feature_names_in_", names)) != names:
        raise ValueError("X does not have the columns, in order, that the fit was made on.")
    signs = read_answer(fit, p)[0]
    return signs, fit.get_support() if isinstance(fit, SupportSelector) else signs != 0


def _linear_p_value(inputs: Inputs, result: Fit) -> float:
    """Test y itself, on the best variable and on the effects that its ranks showed."""
    y, n, fixed = inputs.y, len(inputs.y), result.model.fixed
    working = Working(np.zeros(n), Curvature(np.ones(n)), (y - y.mean()) / (y.std() or 1), n, fixed)
    regression = Regression(inputs.design, working, fixed[:, :0])
    return signal_p_value(regression, leads(result.effects), any_spread=True)


def _certainty(inputs: Inputs, result: Fit, selected: Array) -> dict[str, Any]:
    design = inputs.design
    inclusion = design.share(result.posterior.inclusion)
    effects = [design.copies(effect.variables) for effect in result.effects]
    missed = [group[0] for group in effects if not np.isin(group, selected).any()]
    if not len(selected):
        return {"missed": inputs.label(missed)}
    support = selected[result.regression.free[design.first[selected]]]
    support = np.r_[
        independent(design, support[~design.wide[support]]), support[design.wide[support]]
    ]
    squares = np.zeros(design.p)
    squares[support] = result.regression.t_squared(support)
    weakest = selected[np.lexsort((squares[selected], np.round(inclusion[selected], 2)))[0]]
    stand_ins = [j for group in effects if weakest in group for j in group if j != weakest]
    stand_ins.sort(key=lambda j: (-inclusion[j], j))
    # Squared t statistics grow with n. To be clear of the noise, one has to pass the largest of
    # the others; to be clear of a stand-in, so does the part that the stand-in cannot imitate.
    clear = np.sqrt(2 * np.log(max(design.leading.sum() - len(selected), 2))) + ndtri(CREDIBLE)
    growth = clear**2 / max(squares[weakest], 1e-12)
    if stand_ins:
        own, rivals = design.columns(weakest[None]), design.columns(np.array(stand_ins))
        part = design.take(own) @ (result.posterior.mean[own] + 1e-12)
        alike = max(
            np.sum((part @ orthonormal(design.take(rivals[design.variable[rivals] == j]))) ** 2)
            for j in stand_ins
        )
        apart = max(squares[weakest] * (1 - alike / (part @ part)), 1e-12)
        growth = max(growth, (2 * ndtri(CREDIBLE)) ** 2 / apart)
    if not (sure := inclusion[weakest] >= CREDIBLE):
        growth = max(growth, 1.25)  # the rule is rough, and these rows did not settle it
    return {
        "enough": bool(sure and not missed),
        "weakest": inputs.label([weakest])[0],
        "weakest_inclusion": float(inclusion[weakest]),
        "stand_ins": inputs.label(stand_ins),
        "missed": inputs.label(missed),
        "rows_needed": float(design.n * growth),
    }


def _far_cells(
    inputs: Inputs, members: Array, rows: list[Hashable]
) -> list[tuple[Hashable, Hashable, float]]:
    design, cells = inputs.design, []
    for j in np.intersect1d(members, design.clipped):
        values = dense(inputs.table.X[:, [j]])[:, 0]
        for i in np.flatnonzero((values < design.low[j]) | (values > design.high[j])):
            cells.append((rows[i], inputs.label([j])[0], float(values[i])))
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
    members = np.r_[kept, np.setdiff1d(np.flatnonzero(signs), design.variable[kept])]
    members, d = independent(design, members), len(kept)
    if len(members) == d:
        return found
    require_memory(32 * design.p * len(members), "The correlations with the support")
    Z = design.take(members)
    own = Z[:, d:] - Z[:, :d] @ np.linalg.lstsq(Z[:, :d], Z[:, d:])[0]
    correlations = design.scan(np.full(design.n, 1 / design.n), own)[0]
    inside, cross = (
        correlations[members[d:]],
        correlations[design.usable & (signs[design.variable] == 0)],
    )
    found["margin"] = theory.irrepresentable_margin(inside, cross, signs[members[d:]])
    found["kappa"] = theory.irrepresentable_margin(inside, cross)
    if len(cross) > 1:
        constants = theory.DesignConstants.from_blocks(inside, cross, np.ones(len(cross)))
        unit = constants.s * constants.log_nulls
        found["n_ps"], found["n_ps_needed"] = design.n / unit, found["rows_needed"] / unit
        found["n_ps_sufficient"] = theory.sufficient_n_ps(constants)
    return found
