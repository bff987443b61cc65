"""How the outcome depends on the index: links and noise."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
import scipy.stats
from numpy.random import Generator

from ..compiled import strict_kernel
from ..table import Array, check_choice, check_number

Link: TypeAlias = Callable[[Array], Array]

_SINE_SERIES = tuple((-1) ** k / math.factorial(2 * k + 1) for k in range(10, -1, -1))


def sine(z: Array) -> Array:
    """Return the mean of model (4.1)."""
    return _add_sine(np.asarray(z, dtype=float).flatten()).reshape(np.shape(z))


def arctan(z: Array) -> Array:
    """Return the mean of model (4.2)."""
    return 2 * np.arctan(z)


def cubic(z: Array) -> Array:
    """Return the mean of model (4.3)."""
    return z * z * z


def sinh(z: Array) -> Array:
    """Return the mean of model (4.4)."""
    return np.sinh(z)


def linear(z: Array) -> Array:
    """Return the index itself."""
    return z


LINKS: dict[str, Link] = {link.__name__: link for link in (sine, arctan, cubic, sinh, linear)}


def check_link(link: Any) -> Link:
    """Return the named link, or a user's function once it has mapped a vector to a vector."""
    if not callable(link):
        return LINKS[check_choice(link, "A link that is not a function", LINKS)]
    rule = "A link must map an array of index values to as many finite numbers"
    _probe(link, rule, np.linspace(-3, 3, 64))
    return link


def check_outcome(outcome: Any, indices: int, noise: "Noise") -> None:
    """Refuse what does not map values of the index and the noise to outcomes."""
    rule = "outcome must map an array of index values and one of noise to as many finite numbers"
    index = np.linspace(-3, 3, 64 * indices).reshape((64, indices) if indices > 1 else 64)
    _probe(outcome, rule, index, noise.sample((64,), np.random.default_rng(0)))


def _probe(function: Any, rule: str, *arrays: Array) -> None:
    way = "Noise that is not added goes in Scenario(outcome=f), with f(index, noise)."
    try:
        with np.errstate(all="ignore"):
            values, again = (np.array(function(*map(np.copy, arrays)), float) for _ in range(2))
    except (TypeError, ValueError, IndexError) as error:
        raise ValueError(f"{rule}, but on an array it raised: {error}. {way}") from error
    if values.shape != (64,) or not np.isfinite(values).all():
        shown = np.array2string(values, precision=3, threshold=6)
        raise ValueError(f"{rule}, but on 64 values from -3 to 3 it gave {shown}.")
    if not np.allclose(values, again, rtol=1e-12, atol=0):
        raise ValueError(f"{rule}, the same each time, but it draws random numbers. {way}")


def evaluate(link: Link, z: Array) -> Array:
    """Apply a link to an array of any shape; a user's link gets a flat copy."""
    if link in LINKS.values():
        return link(z)
    return np.asarray(link(z.flatten()), dtype=float).reshape(z.shape)


class Noise:
    """Gaussian noise of a given standard deviation, or any law from `scipy.stats`."""

    def __init__(self, noise: Any) -> None:
        self.sd: float | None = None
        self._law = None
        if hasattr(noise, "rvs") and hasattr(noise, "ppf"):
            if getattr(noise, "numargs", 0):
                raise ValueError(f"noise needs its parameters: {noise.name}({noise.shapes}).")
            self._law = noise if hasattr(noise, "dist") else noise()
            if not np.isfinite(self._law.median()):
                raise ValueError(f"noise has invalid parameters: {self.name}.")
        elif callable(noise) or isinstance(noise, str):
            raise ValueError(
                "noise must be a standard deviation or a law such as scipy.stats.t(3), "
                f"not {noise!r}."
            )
        else:
            self.sd = check_number(noise, "noise", closed=True)

    @property
    def name(self) -> str:
        """The label in tables and plots."""
        if self._law is None:
            return f"normal({self.sd:g})"
        settings = [*map(str, self._law.args), *(f"{k}={v}" for k, v in self._law.kwds.items())]
        return f"{self._law.dist.name}({', '.join(settings)})"

    @property
    def law(self) -> Any:
        """The frozen scipy distribution; no noise is a point mass at zero."""
        if self._law is not None:
            return self._law
        return scipy.stats.norm(scale=self.sd) if self.sd else scipy.stats.randint(0, 1)

    def sample(self, shape: tuple[int, ...], rng: Generator) -> Array:
        """Draw independent values."""
        if self._law is not None:
            return self._law.rvs(size=shape, random_state=rng)
        return fill_normal(rng, np.empty(math.prod(shape)), self.sd).reshape(shape)


@strict_kernel
def fill_normal(rng: Generator, out: Array, sd: Any) -> Array:
    """Fill a vector with the values of ``rng.normal(0, sd)``, in a third of numpy's time."""
    for i in range(len(out)):
        out[i] = sd * rng.standard_normal()
    return out


@strict_kernel
def _add_sine(z: Array) -> Array:
    """Overwrite z with z + sin z, correct to rounding.

    The series vectorises, which ``np.sin`` does not: that call alone would double the cost of a
    reduced replicate.
    """
    for i in range(len(z)):
        turns = np.rint(z[i] * (1 / np.pi))
        r = min(max(z[i] - turns * np.pi, -2.0), 2.0)
        series = 0.0
        for coefficient in _SINE_SERIES:
            series = series * (r * r) + coefficient
        z[i] += (1 - 2 * abs(turns - 2 * np.rint(turns / 2))) * r * series
    return z
