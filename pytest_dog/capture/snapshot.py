"""Captured, immutable copies of what is judged."""

from bisect import bisect_right
from collections.abc import Iterator
from typing import Literal, Protocol

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.core.verdict import Evidence, Finding

#: Verifiers know a context file by its name after this.
CONTEXT_PREFIX = "context:"
#: The `converter` of an HTML file that is shown as it is written.
AS_SOURCE = "source"


class BlobSink(Protocol):
    """Keeps bytes under their digest."""

    def put(self, digest: str, data: bytes) -> None: ...


class Blobs(BlobSink, Protocol):
    """Gives back the bytes that it was given."""

    def read(self, digest: str) -> bytes: ...


class Origin(Struct, frozen=True, gc=False, array_like=True):
    """From line `shown` of a captured text on, the lines are those of `path` from `line` on."""

    shown: int
    path: str
    line: int


class File(Struct, frozen=True, gc=False, omit_defaults=True):
    """One captured file, or one section or page of it.

    `blob` is the digest of the bytes that a verifier is given. They are the file's own, except that
    what a page includes is in its place, and that private keys are masked for a model.
    """

    #: What a verifier knows it as: its base name, or its path within the object.
    name: str
    #: Its name in the project.
    path: str
    blob: str
    #: The digest of its source and of all that it pulls in, whatever their encoding and line ends.
    content: str
    size: int
    #: Where a section starts in its file.
    first_line: int = 1
    #: For a page or slide, its number. The blob is the whole file.
    page: int | None = None
    #: Where its lines come from, in order, if it pulls anything in.
    origins: tuple[Origin, ...] = ()
    #: What the page holds that cannot be shown, as sentences for the judge and the report.
    gaps: tuple[str, ...] = ()
    #: The local pictures that it shows, each named as the page names it. No digest covers them.
    pictures: tuple["File", ...] = ()
    #: The other files that it was made from: its includes, and the site's configuration.
    sources: tuple[str, ...] = ()
    #: Files that were looked for and are not there. It may be another page once one is.
    absent: tuple[str, ...] = ()
    #: The identity of the code that made `blob`, if that is not simply the source.
    converter: str = ""
    #: Whether another file of the object includes all of it, so that its text is there twice.
    embedded: bool = False
    #: Whether private keys are still to be masked, once it has been converted to text.
    to_mask: bool = False

    def origin(self, line: int) -> tuple[str, int]:
        """The project file that a line of the captured text comes from, and its line there."""
        if not self.origins:
            return self.path, line + self.first_line - 1
        origin = self.origins[max(bisect_right(self.origins, line, key=lambda o: o.shown) - 1, 0)]
        return origin.path, origin.line + line - origin.shown

    def page_label(self) -> str | None:
        unit = "page" if self.path.lower().endswith(".pdf") else "slide"
        return None if self.page is None else f"{unit} {self.page}"


class Snapshot(Struct, frozen=True, omit_defaults=True):
    """A captured target. Equal digests mean that a verifier would be given the same."""

    kind: Literal["file", "section", "page", "folder", "missing"]
    digest: str
    files: tuple[File, ...]
    #: A file's base name, also when it is missing.
    name: str = ""
    #: The identity of each converter that its files need.
    converters: tuple[str, ...] = ()
    #: Files of a folder that hold secrets, which a model is not shown.
    withheld: tuple[str, ...] = ()
    #: In a copy's context, the path of its own file, which its verifier is not given. That stays in
    #: `files` and `digest`, so that all copies share them.
    left_out: str = ""

    def given(self) -> Iterator[File]:
        """The files that a verifier is given."""
        return (file for file in self.files if file.path != self.left_out)

    def withheld_gaps(self) -> list[str]:
        return [f"{name} holds secrets, so it was left out." for name in self.withheld]

    def paths(self) -> set[str]:
        """Every project file that it was made from. Pictures are not among them."""
        return {path for file in self.files for path in (file.path, *file.sources)}

    def inputs(self) -> set[str]:
        """Every project path where an edit, or a new file, could change it or its pictures."""
        pictures = {picture.path for file in self.files for picture in file.pictures}
        return self.paths().union(pictures, self.withheld, *(file.absent for file in self.files))

    def blobs(self) -> set[str]:
        """The digests of all the bytes that a verifier may ask for."""
        return {each.blob for file in self.files for each in (file, *file.pictures)}


def place_findings(evidence: Evidence, object: Snapshot, context: Snapshot | None) -> Evidence:
    """`evidence` with its findings moved from the verifier's names and lines to the project's."""
    files = dict(shown_files(object, context)) if evidence.findings else {}

    def place(finding: Finding) -> Finding:
        file = files.get(finding.file or "")
        if file is None:
            return finding
        has_line = finding.line and not file.page
        path, line = file.origin(finding.line or 0) if has_line else (file.path, None)
        return replace(finding, file=path, line=line, page=file.page_label() or finding.page)

    return replace(evidence, findings=tuple(map(place, evidence.findings)))


def shown_files(object: Snapshot, context: Snapshot | None) -> Iterator[tuple[str, File]]:
    """Every file, under the name that a verifier knows it by."""
    for file in context.given() if context else ():
        yield CONTEXT_PREFIX + file.name, file
    for file in object.files:
        yield file.name, file
