"""Our own instruments, each against a slower route that shares no code with it.

None of this is claimed by the paper. A fault here would make every other check unreliable.
"""

from collections.abc import Callable
from itertools import product

import numpy as np
from scipy import stats
from scipy.linalg import sqrtm, toeplitz

import simsupport as ss

from ... import theory
from ...table import Array
from ..published import two_sample_z
from .checks import ALPHA, Check, centred, equal, exact, within
from .claim import Run, claim
from .trials import MODELS, SPHERE, TOEPLITZ, Rademacher, Uneven, draws, plain_lasso, study


@claim(
    "scenarios",
    "Section 4",
    "identity",
    title="Our scenarios are the paper's",
    statement="The four links, the Toeplitz matrix, $β_0$, the target signs and $n$ are as Section "
    "4 describes them.",
    setup="Each is written out again from the text, at $p = 200$.",
    control="The correlation is 0.4.",
    change={"design": ss.Toeplitz(0.4)},
    ours=True,
)
def scenarios(run: Run, design: ss.Design = TOEPLITZ) -> Check:
    """Compare each part of a scenario with its definition."""
    z, sigma = np.linspace(-9, 9, 101), toeplitz(2.0 ** -np.arange(200))
    means = z + np.sin(z), 2 * np.arctan(z), z**3, np.sinh(z)
    pairs = {}
    for (model, link), mean in zip(MODELS.items(), means, strict=True):
        scenario = ss.Scenario(200, link=link, design=design)
        pairs[model] = scenario.signal(z), mean
    signs = np.r_[-1, np.ones(13), np.zeros(186)]
    return equal(
        pairs
        | {
            "Σ": (scenario.covariance(), sigma),
            "β": (scenario.beta, signs / np.sqrt(signs @ sigma @ signs)),
            "signs": (scenario.signs, signs),
            "signs, c0 < 0": (ss.Scenario(200, link=np.negative).signs, -signs),
            "n": (scenario.sample_size(7), round(7 * 14 * np.log(186))),
        }
    )


@claim(
    "designs",
    "Section 2.1",
    "identity",
    title="Each design has the covariance that it declares",
    statement="The rows drawn from each design have its mean and its $Σ$, and the index has "
    "variance 1 and the declared law.",
    setup="A z-test for each first and second moment of six designs with $p = 5$, and for two "
    "quantiles of the index.",
    control="Every design is taken to be uncorrelated.",
    change={"assumed": lambda sigma: np.diag(np.diag(sigma))},
    ours=True,
)
def designs(run: Run, assumed: Callable[[Array], Array] = np.asarray) -> Check:
    """Test the sample moments of every kind of design."""
    dense = ss.Covariance(Uneven(-0.6).covariance(np.arange(5), np.arange(5)))
    heavy, (j, k), terms = ss.MultivariateT(12, TOEPLITZ), np.triu_indices(5), []
    for design in (TOEPLITZ, dense, ss.Representable(1.2), SPHERE, heavy, ss.Genotypes(3)):
        scenario = ss.Scenario(5, 3, design=design)
        X = scenario.sample(20_000 * run.effort, run.seed())[0]
        index, X = scenario.index(X)[:, None], X - design.mean
        terms += [X, X[:, j] * X[:, k] - assumed(scenario.covariance())[j, k], index**2 - 1]
        if law := design.index_law(5):
            terms.append((index <= law.ppf([0.1, 0.7])) - np.array([0.1, 0.7]))
    every = np.hstack(terms).clip(-200, 200)  # or a wild draw would hide in its own standard error
    return centred(np.arange(every.shape[1]), every, "moment")


@claim(
    "constants",
    "Section 2.1",
    "identity",
    title="The moments of the outcome are computed correctly",
    statement="Quadrature gives $c_0$, $σ^2$, $ξ^2$, $η$, $γ$, $θ^2$ and the variance of the "
    "estimate of $c_0$, whatever the Gaussian design.",
    setup="Quadrature for model (14) under $Σ = I$ against sample moments under a Toeplitz design.",
    control="The sample's predictors are random signs, so its index is not normal.",
    change={"design": Rademacher()},
    ours=True,
)
def constants(run: Run, design: ss.Design = TOEPLITZ) -> Check:
    """Test each constant against the moment that defines it."""
    known = theory.population_constants(ss.Scenario(4))
    scenario = ss.Scenario(2, 2, design=design)
    X, y = scenario.sample(400_000 * run.effort, run.seed())
    z = X @ scenario.beta
    w2 = (y - known.c0 * z) ** 2
    means = np.column_stack([y * z - known.c0, y**2 - known.sigma2, w2 - known.xi2])
    variances = means**2 - [known.gamma, known.eta, known.theta2]
    terms = np.column_stack(
        [means, variances, w2 * z**2 - known.w2z2, w2 / known.c0**2 - known.ratio]
    )
    return centred(["c0", "σ²", "ξ²", "γ", "η", "θ²", "Ew²Z²", "ratio"], terms, "constant")


@claim(
    "transform-limits",
    "Section 2.3.1",
    "identity",
    title="The population transforms are computed correctly",
    statement="$F(Y)$ is uniform, the normal scores have variance 1, and $Z - E(Z | Y)$ is "
    "uncorrelated with $E(Z | Y)$.",
    setup="The tabulated transforms of model (15), on a sample from it.",
    control="The sample is from model (14).",
    change={"link": "sine"},
    ours=True,
)
def transform_limits(run: Run, link: str = "arctan") -> Check:
    """Test the defining moments of each transform."""
    X, y = ss.Scenario(1, link=link, beta=[1]).sample(100_000 * run.effort, run.seed())
    model, kinds = ss.Scenario(1, link="arctan", beta=[1]), ("ecdf", "normal_scores", "best")
    F, scores, best = (theory.population_transform(model, kind)(y) for kind in kinds)
    terms = np.column_stack([F, F**2 - 1 / 12, scores**2 - 1, best * (X[:, 0] - best)])
    return centred(["mean of F", "variance of F", "scores", "E(Z | Y)"], terms, "moment")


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
    return equal(dict(zip([*definitions, "signed margin"], pairs, strict=True)))


@claim(
    "interval",
    "Section 4",
    "identity",
    title="The exact search agrees with a solver",
    statement="The LASSO has the true signed support just inside each end of our interval of $λ$, "
    "and not just outside. If the interval is empty, no point of a path has it.",
    setup="Correlated data sets of which some succeed and some fail; the number of disagreements.",
    control="The solver standardises the columns.",
    change={"standardize": True},
    ours=True,
)
def interval(run: Run, standardize: bool = False) -> Check:
    """Solve the LASSO on both sides of each end of the interval."""
    scenario, errors = ss.Scenario(20, 4, design=Uneven(0.3)), []
    for X, y in draws(run, scenario, 50, 50):
        if ends := ss.recovery_interval(X, y, scenario.signs):
            probes = np.outer(ends, [1 - 1e-5, 1 + 1e-5]).ravel()
            fits = np.sign([plain_lasso(X, y, lam, standardize=standardize) for lam in probes])
            errors.append(((fits == scenario.signs).all(axis=1) != [0, 1, 1, 0]).sum())
        else:
            path = ss.lasso_path(X, y, standardize=standardize, fit_intercept=False)
            errors.append(int(path.contains(scenario.signs)))
    return exact(np.arange(len(errors)), errors, "data set")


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


@claim(
    "screen-default",
    "Algorithm 1",
    "identity",
    title="Our tuning-free screen is a set of t-tests",
    statement="By default our screen keeps, with their signs, the variables whose correlation with "
    "$Y$ is significant at level $α/p$. Asked for $k$ variables, it keeps the $k$ strongest.",
    setup="The screen against SciPy's test of a correlation; the number of signs that differ, and "
    "the error in the threshold.",
    control="SciPy's tests are not corrected for their number.",
    change={"tests": 1},
    ours=True,
)
def default_screen(run: Run, tests: int = 30) -> Check:
    """Compare the screen with a test of each correlation."""
    n, errors = 60, []
    t = stats.t.isf(0.05 / tests / 2, n - 2)
    for X, y in draws(run, ss.Scenario(30, 4, design=Uneven(-0.3)), n, 10):
        r, p_values = stats.pearsonr(X, y[:, None])
        default, five = (
            ss.CovarianceScreen().fit(X, y),
            ss.CovarianceScreen(n_variables=5).fit(X, y),
        )
        wrong = default.signs_ != np.sign(r) * (p_values < 0.05 / tests)
        wrong |= five.signs_ != np.sign(r) * (stats.rankdata(p_values) <= 5)
        errors.append(wrong.sum() + abs(default.threshold_ - t / np.sqrt(n - 2 + t * t)))
    return exact(np.arange(len(errors)), errors, "data set")
