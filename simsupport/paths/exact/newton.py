"""Proximal Newton steps on a working set, for a block of lambdas at once.

The lambdas of a block share each pass over the rows and one Hessian, which is kept until it has
cost more steps than a new one would. For the LASSO with squared loss the first step is the answer.
"""

import numpy as np

from ...table import Array
from ...table.columns import Columns
from ..families.base import Family
from ..fits import Fits
from .anderson import DEPTH, accelerate
from .certificate import NOTHING, ROUNDING, SLACK, ConvergenceError, Terms, residuals
from .guesses import carry_on
from .lanes import LANES
from .losses import GramLoss, RowLoss
from .slow import SlowDirections
from .steps import FactorStep, IterativeStep, works_by_rows

_MAX_STEPS = 500
_USUAL = 3  # steps that a block needs even with a fresh Hessian
_PATIENCE = 30  # steps after which each must be seen to lower the objective
_SHORT = 1.0  # a change in a standardised coefficient, over which a quadratic model is sound
_ASTRAY = 10  # lambdas of pull, beyond which a guess has lost the balance of large effects
_STALLS = 2  # after more, the curvature changes too fast for lambdas to share it
_NO_LIMIT = 2**40


class Newton:
    """Solves for the coefficients in a (K, part.p) mask, with all the others held at zero.

    After a solve, ``steps`` says how many it took, ``strained`` whether the block was too long, and
    ``noise`` the rounding error of each solution's gradient.
    """

    def __init__(
        self, family: Family, terms: Terms, part: Columns, mask: Array, correlation: Array
    ) -> None:
        self.family, self.part, self.mask = family, part, mask
        self.penalty = terms if part.p == len(terms.l1) else terms.take(part.index)
        self.correlation = correlation
        self.steps, self.needs_factor, self.slow = 0, False, SlowDirections()
        self._prepare(works_by_rows(family, terms, part, int(mask.sum())))

    def solve(
        self, lambdas: Array, recent: Fits, guess: Fits | None = None, max_df: int = _NO_LIMIT
    ) -> Fits:
        """Return certified solutions for at least the first lambda.

        They start from ``guess`` where it has them, and otherwise carry on from ``recent``. The
        block may end once a solution has over ``max_df`` variables.
        """
        lambdas = lambdas[:LANES] if self.iterative else lambdas
        points, gradients = self._start(lambdas, recent, guess)
        known = None if guess is None else self._residuals(lambdas, points, gradients)
        solved = self._iterate(lambdas, points, gradients, known, max_df * self.family.width + 1)
        gave_up = isinstance(self.step, IterativeStep) and self.step.gave_up and not self.step.exact
        if (solved == 0 or gave_up) and self.by_rows and self.terms.group == 1:
            self.use_factor()
            return self.solve(lambdas, recent, guess, max_df)
        if solved == 0:
            raise ConvergenceError(lambdas[0])
        self.noise = self._noise(points[:solved])
        return self._fits(lambdas[:solved], points[:solved], gradients[:solved])

    def use_factor(self) -> None:
        """Give up conjugate gradients for a factor, which copes with worse conditioning."""
        self.needs_factor = True
        if self.by_rows:
            self._prepare(by_rows=False)

    def _prepare(self, by_rows: bool) -> None:
        """Choose how to compute the loss, and lay out the penalty to match its coefficients."""
        family, p, penalty, self.by_rows = self.family, self.part.p, self.penalty, by_rows
        self.iterative = by_rows or penalty.group > 1
        self.loss: GramLoss | RowLoss
        if family.quadratic and not by_rows:
            self.loss = GramLoss(family, self.part, self.correlation)
        else:
            self.loss = RowLoss(family, self.part)
        table = np.empty((5, family.width, self.loss.width))
        table[..., :p] = np.array(penalty[:5])[:, None]
        table[2:4, :, :p][:, ~self.mask] = 0  # both bounds
        if self.loss.intercept:
            table[..., p].T[:] = 0, 0, -np.inf, np.inf, 0.1 * penalty.grain.min(initial=1)
        self.terms = penalty.replacing(table.reshape(5, -1))
        self.step: FactorStep | IterativeStep | None = None
        self.diagonal = np.zeros(len(self.terms.l1))
        self.strained = False
        # A stored Hessian costs about as much as one step for every tenth coefficient.
        self.debt, self.price = 0, np.inf if by_rows else 2 + np.count_nonzero(self.mask) / 10

    def _start(self, lambdas: Array, recent: Fits, guess: Fits | None) -> tuple[Array, Array]:
        """Return a point for each lambda, and its gradient."""
        known = self._points(recent)
        last, count = known[-1:], len(lambdas)
        if guess is None and self.family.quadratic and not self.iterative:
            return last.repeat(count, axis=0), self.loss.gradient(last).repeat(count, axis=0)
        points = carry_on(recent.lambdas, known, lambdas, self.terms)
        if guess is not None:
            points[: len(guess.lambdas)] = self._points(guess)[:count]
        gradients = self.loss.gradient(points)
        if not self.family.quadratic:
            noise = self._noise(last).repeat(count)  # a huge guess must not excuse itself
            pulls = SLACK * residuals(self.terms, lambdas, points, gradients, noise, NOTHING)
            astray = ~(pulls < _ASTRAY)
            if astray.any():
                points[astray], gradients[astray] = last, self.loss.gradient(last)
        return points, gradients

    def _iterate(
        self, lambdas: Array, points: Array, gradients: Array, residual: Array | None, max_size: int
    ) -> int:
        """Improve the points in place, and return how many of the first have passed.

        ``todo`` holds the rows that have not, ``age`` counts the steps on the present Hessian, and
        ``debt`` those beyond the usual, until they reach the ``price`` of a new one.
        """
        count = end = len(lambdas)
        todo, counts = np.arange(count), np.zeros(count, np.intp)
        history = np.empty((count, DEPTH, 2, points.shape[1]))
        age, anchor, stalled, stalls = 0, -1, False, 0
        if self.debt > self.price or (self.step and self.step.ridged):
            self.step = None
        for self.steps in range(1, _MAX_STEPS):
            if (stalls := stalls + stalled) > _STALLS:  # plain Newton steps, for one lambda
                end, stalled = todo[1] if len(todo) > 1 else end, True
                todo, residual = todo[:1], residual if residual is None else residual[:1]
            if self.step is None or stalled:  # favouring the first lambda makes sure of progress
                anchor = todo[0 if stalled else len(todo) // 2]
                self.step = self._model(points[anchor], lambdas[anchor], count)
                counts[:], self.debt, age = 0, 0, 0
            step, lam, old, slope = self.step, lambdas[todo], points[todo], gradients[todo]
            new = step(
                lam, todo / count, old, slope, residual, max_size if step.exact else _NO_LIMIT
            )
            if len(new) == 0 and (step.exact or self.by_rows or (age == 0 and anchor == todo[0])):
                break
            if stalled := len(new) == 0:
                continue
            if len(new) < len(todo):
                end = todo[len(new)]
                todo, lam, old, slope = (rows[: len(new)] for rows in (todo, lam, old, slope))
            if not (step.exact or self.by_rows):
                accelerate(self.terms, old, new, todo, history, counts)
            ahead = self.loss.gradient(new) if step.gradients is None else step.gradients
            before, age, self.diagonal = residual, age + 1, step.diagonal
            residual = self._residuals(lam, new, ahead, step.spanned)
            if not step.exact:
                before = self._residuals(lam, old, slope) if before is None else before[: len(new)]
                counts[todo[self._guard(lam, old, slope, before, new, ahead, residual)]] = 0
                stalled = age > 1 and residual[0] > max(0.7 * before[0], 1)
                self.debt += len(todo) * (age > _USUAL)
                if self.debt > self.price and residual.max() > 1e4:
                    self.step = None
            points[todo], gradients[todo] = new, ahead
            todo, residual = todo[residual > 1], residual[residual > 1]
            if len(todo) == 0:
                self.strained = stalls > _STALLS
                return end
        return todo[0]

    def _model(self, point: Array, lam: float, count: int) -> FactorStep | IterativeStep:
        if self.iterative:
            columns = np.append(self.part.index, -1)[: self.loss.width]  # -1 is the intercept
            width = self.family.width
            self.slow.move_to((width * columns + np.arange(width)[:, None]).ravel())
            return IterativeStep(self.loss, self.terms, point, self.by_rows, self.slow)
        return FactorStep(self.loss, self.terms, point, lam, count)

    def _guard(
        self,
        lam: Array,
        old: Array,
        slope: Array,
        before: Array,
        new: Array,
        ahead: Array,
        residual: Array,
    ) -> Array:
        """Shorten, in place, the steps that went uphill; return their rows.

        A short step that halves the residual needs no look at the objective.
        """
        trusted = residual <= np.maximum(before / 2 * (self.steps < _PATIENCE), 1)
        trusted &= np.abs(new - old).max(axis=1) < _SHORT
        halved = (
            np.empty(0, np.intp)
            if trusted.all()
            else self._backtrack(lam, old, slope, new, ahead, ~trusted)
        )
        if len(halved):  # a part of a step has no exact zeros, so it cannot be the last
            residual[halved] = self._residuals(lam[halved], new[halved], ahead[halved]) + 2
        if lam[0] == 0:
            self._require_minimum(new[:1], ahead[:1])
        return halved

    def _backtrack(
        self, lam: Array, old: Array, slope: Array, new: Array, ahead: Array, doubtful: Array
    ) -> Array:
        """Halve the doubtful steps until their objectives fall; return the rows halved."""

        def objective(points: Array, gradients: Array) -> Array:
            penalty = lam[rows] * self.terms.value(points[rows])
            return self.loss.value(points[rows], gradients[rows]) + penalty

        family, rows = self.family, np.flatnonzero(doubtful)
        size = abs(family.saturated) + family.null_deviance
        rounding = 1e-13 * (size + family.scale * np.abs(old[rows]).sum(axis=1))
        ceiling, halved = objective(old, slope) + rounding, rows[:0]
        for _ in range(60):
            worse = ~(objective(new, ahead) <= ceiling)
            if not worse.any():
                break
            rows, ceiling = rows[worse], ceiling[worse]
            halved = halved if len(halved) else rows
            new[rows] = (old[rows] + new[rows]) / 2
            ahead[rows] = self.loss.gradient(new[rows])
        return halved

    def _require_minimum(self, point: Array, gradient: Array) -> None:
        """Refuse an unpenalised fit that is running off to infinity."""
        family = self.family
        left = self.loss.value(point, gradient)[0] - family.saturated
        if family.separable and left < 1e-9 * family.null_deviance and np.abs(point).sum() > 10:
            raise ConvergenceError(0.0)

    def _noise(self, points: Array) -> Array:
        """Return the rounding error to allow each gradient.

        The bound is for the worst case, so iterations first try for less. It is capped, so that a
        point cannot pass by being huge.
        """
        share = 1 / 4 if self.iterative else 1 / 32
        if self.family.quadratic or self.steps > _PATIENCE / 2:
            share = 2
        size = self.terms.scale + np.abs(points) @ self.diagonal
        return np.minimum(share * ROUNDING * size, 1e-7 * self.terms.scale)

    def _residuals(
        self, lam: Array, points: Array, gradients: Array, excused: Array = NOTHING
    ) -> Array:
        return residuals(self.terms, lam, points, gradients, self._noise(points), excused)

    def _points(self, fits: Fits) -> Array:
        beta = fits.on(self.part.index)
        if self.loss.intercept:
            beta = np.dstack([beta, fits.intercept - beta @ self.loss.means])
        points = beta.reshape(len(beta), len(self.terms.l1))
        return np.minimum(np.maximum(points, self.terms.lower), self.terms.upper)

    def _fits(self, lambdas: Array, points: Array, gradients: Array) -> Fits:
        family, table = self.family, points.reshape(len(points), self.family.width, -1)
        beta, intercept = table[..., : self.part.p], np.zeros(table.shape[:2])
        if self.loss.intercept:
            intercept = table[..., -1] + beta @ self.loss.means
        left = self.loss.value(points, gradients) - family.saturated
        return Fits(lambdas, self.part.index, beta, intercept, 1 - left / family.null_deviance)
