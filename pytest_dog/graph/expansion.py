"""Expands `each` into a copy of a goal for every file or part."""

from collections import defaultdict
from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.core import limits
from pytest_dog.core.errors import DogError
from pytest_dog.graph.model import (
    Combination,
    Edge,
    Expression,
    Goal,
    Graph,
    Not,
    Paths,
    Ref,
    copy_id,
)
from pytest_dog.graph.placeholders import for_copy
from pytest_dog.graph.problems import TOO_MANY, Problems

#: Gives the target of every copy of a goal, or raises DogError.
Matcher = Callable[[Goal], list[Paths]]


def expand(graph: Graph, matches: Matcher) -> Graph:
    if not any(goal.each for goal in graph.goals.values()):
        return graph
    return replace(graph, goals=_Expansion(graph, matches).goals)


class _Match(Struct, frozen=True):
    """What a copy was made for."""

    each: Paths
    target: Paths


class _Expansion:
    """Builds `goals`: the written goals, with each `each` turned into a group of copies."""

    def __init__(self, graph: Graph, matches: Matcher) -> None:
        self._written = graph.goals
        self._targets: dict[str, list[Paths]] = {}
        self._errors: dict[str, str] = {}
        sizes: dict[str, int] = {}
        for goal in graph.bottom_up():
            sizes[goal.id] = 1 + sum(sizes[child] for child in goal.children)
            if goal.each is not None:
                try:
                    self._targets[goal.id] = matches(goal)
                except DogError as error:
                    self._targets[goal.id], self._errors[goal.id] = [], str(error)
                sizes[goal.id] = 1 + sizes[goal.id] * len(self._targets[goal.id])
            if sizes[goal.id] > limits.GOALS:
                raise Problems().fatal(goal.file, goal.line, TOO_MANY)

        self.goals: dict[str, Goal] = {}
        # What a written id means within a copy (known by its suffix), and within the whole graph.
        self._meanings: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._waiting: list[tuple[str, tuple[str, ...]]] = []
        self._place(self._written[graph.root], ("",), None)
        for id, suffixes in self._waiting:
            goal = self.goals[id]
            self.goals[id] = replace(
                goal,
                depends_on=self._resolve(goal.depends_on, suffixes),
                inherited_dependencies=self._resolve(goal.inherited_dependencies, suffixes),
            )

    def _place(self, goal: Goal, suffixes: tuple[str, ...], match: _Match | None) -> None:
        """Add `goal` to the copy that `suffixes` lead to, from the outermost `each` inwards."""
        id = goal.id + suffixes[-1]
        for suffix in suffixes:
            self._meanings[goal.id, suffix].append(id)
        if goal.each is None:
            self._copy(goal, suffixes, match)
            return
        copies = []
        for target in self._targets[goal.id]:
            suffix = copy_id(suffixes[-1], target)
            single = replace(goal, soft=False, each=None, per=None)
            self._copy(single, (*suffixes, suffix), _Match(goal.each, target))
            copies.append(goal.id + suffix)
        self.goals[id] = Goal(
            id=id,
            title=goal.title,
            file=goal.file,
            line=goal.line,
            soft=goal.soft,
            each=goal.each,
            per=goal.per,
            completion=Combination("all", tuple(map(Ref, copies))) if copies else None,
            edges=tuple(map(Edge, copies)),
            error=self._errors.get(goal.id),
        )

    def _copy(self, goal: Goal, suffixes: tuple[str, ...], match: _Match | None) -> None:
        suffix = suffixes[-1]
        for child in goal.children:
            self._place(self._written[child], suffixes, match)
        id = goal.id + suffix
        self.goals[id] = replace(
            goal,
            id=id,
            copy_of=goal.id if suffix else None,
            target=goal.target or (match and match.target),
            context=for_copy(goal.context, match.each, match.target) if match else goal.context,
            completion=goal.completion and _suffixed(goal.completion, suffix),
            edges=tuple(
                replace(
                    edge,
                    child=edge.child + suffix,
                    degrade_to=edge.degrade_to and edge.degrade_to + suffix,
                )
                for edge in goal.edges
            ),
        )
        if goal.depends_on or goal.inherited_dependencies:
            self._waiting.append((id, suffixes))

    def _resolve(self, written: tuple[str, ...], suffixes: tuple[str, ...]) -> tuple[str, ...]:
        """An id means that goal in the nearest copy; from outside, it means all its copies."""
        resolved: list[str] = []
        for id in written:
            meanings = (self._meanings.get((id, suffix)) for suffix in reversed(suffixes))
            resolved += next(filter(None, meanings), [])
        return tuple(resolved)


def _suffixed(expression: Expression, suffix: str) -> Expression:
    match expression:
        case Ref(id):
            return Ref(id + suffix)
        case Not(item):
            return Not(_suffixed(item, suffix))
        case Combination(op, items, count):
            return Combination(op, tuple(_suffixed(item, suffix) for item in items), count)
