"""Reads captured files: as documents, or into private copies on disk."""

import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from pytest_dog import formats
from pytest_dog.capture.quotes import Searchable
from pytest_dog.capture.secrets import KEY_SIGN, MASK, holds_private_key, masked_document
from pytest_dog.capture.snapshot import AS_SOURCE, Blobs, File, Snapshot
from pytest_dog.core.cache import Cache
from pytest_dog.core.errors import DogError
from pytest_dog.formats.document import Document, Page


def converted(cache: Cache, path: str, blob: str, read: Callable[[str], bytes]) -> Document:
    """A file as `formats.convert` gives it. `read` is asked for `blob` only if that is new."""
    key = ("document", blob, formats.converter(path))
    return cache.fetch(key, Document, lambda: formats.convert(path, read(blob)))


class DocumentCache:
    """Converts each file once, and holds few in memory. Threads can share it."""

    def __init__(self, blobs: Blobs, cache: Cache) -> None:
        self._blobs = blobs
        self._cache = cache
        self._whole = lru_cache(maxsize=32)(self._read)
        self._locks = [threading.Lock() for _ in range(64)]
        self.searchable = lru_cache(maxsize=32)(Searchable)

    def document(self, file: File) -> Document:
        # The pages of a deck are asked for together, and wait here for one conversion.
        with self._locks[hash(file.blob) % len(self._locks)]:
            whole = self._whole(file.blob, file.path, file.to_mask, file.converter == AS_SOURCE)
        if isinstance(whole, DogError):
            raise DogError(str(whole))
        return whole if file.page is None else Document((whole.pages[file.page - 1],), None)

    def write_object(self, snapshot: Snapshot, folder: Path) -> Path:
        """Copy an object into `folder`, and give the path that a verifier is told.

        A folder's own name is no part of its digest, so the copy does not have it.
        """
        folder = self.write_files(snapshot, folder / "target")
        if snapshot.kind == "folder":
            return folder
        return folder / next(map(self._name_of_copy, snapshot.files), snapshot.name)

    def write_files(self, snapshot: Snapshot, folder: Path) -> Path:
        """Copy a snapshot's files into `folder`."""
        folder.mkdir(parents=True)
        for file in snapshot.given():
            path = folder / (name := self._name_of_copy(file))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self._blobs.read(file.blob) if name == file.name else self._text(file))
        return folder

    def _name_of_copy(self, file: File) -> str:
        """A page or a slide is copied as its text. So is a document whose key must be masked."""
        is_text = file.page is not None or (file.to_mask and self._holds_key(file))
        return file.name + ".txt" * is_text

    def _holds_key(self, file: File) -> bool:
        text = self._text(file).decode()
        return (KEY_SIGN in text and MASK in text) or holds_private_key(self._blobs.read(file.blob))

    def _text(self, file: File) -> bytes:
        return "\n\n".join(page.text for page in self.document(file).pages).encode()

    def _read(self, blob: str, path: str, to_mask: bool, as_source: bool) -> Document | DogError:
        """An error is returned, so that a conversion that fails is not tried for every page."""
        try:
            if not formats.is_converted(path):
                return formats.as_text(path, self._blobs.read(blob))
            # Markup within a key would keep it from being masked.
            if as_source and KEY_SIGN not in (source := _html(path, self._blobs.read(blob))):
                return Document((Page(source),))
            document = converted(self._cache, path, blob, self._blobs.read)
            return masked_document(document) if to_mask else document
        except DogError as error:
            return error


def _html(path: str, data: bytes) -> str:
    from pytest_dog.formats import html_source

    return html_source.decoded(path, data)
