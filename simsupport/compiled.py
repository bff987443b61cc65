"""How inner loops are compiled and cached, and the three that every solver uses."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numba import njit
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

# Read now, while the files are what was imported.
_FILES = sorted(Path(__file__).parent.rglob("*.py"))
SOURCE = sha256(b"".join(map(Path.read_bytes, _FILES))).hexdigest()
"""A digest of the package, under which machine code and cached results are stored."""


def _compiler(**options: Any) -> Callable[[Function], Function]:
    # Left unset, _nrt would be that of whichever kernel calls this one first.
    options.setdefault("_nrt", True)
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

    def compile_lazily(function: Function) -> Function:
        dispatcher = njit(**options)(function)
        with suppress(RuntimeError):  # with no writable folder, each process compiles for itself
            dispatcher.enable_caching()
            # numba stamps machine code with the kernel's own file, though it holds its callees too.
            # It reads the version first, so it never unpickles types that an upgrade has removed.
            index = dispatcher._cache._cache_file
            index._version, index._source_stamp = (index._version, SOURCE), SOURCE
        return dispatcher

    return compile_lazily


kernel = _compiler(fastmath={"reassoc", "contract"})
"""Compile a loop whose sums may be taken in any order."""

inner_kernel = _compiler(fastmath={"reassoc", "contract"}, no_cpython_wrapper=True)
"""The same for a loop that only kernels call; with no way in from Python it compiles faster."""

lean_kernel = _compiler(fastmath={"reassoc", "contract"}, no_cpython_wrapper=True, _nrt=False)
"""An inner kernel that allocates nothing, and so need not count references when it is called."""

inline_kernel = _compiler(
    fastmath={"reassoc", "contract"}, no_cpython_wrapper=True, _nrt=False, forceinline=True
)
"""A lean kernel so short that handing it its arguments would take longer than running it."""

fused_kernel = _compiler(fastmath={"contract"})
"""Compile a loop that keeps its order, but may multiply and add in one rounding."""

strict_kernel = _compiler()
"""Compile a loop whose arithmetic must run as written."""


@kernel
def assign(target: NDArray, source: NDArray) -> None:
    """Copy into the start of ``target``; numba takes seconds to compile ``target[:] = source``."""
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def dot(a: NDArray, b: NDArray) -> float:
    """Return the inner product, without a library call's overhead."""
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def submatrix(G: NDArray, rows: NDArray, columns: NDArray) -> NDArray:
    """Return ``G[np.ix_(rows, columns)]``, several times faster."""
    out = np.empty((len(rows), len(columns)))
    for i, row in enumerate(rows):
        for j in range(len(columns)):
            out[i, j] = G[row, np.uintp(columns[j])]
    return out
