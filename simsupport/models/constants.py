"""Population constants and population transforms of the outcome, by quadrature."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import ndtri

from ..table import Array, check_choice, check_vector
from .quadrature import Quadrature, rule
from .scenario import Scenario

TRANSFORMS = ("ecdf", "normal_scores", "best")


@dataclass(frozen=True)
class Constants:
    """Moments of the outcome Y, the index Z and the residual w = Y − c0 Z.

    A moment that does not exist is infinite.

    Attributes
    ----------
    c0 : float
        E[YZ], the factor by which least squares scales β.
    sigma2 : float
        σ² = E[Y²].
    xi2 : float
        ξ² = E[w²].
    eta : float
        η = Var(Y²).
    gamma : float
        γ = Var(YZ).
    theta2 : float
        θ² = Var(w²).
    w2z2 : float
        E[w²Z²], the variance of the estimate of c0.
    """

    c0: float
    sigma2: float
    xi2: float
    eta: float
    gamma: float
    theta2: float
    w2z2: float

    @property
    def ratio(self) -> float:
        """ξ²/c0², the noise-to-signal ratio that sets the sample size."""
        return self.xi2 / self.c0**2 if 0 < abs(self.c0) < np.inf else np.inf


def population_constants(scenario: Scenario, transform: Any = None) -> Constants:
    """Compute the constants of the paper's theorems for an outcome or a transform of it.

    Parameters
    ----------
    scenario : Scenario
        A single index model with a Gaussian, spherical or t design.
    transform : {"ecdf", "normal_scores", "best"} or function of y, optional
        Use g(Y) in place of Y. See `population_transform` for the names.

    Returns
    -------
    Constants
    """
    z, weights, z_tail = _index_rule(scenario, resolve_noise=transform is not None)
    with np.errstate(all="ignore"):
        y, chance, y_tail = _outcome_rule(scenario, scenario.signal(z))
        if transform is not None:
            y = _pointwise(scenario, transform, y)
        z, weights = z[:, None], weights[:, None] * chance

        def mean(values: Array, tail: Array = z_tail[:, None] | y_tail) -> float:
            terms = weights * values
            converged = np.abs(terms[tail]).sum() <= 1e-6 * np.abs(terms).sum() < np.inf
            return float(terms.sum()) if converged else np.inf

        # Noise is independent of Z, so its tails cannot make E[YZ] diverge.
        c0 = mean(y * z, z_tail)
        c0 *= abs(c0) > 1e-11 * np.sum(weights * np.abs(y * z)) or np.isinf(c0)
        w2 = (y - c0 * z) ** 2
        sigma2, xi2 = mean(y**2), mean(w2)
        eta, gamma = mean((y**2 - sigma2) ** 2), mean((y * z - c0) ** 2)
        return Constants(float(c0), sigma2, xi2, eta, gamma, mean((w2 - xi2) ** 2), mean(w2 * z**2))


@dataclass(frozen=True)
class PopulationTransform:
    """A transform tabulated against asinh((y − center) / width), and constant past the table."""

    table: CubicSpline
    center: float
    width: float

    def __call__(self, y: Any) -> Array:
        """Transform each value of y."""
        position = np.arcsinh((check_vector(y, "y") - self.center) / self.width)
        return self.table(position.clip(self.table.x[0], self.table.x[-1]))


def population_transform(scenario: Scenario, kind: str = "best") -> PopulationTransform:
    """Compute a transform of the outcome from the true law of the data.

    Parameters
    ----------
    scenario : Scenario
        A single index model with a Gaussian, spherical or t design, whose outcome is binary or
        has noise with a density.
    kind : {"best", "ecdf", "normal_scores"}, default "best"
        "best" is E[Z | Y], which has the least ξ²/c0² of all transforms. With F the distribution
        function of Y, taken halfway up any jump, "ecdf" is F − ½ and "normal_scores" is Φ⁻¹(F),
        centred.

    Returns
    -------
    function
        Maps a vector of outcomes to a vector.
    """
    check_choice(kind, "A named transform", TRANSFORMS)
    z, weights, _ = _index_rule(scenario, resolve_noise=True)
    z, weights = z[weights > 1e-20], weights[weights > 1e-20]
    with np.errstate(all="ignore"):
        signal = scenario.signal(z).clip(-1e100, 1e100)
    if scenario.binary:
        joint = _outcome_rule(scenario, signal).weights.T * weights
        mass = joint.sum(axis=1)
        best = joint @ z / np.maximum(mass, 1e-300)
        values = best if kind == "best" else _from_cdf(mass.cumsum() - mass / 2, kind)
        values -= mass @ values if kind == "normal_scores" else 0.0
        return PopulationTransform(CubicSpline(np.arcsinh([0.0, 1.0]), values), 0.0, 1.0)

    noise = scenario.noise.law
    if not hasattr(noise.dist, "pdf"):
        raise ValueError(f"{kind!r} needs noise with a density, not {scenario.noise.name}.")
    median = np.quantile(signal, 0.5, weights=weights, method="inverted_cdf")
    center, width = float(median + noise.median()), _width(noise)
    likely = signal[weights > 1e-16]
    ends = np.array([likely.min() + noise.ppf(1e-12), likely.max() + noise.isf(1e-12)])
    first, last = np.arcsinh((ends - center) / width)
    knots = np.linspace(first, last, 2001)
    gaps = (y[:, None] - signal for y in np.array_split(center + width * np.sinh(knots), 100))
    if kind == "best":
        values = np.concatenate([_posterior_mean(noise.logpdf(gap), z, weights) for gap in gaps])
    else:
        values = _from_cdf(np.concatenate([noise.cdf(gap) @ weights for gap in gaps]), kind)
    return PopulationTransform(CubicSpline(knots, values), center, width)


def _from_cdf(below: Array, kind: str) -> Array:
    return below - 0.5 if kind == "ecdf" else ndtri(below.clip(1e-14, 1 - 1e-14))


def _posterior_mean(log_density: Array, z: Array, weights: Array) -> Array:
    log_density = np.maximum(log_density, -1e300)  # an impossible y leaves the prior
    joint = weights * np.exp(log_density - log_density.max(axis=1, keepdims=True))
    return joint @ z / joint.sum(axis=1)


def _width(noise: Any) -> float:
    return float(noise.isf(0.25) - noise.ppf(0.25))


def _index_rule(scenario: Scenario, resolve_noise: bool) -> Quadrature:
    """Return a rule for Z, if asked so fine that the link moves little against the noise."""
    if not isinstance(scenario, Scenario):
        raise ValueError(f"scenario must be a Scenario, not {scenario!r}.")
    law = scenario.design.index_law(scenario.p)
    if law is None or len(scenario.links) != 1 or scenario.s == 0:
        raise ValueError(
            "Population constants need added noise and one index whose law is known, as under a "
            f"Gaussian, spherical or t design with s > 0; {scenario!r} is not such a model."
        )
    step = 3 * _width(scenario.noise.law) if resolve_noise or scenario.binary else 0.0
    return rule(law, scenario.signal, step or np.inf)


def _outcome_rule(scenario: Scenario, signal: Array) -> Quadrature:
    """Return a rule for Y given Z, with a row for each value of the signal."""
    noise = scenario.noise.law
    if scenario.binary:
        chance = np.column_stack([noise.cdf(-signal), noise.sf(-signal)])
        return Quadrature(np.tile([0.0, 1.0], (len(signal), 1)), chance, np.zeros(2, bool))
    nodes, weights, tail = rule(noise, np.positive)
    return Quadrature(signal[:, None] + nodes, weights, tail)


def _pointwise(scenario: Scenario, transform: Any, y: Array) -> Array:
    """Apply a transform to quadrature nodes, which are no sample and so cannot be ranked."""
    transform = getattr(transform, "population", transform)
    g: Callable[[Array], Any]
    g = transform if callable(transform) else population_transform(scenario, transform)
    flat = y.ravel().clip(-1e100, 1e100)
    values = np.asarray(g(flat.copy()), dtype=float)
    part = slice(len(flat) // 2 + 1, len(flat) // 2 + 100)
    if values.shape != flat.shape or not np.allclose(g(flat[part]), values[part]):
        raise ValueError(
            "transform must map each value of y to a number, whatever the other values are. "
            f"For the limit of a transform fitted to data, give one of {TRANSFORMS}."
        )
    return values.reshape(y.shape)
