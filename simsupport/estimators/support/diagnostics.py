"""Whether the data meet the conditions under which a selected support can be trusted."""

import textwrap
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ... import theory
from ...table import Array, check_column_order, check_vector, check_xy, label, require_memory
from ...table.columns import Columns
from ..transforms import NormalScores
from .evidence import member_evidence
from .index import best_supported, detect, inverse_regression, working_response
from .subsets import Refit, SubsetSearch, independent

_LEVEL = 0.05


@dataclass(frozen=True, repr=False)
class Diagnostics:
    """The result of :func:`diagnose`. What the support leaves undefined is NaN.

    Attributes
    ----------
    n, p, s : int
        The numbers of rows, of columns that vary, and of selected columns.
    linear_p_value : float
        For no correlation between y, as given, and any sparse combination of columns. The LASSO
        on y needs one. This and the next p-value allow for the search over columns.
    signal_p_value : float
        For no signal in the ranks of y, monotone or not.
    margin : float
        The irrepresentable margin of the selected signs, in the sample correlations. The LASSO
        needs it positive. Sampling noise lowers it, by about √(2 / n_ps) for independent columns.
    kappa : float
        The same margin for the worst signs: κ of Assumption 2.7.
    n_ps : float
        The rescaled sample size, n / (s log(p − s)).
    n_ps_needed : float
        A rough n_ps at which the weakest selected effect would stand clear of the noise: its
        evidence would be √(2 log(p − s)) + √(2 log s). Effects that were missed do not count.
    n_ps_sufficient : float
        The n_ps that Theorem 2.10 asks of the LASSO with this κ, infinite unless κ is positive.
    weakest : name or position
        The selected column with the least evidence.
    """

    n: int
    p: int
    s: int
    linear_p_value: float
    signal_p_value: float
    margin: float = np.nan
    kappa: float = np.nan
    n_ps: float = np.nan
    n_ps_needed: float = np.nan
    n_ps_sufficient: float = np.nan
    weakest: Hashable = None

    def __repr__(self) -> str:
        lines = [f"{self.s} of {self.p:,} variables selected from {self.n:,} rows"]
        for topic, text in self._findings():
            lines.append(
                textwrap.fill(text, 88, initial_indent=f"  {topic:<13}", subsequent_indent=" " * 15)
            )
        return "\n".join(lines)

    def _findings(self) -> list[tuple[str, str]]:
        linear, ranks = _p_text(self.linear_p_value), _p_text(self.signal_p_value)
        if self.linear_p_value <= _LEVEL:
            signal = f"y shows a linear signal ({linear})."
        elif self.signal_p_value <= _LEVEL:
            signal = f"y shows no linear signal ({linear}), but a transform of it does ({ranks})."
        else:
            signal = f"None found, in y ({linear}) or in its ranks ({ranks})."
        findings = [("Signal", signal)]
        if np.isfinite(self.n_ps):
            enough = "Enough" if self.n_ps >= self.n_ps_needed else "Too few rows to be sure"
            size = f"{enough}: n_ps is {self.n_ps:.1f}, and the weakest effect, {self.weakest}, "
            findings.append(("Sample size", size + f"needs about {self.n_ps_needed:.1f}."))
        if np.isfinite(self.margin):
            verdict = "can" if self.margin > 1e-9 else "is unlikely to"
            design = (
                f"The irrepresentable margin is {self.margin:.2f} ({self.kappa:.2f} for the worst "
                f"signs), so the LASSO {verdict} single out this support."
            )
            findings.append(("Design", design))
        return findings


def diagnose(fit: Any, X: Any, y: Any) -> Diagnostics:
    """Check a selected support against the data it came from.

    Parameters
    ----------
    fit : fitted estimator or array-like of shape (p,)
        Anything with ``signs_`` or ``coef_``, or the signs or coefficients themselves.
    X : array, data frame or sparse matrix of shape (n, p)
    y : array-like of shape (n,)

    Returns
    -------
    Diagnostics
        It prints as a short report.

    Examples
    --------
    >>> X = np.random.default_rng(0).standard_normal((200, 50))
    >>> diagnose([1, -1] + [0] * 48, X, X[:, 0] - X[:, 1]).margin > 0
    True
    """
    X, y, names = check_xy(X, y)
    if y.min() == y.max():
        raise ValueError("y is constant, so no variable can explain it.")
    columns = Columns(X)
    signs = _signs(fit, names, columns.p)
    selected = np.flatnonzero(signs)
    n, p, s = len(y), int(columns.usable.sum()), len(selected)
    if s > max(n - 3, 0):
        raise ValueError(f"A support of {s} variables cannot be checked on {n} rows.")
    search, scores = SubsetSearch(columns, selected[:0]), NormalScores()(y)
    found: dict[str, Any] = {
        "linear_p_value": best_supported(search, (y - y.mean()) / y.std(), any_spread=True)[1],
        "signal_p_value": detect(search, scores, _LEVEL).p_value,
    }
    support = independent(columns, selected)
    if len(support):
        refit = search.refit(support)
        evidence = _evidence(refit, scores)
        weakest = int(support[np.argmin(evidence)])
        found["weakest"] = label([weakest], names)[0]

        others = columns.usable & (signs == 0)
        require_memory(32 * columns.p * len(support), "The correlations with the support")
        correlations = columns.correlate(refit.Z)
        inside, cross = correlations[support], correlations[others]
        found["margin"] = theory.irrepresentable_margin(inside, cross, signs[support])
        found["kappa"] = theory.irrepresentable_margin(inside, cross)
        if len(cross) > 1:
            design = theory.DesignConstants.from_blocks(inside, cross, np.ones(len(cross)))
            clear = np.sqrt(2 * design.log_nulls) + np.sqrt(2 * np.log(design.s))
            found["n_ps"] = n / (design.s * design.log_nulls)
            found["n_ps_needed"] = float(found["n_ps"] * (clear / max(evidence.min(), 1e-9)) ** 2)
            found["n_ps_sufficient"] = theory.sufficient_n_ps(design)
    return Diagnostics(n, p, s, **found)


def _signs(fit: Any, names: list[Hashable] | None, p: int) -> Array:
    if hasattr(fit, "fit"):
        check_is_fitted(fit)
        if names and list(getattr(fit, "feature_names_in_", names)) != names:
            raise ValueError("X does not have the columns, in order, that the fit was made on.")
        if not (hasattr(fit, "signs_") or hasattr(fit, "coef_")):
            raise ValueError(f"{type(fit).__name__} has neither signs_ nor coef_.")
        fit = np.ravel(fit.signs_ if hasattr(fit, "signs_") else fit.coef_)
    check_column_order(getattr(fit, "index", None), names, "fit")
    return np.sign(check_vector(fit, "fit", p, "column"))


def _evidence(refit: Refit, scores: Array) -> Array:
    """Return the evidence of a given support, with the response learned on it."""
    transformed = scores
    for _ in range(3):
        transformed = inverse_regression(refit.held_out(transformed), scores)
    return member_evidence(working_response(refit, transformed), refit)


def _p_text(value: float) -> str:
    return "p < 1e-10" if value < 1e-10 else f"p ≤ {value:.2g}"
