"""A table with text and gaps, as numbers: each category becomes a column for each of its levels."""

import re
import warnings
from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .arrays import check_matrix
from .frames import is_frame, match_columns, select_columns
from .memory import require_memory
from .names import column_names, is_arrow_table, is_pandas, label
from .types import Array, Matrix, Names

MAX_LEVELS = 250  # the selector's time grows as the cube of a factor's levels
MISSING = None  # the level of the rows that have none
_FEW = 10  # so many different values can be grades or codes, whatever they look like
_NUMBER = re.compile(r"[-+−$€£ ]*[\d.,' ]*\d\.?(e[-+]?\d+)? ?[%$€£]?", re.IGNORECASE)
_DATE = re.compile(r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/. ])(\d\d?|[A-Za-z]{3})\3\d{2,4})\b.*")
_NUMERIC_TYPE = re.compile(
    r"u?int\d|(half)?float|double|bool|complex|decimal|null|sparse", re.IGNORECASE
)
_TIMES = {"date", "datetime", "datetime64", "period", "time", "timedelta", "timedelta64"}
_AS_NUMBERS = {"boolean", "decimal", "empty", "floating", "integer", "mixed-integer-float"}

Levels = dict[int, list[Hashable]]


class Table(NamedTuple):
    """Numbers that stand for a table; a gap is NaN.

    Columns of numbers come first. A row whose category is missing has gaps in all its levels, and a
    one in the level `MISSING`, since a blank often means "none".
    """

    X: Matrix
    names: Names  # of the columns as they came
    source: Array  # for each column of X, the position that it came from
    levels: Levels  # by position, the commonest first, so that their names play no part


def read_table(X: Any, rows: Array | None = None) -> Table:
    """Read the rows of a table that the mask ``rows`` marks, or all of them."""
    names, X, levels = column_names(X), _framed(X), {}
    dtypes = getattr(getattr(X, "schema", None), "types", getattr(X, "dtypes", ()))
    others = {dtype for dtype in set(dtypes) if not _NUMERIC_TYPE.match(str(dtype))}
    for j in (j for j, dtype in enumerate(dtypes if others else ()) if dtype in others):
        column, name = column_at(X, j), label([j], names)[0]
        where = f"X column {name!r}"
        if _holds_codes(column, where) or is_category(column, where):
            levels[j] = _levels(column if rows is None else column[rows], name)
    matrix, source = _encode(X, levels, rows, unseen=0.0)
    return Table(matrix, names, source, levels)


def read_columns(X: Any, names: Names, p: int, positions: Array, levels: Levels) -> Matrix:
    """Read some columns of new rows, laid out as `read_table` did a table with these p names.

    A table with names needs only those columns. A level that is new is a gap.
    """
    given, X = column_names(X), _framed(X)
    if not is_frame(X) or X.shape[1:] == ():
        X = check_matrix(X, compact=True, gaps=True)[0]
    if not len(positions) and given is not None:
        return np.empty((len(X), 0))
    if given is not None and names is not None and given != names:
        X = match_columns(X, label(positions, names), "the selector")
    elif X.shape[1] != p:
        raise ValueError(
            f"X has {X.shape[1]} features, but SupportSelector is expecting {p} features as input. "
            "Columns without names must all be there, in the same order."
        )
    elif len(positions) < p:
        X = select_columns(X, positions)
    local = {k: levels[j] for k, j in enumerate(positions) if j in levels}
    if not is_frame(X) and not local:
        return X
    return _encode(X if is_frame(X) else pd.DataFrame(X), local, None, unseen=np.nan)[0]


def is_category(column: pd.Series, where: str) -> bool:
    """Tell a column of categories from one of numbers, and refuse one that is neither."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    values = column.dropna().astype(object).to_numpy()
    kind = pd.api.types.infer_dtype(values)
    text = kind not in _AS_NUMBERS and any(isinstance(value, str | bytes) for value in values)
    words = [word for value in pd.unique(values) if (word := str(value).strip())] if text else []
    if kind in _TIMES or 2 * sum(bool(_DATE.fullmatch(word)) for word in words) > len(words):
        raise ValueError(
            f"{where} holds dates or times. Turn them into numbers, such as the days since a "
            "start, or into a category, such as the month; or drop the column."
        )
    if not words:
        return text
    others = {word for word in words if not _NUMBER.fullmatch(word)}
    if not others or len(words) - len(others) > max(_FEW * (kind == "string"), len(others)):
        row, cell = next(
            (row, cell)
            for row, cell in enumerate(column)
            if isinstance(cell, str | bytes) and (not others or str(cell).strip() in others)
        )
        raise ValueError(
            f"{where} holds text, {cell!r}, at row {row}, though it looks like numbers. Convert "
            "it with pandas.to_numeric, whose errors='coerce' turns what it cannot read into "
            "gaps; or tell the file's reader what marks a gap. If the values are codes, say so "
            "with .astype('category')."
        )
    return True


def _holds_codes(column: pd.Series, where: str) -> bool:
    """Tell whether a column is text with a few whole numbers that repeat, and warn if so.

    They are not refused, since a fold can lose the only word of a category such as 1, 2 and "3+".
    """
    if pd.api.types.infer_dtype(column) != "string":
        return False
    values = codes_of(column)[1]
    if not 0 < len(values) <= min(_FEW, column.count() // 2):
        return False
    if not all(str(value).strip().isdecimal() for value in values):
        return False
    warnings.warn(
        f"{where} holds whole numbers as text, such as {values[0]!r}, and is read as a category. "
        "If they are quantities, convert it with pandas.to_numeric; if they are codes, say so "
        "with .astype('category').",
        stacklevel=5,
    )
    return True


def codes_of(column: pd.Series) -> tuple[Array, list[Hashable]]:
    """Return each row's place among the different values, or -1 for a gap or a blank, and those."""
    codes, values = pd.factorize(column)
    blank = [isinstance(value, str) and not value.strip() for value in values]
    return np.where(np.append(blank, True)[codes], -1, codes), values.tolist()


def as_series(values: Any) -> pd.Series:
    """Return a column from pandas, polars or pyarrow as a series; categories stay categories."""
    if is_pandas(values):
        if not hasattr(getattr(values.dtype, "pyarrow_dtype", None), "ordered"):
            return values
        values = values.array.__arrow_array__()
    if hasattr(values, "to_pylist"):
        return values.to_pandas()
    kind, cells = type(values.dtype).__name__, pd.Series(values.to_list(), dtype=object)
    if kind == "Enum":
        return cells.astype(pd.CategoricalDtype(values.dtype.categories.to_list(), ordered=True))
    return cells.astype("category") if kind == "Categorical" else cells


def _framed(X: Any) -> Any:
    """Return lists and arrays that hold text as a data frame, and anything else as it is."""
    if isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.dtype.kind in "OU"):
        cells = np.array(X, dtype=object)
        if cells.ndim == 2 and any(isinstance(cell, str) for cell in cells.flat):
            return pd.DataFrame(cells)
    return X


def column_at(X: Any, j: int) -> pd.Series:
    """Return a column of a pandas, polars or pyarrow table, by position."""
    return as_series(X.iloc[:, j] if is_pandas(X) else X[j] if is_arrow_table(X) else X[:, j])


def _levels(column: pd.Series, name: Hashable) -> list[Hashable]:
    """Return the levels that two rows or more have; one row cannot show what a level does."""
    codes, values = codes_of(column)
    counts = np.bincount(codes[codes >= 0], minlength=len(values))
    if np.count_nonzero(counts) > max(_FEW, counts.sum() / 2):
        raise ValueError(
            f"X column {name!r} has {np.count_nonzero(counts):,} different values in "
            f"{counts.sum():,} rows, so it looks like an identifier or free text. Drop it, or "
            "make it the index with .set_index."
        )
    levels = [values[k] for k in np.argsort(-counts, kind="stable") if counts[k] > 1]
    if len(levels) > MAX_LEVELS:
        raise ValueError(
            f"X column {name!r} has {len(levels):,} levels, and the limit is {MAX_LEVELS}. Merge "
            "them into larger groups, or drop the column."
        )
    return [*levels, MISSING] if (codes < 0).any() or not levels else levels


def _encode(X: Any, levels: Levels, rows: Array | None, unseen: float) -> tuple[Matrix, Array]:
    """Return the numbers, and the position that each of their columns came from."""
    if not levels:
        matrix = check_matrix(X, compact=True, gaps=True)[0]
        if rows is not None:
            matrix = sp.csc_array(matrix[rows]) if sp.issparse(matrix) else matrix[rows]
        return matrix, np.arange(matrix.shape[1])
    numeric = [j for j in range(X.shape[1]) if j not in levels]
    source = np.array(numeric + [j for j in levels for _ in levels[j]], dtype=np.intp)
    rows = np.ones(len(X), bool) if rows is None else rows
    require_memory(8 * rows.sum() * len(source), "X with a column for each level of its categories")
    matrix = np.empty((rows.sum(), len(source)), order="F")
    if numeric:
        numbers = check_matrix(select_columns(X, numeric), sparse=False, gaps=True)[0]
        matrix[:, : len(numeric)] = numbers[rows]
    for j, known in levels.items():
        codes, values = codes_of(column_at(X, j)[rows])
        real = np.array([level is not MISSING for level in known])
        place = {level: k for k, level in enumerate(known)}
        # A line for each level, then one for a value that is none of them, and one for a gap.
        lines = np.vstack(
            [np.eye(len(known)), np.where(real, unseen, 0), np.where(real, np.nan, 1)]
        )
        lookup = np.array([place.get(value, len(known)) for value in values] + [-1])
        if np.isnan(unseen) and np.sum(new := lookup[codes] == len(known)) > max(
            _FEW, len(codes) / 2
        ):
            warnings.warn(
                f"Most rows of X column {label([j], column_names(X))[0]!r} have a level that "
                f"the fit has not seen, such as {values[codes[new][0]]!r}. They are read as gaps.",
                stacklevel=2,
            )
        matrix[:, source == j] = lines[lookup[codes]]
    return matrix, source
