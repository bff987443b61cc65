"""Which of a study's numbers go in which panel and series of a figure."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from ..plotting.studies import Axis, plot_panels
from ..table import check_choice
from .labels import Labels, interval_columns, phrases

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_metric(
    labels: Labels,
    table: pd.DataFrame,
    metric: str,
    label: str,
    kind: str | None,
    x: str | None,
    ax: Any,
) -> "Figure":
    """Draw a metric against a setting."""
    x = labels.size if x is None else "noise_sd" if x == "noise" and "noise_sd" in table else x
    check_choice(x, "x", ["n", "n_ps", *labels.settings, *labels.tuning])
    others = [name for name in labels.tuning if name != x] if x in labels.tuning else None
    table = _styled(table, labels.series(table, others))
    table = table[table[metric].notna() & (table[x].notna() | (x in labels.tuning))]
    if table.empty:
        raise ValueError(f"No method has {metric!r} in a scenario that has {x}.")
    panel = labels.telling(table, [x, "method"], sizes=x not in ("n", "n_ps"))
    if labels.frame.method.nunique() == 1 and (sizes := [k for k in panel if k in ("p", "s")]):
        table = _styled(table, phrases(table, sizes))
        panel = [name for name in panel if name not in sizes]
    points = _points(table, panel, x, metric, *interval_columns(metric))
    if not pd.api.types.is_numeric_dtype(points.x):
        kind = "bars"
    kind = kind or ("curves" if points.groupby("panel").x.nunique().max() > 1 else "bars")
    limits = (0, 1) if metric in ("success", "support", "f1") else None
    return plot_panels(points, kind, Axis(x), Axis(label, limits, metric == "seconds"), ax)


def plot_roc(labels: Labels, table: pd.DataFrame, curves: pd.DataFrame, ax: Any) -> "Figure":
    """Draw the curve of each path or ranking, and a point for each single selection."""
    styles = dict(zip(table.method, pd.factorize(table.method)[0], strict=True))
    single = table[~table.method.isin(curves.method) & table.true_positives.notna()]
    single = single.assign(ci_low=single.true_positives_low, ci_high=single.true_positives_high)
    whole = curves.assign(oracle=False)  # a curve shows every setting, so none was chosen
    if (rows := pd.concat([whole, single], ignore_index=True)).empty:
        raise ValueError("No method gave a path, a ranking or a selection.")
    rows = rows.assign(series=labels.series(rows), style=rows.method.map(styles))
    panel = labels.telling(rows, [], sizes=True)
    points = _points(rows, panel, "false_positives", "true_positives", "ci_low", "ci_high")
    axes = Axis("False positives", log=True), Axis("True positives")
    return plot_panels(points, "curves", *axes, ax)


def _styled(table: pd.DataFrame, series: pd.Series) -> pd.DataFrame:
    """Assign styles before any series is left out, so each looks the same in every figure."""
    return table.assign(series=series, style=pd.factorize(series)[0])


def _points(table: pd.DataFrame, panel: list[str], *columns: str) -> pd.DataFrame:
    numbers = table[list(columns)].set_axis(["x", "y", "low", "high"], axis=1)
    return numbers.assign(panel=phrases(table, panel), **table[["series", "style", "oracle"]])
