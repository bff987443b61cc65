"""The unit of work: a run of replicates on which every method sees the same draws.

Seeds are hashes of what is being drawn, so nothing else in a study can change them.
"""

import hashlib
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from ..estimators.transforms import apply_transform
from ..models.reduced import ReducedSampler
from ..models.scenario import Scenario, generator
from ..precision import whitening
from ..table import Array
from ..table.columns import Columns
from .oracles import Oracle
from .scoring import METRICS, fit, global_generators_kept, score


class Cell(NamedTuple):
    """One method on one scenario at one sample size: a row of the table."""

    method: str
    scenario: int
    n: int
    n_ps: float
    sampler: str


@dataclass
class Job:
    """One method's share of a chunk."""

    cell: Cell
    scenario: Scenario
    method: Any


@dataclass
class Scores:
    """A job's metrics, a row per replicate, and the error of each replicate that failed."""

    scores: Array
    errors: dict[int, str] = field(default_factory=dict)


@dataclass
class Chunk:
    """Jobs that share their draws.

    On full data they share a design, p and n. On the reduced sampler they share a scenario too.
    With ``strict``, the error of that replicate is raised and not recorded.
    """

    jobs: list[Job]
    replicates: range
    seed: int
    strict: int | None = None

    def run(self) -> list[Scores]:
        """Run every job, on one thread so that the numbers do not depend on the machine's load."""
        results = [Scores(np.full((len(self.replicates), len(METRICS)), np.nan)) for _ in self.jobs]
        with _thread_pools(len(sys.modules)).limit(limits=1):
            if self.jobs[0].cell.sampler == "reduced":
                self._run_reduced(results)
            else:
                with global_generators_kept():
                    for row in range(len(self.replicates)):
                        self._run_full(results, row)
        return results

    def _run_full(self, results: list[Scores], row: int) -> None:
        first, n = self.jobs[0].scenario, self.jobs[0].cell.n
        seed = data_seed(self.seed, first, n, self.replicates[row])
        rng = generator(seed)
        X = first.sample_predictors(n, rng)
        X.flags.writeable = False
        after_x = rng.bit_generator.state
        outcomes: dict[int, Array] = {}
        whitener, whitening_time = None, 0.0
        for job, result in zip(self.jobs, results, strict=True):
            scenario, method = job.scenario, job.method
            if job.cell.scenario not in outcomes:
                rng.bit_generator.state = after_x
                outcomes[job.cell.scenario] = scenario.respond(scenario.index(X), rng)
            y, scores = outcomes[job.cell.scenario].copy(), result.scores[row]
            with self._recording_errors(result, row):
                if isinstance(method, Oracle):
                    if method.sliced and whitener is None:
                        whitener, whitening_time = _timed_whitener(X)
                    start = time.perf_counter()
                    scores[0] = method.succeeds(scenario, X, y, whitener)
                    scores[-1] = time.perf_counter() - start + method.sliced * whitening_time
                else:
                    own, start = X.copy(), time.perf_counter()
                    answer = fit(method, own, y, seed)
                    scores[-1] = time.perf_counter() - start
                    scores[:-1] = score(answer, scenario)

    def _run_reduced(self, results: list[Scores]) -> None:
        scenario, n = self.jobs[0].scenario, self.jobs[0].cell.n
        sampler, done = ReducedSampler(scenario, n), 0
        seed = stream_seed(self.seed, scenario, n, self.replicates.start)
        for batch in sampler.batches(len(self.replicates), seed):
            rows = slice(done, done := done + len(batch.y))
            for job, result in zip(self.jobs, results, strict=True):
                start, y = time.perf_counter(), batch.y
                if job.method.transform is not None:
                    y = np.zeros_like(y)  # a zero outcome, left by an error, never succeeds
                    for i, values in enumerate(batch.y):
                        with self._recording_errors(result, rows.start + i):
                            y[i] = apply_transform(job.method.transform, None, values)
                low, high = sampler.intervals(batch, y, **job.method.rules(scenario)).T
                result.scores[rows, 0] = low < high
                result.scores[rows, -1] = (time.perf_counter() - start) / len(y)

    @contextmanager
    def _recording_errors(self, result: Scores, row: int) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self.replicates[row] == self.strict:
                raise
            result.scores[row, 0] = 0.0
            result.errors[self.replicates[row]] = f"{type(error).__name__}: {error}"


def split(scenario: Scenario, n: int, sampler: str, replicates: int) -> list[range]:
    """Cut the replicates into chunks whose boundaries depend on the cell alone."""
    if sampler == "reduced":
        size = min(1000, 10**8 // (n + 2 * scenario.p + scenario.s**2))
    else:
        size = min(10, 2 * 10**7 // (n * scenario.p))
    size = max(1, size)
    return [range(start, min(start + size, replicates)) for start in range(0, replicates, size)]


def data_seed(seed: int, scenario: Scenario, n: int, replicate: int) -> int:
    """Return the seed with which ``scenario.sample(n, seed)`` draws this full replicate."""
    return _hash(seed, scenario.design.name, scenario.p, n, replicate)


def stream_seed(seed: int, scenario: Scenario, n: int, start: int) -> int:
    """Return the seed of a reduced chunk; a link is known by its values, since names repeat."""
    link = [f"{value:.6g}" for value in scenario.signal(np.linspace(-3, 3, 8))]
    outcome = link, scenario.noise.name, scenario.binary
    return _hash(seed, scenario.design.name, scenario.p, scenario.s, outcome, n, start)


def _timed_whitener(X: Array) -> tuple[whitening.Whitener, float]:
    start = time.perf_counter()
    return whitening.sample_whitener(Columns(X)), time.perf_counter() - start


def _hash(*parts: Any) -> int:
    """Hash to 48 bits, which a float column of a table holds exactly."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:6])


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Search for thread pools, which is slow, only when an import may have added one."""
    return ThreadpoolController()
