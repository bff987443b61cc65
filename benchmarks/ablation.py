"""Each part of SupportSelector, a way to switch it off, and a trial that needs it.

A trial draws one data set, and returns whether the selection is exact and how many columns the
probabilities expect to be wrong. The tests run the same trials.
"""

from collections.abc import Callable
from itertools import islice
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd

import simsupport as ss
from benchmarks.messy import censor, cox_times, related
from simsupport.estimators.support.design import Design
from simsupport.estimators.support.likelihood import Hazards, Ranks
from simsupport.estimators.support.model import Model
from simsupport.estimators.support.posterior import Regression
from simsupport.estimators.support.search import Search
from simsupport.estimators.support.signal import signal_p_value

HOME = "simsupport.estimators.support"


def finds(support, X, y, **options):
    fit = ss.SupportSelector(**options).fit(X, y)
    truth = np.isin(np.arange(X.shape[1]), support)
    return np.array_equal(fit.get_support(), truth), np.abs(fit.inclusion_ - truth).sum()


def recovers(scenario, n):
    return lambda rng: finds(scenario.support, *scenario.sample(n, rng))


def bent_effect(rng):
    X = rng.normal(size=(2000, 10))
    X[:, 2] += np.abs(X[:, 1])
    return finds([0, 1], X, X[:, 0] + 0.5 * X[:, 1] + 0.4 * X[:, 1] ** 2 + rng.normal(size=2000))


def own_turn(rng):
    X = rng.normal(size=(600, 20))
    X[:, 2] += np.abs(X[:, 1])
    return finds([0, 1], X, X[:, 0] + 0.5 * X[:, 1] ** 2 + rng.normal(size=600))


def turn_beside_districts(rng):
    latitude, area = rng.normal(size=(2, 800))
    district = pd.Categorical(np.round(3 * latitude + 0.3 * rng.normal(size=800)))
    X = pd.DataFrame({0: latitude, 1: area, 2: district})
    return finds([0, 1], X, latitude**2 + area + rng.normal(size=800))


def skewed_and_its_root(rng):
    X = rng.normal(size=(500, 10))
    X[:, 0] = np.exp(0.7 * X[:, 0])
    X[:, 2] = np.sqrt(X[:, 0])
    X /= X.std(axis=0)
    X[:, 2] += 0.05 * rng.normal(size=500)
    return finds([0, 1], X, X[:, 0] + 0.5 * X[:, 1] + 0.5 * rng.normal(size=500))


def mistyped_cell(rng):
    X = rng.normal(size=(500, 1)) + rng.normal(size=(500, 20))
    y = X[:, :3] @ [0.5, 0.4, -0.3] + rng.normal(size=500)
    X[7, 0] = 300
    return finds(range(3), X, y)


def mistyped_outcomes(rng):
    X = rng.normal(size=(400, 30))
    y = X[:, 0] + 0.1 * X[:, 1] + 0.2 * rng.normal(size=400)
    y[:12] *= -10
    return finds([0, 1], X, y)


def carriers_are_cases(rng):
    X = np.c_[rng.random((1000, 3)) < 0.02, rng.normal(size=(1000, 20))]
    return finds(range(4), X, X[:, :4] @ [6, 6, 6, 1] + rng.normal(size=1000) > 0)


def split_classes(rng):
    X = rng.normal(size=(60, 200))
    return finds([0, 1], X, X[:, 0] + X[:, 1] > 0.3)


def kept_column_bends(rng):
    age, weight = rng.uniform(-1.7, 1.7, (2, 600))
    X = np.c_[age, weight, age[:, None] ** 2 + rng.normal(size=(600, 20))]
    return finds([0, 1], X, weight + 0.5 * age**2 + rng.normal(size=600), keep=[0, 1])


def noisy_batch(rng):
    batch = rng.random(400) < 0.2
    X = np.c_[batch, rng.normal(size=(400, 40)) * (1 + 2 * batch)[:, None]]
    y = 0.5 * X[:, 1] + batch + (1 + 4 * batch) * rng.normal(size=400)
    return finds([0, 1], X, y, keep=[0])


def noisy_where_two_agree(rng):
    """No column adds to the kept two, and the model of σ cannot follow their joint effect on it."""
    a, b = rng.normal(size=(2, 500))
    scale = np.where(np.abs(a - b) < 0.3, 5, 1)
    X = np.c_[a, b, rng.normal(size=(500, 100)) * scale[:, None]]
    return finds([0, 1], X, a + b + scale * rng.normal(size=500), keep=[0, 1])


def few_rows_and_factors(rng):
    X = rng.normal(size=(60, 4)) @ rng.normal(size=(4, 2000)) / 2 + rng.normal(size=(60, 2000)) / 2
    return finds(range(4), X, X[:, :4].sum(axis=1) + 0.3 * rng.normal(size=60))


def gaps_beside_neighbours(rng):
    X = related(3000, 12, 0.7, rng)
    y = X[:, 2] - X[:, 8] + 0.5 * rng.normal(size=3000)
    return finds([2, 8], np.where(rng.random(X.shape) < 0.1, np.nan, X), y)


def too_low_to_measure(rng):
    X = related(2000, 8, 0.7, rng)
    y = X[:, 3] + 0.5 * rng.normal(size=2000)
    X[X[:, 3] < -0.7, 3] = np.nan
    return finds([3], X, y)


def early_deaths_of_carriers(rng):
    X = np.c_[rng.normal(size=(300, 3)), rng.random((300, 300)) < 0.01]
    return finds([0], X, censor(cox_times(X[:, 0], rng), X[:, 0], rng))


def weak_hazards(rng):
    """The part is for effects that would be lost, so only the true columns' errors count."""
    X = rng.normal(size=(300, 200))
    times = cox_times(X[:, :4] @ [0.6, 0.6, 1, 1], rng)
    fit = ss.SupportSelector().fit(X, censor(times, X[:, 0] + X[:, 1], rng))
    return sorted(fit.selected_) == [0, 1, 2, 3], 4 - fit.inclusion_[:4].sum()


def many_hazards(rng):
    X = rng.normal(size=(100, 60))
    return finds(range(8), X, ss.Survival(cox_times(0.7 * X[:, :8].sum(axis=1), rng), np.ones(100)))


def spectra(rng):
    """No support is true here. The error is the share of y that the posterior mean leaves."""
    bands = np.exp(-((np.linspace(0, 1, 60) - np.linspace(0, 1, 4)[:, None]) ** 2) / 0.05)
    bands = np.vstack([np.geomspace(1, 0.1, 4)[:, None] * bands, np.full(60, 10)])
    amounts = rng.normal(size=(200, 5))
    X = amounts @ bands + 1e-4 * rng.normal(size=(200, 60))
    y = amounts.sum(axis=1) + 0.2 * rng.normal(size=200)
    design = Design(X)
    mean = Search(design, Ranks(y), np.arange(0)).run(0.05).posterior.mean
    explained = np.corrcoef(design.take(np.arange(60)) @ mean, y)[0, 1] ** 2
    return explained > 0.9, 1 - explained


def hundreds_of_near_copies(rng):
    """Any copy could be the true one, so the error is the share of them that no set holds."""
    X = rng.normal(size=(700, 1)) + 0.002 * rng.normal(size=(700, 600))
    fit = ss.SupportSelector().fit(X, X[:, 0] + rng.normal(size=700))
    held = np.concatenate([[], *fit.credible_sets_])
    return 0 in held, 1 - len(held) / 600


def without_sizes_of_the_start():
    start = Regression._start

    def from_slopes(self, *given):
        nothing = start(self, *given[:4], given[4][:0], given[5])
        return start(self, *given)._replace(size=nothing.size)

    return patch.object(Regression, "_start", from_slopes)


def with_expected_events_alone():
    given = Hazards.given

    def expected(self, mean, sd):
        rows = given(self, mean, sd)
        return rows._replace(information=np.maximum(self.event - rows.score, 1e-12))

    return patch.object(Hazards, "given", expected)


def without_a_line_for_gaps():
    further = Search.further
    return patch.object(
        Search,
        "further",
        lambda *given: {key: terms for key, terms in further(*given).items() if "gaps" not in key},
    )


def without_spread_on(part):
    terms = Model._spread_terms
    return patch.object(
        Model, "_spread_terms", lambda self, index, parts: terms(self, index, parts - {part})
    )


def replacing(name, value):
    return lambda: patch(f"{HOME}.{name}", value)


def first_views(count):
    views = Search._views
    return patch.object(Search, "_views", lambda *given: islice(views(*given), count))


def without_sandwich():
    return patch(f"{HOME}.search.signal_p_value", lambda *given: signal_p_value(*given[:2], False))


class Part(NamedTuple):
    off: Callable
    needed_for: str
    trial: Callable
    draws: int = 5  # that a test needs to see the difference


PARTS = {
    "A typical size of effect": Part(
        replacing("posterior.TIGHTEST", 1.0),
        "20 equal effects among 60 columns",
        recovers(ss.Scenario(60, 20, "linear", noise=0.5), 350),
    ),
    "Small effects beside it": Part(
        replacing("posterior.MINOR", 1e-9),
        "Seven large effects and a small one",
        recovers(ss.Scenario(40, beta=[6] * 7 + [1] + [0] * 32, link="linear", noise=0.5), 2000),
    ),
    "A prior that favours small supports": Part(
        replacing("posterior.RARITY", 1.0),
        "3 effects among 8 columns",
        recovers(ss.Scenario(8, beta=[1, 2, 4, 0, 0, 0, 0, 0], link="linear"), 1000),
    ),
    "A curved link": Part(
        replacing("model._LINK_KNOTS", 2),
        "A link that is flat for most rows",
        recovers(ss.Scenario(40, 6, lambda z: 4 * np.maximum(z - 1, 0)), 800),
    ),
    "Slack in the link": Part(
        replacing("model._SLACK_KNOTS", 2), "A skewed column, and its root", skewed_and_its_root
    ),
    "Noise that moves with the index": Part(
        lambda: without_spread_on("spread"),
        "A cubic link, large and small effects",
        recovers(ss.Scenario(30, beta=[8, 8, 1, 1, 1] + [0] * 25, link="cubic", noise=2), 1000),
    ),
    "A floor under the noise": Part(
        replacing("model._QUIETEST", 0.0),
        "A cubic link with little noise",
        recovers(ss.Scenario(100, 16, "cubic", noise=0.3), 600),
    ),
    "Bends": Part(
        replacing("splines._BEND_KNOTS", 2), "A bent effect, and a proxy for it", bent_effect
    ),
    "Far cells pulled in": Part(
        replacing("design._FAR", np.inf), "One mistyped cell", mistyped_cell
    ),
    "Exponential tails": Part(
        replacing("likelihood.HUBER", 6.0), "3% of y mistyped", mistyped_outcomes
    ),
    "Secant weights": Part(
        replacing("model.Model._secant", lambda self, score: 0.0),
        "Mutations whose carriers are all cases",
        carriers_are_cases,
    ),
    "No expansion at separation": Part(
        replacing("model._ROWS_PER_EFFECT", 0), "Two classes that 60 rows split", split_classes
    ),
    "The cubic view of y": Part(
        lambda: first_views(2),
        "The link z³ − 3z",
        recovers(ss.Scenario(60, 4, lambda z: z**3 - 3 * z), 400),
    ),
    "Splines of kept columns": Part(
        replacing("search.kept_terms", lambda kept: kept),
        "Age bends y and the other columns",
        kept_column_bends,
    ),
    "Noise that moves with kept columns": Part(
        lambda: without_spread_on("kept"), "One effect, and a noisy batch", noisy_batch
    ),
    "The sandwich variance": Part(
        without_sandwich, "No effect; noisy where two kept columns agree", noisy_where_two_agree
    ),
    "A wider pool for few rows": Part(
        replacing("posterior.FEW_ROWS", 0), "60 rows of 2,000 related columns", few_rows_and_factors
    ),
    "A wider pool for near copies": Part(
        replacing("posterior._IN_THE_RUNNING", np.inf), "600 near copies", hundreds_of_near_copies
    ),
    "Draws credited to a stand-in": Part(
        replacing("sets._PRESUMED", 1e-9), "600 near copies", hundreds_of_near_copies
    ),
    "Starting from the fitted sizes": Part(
        without_sizes_of_the_start, "Spectra, whose large effects cancel", spectra, draws=40
    ),
    "The even view of y": Part(
        lambda: first_views(1), "The link z²", recovers(ss.Scenario(60, 4, np.square), 400)
    ),
    "A search for effects that turn": Part(
        replacing("rounds.turning_effects", lambda *given: []),
        "A U-shaped effect beside a straight one",
        own_turn,
    ),
    "A turn tried in place of factors": Part(
        replacing("rounds.Rounds._without_imitations", lambda self, guess: guess),
        "A U in latitude, beside districts",
        turn_beside_districts,
    ),
    "Near misses in the fit": Part(
        replacing("search._DOUBTFUL", 0), "Censored times and weak effects", weak_hazards
    ),
    "Drift in the rows at risk": Part(
        replacing("likelihood._DRIFT", 0), "Weak effects that drive the censoring", weak_hazards
    ),
    "No scale for the noise of times": Part(
        replacing("posterior._ENDLESS", 0), "Eight effects and 100 events", many_hazards
    ),
    "Gaps predicted": Part(
        replacing("search.fill_gaps", lambda *given: None),
        "A tenth of the cells missing, among related columns",
        gaps_beside_neighbours,
    ),
    "A line for the rows with a gap": Part(
        without_a_line_for_gaps, "A column whose low values are missing", too_low_to_measure
    ),
    "Events counted in the information": Part(
        with_expected_events_alone, "Censored times and rare columns", early_deaths_of_carriers
    ),
}


def with_and_without(part, replicates, seed):
    """Return the two means of the trial with the part, and on the same data without it."""

    def means():
        streams = (np.random.default_rng([seed, r]) for r in range(replicates))
        return np.mean([part.trial(rng) for rng in streams], axis=0)

    whole = means()
    with part.off():
        return whole, means()


def ablation(replicates, seed, **_):
    yield ["Part", "Trial", "Exact, with", "Without", "Expected errors, with", "Without"]
    for name, part in PARTS.items():
        results = np.transpose(with_and_without(part, replicates, seed))
        yield [name, part.needed_for, *(f"{value:.2f}" for value in results.ravel())]
