"""What the directives of docutils and Sphinx mean, in reStructuredText and in MyST alike."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.formats.markup.model import (
    BUILT,
    PLAYED,
    REMOTE,
    Directive,
    Figure,
    Gap,
    Include,
    Step,
    in_tags,
    margin,
)

#: What a directive's body is: more of the page, code, or nothing that a reader sees as text.
Body = Literal["markup", "code", "unseen"]

#: The start of a directive in reStructuredText, and its name.
DIRECTIVE = re.compile(r"\.\. +(?:\|[^|]+\| +)?(\w+(?:[-.+:]\w+)*) ?::(?: +|$)")
#: Directives whose argument is a title, or the start of their text.
TITLED = {
    *("admonition", "attention", "caution", "danger", "error", "hint", "important", "note", "tip"),
    *("warning", "seealso", "todo", "topic", "sidebar", "rubric", "centered", "replace", "card"),
    *("dropdown", "tab", "tab-item", "table", "csv-table", "list-table"),
    *("versionadded", "versionchanged", "versionremoved", "deprecated"),
}

_UNSEEN = frozenset({"toctree", "math", "raw", "index", "meta", "graphviz", "mermaid"})
_GENERATED = re.compile(
    r"(\w+:)?auto.+|doxygen.+|click(:run)?|argparse|(program|command)-output|plot|jupyter-execute"
    r"|(foot)?bibliography|inheritance-diagram|kernel-doc|openapi|towncrier-draft-entries"
    r"|changelog|datatemplate:.+|jinja|sphinx_argparse_cli"
)
_CODE = re.compile(
    r"(source)?code(-block|-cell|-tab)?|parsed-literal|(literal|md)?include|image|.+[:-]example"
    r"|test(code|output|setup|cleanup)|doctest|ipython|prompt|csv-table|plot|productionlist"
    r"|(di)?graph|uml|autosummary|click:run|jupyter-execute|jinja"
)
_FILE_OPTIONS = {"raw": "file", "csv-table": "file", "code-cell": "load"}
_OPTION = re.compile(r"\s*:([\w-]+):(?:\s+(.*))?$")


class Block(Struct, frozen=True):
    """A directive as it is written, from line `first` to line `last`."""

    name: str
    argument: str
    options: dict[str, str]
    first: int
    last: int
    #: What opens it: `..`, or a fence.
    marker: str
    #: Whether it holds more than its argument and options.
    has_body: bool


def body_of(name: str) -> Body:
    return "unseen" if name in _UNSEEN else "code" if _CODE.fullmatch(name) else "markup"


def options_in(lines: list[str]) -> tuple[dict[str, str], int]:
    """The `:name: value` options that `lines` start with, and how many lines they take."""
    pieces: dict[str, list[str]] = {}
    count = 0
    for line in lines:
        if match := _OPTION.match(line):
            pieces[name := match[1]] = [match[2] or ""]
        elif pieces and line.strip() and line[0].isspace():
            pieces[name].append(line)
        else:
            break
        count += 1
    return {name: " ".join(map(str.strip, each)).strip() for name, each in pieces.items()}, count


def meaning(block: Block, lines: list[str]) -> Iterator[Directive]:
    """`lines` are those of the page."""
    name, options = block.name, block.options
    if name in ("include", "mdinclude", "literalinclude"):
        yield _include(block, lines)
        if "diff" in options:
            yield Gap(block.first, f"the difference from {options['diff']}", BUILT)
    elif name in ("image", "figure"):
        yield Figure(block.first, block.argument, "sphinx")
    elif name in ("raw", "csv-table") and "url" in options:
        yield Gap(block.first, options["url"], REMOTE)
    elif (key := _FILE_OPTIONS.get(name)) and key in options:
        yield _as_code(replace(block, argument=options[key]), lines, "", (), keep=True)
    elif name == "raw":
        yield from in_tags("\n".join(lines[block.first : block.last + 1]), block.first)
    elif name in ("graphviz", "mermaid", "uml") and block.argument:
        yield _as_code(block, lines, "", (), keep=True)
    elif name in ("video", "youtube", "vimeo"):
        yield Gap(block.first, f"{name} {block.argument}", PLAYED)
    elif _GENERATED.fullmatch(name):
        yield Gap(block.first, f"{name} {block.argument}", BUILT)


def _include(block: Block, lines: list[str]) -> Include:
    options = block.options
    if block.name == "literalinclude":
        steps = _steps(options, "pyobject", "start-at", "start-after", "end-at", "end-before")
        if options.get("lines"):
            steps.append(("ranges", options["lines"].replace("-", ":")))
        if "dedent" in options:
            steps.append(("dedent", options["dedent"]))
        return _as_code(block, lines, options.get("language", ""), tuple(steps))
    steps = [("slice", f"{options.get('start-line', '')}:{options.get('end-line', '')}")]
    for option, step in (("start-after", "after-text"), ("end-before", "before-text")):
        steps += [(step, text) for _, text in _steps(options, option)]
    if "literal" in options or "code" in options:
        return _as_code(block, lines, options.get("code", ""), tuple(steps))
    kind = "rst" if block.marker == ".." else "markdown"
    if block.name == "mdinclude" or re.search("myst|mark", options.get("parser", "")):
        kind = "markdown"
    if kind == "markdown":
        steps.append(("without-front-matter", ""))
    return replace(_in_place(block, lines), kind=kind, steps=tuple(steps))


def _steps(options: dict[str, str], *names: str) -> list[Step]:
    return [(name, options[name]) for name in names if options.get(name)]


def _in_place(block: Block, lines: list[str], *, keep: bool = False) -> Include:
    """The file comes after the directive if that holds text or is in a table, or with `keep`."""
    line = lines[block.first]
    column, indent = margin(line, max(line.find(block.marker), 0))
    end = block.last, len(lines[block.last])
    start = end if keep or block.has_body or "|" in line[:column] else (block.first, column)
    return Include(
        *start,
        end,
        block.argument,
        "sphinx",
        None,
        before=("",),
        after=("",),
        indent=indent,
        encoding=block.options.get("encoding"),
    )


def _as_code(
    block: Block, lines: list[str], language: str, steps: tuple[Step, ...], *, keep: bool = False
) -> Include:
    include = replace(_in_place(block, lines, keep=keep), steps=steps, code=True)
    options = block.options
    caption = [f":caption: {options['caption']}"] if options.get("caption") and not keep else []
    before, after = ([options[key]] if key in options else [] for key in ("prepend", "append"))
    if block.marker != "..":
        fence = "```" if block.marker[0] == ":" else block.marker
        info = f"{{code-block}} {language}" if caption else language
        return replace(include, fence=(fence, info), before=(*caption, *before), after=(*after,))
    opening = f".. code-block:: {language}".rstrip()
    return replace(
        include,
        steps=(*steps, ("indent", "   ")),
        before=("", opening, *(f"   {line}" for line in (*caption, "", *before))),
        after=(*(f"   {line}" for line in after), ""),
    )
