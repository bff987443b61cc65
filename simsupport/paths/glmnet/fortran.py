"""The one place that calls glmnet's Fortran, which overwrites its arrays and checks little."""

import ctypes
import threading
from functools import cache
from typing import Any

import numpy as np

_PATH = "jd vp cl ne nx nlam flmin ulam thr"
_RESULT = "ca ia nin dev alm nlp jerr"
_LIKELIHOOD = "ca ia nin dev0 dev alm nlp jerr"
_ARGUMENTS = {
    "elnet": f"ka parm no ni x y w {_PATH} isd intr maxit lmu a0 {_RESULT}",
    "multelnet": f"parm no ni nc x y w {_PATH} isd jsd intr maxit lmu a0 {_RESULT}",
    "lognet": f"parm no ni nc x y g {_PATH} isd intr maxit kopt lmu a0 {_LIKELIHOOD}",
    "fishnet": f"parm no ni x y g w {_PATH} isd intr maxit lmu a0 {_LIKELIHOOD}",
    "coxnet": f"parm no ni x y d g w {_PATH} maxit isd lmu {_LIKELIHOOD}",
}
_LEAST_GAIN = 1e-5  # the library's own default, which is global state
_LOCK = threading.Lock()


def call(routine: str, arguments: dict[str, Any], may_stall: bool) -> None:
    """Run a routine on named arguments, which it overwrites; a sparse one also takes ix and jx.

    Arrays must be in Fortran order, of doubles or of 32-bit integers.
    """
    names = _ARGUMENTS[routine.replace("sp", "")]
    values = [
        arguments[name]
        for name in names.replace(" x ", " x ix jx " if "sp" in routine else " x ").split()
    ]
    library = _load()
    with _LOCK:
        library.chg_fract_dev_(_reference(_LEAST_GAIN * may_stall))
        getattr(library, f"{routine}_")(*map(_reference, values))
        library.chg_fract_dev_(_reference(_LEAST_GAIN))


def _reference(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return ctypes.c_void_p(value.ctypes.data)
    return ctypes.byref(
        ctypes.c_double(value) if isinstance(value, float) else ctypes.c_int32(value)
    )


@cache
def _load() -> ctypes.CDLL:
    """Open the compiled file, found through its distribution so that no import can hide it.

    Its Python interface is never used, so a file built for another version of Python serves too.
    """
    from importlib.metadata import distributions

    for package in distributions(name="python-glmnet"):
        for file in package.files or []:
            if file.name.startswith("_glmnet.") and file.suffix in (".so", ".pyd"):
                return ctypes.CDLL(str(file.locate()))
    raise ImportError(
        "thresh= and solver='glmnet' need glmnet's Fortran, which is not installed. Leave them out "
        "for the exact solution, or get it with: pip install python-glmnet==2.6.1 (where that has "
        "no wheel it needs gfortran; see docs/install.md)."
    )
