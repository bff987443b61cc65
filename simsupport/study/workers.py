"""Run chunks on joblib's workers, which get the user's code exactly as it is in this process."""

import io
import os
import threading
import time
import types
import warnings
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any, TypeAlias

import cloudpickle
import joblib
import numpy as np
import psutil
from joblib.externals.loky.process_executor import TerminatedWorkerError
from joblib.parallel import get_active_backend

from ..models.randomness import GLOBAL_GENERATORS
from ..table import Array
from .chunks import Chunk, Group, Scores
from .fingerprint import digest_files, members, module_file, quoted_globals

Finished: TypeAlias = Generator[tuple[Chunk, dict[int, Scores]], None, None]

_DEATH = "The worker process died, as after a segmentation fault or when memory runs out."


def pool(n_jobs: int | None, sources: str = digest_files([])) -> joblib.Parallel:
    """Return joblib's workers, which yield results as they come and end when this process does.

    joblib keeps workers between calls unless their start-up arguments change, so a new digest of
    ``sources`` retires those that may have imported an old version of a user's module.
    """
    streams = get_active_backend()[0].supports_return_generator  # "multiprocessing" does not
    start = {"initializer": _follow, "initargs": (os.getpid(), sources), "batch_size": 1}
    return joblib.Parallel(n_jobs, None if streams else "loky", "generator_unordered", **start)


class Workers:
    """The caller, joblib's workers or a Dask cluster, as ``n_jobs`` and joblib's settings say."""

    def __init__(self, n_jobs: int | None, modules: set[types.ModuleType]) -> None:
        self._n_jobs, self._modules = n_jobs, modules
        self._client = None if n_jobs == 1 else getattr(get_active_backend()[0], "client", None)
        self._alone = self._client is None and joblib.effective_n_jobs(n_jobs) == 1

    def run(self, chunks: Iterable[Chunk]) -> Finished:
        """Yield each chunk with its results. A fit that kills its worker is a failure."""
        if self._alone:
            yield from ((chunk, chunk.run()) for chunk in chunks)
            return
        send = self._on_joblib if self._client is None else self._on_dask
        lost: list[Chunk] = []
        with _sent_by_value(self._modules):
            self._pack = lru_cache(maxsize=2)(lambda group: _Packer(self._modules).pack(group))
            yield from send(iter(chunks), lost)
            if lost:
                warnings.warn("A worker died. Its fits are run again one by one.", stacklevel=2)
            for fit in (fit for chunk in lost for fit in chunk.fits()):
                fatal: list[Chunk] = []
                yield from send(iter([fit]), fatal)
                for cell, wanted in fit.wanted.items() if fatal else ():
                    yield fit, {cell: Scores(wanted, errors=dict.fromkeys(wanted.tolist(), _DEATH))}

    def _parcel(self, chunk: Chunk) -> tuple[Array, Chunk]:
        """Part the chunk from its group, which is packed once; joblib shares a large array."""
        return self._pack(chunk.group), replace(
            chunk, group=replace(chunk.group, jobs={}, metrics={})
        )

    def _on_joblib(self, chunks: Iterator[Chunk], lost: list[Chunk]) -> Finished:
        sent: dict[int, Chunk] = {}
        sources = digest_files(file for module in self._modules if (file := module_file(module)))

        def calls() -> Iterator[Any]:
            for chunk in chunks:
                sent[id(chunk)] = chunk
                yield joblib.delayed(_run)(id(chunk), *self._parcel(chunk))

        while True:
            with suppress(TerminatedWorkerError):  # one death takes down the whole pool
                for ticket, results in pool(self._n_jobs, sources)(calls()):
                    yield sent.pop(ticket), results
                break
        lost += sent.values()

    def _on_dask(self, chunks: Iterator[Chunk], lost: list[Chunk]) -> Finished:
        """Use the client itself: joblib gives up on queued workers, and hangs on dead ones."""
        from distributed import KilledWorker, as_completed

        client: Any = self._client
        sent: dict[Any, Chunk] = {}
        finished = as_completed(loop=client.loop)
        try:
            while True:
                room = 16 + 3 * sum(client.nthreads().values()) - len(sent)
                for chunk in islice(chunks, max(room, 0)):
                    future = client.submit(_run, 0, *self._parcel(chunk), pure=False)
                    sent[future] = chunk
                    finished.add(future)
                if not sent:
                    return
                for future in finished.next_batch():
                    chunk = sent.pop(future)
                    try:
                        results = future.result()[1]
                    except KilledWorker:
                        lost.append(chunk)
                    else:
                        yield chunk, results
        finally:
            client.cancel(list(sent))


def _run(ticket: int, group: Array, chunk: Chunk) -> tuple[int, dict[int, Scores]]:
    return ticket, replace(chunk, group=cloudpickle.loads(group.tobytes())).run()


def _follow(parent: int, sources: str) -> None:
    """End this worker, and any programs that it started, once its parent has gone."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                child.kill()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _global_generator(position: int) -> Any:
    return GLOBAL_GENERATORS[position]


def _restore_function(function: types.FunctionType, parts: tuple[Any, Any, Any]) -> None:
    restore, state, quoted = parts
    restore(function, state)
    function.__globals__.update(quoted)


class _Packer(cloudpickle.Pickler):
    """Sends a module's members after the module, so that modules may import each other.

    A global generator stays the global one, where pickle would freeze a copy of it. A function
    also takes the globals that only its queries and formulas name, which pickle would leave.
    """

    def __init__(self, modules: set[types.ModuleType]) -> None:
        self._modules, self._buffer = modules, io.BytesIO()
        super().__init__(self._buffer)

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, types.ModuleType) and value in self._modules:
            return types.ModuleType, (value.__name__,), dict(members(value))
        for position, each in enumerate(GLOBAL_GENERATORS):
            if value is each:
                return _global_generator, (position,)
        recipe = super().reducer_override(value)
        if isinstance(value, types.FunctionType) and recipe is not NotImplemented:
            make, arguments, state, *_, restore = recipe
            quoted = quoted_globals(value.__code__, value.__globals__)
            return (make, arguments, (restore, state, quoted), None, None, _restore_function)
        return recipe

    def pack(self, group: Group) -> Array:
        self.dump(group)
        return np.frombuffer(self._buffer.getvalue(), np.uint8)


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
