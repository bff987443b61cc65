"""A single index model with its design: everything needed to draw data and score a method."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.stats
from numpy.random import Generator

from ..table import Array, check_count, check_matrix, check_number, check_vector, require_memory
from .designs import Design, Identity
from .outcomes import Link, Noise, check_link, evaluate
from .quadrature import rule


class Scenario:
    """The model y = link(X'β) + noise, with the index X'β scaled to unit variance.

    Parameters
    ----------
    p : int
        Number of predictors.
    s : int, optional
        Number of non-zero coefficients: by default those of ``beta``, or else √p, rounded.
    link : str, function, or list of these, default "sine"
        "sine" is z + sin z, the paper's (4.1); "arctan" is 2 arctan z (4.2); "cubic" is z³ (4.3);
        "sinh" is sinh z (4.4); "linear" is z. A function maps a vector of index values to a
        vector. A list of k links gives the additive model Σ link_j(X'β_j) + noise.
    design : Design, default Identity()
        The law of the predictors.
    noise : float or frozen scipy.stats distribution, optional
        A number is the standard deviation of Gaussian noise. The default is standard normal,
        or standard logistic for a binary outcome.
    beta : array-like of shape (p,), or (p, k) for k links, optional
        Coefficients, at any scale. The default is the paper's: the first s are equal in size,
        and the first is negative. Several links share these s out in consecutive runs.
    binary : bool, default False
        Observe only whether link + noise is positive, as 0 or 1. With the linear link this is
        logistic regression, or probit regression if ``noise=1``.
    name : str, optional
        The label of the link in tables and plots.

    Attributes
    ----------
    beta : ndarray of shape (p,) or (p, k)
        The coefficients, with β'Σβ = 1 for each index.
    support : ndarray of shape (s,)
        The columns that matter.
    """

    def __init__(
        self,
        p: int,
        s: int | None = None,
        link: str | Link | Sequence[str | Link] = "sine",
        design: Design = Identity(),  # noqa: B008 (frozen)
        noise: Any = None,
        beta: Any = None,
        *,
        binary: bool = False,
        name: str | None = None,
    ) -> None:
        self.p = check_count(p, "p")
        require_memory(64 * self.p, f"A scenario with p = {self.p:,}")
        if not isinstance(design, Design):
            raise ValueError(f"design must be a Design such as Toeplitz(0.5), not {design!r}.")
        self.links = tuple(map(check_link, link if isinstance(link, list | tuple) else [link]))
        if not self.links or (binary and len(self.links) > 1):
            raise ValueError("A scenario needs a link, and a binary outcome takes only one.")
        self.binary = bool(binary)
        self.noise = Noise((scipy.stats.logistic if binary else 1.0) if noise is None else noise)
        self.name = self._default_name() if name is None else str(name)

        weights = _coefficients(self.p, s, beta, len(self.links))
        self.support = np.flatnonzero(weights.any(axis=1))
        self.s = len(self.support)
        self.design = design.adapt(np.sign(weights.sum(axis=1)))
        if self.s:
            weights = weights / np.abs(weights).max(axis=0)
            active = weights[self.support]
            variance = np.sum(active * (self.covariance(self.support) @ active), axis=0)
            if np.any(variance <= 0):
                raise ValueError("The index X'beta is constant under this design.")
            weights /= np.sqrt(variance)
        weights.flags.writeable = False
        self.beta = weights[:, 0] if len(self.links) == 1 else weights
        self._slopes = np.array([self._slope(link) for link in self.links])

    def __repr__(self) -> str:
        return (
            f"Scenario(p={self.p}, s={self.s}, link={self.name!r}, design={self.design.name}, "
            f"noise={self.noise.name})"
        )

    @property
    def signs(self) -> Array:
        """The target, sign(c0 β), as -1, 0 and 1; sign(β) where c0 = 0."""
        return np.sign(self.direction).astype(int)

    @property
    def direction(self) -> Array:
        """The unit vector along c0 β, or Σ c_j β_j, which least squares estimates.

        A constant c that is zero is replaced by 1, so the support is always that of β.
        """
        target = self.beta.reshape(self.p, -1) @ np.where(self._slopes == 0, 1.0, self._slopes)
        return target / (np.linalg.norm(target) or 1.0)

    @property
    def oriented(self) -> bool:
        """Whether c0 ≠ 0, without which ``signs`` and ``-signs`` are equally right."""
        return bool(self._slopes.any())

    def sample_size(self, n_ps: float) -> int:
        """Return the n nearest to the rescaled sample size n_ps = n / (s log(p − s))."""
        if np.isnan(unit := self.unit):
            raise ValueError(
                f"n_ps = n / (s log(p - s)) is undefined for p = {self.p}, s = {self.s}. Give n."
            )
        return max(1, round(check_number(n_ps, "n_ps", 0, 1e15) * unit))

    @property
    def unit(self) -> float:
        """The sample size at which n_ps is 1, or NaN if there is none."""
        return float(self.s * np.log(self.p - self.s)) if 0 < self.s < self.p - 1 else np.nan

    def covariance(self, rows: Any = None, columns: Any = None) -> Array:
        """Return a block of Σ.

        Parameters
        ----------
        rows, columns : indices, mask or slice, optional
            The default is every row, and the same columns as rows.
        """
        every = np.arange(self.p)
        rows = every if rows is None else np.atleast_1d(every[rows])
        columns = rows if columns is None else np.atleast_1d(every[columns])
        require_memory(
            24 * len(rows) * len(columns), f"A {len(rows):,}×{len(columns):,} block of Σ"
        )
        return self.design.covariance(rows, columns)

    def sample(self, n: int, seed: int | Generator | None = 0) -> tuple[Array, Array]:
        """Draw a data set.

        Parameters
        ----------
        n : int
            Number of rows.
        seed : int, numpy Generator or None, default 0
            Scenarios with the same design and p get the same X from the same seed.

        Returns
        -------
        X : ndarray of shape (n, p)
        y : ndarray of shape (n,)
        """
        rng = generator(seed)
        X = self.sample_predictors(check_count(n, "n"), rng)
        return X, self.respond(self.index(X), rng)

    def sample_predictors(self, n: int, rng: Generator) -> Array:
        """Draw X alone."""
        require_memory(8 * n * self.p, f"X of shape {n:,}×{self.p:,}")
        X = np.asarray(self.design.sample(n, self.p, rng), dtype=float)
        if X.shape != (n, self.p):
            raise ValueError(f"Design {self.design.name} gave shape {X.shape}, not {(n, self.p)}.")
        return X

    def index(self, X: Array) -> Array:
        """Return the centred index of each row of X, with a column per link if there are more."""
        return (X[:, self.support] - self.design.mean) @ self.beta[self.support]

    def signal(self, index: Array) -> Array:
        """Return the outcome without its noise, and before any thresholding."""
        if len(self.links) == 1:
            return evaluate(self.links[0], index)
        return np.sum([evaluate(f, index[..., j]) for j, f in enumerate(self.links)], axis=0)

    def respond(self, index: Array, rng: Generator) -> Array:
        """Draw the outcome at the given values of the index."""
        signal = self.signal(index)
        y = signal + self.noise.sample(signal.shape, rng)
        if not np.isfinite(y).all():
            raise ValueError(f"The link {self.name!r} gave a value that is not finite.")
        return (y > 0).astype(float) if self.binary else y

    def _slope(self, link: Link) -> float:
        """Return c0 for one link; an index of unknown law is taken as normal."""

        def mean(z: Array) -> Array:
            signal = np.nan_to_num(evaluate(link, z), posinf=1e100, neginf=-1e100)
            return self.noise.law.sf(-signal) if self.binary else signal.clip(-1e100, 1e100)

        z, weights, _ = rule(self.design.index_law(self.p) or scipy.stats.norm, mean)
        with np.errstate(all="ignore"):
            terms = weights * z * mean(z)
        return float(terms.sum()) if abs(terms.sum()) > 1e-9 * np.abs(terms).sum() else 0.0

    def _default_name(self) -> str:
        names = (getattr(link, "__name__", type(link).__name__) for link in self.links)
        return ("binary " if self.binary else "") + " + ".join(names).replace("<lambda>", "custom")


def generator(seed: int | Generator | None) -> Generator:
    """Return a generator on SFC64, numpy's fastest bit generator, or the one given."""
    if isinstance(seed, Generator):
        return seed
    return Generator(np.random.SFC64(None if seed is None else check_count(seed, "seed", 0)))


def _coefficients(p: int, s: int | None, beta: Any, k: int) -> Array:
    """Return unscaled coefficients of shape (p, k)."""
    if beta is None:
        s = round(p**0.5) if s is None else check_count(s, "s", 0)
        if s > p or 0 < s < k:
            raise ValueError(f"s must be between the number of links, {k}, and p = {p}, not {s}.")
        weights = np.zeros((p, k))
        weights[np.arange(s), np.arange(s) * k // max(s, 1)] = 1.0
        weights[0, 0] = -1.0 if s else 0.0
        return weights
    weights = (
        check_vector(beta, "beta")[:, None]
        if k == 1
        else check_matrix(beta, "beta", sparse=False)[0]
    )
    if weights.shape != (p, k):
        raise ValueError(
            f"beta must have shape {(p,) if k == 1 else (p, k)}, not {np.shape(beta)}."
        )
    if weights.any() and not weights.any(axis=0).all():
        raise ValueError("beta has a column of zeros: every link needs an index.")
    if s is not None and s != (found := np.count_nonzero(weights.any(axis=1))):
        raise ValueError(f"s is {s} but beta has {found} non-zero coefficients.")
    return weights.copy()
