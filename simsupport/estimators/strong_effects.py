"""Effects that are beyond doubt in a least-squares fit, and the columns that could stand in."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import betaln, stdtrit

from ..paths.exact.homotopy import stretches
from ..table import Array
from ..table.columns import Columns

_PATIENCE = 50  # sizes searched past twice the best: many equal effects pay off only together
_GREEDY = 8  # steps, enough to bring in effects that pay only in pairs or threes
_ODDS = 100  # against a stand-in; the likelihood of the true column is seldom further behind
_OWN = 1e-9  # of its variance; a column with less to itself is collinear with the model
_EXACT = 1e-12  # of the variance of y; a smaller residual is rounding


class Strong(NamedTuple):
    """A least-squares model, its columns that are beyond doubt, and the stand-ins of each."""

    model: Array
    columns: Array
    stand_ins: list[Array]  # each holds the strong column too


NOTHING = Strong(np.arange(0), np.arange(0), [])


def strong_effects(columns: Columns, y: Array, distinct: Array) -> Strong:
    """Return the columns that pass Bonferroni's test at 5% in the model of best extended BIC.

    Among close columns the LASSO often takes a proxy, or misses two effects that hide each other.
    So columns are added, dropped and swapped while that helps, from three starts: no column, a few
    greedy steps, and the LASSO's best support. ``distinct`` masks the columns that may take part.
    """
    search = _Search(columns, y, distinct)
    starts = ([], search.greedy(), search.best_on_path()) if search.total > 0 else ()
    model = min(map(search.improve, starts), key=search.criterion, default=None)
    if not model:
        return NOTHING
    level = 0.025 / search.p
    sure = np.abs(t_statistics(columns, y, model)) > -stdtrit(search.n - len(model) - 1, level)
    behind = search.n / 2 * np.log(search.neighbours(model)[2][sure] / search.left(model))
    stand_ins = [np.flatnonzero(row < np.log(_ODDS)) for row in behind]
    return Strong(np.array(model), np.array(model)[sure], stand_ins)


def t_statistics(columns: Columns, y: Array, model: Array | list[int]) -> Array:
    """Return the t statistics of a least-squares fit on some columns; 0 for a constant one."""
    w, Z = columns.weights, columns.subset(np.asarray(model))
    y, inverse = y - w @ y, np.linalg.pinv(Z.gram(np.arange(Z.p)), 1e-13, hermitian=True)
    beta = inverse @ Z.correlate(y)
    left = max(w @ (y - Z.combine(beta)) ** 2, _EXACT * w @ y**2)
    variance = inverse.diagonal() * left / max(1 / (w @ w) - Z.p - 1, _EXACT)
    return np.divide(beta, np.sqrt(variance), out=np.zeros(Z.p), where=Z.usable & (variance > 0))


class _Search:
    """Least-squares models, as sorted lists of columns, under the extended BIC.

    That is Chen and Chen's (2008) BIC, which also pays for the number of models of each size.
    """

    def __init__(self, columns: Columns, y: Array, distinct: Array) -> None:
        self.columns, self.distinct, self.y = columns, distinct, y - columns.weights @ y
        self.n, self.p = 1 / (columns.weights @ columns.weights), max(int(distinct.sum()), 1)
        self.c, self.total = columns.correlate(self.y), columns.weights @ self.y**2
        self.largest = self.n / 4 + 1e-9
        self._row = cache(lambda j: columns.correlate(columns.take(np.array([j]))[:, 0]))

    def left(self, model: list[int]) -> float:
        """Return the variance that a model leaves unexplained."""
        c = self.c[model]
        explained = c @ np.linalg.solve(self.columns.gram(np.array(model)), c) if model else 0
        return float(max(self.total - explained, _EXACT * self.total))

    def criterion(self, model: list[int]) -> float:
        """Return the extended BIC, of which less is better."""
        k = len(model)
        log_models = -np.log(self.p + 1) - betaln(self.p - k + 1, k + 1)
        return float(self.n * np.log(self.left(model)) + k * np.log(self.n) + 2 * log_models)

    def greedy(self) -> list[int]:
        """Return the columns of a few steps of forward selection, whether or not they pay."""
        model: list[int] = []
        for _ in range(min(_GREEDY, int(self.largest))):
            if np.isfinite((added := self.neighbours(model)[0]).min()):
                model = sorted([*model, int(added.argmin())])
        return model

    def best_on_path(self) -> list[int]:
        """Return the best of the LASSO's supports."""
        best: list[int] = []
        least = self.criterion(best)
        for active, _ in stretches(self.columns, self.y):
            if len(active) > min(self.largest, 2 * len(best) + _PATIENCE):
                break
            if (value := self.criterion(active)) < least:
                best, least = active, value
        return sorted(best)

    def improve(self, model: list[int]) -> list[int]:
        """Take the best single addition, removal or swap until none helps."""
        while True:
            added, dropped, swapped = self.neighbours(model)
            options, members = [], set(model)
            if len(model) + 1 <= self.largest and np.isfinite(added.min()):
                options.append(members | {int(added.argmin())})
            if model:
                i, j = divmod(int(swapped.argmin()), self.columns.p)
                options += [members - {model[dropped.argmin()]}, members - {model[i]} | {j}]
            best = min(map(sorted, options), key=self.criterion, default=model)
            if self.criterion(best) > self.criterion(model) - 1e-6:
                return model
            model = best

    def neighbours(self, model: list[int]) -> tuple[Array, Array, Array]:
        """Return the variance left with column j added, member i dropped, and both, as [i, j]."""
        rows = np.array([self._row(j) for j in model]).reshape(len(model), self.columns.p)
        inverse = np.linalg.inv(rows[:, model])
        beta, loadings, slack = inverse @ self.c[model], inverse @ rows, inverse.diagonal()
        own, shared = 1 - np.einsum("ij,ij->j", rows, loadings), self.c - beta @ rows
        left, floor = self.left(model), _EXACT * self.total

        def with_each(left: float, shared: Array, own: Array) -> Array:
            after = (left - shared**2 / own.clip(_OWN)).clip(floor)
            return np.where(self.distinct & (own > _OWN), after, np.inf)

        dropped, swapped = left + beta**2 / slack, np.empty(rows.shape)
        for i, load in enumerate(loadings):
            freed = load / slack[i]
            swapped[i] = with_each(dropped[i], shared + freed * beta[i], own + freed * load)
            swapped[i, model] = np.inf
            swapped[i, model[i]] = left
        added = with_each(left, shared, own)
        added[model] = np.inf
        return added, dropped, swapped
