"""Refusing what cannot fit, before it is allocated."""

import psutil


def require_memory(n_bytes: float, what: str) -> None:
    """Refuse a request larger than the machine's memory or the process's address-space cap."""
    if n_bytes < 2**26:
        return
    limit = psutil.virtual_memory().total
    if hasattr(psutil, "RLIMIT_AS") and (cap := psutil.Process().rlimit(psutil.RLIMIT_AS)[0]) > 0:
        limit = min(limit, cap)
    if n_bytes > limit:
        raise MemoryError(
            f"{what} needs {n_bytes / 2**30:,.1f} GiB; the limit here is {limit / 2**30:,.1f} GiB."
        )
