"""An index that narrows a search to the texts that can match it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)

_GRAM = 3
_WORD_BYTES = b"abcdefghijklmnopqrstuvwxyz0123456789_"
_BREAKS = bytes(byte if byte in _WORD_BYTES else ord(" ") for byte in range(256))


class WordIndex(Generic[K]):
    """Knows which texts hold each run of ASCII letters, digits and underscores, in any case."""

    def __init__(self) -> None:
        self._keys: list[K] = []
        # Most words are in one text, and a list for each would keep the collector busy.
        self._first_text: dict[str, int] = {}
        self._later_texts: dict[str, list[int]] = defaultdict(list)
        self._words_of_gram: dict[str, list[str]] = defaultdict(list)
        self._texts_of_fragment: dict[str, set[int]] = {}

    def add(self, key: K, text: str) -> None:
        number = len(self._keys)
        self._keys.append(key)
        self._texts_of_fragment.clear()
        for word in _words(text):
            if self._first_text.setdefault(word, number) != number:
                self._later_texts[word].append(number)
                continue
            for gram in _grams(word):
                self._words_of_gram[gram].append(word)

    def candidates(self, alternatives: Iterable[str], most: int) -> list[K] | None:
        """The texts that may hold one of `alternatives`, or None if more than `most` may."""
        found: set[int] = set()
        for text in alternatives:
            holders = [self._holding(word) for word in _words(text) if len(word) >= _GRAM]
            if not holders:
                return None
            fewest, *others = sorted(holders, key=len)
            common = fewest.intersection(*others) if others else fewest
            if len(common) > most:
                return None
            found |= common
        return [self._keys[number] for number in found] if len(found) <= most else None

    def _holding(self, fragment: str) -> set[int]:
        if fragment not in self._texts_of_fragment:
            near = min((self._words_of_gram.get(gram, []) for gram in _grams(fragment)), key=len)
            words = [word for word in near if fragment in word]
            later = (self._later_texts.get(word, ()) for word in words)
            self._texts_of_fragment[fragment] = {self._first_text[w] for w in words}.union(*later)
        return self._texts_of_fragment[fragment]


def _words(text: str) -> set[str]:
    return set(text.casefold().encode(errors="replace").translate(_BREAKS).decode().split())


def _grams(word: str) -> list[str]:
    return [word[at : at + _GRAM] for at in range(len(word) - _GRAM + 1)]
