"""Every kind of answer, against values worked out by hand or by scikit-learn."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

import simsupport as ss
from simsupport.study.scoring import CURVE, score

SMALL = ss.Scenario(20, 3)
SIZES = ["direction_error", "prediction_error"]


def row(method, scenario=SMALL, n=100, replicates=3, **options):
    table = ss.compare({"m": method}, scenario, n=n, replicates=replicates, **options).table
    assert table.failures[0] == 0
    return table.iloc[0]


@given(st.lists(st.integers(-3, 3), min_size=6, max_size=6), st.sampled_from([-1e-200, -1, 1e100]))
def test_no_metric_depends_on_the_overall_sign_or_scale(values, factor):
    scenario, coef = ss.Scenario(6, 3, design=ss.Toeplitz(0.5)), np.array(values) * 0.7
    assert score(factor * coef, scenario)[0] == pytest.approx(score(coef, scenario)[0])


def test_the_overall_sign_is_free_but_the_others_are_not():
    reversed_ = row(lambda X, y: -SMALL.beta)
    assert reversed_[["success", *SIZES]].tolist() == pytest.approx([1, 0, 0], abs=1e-12)
    assert row(lambda X, y: abs(SMALL.beta))[["success", "support"]].tolist() == [0, 1]


@pytest.mark.parametrize(
    "method",
    [
        lambda X, y: SMALL.beta != 0,
        lambda X, y: 1 * (SMALL.beta != 0),
        lambda X, y: 1.0 * (SMALL.beta != 0),
        lambda X, y: {0, 1, 2},
        SelectKBest(f_regression, k=3),
        make_pipeline(StandardScaler(), SelectKBest(f_regression, k=3)),
    ],
)
def test_a_mask_is_scored_as_a_support_alone(method):
    found = row(method, n=300)
    assert found[["support", "f1", "false_positives"]].tolist() == [1, 1, 0]
    assert found[["success", "ci_low", *SIZES]].isna().all()


def test_signs_have_no_direction_and_may_happen_to_be_all_positive():
    assert row(lambda X, y: SMALL.signs)[SIZES].isna().all()
    positive = ss.Scenario(4, beta=[1, 2, 0, 0])
    assert row(lambda X, y: positive.signs, positive).success == 1
    found = row(lambda X, y: SMALL.signs if y[0] > 0 else abs(SMALL.signs), replicates=20)
    assert 0 < found.success < found.support == 1


def test_an_empty_answer_is_the_worst():
    found = row(lambda X, y: np.zeros(20))
    assert found[["success", "f1", "fdr", *SIZES]].tolist() == pytest.approx([0, 0, 0, 2**0.5, 1])
    assert row(lambda X, y: np.zeros(20), ss.Scenario(20, 0))[["success", "f1"]].tolist() == [1, 1]


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (np.arange(20)[::-1], "Ranking"),
        (np.arange(20) // 2 * 2 + 1.5, "Ranking"),
        (np.eye(20), "oracle"),
    ],
)
def test_an_answer_with_two_readings_stops_the_study(answer, advice):
    with pytest.raises(ValueError, match=advice):
        row(lambda X, y: answer)


@pytest.mark.parametrize("p", [8, 150])
def test_prediction_error_is_what_new_rows_give(p):
    scenario = ss.Scenario(p, 3, design=ss.Genotypes(4))
    coef = scenario.beta + np.random.default_rng(0).normal(size=p) / p**0.5
    X = scenario.sample(20_000)[0]
    unexplained = 1 - np.corrcoef(X @ coef, X @ scenario.beta)[0, 1] ** 2
    assert score(coef, scenario)[0]["prediction_error"] == pytest.approx(unexplained, abs=0.015)


def test_several_directions_are_scored_by_their_span():
    two = ss.Scenario(10, 4, ["sine", np.square])
    found = row(lambda X, y: two.beta @ [[1, 2], [-3, 1]], two)
    assert found[["support", *SIZES]].tolist() == pytest.approx([1, 0, 0], abs=1e-7)
    assert np.isnan(found.success)
    half = row(lambda X, y: two.beta[:, [0, 0]], two)
    assert half[["true_positives", *SIZES]].tolist() == pytest.approx([2, 1, 0.5])


@given(st.lists(st.integers(0, 4), min_size=9, max_size=9))
def test_a_ranking_keeps_its_ties(scores):
    scenario, scores = ss.Scenario(9, 3), np.array(scores)
    found, truth = score(ss.Ranking(scores=scores), scenario)[0], scenario.beta != 0
    assert found["auc"] == pytest.approx(roc_auc_score(truth, scores))
    sets = [scores >= cut for cut in range(6)]
    for name, allowed in CURVE.items():
        assert found[name] == max(sum(m & truth) for m in sets if sum(m & ~truth) <= allowed)


def test_a_ranking_or_a_path_selects_only_under_an_oracle():
    def order(X, y):
        return ss.Ranking([0, 1, 7, 2])

    for method in (order, ss.lasso_path):
        assert row(method)[["success", "support", "f1"]].isna().all()
    best = row(ss.oracle(order))
    assert best[["true_positives", "false_positives", "support"]].tolist() == [3, 1, 0]
    assert np.isnan(best.success)
    curve = ss.compare({"m": order}, SMALL, n=20, replicates=2).curves
    assert curve.true_positives.tolist() == [2] + [3] * 10
    assert curve.false_positives.iloc[-1] == 17
    with pytest.warns(UserWarning, match="distinct column positions"):
        ss.compare({"m": lambda X, y: ss.Ranking([1, 20])}, SMALL, n=20, replicates=1)


def test_an_oracle_over_a_grid_takes_the_best_setting_in_each_replicate():
    alphas = [0.1, 0.3, 0.6]
    methods = {"best": ss.oracle(Lasso(), alpha=alphas), "each": ss.sweep(Lasso(), alpha=alphas)}
    metrics = {"chosen": lambda fit, draw: fit.alpha}
    rows = ss.compare(methods, SMALL, n=40, replicates=12, metrics=metrics).rows
    best, each = rows[rows.oracle], rows[~rows.oracle].groupby("replicate")
    assert best.success.tolist() == each.success.max().tolist()
    assert best.f1.tolist() == each.f1.max().tolist()
    assert best.chosen.nunique() > 1


def test_an_oracle_does_not_give_up_on_a_hard_problem():
    poor = ss.oracle(lambda X, y: ss.Ranking([10, 11, 12, 13, 0, 1, 2]))
    assert row(poor)[["true_positives", "f1"]].tolist() == pytest.approx([3, 0.6])
    assert row(poor, ss.Scenario(20, 0)).support == 1


def test_a_list_of_columns_gets_advice():
    with pytest.warns(UserWarning, match="return them as a set"):
        ss.compare({"m": lambda X, y: np.flatnonzero(SMALL.beta)}, SMALL, n=9, replicates=1)


def test_a_method_that_asks_for_s_gets_it_and_is_marked():
    def top(X, y, s):
        return np.arange(20) < s

    assert row(top, ss.Scenario(20, 5))[["oracle", "support"]].tolist() == [True, 1]
    assert row(lambda X, y, s=2: top(X, y, s))[["oracle", "true_positives"]].tolist() == [False, 2]


@pytest.mark.parametrize(
    "step",
    [
        StandardScaler(),
        MinMaxScaler(),
        FunctionTransformer(lambda X: X * [1, -2, 3, -4]),
        make_column_transformer((StandardScaler(), [3, 1]), remainder="passthrough"),
    ],
)
def test_a_pipelines_coefficients_are_in_the_units_of_x(step):
    design = ss.Covariance(np.diag([1, 100.0, 1, 1e-4]))
    exact = ss.Scenario(4, beta=[1, 0.1, -1, 50], link="linear", noise=0, design=design)
    found = row(make_pipeline(step, LinearRegression()), exact)
    assert found[["success", "direction_error"]].tolist() == pytest.approx([1, 0], abs=1e-9)


def test_a_pipeline_that_bends_the_columns_has_signs_but_no_direction():
    found = row(make_pipeline(FunctionTransformer(np.tanh), Lasso(0.2)), n=500)
    assert found.success == 1
    assert found[SIZES].isna().all()


def test_a_metric_sees_the_raw_answer_and_the_draw_and_its_test_data_are_paired():
    def error(fit, draw):
        X, y = draw.scenario.sample(50, draw.rng)
        return np.mean((fit.predict(X) - y) ** 2)

    scenario = ss.Scenario(20, 3, beta=ss.RandomSupport())
    metrics = {"error": error, "y0": lambda fit, draw: draw.y[0], "never": lambda fit, draw: None}
    methods = {"a": Lasso(0.1), "b": Lasso(0.1), "oracle": ss.oracle_lasso}
    study = ss.compare(methods, scenario, n=40, replicates=4, metrics=metrics)
    for each in study.rows.query("not oracle").itertuples():
        draw = scenario.draw(40, each.seed)
        assert (each.error, each.y0) == (error(Lasso(0.1).fit(draw.X, draw.y), draw), draw.y[0])
    assert study.table.error.isna().tolist() == [False, False, True]
    assert study.table.never.isna().all()


def test_a_metric_that_raises_is_empty_and_is_no_miss_for_the_method():
    with pytest.warns(UserWarning, match="Metric 'mine' is left empty .* AttributeError"):
        found = row(lambda X, y: SMALL.beta, metrics={"mine": lambda fit, draw: fit.coef_})
    assert found.success == 1
    assert np.isnan(found.mine)


def test_a_failure_is_a_miss_only_in_what_the_method_can_be_scored_on():
    def mask(X, y):
        return SMALL.beta != 0 if y[0] > 0 else 1 / 0

    with pytest.warns(UserWarning, match="raised"):
        table = ss.compare({"m": mask, "o": ss.oracle_lasso}, SMALL, n=9, replicates=10).table
    assert 0 < table.support[0] == pytest.approx(1 - table.failures[0] / 10)
    assert np.isnan([table.success[0], table.support[1]]).all()
