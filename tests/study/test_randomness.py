"""No source of randomness repeats across replicates, or copies another."""

import random

import numpy as np
import pytest
from sklearn.base import BaseEstimator

import simsupport as ss

SMALL = ss.Scenario(20, 3)
HELD = np.random.default_rng(0), np.random.RandomState(0), random.Random(0)


class Global(ss.Design):
    def sample(self, n, p, rng):
        return np.random.standard_normal((n, p))  # noqa: NPY002


class Guess(BaseEstimator):
    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit(self, X, y):
        self.coef_ = self.random_state.standard_normal(X.shape[1])


def test_every_source_differs_from_every_other_and_is_left_as_it_was_found():
    seen = []

    def method(X, y, rng):
        sources = (*HELD, HELD[0].spawn(1)[0], np.random, random, rng)
        seen.extend([X[0, 0], *(source.random() for source in sources)])
        return X.T @ y

    def metric(answer, draw):
        seen.extend(source.random() for source in (HELD[0], np.random, draw.rng))

    before = HELD[0].bit_generator.state, HELD[2].getstate()
    scenario = ss.Scenario(20, 3, design=Global())
    for _ in range(2):
        study = ss.compare({"m": method}, scenario, n=5, replicates=25, metrics={"x": metric})
    assert len(set(seen)) == 25 * 11 == len(seen) / 2
    assert (HELD[0].bit_generator.state, HELD[2].getstate()) == before
    assert scenario.sample(5, study.rows.seed[0])[0][0, 0] == seen[0]


def test_a_methods_global_draws_are_not_the_designs():
    def copies(X, y):
        return np.isin(np.random.standard_normal(20), X)  # noqa: NPY002

    assert ss.compare({"m": copies}, ss.Scenario(20, design=Global()), n=5).table.f1[0] == 0


def test_an_estimators_generator_is_not_cloned_at_one_state():
    rows = ss.compare({"m": Guess(np.random.RandomState(0))}, SMALL, n=5, replicates=25).rows
    assert rows.direction_error.nunique() == 25


def test_a_random_transform_is_seeded_for_each_replicate():
    seen = set()

    def jitter(y):
        seen.add(shift := np.random.random())  # noqa: NPY002
        return y + shift

    study = ss.compare({"m": ss.oracle_lasso.using(transform=jitter)}, SMALL, n=9, replicates=25)
    assert study.table.sampler[0] == "full"
    assert len(seen) == 25 + 2


@pytest.mark.parametrize("sampler", ["auto", "full"])
def test_scenarios_that_share_draws_say_so(sampler):
    scenarios = [SMALL, ss.Scenario(20, beta=[1, 1.01, 1] + [0] * 17), ss.Scenario(21, 3)]
    study = ss.compare({"m": ss.oracle_lasso}, scenarios, n=[25, 30], sampler=sampler)
    assert study.table.draws.tolist() == [0, 1, 0, 1, 2, 3]
    assert study.rows.groupby("seed").draws.nunique().eq(1).all()
    assert "Scenarios 0, 1 share their draws" in repr(study)
    assert "share" not in repr(study.query("scenario > 0"))
