import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from simsupport.cli import main
from simsupport.replication.claims import CLAIMS, checks


def run_json(capsys, *arguments):
    status = main(["verify", "--json", "--jobs", "1", *arguments])
    return status, json.loads(capsys.readouterr().out)


def test_json_holds_each_verdict_and_control(capsys):
    status, output = run_json(capsys, "Remark-2.11", "lemma-E.1*")
    assert (status, output["ok"]) == (0, True)
    held, false = output["claims"]
    assert (held["id"], held["jmlr"]) == ("remark-2.11", "Remark 2.3.5")
    assert (held["verdict"], false["verdict"]) == ("supported", "false as stated")
    assert held["statistic"] <= held["threshold"] < held["control"]["statistic"]
    assert held["control"]["outcome"] == false["control"]["outcome"] == "failed"


def test_seed_and_thorough_reach_the_experiment(capsys):
    options = [[], ["--seed", "0"], ["--seed", "1"], ["--thorough"]]
    first, same, other, longer = (
        run_json(capsys, "prop-2.14", *o)[1]["claims"][0] for o in options
    )
    assert first == same != other
    assert longer["threshold"] < first["threshold"] / 2


def raises(run, **change):
    raise ZeroDivisionError("planted")


@pytest.mark.parametrize(
    ("fault", "verdict", "outcome"),
    [
        ({"change": {}}, "supported", "did not fail"),
        ({"expected": "caution"}, "supported", "did not fail"),
        ({"experiment": raises}, "error", "did not fail"),
        ({"experiment": lambda run, **_: checks.rare([2], 1)}, "vacuous", "did not fail"),
        ({"experiment": lambda run, **_: checks.exact([0], [1], "")}, "contradicted", "failed"),
    ],
)
def test_any_surprise_exits_with_1(fault, verdict, outcome, capsys, monkeypatch):
    monkeypatch.setitem(CLAIMS, "remark-2.11", replace(CLAIMS["remark-2.11"], **fault))
    status, output = run_json(capsys, "remark-2.11", "proof-D.1")
    broken, sound = output["claims"]
    assert (status, broken["verdict"], broken["control"]["outcome"]) == (1, verdict, outcome)
    assert sound["ok"]
    assert main(["verify", "remark-2.11"]) == 1
    assert "(!) remark-2.11 should be" in capsys.readouterr().out


def test_list_names_every_claim(capsys):
    assert [claim["id"] for claim in run_json(capsys, "--list")[1]["claims"]] == list(CLAIMS)
    assert main(["verify", "--list", "lemma-2.3"]) == 0
    assert "Lemma 2.1.3 (Lemma 2.3 in the preprint)" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["witnes"], "Did you mean witness"),
        (["--seed", "-1"], "--seed"),
        (["--jobs", "0"], "--jobs"),
    ],
)
def test_bad_arguments_exit_with_2(arguments, message, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["verify", *arguments])
    assert message in capsys.readouterr().err


def test_workers_in_another_folder_and_an_ascii_terminal_give_the_same_table(tmp_path, capsys):
    arguments = ["verify", "lemma-A.1", "lemma-E.2"]
    done = subprocess.run(
        [sys.executable, "-m", "simsupport", *arguments, "--jobs", "2"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
        check=True,
    )
    main([*arguments, "--jobs", "1"])
    assert done.stdout == capsys.readouterr().out.encode("ascii", "replace")
    assert not list(tmp_path.iterdir())
