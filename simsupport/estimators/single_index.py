"""The paper's estimator: the LASSO, run as if the link were linear."""

from typing import Any, Self

import numpy as np
from scipy.interpolate import make_interp_spline
from sklearn.base import RegressorMixin

from ..paths.curve import CrossValidation
from ..paths.cv import cross_validate
from ..paths.lasso import prepare_checked
from ..table import Array, Data, check_choice, check_count, check_number, check_vector
from ..table.columns import Columns
from ..table.dense import product
from .base import Selector, signs_of
from .sir.slicing import slice_membership
from .transforms import Transform, apply_transform


class LassoSelector(Selector):
    """A selector whose last step is a LASSO, tuned by ``lam``, ``n_variables`` or CV."""

    lam: float | str
    n_variables: int | None
    n_folds: int
    seed: int
    floor: float = 2.0
    _compact = True

    def _fit_lasso(self, data: Data, **options: Any) -> float:
        """Fit the LASSO of ``data.y`` on X, set the fitted attributes, and return the intercept."""
        self.cv_ = None
        if self.n_variables is not None:
            if self.lam != "min":
                raise ValueError("Give lam or n_variables, not both.")
            size = check_count(self.n_variables, "n_variables", 0)
            self.path_ = prepare_checked(data, max_df=size, **options).fit()
            solution = self.path_.with_size(size)
        elif isinstance(self.lam, str):
            rule = check_choice(self.lam, "lam", ("min", "1se", "paper"))
            request = prepare_checked(data, **options)
            self.cv_ = cross_validate(request, self.n_folds, check_count(self.seed, "seed", 0))
            self.path_ = self.cv_.path
            if rule == "paper":
                spreads = 1 if request.net.standardize else request.columns.sd
                solution = self.path_.at(self._above_floor(self.cv_, request.columns, spreads))
            else:
                solution = self.cv_.solution(rule)
        else:
            lam = check_number(self.lam, "lam", closed=True)
            self.path_ = prepare_checked(data, lambdas=[lam], **options).fit()
            solution = self.path_.at(lam)
        self.lambda_, self.coef_, self.signs_ = solution.lam, solution.coef, signs_of(solution.coef)
        groups = zip(
            self.path_.aliases, self.path_._alias_positions, strict=True
        )  # names may repeat
        self.aliases_ = [names for names, positions in groups if self.signs_[positions].any()]
        self.path_._forget_data()
        return solution.intercept

    def _above_floor(self, cv: CrossValidation, columns: Columns, spreads: Array | float) -> float:
        """Return the lambda of least error on a grid that ends at a multiple of sqrt(log p / n).

        The unit is the root of the least cross-validated error. That estimates the paper's ξ, the
        size of the noise and of the link's bend together, and so follows the scale of y.
        """
        rate = np.sqrt(np.log(max(columns.usable.sum(), 2)) * (columns.weights @ columns.weights))
        unit = np.sqrt(cv.mean_error.min() * np.mean(np.square(spreads)))
        floor = check_number(self.floor, "floor", closed=True) * unit * rate
        grid = np.append(cv.lambdas[cv.lambdas > floor], floor)
        return float(grid[np.interp(-grid, -cv.lambdas, cv.mean_error).argmin()])


class SingleIndexLasso(RegressorMixin, LassoSelector):
    """Select variables by the least-squares LASSO, whatever the link.

    Under a Gaussian design the coefficients estimate c0 β0, a multiple of the true direction.
    Cross-validation on glmnet's grid predicts well, and keeps many false variables with the true
    ones. The paper ends its grid sooner, and ``lam="paper"`` then often finds the exact support.

    Parameters
    ----------
    lam : {"min", "1se", "paper"} or float, default="min"
        The lambda of least cross-validated error, the largest within one standard error of that,
        the one of least error above the ``floor``, or a value on the scale of :func:`lasso_path`.
    n_variables : int, optional
        In place of ``lam``, stop where the path first has exactly this many variables.
    y_transform : callable, optional
        A function of y, or a transform such as ``NormalScores()``, applied before the fit.
    standardize, fit_intercept : bool, default=True
        As in :func:`lasso_path`. With both off, the objective is the paper's (1.2).
    n_folds : int, default=10
        The number of folds.
    seed : int, default=0
        Draws the folds, as in :func:`cv_lasso`.
    floor : float, default=2
        For ``lam="paper"``, the grid ends at this many times ``sqrt(log(p) / n)`` times the
        cross-validated root mean squared error. The paper gives that order, and no constant.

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
        The path behind the fit. It keeps no data, so it has only the solutions on its grid.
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
        floor: float = 2.0,
    ) -> None:
        self.lam = lam
        self.n_variables = n_variables
        self.y_transform = y_transform
        self.standardize = standardize
        self.fit_intercept = fit_intercept
        self.n_folds = n_folds
        self.seed = seed
        self.floor = floor

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Select among the columns of X, of shape (n, p), for the outcome y, of shape (n,).

        ``sample_weight``, of shape (n,), makes each row count that much more or less.
        """
        (X, y, names), weights = self._check_weighted(X, y, sample_weight)
        data = Data(X, apply_transform(self.y_transform, X, y, weights), names)
        self.intercept_ = self._fit_lasso(
            data, standardize=self.standardize, fit_intercept=self.fit_intercept, weights=weights
        )
        self._curve = None
        if self.y_transform is not None:
            self._curve = _mean_curve(product(X, self.coef_), y, weights)
        return self

    def predict(self, X: Any) -> Array:
        """Predict y in its own units.

        This is the LASSO's linear fit. After a ``y_transform`` that fit is on another scale, so
        the prediction is the mean of y among training rows with a similar fit.
        """
        index = product(self._check_predict(X), self.coef_)
        return index + self.intercept_ if self._curve is None else np.interp(index, *self._curve)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the R² of `predict` on these rows."""
        weights = None if sample_weight is None else check_vector(sample_weight, "sample_weight")
        return float(super().score(X, check_vector(y, "y"), weights))


def _mean_curve(index: Array, y: Array, weights: Array | None) -> tuple[Array, Array]:
    """Return the means of the index and of y in slices of the index, carried on to its ends."""
    shares = slice_membership(index, round(2 * len(y) ** (1 / 3)), weights).T
    shares = shares if weights is None else shares * weights
    knots, first = np.unique(shares @ index / shares.sum(axis=1), return_index=True)
    means = (shares @ y / shares.sum(axis=1))[first]
    if len(knots) == 1:
        return knots, means
    line = make_interp_spline(knots, means, k=1)
    knots = np.r_[min(index.min(), knots[0]), knots, max(index.max(), knots[-1])]
    return knots, line(knots).clip(y.min(), y.max())
