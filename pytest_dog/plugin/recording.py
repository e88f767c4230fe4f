"""`--dog-record`, through the same hooks that other plugins use."""

from collections import defaultdict
from contextlib import closing

from pytest_dog.core.errors import DogError
from pytest_dog.core.record import GoalRecord, RunRecord
from pytest_dog.core.verdict import Verdict
from pytest_dog.planning.setup import Setup
from pytest_dog.store.database import Database
from pytest_dog.store.lock import Entry, LockFile, Scope, entry_for, verdict_scope


class RecordPlugin:
    """Gathers the session's verdicts, and writes them to lock files, also after an interruption."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._entries: dict[str, list[Entry]] = defaultdict(list)
        self._in_use: dict[str, set[Scope]] = {}

    def pytest_dog_settled(self, goal: GoalRecord, verdict: Verdict | None, run: RunRecord) -> None:
        if run.path and verdict and goal.anchor and goal.source not in ("lock", "review"):
            entry = entry_for(
                goal.id, "model" if goal.instruction else "script", goal.anchor, verdict
            )
            self._entries[run.path].append(entry)

    def pytest_dog_finished(self, run: RunRecord) -> None:
        # Another checkout's files do not say which entries the project's own still need.
        if run.complete and not self._setup.project.checkout:
            anchors = (goal.anchor for goal in run.goals.values() if goal.anchor)
            self._in_use[run.path] = set(map(verdict_scope, anchors))

    def write(self) -> list[str]:
        """What went wrong, if anything."""
        setup, problems = self._setup, []
        for graph, entries in self._entries.items():
            try:
                with closing(Database(setup.store)) as database:
                    LockFile(setup.project.path_of(graph)).add(
                        database, entries, self._in_use.get(graph)
                    )
            except DogError as error:
                problems.append(str(error))
        return problems
