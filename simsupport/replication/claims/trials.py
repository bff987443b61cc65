"""Steps that several experiments share."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

import simsupport as ss

from ...table import Array
from .checks import Check, often
from .claim import Run

IDENTITY, TOEPLITZ, SPHERE = ss.Identity(), ss.Toeplitz(0.5), ss.Spherical()


def square(z: Array) -> Array:
    """Return an even link, for which c0 is zero whatever the transform."""
    return z * z


def spiky(s: int) -> Array:
    """Return a unit vector with half its energy in the first of s entries."""
    return np.sqrt(np.r_[0.5, np.full(s - 1, 0.5 / (s - 1))])


def flat(s: int) -> Array:
    """Return the unit vector with s equal entries."""
    return np.full(s, s**-0.5)


def draws(run: Run, scenario: ss.Scenario, n: int, count: int) -> Iterator[tuple[Array, Array]]:
    """Yield ``count`` data sets of n rows, or more in a thorough run."""
    return (scenario.sample(n, seed) for seed in run.seeds(count))


def eventually(
    run: Run,
    scenario: ss.Scenario,
    n_ps: Sequence[float],
    count: int,
    event: Callable[[Array, Array], Any],
    measure: str = "recovery rate",
) -> Check:
    """Require that an event of the data (X, y) is likely at the last of ``n_ps``."""
    sizes = map(scenario.sample_size, n_ps)
    rates = [np.mean([event(*data) for data in draws(run, scenario, n, count)]) for n in sizes]
    return often(n_ps, rates, count * run.effort, start=n_ps[-1], measure=measure)


def plain_lasso(X: Array, y: Array, lam: float, **options: Any) -> Array:
    """Solve objective (1.2) as printed, with no intercept and no scaling."""
    options = {"standardize": False, "fit_intercept": False} | options
    return ss.lasso_path(X, y, lambdas=[lam], **options).coef.toarray()[:, 0]


def study(run: Run, methods: Any, scenario: ss.Scenario, count: int, **options: Any) -> "ss.Study":
    """Run `compare` in this process, and do not let a method's error pass for a miss."""
    result = ss.compare(
        methods,
        scenario,
        replicates=count * run.effort,
        seed=run.seed(),
        n_jobs=1,
        progress=False,
        **options,
    )
    if len(result.failures):
        raise RuntimeError(f"A method raised: {result.failures.iloc[0].to_dict()}")
    return result


def recovery(run: Run, scenario: ss.Scenario, n_ps: Sequence[float], count: int) -> Check:
    """Require recovery at the last of ``n_ps`` by the oracle-tuned LASSO."""
    table = study(run, {"lasso": ss.oracle_lasso}, scenario, count, n_ps=n_ps).table
    return often(n_ps, table["success"], count * run.effort, start=n_ps[-1])
