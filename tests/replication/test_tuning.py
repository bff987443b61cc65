from simsupport.replication import tuning


def test_the_floor_decides_whether_cross_validation_finds_the_support(smaller):
    floors = smaller(tuning.GridFloor, replicates=4)
    assert floors.found("floor 0.5", 0) == floors.found("CV, glmnet's grid", 0) == 0
    assert floors.found("floor 3", 0) >= 3
    assert floors.found("CV, authors' grid", 1) > floors.found("floor 1", 1)
    assert len(floors.plot().axes) == 3


def test_the_table_sets_each_selector_against_the_oracle(smaller):
    free = smaller(tuning.TuningFree, replicates=2, n_ps=[10])
    assert free.lead("CV, glmnet's grid", "LASSO").value < 0
    assert free.table().count("\n") == len(free.experiments[0].methods) + 1
