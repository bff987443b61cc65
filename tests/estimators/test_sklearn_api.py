import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import simsupport as ss

SELECTORS = [
    ss.CovarianceScreen(),
    ss.SingleIndexLasso(n_folds=3),
    ss.SparseSIR(n_folds=3),
    ss.LassoSIR(n_folds=3),
    ss.DTSIR(),
    ss.SupportSelector(),
    ss.StabilitySelector(n_pairs=3),
]

HIDDEN = {name: property() for name in ("predict", "predict_proba", "score")}

pytestmark = pytest.mark.filterwarnings("ignore:No features were selected")


def name(estimator):
    return type(estimator).__name__


def inapplicable(estimator):
    random = "a repeated row can fall on both sides of a split; test_weights.py fixes the split"
    checks = {
        f"check_sample_weight_equivalence_on_{kind}_data": random for kind in ("dense", "sparse")
    }
    if isinstance(estimator, ss.SingleIndexLasso | ss.SupportSelector):
        checks["check_supervised_y_2d"] = "y may be one column, without a warning"
    return checks


@estimator_checks.parametrize_with_checks(
    [*SELECTORS, ss.SupportClassifier(), ss.ClimePrecision(n_folds=2)],
    expected_failed_checks=inapplicable,
)
def test_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or scikit-learn skips one check
    check(estimator)


@pytest.mark.parametrize("selector", SELECTORS, ids=name)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
    ],
)
def test_data_frame_checks(selector, check):
    if isinstance(selector, ss.SupportSelector):  # the others of its methods find columns by name
        selector = type("SupportSelector", (ss.SupportSelector,), HIDDEN)()
    check(name(selector), selector)


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(300, 8)), columns=list("abcdefgh"))
    return X, X.b - X.e + 0.2 * rng.normal(size=300)


@pytest.mark.parametrize("selector", SELECTORS, ids=name)
def test_a_pipeline_passes_named_columns_on(selector, table):
    pipeline = make_pipeline(clone(selector), LinearRegression()).set_output(transform="pandas")
    assert pipeline.fit(*table).score(*table) > 0.95
    assert {"b", "e"} <= set(pipeline[-1].feature_names_in_)


def test_a_grid_search_tunes_size_and_transform(table):
    grid = {
        "singleindexlasso__n_variables": [1, 2],
        "singleindexlasso__y_transform": [None, ss.NormalScores()],
    }
    search = GridSearchCV(make_pipeline(ss.SingleIndexLasso(), LinearRegression()), grid, cv=2)
    assert list(search.fit(*table).best_estimator_[0].get_feature_names_out()) == ["b", "e"]
