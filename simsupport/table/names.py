"""The labels of rows and columns: that they agree, and how results show them."""

import bisect
import sys
from collections.abc import Hashable, Iterable
from typing import Any

from .types import Names


def check_aligned(X: Any, values: Any, name: str, first: str = "X") -> None:
    """Refuse pandas objects whose rows are labelled differently."""
    X, values = (getattr(part, "_labelled", part) for part in (X, values))
    if not (is_pandas(X) and is_pandas(values)) or len(X) != len(values):
        return
    if X.index.equals(values.index):
        return
    left, right = X.index.astype(object), values.index.astype(object)  # only the labels count
    row = bisect.bisect(
        range(len(X)), False, key=lambda i: not left[: i + 1].equals(right[: i + 1])
    )
    if row < len(X):
        raise ValueError(
            f"{first} and {name} have different pandas indexes: row {row} is {left[row]!r} in "
            f"{first} and {right[row]!r} in {name}. Align them, or pass .to_numpy() to pair rows "
            "by position."
        )


def check_column_order(labels: Any, names: Names, what: str) -> None:
    """Refuse a pandas index or list of labels that puts a column of X in another's place."""
    if not names or not isinstance(labels, Iterable) or set(labels).isdisjoint(names):
        return
    for j, (label, name) in enumerate(zip(labels, names, strict=False)):
        if label != name:
            raise ValueError(
                f"{what} is not in the order of the columns: position {j} is labelled {label!r}, "
                f"not {name!r}. Reorder it, or pass .to_numpy() to match by position."
            )


def column_names(X: Any) -> Names:
    """Return the names of a pandas, polars or pyarrow table's columns; None for anything else."""
    if is_arrow_table(X):
        return list(X.column_names)
    # A pandas series answers to any of its labels, and a lazy table has no shape.
    return list(X.columns) if len(getattr(X, "shape", ())) == 2 and hasattr(X, "columns") else None


def label(positions: Iterable[int], names: Names) -> list[Hashable]:
    """Return the names of these columns, or their positions if X had no names."""
    return [names[j] if names else int(j) for j in positions]


def is_arrow_table(values: Any) -> bool:
    """Tell a pyarrow table or record batch, without importing pyarrow."""
    arrow = sys.modules.get("pyarrow")
    return arrow is not None and isinstance(values, arrow.Table | arrow.RecordBatch)


def is_pandas(values: Any) -> bool:
    """Tell a data frame or series, without importing pandas."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(values, pandas.DataFrame | pandas.Series)
