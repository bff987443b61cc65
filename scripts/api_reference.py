"""Print docs/api.md from the signatures and docstrings of the public names."""

import inspect
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import simsupport as ss

SECTIONS = {
    "paths": "Paths",
    "table": "Outcomes",
    "precision": "CLIME",
    "estimators": "Estimators",
    "models": "Models",
    "study": "Studies",
    "theory": "Theory",
    "datasets": "Data",
}
INTRODUCTION = """\
# API reference

Every public name, after `import simsupport as ss`. `help(name)` describes each parameter and
attribute. Selectors also have scikit-learn's `get_support`, `get_feature_names_out` and
`transform`. To refresh this page, run `python scripts/api_reference.py > docs/api.md`.
"""


def public_names() -> Iterator[tuple[str, Any]]:
    """Yield each public object once, under its shortest name."""
    for name in ss.__all__:
        value = getattr(ss, name)
        if not inspect.ismodule(value):
            yield name, value
            continue
        for inner in value.__all__:
            if inner not in ss.__all__:
                yield f"{name}.{inner}", getattr(value, inner)


def row(name: str, value: Any, called: bool) -> str:
    """Return a table row with the call, less its annotations, and the docstring's first line."""
    if called:
        parameters = inspect.signature(value).parameters.values()
        bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
        name += str(inspect.Signature(bare))
    summary = (inspect.getdoc(value) or "").partition("\n")[0].replace("``", "`")
    return f"| `{name}` | {summary.replace('|', '&#124;')} |"


def rows(name: str, value: Any) -> Iterator[str]:
    """Yield the row of an object and, for a class, those of its own public members."""
    is_class = inspect.isclass(value)
    built_by_users = is_class and (hasattr(value, "fit") or hasattr(value, "sample"))
    yield row(name, value, inspect.isfunction(value) or built_by_users)
    if not is_class or ss.Design in value.__mro__[1:]:
        return
    for member, item in vars(value).items():
        if not member.startswith("_") and member != "fit" and not member.startswith("set_"):
            item = getattr(item, "fn", item)  # a method that only some fits have
            if inspect.isfunction(item):
                yield row(f"{name}.{member}", item, True)
            elif isinstance(item, property | cached_property):
                yield row(f"{name}.{member}", item, False)


def page() -> str:
    """Return the whole page."""
    parts = [INTRODUCTION]
    for folder, title in SECTIONS.items():
        found = [pair for pair in public_names() if pair[1].__module__.split(".")[1] == folder]
        found.sort(key=lambda pair: (inspect.isclass(pair[1]), pair[0]))
        table = "\n".join(line for pair in found for line in rows(*pair))
        parts.append(f"## {title}\n\n| Name | What it is |\n|---|---|\n{table}\n")
    return "\n".join(parts)


if __name__ == "__main__":
    print(page(), end="")
