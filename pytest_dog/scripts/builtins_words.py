"""Counting words and finding phrases in prose, whatever its script and typography."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator

from pytest_dog.core.text import INVISIBLE
from pytest_dog.formats.prose import BREAK, SKIP

# Chinese and Japanese put no spaces between words. Each character counts, as in word processors.
_CHARACTER_WORDS = (
    "\u3005-\u3007\u3040-\u30ff\u3100-\u312f\u31f0-\u31ff\u3400-\u4dbf\u4e00-\u9fff\ua000-\ua48f"
    "\uf900-\ufaff\uff66-\uff9d\U00020000-\U0003ffff"
)
#: The alphabets that put none, with the mean number of letters in a word, not counting marks.
_LETTERS_IN_A_WORD = {
    "\u0e01-\u0e4e": 3.1,  # Thai
    "\u0e81-\u0ecd\u0edc-\u0edf": 3.2,  # Lao
    "\u1780-\u17d3": 3.1,  # Khmer
    "\u1000-\u103f\u1050-\u108f": 2.2,  # Myanmar
    "\u0f0b\u0f0c\u0f40-\u0fbc": 3.0,  # Tibetan
}
_UNSPACED = _CHARACTER_WORDS + "".join(_LETTERS_IN_A_WORD)
_ALPHABETS = {re.compile(f"[{letters}]+"): mean for letters, mean in _LETTERS_IN_A_WORD.items()}
# A dash or the Ethiopic word space parts words as a space does.
_WORD = re.compile(rf"[{_CHARACTER_WORDS}]|(?:[^\s—\u1361\u200b{_UNSPACED}-]|(?<!-)-(?!-))+")

_INVISIBLE = SKIP + INVISIBLE
_LINE_END_HYPHEN = rf"(?<=[^\W\d_])[-\u2010\xad][{SKIP}]*\n[{SKIP} \t]*(?=[^\W\d_])"
_JOINED = re.compile(rf"{_LINE_END_HYPHEN}|[{_INVISIBLE}]+")
# Besides what is invisible: ligatures, wide letters, and letters with separate accents.
_RESPELLED = rf"[{_INVISIBLE}\u200b]+|[\ufb00-\ufb06\uff01-\uff5e]|[^\W\d_][\u0300-\u036f]+"
_UNSEEN = re.compile(f"[{_INVISIBLE}\u200b]")
_PARAGRAPH_END = re.compile(r"\n(?=[ \t]*\n)")
_HYPHENS = "-\u2010\u2011\u2013"
_APOSTROPHES = "'’ʼ‘`´"


def count_words(prose: str) -> float:
    """The number of words. That of an alphabet without spaces is estimated from its letters."""
    prose = _JOINED.sub("", prose)
    words: float = sum(any(map(str.isalnum, word)) for word in _WORD.findall(prose))
    for run, mean in _ALPHABETS.items() if not prose.isascii() else ():
        lengths = (sum(map(str.isalpha, letters)) for letters in run.findall(prose))
        words += sum(max(1, length / mean) for length in lengths if length)
    return words


class Phrases:
    """Finds whole phrases, whatever their case, apostrophes, hyphens and line breaks."""

    def __init__(self, wanted: Iterable[str], allowed: Iterable[str]) -> None:
        patterns = _patterns(wanted) - _patterns(allowed)
        choices = "|".join(sorted(patterns, key=lambda each: (-len(each), each))) or "(?!)"
        letter = rf"[^\W_{_UNSPACED}]"
        outside_a_word = rf"(?!(?<={letter}){letter})"
        self._pattern = re.compile(f"{outside_a_word}(?:{choices}){outside_a_word}", re.IGNORECASE)

    def find(self, prose: str) -> list[tuple[int, int]]:
        """The start and end of each, in order."""
        prose = _PARAGRAPH_END.sub(BREAK, prose)
        found = dict(self._find(prose, _RESPELLED))
        # A hyphen at the end of a line may or may not belong to the word.
        if re.search(_LINE_END_HYPHEN, prose):
            found |= self._find(prose, f"{_LINE_END_HYPHEN}|{_RESPELLED}")
        return sorted(found.items())

    def _find(self, prose: str, respelled: str) -> Iterator[tuple[int, int]]:
        pieces, length, done = [], 0, 0
        #: For each piece of the respelled text: where it starts, and its stretch of `prose`.
        starts, stretches = [], []
        for match in [*re.finditer(respelled, prose), None]:
            start, end = match.span() if match else (len(prose), len(prose))
            spelling = "" if not match or "\n" in match[0] else _spelled(match[0])
            for piece, stretch in (prose[done:start], (done, start)), (spelling, (start, end)):
                if piece:
                    starts.append(length)
                    stretches.append(stretch)
                    pieces.append(piece)
                    length += len(piece)
            done = end

        def place(offset: int) -> tuple[int, int]:
            """The stretch of `prose` that one character of the respelled text stands for."""
            index = bisect_right(starts, offset) - 1
            (start, end), within = stretches[index], offset - starts[index]
            is_respelled = end - start != len(pieces[index])
            return (start, end) if is_respelled else (start + within, start + within + 1)

        for phrase in self._pattern.finditer("".join(pieces)):
            yield place(phrase.start())[0], place(phrase.end() - 1)[1]


def _spelled(text: str) -> str:
    return re.sub(_RESPELLED, lambda m: unicodedata.normalize("NFKC", m[0]), _UNSEEN.sub("", text))


def _patterns(phrases: Iterable[str]) -> set[str]:
    between = rf"(?:[^\S{BREAK}]|[{re.escape(_HYPHENS)}])++"
    patterns = set()
    for phrase in map(_spelled, phrases):
        words = re.sub(f"[{re.escape(_HYPHENS)}]", " ", phrase.lower()).split() or phrase.split()
        pattern = between.join(map(re.escape, words))
        patterns.add(re.sub(f"[{_APOSTROPHES}]", f"[{_APOSTROPHES}]", pattern))
    return patterns - {""}
