"""The guide's competitor in R, run exactly as it is printed."""

import os
import re
from pathlib import Path

import numpy as np
import pytest

import simsupport as ss

GUIDE = (Path(__file__).parents[2] / "docs" / "researchers.md").read_text()


@pytest.mark.skipif(not os.environ.get("SIMSUPPORT_LIVE_R"), reason="needs R: run `make parity`")
def test_lars_under_an_oracle_succeeds_on_the_draws_where_the_exact_oracle_does(
    tmp_path, monkeypatch
):
    script, code = re.search(r"```r\n(.*?)```\s*```py\n(.*?)```", GUIDE, re.DOTALL).groups()
    monkeypatch.chdir(tmp_path)
    Path("lars.R").write_text(script)
    exec(code, names := {"np": np, "ss": ss})
    study = names["study"]
    assert study.failures.empty
    assert 0 < study.table.success[0] < 1
    assert study.differences()[["wins", "losses"]].to_numpy().tolist() == [[0, 0]]
