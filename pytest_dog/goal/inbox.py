"""Signals in and reminders out, durably. A hook, a driver or a host of your own delivers them."""

from contextlib import AbstractContextManager
from math import inf
from typing import Any, Literal

from pytest_dog.core.errors import DogError
from pytest_dog.core.text import counted, one_line
from pytest_dog.goal import budget, gate, lifecycle, reminders, wording
from pytest_dog.goal.errors import Damaged, Stalled
from pytest_dog.goal.owner import Owner
from pytest_dog.goal.records import AgentGoal, Record, Signal
from pytest_dog.goal.validation import checked_choice, checked_text, is_id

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
        checked_choice(kind, OutsideSignal, "signal")
        signal = Signal(kind, checked_text(subject, "subject", required=False, limit=256))
        with self._owner.change(finished=True) as change:
            reminders.add(change.goal, signal)
        return change.goal

    def gate_settled(self, report: dict[str, Any]) -> None:
        """Take in a run's JSON report. If it is the gate's, its evidence goes into reminders."""
        goal = self._owner.current()
        if goal is None or goal.finished or goal.gate is None:
            return
        seen = goal.gate.last and goal.gate.last.run_id
        for run in gate.runs_in(report):
            if run.path == goal.gate.graph and run.complete and run.run_id != seen:
                with self._owner.change(goal.id) as change:
                    gate.record(change.goal, gate.result_of(run))
                gate.refresh(self._owner)

    def start(self) -> AgentGoal:
        """Note that the user started an agent, whose count of reminders begins at zero."""
        with self._owner.change() as change:
            reminders.user_acted(change.goal, "started")
        return change.goal

    def count_minutes(self, goal_id: str, total: float) -> bool:
        """Note that the work has taken at least `total` by now. False once that spends the goal."""
        if (goal := self._owner.storage.folder(goal_id).read_goal()) is None:
            return False
        has_time = total < (goal.budget.minutes.limit or inf)
        if not goal.finished and (not has_time or total > budget.spent(goal, "minutes") + 1):
            with self._owner.change(goal_id, finished=True) as change:
                budget.count_at_least(change.goal, total)
                lifecycle.pause_if_spent(change.goal)
        return has_time

    def claim(self, conversation: str, previous: str | None) -> bool:
        """Give the reminders to a client's conversation, unless they have left `previous`."""
        if conversation == previous:
            return True
        with self._owner.change(finished=True) as change:
            if change.goal.conversation == previous and not change.goal.finished:
                change.goal.conversation = conversation
        return change.goal.conversation == conversation

    def take(
        self,
        limit: int = reminders.DEFAULT_LIMIT,
        *,
        turn_ended: bool = False,
        unbroken: bool = False,
    ) -> Prompt | None:
        """The reminder that is due, which keeps its id until `acknowledge`.

        `turn_ended` first signals that, and `unbroken` that the agent worked all the time since its
        last turn. A spent budget pauses the goal instead. Raises Stalled in place of a new reminder
        when `limit` of them have brought no advance.
        """
        goal = self._owner.current()
        if goal is None or goal.finished:
            return None
        out_of_time = goal.state != "paused" and not budget.left(goal, "minutes")
        if not (turn_ended or out_of_time or reminders.is_due(goal)):
            return None
        damaged: list[str] = []
        if goal.gate and goal.budget.tokens.limit and goal.state != "paused":
            try:
                gate.refresh(self._owner)  # The agent may have run the gate in a shell.
            except DogError as error:
                damaged.append(str(error))
        with self._owner.change(finished=True) as change:
            goal, reports = change.goal, []
            if turn_ended:
                reminders.add(goal, Signal("turn"))
                budget.end_turn(goal, unbroken=unbroken)
            try:
                reports = change.folder.read_reports()
            except Damaged as error:
                damaged.append(str(error))
            reminders.note_advance(goal, reports)
            lifecycle.pause_if_spent(goal)
            stall = _issue(goal, limit) if reminders.is_due(goal) else None
        if stall:
            raise Stalled(stall)
        if not reminders.is_due(goal) or (reminder := goal.reminders.outstanding) is None:
            return None
        changed = (signal.subject for signal in reminder.signals if signal.kind == "task")
        names = dict.fromkeys(filter(is_id, [*goal.awaited, *changed]))
        found = change.folder.read_tasks(list(names))
        text = wording.reminder_text(goal, reminder, reports, found.tasks)
        return Prompt(reminder.id, "\n".join([text, *damaged, *found.damaged]))

    def acknowledge(self, reminder_id: str) -> None:
        """Note that the agent got this reminder, which makes room for the next."""
        if self._owner.current() is not None:
            with self._owner.change(finished=True) as change:
                state = change.goal.reminders
                if state.outstanding is not None and state.outstanding.id == reminder_id:
                    state.outstanding = None

    def scan(self, task_ids: set[str] | None = None) -> list[str]:
        """Signal the task files, among these or all, that another program changed."""
        with self._owner.change(finished=True) as change:
            if change.goal.finished or change.goal.state == "paused":
                return []
            changed = change.folder.unsignalled(task_ids)
            change.is_work = bool(changed)
            for task_id in changed:
                reminders.add(change.goal, Signal("task", one_line(task_id)))
            change.save()
            change.folder.mark_signalled(changed)
        return list(changed)


def _issue(goal: AgentGoal, limit: int) -> str | None:
    """Make a new reminder if there is room for one, or say why reminding has stopped."""
    state = goal.reminders
    if state.outstanding is not None:
        return None
    lifecycle.pause_if_spent(goal, ["turns"])
    if goal.state == "paused":
        return None
    if state.unanswered < limit:
        reminders.issue(goal)
        return None
    why = f"The agent reported no advance after {counted(state.unanswered, 'reminder')}."
    if not state.stalled:
        state.stalled = True
        lifecycle.note(goal, "stalled", why)
    return (
        f"{why} The goal is still open. An advance, `dog goal resume` or a new `dog goal drive` "
        "starts the reminders again."
    )
