"""Row weights in the selectors that are built on the LASSO."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import simsupport as ss
from tests.paths.optimality import problem

X, Y = problem(120, 10)
COUNTS = np.arange(120) % 4


@pytest.mark.parametrize(
    "selector",
    [
        ss.SingleIndexLasso(0.1),
        ss.SingleIndexLasso(0.05, y_transform=ss.NormalScores()),
        ss.SingleIndexLasso(0.02, y_transform=ss.CenteredECDF()),
        ss.LassoSIR(0.05),
        ss.SparseSIR(0.05, tau=0.1),
    ],
    ids=repr,
)
def test_weights_count_as_repeated_rows(selector):
    repeated = selector.fit(X.repeat(COUNTS, axis=0), Y.repeat(COUNTS)).coef_
    assert_allclose(selector.fit(X, Y, sample_weight=COUNTS / 7).coef_, repeated, atol=1e-9)
    assert np.abs(selector.fit(X, Y).coef_ - repeated).max() > 1e-3


def test_stability_selection_weighs_the_rows_of_each_half():
    marks = np.random.default_rng(0).permuted(np.arange(120)[:, None].repeat(5, axis=1) % 2, axis=0)
    counts = 1 + COUNTS % 2
    weighted = ss.StabilitySelector(6, subsamples=marks).fit(X, Y, sample_weight=counts)
    repeated = ss.StabilitySelector(6, subsamples=marks.repeat(counts, axis=0))
    assert_array_equal(
        weighted.frequencies_, repeated.fit(X.repeat(counts, axis=0), Y.repeat(counts)).frequencies_
    )
    assert (
        weighted.frequencies_ != ss.StabilitySelector(6, subsamples=marks).fit(X, Y).frequencies_
    ).any()


def test_rows_without_weight_change_nothing():
    spoiled = np.where(COUNTS > 0, Y, 1e3)
    for selector, name in (
        (ss.SingleIndexLasso(), "coef_"),
        (ss.StabilitySelector(n_pairs=5), "frequencies_"),
    ):
        expected = getattr(selector.fit(X[COUNTS > 0], Y[COUNTS > 0]), name)
        assert_allclose(
            getattr(selector.fit(X, spoiled, sample_weight=COUNTS > 0), name), expected, atol=1e-9
        )


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        (-COUNTS, "sample_weight must not be negative"),
        (pd.Series(COUNTS)[::-1], "different pandas"),
    ],
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(ValueError, match=message):
        ss.SingleIndexLasso().fit(pd.DataFrame(X), Y, sample_weight=weights)
