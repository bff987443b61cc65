"""Checks of single options: counts, numbers and named choices."""

import numbers
from collections.abc import Collection
from decimal import Decimal
from typing import Any

import numpy as np


def check_count(value: Any, name: str, minimum: int = 1) -> int:
    """Return a whole number that is at least ``minimum``."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise ValueError(f"{name} must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def check_number(
    value: Any, name: str, low: float = 0.0, high: float = np.inf, *, closed: bool = False
) -> float:
    """Return a finite number between the limits, which count only if ``closed``."""
    if isinstance(value, numbers.Real | Decimal) and not isinstance(value, bool):
        number = float(value)
        if np.isfinite(number) and (low <= number <= high if closed else low < number < high):
            return number
    limits = f"[{low:g}, {high:g}]" if closed else f"({low:g}, {high:g})"
    raise ValueError(f"{name} must be a finite number in {limits}, not {value!r}.")


def check_choice(value: Any, name: str, choices: Collection[str]) -> str:
    """Return one of the named options."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def check_flag(value: Any, name: str) -> bool:
    """Return True or False."""
    if not isinstance(value, numbers.Real | np.bool_) or value not in (True, False):
        raise ValueError(f"{name} must be True or False, not {value!r}.")
    return bool(value)
