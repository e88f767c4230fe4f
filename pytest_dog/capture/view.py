"""The read-only view of an object and its context that model judges share."""

from collections.abc import Iterator
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog import formats
from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.secrets import holds_private_key
from pytest_dog.capture.snapshot import CONTEXT_PREFIX, File, Snapshot, shown_files
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import listed
from pytest_dog.formats.document import Page, Picture

#: The most characters that one read gives.
PART = 24_000


class Place(Struct, frozen=True):
    """Where a quote is, in what a judge was shown."""

    name: str
    line: int | None
    page: str | None


class ShownFile:
    """One file as a judge is shown it: text with labelled pages, pictures and gaps."""

    def __init__(self, documents: DocumentCache, name: str, file: File, *, images: bool) -> None:
        self.name = name
        self._documents = documents
        self._file = file
        self._images = images
        text = self.text()
        self.size = len(data := text.encode())
        self.holds_key = formats.is_converted(file.path) and holds_private_key(data)
        self._part_ends = list(_part_ends(text))
        self.part_count = len(self._part_ends)
        self.picture_count = len(self.pictures())
        self.gaps = tuple(self._gaps())
        self.has_content = self.picture_count > 0 or any(p.text.strip() for _, p in self._pages())

    def text(self) -> str:
        return "\n\n".join(
            f"[{label}]\n{page.text}" if label else page.text for label, page in self._pages()
        )

    def part(self, number: int) -> str:
        ends = [0, *self._part_ends]
        return self.text()[ends[number - 1] : ends[number]]

    def pictures(self) -> list[Picture]:
        return [
            replace(picture, label=f"{label}: {picture.label}") if label else picture
            for label, page in self._pages()
            for picture in page.pictures
            if self._images
        ]

    def places_of(self, quote: str) -> Iterator[Place]:
        by_line = self._documents.document(self._file).unit == "line"
        for label, page in self._pages():
            for line in self._documents.searchable(page.text).lines_of(quote):
                yield Place(self.name, line if by_line else None, label)

    def _pages(self) -> list[tuple[str | None, Page]]:
        document = self._documents.document(self._file)
        numbered = document.unit not in ("line", None)
        return [
            (f"{document.unit} {number}" if numbered else None, page)
            for number, page in enumerate(document.pages, 1)
        ]

    def _gaps(self) -> Iterator[str]:
        labels: dict[str, list[str]] = {}
        for label, page in self._pages():
            unseen = page.pictures and not self._images
            for gap in (*page.gaps, *["This judge is shown no pictures."] * bool(unseen)):
                labels.setdefault(gap, []).extend([label] if label else [])
        for gap, pages in labels.items():
            yield f"{self.name} ({listed(pages, 5)}): {gap}" if pages else f"{self.name}: {gap}"


class View:
    """All that a judge may be shown. Raises DogError if it holds a key, or nothing to judge."""

    def __init__(
        self, documents: DocumentCache, object: Snapshot, context: Snapshot | None, *, images: bool
    ) -> None:
        self.kind = object.kind
        named = shown_files(object, context)
        files = [ShownFile(documents, name, file, images=images) for name, file in named]
        self.context = files[: -len(object.files)]
        self.object = files[-len(object.files) :]
        self.files = {file.name: file for file in (*self.object, *self.context)}
        self.exhibits = self.files
        self.gaps = tuple(gap for file in self.files.values() for gap in file.gaps)
        for file in files:
            if file.holds_key:
                raise DogError(
                    f"{file.name} holds a private key, so no model is shown it. Take it out."
                )
        if self.gaps and not any(file.has_content for file in self.object):
            raise DogError(
                f"Nothing of the object can be shown to the judge. {' '.join(self.gaps[:3])} "
                "Choose a judge that sees pictures, or judge a file that holds the text."
            )

    def named(self, name: str | None) -> ShownFile | None:
        """The file of this name. No name means the object, if that is one file."""
        if not name:
            return self.object[0] if len(self.object) == 1 else None
        return self.files.get(name.removeprefix("./")) or self.files.get(CONTEXT_PREFIX + name)

    def locate(self, quote: str, name: str | None, repeats: int = 0) -> Place | None:
        """Where `quote` is, preferring the named file. `repeats` earlier matches are skipped."""
        likely = self.named(name)
        for file in (*filter(None, [likely]), *self.files.values()):
            if places := list(islice(file.places_of(quote), repeats + 1)):
                return places[-1]
        return None


def _part_ends(text: str) -> Iterator[int]:
    start = 0
    while len(text) - start > PART:
        start = text.rfind("\n", start + PART // 2, start + PART) + 1 or start + PART
        yield start
    yield len(text)
