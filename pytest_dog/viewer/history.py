"""What a graph's other runs add to the page."""

from collections.abc import Iterable
from itertools import groupby, islice

from msgspec import Struct

from pytest_dog.core.record import GoalRecord, RunRecord
from pytest_dog.core.text import one_line
from pytest_dog.reports.phrases import state_word
from pytest_dog.store.ledger import Ledger
from pytest_dog.viewer.redaction import reason_of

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


def streaks(history: Iterable[tuple[str, GoalRecord]]) -> list[Streak]:
    """Group a goal's records, each given with its run's id, and keep their order."""
    found = []
    for (state, by, at), alike in groupby(history, lambda it: _verdict_of(it[1])):
        (run, goal), *others = alike
        reason = one_line(reason_of(goal), _LONGEST_REASON)
        found.append(Streak(run, 1 + len(others), state, by, at, reason))
    return found


def earlier_runs(ledger: Ledger, run: RunRecord, most: int) -> list[str]:
    """The ids of the graph's ended runs that began before `run`, newest first."""
    ended = (other for other in ledger.runs(run.path) if other.state != "running")
    return list(islice((other.run_id for other in ended if other.started < run.started), most))


def _verdict_of(goal: GoalRecord) -> tuple[str, str | None, str | None]:
    return state_word(goal), goal.by, goal.at
