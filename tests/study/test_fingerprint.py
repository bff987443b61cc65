import importlib
import os
import subprocess
import sys

import pytest

from simsupport.study.fingerprint import Fingerprint

NOTEBOOK = """
import dataclasses, enum, functools, re
import numba, numpy as np, pandas as pd, scipy.stats
from sklearn.base import BaseEstimator
from sklearn.linear_model import Lasso
from sklearn.pipeline import make_pipeline
import simsupport as ss

LIMIT = 101
TABLE = {"weights": np.r_[np.zeros(2000), 102, np.zeros(2000)], "tags": {"a", "b", "c103"}}
FRAME = pd.DataFrame({"x": [104.0], "name": ["a"]})
PATTERN = re.compile("105")

def recursive(k):
    return recursive(k - 1) if k else 106

@functools.lru_cache
def memoised():
    return 107

@numba.njit
def compiled():
    return 108

def decorate(function, shift):
    @functools.wraps(function)
    def wrapper(*args):
        return function(*args) + shift
    return wrapper

class Mode(enum.Enum):
    FAST = 109

@dataclasses.dataclass(slots=True)
class Settings:
    depth: int = 110

class Base(BaseEstimator):
    @property
    def level(self):
        return 111
    @staticmethod
    def tool():
        return 112

class Mine(Base):
    def __init__(self, alpha=1):
        super().__init__()
        self.alpha = alpha
    def fit(self, X, y):
        return [LIMIT for _ in X]

def method(X, y, default=113, *, keyword=114):
    return TABLE, FRAME, PATTERN, recursive, memoised, compiled, Mode.FAST, Settings, np.random.rand

subject = [
    decorate(method, 115),
    make_pipeline(Mine(116), Lasso(117)),
    functools.partial(np.clip, a_min=118),
    decorate(np.sum, 119),
    np.vectorize(lambda z: z + 120),
    ss.oracle_lasso.using(transform=lambda y: np.tanh(y / 121)),
    ss.Scenario(9, noise=scipy.stats.t(122), design=ss.Toeplitz(0.123), link=lambda z: z % 124),
]
"""


def fingerprint(source):
    namespace = {"__name__": "__main__"}
    exec(source, namespace)
    return Fingerprint(namespace["subject"])


def digest(source):
    found = fingerprint(source)
    assert not found.hidden
    return found.digest


def test_every_constant_within_reach_changes_the_digest():
    edits = [NOTEBOOK.replace(str(k), str(k + 100)) for k in range(101, 125)]
    edits += [NOTEBOOK.replace("np.tanh", "np.sinh"), NOTEBOOK.replace("k - 1", "k + 1")]
    assert len({digest(source) for source in [NOTEBOOK, *edits]}) == len(edits) + 1


def test_layout_and_unrelated_names_do_not():
    assert digest("# a comment\nunused = 1\n\n" + NOTEBOOK) == digest(NOTEBOOK)


def test_a_global_found_by_name_at_run_time_cannot_be_followed():
    assert "globals" in fingerprint("LEVEL = 1\nsubject = lambda: globals()['LEVEL']").hidden


@pytest.mark.parametrize("use", ["df.query('x > @cut')", "df.fit('y ~ I(x > cut)')"])
def test_a_global_named_in_a_query_or_a_formula_is_followed(use):
    assert len({digest(f"cut = {cut}\nsubject = lambda df: {use}") for cut in (1, 2, 1)}) == 2


def test_arguments_environment_variables_and_scripts_are_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = "import os, sys\nsubject = lambda: (sys.argv[1], os.environ['CUT'], 'rival.R')"
    seen = [digest(source)]
    for change in (
        lambda: monkeypatch.setattr(sys, "argv", ["study.py", "3"]),
        lambda: monkeypatch.setenv("CUT", "3"),
        lambda: (tmp_path / "rival.R").write_text("cut <- 3"),
        lambda: (tmp_path / "rival.R").write_text("cut <- 4"),
    ):
        change()
        seen.append(digest(source))
    monkeypatch.setenv("UNRELATED", "1")
    assert len(set(seen)) == 5
    assert digest(source) == seen[-1]


def test_only_the_libraries_that_are_reached_count(monkeypatch):
    source = "import tqdm\nsubject = lambda: tqdm"
    before = digest(source), digest("subject = lambda: 1")
    monkeypatch.setattr("simsupport.study.fingerprint._release", lambda module: "99")
    assert digest(source) != before[0]
    assert digest("subject = lambda: 1") == before[1]


def test_another_process_gets_the_same_digest():
    code = (
        "from simsupport.study.fingerprint import Fingerprint; print(Fingerprint(subject).digest)"
    )
    run = subprocess.run(
        [sys.executable, "-c", NOTEBOOK + code],
        env=os.environ | {"PYTHONHASHSEED": "1"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert run.stdout.strip() == digest(NOTEBOOK)


@pytest.mark.parametrize(
    "source",
    [
        "import my_tools\nsubject = lambda: my_tools.cut()",
        "from my_tools import cut\nsubject = lambda: cut()",
        "def subject():\n    from my_tools import cut\n    return cut()",
    ],
)
def test_a_users_module_is_followed(source, tmp_path, monkeypatch):
    (tmp_path / "my_tools.py").write_text("LEVEL = 1\ndef cut():\n    return LEVEL\n")
    monkeypatch.syspath_prepend(tmp_path)
    tools = importlib.import_module("my_tools")
    try:
        before = digest(source)
        assert digest(source) == before
        tools.LEVEL = 2
        assert digest(source) != before
    finally:
        del sys.modules["my_tools"]
