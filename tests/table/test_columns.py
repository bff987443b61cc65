"""Standardised columns against the matrix formed outright, and what they cost in memory."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from simsupport.table import check_matrix
from simsupport.table.columns import Columns
from simsupport.table.copies import first_copy
from simsupport.table.dense import BLOCK, product


def table(shape, dtype, order):
    """Counts, with a constant column, a copy, and a column whose mean dwarfs its spread."""
    X = np.random.default_rng(0).integers(0, 3, shape).astype(dtype, order=order)
    X[:, 1], X[:, 2], X[:, 3] = 1, 2 - X[:, 0], 127
    X[5, 3] = 126
    return X


def peak_bytes(job):
    job()  # compiling takes memory too
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def assert_stands_for(columns, Z, w):
    rng, some = np.random.default_rng(1), np.array([3, 0, 1, 4])
    for k in ((), (4,)):
        R, beta = rng.normal(size=(len(Z), *k)), rng.normal(size=(Z.shape[1], *k))
        assert_allclose(columns.correlate(R), (Z.T * w) @ R, atol=1e-10)
        assert_allclose(columns.combine(beta), Z @ beta, atol=1e-9)
        beta[5:] = 0
        assert_allclose(columns.combine(beta), Z @ beta, atol=1e-9)
    assert_allclose(columns.take(some), Z[:, some], atol=1e-10)
    assert_allclose(columns.export(some, 1, dense=True)[:-1], Z[some], atol=1e-10)
    everything = np.arange(Z.shape[1])
    assert_allclose(columns.gram(some, everything), (Z[:, some].T * w) @ Z, atol=1e-10)
    assert_allclose(columns.gram(everything, some), (Z.T * w) @ Z[:, some], atol=1e-10)
    assert_allclose(columns.gram(some), (Z[:, some].T * w) @ Z[:, some], atol=1e-10)


@pytest.mark.parametrize(
    ("shape", "dtype", "order"),
    [
        *[((41, 19), dtype, "C") for dtype in ("i1", "u2", "f4", "f8")],
        ((41, 19), "u1", "F"),
        ((4099, 67), "f8", "F"),
        ((403, 4101), "i1", "C"),
        ((403, 4101), "i1", "F"),
    ],
)
def test_every_type_order_and_subset_gives_the_float64_answer(shape, dtype, order):
    X, w = table(shape, dtype, order), np.random.default_rng(2).random(shape[0])
    w[::7] = 0
    w /= w.sum()
    Z = X.astype(float) - X[0]
    Z -= w @ Z
    sd = np.sqrt(w @ Z**2)
    Z /= np.where(sd > 0, sd, 1)
    columns = Columns(X, w)
    assert_allclose([columns.mean, columns.sd], [w @ X, sd], atol=1e-11)
    assert_array_equal(first_copy(columns)[:4], [0, 1, 0, 3])
    assert_stands_for(columns, Z, w)
    for share in (0.9, 0.7, 0.3):
        index = np.flatnonzero(
            np.arange(shape[1]) % 10 < 10 * share + (np.arange(shape[1]) < 5) * 9
        )
        part = columns.subset(index)
        assert_stands_for(part, Z[:, index], w)
        assert_stands_for(part.subset(np.arange(1, part.p)), Z[:, index[1:]], w)


@pytest.mark.parametrize("far", [1, 6])
def test_a_huge_mean_costs_no_digits(far):
    X = np.random.default_rng(0).integers(0, 9, (50, 6)).astype(float)
    Z = (X - X.mean(axis=0)) / X.std(axis=0)
    X[:, :far] += 2.0**45
    assert_stands_for(Columns(X), Z, 1 / 50)


def test_a_product_reads_int8_in_float64():
    X = np.full((BLOCK // 100, 101), 127, np.int8)
    for part in (X, X[:5]):
        assert_array_equal(product(part, np.full(101, 2, np.int8)), 254 * 101)
        assert_array_equal(product(part, np.zeros((101, 2))), np.zeros((len(part), 2)))


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "i4", "f4", "?"])
@pytest.mark.parametrize("order", "CF")
def test_a_compact_file_is_used_where_it_lies(dtype, order, tmp_path):
    np.save(tmp_path / "X.npy", np.eye(4, 3, dtype=dtype, order=order))
    X = np.load(tmp_path / "X.npy", mmap_mode="r")
    matrix = check_matrix(X, compact=True)[0]
    assert np.shares_memory(matrix, X)
    assert_array_equal(matrix, np.eye(4, 3))


@pytest.mark.parametrize(
    ("X", "dtype"),
    [
        (pd.DataFrame({"a": np.int8([1, 0]), "b": [False, True]}), "i1"),
        (pd.DataFrame({"a": np.int32([1, 0]), "b": np.float32([0, 1])}), "f8"),
        (pl.DataFrame(np.eye(2, dtype="i1")), "i1"),
        (np.eye(2, dtype="f2"), "f4"),
        (np.eye(2, dtype=">i2"), "i2"),
        (np.eye(2, dtype="i8"), "f8"),
    ],
)
def test_a_table_is_stored_in_the_narrowest_type_that_holds_it(X, dtype):
    assert_array_equal(check_matrix(X, compact=True)[0], np.eye(2, dtype=dtype), strict=True)


def test_float32_is_judged_finite_as_float64():
    X = np.asfortranarray(np.float32([[1e30, 1], [2, 3], [4, 5]]))
    assert check_matrix(X, compact=True)[0] is X
    X[2, 0] = -np.inf
    with pytest.raises(ValueError, match="-inf at row 2, column 0"):
        check_matrix(X, compact=True)


def test_a_constant_or_nearly_constant_column_costs_no_copy():
    X = table((40_000, 60), "f8", "F")

    def job():
        columns = Columns(X)
        part = columns.subset(np.flatnonzero(columns.usable))
        return part.whole_gram(), part.correlate(part.combine(np.ones(part.p)))

    assert peak_bytes(job) < X.nbytes / 2
    X[:, 3] = X[:, 4] ** 2
    X -= 1
    assert peak_bytes(job) < X.nbytes / 4
    assert_allclose(job()[0], np.corrcoef(np.delete(X, 1, axis=1).T), atol=1e-10)


def test_genotypes_cost_a_fraction_of_their_size():
    X = table((2000, 4101), "i1", "C")
    assert peak_bytes(lambda: first_copy(Columns(check_matrix(X, compact=True)[0]))) < X.nbytes / 4


def test_a_small_table_compiles_nothing():
    script = (
        "import sys, numpy as np; from simsupport import compiled\n"
        "from simsupport.table import columns, copies, dense\n"
        "Z = columns.Columns(np.eye(9, 5)); Z.whole_gram(); Z.gram([1]); copies.first_copy(Z)\n"
        "Z.subset(np.arange(3)).formed(True)\n"
        "loops = vars(dense) | vars(columns)\n"
        "print([name for name, f in loops.items() if getattr(f, 'signatures', 0)],"
        " {'tqdm', 'psutil', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[] set()"
