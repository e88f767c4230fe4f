"""xdist's controller. Every distributed run has this, so the gate loads only when a worker asks."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import pytest

from pytest_dog.plugin import is_of_a_graph
from pytest_dog.plugin.base import Part

LINK = "dog_link"


class Controller(Part):
    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config)
        self._has_invalid_graph = False

    def connect(self, node: Any) -> None:
        lock_writes(node.gateway)
        channel = node.workerinput[LINK] = node.gateway.newchannel()
        receive: Callable[[bytes | None], None] | None = None

        def on_frame(frame: bytes | None) -> None:
            nonlocal receive
            if receive is None and frame is not None:
                from pytest_dog.plugin.link import serve_worker

                receive = serve_worker(self.config, channel)
            if receive is not None:
                receive(frame)

        channel.setcallback(on_frame, endmarker=None)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        if any(map(is_of_a_graph, ids)) and not self.config.getoption("setuponly"):
            from pytest_dog.plugin.gate import Gate
            from pytest_dog.plugin.signals import interrupt_on_sigterm

            gate = Gate.of(self.config)
            gate.expects_runs = True
            gate.progress.__enter__()
            interrupt_on_sigterm(self.config)

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: Any, sched: Any) -> None:
        """A goal's item only waits, so it is not to blame for its worker's death."""
        if is_of_a_graph(crashitem):
            # The schedulers that cannot do this queue a dead worker's items again by themselves.
            with suppress(NotImplementedError):
                sched.mark_test_pending(crashitem)
            report.outcome, report.when, report.longrepr = "passed", "setup", None

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._has_invalid_graph |= report.failed and is_of_a_graph(report.nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._has_invalid_graph and not self.config.option.continue_on_collection_errors:
            session.exitstatus = pytest.ExitCode.INTERRUPTED


def lock_writes(gateway: Any) -> None:
    """Without this, execnet mixes the messages that two threads write to a socket."""
    lock, send = threading.RLock(), gateway._send

    def locked(*args: Any, **kwargs: Any) -> None:
        with lock:
            send(*args, **kwargs)

    gateway._send = locked
