"""Markdown, with what MyST, MkDocs and Docusaurus add to it."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from pytest_dog.formats.markup import mkdocs, myst, partials, sphinx
from pytest_dog.formats.markup.model import (
    BUILT,
    FRONT_MATTER,
    Directive,
    Figure,
    Gap,
    Heading,
    blanked,
    by_line,
    in_tags,
)

#: The mark of an admonition, a tab, a definition or a footnote, after its indent.
CONTAINER = re.compile(
    r"^([ \t>]*)((?:!!!|\?\?\?\+?)[\w ][\w -]*|===[!+]* +(?=\")|: {1,3}|\[\^[^\]\s]+\]: )", re.M
)

_COLON_FENCE = re.compile(r"(?:[ \t>]|(?:[-*+]|\d+[.)])[ \t])*+(:{3,})[ \t]*(\{.*)")
_COLONS = re.compile(r"[ \t>]*:::")
# A fence is matched only so that what it holds is passed over.
_NOT_MARKDOWN = re.compile(
    r"(?P<fence>^[ \t>]*+(?:(?:[-*+:]|\d+[.)])[ \t]+)?(`{3,}+(?![^\n]*`)|~{3,}+)"
    r".*?(?:\n[ \t>]*\2[`~]*[ \t]*$|\Z))"
    r"|^[ \t]*(?:\{/\*.*?(?:\*/\s*\}|\Z)|<!--.*?(?:-->|\Z))"
    r"|^[ \t]*</?[A-Za-z][\w.]*(?:[ \t][^<>\n]*)?>[ \t]*$",
    re.S | re.M,
)
_CODE_SPAN = re.compile(r"(?<!`)(`++)[^\n]{1,500}?(?<!`)\1(?!`)")
_COMMENT = re.compile(r"<!--(?!\s*@include:).*?(?:-->|\Z)|\{/\*.*?(?:\*/\}|\Z)", re.S)
_NEEDS_BUILD = re.compile(
    r"^[ \t]*:::[ \t]+(?!(?:note|tip|info|warning|danger|caution|details|code-group|raw)\b)"
    r"[A-Za-z_][\w.:-]*[ \t]*$"  # mkdocstrings
    r"|\{%-?\s*(?:include|render)[^%]{0,500}%\}|\{![^\n!]{1,200}!\}|^\{\* [^\n]{1,200} \*\}"
    r"|\{\{[<%#]\s*(?:include|readfile|rustdoc_include)[^\n}]{0,200}\}\}"
    r"|^<<< +[@.][^\n]{1,200}|<!--\s*@include:[^\n>]{1,200}>"  # VitePress
    r"|<include[ >][^\n]{1,200}</include>|\brequire\(.!*raw-loader[^\n)]{1,200}\)"
    r"|\[!(?i:include|code-\w+) ?\[[^\n]{1,200}|^:::code [^\n]{1,200}|<Snippet file=[^\n>]{1,200}>",
    re.M,
)
# These are mostly used to fill a code block, so they count there too.
_FILLS_CODE = re.compile(
    r"^[ \t]*(?:\{![^\n!]{1,200}!\}|\{\{#(?:rustdoc_)?include [^\n}]{1,200}\}\})[ \t]*$"
    r"|^[ \t]*```(?:\w+ [^\n]{0,200}\bfile=[.<]|\{r[^\n]{0,200}\bchild ?=)[^\n]*",
    re.M,
)


def headings(text: str, *, mdx: bool = False) -> Iterator[Heading]:
    references: dict[str, Any] = {}
    tokens = block_parser(mdx).parse(split_front_matter(text)[1], references)
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            parts = _inline(tokens[index + 1].content, references)
            title = "".join(part.content for part in parts if part.type in ("text", "code_inline"))
            yield Heading(token.map[0], token.map[1], title, splits=token.level == 0)


def directives(text: str, *, mdx: bool = False) -> Iterator[Directive]:
    page = _Page(text, mdx=mdx)
    yield from page.found
    prose = page.prose()
    hidden = {number for number, line in enumerate(prose.split("\n")) if not line.strip()}
    yield from mkdocs.snippets(page.lines, hidden)
    yield from partials.imported(page.lines, prose)
    yield from in_tags(prose)
    for line, match in (*by_line(_NEEDS_BUILD, prose), *by_line(_FILLS_CODE, text)):
        yield Gap(line, match[0].strip(), BUILT)
    yield from page.figures(prose.split("\n"))


def without_tags(text: str) -> str:
    """Blanks for comments and for tags that stand alone, so that Markdown goes on after them."""
    return _NOT_MARKDOWN.sub(lambda match: match["fence"] or _blanked_if_closed(match), text)


def split_front_matter(text: str) -> tuple[str, str]:
    """The front matter, and the text with blanks for it."""
    if not (front := FRONT_MATTER.match(text)):
        return "", text
    return front[0], blanked(front) + text[front.end() :]


def containers_as_lists(text: str) -> str:
    """The body of a `CONTAINER` is indented just as that of a list item is, and is no code."""
    return CONTAINER.sub(
        lambda match: match[1] + "-   "[: len(match[2])].ljust(len(match[2]), "."), text
    )


@cache
def block_parser(mdx: bool) -> MarkdownIt:
    # Inline markup is most of the parser's work, and little of it is needed.
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable("inline")
    return parser.disable(["code", "html_block"]) if mdx else parser


class _Page:
    """Which lines of a page are code, and what its MyST directives mean."""

    def __init__(self, text: str, *, mdx: bool) -> None:
        self.lines = text.split("\n")
        self.code: set[int] = set()
        self.found: list[Directive] = []
        self._parser = block_parser(mdx)
        self._references: dict[str, Any] = {}
        self._paragraphs: list[range] = []
        front, body = split_front_matter(text)
        self._front = range(front.count("\n") + bool(front))
        body = without_tags(body)
        self._walk(containers_as_lists(body), 0, 0)
        self._colon_fences(body.split("\n"))

    def prose(self) -> str:
        """The page, with blanks for its code and comments."""
        hidden = self.code.union(self._front)
        text = "\n".join("" if n in hidden else line for n, line in enumerate(self.lines))
        return _COMMENT.sub(_blanked_if_closed, _CODE_SPAN.sub(blanked, text))

    def figures(self, prose: list[str]) -> Iterator[Figure]:
        for lines in self._paragraphs:
            text = "\n".join(prose[lines.start : lines.stop])
            for token in _inline(text, self._references) if "![" in text else ():
                if token.type == "image":
                    yield Figure(lines.start, str(token.attrs["src"]), "web")

    def _walk(self, text: str, first: int, depth: int) -> None:
        if depth > myst.MOST_NESTED:
            raise RecursionError
        last_paragraph = None
        for token in self._parser.parse(text, self._references):
            if not token.map:
                continue
            lines = range(first + token.map[0], first + token.map[1])
            if token.type == "fence":
                self._fence(token, lines, depth)
            elif token.type == "code_block":
                self.code.update(lines)
            elif token.type in ("inline", "html_block") and lines != last_paragraph:
                self._paragraphs.append(last_paragraph := lines)

    def _fence(self, token: Token, lines: range, depth: int) -> None:
        body = token.content.removesuffix("\n").split("\n")
        fence = myst.fence(token.info, body)
        self._directive(fence, body, lines, token.markup)
        if fence.holds == "markup":
            self._walk(token.content, lines.start + 1, depth + 1)
        else:
            self.code.update(lines)

    def _colon_fences(self, page: list[str]) -> None:
        """Their bodies have been parsed already, since the parser takes the colons for text."""
        for number, line in enumerate(page):
            if number in self.code or not (match := _COLON_FENCE.match(line)):
                continue
            marker, info = match.groups()
            lines, body = range(number, number + 1), list[str]()
            fence = myst.fence(info, body)
            if fence.name and fence.holds != "markup":
                rest = (self.lines[n] for n in range(number + 1, len(self.lines)))
                inside = takewhile(lambda line: not _COLONS.match(line), rest)
                body = [_without_margin(line, match.start(1)) for line in inside]
                self.code.update(lines := range(number, number + len(body) + 2))
            self._directive(myst.fence(info, body), body, lines, marker)

    def _directive(self, fence: myst.Fence, body: list[str], lines: range, marker: str) -> None:
        if fence.holds == "rst":
            from pytest_dog.formats.markup import rst

            blocks = rst.blocks(body, lines.start + 1)
        else:
            span = lines.start, min(lines.stop, len(self.lines)) - 1
            has_body = any(map(str.strip, body[fence.body_start :]))
            blocks = [
                sphinx.Block(fence.name, fence.argument, fence.options, *span, marker, has_body)
            ]
        for block in blocks:
            self.found += sphinx.meaning(block, self.lines)


def _without_margin(line: str, width: int) -> str:
    return (line[:width].lstrip(" \t>") + line[width:]).rstrip()


def _blanked_if_closed(match: re.Match[str]) -> str:
    return blanked(match) if match[0].rstrip(" \t").endswith((">", "}")) else match[0]


@cache
def _inlines() -> MarkdownIt:
    return MarkdownIt("commonmark").enable("strikethrough")


def _inline(text: str, references: dict[str, Any]) -> list[Token]:
    return _inlines().parseInline(text, references)[0].children or []
