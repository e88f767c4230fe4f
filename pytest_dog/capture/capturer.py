"""Takes immutable copies of targets, and finds the files and parts that `each` means."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog import __version__, formats
from pytest_dog.capture.globs import composed
from pytest_dog.capture.includes.expander import Expander
from pytest_dog.capture.includes.expansion import Expansion
from pytest_dog.capture.listing import Lister, Listing
from pytest_dog.capture.secrets import holds_private_key, is_page, is_secret_name, masked
from pytest_dog.capture.snapshot import BlobSink, File, Snapshot
from pytest_dog.config.project import Project
from pytest_dog.core import limits
from pytest_dog.core.cache import Cache
from pytest_dog.core.digests import digest_of, hex_digest
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import NotText, decode, printable
from pytest_dog.formats import markup
from pytest_dog.formats.markup.model import Include
from pytest_dog.formats.sections import TOP, Section, split_sections, splitter
from pytest_dog.graph.model import Agentic, Graph, Paths

#: Who an object is for. A model is shown no secrets, and cannot judge what is not there.
Reader = Literal["model", "script"]

#: A file's pages or sections, each with the bytes that are to be stored for it.
_Parts = dict[str | int, tuple[File, bytes | None]]

_LFS_POINTER = re.compile(rb"version https://git-lfs\S{0,40}\r?\n(ext-.*\n)*oid sha256:")


class _Captured(Struct, frozen=True, gc=False):
    """A whole file, as one reader gets it."""

    file: File
    #: The files that it shows all of.
    embeds: frozenset[str] = frozenset()
    #: Whether it has a title that a page which includes it does not show.
    titled: bool = False


class Capturer:
    """Reads each file once, so that all goals of a run see the same bytes.

    Without `blobs` it works out digests and keeps no copies. It is the `Files` of its expander, so
    a subclass with other `_bytes` and another lister has other includes too.
    """

    def __init__(
        self, project: Project, lister: Lister, cache: Cache, blobs: BlobSink | None
    ) -> None:
        self._project = project
        self._lister = lister
        self._cache = cache
        self._blobs = blobs
        self._expander = Expander(project, cache, self)
        self._real_folders: dict[Path, Path] = {}
        self._found: dict[Path, Path | None] = {}
        #: Each file as it was first read, and the bytes of those that may be needed again.
        self._originals: dict[Path, File] = {}
        self._kept: dict[Path, bytes] = {}
        #: None for a file that is withheld from the reader.
        self._files: dict[tuple[Path, Reader], _Captured | None] = {}
        self._parts: dict[tuple[Path, str, Reader], _Parts] = {}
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
            name = os.path.relpath(path, base).replace(os.sep, "/")
            self._name(path)
            # Every reader has the same parts, and only a script may have those of any file.
            for part in self._parts_of(path, per, "script") if per else (None,):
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

    def find(self, path: Path) -> Path | None:
        if path not in self._found:
            files = self._lister.find(Paths(".", (self._name(path),), exact=True)).files
            self._found[path] = files[0] if files else None
        return self._found[path]

    def is_ignored(self, path: Path) -> bool:
        return self._lister.is_ignored(path)

    def source(self, path: Path, *, for_model: bool) -> bytes:
        if path not in self._kept:
            self._refuse_large([path], self._name(path))
            self._kept[path] = self._read(path)[1]
        names = self._names_of(path)
        if any(".git" in name.split("/") for name in names):
            raise DogError(f"{names[0]} is one of git's own files, which no page may include.")
        if for_model and any(map(is_secret_name, names)):
            raise _secret(names[0])
        return self._kept[path]

    def picture(self, path: Path) -> File:
        self._refuse_large([path], self._name(path))
        if captured := self._file(path, "model"):
            return _for_model(captured.file)
        raise _secret(self._name(path))

    def _capture(self, paths: Paths, reader: Reader, own: frozenset[Path]) -> Snapshot:
        listing = self._lister.find(paths, own)
        if reader == "script" and listing.single and not listing.files:
            name = listing.named[0].name
            return Snapshot("missing", digest_of("missing", name), (), name)
        self._refuse_missing(listing, paths)
        self._refuse_large(listing.files, str(paths))
        if paths.part is not None:
            return self._part(listing.files[0], paths, reader)
        files, withheld, embedded, titled = [], [], set[str](), set[str]()
        root = listing.root.as_posix().rstrip("/") + "/"
        for path in listing.files:
            if captured := self._file(path, reader):
                files.append(
                    replace(captured.file, name=composed(path.as_posix().removeprefix(root)))
                )
                embedded |= captured.embeds
                titled.update([captured.file.path] * captured.titled)
            elif path in listing.named:
                raise _secret(self._name(path))
            else:
                withheld.append(self._name(path))
        if reader == "model" and not files:
            raise DogError(f"{paths} holds no file that can be judged. {self._check(paths)}")
        if listing.single:
            return snapshot_of("file", files, reader)
        if embedded := embedded - titled:
            files = [replace(file, embedded=file.path in embedded) for file in files]
            files = [file for file in files if reader == "script" or not file.embedded]
        return replace(snapshot_of("folder", files, reader), withheld=tuple(withheld))

    def _file(self, path: Path, reader: Reader) -> _Captured | None:
        if (path, reader) not in self._files:
            file, data = self._read(path)
            kind, is_secret = markup.kind_of(file.path), self._is_secret(path, data)
            if is_secret and reader == "model":
                self._files[path, reader] = None
                return None
            if kind and self._is_expanded(path, kind, data):
                self._kept[path] = data
                page = self._expand(path, kind, reader)
                file, data = page.captured(file, data)
                self._files[path, reader] = _Captured(file, page.embeds, bool(page.title))
            else:
                if kind:
                    site = self._expander.site(path, kind)
                    file = replace(file, sources=site.sources, absent=site.absent)
                self._files[path, "script"] = captured = _Captured(file)
                self._files[path, "model"] = None if is_secret else captured
            self._store(file, data)
        return self._files[path, reader]

    def _is_expanded(self, path: Path, kind: str, data: bytes) -> bool:
        """Whether a page may be shown as anything but its bytes."""
        try:
            return not self._expander.is_plain(path, kind, decode(data, path.name))
        except NotText:
            # A script may have any bytes, but not a page whose includes would be left out.
            text = data.decode(errors="replace")
            return any(
                isinstance(d, Include) for d in self._expander.directives(kind, text, path.name)
            )

    def _expand(self, path: Path, kind: str, reader: Reader) -> Expansion:
        text = decode(self._read(path)[1], self._name(path))
        return self._expander.expand(path, kind, text, for_model=reader == "model")

    def _part(self, path: Path, paths: Paths, reader: Reader) -> Snapshot:
        kind: Literal["page", "section"] = "page" if isinstance(paths.part, int) else "section"
        assert paths.part is not None
        if (part := self._parts_of(path, kind, reader).get(paths.part)) is None:
            raise DogError(f"{paths} went away after the goals were collected. Run again.")
        self._store(*part)
        return snapshot_of(kind, [replace(part[0], name=composed(path.name))], reader)

    def _parts_of(self, path: Path, per: str, reader: Reader) -> _Parts:
        if (path, per, reader) not in self._parts:
            self._refuse_large([path], self._name(path))
            if reader == "model" and any(map(is_secret_name, self._names_of(path))):
                raise _secret(self._name(path))
            parts = self._pages(path) if per == "page" else self._sections(path, reader)
            self._parts[path, per, reader] = parts
        return self._parts[path, per, reader]

    def _pages(self, path: Path) -> _Parts:
        whole, data = self._read(path)
        converter = formats.is_converted(whole.path) and formats.converter(whole.path)
        key = ("pages", whole.blob, converter, __version__)
        if (digests := self._cache.get(key, list[str])) is None:
            self._cache.put(key, digests := formats.page_digests(whole.path, data))
        self._store(whole, data)
        return {
            page: (replace(whole, page=page, content=digest), None)
            for page, digest in enumerate(digests, 1)
        }

    def _sections(self, path: Path, reader: Reader) -> _Parts:
        name = self._name(path)
        kind = splitter(name)
        self._kept[path] = self._read(path)[1]
        page = self._expand(path, kind, reader)
        key = ("sections", kind, hex_digest(page.text().encode()), markup.VERSION, __version__)
        if (sections := self._cache.get(key, list[Section])) is None:
            self._cache.put(key, sections := split_sections(name, page.text()))
        # A blank file still gets a copy of the goal, or it would pass unseen.
        sections = sections or [Section(TOP, 1, 0)]
        spans = (slice(section.first_line - 1, section.last_line) for section in sections)
        parts: _Parts = {}
        for section, part in zip(sections, page.parts(spans), strict=True):
            data = part.own_source().encode()
            first_line = part.lines[0].number if part.lines else 1
            own = replace(file_of(path.name, name, data), first_line=first_line)
            parts[section.slug] = part.captured(own, data)
        return parts

    def _read(self, path: Path) -> tuple[File, bytes]:
        if path in self._kept:
            return self._originals[path], self._kept[path]
        data = self._bytes(path)
        file = file_of(path.name, self._name(path), data)
        if _LFS_POINTER.match(data):
            raise DogError(f"{file.path} is a Git LFS pointer, not the file. Run `git lfs pull`.")
        if self._originals.setdefault(path, file) != file:
            raise DogError(f"{file.path} changed while it was being captured. Run again.")
        return file, data

    def _store(self, file: File, data: bytes | None) -> None:
        if self._blobs is not None and data is not None:
            self._blobs.put(file.blob, data)

    def _is_secret(self, path: Path, data: bytes) -> bool:
        """In a page a key is a sample, and is masked. Any other file may hold more than the key."""
        names = self._names_of(path)
        if any(map(is_secret_name, names)):
            return True
        return not all(map(is_page, names)) and holds_private_key(data)

    def _names_of(self, path: Path) -> tuple[str, ...]:
        """Its name in the project, and that of the file that links lead to."""
        if path.parent not in self._real_folders:
            self._real_folders[path.parent] = path.parent.resolve()
        name = self._originals[path].path if path in self._originals else self._name(path)
        if self._real_folders[path.parent] == path.parent and not path.is_symlink():
            return (name,)
        return name, self._project.name_of(path.resolve())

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
    given = map(_for_model, files) if reader == "model" else files
    ordered = tuple(sorted(given, key=lambda file: file.name))
    # A script gets the very bytes of a file, unless they had to be put together.
    exact = reader == "script" and kind != "page"
    digests = [(f.name, f.blob if exact and not f.converter else f.content) for f in ordered]
    converters = {formats.converter(f.path) for f in ordered if formats.is_converted(f.path)}
    converters.update(file.converter for file in ordered if file.converter)
    name = "" if kind == "folder" else ordered[0].name
    return Snapshot(kind, digest_of(kind, digests), ordered, name, tuple(sorted(converters)))


def snapshot_of_text(text: str, blobs: BlobSink) -> Snapshot:
    """An object for a model that is in no file."""
    file = file_of("text", "text", data := masked(text).encode())
    blobs.put(file.blob, data)
    return snapshot_of("file", [file], "model")


def _for_model(file: File) -> File:
    return replace(file, to_mask=True) if formats.is_converted(file.path) else file


def _secret(name: str) -> DogError:
    return DogError(
        f"{name} holds secrets or a private key, so no model is shown it. "
        "Check it with a script, or leave it out."
    )


def _is_plain(data: bytes) -> bool:
    """Whether decoding `data` would change nothing, as for nearly every file."""
    start = data[:4]
    return start.isascii() and b"\0" not in start and b"\r" not in data
