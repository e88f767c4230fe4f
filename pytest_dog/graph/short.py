"""Compiles the short form."""

import posixpath
from collections.abc import Callable
from pathlib import PureWindowsPath
from typing import Any

from msgspec import Struct

from pytest_dog.core import limits
from pytest_dog.core.errors import DogError
from pytest_dog.graph.forms import ShortGoal, ShortGraph
from pytest_dog.graph.model import (
    Agentic,
    Combination,
    Edge,
    Expression,
    Goal,
    Not,
    Paths,
    Programmatic,
    Ref,
)
from pytest_dog.graph.problems import TOO_DEEP, TOO_MANY, InvalidGraph
from pytest_dog.graph.reader import FormReader
from pytest_dog.graph.source import Table

ROOT = "root"

_GROUPS = ("all", "any", "not", "of")
# A key beside `use` replaces its alternatives in the used file too, and their companions.
_ALTERNATIVES = (set(_GROUPS), {"instruction", "script"}, {"target", "each"})
_COMPANIONS = {"of": "atLeast", "script": "args", "each": "per"}


class _Scope(Struct, frozen=True):
    """A file, and what the ids written in it mean."""

    reader: FormReader
    prefix: str = ""
    root: str = ROOT
    #: The chain of files whose `use` led here.
    users: tuple[str, ...] = ()

    def id(self, written: str) -> str:
        return self.root if written == ROOT else self.prefix + written


class _Key(Struct, frozen=True):
    """A key of a goal, which `use` may have brought from another file."""

    value: Any
    scope: _Scope
    line: int
    raw: Any

    def problem(self, message: str) -> None:
        self.scope.reader.problem(self.line, message)

    def paths(self, *, context: bool = False) -> Paths | None:
        return self.scope.reader.paths(self.value, self.line, context=context)


class _Inherited(Struct, frozen=True):
    """What a goal hands down to its children."""

    target: Paths | None = None
    context: Paths | None = None
    judge: str | None = None
    votes: int | None = None
    dependencies: tuple[str, ...] = ()
    #: True under an `each`, and under a goal whose `target` may be mistyped.
    may_lack_target: bool = False
    under_not: bool = False
    depth: int = 1


class ShortCompiler:
    """Fills `goals` from the top mapping of a file, and from the files that it uses."""

    def __init__(
        self, reader: FormReader, open_file: Callable[[str], tuple[FormReader, Any]]
    ) -> None:
        self.goals: dict[str, Goal] = {}
        #: The used files in which a target is written, and on which line.
        self.used_for_targets: dict[str, int] = {}
        self._top = _Scope(reader)
        self._problems = reader.problems
        self._open_file = open_file
        self._places: dict[str, str] = {}

    def compile(self, table: Table) -> None:
        keys = self._goal(ROOT, table, table.line, self._top, _Inherited())
        if _is_soft(keys):
            keys["constraint"].problem("The root cannot be soft: it would gate nothing. Remove it.")
        for name in ("failure", "degradeTo"):
            if name in keys and keys[name].value != "fatal":
                keys[name].problem(f"The root has no parent for {name!r} to act on. Remove it.")

    def _goal(
        self, id: str, raw: Any, line: int, scope: _Scope, above: _Inherited
    ) -> dict[str, _Key]:
        file = scope.reader.file
        if above.depth > limits.NESTING:
            raise self._problems.fatal(file, line, TOO_DEEP)
        if len(self._places) >= limits.GOALS:
            raise self._problems.fatal(file, line, TOO_MANY)
        self._places[id] = f"{file}:{line}"
        keys = self._keys(id, raw, line, scope, top=id == ROOT)
        form = ShortGoal.model_construct(**{name: key.value for name, key in keys.items()})
        each = keys.get("each")
        _check_each(keys, under_not=above.under_not)
        if (named := each or keys.get("target")) and named.scope is not self._top:
            self.used_for_targets.setdefault(named.scope.reader.file, named.line)
        waits = keys.get("dependsOn")
        depends_on = tuple(map(waits.scope.id, waits.value)) if waits else ()
        here = _Inherited(
            target=keys["target"].paths() if "target" in keys else None if each else above.target,
            context=keys["context"].paths(context=True) if "context" in keys else above.context,
            judge=form.judge or above.judge,
            votes=form.votes or above.votes,
            dependencies=above.dependencies + depends_on,
            may_lack_target=above.may_lack_target or bool(each) or id in self._problems.unreadable,
            under_not=above.under_not or "not" in keys,
            depth=above.depth + 1,
        )
        verifier = _verifier(form, keys, scope, here)
        completion, edges = self._children(id, keys, here)
        if "script" in keys and keys["script"].scope is not scope:
            # A script is looked up from the file that names it.
            file, line = keys["script"].scope.reader.file, keys["script"].line
        goal = self.goals[id] = Goal(
            id=id,
            title=form.title,
            file=file,
            line=line,
            soft=_is_soft(keys),
            target=here.target,
            context=here.context,
            verifier=verifier,
            completion=completion,
            edges=edges,
            depends_on=depends_on,
            inherited_dependencies=above.dependencies,
            each=each.paths() if each else None,
            per=form.per,
            lines={
                name: key.line
                for name in ("script", "judge", "dependsOn", "degradeTo", "atLeast")
                if (key := keys.get(name)) and key.scope.reader.file == file
            },
        )
        if verifier is None and completion is None and id not in self._problems.unreadable:
            mend = "Give it an instruction, a script or children."
            self._problems.about(goal, f"{id!r} checks nothing. {mend}")
        elif verifier and here.target is None and not here.may_lack_target:
            self._problems.about(goal, f"{id!r} has no target. Add 'target' to it or to a parent.")
        return keys

    def _keys(self, id: str, raw: Any, line: int, scope: _Scope, *, top: bool) -> dict[str, _Key]:
        """The keys that a goal gives, over those of the file it uses."""
        if isinstance(raw, str) and raw.strip():
            return {"instruction": _Key(raw.strip(), scope, line, raw)}
        if raw is None or isinstance(raw, str):
            return {}
        form, whole = scope.reader.check(ShortGraph if top else ShortGoal, raw, line)
        if not whole:
            self._problems.unreadable.add(id)
        keys = {}
        for name, value in (form.written() if form else {}).items():
            if name in ("$schema", "id"):
                continue
            if value is not None:
                keys[name] = _Key(value, scope, raw.lines[name], raw[name])
            elif name not in ("args", "title"):
                scope.reader.problem(raw.lines[name], f"{name!r} is empty. Fill or remove it.")
                self._problems.unreadable.add(id)
        if "use" not in keys:
            return keys
        return _over(self._used_keys(id, keys.pop("use")), keys)

    def _used_keys(self, id: str, use: _Key) -> dict[str, _Key]:
        scope = use.scope
        users = (*scope.users, scope.reader.file)
        written = use.value.replace("\\", "/")
        file = posixpath.normpath(posixpath.join(posixpath.dirname(scope.reader.file), written))
        try:
            if PureWindowsPath(written).anchor:
                raise DogError(f"{written} is absolute. Write it relative to the graph.")
            if file in users:
                raise DogError(f"These files use each other: {' -> '.join((*users, file))}.")
            if len(users) >= limits.NESTING:
                raise DogError(TOO_DEEP)
            reader, table = self._open_file(file)
            if not isinstance(table, Table) or "schemaVersion" in table:
                raise DogError(f"{file} is not a graph in the short form, which 'use' needs.")
        except InvalidGraph:
            raise
        except DogError as error:
            use.problem(str(error))
            self._problems.unreadable.add(id)
            return {}
        return self._keys(id, table, table.line, _Scope(reader, f"{id}.", id, users), top=True)

    def _children(
        self, id: str, keys: dict[str, _Key], here: _Inherited
    ) -> tuple[Expression | None, tuple[Edge, ...]]:
        names = [name for name in _GROUPS if name in keys]
        for name in names[1:]:
            keys[name].problem(f"{id!r} has both {names[0]!r} and {name!r}. Nest one in a child.")
        for name, partner in (("atLeast", "of"), ("of", "atLeast")):
            if name in keys and partner not in keys and id not in self._problems.unreadable:
                keys[name].problem(f"{name!r} needs {partner!r} beside it. Add it.")
        if not names:
            return None, ()
        children: dict[str, dict[str, _Key]] = {}
        for group in (keys[name] for name in names):
            for written, raw in group.raw.items():
                child, line = group.scope.prefix + written, group.raw.lines[written]
                group.scope.reader.check_id(written, line)
                if child in self._places:
                    message = f"The id {child!r} is taken at {self._places[child]}. Rename one."
                    group.scope.reader.problem(line, message)
                    self._problems.unreadable.add(id)
                else:
                    children[child] = self._goal(child, raw, line, group.scope, here)
        edges = _edges(children, required=names[0] == "all")
        return _completion(names[0], keys, children, edges), edges


def _check_each(keys: dict[str, _Key], *, under_not: bool) -> None:
    if each := keys.get("each"):
        if "target" in keys:
            each.problem("'each' gives every copy its target. Remove 'target'.")
        if under_not:
            each.problem("'each' cannot be under 'not'. Move the 'not' inside the 'each'.")
    elif "per" in keys:
        keys["per"].problem("'per' needs 'each' beside it. Write 'each' for 'target'.")


def _verifier(
    form: ShortGoal, keys: dict[str, _Key], scope: _Scope, here: _Inherited
) -> Agentic | Programmatic | None:
    """It is read as part of the file that its keys are written in."""
    if instruction := keys.get("instruction"):
        instruction.scope.reader.check_instruction(instruction.raw, instruction.line)
    owner = keys.get("script") or keys.get("controls") or instruction
    lines = {name: key.line for name, key in keys.items()}
    return (owner.scope if owner else scope).reader.verifier(form, lines, here.judge, here.votes)


def _over(used: dict[str, _Key], keys: dict[str, _Key]) -> dict[str, _Key]:
    """A goal's own keys, and those of the file that it uses which they do not replace."""
    for alternatives in _ALTERNATIVES:
        if alternatives & keys.keys():
            for name in (alternatives & used.keys()) - keys.keys():
                del used[name]
                used.pop(_COMPANIONS.get(name, ""), None)
    return used | keys


def _completion(
    op: str, keys: dict[str, _Key], children: dict[str, dict[str, _Key]], edges: tuple[Edge, ...]
) -> Expression:
    """Soft goals and stand-ins are children, but no part of it."""
    stand_ins = {edge.degrade_to for edge in edges if edge.degrade_to != edge.child}
    items = tuple(
        Ref(child) for child in children if child not in stand_ins and not _is_soft(children[child])
    )
    if op == "not" and len(children) > 1:
        keys[op].problem("'not' takes exactly one child. Put them under an 'all' or an 'any'.")
    if op == "not" and items:
        return Not(items[0])
    if op == "of":
        return Combination("atLeast", items, keys["atLeast"].value if "atLeast" in keys else 1)
    return Combination("any" if op == "any" else "all", items)


def _is_soft(keys: dict[str, _Key]) -> bool:
    return "constraint" in keys and keys["constraint"].value == "soft"


def _edges(children: dict[str, dict[str, _Key]], *, required: bool) -> tuple[Edge, ...]:
    substitute_for = {
        child: key.scope.id(key.value)
        for child, keys in children.items()
        if (key := keys.get("degradeTo"))
    }
    substitutes = set(substitute_for.values())
    edges = []
    for child, keys in children.items():
        substitute, soft = substitute_for.get(child), _is_soft(keys)
        implied = "degrade" if substitute else "tolerable" if soft else None
        failure = keys["failure"].value if "failure" in keys else implied or "fatal"
        if soft and substitute:
            keys["degradeTo"].problem("A soft goal never needs a stand-in. Remove 'degradeTo'.")
        elif implied and failure != implied:
            keys["failure"].problem(f"The other keys make its failure {implied!r}. Remove this.")
        elif substitute and child in substitutes and substitute != child:
            keys["degradeTo"].problem(f"{child!r} is a stand-in, which cannot have one. Remove it.")
        needed = required and not soft and child not in substitutes
        edges.append(Edge(child, needed, implied or failure, substitute))  # type: ignore[arg-type]
    return tuple(edges)
