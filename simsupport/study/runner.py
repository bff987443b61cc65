"""Fill a study's cells: group them into chunks, reuse what is cached and farm out the rest."""

import os
import sys
import warnings
from collections import defaultdict
from contextlib import closing
from functools import cache
from typing import Any

import joblib
import numpy as np
from tqdm import tqdm

from ..models.scenario import Scenario
from ..table import require_memory
from .cache import Cache
from .chunks import Cell, Chunk, Job, Scores, split
from .fingerprint import Fingerprints
from .oracles import Oracle
from .scoring import METRICS
from .workers import run_in_parallel


def run_cells(
    cells: list[Cell],
    methods: dict[str, Any],
    scenarios: list[Scenario],
    replicates: int,
    seed: int,
    n_jobs: int | None,
    folder: str | os.PathLike[str] | None,
    progress: bool | None,
) -> dict[Cell, Scores]:
    """Return the result of every cell."""
    require_memory(8 * len(METRICS) * len(cells) * replicates, "Holding the study's results")
    results = {cell: Scores(np.empty((replicates, len(METRICS)))) for cell in cells}
    fingerprints, parallel = Fingerprints(), joblib.effective_n_jobs(n_jobs) > 1
    store = None
    if folder is not None or parallel:
        warn = folder is not None
        of_methods = {
            k: _digest(fingerprints, m, f"Method {k!r}", warn) for k, m in methods.items()
        }
        of_scenarios = [_digest(fingerprints, s, repr(s), warn) for s in scenarios]
        store = None if folder is None else Cache(folder, seed, of_methods, of_scenarios)

    @cache
    def method(name: str, scenario: int) -> Any:
        given = methods[name]
        return given.resolve(scenarios[scenario]) if isinstance(given, Oracle) else given

    chunks = []
    for group in _sharing_draws(cells, scenarios):
        first = group[0]
        for span in split(scenarios[first.scenario], first.n, first.sampler, replicates):
            jobs = []
            for cell in group:
                if store and (scores := store.get(cell, span)) is not None:
                    results[cell].scores[span.start : span.stop] = scores
                else:
                    jobs.append(Job(cell, scenarios[cell.scenario], method(*cell[:2])))
            if jobs:
                chunks.append(Chunk(jobs, span, seed))

    total = len(cells) * replicates
    cached = total - sum(len(chunk.jobs) * len(chunk.replicates) for chunk in chunks)
    bar = _progress_bar(total, cached, progress)
    finished = ((position, chunk.run()) for position, chunk in enumerate(chunks))
    if parallel:
        finished = run_in_parallel(chunks, n_jobs, fingerprints)
    with bar, closing(finished):
        for position, outputs in finished:
            span = chunks[position].replicates
            for job, output in zip(chunks[position].jobs, outputs, strict=True):
                results[job.cell].scores[span.start : span.stop] = output.scores
                results[job.cell].errors |= output.errors
                if store and not output.errors:  # an error may not happen again
                    store.put(job.cell, span, output.scores)
            bar.update(len(outputs) * len(span))
    return results


def _sharing_draws(cells: list[Cell], scenarios: list[Scenario]) -> list[list[Cell]]:
    """Group cells that see the same X, largest first so that no worker is left with a long tail."""

    @cache
    def design(scenario: int) -> Any:
        return _digest(Fingerprints(), scenarios[scenario].design) or scenario

    groups = defaultdict(list)
    for cell in cells:
        source = design(cell.scenario) if cell.sampler == "full" else cell.scenario
        groups[cell.sampler, source, scenarios[cell.scenario].p, cell.n].append(cell)
    return [groups[key] for key in sorted(groups, key=lambda key: -key[2] * key[3])]


def _digest(fingerprints: Fingerprints, value: Any, what: str = "", warn: bool = False) -> Any:
    """Return a fingerprint, or None if the object holds something like an open file."""
    known = set(fingerprints.modules)
    try:
        return fingerprints(value)
    except Exception as error:  # an object may refuse to be taken apart in any way it likes
        fingerprints.modules = known
        if warn:
            message = f"{what} is not cached, because a change to it could not be seen: {error}."
            warnings.warn(message, stacklevel=5)
        return None


def _progress_bar(total: int, done: int, progress: bool | None) -> Any:
    watched = "ipykernel" in sys.modules or sys.stderr.isatty()
    shown, delay = (watched, 1) if progress is None else (progress, 0)
    return tqdm(total=total, initial=done, unit="fit", disable=not shown, delay=delay)
