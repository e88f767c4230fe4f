"""The session's engine and exit code, in the process that pytest was started in."""

import threading
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from functools import partial

import msgspec
import pytest

from pytest_dog.config.options import GRAPH_OPTIONS
from pytest_dog.core.answer import ExitCode
from pytest_dog.core.errors import DogError
from pytest_dog.core.record import GoalRecord, RunRecord
from pytest_dog.core.verdict import Anchor, Usage, Verdict
from pytest_dog.engine import recording
from pytest_dog.engine.client import Client
from pytest_dog.engine.engine import Engine
from pytest_dog.engine.messages import Cancel
from pytest_dog.engine.peers import Peer
from pytest_dog.engine.run import Run
from pytest_dog.planning.setup import Setup
from pytest_dog.plugin.items import selection, spends_nothing
from pytest_dog.plugin.options import as_typed
from pytest_dog.plugin.outcomes import OutcomePlugin
from pytest_dog.plugin.progress import ProgressLine
from pytest_dog.plugin.reporting import record_key, unchanged_key, with_problems
from pytest_dog.reports.phrases import path_from
from pytest_dog.reports.session import SessionRecord
from pytest_dog.store.blobs import BlobFolder
from pytest_dog.store.database import Database
from pytest_dog.verifiers.subject import Check

_LAST_FAILED = "cache/lastfailed"


class SessionPlugin:
    """Owns the engine, passes its news on to pytest-dog's hooks, and sets the exit code."""

    def __init__(
        self,
        config: pytest.Config,
        setup: Setup,
        outcomes: OutcomePlugin,
        progress: ProgressLine,
    ) -> None:
        self.progress = progress
        #: The runs of the session's graphs, once it has ended.
        self.gates: list[Run] = []
        self._config = config
        self._setup = setup
        self._outcomes = outcomes
        self._maxfail = config.option.maxfail
        self._engine: Engine | None = None
        self._session: pytest.Session | None = None
        self._starting = threading.Lock()
        self._expects_runs = False
        self._interrupted = False
        self._cancelled = False

    def engine(self) -> Engine:
        """The first call starts it. Safe from any thread."""
        with self._starting:
            if self._engine is None:
                run_id = self._config.getoption("dog_run_id")
                self._engine = Engine(self._setup, self, maxfail=self._maxfail, run_id=run_id)
                self.progress.follow(self._engine)
            return self._engine

    def connect(self, checks_at: Callable[[str], Mapping[str, Check]]) -> Client:
        """The client of this same process."""
        peer = Peer(lambda message: client.receive(message), shares_store=True)
        send = partial(self.engine().post, peer)
        client = Client(self._setup, BlobFolder(self._setup.store), checks_at, send)
        return client

    def expect_runs(self) -> None:
        """Goals were selected, so the session fails if none is run."""
        self._expects_runs = not spends_nothing(self._config)

    def lookup(self, anchor: Anchor) -> Verdict | None:
        found = self._config.hook.pytest_dog_lookup(anchor=anchor, config=self._config)
        if found is None:
            return None
        try:
            given = found if isinstance(found, bytes | str) else msgspec.json.encode(found)
            return msgspec.json.decode(given, type=Verdict)
        except (msgspec.MsgspecError, TypeError) as error:
            raise DogError(
                f"pytest_dog_lookup returned no verdict ({error}). Return None, or a verdict that "
                "pytest_dog_settled was given, or its to_json()."
            ) from None

    def planned(self, judgments: Counter[str]) -> None:
        self.progress.announce(judgments)

    def settled(self, goal: GoalRecord, run: RunRecord, verdict: Verdict | None) -> None:
        config = self._config
        config.hook.pytest_dog_settled(goal=goal, verdict=verdict, run=run, config=config)

    def finished(self, run: RunRecord) -> None:
        self._config.hook.pytest_dog_finished(run=run, config=self._config)

    def pytest_plugin_registered(self, plugin: object) -> None:
        # This plugin comes too late for `pytest_sessionstart`.
        if isinstance(plugin, pytest.Session):
            self._session = plugin

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if selection(session.items):
            self.expect_runs()

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.failed and self._engine and self._session and self._session.shouldfail:
            self._engine.post(None, Cancel("the run stopped at --maxfail", interrupt=False))

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # xdist ends with an Interrupted of its own where pytest ends with a failure.
        self._interrupted = not excinfo.type.__module__.startswith("xdist")

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.progress.stop()
        problems, usage = [], Usage()
        if engine := self._engine:
            self._cancelled = bool(engine.cancellation and engine.cancellation.interrupt)
            engine.close(Cancel("the run was interrupted", not self._failed_enough(session)))
            self.gates = [run for run in engine.runs.values() if run.is_gate]
            problems, usage = [*filter(None, [engine.problem])], engine.resolver.usage
        problems += self._record_verdicts() if self._setup.settings.record else []
        cwd = self._config.invocation_params.dir
        record = SessionRecord(
            runs=sorted(
                (run.record for run in self.gates if run.record.finished), key=lambda r: r.path
            ),
            unchanged=sorted(self._config.stash.get(unchanged_key, ())),
            since=self._config.getoption("dog_changed"),
            unrecorded={run.graph.path: self._unrecorded(run) for run in self.gates},
            usage=usage,
            options=as_typed(self._config, GRAPH_OPTIONS),
            run_options=as_typed(self._config, ("changed", "strict")),
            documents=[path_from(cwd, file) for file in self._config.getoption("dog_file")],
        )
        self._config.stash[record_key] = record = with_problems(record, problems)
        session.exitstatus = self._exit_code(session, record)

    def _record_verdicts(self) -> list[str]:
        """Write every run's, also after an interruption. Gives what went wrong."""
        problems = []
        for run in self._engine.runs.values() if self._engine else ():
            try:
                if run.graph.path:
                    with closing(Database(self._setup.store)) as database:
                        recording.record(run, self._setup.project, database)
            except DogError as error:
                problems.append(str(error))
        return problems

    def _unrecorded(self, run: Run) -> int:
        """Nothing else tells whoever runs only what changed that the lock file falls behind."""
        setup = self._setup
        is_kept = setup.settings.record or setup.project.checkout
        if run.submission.since and run.record.passed and not is_kept:
            with suppress(DogError):
                if any(entry.kind == "model" for entry in setup.lock_entries(run.graph.path)):
                    asked = ((id, task.question) for id, task in run.plan.tasks.items())
                    in_vain = {id for id, question in asked if question and question.on_every_run}
                    goals = run.record.goals.items()
                    judged = (goal for id, goal in goals if goal.instruction and id not in in_vain)
                    return sum(goal.source in ("judged", "store") for goal in judged)
        return 0

    def _failed_enough(self, session: pytest.Session) -> bool:
        return bool(session.shouldfail) and not (self._interrupted or self._cancelled)

    def _exit_code(self, session: pytest.Session, record: SessionRecord) -> int:
        """The gate's answer is taken from its runs, since marks and plugins can hide a report."""
        status = session.exitstatus
        if status == pytest.ExitCode.NO_TESTS_COLLECTED and record.unchanged:
            return ExitCode.PASSED
        if status == ExitCode.STOPPED and self._failed_enough(session):
            status = ExitCode.FAILED
        if status not in (ExitCode.PASSED, ExitCode.FAILED):
            return status
        if self._cancelled:
            return ExitCode.STOPPED
        # A run that is still open now was abandoned by its workers, or by another plugin.
        answer = record.answer
        never_ran = self._expects_runs and not record.runs
        if never_ran or answer == ExitCode.STOPPED:
            return ExitCode.FAILED
        if answer == ExitCode.NEEDS_PERSON and session.testsfailed != self._outcomes.failures:
            return ExitCode.FAILED
        return answer or status

    @pytest.hookimpl(specname="pytest_sessionfinish", trylast=True)
    def pytest_sessionfinish_last(self) -> None:
        """Have `--lf` select each goal that was cancelled, or whose item was never reached."""
        unfinished = {
            f"{run.submission.node}::{id}": True
            for run in self.gates
            for id in run.submission.selected
            if (goal := run.goals.get(id)) is None or goal.blocking or goal.state == "cancelled"
        }
        if unfinished and self._config.pluginmanager.has_plugin("cacheprovider"):
            cache = self._config.cache
            cache.set(_LAST_FAILED, cache.get(_LAST_FAILED, {}) | unfinished)
