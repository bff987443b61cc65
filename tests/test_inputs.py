import datetime
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

import simsupport as ss
from simsupport import table as inputs

TABLE = np.array([[1.0, 0], [0, 1], [1, 1]])


@pytest.mark.parametrize(
    "X",
    [
        TABLE.tolist(),
        TABLE.astype(bool),
        TABLE.astype(">f4"),
        TABLE.astype(object),
        np.repeat(TABLE, 2, axis=0)[::2],
        np.ma.array(TABLE),
        np.frombuffer(b"\0" + TABLE.tobytes(), offset=1).reshape(3, 2),
        pd.DataFrame(TABLE).astype({0: "boolean", 1: "Int8"}),
        pd.DataFrame(TABLE, dtype=object),
        pl.DataFrame({"a": [True, False, True], "b": [0, 1, 1]}),
        sp.lil_matrix(TABLE),
    ],
    ids=lambda X: type(X).__name__,
)
def test_tables_become_plain_contiguous_float64(X):
    matrix = inputs.check_matrix(X, sparse=False)[0]
    assert (type(matrix), matrix.dtype) == (np.ndarray, np.float64)
    assert matrix.flags.forc
    assert matrix.flags.aligned
    assert_array_equal(matrix, TABLE)


@pytest.mark.parametrize("order", "CF")
def test_float64_is_not_copied(order):
    X = np.array(TABLE, order=order)
    assert inputs.check_matrix(X)[0] is X


@pytest.mark.parametrize("store", [sp.csc_array, sp.csr_array])
def test_repeated_sparse_entries_are_summed_in_a_copy_and_without_overflow(store):
    X = store((np.int8([100, 5, 100]), [0, 1, 0], [0, 3, 3]), shape=(2, 2))
    matrix = inputs.check_matrix(X)[0]
    assert (matrix.format, sorted(matrix.data)) == ("csc", [5, 200])
    assert list(X.data) == [100, 5, 100]


def test_a_sparse_pandas_frame_stays_sparse_and_named():
    frame = pd.DataFrame(TABLE, columns=["a", "b"]).astype(pd.SparseDtype(float, 0))
    matrix, names = inputs.check_matrix(frame)
    assert (matrix.nnz, names) == (4, ["a", "b"])
    assert_array_equal(matrix.toarray(), TABLE)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([1, 2], "table of rows and columns"),
        ([[1, 2], [3]], "rows of different lengths"),
        (np.zeros((0, 2)), r"0 sample\(s\)"),
        ([[1, None]], "missing value .* row 0, column 1"),
        ([[1, pd.NA]], "missing value .* row 0, column 1"),
        ([[1, 2], [3, "4"]], "text, '4', at row 1, column 1"),
        ([[1e200, 1]], "too large to square"),
        ([[1j]], "Complex"),
        (np.ma.array(TABLE, mask=TABLE == 0), "missing value .* row 0, column 1"),
        (sp.coo_array(([np.nan], ([2], [1]))), "missing value .* row 2, column 1"),
        (sp.csc_array(([1.0], [9], [0, 1]), shape=(2, 1)), "not a valid sparse matrix"),
        (sp.csr_array(([1.0], [-4], [0, 1]), shape=(1, 2)), "not a valid sparse matrix"),
        (pd.DataFrame({"a": [1, None]}, dtype="Int8"), "missing value .* row 1, column 'a'"),
        (pd.DataFrame({"a": [1, pd.NA]}, dtype=object), "missing value .* row 1, column 'a'"),
        (pd.DataFrame({"a": pd.Categorical([1])}), "column 'a' holds category"),
        (pd.DataFrame({"a": pd.to_datetime(["2020-01-01"])}), "column 'a' holds datetime"),
        (pl.DataFrame({"a": [1, None]}), "missing value .* row 1, column 'a'"),
        (pl.DataFrame({"a": [datetime.date(2020, 1, 1)]}), "column 'a' holds Date"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_table_is_refused_with_the_place(X, message):
    with pytest.raises(ValueError, match=message):
        inputs.check_matrix(X)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "y is None"),
        (TABLE, "one column"),
        ([1, 2], "2 values but X has 3 rows"),
        (pl.Series(["a", "b", "c"]), "holds String, not numbers"),
        (pd.Series([1, 2, 3], [0, 2, 1]), "row 1 is 1 in X and 2 in y"),
        (pd.Series([1, 2, 3], pd.array([0, None, 2])), "row 1 is 1 in X and <NA> in y"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_outcome_is_refused(y, message):
    with pytest.raises(ValueError, match=message):
        inputs.check_xy(pd.DataFrame(TABLE), y)


def test_equal_labels_of_different_types_are_aligned():
    y = pd.Series([1, 2, 3], pd.array([0, 1, 2]))
    assert_array_equal(inputs.check_xy(pd.DataFrame(TABLE), y).y, [1, 2, 3])


def test_scalars_are_checked():
    assert inputs.check_count(np.int8(3), "k") == 3
    assert inputs.check_number(0, "lam", closed=True) == 0
    for value in (0, 1.5, True, "1"):
        with pytest.raises(ValueError, match="k must be a whole number"):
            inputs.check_count(value, "k")
    for value in (0, 1, np.nan, True, "0.5"):
        with pytest.raises(ValueError, match=r"level must be a finite number in \(0, 1\)"):
            inputs.check_number(value, "level", 0, 1)
    with pytest.raises(ValueError, match="one of 'a', 'b', not 'c'"):
        inputs.check_choice("c", "kind", "ab")


def test_copies_too_large_for_memory_are_refused():
    with pytest.raises(MemoryError, match=r"A dense copy of X needs 7,450\.6 GiB"):
        inputs.check_matrix(sp.eye_array(10**6), sparse=False)
    for one in (np.int8(1), np.int64(1), 1.0):
        with pytest.raises(MemoryError, match="GiB; the limit"):
            inputs.check_matrix(np.broadcast_to(one, (10**6, 10**6)))


def test_an_address_space_cap_is_the_limit():
    script = (
        "import resource; from simsupport.table import require_memory;"
        "resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31)); require_memory(2**32, 'It')"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "It needs 4.0 GiB; the limit here is 2.0 GiB" in result.stderr


def test_a_witness_refuses_a_target_labelled_in_another_order():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 3)), columns=list("abc"))
    with pytest.raises(ValueError, match="target is not in the order of the columns"):
        ss.theory.witness(X, X.a, pd.Series([0, 0, 1], list("cba")), 0.1)


@pytest.mark.parametrize(
    "check",
    [
        ss.Covariance,
        lambda A: ss.inverse_root(A, 0.1),
        lambda A: ss.theory.design_constants(A, [0, 1, 0]),
        lambda A: ss.theory.hard_family(A, [0, 1, 0]),
    ],
)
def test_a_large_variance_hides_no_asymmetry(check):
    with pytest.raises(ValueError, match="symmetric"):
        check(np.array([[1e8, 0, 0], [0, 1, 0.9], [0, -0.1, 1]]))
