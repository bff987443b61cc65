"""Outcomes that are more than one column of numbers."""

from typing import Any

import numpy as np

from .arrays import check_vector
from .names import check_aligned, is_pandas


class Survival:
    """Times to an event, some of them censored.

    Parameters
    ----------
    time : array-like of shape (n,)
        How long each row was followed. No time may be negative.
    event : array-like of shape (n,)
        1 or True if the event happened at that time; 0 or False if it had not happened by then.

    Examples
    --------
    >>> Survival([5, 8, 12], [1, 0, 1])
    Survival(3 rows, 2 events)
    """

    def __init__(self, time: Any, event: Any) -> None:
        check_aligned(time, event, "event", "time")
        self.index = next((part.index for part in (time, event) if is_pandas(part)), None)
        self.time, status = check_vector(time, "time").copy(), check_vector(event, "event")
        if len(status) != len(self.time):
            raise ValueError(f"time has {len(self.time)} values but event has {len(status)}.")
        if len(wrong := np.flatnonzero(self.time < 0)):
            raise ValueError(
                f"time must not be negative; row {wrong[0]} is {self.time[wrong[0]]:g}."
            )
        if len(wrong := np.flatnonzero((status != 0) & (status != 1))):
            raise ValueError(
                f"event must be 1 for an event and 0 for a censored time; row {wrong[0]} is "
                f"{status[wrong[0]]:g}. If events have another code, pass event == that code."
            )
        self.event = status == 1

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Any) -> "Survival":
        part = Survival(np.atleast_1d(self.time[rows]), np.atleast_1d(self.event[rows]))
        if self.index is not None:
            part.index = self.index[np.atleast_1d(np.arange(len(self))[rows])]
        return part

    def __repr__(self) -> str:
        return f"Survival({len(self)} rows, {self.event.sum()} events)"
