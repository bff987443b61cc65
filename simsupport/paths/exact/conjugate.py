"""The exact finish for large sparse supports, whose Gram matrix is too costly to factor.

It minimises the objective of ``active_set`` to the same KKT residual, reading only stored entries:
a coordinate sweep settles the signs, and conjugate gradients solve on the signed support.
"""

from typing import NamedTuple

import numpy as np

from ...compiled import assign, dot, kernel
from ...table import Array
from ...table.columns import Columns
from ..stopping import Rule, stop_code
from .active_set import ROUNDING, SLACK


class SparseGram(NamedTuple):
    """G = (A - 1 shift')' W (A - 1 shift'), for a sparse A and W = diag(root ** 2)."""

    data: Array  # of A, times root
    rows: Array
    starts: Array
    root: Array
    shift: Array
    sums: Array  # A' W 1
    diagonal: Array


def suits(part: Columns) -> bool:
    """Return whether sweeps over the stored entries should beat a Cholesky factor."""
    return part.sparse and part.p > 500 and part.p**2 > 30 * part.X.nnz


def sparse_gram(part: Columns, weights: Array, ones: bool = False) -> SparseGram:
    """Describe the weighted Gram matrix of Z, with a last column of ones if asked."""
    A, root = part.export(), np.sqrt(weights)
    shift = np.append(part.uncentred_means(), [-1.0 * part.center] * ones)
    A.resize(part.n, len(shift))
    sums = weights @ A
    diagonal = weights @ A.power(2) - 2 * shift * sums + weights.sum() * shift**2
    diagonal = np.maximum(diagonal, 1e-300)
    rows, starts = A.indices.astype(np.uint32), A.indptr.astype(np.uint64)
    return SparseGram(A.data * root[A.indices], rows, starts, root, shift, sums, diagonal)


@kernel
def finish_path(
    G: SparseGram,
    point: Array,
    c: Array,
    penalty: Array,
    lambdas: Array,
    guess: Array,
    y_var: float,
    rule: Rule,
) -> tuple[Array, Array, bool]:
    """Do what ``active_set.finish_path`` does, from the solution ``point`` at a larger lambda."""
    beta, r2 = np.empty((len(lambdas), len(c))), np.empty(len(lambdas))
    df = np.empty(len(lambdas), np.intp)
    for i, lam in enumerate(lambdas):
        point = head_start(lambdas, beta, guess, i, point)
        if not minimise(G, point, c, lam * penalty, np.sqrt(y_var), 1.0):
            return beta[:i], r2[:i], False
        support = np.flatnonzero(point)
        fitted = multiply(G, support, point[support], support)
        assign(beta[i], point)
        df[i] = len(support)
        r2[i] = dot(point[support], 2 * c[support] - fitted) / y_var
        if stop_code(rule, r2[: i + 1], -np.inf, df[: i + 1])[1]:
            return beta[: i + 1], r2[: i + 1], True
    return beta, r2, True


@kernel
def head_start(lambdas: Array, exact: Array, guess: Array, i: int, last: Array) -> Array:
    """Predict solution i: exact ones carry on in a line, and the Fortran supplies the newcomers."""
    point = last.copy()
    for j in range(len(point)):
        if last[j] != 0 and i >= 2:
            slope = (exact[i - 1, j] - exact[i - 2, j]) / (lambdas[i - 1] - lambdas[i - 2])
            point[j] += slope * (lambdas[i] - lambdas[i - 1])
            point[j] *= point[j] * last[j] > 0
        elif i < len(guess) and (i == 0 or guess[i - 1, j] == 0):
            point[j] = guess[i, j]
    return point


@kernel
def multiply(G: SparseGram, support: Array, values: Array, targets: Array) -> Array:
    """Return ``G[targets, support] @ values``."""
    fitted, level, total = _fit(G, support, values)
    data, rows, starts, sums, shift = G.data, G.rows, G.starts, G.sums, G.shift
    out, rest = np.empty(len(targets)), total - level * dot(G.root, G.root)
    for i, j in enumerate(targets):
        product = 0.0
        for k in range(starts[j], starts[j + 1]):
            product += data[k] * fitted[rows[k]]
        out[i] = product - level * sums[j] - shift[j] * rest
    return out


@kernel
def minimise(
    G: SparseGram, beta: Array, c: Array, bound: Array, scale: float, leeway: float
) -> bool:
    """Move ``beta`` to the minimiser, within ``leeway`` tolerances; return whether it is met."""
    everything, effort = np.arange(len(c)), 10
    for _ in range(300):
        tolerance = 10 * SLACK * bound + ROUNDING * (scale + dot(np.abs(beta), G.diagonal))
        tolerance *= leeway
        before = np.sign(beta)
        _sweep(G, beta, c, bound, tolerance)
        support = np.flatnonzero(beta)
        gradient = c - multiply(G, support, beta[support], everything)
        pull = gradient - bound * np.sign(beta)
        gap = np.where(beta != 0, np.abs(pull), np.abs(gradient) - bound)
        if (gap <= tolerance).all():
            return True
        # While signs still change, a rough direction is enough.
        changing = (np.sign(beta) != before).any()
        goal = tolerance[support] / 2 + changing * 0.05 * gap.max()
        effort = effort + 5 if changing else 4 * effort + 100
        step = _solve(G, support, pull[support], goal, min(effort, 5000))
        _advance(G, beta, support, step, pull[support], bound[support])
    return False


@kernel
def _fit(G: SparseGram, support: Array, values: Array) -> tuple[Array, float, float]:
    """Return root * (A b), shift'b and sums'b."""
    fitted, level, total = np.zeros(len(G.root)), 0.0, 0.0
    data, rows, starts, sums, shift = G.data, G.rows, G.starts, G.sums, G.shift
    for i, j in enumerate(support):
        value = values[i]
        for k in range(starts[j], starts[j + 1]):
            fitted[rows[k]] += value * data[k]
        level += value * shift[j]
        total += value * sums[j]
    return fitted, level, total


@kernel
def _sweep(G: SparseGram, beta: Array, c: Array, bound: Array, tolerance: Array) -> None:
    """Minimise over each coordinate in turn; one that is tied with its bound goes to zero."""
    support, mass = np.flatnonzero(beta), dot(G.root, G.root)
    fitted, level, total = _fit(G, support, beta[support])
    data, rows, starts, shift, sums, diagonal = (
        G.data,
        G.rows,
        G.starts,
        G.shift,
        G.sums,
        G.diagonal,
    )
    for j in range(len(c)):
        free = c[j] + beta[j] * diagonal[j] + level * sums[j] + shift[j] * (total - level * mass)
        for k in range(starts[j], starts[j + 1]):
            free -= data[k] * fitted[rows[k]]
        excess = abs(free) - bound[j]
        floor = tolerance[j] * (0.5 if beta[j] == 0 else 0.01)
        new = np.sign(free) * excess / diagonal[j] if excess > floor else 0.0
        change = new - beta[j]
        if change != 0:
            for k in range(starts[j], starts[j + 1]):
                fitted[rows[k]] += change * data[k]
            beta[j], level, total = new, level + change * shift[j], total + change * sums[j]


@kernel
def _solve(G: SparseGram, support: Array, pull: Array, goal: Array, limit: int) -> Array:
    """Solve ``G[support, support] step = pull`` by conjugate gradients, to within ``goal``."""
    step, residual, inverse = np.zeros(len(pull)), pull.copy(), 1 / G.diagonal[support]
    direction = residual * inverse
    size = dot(residual, direction)
    for _ in range(limit):
        image = multiply(G, support, direction, support)
        curvature = dot(direction, image)
        if not curvature > 1e-12 * size:
            break
        length, previous, size, worst = size / curvature, size, 0.0, 0
        for i in range(len(step)):
            step[i] += length * direction[i]
            residual[i] -= length * image[i]
            size += residual[i] ** 2 * inverse[i]
            worst += abs(residual[i]) > goal[i]
        if not worst:
            break
        for i in range(len(step)):
            direction[i] = residual[i] * inverse[i] + size / previous * direction[i]
    return step


@kernel
def _advance(
    G: SparseGram, beta: Array, support: Array, step: Array, pull: Array, bound: Array
) -> None:
    """Take the longest halving of the step that lowers the objective, with signs held at zero."""
    old = beta[support]
    for _ in range(40):
        move = np.where((bound > 0) & ((old + step) * old < 0), -old, step)
        if dot(move, multiply(G, support, move, support)) <= 2 * dot(move, pull):
            for i, j in enumerate(support):
                beta[j] += move[i]
            return
        step = step / 2
