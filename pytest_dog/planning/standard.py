"""Digests of all that decides a gate, other than the work that it judges."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.listing import Lister, Listing
from pytest_dog.core.digests import digest_of, hex_digest
from pytest_dog.core.errors import DogError
from pytest_dog.graph.model import Agentic, Graph, Paths, Program, Programmatic
from pytest_dog.planning.ignored import Unfiltered, rules_ignoring
from pytest_dog.planning.setup import Loaded, Setup
from pytest_dog.scripts.programs import Programs
from pytest_dog.store.lock import Entry
from pytest_dog.verifiers.subject import Check

_RECORDED = ("model", "script")


class Standard(Struct, frozen=True):
    """A digest of each kind of thing that sets a gate's bar."""

    #: The graph's file, and the files that it uses.
    graph: str
    #: Its scripts and checks, and the plugins that bear on it.
    scripts: str
    context: str
    controls: str
    #: The rules by which git keeps a file out of a target.
    ignored: str
    #: The judges, and every setting that can change the gate's answer.
    judges: str
    #: The lock file's baseline, waivers and persons' verdicts.
    lock: str
    #: The lock file's verdicts by models and scripts.
    recorded: str


def gate_standard(
    loaded: Loaded, setup: Setup, checks: Mapping[str, Check], plugins: Iterable[Path]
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
    wanted = {goal.context for goal in goals if goal.context}
    lister = Lister(setup.project, [setup.store], tracked_only=False)
    # A page may be another's context, and must still be free to change, unless it is named as one.
    free = _files(_targets(loaded.graph), lister, own)
    free -= {path for each in _listings(wanted, lister, own) for path in each.named}
    contexts = _contents(wanted, setup, own)
    for name in map(name_of, free):
        contexts.pop(name, None)
    entries = setup.lock_entries(graph.path)
    controls = {control.paths for verifier in agentic for control in verifier.controls}
    return Standard(
        graph=digest_of(graph.sources),
        scripts=digest_of(
            [_users_code(programs.find(n, (f, graph.path), checks)) for n, f in sorted(scripts)],
            {name_of(path): hex_digest(path.read_bytes()) for path in plugins},
        ),
        context=digest_of(contexts),
        controls=digest_of(_contents(controls, setup, frozenset())),
        ignored=_ignored(loaded.graph, setup, lister, own),
        judges=_judges(agentic, setup),
        lock=_entries(entry for entry in entries if entry.kind not in _RECORDED),
        recorded=_entries(entry for entry in entries if entry.kind in _RECORDED),
    )


def target_names(graph: Graph, setup: Setup) -> list[str]:
    """The files that the gate judges now."""
    lister = Lister(setup.project, [setup.store], tracked_only=False)
    files = _files(_sought(graph), lister, setup.capturer().own_files(graph))
    return sorted(map(setup.project.name_of, files))


def _users_code(program: Program) -> Program:
    """An upgrade of the built-ins needs no consent."""
    return replace(program, imports="") if program.kind == "built-in" else program


def _entries(entries: Iterable[Entry]) -> str:
    return digest_of(sorted(set(map(msgspec.json.encode, entries))))


def _contents(wanted: set[Paths], setup: Setup, own: frozenset[Path]) -> dict[str, str]:
    capturer = setup.capturer()
    contents: dict[str, str] = {}
    for paths in wanted:
        with suppress(DogError):  # No gate passes on what cannot be captured.
            contents |= {f.path: f.content for f in capturer.capture(paths, "script", own).files}
    return contents


def _targets(graph: Graph) -> set[Paths]:
    return {goal.target for goal in graph.goals.values() if goal.verifier and goal.target}


def _sought(graph: Graph) -> set[Paths]:
    return _targets(graph) | {goal.each for goal in graph.goals.values() if goal.each}


def _listings(wanted: set[Paths], lister: Lister, own: frozenset[Path]) -> Iterator[Listing]:
    for paths in wanted:
        with suppress(DogError):
            yield lister.find(paths, own)


def _files(wanted: set[Paths], lister: Lister, own: frozenset[Path]) -> set[Path]:
    return {file for listing in _listings(wanted, lister, own) for file in listing.files}


def _ignored(graph: Graph, setup: Setup, lister: Lister, own: frozenset[Path]) -> str:
    """Only the rules that hide something count, so that other edits to them need no consent."""
    unfiltered = Unfiltered(setup.project, [setup.store], tracked_only=False)
    hidden: set[Path] = set()
    for paths in _sought(graph):
        hidden |= _files({paths}, unfiltered, own) - _files({paths}, lister, own)
    rules = rules_ignoring(hidden)
    return digest_of(sorted((setup.project.name_of(file), rule) for file, rule in rules))


def _judges(verifiers: list[Agentic], setup: Setup) -> str:
    settings = msgspec.structs.asdict(setup.settings.bearing())
    # The standards that goals have stored never had these.
    del settings["concurrency"], settings["record"]
    for name in ("store", "scripts", "workspace"):
        settings[name] = settings[name] and setup.project.name_of(settings[name])
    if checkout := settings.pop("checkout"):  # Unset, it leaves earlier standards as they are.
        settings["checkout"] = setup.project.name_of(checkout)
    judges = (setup.judges.get(name) for name in {verifier.judge for verifier in verifiers})
    return digest_of(
        settings,
        {judge.name: judge.identity for judge in judges if judge},
    )
