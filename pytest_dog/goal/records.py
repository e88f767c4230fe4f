"""What is kept about a goal. As JSON, every field's name is in camelCase."""

import time
from typing import Annotated, Literal

from msgspec import Meta, Struct, field

AgentState = Literal["active", "waiting", "paused", "completed", "cleared"]
TaskStatus = Literal["pending", "in_progress", "blocked", "completed", "cancelled"]
Trend = Literal["baseline", "advanced", "unchanged", "regressed"]
#: `user` stands for the user's answer, consent, revision or resume, and for starting a driver.
SignalKind = Literal["turn", "task", "gate", "user"]

DEFAULT_OWNER = "default"
DEFAULT_TURNS = 50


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
    #: What is to be done. Unlike the summary, no worker can change it.
    description: str = ""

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
    #: The latest report that is the baseline or an advance.
    last_report: int = 0
    #: Whether reminding has stopped for want of such a report.
    stalled: bool = False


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


class Moved(Record):
    """How a gate differs from the one that the user accepted."""

    #: The parts of the standard that differ; then `targets`, `vanished` and `flipped`, if they do.
    changed: list[str]
    #: The files that it judged, and no longer does.
    missing: list[str]
    #: What differs in the standard, by name.
    files: list[str] = []
    #: The files that it judges, and that have lost all their text.
    emptied: list[str] = []
    vanished: list[str] = []
    flipped: list[str] = []


class Gate(Record):
    """The graph that must pass before the goal completes."""

    #: Relative to the project.
    graph: str
    #: A digest for each part of what decides the gate, as the user last accepted it.
    standard: dict[str, str]
    allow_recorded: bool = False
    last: GateResult | None = None
    #: It was accepted with no judge, so that only recorded verdicts can pass it.
    keyless: bool = False
    #: What needed consent when the gate was last inspected, and since when.
    moved: Moved | None = None
    moved_since: str = ""
    #: What needed consent in each linked git worktree when the gate was last inspected there.
    worktrees: dict[str, Moved] = {}

    @property
    def takes_recorded(self) -> bool:
        return self.allow_recorded or self.keyless


class Targets(Record):
    """The files that the gate judged when the user last accepted it."""

    files: list[str]
    sizes: dict[str, int] = {}


class SourceText(Record):
    """A file or a setting that is part of a standard."""

    digest: str
    #: None if it is binary, secret or too large, or was not asked for.
    text: str | None = None


class SourceTexts(Record):
    """What each part of the standard was made of when the user last accepted it."""

    parts: dict[str, dict[str, SourceText]]


class FirstTexts(Record):
    """The judged files when the goal got its gate."""

    files: dict[str, SourceText]


class ProjectFiles(Record):
    """A digest of each of the project's files, as they were when the goal was created."""

    digests: dict[str, str]
    commit: str


class Vanished(Record):
    """A goal of the gate that failed, and then was no longer there to fail."""

    goal: str
    how: Literal["gone", "cut", "emptied", "renamed"]
    #: For a section that only has another heading, its goal now.
    successor: str | None = None
    accepted: bool = False

    @property
    def needs_consent(self) -> bool:
        return not self.accepted and self.how != "renamed"


class Flip(Record):
    """Two verdicts on the same bytes and the same question."""

    goal: str
    before: str
    after: str
    before_by: str
    after_by: str
    needs_consent: bool
    accepted: bool = False


class Account(Record):
    """How the gate came to pass. Refusals and consents are among the goal's events."""

    #: Who gave the verdicts of the run that completed the goal, and how many each.
    judges: dict[str, int] = {}
    #: The goals whose failure that run excused.
    excused: list[str] = []
    vanished: list[Vanished] = []
    flipped: list[Flip] = []
    #: The goals that had failed, and passed in that run.
    turned: list[str] = []
    #: Lines that tell how the project's files had changed by then.
    edits: list[str] = []
    #: The git worktree whose files passed, if they are not the project's own.
    worktree: str | None = None


class CheckCommand(Record):
    """A command of the user's that must exit 0, and how it last ended."""

    command: str
    #: Such as `passed` or `exited 1`.
    outcome: str = "not run yet"
    #: The end of what it printed, if it did not pass.
    output: str = ""


class Allowance(Record):
    """One thing that a goal spends."""

    #: The total at which the goal is paused.
    limit: float | None = None
    #: How much more a resume then allows.
    allowance: float | None = None
    spent: float = 0


class Budget(Record):
    """The reminders, time and judges' tokens that a goal may use."""

    turns: Allowance = field(default_factory=lambda: Allowance(DEFAULT_TURNS, DEFAULT_TURNS))
    minutes: Allowance = field(default_factory=Allowance)
    tokens: Allowance = field(default_factory=Allowance)
    #: The last sign of work, in seconds since the epoch. The time since is not yet in `minutes`.
    running_since: float | None = None
    #: The minutes of this turn's long silences that `minutes` leaves out.
    uncounted: float = 0


class Transition(Record):
    """One entry in a goal's history."""

    at: str
    what: str
    detail: str = ""
    #: The way it came: `terminal`, `shell`, `agent`, `mcp`, `python`, `hook`, `drive` or `budget`.
    #: Format 1 did not record it.
    by: str = ""


class Need(Record):
    """Something that only the user can do for a goal."""

    why: Literal["question", "paused", "budget", "stalled", "consent", "review"]
    since: str
    text: str
    command: str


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
    checks: list[CheckCommand] = []
    budget: Budget = field(default_factory=Budget)
    account: Account = field(default_factory=Account)
    #: The client's conversation that the Stop hook reminds.
    conversation: str | None = None

    def receipt(self, version: int) -> str:
        """A report's id. Only its writer is shown it, so the Stop hook knows the writer by it."""
        return f"{self.id}#r{version:04}"

    @property
    def finished(self) -> bool:
        return self.state in ("completed", "cleared")

    @property
    def was_completed(self) -> bool:
        """True also once it has been cleared."""
        return self.summary is not None

    @property
    def moved(self) -> Moved | None:
        return self.gate.moved if self.gate else None

    @property
    def pause_reason(self) -> str:
        pauses = [event.detail for event in self.events if event.what == "paused"]
        return pauses[-1] if pauses and self.state == "paused" else ""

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
    needs: list[Need]


class Overview(Record):
    """All of one goal's records."""

    goal: AgentGoal
    current: bool
    plan: str
    tasks: list[Task]
    reports: list[Report]
    damaged: list[str]
    needs: list[Need]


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
    needs: list[Need] = []
