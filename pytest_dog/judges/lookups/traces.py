"""Each kind of lookup as a trace holds it: its arguments, and a digest of its result.

No digest covers a line number, so text that only moved gives the same one.
"""

from collections.abc import Iterable
from itertools import accumulate
from typing import Any
from zlib import crc32

import msgspec

from pytest_dog.capture.view import ShownFile, View
from pytest_dog.core.digests import digest_of, hex_digest
from pytest_dog.core.verdict import Lookup, Trace
from pytest_dog.judges.lookups.search import FileQuery, Found, Search

_SUM_DIGITS = 8
_SUMS = 16**_SUM_DIGITS


def whole_context(view: View) -> Lookup:
    """For a judge that was shown all of the context, or read it where we cannot see."""
    return _lookup("whole_context", {}, view.context.digest)


def context_size(view: View, over: int) -> Lookup:
    """A context that has become small enough would be shown, and the judge would know more."""
    return _lookup("context_size", {"over": over}, view.context.is_larger_than(over))


def gaps(view: View, images: bool) -> Lookup:
    """What the brief says of things that it does not show."""
    return _lookup("gaps", {"images": images}, view.gaps_for(images=images), list(view.linked))


def listed_files(query: FileQuery, names: list[str], has_more: bool) -> Lookup:
    return _lookup("list_files", msgspec.to_builtins(query), names, has_more)


def searched(query: Search, found: Found) -> Lookup:
    hits = [
        (hit.file.name, [(at == hit.line, text) for at, text in hit.shown.items()])
        for hit in found.hits
    ]
    # Through JSON, so that it equals itself once it has been stored.
    arguments = msgspec.json.decode(msgspec.json.encode(query))
    return _lookup("search", arguments, hits, found.has_more, found.had_files)


def whole_file(view: View, name: str) -> Lookup:
    """Also for a file that is not there."""
    file = view.named(name)
    return _lookup("read_file", {"file": name}, file and (file.text, file.picture_count))


def past_the_end(view: View, name: str, start: int) -> Lookup:
    file = view.named(name)
    return _lookup("read_file", {"file": name, "start": start}, file and len(file.lines) < start)


def lines_read(file: ShownFile, start: int, end: int, *, last: bool) -> Lookup:
    """`last` says that the judge was told that the file ends there."""
    arguments: dict[str, Any] = {"file": file.name, "start": start, "end": end}
    digest = _digest_of_lines(file, start - 1, end)
    if last:
        arguments["last"] = True
    # Otherwise a copy of these lines, elsewhere in the file, would hide a change to them.
    elif (copies := count_runs(file, end - start + 1, digest)) > 1:
        arguments["copies"] = copies
    return Lookup("read_file", arguments, digest)


def count_runs(file: ShownFile, length: int, digest: str, *, last: bool = False) -> int:
    """How often the `length` lines that gave this digest are in the file, or at its end."""
    sums = [0, *accumulate(map(crc32, map(str.encode, file.lines)))]
    starts = range(len(sums) - length)
    wanted, count, free = int(digest[:_SUM_DIGITS], 16), 0, 0
    for at in starts[-1:] if last else starts:
        is_likely = at >= free and (sums[at + length] - sums[at]) % _SUMS == wanted
        if is_likely and _digest_of_lines(file, at, at + length) == digest:
            count, free = count + 1, at + length
    return count


def picture(view: View, name: str, number: int) -> Lookup:
    """Also for a picture that is not there."""
    result: object = None
    if name in view.linked:
        result = view.linked[name].blob
    elif file := view.named(name):
        shown = file.pictures()[number - 1 : number]
        result = [(each.label, hex_digest(each.data)) for each in shown], file.picture_count
    return _lookup(
        "view_picture", {"file": name} | ({"number": number} if number > 1 else {}), result
    )


def trace_of(object: str, lookups: Iterable[Lookup], files: Iterable[str]) -> Trace:
    distinct = {repr(lookup): lookup for lookup in lookups}
    return Trace(object, tuple(distinct.values()), tuple(sorted(set(files))))


def _lookup(tool: str, arguments: dict[str, Any], *result: object) -> Lookup:
    return Lookup(tool, arguments, digest_of(*result)[-32:])


def _digest_of_lines(file: ShownFile, start: int, end: int) -> str:
    """It starts with a sum over the lines, by which they can be found again in one pass."""
    lines = file.lines[start:end]
    total = sum(crc32(line.encode()) for line in lines) % _SUMS
    return f"{total:0{_SUM_DIGITS}x}{digest_of(lines, file.picture_count)[-32:]}"
