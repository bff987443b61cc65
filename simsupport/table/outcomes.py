"""Outcomes of every kind: numbers, several responses, classes and censored times."""

from typing import Any, NamedTuple

import numpy as np

from .arrays import check_matrix, check_vector
from .memory import require_memory
from .names import check_aligned, check_column_order, is_pandas, label
from .types import Array, Names


class Outcome(NamedTuple):
    """A checked outcome, with a row of ``values`` for each response, class, or time and event."""

    values: Array
    labels: Names = None
    totals: Array | None = None  # of each row of a table of counts


class Survival:
    """Times to an event, some of them censored.

    Parameters
    ----------
    time : array-like of shape (n,)
        How long each row was followed. No time may be negative.
    event : array-like of shape (n,)
        1 or True if the event happened at that time; 0 or False if it had not happened by then.
        A row that lacks its time or its event has no outcome.

    Examples
    --------
    >>> Survival([5, 8, 12], [1, 0, 1])
    Survival(3 rows, 2 events)
    """

    def __init__(self, time: Any, event: Any) -> None:
        check_aligned(time, event, "event", "time")
        # What check_aligned compares with the rows of X.
        self._labelled = next((part.copy() for part in (time, event) if is_pandas(part)), None)
        self.time = _numbers(
            time, "time", "Give it in one unit, as with (end - start).dt.days for dates."
        ).copy()
        status = _numbers(event, "event", "Say which label is the event, as in status == 'dead'.")
        if len(status) != len(self.time):
            raise ValueError(f"time has {len(self.time)} values but event has {len(status)}.")
        if len(wrong := np.flatnonzero(self.time < 0)):
            raise ValueError(
                f"time must not be negative; row {wrong[0]} is {self.time[wrong[0]]:g}."
            )
        if len(wrong := np.flatnonzero((status != 0) & (status != 1) & ~np.isnan(status))):
            raise ValueError(
                f"event must be 1 for an event and 0 for a censored time; row {wrong[0]} is "
                f"{status[wrong[0]]:g}. If events have another code, pass event == that code."
            )
        self.event = status == 1
        self.time[np.isnan(status)] = np.nan

    @property
    def shape(self) -> tuple[int]:
        """The number of rows, by which scikit-learn knows to index it like an array."""
        return (len(self),)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        records = np.empty(len(self), [("event", bool), ("time", float)])
        records["event"], records["time"] = self.event, self.time
        return records

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Any) -> "Survival":
        part = Survival(np.atleast_1d(self.time[rows]), np.atleast_1d(self.event[rows]))
        if self._labelled is not None:
            part._labelled = self._labelled.iloc[np.atleast_1d(np.arange(len(self))[rows])]
        return part

    def __repr__(self) -> str:
        return f"Survival({len(self)} rows, {self.event.sum()} events)"


def _numbers(values: Any, name: str, remedy: str) -> Array:
    """Return a column of numbers with gaps, and give the remedy if it holds labels or dates."""
    try:
        return check_vector(values, name, gaps=True)
    except ValueError as error:
        if not str(error).startswith(f"{name} holds") or np.asarray(values).dtype.kind in "biufc":
            raise
        raise ValueError(f"{error} {remedy}") from None


def as_survival(y: Any) -> Survival | None:
    """Return y if it is censored times, also from scikit-survival's array of events and times."""
    fields = y.dtype.names if isinstance(y, np.ndarray) else None
    if fields is None:
        return y if isinstance(y, Survival) else None
    flags = [name for name in fields if y.dtype[name].kind == "b"]
    if len(fields) != 2 or len(flags) != 1:
        raise ValueError(
            f"y has the fields {fields}, but censored times need two: a boolean for the event and "
            "a number for the time. Or pass ss.Survival(time, event)."
        )
    return Survival(y[fields[fields[0] in flags]], y[flags[0]])


def check_numbers(y: Any, n: int) -> Outcome:
    """Check one column of numbers."""
    _refuse_other(y)
    if len(getattr(y, "shape", ())) == 2 and y.shape[1] > 1:
        raise ValueError(
            f"y must be one column of numbers, not of shape {y.shape}. Several responses need "
            "family='mgaussian'."
        )
    return Outcome(check_vector(y, "y", n)[None].copy())


def check_responses(y: Any, n: int) -> Outcome:
    """Check a table with a column for each response."""
    _refuse_other(y)
    if np.ndim(y) == 1:
        raise ValueError("y must have a column for each response. One alone is family='gaussian'.")
    table, names = check_matrix(y, "y", sparse=False)
    if len(table) != n:
        raise ValueError(f"y has {len(table)} rows but X has {n}.")
    return Outcome(table.T.copy(), names or list(range(table.shape[1])))


def check_classes(y: Any, n: int) -> Outcome:
    """Check labels, or counts with a column for each class; return each class's share of each row.

    Classes come in the order of a categorical's own categories, or else sorted, as in R.
    """
    import pandas as pd

    _refuse_other(y)
    if np.ndim(y) == 2 and np.shape(y)[1] > 1:
        counts, labels, _ = check_responses(y, n)
        if (counts < 0).any():
            raise ValueError(
                f"y holds a negative count at row {(counts < 0).any(axis=0).argmax()}."
            )
        totals = counts.sum(axis=0)
        outcome = Outcome(counts / np.where(totals > 0, totals, 1), labels, totals)
    else:
        y = y.iloc[:, 0] if is_pandas(y) and y.ndim == 2 else y
        dtype = getattr(y, "dtype", None)  # polars' Categorical has no order of its own
        order = (
            getattr(dtype, "categories", None) if type(dtype).__name__ != "Categorical" else None
        )
        values = np.asarray(y, dtype=object if isinstance(y, list | tuple) else None).ravel()
        if len(values) != n:
            raise ValueError(f"y has {len(values)} values but X has {n} rows.")
        if (
            missing := pd.isna(values) | np.ma.getmaskarray(y if np.ma.isMA(y) else values).ravel()
        ).any():
            raise ValueError(f"y holds a missing value at row {missing.argmax()}.")
        classes = pd.Categorical(
            values, None if order is None else list(order)
        ).remove_unused_categories()
        count = len(classes.categories)
        if count > max(n / 2, 2) and n > 10:
            raise ValueError(
                f"y has {count:,} different values in {n:,} rows, too many for classes. For "
                "proportions, give a column for each class, as in [1 - y, y]."
            )
        require_memory(8 * n * count, f"An outcome of {count:,} classes")
        outcome = Outcome(
            1.0 * (classes.codes == np.arange(count)[:, None]), classes.categories.tolist()
        )
    if np.count_nonzero(outcome.values.any(axis=1)) < 2:
        raise ValueError("y is constant, so no variable can explain it.")
    if not (present := outcome.values.any(axis=1)).all():
        raise ValueError(
            f"y has no count in column {label([int(present.argmin())], outcome.labels)[0]!r}."
        )
    return outcome


def check_survival(y: Any, n: int) -> Outcome:
    """Check censored times."""
    if (y := as_survival(y)) is None:
        raise ValueError("family='cox' needs y = ss.Survival(time, event).")
    if len(y) != n:
        raise ValueError(f"y has {len(y)} values but X has {n} rows.")
    if not y.event.any():
        raise ValueError("Every time in y is censored, so no variable can explain an event.")
    return Outcome(np.array([check_vector(y.time, "y"), y.event]))


def check_offset(offset: Any, n: int, labels: Names) -> Array | None:
    """Return an offset of shape (K, n), for the K labels if there are several predictors."""
    if offset is None:
        return None
    if labels is None:
        return check_vector(offset, "offset", n)[None].copy()
    if np.shape(offset) != (n, len(labels)):
        raise ValueError(
            f"offset must have the shape {(n, len(labels))}, with a column for each class or "
            f"response, not {np.shape(offset)}."
        )
    table, names = check_matrix(offset, "offset", sparse=False)
    if names != list(range(len(labels))):
        check_column_order(names, labels, "offset")
    return table.T.copy()


def _refuse_other(y: Any) -> None:
    if y is None:
        raise ValueError("This method requires y to be passed, but the target y is None.")
    if as_survival(y) is not None:
        raise ValueError("y is a Survival, which needs family='cox'.")
