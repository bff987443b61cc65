"""The whole fit: test for a signal, then sample supports and refit the link in turn."""

from collections.abc import Hashable, Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np

from ...table import Array
from ...table.progress import progress_bar
from .design import Design
from .even import Turn, even_direction, quadratic_terms, turning_effects
from .gaps import fill_gaps
from .likelihood import Likelihood, Ranks
from .model import Model
from .posterior import COLLINEAR, Posterior, Regression
from .sets import CREDIBLE, Effect, find_effects
from .signal import kept_terms, signal_p_value, terms_p_value
from .splines import bend_knots, bends, new_directions

# These leave an error of about 0.04 in a probability of a half, and 0.02 at 0.95. A table of under
# a hundred columns is quick to sweep, and gets up to five times as many.
SWEEPS = 200
_SCOUTING = 30  # sweeps, in the rounds that only have to find the effects
_MAX_ROUNDS = 6  # a guard; the effects repeat in one to three unless some are in doubt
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


class Guess(NamedTuple):
    """Effects from which to fit the link."""

    effects: list[Effect]
    features: Array  # (n, effects): the part of the index that each makes
    first_index: Array
    support: Array  # the last one drawn, from which the sampler goes on
    doubtful: Array  # (n, a few): the parts of the likeliest other variables, if the fit needs them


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
        alone = clearest > 0 and len(guess.effects) == 1
        turns = turning_effects(regression, self.kept[:0], []) if alone else []
        if turns:  # the curve is one variable's own, and others may act in straight lines
            guess = views[0][1]._replace(first_index=self.outcome.scores)
        elif clearest > 0:
            model.parts.add("link")
        regression, support, turns = self._settle(model, regression, guess, turns)
        posterior = self._sample(regression, support, self._sweeps)
        effects = find_effects(posterior)
        for columns, chances in turns:
            count = np.searchsorted(np.cumsum(chances), CREDIBLE) + 1
            posterior.inclusion[columns] = np.maximum(posterior.inclusion[columns], chances)
            effects.append(Effect(columns[:count], chances[:count].sum()))
        return Fit(p_value, posterior, effects, model, regression)

    def _settle(
        self, model: Model, regression: Regression, guess: Guess, turns: list[Turn]
    ) -> tuple[Regression, Array, list[Turn]]:
        """Fit the model and sample supports in turn until the effects recur.

        A variable that turns is in every support, since its straight part says little of it. Two
        things can hide one: the sampler may drop it for that weak straight part, and a factor may
        imitate its curve. After either, a round looks for the bend before it adds any other part.
        """
        first, rounds = regression, 0
        guess, doubt = (guess, False) if turns else self._with_factors_tried(model, first, guess)
        while (rounds := rounds + 1) <= _MAX_ROUNDS + len(turns):
            if not guess.effects and not turns:
                guess, doubt = guess._replace(first_index=self.outcome.scores), False
                if not (turns := turning_effects(first, self.kept[:0], [])):
                    return first, guess.support, turns
            regression, before = self._refit(model, first, guess, turns, not doubt), guess.effects
            if doubt:
                turns, doubt = turns + turning_effects(regression, leads(before), turns), False
                continue
            guess = self._next_guess(regression, guess)
            gone = set(leads(before)) - set(leads(guess.effects))
            doubt = any(("bend", j) in model.added for j in gone)
            if _same(before, guess.effects) and not doubt:
                if model.separated or not (
                    more := turning_effects(regression, leads(before), turns)
                ):
                    break
                turns = turns + more
        return regression, guess.support, turns

    def _with_factors_tried(
        self, model: Model, first: Regression, guess: Guess
    ) -> tuple[Guess, bool]:
        """Drop the factors that only imitate a turn, and say if there was a turn to try."""
        narrow = ~self.design.wide[leads(guess.effects)]
        if narrow.all() or not (trial := turning_effects(first, leads(guess.effects)[narrow], [])):
            return guess, False
        lean = guess._replace(
            effects=list(compress(guess.effects, narrow)), features=guess.features[:, narrow]
        )
        parts, regression = model.parts.copy(), self._refit(model, first, lean, trial, grow=False)
        model.parts = parts
        return self._next_guess(regression, guess), True

    def _refit(
        self, model: Model, first: Regression, guess: Guess, turns: list[Turn], grow: bool
    ) -> Regression:
        """Fit the model to a guess and some turns, and expand it; ``first`` has no effects."""
        turning = np.array([columns[0] for columns, _ in turns], dtype=np.intp)
        model.parts |= {("bend", j) for j in turning}
        lines, features = self.design.take(turning), guess.features / guess.features.std(axis=0)
        further = self.further(np.r_[leads(guess.effects), turning])
        model.fit(np.c_[features, lines, guess.doubtful], further, guess.first_index, grow)
        working = first.working if model.separated else model.working()
        working = working._replace(nuisance=np.c_[working.nuisance, lines])
        return Regression(self.design, working, features)

    def _next_guess(self, regression: Regression, guess: Guess) -> Guess:
        return self._guess(regression, self._sample(regression, guess.support, _SCOUTING))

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
        guess = self._guess(regression, self._sample(regression, self.kept[:0], _SCOUTING))
        p_value = signal_p_value(regression, leads(guess.effects), len(self.kept) > 0)
        return p_value / share, guess

    def _even_view(self, regression: Regression, share: float) -> tuple[float, Guess]:
        columns, direction = even_direction(regression)
        Z, any_spread = self.design.take(columns), len(self.kept) > 0
        p_values = {
            k: terms_p_value(regression, quadratic_terms(Z[:, :k]), k, any_spread)
            for k in range(len(columns), 0, -1)
        }
        k, p_value = min(p_values.items(), key=lambda pair: pair[1], default=(0, 1.0))
        features, effects = (Z * direction)[:, :k], [Effect(j[None], 1.0) for j in columns[:k]]
        return p_value / share, Guess(
            effects, features, features.sum(axis=1), columns[:k], Z[:, :0]
        )

    def _sample(self, regression: Regression, start: Array, sweeps: int) -> Posterior:
        posterior = regression.posterior(start, sweeps)
        self._advance()
        return posterior

    def _guess(self, regression: Regression, posterior: Posterior) -> Guess:
        """Return the effects, each averaged over the variables that may carry it, and their index.

        The index is their sum, plus the nuisance terms' best fit given that.
        """
        effects, design = find_effects(posterior), self.design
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
        working, found = regression.working, features.sum(axis=1)
        known, root = np.c_[np.ones(design.n), working.nuisance], regression.root[:, 0]
        rest = root * (working.pivot - found) + working.score / root
        nuisance = working.nuisance @ np.linalg.lstsq(root[:, None] * known, rest)[0][1:]
        return Guess(
            effects,
            features,
            found + nuisance,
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


def _same(before: list[Effect], after: list[Effect]) -> bool:
    seen = {j for effect in before for j in effect.variables}
    return len(before) == len(after) and all(seen.intersection(e.variables) for e in after)


def _doubted(posterior: Posterior, p_value: float) -> Posterior:
    """Hold the chance of any signal to what a failed test allows, at even prior odds.

    The test assumes less than the model. Its p-value gives odds of at most 1 / (-e p log p), the
    bound of Sellke, Bayarri and Berger (2001).
    """
    p = min(p_value, np.exp(-1))
    allowed, claimed = 1 / (1 - np.exp(1) * p * np.log(p)), posterior.draws.any(axis=1).mean()
    return posterior._replace(inclusion=posterior.inclusion * allowed / max(allowed, claimed))


def leads(effects: list[Effect]) -> Array:
    """Return the likeliest variable of each effect."""
    return np.array([effect.variables[0] for effect in effects], dtype=np.intp)


def independent(design: Design, index: Array) -> Array:
    """Drop each column that the ones before it explain."""
    basis, chosen = np.empty((design.n, 0)), []
    for j, column in zip(index, design.take(index).T, strict=True):
        rest = column - basis @ (basis.T @ column)
        if rest @ rest > design.n * COLLINEAR:
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
            chosen.append(j)
    return np.array(chosen, dtype=np.intp)
