"""The data that every tool is timed on."""

import json
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.worker import arrange


@dataclass(frozen=True)
class Shape:
    n: int
    p: int
    design: str = "weak"  # a key of CORRELATIONS or of DESIGNS
    layout: str = "C"  # "C", "F", "frame", "sparse", or "int8" for a design left as it is drawn
    density: float = 1.0
    signals: int = 10

    @property
    def kind(self):
        return "square" if self.n == self.p else "tall" if self.n > self.p else "wide"

    def __str__(self):
        density = f" {self.density:.1%}" * (self.density < 1)
        return f"{self.n}x{self.p} {self.kind} {self.design} {self.layout}{density}"


# The correlation of neighbouring columns, and the share of variance in a factor common to all.
CORRELATIONS = {"none": (0.0, 0.0), "weak": (0.3, 0.0), "strong": (0.9, 0.0), "factor": (0.3, 0.5)}


WIDTH = 4  # classes or responses


@dataclass(frozen=True)
class Case:
    shape: Shape
    family: str = "gaussian"
    grouped: bool = False
    l1_ratio: float = 1.0
    penalty: str = ""  # "scad" or "mcp"
    estimator: str = ""

    @property
    def options(self):
        """What every tool is told, beyond the data and its defaults."""
        given = {name: getattr(self, name) for name in ("family", "grouped", "l1_ratio")}
        return {name: value for name, value in given.items() if value != getattr(Case, name)}

    @property
    def bound_by_gram(self):
        dense = self.shape.layout != "sparse"
        return dense and not self.options and self.shape.n >= 20 * self.shape.p

    def __str__(self):
        model = (
            self.estimator or self.penalty or ("elastic net" if self.l1_ratio < 1 else self.family)
        )
        return f"{'grouped ' * self.grouped}{model} {self.shape}"


def sparse_shape(n, p, density):
    return Shape(n, p, "uniform", "sparse", density)


@dataclass(frozen=True)
class Problem:
    X: object
    y: np.ndarray
    support: np.ndarray
    folder: str

    @cached_property
    def copies(self):
        """A sparse table of which columns are equal up to sign, with a row for each kind."""
        marks = np.abs(np.random.default_rng(0).standard_normal(self.X.shape[0]) @ self.X)
        kinds = np.unique(marks.round(8), return_inverse=True)[1]
        return sparse.csr_array((np.ones(len(kinds)), (kinds, np.arange(len(kinds)))))

    @property
    def nbytes(self):
        if sparse.issparse(self.X):
            return self.X.data.nbytes + self.X.indices.nbytes + self.X.indptr.nbytes
        return self.X.nbytes


@contextmanager
def draw(shape, family="gaussian"):
    """Draw a single index model and keep it on disk for the workers.

    Columns have unit variance, and a dense X and a Gaussian y are centred. Peers that cannot
    standardise therefore solve the same problem as glmnet at no extra cost.
    """
    rng = np.random.default_rng([shape.n, shape.p])
    X = DESIGNS.get(shape.design, _normal)(shape, rng)
    X = X if shape.layout == "int8" else _standardised(X)
    by_frequency = shape.design == "words" or shape.design in TEXTS
    candidates = min(shape.p, 500) if by_frequency else shape.p
    support = rng.choice(candidates, shape.signals, replace=False)

    def index():
        sizes = rng.choice([-1, 1], shape.signals) * rng.uniform(1, 2, shape.signals)
        values = X[:, support] @ sizes
        return (values - values.mean()) / values.std()

    y = _outcome(index, family, shape.n, rng)
    with stored(X, y, shape.layout, support) as problem:
        yield problem


def _outcome(index, family, n, rng):
    """Draw y; each class or response has an index of its own on the same variables."""
    if family == "multinomial":
        return np.argmax([1.5 * index() + rng.gumbel(size=n) for _ in range(WIDTH)], axis=0) * 1.0
    if family == "mgaussian":
        return np.column_stack([_outcome(index, "gaussian", n, rng) for _ in range(WIDTH)])
    z = index()
    if family == "poisson":
        return rng.poisson(np.exp(0.5 + 0.6 * z.clip(-4, 4))) * 1.0
    if family == "cox":
        time, censoring = rng.exponential(np.exp(-z)), rng.exponential(3, n)
        return np.column_stack([np.minimum(time, censoring), time < censoring])
    y = z + np.sin(z) + rng.standard_normal(n)
    return (y > 0).astype(float) if family == "binomial" else y - y.mean()


@contextmanager
def stored(X, y, layout="C", support=()):
    """Write raw column-major arrays, which R and any version of numpy can read."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        meta = {"shape": X.shape, "layout": layout, "type": X.dtype.name}
        (folder / "meta.json").write_text(json.dumps(meta))
        y.T.tofile(folder / "y")
        if layout == "sparse":
            X.data.tofile(folder / "X")
            X.indices.astype(np.int32).tofile(folder / "indices")
            X.indptr.astype(np.int32).tofile(folder / "indptr")
        else:
            arrange(X, "F").T.tofile(folder / "X")
        yield Problem(X, y, np.asarray(support), name)


def _standardised(X):
    """Scale the columns that vary, in place, and centre them if X is dense."""
    if sparse.issparse(X):
        scale = np.sqrt(X.power(2).mean(axis=0) - X.mean(axis=0) ** 2)
        X.data /= np.repeat(scale, np.diff(X.indptr))
        return X
    X = np.asarray(X, float)
    X -= X.mean(axis=0)
    scale = np.sqrt(np.einsum("ij,ij->j", X, X) / len(X))
    X /= np.where(scale > 0, scale, 1)
    return X


def _normal(shape, rng):
    rho, common = CORRELATIONS[shape.design]
    X = rng.standard_normal((shape.p, shape.n)).T
    for j in range(1, shape.p):
        X[:, j] = rho * X[:, j - 1] + np.sqrt(1 - rho**2) * X[:, j]
    if common:
        X += np.sqrt(common / (1 - common)) * rng.standard_normal((shape.n, 1))
    return X


def _uniform(shape, rng):
    X = sparse.random_array((shape.n, shape.p), density=shape.density, format="csc", rng=rng)
    X.data += 0.5
    return X


def _counts(columns, p):
    """Count the columns that each row of a table names."""
    rows = np.arange(columns.size) // columns.shape[1]
    return sparse.csc_array((np.ones(columns.size), (rows, columns.ravel())), (len(columns), p))


def _zipf(count, size, rng):
    """Draw from `count` values, the k-th of which is k times rarer than the first."""
    rate = 1 / np.arange(1, count + 1)
    return rng.choice(count, size, p=rate / rate.sum())


def _words(shape, rng):
    """Texts of thirty words. Many words occur once, so many columns are copies, or empty."""
    return _counts(_zipf(shape.p, (shape.n, 30), rng), shape.p)


def _one_hot(shape, rng):
    """Twelve factors, from a few levels to very many, with a column for every level."""
    ends = np.geomspace(shape.p / 100, shape.p, 12).round().astype(int) + np.arange(-11, 1)
    ends = np.maximum(ends, 2 * np.arange(1, 13))
    starts = np.append(0, ends[:-1])
    levels = [a + _zipf(b - a, shape.n, rng) for a, b in zip(starts, ends, strict=True)]
    return _counts(np.transpose(levels), shape.p)


def _genotypes(shape, rng):
    """Counts of an allele, as int8. In each block of 50, a person has two of 12 haplotypes."""
    X = np.empty((shape.p, shape.n), np.int8)
    for block in np.split(X, range(50, shape.p, 50)):
        haplotypes = rng.random((len(block), 12)) < rng.uniform(0.05, 0.5, (len(block), 1))
        mother, father = _zipf(12, (2, shape.n), rng)
        np.add(haplotypes[:, mother], haplotypes[:, father], out=block, dtype=np.int8)
        changed = rng.integers(block.size, size=block.size // 500)  # mutations and misreadings
        block.flat[changed] = rng.integers(3, size=len(changed))
    return X.T


def _spectra(shape, rng):
    """Mixtures of twenty broad peaks on a drifting baseline, with a little noise."""
    place = np.linspace(0, 1, shape.p)
    peaks = np.exp(-(((place - rng.random((20, 1))) / rng.uniform(0.02, 0.15, (20, 1))) ** 2))
    baseline = rng.standard_normal((shape.n, 2)) @ [np.ones(shape.p), place]
    noise = 2e-3 * rng.standard_normal((shape.n, shape.p))
    return rng.lognormal(sigma=0.5, size=(shape.n, 20)) @ peaks + baseline + noise


TEXTS = {  # real tables of R's modeldata, as a line of terms for each row
    "titles": "tolower(tate_text$title)",
    "artists": "with(tate_text, paste0('a', as.integer(artist), ' m', as.integer(medium)))",
    "reviews": "tolower(training_data$review)",
}


def _texts(shape, _):
    """Counts of the commonest terms in the first rows of a real table."""
    script = f"library(modeldata); data(small_fine_foods); writeLines({TEXTS[shape.design]})"
    output = subprocess.run(["Rscript", "-e", script], capture_output=True, check=True).stdout
    X = sparse.csc_array(
        CountVectorizer().fit_transform(output.splitlines()[: shape.n]), dtype=float
    )
    return X[:, np.argsort(-np.diff(X.indptr), kind="stable")[: shape.p]]


DESIGNS = dict.fromkeys(TEXTS, _texts) | {
    "uniform": _uniform,
    "words": _words,
    "one-hot": _one_hot,
    "genotypes": _genotypes,
    "spectra": _spectra,
}
