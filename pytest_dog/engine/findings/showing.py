"""A change, as a blame judgment is shown it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from msgspec.structs import replace

from pytest_dog.capture.snapshot import CONTEXT_PREFIX, File
from pytest_dog.capture.view import ShownFile
from pytest_dog.changes.diffs import Hunk, hunks
from pytest_dog.core.errors import DogError
from pytest_dog.engine.findings.contexts import FileChange
from pytest_dog.engine.findings.looked_at import lines_met
from pytest_dog.engine.findings.texts import Texts
from pytest_dog.formats.document import Picture

#: A context's diff grows with a baseline's age. Past this, a judge could not find a cause in it.
_MOST_LINES = 1000


class ChangeView:
    """Many goals share a context, so each of its files is compared once."""

    def __init__(self, texts: Texts) -> None:
        self._texts = texts
        self._hunks = cache(self._compare)

    def diff(self, changes: Sequence[FileChange]) -> str:
        every = [(each, self._hunks(each.name, each.old, each.new)) for each in changes]
        is_long = sum(len(hunk.lines) for _, found in every for hunk in found) > _MOST_LINES
        lines: list[str] = []
        for change, found in every:
            shown = self._met(change, found) if is_long and change.lookups else found
            if found:
                lines += f"--- {change.name} before", f"+++ {change.name} now"
            lines += (line for hunk in shown for line in hunk.lines)
            if len(shown) < len(found):
                lines.append("(Its edits away from all that was looked up are left out.)")
        return "\n".join(lines)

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
        return list(hunks(self._lines(old), self._lines(new), around))

    def _met(self, change: FileChange, found: list[Hunk]) -> list[Hunk]:
        """The hunks that a lookup met, or all of them if that cannot be told."""
        with suppress(DogError):
            if change.old and change.new:
                files = change.old, change.new
                old, new = (ShownFile(self._texts.documents, change.name, f) for f in files)
                is_same_lines = (old.lines, new.lines) == tuple(map(self._lines, files))
                if is_same_lines and (met := lines_met(change.lookups, old, new)):
                    was, now = met
                    return [h for h in found if was.intersection(h.old) or now.intersection(h.new)]
        return found

    def _lines(self, file: File | None) -> list[str]:
        return self._texts.of_file(file).lines_of(0) if file else []

    def _pictures(self, file: File | None) -> Iterator[Picture]:
        with suppress(DogError):
            for page in self._texts.documents.document(file).pages if file else ():
                yield from page.pictures
