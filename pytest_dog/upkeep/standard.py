"""Digests of all that decides a gate, other than the work that it judges."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from pytest_dog.digests import digest_of, hex_digest
from pytest_dog.engine.preparation import lock_entries
from pytest_dog.engine.setup import Loaded, Setup
from pytest_dog.errors import DogError
from pytest_dog.graph.model import Agentic, Graph, Paths, Programmatic
from pytest_dog.objects.listing import Lister
from pytest_dog.verifiers.programs import Programs
from pytest_dog.verifiers.subject import Check

# Every other setting counts, so that a new one is covered from the start.
_NO_BEARING = ("concurrency", "record")


class Standard(Struct, frozen=True):
    #: The graph's file, and the files that it uses.
    graph: str
    #: Its scripts and checks, and the `conftest.py` files above it.
    scripts: str
    context: str
    controls: str
    #: The judges, and every setting that can change the gate's answer.
    judges: str
    lock: str


def gate_standard(
    loaded: Loaded, setup: Setup, checks: Mapping[str, Check], conftests: Iterable[Path]
) -> Standard:
    # What `each` makes depends on the targets, so the goals are taken as they are written.
    graph, name_of = loaded.definition, setup.project.name_of
    goals = graph.goals.values()
    agentic = [goal.verifier for goal in goals if isinstance(goal.verifier, Agentic)]
    programs = Programs(setup.project, setup.settings.scripts)
    scripts = {
        (goal.verifier.script, goal.file)
        for goal in goals
        if isinstance(goal.verifier, Programmatic)
    }
    own = setup.capturer().own_files(graph)
    contexts = _contents({goal.context for goal in goals if goal.context}, setup, own)
    targets = _targets(loaded.graph, setup, own)
    controls = {control.paths for verifier in agentic for control in verifier.controls}
    return Standard(
        graph=digest_of(graph.sources),
        scripts=digest_of(
            [programs.find(name, (file, graph.path), checks) for name, file in sorted(scripts)],
            {name_of(path): hex_digest(path.read_bytes()) for path in conftests},
        ),
        context=digest_of({name: each for name, each in contexts.items() if name not in targets}),
        controls=digest_of(_contents(controls, setup, frozenset())),
        judges=_judges(agentic, setup),
        lock=digest_of(sorted(set(map(msgspec.json.encode, lock_entries(graph.path, setup))))),
    )


def _contents(wanted: set[Paths], setup: Setup, own: frozenset[Path]) -> dict[str, str]:
    capturer = setup.capturer()
    contents: dict[str, str] = {}
    for paths in wanted:
        with suppress(DogError):  # No gate passes on what cannot be captured.
            contents |= {f.path: f.content for f in capturer.capture(paths, "script", own).files}
    return contents


def _targets(graph: Graph, setup: Setup, own: frozenset[Path]) -> set[str]:
    """A page may be another's context, and must still be free to change."""
    lister, files = Lister(setup.project, [setup.store], tracked_only=False), set()
    for paths in {goal.target for goal in graph.goals.values() if goal.verifier and goal.target}:
        with suppress(DogError):
            files.update(lister.find(paths, own).files)
    return set(map(setup.project.name_of, files))


def _judges(verifiers: list[Agentic], setup: Setup) -> str:
    settings = msgspec.structs.asdict(setup.settings)
    for name in ("store", "scripts", "workspace"):
        settings[name] = settings[name] and setup.project.name_of(settings[name])
    judges = (setup.judges.get(name) for name in {verifier.judge for verifier in verifiers})
    return digest_of(
        {name: value for name, value in settings.items() if name not in _NO_BEARING},
        {judge.name: judge.identity for judge in judges if judge},
    )
