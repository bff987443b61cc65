"""What is run: each suite's function, cases and table."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks import methods, paths
from benchmarks.shapes import FamilyCase, Shape, sparse_shape


@dataclass(frozen=True)
class Suite:
    run: Callable  # (report, case)
    title: str
    note: str
    columns: list
    cases: list
    held_out: tuple = ()  # never used to tune the package


EQUAL_ACCURACY = (
    "Peers solve our grid at the loosest tolerance that gets every support right with a KKT "
    "residual of at most 1e-4 of lambda. A ratio is that row's time over simsupport's; `>` marks "
    "a peer that was cut off or had not reached the accuracy."
)

LIKELIHOOD_SHAPES = [
    Shape(200, 50),
    Shape(5000, 200, "strong", "F"),
    Shape(200, 5000),
    sparse_shape(5000, 300, 0.02),
]
LIKELIHOOD_HELD_OUT = (Shape(400, 1500, "factor", "frame", signals=20),)


def for_each_family(shapes):
    names = "poisson", "cox", "mgaussian", "multinomial"
    kinds = [*((name, False) for name in names), ("multinomial", True)]
    return [FamilyCase(name, shape, grouped) for name, grouped in kinds for shape in shapes]


SUITES = {
    "path": Suite(
        paths.path,
        "LASSO paths",
        EQUAL_ACCURACY,
        paths.PATH_COLUMNS,
        [
            Shape(100, 50),
            Shape(2000, 256, layout="F"),
            Shape(2000, 256, "strong", "frame"),
            Shape(5000, 1000),
            Shape(50_000, 200, "strong"),
            Shape(500, 500, layout="F"),
            Shape(200, 500, "strong"),
            Shape(100, 5000, layout="frame"),
            Shape(500, 20_000),
            Shape(500, 20_000, "strong", "F"),
            sparse_shape(20_000, 1000, 0.01),
            sparse_shape(1000, 20_000, 0.01),
            Shape(1_000_000, 200),
            Shape(1000, 200_000, layout="F"),
        ],
        held_out=(
            Shape(300, 30, "factor", "frame", signals=5),
            Shape(20_000, 400, "factor", "F", signals=60),
            Shape(900, 600, "strong", signals=30),
            Shape(300, 8000, "factor", signals=25),
            Shape(150, 60_000, "none", "F", signals=4),
            sparse_shape(600, 5000, 0.05),
        ),
    ),
    "cv": Suite(
        paths.cv,
        "Ten-fold cross-validation",
        "The folds are the same. For n ≥ 5p the target is against R's default, inexact run; "
        "elsewhere R runs at the loosest tolerance that makes its full-data path accurate.",
        paths.CV_COLUMNS,
        [
            Shape(100, 50),
            Shape(2000, 256, "strong", "frame"),
            Shape(50_000, 200),
            Shape(300, 300, layout="F"),
            Shape(200, 500, "strong"),
            Shape(200, 10_000),
            sparse_shape(10_000, 500, 0.02),
        ],
        held_out=(Shape(8000, 120, "factor", "F", signals=40), Shape(120, 3000, "factor")),
    ),
    "logistic": Suite(
        paths.logistic,
        "Logistic paths",
        EQUAL_ACCURACY,
        paths.PATH_COLUMNS,
        LIKELIHOOD_SHAPES,
        held_out=LIKELIHOOD_HELD_OUT,
    ),
    "families": Suite(
        paths.family,
        "The other families",
        EQUAL_ACCURACY,
        paths.PATH_COLUMNS,
        for_each_family(LIKELIHOOD_SHAPES),
        held_out=for_each_family(LIKELIHOOD_HELD_OUT),
    ),
    "concave": Suite(
        paths.concave,
        "SCAD and MCP paths",
        "Local minima differ, so only stationarity is asked of the peer: 1e-4 of lambda.",
        paths.PATH_COLUMNS,
        [Shape(1000, 200), Shape(200, 2000)],
    ),
    "estimators": Suite(
        methods.estimators,
        "Estimators",
        "One fit with default settings. Ratios are to SupportSelector's time.",
        methods.SELECTION_COLUMNS,
        [Shape(200, 500, layout="frame"), Shape(1000, 50_000)],
    ),
    "stability": Suite(
        methods.stability,
        "Stability selection",
        "Fifty complementary pairs, twelve variables a fit, and a cut-off of 0.75.",
        methods.SELECTION_COLUMNS,
        [Shape(200, 500), Shape(2000, 200)],
    ),
    "clime": Suite(
        methods.clime,
        "CLIME",
        "The case is p, with n = 1000 and lambda = sqrt(log p / n). Neither side symmetrises.",
        methods.COLUMNS,
        [300, 5000],
    ),
    "precision": Suite(
        methods.precision,
        "Precision estimator",
        "One fit with default settings. No peer is in conda-forge.",
        methods.COLUMNS,
        [Shape(500, 100)],
    ),
    "compare": Suite(
        methods.compare,
        "One replicate of a study",
        "The case is p, with n_ps = 16, the Toeplitz design and the oracle-tuned LASSO.",
        methods.COLUMNS,
        [600],
    ),
    "scaling": Suite(
        methods.scaling,
        "Ten times the size",
        "The arithmetic of a path grows tenfold; the target allows 20% for caches and noise.",
        methods.COLUMNS,
        [Shape(20_000, 200), Shape(300, 10_000), sparse_shape(20_000, 500, 0.01)],
    ),
    "startup": Suite(
        methods.startup,
        "Import and first call",
        "Wall time of a whole process, the interpreter's start included.",
        methods.COLUMNS,
        ["100x50"],
    ),
    "verify": Suite(
        methods.verify,
        "Checking the paper's claims",
        "Wall time of the command, on every core.",
        methods.COLUMNS,
        ["all claims"],
    ),
}
