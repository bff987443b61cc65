"""What a row says about its index, by the rank of its y or by its time at risk."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from ...table import Array

HUBER = 3.0  # no row pulls harder than one this many standard deviations out; 0.04% of efficiency
_ENDLESS = 1e6  # stands for infinity, which would turn products into NaN
_WIDEST = 30.0  # a log hazard ratio beyond any that rows could show, and short of overflow
_DRIFT = 3  # the degree of a polynomial in time that follows the means of the rows at risk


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

    def loss(self, mean: Array, sd: Array, rows: Rows, moved: Array) -> Array:
        """Return the log-likelihood that each row would lose if it alone had another mean."""
        return rows.loglik - self.given(moved, sd).loglik

    def drift(self, mean: Array, slope: Array) -> None:
        """Return nothing, as no row's likelihood depends on another's mean."""


class Hazards:
    """Censored times under Cox's model, in which the mean is the log hazard ratio.

    Only the order of the times matters, and censoring may depend on any column. The baseline hazard
    is Breslow's estimate, so the rows' terms add up to the partial likelihood.
    """

    levels = 2  # as with two classes, the noise has no scale of its own

    def __init__(self, time: Array, event: Array) -> None:
        self.event, self._group = event.astype(float), np.unique(time, return_inverse=True)[1]
        self._events = np.bincount(self._group, self.event)
        elapsed = (np.cumsum(self._events) - self._events / 2) / self._events.sum()
        powers = elapsed[:, None] ** np.arange(1, _DRIFT + 1)
        powers -= np.average(powers, 0, self._events)
        values, vectors = np.linalg.eigh(self._events * powers.T @ powers)
        new = values > 1e-9
        self._trends = powers @ vectors[:, new] / np.sqrt(values[new])  # orthonormal over events
        self.scores = self.given(np.zeros(len(time)), np.ones(len(time))).score

    def given(self, mean: Array, sd: Array) -> Rows:
        """Return the terms of the likelihood; a row's score is its events less those expected."""
        risk, at_risk = self._risks(mean)
        expected = risk * np.cumsum(self._events / at_risk)[self._group]
        loglik, none = self.event * np.log(risk / at_risk[self._group]), np.zeros(len(risk))
        # Events and expected events estimate the same information. With the second alone, one early
        # event would weigh nothing and yet prove a rare column.
        information = np.maximum((self.event + expected) / 2, 1e-12)
        return Rows(loglik, self.event - expected, information, none, none)

    def loss(self, mean: Array, sd: Array, rows: Rows, moved: Array) -> Array:
        """Return the log-likelihood that each row would lose if it alone had another mean."""
        step = np.clip(moved - mean, -_WIDEST, _WIDEST)
        return (self.event - rows.score) * np.expm1(step) - self.event * step

    def drift(self, mean: Array, slope: Array) -> Array:
        """Return the `Curvature`'s drift, for an index in which the mean has this slope.

        An event is compared with the rows still at risk, so a column informs only by its spread
        among those. Their mean drifts with time if the column drives the events or the censoring,
        and each row's own information would count that drift as spread.
        """
        risk, at_risk = self._risks(mean)
        lived = np.cumsum((self._events / at_risk)[:, None] * self._trends, axis=0)[self._group]
        ended = self._trends[self._group]
        return slope[:, None] * (self.event[:, None] * ended + risk[:, None] * lived) / 2

    def _risks(self, mean: Array) -> tuple[Array, Array]:
        """Return each row's relative hazard, and their sum over the rows at risk at each time."""
        risk = np.exp(np.maximum(mean - mean.max(), -_WIDEST))
        return risk, np.cumsum(np.bincount(self._group, risk)[::-1])[::-1]


Likelihood = Ranks | Hazards


def _density(x: Array) -> Array:
    return np.exp(-np.minimum(x * x, 200) / 2) / np.sqrt(2 * np.pi)
