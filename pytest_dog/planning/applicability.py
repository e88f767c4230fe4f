"""Which of a graph's goals a lock entry applies to."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from pytest_dog.config.project import Project
from pytest_dog.graph.model import Goal, Graph, Programmatic
from pytest_dog.planning.suppressions import standard_of_goal, waiving_in_workspace
from pytest_dog.planning.tasks import Task
from pytest_dog.store.lock import Entry, Scope, baseline_scope, verdict_scope, waiver_scope

_ANY_FILE = ""


class Applicability:
    """The scopes under which a run would look entries up, worked out without running it."""

    def __init__(self, graph: Graph, tasks: Mapping[str, Task], project: Project) -> None:
        self._path = graph.path
        self._project = project
        self._goals: dict[Scope, list[str]] = defaultdict(list)
        #: The goals that share a context, under the scope of each of its files.
        self._shared: dict[Scope, list[list[str]]] = defaultdict(list)
        contexts: dict[tuple[int, str], tuple[set[str], list[str]]] = {}
        for goal_id, goal in graph.goals.items():
            task = tasks.get(goal_id)
            for scope in _scopes(goal, task):
                self._goals[scope].append(goal_id)
            if task and task.question and (context := task.question.context):
                key = id(context.files), standard_of_goal(goal)
                if key not in contexts:
                    contexts[key] = context.paths(), []
                contexts[key][1].append(goal_id)
        for (_, standard), (paths, goals) in contexts.items():
            for path in paths:
                self._shared[waiver_scope(path, standard)].append(goals)

    def goals_of(self, entry: Entry) -> set[str]:
        scopes = [entry.scope]
        if entry.kind == "waiver":
            copies = waiving_in_workspace([entry], self._path, self._project)
            scopes = [waiver_scope(_ANY_FILE, entry.judgment), *(each.scope for each in copies)]
        shared = (goals for scope in scopes for goals in self._shared.get(scope, ()))
        return {id for scope in scopes for id in self._goals.get(scope, ())}.union(*shared)


def _scopes(goal: Goal, task: Task | None) -> Iterator[Scope]:
    standard = standard_of_goal(goal)
    yield baseline_scope(goal.id, standard)
    if task is None:
        return
    if task.question is None or _may_name_any_file(goal):
        yield waiver_scope(_ANY_FILE, standard)
    if question := task.question:
        yield verdict_scope(question.anchor)
        for control in task.controls:
            yield verdict_scope(control.question.anchor)
        for path in question.object.paths():
            yield waiver_scope(path, standard)


def _may_name_any_file(goal: Goal) -> bool:
    """A model's findings, and a built-in's, are in the files that it was shown."""
    program = goal.verifier.program if isinstance(goal.verifier, Programmatic) else None
    return program is not None and program.kind != "built-in"
