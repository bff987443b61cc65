"""Sliced inverse regression (SIR) as a LASSO of slice scores, with and without whitening."""

from typing import Any, Self

from ...precision.whitening import (
    READINGS,
    Whitener,
    known_whitener,
    sample_whitener,
)
from ...table import (
    Data,
    check_choice,
    check_column_order,
    check_count,
    check_covariance,
    check_number,
)
from ...table.columns import Columns
from ...table.names import column_names
from ..base import unit_vector
from ..single_index import LassoSelector
from .slicing import slice_scores


class LassoSIR(LassoSelector):
    """Lasso-SIR (Lin, Zhao and Liu, 2019): the LASSO of a slice score on X.

    Each row's score is the mean of its slice, projected on the top eigenvector of the covariance
    of the slice means. Columns are standardised first, and a sparse X stays sparse.

    Parameters
    ----------
    lam : {"min", "1se", "paper"} or float, default="min"
        As in :class:`SingleIndexLasso`. The scores have unit variance, so a value lies in [0, 1].
    n_variables : int, optional
        In place of ``lam``, stop where the path first has exactly this many variables.
    n_slices : int, default=10
        The most slices; tied values of y are never parted.
    n_folds : int, default=10
        The number of folds.
    seed : int, default=0
        Draws the folds, which do not depend on the order of the rows.

    Attributes
    ----------
    signs_ : ndarray of shape (p,)
        The signed support, in {-1, 0, 1}, of an index that rises with y.
    coef_ : ndarray of shape (p,)
        The direction in the units of X, with unit norm; zero if nothing is selected.
    lambda_, aliases_, path_, cv_
        As in :class:`SingleIndexLasso`, with the scores as the outcome.
    """

    def __init__(
        self,
        lam: float | str = "min",
        *,
        n_variables: int | None = None,
        n_slices: int = 10,
        n_folds: int = 10,
        seed: int = 0,
    ) -> None:
        self.lam = lam
        self.n_variables = n_variables
        self.n_slices = n_slices
        self.n_folds = n_folds
        self.seed = seed

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Select among the columns of X, of shape (n, p), for the outcome y, of shape (n,).

        ``sample_weight``, of shape (n,), makes each row count that much more or less.
        """
        (X, y, names), weights = self._check_weighted(X, y, sample_weight)
        columns, n_slices = Columns(X, weights), check_count(self.n_slices, "n_slices", 2)
        scores = slice_scores(columns, y, self._whitener(columns), n_slices)
        self._fit_lasso(Data(X, scores, names), weights=weights)
        self.coef_ = unit_vector(self.coef_)
        return self

    def _whitener(self, columns: Columns) -> Whitener | None:
        return None


class SparseSIR(LassoSIR):
    """Sparse SIR with a CLIME whitener, the paper's competitor to the LASSO.

    This is :class:`LassoSIR` with the slice means first multiplied by an estimate of Σ^(-1/2).
    It is a reconstruction: the paper names CLIME and Li and Nachtsheim (2006) but gives no
    algorithm, so the scores, the number of slices and tau are our choices. It holds several
    dense p x p matrices.

    Parameters
    ----------
    lam, n_variables, n_slices, n_folds, seed
        As in :class:`LassoSIR`.
    tau : float, optional
        CLIME's lambda, applied to the sample correlations; 0 whitens exactly. The default is
        ``sqrt(log(p) / n)``, at most 0.5, and raised if CLIME is infeasible there.
    reading : {"clime_of_root", "root_of_clime"}, default="clime_of_root"
        See :func:`inverse_root`.
    covariance : array-like of shape (p, p), optional
        A known Σ, in the units of X, to whiten with in place of CLIME.

    Attributes
    ----------
    signs_, coef_, lambda_, aliases_, path_, cv_
        As in :class:`LassoSIR`.
    tau_ : float or None
        The tau used; None with a known Σ.
    """

    def __init__(
        self,
        lam: float | str = "min",
        *,
        n_variables: int | None = None,
        n_slices: int = 10,
        tau: float | None = None,
        reading: str = "clime_of_root",
        covariance: Any = None,
        n_folds: int = 10,
        seed: int = 0,
    ) -> None:
        super().__init__(
            lam, n_variables=n_variables, n_slices=n_slices, n_folds=n_folds, seed=seed
        )
        self.tau = tau
        self.reading = reading
        self.covariance = covariance

    def _whitener(self, columns: Columns) -> Whitener:
        reading = check_choice(self.reading, "reading", READINGS)
        self.tau_ = None if self.tau is None else check_number(self.tau, "tau", closed=True)
        if self.covariance is not None:
            if self.tau is not None:
                raise ValueError("Give tau or covariance, not both.")
            check_column_order(column_names(self.covariance), self._names, "covariance")
            return known_whitener(columns, check_covariance(self.covariance))
        whitener = sample_whitener(columns, self.tau_, reading)
        self.tau_ = whitener.tau
        return whitener
