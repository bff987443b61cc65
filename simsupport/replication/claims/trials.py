"""Steps that several experiments share."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.random import Generator

import simsupport as ss

from ... import theory
from ...table import Array
from .checks import Check, often
from .claim import Run

IDENTITY, TOEPLITZ, SPHERE = ss.Identity(), ss.Toeplitz(0.5), ss.Spherical()

# The paper's four links, under the numbers of their equations in the journal.
MODELS = {"(14)": "sine", "(15)": "arctan", "(16)": "cubic", "(17)": "sinh"}

# Pairs (p, s) for statements that are to hold as the problem grows.
GROWING = ((25, 3), (100, 5), (400, 7))


class Uneven(ss.Design):
    """Gaussian predictors with Toeplitz correlations and variances 1.3, 0.8, 1, 1.3, ..."""

    def __init__(self, rho: float) -> None:
        self.base, self.sd = ss.Toeplitz(rho), np.sqrt([1.3, 0.8, 1.0])

    def sample(self, n: int, p: int, rng: Generator) -> Array:
        """Draw n rows of p predictors."""
        return self.base.sample(n, p, rng) * self.sd[np.arange(p) % 3]

    def covariance(self, rows: Array, columns: Array) -> Array:
        """Return a block of Σ."""
        scale = np.outer(self.sd[rows % 3], self.sd[columns % 3])
        return self.base.covariance(rows, columns) * scale


UNEVEN = Uneven(0.5)


class Rademacher(ss.Design):
    """Independent random signs, which lack linearity of expectation."""

    def sample(self, n: int, p: int, rng: Generator) -> Array:
        """Draw n rows of p signs."""
        return rng.choice([-1.0, 1.0], (n, p))


def square(z: Array) -> Array:
    """Return an even link, for which c0 is zero whatever the transform."""
    return z * z


@cache
def moments(link: Any) -> theory.Constants:
    """Return the constants of a link with standard normal noise, under any Gaussian design."""
    return theory.population_constants(ss.Scenario(4, link=link))


def draws(run: Run, scenario: ss.Scenario, n: int, count: int) -> Iterator[tuple[Array, Array]]:
    """Yield ``count`` data sets of n rows, or more in a thorough run."""
    return (scenario.sample(n, seed) for seed in run.seeds(count))


def as_p_grows(
    run: Run,
    scenarios: Sequence[ss.Scenario],
    n_ps: Any,
    count: int,
    recovers: Callable[[Array, Array, ss.Scenario], Any],
) -> Check:
    """Require that recovery is likely in each scenario, at one n_ps or at one for each."""
    rates = []
    for scenario, size in zip(scenarios, np.broadcast_to(n_ps, len(scenarios)), strict=True):
        data = draws(run, scenario, scenario.sample_size(size), count)
        rates.append(np.mean([bool(recovers(X, y, scenario)) for X, y in data]))
    return often([each.p for each in scenarios], rates, count * run.effort, axis="p")


def plain_lasso(X: Array, y: Array, lam: float, **options: Any) -> Array:
    """Solve the paper's objective as printed, with no intercept and no scaling."""
    options = {"standardize": False, "fit_intercept": False} | options
    return ss.lasso_path(X, y, lambdas=[lam], **options).coef.toarray()[:, 0]


def study(run: Run, methods: Any, scenarios: Any, count: int, **options: Any) -> "ss.Study":
    """Run `compare` in this process, and do not let a method's error pass for a miss."""
    result = ss.compare(
        methods,
        scenarios,
        replicates=count * run.effort,
        seed=run.seed(),
        n_jobs=1,
        progress=False,
        **options,
    )
    if len(result.failures):
        raise RuntimeError(f"A method raised: {result.failures.iloc[0].to_dict()}")
    return result


def successes(result: "ss.Study", method: str) -> Array:
    """Return a method's successes, with a row for each cell and a column for each replicate."""
    rows = result.rows[result.rows["method"] == method]
    return rows.pivot(index=["scenario", "n"], columns="replicate", values="success").to_numpy(
        float
    )


def recovery(run: Run, scenario: ss.Scenario, n_ps: Sequence[float], count: int) -> Check:
    """Require recovery at the last of ``n_ps`` by the oracle-tuned LASSO."""
    table = study(run, {"lasso": ss.oracle_lasso}, scenario, count, n_ps=n_ps).table
    return often(n_ps, table["success"], count * run.effort, last=True)
