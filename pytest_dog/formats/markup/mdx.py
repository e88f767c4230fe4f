"""MDX: Markdown with imports and components, and without HTML blocks or indented code."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from pytest_dog.formats.markup import markdown
from pytest_dog.formats.markup.model import Directive, Heading, blanked

# A fence is matched only so that what it holds is passed over.
_NOT_MARKDOWN = re.compile(
    r"(?P<fence>^[ \t]*(`{3,}(?![^\n]*`)|~{3,}).*?(?:\n[ \t]*\2[`~]*[ \t]*$|\Z))"
    r"|^[ \t]*(?:\{/\*.*?(?:\*/\s*\}|\Z)|<!--.*?(?:-->|\Z))"
    r"|^[ \t]*</?[A-Za-z][\w.]*(?:[ \t][^<>\n]*)?>[ \t]*$",
    re.S | re.M,
)
# A component that starts with a heading goes with that.
_OPENING = re.compile(r"[ \t]*+(<[A-Za-z][^<>]*(?<!/)>[ \t]*)?")


def headings(text: str) -> Iterator[Heading]:
    lines = text.split("\n")
    # Without its comments, and the tags that would else be the first line of a paragraph.
    text = _NOT_MARKDOWN.sub(lambda match: match["fence"] or blanked(match), text)
    for heading in markdown.headings(text, mdx=True):
        start = heading.start
        while start and _OPENING.fullmatch(lines[start - 1]):
            start -= 1
        yield replace(heading, start=start)


def directives(text: str) -> Iterator[Directive]:
    return markdown.directives(text, mdx=True)
