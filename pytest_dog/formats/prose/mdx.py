"""The prose of MDX: Markdown without its imports, expressions and components' tags."""

import re

from pytest_dog.formats.markup.model import brace_pairs
from pytest_dog.formats.prose import markdown
from pytest_dog.formats.prose.mask import BREAK, Mask

_STATEMENT = re.compile(rf"(?<![^{BREAK}])(?:import|export) [^{BREAK}]*")
_FRAGMENT = re.compile(r"</?>")


def read(mask: Mask) -> None:
    markdown.read_blocks(mask, mdx=True)
    done = 0
    for start, end in sorted(brace_pairs(mask.text).items()):
        if start >= done and mask.source[start - 1 : start] != "\\":
            mask.skip(start, done := end)
    for statement in _STATEMENT.finditer(mask.text):
        if mask.source[statement.start() - 1 : statement.start()] in ("", "\n"):
            mask.cut(*statement.span())
    mask.apply(_FRAGMENT)
    markdown.read_extensions(mask)
