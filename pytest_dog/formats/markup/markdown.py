"""Markdown, with what MyST, MkDocs and Docusaurus add to it."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from pytest_dog.formats.markup import mkdocs, partials, sphinx
from pytest_dog.formats.markup.model import (
    BUILT,
    FRONT_MATTER,
    PLAYED,
    Directive,
    Figure,
    Gap,
    Heading,
    blanked,
    by_line,
)

_MYST_NAME = re.compile(r"\{([\w:.+-]+)\}(.*)")
_COLON_FENCE = re.compile(r"[ \t>]*(:{3,})[ \t]*(\{.*)")
# The body of MkDocs' admonitions and tabs is indented just as that of a list item is.
_CONTAINER = re.compile(r"^([ \t]*)(?:!!!|\?\?\?|===(?=[!+]* +\"))[ +!]", re.M)
# A fence is matched only so that what it holds is passed over.
_NOT_MARKDOWN = re.compile(
    r"(?P<fence>^[ \t>]*+(?:(?:[-*+:]|\d+[.)])[ \t]+)?(`{3,}+(?![^\n]*`)|~{3,}+)"
    r".*?(?:\n[ \t>]*\2[`~]*[ \t]*$|\Z))"
    r"|^[ \t]*(?:\{/\*.*?(?:\*/\s*\}|\Z)|<!--.*?(?:-->|\Z))"
    r"|^[ \t]*</?[A-Za-z][\w.]*(?:[ \t][^<>\n]*)?>[ \t]*$",
    re.S | re.M,
)
_MOST_NESTED = 32
_CODE_SPAN = re.compile(r"(?<!`)(`++)[^\n]{1,500}?(?<!`)\1(?!`)")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)|\{/\*.*?(?:\*/\}|\Z)", re.S)
_TAG = re.compile(
    r"<(img|\w*Image|video|audio|iframe)\b[^<>]{0,2000}?\s(?:src|img)="
    r"""(?:\{\s*(?:\w+\()?)?["']([^"'<>\n]+)|<(video|audio)\b"""
)
_NEEDS_BUILD = re.compile(
    r"^[ \t]*:::[ \t]+(?!(?:note|tip|info|warning|danger|caution|details|code-group|raw)\b)"
    r"[A-Za-z_][\w.:-]*[ \t]*$"  # mkdocstrings
    r"|\{%-?\s*(?:include|render)[^\n%]{0,200}%\}|\{![^\n!]{1,200}!\}|^\{\* [^\n]{1,200} \*\}"
    r"|\{\{[<%#]\s*(?:include|readfile|rustdoc_include)[^\n}]{0,200}\}\}",
    re.M,
)


def headings(text: str, *, mdx: bool = False) -> Iterator[Heading]:
    references: dict[str, Any] = {}
    tokens = _blocks(mdx).parse(_without_front_matter(text), references)
    for index, token in enumerate(tokens):
        if token.type == "heading_open" and token.map:
            parts = _inline(tokens[index + 1].content, references)
            title = "".join(part.content for part in parts if part.type in ("text", "code_inline"))
            yield Heading(token.map[0], token.map[1], title, splits=token.level == 0)


def directives(text: str, *, mdx: bool = False) -> Iterator[Directive]:
    page = _Page(text, mdx=mdx)
    yield from page.found
    yield from mkdocs.snippets(page.lines, page.code)
    prose = page.prose()
    yield from partials.imported(page.lines, prose)
    for line, match in by_line(_TAG, prose):
        if match[1] and match[1].endswith(("img", "Image")):
            is_from_root = "useBaseUrl(" in match[0] and "://" not in match[2]
            yield Figure(line, "/" + match[2].lstrip("/") if is_from_root else match[2], "web")
        else:
            yield Gap(line, match[2] or match[3], PLAYED)
    for line, match in by_line(_NEEDS_BUILD, prose):
        yield Gap(line, match[0], BUILT)
    yield from page.figures(prose.split("\n"))


def without_tags(text: str) -> str:
    """Blanks for comments and for tags that stand alone, so that Markdown goes on after them."""
    return _NOT_MARKDOWN.sub(lambda match: match["fence"] or _blanked_if_closed(match), text)


class _Page:
    """Which lines of a page are code, and what its MyST directives mean."""

    def __init__(self, text: str, *, mdx: bool) -> None:
        self.lines = text.split("\n")
        self.code: set[int] = set()
        self.found: list[Directive] = []
        self._parser = _blocks(mdx)
        self._references: dict[str, Any] = {}
        self._paragraphs: list[range] = []
        body = _without_front_matter(text)
        self._front = range(text.count("\n", 0, len(text) - len(body.lstrip("\n"))))
        body = without_tags(body)
        self._walk(_CONTAINER.sub(r"\1-   ", body), 0, 0)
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
        if depth > _MOST_NESTED:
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
        match = _MYST_NAME.match(token.info.strip())
        body = token.content.removesuffix("\n").split("\n")
        if match and match[1] == "eval-rst":
            from pytest_dog.formats.markup import rst

            for block in rst.blocks(body, lines.start + 1):
                self.found += sphinx.meaning(block, self.lines)
        elif match:
            self._directive(match, body, lines, token.markup)
        is_wrapper = token.info.strip() == "mdx-code-block"
        if is_wrapper or (match and match[1] != "eval-rst" and sphinx.holds_markup(match[1])):
            self._walk(token.content, lines.start + 1, depth + 1)
        else:
            self.code.update(lines)

    def _colon_fences(self, page: list[str]) -> None:
        """Their bodies have been parsed already, since the parser takes the colons for text."""
        for number, line in enumerate(page):
            fence = number not in self.code and _COLON_FENCE.match(line)
            if fence and (match := _MYST_NAME.match(fence[2])):
                lines, body = range(number, number + 1), []
                if not sphinx.holds_markup(match[1]):
                    rest = (self.lines[n].strip(" \t>") for n in range(number + 1, len(self.lines)))
                    body = list(takewhile(lambda line: not line.startswith(":::"), rest))
                    self.code.update(lines := range(number, number + len(body) + 2))
                self._directive(match, body, lines, fence[1])

    def _directive(self, match: re.Match[str], body: list[str], lines: range, marker: str) -> None:
        if body[:1] == ["---"] and "---" in body[1:]:
            end = body.index("---", 1)
            body = [*(f":{line}" for line in body[1:end]), *body[end + 1 :]]
        written, has_body = sphinx.options_in(body)
        options = {name: _unquoted(value) for name, value in written.items()}
        span = lines.start, min(lines.stop, len(self.lines)) - 1
        block = sphinx.Block(match[1], match[2].strip(), options, *span, marker, has_body)
        self.found += sphinx.meaning(block, self.lines)


def _blanked_if_closed(match: re.Match[str]) -> str:
    return blanked(match) if match[0].rstrip(" \t").endswith((">", "}")) else match[0]


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] in "'\"" else value


def _without_front_matter(text: str) -> str:
    front = match[0] if (match := FRONT_MATTER.match(text)) else ""
    return "\n" * front.count("\n") + text[len(front) :]


@cache
def _blocks(mdx: bool) -> MarkdownIt:
    # Inline markup is most of the parser's work, and little of it is needed.
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable("inline")
    return parser.disable(["code", "html_block"]) if mdx else parser


@cache
def _inlines() -> MarkdownIt:
    return MarkdownIt("commonmark").enable("strikethrough")


def _inline(text: str, references: dict[str, Any]) -> list[Token]:
    return _inlines().parseInline(text, references)[0].children or []
