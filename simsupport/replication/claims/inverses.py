"""CLIME and the estimate of Σ^(-1/2), which the published figures are too coarse to check."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg import hilbert, inv, invhilbert, sqrtm
from scipy.optimize import linprog

import simsupport as ss

from ...estimators.sir.slicing import slice_scores
from ...precision.clime import InfeasibleError
from ...precision.feasibility import raised_lambda
from ...precision.programme import scaled_programme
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
    falling = ss.clime_path(A, [0.3, 0.1])
    pairs["order"] = ss.clime_path(A, [0.1, 0.3])[::-1], falling
    pairs["falling"] = falling[0], ss.clime(A, 0.3)
    return equal(pairs)


def least_feasible(A: Array) -> float:
    """Return the least τ at which every column of CLIME has a solution."""
    p = len(A)
    rows, cost = np.c_[np.vstack([A, -A]), -np.ones(2 * p)], np.r_[np.zeros(p), 1]
    return max(linprog(cost, rows, np.r_[e, -e], bounds=(None, None)).fun for e in np.eye(p))


@claim(
    "clime-hard",
    "Section 4",
    "identity",
    title="Our CLIME also solves singular and unsymmetric problems",
    statement="The matrix need not be symmetric or invertible. If $τ$ is too small for a solution, "
    "CLIME names the least one that has one, rounded up to three digits.",
    setup="An unsymmetric matrix with $p = 36$, and a covariance from fewer rows than columns, "
    "against SciPy's linear programming. A change of units must only rescale the answer, and "
    "$τ = 0$ must invert the ill-conditioned Hilbert matrix.",
    control="SciPy is given the transpose.",
    change={"given": np.transpose},
    ours=True,
)
def hard_clime(run: Run, given: Callable[[Array], Array] = np.asarray) -> Check:
    """Compare CLIME with a general solver where it has to pivot most."""
    A = (run.rng.standard_normal((36, 36)) + 3 * np.eye(36)) * np.geomspace(0.1, 10, 36)
    singular, named = np.cov(run.rng.standard_normal((12, 8))), []
    for each in (singular, np.ones((4, 4)), np.diag([1.0, 2.0, 0.0])):
        try:
            ss.clime(each, 0.01)
        except InfeasibleError as error:
            named.append(error.feasible)
    units, small = np.geomspace(1e-12, 1e12, 5), A[:5, :5]
    least = np.ceil(1000 * least_feasible(singular)) / 1000
    # A long job first bounds the least τ by a quicker route, which may overshoot a little.
    early = [raised_lambda(scaled_programme(singular), tau) for tau in (0.01, 1.01 * least)]
    mirrored = np.array([[1, 0.5], [-0.5, 1]])
    return equal(
        {
            "unsymmetric": (ss.clime(A, 0.05, False), by_linear_programs(given(A), 0.05)),
            "least τ": (named, [least, 0.5, 1]),
            "early refusal": (early, [np.clip(early[0], least, 1.05 * least), 1.01 * least]),
            "singular": (ss.clime(singular, least, False), by_linear_programs(singular, least)),
            "units": (1e12 * ss.clime(1e12 * A, 0.05), ss.clime(A, 0.05)),
            "column units": (units[:, None] * ss.clime(small * units, 0, False), inv(small)),
            "Hilbert": (ss.clime(hilbert(5), 0), invhilbert(5)),
            "opposite entries": (ss.clime(mirrored, 0), 0.8 * np.eye(2)),
        }
    )


@claim(
    "clime-near-singular",
    "Section 4",
    "identity",
    title="Our CLIME is right for a nearly singular matrix",
    statement="Let $A$ have one tiny singular value $d$, with left and right vectors $u$ and $v$. "
    "Then $d$ times column $j$ of CLIME tends to $v$ times $u_j$, with $u_j$ first shrunk towards "
    "zero by $τ‖u‖_1$.",
    setup="Random matrices with $p = 12$ and $d = 10^{-9}$, at which the solver must change to "
    "its slower and more careful rule; agreement to four digits.",
    control="The shrinkage is $τ$.",
    change={"order": 2},
    ours=True,
)
def near_singular(run: Run, order: int = 1) -> Check:
    """Compare CLIME with its limit as a singular value vanishes."""
    pairs = {}
    for number in range(6):
        U, values, V = np.linalg.svd(run.rng.standard_normal((12, 12)))
        values[-1], u, tau = 1e-9, U[:, -1], 0.01 * (1 + number)
        shrunk = np.sign(u) * np.maximum(abs(u) - tau * np.linalg.norm(u, order), 0)
        found = 1e-9 * ss.clime(U * values @ V, tau, symmetrize=False)
        pairs[f"{tau:.2f}"] = found, np.outer(V[-1], shrunk)
    return equal(pairs, "τ", tolerance=1e-4)


@claim(
    "inverse-root",
    "Section 4",
    "identity",
    title="Our whitener is CLIME applied to a square root",
    statement="The estimate of $Σ^{-1/2}$ in our SSIR is CLIME applied to the square root of the "
    r"sample correlations, with $τ = \sqrt{\log(p)/n}$.",
    setup="That estimate, and both readings of the paper's sentence that the library offers, "
    "against SciPy's square root and linear programming. Given the true $Σ$, the whitener must be "
    "exact. With five rows, $τ$ is capped at one half; with collinear columns it is raised until "
    "there is a solution.",
    control="SciPy's side leaves out the square root.",
    change={"root": np.asarray},
    ours=True,
)
def inverse_root(run: Run, root: Callable[[Array], Array] = sqrtm) -> Check:
    """Compare the whitener with a general solver."""
    n, p = 400, 8
    scenario = ss.Scenario(p, design=Uneven(0.6))
    X, sigma = scenario.sample(n, run.seed())[0], scenario.covariance()
    sd = np.sqrt(sigma.diagonal())
    known = known_whitener(Columns(X), sigma).matrix * sd / X.std(axis=0)
    R, tau = np.corrcoef(X.T), np.sqrt(np.log(p) / n)
    of_root, precision = (smaller(by_linear_programs(A, tau)) for A in (root(R), R))
    wide = run.rng.standard_normal((5, 12))
    centred = (wide - wide.mean(axis=0)) / wide.std(axis=0)
    _, values, vectors = np.linalg.svd(centred / np.sqrt(5), full_matrices=False)
    singular_root, few = vectors.T * values @ vectors, sample_whitener(Columns(wide))
    collinear = np.c_[X[:, :4], X[:, 0] + X[:, 1] / 2]
    raised = 0.05 + 0.95 * np.ceil(1000 * least_feasible(np.corrcoef(collinear.T))) / 1000
    return equal(
        {
            "collinear": (sample_whitener(Columns(collinear)).tau, raised),
            "few rows": (few.matrix, smaller(by_linear_programs(singular_root, 0.5))),
            "in SSIR": (sample_whitener(Columns(X)).matrix, of_root),
            "CLIME of root": (
                [k * ss.inverse_root(k**2 * R, tau) for k in (1e-20, 1, 1e20)],
                of_root,
            ),
            "root of CLIME": (ss.inverse_root(R, tau, "root_of_clime"), root(precision)),
            "known Σ": (known, inv(sqrtm(sigma / np.outer(sd, sd)))),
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
    "the gain in the correlation of the scores with $Z$, which must exceed 0.02.",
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
        return whitened - plain

    gains = [[gain(X, y) for X, y in draws(run, scenario, n, 150)] for n in sizes]
    check = positive(sizes, gains, "n", "gain in correlation")
    return replace(check, limit=check.limit + 0.02)
