"""What a comparison returns: tables, paired differences and transition points."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ..models.scenario import Scenario
from ..plotting.studies import plot_table
from ..table import Array, check_count, check_number
from .cache import versions
from .chunks import Cell, Chunk, Job, Scores, data_seed, split, stream_seed
from .oracles import Oracle
from .scoring import METRICS
from .summaries import crossing, paired_interval, wilson

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CURVE = ["method", "oracle", "scenario", "link", "design", "noise", "p", "s"]


class Study:
    """The results of `compare`. All intervals are 95% intervals.

    Attributes
    ----------
    methods : dict
        The methods, by name.
    scenarios : list of Scenario
        The column ``scenario`` of every table is a position in this list.
    seed : int
        The seed of the study.
    versions : dict
        The versions of this package, its source, Python and the numerical libraries.
    """

    def __init__(
        self,
        methods: dict[str, Any],
        scenarios: list[Scenario],
        seed: int,
        results: dict[Cell, Scores],
    ) -> None:
        self.methods, self.scenarios, self.seed = methods, scenarios, seed
        self.versions = dict(versions())
        self._cells = list(results)
        self._errors = [result.errors for result in results.values()]
        self._scores = np.array([result.scores for result in results.values()])
        self._replicates = self._scores.shape[1]

    def __repr__(self) -> str:
        rows = self._brief().to_string(index=False, max_rows=60)
        return f"Study(seed={self.seed}, replicates={self._replicates})\n{rows}"

    def _repr_html_(self) -> str:
        return self._brief().to_html(index=False, max_rows=60)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row per method, scenario and sample size.

        ``success`` is the rate of exact signed recovery, between ``ci_low`` and ``ci_high``
        (Wilson). ``true_positives``, ``false_positives``, ``fdr``, ``direction_error`` (the
        distance between unit vectors) and ``seconds`` are means. An oracle makes no single
        selection, so it has only success and seconds. ``failures`` counts the fits that raised,
        which count as misses and are left out of the other means.
        """
        totals, known = np.nansum(self._scores, axis=1), np.isfinite(self._scores).sum(axis=1)
        success, *others = (totals / np.where(known, known, np.nan)).T
        low, high = wilson(totals[:, 0], self._replicates)
        columns = {"replicates": self._replicates, "success": success, "ci_low": low}
        columns |= {"ci_high": high, **dict(zip(METRICS[1:], others, strict=True))}
        columns["failures"] = [len(errors) for errors in self._errors]
        return self._frame(self._labels() | columns)

    @cached_property
    def rows(self) -> pd.DataFrame:
        """A row per replicate. On full data, ``scenario.sample(n, seed)`` draws it again."""
        count = self._replicates
        columns: dict[str, Any] = {k: np.repeat(v, count) for k, v in self._labels().items()}
        columns["replicate"] = np.tile(np.arange(count), len(self._cells))
        columns["seed"] = np.concatenate([self._seeds(cell) for cell in self._cells])
        columns |= zip(METRICS, self._scores.reshape(-1, len(METRICS)).T, strict=True)
        return self._frame(columns).astype({"success": bool})

    @cached_property
    def failures(self) -> pd.DataFrame:
        """A row per fit that raised, with its seed and its error. See `replay`."""
        records = []
        for cell, errors in zip(self._cells, self._errors, strict=True):
            seeds = self._seeds(cell) if errors else []
            records += [(*cell, i, seeds[i], errors[i]) for i in sorted(errors)]
        return pd.DataFrame(records, columns=[*Cell._fields, "replicate", "seed", "error"])

    def replay(self, failure: int = 0) -> None:
        """Run a failed fit again in this process and let it raise, ready for a debugger.

        Parameters
        ----------
        failure : int, default 0
            A row of `failures`.
        """
        if check_count(failure, "failure", 0) >= len(self.failures):
            raise ValueError(f"There is no failure {failure}: the study has {len(self.failures)}.")
        name, i, n, n_ps, sampler, replicate = self.failures.iloc[failure].tolist()[:6]
        cell, scenario = Cell(name, int(i), int(n), n_ps, sampler), self.scenarios[i]
        method, replicate = self.methods[name], int(replicate)
        job = Job(
            cell, scenario, method.resolve(scenario) if isinstance(method, Oracle) else method
        )
        start = split(scenario, cell.n, sampler, replicate + 1)[-1].start
        span = range(start if sampler == "reduced" else replicate, replicate + 1)
        Chunk([job], span, self.seed, strict=replicate).run()

    def differences(self, baseline: str | None = None) -> pd.DataFrame:
        """Compare each method's success with a baseline's, draw by draw.

        Parameters
        ----------
        baseline : str, optional
            The name of a method, by default the first.

        Returns
        -------
        DataFrame
            ``difference`` is the method's rate less the baseline's, between ``ci_low`` and
            ``ci_high``. ``wins`` and ``losses`` count the draws on which only one succeeded.
        """
        baseline = next(iter(self.methods)) if baseline is None else str(baseline)
        if baseline not in self.methods:
            raise ValueError(f"baseline must be one of {list(self.methods)}, not {baseline!r}.")
        success = self._scores[:, :, 0].reshape(-1, len(self.methods), self._replicates)
        gap = success - success[:, [list(self.methods).index(baseline)]]
        wins, losses = (gap > 0).sum(axis=2).ravel(), (gap < 0).sum(axis=2).ravel()
        low, high = paired_interval(wins, losses, self._replicates)
        columns = {"baseline": baseline, "difference": (wins - losses) / self._replicates}
        columns |= {"ci_low": low, "ci_high": high, "wins": wins, "losses": losses}
        frame = self._frame(self._labels() | columns)
        return frame[frame.method != baseline].reset_index(drop=True)

    def transition(self, success: float = 0.5) -> pd.DataFrame:
        """Find the sample size at which each method reaches a success rate in each scenario.

        Parameters
        ----------
        success : float, default 0.5
            The rate to reach.

        Returns
        -------
        DataFrame
            ``n_ps``, and the same point as ``n``, interpolated on the increasing fit to the curve;
            NaN if the sizes studied do not bracket it. ``ci_low`` and ``ci_high`` are where the
            Wilson bounds cross, in n_ps: 0 or infinite if they do not.
        """
        success = check_number(success, "success", 0, 1)
        records = []
        for labels, curve in self.table.groupby(_CURVE, sort=False):
            unit = self.scenarios[curve.scenario.iloc[0]].unit
            n, low, high = (
                crossing(curve.n.to_numpy(), curve[column].to_numpy(), success)
                for column in ("success", "ci_high", "ci_low")
            )
            n = n if 0 < n < np.inf else np.nan
            records.append((*labels, n, n / unit, low / unit, high / unit))
        return pd.DataFrame(records, columns=[*_CURVE, "n", "n_ps", "ci_low", "ci_high"])

    def plot(self, kind: str | None = None, metric: str = "success", ax: Any = None) -> "Figure":
        """Plot a metric against the sample size.

        Several methods get a panel per scenario. A single method gets a panel per model, with a
        series for each p. Oracles are labelled as such, and dashed or hatched beside other methods.

        Parameters
        ----------
        kind : {"curves", "bars"}, optional
            Phase-transition curves, or grouped bars, which are the default if each scenario has
            one sample size. Success is drawn with its intervals.
        metric : str, default "success"
            Or "true_positives", "false_positives", "fdr", "direction_error" or "seconds".
        ax : Axes or list of Axes, optional
            Where to draw, one per panel.

        Returns
        -------
        matplotlib.figure.Figure
        """
        if kind is None:
            kind = "curves" if self.table.groupby("scenario").n.nunique().max() > 1 else "bars"
        return plot_table(self.table, kind, metric, ax)

    def _labels(self) -> dict[str, Any]:
        names, positions, n, n_ps, sampler = map(list, zip(*self._cells, strict=True))
        models = [(s.name, s.design.name, s.noise.name, s.p, s.s) for s in self.scenarios]
        described = map(list, zip(*(models[i] for i in positions), strict=True))
        oracle = [isinstance(self.methods[name], Oracle) for name in names]
        labels = dict(zip(_CURVE, [names, oracle, positions, *described], strict=True))
        return labels | {"n": n, "n_ps": n_ps, "sampler": sampler}

    def _frame(self, columns: dict[str, Any]) -> pd.DataFrame:
        frame = pd.DataFrame(columns)
        frame.attrs = {"seed": self.seed, "versions": self.versions}
        return frame

    def _seeds(self, cell: Cell) -> Any:
        scenario, n = self.scenarios[cell.scenario], cell.n
        if cell.sampler == "full":
            return [data_seed(self.seed, scenario, n, i) for i in range(self._replicates)]
        spans = split(scenario, n, cell.sampler, self._replicates)
        seeds: Array = np.array([stream_seed(self.seed, scenario, n, span.start) for span in spans])
        return seeds.repeat([len(span) for span in spans])

    def _brief(self) -> pd.DataFrame:
        """Return the main columns, with any others that are needed to tell the scenarios apart."""
        table, model = self.table, ["link", "design", "p"]
        for column in ("s", "noise", "scenario"):
            if table.groupby(model)[column].nunique().max() > 1:
                model.append(column)
        shown = ["method", "oracle", *model, "n", "n_ps", "success", "ci_low", "ci_high"]
        return table[shown + ["failures"] * any(self._errors)].round(3)
