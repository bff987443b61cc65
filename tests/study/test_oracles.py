import numpy as np
import pytest
import scipy.linalg

import simsupport as ss

lasso = ss.oracle_lasso


def rates(methods, scenario, n_ps, replicates, **options):
    table = ss.compare(methods, scenario, n_ps, replicates, **options).table
    assert not table.failures.any()
    return table.set_index("method").success


def test_a_grid_finds_only_what_the_interval_holds():
    methods = {"exact": lasso, "fine": lasso.using(grid=True), "coarse": lasso.using(n_lambda=8)}
    gaps = ss.compare(methods, ss.Scenario(30, 4), [4], 40).differences().set_index("method")
    assert gaps.wins.tolist() == [0, 0]
    assert gaps.losses["fine"] <= 5 < gaps.losses["coarse"]


def test_ssir_oracle_follows_the_recipe():
    scenario, n = ss.Scenario(20, 3, design=ss.Toeplitz(0.5)), 100
    rows = ss.compare({"ssir": ss.oracle_ssir}, scenario, n=n, replicates=60).rows
    assert 0.2 < rows.success.mean() < 0.9
    for row in rows.itertuples():
        X, y = scenario.sample(n, row.seed)
        X = (X[np.argsort(y)] - X.mean(axis=0)) / X.std(axis=0)
        W = ss.clime(scipy.linalg.sqrtm(X.T @ X / n), np.sqrt(np.log(20) / n))
        means = X.reshape(10, 10, 20).mean(axis=1)
        direction = W @ np.linalg.eigh(W @ means.T @ means @ W)[1][:, -1]
        scores = np.repeat(means @ direction, 10)
        scores *= np.sign(scores @ np.sort(y))
        assert row.success == (ss.recovery_interval(X, scores, scenario.signs) is not None)


@pytest.mark.parametrize("sampler", ["auto", "full"])
def test_transforms_rescue_c0_of_zero_with_either_global_sign(sampler):
    methods = {"raw": lasso, "ranks": lasso.using(transform=ss.CenteredECDF())}
    methods["best"] = lasso.using(transform="best")
    found = rates(methods, ss.Scenario(20, 3, lambda z: z**3 - 3 * z), [100], 30, sampler=sampler)
    assert found["raw"] < 0.1
    assert min(found["ranks"], found["best"]) > 0.9


@pytest.mark.parametrize("sampler", ["auto", "full"])
def test_negating_y_changes_no_replicate(sampler):
    methods = {"raw": lasso, "negated": lasso.using(transform=np.negative)}
    study = ss.compare(methods, ss.Scenario(20, 3), [3], 60, sampler=sampler)
    assert 0.2 < study.table.success[0] < 0.8
    assert study.differences()[["wins", "losses"]].to_numpy().tolist() == [[0, 0]]


def test_a_transform_that_reads_x_gets_full_data():
    oracle = lasso.using(transform=lambda y, X: X[:, :3] @ [-1, 1, 1])
    table = ss.compare({"m": oracle}, ss.Scenario(20, 3, noise=100), [20], 5).table
    assert (table.sampler[0], table.success[0]) == ("full", 1)


def test_scad_succeeds_where_irrepresentability_fails():
    methods = {"lasso": lasso, "scad": lasso.using(penalty="scad", n_lambda=30)}
    found = rates(methods, ss.Scenario(60, 9, design=ss.Representable(2)), [60], 8)
    assert found["lasso"] == 0
    assert found["scad"] > 0.7


def test_binary_outcomes_gain_from_an_intercept_or_logistic_loss():
    methods = {"raw": lasso, "centred": lasso.using(intercept=True)}
    methods["logistic"] = lasso.using(family="binomial")
    found = rates(methods, ss.Scenario(20, 3, lambda z: 2 * z + 2, binary=True), [20], 25)
    assert found["raw"] + 0.3 < min(found["centred"], found["logistic"])


def test_an_uncentred_design_gets_an_intercept():
    methods = {"default": lasso, "with": lasso.using(intercept=True)}
    methods["without"] = lasso.using(intercept=False)
    gaps = ss.compare(
        methods, ss.Scenario(20, 3, design=ss.Genotypes(linkage=0)), [4]
    ).differences()
    assert (gaps.wins + gaps.losses > 0).tolist() == [False, True]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"penalty": "ridge"}, "penalty"),
        ({"transform": "log"}, "'best'"),
        ({"transform": ss.NormalScores}, r"NormalScores\(\)"),
        ({"gamma": 3}, "'gamma' is not an option"),
        ({"tresh": 1e-7}, "'tresh' is not an option"),
    ],
)
def test_bad_variants_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        lasso.using(**change)


@pytest.mark.parametrize(
    "change", [{"n_lambda": 0}, {"family": "binomal"}, {"penalty": "scad", "gamma": 0.5}]
)
def test_a_bad_value_stops_the_study_and_is_not_a_miss_for_the_baseline(change):
    with pytest.raises(ValueError, match=list(change)[-1]):
        ss.compare({"m": lasso.using(**change)}, ss.Scenario(20, 3), n=50)


def test_the_oracle_of_anyones_path_agrees_with_the_built_in_one():
    def path(X, y):
        return ss.lasso_path(X, y, standardize=False, fit_intercept=False, n_lambda=20)

    methods = {"grid": lasso.using(n_lambda=20), "path": ss.oracle(path)}
    methods["array"] = ss.oracle(lambda X, y: -path(X, y).coef.toarray()[:, ::-1])
    study = ss.compare(methods, ss.Scenario(20, 3), [3], 30)
    assert 0.2 < study.table.success[0] < 0.8
    assert not study.differences()[["wins", "losses"]].to_numpy().any()
    for metric in ("f1", "auc", "direction_error"):
        assert study.differences("path", metric).difference[1] == pytest.approx(0)


def test_an_oracle_prints_as_it_is_written():
    assert repr(ss.oracle_ssir) == "oracle_ssir"
    variant = ss.oracle_lasso.using(intercept=False, options={"n_lambda": 9}, thresh=0.1)
    assert repr(variant) == "oracle_lasso.using(intercept=False, n_lambda=9, thresh=0.1)"
