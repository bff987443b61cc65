"""K-fold cross-validation of a path, with the conventions of R's ``cv.glmnet``."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..plotting.style import COLORS, GREY, axes, lambda_axis
from ..table import Array, check_aligned, check_count
from .lasso import Request, prepare
from .path import Path

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """Prediction error along a path.

    Attributes
    ----------
    path : Path
        The fit on all rows; ``cv.path.at(cv.lambda_min)`` gives coefficients.
    mean_error, std_error : ndarray of shape (L,)
        Mean squared error or binomial deviance, and its standard error (R's ``cvm``, ``cvsd``).
    fold_ids : ndarray of shape (n,)
        Each row's fold, counted from 0.
    """

    path: Path
    mean_error: Array
    std_error: Array
    fold_ids: Array

    @property
    def lambdas(self) -> Array:
        """The path's lambdas."""
        return self.path.lambdas

    @property
    def lambda_min(self) -> float:
        """The largest lambda with the smallest error."""
        return float(self.lambdas[self._chosen["lambda_min"]])

    @property
    def lambda_1se(self) -> float:
        """The largest lambda whose error is within one standard error of the smallest."""
        return float(self.lambdas[self._chosen["lambda_1se"]])

    @property
    def _chosen(self) -> dict[str, np.intp]:
        best = self.mean_error.argmin()
        near = self.mean_error <= self.mean_error[best] + self.std_error[best]
        return {"lambda_min": best, "lambda_1se": near.argmax()}

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the error against lambda, with one standard error and the two choices marked."""
        ax, error, spread = axes(ax), self.mean_error, self.std_error
        ax.fill_between(self.lambdas, error - spread, error + spread, color=GREY, alpha=0.25, lw=0)
        ax.plot(self.lambdas, error, ".-", color=COLORS[0], markersize=4, linewidth=1)
        for (name, i), color, style in zip(
            self._chosen.items(), COLORS[1:], ("--", ":"), strict=False
        ):
            label = f"{name}: {self.path.df[i]} variables"
            ax.axvline(self.lambdas[i], color=color, linestyle=style, label=label)
        ax.legend(frameon=False)
        return lambda_axis(ax, self.lambdas, "Cross-validated error")

    def __repr__(self) -> str:
        lines = [
            f"{self.fold_ids.max() + 1}-fold cross-validation over {len(self.lambdas)} lambdas",
            f"{'':10} {'lambda':>10} {'error':>10} {'std_error':>10} {'df':>6}",
        ]
        for name, i in self._chosen.items():
            values = self.lambdas[i], self.mean_error[i], self.std_error[i]
            lines.append(f"{name} {' '.join(f'{v:10.4g}' for v in values)} {self.path.df[i]:6}")
        return "\n".join(lines)


def cv_lasso(
    X: Any, y: Any, fold_ids: Any = None, *, n_folds: int = 10, seed: Any = 0, **options: Any
) -> CrossValidation:
    """Estimate a LASSO path's prediction error by K-fold cross-validation.

    As in R, each fold follows its own automatic grid, and its predictions are interpolated to
    the lambdas of the fit on all rows.

    Parameters
    ----------
    X : array-like, sparse matrix or data frame of shape (n, p)
        Predictors.
    y : array-like of shape (n,)
        The outcome.
    fold_ids : array-like of shape (n,), optional
        A label of any kind for each row's fold. At least three folds are needed.
    n_folds : int, default 10
        Number of balanced random folds, if ``fold_ids`` is not given; at most one for each row.
    seed : int or numpy.random.Generator, default 0
        Seed for those folds.
    **options
        Any option of `lasso_path`.

    Returns
    -------
    CrossValidation
    """
    request = prepare(X, y, options)
    weights = request.columns.weights
    if fold_ids is None:
        rows = np.random.default_rng(seed).permutation(len(weights))
        folds = rows % check_count(n_folds, "n_folds", 3)
    else:
        check_aligned(X, fold_ids, "fold_ids")
        check_aligned(y, fold_ids, "fold_ids", "y")
        folds = _number_folds(fold_ids, len(weights))
    path, used = request.fit(), np.unique(folds[weights > 0])
    if len(used) < 3:
        raise ValueError(
            f"Cross-validation needs at least 3 folds with rows in them, not {len(used)}."
        )

    errors, shares = [], []
    for fold in used:
        rows = np.flatnonzero(folds == fold)
        error, share = _held_out_errors(request, rows, path.lambdas), weights[rows]
        if len(weights) >= 3 * len(used):  # otherwise R takes the spread over rows, not folds
            error, share = (share @ error)[None] / share.sum(), share.sum(keepdims=True)
        errors.append(error)
        shares.append(share)
    error, share = np.vstack(errors), np.concatenate(shares)
    mean = share @ error
    return CrossValidation(
        path, mean, np.sqrt(share @ (error - mean) ** 2 / (len(share) - 1)), folds
    )


def _number_folds(labels: Any, n: int) -> Array:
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


def _held_out_errors(request: Request, rows: Array, lambdas: Array) -> Array:
    """Return the loss of each held-out row at each lambda."""
    X, y, _ = request.data
    path = request.fit(held_out=rows)
    link = path._around(path._fits.interpolate(lambdas))._link(X[rows])
    return path._problem.loss(y[rows, None], link)
