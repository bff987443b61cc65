import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from scipy.special import softmax
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import simsupport as ss


@pytest.mark.parametrize(
    ("design", "margin", "words"),
    [(ss.Toeplitz(0.5), 0.5, "LASSO can"), (ss.Representable(2), -1, "LASSO is unlikely")],
)
def test_the_margin_approaches_its_population_value(design, margin, words):
    scenario = ss.Scenario(20, 6, design=design)
    report = ss.diagnose(scenario.signs, *scenario.sample(20_000))
    assert report.margin == pytest.approx(margin, abs=0.05)
    assert report.kappa <= report.margin + 1e-12
    assert np.isinf(report.n_ps_sufficient) == (margin < 0)
    assert words in " ".join(repr(report).split())


def test_the_needed_size_matches_the_linear_formula():
    scenario = ss.Scenario(50, 4, "linear", noise=3)
    large, small = (ss.diagnose(scenario.signs, *scenario.sample(n)) for n in (30_000, 150))
    clear = np.sqrt(2 * np.log(46)) + 1.645
    assert large.n_ps == pytest.approx(30_000 / scenario.unit)
    assert large.rows_needed == pytest.approx(clear**2 / np.log1p(1 / 36), rel=0.25)
    assert (large.enough, small.enough) == (True, False)
    assert "Enough" in repr(large)
    assert "Too few rows" in repr(small)


@pytest.mark.parametrize(
    ("link", "words"),
    [("sine", "shows a linear"), (lambda z: z**3 - 3 * z, "a transform"), (np.zeros_like, "None")],
)
def test_linear_and_other_signals_are_told_apart(link, words):
    report = ss.diagnose(np.zeros(40), *ss.Scenario(40, 3, link).sample(500))
    assert words in repr(report)
    assert np.isnan(report.margin)


def test_estimators_names_units_and_sparse_tables_give_the_same_report():
    X, y = ss.Scenario(30, beta=[3, -1] + [0] * 28).sample(500)
    frame = pd.DataFrame(X).add_prefix("g")
    named = ss.diagnose(ss.SupportSelector().fit(frame, y), frame, y)
    plain = ss.diagnose(Lasso(0.25).fit(X, y), sp.csr_array(1e8 * X), 1e-8 * y)
    assert (named.weakest, plain.weakest) == ("g1", 1)
    assert (plain.margin, plain.n_ps_needed) == pytest.approx((named.margin, named.n_ps_needed))
    with pytest.raises(ValueError, match="columns, in order"):
        ss.diagnose(ss.SupportSelector().fit(frame, y), frame.iloc[:, ::-1], y)


def test_a_copy_of_a_selected_column_leaves_no_margin():
    X, y = ss.Scenario(5, 1).sample(100)
    report = ss.diagnose([-1, 0, 0, 0, 0, 0], np.c_[X, X[:, 0]], y)
    assert report.margin == pytest.approx(0, abs=1e-9)


def test_many_rows_are_not_enough_where_neighbours_are_alike():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 1)) + 0.02 * rng.normal(size=(2000, 30))
    y = X[:, 10] + rng.normal(size=2000)
    report = ss.diagnose(ss.SupportSelector().fit(X, y), X, y)
    assert (report.s, report.enough) == (1, False)
    one_effect = softmax(-1000 * np.log(1 - np.corrcoef(X.T, y)[-1, :-1] ** 2))  # its posterior
    assert one_effect[[report.weakest, *report.stand_ins]].sum() > 0.9 > 2 * one_effect.max()
    assert report.rows_needed > 10_000


def test_a_support_that_lacks_a_variable_is_not_enough():
    report = ss.diagnose([-1, 1, 0, 0, 0], *ss.Scenario(5, 3).sample(500))
    assert (report.enough, report.missed) == (False, [2])


def test_a_bend_a_mistyped_cell_and_a_mistyped_outcome_are_named():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1000, 6)), 100 + np.arange(1000), list("abcdef"))
    y = X.a + X.b + 0.5 * X.b**2 + X.c + 0.5 * rng.normal(size=1000)
    clean = ss.diagnose(ss.SupportSelector().fit(X, y), X, y)
    assert (clean.bent, clean.far_cells, clean.stray_rows) == (["b"], [], [])
    X.loc[107, "a"], y.loc[worst := y.sort_values().index[100]] = 300, 50
    report = ss.diagnose(ss.SupportSelector().fit(X, y), X, y)
    assert (report.far_cells, report.stray_rows[0]) == ([(107, "a", 300)], worst)
    assert "row 107, column a (300)" in " ".join(repr(report).split())


def test_a_kept_column_is_not_judged():
    X, y = ss.Scenario(20, 1).sample(500)
    report = ss.diagnose(ss.SupportSelector(keep=[19]).fit(X, y), X, y)
    assert (report.s, report.weakest, report.enough) == (1, 0, True)


@pytest.mark.parametrize(
    "steps",
    [
        [StandardScaler(), Lasso(0.25)],
        [ss.SupportSelector(), LinearRegression()],
        [PolynomialFeatures(include_bias=False), ss.SupportSelector()],
    ],
)
def test_a_pipeline_is_read(steps):
    X, y = ss.Scenario(4, beta=[3, -1, 0, 0], link="linear", noise=0.3).sample(500)
    X = pd.DataFrame(X).add_prefix("g")
    report = ss.diagnose(make_pipeline(*steps).fit(X, y), X, y)
    assert (report.s, report.weakest) == (2, "g1")


def test_a_full_support_has_no_rescaled_size():
    report = ss.diagnose([1, 1], *ss.Scenario(2, 2).sample(50))
    assert np.isnan(report.n_ps)
    assert report.margin == 1


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (ss.SupportSelector(), "not fitted"),
        ([1, 0], "fit has 2 values but X has 12 columns"),
        (np.ones(12), "cannot be checked on 10 rows"),
    ],
)
def test_bad_fits_are_named(fit, message):
    with pytest.raises(ValueError, match=message):
        ss.diagnose(fit, *ss.Scenario(12).sample(10))


def test_signs_labelled_in_another_order_are_refused():
    scenario = ss.Scenario(15, 3)
    X, y = scenario.sample(100)
    X = pd.DataFrame(X).add_prefix("v")
    with pytest.raises(ValueError, match="not in the order of the columns"):
        ss.diagnose(pd.Series(scenario.signs, X.columns)[::-1], X, y)
