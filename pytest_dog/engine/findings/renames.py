"""Tells which of the files that are gone a new file is."""

from collections.abc import Callable, Iterable
from heapq import nsmallest

from pytest_dog.changes.passages import Edit, Text

#: As for git, a file that keeps half of another's text is that file renamed.
_LIKENESS_OF_A_RENAME = 0.5
_LIKENESS_BEYOND_DOUBT = 0.9
_MOST_TRIED = 20


def former_name(
    path: str, text: Text, gone: Iterable[str], text_of: Callable[[str], Text | None]
) -> str | None:
    """The file that `text` has kept most of, if that is enough.

    Of many, only those with the most similar names are tried.
    """

    def distance(name: str) -> tuple[bool, int]:
        return _stem(name) != _stem(path), len(set(name) ^ set(path))

    best, most = None, _LIKENESS_OF_A_RENAME
    for name in nsmallest(_MOST_TRIED, gone, key=distance):
        edit = Edit(old, text) if (old := text_of(name)) else None
        if edit and edit.most_likeness >= most and edit.likeness >= most:
            best, most = name, edit.likeness
        if most >= _LIKENESS_BEYOND_DOUBT:
            break
    return best


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]
