"""Splitting Markdown at its headings."""

import unicodedata
from collections import Counter
from typing import TYPE_CHECKING

from msgspec import Struct

if TYPE_CHECKING:
    from markdown_it.token import Token

TOP = "_top"


class Section(Struct, frozen=True):
    slug: str
    #: The line of the file, counted from 1, at which `text` starts.
    first_line: int
    text: str


def split_sections(text: str) -> list[Section]:
    """The sections of `text`, whose lines end in line feeds. No line but a blank one is left out.

    A heading with no body joins the section after it, which keeps its own slug. What comes
    before the first heading is the section `_top`.
    """
    from markdown_it import MarkdownIt
    from mdit_py_plugins.front_matter import front_matter_plugin

    # Inline markup is most of the parser's work, and only that of headings is needed.
    blocks = MarkdownIt("commonmark").enable("table").use(front_matter_plugin).disable("inline")
    inlines = MarkdownIt("commonmark").enable("strikethrough")
    references: dict[str, object] = {}
    tokens = blocks.parse(text, references)
    lines = text.split("\n")

    slugs = _Slugs()
    headings = [(0, 0, TOP)]
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            # Quoted and listed headings split nothing, but GitHub counts them as repeats.
            slug = slugs.add(_title(inlines.parseInline(tokens[index + 1].content, references)))
            if token.level == 0:
                headings.append((token.map[0], token.map[1], slug))

    sections = []
    start = 0
    ends = [heading[0] for heading in headings[1:]] + [len(lines)]
    for (_, body, slug), end in zip(headings, ends, strict=True):
        if not any(line.strip() for line in lines[body:end]):
            if slug == TOP:
                start = end
            if slug == TOP or end < len(lines):
                continue
        last = end
        while last > body and not lines[last - 1].strip():
            last -= 1
        sections.append(Section(slug, start + 1, "\n".join(lines[start:last])))
        start = end
    return sections


def _title(tokens: "list[Token]") -> str:
    children = tokens[0].children or ()
    return "".join(child.content for child in children if child.type in ("text", "code_inline"))


class _Slugs:
    """GitHub's anchors for the headings of one file."""

    def __init__(self) -> None:
        self._taken = {TOP}
        self._repeats: Counter[str] = Counter()

    def add(self, title: str) -> str:
        stem = "".join(filter(_is_kept, title.lower().replace(" ", "-"))) or "section"
        slug = stem
        while slug in self._taken:
            self._repeats[stem] += 1
            slug = f"{stem}-{self._repeats[stem]}"
        self._taken.add(slug)
        return slug


def _is_kept(character: str) -> bool:
    category = unicodedata.category(character)
    return character == "-" or category[0] in "LM" or category in ("Nd", "Nl", "Pc")
