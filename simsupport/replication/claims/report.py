"""Results as text, JSON, Markdown and plots."""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ...plotting.claims import claim_figure
from .checks import Check
from .claim import Claim, Result
from .registry import select

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# In the PDF, an entry stays on the page of its plot.
_KEEP_WITH_NEXT = """

```{{=typst}}
#block(breakable: false, sticky: true)[
```

{}

```{{=typst}}
]
```

"""


def describe(claim: Claim) -> dict[str, Any]:
    """Return a claim's declaration, ready for JSON."""
    fields = ("id", "preprint", "jmlr", "kind", "title", "statement", "setup", "expected")
    control = {"description": claim.control}
    return {name: getattr(claim, name) for name in fields} | {"control": control}


def record(result: Result) -> dict[str, Any]:
    """Return a claim's declaration and outcome, ready for JSON."""
    described = describe(result.claim)
    control = {"outcome": _outcome(result), **_numbers(result.control), **described.pop("control")}
    outcome = {"verdict": result.verdict, "ok": result.ok, **_numbers(result.check)}
    return described | outcome | {"control": control}


def headline(results: Sequence[Result]) -> str:
    """Count the verdicts and the failed controls in one sentence."""
    verdicts = Counter(result.verdict for result in results).most_common()
    counts = ", ".join(f"{count} {verdict}" for verdict, count in verdicts)
    failed = sum(result.control_failed for result in results)
    return (
        f"Statements checked: {counts}. "
        f"Negative controls that failed, as they must: {failed} of {len(results)}."
    )


def listing(claims: Sequence[Claim]) -> str:
    """Describe claims for a terminal."""
    blocks = []
    for claim in claims:
        statement = f"{_source(claim)}. {claim.statement}"
        parts = (statement, f"Experiment: {claim.setup}", f"Control: {claim.control}")
        body = "\n".join(textwrap.fill(part, 92) for part in parts)
        blocks.append(f"{claim.id}: {claim.title}\n{textwrap.indent(body, '    ')}")
    return "\n\n".join(blocks)


def terminal_table(results: Sequence[Result]) -> str:
    """Tabulate results for a terminal, and spell out any that is unexpected."""
    rows = [("claim", "kind", "verdict", "statistic, threshold", "control", "")]
    rows += [
        (
            result.claim.id,
            result.claim.kind,
            result.verdict if result.ok else f"{result.verdict} (!)",
            _comparison(result.check),
            _outcome(result),
            _comparison(result.control),
        )
        for result in results
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    lines.insert(1, "-" * max(map(len, lines)))
    surprises = [
        f"(!) {result.claim.id} should be {result.claim.expected} and its control should fail. "
        f"{result.check.note} {result.control.note}".rstrip()
        for result in results
        if not result.ok
    ]
    fine = "Every outcome is the expected one. Simulation supports a claim; it does not prove it."
    return "\n".join([*lines, "", headline(results), *(surprises or [fine])])


def verdict_table(results: Sequence[Result]) -> str:
    """Tabulate results in Markdown, each linked to its entry from `show`."""
    lines = [
        "| Statement | Preprint | JMLR | Kind | Verdict | Statistic, threshold | Control |",
        "|:" + "|:".join("-" * width for width in (30, 16, 8, 14, 10, 17, 8)) + "|",
    ]
    for result in results:
        claim = result.claim
        verdict = result.verdict if result.verdict == "supported" else f"**{result.verdict}**"
        link, journal = f"[{claim.title}](#{_anchor(claim)})", (claim.jmlr or "").partition(" ")[2]
        outcome = (verdict, _comparison(result.check), _outcome(result))
        lines.append(f"| {' | '.join([link, claim.preprint, journal, claim.kind, *outcome])} |")
    return "\n".join(lines)


def entry(result: Result) -> str:
    """Describe one result in Markdown."""
    claim, check = result.claim, result.check
    parts = (claim.statement, claim.setup, check.note, claim.control)
    statement, setup, note, control = map(_markdown, parts)
    ours, theirs = (_comparison(each).replace(" ", "\u00a0") for each in (check, result.control))
    subject = "The check" if claim.expected == "supported" else "The refutation"
    return (
        f"### {claim.title}: {result.verdict} {{#{_anchor(claim)} .unnumbered .unlisted}}\n\n"
        f"*{_source(claim)}* (`{claim.id}`). {statement}\n\n"
        f"**Experiment.** {setup} **Result.** The {check.measure} is {ours}. {note} "
        f"**Control.** {control} {subject} {_outcome(result)}: {theirs}."
    )


def plot(result: Result) -> "Figure":
    """Draw a claim beside its control; a point in the shaded region refutes the statement."""
    return claim_figure(result.check, result.control)


def show(results: Sequence[Result], *patterns: str) -> None:
    """Display the entry and plot of the chosen claims in a notebook or a Quarto document."""
    import matplotlib.pyplot as plt
    from IPython.display import Markdown, display

    by_id = {result.claim.id: result for result in results}
    for claim in select(patterns):
        display(Markdown(_KEEP_WITH_NEXT.format(entry(by_id[claim.id]))))
        figure = plot(by_id[claim.id])
        display(figure)
        plt.close(figure)


def _source(claim: Claim) -> str:
    journal = f" ({claim.jmlr} in JMLR)" if claim.jmlr not in (None, claim.preprint) else ""
    return f"{claim.preprint}{journal}; {claim.kind}"


def _anchor(claim: Claim) -> str:
    return "claim-" + claim.id.lower().replace(".", "-")


def _outcome(result: Result) -> str:
    return "failed" if result.control_failed else "did not fail"


def _comparison(check: Check) -> str:
    if math.isnan(check.statistic):
        return "no result"
    relation = (("<", "≥") if check.at_least else (">", "≤"))[check.passed]
    return f"{check.statistic:.3g} {relation} {check.threshold:.3g}"


def _numbers(check: Check) -> dict[str, Any]:
    finite = {"statistic": check.statistic, "threshold": check.threshold}
    return {name: value if math.isfinite(value) else None for name, value in finite.items()} | {
        "relation": ">=" if check.at_least else "<=",
        "measure": check.measure,
        "vacuous": bool(check.vacuous),
        "note": check.note,
    }


def _markdown(text: str) -> str:
    """Escape plain text, setting what follows an underscore or a caret as an index."""
    text = re.sub(r"([*|<>\[\]])", r"\\\1", text)
    return re.sub(r"\^\(([^)]*)\)", r"^\1^", re.sub(r"_([A-Za-z0-9Σ]+)", r"~\1~", text))
