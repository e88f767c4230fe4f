"""What a graph's earlier runs add to the page: each goal's changes, and its verdicts over time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from pytest_dog.capture.quotes import squeeze
from pytest_dog.core.record import GoalRecord, RunRecord
from pytest_dog.core.verdict import Finding
from pytest_dog.engine.reuse import changed_parts
from pytest_dog.store.ledger import Ledger
from pytest_dog.viewer.redaction import reason_of, redacted_finding, shortened
from pytest_dog.viewer.states import goal_state

_LONGEST_REASON = 160


class Streak(Struct, frozen=True, omit_defaults=True, gc=False):
    """Runs in a row in which a goal had the same state and the same verdict."""

    #: The latest of them.
    run: str
    runs: int
    state: str
    by: str | None = None
    at: str | None = None
    reason: str = ""


class GoalChange(Struct, frozen=True):
    """How a goal differs from its last record. A side is None if it was not in the graph then."""

    id: str
    before: str | None
    after: str | None
    #: The run that has that record, and when it started.
    run: str | None = None
    started: str | None = None
    #: The parts of its anchor that differ.
    parts: tuple[str, ...] = ()
    gained: Sequence[Finding] = ()
    lost: Sequence[Finding] = ()


class LastRecords:
    """Each goal's last record before a run, from whichever run settled all of that goal."""

    def __init__(self, ledger: Ledger, run: RunRecord) -> None:
        self._records: dict[str, tuple[RunRecord, GoalRecord]] = {}
        #: Whether they go back to a complete run, so that a goal without one is new.
        self._are_complete = False
        for earlier in earlier_runs(ledger, run):
            for goal in filter(_is_whole, ledger.goals(earlier.run_id, GoalRecord)):
                self._records.setdefault(goal.id, (earlier, goal))
            if earlier.complete:
                self._are_complete = True
                break

    def __bool__(self) -> bool:
        return bool(self._records)

    def were_of_another_revision(self, run: RunRecord) -> bool:
        return any(earlier.digest != run.digest for earlier, _ in self._records.values())

    def changes(self, run: RunRecord) -> Iterator[GoalChange]:
        for goal in filter(_is_whole, run.goals.values()):
            if goal.id in self._records:
                change = _change(*self._records[goal.id], goal)
                if change.before != change.after or change.parts or change.gained or change.lost:
                    yield change
            elif self._are_complete:
                yield GoalChange(goal.id, None, goal_state(goal), gained=_only_in(goal, None))
        for id, (earlier, old) in self._records.items():
            if run.complete and id not in run.goals:
                yield GoalChange(id, goal_state(old), None, earlier.run_id, earlier.started)


def earlier_runs(ledger: Ledger, run: RunRecord) -> Iterator[RunRecord]:
    """The graph's ended runs that began before `run`, newest first and without their goals."""
    runs = ledger.runs(run.path)
    return (each for each in runs if each.state != "running" and each.started < run.started)


def streaks(history: Iterable[tuple[str, GoalRecord]]) -> list[Streak]:
    """Group a goal's records, each given with its run's id, and keep their order."""
    found = []
    for (state, by, at), alike in groupby(history, lambda it: _verdict_of(it[1])):
        (run, goal), *others = alike
        reason = shortened(reason_of(goal), _LONGEST_REASON)
        found.append(Streak(run, 1 + len(others), state, by, at, reason))
    return found


def _verdict_of(goal: GoalRecord) -> tuple[str, str | None, str | None]:
    return goal_state(goal), goal.by, goal.at


def _is_whole(goal: GoalRecord) -> bool:
    """A goal that was stopped, or of which a part was left out, says nothing about a change."""
    return goal.state != "cancelled" and not goal.narrowed


def _change(earlier: RunRecord, old: GoalRecord, new: GoalRecord) -> GoalChange:
    return GoalChange(
        new.id,
        goal_state(old),
        goal_state(new),
        earlier.run_id,
        earlier.started,
        changed_parts(old.anchor, new.anchor) if new.anchor else (),
        gained=_only_in(new, old),
        lost=_only_in(old, new),
    )


def _only_in(goal: GoalRecord, other: GoalRecord | None) -> list[Finding]:
    """Its faults that `other` lacks. An error has none because it did not look, so none count."""
    if other and other.error:
        return []
    unmatched = Counter(map(_identity, _faults(other) if other else ()))
    found = []
    for finding in _faults(goal):
        unmatched[identity := _identity(finding)] -= 1
        if unmatched[identity] < 0:
            found.append(redacted_finding(finding))
    return found


def _faults(goal: GoalRecord) -> Sequence[Finding]:
    return () if goal.state == "success" else goal.evidence.findings


def _identity(finding: Finding) -> tuple[str | None, str]:
    """The same passage is the same finding, wherever it has moved and however it is described."""
    return finding.file, squeeze(finding.quote or finding.note)
