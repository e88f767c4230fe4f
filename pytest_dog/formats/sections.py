"""Splitting a page at its headings."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import Struct

from pytest_dog.core.errors import DogError
from pytest_dog.formats import markup

TOP = "_top"


class Section(Struct, frozen=True):
    """A heading and its body, from its first line to its last, counted from 1."""

    slug: str
    first_line: int
    last_line: int


def splitter(name: str) -> str:
    """The language that a file of this name is split as."""
    if kind := markup.kind_of(name):
        return kind
    raise DogError(
        "'per: section' splits Markdown, MDX, reStructuredText, AsciiDoc and LaTeX, and "
        f"{name} is none of them. Leave out 'per', or leave the file out with '!pattern'."
    )


def split_sections(name: str, text: str) -> list[Section]:
    """The sections of `text`, whose lines end in line feeds. No line but a blank one is left out.

    A heading with no body joins the section after it, which keeps its own slug. What comes
    before the first heading is the section `_top`.
    """
    lines = text.split("\n")
    found = markup.headings(splitter(name), text, name)
    named = zip(found, _slugs(heading.title for heading in found), strict=True)
    headings = [
        (0, 0, TOP),
        *((each.start, each.body, slug) for each, slug in named if each.splits),
    ]

    sections = []
    start = 0
    ends = [heading[0] for heading in headings[1:]] + [len(lines)]
    for (_, body, slug), end in zip(headings, ends, strict=True):
        if end < len(lines) and not any(line.strip() for line in lines[body:end]):
            continue
        if filled := [number for number in range(start, end) if lines[number].strip()]:
            sections.append(Section(slug, filled[0] + 1, filled[-1] + 1))
        start = end
    return sections


def _slugs(titles: Iterable[str]) -> Iterator[str]:
    """GitHub's anchors for the headings of one file."""
    taken, repeats = {TOP}, Counter[str]()
    for title in titles:
        slug = stem = "".join(filter(_is_kept, title.lower().replace(" ", "-"))) or "section"
        while slug in taken:
            repeats[stem] += 1
            slug = f"{stem}-{repeats[stem]}"
        taken.add(slug)
        yield slug


def _is_kept(character: str) -> bool:
    category = unicodedata.category(character)
    is_letter = category[0] in "LM" or character.islower() or character.isupper()
    return is_letter or character == "-" or category in ("Nd", "Nl", "Pc")
