"""How far a selected support can be trusted, and where the data depart from the model."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from scipy.special import ndtri
from sklearn.utils.validation import check_is_fitted

from ... import theory
from ...table import Array, Names, check_column_order, check_vector, check_xy, label, require_memory
from ...table.names import is_pandas
from ..answers import read_answer
from .design import Design, dense
from .findings import FEW_ROWS, LEVEL, Diagnostics
from .likelihood import HUBER
from .model import Model, Working
from .posterior import Regression
from .report import carrying_rows
from .search import Fit, Search, independent, leads
from .selector import SupportSelector
from .sets import CREDIBLE
from .signal import signal_p_value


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
    result = search.run(fit.alpha if own else LEVEL)
    members = np.r_[kept, selected]
    varying = members[design.usable[members]]
    thin = varying[carrying_rows(dense(design.raw(varying))) < FEW_ROWS]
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
    if not (sure := inclusion[weakest] >= CREDIBLE):
        growth = max(growth, 1.25)  # the rule is rough, and these rows did not settle it
    return {
        "enough": bool(sure and not missed),
        "weakest": label([weakest], names)[0],
        "weakest_inclusion": float(inclusion[weakest]),
        "stand_ins": label(stand_ins, names),
        "missed": label(missed, names),
        "rows_needed": float(design.n * growth),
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
