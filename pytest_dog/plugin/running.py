"""Runs goals' items, in each process that runs tests."""

from collections.abc import Callable, Container, Generator, Mapping
from contextlib import AbstractContextManager, nullcontext

import pytest

from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line
from pytest_dog.engine.client import Client
from pytest_dog.engine.messages import Cancel
from pytest_dog.planning.setup import Setup
from pytest_dog.plugin.collect import CollectPlugin
from pytest_dog.plugin.items import (
    GoalItem,
    describe,
    properties,
    selection,
    spends_nothing,
    unselected_origins,
)
from pytest_dog.plugin.options import is_worker
from pytest_dog.reports.terminal import Terminal


class ItemPlugin:
    """Submits every selected goal at the first one's item, and has each item wait for its own.

    `waiting` is entered while one waits, which is when nothing is captured.
    """

    def __init__(
        self,
        config: pytest.Config,
        setup: Setup,
        collector: CollectPlugin,
        connect: Callable[[], Client],
        waiting: AbstractContextManager[object],
    ) -> None:
        self._config = config
        self._collector = collector
        self._connect = connect
        self._waiting = waiting
        self._terminal = Terminal(setup.project.root, config.invocation_params.dir.resolve())
        self._spends_nothing = spends_nothing(config)
        self._selected: dict[str, dict[str, None]] | None = None
        self._client: Client | None = None

    def client(self) -> Client:
        """The first call starts the engine, and so creates the store."""
        if self._client is None:
            self._client = self._connect()
        return self._client

    def submit(self, session: pytest.Session) -> Mapping[str, Container[str]]:
        """Start every selected goal of the session, once, and give their ids by graph."""
        if self._selected is None:
            graphs, self._selected = self._collector.graphs, selection(session.items)
            self.client().submit(graphs[at].submission(ids) for at, ids in self._selected.items())
        return self._selected

    # Outermost, so that pytest-timeout does not count the time that a goal spends in the queue.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        if isinstance(item, GoalItem) and not self._spends_nothing:
            self._wait_for(item)
        elif self._client is not None:
            self._client.drain()
        return (yield)

    def _wait_for(self, item: GoalItem) -> None:
        self.submit(item.session)
        client = self.client()
        client.accept_jobs()
        try:
            decided = item.goal.id in client.goals[item.graph.path]
            with nullcontext() if decided else self._waiting:
                item.record = client.wait(item.graph.path, item.goal.id)
        except DogError as error:
            item.session.shouldfail = str(error)
            return
        except KeyboardInterrupt as interrupt:
            # Otherwise pytest points at the line of `threading` that was waiting.
            raise item.session.Interrupted("the verdicts so far are kept") from interrupt
        if self._config.getoption("xmlpath", None):
            item.user_properties += properties(item.record)
        if client.cancellation and client.cancellation.interrupt:
            item.session.shouldstop = client.cancellation.reason

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, GoalItem) and item.record and item.decided_outcome(call):
            describe(report, item, item.record, self._why)
        return report

    def _why(self, item: GoalItem) -> str:
        assert item.record is not None
        path, failure = item.graph.path, self._terminal.failure
        selected = self.submit(item.session)[path]
        below = unselected_origins(item.record, self.client().goals[path], selected)
        others = (f"{one_line(f'{goal.id}:')} {failure(goal)}" for goal in below)
        return "\n\n".join([failure(item.record), *others])

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, exitstatus: int) -> Generator[None]:
        if (client := self._client) is not None:
            if is_worker(self._config) and exitstatus == pytest.ExitCode.INTERRUPTED:
                client.send(Cancel("the run was interrupted"))
            elif is_worker(self._config):
                client.drain()
            client.close()
        return (yield)
