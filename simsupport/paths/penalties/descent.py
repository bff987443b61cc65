"""From a starting point down to a stationary point of SCAD or MCP, on a few columns.

Away from zero and the bounds the objective is smooth. Coordinate sweeps settle which coefficients
rest there, and conjugate gradients move the others. No step raises the objective.
"""

from typing import NamedTuple

import numpy as np

from ...compiled import inner_kernel, kernel, lean_kernel
from ...table import Array
from ..exact.certificate import ROUNDING, SLACK, Terms
from ..exact.products import Vectors

_SWEEPS = 100_000
_ROUGH = 0.1  # the share of its worst pull that a round may leave, while columns still enter


class Shape(NamedTuple):
    """The slope is the LASSO's up to ``flat`` lambdas, and zero from ``gamma`` lambdas."""

    flat: float
    gamma: float
    units: Array  # what the penalty sees of a coefficient of 1


class Squares(NamedTuple):
    """The loss x'Gx / 2 - c'x. Column j is the vector at ``places[j]``.

    The vectors are the rows of G, or ``by_rows`` the columns of an A with G = A'A - means means'.
    """

    vectors: Vectors
    by_rows: bool
    places: Array
    means: Array
    c: Array


@kernel
def choose(
    terms: Terms, shape: Shape, lambdas: Array, points: Array, gradients: Array, open_: Array
) -> tuple[Array, Array]:
    """Flag each point's next columns, and return the pull that it may leave on them.

    They are those in use, and the hardest pulled of the others. A stationary point gets none.
    """
    chosen, goals = np.zeros(points.shape, np.bool_), np.zeros(len(points))
    pulls = np.empty(points.shape[1])
    for i, lam in enumerate(lambdas):
        x, gradient, used, outside, worst = points[i], gradients[i], 0, 0, 0.0
        noise, hardest = _noise(terms, x), 0.0
        for j in range(len(x)):
            pulls[j] = 0.0
            if x[j] != 0 or (open_[j] and abs(gradient[j]) > lam * terms.l1[j]):
                pull = abs(_target(terms, shape, lam, j, x[j], gradient[j]) - x[j])
                pull *= pull > _allowed(terms, lam, j, noise)
                pulls[j], worst = pull * (x[j] == 0), max(worst, pull)
                used, outside = used + (x[j] != 0), outside + int(pulls[j] > 0)
                hardest = max(hardest, pulls[j])
        least = 0.0
        while outside > used // 2 + 20 and least < 0.99 * hardest:
            least, outside = least + (hardest - least) / 4, 0
            for pull in pulls:
                outside += int(pull > least)
        for j in range(len(x) if worst > 0 else 0):
            chosen[i, j] = x[j] != 0 or pulls[j] > least
        goals[i] = _ROUGH * worst * (outside > 0 or worst > _ROUGH * lam)
    return chosen, goals


@kernel
def descend(
    loss: Squares,
    terms: Terms,
    shape: Shape,
    lambdas: Array,
    points: Array,
    chosen: Array,
    goals: Array,
) -> Array:
    """Move each point's chosen coefficients until their pulls meet its goal; return Gx or Ax."""
    images = np.zeros((len(points), loss.vectors.length + 1))
    members = np.empty(points.shape[1], np.intp)
    for i, lam in enumerate(lambdas):
        x, image, count, unsettled = points[i], images[i], 0, 0
        for j in range(len(x)):
            members[count], count = j, count + chosen[i, j]
        _record(loss, members[:count], x, image)
        noise = _noise(terms, x)
        for _ in range(_SWEEPS):
            pending = changed = False
            for j in members[:count]:
                new = _target(terms, shape, lam, j, x[j], loss.c[j] - _read(loss, j, image))
                allowed = _allowed(terms, lam, j, noise) / 4
                new = new if abs(new) > allowed else 0.0  # a tie, not an effect
                if new != x[j]:
                    pending |= abs(new - x[j]) > allowed + goals[i]
                    changed |= new * x[j] <= 0
                    _add(loss, j, new - x[j], image)
                    x[j] = new
            if not pending:
                break
            unsettled = (unsettled + 1) * changed
            if unsettled % 4 == 0:
                _cross(loss, terms, shape, lam, members[:count], x, image, goals[i], noise)
                noise = _noise(terms, x)
        _record(loss, members[:count], x, image)
    return images


@inner_kernel
def _cross(
    loss: Squares,
    terms: Terms,
    shape: Shape,
    lam: float,
    members: Array,
    x: Array,
    image: Array,
    goal: float,
    noise: float,
) -> None:
    """Take conjugate gradient steps on the non-zero coefficients, until two have had to stop."""
    moving, k, room = np.empty(len(members), np.intp), 0, np.zeros((4, len(members)))
    gradient, residual, direction, product = room[0], room[1], room[2], room[3]
    for j in members:
        if x[j] != 0 and terms.lower[j] < x[j] < terms.upper[j]:
            gradient[k], moving[k], k = loss.c[j] - _read(loss, j, image), j, k + 1
    change, previous, stops = np.empty(len(image)), np.inf, 0
    for _ in range(10 * k):
        norm, overlap, pending = 0.0, 0.0, False
        for a, j in enumerate(moving[:k]):
            new = gradient[a] - np.sign(x[j]) * _slope(terms, shape, lam, j, x[j])
            norm, overlap, residual[a] = norm + new * new, overlap + new * residual[a], new
            pending |= abs(new) > (_allowed(terms, lam, j, noise) / 4 + goal) / 2
        if not pending or stops > 1:
            return
        share, previous, fall = max(norm - overlap, 0.0) / previous, norm, 0.0
        change.fill(0.0)
        for a, j in enumerate(moving[:k]):
            direction[a] = residual[a] + share * direction[a]
            fall += direction[a] * residual[a]
            _add(loss, j, direction[a], change)
        curvature, bend, edge, reach, stopper, end = 0.0, 0.0, np.inf, np.inf, 0, 0.0
        for a, j in enumerate(moving[:k]):
            product[a], d = _read(loss, j, change), direction[a]
            curvature += d * product[a]
            full, square, size = lam * terms.l1[j], shape.units[j] ** 2, abs(x[j])
            inwards = d * x[j] < 0 and square * size < shape.gamma * full
            if shape.flat * full < square * size < shape.gamma * full:
                bend += square / (shape.gamma - shape.flat) * d * d
                gap = (shape.flat if inwards else shape.gamma) * full / square - size
                edge = min(edge, abs(gap / d))
            limit = 0.0 if inwards else terms.upper[j] if d > 0 else terms.lower[j]
            if abs(limit - x[j]) < reach * abs(d):
                reach, stopper, end = abs((limit - x[j]) / d), a, limit
        # The penalty is below its tangents, so the loss's curvature alone gives a safe step.
        safe = fall / curvature if curvature > 1e-15 * norm else np.inf
        bold = min(fall / (curvature - bend), edge) if curvature > bend else edge
        step = min(max(safe, bold), reach)
        if not 0 < step < np.inf:
            return
        for i in range(len(image)):
            image[i] += step * change[i]
        for a, j in enumerate(moving[:k]):
            x[j] += step * direction[a]
            gradient[a] -= step * product[a]
        if step == reach:
            x[moving[stopper]], k, stops, previous = end, k - 1, stops + 1, np.inf
            moving[stopper], gradient[stopper] = moving[k], gradient[k]


@lean_kernel
def _slope(terms: Terms, shape: Shape, lam: float, j: int, x: float) -> float:
    """Return the slope of the penalty at x, less its sign."""
    full = lam * terms.l1[j]
    falling = (shape.gamma * full - shape.units[j] ** 2 * abs(x)) / (shape.gamma - shape.flat)
    return min(full, max(falling, 0.0))


@lean_kernel
def _target(terms: Terms, shape: Shape, lam: float, j: int, x: float, gradient: float) -> float:
    """Return where one coefficient is best, were its penalty to keep its present slope."""
    aim = x + gradient
    new = np.sign(aim) * max(abs(aim) - _slope(terms, shape, lam, j, x), 0.0)
    return min(max(new, terms.lower[j]), terms.upper[j])


@lean_kernel
def _noise(terms: Terms, x: Array) -> float:
    total = terms.scale
    for j in range(len(x)):
        total += abs(x[j])
    return 2 * ROUNDING * total


@lean_kernel
def _allowed(terms: Terms, lam: float, j: int, noise: float) -> float:
    return 2 * SLACK * min(lam * terms.grain[j], terms.ceiling) + noise


@lean_kernel
def _record(loss: Squares, members: Array, x: Array, image: Array) -> None:
    for i in range(len(image)):
        image[i] = 0.0
    for j in members:
        _add(loss, j, x[j], image)


@lean_kernel
def _add(loss: Squares, j: int, amount: float, image: Array) -> None:
    """Add to one coefficient of the x whose image this is; its last entry is ``means @ x``."""
    A, place = loss.vectors, np.uintp(loss.places[j])
    image[A.length] += amount * loss.means[place]
    if len(A.dense):
        for i in range(A.length):
            image[i] += amount * A.dense[place, i]
    else:
        for entry in range(A.starts[place], A.starts[place + np.uintp(1)]):
            image[A.rows[entry]] += amount * A.data[entry]


@lean_kernel
def _read(loss: Squares, j: int, image: Array) -> float:
    """Return one entry of Gx."""
    A, place = loss.vectors, np.uintp(loss.places[j])
    if not loss.by_rows:
        return image[place]
    total = -loss.means[place] * image[A.length]
    if len(A.dense):
        for i in range(A.length):
            total += image[i] * A.dense[place, i]
    else:
        for entry in range(A.starts[place], A.starts[place + np.uintp(1)]):
            total += image[A.rows[entry]] * A.data[entry]
    return total
