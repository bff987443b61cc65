"""Working sets: solve on the few columns that may matter, and check the KKT conditions on all."""

import numpy as np

from ...table import Array
from ...table.columns import Columns
from ...table.copies import first_copy
from ..problem import Fits, Problem
from ..stopping import NEVER, Rule
from . import conjugate
from .active_set import ROUNDING, SLACK

_STRETCH = 0.55  # smallest ratio of a block's last lambda to the one before the block
_SCORES = 2**23  # most numbers that checking one block may hold
_MARGIN = 40  # columns that every working set takes beyond those predicted to enter


class Screen:
    """Chooses the columns for the next block of lambdas, and checks the choice afterwards.

    A column's score is its correlation with the residuals over its penalty factor: it is active
    where the score reaches lambda. Scores are linear between knots, so they are extrapolated.
    """

    def __init__(self, problem: Problem, lowest: float, rule: Rule) -> None:
        columns = problem.columns
        self.problem = problem
        self.free = np.flatnonzero(columns.usable & ~problem.penalised)
        self.inverse = problem.penalised / np.where(problem.penalised, problem.penalty, 1)
        self.lam, self.score = problem.lambda_max, problem.null[1] * self.inverse
        self.slope = self.urgency = np.zeros(columns.p)
        self.retry = self.free[:0]
        self.part: Columns | None = None
        likely = int((np.abs(self.score) > lowest).sum())
        likely = likely if rule is NEVER else min(likely, 4 * rule.max_df)
        share, margin = problem.widest
        self.whole = columns.p <= min(share * columns.n + margin, 3 * likely + 100)
        # Later copies of a column stay out: a working set might part them from the first, and
        # conjugate gradients would share the effect among them.
        if not self.whole or conjugate.suits(columns):
            self.first, penalty = first_copy(columns), problem.penalty
            self.spare = (self.first < columns.index) & (
                penalty > penalty[self.first] * (1 - 1e-12)
            )
            self.whole &= not self.spare.any()

    def choose(self, last: Fits, lambdas: Array) -> tuple[Columns, Array]:
        """Return a working set, and the leading lambdas to solve on it."""
        columns = self.problem.columns
        if self.whole:
            self.part = self.part or columns.subset(np.flatnonzero(columns.usable))
            return self.part, lambdas
        longest = max(min(_SCORES // max(columns.n, columns.p), 200), 1)
        block = lambdas[: max((lambdas[:longest] >= _STRETCH * last.lambdas[0]).sum(), 1)]
        predicted = np.abs(self.score + self.slope * (block[-1] - self.lam))
        urgency = np.maximum(predicted / self._floored(block[-1:]), self.urgency)
        keep = np.unique(np.concatenate([last.columns[last.beta[0] != 0], self.free, self.retry]))
        urgency[keep] = urgency[self.spare] = 0
        entering = min(1.5 * np.count_nonzero(urgency > 1), len(keep) + _MARGIN)
        count = min(int(entering) + len(keep) // 3 + _MARGIN, int((urgency > 0).sum()))
        top = np.argpartition(-urgency, count - 1)[:count]
        self.part = columns.subset(np.union1d(keep, top), self.part)
        return self.part, block

    def confirm(self, fits: Fits) -> Fits:
        """Return the leading solutions that meet the KKT conditions on every column."""
        if self.whole or self.part is None:
            return fits
        lambdas, scores = fits.lambdas, self.problem.gradients(self.part, fits)
        scores *= self.inverse
        if len(lambdas) > 3:
            self.lam, self.score = lambdas[-4], scores[-4]
        if self.lam != lambdas[-1]:
            self.slope = (scores[-1] - self.score) / (lambdas[-1] - self.lam)
        self.lam, self.score = lambdas[-1], scores[-1].copy()

        noise = ROUNDING * (np.sqrt(self.problem.y_var) + np.abs(fits.beta).sum(axis=1).max())
        np.abs(scores, out=scores)
        excess = scores - noise * self.inverse
        excess[:, fits.columns] = 0
        excess[:, self.spare] *= 1 - 40 * SLACK  # a copy inherits the residual of the first
        broken = excess.max(axis=1) > lambdas * (1 + SLACK)
        good = int(broken.argmax()) if broken.any() else len(broken)
        if good < len(broken):  # a near copy can break its bound although the first is solved
            self.spare &= (excess[good] <= lambdas[good] * (1 + SLACK)) | (
                excess[good, self.first] > 0
            )
        self.urgency = (scores[good:] / self._floored(lambdas[good:, None])).max(axis=0, initial=0)
        self.retry = self.free[:0] if good else np.append(fits.columns, excess[0].argmax())
        return fits.rows(slice(good))

    def _floored(self, lambdas: Array) -> Array:
        return np.maximum(lambdas, 1e-12 * self.problem.lambda_max)
