"""The selectors on two real data sets."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from sklearn.base import clone

from ..estimators.single_index import SingleIndexLasso
from ..estimators.stability import StabilitySelector
from ..estimators.support.selector import SupportSelector
from ..paths.lasso import lasso_path
from ..plotting import figures as drawing
from .typeset import Markdown, listed, table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The order in which the diabetes variables enter in lars, Efron and Hastie's own R package.
EFRON_ORDER = ["bmi", "ltg", "map", "hdl", "sex", "glu", "tc", "tch", "ldl", "age"]

SELECTORS = {
    "SupportSelector": SupportSelector(),
    "Stability": StabilitySelector(),
    "CV, authors' grid": SingleIndexLasso("paper"),
    "CV, glmnet's grid": SingleIndexLasso("min"),
    "CV, one s.e.": SingleIndexLasso("1se"),
}
SHUFFLES = 20
_NAMED = 9


class RealData:
    """The LASSO path and each selector's fit on one data set."""

    def __init__(self, load: Callable[[], tuple[pd.DataFrame, pd.Series]], seed: int = 0) -> None:
        self.X, self.y = load()
        self.seed = seed
        self.entry_order = list(self.X.columns[lasso_path(self.X, self.y).entry_order])
        self.fits = {name: clone(each).fit(self.X, self.y) for name, each in SELECTORS.items()}

    def selected(self, method: str) -> list[str]:
        """Return a method's variables with their signs, those that the path meets first leading."""
        signs = pd.Series(self.fits[method].signs_, self.X.columns)
        signs = signs[[*self.entry_order, *signs.index.difference(self.entry_order)]]
        return [f"{'+' if sign > 0 else '−'}{name}" for name, sign in signs[signs != 0].items()]

    def false_alarms(self) -> int:
        """Count the shuffles of y after which `SupportSelector` still selects something."""
        rng, X = np.random.default_rng(self.seed), self.X.to_numpy()
        fits = (SupportSelector().fit(X, rng.permutation(self.y)) for _ in range(SHUFFLES))
        return sum(bool(fit.signs_.any()) for fit in fits)

    def table(self) -> Markdown:
        """Tabulate what each method selects."""
        rows = []
        for method in SELECTORS:
            names = [f"`{name}`" for name in self.selected(method)]
            more = [f"{len(names) - _NAMED} more"] * (len(names) > _NAMED)
            text = listed(names[:_NAMED] + more)
            rows.append({"Method": method, "Variables": text, "Count": len(names)})
        return table(pd.DataFrame(rows), text_columns=2)

    def plot_path(self) -> "Figure":
        """Draw the LASSO path of the standardised variables."""
        path = lasso_path((self.X - self.X.mean()) / self.X.std(ddof=0), self.y)
        return drawing.one_panel(path.plot, "Coefficient per standard deviation")
