"""Results as Quarto Markdown."""

import re
from collections.abc import Sequence

import pandas as pd

from ..listings import code
from ..pictures import Pictures
from ..typeset import Markdown, table
from . import report
from .checks import Check
from .claim import Claim, Result
from .registry import select

# In the PDF, an entry stays on the page of its plot.
_ENTRY = """
```{{=typst}}
#block(breakable: false, above: 1.6em)[
#set par(spacing: 0.85em)
```

### {claim.title} {{#{anchor} .unnumbered .unlisted}}

**{verdict}.** *{citation}; {claim.kind};* `{claim.id}`. {statement}

*Experiment.* {setup}

*Result.* {result} {note}

*Control.* {claim.control} {control}

{plot}

```{{=typst}}
]
```
{code}
"""
_LATEX = {
    r"‖(.*?)‖": r"\\lVert \1\\rVert",
    r"\|(\S+?)\|": r"\\left|\1\\right|",
    r"'(?!\()": r"^\\top ",
    r"(\w) ?\\(log|cos|exp)": r"\1\\,\\\2",
}


class Entries:
    """The results of `verify`, to be shown a few at a time."""

    def __init__(self, results: Sequence[Result], pictures: Pictures) -> None:
        self.results, self.pictures = {each.claim.id: each for each in results}, pictures

    def select(self, *patterns: str) -> list[Result]:
        """Return the results that these ids or shell patterns name, or all."""
        return [self.results[claim.id] for claim in select(patterns)]

    def hold(self, *patterns: str) -> bool:
        """Tell whether these checks and their controls all came out as expected."""
        return all(result.ok for result in self.select(*patterns))

    def show(self, *patterns: str) -> Markdown:
        """Set each claim with its experiment, control, plot and code."""
        return Markdown("".join(map(self._entry, self.select(*patterns))))

    def summary(self, *patterns: str) -> Markdown:
        """Tabulate claims in words alone, each linked to its entry."""
        rows = [
            {"Statement": _link(each.claim, each.claim.title), "In the paper": each.claim.jmlr}
            | {"Verdict": _verdict(each)}
            for each in self.select(*patterns)
        ]
        return table(pd.DataFrame(rows), text_columns=3)

    def statistics(self) -> Markdown:
        """Tabulate every check and its control against their thresholds."""
        rows = [
            {
                "Check": _link(each.claim, each.claim.id),
                "In the paper": "ours" if each.claim.ours else each.claim.jmlr,
                "Verdict": _verdict(each),
                "Statistic": _comparison(each.check),
                "Control": _comparison(each.control),
            }
            for each in self.select()
        ]
        return table(pd.DataFrame(rows), text_columns=3)

    def _entry(self, result: Result) -> str:
        claim, check = result.claim, result.check
        return _ENTRY.format(
            claim=claim,
            statement=_typeset(_statement(claim)),
            setup=_typeset(claim.setup),
            anchor=_anchor(claim),
            verdict=result.verdict.capitalize(),
            citation=report.citation(claim),
            result=f"The {check.measure} is {_scientific(check.statistic)}; {_limit(check)}.",
            note=check.note,
            control=_control(result),
            plot=self._plot(result),
            code=code(claim.experiment),
        )

    def _plot(self, result: Result) -> str:
        """Draw a result, unless it is one number or a list of rounding errors."""
        check = result.check
        if check.measure == "error" or len(check.x) == 1:
            return ""
        sides = ["outside" if each.passed else "partly inside" for each in (check, result.control)]
        alt = (
            f"The {check.measure} by {check.axis}. The claim's points lie {sides[0]} the shaded "
            f"region, and the control's {sides[1]} it."
        )
        return self.pictures(f"claim-{result.claim.id}", lambda: report.plot(result), alt)


def _typeset(text: str) -> str:
    """Turn the mathematics of a declaration, which is written to be read, into careful LaTeX."""

    def rewrite(match: re.Match[str]) -> str:
        formula = match[0]
        for written, latex in _LATEX.items():
            formula = re.sub(written, latex, formula)
        return formula

    return re.sub(r"\$.*?\$", rewrite, text)


def _statement(claim: Claim) -> str:
    """Return the statement, marking a caution's as one that nobody asserts."""
    text = claim.statement
    if claim.expected != "caution":
        return text
    return f"We test a reading that goes beyond the paper: that {text[0].lower()}{text[1:]}"


def _anchor(claim: Claim) -> str:
    return "claim-" + claim.id.lower().replace(".", "-")


def _link(claim: Claim, text: str) -> str:
    return f"[{text}](#{_anchor(claim)})"


def _verdict(result: Result) -> str:
    return result.verdict if result.verdict == "supported" else f"**{result.verdict}**"


def _scientific(value: float) -> str:
    mantissa, _, power = f"{value:.3g}".partition("e")
    if not power:
        return mantissa.replace("-", "−")
    return rf"${mantissa} \times 10^{{{int(power)}}}$".replace(r"$1 \times ", "$")


def _comparison(check: Check) -> str:
    return f"{_scientific(check.statistic)} {check.relation} {_scientific(check.threshold)}"


def _limit(check: Check) -> str:
    verb = "needs at least" if check.at_least else "allows"
    return f"the check {verb} {_scientific(check.threshold)}"


def _control(result: Result) -> str:
    """Say how the control came out, and give its threshold if that is not the claim's."""
    control = result.control
    value = _scientific(control.statistic)
    if _limit(control) != _limit(result.check):
        value += f" against a limit of {_scientific(control.threshold)}"
    outcome = "fails" if result.claim.expected == "supported" else "passes"
    ending = f"the check {outcome}" if result.control_failed else "**this is not as it should be**"
    # A failed control may fail in some of its settings only, and the value is the furthest of them.
    verb = "is then" if control.passed else f"then {'falls' if control.at_least else 'rises'} to"
    return f"The {control.measure} {verb} {value}, and {ending}."
