"""Matches paths against a glob."""

import os
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line


class Glob:
    """A pattern without braces, below a folder. A folder that matches stands for all that it holds.

    An empty pattern matches the folder itself. Accented names match in any Unicode form.
    """

    def __init__(self, folder: Path, pattern: str) -> None:
        self.folder = folder
        self.pattern = composed(pattern)
        self._prefix = _as_folder(folder)
        # Each copy of a goal may have a glob of its own, so most files must be turned down quickly.
        plain = re.split(r"[\[\\]", self.pattern.rpartition("/")[2])[0]
        self._needed = max(re.findall(r"[\w.-]*", plain, re.ASCII), key=len)

    def matches(self, path: Path | str) -> bool:
        patterns = self.pattern, f"{self.pattern}/**"
        return self._needed in os.fspath(path) and self._test(path, patterns)

    def leads_through(self, folder: Path | str) -> bool:
        """Whether something in this folder could match."""
        steps = self.pattern.split("/")
        starts = ("/".join(steps[:length]) for length in range(1, len(steps) + 1))
        return self._test(folder, (*starts, f"{self.pattern}/**"))

    def covers(self, folder: Path | str) -> bool:
        """Whether everything in this folder matches."""
        start, _, last = self.pattern.rpartition("/")
        takes_all = last in ("*", "**") and Glob(self.folder, start).covers(folder)
        return takes_all or self.matches(folder)

    def _test(self, path: Path | str, patterns: tuple[str, ...]) -> bool:
        name = _as_folder(path)
        if not name.startswith(self._prefix):
            return False
        return not self.pattern or _compiled(patterns)(name[len(self._prefix) : -1])


def alternatives(pattern: str) -> list[str]:
    """The patterns that one with braces stands for."""
    import bracex

    try:
        return bracex.expand(pattern, keep_escapes=True)
    except (bracex.ExpansionLimitException, RecursionError):
        raise DogError(
            f"The glob {one_line(pattern, 200)} has too many braces. Write a simpler one."
        ) from None


def composed(name: str) -> str:
    """macOS spells accented names in another way, and graphs travel between systems."""
    return unicodedata.normalize("NFC", name)


def _as_folder(path: Path | str) -> str:
    return composed(os.fspath(path).replace(os.sep, "/")).rstrip("/") + "/"


@lru_cache(maxsize=2048)
def _compiled(patterns: tuple[str, ...]) -> Callable[[str], bool]:
    from wcmatch import glob

    return glob.compile(patterns, flags=glob.GLOBSTAR | glob.DOTGLOB | glob.FORCEUNIX).match
