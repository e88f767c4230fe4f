"""The prose of reStructuredText. Docutils keeps no columns, so the lines are scanned here."""

import re

from pytest_dog.formats.markup import sphinx
from pytest_dog.formats.prose.mask import BREAK, Mask

#: Directives whose argument is a title, or the start of their text.
TITLED = {
    *("admonition", "attention", "caution", "danger", "error", "hint", "important", "note", "tip"),
    *("warning", "seealso", "todo", "topic", "sidebar", "rubric", "centered", "replace", "card"),
    *("dropdown", "tab", "tab-item", "table", "csv-table", "list-table"),
    *("versionadded", "versionchanged", "versionremoved", "deprecated"),
}
#: Directives whose body is neither prose nor code.
UNSEEN = frozenset({"toctree", "math", "raw", "index", "meta", "graphviz", "mermaid"})

_DIRECTIVE = re.compile(r"\.\. +(?:\|[^|]+\| +)?(\w+(?:[-.+:]\w+)*) ?::(?: +|$)")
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
    _read_blocks(mask)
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


def _read_blocks(mask: Mask) -> None:
    #: What is done with the lines that are indented by more than `depth`.
    block, depth = None, 0
    #: Whether this paragraph began with a directive, and whether it has reached its options.
    in_directive = in_options = in_doctest = False
    text = ""
    for start, end, line in mask.lines():
        if not line.strip():
            # Two dots with nothing under them only part one block from the next.
            block = None if text.strip() == ".." else block
            mask.cut(start - bool(start), end)
            in_directive = in_options = in_doctest = False
            continue
        column = len(line) - len(_ITEM_MARKS.sub("", line, 1))
        is_within = len(line.expandtabs()) - len(line.expandtabs().lstrip()) > depth
        in_options = in_directive and is_within and (in_options or line.lstrip()[0] == ":")
        if in_options and not _INTERPRETED.match(line.lstrip()):
            mask.cut(start, end)
            continue
        if block and is_within:
            block(start, end)
            text = ""
            continue
        text, at, block, in_options = line[column:], start + column, None, False
        if line[:column].strip():
            mask.cut(start, at)
        if in_doctest := in_doctest or text.startswith(">>> "):
            mask.code(at, end)
        elif directive := _DIRECTIVE.match(text):
            name, depth, in_directive = directive[1].lower(), column, True
            mask.cut(at, at + directive.end() if name in TITLED else end)
            if name in UNSEEN:
                block = mask.cut
            elif name != "csv-table" and not sphinx.holds_markup(name):
                block = mask.code
        elif label := _FOOTNOTE.match(text) or _FIELD.match(text):
            mask.cut(at, at + label.end())
        elif _EXPLICIT.match(text):
            mask.cut(at, end)
            block, depth = mask.cut, column
        elif _RULE.fullmatch(line):
            mask.cut(start, end)
            if text.strip() != "::":
                continue
        # A paragraph that ends in two colons is followed by code, and so is a note's argument.
        is_bare_directive = (found := _DIRECTIVE.match(text)) and found.end() == len(text)
        if not (block or is_bare_directive or in_doctest) and text.rstrip().endswith("::"):
            block, depth = mask.code, column + (3 if found else 0)
