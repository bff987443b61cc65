"""The steps by which CLIME reaches its answer, which a right answer does not vouch for.

When the solver's quick rule goes astray, a slower one starts again. That mends the answer, and so
hides a fault in the quick rule, or in the test of optimality that decides between the two.
"""

from typing import Any

import numpy as np

from ...precision.feasibility import raised_lambda
from ...precision.programme import Programme, scaled_programme
from ...precision.simplex import solve_columns
from ...table import Array
from .checks import Check, equal
from .claim import Run, claim
from .inverses import least_feasible


def textbook(lp: Programme, j: int, tau: float, power: int) -> tuple[Array, int]:
    """Solve one column by the dual simplex method, inverting the whole basis at every step.

    The unknowns are w and r in Aw − r = target. Returns w, and the number of its entries in the
    basis, summed over the steps and once more for the final test.
    """
    p = len(lp.A)
    M, cost = np.c_[lp.A[:, :p], -np.eye(p)], np.r_[lp.cost, np.zeros(p)]
    is_w, bound = np.arange(2 * p) < p, np.r_[np.zeros(p), tau * lp.width]
    basic, work = p + np.arange(p), 0
    side = np.zeros(2 * p)  # the sign of each w in the basis, and of each r outside it
    while True:
        inverse, x = np.linalg.inv(M[:, basic]), side * bound
        x[basic] = inverse @ (lp.width * (np.arange(p) == j) - M @ x)
        faults = np.where(is_w, -side * x, abs(x) - bound)[basic].clip(0)
        work += (size := is_w[basic].sum())
        if faults.max() < 1e-12:
            return x[:p] * lp.unit, work + size
        place = np.argmax(faults / np.linalg.norm(inverse, axis=1) ** power)
        leaving, sign = basic[place], np.sign(x[basic[place]])
        level, rate = (side * cost)[basic] @ inverse @ M, sign * inverse[place] @ M
        side[leaving] = 0
        free = np.flatnonzero(np.where(is_w, side == 0, side * rate < 0))
        entering = free[np.argmin((cost - np.sign(rate) * level)[free] / abs(rate[free]))]
        side[leaving] = 0 if is_w[leaving] else sign
        basic[place], side[entering] = entering, np.sign(rate[entering]) * is_w[entering]


@claim(
    "clime-steps",
    "Section 4",
    "identity",
    title="Our CLIME takes the steps of the textbook method",
    statement="On a well-conditioned matrix, CLIME follows the dual simplex method with the "
    "steepest-edge rule, and accepts the answer at its first test of optimality. Beforehand it "
    "scales each row and column to peak between one half and 2.",
    setup="A symmetric and an unsymmetric matrix with $p = 16$, against a version of that method "
    "that computes everything afresh at each step. Both the answer and the amount of work must "
    "agree in every column.",
    control="The plain version mends the largest fault first, whatever the length of its edge.",
    change={"power": 0},
    ours=True,
)
def clime_steps(run: Run, power: int = 1) -> Check:
    """Compare the solver's work with that of a plain implementation."""
    B = run.rng.standard_normal((32, 16))
    pairs: dict[str, Any] = {}
    for name, A in {
        "symmetric": B.T @ B,
        "unsymmetric": B[:16] * np.geomspace(0.01, 100, 16),
    }.items():
        lp = scaled_programme(A)
        found = [solve_columns(lp, np.array([0.03]), range(j, j + 1), np.inf) for j in range(16)]
        columns, work = zip(*(textbook(lp, j, 0.03, power) for j in range(16)), strict=True)
        peaks = np.r_[abs(lp.At).max(axis=1), abs(lp.A).max(axis=1)]
        pairs[f"{name}, answer"] = [each.path[0, 0] for each in found], columns
        pairs[f"{name}, work"] = [each.work for each in found], work
        pairs[f"{name}, scale"] = peaks, peaks.clip(0.5, 2)
    return equal(pairs)


@claim(
    "clime-refusal",
    "Section 4",
    "identity",
    title="Our CLIME refuses an impossible job before it has done the work",
    statement="A long job first finds the least feasible $τ$ by an iteration that solves no "
    "column. It names that $τ$ to three digits, and lets any feasible one pass.",
    setup="Fixed singular matrices with unequal rows: against SciPy's linear programming up to "
    "$p = 20$, and the simplex method up to $p = 150$. Two of rank one have closed forms.",
    control="The rival methods are given rows of one size.",
    change={"power": 0},
    ours=True,
)
def clime_refusal(run: Run, power: int = 1) -> Check:
    """Compare the quick bound on τ with the least one."""

    def by_simplex(A: Array) -> float:
        return solve_columns(scaled_programme(A), np.zeros(1), range(len(A)), np.inf).floor

    waves = np.cos(np.outer(np.arange(1, 151), np.arange(1, 151)) ** 2)
    pairs: dict[str, Any] = {"full rank": (raised_lambda(scaled_programme(waves), 0.01), 0.01)}
    for p, rank in ((12, 2), (12, 11), (20, 6), (100, 30), (100, 60), (150, 80)):
        A, rows = waves[:p, :rank] @ waves[:rank, :p], np.geomspace(1, 9, p)[:, None]
        least = (least_feasible if p <= 20 else by_simplex)(rows**power * A)
        found = [raised_lambda(scaled_programme(rows * A), k * least) for k in (0, 0.98, 1.02)]
        pairs[f"rank {rank}"] = found, [*[np.ceil(1000 * least) / 1000] * 2, 1.02 * least]
    for p in (4, 520):  # of vv', the last column needs most: 3 / (3 + 1)
        v = np.r_[np.full(p - 1, 3.0), 1.0]
        pairs[f"rank one, {p}"] = raised_lambda(scaled_programme(np.outer(v, v)), 0.1), 0.75
    return equal(pairs)
