"""What the page can ask about a store. Each answer is a fresh look, and changes nothing."""

from pathlib import Path

from msgspec import Struct

from pytest_dog.core.errors import DogError
from pytest_dog.core.record import RunRecord
from pytest_dog.graph.model import Goal, Graph
from pytest_dog.store.ledger import Ledger, Revision
from pytest_dog.viewer.agent import AgentGoals, agent_goals
from pytest_dog.viewer.details import Details, settled_details, transcript_of, written_details
from pytest_dog.viewer.history import Streak, earlier_runs, spells
from pytest_dog.viewer.scenes import Heading, Scene, heading_of, revision_scene, run_scene


class Missing(DogError):
    """What was asked for is not in the store."""


class Listed(Struct, frozen=True):
    """A graph, with its runs and revisions newest first."""

    path: str
    runs: list[Heading]
    #: Whether it has older runs.
    more: bool
    revisions: list[Revision]


class Answers:
    def __init__(self, store: Path, project: Path) -> None:
        self._store = store
        self._project = project
        # An ended run never changes, and these would be read again at each look at a live one.
        self._undecided: dict[str, Heading] = {}
        self._previous: RunRecord | None = None

    def index(self, runs: int = 8) -> list[Listed]:
        """Every graph, with that many of its runs."""
        with self._ledger() as ledger:
            revisions: dict[str, list[Revision]] = {}
            for revision in ledger.revisions():
                revisions.setdefault(revision.path, []).append(revision)
            listed = []
            for path in sorted(revisions):
                found = ledger.runs(path, runs + 1)
                headings = [self._heading(run, ledger) for run in found[:runs]]
                listed.append(Listed(path, headings, len(found) > runs, revisions[path]))
        return listed

    def run(self, id: str) -> Scene:
        with self._ledger() as ledger:
            run = _run(ledger, id)
            return run_scene(run, ledger.outline(id), ledger.events(id), self._before(run, ledger))

    def revision(self, id: str) -> Scene:
        with self._ledger() as ledger:
            return revision_scene(id, _revision(ledger, id))

    def run_goal(self, id: str, goal: str) -> Details:
        with self._ledger() as ledger:
            run, events = _run(ledger, id, goal), ledger.events(id, goal)
            if record := run.goals.get(goal):
                return settled_details(record, events, transcript_of(record, run, ledger))
            # A copy's id is its goal's, and then a suffix in brackets.
            written = _goal(_revision(ledger, run.digest), goal.partition("[")[0])
            return written_details(written, events)

    def revision_goal(self, id: str, goal: str) -> Details:
        with self._ledger() as ledger:
            return written_details(_goal(_revision(ledger, id), goal))

    def history(self, path: str, goal: str) -> list[Streak]:
        """Apart from a goal's details, since it takes a search through many runs."""
        with self._ledger() as ledger:
            return spells(ledger.history(path, goal))

    def agent(self) -> AgentGoals:
        return agent_goals(self._project)

    def _before(self, run: RunRecord, ledger: Ledger) -> RunRecord | None:
        if not (earlier := earlier_runs(ledger, run, 1)):
            return None
        previous = self._previous
        if previous is None or previous.run_id != earlier[0]:
            previous = self._previous = ledger.run(earlier[0])
        return previous

    def _heading(self, run: RunRecord, ledger: Ledger) -> Heading:
        if run.state != "needs_human":
            return heading_of(run)
        if run.run_id not in self._undecided:
            self._undecided[run.run_id] = heading_of(_run(ledger, run.run_id))
        return self._undecided[run.run_id]

    def _ledger(self) -> Ledger:
        return Ledger(self._store, read_only=True)


def _run(ledger: Ledger, id: str, only: str | None = None) -> RunRecord:
    if run := ledger.run(id, only):
        return run
    raise Missing(f"This store has no run {id!r}. Choose one from the list.")


def _revision(ledger: Ledger, digest: str) -> Graph:
    if graph := ledger.revision(digest):
        return graph
    raise Missing(f"This store has no revision {digest!r}. Choose one from the list.")


def _goal(graph: Graph, id: str) -> Goal:
    if goal := graph.goals.get(id):
        return goal
    raise Missing(f"{graph.path} has no goal {id!r}. Choose one in the graph.")
