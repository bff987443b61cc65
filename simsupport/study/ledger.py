"""All that a study found, as plain numbers and text with no code: what is saved and merged."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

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
        columns = _gather([[(self, i)] for i in blocks])
        return replace(self, methods=methods, blocks=kept, columns=columns)


Place: TypeAlias = tuple[Ledger, int]  # where a block is


def merge(ledgers: Sequence[Ledger]) -> tuple[Ledger, list[tuple[int, int]]]:
    """Count each replicate once. Also tell from which ledger and position each scenario comes."""
    methods: dict[str, dict[str, Any]] = {}
    scenarios: list[dict[str, Any]] = []
    origins: list[tuple[int, int]] = []
    found: dict[tuple[Cell, int], list[Place]] = defaultdict(list)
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
            found[key].append((ledger, position))

    def order(key: tuple[Cell, int]) -> Any:
        (method, scenario, n, n_ps, sampler), seed = key
        return scenario, n, n_ps or 0, sampler, list(methods).index(method), seed

    keys = sorted(found, key=order)
    copies = [sorted(found[key], key=_fullness, reverse=True) for key in keys]
    blocks = [_block(each[0])._replace(cell=key[0]) for key, each in zip(keys, copies, strict=True)]
    metrics = list(dict.fromkeys(name for ledger in ledgers for name in ledger.metrics))
    versions = {
        name: ", ".join(dict.fromkeys(each.versions.get(name, "none") for each in ledgers))
        for ledger in ledgers
        for name in ledger.versions
    }
    return Ledger(methods, scenarios, metrics, versions, blocks, _gather(copies)), origins


def _block(place: Place) -> Block:
    return place[0].blocks[place[1]]


def _fullness(place: Place) -> tuple[int, int]:
    return _block(place).replicates, -len(_block(place).errors)


def _gather(blocks: list[list[Place]]) -> dict[str, Array]:
    names = dict.fromkeys(name for copies in blocks for each, _ in copies for name in each.columns)
    return {name: np.concatenate([_combine(name, copies) for copies in blocks]) for name in names}


def _combine(name: str, copies: list[Place]) -> Array:
    """Fill the gaps in a block's first copy from the others, which must agree with it."""
    values, block = copies[0][0].values(name, copies[0][1]), _block(copies[0])
    for ledger, position in copies[1:]:
        other, errors = ledger.values(name, position), ledger.blocks[position].errors
        values = values.astype(np.result_type(values, other))
        sound = ~np.isnan(other) & ~np.isin(np.arange(len(other)), [*block.errors, *errors])
        shared = values[: len(other)]
        np.copyto(shared, other, where=sound & np.isnan(shared))
        if name != "seconds" and not np.allclose(shared[sound], other[sound]):
            raise ValueError(
                f"The studies ran {block.cell.method!r} on the same draws at n = {block.cell.n} "
                f"and disagree on {name}. Give different methods different names."
            )
    return values
