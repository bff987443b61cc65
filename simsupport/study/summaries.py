"""Intervals for success rates, their differences, and the point at which a curve crosses a rate."""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtri

from ..table import Array


def wilson(successes: Array | int, replicates: int) -> tuple[Array, Array]:
    """Return 95% Wilson intervals, with the ends at 0 and 1 free of rounding."""
    from statsmodels.stats.proportion import proportion_confint

    low, high = proportion_confint(successes, replicates, method="wilson")
    rate = np.divide(successes, replicates)
    return np.clip(low, 0, rate), np.clip(high, rate, 1)


def paired_interval(wins: Array, losses: Array, replicates: int) -> tuple[Array, Array]:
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
    rates = isotonic_regression(rates).x
    i = int(np.searchsorted(rates, target))
    if i == len(rates):
        return np.inf
    if rates[i] == target:
        return float(sizes[i])
    return float(np.interp(target, rates[i - 1 : i + 1], sizes[i - 1 : i + 1])) if i else 0.0
