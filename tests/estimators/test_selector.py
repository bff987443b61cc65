import pickle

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
    assert_rate_at_least(0.97, successes(scenario, scenario.sample_size(5.61), 40), 40)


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
    assert_rate_at_least(0.9, successes(*HARD[case], 8), 8)


@pytest.mark.parametrize("outcome", ["heavy", "binary"])
@pytest.mark.parametrize("design", ["normal", "rare"])
def test_noise_selects_nothing_at_the_stated_level(design, outcome):
    rng, count = np.random.default_rng(0), 0
    for _ in range(120):
        X = rng.normal(size=(40, 60)) if design == "normal" else rng.binomial(2, 0.02, (40, 60))
        y = rng.standard_cauchy(40) if outcome == "heavy" else np.arange(40) < 6
        count += fit(X, y).signs_.any()
    assert_rate_at_least(0.95, 120 - count, 120)


def test_an_empty_fit_predicts_the_mean_and_still_reports():
    X, y = np.ones((20, 3)), np.arange(20.0)
    empty = fit(X, y)
    assert (empty.selected_, empty.p_value_, len(empty.summary())) == ([], 1, 0)
    assert not empty.direction_.any()
    assert_allclose(empty.predict(X), y.mean())
    assert "nothing selected" in empty.plot_link().get_xlabel()
    assert not empty.plot_evidence().patches


def test_a_signal_in_the_spread_of_y_is_found():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 50))
    assert set(fit(X, np.exp(X[:, 3] + X[:, 9]) * rng.normal(size=600)).selected_) == {3, 9}


@pytest.mark.parametrize("binary", [False, True])
def test_an_exact_copy_of_y_is_selected_alone(binary):
    X = np.random.default_rng(0).normal(size=(100, 300))
    X = 1.0 * (X > 0) if binary else X
    assert fit(X, -X[:, 5]).signs_.tolist() == [0] * 5 + [-1] + [0] * 294


@settings(max_examples=8)
@given(st.integers(0, 10**6))
def test_a_wide_fit_ignores_order_units_storage_and_increasing_maps_of_y(seed):
    rng = np.random.default_rng(seed)
    X, y = ss.Scenario(400, 5, "sinh").sample(150, seed)
    rows, order, units = rng.permutation(150), rng.permutation(400), rng.choice([1e-8, -1e8], 400)
    base, moved = fit(X, y), fit(sp.csr_array((X * units)[rows][:, order]), -np.arctan(y[rows]))
    assert_array_equal(moved.signs_, -(base.signs_ * np.sign(units))[order])
    assert_allclose(moved.evidence_, base.evidence_[order], atol=1e-4)


@settings(max_examples=60)
@given(st.integers(3, 25), st.integers(1, 40), st.integers(2, 5), st.integers(0, 10**6))
def test_tiny_tables_full_of_ties_give_a_finite_fit(n, p, levels, seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, levels, (n, p))
    y = X[:, : seed % 3].sum(axis=1) + (seed % 2) * rng.integers(0, levels, n)
    y[0] += y.min() == y.max()
    fitted = fit(X, y, keep=[0] if n > 3 and seed % 5 == 0 else None)
    assert np.isfinite(np.r_[fitted.evidence_, fitted.direction_, fitted.predict(X)]).all()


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
    fits = (fit(*ss.Scenario(500, 3).sample(150, seed), keep=[1, 77]) for seed in range(20))
    assert_rate_at_least(0.95, sum(sorted(f.selected_) == [0, 1, 2, 77] for f in fits), 20)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": ["agee"]}, "'agee', which is not a column"),
        ({"keep": [30]}, "30, which is not a column"),
        ({"keep": [True, False]}, "not a mask"),
        ({"keep": range(9)}, "too many for 10 rows"),
        ({"alpha": 0}, "alpha must be"),
    ],
)
def test_bad_options_are_named(table, options, message):
    with pytest.raises(ValueError, match=message):
        fit(table[0][:10], table[1][:10], **options)


def test_reaching_the_size_limit_is_announced(monkeypatch):
    for module in ("subsets", "selector"):
        monkeypatch.setattr(f"simsupport.estimators.support.{module}.MAX_SIZE", 3)
    with pytest.warns(UserWarning, match="limit of 3 variables"):
        assert len(fit(*ss.Scenario(20, 6).sample(500)).selected_) == 3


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


def test_summary_and_plots_show_names_as_typed(table):
    X, y = table
    fitted = fit(X.assign(twin=-X["_b"]), y)
    summary = fitted.summary()
    assert summary.sign.to_dict() == {"$a$": 1, "_b": -1}
    assert summary.aliases.tolist() == [[], ["twin"]]
    assert summary.evidence.min() > fitted.cut_ > np.sort(fitted.evidence_)[-3]
    ax = fitted.plot_evidence(runners_up=1)
    assert [label.get_text() for label in ax.get_yticklabels()][:2] == [r"\$a\$", "_b"]
    assert_allclose([bar.get_width() for bar in ax.patches], np.sort(fitted.evidence_)[:-4:-1])
    grid, curve = fitted.plot_link().lines[0].get_data()
    assert_allclose(curve, fitted.link_(grid))
