"""The `goal` tool, in full for the agent that owns the goal, and cut down for a worker."""

import inspect
from collections.abc import Mapping
from functools import wraps
from operator import itemgetter
from typing import Any, Literal

from pytest_dog.core.errors import DogError
from pytest_dog.goal import Goals, Scope
from pytest_dog.goal.records import Report, TaskStatus, Trend
from pytest_dog.mcp import lean
from pytest_dog.mcp.pages import page
from pytest_dog.mcp.server import Function

Action = Literal[
    "create",
    "status",
    "history",
    "plan",
    "report",
    "task_add",
    "task_update",
    "task_get",
    "task_list",
    "grant",
    "wait",
    "activate",
    "pause",
    "sync",
    "complete",
    "clear",
]
MOST_TASKS = 200


class GoalTool:
    """For the agent that owns the goal. An action takes the parameters of its function."""

    def __init__(self, goals: Goals) -> None:
        self._goals = goals
        self._actions: dict[str, Function] = {
            "create": self._create,
            "status": self._status,
            "history": self._history,
            "plan": self._plan,
            "report": _then(goals.report, self._reported),
            "task_add": _then(goals.tasks.add, lean.task_receipt),
            "task_update": _then(goals.tasks.update, lean.task_receipt),
            "task_get": goals.tasks.get,
            "task_list": self._task_list,
            "grant": self._grant,
            "wait": self._wait,
            "activate": _then(goals.activate, lean.state),
            "pause": _then(goals.pause, lean.state),
            "sync": _then(goals.sync, lean.lean),
            "complete": _then(goals.complete, lean.state),
            # Clearing and creating anew would get around a pause, a question, a budget or the gate.
            "clear": lambda: lean.state(goals.clear(only_if_completed=True)),
        }

    def goal(
        self,
        action: Action,
        outcome: str | None = None,
        criteria: list[str] | None = None,
        gate: str | None = None,
        plan: str | None = None,
        expected_version: int | None = None,
        progress: Trend | None = None,
        summary: str | None = None,
        completed: list[str] | None = None,
        evidence: list[str] | None = None,
        blockers: list[str] | None = None,
        next_steps: list[str] | None = None,
        task_id: str | None = None,
        title: str | None = None,
        description: str | None = None,
        status: TaskStatus | None = None,
        assignee: str | None = None,
        depends_on: list[str] | None = None,
        after: str | None = None,
        tasks: list[str] | None = None,
        question: str | None = None,
        reason: str | None = None,
        ready: bool | None = None,
        full: bool | None = None,
    ) -> object:
        """Durable records for a long goal: its plan, tasks and progress reports.

        The actions, with their arguments (? marks an optional one):
        - status(full?): the goal, open tasks, last report, answers and `needs`. Start here.
        - create(outcome, criteria?, gate?): only when the user asks for a goal. gate is a graph.
        - plan(plan?): read the plan, or replace it.
        - report(expected_version, progress, summary, completed?, evidence?, blockers?,
          next_steps?): the first is the baseline and expects 0; later ones expect reportVersion.
        - task_add(task_id, title, description?, summary?, assignee?, depends_on?)
        - task_update(task_id, expected_version, status?, summary?, evidence?, title?, description?,
          assignee?, depends_on?): a conflict changes nothing and returns the current task.
        - task_get(task_id); task_list(status?, ready?, after?): pass a page's `after` for more.
        - grant(tasks, assignee?): a token with which a worker runs `dog mcp --scope TOKEN`.
        - wait(question) for the user, or wait(tasks) for workers. Then end your turn.
        - activate: end a wait for tasks.
        - pause(reason?): no more reminders. Only the user resumes, answers, consents or revises.
        - sync: run the gate; get its evidence, and a task for each goal that blocks it.
        - complete(summary): runs the checks and the gate; refused with evidence unless they pass.
        - clear: put away a completed goal. history(full?): earlier goals.
        """
        return _act(self._actions, locals())

    def _create(self, outcome: str, criteria: list[str] | None = None, gate: str = "") -> object:
        return lean.terms(self._goals.create(outcome, criteria or (), gate=gate or None))

    def _status(self, full: bool = False) -> object:
        found = self._goals.status()
        return {"state": None} if found is None else found if full else lean.status(found)

    def _history(self, full: bool = False) -> object:
        found = self._goals.history()
        return {"goals": found if full else [lean.state(g) | {"outcome": g.outcome} for g in found]}

    def _plan(self, plan: str = "") -> object:
        return (
            {"written": bool(self._goals.write_plan(plan))}
            if plan
            else {"plan": self._goals.plan()}
        )

    def _reported(self, report: Report) -> object:
        goal = self._goals.required()
        return lean.state(goal) | {"id": goal.receipt(report.version), "version": report.version}

    def _task_list(
        self, status: TaskStatus | None = None, ready: bool = False, after: str = ""
    ) -> object:
        found = self._goals.tasks.list(status, ready=ready, after=after, limit=MOST_TASKS + 1)
        tasks, more = page(lean.lean(found.tasks[:MOST_TASKS]), itemgetter("id"))
        if len(tasks) < len(found.tasks):
            more = {"after": tasks[-1]["id"]}
        return {"tasks": tasks, **lean.lean({"damaged": found.damaged}), **more}

    def _grant(self, tasks: list[str], assignee: str = "") -> object:
        granted = self._goals.tasks.grant(tasks, to=assignee or None)
        return {"token": granted.token, "tasks": [*map(lean.task_receipt, granted.tasks)]}

    def _wait(self, question: str = "", tasks: list[str] | None = None) -> object:
        if question and tasks:
            raise DogError("Wait for either the user or tasks: give question or tasks, not both.")
        if question:
            return lean.state(self._goals.wait_for_user(question))
        found = self._goals.wait_for_tasks(tasks or [])
        return lean.state(found) | {"openTasks": [*map(lean.task_outline, found.open_tasks)]}


class WorkerTool:
    """For a worker, which has only its scope's tasks."""

    def __init__(self, scope: Scope) -> None:
        self._actions: dict[str, Function] = {
            "task_list": scope.list,
            "task_get": scope.get,
            "task_update": scope.update,
        }

    def goal(
        self,
        action: Literal["task_list", "task_get", "task_update"],
        task_id: str | None = None,
        expected_version: int | None = None,
        status: TaskStatus | None = None,
        summary: str | None = None,
        evidence: list[str] | None = None,
    ) -> object:
        """Read and update the tasks that were given to you.

        - task_list: your tasks, each with its version.
        - task_get(task_id)
        - task_update(task_id, expected_version, status?, summary?, evidence?): say what you did
          and what shows it. A conflict changes nothing and returns the current task.
        """
        return _act(self._actions, locals())


def _then(action: Function, shown: Function) -> Function:
    """The action with the same parameters, and its result as `shown` gives it."""
    return wraps(action)(lambda **arguments: shown(action(**arguments)))


def _act(actions: Mapping[str, Function], variables: Mapping[str, Any]) -> object:
    """Call the action that a tool's `locals()` name, with the arguments that were given."""
    arguments = {name: value for name, value in variables.items() if name != "self"}
    action = arguments.pop("action")
    takes = inspect.signature(actions[action]).parameters
    # Some models fill every field of a schema, with an empty value for those they do not mean.
    given = {
        name: value
        for name, value in arguments.items()
        if value is not None and (name in takes or value)
    }
    missing = [name for name, it in takes.items() if it.default is it.empty and name not in given]
    if missing:
        raise DogError(f"The action {action} needs: {', '.join(missing)}.")
    if extra := [name for name in given if name not in takes]:
        raise DogError(
            f"The action {action} does not take {', '.join(extra)}. "
            f"It takes: {', '.join(takes) or 'nothing else'}."
        )
    return actions[action](**given)
