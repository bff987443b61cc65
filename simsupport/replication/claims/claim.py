"""What a claim is, how one is declared, and the result of running it."""

import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from .checks import Check

Kind = Literal["identity", "explicit bound", "rate", "conjecture"]

# What a check should find. The last two name a counterexample: to a statement as the paper makes
# it, or to more than the paper promises.
Expected = Literal["supported", "false as stated", "caution"]

# The number in JMLR 17(87) of each statement of arXiv:1511.08102. Sections and figures agree.
JMLR = {
    "2.3": "2.1.3",
    "2.4": "2.2.1",
    "2.6": "2.2.3",
    "2.7": "2.3.1",
    "2.10": "2.3.4",
    "2.11": "2.3.5",
    "2.12": "2.3.6",
    "2.13": "2.3.7",
    "2.14": "2.3.8",
    "2.15": "2.3.9",
    "2.16": "2.3.10",
    "3.1": "3.1.1",
    "3.2": "3.2.1",
    "3.3": "3.2.2",
    "A.1": "A.0.1",
    "A.2": "A.0.2",
    "C.1": "C.0.1",
    "D.1": "D.0.1",
    "E.1": "E.0.1",
    "E.2": "E.0.2",
}

THOROUGH = 5


@dataclass(frozen=True)
class Run:
    """What an experiment is given: its own random stream, and how hard to work."""

    rng: np.random.Generator
    effort: int

    def seed(self) -> int:
        """Draw a seed for a library call."""
        return int(self.rng.integers(2**32))

    def seeds(self, count: int) -> list[int]:
        """Draw a seed for each of ``count`` replicates, or of more in a thorough run."""
        return [self.seed() for _ in range(count * self.effort)]


@dataclass(frozen=True)
class Claim:
    """A statement of the paper, the experiment that checks it, and a negative control.

    Attributes
    ----------
    id : str
    preprint : str
        Where the statement is, in the preprint's numbering.
    kind : {"identity", "explicit bound", "rate", "conjecture"}
    title, statement, setup, control : str
        A sentence without notation, the statement in our words, the experiment, and the control.
        The last three set mathematics between dollar signs.
    change : mapping
        The arguments of the experiment that make it the control.
    expected : {"supported", "false as stated", "caution"}
    ours : bool
        Whether the statement is ours, and so is not counted for or against the authors.
    experiment : callable
        Maps a `Run` to a `Check`.
    """

    id: str
    preprint: str
    kind: Kind
    title: str
    statement: str
    setup: str
    control: str
    change: Mapping[str, Any]
    expected: Expected
    ours: bool
    experiment: Callable[..., Check] = field(repr=False)

    @property
    def jmlr(self) -> str:
        """Where the statement is, in the journal's numbering."""
        if self.preprint.startswith("Section"):
            return self.preprint
        return " ".join(JMLR.get(word, word) for word in self.preprint.split())

    def check(self, seed: int = 0, thorough: bool = False, *, control: bool = False) -> Check:
        """Run the experiment or its control, on a random stream that nothing else shares."""
        rng = np.random.default_rng([zlib.crc32(self.id.encode()), control, seed])
        run = Run(rng, THOROUGH if thorough else 1)
        return self.experiment(run, **(self.change if control else {}))


def claim(
    id: str,
    preprint: str,
    kind: Kind,
    *,
    title: str,
    statement: str,
    setup: str,
    control: str,
    change: Mapping[str, Any],
    expected: Expected = "supported",
    ours: bool = False,
) -> Callable[[Callable[..., Check]], Claim]:
    """Turn the decorated experiment into a `Claim`, whose attributes these arguments are."""
    return lambda experiment: Claim(
        id, preprint, kind, title, statement, setup, control, change, expected, ours, experiment
    )


@dataclass(frozen=True)
class Result:
    """A claim with the outcome of its experiment and of its control."""

    claim: Claim
    check: Check
    control: Check

    @property
    def verdict(self) -> str:
        """One of "supported", "vacuous" and "error", or else what a failed check means.

        That is the claim's expected verdict if it sets out a counterexample, or "contradicted".
        """
        outcome = _outcome(self.check)
        foreseen = outcome == "contradicted" and self.claim.expected != "supported"
        return self.claim.expected if foreseen else outcome

    @property
    def control_failed(self) -> bool:
        """Whether the control, as it must, came out the other way from what the claim expects."""
        opposite = "contradicted" if self.claim.expected == "supported" else "supported"
        return _outcome(self.control) == opposite

    @property
    def ok(self) -> bool:
        """Whether the verdict is the expected one and the control failed."""
        return self.verdict == self.claim.expected and self.control_failed


def _outcome(check: Check) -> str:
    if np.isnan(check.statistic):
        return "error"
    return "vacuous" if check.vacuous else "supported" if check.passed else "contradicted"
