"""Fit the model to the effects found, find them again under that model, and so on."""

from collections.abc import Callable, Hashable
from itertools import compress
from typing import NamedTuple

import numpy as np

from ...table import Array
from .even import Turn, turning_effects
from .model import Model
from .posterior import Regression
from .sets import CREDIBLE, Effect, leads

_MAX_ROUNDS = 6  # and one for each turn; a guard, as effects recur in one to three unless in doubt


class Guess(NamedTuple):
    """Effects from which to fit the link."""

    effects: list[Effect]
    features: Array  # (n, effects): the part of the index that each makes
    first_index: Array
    support: Array  # the last one drawn, from which the sampler goes on
    doubtful: Array  # (n, a few): the parts of the likeliest other variables, if the fit needs them

    def without(self, dropped: Array) -> "Guess":
        """Return the guess less the effects that a mask marks."""
        effects = list(compress(self.effects, ~dropped))
        return self._replace(effects=effects, features=self.features[:, ~dropped])


class Rounds:
    """A model, and the turns that have been found beside it.

    A **turn** is a variable whose own effect is U-shaped. The sampler sees only straight lines, and
    would drop it, so turns are looked for apart and then join every support.

    Parameters
    ----------
    model : Model
        It is refitted in place.
    first : Regression
        The expansion of the model with no effects.
    further : callable
        Gives the terms that some variables may need beside their straight lines.
    scout : callable
        Gives a guess from a short run of the sampler on a regression, from a support.
    """

    def __init__(
        self,
        model: Model,
        first: Regression,
        further: Callable[[Array], dict[Hashable, Array]],
        scout: Callable[[Regression, Array], Guess],
    ) -> None:
        self.model, self.first, self._further, self._scout = model, first, further, scout
        self.turns: list[Turn] = []

    def settle(self, guess: Guess) -> tuple[Regression, Array]:
        """Go on until the effects recur and no turn is left; return a regression and a support."""
        guess, count = self._without_imitations(guess), 0
        while (count := count + 1) <= _MAX_ROUNDS + len(self.turns):
            regression = self._refit(guess, self.turns)
            before, guess = guess, self._scout(regression, guess.support)
            if self._lost_a_bend(before, guess):
                guess = self._recover_turn(guess)
            elif _same(before.effects, guess.effects) and (
                self.model.separated or not self.find_turn(regression, guess.effects)
            ):
                break
        return regression, guess.support

    def find_turn(self, regression: Regression, effects: list[Effect]) -> bool:
        """Add the clearest turn beyond these effects, and say if there was one."""
        found = turning_effects(regression, leads(effects), self.turns)
        self.turns += found
        return bool(found)

    def _recover_turn(self, guess: Guess) -> Guess:
        """Look for a turn that was in the last fit, before anything else can take up its curve.

        So the model grows no new part, and factors that were in doubt beside the turn are dropped.
        """
        doubted = np.array([effect.probability < CREDIBLE for effect in guess.effects], bool)
        guess = guess.without(doubted & self._factors(guess))
        self.find_turn(self._refit(guess, self.turns, grow=False), guess.effects)
        return guess

    def _lost_a_bend(self, before: Guess, after: Guess) -> bool:
        """Tell whether a bent variable was dropped, as it is if its straight part is weak."""
        gone = set(leads(before.effects)) - set(leads(after.effects))
        return any(("bend", j) in self.model.added for j in gone)

    def _without_imitations(self, guess: Guess) -> Guess:
        """Redraw the factors beside the clearest turn, as districts can imitate a U in latitude."""
        if self.turns or not self._factors(guess).any():
            return guess
        lean = guess.without(self._factors(guess))
        if not (trial := turning_effects(self.first, leads(lean.effects), [])):
            return guess
        parts = self.model.parts.copy()
        guess = self._scout(self._refit(lean, trial, grow=False), guess.support)
        self.model.parts = parts  # the turn must earn its place beside the factors that stay
        return self._recover_turn(guess)

    def _factors(self, guess: Guess) -> Array:
        return self.first.design.wide[leads(guess.effects)]

    def _refit(self, guess: Guess, turns: list[Turn], grow: bool = True) -> Regression:
        """Fit the model to a guess and some turns, and expand it around that fit."""
        if not guess.effects and not turns:
            return self.first
        model, design = self.model, self.first.design
        turning = np.array([columns[0] for columns, _ in turns], dtype=np.intp)
        model.parts |= {("bend", j) for j in turning}
        lines, features = design.take(turning), guess.features / guess.features.std(axis=0)
        model.fit(
            np.c_[features, lines, guess.doubtful],
            self._further(np.r_[leads(guess.effects), turning]),
            guess.first_index if guess.effects else model.outcome.scores,
            grow,
        )
        working = self.first.working if model.separated else model.working()
        return Regression(
            design, working._replace(nuisance=np.c_[working.nuisance, lines]), features
        )


def _same(before: list[Effect], after: list[Effect]) -> bool:
    seen = {j for effect in before for j in effect.variables}
    return len(before) == len(after) and all(seen.intersection(e.variables) for e in after)
