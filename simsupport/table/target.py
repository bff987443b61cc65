"""An outcome whose values have an order: numbers, two classes, grades or censored times."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from .arrays import check_vector
from .factors import as_series, codes_of, is_category
from .frames import is_frame
from .names import column_names, is_pandas
from .outcomes import as_survival
from .types import Array


class Target(NamedTuple):
    """The outcome in the rows that have one."""

    values: Array  # numbers or times; for labels, their places in ``labels``
    known: Array  # a mask of those rows
    labels: list[Hashable] | None = None  # from the lowest to the highest
    event: Array | None = None  # for times, whether each ended in the event
    dtype: Any = None  # of y as it came, if numpy has one for it


def read_target(y: Any, n: int, labels: list[Hashable] | None = None) -> Target:
    """Read an outcome for n rows. ``labels`` are those of an earlier reading, to be kept to."""
    if y is None:
        raise ValueError("This method requires y to be passed, but the target y is None.")
    event, dtype = None, getattr(y, "dtype", None)
    if (times := as_survival(y)) is not None:
        y, event = times.time, times.event
    elif (column := _categories(y)) is not None:
        y, labels = _places(column, labels)
    elif labels is not None:
        y, labels = _places(pd.Series(np.ravel(y)), labels)
    if (isinstance(y, tuple) and len(y) == 2 and np.shape(y[0]) == (n,)) or getattr(
        y, "shape", ()
    ) == (n, 2):
        raise ValueError(
            "y must be one column, but it has two. If they are times and events, pass "
            "ss.Survival(time, event)."
        )
    values = check_vector(y, "y", n, gaps=True)
    known = ~np.isnan(values)
    if not known.any():
        raise ValueError("y is missing in every row.")
    event, dtype = (
        None if event is None else event[known],
        dtype if isinstance(dtype, np.dtype) else None,
    )
    return Target(values[known], known, labels, event, dtype)


def _categories(y: Any) -> pd.Series | None:
    """Return y as a series if it is one column of labels."""
    if sp.issparse(y) or (isinstance(y, np.ndarray) and y.dtype.kind not in "OUS"):
        return None
    if is_pandas(y) and y.shape[1:] in ((), (1,)):
        column = as_series(y if y.ndim == 1 else y.iloc[:, 0])
    elif isinstance(y, pd.Categorical | pd.Index):
        column = pd.Series(y)
    elif is_frame(y) and column_names(y) is None:
        column = as_series(y)
    elif (cells := np.array(y, dtype=object)).shape[1:] in ((), (1,)):
        column = pd.Series(cells.ravel())
    else:
        return None
    if column.dtype.kind in "biufc":
        return None
    two_words = column.nunique() == 2 and all(isinstance(v, str) for v in column.dropna().unique())
    return column if two_words or is_category(column, "y") else None


def _places(column: pd.Series, labels: list[Hashable] | None) -> tuple[Array, list[Hashable]]:
    """Return each row's place in the order of the labels, and that order."""
    codes, values = codes_of(column)
    present = [values[code] for code in np.unique(codes[codes >= 0])]
    if labels is None:
        declared = isinstance(column.dtype, pd.CategoricalDtype)
        order = column.dtype.categories.tolist() if declared else sorted(present, key=str)
        labels = [label for label in order if label in set(present)]
        if len(labels) > 2 and not (declared and column.dtype.ordered):
            raise ValueError(
                f"y has {len(labels):,} classes with no order ({', '.join(map(repr, labels[:5]))}"
                f"{', …' * (len(labels) > 5)}), and one index cannot tell them all apart. If one "
                "means missing, make it a gap. If they are grades, give the order with "
                "pandas.Categorical(y, [lowest, ..., highest], ordered=True). If not, fit one "
                f"class against the rest, as y == {labels[0]!r}; or, if X has no gaps, use "
                "ss.cv_lasso(pandas.get_dummies(X), y, family='multinomial')."
            )
    place = {label: k for k, label in enumerate(labels)}
    if new := [label for label in present if label not in place]:
        raise ValueError(f"y holds {new[0]!r}, which the fit has not seen.")
    return np.array([place.get(value, np.nan) for value in values] + [np.nan])[codes], labels
