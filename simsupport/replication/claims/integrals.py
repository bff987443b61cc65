"""The population constants and transforms that we find by quadrature, against other routes."""

from dataclasses import astuple
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import expit, roots_hermitenorm, wofz

import simsupport as ss

from ... import theory
from ...table import Array
from .checks import Check, centred, equal
from .claim import Run, claim
from .trials import MODELS, SPHERE, TOEPLITZ, Rademacher, square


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


def by_definition(z: Array, y: Array, weights: Array) -> Array:
    """Return the fields of `Constants` for a discrete joint law of Z and Y."""

    def mean(values: Array) -> Any:
        return np.sum(weights * values) / weights.sum()

    w2 = (y - mean(y * z) * z) ** 2
    variances = [mean(each**2) - mean(each) ** 2 for each in (y**2, y * z, w2)]
    return np.array([mean(y * z), mean(y**2), mean(w2), *variances, mean(w2 * z**2)])


@claim(
    "constants-exact",
    "Section 2.1",
    "identity",
    title="The moments are right in every kind of model",
    statement="The same constants are exact for a transformed or binary outcome, a link with a "
    "jump and a design that is not Gaussian, in any units. A moment that does not exist is "
    "infinite.",
    setup="Against Gauss–Hermite quadrature for the four links, a transform and a binary outcome, "
    "and against closed forms for the rest; agreement to seven digits.",
    control="The Gauss–Hermite rule has only six points.",
    change={"points": 6},
    ours=True,
)
def exact_constants(run: Run, points: int = 120) -> Check:
    """Compare our quadrature with another, and with closed forms."""

    def ours(link: Any, transform: Any = None, **options: Any) -> Array:
        known = theory.population_constants(ss.Scenario(3, 1, link, **options), transform)
        return np.array([*astuple(known), known.ratio])

    nodes, weights = roots_hermitenorm(points)
    z, joint = nodes[:, None], np.outer(weights, weights)
    pairs: dict[str, Any] = {}
    for model, link in MODELS.items():
        y = ss.Scenario(1, link=link).signal(z) + 0.7 * nodes
        pairs[model] = ours(link, noise=0.7)[:-1] / by_definition(z, y, joint), np.ones(7)
    for side in (-1, 1):  # the square of this link has no mean, because of one tail alone
        sigma2 = ours(lambda z, side=side: np.exp(np.maximum(side * z, 0) ** 2 / 3))[1]
        pairs[f"tail {side}"] = float(np.isinf(sigma2)), 1
    chances = weights[:, None] * expit((z + 1) * [-1, 1])
    for unit in (1e-12, 1e12):
        jump = ours(lambda z, u=unit: u * np.sign(z - 0.3), noise=0)[:2] / [unit, unit**2]
        heavy = ours(lambda z, u=unit: u * z, noise=stats.t(3, scale=unit))
        pairs[f"jump, {unit:g}"] = jump, [2 * stats.norm.pdf(0.3), 1]
        inverses = unit ** np.array([1, 2, 2, 4, 0]) / heavy[[0, 1, 2, 3, 7]]
        pairs[f"t noise, {unit:g}"] = inverses, [1, 1 / 4, 1 / 3, 0, 1 / 3]
    return equal(
        pairs
        | {
            "transform": (ours("linear", np.sin)[:-1], by_definition(z, np.sin(z + nodes), joint)),
            "binary": (
                ours(lambda z: z + 1, binary=True)[:-1],
                by_definition(z, np.array([0, 1]), chances),
            ),
            "sphere": (ours("cubic", design=SPHERE)[:2], [9 / 5, 27 / 7 + 1]),
            "t design": (ours("linear", design=ss.MultivariateT(10))[[0, 4]], [1, 4]),
            "even link": (1 / (1 + ours(square)[[0, 2, 7]]), [1, 1 / 5, 0]),
            "Cauchy noise": (1 / ours("linear", noise=stats.cauchy)[:2], [1, 0]),
        },
        tolerance=1e-7,
    )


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
    "transform-forms",
    "Section 2.3.1",
    "identity",
    title="The population transforms match their closed forms",
    statement="In a linear model $E(Z | Y)$ and the normal scores are linear in $Y$, and $F$ is "
    "normal. In a probit model each takes two known values.",
    setup="$Y = 3Z + 5 + ε$ out to five standard deviations, and the sign of $Z + 1 + ε$; "
    "agreement to six digits. One more linear model is in units of $10^{-9}$, and one outcome "
    "is the sign of $Z$ with little noise.",
    control="The closed forms leave out the noise of the linear model.",
    change={"variance": 9},
    ours=True,
)
def transform_forms(run: Run, variance: float = 9 + 0.1**2) -> Check:
    """Compare each tabulated transform with its formula."""
    linear = ss.Scenario(1, link=lambda z: 3 * z + 5, noise=0.1, beta=[1])
    probit = ss.Scenario(1, link=lambda z: z + 1, noise=1, beta=[1], binary=True)
    u, chances = np.linspace(-5, 5, 41), stats.norm.cdf([-(0.5**0.5), 0.5**0.5])
    middles = np.array([chances[0] / 2, 1 - chances[1] / 2])
    scores, slope = stats.norm.ppf(middles), stats.norm.pdf(0.5**0.5) * 0.5**0.5
    forms = {
        "best": (3 * u / np.sqrt(variance), slope / chances * [-1, 1]),
        "ecdf": (stats.norm.cdf(u) - 0.5, middles - 0.5),
        "normal_scores": (u, scores - chances @ scores),
    }
    y, pairs = 5 + np.sqrt(variance) * u, {}
    for kind, (continuous, binary) in forms.items():
        pairs[f"{kind}, linear"] = theory.population_transform(linear, kind)(y), continuous
        pairs[f"{kind}, probit"] = theory.population_transform(probit, kind)([0, 1]), binary
    tiny = ss.Scenario(1, link=lambda z: 1e-9 * z + 1e-8, noise=1e-9, beta=[1])
    pairs["small units"] = theory.population_transform(tiny)(1e-9 * u + 1e-8), u / 2
    bounded = ss.Scenario(1, link=np.sign, noise=0.01, beta=[1])  # both densities underflow here
    means = np.sqrt(2 / np.pi) * np.array([-1, 1])
    pairs["between modes"] = theory.population_transform(bounded)([-0.5, 0.5]), means
    return equal(pairs, tolerance=1e-6)


@claim(
    "transform-cauchy",
    "Section 2.3.1",
    "identity",
    title="The best transform is accurate under heavy-tailed noise",
    statement="For $Y = Z + ε$ with Cauchy noise, the density of $Y$ is the Voigt profile, and "
    "$E(Z | Y)$ is minus the slope of its logarithm.",
    setup="Narrow Cauchy noise is the hardest smooth case for our quadrature. Its scale runs over "
    "a factor of two, which meets every spacing of the grid, and $Y$ is shifted far from zero; "
    "agreement to five digits.",
    control="The closed form is given twice the scale.",
    change={"factor": 2},
    ours=True,
)
def transform_cauchy(run: Run, factor: float = 1) -> Check:
    """Compare the tabulated E(Z | Y) with its closed form in the Faddeeva function."""
    y, pairs = np.linspace(-4, 4, 161), {}
    for scale in 0.13 * 2 ** -np.linspace(0, 1, 5):
        noise = stats.cauchy(30, scale)
        model = ss.Scenario(1, link=lambda z: z + 50, noise=noise, beta=[1])
        u = (y + 1j * factor * scale) / np.sqrt(2)
        known = np.sqrt(2) * (u * wofz(u)).real / wofz(u).real
        pairs[f"{scale:.3f}"] = theory.population_transform(model)(y + 80), known
    return equal(pairs, "scale", tolerance=1e-5)
