"""Shows fixes to a person, and writes those that they accept."""

import os
import stat
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import click

from pytest_dog.changes.fixes import TextFile
from pytest_dog.changes.lines import SIGHT
from pytest_dog.cli.choosing import choose
from pytest_dog.cli.common import paint
from pytest_dog.cli.fix_offers import Offer, Offers
from pytest_dog.core.errors import DogError
from pytest_dog.core.files import write_atomically
from pytest_dog.core.text import counted, one_line, printable
from pytest_dog.reports.findings import ReportedFinding
from pytest_dog.reports.phrases import path_from

_NEARBY_LINES = 2


class FixSession:
    """Goes through the offers once. Of two fixes that overlap, the first to be accepted is made."""

    def __init__(self, offers: Offers, rerun: str) -> None:
        self._rerun = rerun
        self._offers = offers
        self._skipped = list(offers.skipped)
        #: What each file holds since it was written, and how many fixes that is.
        self._written: dict[TextFile, bytes] = {}
        self._made = Counter[TextFile]()

    def print_patch(self) -> None:
        for file, offers in self._by_file():
            for offer in offers:
                file.choose(offer.replacement)
            patch = file.patch()
            if sys.stdout.isatty():
                click.echo(
                    printable(patch.decode(errors="replace").replace("\r\n", "\n")), nl=False
                )
            else:
                click.echo(patch, nl=False)
        self._report_the_rest(err=True)

    def apply(self, *, ask: bool) -> None:
        """A fix that a person accepts is written at once, so that stopping loses none."""
        try:
            self._apply(ask=ask)
        finally:
            self._report_the_rest(err=False)
            if made := self._made.total():
                click.echo(
                    f"Made {made:,} {'fix' if made == 1 else 'fixes'} in "
                    f"{counted(len(self._written), 'file')}. Nothing has passed yet. To judge the "
                    f"result: {self._rerun}"
                )

    def _apply(self, *, ask: bool) -> None:
        for file, offers in self._by_file():
            for offer in offers:
                self._show(offer)
                choice = _choice() if ask else "yes"
                if choice == "quit":
                    return
                if choice != "no":
                    file.choose(offer.replacement)
                ask = ask and choice != "all"
                if ask and choice == "yes":
                    self._write(file)
                click.echo()
            self._write(file)

    def _by_file(self) -> Iterator[tuple[TextFile, Iterator[Offer]]]:
        for file, offers in groupby(self._offers.fitting(), lambda offer: offer.file):
            yield file, filter(self._is_open, offers)

    def _is_open(self, offer: Offer) -> bool:
        if overlaps := offer.file.overlaps(offer.replacement):
            self._skipped.append((offer.reported, "it overlaps another fix"))
        return not overlaps

    def _write(self, file: TextFile) -> None:
        path, data = self._offers.project.path_of(file.name), file.fixed()
        before = self._written.get(file, file.data)
        if data == before:
            return
        try:
            mode = stat.S_IMODE(path.stat().st_mode)
            if path.read_bytes() != before:
                raise DogError(f"{file.name} was edited meanwhile. Run `dog fix` again.")
            if not (mode & stat.S_IWUSR and os.access(path, os.W_OK)):
                raise DogError(f"{file.name} is read-only. Allow writing, and run `dog fix` again.")
            write_atomically(path, data, mode=mode)
        except OSError as error:
            raise DogError(
                f"Cannot write {file.name}: {error.strerror}. Mend that, and run `dog fix` again."
            ) from None
        self._written[file], self._made[file] = data, len(file.chosen)

    def _show(self, offer: Offer) -> None:
        file, new, reported = offer.file, offer.replacement, offer.reported
        first, last = file.place(new.start)[0], file.place(new.end - 1)[0]
        place = paint(one_line(f"{self._path(file.name)}:{first}:"), "bold")
        click.echo(f"{place} {one_line(f'{reported.note} [{reported.goal.id}]')}")
        before, after = file.beside(new.start, new.end)
        start, end = file.start(first), file.start(last + 1)
        above = max(file.start(max(first - _NEARBY_LINES, 1)), start - SIGHT)
        below = min(file.start(last + 1 + _NEARBY_LINES), end + SIGHT)
        if new.end == end:  # It takes whole lines away.
            after = ""
        for mark, colour, text in (
            (" ", "light", file.text[above:start]),
            ("-", "red", before + file.text[new.start : new.end] + after),
            ("+", "green", before + new.text + after),
            (" ", "light", file.text[end:below]),
        ):
            for line in text.splitlines():
                click.echo(paint(printable(f"{mark} {line}" if line else mark.strip()), colour))

    def _report_the_rest(self, *, err: bool) -> None:
        offers = self._offers
        for reported, why in self._skipped:
            click.echo(one_line(f"{self._place(reported)}: Skipped a fix: {why}."), err=True)
        notes = [] if offers.fitting() or self._skipped else ["There is no fix to make."]
        if offers.without_fix:
            findings = counted(offers.without_fix, "finding")
            notes.append(f"That leaves {findings} without a fix, for you to mend.")
        if offers.known:
            notes.append(f"--known adds the fixes of {counted(offers.known, 'known finding')}.")
        if offers.unjudged:
            notes.append(f"`dog run` has yet to give {counted(offers.unjudged, 'goal')} a verdict.")
        for note in notes:
            click.echo(note, err=err)

    def _place(self, reported: ReportedFinding) -> str:
        return self._path(reported.file) + (f":{reported.line}" if reported.line else "")

    def _path(self, name: str) -> str:
        return path_from(Path.cwd(), self._offers.project.path_of(name)) if name else name


def _choice() -> str:
    try:
        return choose("Make this fix?", ("yes", "no", "all", "quit"))
    except click.Abort:
        if sys.stdin.isatty():
            raise
        raise DogError("No answer came. To make every fix unasked, give --yes.") from None
