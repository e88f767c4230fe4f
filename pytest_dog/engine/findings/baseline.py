"""A lock file's baseline, and each covered file as that accepted it."""

from collections import ChainMap, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property

from pytest_dog.capture.capturer import Reader
from pytest_dog.capture.snapshot import File
from pytest_dog.changes.accepted import AcceptedFiles
from pytest_dog.changes.passages import Text
from pytest_dog.core.digests import digest_of
from pytest_dog.core.errors import DogError
from pytest_dog.engine.findings.lineage import Descent, Lineage
from pytest_dog.engine.findings.renames import former_name
from pytest_dog.engine.findings.texts import Texts, kind_of, parts_in, reader_of
from pytest_dog.graph.model import Graph, written_id
from pytest_dog.planning.lock_keys import short, standard_of_goal
from pytest_dog.planning.tasks import VerifierTask
from pytest_dog.store.lock import Accepted, AcceptedPart, Entry
from pytest_dog.verifiers.question import Question


class CoveredFile:
    """A file's present parts, beside those that `entry` accepted.

    The accepted text is fetched only if a part has changed. That raises DogError if it is lost.
    """

    def __init__(
        self, entry: Entry, parts: Sequence[File], reader: Reader, texts: Texts, git: AcceptedFiles
    ) -> None:
        assert entry.accepted is not None
        self.entry = entry
        self.accepted: Accepted = entry.accepted
        self.has_findings = any(part.findings for part in self.accepted.parts)
        self._parts = parts
        self._reader = reader
        self._texts = texts
        self._git = git
        self._left = _by_digest(self.accepted.parts)
        #: By their places, the parts that are just as they were accepted. A copy of one is not.
        self.unchanged = _take_records(parts, self._left)
        edited = (index for index in range(len(parts)) if index not in self.unchanged)
        self._edited = {index: place for place, index in enumerate(edited)}

    def descent(self, index: int) -> Descent:
        if record := self.unchanged.get(index):
            text = self._texts.of_file(self._parts[index])
            return Descent(Lineage(self._texts.edit(text, text), {0: record.findings}), 0)
        return Descent(self._lineage, self._edited[index])

    def record(self, index: int) -> AcceptedPart | None:
        """Of the accepted part that this one comes from."""
        if self.accepted.kind == "file":
            return self.accepted.parts[0]
        if index in self.unchanged:
            return self.unchanged[index]
        ancestor = self.descent(index).ancestor
        return self._replaced[ancestor.part][1] if ancestor else None

    @cached_property
    def old_text(self) -> Text:
        """Of the accepted parts that are no longer there as they were."""
        return self._texts.joined([part for part, _ in self._replaced])

    @cached_property
    def _lineage(self) -> Lineage:
        edited = self._texts.joined([self._parts[index] for index in self._edited])
        findings = {place: record.findings for place, (_, record) in enumerate(self._replaced)}
        return Lineage(self._texts.edit(self.old_text, edited), findings)

    @property
    def _replaced(self) -> list[tuple[File, AcceptedPart]]:
        if isinstance(self._fetched, DogError):
            raise self._fetched.with_traceback(None)
        return self._fetched

    @cached_property
    def _fetched(self) -> list[tuple[File, AcceptedPart]] | DogError:
        """An error is kept too, so that git is not asked again for each section."""
        if not any(self._left.values()):
            return []
        try:
            with self._git.as_they_were(self.accepted.files) as capturer:
                parts = parts_in(capturer, self.entry.object, self.accepted.kind, self._reader)
        except DogError as error:
            return error
        records = _take_records(parts, self._left)
        if any(self._left.values()):
            return DogError(f"{self.entry.object} cannot be read as the baseline accepted it.")
        return [(parts[index], record) for index, record in records.items()]


def _by_digest(records: Sequence[AcceptedPart]) -> dict[str, list[AcceptedPart]]:
    found = defaultdict(list)
    for record in reversed(records):
        found[record.digest].append(record)
    return found


def _take_records(
    parts: Sequence[File], left: dict[str, list[AcceptedPart]]
) -> dict[int, AcceptedPart]:
    """By the parts' places, the records that have their digests. Each is taken only once."""
    digests = (short(part.content) for part in parts)
    return {index: left[each].pop() for index, each in enumerate(digests) if left[each]}


class Baseline:
    """Finds the entry that covers each file of a goal, also after a rename of either."""

    def __init__(
        self,
        entries: Sequence[Entry],
        graph: Graph,
        written: Container[str],
        texts: Texts,
        git: AcceptedFiles,
    ) -> None:
        """`written` has the ids of all the goals in the graph's file."""
        self._graph = graph
        self._written = written
        self.texts = texts
        self._git = git
        self._covered: dict[tuple[str, str], CoveredFile | None] = {}
        self._by_goal: dict[str, dict[str, Entry]] = {}
        self._renames: dict[str, dict[str, Entry]] = {}
        #: By standard, then by goal, then by file. The newest supersedes what a merge brings back.
        self._entries: dict[str, dict[str, dict[str, Entry]]] = defaultdict(dict)
        for entry in sorted(entries, key=lambda entry: entry.answer.at):
            if entry.accepted and entry.accepted.parts:
                self._entries[entry.judgment].setdefault(entry.goal, {})[entry.object] = entry

    def may_cover(self, id: str) -> bool:
        return bool(self._entries and self._of_goal(id)) and id not in self.negated

    @cached_property
    def negated(self) -> set[str]:
        """The goals beneath a `not`. They are meant to fail, so no baseline covers them."""
        return self._graph.negated()

    def covering(self, id: str, question: Question, file: File) -> tuple[CoveredFile, int] | None:
        """The file that `file` is a part of, and its place there."""
        part = self.texts.part(question, file)
        if (key := (written_id(id), file.path)) not in self._covered:
            entry = self._of_goal(id).get(self.texts.own_name(file.path))
            entry = entry or self._renamed(id, question).get(file.path)
            self._covered[key] = None
            if entry and _is_of_kind(entry, question):
                self._covered[key] = self._beside(entry, part.text.parts, question)
        return (covered, part.index) if (covered := self._covered[key]) else None

    def lost_files(self, id: str, question: Question, kept: Container[str]) -> list[CoveredFile]:
        """The accepted files of a folder, except those that are named in `kept`."""
        lost = (entry for name, entry in self._of_goal(id).items() if name not in kept)
        return [self._beside(entry, (), question) for entry in lost if _is_of_kind(entry, question)]

    def of_composite(self, id: str, tasks: Mapping[str, VerifierTask]) -> Entry | None:
        """A `not` that fails has no findings, so it is known only while its files are the same."""
        entry = self._of_goal(id).get(id)
        parts = entry.accepted.parts if entry and entry.accepted else ()
        is_same = any(part.digest == digest_beneath(id, self._graph, tasks) for part in parts)
        return entry if is_same else None

    def _of_goal(self, id: str) -> dict[str, Entry]:
        """By their files, its own entries, or else those of a like goal that the graph has lost."""
        if (goal := written_id(id)) not in self._by_goal:
            alike = self._entries.get(standard_of_goal(self._graph.goals[id]), {})
            lost = (entries for other, entries in alike.items() if other not in self._written)
            self._by_goal[goal] = alike.get(goal) or dict(ChainMap(*lost))
        return self._by_goal[goal]

    def _beside(self, entry: Entry, parts: Sequence[File], question: Question) -> CoveredFile:
        return CoveredFile(entry, parts, reader_of(question), self.texts, self._git)

    def _renamed(self, id: str, question: Question) -> dict[str, Entry]:
        """By their new paths, the entries of files that are gone. Each goes to one file only."""
        if (goal := written_id(id)) not in self._renames:
            own = self._of_goal(id).items()
            gone = {n: e for n, e in own if _is_of_kind(e, question) and self.texts.is_gone(n)}
            new = self._uncovered(id, question) if gone else {}
            same = _with_same_text(gone, new)
            self._renames[goal] = same | self._with_like_text(gone, new, question)
        return self._renames[goal]

    def _uncovered(self, id: str, question: Question) -> dict[str, Text]:
        own, files = self._of_goal(id), self.texts.files_of_goal(id, question)
        return {path: text for path, text in files.items() if self.texts.own_name(path) not in own}

    def _with_like_text(
        self, gone: dict[str, Entry], new: dict[str, Text], question: Question
    ) -> dict[str, Entry]:
        @cache
        def accepted_text(name: str) -> Text | None:
            with suppress(DogError):
                return self._beside(gone[name], (), question).old_text
            return None

        found = {}
        for path, text in new.items():
            if name := former_name(path, text, gone, accepted_text):
                found[path] = gone.pop(name)
        return found


def _is_of_kind(entry: Entry, question: Question) -> bool:
    return entry.accepted is not None and entry.accepted.kind == kind_of(question)


def _with_same_text(gone: dict[str, Entry], new: dict[str, Text]) -> dict[str, Entry]:
    """What it pairs is taken out of both."""

    def key(digests: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(digests))

    names = defaultdict(list)
    for name, entry in gone.items():
        assert entry.accepted is not None
        names[key(part.digest for part in entry.accepted.parts)].append(name)
    found = {}
    for path in list(new):
        if same := names[key(short(part.content) for part in new[path].parts)]:
            found[path] = gone.pop(same.pop())
            del new[path]
    return found


def digest_beneath(id: str, graph: Graph, tasks: Mapping[str, VerifierTask]) -> str:
    """Of all that the goals under a composite are asked."""
    questions = (tasks[each].question for each in sorted(graph.beneath([id])) if each in tasks)
    asked = [each and (each.anchor.object, each.anchor.judgment) for each in questions]
    return short(digest_of(asked))
