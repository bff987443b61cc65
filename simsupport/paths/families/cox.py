"""Censored times, by Cox's partial likelihood with Breslow's treatment of ties."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from ...compiled import kernel
from ...table import Array
from ...table.columns import Columns
from ...table.outcomes import Outcome, check_survival
from .base import Curvature, Family, gain, xlogx
from .exponential import LARGEST, exp

_RUN = 0.02  # risk sets whose totals are within this share of each other make one run


class Cox(Family):
    """The negative log partial likelihood; y holds the times and the events."""

    name, title, routines = "cox", "Cox", ("coxnet", None)
    measures = ("deviance", "C")
    separable, has_origin, enough = True, False, 0.99

    def __init__(self, y: Array, weights: Array, offset: Array | None, intercept: bool) -> None:
        time, self._weighted = y[0], y[1] * weights
        times = np.unique(time[self._weighted > 0])
        # Counting event times back from the last, a row is at risk from its stage onwards.
        self._stage = len(times) - np.searchsorted(times, time, side="right")
        self._events = np.bincount(self._stage, self._weighted, len(times) + 1)[:-1]
        self.saturated = float(xlogx(self._events).sum())
        super().__init__(y, weights, offset, False)

    @staticmethod
    def read(y: Any, n: int) -> Outcome:
        """Take a `Survival`."""
        return check_survival(y, n)

    @staticmethod
    def mean(link: Array) -> Array:
        """Return the hazard, relative to that of a row of zeros."""
        return exp(link)

    def loss(self, link: Array) -> Array:
        """Return the mean over events of minus the log of their share of the risk."""
        link = self._centred(link[:, 0])
        totals = _expect(exp(link), self.weights, self._stage, self._events)
        return np.log(totals) @ self._events - link.clip(-LARGEST, LARGEST) @ self._weighted

    def residual(self, link: Array) -> Array:
        """Return each row's events less those expected of it."""
        return np.subtract(self.y[1], self._expected(link[:, 0])[:, None], out=link)

    def curvature(self, link: Array) -> Curvature:
        """Return the covariance of one draw from each risk set, summed over the events."""
        risk = exp(self._centred(link[:, 0]))
        shares = self.weights * risk[:, None]
        totals = _expect(risk, self.weights, self._stage, self._events)
        own = self.weights * (risk[:, None] + 1e-14)
        return Curvature(own, shares, self._stage, self._events / totals**2)

    def hessian(self, Z: Columns, link: Array, sets: list[Array]) -> Array:
        """Return the covariance of Z in each risk set, summed over the events.

        Neighbouring sets have nearly the same mean, so a run of them counts as its middle one.
        That keeps the cost to that of the Gram matrix, and changes only how fast Newton converges.
        """
        risk = exp(self._centred(link))
        shares = self.weights * risk[0]
        totals = _expect(risk, self.weights, self._stage, self._events)[0]
        starts = np.unique((np.log(totals) / _RUN).astype(int), return_index=True)[1]
        middles = (starts + np.append(starts[1:], len(totals)) - 1) // 2
        places = np.searchsorted(middles, self._stage), np.arange(Z.n + 1)
        sums = sp.csc_array((shares, *places), shape=(len(middles) + 1, Z.n)) @ Z.X
        means = np.cumsum((sums.toarray() if Z.sparse else sums)[:-1, sets[0]], axis=0)
        events = np.add.reduceat(self._events, starts)
        means *= (np.sqrt(events) / totals[middles])[:, None]
        hazard = np.append(np.cumsum((events / totals[middles])[::-1])[::-1], 0)
        own = shares * hazard[places[0]] + 1e-14 * self.weights
        return Z.gram(sets[0], weights=own) - means.T @ means

    def fortran_outcome(self) -> dict[str, Any]:
        """Return times in which a censoring comes just after the events that it is tied with."""
        offset = np.zeros(len(self.weights)) if self.offset is None else self.offset[0]
        time = len(self._events) - self._stage + 1.5 - self.y[1] / 2
        return {"y": time, "d": self.y[1], "g": offset, "w": self.weights}

    def is_constant(self) -> bool:
        """Return whether no event has another row at risk beside it that outlives it."""
        return len(self._events) == 0 or self.scale < 1e-15

    def stalled(self, dev_ratio: Array) -> Array:
        """Compare the gain over four steps with what has been explained."""
        return gain(dev_ratio, 4) < 1e-3 * dev_ratio

    def _centred(self, link: Array) -> Array:
        return link - (link @ self.weights)[:, None]

    def _expected(self, link: Array) -> Array:
        risk = exp(self._centred(link))
        _expect(risk, self.weights, self._stage, self._events)
        return risk


@kernel
def _expect(risks: Array, weights: Array, stage: Array, events: Array) -> Array:
    """Turn each row's relative risk into its expected events; return the risk sets' totals."""
    count = len(events)
    totals, hazard = np.zeros((len(risks), count + 1)), np.zeros(count + 1)
    for fit in range(len(risks)):
        risk, total = risks[fit], totals[fit]
        for i in range(len(stage)):
            total[np.uintp(stage[i])] += weights[i] * risk[i]
        running = 0.0
        for t in range(count):
            running += total[t]
            total[t] = running
        running = 0.0
        for t in range(count - 1, -1, -1):
            running += events[t] / total[t]
            hazard[t] = running
        for i in range(len(stage)):
            risk[i] *= hazard[np.uintp(stage[i])]
    return totals[:, :count]
