import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportions_ztest

from simsupport.replication.published import (
    agreement,
    beside_published,
    informative,
    published,
    two_sample_z,
)


def test_z_is_the_pooled_two_sample_statistic():
    expected = proportions_ztest([68, 731], [100, 1000])[0]
    assert two_sample_z(np.array([0.68]), 100, np.array([0.731]), 1000) == pytest.approx(expected)


def test_z_is_zero_where_both_rates_are_zero_or_one():
    rates = np.array([0.0, 1.0])
    assert two_sample_z(rates, 100, rates, 1000).tolist() == [0, 0]


@pytest.mark.parametrize(
    ("design", "method", "cells"),
    [("identity", "LASSO", 256), ("toeplitz", "LASSO", 256), ("toeplitz", "SSIR", 108)],
)
def test_each_published_cell_appears_once(design, method, cells):
    assert len(published(design, method)) == cells


def test_an_unpublished_design_is_refused():
    with pytest.raises(ValueError, match="'spherical'"):
        published("spherical")


def test_agreement_scores_only_informative_cells():
    table = pd.DataFrame(
        {"link": "sine", "p": 100, "n_ps": [1, 3, 4], "replicates": 100, "success": [0, 0.3, 0.58]}
    )
    result = agreement(beside_published(table, "identity"))
    assert result.cells == 1
    assert result.mean_difference == pytest.approx(0.68 - 0.58)
    assert result.mean_z == pytest.approx(proportions_ztest([68, 58], [100, 100])[0])


def test_agreement_with_nothing_to_score_is_an_error():
    with pytest.raises(ValueError, match="between"):
        agreement(pd.DataFrame({"success": [0.0, 1.0], "published": [0.0, 1.0], "replicates": 100}))


def test_a_cell_is_chosen_by_both_rates():
    cells = pd.DataFrame({"success": [0.97, 0.94], "published": [0.9, 0.99], "replicates": 100})
    assert informative(cells).index.tolist() == [0]
