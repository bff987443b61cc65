"""The unit of work: a few replicates on which every method sees the same draws."""

import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from threadpoolctl import ThreadpoolController

from ..estimators.answers import AmbiguousAnswerError
from ..models.randomness import ONE_THREAD, borrowed, generator, reseed
from ..models.reduced import ReducedSampler
from ..models.scenario import Draw, Scenario
from ..table import Array
from .fingerprint import Fingerprint
from .methods import Method
from .scoring import Row
from .seeds import data_seed, sketch, stream_seed

Metrics: TypeAlias = dict[str, Callable[[Any, Draw], Any]]


class Job(NamedTuple):
    """A method, resolved for its scenario."""

    scenario: Scenario
    method: Method
    holds_generators: bool  # whether it or a metric does


@dataclass(eq=False)
class Group:
    """The jobs of cells that share their draws, by the cell's position in the study.

    On full data they share a design and p. On the reduced sampler they share a scenario.
    """

    jobs: dict[int, Job]
    n: int
    sampler: str
    seed: int
    metrics: Metrics

    @property
    def scenario(self) -> Scenario:
        """The first job's scenario."""
        return next(iter(self.jobs.values())).scenario

    @cached_property
    def reduced(self) -> ReducedSampler:
        """The reduced sampler."""
        return ReducedSampler(self.scenario, self.n)

    @cached_property
    def held(self) -> dict[int, list[Any]]:
        """The generators that each job can reach, sought again since a worker has its own."""
        return {
            cell: Fingerprint((job.method, self.metrics)).generators if job.holds_generators else []
            for cell, job in self.jobs.items()
        }


@dataclass
class Scores:
    """What one job gave in one chunk."""

    replicates: Array
    columns: dict[str, Array] = field(default_factory=dict)  # a value for each replicate
    errors: dict[int, str] = field(default_factory=dict)  # of the fits that raised
    complaints: dict[str, str] = field(default_factory=dict)  # of the user's metrics that raised


@dataclass
class Chunk:
    """The replicates that each of some cells needs, out of the chunk that begins at ``start``.

    With ``sketched`` a column ``sketch`` sums up the data and the answer. With ``strict`` an
    error is raised and not recorded.
    """

    group: Group
    start: int
    wanted: dict[int, Array]
    sketched: bool = False
    strict: bool = False

    def run(self) -> dict[int, Scores]:
        """Run every job, on one thread so that the numbers do not depend on the machine's load."""
        results = {cell: Scores(replicates) for cell, replicates in self.wanted.items()}
        every = [each for cell in results for each in self.group.held[cell]]
        random = any(self.group.jobs[cell].method.random for cell in results)
        turn = borrowed(every) if random else ONE_THREAD
        with turn, _thread_pools(len(sys.modules)).limit(limits=1):
            if self.group.sampler == "reduced":
                self._run_reduced(results)
            else:
                self._run_full(results)
        return results

    def fits(self) -> Iterator["Chunk"]:
        """Split into single fits, or on the reduced sampler into single methods."""
        for cell, wanted in self.wanted.items():
            for part in [wanted] if self.group.sampler == "reduced" else wanted[:, None]:
                yield replace(self, wanted={cell: part})

    def _run_full(self, results: dict[int, Scores]) -> None:
        rows: dict[int, list[Row]] = {cell: [] for cell in results}
        wanted = {cell: set(replicates.tolist()) for cell, replicates in self.wanted.items()}
        for replicate in sorted(set().union(*wanted.values())):
            jobs = {cell: self.group.jobs[cell] for cell in results if replicate in wanted[cell]}
            draws = self._draws([job.scenario for job in jobs.values()], replicate)
            shared: dict[str, Any] = {}
            for cell, job in jobs.items():
                try:
                    row = self._score(cell, draws[job.scenario], shared, results[cell])
                except Exception as error:
                    row, results[cell].errors[replicate] = {}, self._describe(error)
                rows[cell].append(row)
        for cell, found in rows.items():
            for name in dict.fromkeys(name for row in found for name in row):
                values = [row.get(name, np.nan) for row in found]
                results[cell].columns[name] = np.array(values, dtype=float)

    def _draws(self, scenarios: list[Scenario], replicate: int) -> dict[Scenario, Draw]:
        """Draw X once and y for each scenario, just as ``scenario.draw`` would."""
        seed = data_seed(self.group.seed, scenarios[0], self.group.n, replicate)
        rng, draws = generator(seed), {}
        models = {scenario: scenario.realise(rng) for scenario in dict.fromkeys(scenarios)}
        X = models[scenarios[0]].sample_predictors(self.group.n, rng)
        after_x = rng.bit_generator.state
        for scenario, model in models.items():
            rng.bit_generator.state = after_x
            y = model.respond(model.index(X), rng)
            X.flags.writeable = y.flags.writeable = False
            draws[scenario] = Draw(X, y, model, seed)
        return draws

    def _score(self, cell: int, draw: Draw, shared: dict[str, Any], result: Scores) -> Row:
        job, held = self.group.jobs[cell], self.group.held[cell]
        if job.method.random:
            reseed(draw.seed, 1, held)
        row, numbers, answer = job.method.attempt(draw, shared)
        for name, metric in self.group.metrics.items() if answer is not None else ():
            reseed(draw.seed, 2, held)
            try:
                value = metric(answer, replace(draw))  # a new Draw, so that its rng starts afresh
                row[name] = np.nan if value is None else np.asarray(value, dtype=float).item()
            except Exception as error:
                result.complaints.setdefault(name, self._describe(error))
        if self.sketched:
            metrics = [value for name, value in row.items() if name != "seconds"]
            row["sketch"] = sketch(draw.X, draw.y, numbers, *metrics)
        return row

    def _run_reduced(self, results: dict[int, Scores]) -> None:
        group, wanted, first = self.group, self.wanted, self.start
        sampler, seed = group.reduced, stream_seed(group.seed, group.scenario, group.n, first)
        for result in results.values():
            names = ["success", "seconds"] + ["sketch"] * self.sketched
            result.columns = {name: np.empty(len(result.replicates)) for name in names}
        count = max(int(each[-1]) for each in wanted.values()) + 1 - first
        for batch in sampler.batches(count, seed):
            for cell, result in results.items():
                here = slice(*wanted[cell].searchsorted([first, first + len(batch.y)]))
                if not len(rows := wanted[cell][here] - first):
                    continue
                start = time.perf_counter()
                ends, errors = group.jobs[cell].method.intervals(sampler, batch, rows)
                result.columns["success"][here] = ends[:, 0] < ends[:, 1]
                result.columns["seconds"][here] = (time.perf_counter() - start) / len(rows)
                for row, error in errors.items():
                    result.errors[first + row] = self._describe(error)
                if self.sketched:
                    result.columns["sketch"][here] = list(map(sketch, batch.y[rows], ends))
            first += len(batch.y)

    def _describe(self, error: Exception) -> str:
        if self.strict or isinstance(error, AmbiguousAnswerError):
            raise error
        return f"{type(error).__name__}: {error}"


@lru_cache(maxsize=1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Search for thread pools, which is slow, only when an import may have added one."""
    return ThreadpoolController()
