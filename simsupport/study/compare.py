"""Compare selectors by simulation."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..models.reduced import ReducedSampler
from ..models.scenario import Draw, Scenario
from ..table import check_choice, check_count, require_memory
from .cache import versions
from .labels import MODEL, RESERVED, describe, interval_columns, parameters, text
from .ledger import Block, Cell, Ledger
from .methods import as_method
from .results import Study
from .runner import Runner
from .seeds import seeds_of
from .sheet import Sheet
from .sweeps import Sweep, plain


def compare(
    methods: Mapping[str, Any],
    scenarios: Scenario | Sweep | Sequence[Scenario | Sweep],
    n_ps: Any = None,
    replicates: int = 100,
    seed: int = 0,
    n_jobs: int | None = None,
    *,
    n: Any = None,
    metrics: Mapping[str, Callable[[Any, Draw], Any]] | None = None,
    cache: str | os.PathLike[str] | None = None,
    sampler: str = "auto",
    progress: bool | None = None,
) -> Study:
    """Run every method on the same draws from every scenario, at each sample size.

    Parameters
    ----------
    methods : dict of name to method
        A method is a function of ``(X, y)``, a scikit-learn estimator, an `oracle`, or a `sweep`
        of one. A function returns coefficients, signs, a mask, a set of columns, a few directions,
        a `Path`, a `Ranking` or a fitted estimator. If it has a parameter ``rng`` it is given a
        seeded generator, and if it has ``s`` with no default, the size of the true support.
    scenarios : Scenario, sweep, or list of these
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
    metrics : dict of name to function, optional
        Metrics of your own. Each maps a method's answer and the `Draw` to a number, or to None.
    cache : path, optional
        A folder for finished work. A rerun computes only what is missing or has changed.
    sampler : {"auto", "full"}, default "auto"
        "auto" uses the reduced sampler, which never draws X, wherever every method allows it.
    progress : bool, optional
        Show a progress bar. By default one appears once the study has proved long.

    Returns
    -------
    Study

    Examples
    --------
    >>> study = compare({"lasso": oracle_lasso}, Scenario(p=100), n_ps=[2, 4, 6])
    >>> study.table.n.tolist()
    [90, 180, 270]
    """
    given, about_methods = _expand_methods(methods)
    models, about_scenarios = _expand_scenarios(scenarios)
    metrics = _check_metrics({} if metrics is None else metrics)
    _check_columns(about_methods, about_scenarios, metrics)
    replicates, seed = check_count(replicates, "replicates"), check_count(seed, "seed", 0)
    check_choice(sampler, "sampler", ("auto", "full"))
    runnable = {name: as_method(method, name) for name, method in given.items()}
    reducible = sampler == "auto" and all(method.reducible for method in runnable.values())

    cells = []
    for i, scenario in enumerate(models):
        for size, rescaled in _sample_sizes(models, i, n_ps, n):
            reduced = reducible and ReducedSampler.applies(scenario, size)
            if not reduced:
                require_memory(16 * size * scenario.p, f"X of shape {size:,}×{scenario.p:,}")
            cells += [Cell(k, i, size, rescaled, "reduced" if reduced else "full") for k in given]
    runner = Runner(cells, runnable, models, metrics, replicates, seed)
    sheet = runner.run(n_jobs, cache, progress)

    for name, facts in about_methods.items():
        facts |= {"oracle": runnable[name].knows_truth, "digest": runner.of_methods[name].digest}
    draws = [(cell.scenario, cell.n, cell.sampler) for cell in cells[:: len(given)]]
    seeds = [seeds_of(seed, models[i], size, kind, replicates) for i, size, kind in draws]
    columns = {"seed": np.concatenate([each for each in seeds for _ in given])} | sheet.close()
    blocks = [Block(c, seed, replicates, e) for c, e in zip(cells, sheet.errors, strict=True)]
    about = about_methods, about_scenarios, list(metrics), dict(versions())
    study = Study(Ledger(*about, blocks, columns), given, models)
    _warn_of_errors(study, sheet)
    return study


def _expand_methods(methods: Any) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """Return the methods, with one for each setting of a sweep, and what is known of each."""
    if not isinstance(methods, Mapping) or not methods:
        raise ValueError(
            'methods must be a dict from names to methods, as {"lasso": oracle_lasso}.'
        )
    expanded, about = {}, {}
    for base, method in methods.items():
        for setting in method.settings() if isinstance(method, Sweep) else [{}]:
            values = {key: plain(value) for key, value in setting.items()}
            name = ", ".join([str(base), *(f"{key} = {text(v)}" for key, v in values.items())])
            if name in expanded:
                raise ValueError(f"Two methods are called {name!r}.")
            expanded[name] = as_method(method.subject, base).using(**setting) if setting else method
            about[name] = {"base": str(base), "parameters": values}
    return expanded, about


def _expand_scenarios(scenarios: Any) -> tuple[list[Scenario], list[dict[str, Any]]]:
    """Return the scenarios, with one for each setting of a sweep, and what is known of each."""
    expanded, about = [], []
    for each in scenarios if np.iterable(scenarios) else [scenarios]:
        swept = isinstance(each, Sweep) and callable(each.subject)
        for setting in each.settings() if swept else [{}]:
            if not isinstance(scenario := each.subject(**setting) if swept else each, Scenario):
                raise ValueError(
                    "scenarios must be a Scenario, a sweep of a function that returns one, or a "
                    f"list of these; it holds {scenario!r}."
                )
            if taken := setting.keys() & RESERVED - set(MODEL):
                raise ValueError(f"{min(taken)!r} is a column of every study. Rename it.")
            expanded.append(scenario)
            about.append(describe(scenario, setting))
    if not expanded:
        raise ValueError("scenarios is empty: give a Scenario or a list of them.")
    return expanded, about


def _check_metrics(metrics: Any) -> dict[str, Any]:
    if not isinstance(metrics, Mapping) or not all(map(callable, metrics.values())):
        raise ValueError("metrics must be a dict from names to functions of (answer, draw).")
    return {str(name): metric for name, metric in metrics.items()}


def _check_columns(methods: dict[str, Any], scenarios: list[Any], metrics: dict[str, Any]) -> None:
    names = [*parameters(methods.values()), *parameters(scenarios), *RESERVED]
    names += [column for name in metrics for column in (name, *interval_columns(name))]
    if twice := min((name for name, count in Counter(names).items() if count > 1), default=""):
        raise ValueError(f"Two columns would be called {twice!r}. Rename your metric or parameter.")


def _warn_of_errors(study: Study, sheet: Sheet) -> None:
    if count := sum(map(len, sheet.errors)):
        first = study.failures.iloc[0]
        warnings.warn(
            f"{count} fits raised and count as misses; see study.failures. "
            f"The first, with seed {first.seed}, by {first.method!r}: {first.error}",
            stacklevel=3,
        )
    complaints = zip(sheet.cells, sheet.complaints, strict=True)
    found = {(c.method, metric): error for c, each in complaints for metric, error in each.items()}
    for (method, metric), error in found.items():
        message = f"Metric {metric!r} is left empty where it raised on {method!r}: {error}"
        warnings.warn(message, stacklevel=3)


def _sample_sizes(scenarios: list[Scenario], i: int, n_ps: Any, n: Any) -> list[tuple[int, Any]]:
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
    sizes, unit = sorted({check_count(value, "n") for value in values}), scenario.unit
    return [(size, None if np.isnan(unit) else size / unit) for size in sizes]
