import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import simsupport as ss

pytestmark = pytest.mark.filterwarnings("ignore:.*fits raised")

SMALL = ss.Scenario(12, 3)
VERSION_1 = Path(__file__).with_name("version-1.zip")


def screen(X, y, cut=0.5):
    return 1 / 0 if y[0] > 2 else X.T @ y * (abs(X.T @ y) > cut * len(y))


def run(methods=None, scenarios=SMALL, n=(30, 60), replicates=8, **options):
    methods = methods or {"screen": screen, "lasso": ss.oracle_lasso}
    return ss.compare(methods, scenarios, n=n, replicates=replicates, sampler="full", **options)


def assert_same(a, b, frames=("table", "rows", "failures")):
    for name in frames:
        untimed = (getattr(study, name).filter(regex="^(?!seconds)") for study in (a, b))
        pd.testing.assert_frame_equal(*untimed)


def test_a_study_comes_back_whole(tmp_path):
    methods = {"é/$": ss.sweep(screen, cut=[0.4, 0.6]), "path": ss.oracle(ss.lasso_path)}
    scenarios = [SMALL, ss.Scenario(12, 0, design=ss.Spherical())]
    study = run(methods, scenarios, replicates=4, metrics={"../a": lambda b, draw: b.sum()})
    study.save(tmp_path / "study.zip")
    loaded = ss.Study.load(tmp_path / "study.zip")
    assert_same(loaded, study, ("table", "rows", "failures", "curves"))
    assert (repr(loaded), loaded.to_latex("../a")) == (repr(study), study.to_latex("../a"))
    assert_same(loaded.merge(study), study)
    with pytest.raises(ValueError, match="holds no code"):
        loaded.replay()


def test_the_first_format_still_opens():
    """Never regenerate this file. A new version of the format adds another beside it."""
    study = ss.Study.load(VERSION_1)
    assert study.table.method.tolist()[:3] == ["screen, cut = 0.4", "screen, cut = 0.6", "path"]
    assert (study.seed, len(study.rows), study.table.rho.unique().tolist()) == (
        [0, 1],
        120,
        [0, 0.5],
    )
    with zipfile.ZipFile(VERSION_1) as archive:  # as docs/study-format.md says to read it
        document = json.loads(archive.read("study.json"))
        for position, name in enumerate(document["columns"]):
            values = np.load(io.BytesIO(archive.read(f"columns/{position}.npy")))
            if name in ("seed", "success", "f1", "size"):
                np.testing.assert_array_equal(study.rows[name], values)
    assert len(study.failures) == sum(len(block["errors"]) for block in document["blocks"]) > 0
    assert len(study.curves) > 0


def pickled():
    np.save(buffer := io.BytesIO(), np.array([{}] * 120))
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        ("study.json", lambda old: old.replace(b'"version": 1', b'"version": 2'), "Upgrade"),
        ("study.json", lambda old: old[:99], "Cannot read"),
        ("study.json", lambda old: old.replace(b'"replicates": 5', b'"replicates": 6'), "not 144"),
        ("columns/1.npy", lambda old: pickled(), "allow_pickle"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(tmp_path, member, change, message):
    with zipfile.ZipFile(VERSION_1) as old, zipfile.ZipFile(tmp_path / "new.zip", "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    with pytest.raises(ValueError, match=message):
        ss.Study.load(tmp_path / "new.zip")


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    run().save(file := tmp_path / "study.zip")
    monkeypatch.setattr(np, "save", lambda *args, **options: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run(seed=1).save(file)
    assert (ss.Study.load(file).seed, list(tmp_path.iterdir())) == (0, [file])


def test_pieces_merge_into_the_study_that_one_call_gives():
    scenarios = [SMALL, ss.Scenario(12, 3, lambda z: z, name="sine")]
    whole = run(scenarios=scenarios)
    first = run({"screen": screen}, n=60, replicates=3)
    rest = run({"screen": screen}, scenarios[::-1]), run({"lasso": ss.oracle_lasso}, scenarios)
    merged = first.merge(*rest)
    assert_same(merged, whole)
    pd.testing.assert_frame_equal(merged.differences(), whole.differences())
    with pytest.raises(ZeroDivisionError):
        merged.replay()


def test_other_seeds_are_pooled_and_paired_within_each():
    a, b = run(), run(seed=1, replicates=4)
    merged = a.merge(b, a, run({"screen": screen}, seed=2))
    assert merged.table.replicates.tolist() == [20, 12] * 2
    assert merged.table.success[1] == pytest.approx((2 * a.table.success + b.table.success)[1] / 3)
    assert (
        merged.differences().wins.tolist() == (a.differences().wins + b.differences().wins).tolist()
    )


def test_the_same_replicates_keep_the_metrics_of_both_studies():
    metrics = {"a": lambda b, draw: b[0], "b": lambda b, draw: b[1]}
    a, b = (run(metrics={name: metric}) for name, metric in metrics.items())
    assert_same(a.merge(b), run(metrics=metrics))


def test_different_methods_are_not_merged_under_one_name_unnoticed():
    other = {"screen": lambda X, y: screen(X, y, 0.1)}
    with pytest.warns(UserWarning, match="differ"), pytest.raises(ValueError, match="disagree"):
        run().merge(run(other))
    with pytest.warns(UserWarning, match="'screen' differ"):
        run().merge(run(other, seed=1))
