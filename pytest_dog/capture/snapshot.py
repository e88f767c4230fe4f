"""Captured, immutable copies of what is judged."""

from collections.abc import Iterator
from typing import Literal, Protocol

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.core.verdict import Evidence, Finding

#: Verifiers know a context file by its name after this.
CONTEXT_PREFIX = "context:"


class BlobSink(Protocol):
    """Keeps bytes under their digest."""

    def put(self, digest: str, data: bytes) -> None: ...


class Blobs(BlobSink, Protocol):
    """Gives back the bytes that it was given."""

    def read(self, digest: str) -> bytes: ...


class File(Struct, frozen=True, gc=False, omit_defaults=True):
    """One captured file, or one section or page of it. `blob` is the digest of its bytes."""

    #: What a verifier knows it as: its base name, or its path within the object.
    name: str
    #: Its name in the project.
    path: str
    blob: str
    #: The digest of what a model is shown: for text, whatever its encoding and line ends.
    content: str
    size: int
    #: Where a section starts in its file.
    first_line: int = 1
    #: For a page or slide, its number. The blob is the whole file.
    page: int | None = None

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


def place_findings(evidence: Evidence, object: Snapshot, context: Snapshot | None) -> Evidence:
    """`evidence` with its findings moved from the verifier's names and lines to the project's."""
    files = dict(shown_files(object, context)) if evidence.findings else {}

    def place(finding: Finding) -> Finding:
        file = files.get(finding.file or "")
        if file is None:
            return finding
        return replace(
            finding,
            file=file.path,
            line=None if file.page or not finding.line else finding.line + file.first_line - 1,
            page=file.page_label() or finding.page,
        )

    return replace(evidence, findings=tuple(map(place, evidence.findings)))


def shown_files(object: Snapshot, context: Snapshot | None) -> Iterator[tuple[str, File]]:
    """Every file, under the name that a verifier knows it by."""
    for file in context.files if context else ():
        yield CONTEXT_PREFIX + file.name, file
    for file in object.files:
        yield file.name, file
