"""Figures as files and the Markdown that shows them, with a second layout for phones."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..plotting.figures import PHONE_WIDTH, WIDTH, finish
from .typeset import Markdown

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Pictures:
    """Where figures are written, and whether each is drawn again with its panels stacked.

    Shrunk to a phone, the labels of a wide figure cannot be read. The style sheet shows whichever
    of the classes ``wide`` and ``narrow`` suits the screen.
    """

    folder: Path
    phones: bool = False

    def __call__(self, name: str, draw: Callable[[], "Figure"], alt: str) -> Markdown:
        """Save what ``draw`` returns, and show it with this description."""
        import matplotlib

        self.folder.mkdir(parents=True, exist_ok=True)
        images = []
        for kind, width in [("wide", WIDTH), ("narrow", PHONE_WIDTH)][: 1 + self.phones]:
            with matplotlib.rc_context({"figure.figsize": (width, 4.0)}):
                finish(draw()).savefig(file := self.folder / f"{name}-{kind}.svg")
            images.append(f'![]({file.as_posix()}){{.{kind} fig-alt="{alt}" width=100%}}')
        return Markdown("\n\n".join(images))
