"""One goal in full, as text for a terminal."""

from msgspec.structs import replace

from pytest_dog.core.record import GoalRecord
from pytest_dog.core.text import one_line
from pytest_dog.reports.terminal import Terminal
from pytest_dog.reports.words import excuse, state_word


def headline(path: str, goal: GoalRecord) -> str:
    standing = "" if goal.passed else ", blocking" if goal.blocking else f", {excuse(goal)}"
    title = f" ({goal.title})" if goal.title else ""
    return one_line(f"{path}::{goal.id}{title}: {state_word(goal)}{standing}")


def evidence(goal: GoalRecord, terminal: Terminal) -> str:
    """What a failure shows, whatever the goal's state."""
    reason = goal.reason or "The goals under it passed."
    return terminal.failure(replace(goal, origin=True, reason=reason))
