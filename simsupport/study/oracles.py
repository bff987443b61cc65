"""Methods tuned with knowledge of the truth, scored as the paper scores them."""

import inspect
import time
from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from ..estimators.transforms import apply_transform, takes_predictors
from ..models.constants import TRANSFORMS, population_transform
from ..models.randomness import borrowed, generator
from ..models.reduced import Batch, ReducedSampler
from ..models.scenario import Draw, Scenario
from ..paths.interval import solve_interval
from ..precision import whitening
from ..precision.clime import require_clime_memory
from ..table import Array, check_choice
from ..table.columns import Columns
from .methods import Attempt, Method


@dataclass(frozen=True)
class Oracle(Method):
    """A path method that succeeds when some λ gives the true signed support.

    Start from `oracle_lasso` or `oracle_ssir`, vary it with `using`, and pass it to `compare`.
    The LASSO is that of the paper's (1.2), so columns are not standardised. It makes no single
    selection, so it has only success and seconds; ``oracle(lasso_path)`` has every metric.

    Attributes
    ----------
    sliced : bool
        Solve the LASSO of `SparseSIR` instead: its pseudo-response, on standardised columns.
    transform : function of y, outcome transform, or {"best", "ecdf", "normal_scores"}
        Apply this to y first. A name means the scenario's `population_transform`.
    intercept : bool or None
        None fits one only for sliced responses, logistic loss and designs with a non-zero mean.
    grid : bool
        Search the grid of a full `lasso_path`, not the exact interval of all λ.
    penalty : {"lasso", "scad", "mcp"}
        The last two search the grid of a `concave_path`.
    options : dict
        Arguments of the path function. Any of them implies a grid.
    whiten : bool
        With ``sliced``, False leaves out CLIME, which gives the LASSO of `LassoSIR`.

    Examples
    --------
    >>> ranks = oracle_lasso.using(transform=CenteredECDF())
    >>> glmnet = oracle_lasso.using(thresh=1e-7)
    >>> logistic = oracle_lasso.using(family="binomial")
    >>> scad = oracle_lasso.using(penalty="scad")
    """

    sliced: bool = False
    transform: Any = None
    intercept: bool | None = None
    grid: bool = False
    penalty: str = "lasso"
    options: dict[str, Any] = field(default_factory=dict, hash=False)
    whiten: bool = True

    def __post_init__(self) -> None:
        check_choice(self.penalty, "penalty", ("lasso", "scad", "mcp"))
        if isinstance(self.transform, type):
            raise ValueError(f"transform must be an instance: write {self.transform.__name__}().")
        if self.transform is not None and not callable(self.transform):
            check_choice(self.transform, "A transform that is not a function", TRANSFORMS)
        if self.options:
            functions = _path_functions()[: 1 + (self.penalty != "lasso")]
            known = {name for f in functions for name in inspect.signature(f).parameters}
            if unknown := set(self.options) - (known - {"X", "y", "fit_intercept"}):
                raise ValueError(
                    f"{min(unknown)!r} is not an option of an oracle or of its path, "
                    f"with penalty={self.penalty!r}."
                )

    def __repr__(self) -> str:
        own = {f.name: f.default for f in fields(self) if f.name not in ("sliced", "options")}
        changed = {k: v for k, v in vars(self).items() if k in own and v != own[k]} | self.options
        changes = ", ".join(f"{name}={value!r}" for name, value in changed.items())
        base = "oracle_ssir" if self.sliced else "oracle_lasso"
        return f"{base}.using({changes})" if changes else base

    def using(self, **changes: Any) -> "Oracle":
        """Return a variant.

        Parameters
        ----------
        **changes
            Any of the attributes, and any arguments of `lasso_path` or `concave_path`.
        """
        own = {name: changes.pop(name) for name in vars(self) if name in changes}
        own["options"] = own.get("options", self.options) | changes
        return replace(self, **own)

    @property
    def exact(self) -> bool:
        """Whether every λ is searched, through the recovery interval."""
        return not (self.grid or self.options or self.penalty != "lasso")

    @property
    def random(self) -> bool:
        """Whether it may draw from a generator, which only a transform can."""
        return self.transform is not None

    @property
    def reducible(self) -> bool:
        """Whether the reduced sampler can stand in for X."""
        return self.exact and not self.sliced and _is_function_of_y(self.transform)

    def resolve(self, scenario: Scenario) -> "Oracle":
        """Fill in whatever depends on the scenario, and refuse what would fail in every fit."""
        transform, intercept = self.transform, self.intercept
        if isinstance(transform, str):
            transform = population_transform(scenario, transform)
        if intercept is None:
            linear = self.options.get("family", "gaussian") == "gaussian"
            intercept = self.sliced or not linear or bool(np.any(scenario.design.mean))
        if self.sliced and self.whiten:
            require_clime_memory(scenario.p, 4)
        if single := {name: value for name, value in self.options.items() if np.isscalar(value)}:
            toy = replace(self, options=single, intercept=intercept)
            y = np.arange(40.0) % 2
            toy._path(generator(0).normal(np.outer(y, [1, -1])), y)
        return replace(self, transform=transform, intercept=intercept)

    def attempt(self, draw: Draw, shared: dict[str, Any]) -> Attempt:
        """Score a resolved oracle on full data. Its time includes the whitener that it shares."""
        X, signs, start = draw.X, draw.signs, time.perf_counter()
        y = apply_transform(self.transform, X, draw.y)
        if self.sliced:
            from ..estimators.sir.slicing import slice_scores  # brings in scikit-learn

            def share(name: str, build: Callable[[], Any]) -> Any:
                nonlocal start
                if name in shared:
                    start -= shared[name][1]
                else:
                    begun = time.perf_counter()
                    shared[name] = build(), time.perf_counter() - begun
                return shared[name][0]

            columns = share("columns", lambda: Columns(draw.X))
            X, whitener = share("standardised", lambda: columns.take(columns.index)), None
            if self.whiten:
                whitener = share("whitener", lambda: whitening.sample_whitener(columns))
            y = slice_scores(columns, y, whitener)
        if self.exact:
            found = solve_interval(X, y, signs, intercept=bool(self.intercept), either_sign=True)
            success = found is not None
        else:
            path = self._path(X, y)
            success = bool(path.contains(signs) or path.contains(-signs))
        return Attempt({"success": success, "seconds": time.perf_counter() - start}, y)

    def intervals(
        self, sampler: ReducedSampler, batch: Batch, rows: Array
    ) -> tuple[Array, dict[int, Exception]]:
        """Return the recovery interval of some rows of a batch, and the errors of any of them."""
        y, errors = batch.y, {}
        if self.transform is not None:
            y = np.zeros_like(y)
            for row in rows.tolist():
                try:
                    y[row] = apply_transform(self.transform, None, batch.y[row])
                except Exception as error:
                    errors[row] = error
        found = sampler.intervals(batch, y, intercept=bool(self.intercept), either_sign=True)
        return found[rows], errors

    def _path(self, X: Array, y: Array) -> Any:
        lasso_path, concave_path = _path_functions()
        options = {"standardize": False, "fit_intercept": bool(self.intercept)} | self.options
        if self.penalty == "lasso":
            return lasso_path(X, y, **options)
        return concave_path(X, y, penalty=self.penalty, **options)


def _is_function_of_y(transform: Any) -> bool:
    """Tell whether a transform neither reads X nor, on two tries, draws random numbers."""
    if not callable(transform):
        return True
    if takes_predictors(transform):
        return False
    y = np.linspace(0.1, 0.9, 64)
    with borrowed(), np.errstate(all="ignore"):
        try:
            first, again = (apply_transform(transform, None, y) for _ in range(2))
        except Exception:  # full data is right for any transform
            return False
    return np.array_equal(first, again)


def _path_functions() -> tuple[Any, Any]:
    from ..paths.concave import concave_path
    from ..paths.lasso import lasso_path

    return lasso_path, concave_path


oracle_lasso = Oracle()
"""The paper's LASSO experiment: does any λ give the true signed support?"""

oracle_ssir = Oracle(sliced=True)
"""The same question for sparse SIR, with CLIME estimated afresh from every X."""
