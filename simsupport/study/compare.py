"""Compare selectors by simulation."""

import os
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..models.reduced import ReducedSampler
from ..models.scenario import Scenario
from ..precision.clime import require_clime_memory
from ..table import check_choice, check_count, require_memory
from .chunks import Cell
from .oracles import Oracle
from .results import Study
from .runner import run_cells
from .scoring import check_method


def compare(
    methods: Mapping[str, Any],
    scenarios: Scenario | Sequence[Scenario],
    n_ps: Any = None,
    replicates: int = 100,
    seed: int = 0,
    n_jobs: int | None = None,
    *,
    n: Any = None,
    cache: str | os.PathLike[str] | None = None,
    sampler: str = "auto",
    progress: bool | None = None,
) -> Study:
    """Run every method on the same draws from every scenario, at each sample size.

    Parameters
    ----------
    methods : dict of name to method
        A method is an `Oracle`, a scikit-learn estimator with ``signs_`` or ``coef_``, or a
        function from ``(X, y)`` to coefficients or signs. A function with a parameter ``rng`` is
        given a seeded generator.
    scenarios : Scenario or list of Scenario
        The models to draw from.
    n_ps : list of float, one such list per scenario, or function from a scenario to one
        Rescaled sample sizes, n / (s log(p − s)).
    replicates : int, default 100
        Data sets per scenario and sample size.
    seed : int, default 0
        Fixes every number but the times, for any number of workers and any order of cells.
    n_jobs : int, optional
        Worker processes, -1 for one per core. The default is one, or whatever an enclosing
        ``joblib.parallel_config`` sets, such as a Dask cluster.
    n : same forms as ``n_ps``
        Plain sample sizes, in place of ``n_ps``.
    cache : path, optional
        A folder for finished work. A rerun computes only what is missing or has changed.
    sampler : {"auto", "full"}, default "auto"
        "auto" uses the reduced sampler, which never draws X, wherever every method allows it.
    progress : bool, optional
        Show a progress bar. By default one appears after a second, in terminals and notebooks.

    Returns
    -------
    Study

    Examples
    --------
    >>> study = compare({"lasso": oracle_lasso}, Scenario(p=100), n_ps=[2, 4, 6])
    >>> study.table.n.tolist()
    [90, 180, 270]
    """
    if not isinstance(methods, Mapping) or not methods:
        raise ValueError(
            'methods must be a dict from names to methods, as {"lasso": oracle_lasso}.'
        )
    methods = {str(name): method for name, method in methods.items()}
    for name, method in methods.items():
        if not isinstance(method, Oracle):
            check_method(method, name)
    scenarios = list(scenarios) if np.iterable(scenarios) else [scenarios]
    if not scenarios or not all(isinstance(scenario, Scenario) for scenario in scenarios):
        raise ValueError("scenarios must be a Scenario or a list of them.")
    replicates, seed = check_count(replicates, "replicates"), check_count(seed, "seed", 0)
    check_choice(sampler, "sampler", ("auto", "full"))
    reducible = sampler == "auto" and all(
        isinstance(method, Oracle) and method.reducible for method in methods.values()
    )
    if any(isinstance(method, Oracle) and method.sliced for method in methods.values()):
        require_clime_memory(max(scenario.p for scenario in scenarios), 4)

    cells = []
    for i, scenario in enumerate(scenarios):
        for size, rescaled in _sample_sizes(scenarios, i, n_ps, n):
            reduced = reducible and ReducedSampler.applies(scenario, size)
            if not reduced:
                require_memory(16 * size * scenario.p, f"X of shape {size:,}×{scenario.p:,}")
            cells += [Cell(k, i, size, rescaled, "reduced" if reduced else "full") for k in methods]
    results = run_cells(cells, methods, scenarios, replicates, seed, n_jobs, cache, progress)
    study = Study(methods, scenarios, seed, results)
    if errors := [(cell, text) for cell in cells for text in results[cell].errors.values()]:
        warnings.warn(
            f"{len(errors)} fits raised and count as misses; see study.failures. "
            f"The first, by {errors[0][0].method!r}: {errors[0][1]}",
            stacklevel=2,
        )
    return study


def _sample_sizes(scenarios: list[Scenario], i: int, n_ps: Any, n: Any) -> list[tuple[int, float]]:
    """Return the distinct pairs (n, n_ps) of scenario i, in increasing order."""
    if (n_ps is None) == (n is None):
        raise ValueError("Give the sample sizes as either n_ps or n.")
    name, given = ("n_ps", n_ps) if n is None else ("n", n)
    scenario = scenarios[i]
    given = given(scenario) if callable(given) else given
    if iter(values := given if np.iterable(given) else [given]) is values:
        raise ValueError(f"{name} must be a list, not an iterator that can be read only once.")
    values = list(values)
    if values and np.iterable(values[0]) and not isinstance(values[0], str):
        if len(values) != len(scenarios):
            raise ValueError(f"{name} holds {len(values)} lists for {len(scenarios)} scenarios.")
        values = list(values[i])
    if not values:
        raise ValueError(f"{name} is empty.")
    if n is None:
        return sorted({(scenario.sample_size(value), float(value)) for value in values})
    return [(size, size / scenario.unit) for size in sorted({check_count(v, "n") for v in values})]
