"""The start of the LASSO's path, knot by knot: which variables enter, in their exact order."""

from collections.abc import Iterator

import numpy as np

from ...compiled import strict_kernel
from ...table import Array
from ...table.columns import Columns

_OWN = 1e-10  # the share of its variance that a column must have to itself to enter


def stretches(columns: Columns, y: Array) -> Iterator[tuple[list[int], Array]]:
    """Yield the active columns and their signs on each stretch between knots, going down lambda.

    Between knots the active gradients stay level with lambda, so every gradient is linear in it
    (Efron, Hastie, Johnstone and Tibshirani, 2004). Of tied columns the first enters.
    """
    y = y - columns.weights @ y
    gradient, slope = columns.correlate(y), np.zeros(columns.p)
    lam, floor = float(np.abs(gradient).max()), 1e-10 * np.sqrt(columns.weights @ y**2)
    active: list[int] = []
    beta, direction, gram = np.zeros(0), np.zeros(0), np.zeros((0, columns.p))
    barred = ~columns.usable
    for _ in range(20 * min(columns.n, columns.p) + columns.p):
        length, j, leaving = _next_knot(gradient, slope, lam, barred, beta, direction)
        if (lam := lam - length) <= floor:
            return
        beta, gradient = beta + length * direction, gradient - length * slope
        if leaving:
            del active[j]
            beta, gram, barred = np.delete(beta, j), np.delete(gram, j, axis=0), ~columns.usable
            barred[active] = True
        else:
            row, barred[j] = columns.correlate(columns.take(np.array([j]))[:, 0]), True
            shared = row[active]
            if len(active) and 1 - shared @ np.linalg.solve(gram[:, active], shared) < _OWN:
                continue
            active.append(j)
            beta, gram = np.append(beta, 0.0), np.vstack([gram, row])
        signs = np.sign(gradient[active])
        direction = np.linalg.solve(gram[:, active], signs)
        slope = direction @ gram
        yield active.copy(), signs


@strict_kernel
def _next_knot(
    gradient: Array, slope: Array, lam: float, barred: Array, beta: Array, direction: Array
) -> tuple[float, int, bool]:
    """Return the fall in lambda to the next knot, who moves there, and whether it is leaving."""
    length, mover, leaving, tie = lam, 0, False, 1e-11 * lam
    for j in range(len(gradient)):
        for side in (1.0, -1.0):
            closing = 1 - side * slope[j]
            gap = max(lam - side * gradient[j], 0.0)
            if not barred[j] and closing > 1e-9 and gap < (length - tie) * closing:
                length, mover = gap / closing, j
    for i in range(len(beta)):
        if beta[i] * direction[i] < 0 and -beta[i] / direction[i] < length:
            length, mover, leaving = -beta[i] / direction[i], i, True
    return length, mover, leaving
