"""Finds a quote in text, whatever its white space, typography and invisible characters."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property
from itertools import accumulate, pairwise

from pytest_dog.core.text import INVISIBLE

_PLAIN_MARKS = str.maketrans("‘’‚‛‹›“”„‟«»", "''''''\"\"\"\"\"\"")
_SPELLED_OUT = {ord(each): unicodedata.normalize("NFKD", each) for each in "ﬀﬁﬂﬃﬄﬅﬆĲĳﬓﬔﬕﬖﬗ…"}
_SPELLED_OUT |= {0x2010: "-", 0x2011: "-"}
_INVISIBLE = re.compile(f"[{INVISIBLE}\u200b]")
_LINE_END_HYPHEN = re.compile(r"[-\u2010](?<=[^\W\d].)\n[^\W\d]")

_LONGEST_WORD = 16
#: The characters in a row by which texts are sifted for a quote.
_RUN = 6

#: Turns text into the form in which it is compared.
_Form = Callable[[str], str]


def squeeze(text: str) -> str:
    """The form in which two quotes are compared. It is empty only for white space."""
    return _as_read(text) or _as_typed(text)


def splits_a_word(text: str, span: tuple[int, int]) -> bool:
    # Scripts without case, such as Chinese, may have no spaces between words either.
    pairs = (text[at - 1 : at + 1] for at in span if 0 < at < len(text))
    return any(all(c.isdigit() or c.islower() or c.isupper() for c in pair) for pair in pairs)


def possible_holders(quotes: Iterable[str], texts: Mapping[str, str]) -> dict[str, list[str]]:
    """For each quote, the names of the texts that are worth searching. Each is read only once."""
    runs = {quote: list(_runs(quote)) for quote in quotes}
    wanted, holders = set[str]().union(*runs.values()), defaultdict(list)
    for name, text in texts.items():
        for run in wanted.intersection(_runs(text)):
            holders[run].append(name)
    return {
        quote: min((holders[run] for run in own), key=len) if own else list(texts)
        for quote, own in runs.items()
    }


class Searchable:
    """A text prepared once, so that many quotes can be found in it."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._whole = cache(lambda form: form(text))
        self._lines = cache(lambda form: _Pieces(enumerate(text.split("\n"), 1), form))
        self._words = cache(lambda form: _Pieces(_words(text), form))
        self.lines_of_words = cache(self._lines_of_words)

    def lines_of(self, quote: str) -> Iterator[int]:
        """The line on which each occurrence of `quote` starts."""
        lines = self._lines(form := self._form_for(quote))
        return (lines.around(at)[0] for at in _occurrences(form(quote), lines.joined))

    def spans_of(self, quote: str) -> list[tuple[int, int]]:
        """The start and end of each occurrence, without white space at either side."""
        words = self._words(form := self._form_for(quote))

        def offset(at: int, *, after: bool) -> int:
            """Where the character at this place in the joined words starts or ends in the text."""
            start, word, first = words.around(at)
            wanted, lengths = words.joined[first : at + 1], range(len(word))
            if after:
                return start + bisect_left(lengths, True, key=lambda n: wanted in form(word[:n]))
            return start + bisect_left(lengths, len(wanted), key=lambda n: len(form(word[:n]))) - 1

        needle = form(quote)
        spans = (
            (offset(at, after=False), offset(at + len(needle) - 1, after=True))
            for at in _occurrences(needle, words.joined)
        )
        # Half of a ligature is no passage that could be replaced.
        return [(start, end) for start, end in spans if form(self._text[start:end]) == needle]

    def _lines_of_words(self, quote: str) -> list[int]:
        """As `lines_of`, without the matches that start or end within a word."""
        starts = [span[0] for span in self.spans_of(quote) if not splits_a_word(self._text, span)]
        breaks = (self._text.count("\n", *between) for between in pairwise([0, *starts]))
        return [1 + above for above in accumulate(breaks)]

    def _form_for(self, quote: str) -> _Form:
        typed, read = _as_typed(quote), _as_read(quote)
        # A quote that holds a ligature or an invisible character may be about just that.
        if typed != read and typed in self._whole(_as_typed):
            return _as_typed
        # In print, a hyphen at the end of a line may or may not be part of its word.
        is_hyphenated = self._has_line_end_hyphen and read not in self._whole(_as_read)
        return _unhyphenated if is_hyphenated else _as_read

    @cached_property
    def _has_line_end_hyphen(self) -> bool:
        return _LINE_END_HYPHEN.search(self._text) is not None


class _Pieces:
    """A text's lines or words, each after its place, joined in one form."""

    def __init__(self, pieces: Iterable[tuple[int, str]], form: _Form) -> None:
        self._pieces = list(pieces)
        formed = [form(piece) for _, piece in self._pieces]
        self._starts = [0, *accumulate(map(len, formed))]
        self.joined = "".join(formed)

    def around(self, at: int) -> tuple[int, str, int]:
        """The piece that holds `joined[at]`: its place, its text, and its start in `joined`."""
        index = bisect_right(self._starts, at) - 1
        return *self._pieces[index], self._starts[index]


def _words(text: str) -> Iterator[tuple[int, str]]:
    """Each word after its place. Long ones are cut, as a whole paragraph of Chinese is one."""
    for word in re.finditer(r"\S+", text):
        start, stop = word.span()
        for end in range(start + _LONGEST_WORD, stop):
            if end - start >= _LONGEST_WORD * (4 if _joins_the_last(text[end]) else 1):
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


def _runs(text: str) -> Iterator[str]:
    text = _unhyphenated(text)
    return (text[start : start + _RUN] for start in range(len(text) - _RUN + 1))


def _occurrences(needle: str, text: str) -> Iterator[int]:
    start = text.find(needle) if needle else -1
    while start >= 0:
        yield start
        start = text.find(needle, start + len(needle))
