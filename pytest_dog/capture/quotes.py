"""Finds a quote in text, whatever its white space and quotation marks."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate

_PLAIN_MARKS = str.maketrans("‘’‚‛‹›“”„‟«»", "''''''\"\"\"\"\"\"")


def squeeze(text: str) -> str:
    """The form in which quotes are compared: no white space, and plain quotation marks."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_PLAIN_MARKS)
    return "".join(text.split())


class Searchable:
    """A text prepared once, so that many quotes can be found in it."""

    def __init__(self, text: str) -> None:
        lines = [squeeze(line) for line in text.split("\n")]
        self._text = "".join(lines)
        self._line_ends = list(accumulate(map(len, lines)))

    def lines_of(self, quote: str) -> Iterator[int]:
        """The line on which each occurrence of `quote` starts."""
        needle = squeeze(quote)
        start = self._text.find(needle) if needle else -1
        while start >= 0:
            yield bisect_right(self._line_ends, start) + 1
            start = self._text.find(needle, start + len(needle))
