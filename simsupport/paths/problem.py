"""What a path needs from a loss: the standardised problem, and its solutions on some columns."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from ..table import Array
from ..table.columns import Columns
from .glmnet import fortran
from .stopping import NEVER, Rule

_STRIDE = 4  # lambdas that share one of the Fortran's solutions in the draft


class ConvergenceError(RuntimeError):
    """The solver could not meet the KKT conditions at the lambda in ``args[0]``."""

    def __str__(self) -> str:
        if self.args[0] == 0:
            return (
                "The columns without a penalty (a penalty_factor or a lambda of 0) cannot be "
                "fitted: they are almost collinear, or they separate the classes."
            )
        return (
            f"The solver did not converge at lambda = {self.args[0]:.6g}: the columns in use are "
            "almost collinear, or they separate the classes. Stop at a larger lambda."
        )


class Fits(NamedTuple):
    """Solutions on Z's scale: at ``lambdas[i]``, the fit ``offset[i] + Z[:, columns] beta[i]``."""

    lambdas: Array
    columns: Array
    beta: Array
    offset: Array
    dev_ratio: Array

    @property
    def df(self) -> Array:
        """The number of active variables at each lambda."""
        return (self.beta != 0).sum(axis=1)

    def rows(self, which: Array | slice) -> "Fits":
        """Keep some of the lambdas."""
        lambdas, columns, beta, offset, dev_ratio = self
        return Fits(lambdas[which], columns, beta[which], offset[which], dev_ratio[which])

    def interpolate(self, lambdas: Array) -> "Fits":
        """Return straight lines between these solutions, held level beyond the ends."""
        position = np.interp(-lambdas, -self.lambdas, np.arange(len(self.lambdas)))
        left, right = self.rows(position.astype(int)), self.rows(np.ceil(position).astype(int))
        beta, offset, dev_ratio = (
            (a.T + (b - a).T * (position % 1)).T for a, b in zip(left[2:], right[2:], strict=True)
        )
        return Fits(lambdas, self.columns, np.ascontiguousarray(beta), offset, dev_ratio)

    def on(self, columns: Array) -> Array:
        """Return beta on another sorted set of columns, which must hold every support."""
        used = self.beta.any(axis=0)
        beta = np.zeros((len(self.lambdas), len(columns)))
        beta[:, np.searchsorted(columns, self.columns[used])] = self.beta[:, used]
        return beta

    @staticmethod
    def join(parts: list["Fits"]) -> "Fits":
        """Stack solutions, keeping only the columns that they use."""
        used = np.unique(np.concatenate([part.columns[part.beta.any(axis=0)] for part in parts]))
        fields = [(part.lambdas, part.on(used), part.offset, part.dev_ratio) for part in parts]
        lambdas, beta, offset, dev_ratio = map(np.concatenate, zip(*fields, strict=True))
        return Fits(lambdas, used, beta, offset, dev_ratio)


class Problem(ABC):
    """Minimise ``loss(y, offset + Z beta) + lambda * penalty @ abs(beta)``.

    Z always has unit columns. Without standardisation their scales move into ``penalty``.

    Parameters
    ----------
    columns : Columns
        The design; it is centred exactly when there is an intercept.
    y : ndarray of shape (n,)
        The outcome.
    factors : ndarray of shape (p,)
        Penalty factors with mean one.
    standardize : bool
        Whether the penalty weighs each coefficient by its column's standard deviation.
    """

    family: ClassVar[str]
    title: str
    continuous: ClassVar[bool] = True  # whether the solution is continuous in lambda
    widest: ClassVar[tuple[float, int]]  # (a, b): working sets pay beyond a * n + b columns

    def __init__(self, columns: Columns, y: Array, factors: Array, standardize: bool) -> None:
        self.columns, self.y, self.factors = columns, y.copy(), factors
        self.unit = np.where(columns.usable, columns.sd if standardize else 1, 1) / columns.scale
        self.penalty = factors * self.unit
        self.penalised = columns.usable & (factors > 0)
        origin = y[columns.weights.argmax()]  # so that a constant y has exactly its own mean
        self.y_mean = columns.center * float(origin + columns.weights @ (y - origin))
        self.y_var = float(columns.weights @ (y - self.y_mean) ** 2)
        self.correlation = columns.correlate(y - self.y_mean)

    @staticmethod
    @abstractmethod
    def mean(link: Array) -> Array:
        """Return the expected outcome, given the linear predictor."""

    @staticmethod
    @abstractmethod
    def loss(y: Array, link: Array) -> Array:
        """Return the prediction error that cross-validation averages."""

    @abstractmethod
    def intercept_only(self) -> float:
        """Return the offset of the model with no variables."""

    @abstractmethod
    def run_fortran(
        self, part: Columns, grid: Array | fortran.Grid, settings: fortran.Settings
    ) -> fortran.Run:
        """Run glmnet on a subset of the columns."""

    @abstractmethod
    def finish(self, part: Columns, lambdas: Array, guess: Fits, start: Fits, rule: Rule) -> Fits:
        """Make the Fortran's solutions exact; ``guess`` is empty if it gave none."""

    def suits_fortran(self) -> bool:
        """Return whether the Fortran accepts this outcome."""
        return True

    def solve(self, part: Columns, lambdas: Array, start: Fits, rule: Rule) -> Fits:
        """Solve exactly on a subset of the columns, from the solution at a larger lambda.

        ``rule`` allows an early return, with fewer lambdas.
        """
        return self.finish(part, lambdas, self._draft(part, lambdas, start, rule), start, rule)

    def _draft(self, part: Columns, lambdas: Array, start: Fits, rule: Rule) -> Fits:
        """Run the Fortran loosely on a thinned grid, and interpolate its path as R does."""
        if not self.penalty[part.index].any() or not self.suits_fortran():
            return Fits(lambdas[:0], part.index, np.zeros((0, part.p)), lambdas[:0], lambdas[:0])
        thinned = lambdas[::-_STRIDE][::-1]
        grid: Array | fortran.Grid = thinned
        if own := rule.first < 5 and start is self.null[0]:  # on its own grid it stops early too
            grid = fortran.Grid(len(thinned) + 1, lambdas[-1] / self.lambda_max, rule.max_df)
        run = self.run_fortran(part, grid, fortran.Settings(1e-4, 4 * len(thinned) + 10, False))
        beta = np.zeros((len(run.beta), part.p))
        beta[:, run.columns] = run.beta
        solved = Fits(run.lambdas, part.index, beta, run.offset, run.dev_ratio)
        solved.lambdas[:own] = self.lambda_max
        return solved.interpolate(lambdas) if len(beta) else solved

    def gradients(self, part: Columns, fits: Fits) -> Array:
        """Return all columns' correlations with the residuals of fits on ``part``, in rows."""
        link = part.combine(fits.beta.T) + fits.offset
        return self.columns.correlate(self.y[:, None] - self.mean(link)).T

    @cached_property
    def null(self) -> tuple[Fits, Array]:
        """The fit of the unpenalised columns alone, labelled with lambda_max, and its gradient."""
        free = np.flatnonzero(self.columns.usable & ~self.penalised)
        zero, gradient = np.zeros(1), self.correlation
        fit = Fits(zero, free, np.zeros((1, len(free))), zero + self.intercept_only(), zero)
        if self.y_var > 0 and (len(free) or not self.columns.center):
            part = self.columns.subset(free)
            fit = self.solve(part, zero, fit, NEVER) if len(free) else fit
            gradient = self.gradients(part, fit)[0]
        real = self.penalised & (np.abs(gradient) > 1e-14 * np.sqrt(self.y_var))
        lambda_max = (np.abs(gradient[real]) / self.penalty[real]).max(initial=0)
        return fit._replace(lambdas=zero + lambda_max), gradient

    @property
    def lambda_max(self) -> float:
        """The smallest lambda at which no penalised variable is active."""
        return float(self.null[0].lambdas[0])

    def require_unchanged(self) -> None:
        """Refuse to solve again if the caller has since written to X, which is not copied."""
        columns, scale = self.columns, np.sqrt(self.y_var)
        means = columns.usable * (columns.mean - columns.shift) / columns.scale
        drift = columns.correlate(self.y - self.y_mean + scale) - self.correlation - scale * means
        if not np.abs(drift).max() <= 1e-10 * scale:
            raise ValueError("X has been modified since this path was fitted; fit it again.")
