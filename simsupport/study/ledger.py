"""All that a study found, as plain numbers and text with no code: what is saved and merged."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..table import Array


class Cell(NamedTuple):
    """One method on one scenario at one sample size: a row of the table."""

    method: str
    scenario: int
    n: int
    n_ps: float | None
    sampler: str


class Block(NamedTuple):
    """The first replicates of a cell under one study seed, and the error of each that failed."""

    cell: Cell
    seed: int
    replicates: int
    errors: dict[int, str]


@dataclass
class Ledger:
    """Blocks, with those of one cell together, and columns that run through them in order.

    docs/study-format.md describes every field.
    """

    methods: dict[str, dict[str, Any]]
    scenarios: list[dict[str, Any]]
    metrics: list[str]
    versions: dict[str, str]
    blocks: list[Block]
    columns: dict[str, Array]

    @cached_property
    def edges(self) -> Array:
        """Where each block starts in the columns, and where the last ends."""
        return np.cumsum([0, *(block.replicates for block in self.blocks)])

    @cached_property
    def cells(self) -> dict[Cell, list[int]]:
        """The positions of each cell's blocks."""
        cells = defaultdict(list)
        for position, block in enumerate(self.blocks):
            cells[block.cell].append(position)
        return dict(cells)

    @cached_property
    def cell_edges(self) -> Array:
        """Where each cell starts in the columns, and where the last ends."""
        return self.edges[[*(blocks[0] for blocks in self.cells.values()), -1]]

    def values(self, name: str, block: int) -> Array:
        """Return one block's part of a column, which is empty if no method has that metric."""
        if name not in self.columns:
            return np.full(self.blocks[block].replicates, np.nan, dtype=np.float32)
        return self.columns[name][self.edges[block] : self.edges[block + 1]]

    def keep(self, blocks: Sequence[int]) -> "Ledger":
        """Return some of the blocks."""
        kept = [self.blocks[i] for i in blocks]
        names = {block.cell.method for block in kept}
        methods = {name: facts for name, facts in self.methods.items() if name in names}
        columns = _gather([(self, i) for i in blocks])
        return replace(self, methods=methods, blocks=kept, columns=columns)


def merge(ledgers: Sequence[Ledger]) -> tuple[Ledger, list[tuple[int, int]]]:
    """Count each replicate once. Also tell from which ledger and position each scenario comes."""
    methods: dict[str, dict[str, Any]] = {}
    scenarios: list[dict[str, Any]] = []
    origins: list[tuple[int, int]] = []
    found: dict[tuple[Cell, int], tuple[Ledger, int]] = {}
    for number, ledger in enumerate(ledgers):
        for name, facts in ledger.methods.items():
            if methods.setdefault(name, facts) != facts:
                message = f"The code or settings of {name!r} differ between the merged studies."
                warnings.warn(message, stacklevel=3)
        for position, scenario in enumerate(ledger.scenarios):
            if scenario not in scenarios:
                scenarios.append(scenario)
                origins.append((number, position))
        places = [scenarios.index(scenario) for scenario in ledger.scenarios]
        for position, block in enumerate(ledger.blocks):
            key = block.cell._replace(scenario=places[block.cell.scenario]), block.seed
            found[key] = _longer(found.get(key), (ledger, position))

    def order(key: tuple[Cell, int]) -> Any:
        (method, scenario, n, n_ps, sampler), seed = key
        return scenario, n, n_ps or 0, sampler, list(methods).index(method), seed

    keys = sorted(found, key=order)
    blocks = [found[key][0].blocks[found[key][1]]._replace(cell=key[0]) for key in keys]
    metrics = list(dict.fromkeys(name for ledger in ledgers for name in ledger.metrics))
    versions = {
        name: ", ".join(dict.fromkeys(each.versions.get(name, "none") for each in ledgers))
        for ledger in ledgers
        for name in ledger.versions
    }
    columns = _gather([found[key] for key in keys])
    return Ledger(methods, scenarios, metrics, versions, blocks, columns), origins


def _longer(old: tuple[Ledger, int] | None, new: tuple[Ledger, int]) -> tuple[Ledger, int]:
    """Choose between two runs on the same draws, which must agree where both have a value."""
    if old is None:
        return new
    long, short = sorted((old, new), key=_fullness, reverse=True)
    block = short[0].blocks[short[1]]
    failed = [i for i in block.errors | long[0].blocks[long[1]].errors if i < block.replicates]
    for name in short[0].columns.keys() - {"seconds"}:
        a, b = (ledger.values(name, i)[: block.replicates] for ledger, i in (long, short))
        if np.delete(~(np.isclose(a, b) | np.isnan(a) | np.isnan(b)), failed).any():
            raise ValueError(
                f"The studies ran {block.cell.method!r} on the same draws at n = {block.cell.n} "
                f"and disagree on {name}. Give different methods different names."
            )
    return long


def _fullness(run: tuple[Ledger, int]) -> tuple[int, int, int]:
    ledger, position = run
    block = ledger.blocks[position]
    return block.replicates, -len(block.errors), len(ledger.metrics)


def _gather(blocks: list[tuple[Ledger, int]]) -> dict[str, Array]:
    names = dict.fromkeys(name for ledger, _ in blocks for name in ledger.columns)
    return {name: np.concatenate([each.values(name, i) for each, i in blocks]) for name in names}
