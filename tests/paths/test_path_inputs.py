"""Data as users hold it, through every function that fits a path."""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import simsupport as ss
from tests.paths.optimality import FAMILIES, outcome, problem, stacked

rng = np.random.default_rng(0)
X = rng.integers(0, 2, size=(40, 5)).astype(float)
Y = (X[:, 0] - X[:, 1] + rng.normal(size=40) > 0).astype(float)
NAMES = list("abcde")
FRAME = pd.DataFrame(X, columns=NAMES)

FITS = {
    "exact": ss.lasso_path,
    "plain": partial(ss.lasso_path, thresh=1e-12),
    "logistic": partial(ss.lasso_path, family="binomial"),
    "plain logistic": partial(ss.lasso_path, family="binomial", thresh=1e-12),
    "scad": ss.concave_path,
    "cv": lambda X, y, **options: ss.cv_lasso(X, y, n_folds=3, **options).path,
}
every_fit = pytest.mark.parametrize("fit", FITS.values(), ids=FITS)


def memory_mapped(folder):
    np.save(folder / "X.npy", X)
    return np.load(folder / "X.npy", mmap_mode="r")


@every_fit
def test_every_container_gives_the_float64_answer(fit, tmp_path):
    expected = fit(X, Y).coef.toarray()
    frames = [FRAME, FRAME.astype("Int8"), FRAME.astype("boolean"), pl.DataFrame(X, schema=NAMES)]
    arrays = [X.astype(kind) for kind in (np.int8, bool, np.float32)]
    layouts = [
        X.tolist(),
        X.repeat(2, axis=1)[:, ::2],
        np.asfortranarray(X),
        memory_mapped(tmp_path),
    ]
    sparse = [sp.csr_array(X), sp.csc_matrix(X.astype(np.int8)), sp.coo_array(X)]
    for held in frames + arrays + layouts + sparse:
        path = fit(held, Y)
        assert_allclose(path.coef.toarray(), expected, atol=1e-7)
        assert path.names == (NAMES if hasattr(held, "columns") else None)
    for held in (Y[:, None], Y.astype(bool).tolist(), pd.DataFrame(Y), pl.Series(Y)):
        assert_array_equal(fit(X, held).coef.toarray(), expected)


@every_fit
@pytest.mark.parametrize("storage", [np.asfortranarray, np.ascontiguousarray, sp.csc_array])
def test_inputs_are_not_modified(fit, storage):
    def arguments():
        options = {"weights": np.linspace(1, 2, 40), "penalty_factor": np.arange(5.0)}
        return {"X": storage(X + 0), "y": Y + 0, "lambdas": np.array([0.01, 0.1]), **options}

    given = arguments()
    fit(**given)
    for name, value in arguments().items():
        assert abs(given[name] - value).max() == 0, name


def spoiled(value):
    frame = FRAME.astype({"c": type(value) if isinstance(value, float) else object})
    frame.loc[7, "c"] = value
    return frame


@every_fit
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": spoiled(np.nan)}, "NaN.*row 7, column 'c'"),
        ({"X": spoiled(np.inf)}, "inf.*row 7, column 'c'"),
        ({"X": spoiled("n/a")}, "column 'c' holds text"),
        ({"X": np.ones((40, 2))}, "column of X is constant"),
        ({"X": X[:1], "y": Y[:1]}, "at least 2 rows"),
        ({"y": Y[1:]}, "y has 39 values but X has 40 rows"),
        ({"y": np.where(np.arange(40) == 3, np.nan, Y)}, "y holds.*row 3"),
        ({"y": np.ones(40)}, "y is constant"),
        ({"y": pd.Series(Y)[::-1]}, "different pandas indexes"),
        ({"weights": Y}, "y is constant"),
        ({"weights": Y - 0.5}, "weights must not be negative"),
        ({"weights": pd.Series(Y + 1)[::-1]}, "different pandas indexes"),
        ({"penalty_factor": np.zeros(5)}, "penalty_factor must not be zero"),
        ({"penalty_factor": [1, 1]}, "penalty_factor has 2 values but X has 5 columns"),
        ({"penalty_factor": pd.Series(1.0, NAMES[::-1])}, "not in the order of the columns"),
        ({"penalty_factor": [1, np.nan, 1, 1, 1]}, "NaN. at column 1"),
        ({"X": X, "y": pd.Series(Y), "weights": pd.Series(Y + 1)[::-1]}, "y and weights have"),
        ({"lambdas": [0.1, -1]}, "negative"),
        ({"lambdas": []}, "at least one"),
        ({"n_lambda": 0}, "n_lambda"),
        ({"lambda_min_ratio": 1}, "lambda_min_ratio"),
        ({"standardize": "no"}, "True or False"),
    ],
)
def test_bad_input_is_named(fit, change, message):
    with pytest.raises(ValueError, match=message):
        fit(**{"X": FRAME, "y": Y} | change)


def test_a_grid_too_long_for_memory_is_refused():
    with pytest.raises(MemoryError, match="GiB"):
        ss.lasso_path(X, Y, n_lambda=10**13)


@pytest.mark.parametrize("shape", [(40_000, 50), (100, 40_000)])
def test_a_dense_fit_needs_less_than_one_more_copy(shape):
    X, y = problem(*shape)
    ss.lasso_path(X, y)  # so that compiling is not counted
    tracemalloc.start()
    ss.lasso_path(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes


@pytest.mark.parametrize("kind", FAMILIES)
def test_int8_genotypes_give_the_float64_path_folds_and_predictions(kind):
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(90, 3000), dtype=np.int8)
    y = outcome(X[:, :3] @ [2.0, -1.0, 1.0] + rng.normal(size=90), kind)
    options = {"n_folds": 3, "n_lambda": 8, "lambda_min_ratio": 0.3} | FAMILIES[kind]
    compact, wide = (ss.cv_lasso(each, y, **options) for each in (X, X.astype(float)))
    assert compact.path._live().columns.X is X
    np.testing.assert_allclose(stacked(compact.path), stacked(wide.path), atol=1e-7)
    np.testing.assert_allclose(compact.mean_error, wide.mean_error, rtol=1e-7)
    np.testing.assert_allclose(compact.path.predict(X), wide.path.predict(1.0 * X), atol=1e-6)
