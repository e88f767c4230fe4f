"""Turns any number of signals into one reminder at a time, without I/O.

Its state is part of the goal's record, so one write moves signals into a reminder, and a crash
finds either the signals or the reminder.
"""

from pytest_dog.goal.records import AgentGoal, Reminder, Report, Signal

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
    goal.reminders.unanswered, goal.reminders.stalled = 0, False
    add(goal, Signal("user", what))


def forget(goal: AgentGoal) -> None:
    goal.reminders.pending, goal.reminders.outstanding = [], None


def signalled_tasks(goal: AgentGoal) -> list[str]:
    return [it.subject for it in goal.reminders.pending if it.kind == "task" and it.subject]


def is_due(goal: AgentGoal) -> bool:
    state = goal.reminders
    signals = state.pending + (state.outstanding.signals if state.outstanding else [])
    if goal.state == "waiting" and goal.awaited:
        return any(signal.kind == "task" for signal in signals)
    return goal.state == "active" and bool(signals)


def note_advance(goal: AgentGoal, reports: list[Report]) -> None:
    """Only the baseline and an advance start the count of reminders again."""
    advances = (it.version for it in reports if it.progress in ("baseline", "advanced"))
    state = goal.reminders
    if (version := max(advances, default=0)) > state.last_report:
        state.last_report, state.unanswered, state.stalled = version, 0, False


def issue(goal: AgentGoal) -> None:
    """Make the pending signals a reminder, which starts a turn."""
    state = goal.reminders
    state.issued += 1
    state.unanswered += 1
    state.outstanding = Reminder(f"{goal.id}/{state.issued}", state.pending)
    state.pending, state.stalled = [], False
    goal.budget.turns.spent += 1
