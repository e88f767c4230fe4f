"""Follows passages from one version of a text to the next."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate, pairwise

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.quotes import spans_of
from pytest_dog.capture.snapshot import File
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Finding

#: Offsets in a `Text`.
Span = tuple[int, int]

# Scripts that are written without spaces are compared by the character.
_TOKEN = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u9fff]+|\S")
#: Fewer tokens in a row than this can recur by chance, and so do not make the same place.
_SHORTEST_RUN = 5
#: Past this product of their tokens, what is left of two texts counts as rewritten.
_MOST_COMPARISONS = 10**8
_MOST_LINES_IN_A_QUOTE = 50


class _Piece(Struct, frozen=True):
    """The text of a file or a section, or of one page of a document."""

    part: int
    page: str | None
    has_lines: bool
    text: str


def overlap(one: Span | None, other: Span | None) -> bool:
    return bool(one and other and one[0] < other[1] and other[0] < one[1])


class Text:
    """Some parts of a file, one after another. A part that cannot be read has no text."""

    def __init__(self, parts: Sequence[File], documents: DocumentCache) -> None:
        self.parts = parts
        self._pieces = [p for n, file in enumerate(parts) for p in _pieces(n, file, documents)]
        self._starts = [0, *accumulate(len(piece.text) + 1 for piece in self._pieces)]
        self._of_part: dict[int, list[int]] = defaultdict(list)
        for index, piece in enumerate(self._pieces):
            self._of_part[piece.part].append(index)
        self.text = "\n".join(piece.text for piece in self._pieces)
        self._line_starts = [0, *accumulate(len(line) + 1 for line in self.text.split("\n"))]

    def locate(self, part: int, findings: Iterable[Finding]) -> list[Span | None]:
        """Each finding's quote, or else its line. A repeated quote means its next occurrence."""
        found: list[Span | None] = []
        taken: set[Span] = set()
        for finding in findings:
            spans = self._candidates(part, finding)
            found.append(next((s for s in spans if s not in taken), spans[-1] if spans else None))
            taken.update(filter(None, found[-1:]))
        return found

    def occurrences(self, quote: str) -> list[Span]:
        return spans_of(self.text, quote)

    def part_at(self, offset: int) -> int:
        return self._pieces[bisect_right(self._starts, offset) - 1].part

    def placed(self, finding: Finding, span: Span) -> Finding:
        """`finding` at the line or page of `span`, as a verifier of its part would give it."""
        index = bisect_right(self._starts, span[0]) - 1
        piece = self._pieces[index]
        line = self._line_at(span[0]) - self._line_at(self._starts[index]) + 1
        return replace(finding, line=line if piece.has_lines else None, page=piece.page)

    def lines_of(self, part: int) -> list[str]:
        pieces = (self._pieces[index] for index in self._of_part[part])
        texts = (f"[{each.page}]\n{each.text}" if each.page else each.text for each in pieces)
        return "\n".join(texts).removesuffix("\n").split("\n")

    @cached_property
    def tokens(self) -> list[re.Match[str]]:
        return list(_TOKEN.finditer(self.text))

    @cached_property
    def lines(self) -> list[range]:
        """The tokens of each line that has any."""
        bounds = [bisect_left(self.tokens, at, key=re.Match.start) for at in self._line_starts]
        return [range(a, b) for a, b in pairwise(bounds) if a < b]

    def tokens_in(self, span: Span) -> range:
        first = bisect_right(self.tokens, span[0], key=re.Match.end)
        return range(first, bisect_left(self.tokens, span[1], key=re.Match.start))

    def words(self, tokens: Iterable[int]) -> tuple[str, ...]:
        return tuple(self.tokens[index][0] for index in tokens)

    def _line_at(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset) - 1

    def _candidates(self, part: int, finding: Finding) -> list[Span]:
        indexes = self._of_part[part]
        indexes = [i for i in indexes if self._pieces[i].page == finding.page] or indexes
        line = finding.line if indexes and self._pieces[indexes[0]].has_lines else None
        if line and (spans := self._on_line(indexes[0], line, finding.quote)):
            return spans
        return [
            (self._starts[index] + start, self._starts[index] + end)
            for index in indexes
            for start, end in spans_of(self._pieces[index].text, finding.quote or "")
        ]

    def _on_line(self, index: int, line: int, quote: str | None) -> list[Span]:
        starts, last = self._line_starts, self._starts[index + 1]
        number = self._line_at(self._starts[index]) + line - 1
        if number + 1 >= len(starts) or starts[number] >= last:
            return []
        start, end = starts[number], starts[number + 1]
        if not quote:
            return [(start, end - 1)]
        reach = min(last, starts[min(number + _MOST_LINES_IN_A_QUOTE, len(starts) - 1)])
        spans = ((start + a, start + b) for a, b in spans_of(self.text[start:reach], quote))
        return [span for span in spans if span[0] < end]


def _pieces(part: int, file: File, documents: DocumentCache) -> Iterator[_Piece]:
    with suppress(DogError):
        document = documents.document(file)
        for number, page in enumerate(document.pages, 1):
            label = None if document.unit in ("line", None) else f"{document.unit} {number}"
            yield _Piece(part, label, document.unit == "line", page.text)


class Edit:
    """Which passages of `old` are still in `new`: the same words, with the same words around.

    White space does not count, and text may move. A passage that was copied is old only once.
    """

    def __init__(self, old: Text, new: Text) -> None:
        self.old, self.new = old, new
        self._back = dict(_same_lines(old, new))
        self._back |= _same_runs(old, new, self._back)
        self._forward = {before: now for now, before in self._back.items()}

    def back(self, span: Span | None) -> Span | None:
        """Where a passage of the new text was, if no word of it has been touched."""
        return span and _moved(self.new.tokens_in(span), self._back, self.old)

    def forward(self, span: Span | None) -> Span | None:
        return span and _moved(self.old.tokens_in(span), self._forward, self.new)

    def predecessor(self, part: int) -> int | None:
        """The old part that most of a new one comes from."""
        if len(self.old.parts) == len(self.new.parts) == 1:
            return 0
        return next((old for old, _ in self._shared[part].most_common(1)), None)

    @cached_property
    def _shared(self) -> dict[int, Counter[int]]:
        shared: dict[int, Counter[int]] = defaultdict(Counter)
        for now, before in self._back.items():
            old = self.old.part_at(self.old.tokens[before].start())
            shared[self.new.part_at(self.new.tokens[now].start())][old] += 1
        return shared

    @property
    def likeness(self) -> float:
        """The share of the longer text that both have."""
        return len(self._back) / max(len(self.old.tokens), len(self.new.tokens), 1)


def _moved(tokens: range, mapping: dict[int, int], other: Text) -> Span | None:
    if not tokens or (first := mapping.get(tokens[0])) is None:
        return None
    if any(mapping.get(token) != first + step for step, token in enumerate(tokens)):
        return None
    return other.tokens[first].start(), other.tokens[first + len(tokens) - 1].end()


def _same_lines(old: Text, new: Text) -> Iterator[tuple[int, int]]:
    """Pairs of a new token and an old one: in lines that kept their order, then in moved ones."""
    before, now = ([text.words(line) for line in text.lines] for text in (old, new))
    blocks = SequenceMatcher(None, before, now).get_matching_blocks()
    pairs = {b + step: a + step for a, b, size in blocks for step in range(size)}
    left: dict[tuple[str, ...], deque[int]] = defaultdict(deque)
    for index in sorted(set(range(len(before))) - set(pairs.values())):
        left[before[index]].append(index)
    for index, words in enumerate(now):
        if index not in pairs and left[words]:
            pairs[index] = left[words].popleft()
    for b, a in pairs.items():
        yield from zip(new.lines[b], old.lines[a], strict=True)


def _same_runs(old: Text, new: Text, known: dict[int, int]) -> dict[int, int]:
    """The same for the lines that were edited or wrapped again."""
    taken = set(known.values())
    before = [index for index in range(len(old.tokens)) if index not in taken]
    now = [index for index in range(len(new.tokens)) if index not in known]
    if len(before) * len(now) > _MOST_COMPARISONS:
        return {}
    line_length = {index: len(line) for line in old.lines for index in line}
    matcher = SequenceMatcher(None, old.words(before), new.words(now), autojunk=len(now) > 2000)
    return {
        now[b + step]: before[a + step]
        for a, b, size in matcher.get_matching_blocks()
        if size and (size >= _SHORTEST_RUN or size * 2 > line_length[before[a]])
        for step in range(size)
    }
