"""Missing cells, and rows without y."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose

import simsupport as ss
from benchmarks.messy import related
from simsupport.estimators.support.gaps import Law, _predicted


def fit(X, y, **options):
    return ss.SupportSelector(**options).fit(X, y)


def conditional_means(Z, gaps, covariance):
    filled = Z.copy()
    for row, lost in zip(filled, gaps, strict=True):
        row[lost] = covariance[lost][:, ~lost] @ np.linalg.solve(
            covariance[~lost][:, ~lost], row[~lost]
        )
    return filled


def test_gaps_get_their_conditional_means_from_a_known_or_a_learned_law():
    rng, covariance = np.random.default_rng(0), 0.8 ** np.abs(np.subtract.outer(range(5), range(5)))
    Z, gaps = related(4000, 5, 0.8, rng), rng.random((4000, 5)) < 0.2
    gaps[:, 0], gaps[:, 1] = False, Z[:, 0] > 0.5  # these gaps follow a column that is seen
    expected, hidden = conditional_means(Z, gaps, covariance), np.where(gaps, 99, Z)
    assert_allclose(Law(np.zeros(5), covariance, 10**12).fill(hidden, gaps)[0], expected, atol=1e-8)
    assert np.std((_predicted(hidden, gaps) - expected)[gaps]) < 0.05


@pytest.mark.parametrize(("n", "p"), [(3000, 10), (600, 300)], ids=["tall", "wide"])
def test_the_neighbours_of_a_column_with_gaps_are_not_selected(n, p, monkeypatch):
    monkeypatch.setattr("simsupport.estimators.support.gaps._CONTENDERS", 15)
    rng = np.random.default_rng(0)
    X = related(n, p, 0.8, rng)
    y = X[:, 4] + 0.2 * rng.normal(size=n)
    X[rng.random(X.shape) < 0.2] = np.nan
    assert fit(X, y).selected_ == [4]
    assert len(fit(np.nan_to_num(X), y).selected_) > 1  # as the mean would have it


def test_the_neighbour_of_a_category_with_gaps_is_not_selected():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(related(4000, 3, 0.8, rng), columns=["a", "grade", "c"])
    X["grade"] = pd.cut(X.grade, [-9, -0.7, 0, 0.7, 9], labels=list("wxyz"))
    y = X.grade.cat.codes + rng.normal(size=4000)
    assert fit(X.mask(rng.random(X.shape) < 0.15), y).selected_ == ["grade"]


def test_a_kept_column_with_gaps_still_shields_its_neighbours():
    rng = np.random.default_rng(0)
    X = related(3000, 6, 0.8, rng)
    y = X[:, 2] + 0.5 * rng.normal(size=3000)
    X[rng.random(3000) < 0.2, 2] = np.nan
    assert fit(X, y, keep=[2]).selected_ == [2]


def test_a_blank_that_means_none_is_a_level():
    rng = np.random.default_rng(0)
    pool = rng.random(500) < 0.2
    X = pd.DataFrame({"pool": np.where(pool, "yes", " "), "x": rng.normal(size=500), "empty": None})
    levels = fit(X, 2 * pool + rng.normal(size=500)).summary().levels["pool"]
    assert levels["yes"] - levels[None] == pytest.approx(2, abs=0.3)


@pytest.fixture
def holed():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(related(400, 6, 0.5, rng), columns=list("abcdef"))
    y = X.a - X.b + 0.3 * rng.normal(size=400)
    X.loc[:29, "a"] = X.loc[20:24, "f"] = np.nan
    return X, y


def test_gaps_and_rows_without_y_are_counted_and_the_input_is_untouched(holed):
    X, y = holed
    y[y.index < 3], before = np.nan, X.copy()
    fitted = fit(X, y)
    assert (fitted.n_missing_.tolist(), fitted.n_dropped_) == ([27, 0, 0, 0, 0, 5], 3)
    assert fitted.summary().missing.to_dict() == {"a": 27, "b": 0}
    assert "32 gaps in 2 columns" in str(fitted)
    assert "3 rows without y" in str(fitted).replace("\n", " ")
    assert_allclose(fitted.inclusion_, fit(X[3:], y[3:]).inclusion_)
    assert fitted.score(X, y) == pytest.approx(fitted.score(X[3:], y[3:]))
    assert ss.diagnose(fitted, X, y).n == 397
    pd.testing.assert_frame_equal(X, before)


@pytest.mark.parametrize(
    "store", [sp.csr_array, np.ma.masked_invalid, lambda X: pd.DataFrame(X).astype("Float64")]
)
def test_any_kind_of_gap_gives_the_same_fit(holed, store):
    X, y = (part.to_numpy() for part in holed)
    assert_allclose(fit(store(X), y).predict(store(X)), fit(X, y).predict(X))


def test_prediction_needs_only_the_columns_in_use(holed):
    X, y = holed
    fitted = fit(X, y)
    expected = fitted.predict(X)
    assert_allclose(fitted.predict(X[["b", "a"]].assign(note="any text")), expected)
    assert_allclose(fitted.predict(X.assign(c=np.inf)), expected)
    assert_allclose(fitted.predict(X[:1]), expected[:1])  # a row with a gap, alone
    assert np.corrcoef(expected[:30], -X.b[:30])[0, 1] > 0.99
    with pytest.raises(ValueError, match="no column 'a'"):
        fitted.predict(X.drop(columns="a"))
    with pytest.raises(ValueError, match=r"has 2 features.*expecting 6"):
        fitted.predict(X[["a", "b"]].to_numpy())
