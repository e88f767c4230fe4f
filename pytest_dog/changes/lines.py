"""A text by its lines, and the places of quotes in it."""

import re
from bisect import bisect_right
from functools import cache, cached_property, lru_cache

from pytest_dog.capture.quotes import Searchable, splits_a_word

#: Offsets in a text.
Span = tuple[int, int]

LINE_END = re.compile(r"\r\n?|\n")
#: A whole page may be one line, so only this much of it is looked at on either side of a passage.
SIGHT = 1000
#: With its white space, a passage is taken to be at most this many times as long as its quote.
_MOST_STRETCH = 20


class Lines:
    """A text with any line ends. Lines and columns count from 1, in characters."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._starts = [0, *(end.end() for end in LINE_END.finditer(text))]
        self._passages = lru_cache(maxsize=16)(lambda start, end: Searchable(text[start:end]))
        self.spans = cache(self._spans)

    def __len__(self) -> int:
        return len(self._starts)

    def place(self, offset: int) -> tuple[int, int]:
        line = bisect_right(self._starts, offset)
        return line, offset - self._starts[line - 1] + 1

    def start(self, line: int) -> int:
        return self._starts[line - 1] if 0 < line <= len(self) else len(self.text)

    def line(self, line: int) -> str:
        return self.text[self.start(line) : self.start(line + 1)].rstrip("\r\n")

    def beside(self, start: int, end: int) -> tuple[str, str]:
        """What is before a passage on its first line, and after it on its last, within sight."""
        left = max(self.start(self.place(start)[0]), start - SIGHT)
        right = min(self.start(self.place(end)[0] + 1), end + SIGHT)
        return self.text[left:start], self.text[end:right].rstrip("\r\n")

    def splits_a_word(self, span: Span) -> bool:
        return splits_a_word(self.text, span)

    def _occurrences(self, quote: str, line: int | None = None) -> list[Span]:
        """Where `quote` is, or starts on `line`."""
        # It is rounded up, so that the quotes on one long line share the work of preparing that.
        reach = _MOST_STRETCH << len(quote).bit_length()
        found: list[Span] = []
        for each in [line] if line else dict.fromkeys(self._searchable.lines_of(quote)):
            start, stop = self.start(each), self.start(each + 1)
            near = self._passages(start, stop + reach).spans_of(quote)
            found += [(start + a, start + b) for a, b in near if start + a < stop]
        return found

    def _spans(self, quote: str, line: int | None = None) -> list[Span]:
        """As `_occurrences`, but a match within a word is a last resort."""
        found = self._occurrences(quote, line)
        return [span for span in found if not self.splits_a_word(span)] or found

    @cached_property
    def _searchable(self) -> Searchable:
        return Searchable(LINE_END.sub("\n", self.text))
