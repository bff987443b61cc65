"""A fitted path, and what can be asked of it."""

from collections.abc import Hashable
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from ..plotting.paths import coefficient_curves
from ..table import (
    Array,
    Matrix,
    Names,
    check_aligned,
    check_choice,
    check_column_order,
    check_count,
    check_matrix,
    check_number,
    check_vector,
    label,
    require_memory,
)
from ..table.dense import product, take_columns
from ..table.frames import match_columns
from ..table.outcomes import check_offset
from . import knots, relaxation
from .exact.walk import walk
from .families import FAMILIES
from .fits import Fits
from .problem import Problem

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN = 20  # variables that a printed solution lists


@dataclass(frozen=True, eq=False)
class Solution:
    """The fit at one lambda.

    Attributes
    ----------
    lam : float
        The penalty.
    intercept : float, or ndarray of shape (K,) for K classes or responses
        The intercept.
    coef : ndarray of shape (p,), or (K, p)
        Coefficients on the scale of X.
    selected : list
        Names, or positions, of the columns with a non-zero coefficient.
    labels : list or None
        The classes, or the names of the responses.
    """

    lam: float
    intercept: Any
    coef: Array
    selected: list[Hashable]
    labels: Names = None

    def __repr__(self) -> str:
        coef = np.atleast_2d(self.coef)
        values = [np.atleast_1d(self.intercept), *coef[:, coef.any(axis=0)].T[:_SHOWN]]
        names = ["(intercept)", *map(str, self.selected)]
        rows = [
            [name, *(f"{v:.4g}" for v in row)] for name, row in zip(names, values, strict=False)
        ]
        if self.coef.ndim == 2 and self.labels:
            rows.insert(0, ["", *map(str, self.labels)])
        first, *rest = (max(map(len, column)) for column in zip(*rows, strict=True))
        lines = [f"Solution at lambda = {self.lam:.4g}, with {len(self.selected)} variables"]
        for name, *cells in rows:
            padded = (cell.rjust(max(width, 11)) for cell, width in zip(cells, rest, strict=True))
            lines.append(f"  {name:<{first}} {' '.join(padded)}")
        return "\n".join(lines + ["  ..."] * (len(self.selected) > _SHOWN))


class Path:
    """Solutions along a decreasing grid of L lambdas.

    Attributes
    ----------
    lambdas, df, dev_ratio : ndarray of shape (L,)
        The penalty, the number of active variables and the share of the null deviance explained.
    intercept : ndarray of shape (L,), or (K, L) for K classes or responses
        The intercepts; zero for Cox's model.
    family : str
        The family that was fitted.
    names, labels : list or None
        The column names, if X had any; and the classes, or the names of the responses.
    stop_reason : str
        Why the path ends where it does.
    solver : {"glmnet", "active-set"}
        What solved the path.
    thresh : float or None
        The threshold of a plain glmnet run; None if the solutions are exact.
    gamma : float
        1, unless the path is `relaxed`.
    """

    def __init__(
        self,
        problem: Problem,
        fits: Fits,
        stop_reason: str,
        names: Names,
        labels: Names,
        solver: str,
        thresh: float | None,
        has_offset: bool,
    ) -> None:
        self.stop_reason, self.names, self.labels = stop_reason, names, labels
        self.family, self.solver, self.thresh, self.gamma = problem.family.name, solver, thresh, 1.0
        self._title, self._shape = problem.title, (problem.columns.n, problem.columns.p)
        self._several, self._has_offset = problem.family.several, has_offset
        self._problem: Problem | None = problem
        self._solved = fits
        self._refits: list[Fits] = []
        self._show(fits)

    @cached_property
    def coef(self) -> Any:
        """Coefficients on the scale of X: a sparse (p, L) array, or as in R a list of K of them."""
        arrays = []
        for values in self._fits.beta.transpose(1, 0, 2):
            rows = sp.csr_array(values)
            parts = rows.data, self._fits.columns[rows.indices], rows.indptr
            arrays.append(sp.csc_array(parts, shape=(self._shape[1], len(self.lambdas))))
        return arrays if self._several else arrays[0]

    @property
    def entered(self) -> Array:
        """Whether each column is active somewhere on the grid, even if it leaves again."""
        entered = np.zeros(self._shape[1], dtype=bool)
        entered[self._fits.columns] = self._fits.active.any(axis=0)
        return entered

    @cached_property
    def entry_order(self) -> Array:
        """Column positions in order of first entry, resolved between grid points too."""
        return knots.entry_order(self._unchanged(), self.lambdas)

    @property
    def aliases(self) -> list[list[Hashable]]:
        """Groups of collinear columns, one of them active, that the fit cannot tell apart."""
        return [label(group, self.names) for group in self._alias_positions]

    @cached_property
    def _alias_positions(self) -> list[Array]:
        problem = self._unchanged()
        fits = self._solved if self.thresh is None else walk(problem, self.lambdas)[0]
        return knots.aliases(problem, fits)

    def at(self, lam: float) -> Solution:
        """Return the solution at any lambda: a grid point's own, or else solved exactly."""
        return self._solution(self._at(lam))

    def with_size(self, k: int) -> Solution:
        """Return a solution from the first stretch of the path with exactly k variables."""
        k = check_count(k, "k", 0)
        if not self._live().continuous and k in self.df:
            return self.at(self.lambdas[np.argmax(self.df == k)])
        return self._solution(self._like_these(knots.with_size(self._unchanged(), self.lambdas, k)))

    def relaxed(self, gamma: float = 0.0) -> "Path":
        """Return the relaxed path: the same variables at each lambda, shrunk less.

        Each solution is ``gamma`` times the penalised one, plus ``1 - gamma`` times the unpenalised
        fit of its variables.
        """
        if (gamma := check_number(gamma, "gamma", 0, 1, closed=True)) == self.gamma:
            return self
        if not self._refits:  # shared with every copy
            self._refits.append(relaxation.refit(self._unchanged(), self._solved, self.thresh))
        path = copy(self)
        path.gamma = gamma
        path._show(relaxation.blend(self._solved, self._refits[0], gamma))
        return path

    def contains(self, signs: Any) -> bool:
        """Return whether some grid point has the given signs, a (p,) vector of -1, 0 and 1.

        With several classes or responses there is no one sign, and only the support is compared.
        """
        check_column_order(getattr(signs, "index", None), self.names, "signs")
        signs = np.sign(check_vector(signs, "signs", self._shape[1], "column"))
        signs = np.abs(signs) if self._several else signs
        agree = (np.sign(self._fits.effects) == signs[self._fits.columns]).all(axis=1)
        return bool((agree & (self.df == np.count_nonzero(signs))).any())

    def predict(
        self, X: Any, lam: float | None = None, *, kind: str = "mean", offset: Any = None
    ) -> Array:
        """Predict for new rows.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (m, p)
            New rows. If both fits and rows are data frames, columns are matched by name.
        lam : float, optional
            Predict at this lambda alone.
        kind : {"mean", "link", "class"}, default "mean"
            The mean is that of y, the probability of the second of two classes or of each of
            several, or Cox's relative risk. The link is the linear predictor, and the class is the
            label of the likeliest.
        offset : array-like of shape (m,) or (m, K)
            The offset of these rows, if the path was fitted with one.

        Returns
        -------
        ndarray of shape (m, L)
            Links and means of K classes or responses are (m, K, L). With ``lam`` there is no L.
        """
        family = FAMILIES[self.family]
        check_choice(kind, "kind", ("mean", "link", "class")[: 2 + family.classifies])
        if (offset is not None) != self._has_offset:
            had, needs = ("an", "one") if self._has_offset else ("no", "none")
            raise ValueError(f"The path was fitted with {had} offset, so predict needs {needs}.")
        check_aligned(X, offset, "offset")
        X = self._matched(X)
        offset = check_offset(offset, X.shape[0], self.labels if self._several else None)
        values = _link(self._fits if lam is None else self._at(lam), X, offset)
        if kind == "class":
            likeliest = values.argmax(axis=1) if self._several else (values[:, 0] > 0).astype(int)
            values = np.array(self.labels)[likeliest]
        else:
            values = values if kind == "link" else family.mean(values)
            values = values if self._several else values[:, 0]
        return values.T if lam is None else values[0].T

    def plot(self, ax: "Axes | None" = None, n_labels: int = 7, *, of: Hashable = None) -> "Axes":
        """Draw each coefficient against lambda, naming the first ``n_labels`` to enter.

        With several classes or responses, this draws the norm of each variable's coefficients, or
        those ``of`` the one with that label.
        """
        values = self._fits.effects
        ylabel = "Norm of the coefficients" if self._several else "Coefficient"
        if of is not None:
            if not self._several or self.labels is None or of not in self.labels:
                raise ValueError(f"The path has no coefficients of its own for {of!r}.")
            values, ylabel = self._fits.beta[:, self.labels.index(of)], f"Coefficient for {of}"
        used = np.flatnonzero(values.any(axis=0))
        first = (values != 0).argmax(axis=0)[used]
        order = used[np.lexsort((-np.abs(values[first, used] * self._scales[used]), first))]
        named = self._fits.columns[order[: check_count(n_labels, "n_labels", 0)]]
        return coefficient_curves(
            self.lambdas, values[:, order], label(named, self.names), ylabel, ax
        )

    def __repr__(self) -> str:
        (n, p), length = self._shape, len(self.lambdas)
        relaxed = f", relaxed with gamma = {self.gamma:g}," if self.gamma < 1 else ""
        lines = [
            f"{self._title} path{relaxed} on {n} rows and {p} columns: "
            f"{length} lambdas, until {self.stop_reason}",
            f"{'step':>6} {'lambda':>10} {'df':>6} {'dev_ratio':>10}",
        ]
        for i in np.unique(np.linspace(0, length - 1, 8).round().astype(int)):
            lines.append(f"{i:6} {self.lambdas[i]:10.4g} {self.df[i]:6} {self.dev_ratio[i]:10.4f}")
        return "\n".join(lines)

    def _show(self, fits: Fits) -> None:
        """Make these solutions, on Z's scale, the ones that the path reports."""
        vars(self).pop("coef", None)
        self._fits = self._live().reported(fits)
        self._scales = self._live().columns.scale[fits.columns]
        self.lambdas, self.dev_ratio, self.df = fits.lambdas, fits.dev_ratio, self._fits.df
        self.intercept = self._fits.intercept.T if self._several else self._fits.intercept[:, 0]

    def _forget_data(self) -> None:
        """Keep the solutions alone, as a saved estimator must."""
        self._problem, self._solved = None, self._fits

    def _live(self) -> Problem:
        if self._problem is None:
            raise ValueError(
                "An estimator's path keeps no data, so it has only the solutions on its grid. "
                "Call lasso_path(X, y) to solve at other lambdas."
            )
        return self._problem

    def _unchanged(self) -> Problem:
        self._live().require_unchanged()
        return self._live()

    def _at(self, lam: float) -> Fits:
        lam = check_number(lam, "lam", closed=True)
        if len(known := np.flatnonzero(self.lambdas == lam)):
            return self._fits.rows(known[:1])
        return self._like_these(walk(self._unchanged(), np.array([lam]))[0])

    def _like_these(self, fits: Fits) -> Fits:
        """Relax and report new solutions as the path's own are."""
        problem = self._live()
        if self.gamma < 1:  # the solutions before it supply a refit if it has none of its own
            fits = Fits.join([self._solved.rows(self.lambdas > fits.lambdas[0]), fits])
            fits = relaxation.blend(fits, relaxation.refit(problem, fits, None), self.gamma)
        return problem.reported(fits.rows(slice(-1, None)))

    def _solution(self, fits: Fits) -> Solution:
        coef, intercept = np.zeros((fits.beta.shape[1], self._shape[1])), fits.intercept[0].copy()
        coef[:, fits.columns] = fits.beta[0]
        level, slopes = (intercept, coef) if self._several else (float(intercept[0]), coef[0])
        selected = label(np.flatnonzero(coef.any(axis=0)), self.names)
        return Solution(float(fits.lambdas[0]), level, slopes, selected, self.labels)

    def _link(self, X: Matrix, lambdas: Array, offset: Array | None = None) -> Array:
        """Return the link of checked rows, interpolated to other lambdas as R does."""
        return _link(self._fits.interpolate(lambdas), X, offset)

    def _matched(self, X: Any) -> Matrix:
        """Check new rows, and put named columns in the order of the fit."""
        X = match_columns(X, self.names, "the path")
        X, p = check_matrix(X, compact=True)[0], self._shape[1]
        if X.shape[1] != p:
            raise ValueError(f"X has {X.shape[1]} columns but the path was fitted on {p}.")
        return X


def _link(fits: Fits, X: Matrix, offset: Array | None) -> Array:
    """Return the linear predictors, (L, K, m), for solutions on the scale of X."""
    length, width, used = fits.beta.shape
    require_memory(16 * X.shape[0] * length * width, "A prediction at every lambda")
    part = X if used == X.shape[1] else take_columns(X, fits.columns)
    link = product(part, fits.beta.reshape(length * width, used).T).T.reshape(length, width, -1)
    link = link + fits.intercept[..., None]
    return link if offset is None else link + offset
