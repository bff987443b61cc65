"""Refusing what cannot fit, before it is allocated."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_ROOT = Path("/")


def require_memory(n_bytes: float, what: str) -> None:
    """Refuse a request larger than `memory_limit`."""
    if n_bytes >= 2**26 and n_bytes > (limit := memory_limit()):
        raise MemoryError(
            f"{what} needs {n_bytes / 2**30:,.1f} GiB; the limit here is {limit / 2**30:,.1f} GiB."
        )


def memory_limit() -> int:
    """Return the least of the machine's memory, a container's limit and the address-space cap."""
    import psutil

    limits = [psutil.virtual_memory().total, *_container_limits()]
    if hasattr(psutil, "RLIMIT_AS"):
        limits.append(psutil.Process().rlimit(psutil.RLIMIT_AS)[0])
    return min(limit for limit in limits if limit > 0)


def _container_limits() -> Iterator[int]:
    """Yield the limits of this process's Linux control group and of each group above it.

    Docker, Kubernetes and Slurm all set these. Inside a container the group may be mounted as the
    root, which the walk upwards reaches too.
    """
    for line in _read(_ROOT / "proc/self/cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers == "":  # version 2
            mount, file = "sys/fs/cgroup", "memory.max"
        elif "memory" in controllers.split(","):
            mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
        else:
            continue
        group = PurePosixPath(name.lstrip("/"))
        for folder in (group, *group.parents):
            if (limit := _read(_ROOT / mount / folder / file).strip()).isdigit():
                yield int(limit)


def _read(file: Path) -> str:
    try:
        return file.read_text()
    except OSError:
        return ""
