"""The one progress bar: nothing for a short job, and a bar for a long one."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_WATCHED, _LOGGED = 2.0, 10.0  # seconds before a bar appears on a screen, or in a log
_OUTERMOST = threading.Lock()


@contextmanager
def progress_bar(
    total: int | None, unit: str, title: str = "", *, shown: bool | None = None, done: int = 0
) -> Iterator[Callable[..., None]]:
    """Yield a function to call, with a count or none, as steps finish; any thread may call it.

    By default a bar appears once the job has proved long. It then belongs to the outermost job
    alone, so that the folds of a cross-validation, or a study's workers, draw none of their own.

    Parameters
    ----------
    total : int or None
        The number of steps, if it is known.
    unit, title : str
        What a step is, and what the job is.
    shown : bool, optional
        Draw the bar at once, or never. Never also silences the jobs inside this one.
    done : int
        Steps finished before the start.
    """
    outermost = _OUTERMOST.acquire(blocking=False)
    wanted = outermost and not _in_worker() if shown is None else shown
    watched = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
    due = time.monotonic() + (0 if shown else _WATCHED if watched else _LOGGED)
    turn = threading.Lock()
    bar: Any = None

    def advance(steps: int = 1) -> None:
        nonlocal bar, done
        with turn:
            done += steps
            if bar is not None:
                bar.update(steps)
            elif wanted and time.monotonic() >= due:
                from tqdm import tqdm

                pause = 0.1 if watched else _LOGGED
                bar = tqdm(desc=title, total=total, initial=done, unit=unit, mininterval=pause)

    try:
        advance(0)
        yield advance
    finally:
        if outermost:
            _OUTERMOST.release()
        if bar is not None:
            bar.close()


def _in_worker() -> bool:
    module = sys.modules.get("multiprocessing")
    return module is not None and module.parent_process() is not None
