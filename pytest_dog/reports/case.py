"""Moved to `phrases` and `terminal`."""

from pytest_dog.core.record import GoalRecord
from pytest_dog.reports.phrases import headline
from pytest_dog.reports.terminal import Terminal

__all__ = ["evidence", "headline"]


def evidence(goal: GoalRecord, terminal: Terminal) -> str:
    return terminal.evidence(goal)
