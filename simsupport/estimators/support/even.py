"""A first index for a link that is even, such as z², where no column is correlated with y.

There the product of two true columns is. So the covariances of y with all products form a matrix
that is, but for noise, a multiple of β β', and its sparse leading eigenvector estimates β.
"""

import numpy as np

from ...table import Array
from .posterior import Regression

_CANDIDATES = 250  # columns, chosen by their squares alone if there are more
_STARTS = 24  # a start need only be one true column, and these rank high
_SIZES = (1, 2, 3, 4, 5, 6, 8, 11, 15)  # the search that follows adds or drops the difference


def even_direction(regression: Regression) -> tuple[Array, Array]:
    """Return a few columns, and the coefficients of an index whose square goes with y."""
    design, score = regression.design, regression.root[:, 0] * regression.response
    columns = np.flatnonzero(regression.free & ~design.wide)
    if not len(columns) or not score.min() < 0 < score.max():
        return columns[:0], np.zeros(0)
    if len(columns) > _CANDIDATES:
        lifted = score - score.min()
        squares = design.scan(lifted, score[:, None])[1][columns] - lifted.sum()
        columns = columns[np.argsort(-np.abs(squares), kind="stable")[:_CANDIDATES]]
    products = design.gram(columns, np.maximum(score, 0)) - design.gram(
        columns, np.maximum(-score, 0)
    )
    products /= np.linalg.norm(score)  # t statistics, for independent normal columns

    sizes = [k for k in _SIZES if k <= len(columns) and k * (k + 1) <= regression.df]
    strength = np.sort(products**2, axis=1)[:, -4:].sum(axis=1) + np.diag(products) ** 2 / 2
    vectors = np.eye(len(columns))[np.argsort(-strength, kind="stable")[:_STARTS]]
    best, direction, places = -np.inf, vectors[0], np.arange(len(vectors))[:, None]
    for k in sizes:
        for _ in range(2 * (k > 1)):  # steps of the power method, keeping the k largest entries
            moved = vectors @ products
            moved += vectors * np.sum(moved * vectors, axis=1, keepdims=True) / 4  # no swinging
            top = np.argpartition(-np.abs(moved), k - 1, axis=1)[:, :k]
            vectors = np.zeros_like(moved)
            vectors[places, top] = moved[places, top]
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-150
        vector = vectors[np.abs(np.sum(vectors @ products * vectors, axis=1)).argmax()]
        # About minus the logarithm of the p-value that the test of these k columns will give.
        terms, own = k * (k + 1) / 2, np.flatnonzero(vector)
        ratio = max(np.sum(products[np.ix_(own, own)] ** 2) / 2 / terms, 1)
        gain = terms * (ratio - 1 - np.log(ratio)) / 2 - k * (1 + np.log(regression.n_free / k))
        if gain > best:
            best, direction = gain, vector
    order = np.argsort(-np.abs(direction), kind="stable")[: np.count_nonzero(direction)]
    return columns[order], direction[order] * np.sign(direction[order[:1]])


def quadratic_terms(Z: Array) -> Array:
    """Return the squares and products of some columns."""
    left, right = np.triu_indices(Z.shape[1])
    return Z[:, left] * Z[:, right]
