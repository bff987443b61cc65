import ast
import importlib.util
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import simsupport

LAYERS = [
    {"compiled"},
    {"table"},
    {"plotting", "datasets"},
    {"paths", "precision"},
    {"models"},
    {"theory"},
    {"estimators"},
    {"study"},
    {"replication"},
    {"cli"},
    {"__main__"},
]
FLOOR = {room: floor for floor, rooms in enumerate(LAYERS) for room in rooms}
PACKAGE = Path(simsupport.__file__).parent


def rooms_imported(source, package):
    """The top-level modules that a source reaches; the whole package counts as its public top."""
    for node in ast.walk(ast.parse(source)):
        names = []
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{base}.{alias.name}" for alias in node.names]
        for top, room, *_ in (f"{name}.study".split(".") for name in names):
            if top == "simsupport" and room != "__version__":
                yield room if room in FLOOR else getattr(simsupport, room).__module__.split(".")[1]


@pytest.mark.parametrize(
    "source",
    [
        "from ..study.compare import compare",
        "from .. import study",
        "from .. import compare",
        "import simsupport.study.compare",
        "import simsupport as ss",
        "from simsupport import study",
        "def f():\n    from simsupport.study import compare",
    ],
)
def test_every_form_of_import_is_seen(source):
    assert list(rooms_imported(source, "simsupport.paths")) == ["study"]


def test_no_layer_imports_a_later_one():
    edges = set()
    for file in set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"}:
        parts = file.relative_to(PACKAGE.parent).with_suffix("").parts
        edges |= {(parts[1], b) for b in rooms_imported(file.read_text(), ".".join(parts[:-1]))}
    assert ("study", "paths") in edges
    assert [(a, b) for a, b in edges if FLOOR[b] > FLOOR[a]] == []


def test_every_folder_is_shipped():
    settings = tomllib.loads((PACKAGE.parent / "pyproject.toml").read_text())
    folders = (file.parent.relative_to(PACKAGE.parent) for file in PACKAGE.rglob("__init__.py"))
    assert {".".join(f.parts) for f in folders} <= set(settings["tool"]["setuptools"]["packages"])


def test_a_path_imports_no_library_that_it_does_not_use():
    script = (
        "import sys, simsupport\n"
        "assert 'numpy' not in sys.modules\n"
        "simsupport.lasso_path([[0], [1], [3]], [1, 2, 2.5])\n"
        "print(sorted({'matplotlib', 'pandas', 'sklearn', 'statsmodels'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
