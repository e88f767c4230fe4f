"""The report of `--dog-html`: the page of `dog view`, with a session's runs saved in it."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec import Struct

from pytest_dog.core.answer import ExitCode
from pytest_dog.core.errors import DogError
from pytest_dog.core.record import GoalRecord, RunRecord
from pytest_dog.core.verdict import Turn
from pytest_dog.reports.session import SessionRecord
from pytest_dog.store.ledger import Event, Ledger
from pytest_dog.viewer.details import GoalDetails, settled_details, transcript_of
from pytest_dog.viewer.graph_view import GraphView, by_goal, run_view
from pytest_dog.viewer.history import LastRecords, Streak, earlier_runs, streaks
from pytest_dog.viewer.page import page
from pytest_dog.viewer.redaction import first_line
from pytest_dog.viewer.states import summary_of, urgency

_EARLIER_RUNS = 10


class SavedRun(Struct, frozen=True):
    """A run with all that the page would ask a server about it."""

    graph: GraphView
    #: Both are in the order of the graph's nodes.
    details: list[GoalDetails]
    histories: list[list[Streak]]


class SavedSession(Struct, frozen=True):
    """All that a saved page holds."""

    #: The one that most needs its reader comes first.
    runs: list[SavedRun]
    #: What holds for the whole session.
    notes: list[str]
    #: The page's title if there are no runs.
    heading: str


def saved_page(session: SessionRecord, store: Path) -> bytes:
    """With a broken store, only the history is missing."""
    runs = sorted((*session.invalid, *session.runs), key=lambda run: urgency(summary_of(run)))
    notes = [*map(first_line, session.problems), *session.nothing_changed()]
    if session.exit_code and session.answer == ExitCode.PASSED:
        notes.append(f"pytest exited with {session.exit_code}, for a reason outside the graphs.")
    is_unchanged = session.unchanged and not session.exit_code
    heading = "Nothing to judge" if is_unchanged else "No graph ran"
    return page(SavedSession([_saved(run, store, session.options) for run in runs], notes, heading))


def _saved(run: RunRecord, store: Path, options: Sequence[str]) -> SavedRun:
    events: list[Event] = []
    transcripts: dict[str, list[Turn]] = {}
    records: dict[str, list[tuple[str, GoalRecord]]] = {
        id: [(run.run_id, goal)] for id, goal in run.goals.items()
    }
    last = None
    with suppress(DogError), Ledger(store, read_only=True) as ledger:
        events = ledger.events(run.run_id)
        transcripts = {id: transcript_of(goal, run, ledger) for id, goal in run.goals.items()}
        last = LastRecords(ledger, run)
        for earlier in islice(earlier_runs(ledger, run), _EARLIER_RUNS):
            for past in ledger.goals(earlier.run_id, GoalRecord):
                if past.id in records:
                    records[past.id].append((earlier.run_id, past))

    steps = by_goal(events)
    return SavedRun(
        run_view(run, run.goals.values(), events, last, options),
        [
            settled_details(goal, steps[id], transcripts.get(id, ()))
            for id, goal in run.goals.items()
        ],
        [streaks(each) if len(each) > 1 else [] for each in records.values()],
    )
