"""A page with all that it pulls in, and the captured file that it makes."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.snapshot import File, Origin
from pytest_dog.core.digests import digest_of, hex_digest
from pytest_dog.core.text import listed, one_line
from pytest_dog.formats import markup

#: Starts the line that shows a page's title from `mkdocs.yml`.
TITLE_LABEL = "[title in the site's navigation] "


class Line(NamedTuple):
    """A line as it is shown, and the line of a file that it stands for, counted from 1."""

    text: str
    path: str
    number: int
    #: As the file has it. None for a line that is only there to set off an include.
    source: str | None
    #: Empty in the page's own lines, and else a digest of the directives that brought it in.
    via: str = ""


class Note(Struct, frozen=True):
    """A picture that a line shows, or else a gap there: what is not shown, and why."""

    path: str
    number: int
    what: str
    reason: str = ""
    picture: File | None = None
    #: Whether it is a picture that should be in the project, and could not be had.
    lacking: bool = False


class Expansion(Struct, frozen=True):
    """A page, or a section of one, as its reader gets it."""

    lines: list[Line]
    #: The line that gives its title in the site's navigation.
    title: Line | None
    notes: list[Note]
    sources: tuple[str, ...]
    absent: tuple[str, ...]
    #: The files of which it shows all, and not as code.
    embeds: frozenset[str]

    def text(self) -> str:
        return "\n".join(line.text for line in self.lines)

    def own_source(self) -> str:
        """Those of its lines that are the page's own, as the file has them."""
        return "\n".join(line.source or "" for line in self.lines if not line.via)

    def parts(self, spans: Iterable[slice]) -> Iterator["Expansion"]:
        """The part that each span of lines makes. The first has the title."""
        notes = defaultdict(list)
        for note in self.notes:
            notes[note.path, note.number].append(note)
        for index, span in enumerate(spans):
            lines = self.lines[span]
            places = dict.fromkeys((line.path, line.number) for line in lines) if notes else ()
            own = [note for place in places for note in notes.get(place, ())]
            yield replace(self, lines=lines, title=None if index else self.title, notes=own)

    def captured(self, own: File, data: bytes) -> tuple[File, bytes]:
        """The file and the bytes for a verifier, given those of the page's own text.

        The digest is made of lines as the files have them, so it does not depend on how they are
        put together or masked. With nothing pulled in, it is that of `own`.
        """
        lines = [self.title, *self.lines] if self.title else self.lines
        origins = tuple(_origins(lines))
        is_in_order = origins in ((), (Origin(1, own.path, own.first_line),))
        is_own = is_in_order and all(line.text == line.source for line in lines)
        if not is_own:
            data = "\n".join(line.text for line in lines).encode()
        written = [(line.via, line.source) for line in lines if line.source is not None]
        content = own.content
        if any(via for via, _ in written):
            content = digest_of(content, written).removeprefix("sha256:")
        file = replace(
            own,
            blob=own.blob if is_own else hex_digest(data),
            content=content,
            size=len(data),
            origins=() if is_in_order else origins,
            converter="" if is_own else _converter(),
        )
        return annotated(file, self.notes, self.sources, self.absent), data


def annotated(
    file: File, notes: Sequence[Note], sources: tuple[str, ...], absent: tuple[str, ...]
) -> File:
    """`file` with the pictures and gaps of `notes`."""
    pictures = {note.what: note.picture for note in notes if note.picture}
    # No digest covers pictures, yet a verdict that was given without one must not outlast that.
    lacking = sorted({note.what for note in notes if note.lacking})
    return replace(
        file,
        gaps=tuple(_gaps(notes)),
        pictures=tuple(replace(picture, name=name) for name, picture in pictures.items()),
        sources=sources,
        absent=absent,
        converter=f"{_converter()} without {digest_of(lacking)[-12:]}"
        if lacking
        else file.converter,
    )


def _converter() -> str:
    return f"markup {markup.VERSION}"


def _gaps(notes: Sequence[Note]) -> Iterator[str]:
    by_reason: dict[str, dict[str, None]] = defaultdict(dict)
    for note in notes:
        if not note.picture:
            quoted = json.dumps(one_line(note.what, 80), ensure_ascii=False)
            by_reason[note.reason][quoted] = None
    for reason, quotes in by_reason.items():
        yield f"Not shown, as {reason}: {listed(list(quotes), 5)}."


def _origins(lines: Sequence[Line]) -> Iterator[Origin]:
    path, number = "", 0
    for shown, line in enumerate(lines, 1):
        if line.number != number + 1 or line.path != path:
            yield Origin(shown, line.path, line.number)
        path, number = line.path, line.number
