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
        self._texts_of_word: dict[bytes, list[int]] = defaultdict(list)
        self._words_of_gram: dict[bytes, list[bytes]] = defaultdict(list)
        self._texts_of_fragment: dict[bytes, set[int]] = {}

    def add(self, key: K, text: str) -> None:
        number = len(self._keys)
        self._keys.append(key)
        self._texts_of_fragment.clear()
        for word in _words(text):
            texts = self._texts_of_word[word]
            if not texts:
                for gram in _grams(word):
                    self._words_of_gram[gram].append(word)
            texts.append(number)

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

    def _holding(self, fragment: bytes) -> set[int]:
        if fragment not in self._texts_of_fragment:
            words = min((self._words_of_gram.get(gram, []) for gram in _grams(fragment)), key=len)
            texts = (self._texts_of_word[word] for word in words if fragment in word)
            self._texts_of_fragment[fragment] = set().union(*texts)
        return self._texts_of_fragment[fragment]


def _words(text: str) -> set[bytes]:
    return set(text.casefold().encode(errors="replace").translate(_BREAKS).split())


def _grams(word: bytes) -> set[bytes]:
    return {word[at : at + _GRAM] for at in range(len(word) - _GRAM + 1)}
