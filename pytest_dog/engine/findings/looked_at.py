"""What a judge's lookups could have met of a context file that has changed."""

from collections.abc import Callable, Iterable
from contextlib import suppress

import msgspec

from pytest_dog.capture.snapshot import File
from pytest_dog.capture.view import ShownFile
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Lookup


def may_miss(
    lookup: Lookup, old: File | None, new: File | None, lines_of: Callable[[File], list[str]]
) -> bool:
    """Whether it could have met the old file. A trace names only what is still found."""
    match lookup.tool, lookup.arguments:
        case "search", _ if old:
            return _shown_by(lookup, lines_of(old)) != []
        case "read_file", {"file": str(name)} if old and not new:
            return _may_name(name, old)
    return lookup.tool == "list_files" and not (old and new)


def lines_met(
    lookups: Iterable[Lookup], old: ShownFile, new: ShownFile
) -> tuple[set[int], set[int]] | None:
    """In each version, counted from 0. None if they may have met any line."""
    met: tuple[set[int], set[int]] = set(), set()
    for lookup in lookups:
        found = _lines(lookup, old), _lines(lookup, new)
        if found == (None, None):
            return None
        for lines, more in zip(met, found, strict=True):
            lines.update(more or ())
    return met


def _lines(lookup: Lookup, file: ShownFile) -> Iterable[int] | None:
    """None if it read all of the file, or lines that are no longer where they were."""
    from pytest_dog.judges.lookups.traces import lines_read

    match lookup.tool, lookup.arguments:
        case "search", _:
            return _shown_by(lookup, file.lines)
        case "read_file", {"file": file.name, "start": int(start), "end": int(end)}:
            is_there = lines_read(file, start, end, last=True).digest == lookup.digest
            return range(start - 1, min(end, len(file.lines))) if is_there else None
        case "read_file", {"file": str(name)} if "end" not in lookup.arguments:
            return None if _may_name(name, file.file) else ()
    return ()


def _may_name(name: str, file: File) -> bool:
    return name.endswith(file.path.rpartition("/")[2])


def _shown_by(search: Lookup, lines: list[str]) -> list[int] | None:
    """The lines that it would show, on any page of its results. None for a damaged search."""
    from pytest_dog.judges.lookups.patterns import compile_pattern
    from pytest_dog.judges.lookups.search import Search, shown_with

    with suppress(DogError, msgspec.ValidationError):
        query = msgspec.convert(search.arguments, Search)
        pattern = compile_pattern(query.text, regex=query.regex)
        if not (pattern.is_anchored or pattern.is_in("\n".join(lines))):
            return []
        hits = (at for at, line in enumerate(lines) if pattern.is_in(line))
        return [at for hit in hits for at in shown_with(lines, hit, query.nearby)]
    return None
