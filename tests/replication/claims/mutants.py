"""Plant faults chosen at random, one at a time, and count those that the claims notice.

    python tests/replication/claims/mutants.py SEED COUNT

A fault is one changed operator, comparison, number or function name, drawn uniformly from the
function bodies of FILES. Code that only refuses bad input or makes a label is left out. Each fault
meets the claims of kind "identity" that run the changed function, cheapest first, so the count is
a lower bound for `simsupport verify`. A survivor is printed for reading: it is set aside only if it
cannot change a result by more than rounding, or only swaps one arbitrary seed for another.
"""

import ast
import cProfile
import importlib
import os
import random
import signal
import sys
import time
import warnings
from pathlib import Path

import numba
import numpy as np
from numba.core.dispatcher import Dispatcher

import simsupport
from simsupport.replication.claims import CLAIMS, trials

ROOT = Path(simsupport.__file__).parent
FILES = ["theory/*", "models/*", "precision/*", "paths/interval", "estimators/screening"]
REFUSALS = ("audit", "_probe", "check_outcome", "check_link", "require_", "_require_fixed")
NOT_RESULTS = (*REFUSALS, "name", "_default_name", "parameters", "__repr__")
SWAPS = [
    (ast.Add, ast.Sub),
    (ast.Mult, ast.Div),
    (ast.Lt, ast.Gt),
    (ast.LtE, ast.GtE),
    (ast.Eq, ast.NotEq),
    (ast.And, ast.Or),
    (ast.USub, ast.UAdd),
    ("min", "max"),
    ("minimum", "maximum"),
    ("exp", "log"),
    ("sqrt", "abs"),
    ("any", "all"),
]
OTHER = dict(SWAPS) | {b: a for a, b in SWAPS}
CAUGHT = 7  # an exit status that no error of this script gives
PATIENCE = 60  # CPU seconds, after which a fault has made the claims hang


def refuses(node):
    """Tell whether a node only checks its input."""
    if isinstance(node, ast.Call):
        return ast.unparse(node.func).startswith(("check_", "require_"))
    guard = isinstance(node, ast.If) and isinstance(node.body[-1], ast.Raise) and not node.orelse
    return guard or isinstance(node, ast.Raise | ast.Assert)


def changes(node):
    """Yield (line, node, attribute, new value) for every fault at or below a node."""
    if refuses(node):
        return
    if type(getattr(node, "op", None)) in OTHER:
        yield node.lineno, node, "op", OTHER[type(node.op)]()
    elif isinstance(node, ast.Compare) and type(node.ops[0]) in OTHER:
        yield node.lineno, node, "ops", [OTHER[type(node.ops[0])](), *node.ops[1:]]
    elif isinstance(node, ast.Constant) and type(node.value) in (int, float):
        if node.value + 1 != node.value:
            yield node.lineno, node, "value", node.value + 1
    elif isinstance(node, ast.Call):
        field = "id" if isinstance(node.func, ast.Name) else "attr"
        if (name := getattr(node.func, field, None)) in OTHER:
            yield node.lineno, node.func, field, OTHER[name]
    for child in ast.iter_child_nodes(node):
        yield from changes(child)


def faults():
    """List every fault, with its file, its class if any, and its function."""
    found = []
    for file in (file for each in FILES for file in sorted(ROOT.glob(f"{each}.py"))):
        for top in ast.parse(file.read_text()).body if file.stem not in NOT_RESULTS else ():
            owner = top.name if isinstance(top, ast.ClassDef) else None
            for each in top.body if owner else [top]:
                if isinstance(each, ast.FunctionDef) and not each.name.startswith(NOT_RESULTS):
                    found += [(file, owner, each, *c) for line in each.body for c in changes(line)]
    return found


def plant(file, owner, definition):
    """Give a function new code. If it is compiled, so is every kernel that may have inlined it."""
    name = ".".join(file.relative_to(ROOT.parent).with_suffix("").parts)
    module, scope = importlib.import_module(name), {}
    definition.decorator_list, definition.returns = [], None
    for function in ("sqrt", "exp", "log"):  # or a swap of names would fail for want of an import
        vars(module).setdefault(function, getattr(np, function))
    tree = ast.Module([definition], [])
    if owner:  # inside a class of the same name, so that super() has its cell
        tree = ast.parse(f"class {owner}: pass")
        tree.body[0].body = [definition]
    exec(compile(tree, str(file), "exec"), vars(module), scope)
    new = (vars(scope[owner]) if owner else scope)[definition.name]
    old = vars(getattr(module, owner) if owner else module)[definition.name]
    for wrapper in ("fget", "func", "__func__", "py_func", "__wrapped__"):
        old = getattr(old, wrapper, old)
    old.__code__, stale = new.__code__, {definition.name}
    package = [vars(each) for name, each in sys.modules.items() if name.startswith("simsupport.")]
    bound = [(s, k, v) for s in package for k, v in s.items() if isinstance(v, Dispatcher)]
    kernels = {v for *_, v in bound}
    if any(kernel.py_func is old for kernel in kernels):
        for _ in kernels:
            stale |= {k.__name__ for k in kernels if stale & set(k.py_func.__code__.co_names)}
        fresh = {k: numba.jit(k.py_func, **k.targetoptions) for k in kernels if k.__name__ in stale}
        for space, key, kernel in bound:
            space[key] = fresh.get(kernel, kernel)
    trials.moments.cache_clear()


def survey():
    """Return the claims, cheapest first, each with the functions and the files that it runs."""
    found = []
    for claim in (each for each in CLAIMS.values() if each.kind == "identity"):
        assert claim.check().passed
        trials.moments.cache_clear()
        start = time.process_time()
        with cProfile.Profile(builtins=False) as profile:
            claim.check()
        runs = {(each.code.co_filename, each.code.co_name) for each in profile.getstats()}
        found.append((time.process_time() - start, claim, runs))
    return [each[1:] for each in sorted(found, key=lambda each: each[0])]


def catcher(claims, file, owner, definition):
    """Return the first claim that fails with this function planted."""
    # The profiler cannot see a compiled function, so any claim that runs code beside it counts.
    hidden = any("kernel" in ast.unparse(each) for each in definition.decorator_list)
    home = str(file.parent if file.parent.name == "precision" else file)
    function = str(file), definition.name
    plant(file, owner, definition)
    for claim, runs in claims:
        if any(name.startswith(home) for name, _ in runs) if hidden else function in runs:
            try:
                if not claim.check().passed:
                    return claim.id
            except Exception:
                return f"{claim.id} (error)"
    return None


def main(seed, count):
    warnings.simplefilter("ignore")
    claims, every, caught = survey(), faults(), 0
    for file, owner, definition, line, node, field, value in random.Random(seed).sample(
        every, count
    ):
        if not os.fork():
            signal.setitimer(signal.ITIMER_PROF, PATIENCE)
            before = ast.unparse(definition).splitlines()
            setattr(node, field, value)
            after = ast.unparse(definition).splitlines()
            text = next(b for a, b in zip(before, after, strict=True) if a != b).strip()
            print(f"{file.relative_to(ROOT)}:{line}: {text}", end=" => ", flush=True)
            found = catcher(claims, file, owner, definition)
            print(found or "SURVIVED", flush=True)
            os._exit(CAUGHT if found else 0)
        status = os.waitstatus_to_exitcode(os.wait()[1])
        assert status <= 0 or status == CAUGHT, "The fault could not be planted."
        caught += status != 0
        if status < 0:
            print("crashed or hung", flush=True)
    print(f"Caught {caught} of {count}, drawn from {len(every)}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
