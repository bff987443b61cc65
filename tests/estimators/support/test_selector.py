import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import simsupport as ss
from benchmarks.ablation import noisy_where_two_agree


def fit(X, y, **options):
    return ss.SupportSelector(**options).fit(X, y)


def successes(scenario, n, replicates):
    signs = (fit(*scenario.sample(n, seed)).signs_ for seed in range(replicates))
    targets = [scenario.signs] if scenario.oriented else [scenario.signs, -scenario.signs]
    return sum(any(np.array_equal(found, target) for target in targets) for found in signs)


def assert_rate_at_least(rate, count, total):
    assert scipy.stats.binom.cdf(count, total, rate) > 0.001


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        rng.normal(size=(400, 30)), columns=["$a$", "_b", *(f"x{j}" for j in range(28))]
    )
    return X, np.sinh(X["$a$"] - 0.5 * X["_b"]) + 0.3 * rng.normal(size=400)


def test_it_recovers_where_the_oracle_lasso_fails_one_time_in_ten():
    scenario = ss.Scenario(256, 16, "sinh")
    assert_rate_at_least(0.97, successes(scenario, scenario.sample_size(5.61), 20), 20)


UNEQUAL = np.zeros(400)
UNEQUAL[[17, 120, 121, 399]] = 6, -3, 2, -1
HARD = {
    "no linear signal": (ss.Scenario(100, 5, lambda z: z**3 - 3 * z), 700),
    "not irrepresentable": (ss.Scenario(100, 10, design=ss.Representable()), 500),
    "unequal and scattered": (ss.Scenario(400, beta=UNEQUAL, design=ss.Toeplitz(0.5)), 1500),
    "Cauchy noise": (ss.Scenario(100, 4, noise=scipy.stats.cauchy), 500),
    "separable": (ss.Scenario(100, 3, lambda z: 100 * z, binary=True), 200),
    "far more columns than rows": (ss.Scenario(3000, 4, noise=0.3), 80),
    "few rows per effect": (ss.Scenario(500, 15, "linear", noise=0.1), 130),
}


@pytest.mark.parametrize("case", HARD)
def test_it_recovers_hard_cases(case):
    assert_rate_at_least(0.9, successes(*HARD[case], 5), 5)


@pytest.mark.parametrize("outcome", ["heavy", "binary"])
@pytest.mark.parametrize("design", ["normal", "rare"])
def test_noise_selects_nothing_at_the_stated_level(design, outcome):
    rng, count = np.random.default_rng(0), 0
    for _ in range(60):
        X = rng.normal(size=(40, 60)) if design == "normal" else rng.binomial(2, 0.02, (40, 60))
        y = rng.standard_cauchy(40) if outcome == "heavy" else np.arange(40) < 6
        count += fit(X, y).signs_.any()
    assert_rate_at_least(0.95, 60 - count, 60)


def test_an_empty_fit_predicts_the_mean_and_still_reports():
    X, y = np.ones((20, 3)), np.arange(20.0)
    empty = fit(X, y)
    assert (empty.selected_, empty.p_value_, len(empty.summary())) == ([], 1, 0)
    assert not empty.direction_.any()
    assert_allclose(empty.predict(X), y.mean())
    assert "nothing selected" in empty.plot_link().get_xlabel()
    assert not empty.plot_evidence().patches


def test_a_column_that_moves_only_the_spread_of_y_gets_no_direction():
    rng = np.random.default_rng(0)
    tables = [rng.normal(size=(1000, 20)) for _ in range(10)]
    claims = sum(fit(X, np.exp(X[:, 0] / 2) * rng.normal(size=1000)).signs_[0] != 0 for X in tables)
    assert_rate_at_least(0.95, 10 - claims, 10)


TABLES = {
    "skewed": (lambda rng: rng.lognormal(size=(300, 50)), 1),
    "one large value": (lambda rng: np.r_[20, rng.normal(size=14999)].reshape(300, 50), 1),
    "indicators, no noise": (lambda rng: 1.0 * (rng.random((200, 50)) < 0.3), 0),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_strong_linear_effect_is_never_lost(kind):
    rng, (draw, noise) = np.random.default_rng(0), TABLES[kind]
    for _ in range(8):
        X = draw(rng)
        y = X[:, :3] @ [1, -2, 0.5] + noise * rng.normal(size=len(X))
        assert fit(X, y).signs_[:3].tolist() == [1, -1, 1]


def test_an_outcome_that_is_a_real_column_selects_it_alone():
    X, _ = ss.datasets.load_diabetes()
    assert fit(X, X["ltg"]).selected_ == ["ltg"]


def age_shifts_the_columns(rng):
    age = rng.uniform(-1.7, 1.7, 1000)
    others = np.exp(0.5 * age[:, None] + 0.87 * rng.normal(size=(1000, 30)))
    return np.c_[age, others], age + 0.5 * rng.normal(size=1000)


def a_batch_has_more_cases_and_more_noise(rng):
    batch = rng.random(500) < 0.2
    X = np.c_[batch, rng.normal(size=(500, 50)) * (1 + batch)[:, None]]
    return X, rng.random(500) < np.where(batch, 0.4, 0.05)


@pytest.mark.parametrize("draw", [age_shifts_the_columns, a_batch_has_more_cases_and_more_noise])
def test_alpha_holds_given_a_kept_covariate(draw):
    rng = np.random.default_rng(0)
    silent = sum(fit(*draw(rng), keep=[0]).p_value_ > 0.05 for _ in range(30))
    assert_rate_at_least(0.95, silent, 30)


def test_alpha_holds_where_the_model_of_the_noise_cannot_follow_the_kept_columns():
    rng = np.random.default_rng(0)
    assert_rate_at_least(0.95, sum(noisy_where_two_agree(rng)[0] for _ in range(40)), 40)


def near_copies(rng):
    X = rng.binomial(2, 0.3, (400, 30))
    X[:, 1:6] = np.where(rng.random((400, 5)) < 0.008, X[:, 1:6], X[:, :1])
    return X, 0.7 * X[:, 0] + rng.normal(size=400)


def test_near_copies_are_named_together():
    rng = np.random.default_rng(0)
    fits = [fit(*near_copies(rng)) for _ in range(20)]
    assert_rate_at_least(0.95, sum(0 in each.credible_sets_[0] for each in fits), 20)
    assert all(set(each.credible_sets_[0]) <= set(range(6)) for each in fits)
    assert np.median([each.inclusion_[:6].max() for each in fits]) < 0.6
    assert_allclose([each.inclusion_[:6].sum() for each in fits], 1, atol=0.2)


def test_probabilities_are_calibrated_and_fdr_buys_discoveries_within_its_rate():
    rng, chances, truths, false, found = np.random.default_rng(0), [], [], [], np.zeros(2)
    for _ in range(25):
        X, beta = rng.normal(size=(200, 40)), np.r_[rng.uniform(0.15, 0.5, 8), np.zeros(32)]
        y = np.exp(X @ beta + rng.normal(size=200))
        fits = fit(X, y), fit(X, y, fdr=0.2)
        assert_array_equal(fits[0].inclusion_, fits[1].inclusion_)
        chances.append(fits[0].inclusion_)
        truths.append(beta != 0)
        false.append(np.mean(beta[fits[1].selected_] == 0))
        found += [np.count_nonzero(each.signs_[:8]) for each in fits]
    chances, truths = np.ravel(chances), np.ravel(truths)
    assert truths[chances > 0.9].mean() > 0.9 > 0.1 > truths[chances < 0.1].mean()
    assert np.mean(false) < 0.2
    assert found[1] > found[0]


def test_a_column_that_varies_in_one_row_is_never_a_finding():
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=(200, 5)), np.eye(200)[0], np.arange(200) < 12]
    fitted = fit(X, X @ [1, 0, 0, 0, 0, 50, 3] + rng.normal(size=200))
    assert fitted.inclusion_[5] == 0
    assert fitted.summary().rows[6] == 12


def test_a_fit_holds_no_row():
    small, large = (fit(*ss.Scenario(10, 2).sample(n)) for n in (300, 5000))
    assert len(pickle.dumps(large)) < len(pickle.dumps(small)) + 500


@pytest.mark.parametrize("binary", [False, True])
def test_an_exact_copy_of_y_is_selected_alone(binary):
    X = np.random.default_rng(0).normal(size=(100, 300))
    X = 1.0 * (X > 0) if binary else X
    assert fit(X, -X[:, 5]).signs_.tolist() == [0] * 5 + [-1] + [0] * 294


@settings(max_examples=4)
@given(st.integers(0, 10**6))
def test_a_wide_fit_ignores_order_units_storage_and_increasing_maps_of_y(seed):
    rng = np.random.default_rng(seed)
    X, y = ss.Scenario(400, 5, "sinh").sample(150, seed)
    rows, order, units = rng.permutation(150), rng.permutation(400), rng.choice([1e-8, -1e8], 400)
    base, moved = fit(X, y), fit(sp.csr_array((X * units)[rows][:, order]), -np.arctan(y[rows]))
    assert_array_equal(moved.signs_, -(base.signs_ * np.sign(units))[order])
    assert_allclose(moved.inclusion_, base.inclusion_[order], atol=1e-6)


@settings(max_examples=60)
@given(st.integers(3, 25), st.integers(1, 40), st.integers(2, 5), st.integers(0, 10**6))
def test_tiny_tables_full_of_ties_give_a_finite_fit(n, p, levels, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, levels, (n, p))
    y = X[:, : seed % 3].sum(axis=1) + (seed % 2) * rng.integers(0, levels, n)
    y[0] += y.min() == y.max()
    fitted = fit(X, y, keep=[0] if n > 3 and seed % 5 == 0 else None)
    assert np.isfinite(np.r_[fitted.inclusion_, fitted.direction_, fitted.predict(X)]).all()


def test_kept_covariates_stay_and_explain_away_their_proxies(table):
    X, _ = table
    rng = np.random.default_rng(1)
    X = X.assign(age=X.x0 + 0.3 * rng.normal(size=400), months=lambda X: 12 * X.age, site=1.0)
    y = X.age + X.x5 + rng.normal(size=400)
    fitted = fit(X, y, keep=["x9", "age", "months", "site"])
    assert fitted.summary().kept.to_dict() == {"age": True, "x5": False, "x9": True}
    assert fitted.aliases_ == [["age", "months"]]
    assert fitted.get_support()[[-3, -2, -1]].tolist() == [True, False, False]
    assert fit(X, X.age + rng.normal(size=400), keep="age").selected_ == ["age"]


def test_a_kept_column_works_in_a_wide_table():
    fits = (fit(*ss.Scenario(500, 3).sample(150, seed), keep=[1, 77]) for seed in range(8))
    assert_rate_at_least(0.95, sum(sorted(f.selected_) == [0, 1, 2, 77] for f in fits), 8)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": ["agee"]}, "'agee', which is not a column"),
        ({"keep": [30]}, "30, which is not a column"),
        ({"keep": [True, False]}, "not a mask"),
        ({"keep": range(9)}, "too many for 10 rows"),
        ({"alpha": 0}, "alpha must be"),
        ({"fdr": 1}, "fdr must be"),
    ],
)
def test_bad_options_are_named(table, options, message):
    with pytest.raises(ValueError, match=message):
        fit(table[0][:10], table[1][:10], **options)


def test_reaching_the_size_limit_is_announced(monkeypatch):
    for module in ("posterior", "selector"):
        monkeypatch.setattr(f"simsupport.estimators.support.{module}.MAX_SIZE", 3)
    with pytest.warns(UserWarning, match="limit of 3 variables"):
        assert len(fit(*ss.Scenario(20, 6).sample(500)).selected_) <= 3


def test_direction_is_a_unit_vector_in_the_units_of_x(table):
    X, y = table
    direction = fit(X.assign(_b=X["_b"] / 4), y).direction_
    assert np.linalg.norm(direction) == pytest.approx(1)
    assert_allclose(direction[:2], np.array([1, -2]) / np.sqrt(5), atol=0.03)


def test_predictions_follow_the_true_link_on_new_rows():
    scenario = ss.Scenario(50, 4, "cubic")
    fitted, X = fit(*scenario.sample(2000, 0)), scenario.sample(500, 1)[0]
    X = X[np.abs(scenario.index(X)) < 2]
    truth = scenario.index(X) ** 3
    assert fitted.link_.kind == "mean"
    assert fitted.score(X, truth) > 0.98
    assert_allclose(pickle.loads(pickle.dumps(fitted)).predict(sp.csr_array(X)), fitted.predict(X))


def test_binary_predictions_are_probabilities():
    scenario = ss.Scenario(20, 2, lambda z: 3 * z, binary=True)
    X, y = scenario.sample(3000, 0)
    chance = fit(X, y).predict(X)
    assert 0 <= chance.min() < chance.max() <= 1
    assert np.abs(chance - expit(3 * scenario.index(X))).mean() < 0.03


def test_wild_outcomes_get_a_median_link():
    scenario = ss.Scenario(20, 2, lambda z: 3 * z, noise=scipy.stats.cauchy)
    X, y = scenario.sample(2000, 0)
    fitted = fit(X, y)
    assert fitted.link_.kind == "median"
    assert np.median(np.abs(fitted.predict(X) - 3 * scenario.index(X))) < 0.5


def test_effects_are_in_the_units_of_y_per_round_step():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.normal(50, 12, 4000), "smoker": rng.random(4000) < 0.2})
    summary = fit(X, 0.3 * X.age - 4 * X.smoker + rng.normal(size=4000)).summary().sort_index()
    assert summary.per.tolist() == [10, 1]
    assert_allclose(summary.effect, [3, -4], rtol=0.04)
    assert_allclose(summary.rows, [4000 * 2 / np.pi, X.smoker.sum()], rtol=0.03)


def test_reports_and_plots_lead_with_probabilities_and_show_names_as_typed(table):
    X, y = table
    fitted = fit(X.assign(**{"<i>": -X["_b"]}), y)
    assert fitted.credible_sets_ in ([["$a$"], ["_b", "<i>"]], [["_b", "<i>"], ["$a$"]])
    summary = fitted.summary()
    assert summary.sign.to_dict() == {"$a$": 1, "_b": -1}
    assert summary.aliases.tolist() == [[], ["<i>"]]
    assert_allclose(summary[["inclusion", "with_aliases"]], [[1, 1], [0.5, 1]], atol=0.01)
    assert "<i> (>0.99)" in str(fitted)
    assert "&lt;i&gt;" in fitted._repr_mimebundle_()["text/html"]
    assert str(ss.SupportSelector()) == repr(fitted) == "SupportSelector()"

    ax = fitted.plot_evidence(runners_up=1)
    labels = [label.get_text().split(" (")[0] for label in ax.get_yticklabels()]
    assert labels[:2] == [r"\$a\$", "_b or <i>"]
    assert_allclose([bar.get_width() for bar in ax.patches], [1, 0.5, 0, 0.5], atol=0.05)
    grid, curve = fitted.plot_link().lines[0].get_data()
    assert_allclose(curve, fitted.link_(grid))


def test_near_copies_that_fdr_chooses_together_share_one_sign_and_those_it_leaves_are_named():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 8))
    X[:, 7] = -X[:, 6] + 1e-3 * rng.normal(size=500)
    y = X[:, :7].sum(axis=1) + rng.normal(size=500)
    assert fit(X, y, fdr=0.3).signs_[6:].tolist() == [1, -1]
    assert "unsure which of each group" in str(fit(X, y, fdr=0.001))


def test_the_effect_of_a_variable_that_bends_is_the_average_over_its_rows():
    rng = np.random.default_rng(0)
    X = np.c_[rng.lognormal(size=3000), rng.normal(size=3000)]
    row = fit(X, np.log1p(X[:, 0]) + X[:, 1] + 0.2 * rng.normal(size=3000)).summary().loc[0]
    assert row.bends
    assert row.effect == pytest.approx(
        np.mean(np.log1p(X[:, 0] + row.per) - np.log1p(X[:, 0])), rel=0.1
    )


@pytest.mark.parametrize("noise", [0, 0.1, 0.3])
def test_a_straight_effect_of_a_skewed_column_is_not_said_to_bend(noise):
    rng = np.random.default_rng(0)
    X = rng.gamma(4, size=(1500, 3))
    row = fit(X, X[:, 0] + noise * rng.normal(size=1500)).summary().loc[0]
    assert row.effect == pytest.approx(row.per, rel=0.02)
    assert not row.bends


def test_a_constant_column_costs_no_copy_of_a_tall_table():
    X, y = ss.Scenario(60, 2).sample(20_000, 0)
    peaks = []
    for table in (X, X, np.c_[X[:, :-1], np.ones(len(X))]):  # the first compiles
        tracemalloc.start()
        fit(table, y)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + X.nbytes / 4
