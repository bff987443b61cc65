"""SupportSelector on tables as they come: categories, gaps, censored times and even links."""

import tempfile
import time
from functools import partial

import numpy as np
import pandas as pd
import scipy.stats
from statsmodels.duration.hazard_regression import PHReg

import simsupport as ss
from benchmarks.planted import CALIBRATION, calibration_row, in_r

SIGNALS = np.log([0.2, 2])  # the deviation of the index, over that of the noise
EVEN = {
    "z²": np.square,
    "2 abs(z)": lambda z: 2 * np.abs(z),
    "2 cos 1.5z": lambda z: 2 * np.cos(1.5 * z),
}


def real_table(name):
    """Return one of R's tables as a CSV file gives it, split into X and y."""
    with tempfile.NamedTemporaryFile() as file:
        in_r("table", name, file.name)
        table = pd.read_csv(file.name)
    if name == "rotterdam":  # deaths; the time to recurrence is another outcome, not a predictor
        outcomes = ["dtime", "death", "rtime", "recur"]
        return table.drop(columns=outcomes), ss.Survival(table.dtime, table.death)
    outcome = {"ames": "Sale_Price", "credit_data": "Status"}[name]
    return table.drop(columns=outcome), table[outcome]


def disguised(X, rng):
    """Return a table with its columns in another order and its levels under other names."""
    X = X.iloc[:, rng.permutation(X.shape[1])].copy()
    for name in X.select_dtypes(exclude="number"):
        levels = X[name].dropna().unique()
        new = (f"level {k}" for k in rng.permutation(len(levels)))
        X[name] = X[name].map(dict(zip(levels, new, strict=True)))
    return X


def agreement_with_cox(fit, X, y):
    """Count the signs, and the levels in order of effect, that statsmodels' Cox fit shares."""
    table, terms = fit.summary(), pd.get_dummies(X[fit.selected_], dtype=float)
    terms = terms.drop(
        columns=[f"{name}_{min(each)}" for name, each in table.levels.items() if each]
    )
    cox = pd.Series(PHReg(y.time, terms, y.event).fit().params, terms.columns)
    agree = [np.sign(cox[name]) == sign for name, sign in table.sign.items() if sign]
    for name, levels in table.levels.items():
        agree += list(np.diff([cox.get(f"{name}_{level}", 0) for level in levels]) < 0)
    return f"{sum(agree)} of {len(agree)}"


def real(replicates, seed, **_):
    yield [
        "Table", "Rows × columns", "Categories", "Gaps", "Selected", "Seconds",
        "Same list when disguised", "Largest change in a probability", "Agree with Cox",
    ]  # fmt: skip
    rng = np.random.default_rng(seed)
    for name in ("ames", "credit_data", "rotterdam"):
        X, y = real_table(name)
        others = [ss.SupportSelector().fit(disguised(X, rng), y) for _ in range(replicates)]
        start, fit = time.process_time(), ss.SupportSelector().fit(X, y)
        seconds = time.process_time() - start
        change = max(
            (pd.Series(other.inclusion_, other.feature_names_in_)[X.columns] - fit.inclusion_)
            .abs()
            .max()
            for other in others
        )
        same = sum(other.selected_ == fit.selected_ for other in others)
        yield [
            name, f"{len(X):,} × {X.shape[1]}", X.select_dtypes(exclude="number").shape[1],
            fit.n_missing_.sum(), len(fit.selected_), f"{seconds:.2f}", f"{same} of {replicates}",
            f"{change:.0e}", agreement_with_cox(fit, X, y) if name == "rotterdam" else "",
        ]  # fmt: skip


def related(n, p, correlation, rng):
    """Return normal columns, each correlated as given with the one before."""
    X = rng.normal(size=(n, p))
    for j in range(1, p):
        X[:, j] = correlation * X[:, j - 1] + np.sqrt(1 - correlation**2) * X[:, j]
    return X


def planted(parts, rng):
    """Return 2 to 5 places, and an index of unit variance made of the columns there."""
    support = rng.choice(parts.shape[1], rng.integers(2, 6), replace=False)
    sizes = rng.uniform(0.5, 1.5, len(support)) * rng.choice([-1, 1], len(support))
    return support, scipy.stats.zscore(scipy.stats.zscore(parts[:, support]) @ sizes)


def with_factors(rng, signal, outcome, gaps=0.0, n=1000):
    """Cut every second of 40 related columns into 2 to 30 levels of very unequal frequency."""
    parts = related(n, 40, 0.7, rng)
    X = pd.DataFrame(parts.copy())
    for j in range(0, 40, 2):
        count = rng.integers(2, 31)
        cuts = np.quantile(parts[:, j], 0.05 + 0.9 * np.cumsum(rng.dirichlet(np.ones(count)))[:-1])
        codes = np.searchsorted(cuts, parts[:, j])
        X[j] = pd.Categorical(codes)
        parts[:, j] = (rng.normal(size=count) + np.linspace(-1, 1, count))[codes]
    support, z = planted(parts, rng)
    return X.mask(rng.random(X.shape) < gaps), outcome(signal * z, rng), support


def with_gaps(rng, signal, outcome, n=5000, p=30, shared=False, lowest=False):
    """Lose a tenth of the cells, at random or from the low end of each column."""
    X = related(n, p, 0 if shared else 0.7, rng)
    X = np.sqrt(0.7) * rng.normal(size=(n, 1)) + np.sqrt(0.3) * X if shared else X
    support, z = planted(X, rng)
    lost = X + rng.normal(size=X.shape) < -1.81 if lowest else rng.random(X.shape) < 0.1
    return np.where(lost, np.nan, X), outcome(signal * z, rng), support


def censor(times, driver, rng):
    """Censor 60% of the times, the sooner the larger ``driver`` is."""
    limits = rng.exponential(size=len(times)) * np.exp(-driver)
    limits *= np.quantile(times / limits, 0.4)
    return ss.Survival(np.minimum(times, limits), times <= limits)


def cox_times(z, rng):
    return rng.exponential(size=len(z)) * np.exp(-z)


def lognormal_times(z, rng):
    return np.exp(rng.normal(size=len(z)) - z)


def with_censoring(rng, signal, outcome, by_true=True):
    X = related(1000, 100, 0.7, rng)
    support, z = planted(X, rng)
    driver = support[0] if by_true else rng.choice(np.setdiff1d(np.arange(100), support))
    return X, censor(outcome(signal * z, rng), X[:, driver], rng), support


def linear(z, rng):
    return z + rng.normal(size=len(z))


def cubic(z, rng):
    return z**3 / 2 + rng.normal(size=len(z))


def binary(z, rng):
    return linear(z, rng) > 0.8


KINDS = {
    ("Factors", "linear"): partial(with_factors, outcome=linear),
    ("Factors", "cubic"): partial(with_factors, outcome=cubic),
    ("Factors", "binary"): partial(with_factors, outcome=binary),
    ("Factors and gaps", "linear"): partial(with_factors, outcome=linear, gaps=0.1, n=3000),
    ("Gaps", "linear"): partial(with_gaps, outcome=linear),
    ("Gaps", "cubic"): partial(with_gaps, outcome=cubic),
    ("Gaps", "binary"): partial(with_gaps, outcome=binary),
    ("Gaps, every pair correlated", "linear"): partial(with_gaps, outcome=linear, shared=True),
    ("Gaps among low values", "linear"): partial(with_gaps, outcome=linear, lowest=True),
    ("Gaps, 300 × 100", "linear"): partial(with_gaps, outcome=linear, n=300, p=100),
    ("Censored by a true variable", "Cox"): partial(with_censoring, outcome=cox_times),
    ("Censored by a true variable", "log-normal"): partial(with_censoring, outcome=lognormal_times),
    ("Censored by another", "Cox"): partial(with_censoring, outcome=cox_times, by_true=False),
}


def streams(replicates, *key):
    return (np.random.default_rng([*key, r]) for r in range(replicates))


def messy(replicates, seed, **_):
    yield ["Table", "Outcome", "Null fits that select", *CALIBRATION]
    for i, (names, draw) in enumerate(KINDS.items()):
        nulls = (draw(rng, signal=0)[:2] for rng in streams(replicates, seed, i, 0))
        alarms = np.mean([bool(ss.SupportSelector().fit(*null).selected_) for null in nulls])
        draws = (
            draw(rng, signal=np.exp(rng.uniform(*SIGNALS)))
            for rng in streams(replicates, seed, i, 1)
        )
        fits = [(ss.SupportSelector().fit(X, y), support) for X, y, support in draws]
        yield [*names, f"{alarms:.3f}", *calibration_row(fits)]


def against_cox(replicates, seed, **_):
    yield [
        "Times",
        "Correlation",
        "n",
        "SupportSelector",
        "Cox LASSO, best lambda",
        "Lead (its error)",
    ]
    cells = [
        (cox_times, 0, 200), (cox_times, 0, 300), (cox_times, 0, 500), (cox_times, 0.5, 300),
        (cox_times, 0.5, 500), (lognormal_times, 0, 200), (lognormal_times, 0.5, 300),
    ]  # fmt: skip
    for i, (times, correlation, n) in enumerate(cells):
        hits = []
        for rng in streams(replicates, seed, i):
            X, signs = related(n, 200, correlation, rng), np.zeros(200)
            signs[rng.choice(200, 5, replace=False)] = rng.choice([-1, 1], 5)
            y = censor(times(X @ signs / 2, rng), X[:, signs.argmax()], rng)
            path = ss.lasso_path(X, y, family="cox", n_lambda=300, max_df=20)
            answers = ss.SupportSelector().fit(X, y).signs_[:, None], np.sign(path.coef.toarray())
            hits.append([(answer == signs[:, None]).all(axis=0).any() for answer in answers])
        name = "Cox" if times is cox_times else "Log-normal"
        leads = np.array(hits, float) @ [1, -1]
        lead = f"{leads.mean():+.3f} ({leads.std() / np.sqrt(replicates):.3f})"
        yield [name, correlation, n, *(f"{rate:.3f}" for rate in np.mean(hits, axis=0)), lead]


def even(replicates, seed, **_):
    yield ["Link", "Design", "n = 400", "n = 800", "Fits that claim a direction"]
    for i, (name, link) in enumerate(EVEN.items()):
        for design in (ss.Identity(), ss.Toeplitz(0.5)):
            scenario, rates, claims = ss.Scenario(200, 5, link, design), [], 0
            for n in (400, 800):
                draws = (scenario.sample(n, rng) for rng in streams(replicates, seed, i, n))
                fits = [ss.SupportSelector().fit(X, y) for X, y in draws]
                agree = (np.sign(fit.direction_) for fit in fits)
                rates.append(
                    np.mean(
                        [(s == scenario.signs).all() | (-s == scenario.signs).all() for s in agree]
                    )
                )
                claims += sum(fit.signs_.any() for fit in fits)
            yield [name, design.name, *(f"{r:.2f}" for r in rates), f"{claims} of {2 * replicates}"]
