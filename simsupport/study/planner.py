"""The number of observations that recovery needs."""

import bisect
import os
from functools import cache as memoize
from typing import Any, NamedTuple

import numpy as np

from ..models.scenario import Scenario
from ..table import check_count, check_number
from .compare import compare
from .oracles import oracle_lasso
from .summaries import crossing, wilson

_RUNGS = 8  # sample sizes per doubling


class SampleSize(NamedTuple):
    """A sample size, its 95% Monte Carlo interval, and the same size as n / (s log(p − s))."""

    n: int
    ci_low: float
    ci_high: float
    n_ps: float


def required_sample_size(
    scenario: Scenario,
    success: float = 0.9,
    method: Any = oracle_lasso,
    *,
    replicates: int = 1000,
    max_n: int | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    cache: str | os.PathLike[str] | None = None,
) -> SampleSize:
    """Find by simulation the n at which a method recovers the signed support often enough.

    The search doubles n and then bisects, so it takes success to increase with n.

    Parameters
    ----------
    scenario : Scenario
        The model you expect.
    success : float, default 0.9
        The probability of exact signed recovery to reach.
    method : Oracle, estimator or function, default oracle_lasso
        As in `compare`. To plan a real study, pass the selector you will use. One that gives
        no signs is held to the unsigned support.
    replicates : int, default 1000
        Data sets at each size tried.
    max_n : int, optional
        Give up at this size, by default 256 s log p.
    seed, n_jobs, cache
        As in `compare`.

    Returns
    -------
    SampleSize
        ``n``, ``ci_low``, ``ci_high`` and ``n_ps``. The interval is where the Wilson bounds cross
        the target; its upper end is infinite if they do not by ``max_n``.

    Raises
    ------
    ValueError
        If ``max_n`` is not enough, as when c0 = 0 or the irrepresentable condition fails.
    """
    if not isinstance(scenario, Scenario) or scenario.s == 0:
        raise ValueError(f"scenario must be a Scenario with s > 0, not {scenario!r}.")
    success = check_number(success, "success", 0, 1)
    replicates = check_count(replicates, "replicates")
    if wilson(replicates, replicates)[0] < success:
        raise ValueError(f"{replicates} replicates are too few to show a rate of {success:g}.")
    least, unit = scenario.s + 2, scenario.s * max(np.log(scenario.p), 1)
    most = round(256 * unit) if max_n is None else check_count(max_n, "max_n", least)
    rungs = np.geomspace(least, most, 1 + int(np.ceil(_RUNGS * np.log2(most / least))))
    sizes = np.unique(rungs.round().astype(int))

    @memoize
    def rates(rung: int) -> Any:
        options: dict[str, Any] = {"n": sizes[rung], "cache": cache, "progress": False}
        study = compare({"method": method}, scenario, None, replicates, seed, n_jobs, **options)
        if len(study.failures) == replicates:
            study.replay()
        row = study.table.iloc[0]
        if np.isnan(row.support) and np.isnan(row.success):
            raise ValueError("The method makes no selection. Pass it as oracle(method).")
        names = ["success", "ci_low", "ci_high"]
        if np.isnan(row.success):
            return row[["support", "support_low", "support_high"]].set_axis(names)
        return row[names]

    def reach(column: str) -> float:
        last, low = len(sizes) - 1, 0
        high = min(int(np.searchsorted(sizes, 2 * unit)), last)
        while rates(high)[column] < success:
            if high == last:
                return np.inf
            low, high = high + 1, min(high + _RUNGS, last)
        rung = bisect.bisect_left(range(last), success, low, high, key=lambda i: rates(i)[column])
        around = [max(rung - 1, 0), rung]
        found = crossing(sizes[around], np.array([rates(i)[column] for i in around]), success)
        return float(np.ceil(max(found, least)))

    if (n := reach("success")) == np.inf:
        raise ValueError(
            f"The success rate is only {rates(len(sizes) - 1).success:.3g} at n = {most:,}. "
            "The method may be unable to recover this support; otherwise raise max_n."
        )
    return SampleSize(int(n), min(reach("ci_high"), n), max(reach("ci_low"), n), n / scenario.unit)
