"""What a judge's lookups could have met of a context file that has changed."""

from collections.abc import Iterable
from contextlib import suppress

from pytest_dog.capture.snapshot import File
from pytest_dog.capture.view import ShownFile
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Lookup

#: The most lines that a search shows on either side of a match.
_NEARBY = 20


def may_miss(lookup: Lookup, old: File | None, new: File | None, old_text: str) -> bool:
    """Whether it could have met the old file. A trace names only what is still found."""
    match lookup.tool, lookup.arguments:
        case "search", _ if old:
            return _matches(lookup, [old_text]) != []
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
    from pytest_dog.judges.lookups.search import shown_with
    from pytest_dog.judges.lookups.traces import lines_read

    match lookup.tool, lookup.arguments:
        case "search", arguments:
            if (hits := _matches(lookup, file.lines)) is None:
                return None
            nearby = arguments.get("nearby", 2)
            nearby = min(nearby, _NEARBY) if isinstance(nearby, int) else _NEARBY
            return [line for hit in hits for line in shown_with(file.lines, hit, nearby)]
        case "read_file", {"file": file.name, "start": int(start), "end": int(end)}:
            is_there = lines_read(file, start, end, last=True).digest == lookup.digest
            return range(start - 1, min(end, len(file.lines))) if is_there else None
        case "read_file", {"file": str(name)} if "end" not in lookup.arguments:
            return None if _may_name(name, file.file) else ()
    return ()


def _may_name(name: str, file: File) -> bool:
    return name.endswith(file.path.rpartition("/")[2])


def _matches(search: Lookup, texts: Iterable[str]) -> list[int] | None:
    """The places of the texts that it finds. None for a damaged search."""
    from pytest_dog.judges.lookups.patterns import compile_pattern

    with suppress(DogError):
        if isinstance(wanted := search.arguments.get("text"), str):
            pattern = compile_pattern(wanted, regex=bool(search.arguments.get("regex")))
            return [at for at, text in enumerate(texts) if pattern.is_in(text)]
    return None
