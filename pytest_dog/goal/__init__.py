"""Durable plans, tasks and reminders for an agent, closed by a gate.

This package keeps records and sends reminders. It runs no model and judges nothing, and importing
it starts nothing. Begin with `Goals`.
"""

from pytest_dog.goal.errors import Conflict, Damaged, GateRefused, Leased, NeedsConsent, Stalled
from pytest_dog.goal.records import AgentGoal, Overview, Report, Status, Task, TaskWait, UserWait
from pytest_dog.goal.service import Goals, read_goals
from pytest_dog.goal.tasks import Scope

__all__ = [
    "AgentGoal",
    "Conflict",
    "Damaged",
    "GateRefused",
    "Goals",
    "Leased",
    "NeedsConsent",
    "Overview",
    "Report",
    "Scope",
    "Stalled",
    "Status",
    "Task",
    "TaskWait",
    "UserWait",
    "read_goals",
]

Snapshot = Overview
