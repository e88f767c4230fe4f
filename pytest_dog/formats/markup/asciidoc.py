"""AsciiDoc, as Asciidoctor reads it. No parser for Python gives its source lines."""

import re
from collections.abc import Iterator
from typing import Literal

from pytest_dog.formats.markup import kind_of
from pytest_dog.formats.markup.model import (
    PLAYED,
    Directive,
    Figure,
    Gap,
    Heading,
    Include,
    Step,
    Variable,
)

Role = Literal["title", "underline", "label", "blank", "text", "code", "comment"]

_DELIMITER = re.compile(r"--|([-.=*_+/])\1{3,}|[|,:!]={3,}|```(?!`).*")
_TITLE = re.compile(r"(={1,6}|#{1,6})[ \t]+(\S.*)")
_UNDERLINE = re.compile(r"([-=~^+])\1+")
_LABEL = re.compile(r"\[(?:[\w.#%{,\"'\[].*)?\]|\.\.?[^ \t.].*")
_STYLE = re.compile(r"\[([^\][,#.%]+)")
#: The role of a block's lines, by the start of its delimiter or else by its style.
_VERBATIM: dict[str, Role] = {
    "///": "comment",
    **dict.fromkeys(("---", "...", "+++", "```"), "code"),
}
_STYLES: dict[str, Role] = {
    "comment": "comment",
    **dict.fromkeys(("source", "listing", "literal"), "code"),
}
_LITERAL = re.compile(r"[ \t]++(?!(?:\*+|-|\.+|\d+\.)[ \t])")
_ATTRIBUTE = re.compile(r":(!?\w[^:]*):(?:[ \t]+(.*))?")
_CONDITION = re.compile(r"((?:ifdef|ifndef|ifeval|endif)::[^\s\[]*)\[(.*)\]")
_INCLUDE = re.compile(r"include::([^\s\[][^\[]*)\[(.*)\]")
_IN_CELL = re.compile(r"\|[ \t]*include::([^\s\[|][^\[|]*)\[([^|]*)\](?=$|[^|]*\|)")
_MACRO = re.compile(r"(?<![\w\\])(image|video|audio|plantuml|mermaid)::?([^\s:\[][^\n\[]{0,500})\[")
_BLOCK_MACRO = re.compile(r"\w+::[^\[]*\[.*\]|'{3,}|<{3,}")
# The attributes of a block, and the plus that joins a block to a list item.
_LIST_OR_JOIN = re.compile(r"\[.*\]|\+")
_OPTION = re.compile(r"""(?<![\w-])([\w-]+)=(?:"([^"]*)"|'([^']*)'|([^,]*))""")
_INLINE_MARKUP = re.compile(
    r"\[\[[^\[\]]*\]\]|\(\(\([^()]*\)\)\)|\b\w+:[^\s\[]{0,200}(?=\[)|(?<!\w)_+|(?<!_)_++(?!\w)"
)


def headings(text: str) -> Iterator[Heading]:
    lines = [line.rstrip() for line in text.split("\n")]
    found = [*roles(lines), "blank"]
    for number, line in enumerate(lines):
        if found[number] == "title":
            start = number
            while start and found[start - 1] in ("label", "blank"):
                start -= 1
            title = match[2].rstrip("=# ") if (match := _TITLE.fullmatch(line)) else line
            body = number + 1 + (found[number + 1] == "underline")
            yield Heading(start, body, _INLINE_MARKUP.sub("", title).strip())


def directives(text: str) -> Iterator[Directive]:
    """Conditions depend on the build, so every branch is shown, and may lack its includes."""
    lines = text.split("\n")
    conditions: list[str] = []
    for number, role in enumerate(roles([line.rstrip() for line in lines])):
        if role == "comment":
            continue
        line, condition = lines[number].rstrip(), conditions[-1] if conditions else None
        start, end = (number, 0), (number, len(lines[number]))
        if match := _CONDITION.fullmatch(line):
            condition, line, start = match[1], match[2], end
            if condition.startswith("endif"):
                del conditions[-1:]
            elif condition == "ifeval::" or not line:
                conditions.append(condition)
        if match := _INCLUDE.fullmatch(line):
            yield _include(match, start, end, code=role == "code", optional=bool(condition))
        elif role != "code":
            yield from _in_text(line, number, condition)
            # Only a table's cell of the style `a` obeys it, but the columns may set that.
            for match in _IN_CELL.finditer(line):
                is_obeyed = line[max(match.start() - 2, 0) : match.start()].strip() == "a"
                optional = bool(condition) or not is_obeyed
                yield _include(match, end, end, code=False, optional=optional)


def is_only_markup(line: str) -> bool:
    patterns = _DELIMITER, _ATTRIBUTE, _BLOCK_MACRO, _LIST_OR_JOIN
    return any(pattern.fullmatch(line) for pattern in patterns)


def roles(lines: list[str]) -> Iterator[Role]:
    """What each line is. A label is a line that belongs to the block after it."""
    return map(_Blocks().role_of, lines, [*lines[1:], ""])


def _in_text(line: str, number: int, condition: str | None) -> Iterator[Directive]:
    if attribute := _ATTRIBUTE.fullmatch(line):
        name, value = attribute[1].lower(), attribute[2] or ""
        if not condition or condition.startswith("ifndef"):
            yield Variable(number, name, value, default=bool(condition))
        if condition and condition.lower() != f"ifndef::{name}":
            yield Variable(number, name, value, conditional=True)
        return
    for macro, target in _MACRO.findall(re.sub(r"`[^`]*`", "", line)):
        yield (
            Figure(number, target, "asciidoc") if macro == "image" else Gap(number, target, PLAYED)
        )


def _include(
    match: re.Match[str],
    start: tuple[int, int],
    end: tuple[int, int],
    *,
    code: bool,
    optional: bool,
) -> Include:
    options = {each[1]: each[each.lastindex or 0] for each in _OPTION.finditer(match[2])}
    steps: list[Step] = []
    if "{" in options.get("lines", ""):
        pass  # The whole file holds whichever lines the attribute names.
    elif options.get("lines"):
        steps += [("ranges", options["lines"].replace("..", ":").replace(";", ",").rstrip(","))]
        steps += [("in-order", "")]
    elif tags := options.get("tag") or options.get("tags"):
        steps.append(("tags", tags))
    if "indent" in options:
        steps.append(("dedent", ""))
    offset = options.get("leveloffset", "")
    undo = {"+": "-", "-": "+"}[offset[0]] + offset[1:] if offset[:1] in ("+", "-") else "0"
    nests = kind_of(match[1]) == "asciidoc" or match[1].endswith((".ad", ".txt", "}"))
    return Include(
        *(*start, end, match[1], "asciidoc", "asciidoc" if nests else None, tuple(steps)),
        before=(f":leveloffset: {offset}", "") if offset else (),
        after=("", f":leveloffset: {undo}") if offset else (),
        code=code,
        optional=code or optional or "optional" in options.get("opts", options.get("options", "")),
        encoding=options.get("encoding"),
    )


class _Blocks:
    """Is given the lines in order, and keeps track of the blocks that they are in."""

    def __init__(self) -> None:
        self._delimiters: list[str] = []
        #: The role of all lines up to the next of `_delimiters`, and that of a paragraph's rest.
        self._verbatim: Role | None = None
        self._paragraph: Role | None = None
        #: What labels have set for the next block.
        self._style = ""
        self._is_underline = False
        #: Whether a term still lacks its description, which may be indented.
        self._is_after_term = False

    def role_of(self, line: str, following: str) -> Role:
        if not self._verbatim and _CONDITION.fullmatch(line):
            return self._paragraph or "text"
        role = self._in_block(line) or self._in_paragraph(line) or self._start(line, following)
        if role not in ("label", "blank", "comment"):
            self._style = ""
            self._is_after_term = role == "text" and line.endswith(("::", ";;"))
        return role

    def _in_block(self, line: str) -> Role | None:
        if self._is_underline:
            self._is_underline = False
            return "underline"
        if line in self._delimiters[-1:]:
            self._delimiters.pop()
            self._verbatim = None
        elif self._verbatim or not _DELIMITER.fullmatch(line):
            return self._verbatim
        else:
            self._delimiters.append("```" if line[0] == "`" else line)
            self._verbatim = _VERBATIM.get(line[:3]) or _STYLES.get(self._style)
        self._paragraph = None
        return "text"

    def _in_paragraph(self, line: str) -> Role | None:
        if line.startswith("//"):
            return "comment"
        if not line:
            self._paragraph = None
            return "blank"
        if _LABEL.fullmatch(line) and (line[0] == "[" or not self._paragraph):
            self._paragraph = None
            self._style = style[1] if (style := _STYLE.match(line)) else self._style
            return "label"
        return self._paragraph

    def _start(self, line: str, following: str) -> Role:
        if _ATTRIBUTE.fullmatch(line):
            return "label" if line.startswith(":leveloffset: +") else "text"
        if _TITLE.fullmatch(line):
            return "text" if self._delimiters or self._style in ("discrete", "float") else "title"
        if not self._delimiters and _is_underlined(line, following):
            self._is_underline = True
            return "title"
        if _BLOCK_MACRO.fullmatch(line):
            return _STYLES.get(self._style, "text")
        is_in_table = self._delimiters and self._delimiters[-1][0] in "|,:!"
        is_literal = _LITERAL.match(line) and not (is_in_table or self._is_after_term)
        self._paragraph = _STYLES.get(self._style, "code" if is_literal else "text")
        return self._paragraph


def _is_underlined(line: str, following: str) -> bool:
    """The older form of a title, which would else be taken for the start of a block."""
    is_as_long = abs(len(following) - len(line)) < 2
    return bool(is_as_long and _UNDERLINE.fullmatch(following) and re.search(r"\w", line))
