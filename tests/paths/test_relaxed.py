import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import simsupport as ss
from tests.paths.optimality import FAMILIES, outcome, problem


@pytest.mark.parametrize("kind", FAMILIES)
def test_a_relaxed_solution_blends_in_the_unpenalised_fit_of_its_support(kind):
    X, y = problem(150, 8)
    y = outcome(y + np.random.default_rng(1).normal(size=150), kind)
    path = ss.lasso_path(X, y, n_lambda=12, **FAMILIES[kind])
    relaxed = path.relaxed(0.25)
    assert_array_equal(relaxed.df, path.df)
    for lam in path.lambdas[2], 0.7 * path.lambdas[1]:
        solution = path.at(lam)
        expected = 0.25 * solution.coef
        expected[..., solution.selected] += (
            0.75 * ss.lasso_path(X[:, solution.selected], y, 0, **FAMILIES[kind]).at(0).coef
        )
        assert_allclose(relaxed.at(lam).coef, expected, atol=1e-7)
        assert_allclose(relaxed.relaxed(1).at(lam).coef, solution.coef)


def test_a_support_that_separates_the_classes_takes_the_last_refit_that_exists():
    X, y = problem(40, 100, binary=True)
    path = ss.lasso_path(X, y, family="binomial")
    refits = 2 * path.relaxed(0.5).coef.toarray() - path.coef.toarray()
    assert_allclose(refits[:, -1], refits[:, -20], atol=1e-9)
    assert 0 < np.count_nonzero(refits[:, -1].round(9)) < path.df[-1]


def test_cross_validation_prefers_less_shrinkage_for_a_few_strong_effects():
    X, y = problem(100, 300)
    plain, relaxed = ss.cv_lasso(X, y), ss.cv_lasso(X, y, relax=True)
    assert_allclose(relaxed.mean_errors[-1], plain.mean_error)
    assert relaxed.mean_error.min() == relaxed.mean_errors.min() < plain.mean_error.min()
    assert relaxed.path.gamma == relaxed.gamma_min < 1
    assert_allclose(
        relaxed.solution("1se").coef,
        plain.path.relaxed(relaxed.gamma_1se).at(relaxed.lambda_1se).coef,
    )
    assert len(relaxed.solution("min").selected) < len(plain.solution("min").selected)
    assert "gamma" in repr(relaxed)
    assert len(relaxed.plot().get_legend().get_texts()) == 7


@pytest.mark.parametrize("relax", [[0.5, 2], [], "yes"])
def test_bad_gammas_are_refused(relax):
    with pytest.raises(ValueError, match="relax must be"):
        ss.cv_lasso(*problem(20, 3), relax=relax)
