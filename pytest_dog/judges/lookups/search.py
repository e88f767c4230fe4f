"""Finding lines, and files by name. A judge's search and its replay both run this code."""

import re
import time
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import chain, compress, islice
from typing import Annotated

from msgspec import Meta, Struct

from pytest_dog.capture.snapshot import CONTEXT_PREFIX
from pytest_dog.capture.view import ShownFile, View
from pytest_dog.judges.lookups.patterns import Pattern, compile_pattern
from pytest_dog.verifiers.answers import InvalidAnswer

HITS_A_PAGE = 20
FILES_A_PAGE = 200
_SECONDS = 10
_WIDTH = 500
_OUTER_LINES = 3
_WILDCARD = re.compile(r"[*?[]")

Number = Annotated[int, Meta(ge=1, le=10**9)]


class FileQuery(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The arguments of `list_files`."""

    files: str = ""
    page: Number = 1


class Search(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The arguments of `search`, and what the judge had not been shown when it searched."""

    text: str
    regex: bool = False
    files: str = ""
    nearby: Annotated[int, Meta(ge=0, le=20)] = 2
    page: Number = 1
    in_object: bool = False
    in_context: bool = True
    #: Files that it had read whole.
    skip: tuple[str, ...] = ()


class Hit(Struct, frozen=True):
    """A line that matches. Lines count from 0."""

    file: ShownFile
    line: int
    #: By number, in order: the lines that open its blocks, those near it, and itself.
    shown: dict[int, str]


class Found(Struct, frozen=True):
    """One page of hits."""

    hits: list[Hit]
    has_more: bool
    #: False if `files` named none that is searched.
    had_files: bool


def list_files(view: View, query: FileQuery) -> tuple[list[str], bool]:
    """One page of names, and whether there are more."""
    names = (file.name for file in chain(view.object, view.context))
    start = (query.page - 1) * FILES_A_PAGE
    page = list(islice(filter(_wanted(query.files), names), start, start + FILES_A_PAGE + 1))
    return page[:FILES_A_PAGE], len(page) > FILES_A_PAGE


def search(view: View, query: Search) -> Found:
    """Raises InvalidAnswer for a pattern that cannot be used."""
    pattern = compile_pattern(query.text, regex=query.regex)
    is_wanted = _wanted(query.files)

    def searched(context: Iterable[ShownFile]) -> Iterator[ShownFile]:
        files = chain(view.object if query.in_object else (), context if query.in_context else ())
        return (file for file in files if is_wanted(file.name) and file.name not in query.skip)

    start = (query.page - 1) * HITS_A_PAGE
    matches = _matches(searched(_narrowed(view, query.files, pattern.clues)), pattern)
    page = list(islice(matches, start, start + HITS_A_PAGE + 1))
    hits = [_hit(file, line, pattern, query.nearby) for file, line in page[:HITS_A_PAGE]]
    had_files = bool(page) or any(searched(_narrowed(view, query.files, [""])))
    return Found(hits, len(page) > HITS_A_PAGE, had_files)


def reaches_context(view: View, query: Search) -> bool:
    names = (file.name for file in _narrowed(view, query.files, [""]))
    return query.in_context and any(map(_wanted(query.files), names))


def skips_any(query: Search) -> bool:
    return any(map(_wanted(query.files), query.skip))


def _globs(files: str) -> list[str]:
    """`files` has names, folders and globs, with commas between them. Nothing means all."""
    given = dict.fromkeys(each.strip() for each in (files, *files.split(",")))
    bare = (each.removeprefix(CONTEXT_PREFIX).removeprefix("./").strip("/") for each in given)
    return [glob.replace("**/", "*") for glob in bare if glob] or ["*"]


def _wanted(files: str) -> Callable[[str], bool]:
    """A glob may match any whole parts of a name, so that a judge need not know its folder."""
    globs = _globs(files)
    if globs == ["*"]:
        return lambda name: True

    def is_wanted(name: str) -> bool:
        path = f"/{name.removeprefix(CONTEXT_PREFIX)}/"
        return any(
            f"/{glob}/" in path or (_WILDCARD.search(glob) and fnmatchcase(path, f"*/{glob}/*"))
            for glob in globs
        )

    return is_wanted


def _narrowed(view: View, files: str, texts: list[str]) -> Iterable[ShownFile]:
    names = [glob.partition("[")[0] for glob in _globs(files)]
    return view.context.narrowed(names, texts)


def _matches(files: Iterable[ShownFile], pattern: Pattern) -> Iterator[tuple[ShownFile, int]]:
    deadline, is_in = time.monotonic() + _SECONDS, pattern.is_in
    for file in files:
        for numbers, block in file.blocks:
            if time.monotonic() > deadline:
                raise InvalidAnswer("That search takes too long. Simplify it, or give 'files'.")
            # Most blocks have no match, and trying one costs little more than trying a line.
            if pattern.is_anchored or is_in(block):
                matching = map(is_in, file.lines[numbers.start : numbers.stop])
                yield from ((file, number) for number in compress(numbers, matching))


def shown_with(lines: list[str], line: int, nearby: int) -> list[int]:
    """The lines that a search gives for a match on this one, in order."""
    near = range(max(0, line - nearby), min(len(lines), line + nearby + 1))
    return sorted({*_outer(lines, line), *near})


def _hit(file: ShownFile, line: int, pattern: Pattern, nearby: int) -> Hit:
    lines = file.lines
    shown = {at: _clipped(lines[at]) for at in shown_with(lines, line, nearby)}
    if len(text := lines[line]) > _WIDTH:
        end = bisect_left(range(len(text)), True, key=lambda at: pattern.is_in(text[:at]))
        shown[line] = _clipped(text, max(0, end - _WIDTH // 2))
    return Hit(file, line, shown)


def _outer(lines: list[str], line: int) -> list[int]:
    """The outermost lines that this one is indented under, such as its class and its function."""
    outer = []
    indent = len(lines[line]) - len(lines[line].lstrip())
    while indent and line:
        line -= 1
        text = lines[line].lstrip()
        # A closing bracket ends a long signature, whose first line says more.
        if text and text[0] not in ")]}{#" and len(lines[line]) - len(text) < indent:
            indent = len(lines[line]) - len(text)
            outer.append(line)
    return outer[-_OUTER_LINES:]


def _clipped(line: str, start: int = 0) -> str:
    if len(line) <= _WIDTH:
        return line
    end = start + _WIDTH
    return ("…" if start else "") + line[start:end] + ("…" if len(line) > end else "")
