"""Times the functions of one module on request. worker.R does the same for R.

Run as ``python -m benchmarks.worker MODULE``, with one JSON request per line of input. Each
request runs in a fork, so it has its own peak memory and can be killed without losing the imports
and the data. The fork says ``@start PID``, then ``@finish`` after its first call, and leaves its
result in a file; the worker then says ``@end``.
"""

import importlib
import json
import multiprocessing
import os
import re
import sys
import time
import warnings
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse


def arrange(X, layout):
    if layout == "frame":
        return pd.DataFrame(X, columns=[f"x{j}" for j in range(X.shape[1])])
    return X if layout in ("sparse", "int8") else np.asarray(X, order=layout)


@lru_cache(maxsize=1)
def read(folder):
    """The data, and a corner of it to warm up on."""
    meta = json.loads((folder / "meta.json").read_text())
    X, y = np.fromfile(folder / "X", meta["type"]), np.fromfile(folder / "y")
    y = y if len(y) == meta["shape"][0] else y.reshape(-1, meta["shape"][0]).T
    if meta["layout"] == "sparse":
        structure = (np.fromfile(folder / name, np.int32) for name in ("indices", "indptr"))
        X = sparse.csc_matrix((X, *structure), shape=meta["shape"])
        return (X, y), (X[:, :100], y)
    X = X.reshape(meta["shape"], order="F")
    corner = X[:100, :100].copy("K")
    return (arrange(X, meta["layout"]), y), (arrange(corner, meta["layout"]), y[:100].copy())


def memory(field):
    return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])


def timed(call):
    start, clock = time.process_time(), time.perf_counter()
    answer = call()
    return (time.process_time() - start, time.perf_counter() - clock), answer


def measure(call, request):
    before = memory("VmRSS")
    print("@start", os.getpid(), flush=True)
    first, answer = timed(call)
    print("@finish", flush=True)
    extra = memory("VmHWM") - before
    times = [first]
    if first[0] < request["repeat_below"]:
        while len(times) < 2 or sum(cpu for cpu, _ in times[1:]) < request["repeat_for"]:
            times.append(timed(call)[0])
    if "coef" in answer:
        coef = sparse.csc_matrix(answer["coef"])
        answer["coef"] = {"data": coef.data, "indices": coef.indices, "indptr": coef.indptr}
    seconds, wall = np.min(times, axis=0)
    result = {"seconds": seconds, "wall": wall, "memory": extra, "answer": answer}
    Path(request["result"]).write_text(json.dumps(result, default=lambda array: array.tolist()))
    for child in multiprocessing.active_children():  # joblib's idle workers would hold up the exit
        child.terminate()


def serve(module, request, warmed):
    data, corner = read(Path(request["folder"]))
    function, options = getattr(module, request["call"]), request["options"]
    key = request["call"], request["folder"], str(options | {"tol": None, "n_jobs": None})
    if key not in warmed:
        warmed.add(key)
        shorter = {"lambdas": options["lambdas"][:40:4]} if "lambdas" in options else {}
        function(*corner, **{k: v for k, v in (options | shorter).items() if k != "n_jobs"})
    fork = multiprocessing.get_context("fork").Process(
        target=measure, args=(lambda: function(*data, **options), request)
    )
    fork.start()
    fork.join()


if __name__ == "__main__":
    module, warmed = importlib.import_module(sys.argv[1]), set()
    warnings.simplefilter("ignore")  # accuracy is measured, not taken from a solver's word
    for line in sys.stdin:
        serve(module, json.loads(line), warmed)
        print("@end", flush=True)
