import numpy as np
import pytest

import simsupport as ss

SMALL = ss.Scenario(20, 3)


def test_finds_a_known_threshold():
    def from_137(X, y):
        return SMALL.beta * (len(y) >= 137)

    plan = ss.required_sample_size(SMALL, 0.5, from_137, replicates=10)
    assert plan.ci_low <= plan.n <= plan.ci_high
    assert plan.n == pytest.approx(137, rel=2 ** (1 / 8) - 1)


def test_the_planned_size_delivers_on_fresh_full_data():
    plan = ss.required_sample_size(SMALL, 0.8, replicates=4000)
    check = ss.compare({"m": ss.oracle_lasso}, SMALL, n=plan.n, replicates=1000, sampler="full")
    assert check.table.success[0] == pytest.approx(0.8, abs=0.05)
    assert plan.n_ps == pytest.approx(plan.n / (3 * np.log(17)))


def test_a_hopeless_scenario_is_refused():
    with pytest.raises(ValueError, match="unable to recover"):
        ss.required_sample_size(ss.Scenario(20, 3, np.square), replicates=100)


def test_a_broken_method_raises_its_own_error():
    with pytest.warns(UserWarning, match="raised"), pytest.raises(ZeroDivisionError):
        ss.required_sample_size(SMALL, 0.5, lambda X, y: 1 / 0, replicates=10)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"success": 1}, "success"), ({"success": 0.999}, "too few"), ({"max_n": 2}, "max_n")],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        ss.required_sample_size(SMALL, **options)


def test_a_mask_is_planned_on_its_support():
    def from_137(X, y):
        return (SMALL.beta != 0) & (len(y) >= 137)

    plan = ss.required_sample_size(SMALL, 0.5, from_137, replicates=10)
    assert plan.n == pytest.approx(137, rel=2 ** (1 / 8) - 1)
