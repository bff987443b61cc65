"""Every library's table, decimals and repeated names give what a plain array gives."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import simsupport as ss
from simsupport.table import check_matrix, check_vector
from simsupport.table.frames import match_columns

RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 4)).round(3)
Y = (X[:, 0] - X[:, 2] + RNG.normal(size=60) / 5).round(3)
GENES = ["TP53", "MARCH1", "MARCH1", "EGFR"]
LIBRARIES = {
    "pyarrow": lambda table: table,
    "record batch": lambda table: table.to_batches()[0],
    "polars": pl.from_arrow,
    "pandas": lambda table: table.to_pandas(),
    "pandas on arrow": lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
}
SELECTORS = [
    ss.CovarianceScreen(),
    ss.SingleIndexLasso(n_variables=2),
    ss.LassoSIR(n_variables=2),
    ss.SparseSIR(n_variables=2, tau=0),
    ss.DTSIR(n_variables=2),
    ss.StabilitySelector(n_pairs=3),
]
each_library = pytest.mark.parametrize("convert", LIBRARIES.values(), ids=LIBRARIES)
each_selector = pytest.mark.parametrize("selector", SELECTORS, ids=lambda s: type(s).__name__)


def decimals(values):
    return pa.array([Decimal(f"{value:.3f}") for value in values])


def decimal_table(names="abcd"):
    return pa.table([decimals(column) for column in X.T], names=list(names))


@each_library
def test_decimals_become_the_nearest_floats(convert):
    table = convert(decimal_table())
    matrix, names = check_matrix(table)
    assert_array_equal(matrix, X, strict=True)
    assert names == list("abcd")
    assert_array_equal(check_vector(table["b"], "y"), X[:, 1], strict=True)


@each_library
@pytest.mark.parametrize("value", [True, 1, 1.0, Decimal(1), None])
def test_a_gap_in_any_type_is_named_or_kept(convert, value):
    table = convert(pa.table({"a": [0, 0], "b": [None, value]}))
    with pytest.raises(ValueError, match=r"missing value .* row 0, column 'b'. SupportSelector"):
        check_matrix(table)
    expected = [[0, np.nan], [0, 1 if value else np.nan]]
    assert_array_equal(check_matrix(table, gaps=True, compact=True)[0], expected)


def test_infinity_is_no_gap():
    with pytest.raises(ValueError, match="inf at row 1"):
        check_vector([None, np.inf], "y", gaps=True)


@each_library
@pytest.mark.parametrize(
    ("column", "pointed"),
    [(["u"], True), (pa.array(["u"]).dictionary_encode(), True), ([datetime.date.min], False)],
)
def test_a_column_of_something_else_is_named(convert, column, pointed):
    with pytest.raises(ValueError, match="column 'b'") as caught:
        check_matrix(convert(pa.table({"a": [1.0], "b": column})))
    assert ("SupportSelector" in str(caught.value)) == pointed


@each_library
def test_small_integers_stay_small(convert):
    table = convert(pa.table({"a": np.int8([2, 0]), "b": [False, True]}))
    assert_array_equal(check_matrix(table, compact=True)[0], np.int8([[2, 0], [0, 1]]), strict=True)


def test_a_lazy_table_is_refused():
    with pytest.raises(ValueError, match="collect"):
        check_matrix(pl.DataFrame(X).lazy())


@each_library
def test_columns_are_matched_by_name(convert):
    table = convert(decimal_table())
    assert_array_equal(check_matrix(match_columns(table, ["c", "a"], "it"))[0], X[:, [2, 0]])
    with pytest.raises(ValueError, match="no column 'e'"):
        match_columns(table, ["e"], "it")


def test_a_repeated_name_matches_no_column():
    assert match_columns(decimal_table(GENES), ["EGFR"], "it").column_names == ["EGFR"]
    with pytest.raises(ValueError, match="names repeat"):
        match_columns(decimal_table(GENES), ["MARCH1"], "it")


@each_selector
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "table",
    [decimal_table(GENES), pd.DataFrame(X, columns=GENES), pl.from_arrow(decimal_table())],
    ids=["pyarrow", "pandas", "polars"],
)
def test_a_selector_gives_the_answer_of_the_plain_array(selector, table):
    fit, plain = clone(selector).fit(table, decimals(Y)), clone(selector).fit(X, Y)
    names = check_matrix(table)[1]
    assert_array_equal(fit.signs_, [1, 0, -1, 0])
    assert list(fit.get_feature_names_out()) == [names[0], names[2]]
    assert_array_equal(fit.transform(table), X[:, [0, 2]], strict=True)
    framed = fit.set_output(transform="pandas").transform(table)
    assert list(framed.columns) == [names[0], names[2]]
    if hasattr(fit, "score"):
        assert_allclose(fit.score(table, decimals(Y)), plain.score(X, Y))
    with pytest.raises(ValueError, match=r"names (repeat|should match)"):
        fit.transform(decimal_table(GENES[::-1]))


def test_aliases_go_by_position_when_names_repeat():
    weak = Y - X[:, 0] + X[:, 2]  # these two copies enter the path, but not the fit
    table = pd.DataFrame(np.c_[X[:, 0], -X[:, 2], weak, weak], columns=["a", "b", "a", "c"])
    fit = ss.SingleIndexLasso(n_variables=2).fit(table, Y)
    assert fit.path_.aliases == [["a", "c"]]
    assert fit.signs_.tolist() == [1, 1, 0, 0]
    assert fit.aliases_ == []


def test_transform_keeps_whole_numbers_and_a_frames_own_types():
    table = pd.DataFrame(X * 1000, columns=GENES).round().astype("Int64")
    fit = ss.CovarianceScreen().fit(table, Y)
    assert fit.transform(table).dtype == np.int64
    assert fit.set_output(transform="pandas").transform(table).equals(table.iloc[:, [0, 2]])


@pytest.mark.parametrize(
    "function",
    [
        lambda X, y: ss.lasso_path(X, y, [Decimal("0.1")]).at(Decimal("0.1")).coef,
        lambda X, y: ss.recovery_interval(X, y, [1, 0, -1, 0]),
        lambda X, y: ss.theory.witness(X, y, [1, 0, -1, 0], 0.1).z,
        lambda X, y: ss.lasso_path(X, y).predict(X, 0.1),
        lambda X, y: ss.cv_lasso(X, y, n_folds=3).mean_error,
        lambda X, y: ss.ClimePrecision(0.1).fit(X).score(X),
        lambda X, y: ss.NormalScores()(y),
    ],
)
def test_a_function_gives_the_answer_of_the_plain_array(function):
    assert_allclose(function(decimal_table(GENES), decimals(Y)), function(X, Y))
