"""Results on disk, in one SQLite file of bounded size. No fault of the disk reaches the caller."""

import base64
import functools
import hashlib
import json
import os
import platform
import sqlite3
import time
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import distributions, version
from pathlib import Path
from typing import Any, Self

import numpy as np

from .. import __version__
from ..compiled import SOURCE

LIMIT = 2**28  # bytes, beyond which the entries that have gone unused longest are dropped

_SET_UP = """
PRAGMA auto_vacuum = FULL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS entries (key TEXT, part TEXT, value BLOB, PRIMARY KEY (key, part));
CREATE TABLE IF NOT EXISTS uses (key TEXT PRIMARY KEY, time REAL);
"""


@functools.cache
def versions() -> dict[str, str]:
    """Return the versions behind a result."""
    libraries = ("numpy", "scipy", "numba", "scikit-learn")
    own = {"simsupport": __version__, "source": SOURCE[:12], "python": platform.python_version()}
    fortran = ["python-glmnet" for _ in distributions(name="python-glmnet")]  # it is optional
    return own | {name: version(name) for name in (*libraries, *fortran)}


class Cache:
    """A store that several processes may share. Use it in a ``with`` block.

    Keys and values are what JSON holds, and values may also hold NumPy arrays. Every key includes
    `versions`. A key may have several named parts, which are written apart and read together.

    Parameters
    ----------
    folder : path or None
        Where the file is. With None nothing is kept.
    """

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self._file = Path(folder or "").expanduser() / "cache.sqlite"
        self._connection: sqlite3.Connection | None = None
        self._used: set[str] = set()
        self._opened, self._warned, self._on = time.time(), False, folder is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._connection is not None:
            with self._guarded(), self._connect() as database:
                self._touch(self._used)
                self._shrink(database)
        self._disconnect()

    def get(self, key: Any) -> Any:
        """Return the value that was put under a key, or None."""
        return self.parts(key).get("")

    def parts(self, key: Any) -> dict[str, Any]:
        """Return every sound part of a key, by name."""
        found: dict[str, Any] = {}
        if self._on:
            with self._guarded():
                query = "SELECT part, value FROM entries WHERE key = ? ORDER BY rowid"
                for part, value in self._connect().execute(query, [name := _name(key)]).fetchall():
                    self._used.add(name)
                    with self._guarded():
                        found[part] = _decode(value, f"{name} {part}")
        return found

    def put(self, key: Any, value: Any, part: str = "") -> None:
        """Keep a value."""
        if self._on:
            entry = (name := _name(key)), part, _encode(value, f"{name} {part}")
            with self._guarded(), self._connect() as database:
                database.execute("REPLACE INTO entries VALUES (?, ?, ?)", entry)
                self._touch({name})

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(self._file, timeout=30)
            with suppress(sqlite3.OperationalError):  # a file that is read-only can still be read
                self._connection.executescript(_SET_UP)
        return self._connection

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection = None

    def _touch(self, names: set[str]) -> None:
        uses = [(name, time.time()) for name in names]
        self._connect().executemany("REPLACE INTO uses VALUES (?, ?)", uses)

    def _shrink(self, database: sqlite3.Connection) -> None:
        size = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, "
        size += "pragma_freelist_count, pragma_page_size"
        unused = "SELECT key FROM uses WHERE time < ? ORDER BY time"
        for key in database.execute(unused, [self._opened]).fetchall():
            if database.execute(size).fetchone()[0] <= LIMIT:
                break
            database.execute("DELETE FROM entries WHERE key = ?", key)
            database.execute("DELETE FROM uses WHERE key = ?", key)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """Turn a fault into one warning. The next call starts from a new connection."""
        try:
            yield
        except (sqlite3.Error, OSError, zlib.error, ValueError, TypeError) as error:
            self._disconnect()
            code = getattr(error, "sqlite_errorname", "")
            if code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                with suppress(OSError):
                    self._file.unlink()
            self._on &= not code.startswith("SQLITE_BUSY")  # never wait long twice
            if not self._warned:
                self._warned = True
                warnings.warn(
                    f"The cache {self._file} failed: {error}. The results are not affected, "
                    "but some may be computed again.",
                    stacklevel=4,
                )


def _name(key: Any) -> str:
    return hashlib.sha256(json.dumps([key, versions()]).encode()).hexdigest()[:32]


def _encode(value: Any, place: str) -> bytes:
    """Compress JSON. zlib's checksum covers the value and its place, so neither can go wrong."""
    return zlib.compress(json.dumps([place, value], default=_pack).encode(), 1)


def _decode(stored: bytes, place: str) -> Any:
    found, value = json.loads(zlib.decompress(stored), object_hook=_unpack)
    if found != place:
        raise ValueError("an entry is under the wrong key")
    return value


def _pack(value: Any) -> Any:
    if not isinstance(value, np.ndarray | np.generic):
        raise TypeError(f"A cache cannot hold a {type(value).__name__}.")
    if isinstance(value, np.generic):
        return value.item()
    data = value.tolist() if value.dtype.hasobject else base64.b64encode(value.tobytes()).decode()
    return {"__array__": [value.dtype.str, value.shape, data]}


def _unpack(record: dict[str, Any]) -> Any:
    if "__array__" not in record:
        return record
    dtype, shape, data = record["__array__"]
    if isinstance(data, list):
        return np.array(data, dtype=object)
    return np.frombuffer(bytearray(base64.b64decode(data)), dtype).reshape(shape)
