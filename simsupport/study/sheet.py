"""The results of a study while they come in, in any order."""

from collections import defaultdict

import numpy as np

from ..table import Array, require_memory
from .chunks import Scores
from .ledger import Cell
from .scoring import CURVE, METRICS, unsupported

_TO_DO, _DONE, _FAILED = range(3)
_ALWAYS = ("success", "seconds")


class Sheet:
    """A (cells, replicates) array for each metric that some method has given."""

    def __init__(self, cells: list[Cell], replicates: int) -> None:
        require_memory(24 * len(cells) * replicates, "Holding the study's results")
        self.cells = cells
        self.errors: list[dict[int, str]] = [{} for _ in cells]
        self.complaints: list[dict[str, str]] = [{} for _ in cells]
        self._state = np.full((len(cells), replicates), _TO_DO, dtype=np.int8)
        self._columns: dict[str, Array] = {}
        for name in _ALWAYS:
            self._column(name)

    def enter(self, cell: int, scores: Scores) -> None:
        """Record some replicates of a cell."""
        places = scores.replicates
        for name, values in scores.columns.items():
            self._column(name)[cell, places] = values
        self._state[cell, places] = _DONE
        if scores.errors:
            self._state[cell, list(scores.errors)] = _FAILED
            self.errors[cell] |= scores.errors
            for column in self._columns.values():
                column[cell, list(scores.errors)] = np.nan
        self.complaints[cell] = scores.complaints | self.complaints[cell]

    def to_do(self, cell: int, start: int, stop: int) -> Array:
        """List the replicates in a span that have not been tried."""
        return start + np.flatnonzero(self._state[cell, start:stop] == _TO_DO)

    def remaining(self) -> Array:
        """Count the replicates that each cell still needs."""
        return np.count_nonzero(self._state == _TO_DO, axis=1)

    def done(self, cell: int, start: int, stop: int) -> Scores:
        """Return the replicates in a span whose fits did not raise."""
        places = start + np.flatnonzero(self._state[cell, start:stop] == _DONE)
        columns = {name: values[cell, places] for name, values in self._columns.items()}
        columns = {name: values for name, values in columns.items() if not np.isnan(values).all()}
        return Scores(places, columns, complaints=self.complaints[cell])

    def close(self) -> dict[str, Array]:
        """Count failures as misses, empty what a method's answers cannot support, and flatten."""
        by_method = defaultdict(list)
        for position, cell in enumerate(self.cells):
            by_method[cell.method].append(position)
        forms = self._columns.pop("form", None)
        for cells in by_method.values():
            form = np.nan if forms is None else np.fmax.reduce(forms[cells], axis=None)
            for name in self._columns.keys() & unsupported(form):
                self._columns[name][cells] = np.nan
            if any(self.errors[cell] for cell in cells):
                self._count_misses(cells)
        for name in self._columns.keys() & {"success", "support"}:
            if not np.isnan(self._columns[name]).any():  # a quarter of the memory
                self._columns[name] = self._columns[name].astype(bool)
        return {
            name: values.ravel()
            for name, values in self._columns.items()
            if name in _ALWAYS or not np.isnan(values).all()
        }

    def _count_misses(self, cells: list[int]) -> None:
        failed = self._state[cells] == _FAILED
        for name in self._columns.keys() & {"success", "support"}:
            values = self._columns[name][cells]
            if failed.all() or not np.isnan(values).all():
                self._columns[name][cells] = np.where(failed, 0, values)

    def _column(self, name: str) -> Array:
        if name not in self._columns:
            built_in = name in METRICS or name in CURVE or name == "form"
            dtype = np.float32 if built_in else np.float64  # a user's metric may have any range
            self._columns[name] = np.full(self._state.shape, np.nan, dtype)
        return self._columns[name]
