"""The one KKT certificate, by which every exact solution is accepted.

Coefficients lie in a flat vector, predictor after predictor. A point is the minimiser exactly when
its pull, the steepest way down that the bounds allow, is zero.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...compiled import dot, kernel, lean_kernel
from ...table import Array

SLACK = 5e-10  # the pull allowed, as a share of lambda
ROUNDING = 4e-15  # and as a share of the terms that the gradient sums
UNSEEN = 1e-6  # the pull allowed a column that others span, as a share of the residuals' scale
NOTHING = np.empty((0, 0))


class ConvergenceError(RuntimeError):
    """The solver could not meet the KKT conditions at the lambda in ``args[0]``."""

    def __str__(self) -> str:
        if self.args[0] == 0:
            return (
                "The columns without a penalty (a penalty_factor or a lambda of 0) have no best "
                "fit: they separate the classes, or order the events, perfectly."
            )
        return (
            f"The solver did not converge at lambda = {self.args[0]:.6g}: the columns in use are "
            "almost collinear, or they predict y almost perfectly. Stop at a larger lambda."
        )


class Terms(NamedTuple):
    """The penalty ``l1 |x| + l2 x**2 / 2`` and the bounds of each coefficient x, on Z's scale."""

    l1: Array
    l2: Array
    lower: Array
    upper: Array
    grain: Array  # the share of lambda by which a coefficient's pull is judged
    ceiling: float  # the largest gradient of the empty model, above which lambda is no yardstick
    scale: float  # of the residuals
    group: int  # how many coefficients, evenly spaced in the vector, share one norm

    def take(self, index: Array) -> "Terms":
        """Keep some coefficients."""
        return self.replacing([values[index] for values in self[:5]])

    def replacing(self, arrays: Iterable[Array]) -> "Terms":
        """Return these terms with new arrays in place of the first five fields."""
        return Terms._make([*arrays, *self[5:]])

    def value(self, points: Array) -> Array:
        """Return the penalty of each row, less the factor lambda."""
        norms = np.abs(points)
        if self.group > 1:
            norms = np.linalg.norm(points.reshape(len(points), self.group, -1), axis=1)
        return norms @ self.l1[: norms.shape[1]] + points**2 @ self.l2 / 2


@lean_kernel
def pull(terms: Terms, lam: float, x: Array, gradient: Array, out: Array) -> None:
    """Fill ``out`` with the pull at x, given minus the gradient of the loss."""
    l1, l2, lower, upper = terms.l1, terms.l2, terms.lower, terms.upper
    if terms.group == 1:  # what follows, in a form that vectorises
        for v in range(len(x)):
            force, bound = gradient[v] - lam * l2[v] * x[v], lam * l1[v]
            up = force - (bound if x[v] >= 0 else -bound)
            down = force + (bound if x[v] <= 0 else -bound)
            out[v] = max(up, 0.0) * (x[v] < upper[v]) + min(down, 0.0) * (x[v] > lower[v])
        return
    count = len(x) // terms.group
    for j in range(count):
        norm = free = 0.0
        for k in range(terms.group):
            norm += x[np.uintp(j + k * count)] ** 2
        shrink = lam * (l2[j] + (l1[j] / np.sqrt(norm) if norm > 0 else 0.0))
        for k in range(terms.group):
            u = np.uintp(j + k * count)
            force = gradient[u] - shrink * x[u]
            out[u] = force = max(force, 0.0) * (x[u] < upper[u]) + min(force, 0.0) * (
                x[u] > lower[u]
            )
            free += force**2
        if norm == 0:  # at zero the penalty resists in every direction
            bound = lam * l1[j]
            share = 1 - bound / np.sqrt(free) if free > bound**2 else 0.0
            for k in range(terms.group):
                out[np.uintp(j + k * count)] *= share


@lean_kernel
def tolerance(terms: Terms, lam: float, share: float, noise: float, out: Array) -> None:
    """Fill ``out`` with the pull allowed: a share of the slack, and the rounding error."""
    grain, ceiling = terms.grain, terms.ceiling
    for v in range(len(out)):
        out[v] = share * SLACK * min(lam * grain[v], ceiling) + noise


@lean_kernel
def rounding(scale: float, x: Array, diagonal: Array) -> float:
    """Return the error with which a gradient at x is computed, given the Hessian's diagonal."""
    total = scale
    for v in range(len(x)):
        total += abs(x[v]) * diagonal[v]
    return ROUNDING * total + 1e-300


@kernel
def residuals(
    terms: Terms, lambdas: Array, points: Array, gradients: Array, noise: Array, excused: Array
) -> Array:
    """Return 0 for each point that passes, and otherwise its worst pull over its tolerance.

    One point may stand for all. ``excused`` is empty, or flags columns that others span but for a
    part too small to solve for; they are allowed the pull that such a part can have.
    """
    m = gradients.shape[1]
    worst, forces, allowed = np.zeros(len(lambdas)), np.empty(m), np.empty(m)
    for i, lam in enumerate(lambdas):
        pull(terms, lam, points[min(i, len(points) - 1)], gradients[i], forces)
        tolerance(terms, lam, 1.0, noise[i], allowed)
        for v in range(m if len(excused) else 0):
            allowed[v] += excused[i, v] * UNSEEN * terms.scale
        largest, failures = 0.0, 0
        for v in range(m):
            failures += abs(forces[v]) > allowed[v]
        for v in range(m if failures else 0):
            if abs(forces[v]) > largest * allowed[v]:
                largest = abs(forces[v]) / allowed[v]
        worst[i] = largest if np.isfinite(dot(gradients[i], gradients[i])) else np.inf
    return worst
