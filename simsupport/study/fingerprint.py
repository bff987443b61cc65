"""A digest of the code and data that an object's behaviour depends on, the same in every process.

Installed code is known by its name and version. A user's code is followed through its bytecode,
defaults, closures, globals, imports and class bodies. Other objects are taken apart as pickle
would take them apart. What code reads while it runs cannot all be seen here; see `reuse`.
"""

import contextlib
import copyreg
import dis
import hashlib
import importlib.metadata
import os
import random
import re
import site
import sys
import sysconfig
import types
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ..models.randomness import GENERATOR_TYPES, GLOBAL_GENERATORS

_PACKAGE = Path(__file__).resolve().parents[1]
_LIBRARIES = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
_ATOMS = (type(None), type(...), bool, int, float, complex, str, bytes, object)
_BOOKKEEPING = {
    *("__builtins__", "__cached__", "__loader__", "__spec__", "__warningregistry__"),
    *("__dict__", "__weakref__", "__slotnames__", "__firstlineno__", "_abc_impl"),
    *("__annotate_func__", "__annotations_cache__"),
}
_KNOWN = {"simsupport", "numpy", "scipy", "numba", "sklearn", *sys.stdlib_module_names}
_SCRIPTS = (".R", ".r", ".py", ".jl", ".m", ".sh", ".stan")


def digest_files(paths: Any) -> str:
    """Digest the contents of some files."""
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()


class Fingerprint:
    """An object's digest, and what was met on the way to it.

    Attributes
    ----------
    digest : str
        The digest. It leaves out the state of generators, which a study sets for each replicate.
    hidden : str or None
        Why the digest cannot be trusted, if it met something like an open file.
    foreign : bool
        Whether it met code beyond Python, this package and the libraries that this stands on.
    generators : list
        The random generators that it met, other than the global ones.
    modules : set
        The user's own modules that it met, if they are written in Python.
    """

    def __init__(self, value: Any) -> None:
        self.hidden: str | None = None
        self.foreign = False
        self.generators: list[Any] = []
        self.modules: set[types.ModuleType] = set()
        self.digest = self._digest(value, {}, 0).hex()

    def _digest(self, value: Any, seen: dict[int, tuple[Any, bytes]], depth: int) -> bytes:
        kind = type(value)
        if (kind is str or isinstance(value, Path)) and _is_script(str(value)):
            return digest_files([Path(value)]).encode()
        if kind in _ATOMS:
            return hashlib.sha256(b"object" if kind is object else repr(value).encode()).digest()
        if id(value) in seen:
            return seen[id(value)][1]
        seen[id(value)] = value, f"cycle {depth}".encode()  # holding value keeps its id unique
        if kind in (set, frozenset):
            parts = sorted(self._digest(item, dict(seen), depth + 1) for item in value)
        elif kind in (np.ndarray, np.memmap) and not value.dtype.hasobject:
            data = np.ascontiguousarray(value).reshape(-1).view(np.uint8)
            parts = [repr((value.dtype, value.shape)).encode(), hashlib.sha256(data.data).digest()]
        else:
            try:
                parts = [self._digest(part, seen, depth + 1) for part in self._parts(value)]
            except Exception as error:  # an object may refuse to be taken apart in any way it likes
                self.hidden, parts = str(error), []
        digest = hashlib.sha256(b"".join([kind.__name__.encode(), *parts])).digest()
        seen[id(value)] = value, digest
        return digest

    def _parts(self, value: Any) -> list[Any]:
        if type(value) in (list, tuple):
            return list(value)
        if type(value) in (dict, types.MappingProxyType):
            return [part for item in value.items() for part in item]
        if isinstance(value, types.CodeType):
            names = value.co_names, value.co_varnames, value.co_freevars
            shape = value.co_argcount, value.co_kwonlyargcount, value.co_flags
            return [value.co_code, value.co_exceptiontable, value.co_consts, names, shape]
        if isinstance(value, types.FunctionType):
            return self._function(value)
        if isinstance(value, types.ModuleType):
            if self._is_installed(value.__name__):
                return [value.__name__, _release(value.__name__)]
            files = [file] if (file := module_file(value)) else []
            return [digest_files(files), None if _is_compiled(value) else members(value)]
        if isinstance(value, type):
            if self._is_installed(value.__module__) and _is_importable(value):
                return [value.__module__, value.__qualname__, _release(value.__module__)]
            return [value.__name__, value.__bases__, members(value)]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, cached_property):
            return [value.func]
        if isinstance(value, GENERATOR_TYPES) and not isinstance(value, random.SystemRandom):
            if not any(value is known for known in (*GLOBAL_GENERATORS, *self.generators)):
                self.generators.append(value)
            return []
        if type(value).__module__.startswith("numba.") and hasattr(value, "py_func"):
            return [value.py_func, repr(value.targetoptions)]
        reduce = copyreg.dispatch_table.get(type(value))
        pieces = reduce(value) if reduce else value.__reduce_ex__(4)
        if isinstance(pieces, str):  # pickled by name: a compiled function, or a wrapper
            module = sys.modules.get(getattr(value, "__module__", ""))
            return [pieces, getattr(value, "__wrapped__", module)]
        return [list(piece) if isinstance(piece, Iterator) else piece for piece in pieces]

    def _function(self, function: types.FunctionType) -> list[Any]:
        home = function.__globals__.get("__name__", "")
        installed = self._is_installed(home)
        if installed and _is_importable(function) and self._is_installed(function.__module__):
            return [function.__module__, function.__qualname__, _release(function.__module__)]
        parts = [function.__code__, function.__defaults__, function.__kwdefaults__, vars(function)]
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # not assigned yet
                parts.append(cell.cell_contents)
        if installed:
            return [*parts, home]
        reach = function.__code__, function.__globals__
        return [*parts, list(self._reached(*reach)), quoted_globals(*reach)]

    def _is_installed(self, name: str) -> bool:
        package, module = name.partition(".")[0], sys.modules.get(name)
        self.foreign |= package not in _KNOWN
        if package in sys.builtin_module_names:
            return True
        if module is None or name in ("__main__", "__mp_main__"):
            return False
        places = (
            [module_file(module)]
            if module_file(module)
            else map(Path, vars(module).get("__path__", ()))
        )
        if any(_is_library(place) for place in places):
            return True
        self.foreign = True
        if not _is_compiled(module):
            self.modules.add(module)
        return False

    def _reached(self, code: types.CodeType, namespace: dict[str, Any]) -> Iterator[Any]:
        """Yield the globals, modules and settings that the code reads."""
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        for i, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in namespace:
                yield step.argval, namespace[step.argval]
            elif step.opname == "LOAD_GLOBAL" and step.argval in ("eval", "exec", "globals"):
                self.hidden = f"{code.co_name} calls {step.argval}()"
            elif step.opname == "IMPORT_NAME":
                level, names = steps[i - 2].argval, steps[i - 1].argval
                with contextlib.suppress(ImportError):
                    yield __import__(step.argval, namespace, None, names, level)
            elif step.opname == "LOAD_CONST" and {"environ", "getenv"} & set(code.co_names):
                yield os.environ.get(step.argval) if isinstance(step.argval, str) else None
        if "argv" in code.co_names:
            yield sys.argv[1:]
        for constant in code.co_consts:
            if isinstance(constant, types.CodeType):
                yield from self._reached(constant, namespace)


def quoted_globals(code: types.CodeType, namespace: dict[str, Any]) -> dict[str, Any]:
    """Find the globals that code names in a query, as ``@cut``, or in a formula with ``~``."""
    found: dict[str, Any] = {}
    for constant in (step.argval for step in dis.get_instructions(code) if "CONST" in step.opname):
        if isinstance(constant, types.CodeType):
            found |= quoted_globals(constant, namespace)
        elif isinstance(constant, str):
            named = re.findall(r"\w+" if "~" in constant else r"(?<=@)\w+", constant)
            found |= {name: namespace[name] for name in named if name in namespace}
    return found


def _is_script(text: str) -> bool:
    return text.endswith(_SCRIPTS) and os.path.isfile(text)


@cache
def _release(module: str) -> str:
    """Return the version of an installed module; those in `_KNOWN` are in every cache key."""
    if (package := module.partition(".")[0]) in _KNOWN:
        return ""
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:  # it is installed under another name
        return str(getattr(sys.modules.get(package), "__version__", ""))


def members(holder: Any) -> list[tuple[str, Any]]:
    """List what a module or class defines, without the interpreter's bookkeeping."""
    return [
        (name, value)
        for name, value in sorted(vars(holder).items())
        if name not in _BOOKKEEPING and not isinstance(value, types.MemberDescriptorType)
    ]


def _is_importable(value: Any) -> bool:
    found = sys.modules.get(value.__module__)
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    compiled = isinstance(value, type) and bool(value.__flags__ & 1 << 8)  # an immutable type
    return compiled or getattr(found, "__func__", found) is value


def _is_compiled(module: types.ModuleType) -> bool:
    return (file := module_file(module)) is not None and file.suffix != ".py"


def module_file(module: types.ModuleType) -> Any:
    """Return the file of a module, or None."""
    name = vars(module).get("__file__")
    return Path(name) if name and Path(name).is_file() else None


@cache
def _is_library(path: Path) -> bool:
    path = path.resolve()
    roots = [_PACKAGE, *(Path(folder).resolve() for folder in _LIBRARIES)]
    return "site-packages" in path.parts or any(map(path.is_relative_to, roots))
