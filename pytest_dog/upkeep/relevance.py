"""Which verdicts, copies and lock entries the graphs still have a use for."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from pytest_dog.engine.applicability import Applicability
from pytest_dog.engine.plan import Task, plan
from pytest_dog.engine.setup import Setup
from pytest_dog.graph.model import Graph
from pytest_dog.objects.listing import is_own_name
from pytest_dog.objects.snapshot import shown_files
from pytest_dog.project import Project
from pytest_dog.store.database import Database
from pytest_dog.store.lock import Entry, LockFile, Scope, lock_path, verdict_scope
from pytest_dog.upkeep.baseline import is_start


class LockUse:
    """What the graphs that share one lock file ask."""

    def __init__(self, lock: LockFile, project: Project) -> None:
        self._lock = lock
        self._project = project
        self._graphs: dict[Path, Applicability] = {}
        #: Goals that cannot be captured just now, so that nobody can tell what applies to them.
        self._unknown: set[str] = set()
        self._goals: set[str] = set()
        self._lacks_copies = False

    def add(self, graph: Graph, tasks: Mapping[str, Task]) -> None:
        self._graphs[self._project.path_of(graph.path)] = Applicability(graph, tasks, self._project)
        self._goals.update(graph.goals)
        for id, task in tasks.items():
            if task.question is None or task.question.object.kind == "missing":
                self._unknown.add(id)
                self._lacks_copies |= graph.goals[id].each is not None

    def outdated(self) -> list[Entry]:
        lock = self._lock.path
        others = (path for path in lock.parent.iterdir() if path not in self._graphs)
        if any(is_own_name(path.name) and lock_path(path) == lock for path in others):
            return []  # They may be for a graph that was not collected.
        return [entry for entry in self._lock.read() if not self._stays(entry)]

    def drop(self, entries: Iterable[Entry], database: Database) -> None:
        if gone := {(entry.goal, entry.scope) for entry in entries}:
            self._lock.update(
                database, lambda old: (each for each in old if (each.goal, each.scope) not in gone)
            )

    def _stays(self, entry: Entry) -> bool:
        is_lost_copy = self._lacks_copies and entry.goal not in self._goals and "[" in entry.goal
        if is_lost_copy or entry.goal in self._unknown or is_start(entry):
            return True
        if entry.kind == "waiver" and not self._project.path_of(entry.object).exists():
            return False
        return any(graph.goals_of(entry) for graph in self._graphs.values())


class Relevance:
    def __init__(self, graphs: Iterable[Graph], setup: Setup) -> None:
        #: Of every question, whoever would judge it.
        self.scopes: set[Scope] = set()
        self.blobs: set[str] = set()
        self.locks: dict[Path, LockUse] = {}
        capturer = setup.capturer()
        for graph in graphs:
            tasks = plan(graph, graph.goals.values(), capturer, setup.judges)
            lock = LockFile(setup.project.path_of(graph.path))
            self.locks.setdefault(lock.path, LockUse(lock, setup.project)).add(graph, tasks)
            for task in tasks.values():
                controls = (each.question for each in task.controls)
                for question in filter(None, (task.question, *controls)):
                    self.scopes.add(verdict_scope(question.anchor))
                    files = shown_files(question.object, question.context)
                    self.blobs.update(file.blob for _, file in files)
