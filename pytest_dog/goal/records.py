"""What is kept about a goal. As JSON, every field's name is in camelCase."""

import time
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

AgentState = Literal["active", "waiting", "paused", "completed", "cleared"]
TaskStatus = Literal["pending", "in_progress", "blocked", "completed", "cancelled"]
Trend = Literal["baseline", "advanced", "unchanged", "regressed"]
#: `user` stands for the user's answer, consent or resume, and for starting a driver.
SignalKind = Literal["turn", "task", "gate", "user"]


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


class Record(Struct, rename="camel", forbid_unknown_fields=True):
    """An unknown field is refused, because the next write would drop it."""


class Task(Record):
    """A piece of the work, kept in a file of its own. Each write raises `version`."""

    id: str
    title: str
    status: TaskStatus = "pending"
    summary: str = ""
    evidence: list[str] = []
    assignee: str | None = None
    depends_on: list[str] = []
    version: Annotated[int, Meta(ge=1)] = 1

    @property
    def open(self) -> bool:
        return self.status not in ("completed", "cancelled")


class TaskList(Record):
    """The tasks that could be read."""

    tasks: list[Task]
    #: One sentence for each file that could not be read.
    damaged: list[str]


class Report(Record):
    """The agent's assessment of one round, against the report before."""

    version: int
    progress: Trend
    at: str
    summary: str
    completed: list[str] = []
    evidence: list[str] = []
    blockers: list[str] = []
    next_steps: list[str] = []


class UserWait(Record, tag_field="on", tag="user"):
    """A question that only the user's answer ends."""

    id: str
    question: str


class TaskWait(Record, tag_field="on", tag="tasks"):
    """A wait for workers to change these tasks."""

    tasks: list[str]


class Answer(Record):
    """The user's reply to a question."""

    id: str
    question: str
    text: str


class Signal(Record):
    """Something that happened, of which the agent should hear."""

    kind: SignalKind
    subject: str = ""


class Reminder(Record):
    """Signals that were sent together. It is sent again until it is acknowledged."""

    id: str
    signals: list[Signal]


class Reminders(Record):
    """The signals not yet sent, and the reminder not yet acknowledged."""

    pending: list[Signal] = []
    outstanding: Reminder | None = None
    issued: int = 0
    #: How many were issued since the user last acted or report `last_report` was written.
    unanswered: int = 0
    last_report: int = 0


class Blocker(Record):
    """A goal of the gate's graph that keeps the gate from passing."""

    goal: str
    #: Its state, or `error`.
    state: str
    evidence: list[str]


class GateResult(Record):
    """The answer of one run of the gate."""

    passed: bool
    state: str
    run_id: str
    at: str
    blockers: list[Blocker]


class Gate(Record):
    """The graph that must pass before the goal completes."""

    #: Relative to the project.
    graph: str
    #: A digest for each part of what decides the gate, as the user last accepted it.
    standard: dict[str, str]
    allow_recorded: bool = False
    last: GateResult | None = None


class Targets(Record):
    """The files that the gate judged when the user last accepted it."""

    files: list[str]


class Moved(Record):
    """How a gate differs from the one that the user accepted."""

    #: The parts of the standard that differ, and `targets` if any is missing.
    changed: list[str]
    #: The files that it judged, and no longer does.
    missing: list[str]


class Transition(Record):
    """One entry in a goal's history."""

    at: str
    what: str
    detail: str = ""


class AgentGoal(Record):
    """An outcome that an agent works towards, as `goal.json` holds it."""

    id: str
    owner: str
    outcome: str
    criteria: list[str] = []
    state: AgentState = "active"
    #: A pause keeps the wait, and a resume goes back to it.
    wait: UserWait | TaskWait | None = None
    gate: Gate | None = None
    #: What the agent said on completing.
    summary: str | None = None
    answers: list[Answer] = []
    events: list[Transition] = []
    reminders: Reminders = field(default_factory=Reminders)
    #: For the digest of each scope's token: its tasks, and who had each when it was granted.
    scopes: dict[str, dict[str, str | None]] = {}

    @property
    def finished(self) -> bool:
        return self.state in ("completed", "cleared")

    @property
    def awaited(self) -> list[str]:
        """The tasks that it waits for, or would if it were not paused."""
        return self.wait.tasks if isinstance(self.wait, TaskWait) else []


class Status(AgentGoal, kw_only=True):
    """A goal with a summary of its other records, small enough to show to a model."""

    folder: str
    has_plan: bool
    task_counts: dict[TaskStatus, int]
    #: The first open tasks, those waited for ahead of the others.
    open_tasks: list[Task]
    #: What the next report must expect.
    report_version: int
    last_report: Report | None
    damaged: list[str]


class Overview(Record):
    """All of one goal's records."""

    goal: AgentGoal
    current: bool
    plan: str
    tasks: list[Task]
    reports: list[Report]
    damaged: list[str]


class Registry(Record):
    """An owner's goals, oldest first. The last is current, unless it was cleared."""

    history: list[str] = []


class Grant(Record):
    """A scope's token, which is shown only once, and the tasks that it opens."""

    token: str
    tasks: list[Task]


class Synced(Record):
    """The gate's answer, and the ids of the tasks that changed because of it."""

    gate: GateResult
    added: list[str] = []
    updated: list[str] = []
    closed: list[str] = []
    damaged: list[str] = []
