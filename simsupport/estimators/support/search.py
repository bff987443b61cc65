"""The whole fit: test for a signal, then sample supports and refit the link in turn."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...table import Array
from .design import Design
from .likelihood import Ranks
from .model import Model
from .posterior import COLLINEAR, Posterior, Regression
from .sets import Effect, find_effects
from .signal import kept_terms, signal_p_value

# These leave an error of about 0.04 in a probability of a half, and 0.02 at 0.95. A table of under
# a hundred columns is quick to sweep, and gets up to five times as many.
SWEEPS = 200
_SCOUTING = 30  # sweeps, in the rounds that only have to find the effects
_MAX_ROUNDS = 6  # a guard; the effects repeat in one to three unless some are in doubt
_NO_DOUBT = 1e-10  # a p-value that another view of y could not usefully lower


class Fit(NamedTuple):
    """What the search found. Of columns that copy one another, only the first appears."""

    p_value: float
    posterior: Posterior
    effects: list[Effect]
    model: Model
    regression: Regression


class Search:
    """The columns, the kept ones among them, and the outcome."""

    def __init__(self, design: Design, y: Array, kept: Array) -> None:
        self.design, self.ranks = design, Ranks(y)
        self.free = design.usable & (design.first == np.arange(design.p))
        self.kept = independent(design, kept[design.usable[kept]])
        self._sweeps = int(SWEEPS * np.clip(100 / max(self.free.sum(), 1), 1, 5))
        self._columns = design.take(self.kept)
        self._fixed = kept_terms(self._columns)

    def model(self, ranks: Ranks) -> Model:
        """Return the fit of an outcome to the kept columns alone."""
        model = Model(ranks, self._fixed, self._columns)
        if len(self.kept):
            model.fit(model.features, {}, ranks.scores)
        return model

    def detect(self) -> tuple[Fit, Ranks]:
        """Return a first fit to whichever view of y shows the clearest signal, and that view."""
        fits = []
        for view, share in self._views():
            model = self.model(view)
            regression = Regression(self.design, self.free, model.working(), model.features)
            posterior = regression.posterior(self.kept[:0], _SCOUTING)
            effects = find_effects(posterior)
            p_value = min(
                signal_p_value(regression, leads(effects), len(self.kept) > 0) / share, 1.0
            )
            fits.append((Fit(p_value, posterior, effects, model, regression), view))
            if p_value < _NO_DOUBT:
                break
        return min(fits, key=lambda pair: pair[0].p_value)

    def run(self, alpha: float) -> Fit:
        """Return the posterior; it names no effect unless a signal shows at level ``alpha``."""
        (p_value, posterior, effects, model, regression), view = self.detect()
        index = self._index(regression, self._features(posterior, effects))
        if view is not self.ranks:
            model = self.model(self.ranks)
            regression = Regression(self.design, self.free, model.working(), model.features)
        if p_value > alpha:
            posterior = _doubted(regression.posterior(self.kept[:0], self._sweeps), p_value)
            return Fit(p_value, posterior, [], model, regression)
        if view is not self.ranks:
            model.parts.add("link")
        plain = regression.working
        for _ in range(_MAX_ROUNDS if effects else 0):
            features = self._features(posterior, effects)
            columns = dict(zip(leads(effects), self.design.take(leads(effects)).T, strict=True))
            model.fit(features / features.std(axis=0), columns, index)
            working = plain if model.separated else model.working()
            regression = Regression(self.design, self.free, working, model.features)
            posterior = regression.posterior(leads(effects), _SCOUTING)
            before, effects = effects, find_effects(posterior)
            if not effects or _same(before, effects):
                break
            index = self._index(regression, self._features(posterior, effects))
        posterior = regression.posterior(leads(effects), self._sweeps)
        return Fit(p_value, posterior, find_effects(posterior), model, regression)

    def coefficients(self, fit: Fit, chosen: Array) -> Array:
        """Return the standardised coefficients of some columns, and then of the kept ones."""
        working, root = fit.regression.working, fit.regression.root
        members, d = np.concatenate([chosen, self.kept]), len(self.kept)
        terms = np.c_[self.design.take(members), np.ones(self.design.n), working.nuisance[:, d:]]
        response = root[:, 0] * working.pivot + working.score / root[:, 0]
        return np.linalg.lstsq(root * terms, response, rcond=COLLINEAR)[0][: len(members)]

    def _views(self) -> Iterator[tuple[Ranks, float]]:
        """Yield functions of y that are fixed in advance, each with its share of the level."""
        yield self.ranks, 0.9  # most links are monotone
        if self.ranks.levels > 3:  # an S-shaped link can leave y itself uncorrelated with the index
            powers = np.vander(self.ranks.scores, 4)
            cubic = powers[:, 0] - powers[:, 1:] @ np.linalg.lstsq(powers[:, 1:], powers[:, 0])[0]
            yield Ranks(np.round(cubic, 9)), 0.1

    def _features(self, posterior: Posterior, effects: list[Effect]) -> Array:
        """Return each effect's part of the index, averaged over the columns that may carry it."""
        parts = [self.design.take(e.columns) @ posterior.mean[e.columns] for e in effects]
        return np.column_stack([np.empty((self.design.n, 0)), *parts])

    def _index(self, regression: Regression, features: Array) -> Array:
        """Return the sum of the features, plus the nuisance terms' best fit given that."""
        working, found = regression.working, features.sum(axis=1)
        known = np.c_[np.ones(len(found)), working.nuisance]
        root = regression.root[:, 0]
        rest = root * (working.pivot - found) + working.score / root
        return found + working.nuisance @ np.linalg.lstsq(root[:, None] * known, rest)[0][1:]


def _same(before: list[Effect], after: list[Effect]) -> bool:
    seen = {j for effect in before for j in effect.columns}
    return len(before) == len(after) and all(seen.intersection(e.columns) for e in after)


def _doubted(posterior: Posterior, p_value: float) -> Posterior:
    """Hold the chance of any signal to what a failed test allows, at even prior odds.

    The test assumes less than the model. Its p-value gives odds of at most 1 / (-e p log p), the
    bound of Sellke, Bayarri and Berger (2001).
    """
    p = min(p_value, 1 / np.e)
    allowed, claimed = 1 / (1 - np.e * p * np.log(p)), posterior.draws.any(axis=1).mean()
    return posterior._replace(inclusion=posterior.inclusion * allowed / max(allowed, claimed))


def leads(effects: list[Effect]) -> Array:
    """Return the likeliest column of each effect."""
    return np.array([effect.columns[0] for effect in effects], dtype=np.intp)


def independent(design: Design, index: Array) -> Array:
    """Drop each column that the ones before it explain."""
    basis, chosen = np.empty((design.n, 0)), []
    for j, column in zip(index, design.take(index).T, strict=True):
        rest = column - basis @ (basis.T @ column)
        if rest @ rest > design.n * COLLINEAR:
            basis = np.column_stack([basis, rest / np.linalg.norm(rest)])
            chosen.append(j)
    return np.array(chosen, dtype=np.intp)
