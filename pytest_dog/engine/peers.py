"""The engine's clients, and what each has been told."""

from collections.abc import Callable

from pytest_dog.capture.snapshot import Blobs
from pytest_dog.core.record import GoalRecord
from pytest_dog.engine import messages as say


class Peer:
    """A client, as the engine knows it."""

    def __init__(self, send: Callable[[say.ToClient], None], *, shares_store: bool) -> None:
        self.send = send
        #: The keys of the runs that it has submitted.
        self.runs: set[str] = set()
        self._blobs_sent: set[str] | None = None if shares_store else set()

    def start(self, order: say.Start, blobs: Blobs) -> None:
        """Send a job, after those of its files that the client lacks."""
        if self._blobs_sent is not None:
            for snapshot in filter(None, (order.question.object, order.question.context)):
                for blob in sorted(snapshot.blobs() - self._blobs_sent):
                    self.send(say.Blob(blob, blobs.read(blob)))
                    self._blobs_sent.add(blob)
        self.send(order)


class Peers:
    """Every client that is connected."""

    def __init__(self) -> None:
        self._all: set[Peer] = set()
        self._draining: set[Peer] = set()

    def add(self, peer: Peer) -> None:
        self._all.add(peer)

    def remove(self, peer: Peer) -> None:
        self._all.discard(peer)
        self._draining.discard(peer)

    def broadcast(self, message: say.ToClient) -> None:
        for peer in self._all:
            peer.send(message)

    def announce(self, run: str, goals: list[GoalRecord]) -> None:
        for peer in self._all:
            if run in peer.runs:
                peer.send(say.Settled(run, goals))

    def drain(self, peer: Peer) -> None:
        self._draining.add(peer)

    def release_drained(self, is_idle: Callable[[Peer], bool]) -> None:
        for peer in list(filter(is_idle, self._draining)):
            self._draining.remove(peer)
            peer.send(say.Drained())
