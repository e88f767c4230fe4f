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
_LITERAL = re.compile(r"[ \t]++(?!(?:\*+|-|\.+|\d+\.)[ \t])")
_ATTRIBUTE = re.compile(r":(!?\w[^:]*):(?:[ \t]+(.*))?")
_CONDITION = re.compile(r"(ifdef|ifndef|ifeval|endif)::[^\s\[]*\[(.*)\]")
_INCLUDE = re.compile(r"include::([^\s\[][^\[]*)\[(.*)\]")
_MACRO = re.compile(r"(?<![\w\\])(image|video|audio)::?([^\s:\[][^\n\[]{0,500})\[")
_BLOCK_MACRO = re.compile(r"\w+::[^\[]*\[.*\]|'{3,}|<{3,}")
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
        line, column, condition = lines[number].rstrip(), 0, conditions[-1] if conditions else None
        if role == "comment":
            continue
        if match := _CONDITION.fullmatch(line):
            if match[1] == "endif":
                del conditions[-1:]
            elif match[1] == "ifeval" or not match[2]:
                conditions.append(match[1])
            line, column, condition = match[2], match.start(2), match[1]
        if match := _INCLUDE.fullmatch(line):
            start = number, column and len(lines[number])
            end = number, len(lines[number])
            yield _include(match, start, end, code=role == "code", optional=bool(condition))
        elif role != "code" and (match := _ATTRIBUTE.fullmatch(line)):
            if condition in (None, "ifndef"):
                yield Variable(number, match[1], match[2] or "", default=bool(condition))
        elif role != "code":
            for match in _MACRO.finditer(re.sub(r"`[^`]*`", "", line)):
                if match[1] == "image":
                    yield Figure(number, match[2], "asciidoc")
                else:
                    yield Gap(number, match[2], PLAYED)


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
    if options.get("lines"):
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


def roles(lines: list[str]) -> Iterator[Role]:
    """What each line is. A label is a line that belongs to the block after it."""
    blocks: list[str] = []
    verbatim: Role | None = None
    #: The role of the paragraph that is going on, and the style that labels have set for the next.
    paragraph: Role | None = None
    style = ""
    underlined = False
    for number, line in enumerate(lines):
        role: Role
        if underlined:
            role, underlined = "underline", False
        elif blocks and line == blocks[-1]:
            blocks.pop()
            role, verbatim, paragraph = "text", None, None
        elif verbatim:
            role = verbatim
        elif not line:
            role, paragraph = "blank", None
        elif _DELIMITER.fullmatch(line):
            blocks.append("```" if line[0] == "`" else line)
            is_code = line[:3] in ("---", "...", "+++", "```")
            verbatim = "comment" if line[0] == "/" else "code" if is_code else _styled(style)
            role, paragraph = "text", None
        elif line.startswith("//"):
            role = "comment"
        elif _CONDITION.fullmatch(line):
            role = paragraph or "text"
            yield role
            continue
        elif _LABEL.fullmatch(line) and (line[0] == "[" or not paragraph):
            role, paragraph = "label", None
            style = re.split(r"[,\]#.%]", line[1:])[0] or style if line[:2] != "[[" else style
        elif paragraph:
            role = paragraph
        elif _ATTRIBUTE.fullmatch(line):
            role = "label" if line.startswith(":leveloffset: +") else "text"
        elif _TITLE.fullmatch(line):
            role = "text" if blocks or style in ("discrete", "float") else "title"
        elif not blocks and _is_underlined(line, lines[number + 1 : number + 2]):
            role, underlined = "title", True
        elif _BLOCK_MACRO.fullmatch(line):
            role = _styled(style) or "text"
        else:
            role = paragraph = _styled(style) or ("code" if _LITERAL.match(line) else "text")
        if role not in ("label", "blank", "comment"):
            style = ""
        yield role


def _styled(style: str) -> Role | None:
    if style == "comment":
        return "comment"
    return "code" if style in ("source", "listing", "literal") else None


def _is_underlined(line: str, following: list[str]) -> bool:
    """The older form of a title, which would else be taken for the start of a block."""
    return any(
        _UNDERLINE.fullmatch(under) and abs(len(under) - len(line)) < 2 and re.search(r"\w", line)
        for under in following
    )
