"""The prose of reStructuredText. Docutils keeps no columns, so the lines are scanned here."""

import re
from collections.abc import Callable
from typing import Literal

from pytest_dog.formats.markup import sphinx
from pytest_dog.formats.prose.mask import BREAK, Mask

_FOOTNOTE = re.compile(r"\.\. +\[[^\]\s]+\]")
_EXPLICIT = re.compile(r"\.\.(?: |$)|__ ")
_FIELD = re.compile(r":(?:[^:`\\]|\\.)+:(?: |$)")
_ITEM_MARKS = re.compile(r"[ \t]*(?:(?:[-*+•|]|\(?(?:\d+|#|[a-z])[.)]) +)*")
_RULE = re.compile(r"[ \t]*[!-/:-@\[-`{-~][ !-/:-@\[-`{-~]*")
_LITERAL = re.compile(rf"``(?P<code>(?:[^`{BREAK}]|`(?!`[^`]))+?)``(?!`)")
_INTERPRETED = re.compile(
    rf"(?<![\w\\`])(?::([\w:.+-]{{1,40}}):|_)?`([^`{BREAK}]+)`(?::([\w:.+-]{{1,40}}):|(__?))?"
)
_TARGET = re.compile(r"<[^<>]*>\Z")
_PROSE_ROLES = {
    *("abbr", "dfn", "emphasis", "guilabel", "menuselection", "strong", "sub", "sup", "term"),
    "title",
}
_NAMING_ROLES = frozenset({"any", "cite", "doc", "download", "eq", "math", "numref", "ref"})
_INLINE = [
    re.compile(r"(?P<cut>\|[^|\s][^|\n]{0,80}(?<!\s)\|_{0,2}|\|)|\[[\w#*.-]+\]_"),
    re.compile(
        r"\\[ \n]|\\(?P<keep>.)|(?<![\w*])\*++(?!\s)|(?<![\s*])\*++(?!\w)|(?<=[^\W_])__?(?!\w)"
    ),
]


def read(mask: Mask) -> None:
    blocks = _Blocks(mask)
    for start, end, line in mask.lines():
        blocks.read_line(start, end, line)
    mask.apply(_LITERAL)
    for match in _INTERPRETED.finditer(mask.text):
        mask.skip(*match.span())
        # A link, or the name of one, is read like a role for prose.
        is_link = match[4] or match[0].startswith("_")
        read_role(mask, match[1] or match[3] or ("title" if is_link else "code"), *match.span(2))
    mask.apply(*_INLINE)


def read_role(mask: Mask, role: str, start: int, end: int) -> None:
    """Mask the text of a role. With `title <target>`, a reader sees the title."""
    text = mask.source[start:end]
    if (target := _TARGET.search(text)) and role not in ("code", "literal", "samp", "math"):
        mask.put(start, end, text[: target.start()].rstrip())
    elif role in _PROSE_ROLES:
        mask.put(start, end, text)
    elif role.partition(":")[0] in _NAMING_ROLES:
        mask.cut(start, end)
    else:
        mask.code(start, end)


class _Blocks:
    """Is given the lines in order, and masks all but the text of paragraphs and titles."""

    def __init__(self, mask: Mask) -> None:
        self._mask = mask
        #: What is done with the lines that are indented by more than `_depth`.
        self._block: Callable[[int, int], None] | None = None
        self._depth = 0
        #: What the paragraph that is going on has turned out to be.
        self._paragraph: Literal["text", "directive", "options", "doctest"] = "text"
        #: Two dots with nothing under them only part one block from the next.
        self._is_empty_comment = False

    def read_line(self, start: int, end: int, line: str) -> None:
        is_within = len(line.expandtabs()) - len(line.expandtabs().lstrip()) > self._depth
        if not line.strip():
            self._mask.cut(start - bool(start), end)
            self._paragraph = "text"
            self._block = None if self._is_empty_comment else self._block
        elif is_within and self._is_option(line.lstrip()):
            self._mask.cut(start, end)
            self._paragraph = "options"
        elif is_within and self._block:
            self._block(start, end)
            self._is_empty_comment = False
        else:
            self._read_text(start, end, line)

    def _is_option(self, text: str) -> bool:
        starts_them = self._paragraph == "directive" and text[0] == ":"
        return (starts_them or self._paragraph == "options") and not _INTERPRETED.match(text)

    def _read_text(self, start: int, end: int, line: str) -> None:
        text = _ITEM_MARKS.sub("", line, 1)
        at, column = end - len(text), len(line) - len(text)
        self._block, self._is_empty_comment = None, text.strip() == ".."
        if line[:column].strip():
            self._mask.cut(start, at)
        if self._paragraph == "doctest" or text.startswith(">>> "):
            self._paragraph = "doctest"
            self._mask.code(at, end)
        elif directive := sphinx.DIRECTIVE.match(text):
            self._read_directive(directive, at, column)
        elif label := _FOOTNOTE.match(text) or _FIELD.match(text):
            self._mask.cut(at, at + label.end())
            self._expect_code(text, column)
        elif _EXPLICIT.match(text):
            self._mask.cut(at, end)
            self._block, self._depth = self._mask.cut, column
        elif _RULE.fullmatch(line):
            self._mask.cut(start, end)
            if text.strip() == "::":
                self._expect_code(text, column)
        else:
            self._expect_code(text, column)

    def _read_directive(self, directive: re.Match[str], at: int, column: int) -> None:
        name, text = directive[1].lower(), directive.string
        self._paragraph, self._depth = "directive", column
        self._mask.cut(at, at + (directive.end() if name in sphinx.TITLED else len(text)))
        if name == "csv-table" or (body := sphinx.body_of(name)) == "markup":
            self._expect_code(text[directive.end() :], column + len(".. "))
        else:
            self._block = self._mask.code if body == "code" else self._mask.cut

    def _expect_code(self, text: str, column: int) -> None:
        """What is indented under a paragraph that ends in two colons is code."""
        if text.rstrip().endswith("::"):
            self._block, self._depth = self._mask.code, column
