"""Takes immutable copies of targets, and finds the files and parts that `each` means."""

import os
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog import __version__, formats
from pytest_dog.capture.listing import Lister, Listing
from pytest_dog.capture.secrets import holds_private_key, is_secret_name
from pytest_dog.capture.snapshot import BlobSink, File, Snapshot
from pytest_dog.config.project import Project
from pytest_dog.core import limits
from pytest_dog.core.cache import Cache
from pytest_dog.core.digests import digest_of, hex_digest
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import NotText, decode, printable
from pytest_dog.formats.sections import TOP, Section, split_sections
from pytest_dog.graph.model import Agentic, Graph, Paths

#: Who an object is for. A model is shown no secrets, and cannot judge what is not there.
Reader = Literal["model", "script"]


class _Read(Struct, frozen=True, gc=False):
    """A file that has been read. A secret one is stored only once a script needs it."""

    file: File
    secret: bool
    stored: bool


class Capturer:
    """Reads each file once, so that all goals of a run see the same bytes.

    Without `blobs` it works out digests and keeps no copies.
    """

    def __init__(
        self, project: Project, lister: Lister, cache: Cache, blobs: BlobSink | None
    ) -> None:
        self._project = project
        self._lister = lister
        self._cache = cache
        self._blobs = blobs
        self._reads: dict[Path, _Read] = {}
        self._parts: dict[tuple[Path, str], dict[str | int, File]] = {}
        self._snapshots: dict[tuple[Paths, Reader, frozenset[Path]], Snapshot | DogError] = {}

    def own_files(self, graph: Graph) -> frozenset[Path]:
        """The graph's source files and controls, which its folders and globs leave out."""
        controls = {
            control.paths
            for goal in graph.goals.values()
            if isinstance(goal.verifier, Agentic)
            for control in goal.verifier.controls
        }
        own = set(map(self._project.path_of, graph.sources))
        for paths in controls:
            with suppress(DogError):
                own.update(self._lister.find(paths).files)
        return frozenset((*own, *map(self._project.judged, own)))

    def matches(self, each: Paths, per: str | None, own: frozenset[Path]) -> list[Paths]:
        """One target for each file that `each` finds, or for each of its pages or sections."""
        listing = self._lister.find(each, own)
        self._refuse_missing(listing, each)
        base = self._project.path_of(each.base)
        found = []
        for path in listing.files:
            if path in listing.named or not is_secret_name(path.name):
                name = os.path.relpath(path, base).replace(os.sep, "/")
                self._name(path)
                for part in self._parts_of(path, per) if per else (None,):
                    found.append(Paths(each.base, (name,), exact=True, part=part))
        if not found:
            raise DogError(f"'each' finds no {per or 'file'} in {each}. {self._check(each)}")
        return found

    def capture(self, paths: Paths, reader: Reader, own: frozenset[Path]) -> Snapshot:
        """Raises DogError if any of `paths` cannot be given to `reader`."""
        key = paths, reader, own
        if key not in self._snapshots:
            try:
                self._snapshots[key] = self._capture(paths, reader, own)
            except DogError as error:
                self._snapshots[key] = error
        if isinstance(snapshot := self._snapshots[key], DogError):
            raise snapshot.with_traceback(None)
        return snapshot

    def _capture(self, paths: Paths, reader: Reader, own: frozenset[Path]) -> Snapshot:
        listing = self._lister.find(paths, own)
        if reader == "script" and listing.single and not listing.files:
            name = listing.named[0].name
            return Snapshot("missing", digest_of("missing", name), (), name)
        self._refuse_missing(listing, paths)
        self._refuse_large(listing.files, str(paths))
        files, withheld = [], []
        root = listing.root.as_posix().rstrip("/") + "/"
        for path in listing.files:
            read = self._read(path, keep_secret=reader == "script")
            if reader == "script" or not read.secret:
                # macOS decomposes accented names, and lock files travel between systems.
                name = unicodedata.normalize("NFC", path.as_posix().removeprefix(root))
                files.append(replace(read.file, name=name))
            elif path in listing.named:
                raise DogError(
                    f"{read.file.path} holds secrets or a private key, so no model is shown it. "
                    "Check it with a script, or take the key out."
                )
            else:
                withheld.append(read.file.path)
        if reader == "model" and not files:
            raise DogError(f"{paths} holds no file that can be judged. {self._check(paths)}")
        if not listing.single:
            return replace(snapshot_of("folder", files, reader), withheld=tuple(withheld))
        if paths.part is None:
            return snapshot_of("file", files, reader)
        kind: Literal["page", "section"] = "page" if isinstance(paths.part, int) else "section"
        part = self._parts_of(listing.files[0], kind).get(paths.part)
        if part is None:
            raise DogError(f"{paths} went away after the goals were collected. Run again.")
        return snapshot_of(kind, [replace(part, name=files[0].name)], reader)

    def _read(self, path: Path, *, keep_secret: bool) -> _Read:
        read = self._reads.get(path)
        if read is None or (keep_secret and not read.stored):
            data = self._bytes(path)
            file = file_of(path.name, self._name(path), data)
            names = (path.name, path.resolve().name) if path.is_symlink() else (path.name,)
            secret = any(map(is_secret_name, names)) or holds_private_key(data)
            read = self._reads[path] = _Read(file, secret, stored=keep_secret or not secret)
            if read.stored and self._blobs:
                self._blobs.put(file.blob, data)
        return read

    def _parts_of(self, path: Path, per: str) -> dict[str | int, File]:
        if (path, per) not in self._parts:
            self._refuse_large([path], self._name(path))
            read = self._read(path, keep_secret=False)
            whole = read.file
            if read.secret:
                raise DogError(
                    f"{whole.path} holds a private key, so it is not split. Take it out."
                )
            data = self._bytes(path)
            if hex_digest(data) != whole.blob:
                raise DogError(f"{whole.path} changed while it was being captured. Run again.")
            split = self._pages if per == "page" else self._sections
            self._parts[path, per] = split(whole, data)
        return self._parts[path, per]

    def _pages(self, whole: File, data: bytes) -> dict[str | int, File]:
        converter = formats.is_converted(whole.path) and formats.converter(whole.path)
        key = ("pages", whole.blob, converter, __version__)
        digests = self._cache.get(key, list[str])
        if digests is None:
            self._cache.put(key, digests := formats.page_digests(whole.path, data))
        return {
            page: replace(whole, page=page, content=digest)
            for page, digest in enumerate(digests, 1)
        }

    def _sections(self, whole: File, data: bytes) -> dict[str | int, File]:
        if formats.is_converted(whole.path):
            raise DogError(f"'per: section' splits Markdown, not {whole.path}. Leave it out.")
        key = ("sections", whole.content, __version__)
        sections = self._cache.get(key, list[Section])
        if sections is None:
            self._cache.put(key, sections := split_sections(decode(data, whole.path)))
        parts: dict[str | int, File] = {}
        # A blank file still gets a copy of the goal, or it would pass unseen.
        for section in sections or [Section(TOP, 1, "")]:
            text = section.text.encode()
            file = replace(file_of(whole.name, whole.path, text), first_line=section.first_line)
            parts[section.slug] = file
            if self._blobs:
                self._blobs.put(file.blob, text)
        return parts

    def _bytes(self, path: Path) -> bytes:
        try:
            return path.read_bytes()
        except OSError as error:
            raise self._unreadable(path, error) from None

    def _name(self, path: Path) -> str:
        name = self._project.name_of(path)
        if printable(name) != name:
            raise DogError(f"The name {printable(name)} is not printable UTF-8. Rename the file.")
        return name

    def _unreadable(self, path: Path, error: OSError) -> DogError:
        return DogError(f"Cannot read {self._name(path)}: {error.strerror}. Check the file.")

    def _refuse_missing(self, listing: Listing, paths: Paths) -> None:
        for pattern in listing.unmatched:
            raise DogError(f"{pattern} holds no file. {self._check(paths)}")
        for path in set(listing.named) - set(listing.files):
            state = "is untracked or no regular file" if path.exists() else "does not exist"
            raise DogError(f"{self._name(path)} {state}. Add it, or mend the path in the graph.")

    def _refuse_large(self, files: list[Path], what: str) -> None:
        size = 0
        for path in files:
            try:
                size += path.stat().st_size
            except OSError as error:
                raise self._unreadable(path, error) from None
            if size > limits.OBJECT_BYTES:
                raise DogError(
                    f"{what} passes the limit of {limits.OBJECT_BYTES // limits.MIB} MiB for an "
                    "object. Leave files out with '!pattern', or judge them with 'each'."
                )

    def _check(self, paths: Paths) -> str:
        base = "the project's folder" if paths.base == "." else paths.base
        return f"Check the path, which is relative to {base}, and what git ignores."


def file_of(name: str, path: str, data: bytes) -> File:
    blob = content = hex_digest(data)
    if not path.lower().endswith(".pdf") and not _is_plain(data):
        with suppress(NotText):
            content = hex_digest(decode(data, path).encode())
    return File(name, path, blob, content, len(data))


def snapshot_of(
    kind: Literal["file", "section", "page", "folder"], files: Iterable[File], reader: Reader
) -> Snapshot:
    ordered = tuple(sorted(files, key=lambda file: file.name))
    exact = reader == "script" and kind != "page"
    digest = digest_of(
        kind, [(file.name, file.blob if exact else file.content) for file in ordered]
    )
    converted = (file.path for file in ordered if formats.is_converted(file.path))
    converters = tuple(sorted(set(map(formats.converter, converted))))
    return Snapshot(kind, digest, ordered, "" if kind == "folder" else ordered[0].name, converters)


def _is_plain(data: bytes) -> bool:
    """Whether decoding `data` would change nothing, as for nearly every file."""
    start = data[:4]
    return start.isascii() and b"\0" not in start and b"\r" not in data
