"""A change, as a blame judgment is shown it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.snapshot import CONTEXT_PREFIX, File
from pytest_dog.capture.view import ShownFile
from pytest_dog.changes.diffs import Hunk, hunks
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import counted
from pytest_dog.engine.findings.contexts import FileChange
from pytest_dog.engine.findings.looked_at import lines_met
from pytest_dog.engine.findings.texts import Texts
from pytest_dog.formats.document import Picture

#: A context's diff grows with a baseline's age. Past this, a judge could not find a cause in it.
_MOST_LINES = 1000


class Diff(Struct, frozen=True):
    """Every edit of a change is in one of these two."""

    shown: str
    #: By the name of a context file, the diff of those of its edits that no lookup met.
    set_aside: dict[str, str]


class ChangeView:
    """Many goals share a context, so each of its files is compared once."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._hunks = cache(self._compare)

    def diff(self, changes: Sequence[FileChange]) -> Diff:
        every = [(each, self._hunks(each.name, each.old, each.new)) for each in changes]
        is_long = sum(len(hunk.lines) for _, found in every for hunk in found) > _MOST_LINES
        lines: list[str] = []
        set_aside = {}
        for change, found in every:
            unmet = self._unmet(change, found) if is_long and change.lookups else set()
            if found:
                lines += f"--- {change.name} before", f"+++ {change.name} now"
            elif not change.new:
                lines.append(f"({change.name} is gone)")
            lines += (line for hunk in found if hunk not in unmet for line in hunk.lines)
            if unmet:
                name = f"{change.name}.diff"
                rest = (line for hunk in found if hunk in unmet for line in hunk.lines)
                set_aside[name.removeprefix(CONTEXT_PREFIX)] = "\n".join(rest)
                lines.append(f"({counted(len(unmet), 'more edit')} of this file: see {name})")
        return Diff("\n".join(lines), set_aside)

    def old_pictures(self, changes: Sequence[FileChange]) -> Iterator[Picture]:
        """Those that are gone or look different. The present ones are shown anyway."""
        for change in changes:
            present = {picture.data for picture in self._pictures(change.new)}
            for picture in self._pictures(change.old):
                if picture.data not in present:
                    yield replace(picture, label=f"Before the change: {picture.label}")

    def _compare(self, name: str, old: File | None, new: File | None) -> list[Hunk]:
        # The judge has all of the object, so one line is enough to place an edit to that.
        around = 3 if name.startswith(CONTEXT_PREFIX) else 1
        return list(hunks(self._texts.lines(old), self._texts.lines(new), around))

    def _unmet(self, change: FileChange, found: list[Hunk]) -> set[Hunk]:
        """The hunks that surely no lookup met."""
        with suppress(DogError):
            if change.old and change.new:
                files = change.old, change.new
                old, new = (ShownFile(self._texts.documents, change.name, f) for f in files)
                is_same_lines = (old.lines, new.lines) == tuple(map(self._texts.lines, files))
                if is_same_lines and (met := lines_met(change.lookups, old, new)):
                    was, now = met
                    return {h for h in found if was.isdisjoint(h.old) and now.isdisjoint(h.new)}
        return set()

    def _pictures(self, file: File | None) -> Iterator[Picture]:
        with suppress(DogError):
            for page in self._texts.documents.document(file).pages if file else ():
                yield from page.pictures
