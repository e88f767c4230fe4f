"""Which of a graph's goals a lock entry applies to."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from pytest_dog.capture.snapshot import Snapshot
from pytest_dog.config.project import Project
from pytest_dog.graph.model import Goal, Graph, Programmatic, written_id
from pytest_dog.planning.lock_keys import standard_of_goal
from pytest_dog.planning.tasks import VerifierTask
from pytest_dog.store.lock import (
    Entry,
    Scope,
    baseline_scope,
    scopes_served,
    waiver_scope,
)

_ANY_FILE = ""


class Applicability:
    """The scopes under which a run would look entries up, worked out without running it."""

    def __init__(self, graph: Graph, tasks: Mapping[str, VerifierTask], project: Project) -> None:
        self._path = graph.path
        self._project = project
        self._goals: dict[Scope, list[str]] = defaultdict(list)
        self._copies: dict[str, list[str]] = defaultdict(list)
        #: The goals that share a context, under the scope of each of its files.
        self._shared: dict[Scope, list[list[str]]] = defaultdict(list)
        for id, goal in graph.goals.items():
            self._copies[written_id(id)].append(id)
            for scope in self._scopes(goal, tasks.get(id)):
                self._goals[scope].append(id)
        for context, standard, goals in _by_context(graph, tasks):
            for path in context.paths():
                self._shared[waiver_scope(self._own(path), standard)].append(goals)

    def goals_of(self, entry: Entry) -> set[str]:
        scopes = [entry.scope]
        if entry.kind == "waiver":
            scopes = [
                waiver_scope(file, entry.judgment) for file in (_ANY_FILE, self._own(entry.object))
            ]
        elif entry.kind != "baseline":
            scopes = scopes_served(entry, entry.answer)
        shared = (goals for scope in scopes for goals in self._shared.get(scope, ()))
        return {id for scope in scopes for id in self._goals.get(scope, ())}.union(*shared)

    def may_follow(self, entry: Entry) -> set[str]:
        """The goals that it may apply to although it names another file, as after a rename."""
        if entry.kind not in ("baseline", "waiver") or not entry.object:
            return set()
        is_context = entry.accepted is not None and not entry.accepted.parts
        paths = self._project.present_paths(entry.object, self._path)
        is_gone = not any(map(os.path.exists, paths))
        return set(self._copies.get(written_id(entry.goal), ())) if is_gone or is_context else set()

    def _own(self, name: str) -> str:
        return self._project.own_name(name, self._path)

    def _scopes(self, goal: Goal, task: VerifierTask | None) -> Iterator[Scope]:
        standard = standard_of_goal(goal)
        yield baseline_scope(goal.id, standard)
        if task is None:
            return
        if task.question is None or _may_name_any_file(goal):
            yield waiver_scope(_ANY_FILE, standard)
        if question := task.question:
            yield from task.scopes()
            for path in map(self._own, question.object.paths()):
                yield waiver_scope(path, standard)
                yield baseline_scope(path, standard)


def _by_context(
    graph: Graph, tasks: Mapping[str, VerifierTask]
) -> Iterable[tuple[Snapshot, str, list[str]]]:
    """Each context, with the goals of one standard that share it."""
    found: dict[tuple[int, str], tuple[Snapshot, str, list[str]]] = {}
    for goal, task in tasks.items():
        if task.question and (context := task.question.context):
            standard = standard_of_goal(graph.goals[goal])
            key = id(context.files), standard
            found.setdefault(key, (context, standard, []))[2].append(goal)
    return found.values()


def _may_name_any_file(goal: Goal) -> bool:
    """A model's findings, and a built-in's, are in the files that it was shown."""
    program = goal.verifier.program if isinstance(goal.verifier, Programmatic) else None
    return program is not None and program.kind != "built-in"
