import numpy as np
import pandas as pd
import pytest

from simsupport.paths.glmnet import fortran
from simsupport.replication import typeset


@pytest.mark.parametrize(
    ("value", "text"), [(-0.256, "−0.26"), (-0.001, "0.00"), (1234.5, "1,234.50"), (np.nan, "–")]
)
def test_numbers(value, text):
    assert typeset.number(value) == text


def test_intervals_and_spans():
    assert typeset.interval(0.1, -0.05, 0.25) == "0.10 (−0.05, 0.25)"
    assert typeset.interval(np.nan, 0, np.inf) == "–"
    assert typeset.span([3, -1, 2], 0) == "−1 to 3"


@pytest.mark.parametrize(
    ("items", "text"), [("", "none"), ("a", "a"), ("ab", "a and b"), ("abc", "a, b and c")]
)
def test_lists(items, text):
    assert typeset.listed(items) == text


def test_text_is_flush_left_and_numbers_flush_right():
    text = typeset.table(pd.DataFrame({"Name": ["a"], "n": [10]}))
    assert text._repr_markdown_() == "| Name | n |\n| :------ | ----: |\n| a | 10 |"


def test_the_cubic_model_has_its_closed_form_constants():
    assert "| $Z^3$ | 3.000 | 7.000 | 0.778 |" in typeset.models_table()


def test_the_versions_name_the_solver():
    fortran._load()
    assert "python-glmnet 2.6.1" in typeset.software()
