"""A fitted path, and what can be asked of it."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import scipy.sparse as sp

from ..plotting.style import COLORS, GREY, axes, lambda_axis, literal
from ..table import (
    Array,
    Matrix,
    Names,
    check_column_order,
    check_count,
    check_matrix,
    check_number,
    check_vector,
    require_memory,
)
from . import knots
from .problem import Fits, Problem
from .tracing import trace

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False)
class Solution:
    """The fit at one lambda.

    Attributes
    ----------
    lam, intercept : float
        The penalty and the intercept.
    coef : ndarray of shape (p,)
        Coefficients on the scale of X.
    selected : list
        Names, or positions, of the columns with a non-zero coefficient.
    """

    lam: float
    intercept: float
    coef: Array
    selected: list[Hashable]

    def __repr__(self) -> str:
        pairs = zip(self.selected[:20], self.coef[self.coef != 0], strict=False)
        rows = [("(intercept)", self.intercept), *((str(name), value) for name, value in pairs)]
        width = max(len(name) for name, _ in rows)
        lines = [f"Solution at lambda = {self.lam:.4g}, with {len(self.selected)} variables"]
        lines += [f"  {name:<{width}} {value:11.4g}" for name, value in rows]
        return "\n".join(lines + ["  ..."] * (len(self.selected) > 20))


class Path:
    """Solutions along a decreasing grid of L lambdas.

    Attributes
    ----------
    lambdas, intercept, df, dev_ratio : ndarray of shape (L,)
        The penalty, the intercept, the number of active variables and the share of the null
        deviance explained.
    names : list or None
        The column names, if X had any.
    stop_reason : str
        Why the path ends where it does.
    thresh : float or None
        The threshold of a plain glmnet run; None if the solutions are exact.
    """

    def __init__(
        self,
        problem: Problem,
        fits: Fits,
        stop_reason: str,
        names: Names,
        thresh: float | None = None,
    ) -> None:
        self._problem, self._fits = problem, fits
        self.stop_reason, self.names, self.thresh = stop_reason, names, thresh
        self.lambdas, self.dev_ratio = fits.lambdas, fits.dev_ratio
        self.df = fits.df
        self._values = fits.beta / problem.columns.scale[fits.columns]
        self.intercept = fits.offset - self._values @ problem.columns.shift[fits.columns]

    @cached_property
    def coef(self) -> sp.csc_array:
        """Coefficients on the scale of X: a sparse array of shape (p, L), as in R."""
        rows = sp.csr_array(self._values)
        parts = rows.data, self._fits.columns[rows.indices], rows.indptr
        return sp.csc_array(parts, shape=(self._problem.columns.p, len(self.lambdas)))

    @property
    def entered(self) -> Array:
        """Whether each column is active somewhere on the grid, even if it leaves again."""
        entered = np.zeros(self._problem.columns.p, dtype=bool)
        entered[self._fits.columns] = self._values.any(axis=0)
        return entered

    @cached_property
    def entry_order(self) -> Array:
        """Column positions in order of first entry, resolved between grid points too."""
        self._problem.require_unchanged()
        return knots.entry_order(self._problem, self.lambdas)

    @cached_property
    def aliases(self) -> list[list[Hashable]]:
        """Groups of collinear columns, one of them active, that the fit cannot tell apart."""
        self._problem.require_unchanged()
        fits = self._fits if self.thresh is None else trace(self._problem, self.lambdas)[0]
        return [self._label(group) for group in knots.aliases(self._problem, fits)]

    def at(self, lam: float) -> Solution:
        """Return the solution at any lambda: a grid point's own, or else solved exactly."""
        return self._at(lam)._solution()

    def with_size(self, k: int) -> Solution:
        """Return a solution from the first stretch of the path with exactly k variables."""
        k = check_count(k, "k", 0)
        if not self._problem.continuous and k in self.df:
            return self.at(self.lambdas[np.argmax(self.df == k)])
        self._problem.require_unchanged()
        return self._around(knots.with_size(self._problem, self.lambdas, k))._solution()

    def contains(self, signs: Any) -> bool:
        """Return whether some grid point has the given signs, a (p,) vector of -1, 0 and 1."""
        check_column_order(getattr(signs, "index", None), self.names, "signs")
        signs = np.sign(check_vector(signs, "signs", self._problem.columns.p, "column"))
        agree = (np.sign(self._values) == signs[self._fits.columns]).all(axis=1)
        return bool((agree & (self.df == np.count_nonzero(signs))).any())

    def predict(self, X: Any, lam: float | None = None) -> Array:
        """Predict the mean of y, which for the binomial family is the probability of a one.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame of shape (m, p)
            New rows. If both fits and rows are data frames, columns are matched by name.
        lam : float, optional
            Predict at this lambda alone.

        Returns
        -------
        ndarray of shape (m, L), or (m,) if ``lam`` is given
        """
        if self.names is not None and hasattr(X, "columns") and list(X.columns) != self.names:
            given = set(X.columns)
            if len(set(self.names)) < len(self.names):
                raise ValueError("Column names repeat, so X must have them in the fitted order.")
            if missing := [name for name in self.names if name not in given]:
                raise ValueError(f"X has no column {missing[0]!r}, which the path was fitted on.")
            X = X[self.names]
        X, p = check_matrix(X)[0], self._problem.columns.p
        if X.shape[1] != p:
            raise ValueError(f"X has {X.shape[1]} columns but the path was fitted on {p}.")
        link = self._link(X) if lam is None else self._at(lam)._link(X)[:, 0]
        return self._problem.mean(link)

    def plot(self, ax: "Axes | None" = None, n_labels: int = 7) -> "Axes":
        """Draw each coefficient against lambda, naming the first ``n_labels`` to enter."""
        ax, active = axes(ax), self._values != 0
        used = np.flatnonzero(active.any(axis=0))
        first = active.argmax(axis=0)[used]
        order = used[np.lexsort((-np.abs(self._fits.beta[first, used]), first))]
        named, rest = np.split(order, [check_count(n_labels, "n_labels", 0)])
        marker = "o" if len(self.lambdas) < 3 else ""
        if len(rest):
            ax.plot(
                self.lambdas, self._values[:, rest], color=GREY, lw=0.6, alpha=0.6, marker=marker
            )
        if len(named):
            ax.set_prop_cycle(color=COLORS[:7] * 3, linestyle=["-"] * 7 + ["--"] * 7 + [":"] * 7)
            labels = map(literal, self._label(self._fits.columns[named]))
            lines = ax.plot(self.lambdas, self._values[:, named], marker=marker)
            ax.legend(lines, list(labels), frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
        return lambda_axis(ax, self.lambdas, "Coefficient")

    def __repr__(self) -> str:
        columns, length = self._problem.columns, len(self.lambdas)
        lines = [
            f"{self._problem.title} path on {columns.n} rows and {columns.p} columns: "
            f"{length} lambdas, until {self.stop_reason}",
            f"{'step':>6} {'lambda':>10} {'df':>6} {'dev_ratio':>10}",
        ]
        for i in np.unique(np.linspace(0, length - 1, 8).round().astype(int)):
            lines.append(f"{i:6} {self.lambdas[i]:10.4g} {self.df[i]:6} {self.dev_ratio[i]:10.4f}")
        return "\n".join(lines)

    def _at(self, lam: float) -> "Path":
        lam = check_number(lam, "lam", closed=True)
        if len(known := np.flatnonzero(self.lambdas == lam)):
            return self._around(self._fits.rows(known[:1]))
        self._problem.require_unchanged()
        return self._around(trace(self._problem, np.array([lam]))[0])

    def _around(self, fits: Fits) -> "Path":
        return Path(self._problem, fits, self.stop_reason, self.names)

    def _solution(self) -> Solution:
        coef = np.zeros(self._problem.columns.p)
        coef[self._fits.columns] = self._values[0]
        selected = self._label(np.flatnonzero(coef))
        return Solution(float(self.lambdas[0]), float(self.intercept[0]), coef, selected)

    def _link(self, X: Matrix) -> Array:
        require_memory(16 * X.shape[0] * len(self.lambdas), "A prediction at every lambda")
        return X[:, self._fits.columns] @ self._values.T + self.intercept

    def _label(self, positions: Array) -> list[Hashable]:
        return [int(j) if self.names is None else self.names[j] for j in positions]
