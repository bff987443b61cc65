"""Machine code follows the package's source, and needs no writable folder."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import simsupport

HEADER = "from .compiled import kernel\n"


@pytest.fixture
def package(tmp_path):
    """A copy of the package's foundations, with one kernel that calls another in a second file."""
    folder = tmp_path / "installed"
    folder.mkdir()
    shutil.copy(Path(simsupport.__file__).with_name("compiled.py"), folder)
    (folder / "callee.py").write_text(f"{HEADER}@kernel\ndef value():\n    return 1\n")
    (folder / "caller.py").write_text(
        f"{HEADER}from .callee import value\n@kernel\ndef call():\n    return value()\n"
    )
    return folder


def run(package, **environment):
    script = "from installed.caller import call; print(call(), sum(call.stats.cache_hits.values()))"
    command = [sys.executable, "-B", "-c", script]
    return subprocess.check_output(
        command, cwd=package.parent, env=os.environ | environment, text=True
    ).split()


def test_an_upgraded_callee_reaches_its_cached_caller(package):
    assert [run(package), run(package)] == [["1", "0"], ["1", "1"]]
    callee = package / "callee.py"
    callee.write_text(callee.read_text().replace("return 1", "return 2"))
    assert run(package) == ["2", "0"]


def test_an_upgrade_may_remove_a_type_that_the_cache_names(package):
    source = (
        f"{HEADER}import collections\nOld = collections.namedtuple('Old', 'x')\n"
        "@kernel\ndef first(pair):\n    return pair.x\n"
        "def call():\n    return first(Old(1))\ncall.stats = first.stats\n"
    )
    for name in ("Old", "New"):
        (package / "caller.py").write_text(source.replace("Old", name))
        assert run(package) == ["1", "0"]


def test_with_nowhere_to_cache_a_kernel_still_runs(package):
    blocker = package / "__pycache__"  # a file in a folder's place stops even root
    blocker.touch()
    assert run(package, HOME=str(blocker), XDG_CACHE_HOME=str(blocker), NUMBA_CACHE_DIR="") == [
        "1",
        "0",
    ]
