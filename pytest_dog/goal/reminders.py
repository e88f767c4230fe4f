"""Turns any number of signals into one reminder at a time, without I/O.

Its state is part of the goal's record, so one write moves signals into a reminder, and a crash
finds either the signals or the reminder.
"""

from pytest_dog.core.text import counted
from pytest_dog.goal.errors import Stalled
from pytest_dog.goal.records import AgentGoal, Reminder, Signal

DEFAULT_LIMIT = 3
#: Past this many pending signals, only their kinds are kept.
MAX_SUBJECTS = 20


def add(goal: AgentGoal, signal: Signal) -> None:
    pending = goal.reminders.pending
    if goal.finished or signal in pending:
        return
    if len(pending) >= MAX_SUBJECTS and signal.kind != "user":
        signal = Signal(signal.kind)
    if signal not in pending:
        pending.append(signal)


def user_acted(goal: AgentGoal, what: str) -> None:
    goal.reminders.unanswered = 0
    add(goal, Signal("user", what))


def forget(goal: AgentGoal) -> None:
    goal.reminders.pending, goal.reminders.outstanding = [], None


def is_due(goal: AgentGoal) -> bool:
    state = goal.reminders
    signals = state.pending + (state.outstanding.signals if state.outstanding else [])
    if goal.state == "waiting" and goal.awaited:
        return any(signal.kind == "task" for signal in signals)
    return goal.state == "active" and bool(signals)


def take(goal: AgentGoal, report_version: int, limit: int) -> Reminder | None:
    """The reminder to send now. It is the same one until it is acknowledged."""
    if not is_due(goal):
        return None
    state = goal.reminders
    if state.outstanding is None:
        if report_version != state.last_report:
            state.last_report, state.unanswered = report_version, 0
        if state.unanswered >= limit:
            raise Stalled(
                f"Stopped reminding: the agent wrote no report after "
                f"{counted(state.unanswered, 'reminder')}. The goal is still open. A new report, "
                "`dog goal drive`, or a pause and resume starts the reminders again."
            )
        state.issued += 1
        state.unanswered += 1
        state.outstanding = Reminder(f"{goal.id}/{state.issued}", state.pending)
        state.pending = []
    return state.outstanding


def acknowledge(goal: AgentGoal, reminder_id: str) -> None:
    outstanding = goal.reminders.outstanding
    if outstanding is not None and outstanding.id == reminder_id:
        goal.reminders.outstanding = None
