"""Logistic loss: the Fortran's solutions, finished by Newton steps on the exact solvers."""

import numpy as np

from ...compiled import dot, kernel
from ...table import Array
from ...table.columns import Columns
from ..exact import active_set, conjugate
from ..glmnet import fortran
from ..problem import ConvergenceError, Fits, Problem
from ..stopping import Rule, stop_code

_CLIP = np.log(1e5 - 1)  # cv.glmnet keeps probabilities 1e-5 away from 0 and 1


class Logistic(Problem):
    """The weighted mean negative log-likelihood of an outcome in {0, 1}."""

    family = "binomial"
    title = "Logistic LASSO"
    widest = 0.2, 100

    @staticmethod
    def mean(link: Array) -> Array:
        """Return the probability that y is one."""
        return 1 / (1 + np.exp(-np.maximum(link, -700)))

    @staticmethod
    def loss(y: Array, link: Array) -> Array:
        """Return the deviance, with R's limit on the probabilities."""
        return 2 * np.logaddexp(0, (1 - 2 * y) * np.clip(link, -_CLIP, _CLIP))

    def intercept_only(self) -> float:
        """Return the log-odds of y, or zero without an intercept."""
        share = np.clip(self.y_mean, 1e-15, 1 - 1e-15)
        return self.columns.center * float(np.log(share / (1 - share)))

    def suits_fortran(self) -> bool:
        """Return whether both classes have the weight that the Fortran requires."""
        return bool(1e-8 < self.columns.weights @ self.y < 1 - 1e-8)

    def run_fortran(
        self, part: Columns, grid: Array | fortran.Grid, settings: fortran.Settings
    ) -> fortran.Run:
        """Run glmnet's Newton method."""
        data = part.export(), self.y, part.weights, self.penalty[part.index]
        run = fortran.run(*data, grid, settings, logistic=True, intercept=part.center)
        return run._replace(offset=run.offset + run.beta @ part.uncentred_means()[run.columns])

    def finish(self, part: Columns, lambdas: Array, guess: Fits, start: Fits, rule: Rule) -> Fits:
        """Make the Fortran's solutions exact."""
        penalty = np.append(self.penalty[part.index], 0.0)  # the offset is a last, free variable
        newton = _Newton(part, self.y, np.append(start.on(part.index), start.offset))
        null_loss = _evaluate(self.y, part.weights, np.zeros(part.n), self.intercept_only())[0]
        points, dev_ratio = np.empty((len(lambdas), len(penalty))), np.empty(len(lambdas))
        df, rough = np.empty(len(lambdas), np.intp), np.column_stack([guess.beta, guess.offset])
        for i, lam in enumerate(lambdas):
            ahead = conjugate.head_start(lambdas, points, rough, i, newton.point)
            newton.try_move(ahead, lam * penalty)
            if not newton.minimise(lam * penalty):
                raise ConvergenceError(lam)
            points[i], dev_ratio[i] = newton.point, 1 - newton.loss / null_loss
            df[i] = np.count_nonzero(newton.point[:-1])
            if stop_code(rule, dev_ratio[: i + 1], -np.inf, df[: i + 1])[1]:
                break
        fits = Fits(lambdas, part.index, points[:, :-1], points[:, -1], dev_ratio)
        return fits.rows(slice(i + 1))


class _Newton:
    """Proximal Newton steps, which keep a Hessian until they have cost more than a new one."""

    anchor: Array  # the linear predictor at which the Hessian was taken
    diagonal: Array
    state: active_set.ActiveSet

    def __init__(self, part: Columns, y: Array, point: Array) -> None:
        self.part, self.y, self.iterative = part, y, conjugate.suits(part)
        self.loss, self.point = np.inf, point
        self.try_move(point, np.zeros(len(point)))
        self._refresh(point)

    def minimise(self, bound: Array) -> bool:
        """Move to the solution for these penalties; return whether the KKT conditions hold."""
        slack = active_set.SLACK * np.where(bound > 0, bound, min(bound.max(), 0.01) / 10)
        slack *= 20 if self.iterative else 5
        previous = np.inf
        if np.abs(self.link - self.anchor).max() > 10:  # the curvature there says nothing now
            self.budget = -1
        for steps in range(300):
            point = self.point
            residual = _residual(point, self.gradient, bound, slack, self.scale, self.diagonal)
            if residual <= 1 and steps:  # with no penalty, separable classes have no solution
                return bool(bound.any() or self.loss > 1e-9)
            self.budget -= steps > 2
            if self.budget < 0 or residual > 0.7 * previous:
                self._refresh(point if self.iterative else self.state.beta)
                previous = np.inf
            else:
                previous = residual
            target = self._step(bound, residual)
            if target is None:
                return False
            for _ in range(40):
                if self.try_move(target, bound):
                    break
                target = (target + point) / 2
        return False

    def try_move(self, point: Array, bound: Array) -> bool:
        """Move to ``point`` unless that raises the objective."""
        part = self.part
        link = part.combine(point[:-1])
        loss, residuals = _evaluate(self.y, part.weights, link, point[-1])
        if loss - self.loss + _penalty_change(bound, self.point, point) > 1e-13:
            return False
        self.point, self.link, self.loss = point, link, loss
        self.gradient = np.empty(len(point))
        self.gradient[:-1] = part.correlate(residuals)
        self.gradient[-1] = part.center * dot(part.weights, residuals)
        return True

    def _step(self, bound: Array, residual: float) -> Array | None:
        """Return the minimiser of the penalised quadratic model, if it is found."""
        if self.iterative:
            target, everything = self.point.copy(), np.arange(len(bound))
            c = self.gradient + conjugate.multiply(self.sparse, everything, target, everything)
            if conjugate.minimise(
                self.sparse, target, c, bound, self.scale, max(residual / 500, 1.0)
            ):
                return target
            self.iterative = False  # a factor copes with worse conditioning
            self._refresh(self.point)
        found = active_set.newton_step(self.state, self.point, self.gradient, bound, self.scale)
        return self.state.beta.copy() if found else None

    def _refresh(self, start: Array) -> None:
        """Take the Hessian at the current point."""
        part, p, self.anchor = self.part, self.part.p, self.link
        curvature = np.maximum(Logistic.mean(self.link) * Logistic.mean(-self.link), 1e-12)
        self.scale, self.budget = np.sqrt(part.weights @ curvature), 0 if self.iterative else p / 25
        if self.iterative:
            self.sparse = conjugate.sparse_gram(part, part.weights * curvature, ones=True)
            self.diagonal = self.sparse.diagonal
            return
        hessian = np.empty((p + 1, p + 1))
        hessian[:p, :p] = part.gram(np.arange(p), weights=part.weights * curvature)
        hessian[p, :p] = hessian[:p, p] = part.center * part.correlate(curvature)
        hessian[p, p] = self.scale**2
        self.state, self.diagonal = active_set.start(hessian, start), hessian.diagonal().copy()


@kernel
def _evaluate(y: Array, weights: Array, link: Array, offset: float) -> tuple[float, Array]:
    """Add the offset to ``link``, and return the loss and the residuals."""
    loss, residuals = 0.0, np.empty(len(y))
    for i in range(len(y)):
        link[i] += offset
        sign = 2 * y[i] - 1
        odds = np.exp(-abs(link[i]))
        loss += weights[i] * (np.log(1 + odds) + max(-sign * link[i], 0.0))
        residuals[i] = sign * (odds if sign * link[i] > 0 else 1.0) / (1 + odds)
    return loss, residuals


@kernel
def _penalty_change(bound: Array, old: Array, new: Array) -> float:
    return dot(bound, np.abs(new) - np.abs(old))


@kernel
def _residual(
    point: Array, gradient: Array, bound: Array, slack: Array, scale: float, diagonal: Array
) -> float:
    """Return the worst KKT residual, as a multiple of the slack and the rounding error."""
    noise = 2 * active_set.ROUNDING * (scale + dot(np.abs(point), diagonal))
    gap = np.abs(gradient - bound * np.sign(point)) - bound * (point == 0)
    return (gap / (slack + noise)).max()
