"""The data that every tool is timed on."""

import json
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.worker import arrange


@dataclass(frozen=True)
class Shape:
    n: int
    p: int
    correlation: str = "weak"  # a key of CORRELATIONS
    layout: str = "C"  # "C", "F", "frame" or "sparse"
    density: float = 1.0
    signals: int = 10

    @property
    def kind(self):
        return "square" if self.n == self.p else "tall" if self.n > self.p else "wide"

    def __str__(self):
        layout = f"sparse {self.density:.1%}" if self.layout == "sparse" else self.layout
        return f"{self.n}x{self.p} {self.kind} {self.correlation} {layout}"


# The correlation of neighbouring columns, and the share of variance in a factor common to all.
CORRELATIONS = {"none": (0.0, 0.0), "weak": (0.3, 0.0), "strong": (0.9, 0.0), "factor": (0.3, 0.5)}


WIDTH = 4  # classes or responses


@dataclass(frozen=True)
class FamilyCase:
    family: str
    shape: Shape
    grouped: bool = False

    def __str__(self):
        return f"{'grouped ' * self.grouped}{self.family} {self.shape}"


def sparse_shape(n, p, density):
    return Shape(n, p, "none", "sparse", density)


@dataclass(frozen=True)
class Problem:
    X: object
    y: np.ndarray
    support: np.ndarray
    folder: str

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
    X = _sparse_design(shape, rng) if shape.layout == "sparse" else _dense_design(shape, rng)
    support = rng.choice(shape.p, shape.signals, replace=False)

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
        (folder / "meta.json").write_text(json.dumps({"shape": X.shape, "layout": layout}))
        y.T.tofile(folder / "y")
        if layout == "sparse":
            X.data.tofile(folder / "X")
            X.indices.astype(np.int32).tofile(folder / "indices")
            X.indptr.astype(np.int32).tofile(folder / "indptr")
        else:
            arrange(X, "F").T.tofile(folder / "X")
        yield Problem(X, y, np.asarray(support), name)


def _dense_design(shape, rng):
    rho, common = CORRELATIONS[shape.correlation]
    X = rng.standard_normal((shape.p, shape.n)).T
    for j in range(1, shape.p):
        X[:, j] = rho * X[:, j - 1] + np.sqrt(1 - rho**2) * X[:, j]
    if common:
        X += np.sqrt(common / (1 - common)) * rng.standard_normal((shape.n, 1))
    X -= X.mean(axis=0)
    X /= np.sqrt(np.einsum("ij,ij->j", X, X) / shape.n)
    return X


def _sparse_design(shape, rng):
    X = sparse.random_array((shape.n, shape.p), density=shape.density, format="csc", rng=rng)
    X.data += 0.5
    scale = np.sqrt(X.power(2).mean(axis=0) - X.mean(axis=0) ** 2)
    X.data /= np.repeat(scale, np.diff(X.indptr))
    return X
