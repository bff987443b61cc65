"""The exact search and the reduced sampler, against a solver and against full data."""

from functools import partial
from itertools import product

import numpy as np
from scipy import stats

import simsupport as ss

from ...models.reduced import Batch, ReducedSampler
from ...paths.interval import bounds, solve_interval, solve_support
from ..published import two_sample_z
from .checks import ALPHA, Check, centred, equal, exact, within
from .claim import Run, claim
from .trials import TOEPLITZ, Uneven, draws, study


@claim(
    "interval",
    "Section 4",
    "identity",
    title="The exact search agrees with a solver",
    statement="The LASSO has the true signed support just inside each end of our interval of $λ$, "
    "and not just outside. If the interval is empty, no point of a path has it.",
    setup="Correlated data sets of which some succeed and some fail, with and without an "
    "intercept. The signed supports that the solver meets elsewhere on the path are tried too, as "
    "are their negatives. We count the disagreements.",
    control="The solver standardises the columns.",
    change={"standardize": True},
    ours=True,
)
def interval(run: Run, standardize: bool = False) -> Check:
    """Solve the LASSO on both sides of each end of the interval."""
    errors = []
    for rho, intercept in product((0.3, 0.9), (False, True)):
        scenario = ss.Scenario(20, 4, design=Uneven(rho))
        for X, y in draws(run, scenario, 50, 10):
            path = ss.lasso_path(X, y, standardize=standardize, fit_intercept=intercept)
            search, wrong = partial(solve_interval, X, y, intercept=intercept), 0
            for signs in (scenario.signs, *np.sign(path.coef.toarray().T[[5, 15, 25]])):
                if ends := search(signs):
                    probes = np.outer(ends, [1 - 1e-7, 1 + 1e-7]).ravel()
                    found = [np.array_equal(np.sign(path.at(k).coef), signs) for k in probes]
                    wrong += found != [False, True, True, False]
                    wrong += search(-signs) is not None or search(-signs, either_sign=True) != ends
                else:
                    wrong += path.contains(signs)
            errors.append(wrong)
    return exact(np.arange(len(errors)), errors, "data set")


@claim(
    "interval-edges",
    "Section 4",
    "identity",
    title="The exact search is right in degenerate cases",
    statement="No $λ$ counts if the solution is not unique, or if it needs a coefficient that is "
    "zero. Without noise, the interval reaches down to zero.",
    setup="Orthogonal columns, for which the interval is known, in very small and large units. "
    "One of them is then copied, with either sign, inside or outside the support. The inequalities "
    "are also solved for small half-integers, where ties are common, and checked on a grid.",
    control="The copy is slightly shrunk, so that the solution is unique again.",
    change={"copy": 0.999},
    ours=True,
)
def interval_edges(run: Run, copy: float = 1.0) -> Check:
    """Compare the interval with what is known for orthogonal columns."""
    Q, pairs = np.linalg.qr(run.rng.standard_normal((16, 5)))[0] * 4, {}
    for unit, sign, column in product((1e-6, 1.0, 1e6), (1, -1), (0, 1)):
        X, clean = Q[:, :4] * unit, Q @ [3, -2, 0, 0, 0] * unit**2
        y, copied = clean + Q @ [0, 0, 1, 0, 5] * unit**2, np.c_[X, sign * copy * X[:, column]]
        cases = [
            (X, y, [1, -1, 0, 0], (1, 2)),
            (X, y, [0, 0, 0, 0], (3, np.inf)),
            (X, clean, [1, -1, 0, 0], (0, 2)),
            (X, clean, [1, -1, 1, 0], (0, 0)),
            (X, clean, [1, -1, -1, 0], (0, 0)),
            (np.c_[X, X[:, 0] - 1e-6 * unit * Q[:, 4]], y, [1, -1, 0, 0, 0], (1, 2)),
            (X[:3], y[:3], [1, -1, 1, 1], (0, 0)),
            (copied, y, [1, -1, 0, 0, 0], (0, 0)),
            (copied, y, [1, -1, 0, 0, sign * (-1) ** column], (0, 0)),
        ]
        found = [ss.recovery_interval(*case[:3]) or (0, 0) for case in cases]
        found += [(0, solve_support(copied, y, np.ones(5)) is not None)]
        known = [*(case[3] for case in cases), (0, 0)]
        pairs[f"{sign * unit:g}, {column}"] = np.arctan(np.divide(found, unit**3)), np.arctan(known)
    lambdas, inside, met = np.arange(0.03, 9, 1 / 8)[:, None], [], []
    for a, b, u, v in run.rng.integers(-4, 5, (300, 4, 1)) / 2:
        low, high = bounds(a, b, np.ones(1), u, v, False)
        inside.append((low < lambdas) & (lambdas < high))
        met.append((a - lambdas * b > 0) & (abs(u + lambdas * v) < lambdas))
    return equal(pairs | {"ties": (1.0 * np.array(inside), 1.0 * np.array(met))}, "unit")


@claim(
    "reduced-algebra",
    "Section 4",
    "identity",
    title="The reduced sampler computes the interval of the data that it stands for",
    statement="Given the few random quantities that it draws, the reduced sampler returns exactly "
    "the interval of a full data set that has them.",
    setup="We compute those quantities from full data, with and without an intercept, and compare "
    "the ends of the two intervals. The units of $Y$ must not matter, nor its sign if either "
    "counts, and the sampler must decline the models that it does not cover.",
    control="The null columns are not first regressed on the support.",
    change={"regressed": False},
    ours=True,
)
def reduced_algebra(run: Run, regressed: bool = True) -> Check:
    """Feed the sampler the factors of a real X."""
    scenario = ss.Scenario(8, design=TOEPLITZ, noise=0.3, beta=[0, 1, 0, -2, 1, 0, 1, 0])
    n, S, sigma, errors = 40, scenario.support, scenario.covariance(), []
    sampler, slopes = ReducedSampler(scenario, n), np.linalg.solve(sigma[S][:, S], sigma[S])
    basis = sampler.basis  # it must whiten the support, and make the index the first column
    errors += [abs(basis.T @ sigma[S][:, S] @ basis - np.eye(4)).max()]
    errors += [abs(basis[:, 0] - scenario.beta[S]).max()]
    others = (
        ss.Scenario(8, 4, ["sine"] * 2),
        ss.Scenario(8, 4, design=ss.Spherical()),
        ss.Scenario(8, 4, beta=ss.RandomSupport()),
    )
    errors += [sampler.applies(each, n) for each in others]
    errors += [sampler.applies(scenario, 5), not sampler.applies(ss.Scenario(8, 1), 3)]
    for (X, y), intercept in product(draws(run, scenario, n, 20), (False, True)):
        table = np.c_[X[:, S] @ basis, y]
        Q, R = np.linalg.qr(table - intercept * table.mean(axis=0))
        Q, R = Q * np.sign(np.diag(R)), R * np.sign(np.diag(R))[:, None]
        R[:, 4] *= 2  # only the direction of y's residual is drawn
        pull = Q[:, :4] @ np.linalg.solve(R[:4, :4].T, scenario.signs[S] @ basis)
        nulls = [Q[:, 4], pull / np.linalg.norm(pull)] @ (X - regressed * X[:, S] @ slopes)
        normals = np.r_[R[np.triu_indices(4, 1)], R[1:4, 4]]
        squares = np.outer([1, 0.3] if intercept else [0.7, 0.3], np.diag(R)[1:] ** 2)
        batch = Batch(*(np.array([each]) for each in (table[:, 0], y, normals, squares, nulls)))
        ends = solve_interval(X, y, scenario.signs, intercept=intercept)
        for unit in (1, -1e-9):
            found = sampler.intervals(
                batch, unit * batch.y, intercept=intercept, either_sign=unit < 0
            )
            low, high = found[0] / abs(unit)
            errors.append(abs(np.subtract(ends, (low, high))).max() if ends else low < high)
    return exact(np.arange(len(errors)), errors, "data set")


@claim(
    "reduced-draws",
    "Section 4",
    "identity",
    title="The reduced sampler draws from the right laws",
    statement="Those quantities are standard normal or $χ^2$, and the $j$th $χ^2$ has $n - j$ "
    "degrees of freedom, or one fewer with an intercept.",
    setup="A z-test for the mean and the variance of each, at $n = 8$ and $s = 3$.",
    control="Each $χ^2$ is taken to have $n$ degrees of freedom.",
    change={"lost": 0},
    ours=True,
)
def reduced_draws(run: Run, lost: int = 1) -> Check:
    """Test the first two moments of everything in a batch."""
    batches = ReducedSampler(ss.Scenario(5, 3), 8).batches(10_000 * run.effort, run.seed())
    Z, _, normals, squares, nulls = map(np.concatenate, zip(*batches, strict=True))
    freedom = 8 - lost * np.arange(1, 4)
    laws = (squares.sum(axis=1), freedom), (squares[:, 0], freedom - 1)
    scaled = [(values - df) / np.sqrt(2 * df) for values, df in laws]
    scores = np.hstack([Z, normals.reshape(len(Z), 5), nulls[:, 0, 3:], nulls[:, 1, 3:], *scaled])
    terms = np.hstack([scores, scores**2 - 1])
    return centred(np.arange(terms.shape[1]), terms, "moment")


@claim(
    "reduced-sampler",
    "Section 4",
    "identity",
    title="The reduced sampler agrees with full data",
    statement="Drawing the interval from its exact law gives the same rate of recovery as drawing "
    "$X$.",
    setup="Three Gaussian designs with a scattered support and so few rows that each degree of "
    "freedom counts, with and without an intercept.",
    control="The full data have noise of standard deviation 1, and not one half.",
    change={"noise": 1.0},
    ours=True,
)
def reduced_sampler(run: Run, noise: float = 0.5) -> Check:
    """Compare the two samplers' rates by two-sample z-tests."""
    dense = ss.Covariance(Uneven(-0.5).covariance(np.arange(8), np.arange(8)))
    methods = {"plain": ss.oracle_lasso, "centred": ss.oracle_lasso.using(intercept=True)}
    beta, samples = [0, 1, 0, -1, 1, 0, 0, 0], []
    for sampler, sd, count in (("auto", 0.5, 8000), ("full", noise, 500)):
        laws = TOEPLITZ, dense, ss.Representable(0.8)
        models = [ss.Scenario(8, design=law, noise=sd, beta=beta) for law in laws]
        table = study(run, methods, models, count, n=[14], sampler=sampler).table
        samples += [table["success"].to_numpy(), table["replicates"].to_numpy()]
    z = abs(two_sample_z(*samples))
    limit = stats.norm.isf(ALPHA / 2 / len(z))
    return within(np.arange(1, len(z) + 1), z, limit, "setting", "absolute z-score")
