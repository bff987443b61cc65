"""The published success rates, and how closely a study agrees with them."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..datasets import load_published
from ..models.designs import Identity, Toeplitz
from ..table import Array

LINKS = {"4.1": "sine", "4.2": "arctan", "4.3": "cubic", "4.4": "sinh"}
DESIGNS = {"identity": Identity(), "toeplitz": Toeplitz(0.5)}
DIMENSIONS = (100, 200, 300, 600)

# The paper gives no count, but every plotted value is a multiple of 0.01, and many are odd ones.
PUBLISHED_REPLICATES = 100

# Near 0 or 1 any two experiments agree, so only rates in this range are scored.
INFORMATIVE = (0.05, 0.95)

# What counts as reproduced, for every figure.
MAX_RMS_Z, MAX_MEAN_Z = 1.25, 0.4


class Agreement(NamedTuple):
    """Published minus recomputed success rates. Sampling error alone gives z mean 0 and RMS 1."""

    cells: int
    mean_z: float
    rms_z: float
    max_z: float
    mean_difference: float
    rmse: float

    @classmethod
    def over(cls, cells: pd.DataFrame) -> "Agreement":
        """Summarise all these rows of `beside_published`."""
        z, difference = cells["z"], cells["published"] - cells["success"]
        return cls(
            cells=len(cells),
            mean_z=float(z.mean()),
            rms_z=float(np.sqrt((z**2).mean())),
            max_z=float(z.abs().max()),
            mean_difference=float(difference.mean()),
            rmse=float(np.sqrt((difference**2).mean())),
        )

    @property
    def reproduced(self) -> bool:
        """Whether the z-scores look like sampling error."""
        return self.rms_z <= MAX_RMS_Z and abs(self.mean_z) <= MAX_MEAN_Z


def published(design: str, method: str = "LASSO") -> pd.DataFrame:
    """Return ``link``, ``p``, ``n_ps`` and ``published`` for "identity" or "toeplitz"."""
    rows = load_published()
    rows = rows[(rows["design"] == design) & (rows["method"] == method)]
    if rows.empty:
        raise ValueError(f"The paper shows no results for {method!r} under design {design!r}.")
    rows = rows.assign(link=rows["model"].map(LINKS), published=rows["success"])
    # The LASSO bars of Figures 3 to 6 repeat the points of Figures 1 and 2.
    return rows[["link", "p", "n_ps", "published"]].drop_duplicates(ignore_index=True)


def two_sample_z(first: Array, n_first: Array | int, second: Array, n_second: Array | int) -> Array:
    """Return the pooled z statistic of ``first - second``, two rates; 0 if both are 0 or 1."""
    pooled = (first * n_first + second * n_second) / (n_first + n_second)
    variance = pooled * (1 - pooled) * (1 / n_first + 1 / n_second)
    return (first - second) / np.sqrt(np.where(variance > 0, variance, 1.0))


def beside_published(table: pd.DataFrame, design: str, method: str = "LASSO") -> pd.DataFrame:
    """Keep the rows of one method's ``Study.table`` that the paper shows; add its value and z."""
    cells = table.merge(published(design, method), on=["link", "p", "n_ps"], validate="1:1")
    z = two_sample_z(
        cells["published"], PUBLISHED_REPLICATES, cells["success"], cells["replicates"]
    )
    return cells.assign(z=z)


def informative(cells: pd.DataFrame) -> pd.DataFrame:
    """Keep the rows of `beside_published` whose pooled rate is between 0.05 and 0.95.

    Choosing by either rate alone would bias the differences near the two ends.
    """
    successes = cells["success"] * cells["replicates"] + cells["published"] * PUBLISHED_REPLICATES
    return cells[(successes / (cells["replicates"] + PUBLISHED_REPLICATES)).between(*INFORMATIVE)]


def agreement(cells: pd.DataFrame) -> Agreement:
    """Summarise the `informative` rows of `beside_published`."""
    if (scored := informative(cells)).empty:
        raise ValueError("No success rate is between 0.05 and 0.95.")
    return Agreement.over(scored)
