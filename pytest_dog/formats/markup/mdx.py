"""MDX: Markdown with imports and components, and without HTML blocks or indented code."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from pytest_dog.formats.markup import markdown
from pytest_dog.formats.markup.model import Directive, Heading

# A component that starts with a heading goes with that.
_OPENING = re.compile(r"[ \t]*+(<[A-Za-z][^<>]*(?<!/)>[ \t]*)?")


def headings(text: str) -> Iterator[Heading]:
    lines = text.split("\n")
    for heading in markdown.headings(markdown.without_tags(text), mdx=True):
        start = heading.start
        while start and _OPENING.fullmatch(lines[start - 1]):
            start -= 1
        yield replace(heading, start=start)


def directives(text: str) -> Iterator[Directive]:
    return markdown.directives(text, mdx=True)
