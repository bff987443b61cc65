"""Results as text, JSON and plots."""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ...plotting.claims import claim_figure
from .checks import Check
from .claim import Claim, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# The commands that the statements' mathematics uses, as a terminal can show them.
_PLAIN = {
    r"\\sqrt\{(\w)\}": r"√\1",
    r"\\sqrt": "√",
    r"\\hat\{g\}": "ĝ",
    r"_\{\\?(\w+)\}": r"_\1",
    r"_\{p,s\}": "_ps",
    r"[$\\]": "",
    r"\{": "(",
    r"\}": ")",
}


def describe(claim: Claim) -> dict[str, Any]:
    """Return a claim's declaration in plain text, ready for JSON."""
    fields = ("id", "preprint", "jmlr", "kind", "title", "statement", "setup", "expected")
    rest = {"ours": claim.ours, "control": {"description": plain(claim.control)}}
    return {name: plain(getattr(claim, name)) for name in fields} | rest


def record(result: Result) -> dict[str, Any]:
    """Return a claim's declaration and outcome, ready for JSON."""
    described = describe(result.claim)
    control = {
        "outcome": control_outcome(result),
        **_numbers(result.control),
        **described.pop("control"),
    }
    outcome = {"verdict": result.verdict, "ok": result.ok, **_numbers(result.check)}
    return described | outcome | {"control": control}


def tally(results: Sequence[Result]) -> str:
    """Count the verdicts, as in "3 supported, 2 cautions"."""
    counts = Counter(result.verdict for result in results).most_common()
    return ", ".join(
        f"{count} {verdict}{'s' * (count > 1 and verdict in ('caution', 'error'))}"
        for verdict, count in counts
    )


def headline(results: Sequence[Result]) -> str:
    """Count the verdicts on the authors' statements, on ours, and the failed controls."""
    groups = {
        "Checks of the authors' statements": [each for each in results if not each.claim.ours],
        "Checks of our own statements and tools": [each for each in results if each.claim.ours],
    }
    lines = [f"{whose}: {tally(group)}." for whose, group in groups.items() if group]
    failed = sum(result.control_failed for result in results)
    return "\n".join([*lines, f"Controls that failed, as they must: {failed} of {len(results)}."])


def listing(claims: Sequence[Claim]) -> str:
    """Describe claims for a terminal."""
    blocks = []
    for claim in claims:
        statement = f"{citation(claim)}; {claim.kind}. {claim.statement}"
        parts = (statement, f"Experiment: {claim.setup}", f"Control: {claim.control}")
        body = "\n".join(textwrap.fill(plain(part), 92) for part in parts)
        blocks.append(f"{claim.id}: {claim.title}\n{textwrap.indent(body, '    ')}")
    return "\n\n".join(blocks)


def terminal_table(results: Sequence[Result]) -> str:
    """Tabulate results for a terminal, and spell out any that is unexpected."""
    rows = [("claim", "in the journal", "verdict", "statistic, threshold", "control", "")]
    rows += [
        (
            result.claim.id,
            "(ours)" if result.claim.ours else result.claim.jmlr,
            result.verdict if result.ok else f"{result.verdict} (!)",
            _comparison(result.check),
            control_outcome(result),
            _comparison(result.control),
        )
        for result in results
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    lines.insert(1, "-" * max(map(len, lines)))
    surprises = [
        f'(!) {result.claim.id} should be "{result.claim.expected}" and its control should fail. '
        f"{result.check.note} {result.control.note}".rstrip()
        for result in results
        if not result.ok
    ]
    fine = "Every outcome is the expected one. Simulation supports a claim; it does not prove it."
    return "\n".join([*lines, "", headline(results), *(surprises or [fine])])


def plot(result: Result) -> "Figure":
    """Draw a claim beside its control; a point in the shaded region contradicts the statement."""
    return claim_figure(result.check, result.control)


def plain(text: str) -> str:
    """Rewrite the mathematics of a declaration without LaTeX."""
    for command, replacement in _PLAIN.items():
        text = re.sub(command, replacement, text)
    return text


def citation(claim: Claim) -> str:
    """Say where a statement is, in the journal and the preprint, and whose it is."""
    where = claim.jmlr + f" ({claim.preprint} in the preprint)" * (claim.jmlr != claim.preprint)
    where += " of the paper" * where.startswith("Section")
    return f"Ours, on {where}" if claim.ours else where


def control_outcome(result: Result) -> str:
    """Say whether the control failed, as it must."""
    return "failed" if result.control_failed else "did not fail"


def _comparison(check: Check) -> str:
    if math.isnan(check.statistic):
        return "no result"
    return f"{check.statistic:.3g} {check.relation} {check.threshold:.3g}"


def _numbers(check: Check) -> dict[str, Any]:
    finite = {"statistic": check.statistic, "threshold": check.threshold}
    return {name: value if math.isfinite(value) else None for name, value in finite.items()} | {
        "relation": ">=" if check.at_least else "<=",
        "measure": check.measure,
        "vacuous": bool(check.vacuous),
        "note": check.note,
    }
