"""The lock file: verdicts that travel with the repository, one JSON line an entry."""

import re
from collections.abc import Callable, Container, Iterable
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from pytest_dog.errors import DogError
from pytest_dog.files import write_atomically
from pytest_dog.store.database import Database
from pytest_dog.text import decode
from pytest_dog.verdict import Anchor, Verdict

FORMAT_VERSION = 1


class Entry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """It applies wherever its object and judgment match, under any goal's name."""

    goal: str
    #: A `baseline` entry accepts a goal's failure, and a `waiver` dismisses one finding.
    kind: Literal["model", "script", "person", "baseline", "waiver"]
    object: str
    judgment: str
    judge: str = ""
    answer: Verdict
    # Every line has the version, since a union merge mixes the lines of different files.
    format: int

    @property
    def subject(self) -> tuple[str, str]:
        return self.object, self.judgment


class _Versioned(Struct):
    format: int


def entry_for(
    goal: str, kind: Literal["model", "script", "person"], anchor: Anchor, answer: Verdict
) -> Entry:
    return Entry(
        goal=goal,
        kind=kind,
        object=anchor.object,
        judgment=anchor.judgment,
        judge="" if kind == "person" else anchor.judge,
        answer=answer,
        format=FORMAT_VERSION,
    )


def lock_path(graph: Path) -> Path:
    stem = re.sub(r"(\.dog|\.graph)?\.(ya?ml|json)$", "", graph.name)
    return graph.with_name(f"{stem}.dog.lock")


class LockFile:
    def __init__(self, graph: Path) -> None:
        self.path = lock_path(graph)

    def read(self) -> list[Entry]:
        try:
            text = decode(self.path.read_bytes(), self.path.name)
        except FileNotFoundError:
            return []
        except OSError as error:
            raise DogError(f"Cannot read {self.path.name}: {error.strerror}.") from None
        return self.parse(text)

    def parse(self, text: str) -> list[Entry]:
        decode_entry = msgspec.json.Decoder(Entry).decode
        entries = []
        for number, line in enumerate(text.split("\n"), 1):
            if not line.strip():
                continue
            try:
                if msgspec.json.decode(line, type=_Versioned).format != FORMAT_VERSION:
                    raise DogError(
                        f"{self.path.name}:{number} is from a newer pytest-dog. Upgrade this one."
                    )
                entries.append(decode_entry(line))
            except msgspec.DecodeError as error:
                raise DogError(
                    f"{self.path.name}:{number} is no lock entry ({error}). Remove the line. After "
                    "a merge, keep both sides; '*.dog.lock merge=union' in .gitattributes does so."
                ) from None
        return entries

    def update(self, database: Database, change: Callable[[list[Entry]], Iterable[Entry]]) -> None:
        """Replace the entries, atomically, with what `change` makes of the current ones."""
        with database.exclusively("record"):
            before = self.read()
            after = set(map(msgspec.json.encode, change(before)))
            if sorted(after) != list(map(msgspec.json.encode, before)):
                try:
                    write_atomically(self.path, b"".join(line + b"\n" for line in sorted(after)))
                except OSError as error:
                    raise DogError(f"Cannot write {self.path.name}: {error.strerror}.") from None

    def add(
        self, database: Database, entries: list[Entry], in_use: Container[tuple[str, str]] = ()
    ) -> None:
        """Record verdicts in place of those that they outdate.

        A goal's older verdict stays if another goal has it `in_use`, as after a part has moved.
        Only a person's entry replaces a person's, and only for the same object and judgment.
        """
        answers = {(entry.kind, entry.subject): entry.answer for entry in entries}
        recorded = {entry.goal for entry in entries if entry.kind != "person"}

        def stays(old: Entry) -> bool:
            if (old.kind, old.subject) in answers:
                return old.goal not in recorded and old.answer == answers[old.kind, old.subject]
            outdated = old.goal in recorded and old.subject not in in_use
            return old.kind not in ("model", "script") or not outdated

        self.update(database, lambda old: [*filter(stays, old), *entries])
