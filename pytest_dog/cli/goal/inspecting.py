"""The work of `dog goal inspect`, through which the goal module sees a gate's files and runs."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from pytest_dog import formats
from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.secrets import holds_private_key, is_secret_name
from pytest_dog.capture.snapshot import Blobs, File, Snapshot
from pytest_dog.core.digests import hex_digest
from pytest_dog.core.errors import DogError
from pytest_dog.core.record import GoalRecord, Outcome
from pytest_dog.core.text import NotText, decode, one_line
from pytest_dog.core.verdict import KNOWN, WAIVED, Anchor
from pytest_dog.engine.steps import dry_run
from pytest_dog.goal.inspection import Inspection, InspectionRequest, SeenGoal, SeenRun
from pytest_dog.goal.records import SourceText
from pytest_dog.graph.model import Agentic, Graph, written_id
from pytest_dog.planning.setup import Setup
from pytest_dog.planning.standard import GateStandard, target_names
from pytest_dog.planning.tasks import plan
from pytest_dog.plugin.embedded import Graphs
from pytest_dog.scripts.reads import path_read
from pytest_dog.store.ledger import Ledger
from pytest_dog.store.prefixes import existing_ledger
from pytest_dog.verifiers.question import Question

#: The most text that is kept for a later diff: of one file, and of one part of the standard.
_MOST_OF_A_FILE = 1_000_000
_MOST_OF_A_PART = 10_000_000
_MOST_WORDS = 40
_MOST_QUOTES = 50


class _BlobsInMemory:
    """Captured bytes that are not meant for the store."""

    def __init__(self) -> None:
        self._data: dict[str, bytes] = {}

    def put(self, digest: str, data: bytes) -> None:
        self._data[digest] = data

    def read(self, digest: str) -> bytes:
        return self._data[digest]


def inspection(request: InspectionRequest) -> Inspection:
    graphs = Graphs([Path(request.graph)], whole=True)
    setup, (loaded,) = graphs.setup, graphs.loaded
    graph = loaded.graph
    standard = GateStandard(
        loaded, setup, graphs.checks(graph.path), graphs.plugin_sources(graph.path)
    )
    blobs = _BlobsInMemory()
    tasks = plan(graph, graph.goals.values(), setup.capturer(blobs), setup.judges)
    questions = {id: task.question for id, task in tasks.items() if task.question}
    documents = DocumentCache(blobs, setup.cache)
    goals = list(_current_goals(graph, questions, documents, set(request.watched)))
    judges = [
        setup.judges.get(goal.verifier.judge)
        for goal in loaded.definition.goals.values()
        if isinstance(goal.verifier, Agentic)
    ]
    runs = [*_runs(request, graph, setup, goals), _recorded(request, graphs, goals)]
    reads = {*request.reads, *(name for run in runs for name in run.reads)}
    paths = {name: path for name in reads if (path := setup.project.path_of(name)).is_file()}
    targets = target_names(graph, setup)
    work = _with_includes(targets, questions.values()) if request.texts else []
    shown = {name: _readable(setup.project.path_of(name), blobs, documents) for name in work}
    return Inspection(
        graph=request.graph,
        standard=msgspec.to_builtins(standard.digests()),
        earlier_context=standard.earlier_context(),
        sources={
            part: dict(_texts(sources, keep=request.texts))
            for part, sources in standard.sources().items()
        },
        sizes={name: _size(setup.project.path_of(name)) for name in targets},
        goals=goals,
        runs=runs,
        keyless=bool(judges) and not any(judges),
        max_tokens=setup.settings.max_tokens,
        reads=dict(_texts(paths, keep=True)),
        texts=dict(_texts(shown, keep=True)),
    )


def _with_includes(targets: list[str], questions: Iterable[Question]) -> list[str]:
    return sorted({*targets}.union(*(question.object.paths() for question in questions)))


def _readable(path: Path, blobs: Blobs, documents: DocumentCache) -> Path | str:
    """The text of a deck or another such document. Any other file stands for itself."""
    if formats.is_converted(path.name) and not formats.is_image(path.name):
        with suppress(DogError, OSError):
            blobs.put(digest := hex_digest(data := path.read_bytes()), data)
            file = File(path.name, path.name, digest, digest, len(data))
            return "\n\n".join(page.text for page in documents.document(file).pages)
    return path


def _texts(sources: Mapping[str, Path | str], *, keep: bool) -> Iterator[tuple[str, SourceText]]:
    room = _MOST_OF_A_PART
    for name, source in sources.items():
        try:
            data = source.encode() if isinstance(source, str) else source.read_bytes()
        except OSError:  # The gate reports it.
            yield name, SourceText("")
            continue
        text = None
        fits = len(data) <= (room if isinstance(source, str) else min(room, _MOST_OF_A_FILE))
        if keep and fits and not (is_secret_name(Path(name).name) or holds_private_key(data)):
            with suppress(NotText):
                text = decode(data, name)
                room -= len(data)
        yield name, SourceText(hex_digest(data), text)


def _size(path: Path) -> int:
    size = path.stat().st_size
    with suppress(NotText, OSError):
        if size < _MOST_OF_A_FILE and _is_empty(decode(path.read_bytes(), path.name)):
            return 0
    return size


def _is_empty(text: str, *, headed: bool = False) -> bool:
    """Whether nothing but a heading is left. Under `headed`, the first words are one."""
    lines = [line for line in text.split("\n") if re.search(r"\w", line)]
    return not lines or (len(lines) == 1 and (headed or bool(re.match(r"#+ |=+ ", lines[0]))))


def _seen(id: str, target: str, part: str | int | None, anchor: Anchor | None) -> SeenGoal:
    family = id if part is None else f"{written_id(id)} {target}"
    seen = SeenGoal(id, target, family, part)
    return replace(seen, object=anchor.object, judgment=anchor.judgment) if anchor else seen


def _anchor(
    id: str, anchors: Mapping[str, Anchor], children: Mapping[str, Sequence[str]]
) -> Anchor | None:
    """A group has no anchor of its own, and goes by its first child's."""
    while id not in anchors and children.get(id):
        id = children[id][0]
    return anchors.get(id)


def _current_goals(
    graph: Graph, questions: Mapping[str, Question], documents: DocumentCache, watched: set[str]
) -> Iterator[SeenGoal]:
    anchors = {id: question.anchor for id, question in questions.items()}
    children = {goal.id: goal.children for goal in graph.goals.values()}
    for goal in graph.bottom_up():
        target = str(replace(goal.target, part=None)) if goal.target else ""
        part = goal.target.part if goal.target else None
        seen = _seen(goal.id, target, part, _anchor(goal.id, anchors, children))
        if question := questions.get(goal.id):
            with suppress(DogError):  # The gate reports what cannot be read.
                _describe(seen, question.object, documents, convert=target in watched)
        yield seen


def _describe(seen: SeenGoal, object: Snapshot, documents: DocumentCache, *, convert: bool) -> None:
    if object.kind in ("folder", "missing"):
        seen.empty = not object.files
    elif convert or not formats.is_converted(object.files[0].path):
        pages = documents.document(object.files[0]).pages
        text = "\n".join(page.text for page in pages)
        has_pictures = any(page.pictures for page in pages)
        seen.empty = _is_empty(text, headed=object.kind == "section") and not has_pictures
        if object.kind == "section":
            seen.words = [*dict.fromkeys(re.findall(r"\w{4,}", text.casefold()))][:_MOST_WORDS]


def _runs(
    request: InspectionRequest, graph: Graph, setup: Setup, current: list[SeenGoal]
) -> Iterator[SeenRun]:
    if (ledger := existing_ledger(setup.store)) is None:
        return
    parted = {written_id(goal.id): type(goal.part) for goal in current if goal.part is not None}
    with ledger:
        if request.since is None:
            records = {id: record for id, (_, record) in ledger.last_records(graph.path).items()}
            same = {(goal.id, goal.object, goal.judgment) for goal in current}
            goals = _settled_goals(records, parted)
            standing = [it for it in goals if (it.id, it.object, it.judgment) in same]
            yield SeenRun(None, False, standing, reads=_reads(ledger, records.values()))
            return
        seen = set(request.seen)
        for run in reversed(ledger.runs()):
            if run.started >= request.since and run.run_id not in seen:
                settled = {goal.id: goal for goal in ledger.goals(run.run_id, GoalRecord)}
                id = None if run.state == "running" else run.run_id
                if run.path != graph.path:
                    yield _elsewhere(id, settled.values(), graph, current)
                    continue
                order = (goal.id for goal in ledger.outline(run.run_id))
                records = {id: settled[id] for id in order if id in settled}
                tokens = max(run.usage.tokens, sum(it.usage.tokens for it in records.values()))
                goals, reads = _settled_goals(records, parted), _reads(ledger, records.values())
                yield SeenRun(id, run.complete, [*goals], tokens, reads)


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
    id: str | None, records: Iterable[GoalRecord], graph: Graph, current: list[SeenGoal]
) -> SeenRun:
    """What another graph, such as a copy, asked of the gate's questions. The gate inherits it."""
    ours = {(it.object, it.judgment): it for it in current if graph.goals[it.id].verifier}
    judgments = {judgment for _, judgment in ours}
    run = SeenRun(id, False, [])
    for record in records:
        if (anchor := record.anchor) and anchor.judgment in judgments:
            run.tokens += record.usage.tokens
            if goal := ours.get((anchor.object, anchor.judgment)):
                run.goals.append(_with_answer(goal, record))
    return run


def _with_answer(goal: SeenGoal, record: GoalRecord) -> SeenGoal:
    if record.error:
        return goal
    failed = record.origin or record.verdict in ("fail", "inconclusive")
    return replace(
        goal,
        verdict=None if record.source == "review" or record.provisional else record.verdict,
        by=record.by or "",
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
    records: Mapping[str, GoalRecord], parted: Mapping[str, type]
) -> Iterator[SeenGoal]:
    """`parted` has the type of the parts of each written goal that judges sections or pages."""
    anchors = {id: record.anchor for id, record in records.items() if record.anchor}
    children = {id: record.children for id, record in records.items()}
    for id, record in records.items():
        target, mark, part = (record.target or "").rpartition("#")
        kind = parted.get(written_id(id))
        anchor = _anchor(id, anchors, children)
        if kind and mark:
            seen = _seen(id, target, int(part) if kind is int and part.isdigit() else part, anchor)
        else:
            seen = _seen(id, record.target or "", None, anchor)
        yield _with_answer(seen, record)


def _recorded(request: InspectionRequest, graphs: Graphs, current: list[SeenGoal]) -> SeenRun:
    """What a run would make of the verdicts that have been settled, though none has seen them."""
    since, setup = request.since, graphs.setup
    entries = setup.lock_entries(graphs.loaded[0].graph.path)
    is_news = since and any(it.kind == "model" and it.answer.at >= since for it in entries)
    if not (is_news and (ledger := existing_ledger(setup.store))):
        return SeenRun(None, False, [])
    with ledger:
        (run,) = graphs.planned(ledger)
        dry_run(run, Outcome(error="It has no verdict."))
    settled = {id: record for id, record in run.goals.items() if record.source == "lock"}
    goals = [_with_answer(it, settled[it.id]) if it.id in settled else it for it in current]
    return SeenRun(None, True, goals)
