"""The inputs that users bring, put through every public selector with its defaults."""

import functools
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import simsupport as ss

SELECTORS = [
    "CovarianceScreen",
    "SingleIndexLasso",
    "SparseSIR",
    "LassoSIR",
    "DTSIR",
    "SupportSelector",
    "StabilitySelector",
]
NAMES = ["$a$", "<b>", "_c", "d|e", "é", *(f"x{j}" for j in range(5, 12))]

# Genotypes, which every numeric type holds exactly, and which are full of ties and zeros.
RNG = np.random.default_rng(0)
X = RNG.binomial(2, 0.3, (151, 12)).astype(float)
Y = np.round(8 * (X[:, 1] - X[:, 4] + 0.4 * RNG.normal(size=151)))
X.flags.writeable = Y.flags.writeable = False

pytestmark = pytest.mark.parametrize("name", SELECTORS)


def fit(name, X, y, **options):
    return getattr(ss, name)(**options).fit(X, y)


@functools.cache
def reference(name):
    return fit(name, X, Y)


def numbers(fitted):
    """The fit's own measure of each column, which shows changes too small to move a sign."""
    for attribute in ("scores_", "inclusion_", "frequencies_", "coef_"):
        if hasattr(fitted, attribute):
            return np.abs(getattr(fitted, attribute))
    raise AssertionError(f"{fitted} has no per-column result")


def assert_same(fitted, expected, columns=slice(None)):
    assert_array_equal(fitted.signs_[columns], expected.signs_)
    assert_allclose(numbers(fitted)[columns], numbers(expected), rtol=1e-6, atol=1e-8)


def test_the_reference_finds_the_signal(name):
    signs = reference(name).signs_
    assert signs.dtype.kind == "i"
    assert (signs[1], signs[4]) == (1, -1)


CONTAINERS = {
    "int8": lambda: (X.astype(np.int8), Y.astype(np.int8)),
    "float32": lambda: (X.astype(np.float32), Y.astype(np.float32)),
    "lists": lambda: (X.tolist(), Y.tolist()),
    "fortran, y a column": lambda: (np.asfortranarray(X), Y[:, None]),
    "strided": lambda: (np.repeat(X, 2, axis=1)[:, ::2], np.repeat(Y, 2)[::2]),
    "csr": lambda: (sp.csr_matrix(X), Y),
    "csc": lambda: (sp.csc_array(X.astype(np.int8)), Y),
    "coo": lambda: (sp.coo_array(X), Y),
}
FRAMES = {
    "pandas": lambda: (pd.DataFrame(X, columns=NAMES), pd.Series(Y)),
    "nullable": lambda: (pd.DataFrame(X, columns=NAMES, dtype="Int8"), pd.Series(Y, dtype="Int64")),
    "polars": lambda: (pl.DataFrame(X, NAMES, orient="row"), pl.Series(Y)),
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_any_container_gives_the_float64_answer(name, kind):
    assert_same(fit(name, *CONTAINERS[kind]()), reference(name))


@pytest.mark.parametrize("kind", FRAMES)
def test_frames_keep_their_names_as_typed(name, kind):
    frame, y = FRAMES[kind]()
    fitted = fit(name, frame, y)
    assert_same(fitted, reference(name))
    assert list(fitted.get_feature_names_out()) == [NAMES[j] for j in np.flatnonzero(fitted.signs_)]
    assert_array_equal(np.asarray(fitted.transform(frame), float), X[:, fitted.signs_ != 0])


def test_booleans_count_as_zeros_and_ones(name):
    assert_same(fit(name, X > 0, Y > 0), fit(name, 1.0 * (X > 0), 1.0 * (Y > 0)))


def test_a_read_only_memory_map_works(name, tmp_path):
    np.save(tmp_path / "X.npy", X)
    assert_same(fit(name, np.load(tmp_path / "X.npy", mmap_mode="r"), Y), reference(name))


@pytest.mark.parametrize("store", [np.array, np.asfortranarray, sp.csc_array])
def test_inputs_are_not_modified(name, store):
    matrix, y = store(X.copy()), Y.copy()
    fit(name, matrix, y)
    assert_array_equal(sp.csc_array(matrix).toarray(), X)
    assert_array_equal(y, Y)


def test_constant_columns_score_zero_and_change_nothing(name):
    fitted = fit(name, np.c_[np.full(151, 0.1), X, np.zeros(151)], Y)
    assert_same(fitted, reference(name), slice(1, -1))
    assert not fitted.signs_[[0, -1]].any()
    assert not numbers(fitted)[[0, -1]].any()


def test_a_column_or_outcome_constant_within_a_fold_does_not_abort(name):
    lone = np.eye(151)[0]
    assert list(fit(name, np.c_[X, lone], Y).signs_[[1, 4]]) == [1, -1]
    assert fit(name, X, lone).signs_.shape == (12,)


def test_duplicated_columns_are_named_and_the_fit_repeats(name):
    frame = pd.DataFrame(X, columns=NAMES).assign(twin=3 - 2 * X[:, 1])
    fitted = fit(name, frame, Y)
    assert fitted.aliases_ == [["<b>", "twin"]]
    assert (fitted.signs_[1], fitted.signs_[-1]) in {(1, 0), (0, -1), (1, -1)}
    assert_array_equal(fit(name, frame, Y).signs_, fitted.signs_)
    assert reference(name).aliases_ == []


@settings(max_examples=3)
@given(st.integers(0, 10**6))
def test_units_shifts_signs_and_column_order_do_not_matter(name, seed):
    rng = np.random.default_rng(seed)
    order, units = rng.permutation(12), rng.choice([1e-8, -1e-8, 1, 1e8, -1e8], 12)
    moved = (X + rng.choice([0, 1e6], 12)) * units
    y_unit = rng.choice([1e-8, 1e8])
    fitted = fit(name, moved[:, order], y_unit * (Y + 1e6))
    assert_array_equal(fitted.signs_, (reference(name).signs_ * np.sign(units))[order])


def test_negating_y_negates_the_signs(name):
    fitted = fit(name, X, -Y)
    assert_array_equal(fitted.signs_, -reference(name).signs_)
    assert_allclose(numbers(fitted), numbers(reference(name)), rtol=1e-6, atol=1e-8)


@pytest.mark.parametrize("y", [Y, Y > 0, np.maximum(Y, 0)], ids=["tied", "binary", "censored"])
def test_row_order_does_not_matter(name, y):
    order = np.random.default_rng(1).permutation(151)
    assert_same(fit(name, X[order], y[order]), fit(name, X, y))


def test_one_column_is_enough(name):
    assert list(fit(name, X[:, [4]], Y).signs_) == [-1]


def test_three_rows_give_an_answer_or_a_plain_refusal(name):
    rows = np.random.default_rng(0).normal(size=(3, 5))
    if name == "StabilitySelector":
        with pytest.raises(ValueError, match=r"at least \d+ rows"):
            fit(name, rows, [1, 2, 4])
    else:
        assert np.count_nonzero(fit(name, rows, [1, 2, 4]).signs_) <= 2


def test_more_true_variables_than_rows_give_a_support_that_fits(name):
    wide = np.random.default_rng(0).normal(size=(20, 60))
    assert np.count_nonzero(fit(name, wide, wide.sum(axis=1)).signs_) < 20


def with_value(value):
    frame = pd.DataFrame(X, columns=NAMES).astype({"é": object if value == "n/a" else float})
    frame.loc[7, "é"] = value
    return frame


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        (with_value(np.nan), Y, r"X holds a missing value \(NaN\) at row 7, column 'é'"),
        (with_value(np.inf), Y, "X holds inf.* row 7, column 'é'"),
        (with_value("n/a"), Y, "X column 'é' holds text, 'n/a', at row 7"),
        (X, np.r_[Y[:-1], np.nan], "y holds a missing value .* row 150"),
        (X, Y[1:], "y has 150 values but X has 151 rows"),
        (pd.DataFrame(X), pd.Series(Y)[::-1], "different pandas indexes"),
        (X, np.full(151, 0.1), "y is constant"),
        (X[:2], Y[:2], r"at least \d+ rows"),
    ],
    ids=["nan", "inf", "text", "nan in y", "lengths", "indexes", "constant y", "two rows"],
)
def test_bad_input_is_named(name, X, y, message):
    if name == "SupportSelector" and "missing value" in message:
        fitted = fit(name, X, y)
        assert fitted.n_missing_.sum() + fitted.n_dropped_ == 1
        return
    with pytest.raises(ValueError, match=message):
        fit(name, X, y)


def test_a_sparse_table_is_never_made_dense(name):
    n, p = (40_000, 800) if name == "SparseSIR" else (4000, 3000)  # it holds p x p matrices
    rng = np.random.default_rng(0)
    table = sp.hstack(
        [rng.normal(size=(n, 1)), sp.random_array((n, p - 1), density=0.002, rng=rng)]
    )
    y = table.tocsc()[:, [0]].toarray()[:, 0] + rng.normal(size=n)
    quick = {"n_variables": 1, "n_pairs": 2}
    options = {key: quick[key] for key in reference(name).get_params() if key in quick}
    fit(name, table, y, **options)  # so that compiling is not counted
    tracemalloc.start()
    try:
        assert fit(name, table, y, **options).signs_[0] == 1
        assert tracemalloc.get_traced_memory()[1] < 8 * n * p / 3
    finally:
        tracemalloc.stop()
