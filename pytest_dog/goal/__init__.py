"""Durable plans, tasks and reminders for an agent, closed by a gate.

This package keeps records and sends reminders. It runs no model and judges nothing, and importing
it starts nothing. Begin with `Goals`.
"""

from pytest_dog.goal.errors import (
    ChecksFailed,
    Conflict,
    Damaged,
    GateRefused,
    Leased,
    NeedsConsent,
    Stalled,
)
from pytest_dog.goal.overview import read_goals
from pytest_dog.goal.records import (
    AgentGoal,
    Need,
    Overview,
    Report,
    Status,
    Task,
    TaskWait,
    UserWait,
)
from pytest_dog.goal.service import Goals
from pytest_dog.goal.tasks import Scope

__all__ = [
    "AgentGoal",
    "ChecksFailed",
    "Conflict",
    "Damaged",
    "GateRefused",
    "Goals",
    "Leased",
    "Need",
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
