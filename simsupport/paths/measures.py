"""How well held-out rows are predicted, by each of the measures of R's ``cv.glmnet``."""

import numpy as np

from ..compiled import strict_kernel
from ..table import Array
from .families import Family
from .families.multinomial import Multinomial

TITLES = {
    "deviance": "Deviance",
    "mse": "Mean squared error",
    "mae": "Mean absolute error",
    "class": "Misclassification rate",
    "auc": "Area under the ROC curve",
    "C": "Concordance",
}
RISING = ("auc", "C")  # for these, more is better


def row_errors(family: type[Family], measure: str, y: Array, link: Array) -> Array:
    """Return the error of each row at each lambda, of shape (L, n)."""
    if measure == "deviance":
        return family.deviance(y, link)
    mean = family.shares(link) if issubclass(family, Multinomial) else family.mean(link)
    if measure == "class":
        return 1 - y[mean.argmax(axis=1), np.arange(y.shape[1])]
    return (np.abs(y - mean) ** (2 if measure == "mse" else 1)).sum(axis=1)


def area_under_curve(y: Array, weights: Array, chance: Array) -> Array:
    """Return the chance that a row of the second class outranks one of the first, for each fit."""
    second = np.repeat([0.0, 1.0], len(weights))
    return concordance(1 - second, second, (y * weights).ravel(), np.tile(chance, 2))


def concordance(time: Array, event: Array, weights: Array, risks: Array) -> Array:
    """Return Harrell's C for each row of risks; NaN if no two outcomes can be ordered."""
    order = np.lexsort((event, -time))  # a censored row outlives the events that it is tied with
    outcomes = time[order], event[order], weights[order]
    ranks = (np.unique(risk[order], return_inverse=True)[1] for risk in risks)
    return np.array([_concordance(*outcomes, rank) for rank in ranks])


@strict_kernel
def _concordance(time: Array, event: Array, weights: Array, rank: Array) -> float:
    """Go back in time, with the weight of the survivors at each rank held in a Fenwick tree."""
    tree, level = np.zeros(len(rank) + 1), np.zeros(len(rank))
    agreeing = pairs = survivors = 0.0
    added = 0
    for i in range(len(rank)):
        if event[i] == 0:
            continue
        while time[added] > time[i] or event[added] == 0:
            place = rank[added] + 1
            while place < len(tree):
                tree[place] += weights[added]
                place += place & -place
            level[rank[added]] += weights[added]
            survivors, added = survivors + weights[added], added + 1
        below, place = level[rank[i]] / 2, rank[i]
        while place:
            below += tree[place]
            place -= place & -place
        agreeing, pairs = agreeing + weights[i] * below, pairs + weights[i] * survivors
    return agreeing / pairs
