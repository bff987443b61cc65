"""Effects that turn, as z² does, so that no column is correlated with y.

If the link turns, the product of two true columns is correlated with y. The covariances of y with
all products then form a matrix that is, but for noise, a multiple of β β', and its sparse leading
eigenvector estimates β. If one variable's own effect turns, only its square is correlated with y.
"""

import numpy as np
from scipy.special import softmax

from ...table import Array
from .design import Design
from .posterior import Regression, orthonormal
from .splines import bend_knots, bends

_CANDIDATES = 250  # columns, chosen by their squares alone if there are more
_STARTS = 24  # a start need only be one true column, and these rank high
_RIVALS = 10  # columns tried as the one whose own effect turns
_SIZES = (1, 2, 3, 4, 5, 6, 8, 11, 15)  # the search that follows adds or drops the difference

Turn = tuple[Array, Array]
"""The columns that could carry a bend, likeliest first, and their chances."""


def even_direction(regression: Regression) -> tuple[Array, Array]:
    """Return a few columns, and the coefficients of an index whose square goes with y."""
    design, score = regression.design, regression.working.curvature.scores(regression.response)
    columns = np.flatnonzero(regression.free & ~design.wide)
    if not len(columns) or not score.min() < 0 < score.max():
        return columns[:0], np.zeros(0)
    if len(columns) > _CANDIDATES:
        strength = np.abs(_square_covariances(design, score)[columns])
        columns = np.sort(columns[np.argsort(-strength, kind="stable")[:_CANDIDATES]])
    # These are t statistics, for independent normal columns.
    products = design.covariances(columns, score / np.linalg.norm(score))
    two_valued = design.two_valued[columns]
    products[two_valued, two_valued] = 0  # such a square is a line, and far from normal

    sizes = [k for k in _SIZES if k <= len(columns) and k * (k + 1) <= regression.df]
    squares = products**2
    squares.sort()
    strength = squares[:, -4:].sum(axis=1) + np.diag(products) ** 2 / 2
    vectors = 1.0 * np.equal.outer(
        np.argsort(-strength, kind="stable")[:_STARTS], np.arange(len(columns))
    )
    best, direction, places = -np.inf, vectors[0], np.arange(len(vectors))[:, None]
    moved = vectors @ products
    for k in sizes:
        for _ in range(2 * (k > 1)):  # steps of the power method, keeping the k largest entries
            moved += vectors * np.sum(moved * vectors, axis=1, keepdims=True) / 4  # no swinging
            top = np.argpartition(-np.abs(moved), k - 1, axis=1)[:, :k]
            entries, vectors = moved[places, top], np.zeros_like(moved)
            entries /= np.linalg.norm(entries, axis=1, keepdims=True) + 1e-150
            vectors[places, top], moved = entries, (entries[:, None] @ products[top])[:, 0]
        vector = vectors[np.abs(np.sum(moved * vectors, axis=1)).argmax()]
        # About minus the logarithm of the p-value that the test of these k columns will give.
        terms, own = k * (k + 1) / 2, np.flatnonzero(vector)
        ratio = max(np.sum(products[np.ix_(own, own)] ** 2) / 2 / terms, 1)
        gain = terms * (ratio - 1 - np.log(ratio)) / 2 - k * (1 + np.log(regression.n_free / k))
        if gain > best:
            best, direction = gain, vector
        elif k >= 2 * np.count_nonzero(direction) + 1:
            break
    order = np.argsort(-np.abs(direction), kind="stable")[: np.count_nonzero(direction)]
    return columns[order], direction[order] * np.sign(direction[order[:1]])


def turning_effects(regression: Regression, others: Array, turns: list[Turn]) -> list[Turn]:
    """Return the clearest bend, if any, that y shows beyond the variables ``others`` and ``turns``.

    It needs odds of 20 to 1 by Schwarz's approximation, even with a variance that allows for
    unequal noise.
    """
    design, working = regression.design, regression.working
    columns = np.flatnonzero(regression.free & ~design.wide & ~design.two_valued)
    columns = columns[~np.isin(columns, np.concatenate([others, *(taken for taken, _ in turns)]))]
    needed = 2 * np.log(20 * max(regression.n_free, 1))
    rough = _square_covariances(design, working.score)[columns] ** 2 / 2
    order = np.argsort(-rough, kind="stable")[:_RIVALS]
    columns = columns[order[rough[order] > needed / 2 * (working.score @ working.score)]]
    fitted = regression.terms(design.columns(others)) if len(columns) else None
    residual, gains, robust = working.residuals, [], []
    for x in design.take(columns).T:
        curves = regression.adjusted(bends(x, bend_knots(x)))
        known = orthonormal(np.c_[fitted, regression.adjusted(x)])
        basis = orthonormal(curves - known @ (known.T @ curves))
        price = basis.shape[1] * np.log(design.n)
        gains.append(np.sum((residual @ basis) ** 2) / regression.noise - price)
        robust.append(np.sum(orthonormal(basis * residual[:, None]).sum(axis=0) ** 2) - price)
    if not gains or min(max(gains), robust[np.argmax(gains)]) < needed:
        return []
    order = np.argsort(-np.array(gains), kind="stable")
    return [(columns[order], softmax(np.array(gains)[order] / 2))]


def _square_covariances(design: Design, score: Array) -> Array:
    """Return the sum of ``score`` times each standardised column's square, in one pass over X."""
    lifted = score - score.min() + 1e-9
    return design.scan(lifted, score[:, None])[1] - lifted.sum()


def quadratic_terms(Z: Array) -> tuple[Array, Array]:
    """Return the squares and products of some columns, and how many the first 1, 2, ... make."""
    rows, counts = np.ascontiguousarray(Z.T), np.cumsum(np.arange(1, Z.shape[1] + 1))
    terms = np.empty((counts.max(initial=0), len(Z)))
    for k, count in enumerate(counts, 1):
        np.multiply(rows[:k], rows[k - 1], out=terms[count - k : count])
    return terms.T, counts
