"""The session's gate, in the process that pytest was started in: its driver and its exit code."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any

import pytest

from pytest_dog.core.answer import gate_answer
from pytest_dog.core.record import GoalRecord, RunRecord
from pytest_dog.core.verdict import Verdict
from pytest_dog.engine.client import Client
from pytest_dog.engine.engine import Engine
from pytest_dog.engine.messages import Cancel
from pytest_dog.engine.outcome import Outcome
from pytest_dog.engine.peers import Peer
from pytest_dog.engine.reuse import VerdictLookup
from pytest_dog.plugin.base import Part
from pytest_dog.plugin.configuration import setup_of
from pytest_dog.plugin.inheritance import Inheritance, Recorder
from pytest_dog.plugin.outcomes import Outcomes
from pytest_dog.plugin.progress import ProgressLine
from pytest_dog.plugin.reporting import Reporting
from pytest_dog.store.blobs import BlobFolder
from pytest_dog.verifiers.question import Question
from pytest_dog.verifiers.subject import Check

NEEDS_HUMAN = 10


class Gate(Part):
    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config)
        self.expects_runs = False
        self.progress = ProgressLine.of(config)
        self._driver: Engine | None = None
        self._outcomes = Outcomes.of(config)
        self._reporting = Reporting.of(config)
        self._maxfail = config.option.maxfail
        self._interrupted = False

    @property
    def driver(self) -> Engine:
        with self._making:
            if self._driver is None:
                setup = setup_of(self.config)
                if setup.settings.record:
                    Recorder.of(self.config)
                run_id = self.config.getoption("dog_run_id")
                self._driver = Engine(setup, self, maxfail=self._maxfail, run_id=run_id)
                self.progress.follow(self._driver)
            return self._driver

    def connect(self, checks_at: Callable[[str], Mapping[str, Check]]) -> Client:
        """The client of this same process."""
        setup = setup_of(self.config)
        peer = Peer(lambda message: client.receive(message), shares_store=True)
        client = Client(setup, BlobFolder(setup.store), checks_at, partial(self.driver.post, peer))
        return client

    @cached_property
    def _inheritance(self) -> Inheritance:
        return Inheritance.of(self.config)

    def lookup(self, question: Question, precedents: VerdictLookup) -> Outcome | None:
        return self._inheritance.lookup(question, precedents)

    def planned(self, judgments: Counter[str]) -> None:
        self.progress.announce(judgments)

    def settled(self, goal: GoalRecord, run: RunRecord, verdict: Verdict | None) -> None:
        self.config.hook.pytest_dog_settled(goal=goal, verdict=verdict, run=run, config=self.config)

    def finished(self, run: RunRecord) -> None:
        self.config.hook.pytest_dog_finished(run=run, config=self.config)

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        session = self.config.pluginmanager.get_plugin("session")
        if report.failed and self._driver and session and session.shouldfail:
            self._driver.post(None, Cancel("the run stopped at --maxfail", interrupt=False))

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # xdist ends with an Interrupted of its own where pytest ends with a failure.
        self._interrupted = not excinfo.type.__module__.startswith("xdist")

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.progress.stop()
        driver = self._driver
        asked = driver.cancellation if driver else None
        if driver:
            driver.close("the run was interrupted")
            self._reporting.usage = driver.inquiry.usage
            self._reporting.problems += filter(None, [driver.problem])
            self._keep_for_last_failed(driver)
        if recorder := Recorder.existing(self.config):
            self._reporting.problems += recorder.write()
        session.exitstatus = self._exit_code(session, asked)

    def _exit_code(self, session: pytest.Session, cancellation: Cancel | None) -> int:
        """The gate's answer is taken from its runs, since marks and plugins can hide a report."""
        status = session.exitstatus
        stopped = cancellation is not None and cancellation.interrupt
        if status == pytest.ExitCode.INTERRUPTED and session.shouldfail:
            status = status if self._interrupted or stopped else pytest.ExitCode.TESTS_FAILED
        if status not in (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED):
            return status
        if stopped:
            return pytest.ExitCode.INTERRUPTED
        runs = (
            [run.record for run in self._driver.runs.values() if run.is_gate]
            if self._driver
            else []
        )
        codes = {gate_answer([run]) for run in runs} - {0}
        if self._reporting.problems or (self.expects_runs and not runs):
            return pytest.ExitCode.TESTS_FAILED
        if codes == {NEEDS_HUMAN} and session.testsfailed == self._outcomes.failures:
            return NEEDS_HUMAN
        return pytest.ExitCode.TESTS_FAILED if codes else status

    def _keep_for_last_failed(self, driver: Engine) -> None:
        """A goal that was cancelled, or whose item was never reached, has not passed."""
        plugin: Any = self.config.pluginmanager.get_plugin("lfplugin")
        for run in driver.runs.values() if plugin else ():
            for id in run.submission.selected if run.is_gate else ():
                goal = run.goals.get(id)
                if goal is None or goal.blocking or goal.state == "cancelled":
                    nodeid = f"{run.submission.node}::{id}"
                    report = pytest.TestReport(nodeid, ("", 0, ""), {}, "failed", None, "call")
                    plugin.pytest_runtest_logreport(report)
