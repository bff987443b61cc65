"""A single index model with its design: everything needed to draw data and score a method."""

import copy
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import scipy.stats
from numpy.random import Generator

from ..table import Array, check_count, check_number, require_memory
from .audit import audit_design
from .coefficients import check_coefficients, check_sparsity, papers_coefficients, share_out
from .designs import Design, Identity, is_built_in
from .outcomes import Link, Noise, check_link, check_outcome, evaluate
from .quadrature import rule
from .randomness import borrowed, generator, reseed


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
    beta : array-like of shape (p,) or (p, k), or function, optional
        Coefficients, at any scale. The default is the paper's: the first s are equal in size,
        and the first is negative. Several indices share these s out in consecutive runs.
        `RandomSupport`, or any function of ``(p, s, rng)``, gives a new β in each replicate.
    binary : bool, default False
        Observe only whether link + noise is positive, as 0 or 1. With the linear link this is
        logistic regression, or probit regression if ``noise=1``.
    name : str, optional
        The label of the link in tables and plots.
    outcome : function, optional
        y = outcome(index, noise), in place of a link and added noise.
    indices : int, optional
        The number k of indices that ``outcome`` takes, as an (n, k) array if there are several.
        The default is the number of columns of ``beta``, or 1.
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
        outcome: Callable[[Array, Array], Array] | None = None,
        indices: int | None = None,
    ) -> None:
        self.p = check_count(p, "p")
        require_memory(64 * self.p, f"A scenario with p = {self.p:,}")
        if not isinstance(design, Design):
            raise ValueError(
                "design must be a Design such as Toeplitz(0.5), Covariance(matrix) or, for real "
                f"predictors, Rows(X); not {reprlib.repr(design)}."
            )
        self.design, self.binary, self.outcome = design, bool(binary), outcome
        self.noise = Noise((scipy.stats.logistic if binary else 1.0) if noise is None else noise)
        self.links: tuple[Link, ...] = ()
        if outcome is None:
            self.links = tuple(map(check_link, link if isinstance(link, list | tuple) else [link]))
            self.indices = len(self.links)
            if not self.links or (binary and self.indices > 1):
                raise ValueError("A scenario needs a link, and a binary outcome takes only one.")
            if indices not in (None, self.indices):
                raise ValueError(f"indices is {indices}: give as many links, or an outcome.")
        elif link != "sine":
            raise ValueError("Give either a link or an outcome.")
        else:
            columns = np.shape(beta)[1] if np.ndim(beta) == 2 else 1
            self.indices = check_count(columns if indices is None else indices, "indices")
            check_outcome(outcome, self.indices, self.noise)
        self.name = self._default_name() if name is None else str(name)

        self._draw_beta = beta if callable(beta) else None
        if beta is None or callable(beta):
            self.s = check_sparsity(self.p, s, self.indices)
        if callable(beta):
            if self.s > (varying := design.varying(self.p).sum()):
                raise ValueError(f"s is {self.s} but only {varying} columns are not constant.")
            example = self._with_new_beta(generator(0))
            if not np.array_equal(example.beta, self._with_new_beta(generator(0)).beta):
                raise ValueError("beta uses a generator of its own. Draw from the rng it is given.")
        else:
            if beta is None:
                beta = share_out(papers_coefficients(self.p, self.s), self.indices)
            self._set_beta(check_coefficients(beta, self.p, s, self.indices))
            example = self
        if not is_built_in(design):
            audit_design(example)
        self._slopes = np.array([self._slope(f) for f in self.links] or example._outcome_slopes())
        if self.fixed:
            self._set_direction()

    def __repr__(self) -> str:
        return (
            f"Scenario(p={self.p}, s={self.s}, link={self.name!r}, design={self.design.name}, "
            f"noise={self.noise.name})"
        )

    @property
    def fixed(self) -> bool:
        """Whether β is the same in every replicate."""
        return self._draw_beta is None

    @property
    def beta(self) -> Array:
        """The coefficients, of shape (p,) or (p, k), with β'Σβ = 1 for each index."""
        self._require_fixed()
        return self._beta

    @property
    def support(self) -> Array:
        """The positions of the s columns that matter."""
        self._require_fixed()
        return self._support

    @property
    def parameters(self) -> dict[str, float]:
        """The design's numbers and the noise's standard deviation, which a study tabulates."""
        sd = self.noise.law.std() if self.noise.sd is None else self.noise.sd
        return self.design.parameters | {"noise_sd": float(sd) if np.isfinite(sd) else np.nan}

    @property
    def signs(self) -> Array:
        """The target, sign(c0 β), as -1, 0 and 1; sign(β) where c0 = 0."""
        return np.sign(self.direction).astype(int)

    @property
    def direction(self) -> Array:
        """The unit vector along c0 β, or Σ c_j β_j, which least squares estimates.

        A constant c that is zero is replaced by 1, so the support is always that of β.
        """
        self._require_fixed()
        return self._direction.copy()

    @property
    def oriented(self) -> bool:
        """Whether c0 ≠ 0, without which least squares cannot find the direction."""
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

    def gram(self, vectors: Array) -> Array:
        """Return V'ΣV, the covariance of XV, for V of shape (p, k)."""
        used = np.flatnonzero(vectors.any(axis=1))
        if len(used) > 100:
            return np.array([self.design.multiply(vector) for vector in vectors.T]) @ vectors
        return vectors[used].T @ self.design.covariance(used, used) @ vectors[used]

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
        return self._sample(n, generator(seed))[:2]

    def draw(self, n: int, seed: int = 0) -> "Draw":
        """Return the data set that `sample` gives, together with the truth behind it."""
        seed = check_count(seed, "seed", 0)
        return Draw(*self._sample(n, generator(seed)), seed)

    def realise(self, rng: Generator) -> "Scenario":
        """Return the scenario of one replicate, in which β is fixed; the stream is not advanced."""
        if self.fixed:
            return self
        scenario = self._with_new_beta(rng)
        scenario._set_direction()
        return scenario

    def sample_predictors(self, n: int, rng: Generator) -> Array:
        """Draw X alone."""
        require_memory(8 * n * self.p, f"X of shape {n:,}×{self.p:,}")
        if is_built_in(self.design):
            return self.design.sample(n, self.p, rng)
        with borrowed():
            reseed(int(copy.deepcopy(rng).integers(2**63)), 0)
            X = np.array(self.design.sample(n, self.p, rng), dtype=float)
        if X.shape != (n, self.p):
            raise ValueError(
                f"Design {self.design.name} gave shape {X.shape}, not {(n, self.p)}. "
                "A design must draw any number of rows; for a real table use Rows(X)."
            )
        return X

    def index(self, X: Array) -> Array:
        """Return the centred index of each row of X, with a column for each if there are more."""
        support, mean = self.support, np.asarray(self.design.mean)
        return (X[:, support] - (mean[support] if mean.ndim else mean)) @ self._beta[support]

    def signal(self, index: Array) -> Array:
        """Return the outcome without its noise, and before any thresholding.

        Noise that is not added is held at its median.
        """
        if self.outcome is not None:
            return self._outcome(index, lambda shape: np.full(shape, self.noise.law.median()))
        if self.indices == 1:
            return evaluate(self.links[0], index)
        return np.sum([evaluate(f, index[..., j]) for j, f in enumerate(self.links)], axis=0)

    def respond(self, index: Array, rng: Generator) -> Array:
        """Draw the outcome at the given values of the index."""
        if self.outcome is None:
            signal = self.signal(index)
            y = signal + self.noise.sample(signal.shape, rng)
        else:
            y = self._outcome(index, lambda shape: self.noise.sample(shape, rng))
        if not np.isfinite(y).all():
            raise ValueError(f"The link {self.name!r} gave a value that is not finite.")
        return (y > 0).astype(float) if self.binary else y

    def _sample(self, n: int, rng: Generator) -> tuple[Array, Array, "Scenario"]:
        scenario = self.realise(rng)
        X = scenario.sample_predictors(check_count(n, "n"), rng)
        return X, scenario.respond(scenario.index(X), rng), scenario

    def _with_new_beta(self, rng: Generator) -> "Scenario":
        assert self._draw_beta is not None
        own, columns = rng.spawn(1)[0], np.flatnonzero(self.design.varying(self.p))
        with borrowed():
            reseed(int(own.integers(2**63)), 0)
            drawn = share_out(self._draw_beta(len(columns), self.s, own), self.indices)
        weights = np.zeros((self.p, self.indices))
        weights[columns] = check_coefficients(drawn, len(columns), self.s, self.indices)
        scenario = copy.copy(self)
        scenario._draw_beta = None
        scenario._set_beta(weights)
        return scenario

    def _set_beta(self, weights: Array) -> None:
        self._support = np.flatnonzero(weights.any(axis=1))
        self.s = len(self._support)
        if len(constant := self._support[~self.design.varying(self.p)[self._support]]):
            raise ValueError(f"Column {constant[0]} is constant, so it cannot be in the support.")
        self.design = self.design.adapt(np.sign(weights.sum(axis=1)))
        if self.s:
            weights = weights / np.abs(weights).max(axis=0)
            active = weights[self._support]
            variance = np.sum(active * (self.covariance(self._support) @ active), axis=0)
            if np.any(variance <= 0):
                raise ValueError("The index X'beta is constant under this design.")
            weights /= np.sqrt(variance)
        weights.flags.writeable = False
        self._beta = weights[:, 0] if self.indices == 1 else weights

    def _set_direction(self) -> None:
        target = self.beta.reshape(self.p, -1) @ np.where(self._slopes == 0, 1.0, self._slopes)
        self._direction = target / (np.linalg.norm(target) or 1.0)

    def _require_fixed(self) -> None:
        if not self.fixed:
            raise ValueError(
                "This scenario has a new beta in each replicate. "
                "Ask one of them: scenario.draw(n, seed).beta, .signs or .scenario."
            )

    def _outcome(self, index: Array, noise: Callable[[tuple[int, ...]], Array]) -> Array:
        """Call the user's outcome on a flat copy of an index of any shape."""
        assert self.outcome is not None
        shape = index.shape[:-1] if self.indices > 1 else index.shape
        flat = index.reshape(-1, self.indices).copy() if self.indices > 1 else index.flatten()
        return np.asarray(self.outcome(flat, noise(shape).ravel()), dtype=float).reshape(shape)

    def _outcome_slopes(self) -> Array:
        """Regress y on normal indices, in pairs z and -z that share their noise."""
        covariance = self.gram(self.beta.reshape(self.p, -1))
        z = generator(0).multivariate_normal(np.zeros(self.indices), covariance, 20_000)
        up, down = (self.respond(index.squeeze(), generator(1)) for index in (z, -z))
        terms = z @ np.linalg.pinv(covariance) * (up - down)[:, None] / 2
        slopes = terms.mean(axis=0)
        return slopes * (np.abs(slopes) > 4 * scipy.stats.sem(terms))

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
        names = (getattr(f, "__name__", type(f).__name__) for f in self.links or [self.outcome])
        return ("binary " if self.binary else "") + " + ".join(names).replace("<lambda>", "custom")


@dataclass(frozen=True, eq=False)
class Draw:
    """One data set and the truth behind it, as a metric receives it.

    Attributes
    ----------
    X, y : ndarray
        The data.
    scenario : Scenario
        The model, with this replicate's β: ``scenario.sample(m, rng)`` gives test data.
    seed : int
        The seed with which the original scenario's `draw` gives this data set.
    """

    X: Array
    y: Array
    scenario: Scenario
    seed: int

    @property
    def beta(self) -> Array:
        """The true coefficients."""
        return self.scenario.beta

    @property
    def signs(self) -> Array:
        """The true signed support."""
        return self.scenario.signs

    @property
    def support(self) -> Array:
        """The positions of the columns that matter."""
        return self.scenario.support

    @cached_property
    def rng(self) -> Generator:
        """A generator that is independent of the data, and starts alike for every method."""
        return np.random.default_rng([self.seed, 2])
