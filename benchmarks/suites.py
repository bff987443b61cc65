"""What is run: each suite's function, cases and table."""

from collections.abc import Callable
from dataclasses import dataclass

from benchmarks import methods, paths, stocks
from benchmarks.shapes import Case, Shape, sparse_shape


@dataclass(frozen=True)
class Suite:
    run: Callable  # (report, case)
    title: str
    columns: list
    cases: list
    held_out: tuple = ()  # never used to tune the package


# Four kinds of table that users really bring, each in a second size that is held out.
WORDS, ONE_HOT, GENOTYPES, SPECTRA = REAL = [
    Shape(2000, 20_000, "words", "sparse"),
    Shape(5000, 600, "one-hot", "sparse"),
    Shape(400, 4000, "genotypes", "F"),
    Shape(200, 400, "spectra"),
]
REAL_HELD_OUT = [
    Shape(1600, 9000, "words", "sparse", signals=15),
    Shape(2500, 800, "one-hot", "sparse", signals=15),
    Shape(250, 5000, "genotypes", signals=5),
    Shape(120, 700, "spectra", "frame", signals=5),
]
SATURATED = Shape(1500, 1000, "one-hot", "sparse", signals=25)  # its classes all but separate
TEXTS = [
    Shape(4000, 4000, "titles", "sparse"),
    Shape(4000, 1500, "artists", "sparse"),
    Shape(4000, 12_000, "reviews", "sparse"),
]
LIKELIHOOD = [
    Shape(200, 50),
    Shape(5000, 200, "strong", "F"),
    Shape(200, 5000),
    sparse_shape(5000, 300, 0.02),
    *REAL,
]
FACTOR = Shape(400, 1500, "factor", "frame", signals=20)
OTHERS = [{"family": name} for name in ("poisson", "cox", "mgaussian", "multinomial")]
OTHERS += [{"family": "multinomial", "grouped": True}]


def cases(shapes, **model):
    return [Case(shape, **model) for shape in shapes]


SUITES = {
    "path": Suite(
        paths.path,
        "LASSO paths",
        paths.PATH_COLUMNS,
        cases(
            [
                Shape(100, 50),
                Shape(2000, 256, "strong", "frame"),
                Shape(5000, 1000),
                Shape(50_000, 200, "strong"),
                Shape(500, 500, layout="F"),
                Shape(200, 500, "strong"),
                Shape(100, 5000, layout="frame"),
                Shape(500, 20_000),
                sparse_shape(20_000, 1000, 0.01),
                sparse_shape(1000, 20_000, 0.01),
                Shape(5000, 50_000, "words", "sparse", signals=20),
                *REAL,
                *TEXTS,
            ]
        )
        + cases(REAL + TEXTS, l1_ratio=0.5),
        held_out=cases(
            [
                Shape(300, 30, "factor", "frame", signals=5),
                Shape(900, 600, "strong", signals=30),
                Shape(300, 8000, "factor", signals=25),
                Shape(150, 60_000, "none", "F", signals=4),
                sparse_shape(600, 5000, 0.05),
                *REAL_HELD_OUT,
            ]
        ),
    ),
    "gram": Suite(
        paths.gram,
        "Tall dense paths",
        ["Time", "One Gram product", "Ratio"],
        [Shape(50_000, 200, "strong"), Shape(20_000, 1000), Shape(1_000_000, 200)],
        held_out=[Shape(20_000, 400, "factor", "F", signals=60)],
    ),
    "logistic": Suite(
        paths.path,
        "Logistic paths",
        paths.PATH_COLUMNS,
        cases([*LIKELIHOOD, SATURATED, *TEXTS], family="binomial"),
        held_out=cases([FACTOR, *REAL_HELD_OUT], family="binomial"),
    ),
    "families": Suite(
        paths.path,
        "The other families",
        paths.PATH_COLUMNS,
        [case for model in OTHERS for case in cases([*LIKELIHOOD, TEXTS[1]], **model)]
        + cases([SATURATED, TEXTS[0]], family="multinomial"),
        held_out=[
            case
            for i, model in enumerate(OTHERS)
            for case in cases(REAL_HELD_OUT[i % 2 :: 2], **model)
        ],
    ),
    "concave": Suite(
        paths.concave,
        "SCAD and MCP",
        [*paths.OWN_COLUMNS, "skglm"],
        [
            *cases([Shape(1000, 200), Shape(200, 2000), ONE_HOT, SPECTRA], penalty="scad"),
            *cases([Shape(1000, 200), Shape(200, 2000), WORDS, GENOTYPES], penalty="mcp"),
        ],
        held_out=cases(REAL_HELD_OUT[::2], penalty="scad"),
    ),
    "cv": Suite(
        paths.cv,
        "Ten-fold cross-validation",
        paths.CV_COLUMNS,
        [
            Shape(100, 50),
            Shape(2000, 256, "strong", "frame"),
            Shape(50_000, 200),
            Shape(200, 500, "strong"),
            Shape(200, 10_000),
            sparse_shape(10_000, 500, 0.02),
            WORDS,
            GENOTYPES,
        ],
        held_out=[Shape(8000, 120, "factor", "F", signals=40), *REAL_HELD_OUT[1::2]],
    ),
    "cores": Suite(
        paths.cores,
        "Two cores",
        ["One core", "Two", "Gain"],
        [
            *cases([Shape(200, 500, "strong"), Shape(500, 20_000), WORDS]),
            Case(LIKELIHOOD[1], "binomial"),
            Case(Shape(1000, 10_000), estimator="StabilitySelector"),
        ],
    ),
    "solvers": Suite(
        paths.solvers,
        "The Fortran",
        ["Default", '`solver="glmnet"`', "`thresh=1e-7`"],
        [
            *cases([Shape(200, 500, "strong"), WORDS]),
            Case(GENOTYPES, "binomial"),
            Case(ONE_HOT, "poisson"),
        ],
    ),
    "scale": Suite(
        paths.scale,
        "Half a million genotypes",
        ["Call", "Time", "Result", "Extra memory"],
        [Shape(5000, 500_000, "genotypes", "int8", signals=20)],
    ),
    "estimators": Suite(
        methods.estimators,
        "Estimators",
        methods.SELECTION_COLUMNS,
        [Shape(200, 500, layout="frame"), Shape(1000, 50_000)],
    ),
    "stability": Suite(
        methods.stability,
        "Stability selection",
        methods.SELECTION_COLUMNS,
        [Shape(200, 500), Shape(2000, 200)],
    ),
    "clime": Suite(
        methods.clime,
        "CLIME",
        methods.COLUMNS,
        [300, 5000],
    ),
    "stocks": Suite(
        stocks.stocks,
        "CLIME on stock returns",
        stocks.COLUMNS,
        list(stocks.CASES),
    ),
    "precision": Suite(
        methods.precision,
        "Precision estimator",
        methods.COLUMNS,
        [Shape(500, 100)],
    ),
    "compare": Suite(
        methods.compare,
        "One replicate of a study",
        methods.COLUMNS,
        [600],
    ),
    "scaling": Suite(
        methods.scaling,
        "Ten times the size",
        methods.COLUMNS,
        [Shape(20_000, 200), Shape(300, 10_000), sparse_shape(20_000, 500, 0.01)],
    ),
    "startup": Suite(
        methods.startup,
        "Import and first call",
        methods.COLUMNS,
        ["100x50"],
    ),
    "verify": Suite(
        methods.verify,
        "Checking the paper's claims",
        methods.COLUMNS,
        ["all claims"],
    ),
}
