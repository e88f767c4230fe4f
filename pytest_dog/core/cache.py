"""Results that can be worked out again, kept in the store to save the time."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from pytest_dog.core.digests import digest_of, hex_digest
from pytest_dog.core.files import write_atomically

T = TypeVar("T")

_OWN_NAMES = ("accepted", "cache", "objects", "ledger.", "live", ".")


def make_store_folder(folder: Path) -> None:
    """Create the store's folder and have git ignore it, unless someone else's files are in it."""
    ignore = folder / ".gitignore"
    if not ignore.exists():
        folder.mkdir(0o700, parents=True, exist_ok=True)
        names = [path.name for path in folder.iterdir()]
        if ".git" not in names and all(name.startswith(_OWN_NAMES) for name in names):
            write_atomically(ignore, b"*\n", durable=False)


def make_private(path: Path) -> None:
    """What is judged may be secret, so all that the store holds is its owner's alone."""
    if (mode := path.stat().st_mode) & 0o077:
        with suppress(PermissionError):  # Then it is someone else's, who chose to share it.
            path.chmod(mode & 0o700)


def private_folder(path: Path) -> Path:
    path.mkdir(0o700, exist_ok=True)
    make_private(path)
    return path


class Cache:
    """An entry that is damaged or cannot be written is simply missing."""

    def __init__(self, store: Path) -> None:
        self.folder = store / "cache"

    def get(self, key: object, type: type[T]) -> T | None:
        with suppress(OSError, msgspec.DecodeError):
            checksum, _, data = self._path(key).read_bytes().partition(b"\n")
            if checksum == hex_digest(data).encode():
                return msgspec.json.decode(data, type=type)
        return None

    def fetch(self, key: object, type: type[T], work_out: Callable[[], T]) -> T:
        """The entry, which is made if it is missing."""
        if (value := self.get(key, type)) is None:
            self.put(key, value := work_out())
        return value

    def put(self, key: object, value: object) -> None:
        data = msgspec.json.encode(value)
        with suppress(OSError):
            make_store_folder(self.folder.parent)
            private_folder(self.folder)
            checksum = hex_digest(data).encode()
            write_atomically(self._path(key), checksum + b"\n" + data, durable=False, mode=0o600)

    def _path(self, key: object) -> Path:
        return self.folder / digest_of(key).removeprefix("sha256:")
