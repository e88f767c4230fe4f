"""How much of one file a judge has been shown."""

from collections.abc import Iterator
from itertools import groupby

from pytest_dog.capture.quotes import Searchable
from pytest_dog.capture.view import Place, ShownFile, View
from pytest_dog.core.verdict import Lookup
from pytest_dog.judges.lookups import traces

#: In the share of an object that has been read, a picture weighs as much as this many bytes.
_PICTURE_WEIGHT = 4_000


class SeenFile:
    """The lines and pictures of a file that one judge has been shown. Lines count from 0."""

    def __init__(self, file: ShownFile, *, images: bool) -> None:
        self.file = file
        self.is_in_brief = False
        self.read: set[int] = set()
        #: Lines that a search showed. They do not count as read.
        self.found: set[int] = set()
        #: Whether the judge was told where the file ends.
        self.knows_end = False
        self.pictures: set[int] = set()
        self._picture_count = file.picture_count if images else 0

    @property
    def is_read_whole(self) -> bool:
        return self.knows_end and len(self.read) == len(self.file.lines)

    def weights(self) -> tuple[float, float]:
        """How much has been read, and how much there is."""
        total = self.file.size + 1
        text: float = total if self.is_in_brief else 0
        if self.read and not self.is_in_brief:
            sizes = [len(line) + 1 for line in self.file.lines]
            text = total * sum(sizes[at] for at in self.read) / sum(sizes)
        return (
            text + _PICTURE_WEIGHT * len(self.pictures),
            total + _PICTURE_WEIGHT * self._picture_count,
        )

    def lookups(self, view: View) -> Iterator[Lookup]:
        """What was read. Ranges that touch are joined: the judge knows that nothing is between."""
        if self.is_read_whole:
            yield traces.whole_file(view, self.file.name)
            return
        for start, end in _runs(self.read):
            last = self.knows_end and end == len(self.file.lines)
            yield traces.lines_read(self.file, start + 1, end, last=last)

    def places_of(self, quote: str) -> list[Place]:
        """Where a quote is, if the judge was shown it."""
        seen = self.read | self.found
        passages = ("\n".join(self.file.lines[start:end]) for start, end in _runs(seen))
        if not any(any(Searchable(passage).lines_of(quote)) for passage in passages):
            return []
        places = list(self.file.places_of(quote))
        return [place for place in places if (place.line or 0) - 1 in seen] or places


def _runs(numbers: set[int]) -> Iterator[tuple[int, int]]:
    """The start of each unbroken run, and the number after its end."""
    for _, group in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in group]
        yield run[0], run[-1] + 1
