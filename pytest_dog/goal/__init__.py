"""Durable plans, tasks and reminders for an agent, closed by a gate.

This package keeps records and sends reminders. It runs no model and judges nothing, and importing
it starts nothing. Begin with `Goals`.
"""

from pytest_dog.goal.errors import Conflict, Damaged, GateRefused, Leased, NeedsConsent
from pytest_dog.goal.records import Goal, Report, Snapshot, Status, Task, TaskWait, UserWait
from pytest_dog.goal.reminders import Stalled
from pytest_dog.goal.service import Goals, read_goals
from pytest_dog.goal.tasks import Scope

__all__ = [
    "Conflict",
    "Damaged",
    "GateRefused",
    "Goal",
    "Goals",
    "Leased",
    "NeedsConsent",
    "Report",
    "Scope",
    "Snapshot",
    "Stalled",
    "Status",
    "Task",
    "TaskWait",
    "UserWait",
    "read_goals",
]
