"""A sparse estimate of the precision matrix, by cross-validated CLIME."""

import math
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..precision.clime import InfeasibleError, clime, require_clime_memory
from ..table import Array, check_count, check_matrix, check_number
from ..table.columns import Columns
from ..table.copies import distinct_columns, first_copy, named_copies
from ..table.folds import draw_folds
from .base import check_new_rows, record_columns


class ClimePrecision(BaseEstimator):
    """Estimate a sparse precision matrix by CLIME, with lambda chosen by cross-validation.

    CLIME is applied to the sample correlations and scaled back, so the columns' units do not
    matter. Constant columns, and later copies of a column, get zero rows and columns.

    Parameters
    ----------
    lam : float, optional
        CLIME's lambda. By default it minimises ``trace(W S W) / 2 - trace(W)`` over held-out
        correlations S, a loss that does not need W to be definite. The search falls from 0.9 by
        factors of 0.8 to ``sqrt(log(p) / n)``, and on until it is two steps past the best.
    n_folds : int, default=5
        The number of folds.
    seed : int, default=0
        Draws the folds, which do not depend on the order of the rows.
    n_jobs : int, optional
        How many threads solve each programme, as in :func:`clime`.

    Attributes
    ----------
    precision_ : ndarray of shape (p, p)
        The estimate, in the units of X. It is symmetric but need not be positive definite.
    location_ : ndarray of shape (p,)
        The column means.
    lambda_ : float
        The lambda used.
    cv_results_ : dict of ndarray, or None
        The ``"lambdas"`` that were tried, and their ``"mean_loss"``.
    aliases_ : list of lists
        Groups of duplicated columns, by name or position.
    """

    def __init__(
        self,
        lam: float | None = None,
        *,
        n_folds: int = 5,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.lam = lam
        self.n_folds = n_folds
        self.seed = seed
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: None = None) -> Self:
        """Estimate from the rows of X, of shape (n, p); y is ignored."""
        matrix, names = check_matrix(X, compact=True)
        record_columns(self, matrix.shape[1], names)
        n, p = matrix.shape
        if n < 3:
            raise ValueError(f"ClimePrecision needs at least 3 rows, but X has {n} sample(s).")
        require_clime_memory(p, 4)
        columns = Columns(matrix)
        used = self._used = distinct_columns(columns)
        correlation = columns.gram(used)
        self.cv_results_ = None
        if self.lam is None:
            self.cv_results_ = self._cross_validate(columns.take(used))
            self.lambda_ = float(
                self.cv_results_["lambdas"][self.cv_results_["mean_loss"].argmin()]
            )
        else:
            self.lambda_ = check_number(self.lam, "lam", closed=True)
        try:
            estimate = clime(correlation, self.lambda_, n_jobs=self.n_jobs)
        except InfeasibleError as error:
            if self.lam is not None:
                raise
            self.lambda_ = error.feasible
            estimate = clime(correlation, self.lambda_, n_jobs=self.n_jobs)
        self.location_, self.precision_ = columns.mean, np.zeros((p, p))
        units = np.outer(columns.sd[used], columns.sd[used])
        self.precision_[np.ix_(used, used)] = estimate / units
        self.aliases_ = named_copies(first_copy(columns), columns.usable, names)
        return self

    def score(self, X: Any, y: None = None) -> float:
        """Return the mean Gaussian log-likelihood of rows; -inf unless the estimate is definite."""
        check_is_fitted(self, "precision_")
        matrix, used = check_new_rows(self, X, sparse=False), self._used
        try:
            root = np.linalg.cholesky(self.precision_[np.ix_(used, used)])
        except np.linalg.LinAlgError:
            return -np.inf
        white = (matrix[:, used] - self.location_[used]) @ root
        log_scale = np.log(root.diagonal() / math.sqrt(2 * math.pi)).sum()
        return float(log_scale - np.sum(white**2) / (2 * len(white)))

    def _cross_validate(self, Z: Array) -> dict[str, Array]:
        n_folds, seed = check_count(self.n_folds, "n_folds", 2), check_count(self.seed, "seed", 0)
        folds = draw_folds(np.einsum("ij,ij->i", Z, Z), n_folds, seed)
        require_clime_memory(Z.shape[1], 2 + n_folds)
        splits = [split for fold in np.unique(folds) if (split := _split(Z, folds == fold))]
        lambdas, losses = 0.9 * 0.8 ** np.arange(36), []
        rate = math.sqrt(math.log(max(Z.shape[1], 2)) / len(Z))
        for lam in lambdas:
            try:
                loss = sum(_loss(clime(S, lam, n_jobs=self.n_jobs), rows) for S, rows in splits)
            except InfeasibleError:  # never at the start: correlations are feasible from 0.5
                break
            losses.append(loss / len(Z))
            if lam < rate and np.argmin(losses) < len(losses) - 2:
                break
        return {"lambdas": lambdas[: len(losses)], "mean_loss": np.array(losses)}

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _split(Z: Array, held_out: Array) -> tuple[Array, Array] | None:
    """Return the training correlations and the held-out rows, on the columns that vary, if any."""
    train = Columns(Z[~held_out])
    if not train.usable.any():
        return None
    used = distinct_columns(train)
    return train.gram(used), (Z[held_out][:, used] - train.mean[used]) / train.sd[used]


def _loss(W: Array, rows: Array) -> float:
    return float(np.sum((rows @ W) ** 2) / 2 - len(rows) * np.trace(W))
