import numpy as np
import pytest

import simsupport as ss
from simsupport.replication.published import informative, published
from simsupport.replication.transitions import GlmnetPath, PlainPaths, Transitions


@pytest.fixture(scope="module")
def transitions(smaller):
    return smaller(Transitions, replicates=200)


def test_figures_1_and_2_cover_the_published_grid_and_agree_with_it(transitions):
    assert min(each.replicates for each in Transitions.experiments) >= 1000
    assert len(transitions.cells) == 512
    assert transitions.agreement.reproduced
    assert transitions.cost_of_correlation.between(2, 3.5).all()


def test_a_different_method_does_not_reproduce_them(smaller):
    clipped = ss.oracle_lasso.using(transform=np.sign)
    other = smaller(Transitions, methods={"LASSO": clipped}, replicates=50, n_ps=[6, 12])
    assert not other.agreement.reproduced


def test_a_published_midpoint_is_interpolated(transitions):
    midpoint = transitions.midpoints.loc[("identity", "sine", 100), "published"]
    assert midpoint == pytest.approx(2 + 2 * (0.5 - 0.04) / (0.68 - 0.04))
    assert "[3.4]" in transitions.midpoint_table()


@pytest.mark.parametrize("design", ["identity", "toeplitz"])
def test_the_published_points_are_drawn_over_our_curves(transitions, design):
    points = [line for ax in transitions.plot(design).axes for line in ax.lines[4:]]
    drawn = np.concatenate([line.get_ydata() for line in points])
    assert drawn.tolist() == published(design)["published"].tolist()


@pytest.mark.parametrize("spare", [-8, 5])
def test_a_paused_path_has_the_outcome_of_a_full_one(spare, monkeypatch):
    """With -8 every path pauses before it can succeed, and must be run again."""
    monkeypatch.setattr("simsupport.replication.transitions.SPARE", spare)
    methods = {"paused": GlmnetPath(), "full": ss.oracle_lasso}
    methods = {name: each.using(thresh=1e-7) for name, each in methods.items()}
    study = ss.compare(methods, ss.Scenario(100), n=[90, 160], replicates=25)
    assert 0.2 < study.table["success"].max() < 0.9
    assert study.differences()[["wins", "losses"]].to_numpy().sum() == 0


def test_glmnet_reruns_every_informative_cell(transitions, one_process):
    plain = PlainPaths(transitions, replicates=1)
    assert len(plain.side_by_side) == len(informative(transitions.cells)) > 140
    assert plain.against("exact").runs == len(plain.cells)
    assert plain.against("to the end")[["wins", "losses"]].sum() == 0
    assert plain.misses("fine") <= plain.misses("glmnet")
    assert sum(
        len(line.get_ydata())
        for ax in plain.plot().axes
        for line in ax.lines
        if line.get_label() == "glmnet"
    ) == len(plain.cells)
