"""Effects planted among real predictors: are the probabilities right, and how does susieR do?"""

import os
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.stats

import simsupport as ss
from benchmarks.harness import ONE_THREAD
from simsupport.estimators.support.sets import within_fdr

# The share of a linear outcome's variance that is planted; riboflavin has only 71 rows.
EXPLAINED = {"N3finemapping": 0.3, "ames": 0.3, "riboflavin": 0.8}
# A skewed outcome, the exponential of a linear one, has the same ranks and so the same answers.
OUTCOMES = {
    "linear or skewed": lambda z, noise: z + noise,
    "cubic": lambda z, noise: z**3 / 2 + noise,
    "binary": lambda z, noise: 1.0 * (z + noise > 0),
}
FDR = 0.1
CALIBRATION = [
    "Sets that hold a true variable", "True, of columns over 0.9", f"False discovery rate at {FDR}",
]  # fmt: skip


class Trait(NamedTuple):
    y: np.ndarray
    support: np.ndarray
    strong: np.ndarray  # those of the support with |t| over 10, in least squares on the support


def in_r(*arguments):
    command = ["Rscript", Path(__file__).with_suffix(".R"), *arguments]
    return subprocess.check_output(command, text=True, env=os.environ | ONE_THREAD)


@cache
def predictors(name, riboflavin=None):
    """Return a real X; of the Ames indicators, those that at least ten houses have."""
    if name == "riboflavin":
        return np.ascontiguousarray(pd.read_csv(riboflavin).drop(columns="y"))
    with tempfile.NamedTemporaryFile() as file:
        in_r("export", name, file.name)
        X = np.loadtxt(file.name)
    varied = np.sum(np.median(X, axis=0) != X, axis=0)
    return np.ascontiguousarray(X[:, varied >= (10 if name == "ames" else 1)])


def plant(X, outcome, explained, rng):
    """Draw 2 to 5 standardised effects of relative size 0.5 to 1.5, with random signs."""
    support = rng.choice(X.shape[1], rng.integers(2, 6), replace=False)
    Z = scipy.stats.zscore(X[:, support])
    z = Z @ (rng.uniform(0.5, 1.5, len(support)) * rng.choice([-1, 1], len(support)))
    y = OUTCOMES[outcome](z / z.std(), np.sqrt(1 / explained - 1) * rng.normal(size=len(z)))
    inverse = np.linalg.pinv(Z.T @ Z)
    coef = inverse @ (Z.T @ y)
    noise = np.var(y - Z @ coef, ddof=len(support) + 1)
    return Trait(y, support, support[coef**2 > 100 * noise * np.diag(inverse)])


def cells(replicates, seed, riboflavin):
    """Yield each table's name, an outcome's, the table and its traits."""
    for i, (name, explained) in enumerate(EXPLAINED.items()):
        if name != "riboflavin" or riboflavin:
            X = predictors(name, riboflavin)
            for j, outcome in enumerate(OUTCOMES):
                streams = (np.random.default_rng([seed, i, j, r]) for r in range(replicates))
                yield name, outcome, X, [plant(X, outcome, explained, rng) for rng in streams]


def share(hits):
    return f"{np.mean(hits):.3f} of {len(hits)}" if len(hits) else "none"


def covered(variables, sets):
    return [any(j in each for each in sets) for j in variables]


def valid(sets, support):
    return [np.isin(each, support).any() for each in sets]


def calibration_row(fits):
    """Return the figures of CALIBRATION for some fits, each paired with its true support."""
    sets, sure, false = [], [], []
    for fit, support in fits:
        found = within_fdr(fit.inclusion_, FDR) if fit.p_value_ <= fit.alpha else []
        sets += valid(fit.credible_sets_, support)
        sure += list(np.isin(np.flatnonzero(fit.inclusion_ > 0.9), support))
        false.append(np.isin(found, support, invert=True).sum() / max(len(found), 1))
    return [share(sets), share(sure), f"{np.mean(false):.3f}"]


def calibration(replicates, seed, riboflavin):
    yield ["Predictors", "Outcome", *CALIBRATION, "In a set, of those with t over 10"]
    for name, outcome, X, traits in cells(replicates, seed, riboflavin):
        fits = [(ss.SupportSelector().fit(X, trait.y), trait) for trait in traits]
        strong = [hit for fit, trait in fits for hit in covered(trait.strong, fit.credible_sets_)]
        row = calibration_row((fit, trait.support) for fit, trait in fits)
        yield [name, outcome, *row, share(strong)]


def susie(X, outcomes):
    """Return the CPU time and the sets of susieR's default fit to each outcome's normal scores."""
    with tempfile.TemporaryDirectory() as folder:
        np.savetxt(f"{folder}/X.txt", X)
        np.savetxt(f"{folder}/Y.txt", [ss.NormalScores()(y) for y in outcomes])
        lines = [line.split() for line in in_r("susie", folder).splitlines()]
    return [(float(t), [list(map(int, each.split(","))) for each in sets]) for t, *sets in lines]


def selector(X, outcomes):
    ss.SupportSelector().fit(X, outcomes[0])  # so that compiling is not timed
    for y in outcomes:
        start = time.process_time()
        sets = ss.SupportSelector().fit(X, y).credible_sets_
        yield time.process_time() - start, sets


def against_susie(replicates, seed, riboflavin):
    yield [
        "Predictors", "Outcome", "True variables covered", "Sets that hold one", "Mean set size",
        "Mean size where both cover", "Times faster",
    ]  # fmt: skip
    for name, outcome, X, traits in cells(replicates, seed, riboflavin):
        runs = [list(method(X, [trait.y for trait in traits])) for method in (selector, susie)]
        found = [[sets for _, sets in run] for run in runs]
        # For each method, the size of the set that holds each true variable, or 0.
        holding = np.array(
            [
                [
                    min((len(each) for each in sets if j in each), default=0)
                    for trait, sets in zip(traits, method, strict=True)
                    for j in trait.support
                ]
                for method in found
            ]
        )
        supports = [trait.support for trait in traits]
        right = [np.concatenate(list(map(valid, method, supports))) for method in found]
        sizes = [[len(each) for sets in method for each in sets] for method in found]
        pairs = [
            ", ".join(f"{np.mean(each):.{digits}f}" if len(each) else "none" for each in values)
            for values, digits in [
                (holding > 0, 2), (right, 2), (sizes, 1), (holding[:, holding.all(axis=0)], 1),
            ]
        ]  # fmt: skip
        ours, theirs = (sum(seconds for seconds, _ in run) for run in runs)
        yield [name, outcome, *pairs, f"{theirs / ours:.0f}"]
