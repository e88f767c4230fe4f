"""Unified diffs. difflib alone takes the square of a file's length if it has many small edits."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby, pairwise, takewhile
from operator import eq

from msgspec import Struct

#: Stretches with no unique line in common are searched for other matches up to this length.
_LONGEST_SEARCHED = 200


class Hunk(Struct, frozen=True):
    """Some edits, with the lines around them. `old` and `new` count lines from 0."""

    old: range
    new: range
    #: Its `@@` line, then each line after its sign.
    lines: tuple[str, ...]


def hunks(old: Sequence[str], new: Sequence[str], around: int) -> Iterator[Hunk]:
    rows = list(_rows(old, new))
    edited = (at for at, (sign, _, _) in enumerate(rows) if sign != " ")
    shown = {near for at in edited for near in range(at - around, at + around + 1)}
    for is_shown, group in groupby(range(len(rows)), shown.__contains__):
        if is_shown:
            yield _hunk([rows[at] for at in group], old, new)


def _hunk(rows: list[tuple[str, int, int]], old: Sequence[str], new: Sequence[str]) -> Hunk:
    (_, was, now), (last, last_was, last_now) = rows[0], rows[-1]
    before, after = range(was, last_was + (last != "+")), range(now, last_now + (last != "-"))
    lines = (sign + (new[now] if sign == "+" else old[was]) for sign, was, now in rows)
    return Hunk(before, after, (f"@@ -{_spelled(before)} +{_spelled(after)} @@", *lines))


def _spelled(lines: range) -> str:
    start = lines.start + bool(lines)
    return str(start) if len(lines) == 1 else f"{start},{len(lines)}"


def _rows(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[str, int, int]]:
    """Each line's sign, and how many lines of either version are before it."""
    for (was, now), (next_was, next_now) in pairwise([(-1, -1), *_kept(old, new)]):
        yield from (("-", at, now + 1) for at in range(was + 1, next_was))
        yield from (("+", next_was, at) for at in range(now + 1, next_now))
        if next_was < len(old):
            yield " ", next_was, next_now


def _kept(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """The two places of each line that stays, and lastly the two ends."""
    anchors = [(-1, -1), *_unique_in_order(old, new), (len(old), len(new))]
    for (was, now), (next_was, next_now) in pairwise(anchors):
        for a, b in _kept_between(old[was + 1 : next_was], new[now + 1 : next_now]):
            yield was + 1 + a, now + 1 + b
        yield next_was, next_now


def _unique_in_order(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The longest series of lines that each version has once, as in a patience diff."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(old) if in_old[line] == in_new[line] == 1}
    ends: list[tuple[int, int]] = []
    before: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in ((places[line], at) for at, line in enumerate(new) if line in places):
        length = bisect_left(ends, pair)
        before[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    series, last = [], ends[-1] if ends else None
    while last:
        series.append(last)
        last = before[last]
    return series[::-1]


def _kept_between(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    start = same_start(old, new)
    end = same_start(old[start:][::-1], new[start:][::-1])
    was, now = old[start : len(old) - end], new[start : len(new) - end]
    yield from ((at, at) for at in range(start))
    if was and now and max(len(was), len(now)) <= _LONGEST_SEARCHED:
        for a, b, size in SequenceMatcher(None, was, now).get_matching_blocks():
            yield from ((start + a + at, start + b + at) for at in range(size))
    elif len(was) == len(now):
        yield from ((at, at) for at in range(start, len(old) - end) if old[at] == new[at])
    yield from ((len(old) - at, len(new) - at) for at in range(end, 0, -1))


def same_start(old: Sequence[str], new: Sequence[str]) -> int:
    """How many of their first items are equal."""
    return sum(takewhile(bool, map(eq, old, new)))
