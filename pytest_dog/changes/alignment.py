"""Pairs the words of two versions of a text, in time that grows with their length."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby, pairwise
from sys import intern

#: Scripts that are written without spaces are compared by the character.
WORD = r"[^\W\u0e00-\u0eff\u3040-\u9fff]+"
# Markups differ in how they spell a role, and in how many backticks they put around code.
_TOKEN = re.compile(rf"[:{{](?P<role>\w[\w:-]{{0,40}})[:}}](?=`)|(?P<tick>`)+|{WORD}|\S")
#: Fewer tokens in a row than this can recur by chance, and so do not make the same place.
_SHORTEST_RUN = 5
#: A longer stretch that shares no run with the other text has been rewritten.
_LONGEST_GAP = 100

_Words = tuple[str, ...]


class TokenList:
    """A text's words and marks, which are known by their numbers."""

    def __init__(self, text: str) -> None:
        found = list(_TOKEN.finditer(text))
        self.words = tuple(intern(each[each.lastgroup or 0]) for each in found)
        self.starts = array("L", (each.start() for each in found))
        self.ends = array("L", (each.end() for each in found))
        self.lines = self._between(re.finditer(r"\n", text))
        self.paragraphs = self._between(re.finditer(r"\n\s*\n", text))

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, numbers: range) -> _Words:
        return self.words[numbers.start : numbers.stop]

    @cached_property
    def counts(self) -> Counter[str]:
        return Counter(self.words)

    def within(self, start: int, end: int) -> range:
        """Those that have a character between these offsets."""
        return range(bisect_right(self.ends, start), bisect_left(self.starts, end))

    def is_word(self, number: int) -> bool:
        return self.words[number].lstrip("_")[:1].isalnum()

    def _between(self, breaks: Iterable[re.Match[str]]) -> list[range]:
        bounds = [0, *(bisect_left(self.starts, each.end()) for each in breaks), len(self)]
        return [range(start, stop) for start, stop in pairwise(bounds) if start < stop]


def align(old: TokenList, new: TokenList) -> dict[int, int]:
    """For each token of `old` that is still there, its number in `new`. None is given twice."""
    if old.words == new.words:
        return {number: number for number in range(len(old))}
    pairing = _Pairing(old, new)
    # The surest evidence is used first.
    pairing.pair_unique_lines()
    pairing.pair_neighbouring_lines()
    pairing.pair_runs(only_unique=True)
    pairing.pair_runs(only_unique=False)
    pairing.pair_moved_lines()
    pairing.pair_in_gaps()
    return _without_coincidences(pairing.forward, old)


class _Pairing:
    """The tokens that have been paired so far. The others are free."""

    def __init__(self, old: TokenList, new: TokenList) -> None:
        self._old, self._new = old, new
        self.forward: dict[int, int] = {}
        self._back: dict[int, int] = {}

    def pair_unique_lines(self) -> None:
        before = _by_words(self._old, self._old.lines)
        for words, now in _by_words(self._new, self._new.lines).items():
            if len(words) >= _SHORTEST_RUN and len(now) == len(before[words]) == 1:
                self._pair(before[words][0], now[0])

    def pair_neighbouring_lines(self) -> None:
        """Those that follow or precede a paired line, or an end of the text, in both versions."""
        starting = {line.start: line for line in self._old.lines}
        for line in self._new.lines:
            self._pair_if_same(starting.get(self._was_after(line.start - 1)), line)
        stopping = {line.stop: line for line in self._old.lines}
        for line in reversed(self._new.lines):
            self._pair_if_same(stopping.get(self._was_at(line.stop)), line)

    def pair_runs(self, *, only_unique: bool) -> None:
        """These survive when lines are edited or wrapped again."""
        before = _by_words(self._old, _free_runs(len(self._old), self.forward))
        runs = list(_free_runs(len(self._new), self._back))
        now = _by_words(self._new, runs)
        for run in runs:
            words = self._new[run]
            if only_unique and not len(before[words]) == len(now[words]) == 1:
                continue
            if source := self._pair_with_first(before[words], run):
                self._extend(source.stop, run.stop, 1)
                self._extend(source.start - 1, run.start - 1, -1)

    def pair_moved_lines(self) -> None:
        before = _by_words(self._old, self._old.lines)
        for line in self._new.lines:
            self._pair_with_first(before[self._new[line]], line)

    def pair_in_gaps(self) -> None:
        """The few words that are left between two edits."""
        gaps = list(_gaps(len(self._old), self.forward))
        starting, stopping = {gap.start: gap for gap in gaps}, {gap.stop: gap for gap in gaps}
        for now in list(_gaps(len(self._new), self._back)):
            before = starting.get(self._was_after(now.start - 1))
            before = before or stopping.get(self._was_at(now.stop))
            if before and max(len(before), len(now)) <= _LONGEST_GAP:
                matcher = SequenceMatcher(None, self._old[before], self._new[now])
                for a, b, size in matcher.get_matching_blocks():
                    self._pair_if_same(before[a : a + size], now[b : b + size])

    def _was_after(self, token: int) -> int:
        """The old number after this new token's, or a negative one if it has none."""
        return 0 if token < 0 else self._back.get(token, -2) + 1

    def _was_at(self, token: int) -> int:
        return len(self._old) if token == len(self._new) else self._back.get(token, -1)

    def _pair_with_first(self, candidates: deque[range], now: range) -> range | None:
        while candidates and self._back.keys().isdisjoint(now):
            if self._pair_if_same(before := candidates.popleft(), now):
                return before
        return None

    def _pair_if_same(self, before: range | None, now: range) -> bool:
        if not before or self._old[before] != self._new[now]:
            return False
        is_free = self.forward.keys().isdisjoint(before) and self._back.keys().isdisjoint(now)
        if is_free:
            self._pair(before, now)
        return is_free

    def _extend(self, before: int, now: int, step: int) -> None:
        while 0 <= before < len(self._old) and 0 <= now < len(self._new):
            if not self._pair_if_same(range(before, before + 1), range(now, now + 1)):
                return
            before, now = before + step, now + step

    def _pair(self, before: range, now: range) -> None:
        self.forward.update(zip(before, now, strict=True))
        self._back.update(zip(now, before, strict=True))


def _by_words(tokens: TokenList, stretches: Iterable[range]) -> dict[_Words, deque[range]]:
    found: dict[_Words, deque[range]] = defaultdict(deque)
    for stretch in stretches:
        found[tokens[stretch]].append(stretch)
    return found


def _gaps(length: int, paired: dict[int, int]) -> Iterator[range]:
    bounds = pairwise([-1, *sorted(paired), length])
    return (range(before + 1, after) for before, after in bounds if before + 1 < after)


def _free_runs(length: int, paired: dict[int, int]) -> Iterator[range]:
    for gap in _gaps(length, paired):
        for start in range(gap.start, gap.stop - _SHORTEST_RUN + 1):
            yield range(start, start + _SHORTEST_RUN)


def _without_coincidences(forward: dict[int, int], old: TokenList) -> dict[int, int]:
    """A token is still there if most of its line is, or if a run around it is."""
    kept = [line for line in old.lines if _is_mostly_kept(line, forward, old)]
    runs = (run for paragraph in old.paragraphs for run in _runs(paragraph, forward))
    stretches: list[Sequence[int]] = [*kept, *(run for run in runs if len(run) >= _SHORTEST_RUN)]
    return {token: forward[token] for each in stretches for token in each if token in forward}


def _is_mostly_kept(line: range, forward: dict[int, int], old: TokenList) -> bool:
    words = [token for token in line if old.is_word(token)] or list(line)
    return 2 * sum(token in forward for token in words) > len(words)


def _runs(tokens: range, forward: dict[int, int]) -> Iterator[list[int]]:
    """The stretches that have stayed together."""

    def shift(token: int) -> int | None:
        return forward[token] - token if token in forward else None

    return (list(run) for moved_by, run in groupby(tokens, shift) if moved_by is not None)
