"""Working sets: solve on the few columns that may matter, and certify the result on all."""

import numpy as np

from ...table import Array
from ...table.copies import first_copy
from ..fits import Fits
from ..problem import Problem
from .certificate import NOTHING, residuals
from .lanes import LANES
from .newton import Newton
from .slow import SlowDirections
from .steps import works_by_rows

_STRETCH = 0.55  # smallest ratio of a block's last lambda to the one before the block
_QUICK = 10  # Newton steps, within which a block leaves room for a longer one
_NUMBERS = 2**23  # most that one block may hold for its rows, or for all the columns
_NEAR = 1.25  # a gradient near its penalty may turn, so it counts as heading for this multiple
_DENSE_SPARES = 500  # most that a set takes in case; its memory grows with the square of its size
_MARGIN = 40  # coefficients that every working set takes beyond those predicted to enter


class WorkingSets:
    """Chooses the coefficients for the next block of lambdas, and checks the choice afterwards.

    A coefficient enters where its gradient reaches its penalty. Gradients are nearly linear in
    lambda, so they are extrapolated. Masks have a row for each predictor, or one for groups.
    """

    def __init__(self, problem: Problem, lowest: float, max_df: int) -> None:
        columns, family, terms = problem.columns, problem.family, problem.terms
        self.problem, self.stretch = problem, _STRETCH
        self.solver: Newton | None = None
        self.slow = SlowDirections()  # outlives each working set
        self.lam, self.gradient = problem.lambda_max, problem.null[1]
        self.slope = np.zeros(self.gradient.shape)
        self.lassoed = problem.usable & (terms.l1 > 0)
        self.inverse = self.lassoed / np.where(self.lassoed, terms.l1, 1)
        scores = self._scores(self.gradient)
        self.urgency, self.retry = np.zeros(scores.shape), np.zeros(scores.shape, dtype=bool)
        self.spare = np.zeros(columns.p, dtype=bool)

        likely = min(int((scores > lowest).sum()), 4 * max_df * len(scores))
        roomy = columns.n + 400 if family.quadratic else 0.2 * columns.n + 100
        self.whole = scores.size <= min(roomy, 3 * likely + 100) or not self.lassoed.any()
        # Later copies of a column stay out: a working set might part them from the first, and
        # conjugate gradients would share the effect among them. A ridge does share it.
        iterative = terms.group > 1 or works_by_rows(family, terms, columns, self.gradient.size)
        if (iterative or not self.whole) and problem.net.l1_ratio == 1:
            self.first, l1 = first_copy(columns), np.where(problem.usable, terms.l1, np.inf)
            self.spare = (self.first < columns.index) & (l1 > l1[self.first] * (1 - 1e-12))
            self.whole &= not self.spare.any()
        if not self.whole:
            self.terms = terms.replacing(np.tile(values, family.width) for values in terms[:5])

    def choose(self, last: Fits, lambdas: Array, guess: Fits | None) -> int:
        """Choose a working set, and return how many of the lambdas to give it."""
        problem, columns, width = self.problem, self.problem.columns, self.problem.family.width
        if self.whole:
            self.solver = self.solver or problem.newton(
                columns, problem.usable[None].repeat(width, axis=0)
            )
            return self._whole_block(self.solver, last, lambdas)
        count = self._block(last, lambdas)

        keep = self.retry | (problem.usable & ~self.lassoed)
        for fits in [last.rows(slice(-1, None))] + ([guess.rows(slice(count))] if guess else []):
            used = problem.net.size(fits.beta).any(axis=0)
            keep[:, fits.columns] |= used & ~self.spare[fits.columns]
        end, kept = lambdas[count - 1], int(np.count_nonzero(keep))
        predicted = self._scores(self.gradient + self.slope * (end - self.lam))
        urgency = np.maximum(predicted / self._floored(end), self.urgency)
        urgency[keep | self.spare] = 0
        entering = min(1.5 * np.count_nonzero(urgency > 1), 2.0 * kept + _MARGIN)
        near = self._scores(self.gradient) / self._floored(self.lam)
        urgency = np.maximum(urgency, _NEAR * near * (urgency > 0))
        spares = kept // 2 if columns.sparse else min(kept // 2, _DENSE_SPARES)
        more = int(entering) + spares + _MARGIN
        if self.solver and self.solver.by_rows:  # without a Hessian, idle columns cost little
            more *= 2
        more = min(more, int(np.count_nonzero(urgency)))
        keep.flat[np.argpartition(-urgency.ravel(), more - 1)[:more]] = True
        keep[:, last.columns] |= problem.net.size(last.beta[-1]) > 0
        index = np.flatnonzero(keep.any(axis=0))
        needs_factor = self.solver and self.solver.needs_factor
        part, self.solver = self.solver.part if self.solver else None, None  # frees its factor
        part = columns.subset(index, part)
        self.solver = problem.newton(part, np.broadcast_to(keep[:, index], (width, len(index))))
        self.solver.slow = self.slow
        if needs_factor:  # the conditioning only gets worse as lambda falls
            self.solver.use_factor()
        return count

    def solve(self, lambdas: Array, recent: Fits, guess: Fits | None, max_df: int) -> Fits:
        """Solve on the chosen set; return the leading solutions that hold on every column."""
        assert self.solver is not None
        fits = self.solver.solve(lambdas, recent, guess, max_df)
        if self.whole:
            return fits
        lambdas, gradients = fits.lambdas, self.problem.gradients(self.solver.part, fits)
        if len(lambdas) > 3:
            self.lam, self.gradient = lambdas[-4], gradients[-4]
        if self.lam != lambdas[-1]:
            self.slope = (gradients[-1] - self.gradient) / (lambdas[-1] - self.lam)
        self.lam, self.gradient = lambdas[-1], gradients[-1].copy()

        gradients[..., fits.columns] *= ~self.solver.mask
        # A copy inherits the residual of the first.
        gradients[..., np.flatnonzero(self.spare)] *= 1 - 2e-9
        flat = np.ascontiguousarray(gradients).reshape(len(lambdas), -1)
        zero = np.zeros((1, flat.shape[1]))
        broken = residuals(self.terms, lambdas, zero, flat, self.solver.noise, NOTHING) > 1
        good = int(broken.argmax()) if broken.any() else len(broken)
        self.urgency[:] = self.retry[:] = 0
        if good < len(broken):
            pulled = self._scores(gradients[good]) - lambdas[good]
            self.urgency = (
                self._scores(gradients[good:]) / self._floored(lambdas[good:, None, None])
            ).max(axis=0)
            if self.spare.any():  # a near copy can be pulled although the first is solved
                worst = pulled.max(axis=0)
                self.spare &= (worst <= self.solver.noise[good] * self.inverse) | (
                    worst[self.first] > -lambdas[good]
                )
            if not good:  # the next set must be larger
                self.retry[:, fits.columns] = self.solver.mask[: len(self.retry)]
                self.retry.flat[(self._scores(gradients[0]) * ~self.spare).argmax()] = True
        return fits.rows(slice(good))

    def _block(self, last: Fits, lambdas: Array) -> int:
        """Size a block by how easily the last one converged."""
        columns, width, solver = self.problem.columns, self.problem.family.width, self.solver
        # Longer blocks make better use of dense products, if no working set can fail.
        least = 0.01 if self.whole and not columns.sparse else _STRETCH
        if solver and solver.strained:
            self.stretch = min(self.stretch**0.5, 0.9)
        elif solver and 0 < solver.steps <= _QUICK:
            self.stretch = max(self.stretch**2, least)
        else:
            self.stretch = max(self.stretch, min(self.stretch**0.5, _STRETCH))
        longest = max(min(_NUMBERS // (width * max(columns.n, columns.p)), 200), 1)
        if solver and solver.iterative and not solver.strained:  # full lanes cost no more
            self.stretch, longest = min(self.stretch, 0.45), LANES
        return max(int(np.count_nonzero(lambdas[:longest] >= self.stretch * last.lambdas[-1])), 1)

    def _whole_block(self, solver: Newton, last: Fits, lambdas: Array) -> int:
        """Size a block that no working set limits, wasting little past the path's end."""
        problem, columns = self.problem, self.problem.columns
        plain = problem.net.l1_ratio == 1 and not (problem.net.grouped or solver.by_rows)
        if problem.family.quadratic and plain:
            return max(2**21 // columns.p**2, 10) if problem.continuous else 10
        return self._block(last, lambdas)

    def _scores(self, gradient: Array) -> Array:
        """Return the lambda below which this gradient would pull each coefficient from zero."""
        net = self.problem.net
        if net.bounded:
            gradient = gradient * (np.where(gradient > 0, net.upper, net.lower) != 0)
        return net.size(gradient) * self.inverse

    def _floored(self, lambdas: Array | float) -> Array:
        return np.maximum(lambdas, 1e-12 * self.problem.lambda_max)
