"""Solutions as the solvers hold them: a few columns, at several lambdas."""

from typing import NamedTuple

import numpy as np

from ..table import Array

_ALL = slice(None)


class Fits(NamedTuple):
    """At ``lambdas[i]``, predictor k is ``intercept[i, k] + Z[:, columns] @ beta[i, k]``."""

    lambdas: Array  # (L,)
    columns: Array  # (m,), increasing
    beta: Array  # (L, K, m); K is 1 unless there are several classes or responses
    intercept: Array  # (L, K)
    dev_ratio: Array  # (L,)

    @property
    def active(self) -> Array:
        """Whether each column is in use at each lambda."""
        return self.beta[:, 0] != 0 if self.beta.shape[1] == 1 else (self.beta != 0).any(axis=1)

    @property
    def df(self) -> Array:
        """The number of active columns at each lambda."""
        return np.add.reduce(self.active, axis=1)

    @property
    def effects(self) -> Array:
        """One number for each lambda and column: its coefficient, or the norm of its several."""
        return self.beta[:, 0] if self.beta.shape[1] == 1 else np.linalg.norm(self.beta, axis=1)

    def rows(self, which: Array | slice) -> "Fits":
        """Keep some of the lambdas."""
        lambdas, columns, beta, intercept, dev_ratio = self
        return Fits(lambdas[which], columns, beta[which], intercept[which], dev_ratio[which])

    def towards(self, other: "Fits", share: Array | float) -> "Fits":
        """Move each solution a share of the way to another on the same columns."""
        beta, intercept, dev_ratio = (
            (a.T + (b - a).T * share).T for a, b in zip(self[2:], other[2:], strict=True)
        )
        return Fits(self.lambdas, self.columns, beta, intercept, dev_ratio)

    def interpolate(self, lambdas: Array) -> "Fits":
        """Return straight lines between these solutions, held level beyond the ends."""
        position = np.interp(-lambdas, -self.lambdas, np.arange(len(self.lambdas)))
        left, right = self.rows(position.astype(int)), self.rows(np.ceil(position).astype(int))
        return left.towards(right, position % 1)._replace(lambdas=lambdas)

    def on(self, columns: Array) -> Array:
        """Return beta on another increasing set of columns, leaving out those that it lacks."""
        if columns is self.columns:
            return self.beta
        if len(columns) and len(self.columns):
            place = np.minimum(np.searchsorted(self.columns, columns), len(self.columns) - 1)
            return self.beta.take(place, axis=2) * (self.columns[place] == columns)
        return np.zeros((*self.beta.shape[:2], len(columns)))

    @staticmethod
    def join(parts: list["Fits"], rows: Array | slice = _ALL) -> "Fits":
        """Stack solutions, keeping only some rows and the columns that those use."""
        mask = np.zeros(1 + max(part.columns[-1:].sum() for part in parts), dtype=bool)
        for part in parts:
            mask[part.columns] |= part.beta.any(axis=(0, 1))
        columns = np.flatnonzero(mask)
        fields = [
            (part.lambdas, part.on(columns), part.intercept, part.dev_ratio) for part in parts
        ]
        lambdas, beta, intercept, dev_ratio = (
            np.concatenate(f)[rows] for f in zip(*fields, strict=True)
        )
        if not (used := beta.any(axis=(0, 1))).all():
            columns, beta = columns[used], beta[..., used]
        return Fits(lambdas, columns, beta, intercept, dev_ratio)
