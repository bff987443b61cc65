"""CLIME and the estimate of Σ^(-1/2), which the published figures are too coarse to check."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.linalg import sqrtm
from scipy.optimize import linprog

import simsupport as ss

from ...estimators.sir.slicing import slice_scores
from ...precision.whitening import known_whitener, sample_whitener
from ...table import Array
from ...table.columns import Columns
from .checks import Check, bounded, equal, positive
from .claim import Run, claim
from .trials import Uneven, draws


def smaller(W: Array) -> Array:
    """Keep, of entries (i, j) and (j, i), the one nearer to zero."""
    return np.where(abs(W) <= abs(W.T), W, W.T)


def by_linear_programs(A: Array, tau: float) -> Array:
    """Minimise each column's l1 norm subject to |AW − I| ≤ τ, with SciPy's solver."""
    p, rows = len(A), np.block([[A, -A], [-A, A]])
    columns = [linprog(np.ones(2 * p), rows, tau + np.r_[e, -e]).x for e in np.eye(p)]
    return np.transpose([x[:p] - x[p:] for x in columns])


@claim(
    "clime",
    "Section 4",
    "identity",
    title="Our CLIME solves its linear programs",
    statement="Each column of CLIME's $W$ has the least $ℓ_1$ norm that keeps every entry of "
    "$AW - I$ within $τ$. Of two mirrored entries, the smaller is then kept.",
    setup="A sample covariance with strong correlations and unequal variances, at three values of "
    "$τ$, against SciPy's linear programming.",
    control="Mirrored entries are averaged.",
    change={"symmetrise": lambda W: (W + W.T) / 2},
    ours=True,
)
def clime(run: Run, symmetrise: Callable[[Array], Array] = smaller) -> Check:
    """Compare CLIME with a general solver."""
    X = ss.Scenario(10, design=Uneven(0.8)).sample(40, run.seed())[0] * np.geomspace(0.3, 4, 10)
    A, levels, pairs = np.cov(X.T), [0.1, 0.3, 0.02], {}
    for tau, along_path in zip(levels, ss.clime_path(A, levels), strict=True):
        solved = by_linear_programs(A, tau)
        pairs[f"columns, {tau}"] = ss.clime(A, tau, symmetrize=False), solved
        pairs[f"symmetric, {tau}"] = along_path, symmetrise(solved)
    return equal(pairs)


@claim(
    "inverse-root",
    "Section 4",
    "identity",
    title="Our whitener is CLIME applied to a square root",
    statement="The estimate of $Σ^{-1/2}$ in our SSIR is CLIME applied to the square root of the "
    r"sample correlations, with $τ = \sqrt{\log(p)/n}$.",
    setup="That estimate, and both readings of the paper's sentence that the library offers, "
    "against SciPy's square root and linear programming. Given the true $Σ$, the whitener must be "
    "exact.",
    control="SciPy's side leaves out the square root.",
    change={"root": np.asarray},
    ours=True,
)
def inverse_root(run: Run, root: Callable[[Array], Array] = sqrtm) -> Check:
    """Compare the whitener with a general solver."""
    n, p = 400, 8
    scenario = ss.Scenario(p, design=Uneven(0.6))
    X, sigma = scenario.sample(n, run.seed())[0], scenario.covariance()
    known = known_whitener(Columns(X), sigma).matrix / X.std(axis=0)
    R, tau = np.corrcoef(X.T), np.sqrt(np.log(p) / n)
    of_root, precision = (smaller(by_linear_programs(A, tau)) for A in (root(R), R))
    return equal(
        {
            "in SSIR": (sample_whitener(Columns(X)).matrix, of_root),
            "CLIME of root": (ss.inverse_root(R, tau), of_root),
            "root of CLIME": (ss.inverse_root(R, tau, "root_of_clime"), root(precision)),
            "known Σ": (known @ sigma @ known.T, np.eye(p)),
        }
    )


@claim(
    "inverse-root-rate",
    "Section 4",
    "rate",
    title="The whitener converges to the right matrix",
    statement=r"Every entry of that estimate is within $O(\sqrt{\log(p)/n})$ of $Σ^{-1/2}$.",
    setup="A Toeplitz design with $ρ = 0.8$ and $p = 20$, as $n$ grows.",
    control="CLIME is applied to the correlations and not to their root.",
    change={"estimate": ss.clime},
    ours=True,
)
def inverse_root_rate(run: Run, estimate: Any = ss.inverse_root) -> Check:
    """Follow the largest error over its rate as n grows."""
    scenario, sizes, ratios = ss.Scenario(20, design=ss.Toeplitz(0.8)), (400, 1600, 6400), []
    truth = np.linalg.inv(sqrtm(scenario.covariance()))
    for n in sizes:
        tau = np.sqrt(np.log(20) / n)
        found = [estimate(np.corrcoef(X.T), tau) for X, _ in draws(run, scenario, n, 30)]
        ratios.append(abs(np.array(found) - truth).max(axis=(1, 2)) / tau)
    return bounded(sizes, ratios, "n")


@claim(
    "whitening",
    "Section 4",
    "conjecture",
    title="Whitening helps where the design hides the signal",
    statement="If $β_0$ lies along directions in which $X$ varies little, whitening by CLIME "
    "brings the slice scores closer to the index.",
    setup="Model (14) with alternating signs under a Toeplitz design with $ρ = 0.9$ and $p = 30$; "
    "the gain in the correlation of the scores with $Z$, less 0.02.",
    control="The design is the identity.",
    change={"rho": 0.0},
    ours=True,
)
def whitening(run: Run, rho: float = 0.9) -> Check:
    """Compare the scores of SSIR with those of the same method without CLIME."""
    scenario, sizes = (
        ss.Scenario(30, design=ss.Toeplitz(rho), beta=[1, -1] * 3 + [0] * 24),
        [200, 400],
    )

    def gain(X: Array, y: Array) -> float:
        columns = Columns(X)
        scores = [slice_scores(columns, y, each) for each in (sample_whitener(columns), None)]
        whitened, plain = np.corrcoef(X @ scenario.beta, scores)[0, 1:]
        return whitened - plain - 0.02

    gains = [[gain(X, y) for X, y in draws(run, scenario, n, 150)] for n in sizes]
    return positive(sizes, gains, "n", "gain in correlation")
