"""What the LASSO picks on each half of the rows. Workers import this without scikit-learn."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp
from joblib import Parallel, delayed, effective_n_jobs
from threadpoolctl import threadpool_limits

from ..paths.exact.homotopy import stretches
from ..table import Array, Matrix
from ..table.columns import Columns
from ..table.dense import BLOCK, is_compact
from .strong_effects import Strong, t_statistics
from .transforms import Transform, apply_transform, takes_predictors

Picks: TypeAlias = dict[int, float]  # the sign of each column

_CONFIRMED = 2.0  # a t statistic; one of 4.2 on all the rows passes it on nine halves in ten
_THREADED = 2**23  # cells of X, from which on products, not Python, take nearly all of the time


@dataclass(frozen=True)
class Picker:
    """The LASSO, stopped just before more than q columns have entered, the strong ones aside."""

    X: Matrix
    y: Array
    weights: Array | None
    transform: Transform | None
    q: int
    strong: Strong

    def __call__(self, rows: Array) -> Picks:
        """Return the columns that are active at the end, or strong and confirmed, on these rows."""
        columns, y = self._half(rows)
        if not np.ptp(y[columns.weights > 0]):
            return {}
        picks: Picks = {}
        entered, free = set(), set(self.strong.columns.tolist())
        for active, signs in stretches(columns, y):
            entered.update(active)
            if len(entered - free) > self.q:
                break
            picks = dict(zip(active, signs, strict=True))
        if free:
            refit = zip(self.strong.model, t_statistics(columns, y, self.strong.model), strict=True)
            picks |= {int(j): np.sign(t) for j, t in refit if j in free and abs(t) > _CONFIRMED}
        return picks

    def over(self, halves: list[Array], n_jobs: int | None) -> Iterator[Picks]:
        """Yield the picks on each half, in order."""
        if effective_n_jobs(n_jobs) == 1:
            yield from map(self, halves)
            return
        # Threads share a large X; on a small one they would wait for the interpreter's lock.
        large = not sp.issparse(self.X) and self.X.size >= _THREADED
        workers = Parallel(
            n_jobs, prefer="threads" if large else "processes", return_as="generator"
        )
        with threadpool_limits(1):
            yield from workers(map(delayed(self.__call__), halves))

    def _half(self, rows: Array) -> tuple[Columns, Array]:
        weights = None if self.weights is None else self.weights[rows]
        in_place = is_compact(self.X) and self.X.size > BLOCK  # rows left out get no weight
        part = None if in_place and not takes_predictors(self.transform) else self.X[rows]
        y = apply_transform(self.transform, part, self.y[rows], weights)
        if not in_place:
            return Columns(part, weights), y
        all_y, all_weights = np.zeros((2, len(self.y)))
        all_y[rows], all_weights[rows] = y, 1 if weights is None else weights
        return Columns(self.X, all_weights), all_y
