import numpy as np
import pytest

import simsupport as ss
from simsupport.replication import ssir
from simsupport.replication.published import DESIGNS, published


def test_figures_3_to_6_declare_every_published_bar_once():
    declared = [
        (scenario.design.name, scenario.name, scenario.p, size)
        for each in ssir.AgainstSSIR.experiments
        for scenario, sizes in zip(each.scenarios, each.n_ps, strict=True)
        for size in sizes
    ]
    assert ssir.AgainstSSIR.experiments[0].replicates >= 100
    assert sorted(declared) == sorted(
        (design, *row)
        for design in DESIGNS
        for row in published(design, "SSIR")[["link", "p", "n_ps"]].itertuples(index=False)
    )


@pytest.mark.parametrize(
    ("method", "estimator"), [(ss.oracle_ssir, ss.SparseSIR), (ssir.UNWHITENED, ss.LassoSIR)]
)
def test_the_figures_run_the_public_estimators(method, estimator):
    """A run succeeds exactly when the estimator, stopped at s variables, finds the truth."""
    scenario = ss.Scenario(100)
    methods = {"figure": method, "public": estimator(n_variables=scenario.s)}
    study = ss.compare(methods, scenario, n_ps=[4.5], replicates=40)
    assert 0.2 < study.table["success"][0] < 0.9
    assert study.differences()[["wins", "losses"]].to_numpy().sum() == 0


@pytest.mark.parametrize(("weak", "leading"), [("SSIR", [3, 4, 5, 6]), ("LASSO", [])])
def test_the_verdicts_follow_the_results(smaller, weak, leading):
    methods = dict.fromkeys(["LASSO", "SSIR", "No whitening"], ss.oracle_lasso)
    methods[weak] = ss.oracle_lasso.using(transform=np.sign)
    bars = smaller(ssir.AgainstSSIR, methods=methods, replicates=40)
    assert bars.leading_figures == leading
    assert not bars.agreement().reproduced
    assert (bars.agreement().mean_difference > 0) == (weak == "SSIR")
    assert set(bars.held_out()["p"]) == {200, 300, 600}
    assert len(bars.plot(3).axes[0].containers[0]) == 7
