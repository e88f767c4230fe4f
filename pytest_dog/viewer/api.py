"""What the page can ask `dog view` about a store."""

from pathlib import Path

from msgspec import Struct

from pytest_dog.core.errors import DogError
from pytest_dog.core.record import RunRecord
from pytest_dog.graph.model import Goal, Graph, written_id
from pytest_dog.store.ledger import Ledger, Revision
from pytest_dog.viewer.agent import AgentGoals, agent_goals
from pytest_dog.viewer.details import GoalDetails, settled_details, transcript_of, written_details
from pytest_dog.viewer.graph_view import GraphView, RunSummary, revision_view, run_view, summary_of
from pytest_dog.viewer.history import Streak, earlier_runs, streaks


class NotFound(DogError):
    """What was asked for is not in the store."""


class GraphListing(Struct, frozen=True):
    """A graph, with its runs and revisions newest first."""

    path: str
    runs: list[RunSummary]
    #: Whether it has older runs.
    more: bool
    revisions: list[Revision]


class ViewerApi:
    """One method for each of the page's requests. Each reads the store anew, and never writes."""

    def __init__(self, store: Path, project: Path) -> None:
        self._store = store
        self._project = project
        # Caches of ended runs, which never change. The page polls while another one is running.
        self._summaries: dict[str, RunSummary] = {}
        self._previous: RunRecord | None = None

    def index(self, runs: int = 8) -> list[GraphListing]:
        """Every graph, with that many of its runs."""
        with self._ledger() as ledger:
            revisions: dict[str, list[Revision]] = {}
            for revision in ledger.revisions():
                revisions.setdefault(revision.path, []).append(revision)
            listed = []
            for path in sorted(revisions):
                found = ledger.runs(path, runs + 1)
                summaries = [self._summary(run, ledger) for run in found[:runs]]
                listed.append(GraphListing(path, summaries, len(found) > runs, revisions[path]))
        return listed

    def run(self, id: str) -> GraphView:
        with self._ledger() as ledger:
            run = _run(ledger, id)
            return run_view(run, ledger.outline(id), ledger.events(id), self._before(run, ledger))

    def revision(self, id: str) -> GraphView:
        with self._ledger() as ledger:
            return revision_view(id, _revision(ledger, id))

    def run_goal(self, id: str, goal: str) -> GoalDetails:
        with self._ledger() as ledger:
            run, events = _run(ledger, id, goal), ledger.events(id, goal)
            if record := run.goals.get(goal):
                return settled_details(record, events, transcript_of(record, run, ledger))
            written = _goal(_revision(ledger, run.digest), written_id(goal))
            return written_details(written, events)

    def revision_goal(self, id: str, goal: str) -> GoalDetails:
        with self._ledger() as ledger:
            return written_details(_goal(_revision(ledger, id), goal))

    def history(self, path: str, goal: str) -> list[Streak]:
        """A request of its own, since reading many runs would delay the goal's details."""
        with self._ledger() as ledger:
            return streaks(ledger.history(path, goal))

    def agent(self) -> AgentGoals:
        return agent_goals(self._project)

    def _before(self, run: RunRecord, ledger: Ledger) -> RunRecord | None:
        if not (earlier := earlier_runs(ledger, run, 1)):
            return None
        previous = self._previous
        if previous is None or previous.run_id != earlier[0]:
            previous = self._previous = ledger.run(earlier[0])
        return previous

    def _summary(self, run: RunRecord, ledger: Ledger) -> RunSummary:
        if run.state != "needs_human":
            return summary_of(run)
        if run.run_id not in self._summaries:
            self._summaries[run.run_id] = summary_of(_run(ledger, run.run_id))
        return self._summaries[run.run_id]

    def _ledger(self) -> Ledger:
        return Ledger(self._store, read_only=True)


def _run(ledger: Ledger, id: str, only: str | None = None) -> RunRecord:
    if run := ledger.run(id, only):
        return run
    raise NotFound(f"This store has no run {id!r}. Choose one from the list.")


def _revision(ledger: Ledger, digest: str) -> Graph:
    if graph := ledger.revision(digest):
        return graph
    raise NotFound(f"This store has no revision {digest!r}. Choose one from the list.")


def _goal(graph: Graph, id: str) -> Goal:
    if goal := graph.goals.get(id):
        return goal
    raise NotFound(f"{graph.path} has no goal {id!r}. Choose one in the graph.")
