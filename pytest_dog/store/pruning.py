"""Removes from a store what is old or unused. A gate may be running meanwhile."""

import re
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec import Struct

from pytest_dog.core.cache import Cache
from pytest_dog.core.verdict import Anchor, Verdict
from pytest_dog.store.blobs import ACCEPTED, BlobFolder
from pytest_dog.store.database import is_alive
from pytest_dog.store.detached import Detached
from pytest_dog.store.ledger import Ledger

# A run in the background has a log for a moment before it shows a sign of life.
_STARTING_SECONDS = 60

# The store may be a folder that has other uses, so only what is named as we name it is ours.
_DRAFT = r"\.[0-9a-f]{16}\.dog-tmp"
_OBJECT = rf"[0-9a-f]{{64}}|{_DRAFT}"
_PICTURE = r"briefs/[0-9a-f]{8}-\d+\.\w+"
_OF_A_SERVER = r"llama-[0-9a-f]{16}/(address|server\.log|(keeper|door)\.lock|[0-9a-f]{16}\.lease)"
_SIGN_OF_LIFE = r"[0-9a-f]{16}"
_DETACHED = r"\d{8}-\d{6}-[0-9a-f]{8}\.(log|alive|exit)"


class Pruned(Struct, rename="camel"):
    """How much was removed."""

    runs: int = 0
    verdicts: int = 0
    objects: int = 0
    cache_files: int = 0
    live_files: int = 0
    #: Of the objects and the files.
    bytes: int = 0
    #: Whether a gate was running, so that objects and the cache were left alone.
    busy: bool = False


class Pruner:
    """Call `runs`, `verdicts` and `files`, in that order. `pruned` counts what they remove."""

    def __init__(self, ledger: Ledger, days: float, *, dry_run: bool) -> None:
        self.pruned = Pruned()
        self._ledger = ledger
        self._database = ledger.database
        self._dry_run = dry_run
        cutoff = datetime.now(UTC) - timedelta(days=days)
        self._cutoff = cutoff.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        #: Newest first.
        self._kept: dict[str, None] = {}
        self._dropped: set[str] = set()

    def runs(self, graph_exists: Callable[[str], bool]) -> None:
        """Old runs go, except for each graph's latest and its latest complete one."""
        seen: set[tuple[str, bool]] = set()
        for run in self._ledger.runs():
            is_latest = (run.path, run.complete) not in seen and graph_exists(run.path)
            seen |= {(run.path, run.complete), (run.path, False)}
            if is_latest or run.state == "running" or run.started >= self._cutoff:
                self._kept[run.run_id] = None
                continue
            self._dropped.add(run.run_id)
            for table in ("goals", "events"):
                number = "(SELECT number FROM runs WHERE id = ?)"
                self._write(f"DELETE FROM {table} WHERE run = {number}", run.run_id)
            self._write("DELETE FROM runs WHERE id = ?", run.run_id)
        self._write("DELETE FROM outlines WHERE digest NOT IN (SELECT outline FROM runs)")
        self._write("DELETE FROM last_verdicts WHERE path NOT IN (SELECT path FROM runs)")
        self._write(
            "DELETE FROM contexts WHERE digest NOT IN "
            "(SELECT ifnull(context, '') FROM last_verdicts)"
        )
        self.pruned.runs = len(self._dropped)

    def verdicts(self, is_wanted: Callable[[Anchor, Verdict], bool]) -> None:
        """Old verdicts go, unless they are wanted or a kept run has them."""
        verdicts = dict(self._ledger.verdicts)
        unused = {
            anchor
            for anchor, verdict in verdicts.items()
            if verdict.at < self._cutoff and not is_wanted(anchor, verdict)
        }
        # Reading every run is slow. An old verdict is likeliest to be in an old one.
        for run in reversed(self._kept):
            if unused:
                unused -= self._ledger.anchors(run)
        for anchor in () if self._dry_run else unused:
            self._ledger.verdicts.discard(anchor, verdicts[anchor])
        dropped = {anchor.key for anchor in unused}
        kept = {anchor.key for anchor in verdicts.keys() - unused}
        self.pruned.verdicts = len(dropped)
        self._write(
            "DELETE FROM traced WHERE (object, judgment, judge) NOT IN "
            "(SELECT object, judgment, judge FROM verdicts)"
        )
        self._transcripts(kept, dropped)
        self._ledger.commit()

    def files(self, blobs: Collection[str]) -> None:
        """Copies other than `blobs`, the cache, and what ended processes left behind."""
        store, pruned = self._database.folder, self.pruned
        # No gate starts while this is held, so one that shows no sign of life has no files.
        with self._database.exclusively("prune"):
            signs = _named(store / "live", _SIGN_OF_LIFE)
            ended = [path for path in signs if not is_alive(path)]
            pruned.busy = len(ended) < len(signs)
            pruned.live_files = self._remove([*ended, *self._left_by_detached_runs()])
            if pruned.busy:
                return
            copies = _named(BlobFolder(store).folder, _OBJECT)
            copies += _named(store / ACCEPTED, f"[0-9a-f]{{40}}|{_OBJECT}")
            wanted = {*blobs, *self._ledger.last_verdicts.blobs()}
            pruned.objects = self._remove(path for path in copies if path.name not in wanted)
            cache = Cache(store).folder
            cached = _named(cache, f"{_OBJECT}|{_PICTURE}|{_OF_A_SERVER}")
            pruned.cache_files = self._remove(cached)
            if not self._dry_run:
                for folder in {path.parent for path in cached} - {cache}:
                    with suppress(OSError):
                        folder.rmdir()
                if pruned.runs or pruned.verdicts:
                    self._database.read("VACUUM")

    def _transcripts(self, kept: set[str], dropped: set[str]) -> None:
        """A verdict keeps its latest transcript, even if the run that gave it goes."""
        query = "SELECT anchor, run FROM transcripts ORDER BY rowid DESC"
        for anchor, run in self._database.read(query):
            if anchor in kept:
                kept.remove(anchor)
            elif run in self._dropped or (anchor in dropped and run not in self._kept):
                self._write("DELETE FROM transcripts WHERE anchor = ? AND run = ?", anchor, run)

    def _left_by_detached_runs(self) -> Iterator[Path]:
        store = self._database.folder
        files = _named(store / "live", _DETACHED)
        for id in set(Detached.ids(store)).difference(self._kept):
            detached = Detached(store, id)
            is_fresh = time.time() - detached.log.stat().st_mtime < _STARTING_SECONDS
            if not detached.is_alive and (id in self._dropped or not is_fresh):
                yield from (path for path in files if path.stem == id)

    def _remove(self, paths: Iterable[Path]) -> int:
        removed = 0
        for path in list(paths):
            with suppress(FileNotFoundError):
                size = path.lstat().st_size
                if not self._dry_run:
                    path.unlink()
                self.pruned.bytes += size
                removed += 1
        return removed

    def _write(self, statement: str, *parameters: object) -> None:
        if not self._dry_run:
            self._database.write(statement, *parameters)


def _named(folder: Path, pattern: str) -> list[Path]:
    """The files, at most one folder down, whose path from `folder` matches."""
    paths = (*folder.glob("*"), *folder.glob("*/*"))
    is_ours = re.compile(pattern).fullmatch
    return [p for p in paths if is_ours(p.relative_to(folder).as_posix()) and p.is_file()]
