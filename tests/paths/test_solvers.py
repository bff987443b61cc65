"""Which solver runs, how the Fortran is found, and the designs that strain either."""

import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import nnls
from sklearn.linear_model import lars_path

import simsupport as ss
from simsupport.paths.exact import conjugate, elimination, hessians, newton, slow, steps
from simsupport.paths.exact.certificate import SLACK, Terms
from simsupport.paths.exact.homotopy import stretches
from simsupport.paths.exact.lanes import lanes, same, zeros
from simsupport.paths.exact.newton import Newton
from simsupport.paths.exact.support import curve, support_of
from simsupport.paths.glmnet import fortran
from simsupport.table.columns import Columns
from tests.paths.optimality import FAMILIES, kkt, outcome, problem, stacked

kinds = pytest.mark.parametrize("kind", FAMILIES)
both = pytest.mark.parametrize("solver", ["active-set", "glmnet"])


@pytest.fixture
def fortran_runs(monkeypatch):
    """What the Fortran wrote in each call, as (lambdas, K, p) coefficients."""
    runs, call = [], fortran.call

    def spy(routine, out, may_stall):
        call(routine, out, may_stall)
        beta = np.zeros(out["ca"][: out["lmu"][0]].shape)
        for row, count, compressed in zip(beta, out["nin"], out["ca"], strict=False):
            row[:, out["ia"][:count] - 1] = compressed[:, :count]
        runs.append(beta)

    monkeypatch.setattr(fortran, "call", spy)
    return runs


@kinds
def test_the_fortrans_output_is_returned_or_finished_and_otherwise_it_does_not_run(
    kind, fortran_runs, monkeypatch
):
    X, y = problem(80, 6)
    X, y = X / X.std(axis=0), outcome(y, kind)
    walked = ss.lasso_path(X, y, **FAMILIES[kind])
    assert (walked.solver, fortran_runs) == ("active-set", [])

    plain = ss.lasso_path(X, y, thresh=1e-7, **FAMILIES[kind])
    assert_allclose(stacked(plain).transpose(2, 0, 1), fortran_runs[0], atol=1e-12)

    starts, iterate = {}, Newton._iterate

    def spy(self, lambdas, points, *rest):
        table = points.reshape(len(points), self.family.width, -1)[..., :6].copy()
        starts.update(zip(lambdas, table, strict=True))
        return iterate(self, lambdas, points, *rest)

    monkeypatch.setattr(Newton, "_iterate", spy)
    finished = ss.lasso_path(X, y, solver="glmnet", **FAMILIES[kind])
    count = min(len(finished.lambdas), len(plain.lambdas))
    assert_allclose(
        [starts[lam] for lam in finished.lambdas[1:count]], fortran_runs[1][1:count], atol=1e-12
    )
    assert plain.solver == finished.solver == "glmnet"
    assert_allclose(stacked(finished), stacked(walked), atol=1e-6)


def test_a_users_own_glmnet_module_does_not_hide_the_fortran(tmp_path):
    (tmp_path / "glmnet.py").write_text("raise SystemExit('imported')")
    (tmp_path / "fit.py").write_text(
        "import simsupport as ss\n"
        "print(ss.lasso_path([[0], [1], [3]], [1, 2, 2.5], thresh=1e-7).solver)"
    )
    assert subprocess.check_output([sys.executable, tmp_path / "fit.py"], text=True) == "glmnet\n"


def test_without_the_fortran_a_call_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr("importlib.metadata.distributions", lambda name: [])
    monkeypatch.setattr(fortran, "_load", fortran._load.__wrapped__)
    with pytest.raises(ImportError, match="pip install python-glmnet"):
        ss.lasso_path(*problem(20, 3), thresh=1e-7)


@kinds
@both
@pytest.mark.parametrize("blur", [0, 1e-13, 1e-8, 1e-6])
def test_lambdas_at_and_near_zero_survive_collinear_columns(kind, solver, blur):
    X, y = problem(300, 5)
    rng = np.random.default_rng(1)
    y = outcome(y + 2 * rng.normal(size=300), kind)
    levels = np.eye(3)[np.arange(300) % 3]
    wider = np.c_[X, levels, X[:, 0], X[:, 1] - X[:, 2]]
    wider[:, -2:] += blur * rng.normal(size=(300, 2))
    path = ss.lasso_path(wider, y, [0.01, 1e-7, 1e-12, 0], solver=solver, **FAMILIES[kind])
    assert len(path.lambdas) == 4
    plain = ss.lasso_path(np.c_[X, levels[:, 1:]], y, 0, **FAMILIES[kind]).dev_ratio[0]
    assert plain - 1e-9 < path.dev_ratio[-1] < plain + (0.05 if blur else 1e-9)


@kinds
def test_unpenalised_proportions_stored_as_float32_leave_a_path(kind):
    rng = np.random.default_rng(0)
    X = np.c_[rng.dirichlet([2] * 4, 500).astype("f4"), rng.normal(size=(500, 10))]
    y, factors = outcome(X[:, 4] + X[:, 0] + rng.normal(size=500), kind), np.arange(14) > 3
    path = ss.lasso_path(X, y, penalty_factor=factors, **FAMILIES[kind])
    without = ss.lasso_path(
        X[:, 1:], y, path.lambdas * 1.4 / 1.3, penalty_factor=factors[1:], **FAMILIES[kind]
    )
    assert_allclose(stacked(path)[:, 4:], stacked(without)[:, 3:], atol=1e-6)


@both
@pytest.mark.parametrize("storage", [np.asarray, sp.csc_array])
def test_without_intercept_or_scaling_a_constant_column_is_a_predictor(solver, storage):
    X, y = problem(200, 2)
    X, options = np.c_[np.ones(200), X], {"standardize": False, "fit_intercept": False}
    path = ss.lasso_path(storage(X), y + 5, [0.1], solver=solver, **options)
    expected = lars_path(X, y + 5, method="lasso", alpha_min=0.1)[2][:, -1]
    assert_allclose(path.at(0.1).coef, expected)
    assert ss.lasso_path(storage(X), y + 5, [0.1], thresh=1e-7, **options).at(0.1).coef[0] == 0


@both
def test_bounds_at_zero_give_non_negative_least_squares(solver):
    X, y = problem(40, 12)
    solution = ss.lasso_path(X, y, [1, 0], lower=0, fit_intercept=False, solver=solver).at(0)
    assert_allclose(solution.coef, nnls(X, y)[0], atol=1e-12)


def test_a_coefficient_at_its_bound_equals_it_and_a_copy_takes_the_rest():
    X, y = problem(60, 600)
    coef = ss.lasso_path(np.c_[X, X[:, 0]], y, upper=0.7).coef.toarray()
    assert coef[0, -1] == coef.max() == 0.7
    assert coef[600, -1] > 0


@pytest.fixture
def met(monkeypatch):
    """What each call of conjugate gradients returned."""
    results, minimise = [], conjugate.minimise
    monkeypatch.setattr(
        conjugate, "minimise", lambda *a: results.append(minimise(*a)) or results[-1]
    )
    return results


def test_word_counts_need_no_fallback_to_a_factor(met):
    rng, rate = np.random.default_rng(0), 1 / np.arange(1, 15001)
    places = np.arange(45000) // 30, rng.choice(15000, 45000, p=rate / rate.sum())
    X = sp.csc_array((np.ones(45000), places), shape=(1500, 15000))
    y = X[:, rng.choice(500, 20)] @ rng.choice([-2, 2], 20) + rng.normal(size=1500)
    assert ss.lasso_path(X, y).df.max() > 500
    assert met
    assert not any(failed.any() for _, _, failed, _ in met)
    assert max(products for *_, products in met) < 1500


def factors(n, levels, classes):
    """A column for each common or rare level, and classes that a few levels make likelier."""
    rng, blocks = np.random.default_rng(0), []
    for count in levels:
        rate = 1 / np.arange(1, count + 1)
        blocks.append(np.eye(count)[rng.choice(count, n, p=rate / rate.sum())])
    X = np.hstack(blocks)
    effects = rng.normal(size=(X.shape[1], classes)) * (rng.random((X.shape[1], 1)) < 0.1)
    return X, (2 * X @ effects + rng.gumbel(size=(n, classes))).argmax(axis=1)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("options", [{}, {"lower": -1, "upper": 2}, {"l1_ratio": 0.9}])
def test_classes_on_one_hot_factors_are_solved_by_iterations(grouped, options, met):
    X, y = factors(500, [3, 8, 20, 50, 120], 4)
    options = options | {"family": "multinomial", "grouped": grouped}
    path = ss.lasso_path(sp.csc_array(X), y, n_lambda=40, **options)
    assert path.df[-1] > 100
    assert kkt(X, y, path, **options) < 1e-8
    assert met
    assert not any(failed.any() for _, _, failed, _ in met)


def test_a_class_enters_although_the_others_have_pulls_within_their_tolerance():
    """One column, whose fourth class is pulled by less than the other three together."""
    H = hessians.from_matrix(np.eye(1), 4)
    ones, allowed = np.ones(4), 0.05
    terms = Terms(ones, 0 * ones, -9 * ones, 9 * ones, ones, 1.0, 1.0, 1)
    x = np.outer([1.0, -1, 2, 0], np.ones(8))
    slopes = np.outer([1, -1, 1, -1] + allowed * np.array([0.4, 0.4, 0.4, -1.2]), np.ones(8))
    directions = slow.SlowDirections()
    directions.move_to(np.arange(4))
    settings, rest = (
        np.outer([1, allowed / SLACK], np.ones(8)),
        (directions.lend(0), elimination.sparsity(None)),
    )
    found, _, failed, _ = conjugate.minimise(H, terms, settings, x, slopes, *rest, 100)
    assert not failed.any()
    assert (found[3] < 0).all()


def test_remembering_slow_directions_saves_products(met, monkeypatch):
    (X, y), products = factors(1200, [3, 5, 10, 20, 40, 60, 100, 200], 4), []
    for most in slow._MOST, 0:
        monkeypatch.setattr(slow, "_MOST", most)
        met.clear()
        ss.lasso_path(sp.csc_array(X), y, family="multinomial")
        products.append(sum(result[-1] for result in met))
    assert products[0] < 0.9 * products[1]


@pytest.mark.parametrize("kind", ["binomial", "multinomial"])
def test_a_guess_that_has_gone_astray_gives_way_to_the_last_solution(kind, monkeypatch):
    X, y = problem(100, 8)
    y, starts, iterate, carry_on = outcome(y, kind), [], Newton._iterate, newton.carry_on
    wild = 1e3 * np.random.default_rng(0).normal(size=99)
    monkeypatch.setattr(newton, "carry_on", lambda *a: carry_on(*a) + wild[: a[1].shape[1]])
    monkeypatch.setattr(
        Newton, "_iterate", lambda *a: starts.append(a[2].reshape(-1, 9).copy()) or iterate(*a)
    )
    path = ss.lasso_path(X, y, [0.01, 0.008], family=kind)
    assert kkt(X, y, path, family=kind) < 1e-8
    assert abs(starts[-1][:, :8]).max() < 10


@njit
def step_by_elimination(H, terms, Z, lam, x, pull):
    S = support_of(H, terms, lanes(lam)[0], lanes(x), same(0.0), lanes(zeros(4, len(x))))
    factor, room = elimination.eliminate(H, S, Z, 1e9), zeros(2, len(x))
    step, image = lanes(room)[0], lanes(room)[1]
    elimination.substitute(factor, lanes(pull), step)
    curve(H, hessians.workspace(H), S, step, image)
    return room[0], room[1]


@pytest.mark.parametrize("kind", [kind for kind in FAMILIES if kind != "cox"])
def test_the_sparse_factor_solves_each_lanes_system(kind, monkeypatch):
    X = factors(300, [40, 60, 100], 2)[0]
    rng, calls, minimise = np.random.default_rng(1), [], conjugate.minimise
    y = outcome(X @ rng.normal(size=200) + rng.normal(size=300), kind)
    monkeypatch.setattr(newton, "works_by_rows", lambda *_: True)
    monkeypatch.setattr(conjugate, "minimise", lambda *a: calls.append(a) or minimise(*a))
    options = {"l1_ratio": 0.5, "lower": -0.5, "lambda_min_ratio": 0.1, "n_lambda": 17}
    ss.lasso_path(sp.csc_array(X), y, **options, **FAMILIES[kind])
    H, terms, settings, x, _, _, Z, _ = calls[-1]
    used = np.tile(x.reshape(terms.group, -1, 8).any(axis=0), (terms.group, 1))
    free = used & (x > terms.lower[:, None])
    pull = rng.normal(size=x.shape) * free * (terms.l1 > 0)[:, None]
    step, image = step_by_elimination(H, terms, Z, settings[:1], x, pull)
    assert free.sum(axis=0).min() > 30
    assert not step[~free].any()
    assert_allclose(image[free], pull[free], atol=1e-6)


def test_short_rows_take_a_sparse_factor_and_few_products(met, monkeypatch):
    X, rng, products = factors(1500, [500, 800], 2)[0], np.random.default_rng(1), []
    y = X @ rng.normal(size=1300) + rng.normal(size=1500)
    for describe in elimination.sparsity, lambda _: elimination.sparsity(None):
        monkeypatch.setattr(steps, "sparsity", describe)
        met.clear()
        assert kkt(X, y, ss.lasso_path(X, y, l1_ratio=0.5), l1_ratio=0.5) < 1e-8
        products.append(sum(result[-1] for result in met))
    assert products[0] < products[1] / 2


def test_linked_markers_side_by_side_take_fewer_products_than_scattered_ones(met):
    rng = np.random.default_rng(0)
    X = (rng.random((600, 600)) < np.where(np.arange(600) % 6, 0.003, 0.5)).cumsum(axis=1) % 2
    Y, products = X[:, ::60] @ rng.normal(size=(10, 3)) + 3 * rng.normal(size=(600, 3)), []
    for table in X, X[:, rng.permutation(600)]:
        met.clear()
        path = ss.lasso_path(table, Y, family="mgaussian", n_lambda=30, lambda_min_ratio=0.003)
        assert kkt(table, Y, path, family="mgaussian") < 1e-8
        products.append(sum(result[-1] for result in met))
    assert products[0] < 0.7 * products[1]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [bool, np.float32, float])
def test_dense_indicators_are_solved_as_sparse_ones(order, dtype):
    X, y = factors(400, [3, 20, 100], 2)
    path = ss.lasso_path(X.astype(dtype, order=order), y, family="binomial", n_lambda=20)
    assert path._live().columns.sparse
    assert kkt(X, y, path, family="binomial") < 1e-8
    assert not ss.lasso_path(1 - X, y, n_lambda=3)._live().columns.sparse


def test_a_factor_takes_over_for_good_when_iterations_fail(monkeypatch):
    X, y = problem(400, 1200, density=0.01, binary=True)
    budgets, minimise = [], conjugate.minimise
    monkeypatch.setattr(
        conjugate, "minimise", lambda *a: budgets.append(a[-1]) or minimise(*a[:-1], 0)
    )
    path = ss.lasso_path(sp.csc_array(X), y, family="binomial", n_lambda=30)
    assert len(budgets) == 1
    assert kkt(X, y, path, family="binomial") < 1e-8


@given(st.sampled_from([(40, 10), (15, 30)]), st.integers(0, 2**32 - 1))
def test_the_homotopy_visits_the_supports_of_lars(shape, seed):
    X, y = problem(*shape, seed)
    coef = lars_path((X - X.mean(axis=0)) / X.std(axis=0), y - y.mean(), method="lasso")[2]
    between = (coef[:, 1:] + coef[:, :-1]).T[:12].round(12)
    for expected, (active, signs) in zip(
        between, stretches(Columns(np.c_[X, -X]), y), strict=False
    ):
        assert sorted(active) == np.flatnonzero(expected).tolist()
        assert_array_equal(signs, np.sign(expected[active]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"solver": "active-set", "thresh": 1e-7}, "takes none"),
        ({"solver": "fortran"}, "solver must be one of"),
        ({"l1_ratio": 1.5}, "l1_ratio"),
        ({"lower": 1}, "lower must not be positive"),
        ({"upper": [1, 1]}, "upper has 2 values but X has 3 columns"),
        ({"grouped": True}, "several classes"),
        ({"offset": np.ones(19)}, "offset has 19 values"),
        ({"penalty_factor": [np.inf] * 3}, "constant or excluded"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        ss.lasso_path(*problem(20, 3), **options)


def spectra(n, p, seed=0):
    """Smooth curves, whose neighbouring columns are all but equal."""
    rng = np.random.default_rng(seed)
    waves = np.cos(np.outer(np.arange(15), np.linspace(0, 3, p)))
    loadings = rng.normal(size=(n, 15))
    X = loadings * 0.5 ** np.arange(15) @ waves + 1e-5 * rng.normal(size=(n, p))
    return X, loadings[:, :8].sum(axis=1)


@kinds
def test_nearly_collinear_spectra_are_solved_to_the_end(kind):
    X, y = spectra(120, 60)
    y = outcome(y, kind)
    path = ss.lasso_path(X, y, n_lambda=30, **FAMILIES[kind])
    assert path.lambdas[-1] < 0.01 * path.lambdas[0]
    assert kkt(X, y, path, **FAMILIES[kind]) < 1e-8


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_rare_and_nearly_separable_classes_in_sparse_skewed_columns(grouped, seed):
    rng = np.random.default_rng(seed)
    X = rng.lognormal(size=(150, 8)) * (rng.random((150, 8)) < np.linspace(0.15, 1, 8))
    y = np.argmax(np.c_[X[:, :4] + 0.1 * rng.normal(size=(150, 4)), np.full(150, 0.5)], axis=1)
    path = ss.lasso_path(sp.csc_array(X), y, family="multinomial", grouped=grouped)
    assert kkt(X, y, path, family="multinomial", grouped=grouped) < 1e-8


@both
def test_a_lambda_with_no_solution_does_not_cost_the_others(solver):
    X = problem(30, 3)[0]
    with pytest.warns(UserWarning, match="ends after 2 lambdas.*separate the classes"):
        path = ss.lasso_path(X, X[:, 0] > 0, [0.1, 0.01, 0], family="binomial", solver=solver)
    assert path.lambdas.tolist() == [0.1, 0.01]
    assert kkt(X, X[:, 0] > 0, path, family="binomial") < 1e-8
