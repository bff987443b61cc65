"""Random folds that do not depend on the order of the rows."""

from typing import Any

import numpy as np

from .columns import Columns
from .types import Array


def row_key(columns: Columns, y: Array) -> Array:
    """Return a number for each row that no change of units, signs or column order alters.

    y has shape (n,), or (K, n) for several responses.
    """
    outcome = np.atleast_2d(y).T
    outcome = outcome - columns.weights @ outcome
    return np.linalg.norm(outcome + columns.combine(columns.correlate(outcome)), axis=1)


def draw_folds(key: Array, n_folds: int, seed: Any) -> Array:
    """Return balanced random folds that go with each row's ``key``, not with its position."""
    folds = np.empty(len(key), dtype=np.intp)
    folds[np.argsort(key)] = np.random.default_rng(seed).permutation(len(key)) % n_folds
    return folds


def number_folds(labels: Any, n: int) -> Array:
    """Return labels of any kind as numbers from zero."""
    import pandas as pd

    labels = np.asarray(labels, dtype=object)
    if labels.shape not in ((n,), (n, 1)):
        raise ValueError(
            f"fold_ids must hold one label for each of the {n} rows, not {labels.shape}."
        )
    folds = pd.factorize(labels.ravel())[0]
    if folds.min() < 0:
        raise ValueError(f"fold_ids holds a missing value at row {folds.argmin()}.")
    return folds
