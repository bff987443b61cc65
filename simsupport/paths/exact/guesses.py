"""Where the path is heading."""

import numpy as np

from ...compiled import kernel
from ...table import Array
from .certificate import Terms


@kernel
def carry_on(known: Array, points: Array, lambdas: Array, terms: Terms) -> Array:
    """Continue solutions at the ``known`` lambdas to smaller ones, as far as zero or a bound.

    Coefficients are linear in lambda as they near an unpenalised fit, and in its logarithm as they
    near a perfect one. So they are carried on in a power of lambda, which the last three suggest.
    """
    m, last, before = points.shape[1], points[-1], points[max(len(points) - 2, 0)]
    guesses, power = np.empty((len(lambdas), m)), 1.0
    moving = len(known) > 1 and known[-2] > known[-1] > 0
    if moving and len(known) > 2 and known[-3] > known[-2]:
        late = early = 1e-300
        for v in range(m):
            late += (last[v] - before[v]) ** 2
            early += (before[v] - points[-3, v]) ** 2
        first, second = np.log(known[-3] / known[-2]), np.log(known[-2] / known[-1])
        power = np.log(early / late * (second / first) ** 2) / (first + second)
        power = min(max(power, 1e-3), 1.0)
    count, l1, lower, upper = m // terms.group, terms.l1, terms.lower, terms.upper
    for i, lam in enumerate(lambdas):
        step = (
            (1 - (lam / known[-1]) ** power) / ((known[-2] / known[-1]) ** power - 1)
            if moving
            else 0.0
        )
        for g in range(count):
            along = 0.0
            for v in range(g, m, count):
                guesses[i, v] = min(max(last[v] + step * (last[v] - before[v]), lower[v]), upper[v])
                along += guesses[i, v] * last[v]
            for v in range(g, m if along <= 0 < l1[g] else 0, count):
                guesses[i, v] = 0.0
    return guesses
