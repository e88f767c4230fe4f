"""The `goal` tool, in full for the agent that owns the goal, and cut down for a worker."""

from collections.abc import Mapping
from functools import partial, wraps
from inspect import Parameter, Signature, signature
from operator import itemgetter
from typing import Any, Literal

from pytest_dog.core.errors import DogError
from pytest_dog.goal import Goals, Scope
from pytest_dog.goal.records import Report, TaskStatus
from pytest_dog.mcp import lean
from pytest_dog.mcp.pages import page
from pytest_dog.mcp.server import Function

MOST_TASKS = 200
_FOR_THE_OWNER = """\
Durable records for a long goal: its plan, tasks and progress reports.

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
- clear: put away a completed goal. history(full?): earlier goals."""
_FOR_A_WORKER = """\
Read and update the tasks that were given to you.

- task_list: your tasks, each with its version.
- task_get(task_id)
- task_update(task_id, expected_version, status?, summary?, evidence?): say what you did
  and what shows it. A conflict changes nothing and returns the current task."""


def owner_tool(goals: Goals) -> Function:
    return _tool(_FOR_THE_OWNER, _Actions(goals).by_name)


def worker_tool(scope: Scope) -> Function:
    actions = {"task_list": scope.list, "task_get": scope.get, "task_update": scope.update}
    return _tool(_FOR_A_WORKER, actions)


def _tool(description: str, actions: Mapping[str, Any]) -> Function:
    """One tool for all the actions. It has each of their parameters, as an optional one."""

    def goal(action: str, **arguments: object) -> object:
        return actions[action](**_taken(action, signature(actions[action]), arguments))

    types = {
        name: it.annotation
        for each in actions.values()
        for name, it in signature(each).parameters.items()
    }
    keyword = partial(Parameter, kind=Parameter.KEYWORD_ONLY)
    optional = (keyword(name, default=None, annotation=it | None) for name, it in types.items())
    choice = keyword("action", annotation=Literal[tuple(actions)])
    goal.__doc__, goal.__signature__ = description, Signature([choice, *optional])  # type: ignore[attr-defined]
    return goal


def _taken(action: str, signature: Signature, arguments: Mapping[str, object]) -> dict[str, object]:
    takes = signature.parameters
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
    return given


class _Actions:
    """What the agent that owns the goal can do, each with a result that is small."""

    def __init__(self, goals: Goals) -> None:
        self._goals = goals
        self.by_name: dict[str, Function] = {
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


def _then(action: Function, shown: Function) -> Function:
    """The action with the same parameters, and its result as `shown` gives it."""
    return wraps(action)(lambda **arguments: shown(action(**arguments)))
