"""A whole path by the Fortran, set up so that it iterates exactly as R's glmnet does."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from ...table import Array, Matrix, require_memory
from ...table.columns import Columns
from ..fits import Fits
from ..grid import Grid
from ..problem import Problem
from . import fortran

_MAX_PASSES = 100_000  # over the whole path, as in R
_MODEST = 10**8  # cells
_FEATHER = 2.0**-30


def run(problem: Problem, grid: Array | Grid, thresh: float) -> tuple[Fits, bool]:
    """Return what the Fortran solved at this threshold, and whether it converged throughout."""
    family, net = problem.family, problem.net
    if problem.lambda_max > 1e30 * family.ridge_unit:  # it starts at 1e36, and calls that infinite
        raise ValueError("X or y is on too large a scale for the Fortran; use the default solver.")
    part = problem.columns.subset(np.flatnonzero(problem.included & (problem.columns.sd > 0)))
    units, factors = net.units(problem.columns)[part.index], net.factors[part.index]
    if not factors.any():
        raise ValueError("Every column is constant or unpenalised, so the Fortran has no path.")
    Z, data = _data(problem, part, units)
    (n, p), width = Z.shape, family.width
    own = isinstance(grid, Grid)
    length = grid.length if isinstance(grid, Grid) else len(grid)
    require_memory(8 * p * width * length, f"A path of {length:,} lambdas on {p:,} columns")
    if sp.issparse(Z) and Z.nnz >= 2**31 - 1:
        raise ValueError("glmnet's Fortran takes at most 2**31 - 2 stored entries.")

    # At exactly 0 the grouped routine takes a root twice, and so misplaces its grid.
    l1_ratio = max(net.l1_ratio, 1e-20 * net.grouped)
    mean_factor = factors.mean()  # the Fortran rescales the factors to a mean of one
    limits = np.array([net.lower, net.upper])[:, part.index] * part.scale * units
    given: dict[str, Any] = {
        "parm": l1_ratio,
        "vp": factors,
        "cl": np.asfortranarray(limits),
    }
    given |= {"no": n, "ni": p, "nx": p, "nc": width, "nlam": length, "thr": float(thresh)}
    given |= {"jd": 0, "isd": 0, "jsd": 0, "kopt": 2 * net.grouped, "maxit": _MAX_PASSES}
    given |= {"ka": 1 if problem.columns.p < 500 else 2}  # R's choice of covariance updates
    if isinstance(grid, Grid):
        given |= {"flmin": float(grid.ratio), "ulam": np.zeros(length), "ne": grid.max_df}
    else:
        given |= {"flmin": 1.0, "ulam": grid * mean_factor, "ne": p}
    if sp.issparse(Z):
        given |= {
            "x": Z.data,
            "ix": (Z.indptr + 1).astype(np.int32),
            "jx": (Z.indices + 1).astype(np.int32),
        }
    else:
        given["x"] = Z
    out = {"ca": np.zeros((length, width, p)), "a0": np.zeros((length, width))}
    out |= {name: np.zeros(length) for name in ("dev0", "dev", "alm")}
    sizes = {"lmu": 1, "nlp": 1, "jerr": 1, "ia": p, "nin": length}
    out |= {name: np.zeros(size, np.int32) for name, size in sizes.items()}
    fortran.call(str(family.routines[sp.issparse(Z)]), given | data | out, net.may_stall)
    if (error := int(out["jerr"][0])) > 0:
        raise _refusal(error)

    solved = int(out["lmu"][0])
    counts = out["nin"][:solved]
    entered = out["ia"][: counts.max(initial=0)] - 1
    order = np.argsort(entered)
    beta = np.where(order < counts[:, None, None], out["ca"][:solved, :, order], 0.0)
    beta /= units[entered[order]]
    beta[np.abs(beta) <= 1e-13 * (family.scale if family.quadratic else 1)] = 0
    intercept = np.zeros((solved, width))
    if family.intercept and not family.quadratic:
        intercept = out["a0"][:solved] + beta @ part.uncentred_means()[
            entered[order]
        ] * sp.issparse(Z)
    lambdas = grid[:solved] if not isinstance(grid, Grid) else out["alm"][:solved] / mean_factor
    if own and solved:  # the first point is solved at a huge lambda, then relabelled
        lambdas[0] = lambdas[1] ** 2 / lambdas[2] if solved > 2 else problem.lambda_max
    fits = Fits(lambdas, part.index[entered[order]], beta, intercept, out["dev"][:solved])
    return Fits.join([fits]), not -10000 < error < 0


def _data(problem: Problem, part: Columns, units: Array) -> tuple[Matrix, dict[str, Any]]:
    """Return a copy of the design on the scale that R penalises, and the outcome's arguments."""
    family, data = problem.family, problem.family.fortran_outcome()
    Z: Matrix
    intercept, spare = family.intercept, int(family.quadratic)
    if spare and part.n > 1.5 * part.p and (not part.sparse or part.X.nnz > part.p**2):
        Z, y = _root(problem, part)
        data, intercept = {"y": y, "w": np.full(len(y), 1 / len(y))}, False
    else:
        dense = not part.sparse or _needs_dense(problem, part)
        rows = np.flatnonzero(family.weights)
        Z, data = part.export(rows, spare, dense), {name: a[rows] for name, a in data.items()}
        intercept &= not (spare and dense)  # a dense Z and y are centred already
    if spare:
        # Without an intercept the Fortran still scales y by its centred deviation, and R by its
        # root mean square. They agree once a spare row of zeros has nearly all of the weight.
        lift = 1.0 if intercept else 1 / _FEATHER
        y = np.vstack([data["y"] * lift, np.zeros(family.width)])
        data, units = {"y": y, "w": np.append(data["w"] / lift**2, 1 - 1 / lift**2)}, units / lift
    if sp.issparse(Z):
        Z.data /= np.repeat(units, np.diff(Z.indptr))
    else:
        Z /= units
    return Z, {name: np.array(a, order="F") for name, a in data.items()} | {"intr": int(intercept)}


def _needs_dense(problem: Problem, part: Columns) -> bool:
    """Return whether a sparse design must be made dense.

    There is no sparse routine for Cox's model. Those for several classes iterate as R does only
    without groups and unpenalised columns, so the dense one stands in while the copy is modest.
    """
    family = problem.family
    if family.several and family.classifies and part.n * part.p <= _MODEST:
        return problem.net.grouped or not problem.penalised[part.index].all()
    return family.routines[1] is None


def _root(problem: Problem, part: Columns) -> tuple[Array, Array]:
    """Return a few rows (Z, y) with the cross products of a tall problem, and so the same path."""
    family, p = problem.family, part.p
    y, cross = family.y / family.scale, problem.correlation[:, part.index] / family.scale
    joint = np.block([[part.whole_gram(), cross.T], [cross, y * family.weights @ y.T]])
    joint *= len(joint)
    root = np.zeros((len(joint), len(joint) + 1))  # with the spare row
    try:
        root[:, :-1] = np.linalg.cholesky(joint.T)
    except np.linalg.LinAlgError:  # collinear columns, or a perfect fit
        values, vectors = np.linalg.eigh(joint)
        root[:, :-1] = vectors * np.sqrt(np.maximum(values, 0))
    return root[:p].T, root[p:, :-1].T * family.scale


def _refusal(code: int) -> Exception:
    if code < 7777:
        return MemoryError("glmnet's Fortran could not allocate its work space.")
    cause = f"error code {code}"
    if 8000 < code < 10000:
        cause = "a class of y has almost no weight, in the data or in a fold"
    elif code == 30000:
        cause = "the only events are among the last two times"
    return ValueError(f"glmnet's Fortran refused the problem: {cause}. Use the default solver.")
