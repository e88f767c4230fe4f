"""One of the engine's clients, and what it has been told."""

from collections.abc import Callable

from pytest_dog.capture.snapshot import Blobs
from pytest_dog.engine import messages as say


class Peer:
    """A client, as the engine knows it."""

    def __init__(self, send: Callable[[say.ToClient], None], *, shares_store: bool) -> None:
        self.send = send
        #: Whether it waits to hear that it has no job left.
        self.is_draining = False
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
