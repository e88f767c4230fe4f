"""Signals in and reminders out, durably. A hook, a driver or a host of your own delivers them."""

from contextlib import AbstractContextManager
from typing import Any, Literal

from pytest_dog.core.text import one_line
from pytest_dog.goal import gate, reminders, wording
from pytest_dog.goal.errors import Damaged
from pytest_dog.goal.owner import Owner
from pytest_dog.goal.records import AgentGoal, Record, Report, Signal
from pytest_dog.goal.validation import check_choice, checked_text

OutsideSignal = Literal["turn", "task", "gate"]


class Prompt(Record):
    """A reminder, worded for the agent."""

    id: str
    text: str


class Inbox:
    """The signals and reminders of an owner's current goal. None is lost in a crash."""

    def __init__(self, owner: Owner) -> None:
        self._owner = owner

    def lease(
        self, job: Literal["drive", "watch"], seconds: float = 1
    ) -> AbstractContextManager[None]:
        """Be the owner's only driver or only watcher. Raises Leased if another is alive."""
        self._owner.required()
        return self._owner.storage.lease(self._owner.name, job, seconds)

    def signal(self, kind: OutsideSignal, subject: str = "") -> AgentGoal:
        """Note that something happened. A finished goal ignores it."""
        check_choice(kind, OutsideSignal, "signal")
        signal = Signal(kind, checked_text(subject, "subject", required=False, limit=256))
        with self._owner.change(finished=True) as change:
            reminders.add(change.goal, signal)
        return change.goal

    def gate_settled(self, report: dict[str, Any]) -> None:
        """Take in a run's JSON report. If it is the gate's, its evidence goes into reminders."""
        gate.record_report(self._owner, report)

    def start(self) -> AgentGoal:
        """Note that the user started an agent, whose count of reminders begins at zero."""
        with self._owner.change() as change:
            reminders.user_acted(change.goal, "started")
        return change.goal

    def take(
        self, limit: int = reminders.DEFAULT_LIMIT, *, turn_ended: bool = False
    ) -> Prompt | None:
        """The reminder that is due, which keeps its id until `acknowledge`.

        `turn_ended` first signals that. Raises Stalled in place of a new reminder when `limit` of
        them have brought no new report.
        """
        goal = self._owner.current()
        if goal is None or goal.finished or not (turn_ended or reminders.is_due(goal)):
            return None
        with self._owner.change(finished=True) as change:
            if turn_ended:
                reminders.add(change.goal, Signal("turn"))
            reports: list[Report] = []
            try:
                reports = change.folder.read_reports()
                version, damaged = len(reports), []
            except Damaged as error:
                version, damaged = change.goal.reminders.last_report, [str(error)]
            reminder = reminders.take(change.goal, version, limit)
        if reminder is None:
            return None
        awaited = change.folder.read_tasks(change.goal.awaited)
        text = wording.reminder_text(change.goal, reminder, reports, awaited.tasks)
        return Prompt(reminder.id, "\n".join([text, *damaged, *awaited.damaged]))

    def acknowledge(self, reminder_id: str) -> None:
        """Note that the agent got this reminder, which makes room for the next."""
        if self._owner.current() is not None:
            with self._owner.change(finished=True) as change:
                reminders.acknowledge(change.goal, reminder_id)

    def scan(self, task_ids: set[str] | None = None) -> list[str]:
        """Signal the task files, among these or all, that another program changed."""
        with self._owner.change(finished=True) as change:
            if change.goal.finished or change.goal.state == "paused":
                return []
            changed = change.folder.unsignalled(task_ids)
            for task_id in changed:
                reminders.add(change.goal, Signal("task", one_line(task_id)))
            change.save()
            change.folder.mark_signalled(changed)
        return list(changed)
