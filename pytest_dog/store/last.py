"""Each goal's last verdict, with the text that it was given on."""

import msgspec
from msgspec import Struct

from pytest_dog.capture.snapshot import Snapshot
from pytest_dog.core.verdict import Anchor, Verdict
from pytest_dog.store.database import Database


class LastVerdict(Struct, frozen=True, omit_defaults=True):
    """Only a fail has findings to carry over, so no other keeps its verdict or its text."""

    anchor: Anchor
    at: str
    verdict: Verdict | None = None
    object: Snapshot | None = None
    #: The digest of its context.
    context: str | None = None
    #: What its run made of each finding.
    labels: tuple[str | None, ...] = ()


class LastVerdicts:
    """Writes take effect at the database's next commit."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._contexts: dict[str, Snapshot | None] = {}

    def of_graph(self, path: str) -> dict[str, LastVerdict]:
        rows = self._database.read("SELECT goal, record FROM last_verdicts WHERE path = ?", path)
        decode = msgspec.json.Decoder(LastVerdict).decode
        with self._database.guarded():
            return {goal: decode(record) for goal, record in rows}

    def context(self, digest: str) -> Snapshot | None:
        if digest not in self._contexts:
            rows = self._database.read("SELECT snapshot FROM contexts WHERE digest = ?", digest)
            with self._database.guarded():
                found = msgspec.json.decode(rows[0][0], type=Snapshot) if rows else None
            self._contexts[digest] = found
        return self._contexts[digest]

    def put(self, path: str, goal: str, last: LastVerdict, context: Snapshot | None) -> None:
        self._database.write(
            "INSERT OR REPLACE INTO last_verdicts VALUES (?, ?, ?, ?)",
            *(path, goal, last.context, msgspec.json.encode(last)),
        )
        # Many goals share one context, which may have thousands of files.
        if context and self._contexts.get(context.digest) is None:
            self._contexts[context.digest] = context
            self._database.write(
                "INSERT OR IGNORE INTO contexts VALUES (?, ?)",
                *(context.digest, msgspec.json.encode(context)),
            )

    def forget(self, path: str, goal: str) -> None:
        self._database.write("DELETE FROM last_verdicts WHERE (path, goal) = (?, ?)", path, goal)

    def blobs(self) -> set[str]:
        """The captured files that these verdicts were given on."""
        paths = self._database.read("SELECT DISTINCT path FROM last_verdicts")
        every = [last for (path,) in paths for last in self.of_graph(path).values()]
        contexts = map(self.context, {last.context for last in every if last.context})
        snapshots = filter(None, (*(last.object for last in every), *contexts))
        return {blob for snapshot in snapshots for blob in snapshot.blobs()}
