"""The store's verdicts, by anchor, and the transcripts of how they were reached."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any
from zlib import crc32

import msgspec
from msgspec.structs import astuple

from pytest_dog.core.verdict import Anchor, Turn, Verdict
from pytest_dog.store.blobs import StoreError
from pytest_dog.store.database import Database

_AT_ANCHOR = "(object, judgment, judge) = (?, ?, ?)"
_decode = msgspec.json.Decoder(Verdict).decode


class Verdicts:
    """One verdict for each anchor. Writes take effect at the database's next commit."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, anchor: Anchor) -> Verdict | None:
        rows = self._rows(anchor)
        return self._checked(anchor, *rows[0]) if rows else None

    def _rows(self, anchor: Anchor) -> list[Any]:
        query = f"SELECT verdict, checksum FROM verdicts WHERE {_AT_ANCHOR}"
        return self._database.read(query, *astuple(anchor))

    def traced(self, object: str, judgment: str, judge: str | None) -> list[tuple[Anchor, Verdict]]:
        """Those with a trace on this object alone, whatever their context. None means any judge."""
        rows = self._database.read(
            "SELECT object, judgment, judge, verdict, checksum FROM traced JOIN verdicts "
            "USING (object, judgment, judge) WHERE (alone, judgment) = (?, ?) "
            "AND judge = coalesce(?, judge)",
            *(object, judgment, judge),
        )
        return list(self._decoded(rows))

    def by_any_judge(self, anchor: Anchor) -> list[tuple[Anchor, Verdict]]:
        query = "SELECT * FROM verdicts WHERE (object, judgment) = (?, ?)"
        return list(self._decoded(self._database.read(query, anchor.object, anchor.judgment)))

    def __iter__(self) -> Iterator[tuple[Anchor, Verdict]]:
        return self._decoded(self._database.read("SELECT * FROM verdicts"))

    def _decoded(self, rows: list[Any]) -> Iterator[tuple[Anchor, Verdict]]:
        for *parts, data, checksum in rows:
            yield Anchor(*parts), self._checked(Anchor(*parts), data, checksum)

    def put(self, anchor: Anchor, verdict: Verdict) -> None:
        statement = "INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?)"
        self._database.write(statement, *_row(anchor, verdict), durable=True)
        self._index(anchor, verdict)

    def offer(self, anchor: Anchor, verdict: Verdict, replaces: Callable[[Verdict], bool]) -> bool:
        """Put a verdict, unless there is one that it does not replace, or one comes meanwhile."""
        rows = self._rows(anchor)
        if rows and not replaces(self._checked(anchor, *rows[0])):
            return False
        self._database.write(
            "INSERT INTO verdicts VALUES (?, ?, ?, ?, ?) ON CONFLICT (object, judgment, judge) DO "
            "UPDATE SET verdict = excluded.verdict, checksum = excluded.checksum WHERE verdict = ?",
            *(*_row(anchor, verdict), rows[0][0] if rows else None),
        )
        self._index(anchor, verdict)
        return True

    def _index(self, anchor: Anchor, verdict: Verdict) -> None:
        if verdict.trace:
            self._database.write(
                "INSERT OR IGNORE INTO traced VALUES (?, ?, ?, ?)",
                *(verdict.trace.object, anchor.judgment, anchor.judge, anchor.object),
            )

    def discard(self, anchor: Anchor, verdict: Verdict) -> None:
        """Remove a verdict, unless another has taken its place meanwhile."""
        self._database.write(
            f"DELETE FROM verdicts WHERE {_AT_ANCHOR} "
            "AND json_extract(CAST(verdict AS TEXT), '$.at') = ?",
            *(*astuple(anchor), verdict.at),
        )

    def put_transcript(self, anchor: Anchor, run_id: str, turns: Sequence[Turn]) -> None:
        self._database.write(
            "INSERT OR REPLACE INTO transcripts VALUES (?, ?, ?)",
            anchor.key,
            run_id,
            msgspec.json.encode(turns),
        )

    def transcript(self, anchor: Anchor, run_id: str | None = None) -> list[Turn]:
        """How the anchor was judged in that run or, if it was not, most recently."""
        rows = self._database.read(
            "SELECT turns FROM transcripts WHERE anchor = ? ORDER BY run IS ? DESC, rowid DESC",
            anchor.key,
            run_id,
        )
        with self._database.guarded():
            return msgspec.json.decode(rows[0][0], type=list[Turn]) if rows else []

    def _checked(self, anchor: Anchor, data: object, checksum: int) -> Verdict:
        # SQLite notices damage to its structure, but not to a value.
        if not isinstance(data, bytes) or _checksum(anchor, data) != checksum:
            raise StoreError(self._database.folder, "a verdict in it is damaged")
        return _decode(data)


def _row(anchor: Anchor, verdict: Verdict) -> tuple[object, ...]:
    data = msgspec.json.encode(verdict)
    return *astuple(anchor), data, _checksum(anchor, data)


def _checksum(anchor: Anchor, data: bytes) -> int:
    return crc32(data, crc32(f"{anchor.object}{anchor.judgment}{anchor.judge}".encode()))
