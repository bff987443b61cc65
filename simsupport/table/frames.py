"""pandas, polars and pyarrow tables and columns, read alike and without importing any of them."""

import sys
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from .memory import require_memory
from .names import column_names, is_arrow_table, is_pandas
from .types import Array


class NotNumbersError(ValueError):
    """A column holds something else; ``labels`` tells text or categories from dates and so on."""

    def __init__(self, message: str, labels: bool = False) -> None:
        super().__init__(message)
        self.labels = labels


def is_frame(values: Any) -> bool:
    """Tell a table or a column of any of the three libraries."""
    return is_pandas(values) or is_arrow_table(values) or _is_polars(values) or _is_arrow(values)


def frame_as_array(values: Any, name: str) -> Array:
    """Return numbers in a type that holds every column, with NaN for gaps.

    A decimal becomes the nearest float64. Columns of Python objects give an array of objects.
    """
    if (names := column_names(values)) is None:
        return _column_as_array(values, name)
    if is_pandas(values) and all(map(_is_plain, dtypes := set(values.dtypes))) and dtypes:
        return values.to_numpy(dtype=np.result_type(*dtypes))  # often without a copy
    columns = values.columns if is_arrow_table(values) else _columns(values)
    arrays = [
        _column_as_array(column, f"{name} column {label!r}")
        for column, label in zip(columns, names, strict=True)
    ]
    dtype = np.result_type(*{array.dtype for array in arrays} or {np.dtype(float)})
    require_memory(dtype.itemsize * len(values) * len(arrays), f"{name} as one array")
    return np.array(arrays, dtype).reshape(len(arrays), len(values)).T


def select_columns(X: Any, positions: Iterable[int]) -> Any:
    """Return some columns of a table, by position, as a table of the same library."""
    index = [int(j) for j in positions]
    return (
        X.iloc[:, index] if is_pandas(X) else X.select(index) if is_arrow_table(X) else X[:, index]
    )


def match_columns(X: Any, names: list[Hashable] | None, owner: str) -> Any:
    """Return the columns of X with these names, in this order, if both have names.

    A repeated name, as gene symbols often are, identifies no column; X must then match in full.
    """
    if names is None or (given := column_names(X)) is None or given == names:
        return X
    counts = Counter(given)
    if len(set(names)) < len(names) or any(counts[name] > 1 for name in names):
        raise ValueError("Column names repeat, so X must have them in the fitted order.")
    if missing := [name for name in names if name not in counts]:
        raise ValueError(f"X has no column {missing[0]!r}, which {owner} was fitted on.")
    places = {name: j for j, name in enumerate(given)}
    return select_columns(X, (places[name] for name in names))


def _columns(table: Any) -> Iterable[Any]:
    if is_pandas(table):
        return (column for _, column in table.items())
    return table.iter_columns()


def _column_as_array(column: Any, where: str) -> Array:
    if _is_arrow(column):
        return _from_arrow(column, where)
    return _from_pandas(column, where) if is_pandas(column) else _from_polars(column, where)


def _from_pandas(column: Any, where: str) -> Array:
    dtype = column.dtype
    if hasattr(dtype, "pyarrow_dtype"):
        return _from_arrow(sys.modules["pyarrow"].array(column), where)
    if _is_plain(dtype) or str(dtype) == "object":
        return column.to_numpy()
    if dtype.kind not in "biuf":
        labels = str(dtype) in ("category", "str", "string")
        raise NotNumbersError(f"{where} holds {dtype}, not numbers.", labels)
    return column.to_numpy(float, na_value=np.nan) if column.hasnans else np.asarray(column)


def _from_polars(column: Any, where: str) -> Array:
    pl, dtype = sys.modules["polars"], column.dtype
    if dtype.is_decimal():  # through text, because a direct cast may miss the nearest float64
        column = column.cast(pl.String).cast(pl.Float64)
    elif not (dtype.is_numeric() or dtype in (pl.Boolean, pl.Null, pl.Object)):
        labels = dtype in (pl.String, pl.Categorical, pl.Enum)
        raise NotNumbersError(f"{where} holds {dtype}, not numbers.", labels)
    elif dtype != pl.Object and (column.null_count() or str(dtype).endswith("128")):
        column = column.cast(pl.Float64)
    return column.to_numpy()


def _from_arrow(column: Any, where: str) -> Array:
    types, dtype = sys.modules["pyarrow"].types, column.type
    if types.is_decimal(dtype):
        column = column.cast("string").cast("float64")
    elif not any(
        test(dtype)
        for test in (types.is_integer, types.is_floating, types.is_boolean, types.is_null)
    ):
        labels = types.is_dictionary(dtype) or "string" in str(dtype)
        raise NotNumbersError(f"{where} holds {dtype}, not numbers.", labels)
    elif column.null_count:
        column = column.cast("float64", safe=False)
    return np.asarray(column)


def _is_plain(dtype: Any) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "biuf"


def _is_polars(values: Any) -> bool:
    polars = sys.modules.get("polars")
    return polars is not None and isinstance(values, polars.DataFrame | polars.Series)


def _is_arrow(values: Any) -> bool:
    arrow = sys.modules.get("pyarrow")
    return arrow is not None and isinstance(values, arrow.Array | arrow.ChunkedArray)
