"""The `goal` tool, in full for the agent that owns the goal, and cut down for a worker."""

import inspect
from collections.abc import Mapping
from operator import attrgetter
from typing import Any, Literal

from pytest_dog.core.errors import DogError
from pytest_dog.goal import Goals, Scope
from pytest_dog.goal.records import TaskStatus, Trend
from pytest_dog.mcp.pages import page
from pytest_dog.mcp.server import Function, ToolServer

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


def add_goal_tool(server: ToolServer, goals: Goals) -> None:
    actions = _actions(goals)

    @server.offer()
    def goal(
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
        status: TaskStatus | None = None,
        assignee: str | None = None,
        depends_on: list[str] | None = None,
        after: str | None = None,
        tasks: list[str] | None = None,
        question: str | None = None,
        reason: str | None = None,
    ) -> object:
        """Durable records for a long goal: its plan, tasks and progress reports.

        The actions, with their arguments (? marks an optional one):
        - status: the goal, its open tasks, the last report, and the user's answers. Start here.
        - create(outcome, criteria?, gate?): only when the user asks for a goal. gate is a graph.
        - plan(plan?): read the plan, or replace it.
        - report(expected_version, progress, summary, completed?, evidence?, blockers?,
          next_steps?): the first is the baseline and expects 0; later ones expect reportVersion.
        - task_add(task_id, title, summary?, assignee?, depends_on?)
        - task_update(task_id, expected_version, status?, summary?, evidence?, title?, assignee?,
          depends_on?): a conflict changes nothing and returns the current task.
        - task_get(task_id); task_list(status?, after?): pass a page's `after` to get the next.
        - grant(tasks, assignee?): a token with which a worker runs `dog mcp --scope TOKEN`.
        - wait(question) for the user, or wait(tasks) for workers. Then end your turn.
        - activate: end a wait for tasks.
        - pause(reason?): stop the reminders. Only the user resumes, answers or consents.
        - sync: run the gate, and keep a task for each goal that blocks it.
        - complete(summary): runs the gate, if any, and is refused with evidence unless it passes.
        - clear: put away a completed goal. history: earlier goals.
        """
        return _act(actions, locals())


def add_worker_tool(server: ToolServer, scope: Scope) -> None:
    actions: dict[str, Function] = {
        "task_list": scope.list,
        "task_get": scope.get,
        "task_update": scope.update,
    }

    @server.offer()
    def goal(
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
        return _act(actions, locals())


def _actions(goals: Goals) -> dict[str, Function]:
    def create(outcome: str, criteria: list[str] | None = None, gate: str = "") -> object:
        return goals.create(outcome, criteria or (), gate=gate or None)

    def plan(plan: str = "") -> object:
        return {"plan": goals.write_plan(plan) if plan else goals.plan()}

    def task_list(status: TaskStatus | None = None, after: str = "") -> object:
        found = goals.tasks.list(status, after=after, limit=MOST_TASKS + 1)
        tasks, more = page(found.tasks[:MOST_TASKS], attrgetter("id"))
        if len(tasks) < len(found.tasks):
            more = {"after": tasks[-1].id}
        return {"tasks": tasks, "damaged": found.damaged, **more}

    def wait(question: str = "", tasks: list[str] | None = None) -> object:
        if question and tasks:
            raise DogError("Wait for either the user or tasks: give question or tasks, not both.")
        return goals.wait_for_user(question) if question else goals.wait_for_tasks(tasks or [])

    return {
        "create": create,
        "status": lambda: goals.status() or {"state": None},
        "history": lambda: {"goals": goals.history()},
        "plan": plan,
        "report": goals.report,
        "task_add": goals.tasks.add,
        "task_update": goals.tasks.update,
        "task_get": goals.tasks.get,
        "task_list": task_list,
        "grant": lambda tasks, assignee="": goals.tasks.grant(tasks, to=assignee or None),
        "wait": wait,
        "activate": goals.activate,
        "pause": goals.pause,
        "sync": goals.sync,
        "complete": goals.complete,
        # Clearing and creating anew would get around a pause, a question or the gate.
        "clear": lambda: goals.clear(only_if_completed=True),
    }


def _act(actions: Mapping[str, Function], variables: Mapping[str, Any]) -> object:
    """Call the action that a tool's `locals()` name, with the arguments that were given."""
    arguments = {name: value for name, value in variables.items() if name != "actions"}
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
