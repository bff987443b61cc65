"""Intervals for rates, means and their differences, and where a curve crosses a rate."""

from typing import Any

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtri, stdtrit

from ..table import Array


def wilson(successes: Array | int, replicates: Array | int) -> tuple[Array, Array]:
    """Return 95% Wilson intervals, with the ends at 0 and 1 free of rounding."""
    rate, pull = np.divide(successes, replicates), ndtri(0.975) ** 2 / replicates
    middle, half = rate + pull / 2, np.sqrt(pull * (rate * (1 - rate) + pull / 4))
    low, high = (middle - half) / (1 + pull), (middle + half) / (1 + pull)
    return np.where(rate > 0, low, 0.0), np.where(rate < 1, high, 1.0)


def summarise(values: Array, edges: Array, rate: bool, step: Any = 0.0) -> tuple[Array, ...]:
    """Return the mean of each stretch between ``edges`` and its 95% interval, skipping NaN.

    A rate gets Wilson's interval and anything else Student's. For a metric that moves in steps,
    two imagined values one ``step`` from the mean keep the width where no replicate differs.
    """
    count, total, squares = np.array([_sums(each) for each in np.split(values, edges[1:-1])]).T
    with np.errstate(all="ignore"):
        mean = total / count
        if rate:
            return mean, *np.where(count, wilson(total, np.maximum(count, 1)), np.nan)
        half = stdtrit(count - 1, 0.975) * np.sqrt((squares + 2 * step**2) / (count - 1) / count)
        return mean, mean - half, mean + half


def _sums(values: Array) -> tuple[int, float, float]:
    """Return the count, the sum and the sum of squares about the mean, skipping NaN."""
    gaps = values[~np.isnan(values)].astype(float, copy=False)
    with np.errstate(all="ignore"):
        total = gaps.sum()
        gaps -= total / len(gaps)
        return len(gaps), total, gaps @ gaps


def mean_difference(gaps: Array, step: float) -> tuple[Any, ...]:
    """Return the count, mean and interval of paired gaps, and how many are above and below 0."""
    if not len(gaps := gaps[~np.isnan(gaps)]):
        return 0, np.nan, np.nan, np.nan, 0, 0
    summary = np.ravel(summarise(gaps, np.array([0, len(gaps)]), False, step))
    return len(gaps), *summary, np.sum(gaps > 0), np.sum(gaps < 0)


def paired_interval(wins: Array, losses: Array, replicates: Any) -> tuple[Array, Array]:
    """Return Bonett and Price's 95% interval for a difference of paired proportions.

    It is Wald's interval after one imagined win and one imagined loss, so it keeps its width when
    the methods never disagree.
    """
    win, loss = (wins + 1) / (replicates + 2), (losses + 1) / (replicates + 2)
    half = ndtri(0.975) * np.sqrt((win + loss - (win - loss) ** 2) / (replicates + 2))
    return np.maximum(win - loss - half, -1), np.minimum(win - loss + half, 1)


def crossing(sizes: Array, rates: Array, target: float) -> float:
    """Return where the increasing fit to a curve reaches ``target``, by linear interpolation.

    The result is 0 if the curve starts above the target, and infinite if it stays below.
    """
    if np.isnan(rates).any():
        return np.nan
    rates = isotonic_regression(rates).x
    i = int(np.searchsorted(rates, target))
    if i == len(rates):
        return np.inf
    if rates[i] == target:
        return float(sizes[i])
    return float(np.interp(target, rates[i - 1 : i + 1], sizes[i - 1 : i + 1])) if i else 0.0
