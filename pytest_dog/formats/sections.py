"""Splitting Markdown at its headings."""

import re
import unicodedata
from collections import Counter

from msgspec import Struct

TOP = "_top"
_FRONT_MATTER = re.compile(
    r"---[ \t]*\n(?!\n).*?^(?:---|\.\.\.)[ \t]*$|\+\+\+[ \t]*\n.*?^\+\+\+[ \t]*$", re.S | re.M
)


class Section(Struct, frozen=True):
    """A heading and its body, which start at line `first_line` of the file, counted from 1."""

    slug: str
    first_line: int
    text: str


def split_sections(text: str) -> list[Section]:
    """The sections of `text`, whose lines end in line feeds. No line but a blank one is left out.

    A heading with no body joins the section after it, which keeps its own slug. What comes
    before the first heading is the section `_top`.
    """
    from markdown_it import MarkdownIt

    # Inline markup is most of the parser's work, and only that of headings is needed.
    blocks = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable("inline")
    inlines = MarkdownIt("commonmark").enable("strikethrough")
    references: dict[str, object] = {}
    front = match[0] if (match := _FRONT_MATTER.match(text)) else ""
    tokens = blocks.parse("\n" * front.count("\n") + text[len(front) :], references)
    lines = text.split("\n")

    slugs = _Slugs()
    headings = [(0, 0, TOP)]
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            # Quoted and listed headings split nothing, but GitHub counts them as repeats.
            parts = inlines.parseInline(tokens[index + 1].content, references)[0].children or ()
            slug = slugs.add("".join(p.content for p in parts if p.type in ("text", "code_inline")))
            if token.level == 0:
                headings.append((token.map[0], token.map[1], slug))

    sections = []
    start = 0
    ends = [heading[0] for heading in headings[1:]] + [len(lines)]
    for (_, body, slug), end in zip(headings, ends, strict=True):
        if end < len(lines) and not any(line.strip() for line in lines[body:end]):
            continue
        if filled := [number for number in range(start, end) if lines[number].strip()]:
            first, last = filled[0], filled[-1]
            sections.append(Section(slug, first + 1, "\n".join(lines[first : last + 1])))
        start = end
    return sections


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
    is_letter = category[0] in "LM" or character.islower() or character.isupper()
    return is_letter or character == "-" or category in ("Nd", "Nl", "Pc")
