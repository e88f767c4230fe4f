"""Which verdicts, copies and lock entries the graphs still have a use for."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache

from pytest_dog.capture.quotes import squeeze
from pytest_dog.capture.snapshot import Snapshot
from pytest_dog.config.project import Project
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import decode
from pytest_dog.core.verdict import Anchor, Verdict
from pytest_dog.formats import is_converted
from pytest_dog.graph.model import Graph, written_id
from pytest_dog.planning.applicability import Applicability
from pytest_dog.planning.lock_keys import standard_of_goal
from pytest_dog.planning.setup import Setup
from pytest_dog.planning.tasks import VerifierTask, plan
from pytest_dog.store.database import Database
from pytest_dog.store.lock import (
    CONTEXT,
    STARTED,
    Entry,
    LockFile,
    Scope,
    line_of,
    scopes_served,
    still_started,
)


class LockUse:
    """What one graph asks of its lock file."""

    def __init__(self, graph: Graph, tasks: Mapping[str, VerifierTask], project: Project) -> None:
        self.lock = LockFile(project.path_of(graph.path))
        self._project = project
        self._path = graph.path
        self._goals = graph.goals
        self._tasks = tasks
        self._text = cache(self._read)
        self._applicability = Applicability(graph, tasks, project)
        #: Goals that cannot be captured just now, so that nobody can tell what applies to them.
        self._unknown = {
            id
            for id, task in tasks.items()
            if task.question is None or task.question.object.kind == "missing"
        }
        self._lacks_copies = any(graph.goals[id].each for id in self._unknown)

    def outdated(self) -> list[Entry]:
        if self.lock.namesake() or self._project.checkout:
            return []  # They may be for that graph, or for the project's own files.
        entries = self.lock.read()
        covered = {(each.goal, each.object) for each in entries if each.accepted}
        kept = [entry for entry in entries if self._stays(entry, covered)]
        contexts = {CONTEXT + entry.accepted.context for entry in kept if entry.accepted}
        lines = set(map(line_of, kept))
        return [e for e in entries if line_of(e) not in lines and e.judgment not in contexts]

    def drop(self, entries: Iterable[Entry], database: Database) -> None:
        def without(old: list[Entry]) -> list[Entry]:
            return still_started(old, [entry for entry in old if line_of(entry) not in gone])

        if gone := set(map(line_of, entries)):
            self.lock.update(database, without)

    def _stays(self, entry: Entry, covered: set[tuple[str, str]]) -> bool:
        if entry.judgment == STARTED or self._cannot_be_told(entry):
            return True
        if entry.kind == "waiver" and not os.path.lexists(self._project.path_of(entry.object)):
            return any(self._may_quote(id, entry) for id in self._applicability.may_follow(entry))
        if entry.accepted and entry.accepted.parts:
            # A file that is gone may have been renamed to one that has no entry of its own.
            heirs = self._applicability.may_follow(entry)
            if any(self._has_standard(id, entry) and self._lacks(id, covered) for id in heirs):
                return True
        return bool(self._applicability.goals_of(entry))

    def _cannot_be_told(self, entry: Entry) -> bool:
        """Whether its goal's files cannot be captured just now."""
        is_for_a_file = bool(entry.accepted and entry.accepted.parts)
        is_lost_copy = written_id(entry.goal) != entry.goal and entry.goal not in self._goals
        return entry.goal in self._unknown or (
            self._lacks_copies and (is_for_a_file or is_lost_copy)
        )

    def _has_standard(self, id: str, entry: Entry) -> bool:
        return standard_of_goal(self._goals[id]) == entry.judgment

    def _lacks(self, id: str, covered: set[tuple[str, str]]) -> bool:
        """Whether one of the goal's files has no entry."""
        question = self._tasks[id].question if id in self._tasks else None
        paths = (file.path for file in question.object.files) if question else ()
        names = (self._project.own_name(path, self._path) for path in paths)
        return any((written_id(id), name) not in covered for name in names)

    def _may_quote(self, id: str, waiver: Entry) -> bool:
        """Whether one of the goal's files may be the waiver's own under a new name."""
        question = self._tasks[id].question if id in self._tasks else None
        if not (question and waiver.quote and waiver.occurrence and self._has_standard(id, waiver)):
            return False
        quote = squeeze(waiver.quote)
        paths = question.object.paths()
        return any(is_converted(path) or quote in self._text(path) for path in paths)

    def _read(self, path: str) -> str:
        with suppress(DogError, OSError):
            return squeeze(decode(self._project.path_of(path).read_bytes(), path))
        return ""


class Relevance:
    """All that these graphs would look up if they were run now."""

    def __init__(self, graphs: Iterable[Graph], setup: Setup) -> None:
        self._scopes: set[Scope] = set()
        self.blobs: set[str] = set()
        self.locks: list[LockUse] = []
        capturer = setup.capturer()
        for graph in graphs:
            tasks = plan(graph, graph.goals.values(), capturer, setup.judges)
            self.locks.append(LockUse(graph, tasks, setup.project))
            self._add_questions(tasks.values())
            accepted = (entry.accepted for entry in self.locks[-1].lock.read() if entry.accepted)
            self.blobs.update(id for each in accepted for id in each.files.values())

    def _add_questions(self, tasks: Iterable[VerifierTask]) -> None:
        # Copies share their context's files, which are gone through only once.
        shown: dict[int, Snapshot] = {}
        for task in tasks:
            self._scopes.update(task.scopes())
            for question in task.questions():
                shown |= {id(s.files): s for s in (question.object, question.context) if s}
        self.blobs.update(blob for snapshot in shown.values() for blob in snapshot.blobs())

    def wants(self, anchor: Anchor, verdict: Verdict) -> bool:
        """Whether it is on a question of today's, whoever would judge that."""
        return not self._scopes.isdisjoint(scopes_served(anchor, verdict))
