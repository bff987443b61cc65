"""Time simsupport beside its peers, one thread each, and print Markdown tables. Needs Linux.

Examples: `python -m benchmarks path cv`, `python -m benchmarks path wide strong`,
`python -m benchmarks 100x50`.
"""

import argparse
import os
import platform
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
from threadpoolctl import threadpool_info

from benchmarks.harness import PEERS, CallFailedError
from benchmarks.report import Report, Target
from benchmarks.suites import SUITES


def describe_machine():
    def output(*command):
        return subprocess.check_output(command, text=True).strip()

    def versions(python, names):
        script = "print(', '.join(f'{name} {version(name)}' for name in sys.argv[1:]))"
        imports = "import sys; from importlib.metadata import version"
        return output(python, "-c", f"{imports}; {script}", *names.split())

    cpu = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    blas = {
        f"{pool['internal_api']} {pool['version']} ({pool.get('architecture')} kernels)"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    in_r = (
        'cat(R.version.string, ", glmnet ", format(packageVersion("glmnet")), ", stabs ", '
        'format(packageVersion("stabs")), ", ", basename(sessionInfo()$BLAS), sep = "")'
    )
    lines = [
        f"{cpu[1] if cpu else platform.machine()}, {os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, load {os.getloadavg()[0]:.1f}",
        f"BLAS: {', '.join(sorted(blas))}; "
        f"OPENBLAS_CORETYPE={os.environ.get('OPENBLAS_CORETYPE', 'unset')} for every tool",
        f"Python {platform.python_version()}, "
        + versions(sys.executable, "simsupport python-glmnet numpy scipy numba"),
        "Peers: "
        + versions(PEERS / "bin" / "python", "abess adelie celer skglm scikit-learn scipy numpy"),
        output("Rscript", "-e", in_r),
        "Times are CPU time of the call alone, on one thread, after a warm-up, unless stated",
    ]
    print("# Benchmarks\n\n" + "\n".join(f"- {line}" for line in lines))


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "filters", nargs="*", help=f"suites ({', '.join(SUITES)}) and words a case must all have"
    )
    parser.add_argument("--held-out", action="store_true", help="add the held-out shapes")
    parser.add_argument("--list", action="store_true", help="only list the cases")
    arguments = parser.parse_args()

    names = [word for word in arguments.filters if word in SUITES] or SUITES
    words = set(arguments.filters) - set(SUITES)
    groups = {}
    for name in names:
        cases = {str(case): case for case in SUITES[name].cases}
        cases |= {f"{case} †": case for case in SUITES[name].held_out if arguments.held_out}
        if chosen := {key: case for key, case in cases.items() if words <= set(key.split())}:
            groups[name] = chosen
    if not groups:
        parser.error("no case matches; see --list")
    if arguments.list:
        print("\n".join(f"{name} {label}" for name, cases in groups.items() for label in cases))
        return
    if not (shutil.which("Rscript") and (PEERS / "bin" / "python").exists()):
        parser.error("needs Rscript on PATH and the peers at SIMSUPPORT_PEERS; run `make bench`")

    describe_machine()
    report, start, failed = Report(), time.monotonic(), False
    for name, cases in groups.items():
        suite = SUITES[name]
        report.table(suite.title, suite.columns)
        for label, case in cases.items():
            report.case(label)
            try:
                suite.run(report, case)
            except CallFailedError as error:
                report.row(Target("runs", f"{error} failed", False))
                failed = True
    report.summary()
    print(f"\nThe run took {(time.monotonic() - start) / 60:.1f} minutes.")
    sys.exit(failed)


if __name__ == "__main__":
    main()
