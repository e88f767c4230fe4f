"""What a script read of the project besides its object, its context and its own code.

A verdict's `reads` has a digest for each name: `a/b` for a file, or for whether something is there;
`a/` for a folder's names and sizes; and `a/**` for all that a folder holds.
"""

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from hashlib import file_digest
from pathlib import Path

from pytest_dog.capture.listing import is_own_name
from pytest_dog.capture.secrets import is_secret_name
from pytest_dog.core.digests import digest_of
from pytest_dog.core.errors import DogError
from pytest_dog.scripts.programs import folder_digest, holds_a_secret
from pytest_dog.verifiers.answers import InvalidAnswer
from pytest_dog.verifiers.sources import is_installed

_WATCHER = Path(__file__).with_name("watcher.py")


class Reads:
    """Says whether files are still as a verdict's script read them. It looks at each only once."""

    def __init__(self, root: Path) -> None:
        self._digest = cache(lambda name: _digest(root, name))

    def unchanged(self, reads: Mapping[str, str] | None) -> bool:
        """False if it is not known what the script read."""
        return reads is not None and all(self._digest(name) == reads[name] for name in reads)


def path_read(name: str) -> str:
    """The project's file or folder that one of a verdict's `reads` is about."""
    return name.removesuffix("/**").removesuffix("/")


def digests_of(root: Path, names: Iterable[str]) -> dict[str, str] | None:
    """A verdict's `reads`, or None if one of them can have no digest."""
    reads = {}
    for name in sorted(names):
        if (digest := _digest(root, name)) is None:
            return None
        reads[name] = digest
    return reads


def is_touched(root: Path, names: Iterable[str], since: float) -> bool:
    """Whether any of these may have changed since that time."""
    for name in names:
        path = root / path_read(name)
        nearest = next(each for each in (path, *path.parents) if each.exists())
        places = nearest, *(path.rglob("*") if name.endswith("/**") else ())
        if any(each.exists() and each.stat().st_mtime > since for each in places):
            return True
    return False


def declared(answer: Mapping[str, object], root: Path) -> set[str] | None:
    """The names for the `reads` in a script's answer or a judge's table, if it has any."""
    if (given := answer.get("reads")) is None:
        return None
    if not isinstance(given, list | tuple) or not all(isinstance(p, str | Path) for p in given):
        raise InvalidAnswer("Its 'reads' is no list of paths.")
    names = set()
    for each in given:
        path = root / each
        spellings = _names(root, str(path)) if os.path.lexists(path) else None
        if spellings is None:
            raise InvalidAnswer(f"Its 'reads' has {each}, which is nothing in {root}.")
        names |= {name + "/**" * path.is_dir() for name in spellings}
    return names


def watching(log: Path) -> list[str]:
    """What to put before a Python script, to have it write `log`."""
    return [sys.executable, "-P", str(_WATCHER), str(log)]


def watched(log: Path, root: Path, covered: Sequence[Path]) -> set[str] | None:
    """The names for what a script was seen to read, or None if that is not all that it did.

    `covered` holds the folders that its anchor covers.
    """
    if not log.exists():
        return None
    above = {str(each) for folder in (root, *covered) for each in (folder, *folder.parents)}
    names = set()
    for record in os.fsdecode(log.read_bytes()).split("\0")[:-1]:
        kind, given = record[0], record[1:]
        # After a link, ".." leads elsewhere than it seems to.
        path = os.path.realpath(given) if ".." in given else os.path.normpath(given)
        if is_installed(Path(path)):
            if kind == "m":
                continue
            return None
        if _is_in(path, _pythons_own()) or path == os.devnull or (kind == "r" and path in above):
            continue
        if kind != "n" and _is_in(path, map(str, covered)):
            continue
        spellings = None if kind == "n" else _names(root, given)
        if spellings is None and kind != "m":
            return None
        names |= {name + "/" * (kind == "l") for name in spellings or ()}
    return names


@cache
def _pythons_own() -> tuple[str, ...]:
    from sysconfig import get_path

    others = (str(Path(sys.base_prefix, folder)) for folder in ("DLLs", "share/locale"))
    return get_path("stdlib"), get_path("platstdlib"), *others


def _is_in(path: str, folders: Iterable[str]) -> bool:
    return any(f"{path}{os.sep}".startswith(f"{folder}{os.sep}") for folder in folders)


def _names(root: Path, path: str) -> set[str] | None:
    """A path's names in the project: as it is spelled, and where its links lead."""
    spellings = {Path(os.path.normpath(path)), Path(os.path.realpath(path))}
    if not all(each.is_relative_to(root) for each in spellings):
        return None
    names = {each.relative_to(root).as_posix() for each in spellings}
    return names if all(map(str.isprintable, names)) else None


def _digest(root: Path, name: str) -> str | None:
    path = Path(os.path.normpath(root / path_read(name)))
    try:
        if not path.is_relative_to(root) or is_secret_name(name):
            return None
        if path.is_file():
            with path.open("rb") as file:
                return file_digest(file, "sha256").hexdigest()
        if not path.is_dir():
            return None if path.exists() else "missing"
        if name.endswith("/**"):
            return None if holds_a_secret(path) else folder_digest(path)
        if name.endswith("/"):
            held = sorted(each for each in path.iterdir() if not is_own_name(each.name))
            sizes = [each.stat().st_size if each.is_file() else None for each in held]
            return digest_of([ascii(each.name) for each in held], sizes)
        return "folder"
    except (OSError, ValueError, DogError):
        return None
