"""Finished chunks on disk, as plain arrays under a key that covers all they depend on."""

import hashlib
import json
import os
import platform
import tempfile
import zipfile
from functools import cache
from importlib.metadata import version
from pathlib import Path

import numpy as np

from .. import __version__
from ..table import Array
from .chunks import Cell
from .fingerprint import SOURCE, environment


@cache
def versions() -> dict[str, str]:
    """Return the versions behind a result."""
    libraries = ("numpy", "scipy", "numba", "scikit-learn", "python-glmnet")
    own = {"simsupport": __version__, "source": SOURCE[:12], "python": platform.python_version()}
    return own | {name: version(name) for name in libraries}


def load(folder: Path, key: str) -> Array | None:
    """Return the array stored under a key; a missing or damaged file is a miss."""
    try:
        with _path(folder, key).open("rb") as file, np.load(file, allow_pickle=False) as stored:
            return stored["values"] if str(stored["key"]) == key else None
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return None


def store(folder: Path, key: str, values: Array) -> None:
    """Write under a temporary name and then rename, so that no reader sees half a file."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as scratch:
        np.savez(draft := Path(scratch, "draft.npz"), values=values, key=key)
        draft.replace(_path(folder, key))


def _path(folder: Path, key: str) -> Path:
    return folder / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.npz"


class Cache:
    """A folder that any number of processes may share.

    ``methods`` and ``scenarios`` hold fingerprints; what has none is never stored.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        seed: int,
        methods: dict[str, str | None],
        scenarios: list[str | None],
    ) -> None:
        self.folder = Path(folder).expanduser()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.seed, self.methods, self.scenarios = seed, methods, scenarios

    def get(self, cell: Cell, replicates: range) -> Array | None:
        """Return the metrics of these replicates, if they are stored."""
        key = self._key(cell, replicates)
        return load(self.folder, key) if key else None

    def put(self, cell: Cell, replicates: range, scores: Array) -> None:
        """Store the metrics of these replicates."""
        if key := self._key(cell, replicates):
            store(self.folder, key, scores)

    def _key(self, cell: Cell, replicates: range) -> str | None:
        method, scenario = self.methods[cell.method], self.scenarios[cell.scenario]
        if method is None or scenario is None:
            return None
        what = {"method": method, "scenario": scenario, "n": cell.n, "sampler": cell.sampler}
        draws = {"seed": self.seed, "start": replicates.start, "stop": replicates.stop}
        return json.dumps(what | draws | {"environment": environment(), "versions": versions()})
