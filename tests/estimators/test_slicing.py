import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from simsupport.estimators.base import orientation
from simsupport.estimators.sir.slicing import slice_membership, slice_scores
from simsupport.precision.whitening import Whitener
from simsupport.table.columns import Columns


def test_distinct_values_fill_equal_slices():
    y = np.random.default_rng(0).permutation(40)
    assert_array_equal(slice_membership(y, 10), np.eye(10)[y // 4])


def test_few_values_each_get_a_slice_however_rare():
    y = np.repeat([0, 1, 2], [98, 1, 1])
    assert_array_equal(slice_membership(y, 10), np.eye(3)[y])


@given(st.lists(st.integers(0, 15), min_size=3, max_size=60).map(np.array), st.integers(2, 12))
def test_ties_stay_together_whatever_the_order_and_sign(y, n_slices):
    share = slice_membership(y, n_slices)
    assert min(2, len(set(y))) <= share.shape[1] <= n_slices
    assert_array_equal(share.sum(axis=1), 1)
    assert_array_equal(share, share[[list(y).index(value) for value in y]])
    assert_array_equal(slice_membership(y[::-1], n_slices), share[::-1])
    assert_array_equal(slice_membership(-y, n_slices), share[:, ::-1])


def test_too_many_slices_for_memory_are_refused():
    with pytest.raises(MemoryError, match="slices"):
        slice_membership(np.arange(10**6), 10**6)


def test_scores_follow_their_definition():
    rng = np.random.default_rng(0)
    X, W = rng.normal(size=(200, 6)) + 3, np.eye(6) + 0.1 * np.ones((6, 6))
    y = X[:, 0] - X[:, 1] + rng.normal(size=200)
    label = y.argsort().argsort() // 20
    means = np.array([X[label == h].mean(axis=0) for h in range(10)]) - X.mean(axis=0)
    means /= X.std(axis=0)
    direction = W @ np.linalg.eigh(W @ means.T @ means @ W)[1][:, -1]
    expected = means[label] @ direction
    expected *= np.sign(expected @ y) / expected.std()
    assert_allclose(
        slice_scores(Columns(X), y, Whitener(np.arange(6), W, None)), expected, atol=1e-12
    )


def test_orientation_is_that_of_the_covariance_even_where_ranks_disagree():
    z = np.random.default_rng(0).normal(size=20000)
    y = z**3 - 2.5 * z  # c0 = 0.5
    assert np.corrcoef(z, y.argsort().argsort())[0, 1] < 0
    assert (orientation(z, y), orientation(-z, y), orientation(z, -y)) == (1, -1, -1)


def test_one_wild_outcome_does_not_turn_the_index_round():
    z = np.linspace(-1, 1, 50)
    y = np.r_[1e6, z[1:]]
    assert z @ y < 0
    assert orientation(z, y) == 1
