"""Which verdicts, copies and lock entries the graphs still have a use for."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from pytest_dog.engine.allowances import standard_of_goal
from pytest_dog.engine.plan import plan
from pytest_dog.engine.setup import Setup
from pytest_dog.graph.model import Graph
from pytest_dog.objects.listing import is_own_name
from pytest_dog.objects.snapshot import shown_files
from pytest_dog.project import Project
from pytest_dog.store.lock import Entry, LockFile, lock_path
from pytest_dog.upkeep.baseline import is_start


class LockUse:
    """What the graphs that share one lock file ask."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.graphs: set[Path] = set()
        self.goals: set[str] = set()
        self.subjects: set[tuple[str, str]] = set()
        self.standards: set[str] = set()
        #: Goals that cannot be captured just now, so that nobody can tell what applies to them.
        self.unknown: set[str] = set()
        self.lacks_copies = False

    def outdated(self) -> list[Entry]:
        lock = LockFile(next(iter(self.graphs)))
        others = (path for path in lock.path.parent.iterdir() if path not in self.graphs)
        if any(is_own_name(path.name) and lock_path(path) == lock.path for path in others):
            return []  # They may be for a graph that was not collected.
        return [entry for entry in lock.read() if not self._applies(entry)]

    def _applies(self, entry: Entry) -> bool:
        exists = entry.goal in self.goals
        if entry.goal in self.unknown or (self.lacks_copies and not exists and "[" in entry.goal):
            return True
        if entry.kind == "waiver":
            return entry.judgment in self.standards and self._project.path_of(entry.object).exists()
        if entry.kind == "baseline":
            return exists or is_start(entry)
        return entry.subject in self.subjects


class Relevance:
    def __init__(self, graphs: Iterable[Graph], setup: Setup) -> None:
        #: The object and judgment of every question, whoever would judge it.
        self.subjects: set[tuple[str, str]] = set()
        self.blobs: set[str] = set()
        self.locks: dict[Path, LockUse] = defaultdict(lambda: LockUse(setup.project))
        capturer = setup.capturer()
        for graph in graphs:
            path = setup.project.path_of(graph.path)
            use = self.locks[lock_path(path)]
            use.graphs.add(path)
            use.goals.update(graph.goals)
            use.standards.update(map(standard_of_goal, graph.goals.values()))
            for id, task in plan(graph, graph.goals.values(), capturer, setup.judges).items():
                if task.question is None or task.question.object.kind == "missing":
                    use.unknown.add(id)
                    use.lacks_copies |= graph.goals[id].each is not None
                if task.question is None:
                    continue
                for question in (task.question, *(each.question for each in task.controls)):
                    use.subjects.add((question.anchor.object, question.anchor.judgment))
                    files = shown_files(question.object, question.context)
                    self.blobs.update(file.blob for _, file in files)
            self.subjects |= use.subjects
