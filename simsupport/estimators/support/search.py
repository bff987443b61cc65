"""The whole fit: test for a signal, then sample supports and refit the link in turn."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from ...table import Array
from ...table.progress import progress_bar
from .design import Design
from .even import even_direction, quadratic_terms
from .gaps import fill_gaps
from .likelihood import Likelihood, Ranks
from .model import Model
from .posterior import COLLINEAR, Posterior, Regression
from .rounds import Guess, Rounds
from .sets import CREDIBLE, Effect, find_effects, leads
from .signal import kept_terms, nested_p_value, signal_p_value
from .splines import bend_knots, bends, new_directions

# These leave an error of about 0.04 in a probability of a half, and 0.02 at 0.95. A table of under
# a hundred columns is quick to sweep, and gets up to five times as many.
SWEEPS = 200
_SCOUTING = 30  # sweeps, in the rounds that only have to find the effects
_NO_DOUBT = 1e-10  # a p-value that another view of y could not usefully lower
_LARGE = 10**5  # cells; a smaller table is slow only while compiling, which no bar could follow
_DOUBTFUL, _NEAR_MISS = 3, 0.03  # variables, and the probability that a t of about 2.5 gets
_MONOTONE = 0.9  # of the level of the test, as most links are; two other views halve the rest


class Fit(NamedTuple):
    """What the search found. Of variables that copy one another, only the first appears."""

    p_value: float
    posterior: Posterior
    effects: list[Effect]
    model: Model
    regression: Regression


class Search:
    """The variables, the kept ones among them, and the outcome."""

    def __init__(self, design: Design, outcome: Likelihood, kept: Array) -> None:
        self.design, self.outcome = design, outcome
        fill_gaps(design, outcome.scores, kept)
        columns = design.columns(kept)
        self.kept_columns = independent(design, columns[design.usable[columns]])
        self.kept = np.unique(design.variable[self.kept_columns])
        width = design.total(np.ones(design.p))[design.free].sum()
        self._sweeps = int(SWEEPS * np.clip(100 / max(width, 1), 1, 5))
        self._columns = design.take(self.kept_columns)
        self._fixed = kept_terms(self._columns)
        self._terms: dict[int, dict[Hashable, Array]] = {}

    def run(self, alpha: float) -> Fit:
        """Return the posterior; it names no effect unless a signal shows at level ``alpha``."""
        shown = None if self.design.n * self.design.p > _LARGE else False
        with progress_bar(None, "run", "Sampling supports", shown=shown) as self._advance:
            return self._run(alpha)

    def _run(self, alpha: float) -> Fit:
        model, regression = self._without_effects(self.outcome)
        views = []
        for view in self._views(regression):
            views.append(view)
            if view[0] < _NO_DOUBT:
                break
        clearest = int(np.argmin([p_value for p_value, _ in views]))
        p_value, guess = min(views[clearest][0], 1.0), views[clearest][1]
        if p_value > alpha:
            posterior = _doubted(self._sample(regression, self.kept[:0], self._sweeps), p_value)
            return Fit(p_value, posterior, [], model, regression)
        rounds = Rounds(model, regression, self.further, self._scout)
        if clearest > 0 and len(guess.effects) == 1 and rounds.find_turn(regression, []):
            # The curve is one variable's own, and others may act in straight lines.
            guess = views[0][1]._replace(first_index=self.outcome.scores)
        elif clearest > 0:
            model.parts.add("link")
        regression, support = rounds.settle(guess)
        posterior = self._sample(regression, support, self._sweeps)
        effects = find_effects(posterior)
        for columns, chances in rounds.turns:
            count = np.searchsorted(np.cumsum(chances), CREDIBLE) + 1
            posterior.inclusion[columns] = np.maximum(posterior.inclusion[columns], chances)
            effects.append(Effect(columns[:count], chances[:count].sum()))
        return Fit(p_value, posterior, effects, model, regression)

    def _without_effects(self, outcome: Likelihood) -> tuple[Model, Regression]:
        """Return the fit of an outcome to the kept columns alone."""
        model = Model(outcome, self._fixed, self._columns)
        if len(self.kept):
            model.fit(model.features, {}, outcome.scores)
        return model, Regression(self.design, model.working(), model.features)

    def _views(self, regression: Regression) -> Iterator[tuple[float, Guess]]:
        """Yield ways of looking for a signal that are fixed in advance.

        Each gives a p-value, over its share of the level, and a first guess.
        """
        yield self._linear_view(regression, _MONOTONE)
        yield self._even_view(regression, (1 - _MONOTONE) / 2)
        if self.outcome.levels > 3:  # an S-shaped link can leave y uncorrelated with the index
            powers = np.vander(self.outcome.scores, 4)
            cubic = powers[:, 0] - powers[:, 1:] @ np.linalg.lstsq(powers[:, 1:], powers[:, 0])[0]
            other = self._without_effects(Ranks(np.round(cubic, 9)))[1]
            yield self._linear_view(other, (1 - _MONOTONE) / 2)

    def _linear_view(self, regression: Regression, share: float) -> tuple[float, Guess]:
        guess = self._scout(regression, self.kept[:0])
        p_value = signal_p_value(regression, leads(guess.effects), len(self.kept) > 0)
        return p_value / share, guess

    def _even_view(self, regression: Regression, share: float) -> tuple[float, Guess]:
        columns, direction = even_direction(regression)
        Z = self.design.take(columns)
        p_value, k = nested_p_value(regression, *quadratic_terms(Z), len(self.kept) > 0)
        features, effects = (Z * direction)[:, :k], [Effect(j[None], 1.0) for j in columns[:k]]
        return p_value / share, Guess(
            effects, features, features.sum(axis=1), columns[:k], Z[:, :0]
        )

    def _sample(self, regression: Regression, start: Array, sweeps: int) -> Posterior:
        posterior = regression.posterior(start, sweeps)
        self._advance()
        return posterior

    def _scout(self, regression: Regression, start: Array) -> Guess:
        """Find effects by a short run, each averaged over the variables that may carry it.

        Their first index is their sum, plus the nuisance terms' best fit given that.
        """
        posterior = self._sample(regression, start, _SCOUTING)
        effects = find_effects(posterior)
        features, doubtful = self._parts(posterior, [each.variables for each in effects]), []
        if self.outcome.levels == 2:
            # Here the parabola understates what is left out of the fit, so near misses join it.
            rest = np.setdiff1d(
                posterior.pool, np.concatenate([self.kept, *(e.variables for e in effects)])
            )
            rest = rest[np.argsort(-posterior.inclusion[rest], kind="stable")[:_DOUBTFUL]]
            doubtful = [
                j[None] for j in rest if posterior.inclusion[j] > _NEAR_MISS and posterior.mean[j]
            ]
        others = self._parts(posterior, doubtful)
        working, index = regression.working, features.sum(axis=1)
        if working.nuisance.size:
            weigh, known = working.curvature.weigh, np.c_[np.ones(len(index)), working.nuisance]
            coef = np.linalg.lstsq(weigh(known), working.response - weigh(index))[0]
            index += working.nuisance @ coef[1:]
        return Guess(
            effects,
            features,
            index,
            posterior.pool[posterior.draws[-1]],
            others / others.std(axis=0),
        )

    def _parts(self, posterior: Posterior, groups: list[Array]) -> Array:
        """Return what each group of variables adds to the posterior mean of the index."""
        parts = [self.design.take(c) @ posterior.mean[c] for c in map(self.design.columns, groups)]
        return np.column_stack([np.empty((self.design.n, 0)), *parts])

    def further(self, variables: Array) -> dict[Hashable, Array]:
        """Return the terms that each column may need beside its straight line.

        One group lets its effect bend. The other gives the rows where it is missing a line of their
        own, for gaps seldom fall at random.
        """
        design = self.design
        for j in set(variables.tolist()) - self._terms.keys() - design.factors.keys():
            x = design.take(np.array([j]))[:, 0]
            self._terms[j] = {("bend", j): bends(x, bend_knots(x))}
            if design.gaps is not None and (gaps := design.gaps[:, j]).any():
                self._terms[j]["gaps", j] = new_directions(np.c_[gaps, gaps * x], x[:, None])
        return {key: terms for j in variables for key, terms in self._terms.get(j, {}).items()}


def _doubted(posterior: Posterior, p_value: float) -> Posterior:
    """Hold the chance of any signal to what a failed test allows, at even prior odds.

    The test assumes less than the model. Its p-value gives odds of at most 1 / (-e p log p), the
    bound of Sellke, Bayarri and Berger (2001).
    """
    p = min(p_value, np.exp(-1))
    allowed, claimed = 1 / (1 - np.exp(1) * p * np.log(p)), posterior.draws.any(axis=1).mean()
    return posterior._replace(inclusion=posterior.inclusion * allowed / max(allowed, claimed))


def independent(design: Design, index: Array) -> Array:
    """Drop each column that the ones before it explain."""
    basis, chosen = np.empty((design.n, 0)), []
    for j, column in zip(index, design.take(index).T, strict=True):
        rest = column - basis @ (basis.T @ column)
        if rest @ rest > design.n * COLLINEAR:
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
            chosen.append(j)
    return np.array(chosen, dtype=np.intp)
