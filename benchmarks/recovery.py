"""How often SupportSelector is right, and how sure it may be, printed as Markdown tables.

Run ``python -m benchmarks.recovery``. The comparison needs abess, from the environment that
``make bench`` builds. The tables on real predictors need Rscript on PATH, with susieR and
modeldata, and take in riboflavin if given a CSV file of it with the outcome in a column y.
"""

import argparse

import numpy as np
import scipy.stats

import simsupport as ss
from benchmarks.ablation import ablation
from benchmarks.harness import borrow_peers
from benchmarks.messy import against_cox, even, messy, real
from benchmarks.planted import against_susie, calibration
from simsupport import Genotypes

LINKS = ("sine", "arctan", "cubic", "sinh")
# The n_ps at which the oracle-tuned LASSO succeeds 90% of the time, at p = 256 and s = 16.
ORACLE_90 = {
    ss.Identity(): (4.77, 6.01, 6.77, 5.61),
    ss.Toeplitz(0.5): (13.32, 19.57, 24.04, 17.51),
}
TARGETS = {0.75: 0.90, 1.0: 0.97}


def scattered(p, sizes):
    """Return coefficients of these sizes, with random places and signs that p alone fixes."""
    rng, beta = np.random.default_rng(p), np.zeros(p)
    beta[rng.choice(p, len(sizes), replace=False)] = rng.choice([-1, 1], len(sizes)) * sizes
    return beta


def held_out():
    """Return scenarios unlike those of the paper, each with its n."""

    def case(p, sizes, link="sine", design=ss.Identity(), **options):  # noqa: B008
        return ss.Scenario(p, None, link, design, beta=scattered(p, np.array(sizes)), **options)

    def spread(s, ratio):
        return np.geomspace(1, ratio, s)

    toeplitz, t5 = ss.Toeplitz(0.5), ss.MultivariateT(5)
    return {
        "Sizes 1 to 3": (case(200, spread(10, 3), "sinh"), 700),
        "Sizes 1 to 10, linear": (case(200, spread(6, 10), "linear", noise=0.5), 1000),
        "Seven large, one small": (case(200, [4] * 7 + [1], "arctan"), 2000),
        "Scattered, Toeplitz 0.5": (case(400, [1] * 12, "arctan", toeplitz), 400),
        "Sizes 1 to 2, Toeplitz 0.8": (case(300, spread(8, 2), "sine", ss.Toeplitz(0.8)), 600),
        "Linear, Gaussian": (case(500, [1] * 5, "linear"), 170),
        "Few columns": (case(30, spread(4, 2)), 150),
        "Many columns": (case(2000, [1] * 5, "sinh"), 150),
        "Many effects": (case(150, [1] * 30), 500),
        "t design, 5 df": (case(250, spread(6, 2), "arctan", t5), 600),
        "t design, 6 df, Toeplitz": (
            case(250, [1] * 10, "sinh", ss.MultivariateT(6, toeplitz)),
            400,
        ),
        "Genotypes": (case(500, [1] * 8, "linear", Genotypes()), 400),
        "Genotypes, tight and rare": (
            case(400, spread(5, 2), "sine", Genotypes(20, 0.9, 0.1)),
            800,
        ),
        "Genotypes, binary y": (case(300, [1] * 5, "linear", Genotypes(), binary=True), 1200),
        "t noise, 2 df": (case(200, spread(6, 2), noise=scipy.stats.t(2)), 700),
    }


def abess(X, y):
    borrow_peers()
    from abess import LinearRegression

    return LinearRegression(support_size=range(min(40, X.shape[1]) + 1)).fit(X, y).coef_


def abess_on_scores(X, y):
    return abess(X, ss.NormalScores()(y))


def yardstick(**run):
    scenarios = [ss.Scenario(256, 16, link, design) for design in ORACLE_90 for link in LINKS]
    n_ps = np.outer(np.ravel(list(ORACLE_90.values())), list(TARGETS))
    table = ss.compare({"selector": ss.SupportSelector()}, scenarios, n_ps.tolist(), **run).table
    rates, sizes = (table[column].to_numpy().reshape(n_ps.shape) for column in ("success", "n"))
    errors = np.sqrt((rates * (1 - rates)).sum(axis=0) / run["replicates"]) / len(rates)
    yield ["Design", "Link", "n", *(f"At {multiple:g}×" for multiple in TARGETS)]
    for scenario, n, rate in zip(scenarios, sizes, rates, strict=True):
        yield [scenario.design.name, scenario.name, f"{n[0]}, {n[1]}", *(f"{r:.3f}" for r in rate)]
    means = zip(rates.mean(axis=0), errors, strict=True)
    yield ["**Mean** (standard error)", "", "", *(f"**{m:.3f}** ({e:.3f})" for m, e in means)]
    yield ["Target", "", "", *map(str, TARGETS.values())]


def null(**run):
    outcomes = {
        "Gaussian y": {},
        "Cauchy y": {"noise": scipy.stats.cauchy},
        "Binary y": {"binary": True},
        "Binary y, 10% ones": {"binary": True, "noise": scipy.stats.norm(-1.2816)},
    }
    yield ["Design", "n", "p", *outcomes]
    for design, n, p in [
        (ss.Identity(), 300, 256),
        (ss.Toeplitz(0.5), 100, 500),
        (ss.MultivariateT(5), 200, 100),
        (Genotypes(10, 0.7, 0.02), 200, 300),
    ]:
        scenarios = [
            ss.Scenario(p, 0, "linear", design, **options) for options in outcomes.values()
        ]
        table = ss.compare({"selector": ss.SupportSelector()}, scenarios, n=n, **run).table
        yield [design.name, n, p, *(f"{1 - rate:.3f}" for rate in table.success)]


def comparison(**run):
    methods = {
        "SupportSelector": ss.SupportSelector(),
        "abess": abess,
        "abess, normal scores": abess_on_scores,
    }
    abess(np.eye(5), np.arange(5.0))  # a missing peer must stop the run, not count as a miss
    yield ["Scenario", "n", "p", "s", *methods, "Lead over abess (95% interval)"]
    for name, (scenario, n) in held_out().items():
        study = ss.compare(methods, scenario, n=n, **run)
        rates = study.table.set_index("method").success
        gap = study.differences("abess").set_index("method").loc["SupportSelector"]
        lead = f"{gap.difference:+.2f} ({gap.ci_low:+.2f}, {gap.ci_high:+.2f})"
        yield [name, n, scenario.p, scenario.s, *(f"{rates[m]:.2f}" for m in methods), lead]


TABLES = {
    "yardstick": (yardstick, "Exact signed recovery at multiples of the oracle's 90% point", 300),
    "null": (null, "Share of fits that select anything when there is no signal", 1000),
    "comparison": (comparison, "Exact signed recovery on other scenarios", 100),
    "calibration": (calibration, "Effects planted among real predictors", 200),
    "susie": (against_susie, "SupportSelector, then susieR on normal scores", 50),
    "real": (real, "Real tables as they come", 3),
    "messy": (messy, "Effects planted among categories, gaps and censored times", 200),
    "cox": (against_cox, "Exact signed recovery with 60% of times censored", 200),
    "even": (even, "Exact recovery under even links, at p = 200 and s = 5", 200),
    "ablation": (ablation, "Share of fits that are right, with and without each part", 100),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", choices=TABLES, action="append", help="default: all")
    parser.add_argument("--replicates", type=int, help="default: 3 to 1000, by table")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--riboflavin", metavar="CSV", help="the data of R's package hdi")
    args = parser.parse_args()
    for name in args.table or TABLES:
        rows, title, replicates = TABLES[name]
        replicates = replicates if args.replicates is None else args.replicates
        print(f"\n## {title}\n\n{replicates} replicates per cell, seed {args.seed}.\n")
        planted = rows in (calibration, against_susie)
        options = {"riboflavin": args.riboflavin} if planted else {"n_jobs": args.jobs}
        for i, row in enumerate(rows(replicates=replicates, seed=args.seed, **options)):
            rule = "\n|" + " --- |" * len(row) if i == 0 else ""
            print("| " + " | ".join(map(str, row)) + " |" + rule, flush=True)


if __name__ == "__main__":
    main()
