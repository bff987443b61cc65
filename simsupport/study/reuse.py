"""Which stored results a study may reuse.

A fingerprint shows that the code is the same, but not that the files, settings and programs that
it reads are. So a user's code is also replayed on a replicate of every cell, and results are kept
under the way that it then behaved.
"""

from collections import defaultdict
from typing import TypeAlias

import numpy as np

from .cache import Cache
from .chunks import Scores
from .seeds import digest

Sketches: TypeAlias = dict[str, int | None]  # by the replicate's number; None if the fit raised


class Reuse:
    """A study's view of a cache.

    ``keys`` holds, for each cell that may be kept, digests of its method and of its draws.
    """

    def __init__(self, cache: Cache, keys: dict[int, tuple[str, str]]) -> None:
        self._cache, self._keys = cache, dict(keys)
        self._behaviours: dict[int, str] = {}

    def recognise(self, sketches: dict[int, Sketches]) -> None:
        """Match each replayed cell to an earlier run in which its method behaved the same.

        A difference in any cell rules out a run for all of that method's cells.
        """
        by_method: dict[str, dict[int, Sketches]] = defaultdict(dict)
        for cell, seen in sketches.items():
            if any(seen.values()):
                by_method[self._keys[cell][0]][cell] = seen
            else:
                del self._keys[cell]
        for method, cells in by_method.items():
            now = {self._keys[cell][1]: seen for cell, seen in cells.items()}
            runs = self._cache.parts(["behaviours", method]).values()
            alike = [run for run in runs if _agree(run["sketches"], now)]
            new = str(digest(sorted(now.items())))
            names = dict.fromkeys(now, new)
            for run in reversed(alike):
                for draws in now.keys() & run["sketches"].keys():
                    if any(now[draws].get(i) for i, old in run["sketches"][draws].items() if old):
                        names[draws] = run["names"][draws]
            self._cache.put(["behaviours", method], {"sketches": now, "names": names}, new)
            self._behaviours |= {cell: names[self._keys[cell][1]] for cell in cells}

    def load(self, cell: int, replicates: int) -> list[Scores]:
        """Return what is stored of a cell's first replicates."""
        found = []
        for part in self._cache.parts(self._key(cell)).values() if cell in self._keys else ():
            places = part["start"] + part["offsets"].astype(int)
            if (kept := places < replicates).any():
                columns = dict(zip(part["names"], part["values"][:, kept], strict=True))
                found.append(Scores(places[kept], columns, complaints=part["complaints"]))
        return found

    def keeps(self, cell: int) -> bool:
        """Tell whether a cell's results are stored at all."""
        return cell in self._keys

    def store(self, cell: int, start: int, scores: Scores) -> None:
        """Keep the chunk that begins at ``start``."""
        if scores.columns:
            part = {
                "start": start,
                "offsets": (scores.replicates - start).astype(np.int16),
                "names": list(scores.columns),
                "values": np.array(list(scores.columns.values()), dtype=float),
                "complaints": scores.complaints,
            }
            self._cache.put(self._key(cell), part, str(start))

    def _key(self, cell: int) -> list[str]:
        return ["cell", *self._keys[cell], self._behaviours.get(cell, "")]


def _agree(then: dict[str, Sketches], now: dict[str, Sketches]) -> bool:
    """Tell whether every fit that once gave an answer gives it again."""
    return all(
        then.get(draws, {}).get(replicate) in (None, sketch)
        for draws, seen in now.items()
        for replicate, sketch in seen.items()
    )
