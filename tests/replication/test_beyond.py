import pytest

from simsupport.replication import beyond


def test_midpoints_grow_slowly_with_p(smaller):
    large = smaller(beyond.LargeDimensions, keep=slice(3), replicates=200)
    assert [list(points["p"]) for points in large.midpoints] == [[100, 1000, 10000]] * 3
    assert all(0.5 < factor < 1.5 for factor in large.growth)
    assert len(large.plot().axes) == 3


def test_the_ratio_predicts_the_midpoints(smaller):
    transforms = smaller(beyond.Transforms, keep=slice(2), replicates=400)
    transforms.studies += smaller(beyond.Transforms, keep=slice(2, 4), replicates=2).studies
    assert transforms.midpoints["ratio"]["Y itself", "cubic"] == pytest.approx(7 / 9)
    assert transforms.prediction_errors.max() < 15
    assert transforms.cost("E(Z given Y)").idxmin() == "cubic"
    assert transforms.rescued("Y itself") == 0
    assert len(transforms.plot().axes) == 2


def test_scad_succeeds_where_the_lasso_cannot(smaller):
    scad = smaller(beyond.ConcavePenalty, replicates=8, n_ps=[16])
    assert scad.final("LASSO", 2) == 0
    assert scad.lead("SCAD", "LASSO", 2).verdict == "does better than"


def test_a_binary_outcome_needs_an_intercept(smaller):
    loss = smaller(beyond.LogisticLoss, replicates=15, n_ps=[[30], [7]])
    assert loss.lead("Logistic", "Squared, no intercept").verdict == "does better than"
