"""Run chunks on joblib's workers, which get the user's code exactly as it is in this process."""

import io
import types
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any

import cloudpickle
import joblib

from .chunks import Chunk, Scores
from .fingerprint import Fingerprints, members


def run_in_parallel(
    chunks: list[Chunk], n_jobs: int | None, fingerprints: Fingerprints
) -> Generator[tuple[int, list[Scores]], None, None]:
    """Yield each chunk's position and results as it finishes."""
    # joblib keeps workers between calls unless their start-up arguments change. Those that have
    # imported a user's module must go when its file changes.
    restart = {"initializer": id, "initargs": (fingerprints.sources(),)}
    workers = joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1, **restart)
    with _sent_by_value(fingerprints.modules):
        parcels = (_Packer(fingerprints.modules).pack(chunk) for chunk in chunks)
        yield from workers(joblib.delayed(_run)(*parcel) for parcel in enumerate(parcels))


def _run(position: int, parcel: bytes) -> tuple[int, list[Scores]]:
    return position, cloudpickle.loads(parcel).run()


class _Packer(cloudpickle.Pickler):
    """Sends a module's members after the module, so that modules may import each other."""

    def __init__(self, modules: set[types.ModuleType]) -> None:
        self._modules, self._buffer = modules, io.BytesIO()
        super().__init__(self._buffer)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.ModuleType) and value in self._modules:
            return types.ModuleType, (value.__name__,), dict(members(value))
        return super().reducer_override(value)

    def pack(self, chunk: Chunk) -> bytes:
        self.dump(chunk)
        return self._buffer.getvalue()


@contextmanager
def _sent_by_value(modules: set[types.ModuleType]) -> Iterator[None]:
    registered = cloudpickle.list_registry_pickle_by_value()
    modules = {module for module in modules if module.__name__ not in registered}
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)
