"""Plant a realistic fault in the library, and require that a claim notices."""

import inspect
import textwrap
from dataclasses import replace

import numpy as np
import pytest

import simsupport as ss
from simsupport import theory
from simsupport.estimators import screening
from simsupport.models import constants
from simsupport.precision import clime as clime_module
from simsupport.precision import feasibility, simplex, whitening
from simsupport.replication.claims import CLAIMS


def typo(function, right, wrong):
    """Rewrite part of a function's source, for every module that has imported it."""

    def plant(monkeypatch):
        source, scope = textwrap.dedent(inspect.getsource(function)), dict(function.__globals__)
        assert source.count(right) == 1
        exec(source.replace(right, wrong), scope)
        changed = inspect.unwrap(scope[function.__name__])
        monkeypatch.setattr(function, "__code__", changed.__code__)

    return plant


def wrapped(owner, name, fault):
    """Replace a function by ``fault(function, *arguments)``."""

    def plant(monkeypatch):
        right = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *args, **kwargs: fault(right, *args, **kwargs))

    return plant


def wrong_constant(name, value):
    def fault(right, scenario):
        known = right(scenario)
        return replace(known, **{name: value(known)})

    return wrapped(theory, "population_constants", fault)


def halved_penalty(right, X, y, lambdas, **options):
    return right(X, y, lambdas=np.divide(lambdas, 2), **options)


def decimal_logarithm(monkeypatch):
    monkeypatch.setattr(ss.Scenario, "unit", property(lambda x: x.s * np.log10(x.p - x.s)))


def keep_larger(right, path):
    mirrored = path.transpose(0, 2, 1)
    path[:] = np.where(abs(path) >= abs(mirrored), path, mirrored)


FROM_BLOCKS = theory.DesignConstants.from_blocks.__func__
FAULTS = {
    "c0 is 1% off": ("stein", wrong_constant("c0", lambda known: 1.01 * known.c0)),
    "xi2 is the noise variance": ("constants", wrong_constant("xi2", lambda known: 1.0)),
    "flipped sign in delta": ("witness", typo(theory.witness, "-lam * slope", "lam * slope")),
    "missing projection": ("witness", typo(theory.witness, "+ residual", "+ (y - X @ target)")),
    "the solver's loss lacks its half": ("witness", wrapped(ss, "lasso_path", halved_penalty)),
    "n for root n": ("remark-2.11", typo(theory.lambda_t, '(n, "n")', '(n, "n") ** 2')),
    "kappa not squared": ("remark-2.11", typo(theory.sufficient_n_ps, "kappa**2", "kappa")),
    "the signal bound ignores shrinkage": (
        "proof-part-ii",
        typo(theory.minimum_signal, "**2 * lam", "**2 * lam**2"),
    ),
    "lambda not squared in M": (
        "proof-part-i",
        typo(theory.dual_variance_bound, '"lam") ** 2', '"lam")'),
    ),
    "column sums for row sums": (
        "remark-2.11-toeplitz",
        typo(theory.row_sum_norm, "axis=1", "axis=0"),
    ),
    "the wrong root in the hard family": (
        "lemma-C.1-family",
        typo(theory.hard_family, "cross < 0", "cross > 0"),
    ),
    "nu lacks its noise term": (
        "proof-D.1",
        typo(theory.screening_nu, "2 * sqrt(2 *", "sqrt(0.5 *"),
    ),
    "ranks are not centred": (
        "cor-2.15-ranks",
        wrapped(ss.CenteredECDF, "__call__", lambda right, *args: right(*args) + 0.5),
    ),
    "the sampler ignores the correlation": (
        "lemma-2.3",
        wrapped(ss.Toeplitz, "sample", lambda right, _, *args: right(ss.Identity(), *args)),
    ),
    "the screen's threshold is doubled": (
        "algorithm-1",
        wrapped(ss, "CovarianceScreen", lambda right, nu=None, **k: right(nu=nu and 2 * nu, **k)),
    ),
    "n_ps uses the decimal logarithm": ("remark-2.11", decimal_logarithm),
    "D_max is a minimum": (
        "design-constants",
        typo(FROM_BLOCKS, "residual.max(initial=0)", "min(residual, default=0)"),
    ),
    "lambda_max for lambda_min": ("design-constants", typo(FROM_BLOCKS, "values[0]", "values[-1]")),
    "the root for its inverse": (
        "design-constants",
        typo(FROM_BLOCKS, "vectors / np", "vectors * np"),
    ),
    "the signal bound has one term": (
        "proof-part-ii",
        typo(theory.minimum_signal, " + u1 * bias + u2 * noise", ""),
    ),
    "gamma over p": ("proof-D.1", typo(theory.screening_risk, "gamma / log(", "gamma / (")),
    "log n in the screen": (
        "algorithm-1",
        typo(screening.CovarianceScreen.fit, "log(columns.p)", "log(len(y))"),
    ),
    "the screen's nu has half its noise": (
        "algorithm-1",
        typo(screening.CovarianceScreen._nu, "8 *", "2 *"),
    ),
    "CLIME is the identity": (
        "inverse-root-rate",
        wrapped(whitening, "clime", lambda right, A, tau: np.eye(len(A))),
    ),
    "CLIME without the root": (
        "inverse-root",
        typo(whitening._estimate, "matrix_power(covariance, 0.5)", "covariance"),
    ),
    "CLIME solves each column twice": (
        "clime-steps",
        wrapped(simplex, "_fill", lambda right, *args: [right(*args) for _ in range(2)][1]),
    ),
    "the bound on tau follows the wrong column": (
        "clime-refusal",
        typo(feasibility._tighten, "width)).max() *", "width)).min() *"),
    ),
    "the grid is too coarse for narrow noise": (
        "transform-cauchy",
        typo(constants._index_rule, "3 * _width", "4 * _width"),
    ),
    "the hard family shares one variable": (
        "lemma-C.1-family",
        typo(theory.hard_family, "[:-1]", "[:1]"),
    ),
    "CLIME keeps the larger entry": ("clime", wrapped(clime_module, "_keep_smaller", keep_larger)),
}


@pytest.mark.parametrize(("claim", "plant"), FAULTS.values(), ids=FAULTS)
def test_a_claim_catches_the_fault(claim, plant, monkeypatch):
    plant(monkeypatch)
    assert not CLAIMS[claim].check().passed
