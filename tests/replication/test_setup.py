import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("version", "python", "cause"),
    [("1.3.450", "true", "Quarto 1.9"), ("1.10.0", "false", "simsupport"), ("2.0.1", "true", None)],
)
def test_a_render_that_cannot_work_says_what_to_run(version, python, cause, tmp_path):
    quarto = tmp_path / "quarto"
    quarto.write_text(f"#!/bin/sh\necho {version}\n")
    quarto.chmod(0o755)
    environment = os.environ | {"QUARTO_BIN_PATH": str(tmp_path), "QUARTO_PYTHON": python}
    command = ["sh", "scripts/check-setup.sh"]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == ("make paper" in done.stderr) == bool(cause)
    assert (cause or "") in done.stderr


def test_the_extraction_refuses_any_other_file():
    command = [sys.executable, "data/extract_published.py", "README.md"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 2
    assert "SHA-256" in done.stderr
