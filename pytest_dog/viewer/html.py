"""The report of `--dog-html`: the page of `dog view`, with a session's runs saved in it."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from pytest_dog.core.errors import DogError
from pytest_dog.core.record import GoalOutline, GoalRecord, RunRecord
from pytest_dog.core.verdict import Turn
from pytest_dog.store.ledger import Event, Ledger
from pytest_dog.viewer.details import GoalDetails, settled_details, transcript_of
from pytest_dog.viewer.graph_view import GraphView, by_goal, run_view
from pytest_dog.viewer.history import Streak, earlier_runs, streaks
from pytest_dog.viewer.page import page

_EARLIER_RUNS = 10


class SavedRun(Struct, frozen=True):
    """A run with all that the page would ask a server about it."""

    graph: GraphView
    #: Both are in the order of the graph's nodes.
    details: list[GoalDetails]
    histories: list[list[Streak]]


def html_report(runs: Sequence[RunRecord], store: Path, exit_code: int) -> bytes:
    """The runs that did not pass come first. With a broken store, only history is missing."""
    saved = [_saved(run, store) for run in sorted(runs, key=lambda run: run.passed)]
    if exit_code and all(run.passed for run in runs):
        for each in saved:
            each.graph.notes.append(
                f"pytest exited with {exit_code}, for another reason than this."
            )
    return page(saved)


def _saved(run: RunRecord, store: Path) -> SavedRun:
    events: list[Event] = []
    transcripts: dict[str, list[Turn]] = {}
    records: dict[str, list[tuple[str, GoalRecord]]] = {
        id: [(run.run_id, goal)] for id, goal in run.goals.items()
    }
    previous = None
    with suppress(DogError), Ledger(store, read_only=True) as ledger:
        events = ledger.events(run.run_id)
        transcripts = {id: transcript_of(goal, run, ledger) for id, goal in run.goals.items()}
        for earlier in earlier_runs(ledger, run, _EARLIER_RUNS):
            previous = previous or ledger.run(earlier)
            for past in ledger.goals(earlier, GoalRecord):
                if past.id in records:
                    records[past.id].append((earlier, past))

    outline = [
        GoalOutline(id, goal.title, goal.rule, goal.role, goal.children, goal.depends_on)
        for id, goal in run.goals.items()
    ]
    steps = by_goal(events)
    return SavedRun(
        run_view(run, outline, events, previous),
        [
            settled_details(goal, steps[id], transcripts.get(id, ()))
            for id, goal in run.goals.items()
        ],
        [streaks(each) if len(each) > 1 else [] for each in records.values()],
    )
