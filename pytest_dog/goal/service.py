"""The one service behind the command line, the MCP server and the Python API."""

import os
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from msgspec.structs import asdict

from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line
from pytest_dog.goal import consent, lifecycle
from pytest_dog.goal.errors import Conflict, Damaged
from pytest_dog.goal.gate import name_in, require_pass
from pytest_dog.goal.inbox import Inbox
from pytest_dog.goal.owner import Owner
from pytest_dog.goal.records import (
    AgentGoal,
    Gate,
    Moved,
    Overview,
    Report,
    Status,
    Synced,
    TaskStatus,
    Trend,
    now,
)
from pytest_dog.goal.storage import GoalFolder, Storage, find_project
from pytest_dog.goal.sync import sync
from pytest_dog.goal.tasks import Tasks, existing
from pytest_dog.goal.validation import MAX_PLAN, check_choice, checked_items, checked_text

DEFAULT_OWNER = "default"
MOST_OPEN_TASKS = 50


class Goals:
    """One owner's goals in the project at or above `project`.

    Safe across threads and processes. A refusal is a DogError, and changes nothing. `answer`,
    `resume`, `consent` and `allow_recorded` speak for the user: give them to no model.
    """

    def __init__(self, project: str | os.PathLike[str] = ".", owner: str | None = None) -> None:
        self.project = find_project(Path(project))
        self.owner = owner or os.environ.get("DOG_OWNER") or DEFAULT_OWNER
        self._owner = Owner(self.project, self.owner)
        self.tasks = Tasks(self._owner)
        self.inbox = Inbox(self._owner)

    def create(
        self,
        outcome: str,
        criteria: Sequence[str] = (),
        *,
        gate: str | os.PathLike[str] | None = None,
        allow_recorded: bool = False,
    ) -> AgentGoal:
        """Start a goal, unless one is unfinished. A relative `gate` starts from the project.

        With `allow_recorded`, models' and scripts' verdicts may be recorded without consent.
        """
        goal = AgentGoal(
            id=f"{time.strftime('%Y%m%d', time.gmtime())}-{os.urandom(4).hex()}",
            owner=self.owner,
            outcome=checked_text(outcome, "outcome"),
            criteria=checked_items(criteria, "criterion"),
        )
        if gate is not None:
            graph = name_in(self.project, Path(gate))
            standard, targets = consent.read_standard(self.project, graph)
            goal.gate = Gate(graph, standard, allow_recorded)
        elif allow_recorded:
            raise DogError("Recorded verdicts belong to a gate. Name one with --gate GRAPH.")
        lifecycle.note(goal, "created")
        storage = self._owner.storage
        storage.prepare()
        with storage.lock(self.owner):
            if (current := self.current()) and not current.finished:
                raise DogError(
                    f"The goal {current.id} is unfinished: {one_line(current.outcome, 200)}\n"
                    "Complete it, or have the user run `dog goal clear`."
                )
            registry = storage.read_registry(self.owner)
            registry.history.append(goal.id)
            folder = storage.folder(goal.id)
            folder.write_goal(goal)
            if goal.gate:
                folder.write_targets(targets)
            folder.tasks.mkdir()
            storage.write_registry(self.owner, registry)
        return goal

    def current(self) -> AgentGoal | None:
        return self._owner.current()

    def folder(self) -> Path:
        """Where the current goal's records are."""
        return self._owner.folder().path

    def status(self) -> Status | None:
        goal = self.current()
        return None if goal is None else _status(goal, self._owner.storage.folder(goal.id))

    def history(self) -> list[AgentGoal]:
        """The owner's goals, oldest first."""
        storage = self._owner.storage
        folders = map(storage.folder, storage.read_registry(self.owner).history)
        return [goal for folder in folders if (goal := folder.read_goal())]

    def plan(self) -> str:
        return self._owner.folder().read_plan()

    def write_plan(self, text: str) -> str:
        plan = checked_text(text, "plan", limit=MAX_PLAN) + "\n"
        with self._owner.change() as change:
            change.folder.write_plan(plan)
        return plan

    def reports(self) -> list[Report]:
        return self._owner.folder().read_reports()

    def report(
        self,
        expected_version: int,
        progress: Trend,
        summary: str,
        *,
        completed: Sequence[str] = (),
        evidence: Sequence[str] = (),
        blockers: Sequence[str] = (),
        next_steps: Sequence[str] = (),
    ) -> Report:
        """Add a report. Raises Conflict unless exactly `expected_version` reports came before."""
        check_choice(progress, Trend, "progress")
        report = Report(
            expected_version + 1,
            progress,
            now(),
            checked_text(summary, "summary"),
            checked_items(completed, "completed work"),
            checked_items(evidence, "evidence"),
            checked_items(blockers, "blocker"),
            checked_items(next_steps, "next step"),
        )
        with self._owner.change() as change:
            earlier = change.folder.read_reports()
            if expected_version != len(earlier):
                raise Conflict(
                    f"The reports are at version {len(earlier)}, not {expected_version}, so "
                    f"nothing was changed. Report with expected version {len(earlier)}.",
                    earlier[-1] if earlier else None,
                )
            if (progress == "baseline") == bool(earlier):
                raise DogError(
                    "The first report, and only the first, is the baseline. Each later one is "
                    "advanced, unchanged or regressed against the one before."
                )
            change.folder.append_report(report)
        return report

    def wait_for_user(self, question: str) -> AgentGoal:
        """Stop reminders until the user answers. The question's id is in the result's `wait`."""
        with self._owner.change() as change:
            lifecycle.wait_for_user(change.goal, checked_text(question, "question"))
        return change.goal

    def wait_for_tasks(self, task_ids: Sequence[str]) -> Status:
        """Be reminded only of task changes after the status that this returns."""
        with self._owner.change() as change:
            tasks = [existing(change.folder, name) for name in checked_items(task_ids, "task id")]
            lifecycle.wait_for_tasks(change.goal, tasks)
            return _status(change.goal, change.folder)

    def answer(self, question_id: str, text: str) -> AgentGoal:
        with self._owner.change() as change:
            lifecycle.answer(change.goal, question_id, checked_text(text, "answer"))
        return change.goal

    def activate(self) -> AgentGoal:
        """End a wait for tasks."""
        with self._owner.change() as change:
            lifecycle.activate(change.goal)
        return change.goal

    def pause(self, reason: str = "") -> AgentGoal:
        with self._owner.change() as change:
            lifecycle.pause(change.goal, checked_text(reason, "reason", required=False))
        return change.goal

    def resume(self) -> AgentGoal:
        with self._owner.change() as change:
            lifecycle.resume(change.goal)
        return change.goal

    def complete(self, summary: str) -> AgentGoal:
        """Finish the goal. With a gate, raises GateRefused or NeedsConsent unless it may."""
        summary = checked_text(summary, "summary")
        goal = self._owner.required()
        lifecycle.check_unfinished(goal)
        lifecycle.check_no_question(goal)
        if goal.gate is not None:
            require_pass(self._owner, goal.id, goal.gate)
        with self._owner.change(goal.id) as change:
            lifecycle.complete(change.goal, summary)
        return change.goal

    def clear(self, *, only_if_completed: bool = False) -> AgentGoal:
        """Leave the owner without a current goal. Its files and its place in history stay."""
        with self._owner.change(finished=True) as change:
            if only_if_completed and not change.goal.finished:
                raise DogError("The goal is unfinished. Only the user's `dog goal clear` drops it.")
            lifecycle.clear(change.goal)
        return change.goal

    def consent(self) -> Moved:
        """Accept the gate as it is now. Returns what had changed."""
        return consent.give(self._owner)

    def sync(self) -> Synced:
        """Run the gate; open a task for each goal that blocks it, and close those that do not."""
        return sync(self._owner)


def read_goals(project: str | os.PathLike[str] = ".") -> tuple[list[Overview], list[str]]:
    """Every owner's goals, newest first, and a sentence for each that could not be read.

    It writes nothing and takes no lock.
    """
    storage = Storage(find_project(Path(project)))
    overviews: list[Overview] = []
    unreadable: list[str] = []
    for owner in storage.owners():
        try:
            history = storage.read_registry(owner).history
        except DogError as error:
            unreadable.append(str(error))
            continue
        for goal_id in reversed(history):
            try:
                folder = storage.folder(goal_id)
                if goal := folder.read_goal():
                    current = goal_id == history[-1] and goal.state != "cleared"
                    overviews.append(_overview(goal, folder, current))
            except DogError as error:
                unreadable.append(str(error))
    overviews.sort(key=lambda it: it.goal.events[0].at if it.goal.events else "", reverse=True)
    return overviews, unreadable


def _overview(goal: AgentGoal, folder: GoalFolder, current: bool) -> Overview:
    found = folder.read_tasks()
    overview = Overview(goal, current, "", found.tasks, [], found.damaged)
    try:
        overview.plan = folder.read_plan()
    except Damaged as error:
        overview.damaged.append(str(error))
    try:
        overview.reports = folder.read_reports()
    except Damaged as error:
        overview.damaged.append(str(error))
    return overview


def _status(goal: AgentGoal, folder: GoalFolder) -> Status:
    overview = _overview(goal, folder, current=True)
    counts = Counter(task.status for task in overview.tasks)
    awaited = set(goal.awaited)
    open_tasks = [task for task in overview.tasks if task.open]
    return Status(
        **asdict(goal),
        folder=str(folder.path),
        has_plan=bool(overview.plan),
        task_counts={status: counts[status] for status in get_args(TaskStatus)},
        open_tasks=sorted(open_tasks, key=lambda task: task.id not in awaited)[:MOST_OPEN_TASKS],
        report_version=len(overview.reports),
        last_report=overview.reports[-1] if overview.reports else None,
        damaged=overview.damaged,
    )
