"""A gate's runs, as `dog goal inspect` tells of them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from pytest_dog.core.digests import digest_of
from pytest_dog.core.errors import DogError
from pytest_dog.core.files import work_tree
from pytest_dog.core.record import GoalRecord, Outcome, RunRecord
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import KNOWN, WAIVED, Anchor
from pytest_dog.engine.steps import dry_run
from pytest_dog.goal.inspection import InspectionRequest, SeenGoal, SeenRun
from pytest_dog.goal.storage import other_work_trees
from pytest_dog.graph.model import Graph, written_id
from pytest_dog.planning.setup import Setup
from pytest_dog.plugin.embedded import Graphs
from pytest_dog.scripts.reads import path_read
from pytest_dog.store.ledger import Ledger
from pytest_dog.store.prefixes import existing_ledger

_MOST_QUOTES = 50

_Read = Callable[[GoalRecord], str]


def ledger_runs(
    request: InspectionRequest, graph: Graph, setup: Setup, current: list[SeenGoal], work: set[str]
) -> list[SeenRun]:
    """Oldest first, from every work tree that shares the goal. `work` has the judged files."""
    reader = _RunReader(request, graph, current, work)
    runs: list[tuple[str, SeenRun]] = []
    if ledger := existing_ledger(setup.store):
        with ledger:
            if request.since is None:
                return [reader.standing(ledger)]
            runs += reader.new_runs(ledger, request.since)
    if request.since is not None:
        for store in _other_stores(setup.store):
            # A store that cannot be read is reported by the runs in its own work tree.
            with suppress(DogError), Ledger(store, read_only=True) as ledger:
                runs += reader.new_runs(ledger, request.since)
    return [run for _, run in sorted(runs, key=lambda it: it[0])]


def _other_stores(store: Path) -> list[Path]:
    """Each is where this one is in its own work tree. One outside of that is shared already."""
    here = Path.cwd()
    if not store.is_relative_to(work_tree(here) or here):
        return []
    return [other / os.path.relpath(store, here) for other in other_work_trees(here)]


class _RunReader:
    """Reads a store's runs as they bear on one gate."""

    def __init__(
        self, request: InspectionRequest, graph: Graph, current: list[SeenGoal], work: set[str]
    ) -> None:
        self._graph, self._current, self._seen = graph, current, set(request.seen)
        self._parted = {written_id(it.id): type(it.part) for it in current if it.part is not None}
        self._folders = {f"{folder}/**" for name in work for folder in PurePosixPath(name).parents}
        self._followed = work.union(request.reads)

    def standing(self, ledger: Ledger) -> SeenRun:
        """The last verdicts on what has not changed since."""
        records = {id: it for id, (_, it) in ledger.last_records(self._graph.path).items()}
        same = {(goal.id, goal.object, goal.judgment) for goal in self._current}
        goals = _settled_goals(records, self._parted, partial(self._read, ledger))
        standing = [it for it in goals if (it.id, it.object, it.judgment) in same]
        return SeenRun(None, False, standing, reads=_reads(ledger, records.values()))

    def new_runs(self, ledger: Ledger, since: str) -> Iterator[tuple[str, SeenRun]]:
        """Each after its start. One that a copied store repeats is given once."""
        for run in reversed(ledger.runs()):
            if run.started >= since and run.run_id not in self._seen:
                self._seen.add(run.run_id)
                yield run.started, self._seen_run(ledger, run)

    def _seen_run(self, ledger: Ledger, run: RunRecord) -> SeenRun:
        settled = {goal.id: goal for goal in ledger.goals(run.run_id, GoalRecord)}
        id = None if run.state == "running" else run.run_id
        read = partial(self._read, ledger)
        if run.path != self._graph.path:
            return _elsewhere(id, settled.values(), self._graph, self._current, read)
        order = (goal.id for goal in ledger.outline(run.run_id))
        records = {id: settled[id] for id in order if id in settled}
        tokens = max(run.usage.tokens, sum(it.usage.tokens for it in records.values()))
        goals, reads = _settled_goals(records, self._parted, read), _reads(ledger, records.values())
        return SeenRun(id, run.complete, [*goals], tokens, reads)

    def _read(self, ledger: Ledger, record: GoalRecord) -> str:
        """A `SeenGoal.read`. It leaves out a change that only a flip would bring to light."""
        verdict = ledger.verdicts.get(record.anchor) if record.script and record.anchor else None
        if not (verdict and verdict.reads):
            return ""
        reads = {
            name: digest
            for name, digest in verdict.reads.items()
            if name in self._folders or not name.endswith("/**")
        }
        # The store has only the latest verdict. An earlier one read something else.
        is_followed = reads == verdict.reads and _reads(ledger, [record]).keys() <= self._followed
        if verdict.at != record.at and is_followed:
            return record.at or ""
        return digest_of(reads) if reads else ""


def _reads(ledger: Ledger, records: Iterable[GoalRecord]) -> dict[str, str]:
    """Only files count. A folder, or a file that is missing, is for the work to fill."""
    verdicts = (ledger.verdicts.get(it.anchor) for it in records if it.script and it.anchor)
    return {
        name: digest
        for verdict in verdicts
        for name, digest in ((verdict and verdict.reads) or {}).items()
        if name == path_read(name) and re.fullmatch("[0-9a-f]{64}", digest)
    }


def _elsewhere(
    id: str | None,
    records: Iterable[GoalRecord],
    graph: Graph,
    current: list[SeenGoal],
    read: _Read,
) -> SeenRun:
    """What another graph, such as a copy, asked of the gate's questions. The gate inherits it."""
    ours = {(it.object, it.judgment): it for it in current if graph.goals[it.id].verifier}
    judgments = {judgment for _, judgment in ours}
    run = SeenRun(id, False, [])
    for record in records:
        if (anchor := record.anchor) and anchor.judgment in judgments:
            run.tokens += record.usage.tokens
            if goal := ours.get((anchor.object, anchor.judgment)):
                run.goals.append(_with_answer(goal, record, read(record)))
    return run


def _with_answer(goal: SeenGoal, record: GoalRecord, read: str = "") -> SeenGoal:
    if record.error:
        return goal
    failed = record.origin or record.verdict in ("fail", "inconclusive")
    return replace(
        goal,
        verdict=None if record.source == "review" or record.provisional else record.verdict,
        by=record.by or "",
        read=read,
        blocking=record.blocking,
        failure=_failure(record.evidence.summary or record.reason) if failed else "",
        quotes=[
            (it.file, it.quote)
            for it in record.evidence.findings[:_MOST_QUOTES]
            if failed and it.file and it.quote and it.label not in (KNOWN, WAIVED)
        ],
    )


def _failure(reason: str) -> str:
    return one_line(reason or "It failed.", 400)


def _settled_goals(
    records: Mapping[str, GoalRecord], parted: Mapping[str, type], read: _Read
) -> Iterator[SeenGoal]:
    """`parted` has the type of the parts of each written goal that judges sections or pages."""
    anchors = {id: record.anchor for id, record in records.items() if record.anchor}
    children = {id: record.children for id, record in records.items()}
    for id, record in records.items():
        target, mark, part = (record.target or "").rpartition("#")
        kind = parted.get(written_id(id))
        anchor = first_anchor(id, anchors, children)
        if kind and mark:
            is_number = kind is int and part.isdigit()
            seen = seen_goal(id, target, int(part) if is_number else part, anchor)
        else:
            seen = seen_goal(id, record.target or "", None, anchor)
        yield _with_answer(seen, record, read(record))


def recorded_run(request: InspectionRequest, graphs: Graphs, current: list[SeenGoal]) -> SeenRun:
    """What a run would make of the verdicts that have been settled, though none has seen them."""
    since, setup = request.since or "", graphs.setup
    entries = setup.lock_entries(graphs.loaded[0].graph.path)
    if not any(it.kind == "model" and it.answer.at >= since for it in entries):
        return SeenRun(None, False, [])
    with Ledger(setup.store) as ledger:
        (run,) = graphs.planned(ledger)
        dry_run(run, Outcome(error="It has no verdict."))
    settled = {id: record for id, record in run.goals.items() if record.source == "lock"}
    goals = [_with_answer(it, settled[it.id]) if it.id in settled else it for it in current]
    return SeenRun(None, True, goals)


def seen_goal(id: str, target: str, part: str | int | None, anchor: Anchor | None) -> SeenGoal:
    family = id if part is None else f"{written_id(id)} {target}"
    seen = SeenGoal(id, target, family, part)
    return replace(seen, object=anchor.object, judgment=anchor.judgment) if anchor else seen


def first_anchor(
    id: str, anchors: Mapping[str, Anchor], children: Mapping[str, Sequence[str]]
) -> Anchor | None:
    """A group has no anchor of its own, and goes by its first child's."""
    while id not in anchors and children.get(id):
        id = children[id][0]
    return anchors.get(id)
