"""The law of the predictors, and its Gaussian forms."""

import numbers
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import scipy.linalg
import scipy.stats
from numpy.random import Generator

from ..compiled import strict_kernel
from ..table import Array, check_covariance, check_number

Sampler: TypeAlias = Callable[[int, Generator], Array]


class Design(ABC):
    """The law of one row of X.

    To add a design, subclass this and write `sample`. Write `covariance` too unless the columns
    are uncorrelated with unit variance, and set `mean` unless it is zero. A `Scenario` checks
    both against a sample.

    Examples
    --------
    >>> class Rademacher(Design):
    ...     def sample(self, n, p, rng):
    ...         return rng.choice([-1.0, 1.0], (n, p))
    """

    @abstractmethod
    def sample(self, n: int, p: int, rng: Generator) -> Array:
        """Draw n independent rows of p predictors."""

    def covariance(self, rows: Array, columns: Array) -> Array:
        """Return the block of Σ at the given row and column indices."""
        return np.equal.outer(rows, columns).astype(float)

    def multiply(self, vector: Array) -> Array:
        """Return Σ times a vector of length p."""
        if type(self).covariance is Design.covariance:
            return vector.astype(float)
        rows, product = np.arange(len(vector)), np.zeros(len(vector))
        for j in np.flatnonzero(vector):
            product += vector[j] * self.covariance(rows, np.array([j]))[:, 0]
        return product

    def index_law(self, p: int) -> Any:
        """Return the scipy law of any index of unit variance, or None if it depends on β."""
        return None

    def adapt(self, signs: Array) -> "Design":
        """Return the design to use with coefficients of these signs, or refuse them."""
        return self

    def varying(self, p: int) -> Array:
        """Tell which columns are not constant, and so may be in the support."""
        return np.ones(p, dtype=bool)

    @property
    def mean(self) -> Any:
        """The mean of every column, or an array with that of each."""
        return 0.0

    @property
    def parameters(self) -> dict[str, float]:
        """The design's public numbers, such as ``rho``, which become columns of a study's table."""
        return {
            name: float(value)
            for name, value in vars(self).items()
            if name[0] != "_" and isinstance(value, numbers.Real) and not isinstance(value, bool)
        }

    @property
    def name(self) -> str:
        """The label in tables and plots."""
        return type(self).__name__.lower()


def is_built_in(design: Design) -> bool:
    """Tell whether a design is this package's own, so that what it states can be relied on."""
    return type(design).__module__.startswith("simsupport.")


class GaussianDesign(Design):
    """A centred Gaussian design, which the reduced sampler can serve."""

    @abstractmethod
    def given(self, p: int, support: Array) -> Sampler:
        """Return a sampler of rows conditioned to be zero on the sorted ``support``."""

    def sample(self, n: int, p: int, rng: Generator) -> Array:
        """Draw n independent rows of p predictors."""
        return self.given(p, np.arange(0))(n, rng)

    def index_law(self, p: int) -> Any:
        """Return the standard normal law."""
        return scipy.stats.norm


@dataclass(frozen=True)
class Toeplitz(GaussianDesign):
    """Gaussian predictors with covariance ``rho ** |k - j|``; no p×p matrix is ever formed.

    Parameters
    ----------
    rho : float, default 0.5
        The correlation of neighbouring columns. The default is the paper's.
    """

    rho: float = 0.5

    def __post_init__(self) -> None:
        check_number(self.rho, "rho", -1, 1)

    def sample(self, n: int, p: int, rng: Generator) -> Array:
        """Draw n independent rows of p predictors."""
        spread = np.full(p, np.sqrt(1 - float(self.rho) ** 2))
        spread[0] = 1.0
        return _markov_chains(rng, np.full(p, float(self.rho)), spread, np.empty((n, p)))

    def given(self, p: int, support: Array) -> Sampler:
        """Sample the Markov chain tied to zero at each column of ``support``."""
        ahead = np.append(support, np.inf)[np.searchsorted(support, np.arange(p))] - np.arange(p)
        square = float(self.rho) ** 2
        free = 1 - square**ahead  # the variance left by the next tied column
        shrink = free / (1 - square * (1 - free))
        carry, spread = self.rho * shrink, np.sqrt((1 - square) * shrink)
        spread[0] = np.sqrt(free[0])
        return lambda n, rng: _markov_chains(rng, carry, spread, np.empty((n, p)))

    def covariance(self, rows: Array, columns: Array) -> Array:
        """Return the block of Σ at the given row and column indices."""
        return float(self.rho) ** np.abs(np.subtract.outer(rows, columns))

    def multiply(self, vector: Array) -> Array:
        """Return Σ times a vector, by solving with the tridiagonal Σ⁻¹."""
        square = float(self.rho) ** 2
        bands = np.outer([-self.rho, 1 + square, -self.rho], np.ones(len(vector)))
        bands[1, 0] -= square
        bands[1, -1] -= square
        return (1 - square) * scipy.linalg.solve_banded((1, 1), bands, vector)

    @property
    def name(self) -> str:
        """The label in tables and plots."""
        return "toeplitz" if self.rho == 0.5 else f"toeplitz({self.rho:g})"


class Identity(Toeplitz):
    """Independent standard normal predictors."""

    def __init__(self) -> None:
        super().__init__(0.0)

    def __repr__(self) -> str:
        return "Identity()"

    @property
    def name(self) -> str:
        """The label in tables and plots."""
        return "identity"


class Covariance(GaussianDesign):
    """Gaussian predictors with a given covariance.

    Parameters
    ----------
    matrix : array-like of shape (p, p)
        A symmetric, positive definite matrix.
    """

    def __init__(self, matrix: Any) -> None:
        matrix = check_covariance(matrix, "The covariance")
        self.matrix = (matrix + matrix.T) / 2
        try:
            self._root = scipy.linalg.cholesky(self.matrix)
        except np.linalg.LinAlgError as error:
            raise ValueError(f"The covariance must be positive definite: {error}.") from None

    def __repr__(self) -> str:
        return f"Covariance({len(self.matrix)}×{len(self.matrix)})"

    def given(self, p: int, support: Array) -> Sampler:
        """Sample rows less their regression on the columns of ``support``."""
        root = self._root
        if len(support):
            basis = np.linalg.qr(root[:, support])[0]
            root = root - basis @ (basis.T @ root)
            root[:, support] = 0.0
        return lambda n, rng: rng.standard_normal((n, p)) @ root

    def covariance(self, rows: Array, columns: Array) -> Array:
        """Return the block of Σ at the given row and column indices."""
        return self.matrix[np.ix_(rows, columns)]

    def multiply(self, vector: Array) -> Array:
        """Return Σ times a vector."""
        return self.matrix @ vector

    def adapt(self, signs: Array) -> Design:
        """Refuse a scenario of another dimension."""
        if len(signs) != len(self.matrix):
            raise ValueError(f"p is {len(signs)} but the design is {self!r}.")
        return self


class Representable(GaussianDesign):
    """Independent normal predictors, except for one null column that imitates the signal.

    The first column outside the support is ``strength * signs' X_S / s`` plus the noise that
    gives it unit variance. The irrepresentable condition fails once ``strength`` reaches 1.

    Parameters
    ----------
    strength : float, default 2
        The value of ``|Σ_kS Σ_SS⁻¹ signs|``. It must be below √s.
    """

    def __init__(self, strength: float = 2.0) -> None:
        self.strength = check_number(strength, "strength")
        self._column, self._loadings = 0, np.zeros(0)

    def __repr__(self) -> str:
        return f"Representable(strength={self.strength:g})"

    def adapt(self, signs: Array) -> Design:
        """Return the design whose null column imitates these signs."""
        s = np.count_nonzero(signs)
        if not self.strength**2 < s < len(signs):
            raise ValueError(f"{self!r} needs {self.strength**2:g} < s < p, but s is {s}.")
        design = Representable(self.strength)
        design._column, design._loadings = int(np.argmin(signs != 0)), self.strength * signs / s
        return design

    def given(self, p: int, support: Array) -> Sampler:
        """Sample rows that are zero on ``support``, which must not hold the null column."""
        if len(self._loadings) != p:
            raise ValueError("Representable depends on the support: use it through a Scenario.")
        independent = Identity().given(p, support)
        own = np.sqrt(1 - self._loadings @ self._loadings)

        def sampler(n: int, rng: Generator) -> Array:
            X = independent(n, rng)
            X[:, self._column] = own * X[:, self._column] + X @ self._loadings
            return X

        return sampler

    def covariance(self, rows: Array, columns: Array) -> Array:
        """Return the block of Σ at the given row and column indices."""
        return (
            super().covariance(rows, columns)
            + np.outer(np.equal(rows, self._column), self._loadings[columns])
            + np.outer(self._loadings[rows], np.equal(columns, self._column))
        )

    def multiply(self, vector: Array) -> Array:
        """Return Σ times a vector."""
        product = vector + vector[self._column] * self._loadings
        product[self._column] += self._loadings @ vector
        return product

    @property
    def name(self) -> str:
        """The label in tables and plots."""
        return f"representable({self.strength:g})"


@strict_kernel
def _markov_chains(rng: Generator, carry: Array, spread: Array, X: Array) -> Array:
    """Fill each row with x[k] = carry[k] x[k-1] + spread[k] ε[k]."""
    for i in range(X.shape[0]):
        x = 0.0
        for k in range(X.shape[1]):
            x = carry[k] * x + spread[k] * rng.standard_normal()
            X[i, k] = x
    return X
