"""An answer that orders the columns and selects none."""

from typing import Any

import numpy as np

from ..table import Array, check_vector


class Ranking:
    """What a method returns when it orders the columns.

    Parameters
    ----------
    order : array-like of int, optional
        Column positions, counted from 0, with the best first. Those left out tie for last.
    scores : array-like of shape (p,), optional
        In place of ``order``, a number for each column; larger is better, and ties stay tied.

    Examples
    --------
    >>> def screen(X, y):
    ...     return Ranking(scores=abs(X.T @ y))
    """

    def __init__(self, order: Any = None, *, scores: Any = None) -> None:
        if (order is None) == (scores is None):
            raise ValueError("Give a ranking as either order or scores.")
        self.order = None if order is None else check_vector(order, "order")
        self.scores = None if scores is None else check_vector(scores, "scores", per="column")

    def steps(self, p: int) -> Array:
        """Return the step, counted from 0, at which each of p columns enters."""
        if self.order is None:
            scores = check_vector(self.scores, "scores", p, per="column")
            return np.unique(-scores, return_inverse=True)[1]
        if len(np.intersect1d(self.order, np.arange(p))) < len(self.order):
            raise ValueError(f"order must hold distinct column positions from 0 to {p - 1}.")
        steps = np.full(p, len(self.order))
        steps[self.order.astype(int)] = np.arange(len(self.order))
        return steps
