"""Every claim, and running a choice of them."""

import difflib
from collections.abc import Callable, Iterable
from dataclasses import replace
from fnmatch import fnmatchcase
from hashlib import sha256
from os import PathLike, fspath
from typing import Any

import numpy as np
from joblib import Memory, Parallel, delayed
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from ...table import check_count
from . import (
    algorithm,
    discussion,
    impossibility,
    instruments,
    inverses,
    lemmas,
    numerical,
    population,
    proofs,
    theorem,
)
from .checks import Check, within
from .claim import Claim, Result

CLAIMS = {
    each.id: each
    for module in (
        population,
        algorithm,
        theorem,
        impossibility,
        numerical,
        discussion,
        lemmas,
        proofs,
        instruments,
        inverses,
    )
    for each in vars(module).values()
    if isinstance(each, Claim)
}


def select(patterns: str | Iterable[str] = ()) -> list[Claim]:
    """Return the claims that these ids or shell patterns name, in any case; by default all."""
    chosen: dict[str, Claim] = {}
    for pattern in [patterns] if isinstance(patterns, str) else list(patterns) or ["*"]:
        found = {id: CLAIMS[id] for id in CLAIMS if fnmatchcase(id.lower(), pattern.lower())}
        if not found:
            near = " or ".join(difflib.get_close_matches(pattern.lower(), CLAIMS, 2))
            hint = f"Did you mean {near}?" if near else "`simsupport verify --list` names them."
            raise ValueError(f"No claim is called {pattern!r}. {hint}")
        chosen |= found
    return list(chosen.values())


def verify(
    ids: str | Iterable[str] = (),
    seed: int = 0,
    thorough: bool = False,
    *,
    n_jobs: int = -1,
    progress: bool = False,
    cache: str | PathLike[str] | None = None,
) -> list[Result]:
    """Run claims and their controls.

    Parameters
    ----------
    ids : str or iterable of str, optional
        Ids or shell patterns. The default is every claim.
    seed : int, default 0
        A claim's numbers depend on this and on nothing else in the call but ``thorough``.
    thorough : bool, default False
        Use five times the replicates.
    n_jobs : int, default -1
        Worker processes, counted as in joblib.
    progress : bool, default False
        Show a progress bar if standard error is a terminal.
    cache : path, optional
        A folder that keeps results until the package or a dependency changes.

    Returns
    -------
    list of Result
        An experiment that raises has the verdict "error", and the rest go on.
    """
    claims, seed = select(ids), check_count(seed, "seed", 0)
    run = Memory(cache and fspath(cache), verbose=0).cache(_run)
    calls = [(each.id, seed, bool(thorough), cache and _version()) for each in claims]
    if sum(not run.check_call_in_cache(*call) for call in calls) <= 1:
        n_jobs = 1
    tasks = (delayed(_attempt)(run, *call) for call in calls)
    done = Parallel(n_jobs, return_as="generator", batch_size=1)(tasks)
    done = tqdm(done, total=len(claims), unit="claim", leave=False, disable=not progress or None)
    return [Result(each, *checks) for checks, each in zip(done, claims, strict=True)]


def _version() -> str:
    """Digest all that results depend on: the source, the installed packages and the data."""
    from ...datasets import load_published
    from ...study.cache import versions

    return str(versions()) + sha256(load_published().to_csv().encode()).hexdigest()


def _run(id: str, seed: int, thorough: bool, version: str | None) -> list[Check]:
    """Run a claim and its control; ``version`` only keeps cached results apart."""
    with threadpool_limits(1):
        return [CLAIMS[id].check(seed, thorough, control=control) for control in (False, True)]


def _attempt(run: Callable[..., list[Check]], *call: Any) -> list[Check]:
    try:
        return run(*call)
    except Exception as error:
        failure = within([0], [np.nan], 0, "", "")
        return [replace(failure, note=f"It raised {error!r}."), failure]
