"""Three real data sets and the paper's published results. Nothing is downloaded."""

from importlib.resources import files
from pathlib import Path

import pandas as pd

__all__ = ["credit_file", "load_diabetes", "load_leukemia", "load_published"]

# Efron, Hastie, Johnstone and Tibshirani's names for the columns that scikit-learn calls s1 to s6.
_SERUM = {"s1": "tc", "s2": "ldl", "s3": "hdl", "s4": "tch", "s5": "ltg", "s6": "glu"}


def credit_file() -> Path:
    """Return the path of a CSV file of 4,454 loans, with text columns and gaps.

    ``Status``, "good" or "bad", is the outcome. The other 13 columns describe the applicant and
    the loan.
    """
    return Path(str(files("simsupport.data") / "credit.csv.gz"))


def load_diabetes() -> tuple[pd.DataFrame, pd.Series]:
    """Load the diabetes data of Efron, Hastie, Johnstone and Tibshirani (2004), unscaled.

    Returns
    -------
    X : DataFrame of shape (442, 10)
        Age, sex, body mass index, mean arterial pressure and six blood serum measurements:
        ``age, sex, bmi, map, tc, ldl, hdl, tch, ltg, glu``.
    y : Series of shape (442,)
        Progression of the disease one year later.
    """
    from sklearn.datasets import load_diabetes as from_sklearn

    X, y = from_sklearn(return_X_y=True, as_frame=True, scaled=False)
    return X.rename(columns={"bp": "map", **_SERUM}), y.rename("progression")


def load_leukemia() -> tuple[pd.DataFrame, pd.Series]:
    """Load the leukemia training set of Golub et al. (1999).

    Returns
    -------
    X : DataFrame of shape (38, 3051)
        Standardised log expression, a column for each Affymetrix probe set.
    y : Series of shape (38,)
        1 for the 11 acute myeloid leukemias, 0 for the 27 acute lymphoblastic ones.
    """
    samples = _read("leukemia.csv.gz", compression="gzip")
    return samples.drop(columns="aml"), samples["aml"]


def load_published() -> pd.DataFrame:
    """Load the success rates plotted in Figures 1 to 6 of Neykov, Liu and Cai (2016).

    Returns
    -------
    DataFrame of shape (840, 7)
        A row for each point or bar: ``figure``, ``design`` ("identity" or "toeplitz"), ``model``
        ("4.1" to "4.4"), ``method`` ("LASSO" or "SSIR"), ``p``, ``n_ps`` and ``success``.
    """
    return _read("published_figures.csv", dtype={"model": str})


def _read(name: str, **options: object) -> pd.DataFrame:
    with (files("simsupport.data") / name).open("rb") as file:
        return pd.read_csv(file, **options)
