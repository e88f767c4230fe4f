"""Looking verdicts up and recording them, through the same hooks that other plugins use."""

from collections import defaultdict
from contextlib import closing

import msgspec
import pytest

from pytest_dog.core.errors import DogError
from pytest_dog.core.record import GoalRecord, RunRecord
from pytest_dog.core.verdict import Verdict
from pytest_dog.engine.outcome import Outcome
from pytest_dog.engine.reuse import VerdictLookup
from pytest_dog.plugin.base import Part
from pytest_dog.plugin.configuration import setup_of
from pytest_dog.store.database import Database
from pytest_dog.store.lock import Entry, LockFile, Scope, entry_for, verdict_scope
from pytest_dog.verifiers.question import NO_JUDGE, Question


class Inheritance(Part):
    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config)
        self._rejudge = setup_of(config).settings.rejudge
        self._asking: tuple[Question, VerdictLookup] | None = None

    def lookup(self, question: Question, precedents: VerdictLookup) -> Outcome | None:
        self._asking = question, precedents
        found = self.config.hook.pytest_dog_lookup(anchor=question.anchor, config=self.config)
        if isinstance(found, Outcome) or found is None:
            return found if found and found.verdict else None
        try:
            given = found if isinstance(found, bytes | str) else msgspec.json.encode(found)
            return Outcome(msgspec.json.decode(given, type=Verdict), "plugin")
        except (msgspec.MsgspecError, TypeError) as error:
            raise DogError(
                f"pytest_dog_lookup returned no verdict ({error}). Return None, or a verdict that "
                "pytest_dog_settled was given, or its to_json()."
            ) from None

    @pytest.hookimpl(tryfirst=True)
    def pytest_dog_lookup(self) -> Outcome | None:
        assert self._asking is not None
        question, precedents = self._asking
        # An empty outcome keeps the other plugins from being asked.
        closed = self._rejudge or question.anchor.judge == NO_JUDGE
        return precedents.find(question) or (Outcome() if closed else None)


class Recorder(Part):
    """Writes lock files for `--dog-record`, also after an interruption."""

    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config)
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
        if run.complete and not setup_of(self.config).project.checkout:
            anchors = (goal.anchor for goal in run.goals.values() if goal.anchor)
            self._in_use[run.path] = set(map(verdict_scope, anchors))

    def write(self) -> list[str]:
        """What went wrong, if anything."""
        setup, problems = setup_of(self.config), []
        for graph, entries in self._entries.items():
            try:
                with closing(Database(setup.store)) as database:
                    LockFile(setup.project.path_of(graph)).add(
                        database, entries, self._in_use.get(graph)
                    )
            except DogError as error:
                problems.append(str(error))
        return problems
