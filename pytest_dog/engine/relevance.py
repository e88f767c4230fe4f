"""Which verdicts, copies and lock entries the graphs still have a use for."""

from collections.abc import Iterable, Mapping

from pytest_dog.capture.snapshot import shown_files
from pytest_dog.config.project import Project
from pytest_dog.engine.baseline import is_start
from pytest_dog.graph.model import Graph, written_id
from pytest_dog.planning.applicability import Applicability
from pytest_dog.planning.setup import Setup
from pytest_dog.planning.tasks import Task, plan
from pytest_dog.store.database import Database
from pytest_dog.store.lock import Entry, LockFile, Scope, verdict_scope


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
        return [entry for entry in self.lock.read() if not self._stays(entry)]

    def drop(self, entries: Iterable[Entry], database: Database) -> None:
        if gone := {(entry.goal, entry.scope) for entry in entries}:
            self.lock.update(
                database, lambda old: (each for each in old if (each.goal, each.scope) not in gone)
            )

    def _stays(self, entry: Entry) -> bool:
        is_copy = written_id(entry.goal) != entry.goal
        is_lost_copy = self._lacks_copies and is_copy and entry.goal not in self._goals
        if is_lost_copy or entry.goal in self._unknown or is_start(entry):
            return True
        if entry.kind == "waiver" and not self._project.path_of(entry.object).exists():
            return False
        return bool(self._applicability.goals_of(entry))


class Relevance:
    """All that these graphs would look up if they were run now."""

    def __init__(self, graphs: Iterable[Graph], setup: Setup) -> None:
        #: Of every question, whoever would judge it.
        self.scopes: set[Scope] = set()
        self.blobs: set[str] = set()
        self.locks: list[LockUse] = []
        capturer = setup.capturer()
        for graph in graphs:
            tasks = plan(graph, graph.goals.values(), capturer, setup.judges)
            self.locks.append(LockUse(graph, tasks, setup.project))
            for task in tasks.values():
                controls = (each.question for each in task.controls)
                for question in filter(None, (task.question, *controls)):
                    self.scopes.add(verdict_scope(question.anchor))
                    files = shown_files(question.object, question.context)
                    self.blobs.update(file.blob for _, file in files)
