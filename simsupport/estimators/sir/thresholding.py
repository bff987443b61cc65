"""Diagonal thresholding SIR: judge each column by its own slice means."""

from typing import Any, Self

import numpy as np

from ...table import (
    check_count,
)
from ...table.columns import Columns
from ...table.copies import first_copy, named_copies
from ..base import Selector, orientation, signs_of, unit_vector
from ..screening import screen
from .slicing import slice_basis


class DTSIR(Selector):
    """Diagonal thresholding SIR (Lin, Zhao and Liu, 2018; Neykov, Lin and Liu, 2016).

    Keeps the columns whose slice means vary most, and signs them by the top eigenvector of their
    SIR kernel. Like :class:`CovarianceScreen`, it is meant for uncorrelated columns.

    Parameters
    ----------
    alpha : float, default=0.05
        A bound on the chance of keeping any normal column that is independent of y.
    n_variables : int, optional
        Instead, keep this many columns.
    n_slices : int, default=10
        The most slices; tied values of y are never parted.

    Attributes
    ----------
    signs_ : ndarray of shape (p,)
        The signed support, in {-1, 0, 1}, of an index that rises with y.
    coef_ : ndarray of shape (p,)
        The direction in the units of X, with unit norm; zero if nothing is selected.
    scores_ : ndarray of shape (p,)
        The share of each column's variance that lies between slices.
    threshold_ : float
        What a score had to exceed.
    aliases_ : list of lists
        Groups of duplicated columns among which some are selected.
    """

    _compact = True

    def __init__(
        self, alpha: float = 0.05, *, n_variables: int | None = None, n_slices: int = 10
    ) -> None:
        self.alpha = alpha
        self.n_variables = n_variables
        self.n_slices = n_slices

    def fit(self, X: Any, y: Any) -> Self:
        """Select among the columns of X, of shape (n, p), for the outcome y, of shape (n,)."""
        X, y, _ = self._check_fit(X, y)
        columns, basis = Columns(X), slice_basis(y, check_count(self.n_slices, "n_slices", 2))
        factor = columns.correlate(basis)
        self.scores_ = np.einsum("jh,jh->j", factor, factor)
        kept, self.threshold_ = screen(
            self.scores_, columns, basis.shape[1] - 1, self.alpha, self.n_variables
        )
        direction = np.zeros(columns.p)
        if kept.any():
            direction[kept] = np.linalg.svd(factor[kept], full_matrices=False)[0][:, 0]
            direction[np.abs(direction) < 1e-12] = 0
            direction *= orientation(columns.combine(direction), y)
        self.coef_, self.signs_ = unit_vector(direction / columns.scale), signs_of(direction)
        self.aliases_ = named_copies(first_copy(columns), kept, self._names)
        return self
