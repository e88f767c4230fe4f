"""The record of a run. The ledger keeps it, and every report is a view of it."""

from collections.abc import Iterator, Mapping
from typing import Any, Literal

from msgspec import Struct

from pytest_dog.core.state import State, passes
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import (
    KNOWN,
    WAIVED,
    Anchor,
    Evidence,
    Finding,
    Lookup,
    Ruling,
    Usage,
    Verdict,
)

Source = Literal["judged", "store", "lock", "review", "plugin"]
#: How a goal counts in its parent, where that is not the plain way.
Role = Literal["soft", "tolerable", "degrade", "substitute"]


class Excuses(Struct, frozen=True):
    """What baselines and waivers make of one verdict."""

    #: A label or None for each finding. A fail without findings counts as one.
    labels: tuple[str | None, ...] = ()
    waivers: tuple[Verdict, ...] = ()
    mended: tuple[Finding, ...] = ()
    #: Why it could not be told which findings are excused, so that they block.
    hindrance: str | None = None
    #: By their numbers, findings that are shown at another occurrence of their quote, in new text.
    moved: dict[int, Finding] = {}

    @property
    def cover_all(self) -> bool:
        return bool(self.labels) and all(label in (KNOWN, WAIVED) for label in self.labels)


class Outcome(Struct, frozen=True):
    """How a question was answered in one run, or why it was not."""

    verdict: Verdict | None = None
    source: Source | None = None
    error: str | None = None
    #: False for a verdict that only says why there is none, such as a dispute.
    reusable: bool = True
    usage: Usage = Usage()
    started: float | None = None
    seconds: float = 0.0
    #: What the verdict is filed under. With a trace, that may have another context.
    anchor: Anchor | None = None
    #: Whether earlier findings were merged in just now, so that it is a new verdict to keep.
    amended: bool = False
    excuses: Excuses = Excuses()
    #: The blame judgments that it rests on.
    blames: tuple["Outcome", ...] = ()


class GoalRecord(Struct, frozen=True, kw_only=True, rename="camel"):
    """How one goal settled, and why."""

    id: str
    title: str | None = None
    kind: Literal["leaf", "composite"]
    state: State
    #: Its own verifier's answer; for a composite, its assertion's.
    verdict: Ruling | None = None
    inherited: bool = False
    #: Whether it is a reason that the gate did not pass.
    blocking: bool = False
    #: Whether the reason starts here, rather than in a blocking child.
    origin: bool = False
    #: For a blocking goal, its ancestors from its parent up to the top goal.
    trail: tuple[str, ...] = ()
    #: Whether its failure is excused by the baseline.
    known: bool = False
    #: Whether its findings block only for want of something, such as a blame judgment.
    provisional: bool = False
    #: The baseline's findings in its object that have since been mended.
    mended: tuple[Finding, ...] = ()
    #: The waivers of its findings: `by` gave each, and its summary says why.
    waivers: tuple[Verdict, ...] = ()
    source: Source | None = None
    by: str | None = None
    at: str | None = None
    error: str | None = None
    reason: str = ""
    #: Why it was judged again: the parts of the anchor that differ from its last run's.
    changed: tuple[str, ...] = ()
    #: If only the context differs, the lookup whose result has changed.
    changed_lookup: Lookup | None = None
    #: What its judge looked up in the context.
    lookups: tuple[Lookup, ...] = ()
    #: When its verifier started, in seconds since the epoch.
    started: float | None = None
    seconds: float = 0.0
    evidence: Evidence = Evidence()
    votes: tuple[Verdict, ...] = ()
    #: What the verifier could not be shown.
    gaps: tuple[str, ...] = ()
    read: float = 1.0
    anchor: Anchor | None = None
    usage: Usage = Usage()
    instruction: str | None = None
    script: str | None = None
    target: str | None = None
    context: str | None = None
    #: What its script is given.
    args: Any = None
    #: Where the goal is written.
    file: str = ""
    line: int = 1
    #: A composite's outermost operator: `all`, `any`, `not`, `atLeast N` or `each`.
    rule: str | None = None
    role: Role | None = None
    children: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    #: Whether `--dog-changed` left out some of its children, or its assertion.
    narrowed: bool = False

    @property
    def passed(self) -> bool:
        return passes(self.state) and not self.blocking


class GoalOutline(Struct, frozen=True, omit_defaults=True, rename="camel", gc=False):
    """A goal's place in its run, known before it settles."""

    id: str
    title: str | None = None
    rule: str | None = None
    role: Role | None = None
    children: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()


class RunRecord(Struct, frozen=True, kw_only=True, rename="camel"):
    """One run of one graph."""

    id: str
    title: str | None = None
    path: str
    digest: str
    run_id: str
    #: The same for all the runs of one pytest session.
    session: str | None = None
    #: The worst of the top goals' states.
    state: State | Literal["running"] = "running"
    #: The gate's answer.
    passed: bool = False
    #: False if goals were left out or stopped.
    complete: bool = False
    #: Whether `-x` or `--maxfail` stopped it, rather than an interruption.
    stopped_at_maxfail: bool = False
    started: str
    finished: str | None = None
    #: The selected goals that have no selected ancestor.
    tops: tuple[str, ...] = ()
    #: What went wrong with the run as a whole, such as a store that cannot be written.
    error: str | None = None
    #: Whether the graph could not be read. `error` then holds its problems, one on each line.
    invalid: bool = False
    #: What its reader should know or do, such as renew a baseline. None of it fails the gate.
    notices: tuple[str, ...] = ()
    usage: Usage = Usage()
    #: Children come before their parents.
    goals: dict[str, GoalRecord] = {}

    def origins(self) -> Iterator[GoalRecord]:
        """The blocking goals whose own evidence or error explains the gate's answer."""
        return (goal for goal in self.goals.values() if goal.origin)


class Settlement:
    """A settled goal, as Python tests see it.

    It is true only if the goal passed, so `assert settlement` is safe.
    """

    def __init__(self, record: GoalRecord, goals: Mapping[str, GoalRecord]) -> None:
        #: All that the JSON report says of the goal.
        self.record = record
        self.state: State = record.state
        self.passed: bool = record.passed
        self.evidence: Evidence = record.evidence
        self._goals = goals

    @property
    def children(self) -> dict[str, "Settlement"]:
        goals = self._goals
        return {id: Settlement(goals[id], goals) for id in self.record.children if id in goals}

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        reason = f": {one_line(self.record.reason)}" if self.record.reason else ""
        return f"<Settlement {self.record.id} {self.state}{reason}>"
