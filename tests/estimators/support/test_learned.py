import numpy as np
import pytest
import scipy.sparse as sp
import scipy.stats
from numpy.testing import assert_allclose

import simsupport as ss

HERMITE = ss.Scenario(60, 4, lambda z: z**3 - 3 * z)
learn = ss.LearnedTransform()


def test_it_approaches_the_conditional_mean_of_the_index():
    X, y = HERMITE.sample(2000, 0)
    z = np.linspace(-6, 6, 1201)
    posterior = scipy.stats.norm.logpdf(y[:, None] - z**3 + 3 * z) - z**2 / 2
    truth = scipy.special.softmax(posterior, axis=1) @ z
    assert abs(np.corrcoef(learn(y, X), truth)[0, 1]) > 0.9


def test_it_rescues_the_lasso_where_c0_is_zero():
    def hits(transform):
        lasso = ss.SingleIndexLasso(n_variables=4, y_transform=transform)
        return sum(
            abs(lasso.fit(*HERMITE.sample(600, i)).signs_ @ HERMITE.signs) == 4 for i in range(10)
        )

    assert hits(learn) >= 9
    assert hits(None) <= 1


def test_it_rescues_the_oracle():
    methods = {"y": ss.oracle_lasso, "learned": ss.oracle_lasso.using(transform=learn)}
    rates = ss.compare(methods, HERMITE, n=600, replicates=10).table.set_index("method").success
    assert rates["y"] <= 0.1
    assert rates["learned"] >= 0.9


def test_noise_is_left_at_its_normal_scores():
    draws = (ss.Scenario(100, 0).sample(50, seed) for seed in range(60))
    changed = sum(not np.allclose(abs(learn(y, X)), abs(ss.NormalScores()(y))) for X, y in draws)
    assert scipy.stats.binom.sf(changed - 1, 60, 0.05) > 0.001


def test_noise_columns_keep_their_null_correlations():
    scores = []
    for seed in range(40):
        X, y = HERMITE.sample(300, seed)
        scores.append(scipy.stats.zscore(learn(y, X)) @ X[:, 4:] / np.sqrt(300))
    assert scipy.stats.kstest(np.ravel(scores), "norm").pvalue > 0.001


def test_ties_stay_together_and_order_storage_and_sign_carry_through():
    X, y = ss.Scenario(30, 3, "cubic").sample(500, 0)
    y, rows = np.round(y, 1), np.random.default_rng(0).permutation(500)
    values = learn(y, X)
    assert len(np.unique(values)) == len(np.unique(y))
    assert np.corrcoef(values, y)[0, 1] > 0
    assert_allclose(learn(-y[rows], sp.csr_array(X[rows, ::-1])), -values[rows], atol=1e-8)


def test_it_needs_predictors_and_maps_a_constant_to_zero():
    with pytest.raises(ValueError, match="learns from the predictors"):
        learn([1, 2, 3])
    assert not learn([2, 2, 2], np.eye(3)).any()
    assert_allclose(learn([1, 2], np.eye(2)), ss.NormalScores()([1, 2]))
