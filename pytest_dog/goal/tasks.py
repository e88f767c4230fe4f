"""A goal's tasks, and the scopes that lend some of them to a worker."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from pytest_dog.core.errors import DogError, did_you_mean
from pytest_dog.goal import reminders
from pytest_dog.goal.errors import Conflict
from pytest_dog.goal.owner import Owner, Transaction
from pytest_dog.goal.records import AgentGoal, Grant, Signal, Task, TaskList, TaskStatus
from pytest_dog.goal.storage import GoalFolder, Storage, locate
from pytest_dog.goal.validation import checked_choice, checked_id, checked_items, checked_text


class Tasks:
    """The tasks of an owner's current goal."""

    def __init__(self, owner: Owner) -> None:
        self._owner = owner

    def get(self, task_id: str) -> Task:
        return existing(self._owner.folder(), task_id)

    def list(
        self,
        status: TaskStatus | None = None,
        *,
        ready: bool = False,
        after: str = "",
        limit: int | None = None,
    ) -> TaskList:
        """Every task, or those with this status, by id. Damaged files are named beside them.

        A `ready` task is pending, and each one that it depends on is completed or cancelled.
        For a page of them, give a `limit` and the id that it comes `after`.
        """
        if status is not None:
            checked_choice(status, TaskStatus, "status")
        folder = self._owner.folder()

        @cache
        def is_closed(task_id: str) -> bool:
            return any(not task.open for task in folder.each_task([task_id], []))

        damaged: list[str] = []
        tasks = folder.each_task((name for name in folder.task_ids() if name > after), damaged)
        wanted = (
            task
            for task in tasks
            if status in (None, task.status)
            and (not ready or (task.status == "pending" and all(map(is_closed, task.depends_on))))
        )
        return TaskList([*islice(wanted, limit)], damaged)

    def add(
        self,
        task_id: str,
        title: str,
        *,
        description: str = "",
        summary: str = "",
        assignee: str | None = None,
        depends_on: Sequence[str] = (),
    ) -> Task:
        """Add a pending task at version 1. Raises Conflict if the id is taken."""
        task = _edited(
            Task(task_id, ""),
            summary=summary,
            title=title,
            assignee=assignee,
            description=description,
            depends_on=depends_on,
        )
        with self._owner.change() as change:
            if current := change.folder.read_task(task_id):
                raise Conflict(f"Task {task_id} exists. Update it, or use another id.", current)
            _check_dependencies(change.folder, task)
            write(change, [task])
        return task

    def update(
        self,
        task_id: str,
        expected_version: int,
        *,
        status: TaskStatus | None = None,
        summary: str | None = None,
        evidence: Sequence[str] | None = None,
        title: str | None = None,
        assignee: str | None = None,
        depends_on: Sequence[str] | None = None,
        description: str | None = None,
    ) -> Task:
        """Replace the fields that are given; an empty assignee removes the assignee.

        Raises Conflict, and changes nothing, unless the task is at `expected_version`.
        """
        with self._owner.change() as change:
            old = _at_version(change.folder, task_id, expected_version)
            task = _edited(
                old,
                status=status,
                summary=summary,
                evidence=evidence,
                title=title,
                assignee=assignee,
                description=description,
                depends_on=depends_on,
            )
            if task.depends_on != old.depends_on:
                _check_dependencies(change.folder, task)
            return _rewrite(change, old, task)

    def grant(self, task_ids: Sequence[str], *, to: str | None = None) -> Grant:
        """Make a token for a `Scope` over these open tasks, first assigning them `to` a worker."""
        with self._owner.change() as change:
            tasks = [existing(change.folder, name) for name in _distinct(task_ids)]
            if not tasks:
                raise DogError("A scope needs at least one task. Name the worker's tasks.")
            if closed := next((task for task in tasks if not task.open), None):
                raise DogError(f"Task {closed.id} is {closed.status}. Grant only open tasks.")
            if to is not None:
                worker = checked_text(to, "worker's name")
                tasks = [
                    task
                    if task.assignee == worker
                    else _rewrite(change, task, replace(task, assignee=worker))
                    for task in tasks
                ]
            token = f"{change.goal.id}.{os.urandom(16).hex()}"
            change.goal.scopes[_digest(token)] = {task.id: task.assignee for task in tasks}
        return Grant(token, tasks)


class Scope:
    """A worker's view: it reads and updates the granted tasks, and nothing else.

    It ends when the goal is completed or cleared, or any of its tasks is reassigned.
    """

    def __init__(self, token: str, project: str | os.PathLike[str] = ".") -> None:
        location = locate(Path(project))
        self._key = _digest(token)
        try:
            goal_id = checked_id(token.rpartition(".")[0], "a goal id")
        except DogError:
            raise _ended() from None
        self._folder = Storage(location.home).folder(goal_id)
        goal = self._folder.read_goal()
        if goal is None:
            raise _ended()
        self._granted(goal)
        self._owner = Owner(location, goal.owner, "worker")

    def list(self) -> TaskList:
        return TaskList([*self._granted(self._folder.read_goal()).values()], [])

    def get(self, task_id: str) -> Task:
        return self._one(self._folder.read_goal(), task_id)

    def update(
        self,
        task_id: str,
        expected_version: int,
        *,
        status: TaskStatus | None = None,
        summary: str | None = None,
        evidence: Sequence[str] | None = None,
    ) -> Task:
        self.get(task_id)  # An ended scope says so, whatever became of its goal.
        with self._owner.change() as change:
            self._one(change.goal, task_id)
            old = _at_version(change.folder, task_id, expected_version)
            task = _edited(old, status=status, summary=summary, evidence=evidence)
            return _rewrite(change, old, task)

    def _granted(self, goal: AgentGoal | None) -> dict[str, Task]:
        if goal is None or self._key not in goal.scopes:
            raise _ended()
        assignees = goal.scopes[self._key]
        tasks = {name: existing(self._folder, name, suggest=False) for name in assignees}
        if any(task.assignee != assignees[name] for name, task in tasks.items()):
            raise _ended()
        return tasks

    def _one(self, goal: AgentGoal | None, task_id: str) -> Task:
        tasks = self._granted(goal)
        if task_id not in tasks:
            raise DogError(f"This scope covers only these tasks: {', '.join(tasks)}.")
        return tasks[task_id]


def existing(folder: GoalFolder, task_id: str, *, suggest: bool = True) -> Task:
    if task := folder.read_task(task_id):
        return task
    hint = did_you_mean(task_id, folder.task_ids()) if suggest else ""
    raise DogError(f"There is no task {task_id!r}.{hint or ' List the tasks to see their ids.'}")


def write(change: Transaction, tasks: Sequence[Task]) -> None:
    """Signal, then write: a crash between the two costs a needless reminder, never a lost one."""
    for task in tasks:
        reminders.add(change.goal, Signal("task", task.id))
    change.save()
    for task in tasks:
        change.folder.write_task(task)


def _rewrite(change: Transaction, old: Task, edited: Task) -> Task:
    if edited.assignee != old.assignee:
        scopes = change.goal.scopes
        change.goal.scopes = {key: tasks for key, tasks in scopes.items() if old.id not in tasks}
    task = replace(edited, version=old.version + 1)
    write(change, [task])
    return task


def _at_version(folder: GoalFolder, task_id: str, expected: int) -> Task:
    task = existing(folder, task_id)
    if task.version != expected:
        raise Conflict(
            f"Task {task_id} is at version {task.version}, not {expected}, so nothing was changed. "
            f"Read it, then update it with expected version {task.version}.",
            task,
        )
    return task


def _edited(old: Task, **fields: Any) -> Task:
    """`old` with each of the fields that is not None."""
    given = {name: _CHECKS[name](value) for name, value in fields.items() if value is not None}
    if not given:
        raise DogError("The update changes nothing. Give a status, a summary or another field.")
    return replace(old, **given)


def _distinct(task_ids: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(checked_items(task_ids, "task id")))


_CHECKS: dict[str, Callable[[Any], object]] = {
    "status": lambda it: checked_choice(it, TaskStatus, "status"),
    "summary": lambda it: checked_text(it, "summary", required=False),
    "evidence": lambda it: checked_items(it, "evidence"),
    "title": lambda it: checked_text(it, "title"),
    "assignee": lambda it: checked_text(it, "assignee", required=False) or None,
    "description": lambda it: checked_text(it, "description", required=False),
    "depends_on": _distinct,
}


def _check_dependencies(folder: GoalFolder, task: Task) -> None:
    for name in task.depends_on:
        if name != task.id:
            existing(folder, name)
    needed_by = dict.fromkeys(task.depends_on, task.id)
    # Nothing can depend on a task that is only now being added.
    queue = list(needed_by) if folder.read_task(task.id) else []
    while queue and task.id not in needed_by:
        if other := folder.read_task(queue.pop()):
            new = [name for name in other.depends_on if name not in needed_by]
            needed_by |= dict.fromkeys(new, other.id)
            queue += new
    if task.id in needed_by:
        cycle = [task.id, needed_by[task.id]]
        while cycle[-1] != task.id:
            cycle.append(needed_by[cycle[-1]])
        raise DogError(f"Tasks would wait for each other: {' -> '.join(cycle[::-1])}. Drop a link.")


def _digest(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()


def _ended() -> DogError:
    return DogError(
        "This scope is unknown in this project, or it has ended: its goal was completed or "
        "cleared, or one of its tasks was reassigned. Ask for a new `dog goal grant`."
    )
