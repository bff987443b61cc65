"""What a comparison returns: tables, paired differences, figures, and a file to keep."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..table import Array, check_choice, check_count, check_number
from . import ledger as ledgers
from . import panels, storage, tables
from .chunks import Chunk, Group, Job
from .labels import Labels, interval_columns, signature
from .ledger import Cell, Ledger
from .methods import as_method
from .scoring import CURVE, METRICS, Metric
from .seeds import chunk_size
from .summaries import crossing, mean_difference, paired_interval, summarise

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Study:
    """The results of `compare`. All intervals are 95% intervals.

    Attributes
    ----------
    methods : dict
        The methods, by name. Each is None in a study that was loaded.
    scenarios : list of Scenario
        The column ``scenario`` of every table is a position in this list. Each is None in a
        study that was loaded.
    seed : int, or list of int
        The seed of the study, or those of the studies merged into it.
    versions : dict
        The versions of this package, its source, Python and the numerical libraries.
    """

    def __init__(self, ledger: Ledger, methods: dict[str, Any], scenarios: list[Any]) -> None:
        self._ledger, self.scenarios, self.versions = ledger, scenarios, ledger.versions
        self.methods = {name: methods.get(name) for name in ledger.methods}
        seeds = sorted({block.seed for block in ledger.blocks})
        self.seed: Any = seeds if len(seeds) > 1 else seeds[0]
        self._labels = Labels(ledger)
        self._cells = self._labels.frame
        self._metrics = METRICS | {name: Metric(name) for name in ledger.metrics}

    def __repr__(self) -> str:
        counts = ", ".join(map(str, self.table.replicates.unique()))
        rows = self._brief().to_string(index=False, max_rows=60)
        return f"Study(seed={self.seed}, replicates={counts})\n{rows}\n{self._caution()}".rstrip()

    def _repr_html_(self) -> str:
        return f"{self._brief().to_html(index=False, max_rows=60)}<p>{self._caution()}</p>"

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per method, scenario and sample size, with the mean and interval of each metric.

        ``success`` is the rate of exact signed recovery, between ``ci_low`` and ``ci_high``. Any
        other metric ``m`` is between ``m_low`` and ``m_high``. A metric that a method's answers
        cannot support is NaN. ``failures`` counts the fits that raised, which are misses for
        ``success`` and ``support`` and are left out of the other means. Rows with the same
        ``draws`` share random numbers, so they must not be pooled as if independent.
        """
        ledger = self._ledger
        columns: dict[str, Any] = {"replicates": np.diff(ledger.cell_edges)}
        for name in self._metrics:
            columns |= zip((name, *interval_columns(name)), self._summary(name), strict=True)
        errors = [len(block.errors) for block in ledger.blocks]
        columns["failures"] = [sum(errors[i] for i in blocks) for blocks in ledger.cells.values()]
        return self._stamp(pd.concat([self._cells, pd.DataFrame(columns)], axis=1))

    @cached_property
    def rows(self) -> pd.DataFrame:
        """A row per replicate. On full data, ``scenario.draw(n, seed)`` draws it again.

        It leaves out the metrics that no method has, and the parameters that never vary.
        """
        ledger, labels = self._ledger, self._cells
        counts = np.diff(ledger.cell_edges)
        constant = [k for k in self._labels.parameters if labels[k].nunique(dropna=False) == 1]
        columns = {k: _repeat(values, counts) for k, values in labels.items() if k not in constant}
        columns["replicate"] = numbers = np.arange(counts.sum(), dtype=np.int32)
        for start, count in zip(ledger.cell_edges.tolist(), counts, strict=False):
            numbers[start : start + count] -= start
        for name in ("seed", *self._metrics):
            if (values := ledger.columns.get(name)) is not None:
                flag = name in ("success", "support") and not np.isnan(values).any()
                columns[name] = values.astype(bool, copy=False) if flag else values
        return self._stamp(pd.DataFrame(columns, copy=False))

    @cached_property
    def curves(self) -> pd.DataFrame:
        """True against false positives, for the methods that give a path or a ranking.

        ``true_positives`` is the mean of the most that any of a replicate's selections reaches
        with at most ``false_positives``, between ``ci_low`` and ``ci_high``.
        """
        nulls, parts, before = self._cells.p - self._cells.s, [], -1
        for name, allowed in CURVE.items():
            mean, low, high = self._summary(name)
            part = self._cells.assign(false_positives=nulls.clip(upper=allowed))
            part = part.assign(true_positives=mean, ci_low=low, ci_high=np.minimum(high, part.s))
            parts.append(part[~np.isnan(mean) & (before < nulls)])
            before = allowed
        return self._stamp(pd.concat(parts).sort_index(kind="stable").reset_index(drop=True))

    @cached_property
    def failures(self) -> pd.DataFrame:
        """A row per fit that raised or killed its worker, with its seed and error. See `replay`."""
        ledger, records = self._ledger, []
        for position, i in self._failed():
            cell, _, _, errors = ledger.blocks[position]
            replicate = ledger.edges[position] - ledger.edges[ledger.cells[cell][0]] + i
            records.append((*cell, replicate, ledger.values("seed", position)[i], errors[i]))
        return pd.DataFrame(records, columns=[*Cell._fields, "replicate", "seed", "error"])

    def replay(self, failure: int = 0) -> None:
        """Run a failed fit again in this process and let it raise, ready for a debugger.

        Parameters
        ----------
        failure : int, default 0
            A row of `failures`.
        """
        if check_count(failure, "failure", 0) >= len(failed := self._failed()):
            raise ValueError(f"There is no failure {failure}: the study has {len(failed)}.")
        position, replicate = failed[failure]
        (name, i, n, _, sampler), seed, *_ = self._ledger.blocks[position]
        if self.methods[name] is None or (scenario := self.scenarios[i]) is None:
            raise ValueError("A saved study holds no code. Use scenario.sample(n, seed) instead.")
        job = Job(scenario, as_method(self.methods[name], name).resolve(scenario), True)
        start = replicate - replicate % chunk_size(scenario, n, sampler)
        group = Group({0: job}, n, sampler, seed, {})
        Chunk(group, start, {0: np.array([replicate])}, strict=True).run()

    def differences(self, baseline: str | None = None, metric: str = "success") -> pd.DataFrame:
        """Compare each method with a baseline, draw by draw.

        Parameters
        ----------
        baseline : str, optional
            The name of a method, by default the first.
        metric : str, default "success"
            Any metric of the table.

        Returns
        -------
        DataFrame
            ``difference`` is the method's mean less the baseline's, between ``ci_low`` and
            ``ci_high``, over the draws on which both have a value. ``wins`` and ``losses`` count
            the draws on which the method's value was higher, and lower.
        """
        baseline = next(iter(self.methods)) if baseline is None else str(baseline)
        if baseline not in self.methods:
            raise ValueError(f"baseline must be one of {list(self.methods)}, not {baseline!r}.")
        check_choice(metric, "metric", self._metrics)
        found = [
            mean_difference(self._gaps(cell, baseline, metric), step)
            for cell, step in zip(self._ledger.cells, self._steps(metric), strict=True)
            if cell.method != baseline
        ]
        count, mean, low, high, wins, losses = np.reshape(found, (-1, 6)).T
        if _is_rate(self._ledger.columns.get(metric, np.zeros(0)), metric):
            low, high = np.where(count, paired_interval(wins, losses, count), np.nan)
        frame = self._cells[self._cells.method != baseline].reset_index(drop=True)
        frame = frame.assign(baseline=baseline, difference=mean, ci_low=low, ci_high=high)
        return self._stamp(frame.assign(wins=wins.astype(int), losses=losses.astype(int)))

    def transition(self, success: float = 0.5, metric: str = "success") -> pd.DataFrame:
        """Find the sample size at which each method reaches a rate in each scenario.

        Parameters
        ----------
        success : float, default 0.5
            The rate to reach.
        metric : str, default "success"
            Or another that rises with n, such as "support" or "f1".

        Returns
        -------
        DataFrame
            ``n_ps``, and the same point as ``n``, interpolated on the increasing fit to the curve;
            NaN if the sizes studied do not bracket it. ``ci_low`` and ``ci_high`` are where the
            ends of the metric's interval cross, in n_ps: 0 or infinite if they do not.
        """
        success = check_number(success, "success", 0, 1)
        low, high = interval_columns(check_choice(metric, "metric", self._metrics))
        firsts, points = [], []
        for _, curve in self.table.groupby(["method", "scenario"], sort=False):
            p, s, sizes = curve.p.iloc[0], curve.s.iloc[0], curve.n.to_numpy()
            unit = s * np.log(p - s) if 0 < s < p - 1 else np.nan
            n, *ends = (crossing(sizes, curve[c].to_numpy(), success) for c in (metric, high, low))
            n = n if 0 < n < np.inf else np.nan
            firsts.append(curve.index[0])
            points.append((n, n / unit, *np.divide(ends, unit)))
        frame = self._cells.loc[firsts].drop(columns=["n", "n_ps", "sampler", "draws"])
        frame[["n", "n_ps", "ci_low", "ci_high"]] = points
        return self._stamp(frame.reset_index(drop=True))

    def plot(
        self,
        kind: str | None = None,
        metric: str = "success",
        ax: Any = None,
        *,
        x: str | None = None,
    ) -> "Figure":
        """Plot a metric, with its interval, against the sample size or any other setting.

        Each combination of the other settings gets a panel, and each method a series. A single
        method gets a series for each p. Oracles are labelled, and dashed or hatched beside others.
        A method that cannot be scored on the metric is left out.

        Parameters
        ----------
        kind : {"curves", "bars", "roc"}, optional
            Bars are the default if x takes one value in each panel, or is not a number. "roc"
            draws true against false positives: `curves`, and a point for any other method.
        metric : str, default "success"
            Any metric of the table.
        ax : Axes or list of Axes, optional
            Where to draw, one per panel.
        x : str, optional
            "n", "n_ps", "p", "s", "noise", a design's parameter such as "rho", or anything swept.
            The default is the sample size, as it was given. Scenarios without x are left out,
            and a method without x is a level line.

        Returns
        -------
        matplotlib.figure.Figure
        """
        if kind is not None and check_choice(kind, "kind", ("curves", "bars", "roc")) == "roc":
            return panels.plot_roc(self._labels, self.table, self.curves, ax)
        label = self._metrics[check_choice(metric, "metric", self._metrics)].label
        if self.table[metric].isna().all():
            held = [name for name in self._metrics if self.table[name].notna().any()]
            raise ValueError(f"No method can be scored on {metric!r}. Choose metric= from {held}.")
        return panels.plot_metric(self._labels, self.table, metric, label, kind, x, ax)

    def to_latex(
        self,
        metrics: str | Sequence[str] = "success",
        digits: int | None = None,
        intervals: bool = True,
    ) -> str:
        """Write a LaTeX ``tabular``, which needs the booktabs package.

        Parameters
        ----------
        metrics : str or list of str, default "success"
            One metric gives a column to each method. Several give a row to each method.
        digits : int, optional
            Decimal places. The default is 2, or more for a metric that would then read as zero.
        intervals : bool, default True
            Follow each mean with its interval. Any failed fits are counted beside it either way.
        """
        return tables.latex(self._grid(metrics, digits, intervals))

    def to_markdown(
        self,
        metrics: str | Sequence[str] = "success",
        digits: int | None = None,
        intervals: bool = True,
    ) -> str:
        """Write the table of `to_latex` in Markdown, with the same parameters."""
        return tables.markdown(self._grid(metrics, digits, intervals))

    def query(self, condition: str) -> "Study":
        """Keep the rows of `table` that meet a pandas query, such as ``"n == 200 and rho > 0"``."""
        cells = list(self._ledger.cells.values())
        blocks = [i for row in self.table.query(condition, level=1).index for i in cells[row]]
        if not blocks:
            raise ValueError(f"No row of the table meets {condition!r}.")
        return Study(self._ledger.keep(blocks), self.methods, self.scenarios)

    def merge(self, *others: "Study") -> "Study":
        """Join studies of other methods, scenarios or sizes, or of other seeds, which are pooled.

        A replicate that several of them hold counts once, and they must agree on it.
        """
        studies = [self, *others]
        if not all(isinstance(study, Study) for study in studies):
            raise ValueError("merge takes studies, as in first.merge(second, third).")
        ledger, origins = ledgers.merge([study._signed() for study in studies])
        methods = {k: m for study in studies for k, m in study.methods.items() if m is not None}
        return Study(ledger, methods, [studies[number].scenarios[i] for number, i in origins])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write every replicate to a ZIP file of JSON and plain arrays, which holds no code."""
        storage.write(self._signed(), path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Study":
        """Read what `save` wrote. All but `replay` works without the methods' code."""
        ledger = storage.read(path)
        return cls(ledger, {}, [None] * len(ledger.scenarios))

    def _grid(
        self, metrics: str | Sequence[str], digits: int | None, intervals: bool
    ) -> tables.Grid:
        names = [metrics] if isinstance(metrics, str) else list(metrics) or [""]
        names = [check_choice(name, "metric", self._metrics) for name in dict.fromkeys(names)]
        table = self.table.assign(series=self._labels.series(self.table))
        size = self._labels.size
        settings = [*self._labels.telling(table, [size, "method"]), size]
        digits = None if digits is None else check_count(digits, "digits", 0)
        return tables.tabulate(table, settings, names, digits, intervals)

    def _summary(self, name: str) -> tuple[Array, ...]:
        if (values := self._ledger.columns.get(name)) is None:
            return (np.full(len(self._cells), np.nan),) * 3
        _, floor, ceiling = self._metrics.get(name, METRICS["true_positives"])
        edges, rate = self._ledger.cell_edges, _is_rate(values, name)
        mean, low, high = summarise(values, edges, rate, self._steps(name))
        ceiling = self._cells.s.to_numpy() if name == "true_positives" else ceiling
        return mean, np.maximum(low, floor), np.minimum(high, ceiling)

    def _steps(self, name: str) -> Array:
        """Return how far one variable moves a metric in each cell; 0 if it is continuous."""
        if name in ("fdr", "f1"):
            return np.asarray(1 / (self._cells.s + 1))
        counted = name in CURVE or name in ("true_positives", "false_positives")
        return np.full(len(self._cells), float(counted))

    def _gaps(self, cell: Cell, baseline: str, metric: str) -> Array:
        """Subtract the baseline's values on the draws that it shares with a cell."""
        ledger, gaps = self._ledger, [np.zeros(0)]
        for theirs in ledger.cells.get(cell._replace(method=baseline), ()):
            for ours in ledger.cells[cell]:
                if ledger.blocks[ours].seed == ledger.blocks[theirs].seed:
                    a, b = ledger.values(metric, ours), ledger.values(metric, theirs)
                    gaps.append(np.subtract(a[: len(b)], b[: len(a)], dtype=float))
        return np.concatenate(gaps)

    def _failed(self) -> list[tuple[int, int]]:
        blocks = enumerate(self._ledger.blocks)
        return [(position, i) for position, block in blocks for i in sorted(block.errors)]

    def _signed(self) -> Ledger:
        """Give each scenario its signature, which costs a draw and so waits until it is needed."""
        scenarios = [
            facts if "signature" in facts else facts | {"signature": signature(scenario)}
            for facts, scenario in zip(self._ledger.scenarios, self.scenarios, strict=True)
        ]
        return replace(self._ledger, scenarios=scenarios)

    def _stamp(self, frame: pd.DataFrame) -> pd.DataFrame:
        frame.attrs = {"seed": self.seed, "versions": self.versions}
        return frame

    def _caution(self) -> str:
        groups = {tuple(each) for each in self._cells.groupby("draws").scenario.unique()}
        shared = "; ".join(", ".join(map(str, each)) for each in sorted(groups) if len(each) > 1)
        return shared and f"Scenarios {shared} share their draws: do not pool them as independent."

    def _brief(self) -> pd.DataFrame:
        """Return the main columns, with any others that are needed to tell the scenarios apart."""
        table, model = self.table, ["link", "design", "p"]
        more = self._labels.telling(table, [*model, "n", "method"])
        model += [name for name in more if name not in model]
        if self._caution() and "scenario" not in model:
            model.insert(0, "scenario")
        shown = ["method", "oracle", *model, "n", "n_ps", "success", "ci_low", "ci_high"]
        shown += [name for name in ("support", "f1") if table[name].notna().any()]
        return table[shown + self._ledger.metrics + ["failures"] * bool(self._failed())].round(3)


def _is_rate(values: Array, name: str) -> bool:
    """Tell whether a metric is a yes or a no; a user's is, if it gave nothing else."""
    if name in METRICS or name in CURVE:
        return name in ("success", "support")
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def _repeat(labels: pd.Series, counts: Array) -> Any:
    """Repeat each cell's label for its replicates, in little memory."""
    if not pd.api.types.is_numeric_dtype(labels):
        return pd.Categorical(labels).repeat(counts)
    small = labels.dtype.kind == "i" and labels.abs().max() < 2**31
    if labels.name in ("scenario", "draws"):  # no sum or product of these can be wanted
        return pd.to_numeric(labels, downcast="integer").to_numpy().repeat(counts)
    return labels.to_numpy(np.int32 if small else None).repeat(counts)
