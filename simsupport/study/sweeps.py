"""A grid of settings for a scenario or a method."""

import itertools
import math
import numbers
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Sweep:
    """Something to vary, and the values that each of its parameters takes."""

    subject: Any
    grid: dict[str, list[Any]]

    def settings(self) -> Iterator[dict[str, Any]]:
        """Yield every combination, with the last parameter varying fastest."""
        for values in itertools.product(*self.grid.values()):
            yield dict(zip(self.grid, values, strict=True))


def sweep(subject: Any, /, **grid: Any) -> Sweep:
    """Vary a method or a scenario over a grid; each parameter becomes a column of the results.

    Parameters
    ----------
    subject : method, or function that returns a Scenario
        Among the methods of `compare`, a function gets the values as keyword arguments, an
        estimator through ``set_params`` and an `Oracle` through ``using``. Among its scenarios,
        the function is called with them.
    **grid : list
        The values of each parameter. Every combination is run.

    Examples
    --------
    >>> methods = {"screen": sweep(CovarianceScreen(), n_variables=[2, 4])}
    >>> scenarios = sweep(lambda rho: Scenario(20, design=Toeplitz(rho)), rho=[0.3, 0.6])
    >>> table = compare(methods, scenarios, n=50, replicates=2).table
    >>> table[["rho", "n_variables"]].to_numpy().tolist()
    [[0.3, 2.0], [0.3, 4.0], [0.6, 2.0], [0.6, 4.0]]
    """
    lists = {
        name: list(values) if np.iterable(values) and not isinstance(values, str) else [values]
        for name, values in grid.items()
    }
    if not lists or not all(lists.values()):
        raise ValueError("A sweep needs a parameter with some values, as in rho=[0, 0.5].")
    return Sweep(subject, lists)


def plain(value: Any) -> Any:
    """Return a setting as a table holds it: a finite number, or else text."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool) and math.isfinite(value):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    return str(getattr(value, "__name__", value))
