"""The read-only view of an object and its context that model judges share."""

import threading
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import accumulate, chain, filterfalse, islice, pairwise
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.quotes import Searchable
from pytest_dog.capture.snapshot import CONTEXT_PREFIX, File, Snapshot
from pytest_dog.capture.words import WordIndex
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import listed
from pytest_dog.formats.document import Page, Picture

#: A longer line counts as several, so that it can be read, and searched in bounded time.
_LONGEST_LINE = 10_000
_BLOCK = 4_000
NO_PICTURES = "This judge is shown no pictures."
_name_of = attrgetter("name")


class Place(Struct, frozen=True):
    """Where a quote is, in what a judge was shown."""

    name: str
    line: int | None
    page: str | None


class ShownFile:
    """One file as a judge is shown it: text with labelled pages, pictures and gaps."""

    def __init__(self, documents: DocumentCache, name: str, file: File) -> None:
        self.name = name
        self.file = file
        self._documents = documents
        pages = self._pages()
        self.text = "\n\n".join(
            f"[{label}]\n{page.text}" if label else page.text for label, page in pages
        )
        self.size = len(self.text.encode())
        self.has_text = any(page.text.strip() for _, page in pages)
        self.picture_count = sum(len(page.pictures) for _, page in pages)
        self._gaps: list[tuple[str | None, str]] = [(None, gap) for gap in file.gaps]
        for label, page in pages:
            self._gaps += ((label, gap) for gap in page.gaps)
        self._pictured = [label for label, page in pages if page.pictures]

    @cached_property
    def lines(self) -> list[str]:
        lines = self.text.removesuffix("\n").split("\n")
        if max(map(len, lines)) <= _LONGEST_LINE:
            return lines
        return [piece for line in lines for piece in _pieces(line)]

    @cached_property
    def blocks(self) -> list[tuple[range, str]]:
        """Runs of lines, by number and as text. Each is short, unless it is one line."""
        if len(self.text) <= _BLOCK:
            return [(range(len(self.lines)), self.text)]
        starts, size = [0], 0
        for number, line in enumerate(self.lines):
            if size and size + len(line) > _BLOCK:
                starts.append(number)
                size = 0
            size += len(line) + 1
        spans = pairwise([*starts, len(self.lines)])
        return [(range(start, end), "\n".join(self.lines[start:end])) for start, end in spans]

    def pictures(self) -> list[Picture]:
        return [
            replace(picture, label=f"{label}: {picture.label}") if label else picture
            for label, page in self._pages()
            for picture in page.pictures
        ]

    def gaps(self, *, images: bool) -> list[str]:
        unseen = [] if images else [(label, NO_PICTURES) for label in self._pictured]
        labels: dict[str, list[str]] = {}
        for label, gap in self._gaps + unseen:
            labels.setdefault(gap, []).extend([label] if label else [])
        return [
            f"{self.name} ({listed(pages, 5)}): {gap}" if pages else f"{self.name}: {gap}"
            for gap, pages in labels.items()
        ]

    def places_of(self, quote: str) -> Iterator[Place]:
        """A match within a word is a last resort."""
        every = self._places(lambda text: text.lines_of(quote))
        if len(first := list(islice(every, 2))) < 2:
            return iter(first)
        whole = self._places(lambda text: text.lines_of_words(quote))
        return chain([place], whole) if (place := next(whole, None)) else chain(first, every)

    def _places(self, lines_in: Callable[[Searchable], Iterable[int]]) -> Iterator[Place]:
        by_line = self._documents.document(self.file).unit == "line"
        for label, page in self._pages():
            for line in lines_in(self._documents.searchable(page.text)):
                yield Place(self.name, line if by_line else None, label)

    def _pages(self) -> list[tuple[str | None, Page]]:
        document = self._documents.document(self.file)
        numbered = document.unit not in ("line", None)
        return [
            (f"{document.unit} {number}" if numbered else None, page)
            for number, page in enumerate(document.pages, 1)
        ]


class ContextCache:
    """Reads and indexes each file once, however many contexts hold it. Threads can share it."""

    def __init__(self, documents: DocumentCache) -> None:
        self._documents = documents
        self._lock = threading.Lock()
        self._shown: dict[File, ShownFile] = {}
        self._with_gaps: set[File] = set()
        self._names = WordIndex[ShownFile]()
        self._texts = WordIndex[ShownFile]()
        self._unindexed: list[ShownFile] = []
        self._loaded: tuple[File, ...] = ()

    def __getitem__(self, file: File) -> ShownFile:
        return self._shown[file]

    def load(self, files: tuple[File, ...]) -> None:
        """Raises DogError if one of them cannot be shown."""
        with self._lock:
            if files is self._loaded:  # The copies of a goal share one.
                return
            for file in filterfalse(self._shown.__contains__, files):
                shown = ShownFile(self._documents, CONTEXT_PREFIX + file.name, file)
                self._shown[file] = shown
                self._unindexed.append(shown)
                if shown.gaps(images=False):
                    self._with_gaps.add(file)
            self._loaded = files

    def with_gaps(self) -> list[ShownFile]:
        with self._lock:
            return [self._shown[file] for file in self._with_gaps]

    def candidates(self, names: list[str], texts: list[str], most: int) -> list[ShownFile] | None:
        """As `Context.narrowed`, of all files. None if that leaves more than `most`."""
        with self._lock:
            for shown in self._unindexed:
                self._names.add(shown, shown.name)
                self._texts.add(shown, shown.text)
            self._unindexed.clear()
            both = self._names.candidates(names, most), self._texts.candidates(texts, most)
        return min((found for found in both if found is not None), key=len, default=None)


class Context:
    """The files of one context, in the order of their names. It may have none."""

    def __init__(self, cache: ContextCache, snapshot: Snapshot | None) -> None:
        self.digest = snapshot.digest if snapshot else ""
        #: The path of a file that the snapshot has, and the judge is not given.
        self.left_out = snapshot.left_out if snapshot else ""
        self._cache = cache
        self._files = snapshot.files if snapshot else ()
        cache.load(self._files)

    def __len__(self) -> int:
        return sum(file.path != self.left_out for file in self._files)

    def __iter__(self) -> Iterator[ShownFile]:
        return (self._cache[file] for file in self._files if file.path != self.left_out)

    def get(self, name: str) -> ShownFile | None:
        """The file of this name, with or without the prefix."""
        name = name.removeprefix(CONTEXT_PREFIX)
        at = bisect_left(self._files, name, key=_name_of)
        for file in self._files[at : at + 1]:
            if file.name == name and file.path != self.left_out:
                return self._cache[file]
        return None

    def is_larger_than(self, limit: int) -> bool:
        return any(size > limit for size in accumulate(file.size for file in self))

    def gaps(self, *, images: bool) -> list[str]:
        files = self._own(self._cache.with_gaps())
        return [gap for file in files for gap in file.gaps(images=images)]

    def narrowed(self, names: list[str], texts: list[str]) -> Iterable[ShownFile]:
        """The files, less some whose name has none of `names`, or whose text none of `texts`."""
        found = self._cache.candidates(names, texts, len(self._files) // 4)
        return self if found is None else self._own(found)

    def _own(self, files: list[ShownFile]) -> Iterator[ShownFile]:
        return (file for file in sorted(files, key=_name_of) if self.get(file.name) is file)


class View:
    """All that a judge may be shown. Raises DogError if a file cannot be, or there is nothing.

    Views that are given one `cache` share the work of reading their contexts.
    """

    def __init__(
        self,
        documents: DocumentCache,
        object: Snapshot,
        context: Snapshot | None,
        *,
        images: bool,
        cache: ContextCache | None = None,
    ) -> None:
        self.kind = object.kind
        self.digest = object.digest
        self.images = images
        self.object = [ShownFile(documents, file.name, file) for file in object.files]
        self.context = Context(cache or ContextCache(documents), context)
        #: The local pictures that the object's pages show.
        self.linked = _linked_pictures(object)
        self._documents = documents
        self._by_name = {file.name: file for file in self.object}
        self.gaps = self.gaps_for(images=images)
        if self.gaps and not any(f.has_text or (images and f.picture_count) for f in self.object):
            raise DogError(
                f"Nothing of the object can be shown to the judge. {' '.join(self.gaps[:3])} "
                "Choose a judge that sees pictures, or judge a file that holds the text."
            )
        # They are in no trace, since a local `.env` must not void a verdict that CI recorded.
        self.gaps += (*object.withheld_gaps(), *(context.withheld_gaps() if context else ()))

    def gaps_for(self, *, images: bool) -> tuple[str, ...]:
        own = [gap for file in self.object for gap in file.gaps(images=images)]
        if self.linked and not images:
            own.append(f"{listed(list(self.linked), 5)}: {NO_PICTURES}")
        return (*own, *self.context.gaps(images=images))

    def named(self, name: str | None) -> ShownFile | None:
        """The file of this name. No name means the object, if that is one file."""
        if not name:
            return self.object[0] if len(self.object) == 1 else None
        name = name.removeprefix("./")
        return self._by_name.get(name) or self.context.get(name)

    def open_linked(self, name: str) -> ShownFile:
        """Raises DogError if the picture cannot be converted."""
        return ShownFile(self._documents, name, self.linked[name])


def _linked_pictures(object: Snapshot) -> dict[str, File]:
    """Each under the name that its page gives it, unless that means another file already."""
    linked: dict[str, File] = {}
    own = {file.name: file for file in object.files}
    for page in object.files:
        for picture in page.pictures:
            other = linked.get(picture.name) or own.get(picture.name) or picture
            name = picture.name if other.blob == picture.blob else f"{page.name}: {picture.name}"
            if name not in own:
                linked[name] = picture
    return linked


def _pieces(line: str) -> Iterator[str]:
    start = 0
    while len(line) - start > _LONGEST_LINE:
        most = start + _LONGEST_LINE
        end = line.rfind(" ", start + _LONGEST_LINE // 2, most) + 1 or most
        yield line[start:end]
        start = end
    yield line[start:]
