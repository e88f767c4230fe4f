"""Digests of all that decides a gate, other than the work that it judges."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.listing import Lister, Listing
from pytest_dog.capture.originals import file_of
from pytest_dog.config.project import Project
from pytest_dog.core.digests import digest_of, hex_digest
from pytest_dog.core.errors import DogError
from pytest_dog.graph.model import Agentic, Graph, Paths, Program, Programmatic
from pytest_dog.graph.placeholders import for_any_copy
from pytest_dog.planning.ignored import Unfiltered, rules_ignoring
from pytest_dog.planning.setup import Loaded, Setup
from pytest_dog.scripts.programs import Programs, folder_files
from pytest_dog.store.lock import Entry, line_of, lock_path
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


class GateStandard:
    """All that decides one gate: as digests to compare, and as the texts that they stand for.

    Agents' goals keep the digests, so a release must not change those of an unchanged project.
    """

    def __init__(
        self, loaded: Loaded, setup: Setup, checks: Mapping[str, Check], plugins: Iterable[Path]
    ) -> None:
        # What `each` makes depends on the targets, so the goals are taken as they are written.
        self._graph = graph = loaded.definition
        self._setup = setup
        goals = graph.goals.values()
        self._agentic = [goal.verifier for goal in goals if isinstance(goal.verifier, Agentic)]
        programs = Programs(setup.project, setup.settings.scripts)
        scripts = {
            (goal.verifier.script, goal.file)
            for goal in goals
            if isinstance(goal.verifier, Programmatic)
        }
        self._programs = [programs.find(n, (f, graph.path), checks) for n, f in sorted(scripts)]
        self._plugins = {setup.project.name_of(path): path for path in plugins}
        own = setup.capturer().own_files(graph)
        lister = Lister(setup.project, [setup.store], tracked_only=False)
        wanted = {for_any_copy(goal.context) for goal in goals if goal.context}
        self._all_context = _captured(wanted, setup, own)
        self._named_context = _named(wanted, lister, own)
        self._work = _work(loaded, lister, own)
        controls = {control.paths for verifier in self._agentic for control in verifier.controls}
        captured = _captured(controls, setup, frozenset())
        self._controls = set(captured).union(*captured.values())
        self._ignored = _ignored(loaded.graph, setup, lister, own)
        entries = setup.lock_entries(graph.path)
        self._lock = _lines(entry for entry in entries if entry.kind not in _RECORDED)
        self._recorded = _lines(entry for entry in entries if entry.kind in _RECORDED)

    def digests(self) -> Standard:
        return Standard(
            graph=digest_of(self._graph.sources),
            scripts=digest_of(
                [*map(_users_code, self._programs)],
                {name: hex_digest(path.read_bytes()) for name, path in self._plugins.items()},
            ),
            context=self._digest(self._context()),
            controls=self._digest(self._controls),
            ignored=digest_of(self._ignored),
            judges=digest_of(*_judges(self._agentic, self._setup)),
            lock=digest_of(self._lock),
            recorded=digest_of(self._recorded),
        )

    def earlier_context(self) -> str:
        """The `context` digest of 0.2.0: with the targets that a context names, and no includes."""
        free = set(map(self._setup.project.name_of, self._work - self._named_context))
        return self._digest(self._all_context.keys() - free)

    def sources(self) -> dict[str, dict[str, Path | str]]:
        """For each digest, the files that it covers, or a text that spells it out."""
        project = self._setup.project
        folders = {
            project.path_of(it.location).parent for it in self._programs if it.kind == "file"
        }
        scripts = {project.name_of(file) for folder in folders for file in folder_files(folder)}
        files = {
            "graph": self._graph.sources,
            "scripts": scripts | set(self._plugins),
            "context": self._context(),
            "controls": self._controls,
        }
        lock = project.name_of(lock_path(project.path_of(self._graph.path)))
        settings, identities = _judges(self._agentic, self._setup)
        return {
            **{part: _existing(names, project) for part, names in files.items()},
            "ignored": {"ignore rules": "\n".join(map(": ".join, self._ignored))},
            "judges": {"settings": "\n".join(_spelled(settings | {"identity": identities}))},
            "lock": {lock: b"\n".join(self._lock).decode()},
            "recorded": {lock: b"\n".join(self._recorded).decode()},
        }

    def _context(self) -> set[str]:
        """The context files that are no work, and what they include."""
        work = set(map(self._setup.project.name_of, self._work))
        kept = self._all_context.keys() - work
        return kept.union(*(self._all_context[name] for name in kept)) - work

    def _digest(self, names: Iterable[str]) -> str:
        """Of each file's own text, which no change to what a judge is shown of it alters."""
        files = ((name, self._setup.project.path_of(name).read_bytes()) for name in names)
        return digest_of({name: file_of(name, name, data).content for name, data in files})


def gate_standard(
    loaded: Loaded, setup: Setup, checks: Mapping[str, Check], plugins: Iterable[Path]
) -> Standard:
    return GateStandard(loaded, setup, checks, plugins).digests()


def target_names(graph: Graph, setup: Setup) -> list[str]:
    """The files that the gate judges now."""
    lister = Lister(setup.project, [setup.store], tracked_only=False)
    files = _files(_sought(graph), lister, setup.capturer().own_files(graph))
    return sorted(map(setup.project.name_of, files))


def _users_code(program: Program) -> Program:
    """An upgrade of the built-ins needs no consent."""
    return replace(program, imports="") if program.kind == "built-in" else program


def _lines(entries: Iterable[Entry]) -> list[bytes]:
    return sorted(set(map(line_of, entries)))


def _existing(names: Iterable[str], project: Project) -> dict[str, Path | str]:
    return {name: path for name in names if (path := project.path_of(name)).is_file()}


def _work(loaded: Loaded, lister: Lister, own: frozenset[Path]) -> set[Path]:
    """The targets, which are free to change even where they are another goal's context.

    A style guide that only the folder or glob of its own goal sweeps in is no work.
    """
    written = loaded.definition.goals
    by_context: dict[Paths | None, set[Paths]] = defaultdict(set)
    for goal in loaded.graph.goals.values():
        if goal.verifier and goal.target:
            by_context[written[goal.copy_of or goal.id].context].add(goal.target)
    work = _named(_sought(loaded.definition), lister, own)
    for context, targets in by_context.items():
        work |= _files(targets, lister, own) - _named({context} if context else set(), lister, own)
    return work


def _named(wanted: set[Paths], lister: Lister, own: frozenset[Path]) -> set[Path]:
    return {path for listing in _listings(wanted, lister, own) for path in listing.named}


def _captured(wanted: set[Paths], setup: Setup, own: frozenset[Path]) -> dict[str, set[str]]:
    """Each file's name, with those of the files that it includes."""
    capturer = setup.capturer()
    found = {}
    for paths in wanted:
        with suppress(DogError):  # No gate passes on what cannot be captured.
            for file in capturer.capture(paths, "script", own).files:
                found[file.path] = {origin.path for origin in file.origins}
    return found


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


def _ignored(
    graph: Graph, setup: Setup, lister: Lister, own: frozenset[Path]
) -> list[tuple[str, str]]:
    """Only the rules that hide something count, so that other edits to them need no consent."""
    unfiltered = Unfiltered(setup.project, [setup.store], tracked_only=False)
    hidden: set[Path] = set()
    for paths in _sought(graph):
        hidden |= _files({paths}, unfiltered, own) - _files({paths}, lister, own)
    rules = rules_ignoring(hidden)
    return sorted((setup.project.name_of(file), rule) for file, rule in rules)


def _judges(verifiers: list[Agentic], setup: Setup) -> tuple[dict[str, Any], dict[str, str]]:
    """The settings that bear on the answer, and the identity of each judge."""
    settings = msgspec.structs.asdict(setup.settings.bearing())
    # The standards that goals have stored never had these.
    del settings["concurrency"], settings["record"]
    for name in ("store", "scripts", "workspace"):
        settings[name] = settings[name] and setup.project.name_of(settings[name])
    if checkout := settings.pop("checkout"):  # Unset, it leaves earlier standards as they are.
        settings["checkout"] = setup.project.name_of(checkout)
    judges = (setup.judges.get(name) for name in {verifier.judge for verifier in verifiers})
    return (
        settings,
        {judge.name: judge.identity for judge in judges if judge},
    )


def _spelled(table: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """A line for each setting that has a value. A header's value is not for everyone's eyes."""
    for name, value in sorted(msgspec.to_builtins(table).items()):
        if isinstance(value, dict):
            yield from _spelled(value, f"{prefix}{name}.")
        elif prefix.endswith(".headers."):
            yield f"{prefix}{name} = ({digest_of(value)[:15]})"
        elif value is not None:
            yield f"{prefix}{name} = {msgspec.json.encode(value).decode()}"
