"""Picks the lines of a file that an include asks for.

Each step takes numbered lines and an argument. It raises ValueError, with the end of a sentence
that starts with the file's name, if the file has no such part.
"""

import re
from collections.abc import Callable, Iterable
from itertools import chain, islice

from pytest_dog.formats.markup.model import FRONT_MATTER, Step

#: The most lines that the includes of one page may read.
MOST_LINES = 1_000_000

Lines = list[tuple[int, str]]

_SNIPPET_MARK = re.compile(r"(?<![;-])-+8<-+[ \t]+\[[ \t]*(start|end)[ \t]*:[ \t]*([\w-]+)[ \t]*\]")
_TAG_MARK = re.compile(r"\b(tag|end)::(\S{1,200}?)\[\](?= |$)")
_STANDALONE = re.compile(r"\\documentclass\s*(?:\[[^\]]{0,999}\]\s*)?\{standalone\}")


def select(lines: Lines, steps: Iterable[Step]) -> Lines:
    for name, argument in steps:
        lines = _STEPS[name](lines, argument)
    return lines


def _ranges(lines: Lines, ranges: str) -> Lines:
    """Such as `1,3:5,9:`, counted from 1. Negative numbers count from the end."""
    slices = []
    for each in ranges.split(","):
        match = re.fullmatch(r"\s*(-?\d{1,9})?\s*(:)?\s*(-?\d{1,9})?\s*", each)
        if not match:
            raise ValueError(f"has no lines {each.strip()!r}")
        first = int(match[1] or 1)
        last = int(match[3] or -1) if match[2] else first
        slices.append(slice(first - (first > 0), last + (last < 0) or None))
    picked = list(islice(chain.from_iterable(lines[each] for each in slices), MOST_LINES + 1))
    if not picked:
        raise ValueError(f"has none of the lines {ranges.replace(':', '-')}")
    return picked


def _slice(lines: Lines, bounds: str) -> Lines:
    """Python's `start:stop`."""
    if not re.fullmatch(r"(-?\d{1,9})?:(-?\d{1,9})?", bounds):
        raise ValueError(f"has no lines {bounds!r}")
    return lines[slice(*(int(bound) if bound else None for bound in bounds.split(":")))]


def _index(lines: Lines, text: str, start: int = 0) -> int:
    for index in range(start, len(lines)):
        if text in lines[index][1]:
            return index
    raise ValueError(f"does not hold {text!r}")


def _around(lines: Lines, text: str) -> tuple[Lines, Lines]:
    """What is before and after `text`, whose line breaks have become spaces or are escaped."""
    numbers, whole = [number for number, _ in lines], "\n".join(line for _, line in lines)
    loose = r"\s+".join(map(re.escape, text.replace("\\n", " ").split()))
    if not (match := re.search(re.escape(text), whole) or re.search(loose, whole)):
        raise ValueError(f"does not hold {text!r}")
    before, after = whole[: match.start()].split("\n"), whole[match.end() :].split("\n")
    last = numbers[-len(after) :]
    return [*zip(numbers, before, strict=False)], [*zip(last, after, strict=False)]


def _snippet_section(lines: Lines, name: str) -> Lines:
    """With no name, all but the lines that mark sections."""
    picked, inside = [], not name
    for line in lines:
        mark = _SNIPPET_MARK.search(line[1]) if "8<" in line[1] else None
        if not mark:
            picked += [line] * inside
        elif mark[2] == name and mark[1] == "start":
            inside = True
        elif mark[2] == name:
            break
    if not inside:
        raise ValueError(f"has no section {name!r}")
    return picked


def _tags(lines: Lines, names: str) -> Lines:
    """AsciiDoc's regions: `a;!b`, where `*` is every region and `**` every line."""
    wanted = {name.lstrip("!"): name[0] != "!" for name in re.findall(r"[^;,\s]+", names)}
    first = next(iter(wanted), None)
    outside, wildcard = wanted.pop("**", None), wanted.pop("*", None)
    if outside is None:
        outside = not wildcard if first == "*" else not any(wanted.values())
    elif wildcard is None and not outside and next(iter(wanted.values()), None) is False:
        wildcard = True
    missing = {name for name, shown in wanted.items() if shown}
    picked, regions = [], [("", outside)]
    for line in lines:
        mark = _TAG_MARK.search(line[1])
        region, shown = regions[-1]
        if not mark:
            picked += [line] * shown
        elif mark[1] == "end":
            if mark[2] == region:
                regions.pop()
        elif mark[2] in wanted:
            missing.discard(mark[2])
            regions.append((mark[2], wanted[mark[2]]))
        elif wildcard is not None:
            regions.append((mark[2], wildcard and (shown or not region)))
    if missing:
        raise ValueError(f"has no tag {min(missing)!r}")
    return picked


def _python_object(lines: Lines, name: str) -> Lines:
    import ast
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            scope: ast.AST = ast.parse("\n".join(text for _, text in lines))
    except (SyntaxError, MemoryError, RecursionError):
        # It may be written for a newer Python. All of it holds the object too.
        return lines
    definitions = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
    for step in name.split("."):
        found, waiting = [], list(ast.iter_child_nodes(scope))
        for node in waiting:
            if not isinstance(node, definitions):
                waiting += ast.iter_child_nodes(node)
            elif node.name == step:
                found.append(node)
        if not found:
            raise ValueError(f"does not define {name!r}")
        scope = definition = max(found, key=lambda node: node.lineno)
    first = min(node.lineno for node in (definition, *definition.decorator_list))
    return lines[first - 1 : definition.end_lineno]


def _dedent(lines: Lines, width: str) -> Lines:
    """By `width` columns at most, or else as far as all lines allow."""
    indents = [len(text) - len(text.lstrip()) for _, text in lines if text.strip()]
    cut = min([*indents, int(width[:9])] if width.isdecimal() else indents, default=0)
    return [(number, text[cut:]) for number, text in lines]


def _without_front_matter(lines: Lines, _: str) -> Lines:
    match = FRONT_MATTER.match("\n".join(text for _, text in lines))
    return lines[match[0].count("\n") + 1 :] if match else lines


def _document_body(lines: Lines, _: str) -> Lines:
    """What is in LaTeX's `document` environment, if there is one."""
    begin, end = r"\begin{document}", r"\end{document}"
    code = [re.split(r"(?<!\\)%", text)[0] for _, text in lines]
    first = next((index for index, text in enumerate(code) if begin in text), len(code))
    last = next((index for index in range(first, len(code)) if end in code[index]), None)
    if last is None:
        return lines
    *body, closing = _around(lines[first : last + 1], begin)[1]
    return body + _around([closing], end)[0]


def _standalone_body(lines: Lines, _: str) -> Lines:
    """Any other class keeps its preamble, as it may be the main file under a wrapper."""
    is_standalone = _STANDALONE.search("\n".join(text for _, text in lines))
    return _document_body(lines, "") if is_standalone else lines


_STEPS: dict[str, Callable[[Lines, str], Lines]] = {
    "ranges": _ranges,
    "slice": _slice,
    "in-order": lambda lines, _: sorted(set(lines)),
    "start-at": lambda lines, text: lines[_index(lines, text) :],
    "start-after": lambda lines, text: lines[_index(lines, text) + 1 :],
    "end-at": lambda lines, text: lines[: _index(lines, text) + 1],
    "end-before": lambda lines, text: lines[: _index(lines, text, 1)],
    "after-text": lambda lines, text: _around(lines, text)[1],
    "before-text": lambda lines, text: _around(lines, text)[0],
    "snippet-section": _snippet_section,
    "tags": _tags,
    "pyobject": _python_object,
    "dedent": _dedent,
    "indent": lambda lines, indent: [(number, text and indent + text) for number, text in lines],
    "without-front-matter": _without_front_matter,
    "document-body": _document_body,
    "standalone-body": _standalone_body,
}
