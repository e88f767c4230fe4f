"""Which verdicts, copies and lock entries the graphs still have a use for."""

from collections.abc import Iterable, Mapping

from pytest_dog.capture.snapshot import Snapshot
from pytest_dog.config.project import Project
from pytest_dog.core.verdict import Anchor, Verdict, base_judgment
from pytest_dog.graph.model import Graph, written_id
from pytest_dog.planning.applicability import Applicability
from pytest_dog.planning.setup import Setup
from pytest_dog.planning.tasks import Task, plan
from pytest_dog.store.database import Database
from pytest_dog.store.lock import (
    CONTEXT,
    STARTED,
    Entry,
    LockFile,
    Scope,
    line_of,
    traced_scope,
    verdict_scope,
)


class LockUse:
    """What one graph asks of its lock file."""

    def __init__(self, graph: Graph, tasks: Mapping[str, Task], project: Project) -> None:
        self.lock = LockFile(project.path_of(graph.path))
        self._project = project
        self._goals = graph.goals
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
        covered = {
            id for each in entries if each.accepted for id in self._applicability.goals_of(each)
        }
        kept = [entry for entry in entries if self._stays(entry, covered)]
        contexts = {CONTEXT + entry.accepted.context for entry in kept if entry.accepted}
        lines = set(map(line_of, kept))
        return [e for e in entries if line_of(e) not in lines and e.judgment not in contexts]

    def drop(self, entries: Iterable[Entry], database: Database) -> None:
        if gone := set(map(line_of, entries)):
            self.lock.update(database, lambda old: (e for e in old if line_of(e) not in gone))

    def _stays(self, entry: Entry, covered: set[str]) -> bool:
        if entry.judgment == STARTED:
            return True
        if entry.accepted and entry.accepted.parts:
            # A file that is gone may have been renamed to one that has no entry of its own.
            may_be_renamed = self._applicability.may_follow(entry) - covered - {entry.goal}
            if may_be_renamed or self._lacks_copies:
                return True
        is_copy = written_id(entry.goal) != entry.goal
        is_lost_copy = self._lacks_copies and is_copy and entry.goal not in self._goals
        if is_lost_copy or entry.goal in self._unknown:
            return True
        if entry.kind == "waiver" and not self._project.path_of(entry.object).exists():
            return False
        return bool(self._applicability.goals_of(entry))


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
            shown: dict[int, Snapshot] = {}
            for task in tasks.values():
                controls = (each.question for each in task.controls)
                for question in filter(None, (task.question, *controls)):
                    self._scopes.add(verdict_scope(question.anchor))
                    self._scopes.add(traced_scope(question.object.digest, question.anchor.judgment))
                    shown |= {id(s.files): s for s in (question.object, question.context) if s}
            self.blobs.update(blob for snapshot in shown.values() for blob in snapshot.blobs())
            accepted = (entry.accepted for entry in self.locks[-1].lock.read() if entry.accepted)
            self.blobs.update(id for each in accepted for id in each.files.values())

    def wants(self, anchor: Anchor, verdict: Verdict) -> bool:
        """Whether it is on a question of today's, whoever would judge that."""
        objects = (anchor.object, *([verdict.trace.object] if verdict.trace else []))
        judgment = base_judgment(anchor.judgment)
        return any(traced_scope(each, judgment) in self._scopes for each in objects)
