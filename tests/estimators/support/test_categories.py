"""Text, categories and ready-made indicators in X."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score

import simsupport as ss
from benchmarks.messy import binary, disguised, linear, with_factors
from simsupport.table.indicators import indicator_sets

EFFECTS = {"<north>": 1.0, "$east$": 0.3, "south": 0.0, "west": -0.8}


def fit(X, y, **options):
    return ss.SupportSelector(**options).fit(X, y)


def shops(n=1200, seed=0):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "region": rng.choice(list(EFFECTS), n, p=[0.1, 0.2, 0.3, 0.4]),
            "size": rng.normal(size=n),
            "owner": rng.choice(list("abcdefghijkl"), n),
            "open": rng.choice(["yes", "no"], n),
            "age": rng.normal(size=n),
        }
    )
    return X, X.region.map(EFFECTS) + X["size"] + (X.open == "yes") + 0.5 * rng.normal(size=n)


def test_a_category_is_one_variable_with_an_effect_for_each_level():
    X, y = shops(4000)
    fitted = fit(X, y)
    assert fitted.get_support().tolist() == [True, True, False, True, False]
    assert fitted.signs_.tolist() == [0, 1, 0, 0, 0]
    levels, average = fitted.summary().levels, X.region.map(EFFECTS).mean()
    assert levels["region"] == pytest.approx({k: v - average for k, v in EFFECTS.items()}, abs=0.06)
    assert levels["open"]["yes"] - levels["open"]["no"] == pytest.approx(1, abs=0.05)
    assert fitted.transform(X)[0].tolist() == X.iloc[0, [0, 1, 3]].tolist()
    assert ss.diagnose(fitted, X, y).enough


def test_levels_are_shown_as_typed():
    X, y = shops()
    fitted = fit(X, y)
    table = fitted.table()
    assert table.rows[table.level == "<north>"].item() == str((X.region == "<north>").sum())
    assert "<north>" in str(fitted)
    assert "&lt;north&gt;" in fitted._repr_mimebundle_()["text/html"]
    ax = fitted.plot_effects()
    assert any(label.get_text().startswith(r"region: \$east\$") for label in ax.get_yticklabels())
    effects = [*fitted.summary().levels["region"].values()]
    assert set(effects) < {bar.get_width() for bar in ax.patches}
    assert "no direction" in fitted.plot_evidence().get_legend_handles_labels()[1]


@settings(max_examples=3)
@given(st.integers(0, 10**6))
def test_the_names_of_levels_and_the_order_of_columns_change_nothing(seed):
    rng = np.random.default_rng(seed)
    X, y, _ = with_factors(rng, 0.5, [linear, binary][seed % 2], gaps=0.02 * (seed % 3), n=400)
    X = X.iloc[:, :12].add_prefix("x")
    first, moved = fit(X, y), disguised(X, rng)
    second = fit(moved, y)
    assert first.selected_ == second.selected_
    assert_allclose(
        pd.Series(second.inclusion_, moved.columns)[X.columns], first.inclusion_, atol=1e-6
    )
    assert_allclose(second.predict(moved), first.predict(X), atol=1e-6)


STORES = {
    "category": lambda X: X.astype({"region": pd.CategoricalDtype([*EFFECTS, "unused"], True)}),
    "objects": lambda X: X.astype(object),
    "array": lambda X: X.to_numpy(),
    "lists": lambda X: X.to_numpy().tolist(),
    "arrow in pandas": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "arrow": lambda X: pa.Table.from_pandas(X.astype({"owner": "category"})),
    "polars": lambda X: pl.DataFrame(X.to_dict("list")).cast({"open": pl.Categorical}),
    "repeated names": lambda X: X.set_axis(list("aabba"), axis=1),
}


@pytest.mark.parametrize("store", STORES)
def test_any_store_of_text_gives_the_same_fit(store):
    X, y = shops(300)
    expected, stored = fit(X, y), STORES[store](X)
    fitted = fit(stored, y.to_numpy())
    assert_allclose(fitted.inclusion_, expected.inclusion_, atol=1e-8)
    assert_allclose(fitted.predict(stored), expected.predict(X), atol=1e-8)


def test_rare_levels_prove_nothing_and_are_shrunk_and_an_unseen_one_is_average():
    X, y = shops()
    X.loc[:1, "owner"], X.loc[2:3, "region"], X.loc[4, "region"] = "rare", "rare", "lone"
    assert "owner" not in fit(X, y + 30 * (X.index == 0)).selected_
    moved = [fit(X, y + shift * (X.region == "rare")) for shift in (0, 1)]
    before, after = (fitted.summary().levels["region"]["rare"] for fitted in moved)
    assert 0.2 < after - before < 0.9
    fitted = moved[0]
    assert b"lone" not in pickle.dumps(fitted)
    with pytest.warns(UserWarning, match="not seen"):
        elsewhere = fitted.predict(X.assign(region="mars"))
    assert elsewhere.mean() == pytest.approx(y.mean(), abs=0.03)


def test_a_kept_category_explains_away_a_column_that_follows_it():
    X, y = shops()
    X["rent"] = X.region.map(EFFECTS) + 0.1 * X.pop("age")
    assert fit(X, y, keep=["region", "owner"]).summary().kept.to_dict() == {
        "size": False, "open": False, "region": True, "owner": True,
    }  # fmt: skip


def test_a_category_and_its_relabelled_copy_are_named_together():
    X, y = shops()
    fitted = fit(X.assign(zone=X.region.str.upper()), y)
    assert fitted.aliases_ == [["region", "zone"]]
    assert_allclose(fitted.inclusion_[[0, 5]], 0.5, atol=0.02)


def test_a_full_set_of_indicators_is_a_category_in_any_order():
    X, y = shops()
    dummies, text = pd.get_dummies(X, prefix="", prefix_sep=""), fit(X, y)
    for seed in range(3):
        fitted = fit(dummies.sample(frac=1, axis=1, random_state=seed), y)
        table = fitted.summary()
        assert set(table.index) == {*EFFECTS, "size", "yes", "no"}
        assert table.effect[list(EFFECTS)].to_dict() == pytest.approx(
            text.summary().levels["region"], abs=0.01
        )
        assert table.sign[["<north>", "west", "yes", "no"]].tolist() == [1, -1, 1, -1]
        assert set(EFFECTS) in map(set, fitted.credible_sets_)
    assert_array_equal(fit(sp.csr_array(dummies.to_numpy(float)), y).signs_, fit(dummies, y).signs_)


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_sets_are_found_among_other_indicators(seed):
    rng = np.random.default_rng(seed)
    parts = [np.eye(k)[rng.permutation(500) % k] for k in rng.integers(2, 12, 4)]
    X = np.column_stack([*parts, rng.random((500, 30)) < rng.uniform(0.01, 0.5, 30)])
    owner, order = (
        np.repeat(range(5), [*(len(part.T) for part in parts), 30]),
        rng.permutation(len(X.T)),
    )
    sets = indicator_sets(X[:, order], np.arange(len(order)), X.mean(axis=0)[order], None)
    assert sorted(sorted(order[each]) for each in sets) == [
        list(np.flatnonzero(owner == k)) for k in range(4)
    ]


def test_indicators_that_cover_a_few_rows_by_chance_are_no_set():
    tiny = 1.0 * (np.random.default_rng(0).random((10, 300)) < 0.4)
    assert indicator_sets(tiny, np.arange(300), tiny.mean(axis=0), None) == []


DAYS = pd.date_range("2020-01-01", periods=600)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([f"P{i}" for i in range(600)], "identifier.*set_index"),
        (pd.Categorical(range(600)), "identifier"),
        ([f"zip {i // 2}" for i in range(600)], "300 levels, and the limit is 250"),
        (DAYS, "dates.*days since"),
        (DAYS - DAYS[0], "dates or times"),
        ([datetime.date(2020, 1, 1 + i % 3) for i in range(600)], "dates"),
        (DAYS.strftime("%d/%m/%Y"), "dates"),
        (DAYS.astype(str), "dates"),
        ([str(i % 7 / 2) for i in range(600)], "'0.0', at row 0.*to_numeric.*astype"),
        ([f"${i % 50},000" for i in range(600)], "looks like numbers"),
        (["?" if i == 9 else str(i % 40) for i in range(600)], r"'\?', at row 9"),
    ],
)
def test_a_column_that_is_no_category_is_named_with_a_remedy(values, message):
    X, y = shops(600)
    with pytest.raises(ValueError, match=f"column 'odd'.*{message}"):
        fit(X.assign(odd=values), y)


def test_counts_with_an_open_end_are_a_category():
    X, y = shops(600)
    children = X.region.map(dict(zip(EFFECTS, ["0", "1", "2", "3+"], strict=True)))
    assert "3+" in fit(X.assign(region=children), y).summary().levels["region"]


def test_a_fold_that_loses_the_only_word_among_codes_reads_them_as_the_whole_table_does():
    X, y = shops(600)
    codes = X.region.map(dict(zip(EFFECTS, ["3", "4", "6", "8"], strict=True)))
    X = X.assign(region=["rotary", *codes[1:]])
    with pytest.warns(UserWarning, match="'region' holds whole numbers.*to_numeric") as caught:
        fitted = fit(X[1:], y[1:])
    assert caught[0].filename == __file__
    assert fitted.summary().levels["region"].keys() == {"3", "4", "6", "8"}
    with pytest.warns(UserWarning, match="read as a category"):
        scores = cross_val_score(ss.SupportSelector(), X, y, cv=2)
    declared = X.astype({"region": "category"})
    assert_allclose(scores, cross_val_score(ss.SupportSelector(), declared, y, cv=2))


def test_numbers_held_as_text_that_do_not_repeat_are_refused_however_few():
    with pytest.raises(ValueError, match="looks like numbers"):
        fit(pd.DataFrame({"dose": list("12345678")}), np.arange(8.0))


def test_a_row_number_that_gives_y_away_is_pointed_out():
    X, y = shops(300)
    with pytest.warns(UserWarning, match="'id' was selected, but it looks like an identifier"):
        fit(X.assign(id=y.rank().astype(int)), y)


def test_districts_that_matter_are_not_taken_for_a_turn_in_latitude():
    rng = np.random.default_rng(0)
    latitude = rng.normal(size=1500)
    district = np.round(1.5 * latitude + 0.5 * rng.normal(size=1500))
    X = pd.DataFrame({"latitude": latitude, "district": pd.Categorical(district)})
    assert fit(X, np.abs(district) + rng.normal(size=1500)).selected_ == ["district"]


def test_levels_that_are_mostly_new_are_pointed_out():
    X, y = shops(300)
    with pytest.warns(
        UserWarning, match="column 'open' have a level .* not seen, such as '(YES|NO)'"
    ):
        fit(X, y).predict(X.assign(open=X.open.str.upper()))


def test_the_link_is_drawn_over_whole_levels_when_the_rows_are_sorted_by_y():
    X, y = shops()
    rows = np.argsort(y := (y > 0.5).to_numpy())
    X, y = X.iloc[rows], y[rows]
    dots = fit(X[["region"]], y).plot_link().collections[0].get_offsets()
    assert_allclose(np.sort(dots[:, 1]), np.sort(pd.Series(y, X.index).groupby(X.region).mean()))
    assert_allclose(fit(X[["age"]], y).plot_link().collections[0].get_offsets(), [[0, y.mean()]])


def test_long_names_of_levels_do_not_push_the_axis_label_off_the_figure():
    X, y = shops()
    ax = fit(X.assign(region=X.region + " Taxicab Insurance Agency"), y > 0.5).plot_effects()
    ax.figure.draw_without_rendering()
    assert ax.get_xlabel() == "Average change in the chance of “True”"
    assert ax.xaxis.label.get_window_extent().x1 <= ax.figure.bbox.x1
