"""The history of graphs and runs. Other processes can read a run while it goes on."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Literal, Self, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.core.digests import hex_digest
from pytest_dog.core.record import GoalOutline, GoalRecord, RunRecord
from pytest_dog.core.verdict import Anchor, now
from pytest_dog.graph.model import Graph
from pytest_dog.store.database import Database, is_alive, sign_of_life
from pytest_dog.store.last import LastVerdicts
from pytest_dog.store.verdicts import Verdicts

EventKind = Literal["queued", "running", "throttled", "requeued", "answered"]

G = TypeVar("G")

_MOST_RUNS_BACK = 20
_NUMBER = "(SELECT number FROM runs WHERE id = ?)"
_encode = msgspec.json.Encoder().encode


class Event(Struct, frozen=True, gc=False):
    """A step of a goal's verifier. A goal that inherits its verdict has none."""

    goal: str
    at: float
    kind: EventKind


class StoredRevision(Struct, frozen=True):
    """A graph as it was once written."""

    digest: str
    path: str
    created: str


class _Anchored(Struct):
    """As much of a goal's record as holds its anchor."""

    id: str
    anchor: Anchor | None = None


class Ledger:
    """Writes take effect at `commit`. A run whose process has died reads as cancelled."""

    def __init__(self, folder: Path, *, read_only: bool = False) -> None:
        self.database = Database(folder, read_only=read_only)
        self.verdicts = Verdicts(self.database)
        self.last_verdicts = LastVerdicts(self.database)
        self._process = os.urandom(8).hex()
        self._alive = sign_of_life(self._sign_of_life(self._process))

    @classmethod
    def for_gate(cls, folder: Path) -> Self:
        """A ledger that shows life, in which the runs of dead processes have been cancelled."""
        with ExitStack() as stack:
            stack.push(ledger := cls(folder))
            ledger.show_life()
            ledger._cancel_orphans()
            stack.pop_all()
        return ledger

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def commit(self, *, durable: bool = False) -> None:
        self.database.commit(durable=durable)

    def close(self) -> None:
        self.database.close()
        if self._alive.is_locked:
            self._alive.release()
            self._forget(self._process)

    def add_revision(self, digest: str, graph: Graph) -> None:
        if not self.database.read("SELECT 1 FROM revisions WHERE digest = ?", digest):
            self.database.write(
                "INSERT OR IGNORE INTO revisions VALUES (?, ?, ?, ?)",
                *(digest, graph.path, now(), _encode(graph)),
            )

    def revisions(self) -> list[StoredRevision]:
        """Newest first."""
        rows = self.database.read("SELECT digest, path, created FROM revisions ORDER BY rowid DESC")
        return [StoredRevision(*row) for row in rows]

    def paths(self) -> list[str]:
        """Every graph that has a run or a revision, in order."""
        query = "SELECT path FROM runs UNION SELECT path FROM revisions ORDER BY path"
        return [path for (path,) in self.database.read(query)]

    def revision(self, digest: str) -> Graph | None:
        """The graph as it was written, with `each` still to expand."""
        rows = self.database.read("SELECT graph FROM revisions WHERE digest = ?", digest)
        return self._decode(rows[0][0], Graph) if rows else None

    def show_life(self) -> None:
        """Until this ledger is closed, its runs count as alive and no captured copy is pruned."""
        if not self._alive.is_locked:
            with self.database.exclusively("prune"):
                self._alive.acquire()

    def start_run(self, run: RunRecord, outline: list[GoalOutline]) -> None:
        self.show_life()
        digest = hex_digest(goals := _encode(outline))
        self.database.write("INSERT OR IGNORE INTO outlines VALUES (?, ?)", digest, goals)
        self.database.write(
            "INSERT INTO runs (id, path, outline, process, record) VALUES (?, ?, ?, ?, ?)",
            *(run.run_id, run.path, digest, self._process, _encode(run)),
        )

    def add_goal(self, run_id: str, goal: GoalRecord) -> None:
        self.database.write(
            f"INSERT INTO goals VALUES ({_NUMBER}, ?, ?)", run_id, goal.id, _encode(goal)
        )

    def add_event(self, run_id: str, goal: str, kind: EventKind) -> None:
        self.database.write(
            f"INSERT INTO events VALUES ({_NUMBER}, ?, ?, ?)", run_id, goal, time.time(), kind
        )

    def finish_run(self, run: RunRecord) -> None:
        self.database.write(
            "UPDATE runs SET process = NULL, record = ? WHERE id = ? AND process IS NOT NULL",
            *(_encode(replace(run, goals={})), run.run_id),
        )

    def ask_to_cancel(self, run_id: str) -> None:
        self.database.write("UPDATE runs SET cancel_asked = 1 WHERE id = ?", run_id)

    def is_asked_to_cancel(self) -> bool:
        """Whether that was asked of a run that this ledger started and has not finished."""
        query = "SELECT 1 FROM runs WHERE process = ? AND cancel_asked"
        return bool(self.database.read(query, self._process))

    def _cancel_orphans(self) -> None:
        for process, data in self.database.read(
            "SELECT process, record FROM runs WHERE process IS NOT NULL"
        ):
            if process != self._process and not self._is_alive(process):
                self.finish_run(_orphaned(self._decode(data, RunRecord)))
                self.commit()
                self._forget(process)

    def runs(self, path: str | None = None, limit: int = -1) -> list[RunRecord]:
        """Runs without their goals, newest first."""
        where, parameters = ("WHERE path = ?", [path]) if path else ("", [])
        query = f"SELECT process, record FROM runs {where} ORDER BY number DESC LIMIT ?"
        return [self._current(*row) for row in self.database.read(query, *parameters, limit)]

    def run(self, run_id: str, only: str | None = None) -> RunRecord | None:
        """A run with the goals that have settled so far, or with `only` that one of them."""
        rows = self.database.read("SELECT process, record FROM runs WHERE id = ?", run_id)
        if not rows:
            return None
        run = self._current(*rows[0])
        return replace(run, goals={goal.id: goal for goal in self.goals(run_id, GoalRecord, only)})

    def goals(self, run_id: str, shape: type[G], only: str | None = None) -> list[G]:
        """A run's settled goals. The fewer of a record's fields `shape` has, the quicker."""
        query = f"SELECT record FROM goals WHERE run = {_NUMBER} AND id = ifnull(?, id)"
        decode = msgspec.json.Decoder(shape).decode
        with self.database.guarded():
            return [decode(data) for (data,) in self.database.read(query, run_id, only)]

    def is_running(self, run_id: str) -> bool:
        rows = self.database.read("SELECT process, record FROM runs WHERE id = ?", run_id)
        return bool(rows) and self._current(*rows[0]).state == "running"

    def outline(self, run_id: str) -> list[GoalOutline]:
        """All of a run's goals, settled or not, with children before their parents."""
        rows = self.database.read(
            "SELECT goals FROM outlines JOIN runs ON outline = digest WHERE id = ?", run_id
        )
        return self._decode(rows[0][0], list[GoalOutline]) if rows else []

    def events(self, run_id: str, goal: str | None = None) -> list[Event]:
        where = f"run = {_NUMBER} AND goal = ifnull(?, goal)"
        query = f"SELECT goal, at, kind FROM events WHERE {where} ORDER BY rowid"
        return [Event(*row) for row in self.database.read(query, run_id, goal)]

    def history(self, path: str, goal: str, limit: int = 50) -> list[tuple[str, GoalRecord]]:
        """A goal's records in a graph's latest runs, newest first, with the runs' ids."""
        rows = self.database.read(
            "SELECT latest.id, goals.record FROM goals JOIN (SELECT number, id FROM runs "
            "WHERE path = ? ORDER BY number DESC LIMIT ?) AS latest ON goals.run = latest.number "
            "WHERE goals.id = ? ORDER BY latest.number DESC",
            *(path, limit, goal),
        )
        return [(run, self._decode(data, GoalRecord)) for run, data in rows]

    def anchors(self, run_id: str) -> set[Anchor]:
        return {goal.anchor for goal in self.goals(run_id, _Anchored) if goal.anchor}

    def last_anchors(self, path: str) -> dict[str, Anchor]:
        """Each goal's anchor when it last ran."""
        oldest_first = self._recent_goals(path, _Anchored)
        return {goal.id: goal.anchor for _, goal in oldest_first if goal.anchor}

    def last_records(self, path: str) -> dict[str, tuple[str, GoalRecord]]:
        """Each goal's latest settlement, with its run's id."""
        oldest_first = self._recent_goals(path, GoalRecord)
        return {goal.id: (run, goal) for run, goal in oldest_first if goal.state != "cancelled"}

    def _recent_goals(self, path: str, shape: type[G]) -> Iterator[tuple[str, G]]:
        """The goals of a graph's last complete run and of those since, oldest first."""
        runs = self.runs(path, _MOST_RUNS_BACK)
        complete = next((index for index, run in enumerate(runs) if run.complete), len(runs))
        for run in reversed(runs[: complete + 1]):
            yield from ((run.run_id, goal) for goal in self.goals(run.run_id, shape))

    def _current(self, process: str | None, data: bytes) -> RunRecord:
        run = self._decode(data, RunRecord)
        if process is None or process == self._process or self._is_alive(process):
            return run
        # It may have finished, and its process ended, since the row was read.
        (row,) = self.database.read("SELECT process, record FROM runs WHERE id = ?", run.run_id)
        return _orphaned(run) if row[0] else self._decode(row[1], RunRecord)

    def _decode(self, data: bytes, shape: type[G]) -> G:
        with self.database.guarded():
            return msgspec.json.decode(data, type=shape)

    def _sign_of_life(self, process: str) -> Path:
        return self.database.folder / "live" / process

    def _is_alive(self, process: str) -> bool:
        with self.database.guarded():
            return is_alive(self._sign_of_life(process))

    def _forget(self, process: str) -> None:
        with suppress(OSError):
            self._sign_of_life(process).unlink()


def _orphaned(run: RunRecord) -> RunRecord:
    return replace(run, state="cancelled", error="Its process ended before the run did.")
