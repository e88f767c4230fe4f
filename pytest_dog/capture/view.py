"""The read-only view of an object and its context that model judges share."""

from collections.abc import Iterator
from itertools import islice

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog import formats
from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.secrets import holds_private_key
from pytest_dog.capture.snapshot import File, Snapshot, shown_files
from pytest_dog.core.errors import DogError
from pytest_dog.formats.document import Page, Picture

#: The most characters that one read gives.
PORTION = 24_000


class Place(Struct, frozen=True):
    name: str
    line: int | None
    page: str | None


class ShownFile:
    """One file as a judge is shown it."""

    def __init__(self, library: DocumentCache, name: str, file: File, *, images: bool) -> None:
        self.name = name
        self._library = library
        self._file = file
        self._images = images
        text = self.text()
        self.size = len(data := text.encode())
        self.holds_key = formats.is_converted(file.path) and holds_private_key(data)
        #: Where each portion of the text ends.
        self._ends = list(_portion_ends(text))
        self.portions = len(self._ends)
        self.picture_count = len(self.pictures())
        self.gaps = tuple(self._gaps())
        self.has_content = self.picture_count > 0 or any(p.text.strip() for _, p in self._pages())

    def text(self) -> str:
        return "\n\n".join(
            f"[{label}]\n{page.text}" if label else page.text for label, page in self._pages()
        )

    def portion(self, number: int) -> str:
        return self.text()[self._ends[number - 2] if number > 1 else 0 : self._ends[number - 1]]

    def pictures(self) -> list[Picture]:
        return [
            replace(picture, label=f"{label}: {picture.label}") if label else picture
            for label, page in self._pages()
            for picture in page.pictures
            if self._images
        ]

    def places_of(self, quote: str) -> Iterator[Place]:
        by_line = self._library.document(self._file).unit == "line"
        for label, page in self._pages():
            for line in self._library.searchable(page.text).lines_of(quote):
                yield Place(self.name, line if by_line else None, label)

    def _pages(self) -> list[tuple[str | None, Page]]:
        document = self._library.document(self._file)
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
            where = ", ".join(pages[:5]) + (f" and {len(pages) - 5} more" if pages[5:] else "")
            yield f"{self.name}{where and f' ({where})'}: {gap}"


class View:
    def __init__(
        self, library: DocumentCache, object: Snapshot, context: Snapshot | None, *, images: bool
    ) -> None:
        self.kind = object.kind
        exhibits = [
            ShownFile(library, name, file, images=images)
            for name, file in shown_files(object, context)
        ]
        self.context = exhibits[: -len(object.files)]
        self.object = exhibits[-len(object.files) :]
        self.exhibits = {exhibit.name: exhibit for exhibit in (*self.object, *self.context)}
        self.gaps = tuple(gap for exhibit in self.exhibits.values() for gap in exhibit.gaps)
        for exhibit in exhibits:
            if exhibit.holds_key:
                raise DogError(
                    f"{exhibit.name} holds a private key, so no model is shown it. Take it out."
                )
        if self.gaps and not any(exhibit.has_content for exhibit in self.object):
            raise DogError(
                f"Nothing of the object can be shown to the judge. {' '.join(self.gaps[:3])} "
                "Choose a judge that sees pictures, or judge a file that holds the text."
            )

    def named(self, name: str | None) -> ShownFile | None:
        """The file that a judge means, if it is clear."""
        if not name:
            return self.object[0] if len(self.object) == 1 else None
        return self.exhibits.get(name.removeprefix("./")) or self.exhibits.get(f"context:{name}")

    def locate(self, quote: str, name: str | None, repeats: int = 0) -> Place | None:
        """Where `quote` is, in the named file if it is there. A repeat means the next one."""
        likely = self.named(name)
        for exhibit in (*filter(None, [likely]), *self.exhibits.values()):
            if places := list(islice(exhibit.places_of(quote), repeats + 1)):
                return places[-1]
        return None


def _portion_ends(text: str) -> Iterator[int]:
    start = 0
    while len(text) - start > PORTION:
        start = text.rfind("\n", start + PORTION // 2, start + PORTION) + 1 or start + PORTION
        yield start
    yield len(text)
