"""Every claim, and running a choice of them."""

import difflib
from collections.abc import Iterable
from dataclasses import asdict, replace
from fnmatch import fnmatchcase
from hashlib import sha256
from os import PathLike

import numpy as np
from joblib import delayed
from threadpoolctl import threadpool_limits

from ...datasets import load_published
from ...study.cache import Cache
from ...study.workers import pool
from ...table import check_count, progress_bar
from . import (
    algorithm,
    discussion,
    impossibility,
    instruments,
    integrals,
    inverses,
    lemmas,
    numerical,
    pivots,
    population,
    proofs,
    searches,
    simulators,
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
        simulators,
        integrals,
        instruments,
        searches,
        inverses,
        pivots,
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
        Show a progress bar if the run proves long.
    cache : path, optional
        A folder that keeps results until the package or a dependency changes.

    Returns
    -------
    list of Result
        An experiment that raises has the verdict "error", and the rest go on.
    """
    claims, seed = select(ids), check_count(seed, "seed", 0)
    key = ["claim", seed, bool(thorough), sha256(load_published().to_csv().encode()).hexdigest()]
    with Cache(cache) as store:
        found = {id: [Check(**each) for each in pair] for id, pair in store.parts(key).items()}
        tasks = [delayed(_attempt)(c.id, seed, bool(thorough)) for c in claims if c.id not in found]
        done = pool(n_jobs if len(tasks) > 1 else 1)(tasks)
        with progress_bar(len(tasks), "claim", shown=None if progress else False) as advance:
            for id, checks, raised in done:
                found[id] = checks
                if not raised:
                    store.put(key, [asdict(check) for check in checks], part=id)
                advance()
    return [Result(each, *found[each.id]) for each in claims]


def _attempt(id: str, seed: int, thorough: bool) -> tuple[str, list[Check], bool]:
    """Run a claim and its control, and tell whether either raised."""
    try:
        with threadpool_limits(1):
            return id, [CLAIMS[id].check(seed, thorough, control=c) for c in (False, True)], False
    except Exception as error:
        failure = within([0], [np.nan], 0, "", "")
        return id, [replace(failure, note=f"It raised {error!r}."), failure], True
