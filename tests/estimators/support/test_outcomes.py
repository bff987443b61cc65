"""Labels, grades, censored times and even links, and what scikit-learn makes of them."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.stats
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import ndtr
from sklearn.ensemble import StackingClassifier, StackingRegressor
from sklearn.inspection import partial_dependence
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score, cross_validate
from statsmodels.duration.hazard_regression import PHReg

import simsupport as ss
from benchmarks.messy import EVEN, censor, cox_times
from simsupport.estimators.support.design import Design
from simsupport.estimators.support.likelihood import Hazards
from simsupport.estimators.support.model import Model
from simsupport.estimators.support.posterior import Regression
from simsupport.estimators.support.working import Curvature

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 6))
LATENT = X[:, 0] - X[:, 1] + RNG.normal(size=400)
HIGH = LATENT > 0.3
TIMES = censor(cox_times(X[:, 0] - 0.7 * X[:, 1], RNG), X[:, 0], RNG)


def fit(X, y, **options):
    return ss.SupportSelector(**options).fit(X, y)


WORDS = np.where(HIGH, "yes", "no")
TWO = {
    "text": (WORDS, ["no", "yes"]),
    "list": (WORDS.tolist(), ["no", "yes"]),
    "frame": (pd.DataFrame({"y": WORDS}), ["no", "yes"]),
    "polars": (pl.Series(WORDS), ["no", "yes"]),
    "arrow": (pa.array(WORDS), ["no", "yes"]),
    "digits": (np.where(HIGH, "1", "0"), ["0", "1"]),
    "booleans": (HIGH, [False, True]),
    "signs": (2 * HIGH - 1, [-1, 1]),
}


@pytest.mark.parametrize("kind", TWO)
def test_two_classes_may_have_any_labels(kind):
    y, classes = TWO[kind]
    fitted = fit(X, y)
    assert (fitted.classes_.tolist(), fitted.signs_[:2].tolist()) == (classes, [1, -1])
    assert_allclose(fitted.predict_proba(X)[:, 1], fit(X, 1.0 * HIGH).predict(X))
    assert fitted.score(X, y) == pytest.approx(fit(X, 1.0 * HIGH).score(X, HIGH))


def test_a_declared_order_sets_the_signs_and_probabilities_follow_the_sorted_classes():
    y = pd.Categorical(np.where(HIGH, "high", "low"), ["low", "high"], ordered=True)
    fitted = fit(X, y)
    assert (fitted.classes_.tolist(), fitted.signs_[0]) == (["high", "low"], 1)
    assert_allclose(fitted.predict_proba(X)[:, 0], ndtr(X[:, 0] - X[:, 1] - 0.3), atol=0.12)
    assert "chance of “high”" in str(fitted)


def test_grades_go_by_their_order_and_classes_without_one_are_refused():
    grades = pd.cut(LATENT, [-9, -1, 0, 1, 9], labels=["poor", "fair", "good", "best"])
    fitted = fit(X, grades)
    assert_allclose(fitted.predict(X), fit(X, grades.codes).predict(X))
    assert fitted.score(X, np.asarray(grades)) == fitted.score(X, grades) > 0.5
    assert not hasattr(fitted, "predict_proba")
    for y in (grades.as_unordered(), np.asarray(grades)):
        with pytest.raises(ValueError, match=r"4 classes with no order.*ordered=True.*multinomial"):
            fit(X, y)


def test_scorers_work_on_rows_sorted_by_class():
    rows = np.argsort(HIGH)
    data, best = (X[rows], WORDS[rows]), ndtr(X[:, 0] - X[:, 1] - 0.3)
    for model, folds in (ss.SupportSelector(), StratifiedKFold(5)), (ss.SupportClassifier(), 5):
        scores = cross_validate(model, *data, cv=folds, scoring=["roc_auc", "neg_log_loss"])
        assert scores["test_roc_auc"].mean() == pytest.approx(roc_auc_score(HIGH, best), abs=0.02)
        assert -scores["test_neg_log_loss"].mean() == pytest.approx(log_loss(HIGH, best), abs=0.03)


def test_whole_numbers_are_cross_validated_as_numbers_and_not_as_classes():
    assert cross_val_score(ss.SupportSelector(), X, np.round(1000 * LATENT), cv=3).min() > 0.5


def test_stacking_and_partial_dependence_accept_it():
    members = [("selector", ss.SupportSelector())]
    assert StackingRegressor(members, cv=2).fit(X, LATENT).score(X, LATENT) > 0.6
    assert StackingClassifier(members, cv=2).fit(X, WORDS).score(X, WORDS) > 0.75
    for y in (LATENT, WORDS):
        curve = partial_dependence(fit(X, y), X, [1], grid_resolution=5)["average"][0]
        assert np.all(np.diff(curve) < 0)


@pytest.mark.parametrize("y", [LATENT, TIMES], ids=["numbers", "times"])
def test_a_saved_fit_holds_no_cell(y):
    saved, values = pickle.dumps(fit(X, y)), np.sort(getattr(y, "time", y))
    assert not any(cell.tobytes() in saved for cell in np.r_[X.ravel(), values[1:-1]])


def test_the_rows_add_up_to_the_partial_likelihood():
    time, beta = np.ceil(10 * TIMES.time), np.linspace(-1, 1, 6)  # with ties
    rows, cox = (
        Hazards(time, TIMES.event).given(X @ beta, np.ones(400)),
        PHReg(time, X, TIMES.event),
    )
    assert rows.loglik.sum() == pytest.approx(cox.loglike(beta))
    assert_allclose(rows.score @ X, cox.score(beta))


def test_the_curvature_is_that_of_comparing_each_event_with_the_rows_at_risk():
    """Half the weight is on the events, and half on those expected; a cubic fits four times."""
    time, beta = pd.qcut(TIMES.time, 4, labels=False), np.linspace(-1, 1, 6)
    outcome, ones = Hazards(time, TIMES.event), np.ones(400)
    rows, drift = outcome.given(X @ beta, ones), outcome.drift(X @ beta, ones)
    curvature, sums = Curvature(rows.information, drift), np.zeros((6, 6))
    for when in np.unique(time[TIMES.event]):
        ended, risk = X[TIMES.event & (time == when)], np.exp(X @ beta) * (time >= when)
        centre = (ended.mean(axis=0) + np.average(X, 0, risk)) / 2
        sums += (ended - centre).T @ (ended - centre) / 2
        sums += len(ended) * (X - centre).T * risk @ (X - centre) / risk.sum() / 2
    Z = curvature.weigh(X - np.average(X, 0, rows.information))
    assert_allclose(Z.T @ Z, sums, atol=1e-9)
    assert_allclose(curvature.residuals(rows.score) @ Z, PHReg(time, X, TIMES.event).score(beta))


def test_a_column_that_drives_the_censoring_has_the_evidence_that_a_cox_fit_gives_it():
    rng, ratios = np.random.default_rng(0), []
    table = scipy.stats.zscore(rng.normal(size=(2000, 2)))
    times = censor(cox_times(table @ [0.25, 0.25], rng), 2 * table[:, 0], rng)
    for k in (0, 2):
        model = Model(Hazards(times.time, times.event), table[:, :0], table[:, :0])
        if k:
            model.fit(table, {}, table.sum(axis=1), grow=False)
        ratios.append(
            Regression(Design(table), model.working(), table[:, :0]).t_squared(np.arange(2))
        )
    assert_allclose(ratios / PHReg(times.time, table, times.event).fit().tvalues ** 2, 1, atol=0.1)


def test_censored_times_give_the_signs_and_hazard_ratios_of_a_cox_fit():
    fitted, cox = fit(X, TIMES), PHReg(TIMES.time, X[:, :2], TIMES.event).fit()
    table = fitted.summary().sort_index()
    assert fitted.signs_.tolist() == [1, -1, 0, 0, 0, 0]
    assert np.all(np.abs(table.effect / table.per - cox.params) < cox.bse / 2)
    assert "hazard ratio" in fitted.table()
    assert fitted.plot_link().get_ylabel() == "Log hazard ratio"
    assert ss.diagnose(fitted, X, TIMES).enough
    risk, earlier = fitted.predict(X), TIMES.event[:, None] & (TIMES.time[:, None] < TIMES.time)
    assert fitted.score(X, TIMES) == pytest.approx((risk[:, None] > risk)[earlier].mean())


def test_a_saturating_effect_on_the_hazard_leaves_the_other_hazard_ratios_right():
    rng = np.random.default_rng(0)
    nodes = rng.geometric(0.25, 4000) - 1
    treated = rng.random(4000) < np.where(nodes > 0, 0.5, 0.05)
    times = censor(cox_times(np.log1p(nodes) - 0.4 * treated, rng), np.zeros(4000), rng)
    assert fit(np.c_[nodes, treated], times).summary().effect[1] == pytest.approx(-0.4, abs=0.12)


def test_a_column_that_drives_only_the_censoring_is_not_selected():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(3000, 5))
    times = censor(cox_times(table[:, 0], rng), 2 * table[:, 1], rng)
    assert fit(table, times).selected_ == [0]
    assert 1 in fit(table, times.time).selected_


def test_times_may_come_as_a_structured_array_and_be_cross_validated():
    records = np.rec.fromarrays([TIMES.event, TIMES.time], names="died,days")
    assert_array_equal(fit(X, records).inclusion_, fit(X, TIMES).inclusion_)
    scores = [cross_val_score(ss.SupportSelector(), X, y, cv=2) for y in (TIMES, records)]
    assert_allclose(*scores)
    assert scores[0].min() > 0.7
    unknown = ss.Survival(np.r_[np.nan, TIMES.time[1:]], np.r_[TIMES.event[:-1], np.nan])
    assert fit(X, unknown).n_dropped_ == 2


@pytest.mark.parametrize("link", EVEN)
def test_an_even_link_gives_the_support_and_relative_signs_but_no_direction(link):
    scenario = ss.Scenario(400, 5, EVEN[link])
    table, y = scenario.sample(1000, 0)
    fitted = fit(table, y)
    assert_array_equal(fitted.get_support(), scenario.signs != 0)
    assert abs(fitted.direction_ @ scenario.beta) > 0.99
    assert not fitted.signs_.any()
    assert fitted.summary().effect.isna().all()
    assert "both ways" in str(fitted)
    assert fitted.score(*scenario.sample(1000, 1)) > 0.5
    assert ss.diagnose(fitted, table, y).turns


@pytest.mark.parametrize(("slope", "turn"), [(2, -0.2), (2, 0), (0.15, 0)])
def test_a_variable_whose_own_effect_turns_is_found_and_predicts_but_has_no_direction(slope, turn):
    rng = np.random.default_rng(0)
    table = rng.normal(size=(3000, 6))
    mean = slope * table[:, 0] + (table[:, 1] - turn) ** 2
    fitted = fit(table, mean + rng.normal(size=3000))
    assert (sorted(fitted.selected_), fitted.signs_[:2].tolist()) == ([0, 1], [1, 0])
    assert sorted(fitted.credible_sets_) == [[0], [1]]
    assert fitted.score(table, mean) > 0.95


def test_the_evidence_for_a_variable_is_the_same_whether_or_not_the_fit_holds_it():
    Z, evidence = scipy.stats.zscore(np.c_[X[:, 0], X[:, 1] + 2 * X[:, 2]]), []
    for k in (1, 2):
        model = Model(Hazards(TIMES.time, TIMES.event), Z[:, :0], Z[:, :0])
        model.fit(Z[:, :k], {}, Z[:, 0], grow=False)
        evidence.append(Regression(Design(Z), model.working(), Z[:, :0]).t_squared(np.arange(2))[1])
    assert_allclose(evidence, PHReg(TIMES.time, Z, TIMES.event).fit().tvalues[1] ** 2, rtol=0.15)


def test_an_effect_that_is_flat_until_a_threshold_keeps_its_direction():
    for seed in range(6):
        rng = np.random.default_rng(seed)
        calls, other = rng.poisson(1.5, 3000), rng.normal(size=3000)
        y = 1.5 * (calls > 3) + other + rng.normal(size=3000)
        assert fit(np.c_[calls, other], y).signs_.tolist() == [1, 1]


def test_times_and_events_as_they_come_in_a_file_are_told_what_to_do():
    time, event = pd.Series(TIMES.time), pd.Series(TIMES.event)
    for y in (time, event), pd.concat([time, event], axis=1), np.c_[time, event]:
        with pytest.raises(ValueError, match=r"has two.*ss\.Survival\(time, event\)"):
            fit(X, y)
    for labels in WORDS, WORDS.tolist(), pd.Series(WORDS), pl.Series(WORDS), pa.array(WORDS):
        with pytest.raises(ValueError, match=r"event holds.*which label is the event"):
            ss.Survival(time, labels)
    with pytest.raises(ValueError, match=r"time holds timedelta.*dt\.days"):
        ss.Survival(pd.to_timedelta(np.ceil(time), unit="s"), event)


def test_classes_without_an_order_are_offered_a_remedy_that_takes_gaps():
    with pytest.raises(ValueError, match=r"against the rest, as y == 'a'; or, if X has no gaps"):
        fit(X, np.resize(list("abc"), len(X)))
