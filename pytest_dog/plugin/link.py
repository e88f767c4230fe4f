"""Carries the engine's messages between xdist's controller and its workers."""

import tempfile
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import msgspec
import pytest

from pytest_dog.engine import messages as say
from pytest_dog.engine.client import Client
from pytest_dog.engine.engine import Engine
from pytest_dog.engine.peers import Peer
from pytest_dog.planning.setup import Setup
from pytest_dog.plugin import _compat
from pytest_dog.plugin.options import LINK, UNCHANGED, is_of_a_graph
from pytest_dog.plugin.reporting import unchanged_key
from pytest_dog.store.blobs import BlobFolder
from pytest_dog.verifiers.subject import Check

# execnet's time to read a message from a socket grows with the square of its size.
_FRAME_BYTES = 256 * 1024
_MORE, _LAST = b"+", b"."


class _Link:
    """One end of a channel. Any thread can send, and a thread of its own delivers."""

    def __init__(self, channel: Any, incoming: Any, deliver: Callable[[Any], None]) -> None:
        self._channel = channel
        self._decode = msgspec.json.Decoder(incoming).decode
        self._deliver = deliver
        self._sending = threading.Lock()
        self._frames: SimpleQueue[bytes | None] = SimpleQueue()
        #: For execnet's callback, which must not block.
        self.receive = self._frames.put

    def start(self) -> None:
        _compat.lock_writes(self._channel.gateway)
        threading.Thread(target=self._read, name="dog-link", daemon=True).start()

    def send(self, message: say.Message) -> None:
        data = msgspec.json.encode(message)
        # A closed channel is noticed, and acted on, where it is read.
        with self._sending, suppress(OSError):
            for start in range(0, len(data), _FRAME_BYTES):
                end = start + _FRAME_BYTES
                self._channel.send((_LAST if end >= len(data) else _MORE) + data[start:end])

    def _read(self) -> None:
        parts: list[bytes] = []
        try:
            while (frame := self._frames.get()) is not None:
                parts.append(frame[1:])
                if frame.startswith(_LAST):
                    self._deliver(self._decode(b"".join(parts)))
                    parts.clear()
        finally:
            self._deliver(say.Lost())
            with suppress(OSError):
                self._channel.close()


def serve_worker(engine: Callable[[], Engine], channel: Any) -> Callable[[bytes | None], None]:
    """The controller's end. Gives the callback for the worker's frames."""
    link = _Link(channel, say.ToEngine, lambda message: engine().post(peer, message))
    peer = Peer(link.send, shares_store=False)
    link.start()
    return link.receive


def connect_to_controller(
    config: pytest.Config, setup: Setup, checks_at: Callable[[str], Mapping[str, Check]]
) -> Client:
    channel = config.workerinput[LINK]  # type: ignore[attr-defined]
    folder = tempfile.TemporaryDirectory(prefix="dog-worker-", ignore_cleanup_errors=True)
    config.add_cleanup(folder.cleanup)
    link = _Link(channel, say.ToClient, lambda message: client.receive(message))
    client = Client(setup, BlobFolder(Path(folder.name)), checks_at, link.send)
    channel.setcallback(link.receive, endmarker=None)
    link.start()
    return client


class WorkerPlugin:
    """What an xdist worker does in place of writing reports."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._has_invalid_graph = False

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._has_invalid_graph |= report.failed and is_of_a_graph(report.nodeid)

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        # Unlike pytest, xdist runs the other tests after a collection error.
        if self._has_invalid_graph and not self._config.option.continue_on_collection_errors:
            items.clear()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self) -> None:
        unchanged = sorted(self._config.stash.get(unchanged_key, ()))
        self._config.workeroutput[UNCHANGED] = unchanged  # type: ignore[attr-defined]
