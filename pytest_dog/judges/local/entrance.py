"""A short test that a local model must pass before its verdicts are believed.

Held to an answer's form, a weak model gives well-formed passes to almost anything.
"""

import asyncio
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from typing import Literal

from msgspec import Struct

from pytest_dog.capture.capturer import snapshot_of
from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.originals import file_of
from pytest_dog.capture.view import View
from pytest_dog.core.cache import Cache
from pytest_dog.core.verdict import Ruling, Turn, Usage
from pytest_dog.graph.model import Agentic
from pytest_dog.judges.judging import Judgment
from pytest_dog.verifiers.question import pose


class Twins(Struct, frozen=True):
    """A text with a gap, which one filling makes faulty and the other clean."""

    fault: str
    instruction: str
    text: str
    faulty: str
    clean: str


TWINS = (
    Twins(
        "a contradiction",
        "It does not contradict itself.",
        "# Backups\n\nA backup is made every night at 02:00. Each backup is kept for 30 days and "
        "then deleted.\n\nTo restore one, open Settings, choose its date and press Restore. {}\n",
        "Backups are never deleted, so you can choose any date since you signed up.",
        "You can choose any date in the last 30 days.",
    ),
    Twins(
        "a claim that its source does not make",
        "Everything that the summary says is supported by the report.",
        "# Report\n\nThe town library will close for repairs on 3 March and reopen on 20 April. "
        "The roof is being replaced. Books can be returned at the town hall in the meantime.\n\n"
        "# Summary\n\nThe library closes on 3 March {}. Books can be returned at the town hall.\n",
        "because a fire destroyed its reading room",
        "so that its roof can be replaced",
    ),
    Twins(
        "a claim without a figure",
        "Every claim about speed comes with a measured figure.",
        "# Release notes\n\nStart-up is faster: it takes 0.4 s, down from 1.1 s. The settings page "
        "has a new dark theme. {}\n",
        "Search is also much faster than before.",
        "Search is also faster: a query takes 20 ms, down from 90 ms.",
    ),
    Twins(
        "steps out of order",
        "The steps are in the order in which the reader must take them.",
        "# Installing\n\n{}\n4. Open the program and sign in.\n",
        "1. Run the installer that you unpacked.\n2. Unpack the archive that you downloaded.\n"
        "3. Download the archive.",
        "1. Download the archive.\n2. Unpack the archive that you downloaded.\n"
        "3. Run the installer that you unpacked.",
    ),
    Twins(
        "a leftover note",
        "It holds no placeholder, and no note from the author to themselves.",
        "# Refunds\n\nYou can return any item within 14 days. Write to the shop with your order "
        "number, and we will send you a label. {} We refund the postage too.\n",
        "The money is back in your account after (TODO: ask finance how long).",
        "The money is back in your account after five working days.",
    ),
)


class EntranceCase(Struct, frozen=True):
    """One text, and the only right verdict on it."""

    fault: str
    instruction: str
    text: str
    expected: Literal["pass", "fail"]

    def mistake(self, given: Ruling) -> str:
        what = "with" if self.expected == "fail" else "without"
        return f"it said {given} for a text {what} {self.fault}"

    def judgment(self, by: str, cache: Cache) -> Judgment:
        file = file_of("page.md", "page.md", data := self.text.encode())
        page = snapshot_of("file", [file], "model")
        view = View(DocumentCache(_Blobs({file.blob: data}), cache), page, None, images=False)
        return Judgment(by, pose(Agentic(self.instruction), page, None, None), view, _FreeMeter())


def cases() -> Iterator[EntranceCase]:
    """The faulty texts come first, since a weak model is most often found out by one."""
    for twins in TWINS:
        yield EntranceCase(twins.fault, twins.instruction, twins.text.format(twins.faulty), "fail")
    for twins in TWINS:
        yield EntranceCase(twins.fault, twins.instruction, twins.text.format(twins.clean), "pass")


class _Blobs(dict[str, bytes]):
    read, put = dict.__getitem__, dict.__setitem__


class _FreeMeter:
    """The test belongs to no goal, and so to no goal's budget or time."""

    def __init__(self) -> None:
        self.usage = Usage()
        self.transcript: list[Turn] = []

    async def permit(self, *, throttled_for: float | None = None) -> None:
        await asyncio.sleep(throttled_for or 0)

    def report(self, trouble: str | None) -> None:
        pass

    def idle(self) -> AbstractContextManager[None]:
        return nullcontext()
