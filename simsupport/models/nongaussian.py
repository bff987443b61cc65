"""Laws of the predictors beyond the paper's Gaussian ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.stats
from numpy.random import Generator

from ..table import Array, check_count, check_number
from .designs import Design, GaussianDesign, Identity


@dataclass(frozen=True)
class Spherical(Design):
    """Rows uniform on the sphere of radius √p, so that Σ = I."""

    def sample(self, n: int, p: int, rng: Generator) -> Array:
        """Draw n independent rows of p predictors."""
        X = Identity().sample(n, p, rng)
        X *= np.sqrt(p / np.einsum("ij,ij->i", X, X))[:, None]
        return X

    def index_law(self, p: int) -> Any:
        """Return the law of one coordinate, a beta law stretched over ±√p."""
        return scipy.stats.rdist(p - 1, scale=np.sqrt(p)) if p > 1 else None


@dataclass(frozen=True)
class MultivariateT(Design):
    """Multivariate t rows, scaled to have the covariance of a Gaussian design.

    Parameters
    ----------
    df : float, default 5
        Degrees of freedom, above 2.
    base : Gaussian design, default Identity()
        The design that supplies Σ.
    """

    df: float = 5.0
    base: Design = Identity()  # noqa: RUF009 (frozen)

    def __post_init__(self) -> None:
        check_number(self.df, "df", 2)
        if not isinstance(self.base, GaussianDesign):
            raise ValueError(f"base must be a Gaussian design, not {self.base!r}.")

    def sample(self, n: int, p: int, rng: Generator) -> Array:
        """Draw n independent rows of p predictors."""
        X = self.base.sample(n, p, rng)
        X *= np.sqrt((self.df - 2) / rng.chisquare(self.df, (n, 1)))
        return X

    def covariance(self, rows: Array, columns: Array) -> Array:
        """Return the block of Σ at the given row and column indices."""
        return self.base.covariance(rows, columns)

    def multiply(self, vector: Array) -> Array:
        """Return Σ times a vector."""
        return self.base.multiply(vector)

    def index_law(self, p: int) -> Any:
        """Return Student's law with unit variance."""
        return scipy.stats.t(self.df, scale=np.sqrt(1 - 2 / self.df))

    def adapt(self, signs: Array) -> Design:
        """Pass the signs on to the base design."""
        return MultivariateT(self.df, self.base.adapt(signs))

    @property
    def parameters(self) -> dict[str, float]:
        """The degrees of freedom, and the numbers of the base design."""
        return super().parameters | self.base.parameters

    @property
    def name(self) -> str:
        """The label in tables and plots."""
        return f"t({self.df:g}, {self.base.name})"


@dataclass(frozen=True)
class Genotypes(Design):
    """Allele counts 0, 1 and 2 in independent blocks of linked markers.

    Along each of two haplotypes a marker copies its neighbour with probability ``linkage`` and
    is otherwise drawn afresh, so markers d apart in one block have correlation ``linkage ** d``.

    Parameters
    ----------
    block : int, default 10
        Markers in a block.
    linkage : float, default 0.7
        The correlation of neighbouring markers.
    frequency : float, default 0.3
        The frequency of the counted allele.
    """

    block: int = 10
    linkage: float = 0.7
    frequency: float = 0.3

    def __post_init__(self) -> None:
        check_count(self.block, "block")
        check_number(self.linkage, "linkage", 0, 1, closed=True)
        check_number(self.frequency, "frequency", 0, 1)

    def sample(self, n: int, p: int, rng: Generator) -> Array:
        """Draw n independent rows of p predictors."""
        alleles = rng.random((2, n, p), dtype=np.float32) < self.frequency
        for place in range(1, min(self.block, p)):
            here = alleles[..., place :: self.block]
            before = alleles[..., place - 1 : -1 : self.block]
            np.copyto(here, before, where=rng.random(here.shape) < self.linkage)
        return alleles.sum(axis=0, dtype=float)

    def covariance(self, rows: Array, columns: Array) -> Array:
        """Return the block of Σ at the given row and column indices."""
        linked = np.equal.outer(rows // self.block, columns // self.block)
        correlation = linked * float(self.linkage) ** np.abs(np.subtract.outer(rows, columns))
        return self.mean * (1 - self.frequency) * correlation

    def multiply(self, vector: Array) -> Array:
        """Return Σ times a vector, a block at a time."""
        block = np.arange(min(self.block, len(vector)))
        blocks = np.pad(vector, (0, -len(vector) % len(block))).reshape(-1, len(block))
        return (blocks @ self.covariance(block, block)).ravel()[: len(vector)]

    @property
    def mean(self) -> float:
        """The mean of every column."""
        return 2 * self.frequency

    @property
    def name(self) -> str:
        """The label in tables and plots."""
        return f"genotypes({self.block}, {self.linkage:g}, {self.frequency:g})"
