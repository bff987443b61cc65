"""Our simulated data, against the definitions. The paper claims none of this."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import stats
from scipy.linalg import toeplitz

import simsupport as ss

from ...models.designs import GaussianDesign
from ...table import Array
from .checks import Check, centred, equal
from .claim import Run, claim
from .trials import MODELS, SPHERE, TOEPLITZ, Uneven, square


def every_design(run: Run, p: int) -> list[ss.Design]:
    """Return a design of each kind, for p variables."""
    table = run.rng.exponential(size=(40, p)) @ np.triu(np.ones((p, p)))
    return [
        ss.Toeplitz(0.6),
        ss.Covariance(Uneven(-0.6).covariance(np.arange(p), np.arange(p))),
        ss.Representable(1.2),
        SPHERE,
        ss.MultivariateT(12, TOEPLITZ),
        ss.Genotypes(3),
        ss.Rows(table, replace=True),
        ss.Rows(table, standardize=False, replace=True),
    ]


@claim(
    "scenarios",
    "Section 4",
    "identity",
    title="Our scenarios are the paper's",
    statement="The four links, the Toeplitz matrix, $β_0$, the target signs and $n$ are as the "
    "paper describes them.",
    setup="Each is written out again from the text, at $p = 200$.",
    control="The correlation is 0.4.",
    change={"design": ss.Toeplitz(0.4)},
    ours=True,
)
def scenarios(run: Run, design: ss.Design = TOEPLITZ) -> Check:
    """Compare each part of a scenario with its definition."""
    z, sigma = np.linspace(-40, 40, 101), toeplitz(2.0 ** -np.arange(200))
    means = z + np.sin(z), 2 * np.arctan(z), z**3, np.sinh(z)
    pairs = {}
    for (model, link), mean in zip(MODELS.items(), means, strict=True):
        scenario = ss.Scenario(200, link=link, design=design)
        pairs[model] = np.arcsinh(scenario.signal(z)), np.arcsinh(mean)  # small values count too
    units = [ss.Scenario(4, s).unit for s in range(4)]  # undefined without a support or two nulls
    signs = np.r_[-1, np.ones(13), np.zeros(186)]
    falling = [ss.Scenario(200, link=partial(np.multiply, -unit)) for unit in (1e-12, 1, 1e12)]
    return equal(
        pairs
        | {
            "Σ": (scenario.covariance(), sigma),
            "β": (scenario.beta, signs / np.sqrt(signs @ sigma @ signs)),
            "signs": (scenario.signs, signs),
            "signs, c0 < 0": ([each.signs for each in falling], -signs),
            "few nulls": (np.nan_to_num(units), [0, np.log(3), 2 * np.log(2), 0]),
            "n": (scenario.sample_size(7), round(7 * 14 * np.log(186))),
            "least n": (scenario.sample_size(1e-9), 1),
        }
    )


@claim(
    "targets",
    "Section 5",
    "identity",
    title="Each kind of model has the right target",
    statement="With several indexes, each has variance 1 and the target is the direction of "
    r"$\sum_j c_jβ_j$. A link with $c_0 = 0$ keeps the direction of $β_0$, and a binary outcome "
    "takes its sign from the trend of its probability.",
    setup="An additive model of (14) and (16), an even link, a binary outcome, and outcomes "
    "given as functions of two indexes and the noise; each against its definition.",
    control="The two terms of the additive model are given equal weight.",
    change={"slopes": (1, 1)},
    ours=True,
)
def targets(run: Run, slopes: tuple[float, float] = (1 + np.exp(-0.5), 3)) -> Check:
    """Compare the coefficients and directions of the further models with their definitions."""
    sigma, beta = toeplitz(2.0 ** -np.arange(150)), np.zeros((150, 2))
    beta[:3, 0], beta[3:6, 1] = [-1, 1, 1], 1
    beta /= np.sqrt(np.diag(beta.T @ sigma @ beta))
    additive = ss.Scenario(150, 6, ["sine", "cubic"], TOEPLITZ)
    drawn = ss.Scenario(150, 6, ["sine", "cubic"], TOEPLITZ, beta=lambda p, s, rng: 3 * beta)
    noise = stats.expon(scale=2)
    given = ss.Scenario(
        150,
        design=TOEPLITZ,
        noise=noise,
        beta=beta,
        outcome=lambda z, e: e * z[:, 1] ** 2 - z[:, 0],
    )
    even, z = ss.Scenario(3, link=square, beta=[3, -4, 0]), run.rng.standard_normal((9, 3, 2))
    # The mean of this link rises with z, but the chance that it is positive falls.
    binary = ss.Scenario(1, link=lambda z: z**3 - 2.5 * z, noise=0.1, beta=[1], binary=True)
    terms = ss.Scenario(
        150, design=TOEPLITZ, beta=beta, outcome=lambda z, e: z ** [2, 1] @ [1, 2] + e
    )
    weights = np.linalg.lstsq(beta, terms.direction)[0]  # simulated, and so good to one decimal
    dense, target = run.rng.standard_normal((150, 2)), beta @ slopes
    return equal(
        {
            "β": ([additive.beta, drawn.draw(1).beta], beta),
            "direction": (additive.direction, target / np.linalg.norm(target)),
            "sum": (additive.signal(z), z[..., 0] + np.sin(z[..., 0]) + z[..., 1] ** 3),
            "sparse covariance": (additive.gram(beta), beta.T @ sigma @ beta),
            "dense covariance": (additive.gram(dense), dense.T @ sigma @ dense),
            "function": (given.signal(z), noise.median() * z[..., 1] ** 2 - z[..., 0]),
            "its signs": (given.signs, np.sign(beta @ [-1, 1])),
            "an even term": (round(weights[1] / weights[0], 1), 2),
            "even link": (np.r_[even.direction, even.oriented], [0.6, -0.8, 0, False]),
            "binary": (np.r_[binary.signs, binary.oriented], [-1, True]),
        }
    )


@claim(
    "designs",
    "Section 2.1",
    "identity",
    title="Each design has the covariance that it declares",
    statement="The rows drawn from each design have its mean and its $Σ$, and the index has "
    "variance 1 and the declared law.",
    setup="A z-test for each first and second moment of eight designs with $p = 5$, and for two "
    "quantiles of the index.",
    control="Every design is taken to be uncorrelated.",
    change={"assumed": lambda sigma: np.diag(np.diag(sigma))},
    ours=True,
)
def designs(run: Run, assumed: Callable[[Array], Array] = np.asarray) -> Check:
    """Test the sample moments of every kind of design."""
    (j, k), terms = np.triu_indices(5), []
    for design in every_design(run, 5):
        scenario = ss.Scenario(5, 3, design=design)
        X = scenario.sample(20_000 * run.effort, run.seed())[0]
        index, X = scenario.index(X)[:, None], X - design.mean
        terms += [X, X[:, j] * X[:, k] - assumed(scenario.covariance())[j, k], index**2 - 1]
        if law := design.index_law(5):
            terms.append((index <= law.ppf([0.1, 0.7])) - np.array([0.1, 0.7]))
    every = np.hstack(terms).clip(-200, 200)  # or a wild draw would hide in its own standard error
    return centred(np.arange(every.shape[1]), every, "moment")


@claim(
    "design-algebra",
    "Section 2.1",
    "identity",
    title="The shortcuts of each design agree with its covariance",
    statement="Each design multiplies by $Σ$ correctly without forming it. A Gaussian design's "
    "rows, given the support, have exactly the conditional covariance.",
    setup="The same eight designs, and one that gives only its $Σ$, against dense algebra. A "
    "Gaussian sampler is a linear map of normal draws, and the map is recovered by regression on "
    "those draws.",
    control="The rows are compared with the covariance that ignores the support.",
    change={"conditioned": False},
    ours=True,
)
def design_algebra(run: Run, conditioned: bool = True) -> Check:
    """Compare each design's fast routes with its covariance matrix."""
    pairs: dict[str, Any] = {}
    signs, seed = np.array([0, 0, 1, 0, 0, -1, 0, 0]), run.seed()
    S, vector = np.flatnonzero(signs), run.rng.standard_normal(8)
    normals = np.random.default_rng(seed).standard_normal((20, 8))
    for number, design in enumerate([*every_design(run, 8), Uneven(0.4)]):
        scenario = ss.Scenario(8, design=design, beta=signs)
        design, sigma = scenario.design, scenario.covariance()
        pairs[f"product {number}"] = design.multiply(vector), sigma @ vector
        if law := design.index_law(8):
            pairs[f"index {number}"] = law.var(), 1
        if isinstance(design, GaussianDesign):
            rows = design.given(8, S)(20, np.random.default_rng(seed))
            root = np.linalg.lstsq(normals, rows)[0]
            explained = sigma[:, S] @ np.linalg.solve(sigma[S][:, S], sigma[S])
            pairs[f"given {number}"] = root.T @ root, sigma - conditioned * explained
    imitator = ss.Scenario(8, design=ss.Representable(1.2), beta=signs).covariance([0], S)
    table = np.c_[run.rng.exponential(size=(30, 3)), np.full(30, 7)]
    real = ss.Rows(table)
    return equal(
        pairs
        | {
            "imitator": (imitator, [0.6, -0.6]),
            "real rows": (real.covariance(*[np.arange(3)] * 2), np.corrcoef(table.T[:3])),
            "constant column": (real.varying(4) * 1.0, [1, 1, 1, 0]),
        }
    )


@claim(
    "outcomes",
    "Section 2.1",
    "identity",
    title="Outcomes and random coefficients have the laws that they declare",
    statement="The noise has its stated law, a binary outcome follows the logistic model, and "
    "random coefficients have the stated positions, signs and sizes.",
    setup="A z-test for two moments of each kind of outcome, and for each property of the "
    "coefficients.",
    control="The binary outcome follows the probit model.",
    change={"noise": 1.0},
    ours=True,
)
def outcomes(run: Run, noise: float | None = None) -> Check:
    """Test the moments of each kind of outcome and of random coefficients."""
    n, terms = 10_000 * run.effort, []
    for scenario, sd in (
        (ss.Scenario(1, link="linear", noise=0.5, beta=[1]), 0.5),
        (ss.Scenario(1, link="linear", noise=stats.laplace, beta=[1]), np.sqrt(2)),
        (ss.Scenario(1, noise=2, beta=[1], outcome=lambda z, e: z + e * np.sign(z)), 2),
    ):
        X, y = scenario.sample(n, run.seed())
        terms += [(y - X[:, 0]) * X[:, 0], (y - X[:, 0]) ** 2 - sd**2]
    X, y = ss.Scenario(1, link="linear", noise=noise, beta=[1], binary=True).sample(n, run.seed())
    residual = y - stats.logistic.cdf(X[:, 0])
    random = ss.RandomSupport(1, 3, positive=0.7)
    beta = np.array([random(5, 2, run.rng) for _ in range(n // 5)]).ravel()
    terms += [residual, residual * X[:, 0], (beta > 0) - 0.28, (beta < 0) - 0.12, abs(beta) - 0.8]
    # A row's five coefficients are negatively dependent, which only makes their tests cautious.
    return centred(np.arange(1, len(terms) + 1), np.transpose(terms), "moment")
