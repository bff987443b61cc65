"""Fill a study's cells: group them into chunks, reuse what is cached and farm out the rest."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import numpy as np

from ..models.scenario import Scenario
from ..table import progress_bar
from .cache import Cache
from .chunks import Chunk, Group, Job, Metrics
from .fingerprint import Fingerprint
from .ledger import Cell
from .methods import Method
from .reuse import Reuse, Sketches
from .seeds import chunk_size
from .sheet import Sheet
from .workers import Workers

_REPLAYS = 10  # the most replicates that are tried in search of a fit that does not raise


class Runner:
    """One run of some cells."""

    def __init__(
        self,
        cells: list[Cell],
        methods: dict[str, Method],
        scenarios: list[Scenario],
        metrics: Metrics,
        replicates: int,
        seed: int,
    ) -> None:
        self.cells, self.methods, self.scenarios, self.metrics = cells, methods, scenarios, metrics
        self.replicates, self.seed = replicates, seed
        self.sheet = Sheet(cells, replicates)
        self.of_methods = {name: Fingerprint(method) for name, method in methods.items()}
        self.of_scenarios = list(map(Fingerprint, scenarios))
        self.of_metrics = Fingerprint(metrics)
        self._jobs: dict[tuple[str, int], Job] = {}

    def run(
        self, n_jobs: int | None, folder: str | os.PathLike[str] | None, progress: bool | None
    ) -> Sheet:
        """Return the result of every cell."""
        prints = [*self.of_methods.values(), *self.of_scenarios, self.of_metrics]
        modules = {module for each in prints if not each.hidden for module in each.modules}
        workers, sheet = Workers(n_jobs, modules), self.sheet
        with Cache(folder) as cache:
            reuse = Reuse(cache, {} if folder is None else self._keys())
            kept = [cell for cell in range(len(self.cells)) if reuse.keeps(cell)]
            foreign = [cell for cell in kept if any(each.foreign for each in self._prints(cell))]
            reuse.recognise(self._replay(foreign, workers))
            for cell in kept:
                for scores in reuse.load(cell, self.replicates):
                    sheet.enter(cell, scores)
            if not (remaining := sheet.remaining()).any():
                return sheet
            groups = self._groups(remaining.nonzero()[0].tolist())
            total = len(self.cells) * self.replicates
            bar = progress_bar(total, "fit", shown=progress, done=total - int(remaining.sum()))
            with bar as advance, closing(workers.run(self._chunks(groups))) as finished:
                for chunk, results in finished:
                    stop = chunk.start + self._size(chunk.group)
                    for cell, scores in results.items():
                        sheet.enter(cell, scores)
                        if reuse.keeps(cell):
                            reuse.store(cell, chunk.start, sheet.done(cell, chunk.start, stop))
                        advance(len(scores.replicates))
        return sheet

    def _prints(self, cell: int) -> list[Fingerprint]:
        method, scenario = self.cells[cell][:2]
        return [self.of_methods[method], self.of_metrics, self.of_scenarios[scenario]]

    def _keys(self) -> dict[int, tuple[str, str]]:
        named = {f"Method {name!r}": each for name, each in self.of_methods.items()}
        named |= dict(zip(map(repr, self.scenarios), self.of_scenarios, strict=True))
        for what, each in (named | {"A metric": self.of_metrics}).items():
            if each.hidden:
                why = f"because a change to it could not be seen: {each.hidden}"
                warnings.warn(f"{what} is not cached, {why}.", stacklevel=4)
        keys = {}
        for position, cell in enumerate(self.cells):
            method, metrics, scenario = prints = self._prints(position)
            if not any(each.hidden for each in prints):
                draws = f"{scenario.digest} {cell.n} {cell.sampler} {self.seed}"
                keys[position] = method.digest + metrics.digest, draws
        return keys

    def _replay(self, cells: list[int], workers: Workers) -> dict[int, Sketches]:
        """Run one sound replicate of each cell, and two of each method's first."""
        sketches: dict[int, Sketches] = {cell: {} for cell in cells}
        firsts = {self.cells[cell].method: cell for cell in reversed(cells)}.values()
        for replicate in range(min(self.replicates, _REPLAYS)):
            sound = {cell: sum(map(bool, sketches[cell].values())) for cell in cells}
            if not (cells := [cell for cell in cells if sound[cell] < 1 + (cell in firsts)]):
                break
            chunks = []
            for group in self._groups(cells):
                start = replicate - replicate % self._size(group)
                wanted = dict.fromkeys(group.jobs, np.array([replicate]))
                chunks.append(Chunk(group, start, wanted, sketched=True))
            with closing(workers.run(chunks)) as finished:
                for cell, scores in (pair for _, results in finished for pair in results.items()):
                    sketch = scores.columns.pop("sketch", np.zeros(1))
                    sketches[cell][str(replicate)] = None if scores.errors else int(sketch[0])
                    self.sheet.enter(cell, scores)
        return sketches

    def _groups(self, cells: list[int]) -> list[Group]:
        """Group cells that see the same X, largest first so that no worker has a long tail."""
        sources = {}
        for i in {self.cells[cell].scenario for cell in cells}:
            design = Fingerprint(self.scenarios[i].design)
            sources[i] = design.digest if self.scenarios[i].fixed and not design.hidden else i
        jobs: dict[Any, dict[int, Job]] = defaultdict(dict)
        for cell in cells:
            _, i, n, _, sampler = self.cells[cell]
            source = sources[i] if sampler == "full" else i
            jobs[self.scenarios[i].p, n, sampler, source][cell] = self._job(cell)
        largest_first = sorted(jobs, key=lambda key: -key[0] * key[1])
        return [Group(jobs[key], key[1], key[2], self.seed, self.metrics) for key in largest_first]

    def _job(self, cell: int) -> Job:
        name, i = self.cells[cell][:2]
        if (name, i) not in self._jobs:
            holds = bool(self.of_methods[name].generators or self.of_metrics.generators)
            scenario = self.scenarios[i]
            self._jobs[name, i] = Job(scenario, self.methods[name].resolve(scenario), holds)
        return self._jobs[name, i]

    def _size(self, group: Group) -> int:
        return chunk_size(group.scenario, group.n, group.sampler)

    def _chunks(self, groups: list[Group]) -> Iterator[Chunk]:
        for group in groups:
            for start in range(0, self.replicates, size := self._size(group)):
                needs = {cell: self.sheet.to_do(cell, start, start + size) for cell in group.jobs}
                if wanted := {cell: each for cell, each in needs.items() if len(each)}:
                    yield Chunk(group, start, wanted)
