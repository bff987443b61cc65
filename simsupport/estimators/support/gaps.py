"""Missing cells, read as what the rest of their row predicts.

With a column's mean in its gaps, the part of the column that a neighbour can predict is left over
for the neighbour to explain, and the neighbour looks like an effect. The best linear prediction
leaves nothing that any neighbour can explain. It never sees y, so it cannot invent an effect.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from ...table import Array
from ...table.columns import Columns
from ...table.dense import spans
from .design import Design

_ROWS_PER_PREDICTOR = 5  # of a gap; with fewer, the errors add over a quarter to its variance
_ALL, _NEAREST = 500, 20  # predictors of a gap: every column up to the first, or else the second
_CONTENDERS = 200  # in a wider table, the variables whose gaps are predicted; others keep medians
_SETTLED = 0.5  # of a mean's standard error: the last step, in root mean square over the gaps
_MAX_STEPS = 15  # a guard, for columns that are nearly all gaps; others settle in three to eight
_BLOCK = 2**21  # entries of small matrices held at a time


class Law(NamedTuple):
    """The means and covariances of some columns over n rows."""

    mean: Array
    covariance: Array
    n: int

    @classmethod
    def of(cls, Z: Array, unseen: Array | float = 0.0) -> Self:
        """Measure complete columns; ``unseen`` sums the covariances that filled cells lack."""
        centred = Z - (mean := Z.mean(axis=0))
        return cls(mean, (centred.T @ centred + unseen) / len(Z), len(Z))

    def fill(self, Z: Array, gaps: Array) -> tuple[Array, Array]:
        """Return Z with its gaps predicted, and the sum over rows of the errors' covariances."""
        sd, m = np.sqrt(np.diag(self.covariance)) + 1e-150, len(self.mean)
        # One row's worth of ridge, as the levels of a factor and exact copies have no inverse.
        precision = np.linalg.inv(self.covariance / np.outer(sd, sd) + np.eye(m) / self.n)
        filled, unseen, counts = Z.copy(), np.zeros(m * m), gaps.sum(axis=1)
        for count in np.unique(counts[counts > 0]):
            alike = np.flatnonzero(counts == count)
            for rows in (alike[span] for span in spans(len(alike), max(count**2, m), _BLOCK)):
                holes = np.nonzero(gaps[rows])[1].reshape(-1, count)
                pull = np.where(gaps[rows], 0, (Z[rows] - self.mean) / sd) @ precision
                pairs = m * holes[:, :, None] + holes[:, None, :]
                errors = np.linalg.inv(precision.ravel()[pairs])
                shift = np.einsum("rij,rj->ri", errors, np.take_along_axis(pull, holes, 1))
                filled[rows[:, None], holes] = self.mean[holes] - sd[holes] * shift
                unseen += np.bincount(pairs.ravel(), errors.ravel(), m * m)
        return filled, unseen.reshape(m, m) * np.outer(sd, sd)


def fill_gaps(design: Design, scores: Array, kept: Array) -> None:
    """Predict the gaps of a design, in place.

    A wide table has too few rows to use every column, so a variable's nearest ones serve. There
    ``scores``, a vector of y, picks the variables worth the time; it has no part in the values.
    """
    if design.gaps is None:
        return
    gaps, usable = design.gaps, np.flatnonzero(design.usable)
    holed, room = design.usable & gaps.any(axis=0), design.n // _ROWS_PER_PREDICTOR
    groups = [(np.flatnonzero(holed), usable)]
    if len(usable) > min(room, _ALL):
        strength = design.total(design.scan(np.ones(design.n), scores[:, None])[0][:, 0] ** 2)
        strength[kept] = np.inf
        wanted = np.unique(design.variable[holed])
        wanted = wanted[np.argsort(-strength[wanted], kind="stable")[: _CONTENDERS + len(kept)]]
        groups = list(_neighbourhoods(design, wanted, min(room, _NEAREST)))
    predicted = [
        _predicted(design.take(group), gaps[:, group])[:, np.isin(group, own)]
        for own, group in groups
    ]
    for (own, _), Z in zip(groups, predicted, strict=True):
        values = design.mean[own] + design.scale[own] * Z
        design.X[:, own] = np.where(gaps[:, own], values, design.X[:, own])
    design.measure(Columns(design.X))


def _neighbourhoods(design: Design, variables: Array, count: int) -> Iterator[tuple[Array, Array]]:
    """Yield each variable's columns, and those followed by the ones most correlated with them."""
    unit = design.scale / np.where(design.usable, design.sd, np.inf) / design.n
    for batch in (variables[span] for span in spans(len(variables), design.p, _BLOCK)):
        columns = np.flatnonzero(design.usable & np.isin(design.variable, batch))
        products = design.scan(np.ones(design.n), design.take(columns))[0] * unit[:, None]
        for j in batch:
            mine = design.variable[columns] == j
            order = np.argsort(-np.round(np.sum(products[:, mine] ** 2, axis=1), 9), kind="stable")
            order = order[design.usable[order] & (design.variable[order] != j)]
            yield columns[mine], np.r_[columns[mine], order[:count]]


def _predicted(Z: Array, gaps: Array) -> Array:
    """Fill the gaps of standardised columns, learning their `Law` by the EM algorithm."""
    seen = np.ma.array(Z, mask=gaps)
    Z = np.where(gaps, seen.mean(axis=0).filled(0), Z)
    unseen = np.diag(seen.var(axis=0).filled(0) * gaps.sum(axis=0))
    for _ in range(_MAX_STEPS):
        before, (Z, unseen) = Z, Law.of(Z, unseen).fill(Z, gaps)
        if np.sum((Z - before) ** 2) <= _SETTLED**2 * gaps.sum() / len(Z):
            break
    return Z
