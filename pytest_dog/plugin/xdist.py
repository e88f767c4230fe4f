"""xdist's controller. Every distributed run has this, so the rest loads only if a graph is used."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import pytest

from pytest_dog.plugin.options import LINK, UNCHANGED, is_of_a_graph

if TYPE_CHECKING:
    from pytest_dog.plugin.session import SessionPlugin


class XdistPlugin:
    """Gives each worker a channel to the engine. One that runs no goal never uses it."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._has_invalid_graph = False

    def pytest_configure_node(self, node: Any) -> None:
        channel = node.workerinput[LINK] = node.gateway.newchannel()
        receive: Callable[[bytes | None], None] | None = None

        def on_frame(frame: bytes | None) -> None:
            nonlocal receive
            if receive is None and frame is not None:
                from pytest_dog.plugin.link import serve_worker

                receive = serve_worker(lambda: self._session().engine(), channel)
            if receive is not None:
                receive(frame)

        channel.setcallback(on_frame, endmarker=None)

    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        if any(map(is_of_a_graph, ids)) and not self._config.getoption("setuponly"):
            from pytest_dog.plugin.wiring import interrupt_on_sigterm

            self._session().expect_runs()
            self._session().progress.start()
            interrupt_on_sigterm(self._config)

    def pytest_handlecrashitem(self, crashitem: str, report: Any, sched: Any) -> None:
        """A goal's item only waits, so it is not to blame for its worker's death."""
        if is_of_a_graph(crashitem):
            # The schedulers that cannot do this queue a dead worker's items again by themselves.
            with suppress(NotImplementedError):
                sched.mark_test_pending(crashitem)
            report.outcome, report.when, report.longrepr = "passed", "setup", None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed and is_of_a_graph(report.nodeid):
            from pytest_dog.core.errors import DogError
            from pytest_dog.plugin.wiring import start_reporting

            self._has_invalid_graph = True
            # A plugin that is registered now is too late for this call.
            start_reporting(self._config).pytest_collectreport(report)
            with suppress(DogError):  # It may be the settings that are invalid.
                self._session()

    def pytest_testnodedown(self, node: Any) -> None:
        if unchanged := getattr(node, "workeroutput", {}).get(UNCHANGED):
            from pytest_dog.plugin.reporting import unchanged_key

            self._session()
            self._config.stash.setdefault(unchanged_key, set()).update(unchanged)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._has_invalid_graph and not self._config.option.continue_on_collection_errors:
            session.exitstatus = pytest.ExitCode.INTERRUPTED

    def _session(self) -> "SessionPlugin":
        from pytest_dog.plugin.wiring import activate

        session = activate(self._config).session
        assert session is not None
        return session
