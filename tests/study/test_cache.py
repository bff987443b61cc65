import os
import shutil
import sqlite3
import threading
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import simsupport as ss
from simsupport.study import cache
from simsupport.study.cache import Cache
from simsupport.study.chunks import Chunk

REPLAYS = 2  # of a user's method in a study of one cell


def screen(cut):
    return lambda X, y: X.T @ y * (np.abs(X.T @ y) > cut * len(y))


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "cache"


@pytest.fixture
def run(folder, monkeypatch):
    """Run a cached study, check it against an uncached one, and count the fits it needed."""
    fits, run_chunk = [], Chunk.run

    def counted(chunk):
        fits.extend(map(len, chunk.wanted.values()))
        return run_chunk(chunk)

    def run(**changes):
        options = {"methods": {"m": screen(0.5)}, "scenarios": ss.Scenario(20, 3), "n_ps": [5]}
        options |= {"replicates": 20} | changes
        fresh = ss.compare(**options).rows.drop(columns="seconds")
        fits.clear()
        cached = ss.compare(**options, cache=folder).rows.drop(columns="seconds")
        pd.testing.assert_frame_equal(cached, fresh, check_exact=True)
        return sum(fits)

    monkeypatch.setattr(Chunk, "run", counted)
    return run


def test_only_new_work_is_done(run, folder):
    assert [run(), run(), run(replicates=15)] == [20, REPLAYS, REPLAYS]
    assert [run(replicates=25), run(replicates=27)] == [5 + REPLAYS, 2 + REPLAYS]
    assert [run(n_ps=[5, 6]), run(n_ps=[6])] == [20 + REPLAYS, REPLAYS]
    assert run(methods={"oracle": ss.oracle_lasso, "renamed": screen(0.5)}) == 20 + REPLAYS
    assert os.listdir(folder) == ["cache.sqlite"]


def test_the_packages_own_code_needs_no_replay(run):
    methods = {"oracle": ss.oracle_lasso.using(transform=ss.CenteredECDF())}
    assert [run(methods=methods, replicates=k) for k in (20, 20, 1100)] == [20, 0, 1080]


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"methods": {"m": screen(0.5001)}},
        {"metrics": {"size": lambda answer, draw: answer.sum()}},
        {"scenarios": ss.Scenario(20, 3, noise=2)},
        {"scenarios": ss.Scenario(20, 3, lambda z: z, name="sine")},
        {"scenarios": ss.Scenario(20, beta=[0] * 17 + [1] * 3)},
    ],
)
def test_a_change_is_recomputed(run, change):
    assert [run(), run(**change), run()] == [20, 20, REPLAYS]


@pytest.mark.parametrize("reader", ["method", "metric", "link", "transform"])
def test_a_change_that_no_fingerprint_sees_is_found_by_replay(run, tmp_path, reader):
    file = tmp_path / "setting.txt"

    def setting():
        return float(file.read_text())

    found = []
    for value in ("0.5", "0.9", "0.5"):
        file.write_text(value)
        clipped = ss.oracle_lasso.using(transform=lambda y: y.clip(-setting(), setting()))
        change = {
            "method": {"methods": {"m": lambda X, y: screen(setting())(X, y)}},
            "metric": {"metrics": {"mine": lambda answer, draw: setting()}},
            "link": {"scenarios": ss.Scenario(20, 3, lambda z: z + setting() * z**2)},
            "transform": {"methods": {"m": clipped}},
        }
        found.append(run(**change[reader]))
    assert found == [20, 20, REPLAYS]


def test_a_change_seen_in_one_cell_voids_the_methods_others(run, tmp_path):
    file = tmp_path / "setting.txt"

    def method(X, y):
        return screen(float(file.read_text()) if len(y) > 45 else 0.5)(X, y)

    for value in ("0.5", "0.01"):
        file.write_text(value)
        assert run(methods={"m": method}, n_ps=[5, 6]) == 40


def test_new_source_is_recomputed_but_an_unrelated_package_is_not(run, monkeypatch, tmp_path):
    run()
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "unrelated-1.0.dist-info").mkdir()
    assert run() == REPLAYS
    edited = cache.versions() | {"source": "edited"}
    monkeypatch.setattr(cache, "versions", lambda: edited)
    assert run() == 20


@pytest.mark.parametrize("keep", [5, 300, 5000])
def test_a_truncated_file_is_replaced(run, folder, keep):
    run()
    file = folder / "cache.sqlite"
    file.write_bytes(file.read_bytes()[:keep])
    with pytest.warns(UserWarning, match="results are not affected"):
        assert run() == 20
    assert run() == REPLAYS


def test_a_damaged_or_misplaced_entry_alone_is_recomputed(run, folder):
    run()
    for value in ("substr(value, 1, 40)", "(SELECT value FROM entries WHERE part = '0')"):
        with closing(sqlite3.connect(folder / "cache.sqlite")) as database, database:
            database.execute(f"UPDATE entries SET value = {value} WHERE part = '10'")
        with pytest.warns(UserWarning, match="results are not affected"):
            assert run() == 10 + REPLAYS


@pytest.mark.parametrize("fault", ["query_only = ON", "max_page_count = 1"])
def test_a_read_only_or_full_file_is_still_read(run, monkeypatch, fault):
    run()
    monkeypatch.setattr(cache, "_SET_UP", f"{cache._SET_UP} PRAGMA {fault};")
    with pytest.warns(UserWarning, match="readonly|full") as caught:
        assert run(replicates=100) == 80 + REPLAYS
    assert len(caught) == 1


def test_a_folder_that_cannot_be_made_or_is_deleted_costs_a_warning(run, folder):
    folder.touch()
    with pytest.warns(UserWarning, match="results are not affected"):
        assert run() == 20
    folder.unlink()

    def tidy(X, y):
        shutil.rmtree(folder, ignore_errors=True)
        return X.T @ y

    with pytest.warns(UserWarning, match="results are not affected"):
        assert run(methods={"m": tidy}, replicates=30) == 30


def test_the_least_recently_used_entries_go_first(folder, monkeypatch):
    monkeypatch.setattr(cache, "LIMIT", 350_000)
    for key in range(8):
        with Cache(folder) as store:
            store.put(key, np.random.default_rng(key).random(10_000))
            store.get(0)
    with Cache(folder) as store:
        assert [key for key in range(8) if store.get(key) is not None] == [0, 6, 7]
    assert (folder / "cache.sqlite").stat().st_size <= 350_000


def test_values_come_back_as_they_went_in_and_objects_are_refused(folder):
    arrays = [np.eye(2, dtype=np.float32)[::-1], np.array(["é", "bc"]), np.array(["a"], object)]
    value = {"arrays": arrays, "plain": [np.float64(np.inf), np.True_, None, "text"]}
    with Cache(folder) as store:
        store.put(["claim", 1], value)
        np.testing.assert_equal(found := store.get(["claim", 1]), value)
        assert [each.dtype for each in found["arrays"]] == [each.dtype for each in arrays]
        with pytest.raises(TypeError, match="function"):
            store.put("code", screen)
    with Cache(None) as store:
        store.put("key", 1)
        assert store.get("key") is None


def test_what_cannot_be_fingerprinted_is_not_cached(run):
    lock = threading.Lock()
    methods = {"locked": lambda X, y: lock and X.T @ y, "m": screen(0.5)}
    with pytest.warns(UserWarning, match="'locked' is not cached"):
        assert [run(methods=methods), run(methods=methods)] == [40, 20 + REPLAYS]


@pytest.mark.parametrize("sampler", ["full", "reduced"])
def test_only_the_fits_that_raised_are_tried_again(run, sampler):
    def moody(y):
        return 1 / 0 if y[0] > 1 else y

    method = ss.oracle_lasso.using(transform=moody)
    options = {"methods": {"m": method}, "sampler": "full" if sampler == "full" else "auto"}
    with pytest.warns(UserWarning, match="ZeroDivisionError"):
        failed = len(
            ss.compare(scenarios=ss.Scenario(20, 3), n_ps=5, replicates=20, **options).failures
        )
    with pytest.warns(UserWarning, match="ZeroDivisionError"):
        assert [run(**options), run(**options)] == [20, failed + REPLAYS]
    assert 0 < failed < 10


@pytest.mark.filterwarnings("ignore:.*fits raised")
def test_a_method_that_now_raises_is_not_served_its_old_answers(run, tmp_path):
    file = tmp_path / "setting.txt"
    methods = {"m": lambda X, y: screen(float(file.read_text()))(X, y)}
    for text in ("0.5", "broken"):
        file.write_text(text)
        assert run(methods=methods) == 20
