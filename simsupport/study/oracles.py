"""Methods tuned with knowledge of the truth, scored as the paper scores them."""

import inspect
from dataclasses import dataclass, field, fields, replace
from typing import Any

from ..estimators.transforms import apply_transform, takes_predictors
from ..models.constants import TRANSFORMS, population_transform
from ..models.scenario import Scenario
from ..paths.interval import solve_interval
from ..precision.whitening import Whitener
from ..table import Array, check_choice
from ..table.columns import Columns


@dataclass(frozen=True)
class Oracle:
    """A path method that succeeds when some λ gives the true signed support.

    Start from `oracle_lasso` or `oracle_ssir`, vary it with `using`, and pass it to `compare`.
    The LASSO is that of the paper's (1.2), so columns are not standardised.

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

    def __post_init__(self) -> None:
        check_choice(self.penalty, "penalty", ("lasso", "scad", "mcp"))
        if isinstance(self.transform, type):
            raise ValueError(f"transform must be an instance: write {self.transform.__name__}().")
        if self.transform is not None and not callable(self.transform):
            check_choice(self.transform, "A transform that is not a function", TRANSFORMS)
        if self.options:
            known = {name for f in _path_functions() for name in inspect.signature(f).parameters}
            if unknown := set(self.options) - (known - {"X", "y", "fit_intercept"}):
                raise ValueError(f"{min(unknown)!r} is not an option of an oracle or of its path.")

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
    def reducible(self) -> bool:
        """Whether the reduced sampler can stand in for X."""
        return self.exact and not self.sliced and not _reads_x(self.transform)

    def resolve(self, scenario: Scenario) -> "Oracle":
        """Return this oracle with whatever depends on the scenario filled in."""
        transform, intercept = self.transform, self.intercept
        if isinstance(transform, str):
            transform = population_transform(scenario, transform)
        if intercept is None:
            logistic = self.options.get("family") == "binomial"
            intercept = self.sliced or logistic or scenario.design.mean != 0
        return replace(self, transform=transform, intercept=intercept)

    def rules(self, scenario: Scenario) -> dict[str, bool]:
        """Return the interval's settings for a resolved oracle.

        The global sign belongs to c0, which a transform or slicing may reverse and which may be
        zero. In those cases both orientations count.
        """
        free = self.sliced or self.transform is not None or not scenario.oriented
        return {"intercept": bool(self.intercept), "either_sign": free}

    def succeeds(self, scenario: Scenario, X: Array, y: Array, whitener: Whitener | None) -> bool:
        """Score a resolved oracle on full data."""
        y = apply_transform(self.transform, X, y)
        if self.sliced:
            from ..estimators.sir.slicing import slice_scores  # brings in scikit-learn

            columns = Columns(X)
            X, y = columns.take(columns.index), slice_scores(columns, y, whitener)
        signs, rules = scenario.signs, self.rules(scenario)
        if self.exact:
            return solve_interval(X, y, signs, **rules) is not None
        lasso_path, concave_path = _path_functions()
        options = {"standardize": False, "fit_intercept": rules["intercept"]} | self.options
        if self.penalty == "lasso":
            path = lasso_path(X, y, **options)
        else:
            path = concave_path(X, y, penalty=self.penalty, **options)
        return bool(path.contains(signs) or (rules["either_sign"] and path.contains(-signs)))


def _reads_x(transform: Any) -> bool:
    return callable(transform) and takes_predictors(transform)


def _path_functions() -> tuple[Any, Any]:
    from ..paths.concave import concave_path
    from ..paths.lasso import lasso_path

    return lasso_path, concave_path


oracle_lasso = Oracle()
"""The paper's LASSO experiment: does any λ give the true signed support?"""

oracle_ssir = Oracle(sliced=True)
"""The same question for sparse SIR, with CLIME estimated afresh from every X."""
