"""Takes immutable copies of targets, and finds the files and parts that `each` means."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog import __version__, formats
from pytest_dog.capture.documents import converted
from pytest_dog.capture.globs import composed
from pytest_dog.capture.includes.expander import Expander
from pytest_dog.capture.includes.expansion import Expansion
from pytest_dog.capture.listing import Lister, Listing
from pytest_dog.capture.originals import Originals, file_of, for_model
from pytest_dog.capture.secrets import masked
from pytest_dog.capture.snapshot import AS_SOURCE, BlobSink, File, Snapshot
from pytest_dog.config.project import Project
from pytest_dog.core import limits
from pytest_dog.core.cache import Cache
from pytest_dog.core.digests import digest_of, hex_digest
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import NotText, decode
from pytest_dog.formats import markup
from pytest_dog.formats.markup.model import Include
from pytest_dog.formats.sections import TOP, Section, split_sections, splitter
from pytest_dog.graph.model import Agentic, Graph, Paths

#: Who an object is for. A model is shown no secrets, and cannot judge what is not there.
Reader = Literal["model", "script"]

# What a program has and a built site has not, in a file's path.
_CODE = re.compile(r"(?:^|/)(?:src|templates)/|\.(?:py|rb|go|rs|java|kt|cs|php|tsx?|jsx|vue)$")
_NAMES_HTML = re.compile(r"[.{,]x?htm[^/]*$", re.IGNORECASE)

#: A file's pages or sections, each with the bytes that are to be stored for it.
_Parts = dict[str | int, tuple[File, bytes | None]]


class _Captured(Struct, frozen=True, gc=False):
    """A whole file, as one reader gets it."""

    file: File
    #: The files that it shows all of.
    embeds: frozenset[str] = frozenset()
    #: Whether it has a title that a page which includes it does not show.
    titled: bool = False


class Capturer:
    """Gives all goals of a run the same bytes. Without `blobs` it only works out digests.

    The disk is reached through the lister, `_bytes` and `_refuse_large` alone, also for includes.
    """

    def __init__(
        self, project: Project, lister: Lister, cache: Cache, blobs: BlobSink | None
    ) -> None:
        self._project = project
        self._lister = lister
        self._cache = cache
        self._originals = Originals(project, lister, blobs, self._bytes, self._refuse_large)
        self._expander = Expander(project, cache, self._originals)
        #: None for a file that is withheld from the reader.
        self._files: dict[tuple[Path, Reader], _Captured | None] = {}
        self._parts: dict[tuple[Path, str, Reader], _Parts] = {}
        self._snapshots: dict[tuple[Paths, Reader, frozenset[Path]], Snapshot | DogError] = {}
        self._contexts: dict[tuple[Paths, frozenset[Path]], Snapshot] = {}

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

    def has_file(self, path: Path) -> bool:
        """To the commit hook, an untracked file is not there."""
        return self._lister.is_file(path)

    def matches(self, each: Paths, per: str | None, own: frozenset[Path]) -> list[Paths]:
        """One target for each file that `each` finds, or for each of its pages or sections."""
        listing = self._lister.find(each, own)
        self._refuse_missing(listing, each)
        base = Project(self._project.path_of(each.base))
        found = []
        for path in listing.files:
            name = base.name_of(path)
            self._originals.name(path)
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

    def context(self, paths: Paths, reader: Reader, own: frozenset[Path]) -> Snapshot:
        """As `capture`. HTML that only comes with a folder of code is code, as a template is."""
        snapshot = self.capture(paths, reader, own)
        if reader == "script" or snapshot.kind != "folder":
            return snapshot
        if (paths, own) not in self._contexts:
            self._contexts[paths, own] = _as_source(snapshot, self._named_html(paths, own))
        return self._contexts[paths, own]

    def _named_html(self, paths: Paths, own: frozenset[Path]) -> set[str]:
        naming = tuple(p for p in paths.patterns if p[0] == "!" or _NAMES_HTML.search(p))
        if all(pattern[0] == "!" for pattern in naming):
            return set()
        files = self._lister.find(replace(paths, patterns=naming), own).files
        return set(map(self._originals.name, files))

    def _capture(self, paths: Paths, reader: Reader, own: frozenset[Path]) -> Snapshot:
        listing = self._lister.find(paths, own)
        if reader == "script" and listing.single and not listing.files:
            name = listing.named[0].name
            return Snapshot("missing", digest_of("missing", name), (), name)
        self._refuse_missing(listing, paths)
        self._refuse_large(listing.files, str(paths))
        if paths.part is not None:
            return self._part(listing.files[0], paths, reader)
        found, withheld = [], []
        root = listing.root.as_posix().rstrip("/") + "/"
        for path in listing.files:
            if captured := self._file(path, reader):
                found.append((composed(path.as_posix().removeprefix(root)), captured))
            elif path in listing.named:
                raise self._originals.withheld(path)
            else:
                withheld.append(self._originals.name(path))
        embedded = set[str]().union(*(each.embeds for _, each in found))
        embedded -= {each.file.path for _, each in found if each.titled}
        files = [
            replace(each.file, name=name, embedded=each.file.path in embedded)
            for name, each in found
            if reader == "script" or each.file.path not in embedded
        ]
        if reader == "model" and not files:
            raise DogError(f"{paths} holds no file that can be judged. {self._check(paths)}")
        if listing.single:
            return snapshot_of("file", files, reader)
        return replace(snapshot_of("folder", files, reader), withheld=tuple(withheld))

    def _file(self, path: Path, reader: Reader) -> _Captured | None:
        if (path, reader) not in self._files:
            file, data = self._originals.read(path)
            if reader == "model" and self._originals.is_secret(path, data):
                self._files[path, reader] = None
            else:
                self._add_file(path, reader, file, data)
        return self._files[path, reader]

    def _add_file(self, path: Path, reader: Reader, file: File, data: bytes) -> None:
        kind = _markup_of(file.path, data)
        if kind and self._is_expanded(path, kind, data):
            self._originals.keep(path, data)
            page = self._expand(path, kind, reader)
            file, data = page.captured(file, data)
            self._files[path, reader] = _Captured(file, page.embeds, bool(page.title))
        elif formats.may_link_pictures(file.path, data):
            addresses = self._linked_pictures(file, data) if reader == "model" else ()
            self._files[path, reader] = _Captured(
                self._expander.with_pictures(path, file, addresses)
            )
        else:
            if kind:
                site = self._expander.site(path, kind)
                file = replace(file, sources=site.sources, absent=site.absent)
            # Both readers get the same, so the file need not be read for each.
            self._files[path, "script"] = captured = _Captured(file)
            if reader == "model" or not self._originals.is_secret(path, data):
                self._files[path, "model"] = captured
        self._originals.store(file, data)

    def _linked_pictures(self, file: File, data: bytes) -> list[str]:
        def find() -> list[str]:
            document = converted(self._cache, file.path, file.blob, lambda _: data)
            return [address for page in document.pages for address in page.linked]

        try:
            return self._cache.fetch(
                ("linked", file.blob, formats.converter(file.path)), list[str], find
            )
        except DogError:
            return []  # A judge will be refused the file, but a person may still review it.

    def _is_expanded(self, path: Path, kind: str, data: bytes) -> bool:
        """Whether a page may be shown as anything but its bytes."""
        try:
            return not self._expander.is_plain(path, kind, decode(data, path.name))
        except NotText:
            # A script may have any bytes, but not a page whose includes would be left out.
            found = self._expander.directives(kind, data.decode(errors="replace"), path.name)
            return any(isinstance(directive, Include) for directive in found)

    def _expand(self, path: Path, kind: str, reader: Reader) -> Expansion:
        text = decode(self._originals.read(path)[1], self._originals.name(path))
        return self._expander.expand(path, kind, text, for_model=reader == "model")

    def _part(self, path: Path, paths: Paths, reader: Reader) -> Snapshot:
        kind: Literal["page", "section"] = "page" if isinstance(paths.part, int) else "section"
        assert paths.part is not None
        if (part := self._parts_of(path, kind, reader).get(paths.part)) is None:
            raise DogError(f"{paths} went away after the goals were collected. Run again.")
        file, data = part
        if data is not None:
            self._originals.store(file, data)
        return snapshot_of(kind, [replace(file, name=composed(path.name))], reader)

    def _parts_of(self, path: Path, per: str, reader: Reader) -> _Parts:
        if (path, per, reader) not in self._parts:
            self._refuse_large([path], self._originals.name(path))
            if reader == "model" and self._originals.is_secret(path):
                raise self._originals.withheld(path)
            parts = self._pages(path) if per == "page" else self._sections(path, reader)
            self._parts[path, per, reader] = parts
        return self._parts[path, per, reader]

    def _pages(self, path: Path) -> _Parts:
        whole, data = self._originals.read(path)
        converter = formats.is_converted(whole.path) and formats.converter(whole.path)
        key = ("pages", whole.blob, converter, __version__)
        digests = self._cache.fetch(key, list[str], lambda: formats.page_digests(whole.path, data))
        self._originals.store(whole, data)
        return {
            page: (replace(whole, page=page, content=digest), None)
            for page, digest in enumerate(digests, 1)
        }

    def _sections(self, path: Path, reader: Reader) -> _Parts:
        name = self._originals.name(path)
        kind = splitter(name)
        self._originals.keep(path, self._originals.read(path)[1])
        page = self._expand(path, kind, reader)
        key = ("sections", kind, hex_digest(page.text().encode()), markup.VERSION, __version__)
        sections = self._cache.fetch(key, list[Section], lambda: split_sections(name, page.text()))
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

    def _bytes(self, path: Path) -> bytes:
        try:
            return path.read_bytes()
        except OSError as error:
            raise self._unreadable(path, error) from None

    def _unreadable(self, path: Path, error: OSError) -> DogError:
        name = self._originals.name(path)
        return DogError(f"Cannot read {name}: {error.strerror}. Check the file.")

    def _refuse_missing(self, listing: Listing, paths: Paths) -> None:
        for pattern in listing.unmatched:
            spare = " If its files have gone, take it out of the list." * bool(listing.files)
            raise DogError(f"{pattern} holds no file. {self._check(paths)}{spare}")
        for path in set(listing.named) - set(listing.files):
            state = "is untracked or no regular file" if path.exists() else "does not exist"
            raise DogError(
                f"{self._originals.name(path)} {state}. Add it, or mend the path in the graph."
            )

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


def snapshot_of(
    kind: Literal["file", "section", "page", "folder"], files: Iterable[File], reader: Reader
) -> Snapshot:
    given = map(for_model, files) if reader == "model" else files
    ordered = tuple(sorted(given, key=lambda file: file.name))
    # A script gets the very bytes of a file, unless they had to be put together.
    exact = reader == "script" and kind != "page"
    digests = [(f.name, f.blob if exact and not f.converter else f.content) for f in ordered]
    converters = {formats.converter(f.path) for f in ordered if formats.is_converted(f.path)}
    converters.update(file.converter for file in ordered if file.converter)
    name = "" if kind == "folder" else ordered[0].name
    return Snapshot(kind, digest_of(kind, digests), ordered, name, tuple(sorted(converters)))


def _markup_of(name: str, data: bytes) -> str | None:
    # A built Sphinx site has copies of its sources, whose includes lead nowhere from there.
    if name.lower().endswith(".txt") and "_sources" not in name.split("/"):
        with suppress(NotText):
            return markup.kind_by_includes(decode(data, name))
    return markup.kind_of(name)


def _as_source(snapshot: Snapshot, named: set[str]) -> Snapshot:
    """If it is code, with its HTML files as source, but for those that are `named`."""
    html = {file.path for file in snapshot.files if formats.is_html(file.path)} - named
    if not html or not any(_CODE.search(file.path) for file in snapshot.files):
        return snapshot
    files = tuple(
        replace(file, converter=AS_SOURCE, gaps=(), pictures=()) if file.path in html else file
        for file in snapshot.files
    )
    choice = digest_of([file.name for file in files if file.path in named])[-12:]
    return replace(
        snapshot, files=files, converters=(*snapshot.converters, f"{AS_SOURCE} {choice}")
    )


def snapshot_of_text(text: str, blobs: BlobSink) -> Snapshot:
    """An object for a model that is in no file."""
    file = file_of("text", "text", data := masked(text).encode())
    blobs.put(file.blob, data)
    return snapshot_of("file", [file], "model")
