"""What every converter writes a page with."""

from collections.abc import Iterable

from pytest_dog.formats import marks
from pytest_dog.formats.document import Page, Picture


class Draft:
    """Collects the text, pictures and gaps of one page. The text is in the notation of `marks`."""

    def __init__(self, pictures: Iterable[Picture] = (), gaps: Iterable[str] = ()) -> None:
        self._pieces: list[str] = []
        self.pictures = list(pictures)
        self.gaps = list(gaps)
        self.linked: list[str] = []
        self._unread: dict[str, None] = {}
        self._labels: dict[bytes, str] = {}

    def write(self, text: str, label: str = "", *, after: str = "\n\n") -> None:
        """Add a block of text, under a label that says what it is. Blank text adds nothing."""
        if not marks.is_blank(text):
            self._pieces += after, (label and f"{marks.label(label)}\n") + text.rstrip()

    def miss(self, gap: str) -> None:
        """Add a gap which means that a reader sees words that the text lacks."""
        self.gaps.append(gap)
        self._unread[gap] = None

    def show(self, data: bytes) -> str:
        """Add an embedded picture, or a gap if it cannot be read. Returns its label."""
        if data not in self._labels:
            label = self._labels[data] = f"picture {len(self._labels) + 1}"
            try:
                from pytest_dog.formats import image

                page = image.read(label, data)
            except ImportError:
                self.gaps.append("Pictures are not shown: they need the `documents` extra.")
            except Exception as error:  # One bad picture does not make the document unreadable.
                self.gaps.append(f"{label.capitalize()} is not shown: {error}.")
            else:
                self.include(page)
        return self._labels[data]

    def include(self, page: Page) -> None:
        self.pictures += page.pictures
        self.gaps += page.gaps

    def page(self) -> Page:
        text, spans = marks.unmarked("".join(self._pieces[1:]))
        gaps = tuple(dict.fromkeys(self.gaps))
        linked = tuple(dict.fromkeys(self.linked))
        return Page(text, tuple(self.pictures), gaps, tuple(self._unread), spans, linked)
