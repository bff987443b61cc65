"""SCAD and MCP, by reweighting the LASSO."""

import numpy as np

from ...compiled import assign, kernel, lean_kernel
from ...table import Array
from ...table.columns import Columns
from ...table.copies import first_copy
from ..exact import active_set
from ..exact.certificate import (
    NOTHING,
    ROUNDING,
    ConvergenceError,
    Terms,
    residuals,
    tolerance,
)
from ..families import Family
from ..fits import Fits
from ..problem import Problem
from .elastic_net import ElasticNet

# Each penalty's slope is lambda up to flat * lambda, then falls to zero at gamma * lambda.
SHAPES = {"scad": (1.0, 3.7), "mcp": (0.0, 3.0)}  # flat, and the default gamma
_WHOLE = 2500  # up to this many more columns than rows, a pool saves less than its checks cost
_NEAR = 0.7  # a column joins the pool once its gradient has been this share of its penalty


class Concave(Problem):
    """Squared loss, with each of the LASSO's solutions taken on to a stationary point.

    The weighted problems are solved on a pool of columns, and every one of them is then certified
    on all the columns. So the local minimum reached depends on lambda, and not on the pool.
    """

    continuous = False  # the solution jumps between local minima

    def __init__(
        self,
        columns: Columns,
        family: Family,
        net: ElasticNet,
        name: str,
        shape: tuple[float, float],
    ) -> None:
        super().__init__(columns, family, net)
        self.name, self.shape, self.units = name, shape, net.units(columns)
        first, l1 = first_copy(columns), self.terms.l1
        self.open = self.usable & (
            (first == columns.index) | (l1 < l1[first]) | ~self.usable[first] | net.bounded
        )
        self._take(np.flatnonzero(self.open & (columns.p <= columns.n + _WHOLE)), None)

    @property
    def title(self) -> str:
        """The name of the penalty."""
        return self.name.upper()

    def refine(self, fits: Fits) -> Fits:
        """Reweight each solution until it is stationary."""
        if not fits.beta[..., self.penalised[fits.columns]].any():
            return fits
        self._widen(fits.columns[fits.active.any(axis=0)])
        fits = Fits.join(
            [self._stationary(fits.rows(slice(i, i + 1))) for i in range(len(fits.lambdas))]
        )
        beta, place = fits.beta[:, 0], np.searchsorted(self.pool.index, fits.columns)
        slopes = 2 * self.correlation[0, fits.columns] - beta @ self.pool.gram(place)
        return fits._replace(
            dev_ratio=(beta * slopes).sum(axis=1) / (2 * self.family.null_deviance)
        )

    def _stationary(self, lasso: Fits) -> Fits:
        lam = float(lasso.lambdas[0])
        while True:
            index, (state, terms, c, units) = self.pool.index, self._prepared
            steps = _reweight(state, terms, lam, lasso.on(index)[0, 0], c, units, *self.shape)
            if len(steps) == 0:
                raise ConvergenceError(lam)
            if self.pool.p == self.open.sum() or not self._widen(self._missed(lam, steps)):
                return lasso._replace(columns=index, beta=steps[-1:, None].copy())

    def _missed(self, lam: float, steps: Array) -> Array:
        """Return columns for the pool, if any outside it was pulled at one of these steps."""
        pool, outside = self.pool, self.open.copy()
        outside[pool.index] = False
        fitted = pool.combine(steps.T).T
        last = self.columns.correlate(self.family.y[0] - fitted[-1]) * outside
        # A gradient moves no further than the fit does, so steps near the last need no check.
        margin = (lam * self.terms.l1 - np.abs(last))[outside].min()
        far = np.sqrt((fitted - fitted[-1]) ** 2 @ pool.weights) >= margin
        gradients = np.ascontiguousarray(
            self.columns.correlate((self.family.y - fitted[far]).T).T * outside
        )
        noise = np.full(len(gradients), 2 * ROUNDING * (self.terms.scale + np.abs(steps[-1]).sum()))
        lambdas, zero = np.full(len(gradients), lam), np.zeros((1, len(outside)))
        pulled = residuals(self.terms, lambdas, zero, gradients, noise, NOTHING) > 1
        if not pulled.any():
            return pool.index[:0]
        near = np.abs(gradients[pulled]).max(axis=0) - _NEAR * lam * self.terms.l1
        first = np.abs(gradients[pulled.argmax()]) - lam * self.terms.l1
        ranked = np.argsort(-near)[: min(np.count_nonzero(near > 0), pool.p // 2 + 50)]
        return np.append(
            ranked, np.argsort(-first)[: min(np.count_nonzero(first > 0), pool.p + 50)]
        )

    def _widen(self, index: Array) -> bool:
        wider = np.union1d(self.pool.index, index)
        if grew := len(wider) > self.pool.p:
            self._take(wider, self.pool)
        return grew

    def _take(self, index: Array, previous: Columns | None) -> None:
        self.pool, terms = self.columns.subset(index, previous), self.terms.take(index)
        state = active_set.start(self.pool.whole_gram(), np.zeros(len(index)), terms)
        self._prepared = state, terms, self.correlation[0, index], self.units[index]


@kernel
def _reweight(
    states: active_set.ActiveSet,
    terms: Terms,
    lam: float,
    start: Array,
    c: Array,
    units: Array,
    flat: float,
    gamma: float,
) -> Array:
    """Return each weighted problem's solution on the way to a stationary point; none on failure."""
    state = active_set.slot(states, np.intp(0))
    m, x, l1, full = len(c), state.x, terms.l1.copy(), terms.l1
    terms = Terms(l1, *terms[1:])
    gradient, allowed, ahead, steps = np.empty(m), np.empty(m), start.copy(), np.empty((64, m))
    active_set.move_to(state, terms, start, c, gradient)
    active_set.refresh(state, c, gradient)
    run = 0
    for count in range(100_000):
        if count == len(steps):
            kept, steps = steps.ravel(), np.empty((2 * count, m))
            assign(steps.ravel(), kept)
        last = steps[count]
        assign(last, x)
        tolerance(terms, lam, 2.0, 1e-14 * terms.scale, allowed)
        moving = False
        for j in range(m):
            moving |= (
                lam * abs(_weight(x[j], lam, full[j], units[j], flat, gamma) - l1[j]) > allowed[j]
            )
            l1[j] = _weight(ahead[j], lam, full[j], units[j], flat, gamma)
            if state.signs[j] != 0 and x[j] != 0:  # without a penalty it may have changed sides
                state.signs[j] = np.sign(x[j])
        if not moving:
            return steps[: count + 1]
        if not active_set.minimise(state, terms, lam, c, gradient):
            break
        # Nesterov's momentum, restarted whenever it overshoots.
        along = 0.0
        for j in range(m):
            along += (x[j] - ahead[j]) * (x[j] - last[j])
        run = run + 1 if along > 0 else 0
        for j in range(m):
            ahead[j] = x[j] + run / (run + 3) * (x[j] - last[j]) * (x[j] * last[j] > 0)
    return steps[:0]


@lean_kernel
def _weight(x: float, lam: float, full: float, unit: float, flat: float, gamma: float) -> float:
    """Return the penalty's slope at x over lambda, given the LASSO's."""
    if lam == 0:
        return full
    return min(full, max((gamma * full - unit**2 * abs(x) / lam) / (gamma - flat), 0.0))
