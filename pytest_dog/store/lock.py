"""The lock file: verdicts that travel with the repository, one JSON line an entry."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pytest_dog import ALL_SUFFIXES
from pytest_dog.core.errors import DogError
from pytest_dog.core.files import write_atomically
from pytest_dog.core.text import decode
from pytest_dog.core.verdict import Anchor, Evidence, Finding, Verdict, base_judgment
from pytest_dog.store.database import Database

FORMAT_VERSION = 2

#: What the judgment of a context's own baseline entry starts with, before the context's digest.
CONTEXT = "context "
#: The judgment of an entry that only says that a baseline was started.
STARTED = "started"

#: What an entry is for. It applies wherever an equal scope is looked up.
Scope = tuple[str, str, str]


class AcceptedPart(Struct, frozen=True, omit_defaults=True):
    """A file, section or page as a baseline accepted it."""

    goal: str
    digest: str
    #: Placed as in a verdict. Those about a whole folder are with its first file.
    findings: tuple[Finding, ...] = ()
    #: How far it was past the limit of `word-count`. It is negative for too few words.
    excess: int | None = None
    #: The digest of each picture that a judge could view.
    pictures: dict[str, str] = {}


class Accepted(Struct, frozen=True, omit_defaults=True):
    """One file as a baseline accepted it, or else the files of one context."""

    #: The git id of each project file that went into it.
    files: dict[str, str] = {}
    kind: str = "file"
    parts: tuple[AcceptedPart, ...] = ()
    #: The digest of its context, whose files are in an entry of their own.
    context: str = ""
    #: The context's files that its judge looked things up in.
    looked_up: tuple[str, ...] = ()
    #: The digest of the code and arguments of its script.
    script: str = ""
    #: In the entry of a context, the start of each file's digest.
    digests: dict[str, str] = {}


class Occurrence(Struct, frozen=True):
    """Which occurrence of its quote a waiver is for: the one between these words."""

    before: str
    after: str
    #: How many the file had.
    of: int


class Entry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One line of a lock file."""

    goal: str
    #: A `baseline` entry accepts a file's faults, and a `waiver` dismisses one finding.
    kind: Literal["model", "script", "person", "baseline", "waiver"]
    object: str
    judgment: str
    judge: str = ""
    answer: Verdict
    #: None in a baseline entry of format 1, which therefore excuses nothing.
    accepted: Accepted | None = None
    #: None in a waiver of format 1, and in one of a quote from outside the object.
    occurrence: Occurrence | None = None
    # Every line has the version, since a union merge mixes the lines of different files.
    format: int

    @property
    def quote(self) -> str:
        """What a waiver dismisses."""
        return next((each.quote or "" for each in self.answer.evidence.findings), "")

    @property
    def scope(self) -> Scope:
        if self.kind == "baseline":
            return baseline_scope(self.object if self.accepted else self.goal, self.judgment)
        if self.kind == "waiver":
            return waiver_scope(self.object, self.judgment)
        return verdict_scope(self)


def verdict_scope(about: Anchor | Entry) -> Scope:
    """A verdict is for an object and a judgment, under any goal's name."""
    return "verdict", about.object, about.judgment


def traced_scope(object: str, judgment: str) -> Scope:
    """A verdict with a trace may also hold for its object in another context."""
    return "verdict", object, judgment


def scopes_served(about: Anchor | Entry, verdict: Verdict) -> list[Scope]:
    """Those of the goals that a verdict, or a blame judgment, may be of use to."""
    objects = (about.object, *([verdict.trace.object] if verdict.trace else ()))
    return [traced_scope(each, base_judgment(about.judgment)) for each in objects]


def baseline_scope(name: str, standard: str) -> Scope:
    """`name` is a file's, or else a goal's."""
    return "baseline", name, standard


def waiver_scope(file: str, standard: str) -> Scope:
    return "waiver", file, standard


class _Versioned(Struct):
    """What every format of a line has."""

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


def line_of(entry: Entry) -> bytes:
    """Entries from before findings had fixes keep their bytes, or they would conflict in merges."""
    return msgspec.json.encode(entry).replace(b',"fix":null', b"")


def lock_path(graph: Path) -> Path:
    return graph.with_name(f"{_stem(graph)}.dog.lock")


def _stem(graph: Path) -> str:
    return re.sub(r"(\.dog|\.graph)?\.(ya?ml|json)$", "", graph.name)


class LockFile:
    """The lock file beside a graph. A missing one is empty."""

    def __init__(self, graph: Path) -> None:
        self.path = lock_path(graph)
        self._graph = graph

    def namesake(self) -> Path | None:
        """Another graph whose lock file would be this one."""
        names = (_stem(self._graph) + suffix for suffix in ALL_SUFFIXES)
        graphs = map(self._graph.with_name, names)
        return next((each for each in graphs if each != self._graph and each.exists()), None)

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
                if msgspec.json.decode(line, type=_Versioned).format > FORMAT_VERSION:
                    raise DogError(
                        f"{self.path.name}:{number} is from a newer pytest-dog. Upgrade this one."
                    )
                entries.append(decode_entry(line))
            except (msgspec.DecodeError, RecursionError) as error:
                raise DogError(
                    f"{self.path.name}:{number} is no lock entry ({error}). Remove the line. After "
                    "a merge, keep both sides; '*.dog.lock merge=union' in .gitattributes does so."
                ) from None
        return entries

    def update(self, database: Database, change: Callable[[list[Entry]], Iterable[Entry]]) -> None:
        """Replace the entries, atomically, with what `change` makes of the current ones."""
        if other := self.namesake():
            names = f"{self._graph.name} and {other.name}"
            raise DogError(f"{names} would share {self.path.name}. Rename one of them.")
        with database.exclusively("record"):
            before = self.read()
            after = dict(sorted({line_of(entry): entry for entry in change(before)}.items()))
            if list(after) != list(map(line_of, before)):
                try:
                    write_atomically(self.path, b"".join(_spaced(after)))
                except OSError as error:
                    raise DogError(f"Cannot write {self.path.name}: {error.strerror}.") from None

    def add_answers(self, database: Database, entries: list[Entry]) -> None:
        """Record verdicts beside any others on the same scope, so that a disagreement shows."""
        new = {(entry.goal, entry.scope, _gist(entry)) for entry in entries}
        self.update(
            database,
            lambda old: [*(e for e in old if (e.goal, e.scope, _gist(e)) not in new), *entries],
        )

    def add(
        self,
        database: Database,
        entries: list[Entry],
        is_outdated: Callable[[Entry], bool] = lambda _: False,
    ) -> None:
        """Record verdicts in place of older ones on the same scope, for the goal or by the judge.

        Only a person's entry replaces a person's.
        """

        def merged(old: list[Entry]) -> list[Entry]:
            new = _not_superseded(entries, old)
            return [*filterfalse(is_outdated, _not_replaced(old, new)), *new]

        self.update(database, merged)


def still_started(before: list[Entry], after: list[Entry]) -> list[Entry]:
    """A baseline that loses its last entry leaves a mark, or the next would accept everything."""
    old = [entry for entry in before if entry.kind == "baseline"]
    if not old or any(entry.kind == "baseline" for entry in after):
        return after
    answer = replace(max(old, key=_time).answer, verdict="pass", evidence=Evidence())
    mark = Entry(
        goal="", kind="baseline", object="", judgment=STARTED, answer=answer, format=FORMAT_VERSION
    )
    return [*after, mark]


def _not_superseded(new: list[Entry], old: list[Entry]) -> list[Entry]:
    times = {key: _time(entry) for entry in sorted(old, key=_time) for key in _rivalry(entry)}
    return [
        entry
        for entry in new
        if entry.kind == "person" or all(times.get(k, "") <= _time(entry) for k in _rivalry(entry))
    ]


def _not_replaced(old: list[Entry], new: list[Entry]) -> Iterator[Entry]:
    answers = {key: entry.answer for entry in new for key in _rivalry(entry)}
    for entry in old:
        if all(answers.get(key, entry.answer) == entry.answer for key in _rivalry(entry)):
            yield entry


def _spaced(entries: dict[bytes, Entry]) -> Iterator[bytes]:
    """Changes to neighbouring lines conflict in git, so a baseline's pages are kept apart."""
    has_baseline, page = any(entry.accepted for entry in entries.values()), None
    for line, entry in entries.items():
        before, page = page, (entry.goal, entry.object if entry.accepted else "")
        if has_baseline and before not in (None, page):
            yield b"\n"
        yield line + b"\n"


def _rivalry(entry: Entry) -> list[tuple[object, ...]]:
    """Entries that share one of these keys cannot both stay."""
    if entry.kind == "person":
        return [(entry.kind, entry.scope)]
    return [
        (entry.kind, entry.scope, "for", entry.goal),
        (entry.kind, entry.scope, "by", entry.answer.by),
    ]


def _gist(entry: Entry) -> object:
    quotes = frozenset(finding.quote for finding in entry.answer.evidence.findings)
    return entry.kind, entry.answer.by, entry.answer.verdict, quotes


def _time(entry: Entry) -> str:
    return entry.answer.at
