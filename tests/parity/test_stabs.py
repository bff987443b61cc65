import numpy as np
import pytest

from simsupport import StabilitySelector
from simsupport.estimators.stability import error_bound
from tests.parity.reference import load

PRINTED = 5e-3  # stabs rounds its bound to three digits


@pytest.mark.parametrize("name", ["wide", "tall", "odd"])
def test_frequencies_equal_those_of_stabs_on_the_same_halves(name):
    r = load("stabs")["fits"][name]
    options = {key: r[key] for key in ("q", "cutoff", "assumption")}
    fit = StabilitySelector(subsamples=r["folds"], **options).fit(r["X"], r["y"])
    np.testing.assert_allclose(fit.frequencies_, r["frequencies"], atol=1e-12)
    assert fit.get_support(indices=True).tolist() == r["selected"]
    assert fit.error_bound_ == pytest.approx(r["bound"], rel=PRINTED)


def test_error_bound_and_largest_q_equal_those_of_stabs():
    for r in load("stabs")["bounds"]:
        rest = r["p"], r["cutoff"], r["B"], r["assumption"] == "unimodal"
        assert error_bound(r["q"], *rest) == pytest.approx(r["bound"], rel=PRINTED)
        assert error_bound(r["q"], *rest) - 1e-12 < 1 < error_bound(r["q"] + 1, *rest) + 1e-12
