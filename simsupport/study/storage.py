"""The stored format: a ZIP file of one JSON document and plain arrays. See docs/study-format.md."""

import json
import os
import tempfile
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from ..table import require_memory
from .ledger import Block, Cell, Ledger

FORMAT, VERSION = "simsupport study", 1
_PLAIN = ("methods", "scenarios", "metrics", "versions")


def write(ledger: Ledger, path: str | os.PathLike[str]) -> None:
    """Write under a temporary name and then rename, so that a failure spoils no earlier file."""
    document: dict[str, Any] = {"format": FORMAT, "version": VERSION}
    document |= {name: getattr(ledger, name) for name in _PLAIN}
    document["columns"] = list(ledger.columns)
    document["blocks"] = [block.cell._asdict() | block._asdict() for block in ledger.blocks]
    for block in document["blocks"]:
        del block["cell"]
    path = Path(path).expanduser()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as scratch:
        draft = Path(scratch, "study.zip")
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr("study.json", json.dumps(document, indent=1, allow_nan=False))
            for position, values in enumerate(ledger.columns.values()):
                with archive.open(f"columns/{position}.npy", "w", force_zip64=True) as file:
                    stored = values.astype(np.float32) if values.dtype == bool else values
                    np.save(file, stored, allow_pickle=False)
        draft.replace(path)


def read(path: str | os.PathLike[str]) -> Ledger:
    """Read a file of this or any earlier version, without running anything in it."""
    try:
        with zipfile.ZipFile(Path(path).expanduser()) as archive:
            require_memory(sum(each.file_size for each in archive.infolist()), f"The study {path}")
            return _parse(archive)
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"Cannot read {path} as a study: {error}") from error


def _parse(archive: zipfile.ZipFile) -> Ledger:
    document = json.loads(archive.read("study.json"))
    if document["format"] != FORMAT:
        raise ValueError(f"its format is {document['format']!r}.")
    if document["version"] > VERSION:
        raise ValueError(
            f"it is of version {document['version']}, and this simsupport reads up to {VERSION}. "
            "Upgrade simsupport."
        )
    blocks = [
        Block(
            Cell(*(record[name] for name in Cell._fields)),
            record["seed"],
            record["replicates"],
            {int(replicate): error for replicate, error in record["errors"].items()},
        )
        for record in document["blocks"]
    ]
    count, columns = sum(block.replicates for block in blocks), {}
    for position, name in enumerate(document["columns"]):
        with archive.open(f"columns/{position}.npy") as file:
            columns[name] = values = np.lib.format.read_array(file, allow_pickle=False)
        if values.shape != (count,) or values.dtype.kind not in "if":
            raise ValueError(f"its column {name!r} is not {count} numbers.")
    return Ledger(**{name: document[name] for name in _PLAIN}, blocks=blocks, columns=columns)
