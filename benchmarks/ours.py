"""The calls of simsupport that are timed. Each takes the data and returns a dict of arrays."""

from itertools import product

import numpy as np
from scipy import sparse

import simsupport as ss


def _solution(path):
    coef = sparse.vstack(path.coef) if isinstance(path.coef, list) else path.coef
    return {"lambdas": path.lambdas, "intercept": path.intercept, "coef": coef}


def path(X, y, **options):
    y = ss.Survival(*y.T) if options.get("family") == "cox" else y
    return _solution(ss.lasso_path(X, y, **options))


def gram(X, _):
    return {"trace": np.trace(X.T @ X)}


def concave(X, y, **options):
    return _solution(ss.concave_path(X, y, **options))


def cv(X, y, **options):
    fit = ss.cv_lasso(X, y, fold_ids=np.arange(len(y)) % 10 + 1, **options)
    return {"mean_error": fit.mean_error}


def estimator(X, y, name_, **options):
    return {"selected": np.flatnonzero(getattr(ss, name_)(**options).fit(X, y).signs_)}


def clime(A, _, **options):
    return {"coef": ss.clime(A, **options)}


def precision(X, _):
    return {"edges": np.count_nonzero(np.triu(ss.ClimePrecision().fit(X).precision_, 1))}


def compare(*_, p, s, n_ps, replicates):
    scenario = ss.Scenario(p=p, s=s, link="sine", design=ss.Toeplitz(0.5))
    methods = {"lasso": ss.oracle_lasso}
    study = ss.compare(
        methods, [scenario], n_ps=[n_ps], replicates=replicates, seed=0, n_jobs=1, progress=False
    )
    return {"success": study.table["success"].iloc[0]}


def _load_kernels():
    """Take each route through the path solver once, which one corner of the data would not."""
    rng = np.random.default_rng(0)
    layouts = np.ascontiguousarray, np.asfortranarray, sparse.csc_array
    for shape, layout in product([(200, 20), (40, 1000)], layouts):
        X, y = layout(rng.standard_normal(shape)), rng.integers(2, size=shape[0])
        for family, thresh in product(["gaussian", "binomial"], [None, 1e-7]):
            ss.lasso_path(X, y, lambda_min_ratio=0.1, family=family, thresh=thresh)
        ss.lasso_path(X, y, lambda_min_ratio=0.1, family="multinomial", grouped=True)
        ss.concave_path(X, y, lambda_min_ratio=0.1)


_load_kernels()
