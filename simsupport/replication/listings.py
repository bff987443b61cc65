"""The code behind a result, folded away in the HTML."""

import ast
import inspect
import sys
from functools import cache
from types import ModuleType
from typing import Any

from .typeset import Markdown

_FOLDED = """
::: {{.content-visible when-format="html"}}
<details class="declaration"><summary>Code: <code>{file}</code></summary>

```python
{code}
```

</details>
:::
"""


def source(declared: Any) -> str:
    """Return a function's or class's source, after all in its own file that it depends on."""
    definitions = _definitions(sys.modules[declared.__module__])
    needed, waiting = set(), [declared.__name__]
    while waiting:
        if (name := waiting.pop()) in definitions and name not in needed:
            needed.add(name)
            waiting += definitions[name][1]
    texts = (text for name, (text, _) in definitions.items() if name in needed)
    return "\n\n\n".join(dict.fromkeys(texts))


def code(declared: Any) -> Markdown:
    """Fold the `source` of a function, a class, or the class of a result."""
    declared = declared if hasattr(declared, "__name__") else type(declared)
    file = declared.__module__.replace(".", "/") + ".py"
    return Markdown(_FOLDED.format(file=file, code=source(declared)))


@cache
def _definitions(module: ModuleType) -> dict[str, tuple[str, set[str]]]:
    """Map each name that a module defines to the text of its definition and the names it reads."""
    found: dict[str, tuple[str, set[str]]] = {}
    text = inspect.getsource(module)
    lines = text.splitlines()
    for node in ast.parse(text).body:
        names = [each for each in ast.walk(node) if isinstance(each, ast.Name)]
        own = {each.id for each in names if isinstance(each.ctx, ast.Store)}
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            defined, first = [node.name], min(each.lineno for each in [node, *node.decorator_list])
        elif isinstance(node, ast.Assign):
            targets = ast.walk(node.targets[0])
            defined, first = (
                [each.id for each in targets if isinstance(each, ast.Name)],
                node.lineno,
            )
        else:
            continue
        while lines[first - 2].startswith("#"):
            first -= 1
        definition = (
            "\n".join(lines[first - 1 : node.end_lineno]),
            {each.id for each in names} - own,
        )
        found |= dict.fromkeys(defined, definition)
    return found
