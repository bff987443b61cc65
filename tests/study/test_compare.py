import functools

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.linear_model import Lasso
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import simsupport as ss
from simsupport.precision import whitening

SMALL = ss.Scenario(20, 3)


def top_three(X, y):
    scores = X.T @ y
    return scores * (np.abs(scores) >= np.sort(np.abs(scores))[-3])


def numbers(frame):
    return frame[["n", "replicate", "seed", "success"]].reset_index(drop=True)


def test_every_row_can_be_redrawn_and_rescored_by_hand():
    methods = {"oracle": ss.oracle_lasso, "top": top_three, "lasso": Lasso(0.4)}
    scenarios = [SMALL, ss.Scenario(20, 3, "cubic")]
    study = ss.compare(methods, scenarios, [4], replicates=12)
    assert set(study.table.sampler) == {"full"}
    assert study.rows.groupby("replicate").seed.nunique().eq(1).all()
    assert 0.2 < study.rows.success.mean() < 0.8
    for row in study.rows.itertuples():
        scenario = scenarios[row.scenario]
        X, y = scenario.sample(row.n, row.seed)
        if row.method == "oracle":
            assert row.success == (ss.recovery_interval(X, y, scenario.signs) is not None)
            continue
        coef = top_three(X, y) if row.method == "top" else Lasso(0.4).fit(X, y).coef_
        true, false = np.count_nonzero(coef[:3]), np.count_nonzero(coef[3:])
        assert row.success == np.array_equal(np.sign(coef), scenario.signs)
        assert (row.true_positives, row.false_positives) == (true, false)
        assert row.fdr == pytest.approx(false / (true + false))
        distance = np.linalg.norm(coef / np.linalg.norm(coef) - scenario.beta)
        assert row.direction_error == pytest.approx(distance)
        assert row.f1 == pytest.approx(f1_score(scenario.beta != 0, coef != 0))


@pytest.mark.parametrize("other", [top_three, ss.oracle_lasso.using(transform=np.tanh)])
def test_order_and_company_change_nothing(other):
    sampler = "full" if other is top_three else "auto"
    alone = ss.compare({"a": ss.oracle_lasso}, SMALL, [3], 25, sampler=sampler).rows
    scenarios = [ss.Scenario(20, 4, "sinh"), SMALL]
    crowd = ss.compare({"b": other, "a": ss.oracle_lasso}, scenarios, [5, 3], 33).rows
    same = crowd.query("method == 'a' and scenario == 1 and n_ps == 3 and replicate < 25")
    pd.testing.assert_frame_equal(numbers(same), numbers(alone))
    reseeded = ss.compare({"a": ss.oracle_lasso}, SMALL, [3], 25, seed=1, sampler=sampler).rows
    assert not reseeded.success.equals(alone.success)


def test_a_method_cannot_spoil_the_data_or_the_global_generator():
    def vandal(X, y):
        X[:], y[:] = 0, 0
        return np.random.standard_normal(20)  # noqa: NPY002

    before = np.random.get_state()[1].copy()  # noqa: NPY002
    study = ss.compare({"a": top_three, "vandal": vandal, "b": top_three}, SMALL, [5], 10)
    assert study.table.direction_error[0] == study.table.direction_error[2]
    np.testing.assert_array_equal(np.random.get_state()[1], before)  # noqa: NPY002


def test_links_share_x_and_clime_on_full_data(monkeypatch):
    calls, whiten = [], whitening.sample_whitener
    monkeypatch.setattr(whitening, "sample_whitener", lambda X: calls.append(X.n) or whiten(X))
    scenarios = [ss.Scenario(20, 3, link, ss.Toeplitz(0.5)) for link in ("sine", "sinh")]
    study = ss.compare({"ssir": ss.oracle_ssir}, scenarios, n=[[50], [50, 60]], replicates=4)
    assert study.table.n.tolist() == [50, 50, 60]
    assert sorted(calls) == [50] * 4 + [60] * 4


def test_reduced_streams_are_independent_across_links():
    scenarios = [ss.Scenario(20, 3, link) for link in (lambda z: 2 * z, lambda z: 2.001 * z)]
    rows = ss.compare({"lasso": ss.oracle_lasso}, scenarios, [2], 3000).rows
    halves = rows.success.to_numpy(float).reshape(6, 1000)
    assert np.abs(np.corrcoef(halves) - np.eye(6)).max() < 4 / np.sqrt(1000)


def test_the_sampler_is_chosen_cell_by_cell():
    scenarios = [SMALL, ss.Scenario(20, 3, design=ss.Spherical()), ss.Scenario(20, 0)]
    table = ss.compare({"lasso": ss.oracle_lasso}, scenarios, n=[2, 200], replicates=5).table
    assert table.sampler.tolist() == ["full", "reduced", *["full"] * 4]
    assert table.success.tolist() == [0, 1, 0, 1, 1, 1]


def test_every_kind_of_method_is_read():
    lasso = Lasso(0.3)
    methods = {
        "estimator": lasso,
        "pipeline": make_pipeline(StandardScaler(with_std=False), lasso),
        "search": GridSearchCV(lasso, {"alpha": [0.3]}, cv=2),
        "fitted": lambda X, y: Lasso(0.3).fit(X, y),
        "partial": functools.partial(lambda X, y, a: Lasso(a).fit(X, y).coef_[None], a=0.3),
        "solution": lambda X, y: ss.lasso_path(X, y, standardize=False).at(0.3),
        "set": lambda X, y: set(np.flatnonzero(Lasso(0.3).fit(X, y).coef_)),
        "signs": lambda X, y: list(np.sign(Lasso(0.3).fit(X, y).coef_)),
    }
    table = ss.compare(methods, SMALL, lambda scenario: [scenario.s * 3], 4).table
    assert table.true_positives.eq(3).all()
    assert table.false_positives.nunique() == 1
    assert not hasattr(lasso, "coef_")


def test_a_failure_is_counted_reported_and_replayed():
    def moody(X, y):
        if y[0] > 0:
            raise ArithmeticError(f"y starts at {y[0]}")
        return SMALL.beta

    with pytest.warns(UserWarning, match="'moody': ArithmeticError"):
        study = ss.compare({"moody": moody, "top": top_three}, SMALL, [4], 20)
    failed = len(study.failures)
    assert 0 < failed < 20
    assert study.table.failures.tolist() == [failed, 0]
    assert (study.table.success[0], study.table.true_positives[0]) == ((20 - failed) / 20, 3)
    assert f"; {failed} failed" in study.to_markdown("f1")
    last = study.failures.iloc[-1]
    assert last.error.endswith(str(SMALL.sample(last.n, last.seed)[1][0]))
    with pytest.raises(ArithmeticError, match=last.error.split(": ")[1]):
        study.replay(failed - 1)


def test_a_failure_on_the_reduced_sampler_is_replayed_too():
    def moody(y):
        if y[0] > 2:
            raise ArithmeticError(f"y starts at {y[0]}")
        return y

    with pytest.warns(UserWarning, match="ArithmeticError"):
        study = ss.compare({"m": ss.oracle_lasso.using(transform=moody)}, SMALL, [30], 400)
    assert study.rows.query("not success").replicate.tolist() == study.failures.replicate.tolist()
    with pytest.raises(ArithmeticError, match=study.failures.error[2].split(": ")[1]):
        study.replay(2)


@pytest.mark.parametrize(
    ("answer", "message"),
    [(None, "None"), ([1.5, 0], "2 values"), ([np.nan] * 20, "NaN")],
)
def test_a_malformed_answer_is_a_failure(answer, message):
    with pytest.warns(UserWarning, match=message):
        assert ss.compare({"m": lambda X, y: answer}, SMALL, [2], 2).table.failures[0] == 2


def test_ctrl_c_is_not_a_failure_of_the_method():
    def interrupted(X, y):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ss.compare({"m": interrupted}, SMALL, [2])


def test_progress_is_shown_on_request_only(capsys):
    ss.compare({"top": top_three}, SMALL, [2], 15)
    assert capsys.readouterr().err == ""
    ss.compare({"top": top_three}, SMALL, [2], 15, progress=True)
    assert "15/15" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"methods": [top_three]}, "dict"),
        ({"methods": {"m": Lasso}}, "Pass an instance"),
        ({"methods": {"m": "lasso"}}, "function of"),
        ({"scenarios": []}, "Scenario"),
        ({"n_ps": None}, "either n_ps or n"),
        ({"n": [5]}, "either n_ps or n"),
        ({"n_ps": []}, "empty"),
        ({"n_ps": [2, np.nan]}, "n_ps must be"),
        ({"n_ps": [[1], [2]]}, "2 lists for 1"),
        ({"replicates": 0}, "replicates"),
        ({"seed": -1}, "seed"),
        ({"sampler": "fast"}, "sampler"),
        ({"metrics": [len]}, "metrics must be"),
        ({"metrics": {"f1": len}}, "called 'f1'"),
        ({"metrics": {"a": len, "a_low": len}}, "called 'a_low'"),
        ({"methods": {"m": ss.sweep(top_three, k=[1])}}, "cannot take k"),
        ({"methods": {"m": ss.sweep(lambda X, y, rho: 0, rho=[1])}}, "called 'rho'"),
        ({"methods": {"m": ss.sweep(Lasso(), alpha=[1, 1])}}, "Two methods"),
        ({"scenarios": ss.sweep(lambda n: SMALL, n=[1])}, "'n' is a column"),
        ({"scenarios": ss.sweep(SMALL, s=[1])}, "a function that returns one"),
    ],
)
def test_bad_arguments_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        ss.compare(**{"methods": {"m": top_three}, "scenarios": SMALL, "n_ps": [2]} | change)


@pytest.mark.parametrize("method", [top_three, ss.oracle_lasso])
@pytest.mark.parametrize("size", [{"n": 10**12}, {"n": 50, "replicates": 10**12}])
def test_a_study_too_large_for_memory_is_refused(method, size):
    with pytest.raises(MemoryError, match="GiB"):
        ss.compare({"m": method}, SMALL, **size)


def test_ssir_too_wide_for_memory_is_refused_and_not_counted_as_failing():
    with pytest.raises(MemoryError, match="CLIME"):
        ss.compare({"ssir": ss.oracle_ssir}, ss.Scenario(10**6, 2), n=20)


def test_answers_in_another_order_are_traced_back_to_the_columns():
    def coef(X, y):
        return Lasso(0.3).fit(X, y).coef_

    def moved():
        return ColumnTransformer([("front", "passthrough", [7, 2])], remainder="passthrough")

    names = [f"V{j + 1}" for j in range(12)]
    methods = {
        "plain": coef,
        "sorted": lambda X, y: pd.Series(coef(X, y)).sort_values(),
        "named": lambda X, y: pd.Series(coef(X, y), names).sort_index(),
        "moved": make_pipeline(FunctionTransformer(), moved(), Lasso(0.3)),
        "frames": make_pipeline(moved(), Lasso(0.3)).set_output(transform="pandas"),
        "dropped": make_pipeline(moved(), ss.CovarianceScreen(n_variables=6), Lasso(0.3)),
    }
    table = ss.compare(methods, ss.Scenario(12, 3), n=500, replicates=3).table
    assert (table.success == 1).all()
    np.testing.assert_allclose(table.direction_error, table.direction_error[0], atol=1e-3)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (make_pipeline(PCA(), Lasso(0.3)), "does not see the columns"),
        (lambda X, y: pd.Series([1, -1, 0], ["b", "a", "c"]), "labels do not number"),
        (lambda X, y: {1, 3}, "from 0 to 2"),
        (lambda X, y: {0: 1.0}, "a dict, not a vector of 3"),
        (lambda X, y: (X.T @ y, 0.0), "coefficients alone"),
    ],
)
def test_an_answer_that_cannot_be_matched_to_the_columns_is_not_scored(method, message):
    with pytest.warns(UserWarning, match=message):
        ss.compare({"mine": method}, ss.Scenario(3, 1), n=30, replicates=1)
