"""Runs a call in the worker of its tool, and cuts it off at a limit on CPU time."""

import json
import os
import select
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

ROOT = Path(__file__).parent.parent
PEERS = Path(os.environ.get("SIMSUPPORT_PEERS", ROOT / ".tools" / "peers"))
WORKERS = {
    "ours": [sys.executable, "-m", "benchmarks.worker", "benchmarks.ours"],
    "peers": [PEERS / "bin" / "python", "-m", "benchmarks.worker", "benchmarks.peers"],
    "R": ["Rscript", ROOT / "benchmarks" / "worker.R"],
}
ONE_THREAD = {f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")}

# A call that takes under 1.5 s is repeated, at least once and for 0.2 s, and its best time counts.
REPEATED = {"repeat_below": 1.5, "repeat_for": 0.2}
ONCE = {"repeat_below": 0, "repeat_for": 0}


@dataclass(frozen=True)
class Run:
    seconds: float
    memory: int | None = None  # peak bytes beyond the data
    answer: dict | None = None
    wall: float | None = None  # seconds on the clock, from a Python worker
    cut_off: bool = False  # if so, `seconds` is a lower bound


class CallFailedError(RuntimeError):
    """A timed call raised or crashed; its own message is on stderr."""


def patience(ours):
    """How long a peer may take: past this, the exact ratio no longer decides any target."""
    return min(max(2.2 * ours.seconds, 0.3), 25)


def measure(name, problem, *, limit=float("inf"), repeats=REPEATED, **options):
    """Time `name`, such as "R.path" or "peers.adelie", on a stored problem."""
    tool, call = name.split(".")
    worker, kernels = _worker(tool), _compiled_kernels()
    result = Path(problem.folder) / "result.json"
    result.unlink(missing_ok=True)
    request = {"call": call, "folder": problem.folder, "result": str(result), "options": options}
    worker.stdin.write(json.dumps(request | repeats).encode() + b"\n")

    cut_off = False
    for line in iter(worker.stdout.readline, b""):
        if line.startswith(b"@start"):
            cut_off = _supervise(int(line.split()[1]), worker, limit)
        elif line.startswith(b"@end"):
            break
    else:
        _worker.cache_clear()
    if cut_off:
        return Run(limit, cut_off=True)
    if not result.exists():
        raise CallFailedError(name)
    if _compiled_kernels() != kernels:  # the warm-up missed a kernel, so that timed the compiler
        return measure(name, problem, limit=limit, repeats=repeats, **options)
    return Run(**json.loads(result.read_text()))


def _compiled_kernels():
    return {(file, file.stat().st_mtime) for file in (ROOT / "simsupport").rglob("*.nbc")}


def borrow_peers():
    """Make the peers importable in this process, behind this environment's own packages."""
    sys.path.extend(str(folder) for folder in PEERS.glob("lib/python*/site-packages"))


@cache
def _worker(tool):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    return subprocess.Popen(WORKERS[tool], cwd=ROOT, env=os.environ | ONE_THREAD, **pipes)


def _supervise(pid, worker, limit):
    """Wait for the fork's first call to finish; kill it and return True if it passes the limit."""
    with suppress(psutil.NoSuchProcess):
        fork = psutil.Process(pid)
        start = sum(fork.cpu_times()[:2])
        while not select.select([worker.stdout], [], [], 0.02)[0]:
            if sum(fork.cpu_times()[:2]) - start > limit:
                fork.kill()
                return True
    return False
