"""SCAD and MCP paths, by reweighting the LASSO."""

from functools import partial
from typing import Any

import numpy as np

from ..compiled import dot, kernel
from ..table import Array, check_choice, check_number
from ..table.columns import Columns
from .exact import active_set
from .families.gaussian import Gaussian
from .lasso import prepare
from .path import Path
from .problem import ConvergenceError, Fits
from .stopping import Rule, stop_code

# Each penalty's slope is lambda up to flat * lambda, then falls to zero at gamma * lambda.
_SHAPES = {"scad": {"flat": 1.0, "gamma": 3.7}, "mcp": {"flat": 0.0, "gamma": 3.0}}


def concave_path(
    X: Any, y: Any, penalty: str = "scad", gamma: float | None = None, **options: Any
) -> Path:
    """Fit least squares with the SCAD or MCP penalty along a grid of lambdas.

    These objectives have local minima. At each lambda this starts from the LASSO and solves
    weighted LASSO problems, with the penalty's slope at the last solution as weights, until the
    stationarity conditions hold (the local linear approximation of Zou and Li, 2008).

    Parameters
    ----------
    X : array-like, sparse matrix or data frame of shape (n, p)
        Predictors.
    y : array-like of shape (n,)
        The outcome.
    penalty : {"scad", "mcp"}, default "scad"
        The penalty of Fan and Li (2001), or that of Zhang (2010).
    gamma : float, optional
        Coefficients beyond ``gamma * lambda`` are not shrunk: 3.7 for SCAD and 3 for MCP.
    **options
        Any option of `lasso_path` but ``family`` and ``thresh``.

    Returns
    -------
    Path
        These solutions can jump, so ``entry_order`` resolves lambda only to about 1%, and
        ``with_size`` may find that no lambda gives a size.
    """
    shape = _SHAPES[check_choice(penalty, "penalty", _SHAPES)]
    if gamma is not None:
        shape = shape | {"gamma": check_number(gamma, "gamma", shape["flat"] + 1)}
    if options.get("family", "gaussian") != "gaussian" or options.get("thresh") is not None:
        raise ValueError("concave_path fits squared loss exactly: it takes no family or thresh.")
    loss = partial(_Concave, title=penalty.upper(), flat=shape["flat"], gamma=shape["gamma"])
    return prepare(X, y, options)._replace(loss=loss).fit()


class _Concave(Gaussian):
    widest = 1.0, 2500  # a jump is hard to predict, so working sets often fail
    continuous = False  # the solution jumps between local minima

    def __init__(
        self,
        columns: Columns,
        y: Array,
        factors: Array,
        standardize: bool,
        title: str,
        flat: float,
        gamma: float,
    ) -> None:
        super().__init__(columns, y, factors, standardize)
        self.title, self.flat, self.gamma = title, flat, gamma

    def finish(self, part: Columns, lambdas: Array, guess: Fits, start: Fits, rule: Rule) -> Fits:
        fits = super().finish(part, lambdas, guess, start, rule)
        gram, c, unit = part.whole_gram(), self.correlation[part.index], self.unit[part.index]
        df = np.zeros(len(fits.lambdas), np.intp)
        for i, lam in enumerate(fits.lambdas):
            state = active_set.start(gram, fits.beta[i])
            level = lam * self.factors[part.index]
            explained = _reweight(state, c, level, unit, self.flat, self.gamma, np.sqrt(self.y_var))
            if np.isnan(explained):
                raise ConvergenceError(lam)
            fits.beta[i], fits.dev_ratio[i] = state.beta, explained / self.y_var
            df[i] = state.size[0]
            if stop_code(rule, fits.dev_ratio[: i + 1], -np.inf, df[: i + 1])[1]:
                break
        return fits.rows(slice(i + 1))


@kernel
def _reweight(
    state: active_set.ActiveSet,
    c: Array,
    level: Array,
    unit: Array,
    flat: float,
    gamma: float,
    scale: float,
) -> float:
    """Move to a stationary point; return the variance it explains, or NaN on failure."""
    gradient, bound = active_set.gradient_at(state, c, c.copy()), level * unit
    beta, ahead, run = state.beta, state.beta.copy(), 0
    for _ in range(100_000):
        gap = np.abs(_slope(beta, level, unit, flat, gamma) - bound)
        if (gap <= 1e-9 * level * unit + 1e-14 * scale).all():
            return dot(beta, c) + dot(beta, gradient)
        bound, last = _slope(ahead, level, unit, flat, gamma), beta.copy()
        if not active_set.minimise(state, c, bound, gradient, scale):
            break
        # Nesterov's momentum, restarted whenever it overshoots.
        run = run + 1 if dot(beta - ahead, beta - last) > 0 else 0
        ahead = beta + run / (run + 3) * (beta - last) * (beta * last > 0)
    return np.nan


@kernel
def _slope(beta: Array, level: Array, unit: Array, flat: float, gamma: float) -> Array:
    falling = (gamma * level - unit * np.abs(beta)) / (gamma - flat)
    return unit * np.minimum(level, np.maximum(falling, 0.0))
