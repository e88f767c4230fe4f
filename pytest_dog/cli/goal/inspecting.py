"""The work of `dog goal inspect`, through which the goal module sees a gate's files and runs."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from pytest_dog import formats
from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.secrets import holds_private_key, is_secret_name
from pytest_dog.capture.snapshot import Blobs, File, Snapshot
from pytest_dog.cli.goal.emptiness import has_body, is_empty
from pytest_dog.cli.goal.lock_text import lock_text
from pytest_dog.cli.goal.seen_runs import first_anchor, ledger_runs, recorded_run, seen_goal
from pytest_dog.core.cache import Cache
from pytest_dog.core.digests import hex_digest
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import NotText, decode
from pytest_dog.goal.inspection import Inspection, InspectionRequest, SeenGoal
from pytest_dog.goal.records import SourceText
from pytest_dog.graph.model import Agentic, Graph
from pytest_dog.planning.standard import GateStandard, target_names
from pytest_dog.planning.tasks import plan
from pytest_dog.plugin.embedded import Graphs
from pytest_dog.store.lock import LockFile
from pytest_dog.verifiers.question import Question

#: The most text that is kept for a later diff: of one file, and of one part of the standard.
_MOST_OF_A_FILE = 1_000_000
_MOST_OF_A_PART = 10_000_000
_MOST_WORDS = 40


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
    goals = list(_current_goals(graph, questions))
    judges = [
        setup.judges.get(goal.verifier.judge)
        for goal in loaded.definition.goals.values()
        if isinstance(goal.verifier, Agentic)
    ]
    targets = target_names(graph, setup)
    files = (file for question in questions.values() for file in question.object.files)
    includes = {origin.path for file in files for origin in file.origins}.difference(targets)
    runs = ledger_runs(request, graph, setup, goals, includes.union(targets))
    runs.append(recorded_run(request, graphs, goals))
    watched = {*request.watched, *(it.target for run in runs for it in run.goals if it.failure)}
    for goal in goals:
        if question := questions.get(goal.id):
            closely = request.since is None or goal.target in watched
            with suppress(DogError):  # The gate reports what cannot be read.
                _describe(goal, question.object, documents, setup.cache, closely=closely)
    reads = {*request.reads, *(name for run in runs for name in run.reads)}
    paths = {name: path for name in reads if (path := setup.project.path_of(name)).is_file()}
    work = _with_includes(targets, questions.values()) if request.texts else []
    shown = {name: _readable(setup.project.path_of(name), blobs, documents) for name in work}
    sources = {
        part: dict(_texts(files, keep=request.texts)) for part, files in standard.sources().items()
    }
    for source in (*sources["lock"].values(), *sources["recorded"].values()):
        source.text = source.text and lock_text(
            LockFile(Path(graph.path)).parse(source.text), goals
        )
    return Inspection(
        graph=request.graph,
        standard=msgspec.to_builtins(standard.digests()),
        earlier_context=standard.earlier_context(),
        sources=sources,
        sizes={name: _size(setup.project.path_of(name), setup.cache) for name in targets},
        goals=goals,
        runs=runs,
        keyless=bool(judges) and not any(judges),
        max_tokens=setup.settings.max_tokens,
        reads=dict(_texts(paths, keep=True)),
        texts=dict(_texts(shown, keep=True)),
        includes=[it for it in sorted(includes) if _size(setup.project.path_of(it), setup.cache)],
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


def _size(path: Path, cache: Cache) -> int:
    size = path.stat().st_size
    with suppress(NotText, DogError, OSError):
        if size < _MOST_OF_A_FILE and is_empty(
            path.name, decode(path.read_bytes(), path.name), cache
        ):
            return 0
    return size


def _current_goals(graph: Graph, questions: Mapping[str, Question]) -> Iterator[SeenGoal]:
    anchors = {id: question.anchor for id, question in questions.items()}
    children = {goal.id: goal.children for goal in graph.goals.values()}
    for goal in graph.bottom_up():
        target = str(replace(goal.target, part=None)) if goal.target else ""
        part = goal.target.part if goal.target else None
        yield seen_goal(goal.id, target, part, first_anchor(goal.id, anchors, children))


def _describe(
    seen: SeenGoal, object: Snapshot, documents: DocumentCache, cache: Cache, *, closely: bool
) -> None:
    """Converting and parsing take time, and are only done `closely`."""
    if object.kind in ("folder", "missing"):
        seen.empty = not object.files
    elif object.kind == "section" or (closely and not formats.is_image(object.files[0].path)):
        file = object.files[0]
        pages = documents.document(file).pages
        text = "\n".join(page.text for page in pages)
        if closely:
            seen.empty = not any(it.pictures for it in pages) and is_empty(file.path, text, cache)
        if object.kind == "section":
            seen.words = [*dict.fromkeys(re.findall(r"\w{4,}", text.casefold()))][:_MOST_WORDS]
        elif object.kind == "page" and not file.path.lower().endswith(".pdf"):
            seen.has_body = has_body(file.path, pages[0])
