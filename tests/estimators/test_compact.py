"""int8 genotypes give the float64 answer, with no float64 copy."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import simsupport as ss
from tests.table.test_columns import peak_bytes

X = np.random.default_rng(0).integers(0, 3, (400, 4000), dtype=np.int8)
Y = X[:, 0] - X[:, 7] + np.random.default_rng(1).normal(size=400) / 2


@pytest.mark.parametrize(
    "selector",
    [
        ss.CovarianceScreen(),
        ss.CovarianceScreen(nu=3),
        ss.DTSIR(n_slices=4),
        ss.SingleIndexLasso(n_variables=2, y_transform=ss.NormalScores()),
        ss.LassoSIR(0.3, n_slices=4),
        ss.StabilitySelector(max_false=0.01, n_pairs=2),
    ],
    ids=repr,
)
def test_a_selector_uses_genotypes_as_they_are(selector):
    wide = clone(selector).fit(X.astype(float), Y)
    assert peak_bytes(lambda: selector.fit(X, Y)) < 4 * X.nbytes
    assert selector.signs_.any()
    assert_array_equal(selector.signs_, wide.signs_)
    for name in {"scores_", "coef_", "frequencies_"} & set(vars(wide)):
        assert_allclose(getattr(selector, name), getattr(wide, name), atol=1e-9)


def test_a_transform_sees_float64():
    def transform(y, X):
        return y + (X[:, 3] * 100 > 150)  # 200 is past int8

    assert ss.CovarianceScreen(y_transform=transform).fit(X, Y).signs_[3] == 1
