"""What a row says about its index: a normal variable fell in the interval that its rank marks."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from ...table import Array

HUBER = 3.0  # no row pulls harder than one this many standard deviations out; 0.04% of efficiency
_ENDLESS = 1e6  # stands for infinity, which would turn products into NaN


class Rows(NamedTuple):
    """Each row's log-likelihood and its derivatives, per standard deviation of the noise."""

    loglik: Array
    score: Array  # for the mean: the expected noise, given the interval
    information: Array  # minus the second derivative: 1 for a narrow interval, less for a wide one
    stretch: Array  # the score for the logarithm of the standard deviation
    beyond: Array  # how far the interval lies past HUBER standard deviations


class Ranks:
    """An outcome as intervals of a standard normal variable, one for each distinct value.

    A value that a share a of the rows falls below, and a share b does not exceed, stands for the
    interval between the normal quantiles of a and b. So continuous, tied and binary outcomes are
    one case, and an increasing function of y changes nothing.
    """

    def __init__(self, y: Array) -> None:
        _, group, counts = np.unique(y, return_inverse=True, return_counts=True)
        cuts = np.r_[-_ENDLESS, ndtri(np.cumsum(counts[:-1]) / len(y)), _ENDLESS]
        self.low, self.high, self.levels = cuts[group], cuts[group + 1], len(counts)
        self.scores = (-np.diff(_density(cuts)) * len(y) / counts)[group]  # each interval's mean

    def given(self, mean: Array, sd: Array) -> Rows:
        """Return the terms of the likelihood, for normal noise with exponential tails."""
        a, b = (self.low - mean) / sd, (self.high - mean) / sd
        beyond = np.maximum(a - HUBER, 0) + np.minimum(b + HUBER, 0)
        a, b = a - beyond, b - beyond
        mass, at_a, at_b = ndtr(b) - ndtr(a), _density(a), _density(b)
        score, stretch = (at_a - at_b) / mass, (a * at_a - b * at_b) / mass
        information = np.clip(score**2 - stretch, 1e-12, 1)
        loglik = np.log(mass) - HUBER * np.abs(beyond)
        return Rows(loglik, score, information, stretch + HUBER * np.abs(beyond), beyond)


def _density(x: Array) -> Array:
    return np.exp(-np.minimum(x * x, 200) / 2) / np.sqrt(2 * np.pi)
