"""Markdown tables, printed a row at a time, and the tally of targets."""

from typing import NamedTuple


class Target(NamedTuple):
    """As a cell it shows what was measured, in bold if that misses."""

    statement: str
    measured: str
    met: bool

    def __str__(self):
        return self.measured if self.met else f"**{self.measured}**"


class Report:
    def __init__(self):
        self.targets = []

    def table(self, title, columns):
        self.title, self.columns = title, ["Case", *columns]
        print(f"\n## {title}\n")
        self._print(self.columns)
        self._print(["---"] * len(self.columns))

    def case(self, name):
        self.name, self.label = name, name

    def row(self, *cells, targets=()):
        """Print a row. Targets are cells, or else are stated with a verdict in its last column."""
        verdicts = [f"{text}: {'met' if met else '**missed**'}" for text, _, met in targets]
        line = [self.label, *map(str, cells)] + [""] * (len(self.columns) - len(cells) - 1)
        line[-1] += "; ".join(verdicts)
        self._print(line)
        stated = [*targets, *(cell for cell in cells if isinstance(cell, Target))]
        self.targets += [(self.title, self.name, *target) for target in stated]
        self.label = ""

    def summary(self):
        missed = [target[:-1] for target in self.targets if not target[-1]]
        print(f"\n## Targets\n\n{len(self.targets) - len(missed)} of {len(self.targets)} met.\n")
        if missed:
            for cells in [["Suite", "Case", "Missed target", "Measured"], ["---"] * 4, *missed]:
                self._print(cells)

    @staticmethod
    def _print(cells):
        print("| " + " | ".join(cells) + " |", flush=True)


def figure(value):
    return f"{value:,.0f}" if value >= 99.5 else f"{value:#.2g}".rstrip(".")


def duration(run):
    units = [(1, "s"), (1e-3, "ms"), (1e-6, "µs")]
    size, unit = next((pair for pair in units if run.seconds >= pair[0]), units[-1])
    return f"{'> ' * run.cut_off}{run.seconds / size:.3g} {unit}"


def ratio(peer, ours):
    return f"{'> ' * peer.cut_off}{figure(peer.seconds / ours.seconds)}×"


def faster(times, peer, ours, than=""):
    """The target that ours is `times` as fast as the peer."""
    text = f"≥ {times:,}×" if times >= 1 else f"at most {1 / times:.2g}× slower than"
    return Target(f"{text} {than}".strip(), ratio(peer, ours), peer.seconds >= times * ours.seconds)


def memory(run, problem):
    """Extra memory, also as a multiple of X where X is large enough for that to mean much."""
    if run.memory is None:
        return ""
    multiple = f" ({figure(run.memory / problem.nbytes)} X)" if problem.nbytes >= 1e7 else ""
    return f"{run.memory / 1e6:,.0f} MB{multiple}"
