"""Finds a quote in text, whatever its white space, typography and invisible characters."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate

from pytest_dog.core.text import INVISIBLE

_PLAIN_MARKS = str.maketrans("‘’‚‛‹›“”„‟«»", "''''''\"\"\"\"\"\"")
_SPELLED_OUT = {ord(each): unicodedata.normalize("NFKD", each) for each in "ﬀﬁﬂﬃﬄﬅﬆĲĳﬓﬔﬕﬖﬗ…"}
_SPELLED_OUT |= {0x2010: "-", 0x2011: "-"}
_INVISIBLE = re.compile(f"[{INVISIBLE}\u200b]")
_LINE_END_HYPHEN = re.compile(r"[-\u2010](?<=[^\W\d].)\n[^\W\d]")

_LONGEST_WORD = 16

#: Turns text into the form in which it is compared.
_Form = Callable[[str], str]


def squeeze(text: str) -> str:
    """The form in which two quotes are compared. It is empty only for white space."""
    return _as_read(text) or _as_typed(text)


def spans_of(text: str, quote: str) -> list[tuple[int, int]]:
    """The start and end in `text` of each occurrence, without white space at either side."""
    form = _form_for(quote, text)
    words = list(_words(text))
    pieces = [form(word) for _, word in words]
    starts = [0, *accumulate(map(len, pieces))]

    def offset(at: int, *, after: bool) -> int:
        """Where the character at this place in the joined pieces starts or ends in `text`."""
        number = bisect_right(starts, at) - 1
        (start, word), wanted = words[number], pieces[number][: at - starts[number] + 1]
        if not after:
            end = bisect_left(range(len(word)), len(wanted), key=lambda n: len(form(word[:n]))) - 1
        else:
            end = bisect_left(range(len(word)), True, key=lambda n: wanted in form(word[:n]))
        return start + end

    needle = form(quote)
    spans = (
        (offset(at, after=False), offset(at + len(needle) - 1, after=True))
        for at in _occurrences(needle, "".join(pieces))
    )
    # Half of a ligature is no passage that could be replaced.
    return [(start, end) for start, end in spans if form(text[start:end]) == needle]


class Searchable:
    """A text prepared once, so that many quotes can be found in it."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._forms: dict[_Form, tuple[str, list[int]]] = {}

    def lines_of(self, quote: str) -> Iterator[int]:
        """The line on which each occurrence of `quote` starts."""
        form = _form_for(quote, self._text)
        if form not in self._forms:
            lines = [form(line) for line in self._text.split("\n")]
            self._forms[form] = "".join(lines), list(accumulate(map(len, lines)))
        text, line_ends = self._forms[form]
        return (bisect_right(line_ends, at) + 1 for at in _occurrences(form(quote), text))


def _words(text: str) -> Iterator[tuple[int, str]]:
    """Each word after its place. Long ones are cut, as a whole paragraph of Chinese is one."""
    for word in re.finditer(r"\S+", text):
        start, stop = word.span()
        for end in range(start + _LONGEST_WORD, stop):
            if end - start >= _LONGEST_WORD and not _joins_the_last(text[end]):
                yield start, text[start:end]
                start = end
        yield start, text[start:stop]


def _joins_the_last(character: str) -> bool:
    """Whether it is an accent, or the middle or end of a Korean syllable."""
    return unicodedata.category(character)[0] == "M" or "\u1160" <= character <= "\u11ff"


def _as_typed(text: str) -> str:
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).translate(_PLAIN_MARKS)
    return "".join(text.split())


def _as_read(text: str) -> str:
    text = _as_typed(text)
    return text if text.isascii() else _INVISIBLE.sub("", text).translate(_SPELLED_OUT)


def _unhyphenated(text: str) -> str:
    return _as_read(text).replace("-", "")


def _form_for(quote: str, text: str) -> _Form:
    typed, read = _as_typed(quote), _as_read(quote)
    # A quote that holds a ligature or an invisible character may be about just that.
    if typed != read and typed in _as_typed(text):
        return _as_typed
    # In print, a hyphen at the end of a line may or may not be part of its word.
    is_hyphenated = _LINE_END_HYPHEN.search(text) and read not in _as_read(text)
    return _unhyphenated if is_hyphenated else _as_read


def _occurrences(needle: str, text: str) -> Iterator[int]:
    start = text.find(needle) if needle else -1
    while start >= 0:
        yield start
        start = text.find(needle, start + len(needle))
