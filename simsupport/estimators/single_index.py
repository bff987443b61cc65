"""The paper's estimator: the LASSO, run as if the link were linear."""

from typing import Any, Self

import numpy as np

from ..paths.cv import cv_lasso
from ..paths.lasso import lasso_path
from ..table import Data, check_choice, check_count, check_number
from ..table.columns import Columns
from ..table.folds import draw_folds, row_key
from .base import Selector, signs_of
from .transforms import Transform, apply_transform


class LassoSelector(Selector):
    """A selector whose last step is a LASSO, tuned by ``lam``, ``n_variables`` or CV."""

    lam: float | str
    n_variables: int | None
    n_folds: int
    seed: int

    def _fit_lasso(self, data: Data, columns: Columns | None = None, **options: Any) -> float:
        """Fit the LASSO of ``data.y`` on X, set the fitted attributes, and return the intercept."""
        X, y, names = data
        self.cv_ = None
        if self.n_variables is not None:
            if self.lam != "min":
                raise ValueError("Give lam or n_variables, not both.")
            size = check_count(self.n_variables, "n_variables", 0)
            self.path_ = lasso_path(X, y, max_df=size, **options)
            solution = self.path_.with_size(size)
        elif isinstance(self.lam, str):
            rule = check_choice(self.lam, "lam", ("min", "1se"))
            n_folds, seed = (
                check_count(self.n_folds, "n_folds", 3),
                check_count(self.seed, "seed", 0),
            )
            folds = draw_folds(row_key(columns or Columns(X), y), n_folds, seed)
            self.cv_ = cv_lasso(X, y, folds, **options)
            self.path_ = self.cv_.path
            solution = self.path_.at(self.cv_.lambda_min if rule == "min" else self.cv_.lambda_1se)
        else:
            lam = check_number(self.lam, "lam", closed=True)
            self.path_ = lasso_path(X, y, [lam], **options)
            solution = self.path_.at(lam)
        self.path_.names = names
        self.lambda_, self.coef_, self.signs_ = solution.lam, solution.coef, signs_of(solution.coef)
        selected = set(self._label(np.flatnonzero(self.signs_)))
        self.aliases_ = [group for group in self.path_.aliases if selected.intersection(group)]
        return solution.intercept


class SingleIndexLasso(LassoSelector):
    """Select variables by the least-squares LASSO, whatever the link.

    Under a Gaussian design the coefficients estimate c0 β0, a multiple of the true direction.
    Cross-validation, which the paper recommends, keeps the true variables along with many false
    ones; :class:`SupportSelector` aims at the exact support.

    Parameters
    ----------
    lam : {"min", "1se"} or float, default="min"
        The lambda of least cross-validated error, the largest within one standard error of that,
        or a value on the scale of :func:`lasso_path`.
    n_variables : int, optional
        In place of ``lam``, stop where the path first has exactly this many variables.
    y_transform : callable, optional
        A function of y, or a transform such as ``NormalScores()``, applied before the fit.
    standardize, fit_intercept : bool, default=True
        As in :func:`lasso_path`. With both off, the objective is the paper's (1.2).
    n_folds : int, default=10
        The number of folds.
    seed : int, default=0
        Draws the folds, which do not depend on the order of the rows.

    Attributes
    ----------
    signs_ : ndarray of shape (p,)
        The signed support, in {-1, 0, 1}.
    coef_ : ndarray of shape (p,)
        Coefficients in the units of X and of the transformed y.
    intercept_, lambda_ : float
        The intercept, and the lambda used.
    aliases_ : list of lists
        Groups of columns, one of them selected, that the fit cannot tell apart.
    path_ : Path
        The path behind the fit. It refers to the training X.
    cv_ : CrossValidation or None
        The error curve, if lambda was cross-validated.

    Examples
    --------
    >>> X, y = ss.datasets.load_diabetes()
    >>> SingleIndexLasso(n_variables=3).fit(X, y).get_feature_names_out()
    array(['bmi', 'map', 'ltg'], dtype=object)
    """

    def __init__(
        self,
        lam: float | str = "min",
        *,
        n_variables: int | None = None,
        y_transform: Transform | None = None,
        standardize: bool = True,
        fit_intercept: bool = True,
        n_folds: int = 10,
        seed: int = 0,
    ) -> None:
        self.lam = lam
        self.n_variables = n_variables
        self.y_transform = y_transform
        self.standardize = standardize
        self.fit_intercept = fit_intercept
        self.n_folds = n_folds
        self.seed = seed

    def fit(self, X: Any, y: Any) -> Self:
        """Select among the columns of X, of shape (n, p), for the outcome y, of shape (n,)."""
        X, y, names = self._check_fit(X, y)
        data = Data(X, apply_transform(self.y_transform, X, y), names)
        self.intercept_ = self._fit_lasso(
            data, standardize=self.standardize, fit_intercept=self.fit_intercept
        )
        return self
