"""Our own instruments, each against a slower route that shares no code with it.

None of this is claimed by the paper. A fault here would make every other check unreliable.
"""

from itertools import product

import numpy as np
from scipy import stats
from scipy.linalg import sqrtm

import simsupport as ss

from ... import theory
from ...estimators.screening import screen
from ...table.columns import Columns
from .checks import Check, equal, exact
from .claim import Run, claim
from .trials import Uneven, draws


@claim(
    "design-constants",
    "Section 2.3",
    "identity",
    title="The constants of the design are computed correctly",
    statement=r"$κ$, $D_{\max}$, $λ_{\min}$, $λ_{\max}$, $‖Σ_{SS}^{-1/2}‖_{∞,∞}$ and $ρ_∞$ are as "
    "the paper defines them.",
    setup="Random covariances with unequal variances and a scattered support. Each norm is found "
    "as a maximum over all vectors of signs, and the conditional variances from $Σ^{-1}$.",
    control="The library is given the correlations in place of $Σ$.",
    change={"power": 0.5},
    ours=True,
)
def design_constants(run: Run, power: float = 0.0) -> Check:
    """Compare each constant with its definition."""
    signs = np.array([0, 1, -1, 0, 0, 1, 0, -1, 0])
    S, N, corners = signs != 0, signs == 0, np.array(list(product([-1, 1], repeat=4))).T
    found, defined = [], []
    for seed in run.seeds(5):
        sigma = stats.wishart.rvs(14, np.diag(np.linspace(0.5, 2, 9)) / 14, random_state=seed)
        given = sigma / np.outer(np.diag(sigma), np.diag(sigma)) ** power
        inside, slopes = sigma[S][:, S], sigma[N][:, S] @ np.linalg.inv(sigma[S][:, S])
        up, down = (abs(m @ corners).max() for m in (sqrtm(inside), np.linalg.inv(sqrtm(inside))))
        definitions = {
            "kappa": 1 - abs(slopes @ corners).max(),
            "d_max": np.linalg.inv(np.linalg.inv(sigma)[N][:, N]).diagonal().max(),
            "lambda_min": np.linalg.norm(inside, -2),
            "lambda_max": np.linalg.norm(inside, 2),
            "inverse_root_norm": down,
            "rho_inf": up * down,
            "log_nulls": np.log(N.sum()),
        }
        scenario = ss.Scenario(9, design=ss.Covariance(given), beta=signs)
        for design in (theory.design_constants(given, signs), theory.design_constants(scenario)):
            margin = theory.irrepresentable_margin(given[S][:, S], given[N][:, S], signs[S])
            found.append([*(getattr(design, name) for name in definitions), margin])
            defined.append([*definitions.values(), 1 - abs(slopes @ signs[S]).max()])
    pairs = zip(np.transpose(found), np.transpose(defined), strict=True)
    whole = theory.design_constants(sigma, np.ones(9))  # no null variable is left
    edge = {"whole support": ([whole.kappa, whole.d_max, whole.p, whole.s], [1, 0, 9, 9])}
    return equal(dict(zip([*definitions, "signed margin"], pairs, strict=True)) | edge)


@claim(
    "witness-parts",
    "Section 3.2",
    "identity",
    title="The witness says which variables break recovery",
    statement="$Δ$ is the error of least squares plus the shrinkage of the penalty. A variable "
    "breaks recovery if its $|Z_j|$ reaches 1 or its $Δ_j$ changes its sign.",
    setup="Both parts, each variable's margin and the order of the failures, against the normal "
    "equations on data sets too small for recovery.",
    control="The Gram matrix is replaced by $I$.",
    change={"power": 0},
    ours=True,
)
def witness_parts(run: Run, power: int = 1) -> Check:
    """Rebuild the witness from the normal equations."""
    scenario, n, lam, errors = ss.Scenario(12, 4, design=Uneven(0.5)), 20, 0.3, []
    target = 1.6 * scenario.beta
    for X, y in draws(run, scenario, n, 10):
        inverse = np.linalg.matrix_power(X[:, :4].T @ X[:, :4] / n, -power)
        fit, shrinkage = inverse @ (y @ X[:, :4]) / n, -lam * inverse @ np.sign(target[:4])
        z = (y - X[:, :4] @ (fit + shrinkage)) @ X[:, 4:] / (n * lam)
        margins = np.r_[(fit + shrinkage) / target[:4], 1 - abs(z)]
        found = theory.witness(X, y, target, lam)
        gaps = np.r_[
            found.shrinkage[:4] - shrinkage,
            found.error[:4] - (fit - target[:4]),
            found.margins - margins,
            found.breaking != [j for j in np.argsort(margins) if margins[j] <= 0],
        ]
        errors.append(abs(gaps).max())
    return exact(np.arange(len(errors)), errors, "data set")


@claim(
    "screen-default",
    "Algorithm 1",
    "identity",
    title="Our tuning-free screen is a set of t-tests",
    statement="By default our screen keeps, with their signs, the variables whose correlation with "
    "$Y$ is significant at level $α/p$. Asked for $k$ variables, it keeps the $k$ strongest.",
    setup="The screen against SciPy's test of a correlation; the number of signs that differ, and "
    "the error in the scores and thresholds, with that of the $F$-test that sliced outcomes get.",
    control="SciPy's tests are not corrected for their number.",
    change={"tests": 1},
    ours=True,
)
def default_screen(run: Run, tests: int = 30) -> Check:
    """Compare the screen with a test of each correlation."""
    n, errors = 60, []
    t, f = stats.t.isf(0.05 / tests / 2, n - 2), stats.f.isf(0.05 / tests, 3, n - 4)
    for X, y in draws(run, ss.Scenario(30, 4, design=Uneven(-0.3)), n, 10):
        r, p_values = stats.pearsonr(X, y[:, None])
        default, five = (
            ss.CovarianceScreen().fit(X, y),
            ss.CovarianceScreen(n_variables=5).fit(X, y),
        )
        wrong = default.signs_ != np.sign(r) * (p_values < 0.05 / tests)
        wrong |= five.signs_ != np.sign(r) * (stats.rankdata(p_values) <= 5)
        gaps = np.r_[
            default.scores_ - r,
            default.threshold_ - t / np.sqrt(n - 2 + t * t),
            five.threshold_ - np.sort(abs(r))[-6],
            screen(r**2, Columns(X), 3, 0.05, None)[1] - 3 * f / (n - 4 + 3 * f),
        ]
        errors.append(wrong.sum() + abs(gaps).max())
    for rows, columns in product((2, 3), (1, 2)):  # the fewest, beside a constant column
        table = Columns(np.c_[X[:rows, :columns], np.ones(rows)])
        cut = screen(np.zeros(columns + 1), table, 1, 0.05, None)[1]
        # From three rows a correlation is the cosine of a uniform angle; from two it says nothing.
        errors.append(cut - np.cos(np.pi / 2 * 0.05 / columns) ** 2 if rows == 3 else 1 / cut)
    return exact(np.arange(len(errors)), errors, "data set")
