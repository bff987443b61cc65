"""Real predictors as a design."""

from typing import Any

import numpy as np
from numpy.random import Generator

from ..table import Array, check_matrix
from .designs import Design


class Rows(Design):
    """Rows drawn at random from a real table, whose own means and covariance scale the index.

    Parameters
    ----------
    X : array-like, sparse matrix or data frame of shape (N, p)
        The table. A random β avoids its constant columns.
    standardize : bool, default True
        Centre and scale the columns first, so that equal coefficients are equal effects.
    replace : bool, default False
        Let a data set hold a row more than once, which allows n > N.
    name : str, default "real rows"
        The label in tables and plots.

    Examples
    --------
    >>> X = ss.datasets.load_diabetes()[0]
    >>> Scenario(10, 3, design=Rows(X), beta=RandomSupport()).sample(100)[0].shape
    (100, 10)
    """

    def __init__(
        self, X: Any, standardize: bool = True, replace: bool = False, name: str = "real rows"
    ) -> None:
        X = check_matrix(X, sparse=False)[0]
        self.replace, self._name = bool(replace), str(name)
        self._varies = X.min(axis=0) < X.max(axis=0)
        self._mean = np.where(self._varies, X.mean(axis=0), X[0])
        self._rows = np.array(X - self._mean if standardize else X, order="C")
        if standardize:
            self._rows /= np.where(self._varies, self._rows.std(axis=0), 1.0)
            self._mean = np.zeros_like(self._mean)

    def __repr__(self) -> str:
        return "Rows({}×{})".format(*self._rows.shape)

    def sample(self, n: int, p: int, rng: Generator) -> Array:
        """Draw n of the rows."""
        if n > len(self._rows) and not self.replace:
            raise ValueError(f"n is {n} but the design is {self!r}. Lower n, or set replace=True.")
        return self._rows[rng.choice(len(self._rows), n, replace=self.replace)]

    def covariance(self, rows: Array, columns: Array) -> Array:
        """Return the block of Σ at the given row and column indices."""
        left, right = (self._rows[:, each] - self._mean[each] for each in (rows, columns))
        return left.T @ right / len(left)

    def multiply(self, vector: Array) -> Array:
        """Return Σ times a vector."""
        return (self._rows @ vector - self._mean @ vector) @ self._rows / len(self._rows)

    def varying(self, p: int) -> Array:
        """Tell which columns are not constant, or refuse a scenario of another dimension."""
        if p != len(self._varies):
            raise ValueError(f"p is {p} but the design is {self!r}.")
        return self._varies

    @property
    def mean(self) -> Array:
        """The mean of each column."""
        return self._mean

    @property
    def name(self) -> str:
        """The label in tables and plots."""
        return self._name
