"""Read the published success rates off the vector graphics of the journal's PDF.

    python data/extract_published.py 16-006.pdf

It prints each value that differs from published_figures.csv, and exits with 1 if any does. With
--write it replaces that file. It needs PyMuPDF: pip install pymupdf.
"""

import argparse
import sys
from collections.abc import Iterator
from hashlib import sha256
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import pandas as pd

SHA256 = "623acc7dba4a228fad41f8aac8e7761d2a092109728804a267639c44879a669a"
TABLE = Path(__file__).with_name("published_figures.csv")
KEYS = ["figure", "design", "model", "method", "p", "n_ps"]

# Read from the captions and axes: a page for each figure, and its panels in the order drawn.
CURVES = {1: (14, "identity"), 2: (15, "toeplitz")}
BARS = {
    3: (31, "identity", "4.1"),
    4: (32, "identity", "4.4"),
    5: (33, "toeplitz", "4.1"),
    6: (34, "toeplitz", "4.4"),
}
MODELS, DIMENSIONS = ("4.1", "4.2", "4.3", "4.4"), (100, 200, 300, 600)
SIZES = (1, *range(2, 31, 2))
BAR_COLORS = {"LASSO": (0, 0, 0.5), "SSIR": (1, 0, 0)}
MARKER_COLORS = {200: (1, 0, 0), 300: (0, 0.8, 0), 600: (0, 0, 1)}


def curves(page: Any) -> Iterator[tuple[str, int, int, float]]:
    """Yield the model, p, n_ps and rate of each marker in Figure 1 or 2."""
    drawings = page.get_drawings()
    frames = [each["rect"] for each in drawings if each["items"][0][0] == "qu"]
    # R sets the circles of p = 100 as glyphs, and draws the other markers as lines.
    glyphs = [
        char
        for span in page.get_texttrace()
        if "Dingbats" in span["font"]
        for char in span["chars"]
    ]
    for model, frame in zip(MODELS, frames, strict=True):
        # The vertical axis runs from 0 to 1 along the left edge of the frame.
        axis = max(
            (
                each["rect"]
                for each in drawings
                if abs(each["rect"].x1 - frame.x0) < 0.01 and frame.y0 < each["rect"].y0 < frame.y1
            ),
            key=lambda rect: rect.height,
        )
        marks = {}
        for p, color in MARKER_COLORS.items():
            solid = [
                each for each in drawings if _is(each["color"], color) and each["dashes"] == "[] 0"
            ]
            inside = [each for each in solid if frame.contains(each["rect"].tl)]
            strokes = inside if p == 200 else inside[::2]  # a cross is two strokes
            marks[p] = [_centre(each) for each in strokes[: len(SIZES)]]
        circles = [origin[1] for _, _, origin, _ in glyphs if frame.contains(origin)]
        # A glyph's origin is below its centre. The one in the legend's first row shows how far.
        key = next(
            each["rect"]
            for each in drawings
            if frame.contains(each["rect"].tl) and each["items"][0][0] == "re"
        )
        first_row = key.y0 + key.height / (len(DIMENSIONS) + 1)
        marks[100] = [y + first_row - circles[-1] for y in circles[: len(SIZES)]]
        for p in DIMENSIONS:
            for n_ps, y in zip(SIZES, marks[p], strict=True):
                yield model, p, n_ps, (axis.y1 - y) / axis.height


def bars(page: Any) -> Iterator[tuple[str, int, int, float]]:
    """Yield the method, p, n_ps and rate of each bar in one of Figures 3 to 6."""
    runs = [list(run) for _, run in groupby(page.get_drawings(), lambda each: bool(each["fill"]))]
    # Each panel's bars are followed by its vertical axis, whose ticks are 0.2 apart.
    panels = [
        pair for pair in pairwise(runs) if pair[0][0]["fill"] and pair[1][0]["rect"].width == 0
    ]
    for p, (filled, (_, first_tick, second_tick, *_)) in zip(DIMENSIONS, panels, strict=False):
        unit = (first_tick["rect"].y0 - second_tick["rect"].y0) / 0.2
        for method, color in BAR_COLORS.items():
            own = [each["rect"] for each in filled if _is(each["fill"], color)]
            for n_ps, bar in zip(SIZES, own, strict=False):
                yield method, p, n_ps, bar.height / unit


def read(pdf: Path) -> pd.DataFrame:
    """Return every plotted value, unrounded."""
    import pymupdf

    document, rows = pymupdf.open(pdf), []
    for figure, (page, design) in CURVES.items():
        rows += [
            (figure, design, model, "LASSO", *rest) for model, *rest in curves(document[page - 1])
        ]
    for figure, (page, design, model) in BARS.items():
        rows += [(figure, design, model, *rest) for rest in bars(document[page - 1])]
    return pd.DataFrame(rows, columns=[*KEYS, "success"]).sort_values(KEYS)


def main() -> int:
    """Compare the PDF with the stored table, and return the exit status."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("pdf", type=Path, help="JMLR 17(87), as the journal publishes it")
    parser.add_argument("--write", action="store_true", help=f"replace {TABLE.name}")
    options = parser.parse_args()
    if not options.pdf.is_file() or sha256(options.pdf.read_bytes()).hexdigest() != SHA256:
        parser.error(f"{options.pdf} is not the journal's PDF, whose SHA-256 is {SHA256}.")

    drawn = read(options.pdf)
    found = drawn.assign(success=drawn["success"].round(2).abs())
    stored = pd.read_csv(TABLE, dtype={"model": str})
    both = found.merge(stored, how="outer", on=KEYS, suffixes=("_read", "_stored"))
    differing = both[both["success_read"] != both["success_stored"]]
    rounding = (drawn["success"] - found["success"]).abs().max()
    print(f"Read {len(found)} values, all within {rounding:.0e} of a multiple of 0.01.")
    print(f"{len(differing)} differ from {TABLE.name}.")
    if len(differing):
        print(differing.to_string(index=False))
    if options.write:
        found.to_csv(TABLE, index=False)
    return int(len(differing) > 0 and not options.write)


def _is(color: Any, wanted: tuple[float, ...]) -> bool:
    return color is not None and tuple(round(value, 1) for value in color) == wanted


def _centre(marker: dict[str, Any]) -> float:
    heights = [point.y for _, *ends in marker["items"] for point in ends]
    return sum(heights) / len(heights)


if __name__ == "__main__":
    sys.exit(main())
