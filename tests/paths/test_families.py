"""Every family: optimality, closed forms, the outcome as users hold it, and what a path offers."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import simsupport as ss
from simsupport.paths.families.exponential import exp
from tests.paths.optimality import FAMILIES, kkt, outcome, problem, stacked

seeds = st.integers(0, 2**32 - 1)
kinds = pytest.mark.parametrize("kind", FAMILIES)


def sample(kind, n=90, p=6, seed=0, **options):
    X, y = problem(n, p, seed, **options)
    return X, outcome(y, kind, seed)


@kinds
@settings(max_examples=15)
@given(st.sampled_from([(70, 8), (30, 30), (24, 260)]), seeds, st.data())
def test_any_mix_of_options_meets_the_kkt_conditions(kind, shape, seed, data):
    (n, p), rng = shape, np.random.default_rng(seed)
    X, y = sample(kind, n, p, seed, density=0.6)
    X[:, 4], X[:, 5] = -2 * X[:, 0], X[:, 1] + X[:, 2]
    several = kind in ("multinomial", "grouped", "mgaussian")
    choices = {
        "l1_ratio": rng.choice([0, 0.3, 0.95]),
        "weights": rng.uniform(0.2, 3, n) * (np.arange(n) != 3),
        "offset": rng.normal(size=(n, 3) if several else n) / 2,
        "penalty_factor": np.r_[rng.uniform(0.3, 3, p - 2), np.inf, 0],
        "lower": rng.choice([0, -0.2, -np.inf], p),
        "upper": 0.4,
        "standardize": False,
        "fit_intercept": False,
        "solver": "glmnet",
    }
    chosen = data.draw(st.sets(st.sampled_from(list(choices))))
    options = FAMILIES[kind] | {name: choices[name] for name in chosen}
    held = sp.csr_array(X) if data.draw(st.booleans()) else X
    path = ss.lasso_path(held, y, n_lambda=12, lambda_min_ratio=0.02, **options)
    assert kkt(X, y, path, **options) < 1e-8


@kinds
@pytest.mark.parametrize("solver", ["active-set", "glmnet"])
def test_real_data_meets_the_kkt_conditions(kind, solver):
    X, y = ss.datasets.load_diabetes()
    y = outcome(y.to_numpy(), kind)
    assert kkt(X, y, ss.lasso_path(X, y, solver=solver, **FAMILIES[kind]), **FAMILIES[kind]) < 1e-8


@kinds
@pytest.mark.parametrize("case", ["sparse", "ridge"])
def test_supports_too_large_for_a_factor_are_exact(kind, case):
    X, y = sample(
        kind,
        *((500, 1500) if case == "sparse" else (30, 700)),
        density=0.01 if case == "sparse" else 1,
    )
    options = FAMILIES[kind] | {"l1_ratio": float(case == "sparse")}
    path = ss.lasso_path(
        sp.csc_array(X) if case == "sparse" else X, y, n_lambda=8, lambda_min_ratio=0.1, **options
    )
    assert path.df.max() > 150
    assert kkt(X, y, path, **options) < 1e-8


def test_lambda_zero_is_maximum_likelihood():
    X, y = sample("poisson")
    offset, ones = np.linspace(-1, 1, 90), sm.add_constant(X)
    fit = ss.lasso_path(X, y, 0, family="poisson", offset=offset).at(0)
    assert_allclose(
        [fit.intercept, *fit.coef], sm.Poisson(y, ones, offset=offset).fit(disp=0).params
    )

    y = sample("cox")[1]
    expected = sm.PHReg(y.time, X, y.event, ties="breslow").fit().params
    assert_allclose(ss.lasso_path(X, y, 0, family="cox").at(0).coef, expected, rtol=1e-7)

    y = sample("multinomial")[1]
    coef = ss.lasso_path(X, y, 0, family="multinomial").at(0).coef
    assert_allclose(coef[1:] - coef[0], sm.MNLogit(y, ones).fit(disp=0).params[1:].T, rtol=1e-7)


def test_several_responses_on_an_orthogonal_design_shrink_as_a_group():
    rng = np.random.default_rng(0)
    X, Y = np.linalg.qr(rng.normal(size=(50, 10)))[0] * np.sqrt(50), rng.normal(size=(50, 3))
    path = ss.lasso_path(X, Y, family="mgaussian", standardize=False, fit_intercept=False)
    c = (Y.T @ X / 50)[..., None]
    assert_allclose(
        stacked(path), c * np.maximum(1 - path.lambdas / np.linalg.norm(c, axis=0), 0), atol=1e-9
    )


def test_the_ridge_has_its_closed_form_at_every_lambda_of_a_wide_table():
    X, y = problem(20, 900)
    path = ss.lasso_path(X, y, l1_ratio=0, n_lambda=5, standardize=False)
    Z = X - X.mean(axis=0)
    for lam, coef in zip(path.lambdas, path.coef.toarray().T, strict=True):
        expected = Z.T @ np.linalg.solve(Z @ Z.T + 20 * lam / y.std() * np.eye(20), y - y.mean())
        assert_allclose(coef, expected, atol=1e-8 * np.abs(expected).max())


def test_the_fast_exponential_is_numpys():
    x = np.random.default_rng(0).uniform(-300, 300, 10_000) * np.logspace(-9, 0, 10_000)
    assert_allclose(exp(x), np.exp(x), rtol=5e-16)


@kinds
def test_questions_between_grid_points_are_answered(kind):
    X, y = sample(kind)
    coarse, fine = (
        ss.lasso_path(X, y, n_lambda=n, lambda_min_ratio=0.01, **FAMILIES[kind]) for n in (3, 400)
    )
    assert_allclose(coarse.at(fine.lambdas[77]).coef, stacked(fine)[..., 77].squeeze(), atol=1e-7)
    active = stacked(fine).any(axis=0)
    first = sorted(np.flatnonzero(active.any(axis=1)), key=lambda j: active[j].argmax())
    assert coarse.entry_order[:3].tolist() == first[:3]
    assert coarse.with_size(3).selected == sorted(first[:3])
    assert ss.lasso_path(np.c_[X, X[:, 0]], y, **FAMILIES[kind]).aliases == [[0, 6]]


@kinds
def test_a_path_prints_plots_and_pickles(kind):
    X, y = sample(kind)
    cv = ss.cv_lasso(
        pd.DataFrame(X, columns=list("uvwxyz")), y, n_folds=3, n_lambda=10, **FAMILIES[kind]
    )
    path = pickle.loads(pickle.dumps(cv.path))
    assert all(f"\n  {name} " in repr(path.with_size(2)) for name in path.with_size(2).selected)
    assert path.stop_reason in repr(path)
    assert len(path.plot().lines) == path.entered.sum()
    assert_allclose(cv.plot().lines[0].get_ydata(), cv.mean_error)


def test_one_class_can_be_plotted_by_its_label():
    path = ss.lasso_path(*sample("multinomial"), family="multinomial")
    drawn = [line.get_ydata()[-1] for line in path.plot(of="top").lines]
    assert set(path.coef[2].toarray()[:, -1]) <= {0, *drawn}
    with pytest.raises(ValueError, match="'high'"):
        path.plot(of="high")


@pytest.mark.parametrize("kind", ["binomial", "multinomial"])
def test_classes_are_predicted_by_label(kind):
    X, y = sample(kind)
    y = np.where(y, "yes", "no") if kind == "binomial" else y
    path = ss.lasso_path(X, y, [0.1, 0.02], family=kind)
    link, mean, named = (path.predict(X, kind=name) for name in ("link", "mean", "class"))
    if kind == "binomial":
        assert_allclose(link, np.log(mean / (1 - mean)))
        mean = np.stack([1 - mean, mean], axis=1)
    else:
        assert_allclose(link, np.einsum("ij,kjl->ikl", X, stacked(path)) + path.intercept)
    assert_allclose(mean.mean(axis=0)[:, 0], [np.mean(y == name) for name in path.labels])
    assert_array_equal(named, np.array(path.labels)[mean.argmax(axis=1)])
    assert_array_equal(path.predict(X, 0.02, kind="class"), named[:, 1])
    assert np.mean(named[:, 1] == y) > 0.7


def test_predictions_use_the_offset_and_cox_gives_relative_risks():
    (X, y), offset = sample("poisson"), np.linspace(0, 1, 90)
    path = ss.lasso_path(X, y, family="poisson", offset=offset)
    assert path.predict(X, 0.03, offset=offset).mean() == pytest.approx(y.mean())
    with pytest.raises(ValueError, match="an offset, so predict needs one"):
        path.predict(X)
    with pytest.raises(ValueError, match="kind must be one of 'mean', 'link', not 'class'"):
        path.predict(X, kind="class")
    path = ss.lasso_path(X, sample("cox")[1], family="cox")
    assert_allclose(path.predict(X), np.exp(X @ path.coef))


def test_labels_may_be_held_in_any_way():
    X, y = sample("multinomial")
    expected = stacked(ss.lasso_path(X, y, 0.05, family="multinomial"))
    codes, order = np.unique(y, return_inverse=True)[1], ["top", "unused", "low", "mid"]
    for held, labels in [
        (y.tolist(), ["low", "mid", "top"]),
        (pd.Series(y, dtype="string"), ["low", "mid", "top"]),
        (pd.DataFrame({"y": y}), ["low", "mid", "top"]),
        (pl.Series(y), ["low", "mid", "top"]),
        (pl.Series(y, dtype=pl.Categorical), ["low", "mid", "top"]),
        (pd.get_dummies(y), ["low", "mid", "top"]),
        (10 * codes[:, None], [0, 10, 20]),
    ]:
        path = ss.lasso_path(X, held, 0.05, family="multinomial")
        assert path.labels == labels
        assert_allclose(stacked(path), expected, atol=1e-9)
    for held in (pd.Categorical(y, order), pl.Series(y, dtype=pl.Enum(order))):
        path = ss.lasso_path(X, held, 0.05, family="multinomial")
        assert path.labels == ["top", "low", "mid"]
        assert_allclose(stacked(path), expected[[2, 0, 1]], atol=1e-8)


def test_survival_times_count_only_by_their_order():
    X, y = sample("cox")
    other = ss.Survival(pd.Series(np.sqrt(y.time - 1)), pd.Series(y.event, dtype="Int8"))
    assert_allclose(*(ss.lasso_path(X, s, family="cox").coef.toarray() for s in (y, other)))
    assert_array_equal(other[10:20].time, other.time[10:20])


ROWS = pd.RangeIndex(90)[::-1]


@pytest.mark.parametrize(
    ("family", "y", "message"),
    [
        ("binomial", np.arange(90) % 3, "3 classes.*multinomial"),
        ("binomial", np.linspace(0, 1, 90), "too many for classes.*proportions"),
        ("binomial", ["a"] * 90, "y is constant"),
        ("multinomial", ["a", "b", None] * 30, "missing value at row 2"),
        ("multinomial", np.c_[np.ones((90, 2)), -np.ones(90)], "negative count at row 0"),
        ("multinomial", np.c_[np.ones((90, 2)), np.zeros(90)], "no count in column 2"),
        ("poisson", np.arange(90) - 1, "must not be negative.*row 0"),
        ("poisson", np.zeros(90), "y is constant"),
        ("gaussian", np.ones((90, 2)), "mgaussian"),
        ("mgaussian", np.arange(90), "column for each response"),
        ("gaussian", ss.Survival(np.arange(90), np.ones(90)), "family='cox'"),
        ("cox", ss.Survival(np.r_[1:90, np.nan], np.ones(90)), "missing value .* row 89"),
        ("cox", np.ones((90, 2)), r"ss\.Survival"),
        ("cox", ss.Survival(np.arange(90), np.zeros(90)), "Every time in y is censored"),
        ("cox", ss.Survival(pd.Series(range(90), ROWS), np.ones(90)), "different pandas indexes"),
    ],
)
def test_an_outcome_that_does_not_suit_its_family_is_named(family, y, message):
    with pytest.raises(ValueError, match=message):
        ss.lasso_path(pd.DataFrame(problem(90, 3)[0]), y, family=family)


@pytest.mark.parametrize(
    ("time", "event", "message"),
    [
        ([1, -2], [1, 0], "negative; row 1"),
        ([1, 2], [1, 2], "row 1 is 2.*event == that code"),
        ([1, 2], [1], "2 values but event has 1"),
    ],
)
def test_bad_survival_times_are_named(time, event, message):
    with pytest.raises(ValueError, match=message):
        ss.Survival(time, event)
