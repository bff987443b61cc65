import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from scipy.linalg import toeplitz

from simsupport import theory


@given(st.floats(-0.9, 0.9), st.integers(0, 1000))
def test_the_family_lies_in_the_parameter_space(rho, seed):
    sigma = toeplitz(rho ** np.arange(12))
    support = np.random.default_rng(seed).permutation(12) < 5
    family = theory.hard_family(sigma, support)
    gram, sizes = family @ sigma @ family.T, abs(family[family != 0]).reshape(7, 5)
    assert_allclose(np.diag(gram), 1)
    assert (2 - 2 * gram).max() <= 4 / 5
    assert len(np.unique(family != 0, axis=0)) == 7
    assert (sizes.min(1) / sizes.max(1)).min() >= theory.hard_family_balance(sigma, support)


def test_information_is_the_mean_of_the_divergence_bound():
    mean = stats.norm(scale=np.sqrt(4 / 50)).expect(lambda d: np.expm1(2 * d**2), lb=-5, ub=5)
    assert theory.information_bound(50, 2) == pytest.approx(mean)
    assert theory.fano_bound(3, 1050, 50, 2) == pytest.approx(
        1 - (3 * mean + np.log(2)) / np.log(1000)
    )


@given(st.integers(2, 10**6), st.floats(0.01, 1), st.integers(8, 10**9))
def test_the_sharper_bound_proves_the_lemma_as_printed(s, share, nulls):
    kl = share * s / 8
    n = s * np.log(nulls) / (8 * kl)
    assert theory.information_bound(s, kl, pairwise=False) <= 1.24 * kl / s
    assert theory.fano_bound(n, s + nulls, s, kl, pairwise=False) > 0.5
    assert theory.fano_bound(n, s + nulls, s, kl) < 0.5


def test_fano_says_nothing_for_a_small_support_or_a_large_sample():
    assert theory.fano_bound(1, 1000, 16, 2) == theory.fano_bound(1e6, 1000, 50, 2) == 0


def test_refuses_a_family_that_does_not_exist():
    with pytest.raises(ValueError, match="two variables"):
        theory.hard_family(np.eye(3), [1, 0, 0])
    with pytest.raises(ValueError, match="p must be"):
        theory.fano_bound(10, 11, 10, 1)
