"""Tells which of the files that are gone a new file is."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable
from functools import partial
from heapq import nsmallest

from pytest_dog.changes.passages import Edit, Text

#: As for git, a file that keeps half of another's text is that file renamed.
_LIKENESS_OF_A_RENAME = 0.5
_LIKENESS_BEYOND_DOUBT = 0.9
_MOST_TRIED = 20


class Names:
    """Many names, among which those like another are found without going through all."""

    def __init__(self, names: Collection[str]) -> None:
        keys: list[Callable[[str], str]] = [str, _stem, lambda name: name[::-1]]
        self._orders = [(key, sorted((key(name), name) for name in names)) for key in keys]

    def near(self, path: str) -> list[str]:
        """Those that start or end most like it, or whose stems do."""
        found: set[str] = set()
        for key, order in self._orders:
            place = bisect_left(order, (key(path), path))
            around = order[max(place - _MOST_TRIED, 0) : place + _MOST_TRIED]
            found.update(name for _, name in around)
        return nsmallest(_MOST_TRIED, sorted(found), key=partial(_distance, path))


def former_name(
    path: str, text: Text, gone: Iterable[str], text_of: Callable[[str], Text | None]
) -> str | None:
    """The file that `text` has kept most of, if that is enough.

    Of many, only those with the most similar names are tried.
    """
    best, most = None, _LIKENESS_OF_A_RENAME
    for name in nsmallest(_MOST_TRIED, gone, key=partial(_distance, path)):
        edit = Edit(old, text) if (old := text_of(name)) else None
        if edit and edit.most_likeness >= most and edit.likeness >= most:
            best, most = name, edit.likeness
        if most >= _LIKENESS_BEYOND_DOUBT:
            break
    return best


def counterpart(path: str, names: Iterable[str], shared: Callable[[str], int]) -> str | None:
    """Without the earlier text, the file that shares most quotes, or else has the same stem."""
    counts = {name: shared(name) for name in names}
    likely = (name for name, count in counts.items() if count or _stem(name) == _stem(path))
    return min(likely, key=lambda name: (-counts[name], _distance(path, name)), default=None)


def _distance(path: str, name: str) -> tuple[bool, int]:
    return _stem(name) != _stem(path), len(set(name) ^ set(path))


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]
