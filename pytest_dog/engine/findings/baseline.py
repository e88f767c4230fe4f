"""A lock file's baseline, and each covered file as that accepted it."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from pytest_dog.capture.capturer import Reader
from pytest_dog.capture.snapshot import File, Snapshot
from pytest_dog.changes.accepted import AcceptedFiles
from pytest_dog.changes.passages import Edit
from pytest_dog.core.errors import DogError
from pytest_dog.engine.findings.blame import FileChange, context_name
from pytest_dog.engine.findings.texts import Texts, files_by_path, parts_in, reader_of
from pytest_dog.graph.model import Graph, written_id
from pytest_dog.planning.lock_keys import standard_of_goal
from pytest_dog.planning.tasks import Task
from pytest_dog.store.lock import CONTEXT, Accepted, AcceptedPart, Entry
from pytest_dog.verifiers.question import Question

_DIGEST_LENGTH = 16


def short(digest: str) -> str:
    return digest[-_DIGEST_LENGTH:]


def kind_of(question: Question) -> str:
    """Whether its files are accepted whole, or by section or page."""
    return question.object.kind if question.object.kind in ("section", "page") else "file"


class CoveredFile:
    """A file's present parts, beside those that `entry` accepted.

    The accepted text is fetched only if a part has changed.
    """

    def __init__(
        self,
        entry: Entry,
        parts: tuple[File, ...],
        reader: Reader,
        texts: Texts,
        files: AcceptedFiles,
    ) -> None:
        assert entry.accepted is not None
        self.entry = entry
        self.accepted: Accepted = entry.accepted
        self.parts = parts
        self._reader = reader
        self._texts = texts
        self._files = files
        #: By their places, the parts that are just as they were accepted. A copy of one is not.
        self.unchanged: dict[int, AcceptedPart] = {}
        left = defaultdict(list)
        for record in reversed(self.accepted.parts):
            left[record.digest].append(record)
        for index, part in enumerate(parts):
            if left[short(part.content)]:
                self.unchanged[index] = left[short(part.content)].pop()
        self._edited = tuple(part for n, part in enumerate(parts) if n not in self.unchanged)
        self._left = left

    def versions(self, index: int) -> tuple[Edit, int, list[AcceptedPart]]:
        """An edit that ends in this part, its place there, and the record of each earlier part.

        Raises DogError if the accepted text cannot be had.
        """
        part = self.parts[index]
        if index in self.unchanged:
            return self._texts.edit((part,), (part,)), 0, [self.unchanged[index]]
        old = self.earlier
        edit = self._texts.edit(tuple(part for part, _ in old), self._edited)
        return edit, self._edited.index(part), [record for _, record in old]

    @cached_property
    def earlier(self) -> list[tuple[File, AcceptedPart]]:
        """The accepted parts that are no longer there as they were."""
        left = {digest: list(records) for digest, records in self._left.items() if records}
        if not left:
            return []
        with self._files.as_they_were(self.accepted.files) as capturer:
            parts = parts_in(capturer, self.entry.object, self.accepted.kind, self._reader)
        found = [(p, left[short(p.content)].pop()) for p in parts if left.get(short(p.content))]
        if any(left.values()):
            raise DogError(f"{self.entry.object} cannot be read as the baseline accepted it.")
        return found


class Baseline:
    """Finds the entry that covers each file of a goal, also after a rename of either."""

    def __init__(
        self,
        entries: Sequence[Entry],
        graph: Graph,
        written: Container[str],
        tasks: Mapping[str, Task],
        texts: Texts,
        files: AcceptedFiles,
    ) -> None:
        """`written` has the ids of all the goals in the graph's file."""
        self._graph = graph
        self._written = written
        self._tasks = tasks
        self._texts = texts
        self._files = files
        self._covered: dict[tuple[str, str], CoveredFile | None] = {}
        self._renames: dict[str, dict[str, Entry]] = {}
        self._contexts: dict[str, Accepted] = {}
        self._changed_contexts: dict[tuple[str, str], list[FileChange]] = {}
        #: By standard and file, then by goal. The newest supersedes what a merge brings back.
        self._entries: dict[tuple[str, str], dict[str, Entry]] = defaultdict(dict)
        for entry in sorted((e for e in entries if e.accepted), key=lambda e: e.answer.at):
            assert entry.accepted is not None
            if entry.judgment.startswith(CONTEXT):
                self._contexts[entry.judgment.removeprefix(CONTEXT)] = entry.accepted
            else:
                self._entries[entry.judgment, entry.object][entry.goal] = entry

    def __bool__(self) -> bool:
        return bool(self._entries)

    def entry(self, id: str, name: str) -> Entry | None:
        """The one under this very name: a file's, or a goal's own if it has no verifier."""
        by_goal = self._entries.get((standard_of_goal(self._graph.goals[id]), name), {})
        renamed = (entry for goal, entry in by_goal.items() if goal not in self._written)
        return by_goal.get(written_id(id)) or next(renamed, None)

    def covering(self, id: str, question: Question, file: File) -> tuple[CoveredFile, int] | None:
        """The file that `file` is a part of, and its place there."""
        parts, index = self._texts.siblings(question, file)
        if (key := (written_id(id), file.path)) not in self._covered:
            entry = self.entry(id, self._texts.own_name(file.path))
            entry = entry or self._renamed(id).get(file.path)
            fits = entry and entry.accepted and entry.accepted.kind == kind_of(question)
            self._covered[key] = self._beside(entry, parts, question) if entry and fits else None
        return (covered, index) if (covered := self._covered[key]) else None

    def lost_files(self, id: str, question: Question) -> list[CoveredFile]:
        """The accepted files that a folder no longer has."""
        if question.object.kind != "folder":
            return []
        kept = (self.covering(id, question, file) for file in question.object.files)
        names = {each[0].entry.object for each in kept if each}
        lost = (entry for entry in self._of_goal(id) if entry.object not in names)
        return [self._beside(entry, (), question) for entry in lost]

    def context_changes(self, digest: str, context: Snapshot | None) -> list[FileChange]:
        """From the accepted context with this digest. Raises DogError if that cannot be had."""
        key = digest, context.digest if context else ""
        if key not in self._changed_contexts:
            if digest and digest not in self._contexts:
                raise DogError("The lock file has lost the entry for the accepted context.")
            whole = context and replace(context, left_out="")
            accepted = self._contexts.get(digest, Accepted())
            self._changed_contexts[key] = list(
                self._changes(accepted, files_by_path(whole, self._texts))
            )
        own = context.left_out if context else ""
        return [
            each for each in self._changed_contexts[key] if not each.new or each.new.path != own
        ]

    def _changes(self, accepted: Accepted, now: dict[str, File]) -> Iterator[FileChange]:
        digests = {name: short(file.content) for name, file in now.items()}
        names = sorted({name for name, _ in digests.items() ^ accepted.digests.items()})
        included = (self._texts.own_name(s) for n in names if n in now for s in now[n].sources)
        needed = {*names, *included, *(accepted.files.keys() - accepted.digests.keys())}
        ids = {name: id for name, id in accepted.files.items() if name in needed}
        with self._files.as_they_were(ids) as capturer:
            for name in names:
                old = (
                    parts_in(capturer, name, "file", "model")[0]
                    if name in accepted.digests
                    else None
                )
                new = now.get(name)
                yield FileChange(context_name(new) if new else f"context:{name}", old, new)

    def _beside(self, entry: Entry, parts: tuple[File, ...], question: Question) -> CoveredFile:
        return CoveredFile(entry, parts, reader_of(question), self._texts, self._files)

    def _of_goal(self, id: str) -> list[Entry]:
        return self._by_goal.get((written_id(id), standard_of_goal(self._graph.goals[id])), [])

    def _renamed(self, id: str) -> dict[str, Entry]:
        """By their new paths, the entries of files that are gone. Each goes to one file only."""
        goal = written_id(id)
        if goal not in self._renames:
            gone = [entry for entry in self._of_goal(id) if self._texts.is_gone(entry.object)]
            found = self._renames[goal] = {}
            newcomers = self._newcomers(goal) if gone else {}
            for match in (self._with_same_text, self._with_like_text):
                for path, (question, parts) in newcomers.items():
                    if path not in found and (entry := match(gone, question, parts)):
                        gone.remove(entry)
                        found[path] = entry
        return self._renames[goal]

    def _newcomers(self, goal: str) -> dict[str, tuple[Question, tuple[File, ...]]]:
        return {
            file.path: (task.question, self._texts.siblings(task.question, file)[0])
            for id, task in self._tasks.items()
            if task.question and written_id(id) == goal
            for file in task.question.object.files
            if not self.entry(id, self._texts.own_name(file.path))
        }

    def _with_same_text(
        self, gone: list[Entry], _: Question, parts: tuple[File, ...]
    ) -> Entry | None:
        digests = Counter(short(part.content) for part in parts)
        return next(
            (
                e
                for e in gone
                if e.accepted and Counter(p.digest for p in e.accepted.parts) == digests
            ),
            None,
        )

    def _with_like_text(
        self, gone: list[Entry], question: Question, parts: tuple[File, ...]
    ) -> Entry | None:
        def texts() -> Iterator[tuple[Entry, tuple[File, ...]]]:
            for entry in gone:
                with suppress(DogError):
                    yield (
                        entry,
                        tuple(part for part, _ in self._beside(entry, (), question).earlier),
                    )

        return self._texts.renamed(parts, texts())

    @cached_property
    def _by_goal(self) -> dict[tuple[str, str], list[Entry]]:
        found = defaultdict(list)
        for (standard, _), by_goal in self._entries.items():
            for goal, entry in by_goal.items():
                found[goal, standard].append(entry)
        return found
