"""The project's files as they are, and which of them may be had."""

import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from pytest_dog import formats
from pytest_dog.capture.listing import Lister
from pytest_dog.capture.secrets import holds_private_key, is_page, is_secret_name
from pytest_dog.capture.snapshot import BlobSink, File
from pytest_dog.config.project import Project
from pytest_dog.core.digests import hex_digest
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import NotText, decode, printable
from pytest_dog.graph.model import Paths

_LFS_POINTER = re.compile(rb"version https://git-lfs\S{0,40}\r?\n(ext-.*\n)*oid sha256:")


class Originals:
    """Gives the same bytes for a file throughout a run, or raises DogError.

    `load` gets the bytes of a file, and `check_size` raises if it has too many.
    """

    def __init__(
        self,
        project: Project,
        lister: Lister,
        blobs: BlobSink | None,
        load: Callable[[Path], bytes],
        check_size: Callable[[list[Path], str], None],
    ) -> None:
        self._project = project
        self._lister = lister
        self._blobs = blobs
        self._load = load
        self._check_size = check_size
        #: Each file as it was first read, and the bytes of those that will be needed again.
        self._first: dict[Path, File] = {}
        self._kept: dict[Path, bytes] = {}
        self._found: dict[Path, Path | None] = {}
        self._pictures: dict[Path, File] = {}
        self._real_folders: dict[Path, Path] = {}

    def name(self, path: Path) -> str:
        name = self._first[path].path if path in self._first else self._project.name_of(path)
        if printable(name) != name:
            raise DogError(f"The name {printable(name)} is not printable UTF-8. Rename the file.")
        return name

    def read(self, path: Path) -> tuple[File, bytes]:
        if path in self._kept:
            return self._first[path], self._kept[path]
        data = self._load(path)
        file = file_of(path.name, self.name(path), data)
        if _LFS_POINTER.match(data):
            raise DogError(f"{file.path} is a Git LFS pointer, not the file. Run `git lfs pull`.")
        if self._first.setdefault(path, file) != file:
            raise DogError(f"{file.path} changed while it was being captured. Run again.")
        return file, data

    def keep(self, path: Path, data: bytes) -> None:
        """Hold on to what `read` gave, so that the file is not read again."""
        self._kept[path] = data

    def store(self, file: File, data: bytes) -> None:
        if self._blobs is not None:
            self._blobs.put(file.blob, data)

    def is_secret(self, path: Path, data: bytes = b"") -> bool:
        """In a page a key is a sample, and is masked. Any other file may hold more than the key."""
        names = self._names(path)
        if any(map(is_secret_name, names)):
            return True
        return not all(map(is_page, names)) and holds_private_key(data)

    def withheld(self, path: Path) -> DogError:
        return DogError(
            f"{self.name(path)} holds secrets or a private key, so no model is shown it. "
            "Check it with a script, or leave it out."
        )

    def find(self, path: Path) -> Path | None:
        """The file at `path`, as the file system spells it."""
        if path not in self._found:
            files = self._lister.find(Paths(".", (self.name(path),), exact=True)).files
            self._found[path] = files[0] if files else None
        return self._found[path]

    def is_ignored(self, path: Path) -> bool:
        return self._lister.is_ignored(path)

    def source(self, path: Path, *, for_model: bool) -> bytes:
        """The bytes of a file that a page includes."""
        if any(".git" in name.lower().split("/") for name in self._names(path)):
            raise DogError(f"{self.name(path)} is one of git's own files. No page may include it.")
        if for_model and self.is_secret(path):
            raise self.withheld(path)
        if path not in self._kept:
            self._check_size([path], self.name(path))
            self.keep(path, self.read(path)[1])
        return self._kept[path]

    def picture(self, path: Path) -> File:
        if path not in self._pictures:
            self._check_size([path], self.name(path))
            file, data = self.read(path)
            if self.is_secret(path, data):
                raise self.withheld(path)
            self.store(file, data)
            self._pictures[path] = for_model(file)
        return self._pictures[path]

    def _names(self, path: Path) -> tuple[str, ...]:
        """Its name in the project, and that of the file that links lead to."""
        if (folder := path.parent) not in self._real_folders:
            self._real_folders[folder] = folder.resolve()
        if self._real_folders[folder] == folder and not path.is_symlink():
            return (self.name(path),)
        return self.name(path), self._project.name_of(path.resolve())


def file_of(name: str, path: str, data: bytes) -> File:
    blob = content = hex_digest(data)
    if not path.lower().endswith(".pdf") and not _is_plain(data):
        with suppress(NotText):
            content = hex_digest(decode(data, path).encode())
    return File(name, path, blob, content, len(data))


def for_model(file: File) -> File:
    return replace(file, to_mask=True) if formats.is_converted(file.path) else file


def _is_plain(data: bytes) -> bool:
    """Whether decoding `data` would change nothing, as for nearly every file."""
    start = data[:4]
    return start.isascii() and b"\0" not in start and b"\r" not in data
