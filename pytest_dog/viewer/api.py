"""What the page can ask `dog view` about a store."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from pytest_dog.config.project import Project
from pytest_dog.core.errors import DogError
from pytest_dog.core.record import RunRecord
from pytest_dog.graph.model import Goal, Graph, written_id
from pytest_dog.reports.phrases import path_from
from pytest_dog.store.ledger import Ledger, StoredRevision
from pytest_dog.viewer.agent import AgentGoals, agent_goals
from pytest_dog.viewer.details import GoalDetails, settled_details, transcript_of, written_details
from pytest_dog.viewer.graph_view import GraphView, revision_view, run_view
from pytest_dog.viewer.history import LastRecords, Streak, streaks
from pytest_dog.viewer.states import RunSummary, summary_of, urgency


class NotFound(DogError):
    """What was asked for is not in the store."""


class GraphListing(Struct, frozen=True):
    """A graph, with its runs and revisions newest first."""

    path: str
    runs: list[RunSummary]
    #: Whether it has older runs.
    more: bool
    revisions: list[StoredRevision]


class Index(Struct, frozen=True):
    """What the store holds."""

    graphs: list[GraphListing]
    #: The run to show a reader who has named none: the most urgent of the latest session's runs and
    #: of those that still go on.
    opening: RunSummary | None
    #: Each graph's latest run if that has not passed, most urgent first.
    unfinished: list[RunSummary]


class ViewerApi:
    """One method for each of the page's requests. Each reads the store anew, and never writes.

    `options` are added to the commands that the page suggests.
    """

    def __init__(self, store: Path, root: Path, cwd: Path, options: Sequence[str] = ()) -> None:
        self._store = store
        self._project = Project(root)
        self._cwd = cwd
        self._options = options
        # Caches of ended runs, which never change. The page polls while another one is running.
        self._summaries: dict[str, RunSummary] = {}
        self._last_records: tuple[str, LastRecords] | None = None

    def index(self, runs: int = 8) -> Index:
        """Every graph, with that many of its runs."""
        with self._ledger() as ledger:
            revisions: dict[str, list[StoredRevision]] = defaultdict(list)
            for revision in ledger.revisions():
                revisions[revision.path].append(revision)
            graphs = []
            for path in ledger.paths():
                found = ledger.runs(path, runs + 1)
                summaries = [self._summary(run, ledger) for run in found[:runs]]
                graphs.append(GraphListing(path, summaries, len(found) > runs, revisions[path]))
        latest = [run for graph in graphs for run in graph.runs[:1]]
        latest.sort(key=lambda run: run.started, reverse=True)
        current = [
            run for run in latest if run.session == latest[0].session or run.state == "running"
        ]
        # A graph that has since been deleted would otherwise be listed as failing for ever.
        failing = (run for run in latest if not run.passed)
        unfinished = (run for run in failing if self._project.path_of(run.path).exists())
        return Index(
            graphs, min(current, key=urgency, default=None), sorted(unfinished, key=urgency)
        )

    def run(self, id: str) -> GraphView:
        with self._ledger() as ledger:
            run, last = _run(ledger, id), self._last_records
            if last is None or last[0] != id:
                last = self._last_records = id, LastRecords(ledger, run)
            outline, events = ledger.outline(id), ledger.events(id)
            return run_view(run, outline, events, last[1], self._options, self._typed)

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
        with self._ledger() as ledger:
            return agent_goals(self._cwd, ledger)

    def _summary(self, run: RunRecord, ledger: Ledger) -> RunSummary:
        if run.passed or run.state == "running":
            return summary_of(run)
        if run.run_id not in self._summaries:
            self._summaries[run.run_id] = summary_of(_run(ledger, run.run_id))
        return self._summaries[run.run_id]

    def _typed(self, name: str) -> str:
        return path_from(self._cwd, self._project.path_of(name))

    def _ledger(self) -> Ledger:
        return Ledger(self._store, read_only=True)


def _run(ledger: Ledger, id: str, only: str | None = None) -> RunRecord:
    if run := ledger.run(id, only):
        return run
    raise NotFound(f"This store has no run {id!r}.")


def _revision(ledger: Ledger, digest: str) -> Graph:
    if graph := ledger.revision(digest):
        return graph
    raise NotFound(f"This store has no revision {digest!r}.")


def _goal(graph: Graph, id: str) -> Goal:
    if goal := graph.goals.get(id):
        return goal
    raise NotFound(f"{graph.path} has no goal {id!r}. Choose one in the graph.")
