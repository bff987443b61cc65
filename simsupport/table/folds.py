"""Random folds that do not depend on the order of the rows."""

import numpy as np

from .columns import Columns
from .types import Array


def row_key(columns: Columns, y: Array) -> Array:
    """Return a number for each row that no change of units, signs or column order alters."""
    outcome = (y - y.mean()) / (y.std() or 1.0)
    return np.abs(outcome + columns.combine(columns.correlate(outcome)))


def draw_folds(key: Array, n_folds: int, seed: int) -> Array:
    """Return balanced random folds that go with each row's ``key``, not with its position."""
    folds = np.empty(len(key), dtype=np.intp)
    folds[np.argsort(key)] = np.random.default_rng(seed).permutation(len(key)) % n_folds
    return folds
