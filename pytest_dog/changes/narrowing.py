"""The part of a graph that says whether a change makes it fail. Pure functions.

A composite's state is the worst of its conditions and its assertion. Under `all`, a condition that
the change does not affect cannot have got worse, so it is left out. Beneath `any`, `atLeast`, `not`
or a stand-in, a sibling's state decides whether a failure blocks, so all that counts is kept.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set

from msgspec.structs import replace

from pytest_dog.graph.model import Combination, Edge, Expression, Goal, Graph, Ref, references

#: A condition, and the edges that give it its meaning.
_Conditions = dict[Expression, frozenset[Edge]]


def narrowed(
    graph: Graph, before: Graph | None, changed: Set[str], in_full: Set[str] = frozenset()
) -> tuple[Graph | None, set[str]]:
    """`graph` less what is not needed (None if nothing is), and the goals whose exact state is.

    `changed` holds the goals whose verifier gets another question than it did `before`.
    `in_full` holds those that must be run whole, such as one that left the baseline.
    """
    ordered = graph.bottom_up()
    affected = _affected(ordered, before.goals if before else {}, {*changed, *in_full})
    wanted, exact = _wanted(ordered, affected, in_full)
    kept: dict[str, Goal] = {}
    for goal in ordered:
        asked = goal.id in exact or goal.id in changed
        if asked or _holds(goal.edges, kept.keys()):
            conditions = wanted.get(goal.id, {}).items()
            needed = [each for each, edges in conditions if _holds(edges, kept.keys())]
            kept[goal.id] = _trimmed(goal, needed, kept.keys(), asked=asked)
    goals = {id: _waiting_only_for(goal, kept.keys()) for id, goal in kept.items()}
    return replace(graph, goals=goals) if goals else None, exact


def _affected(
    ordered: Sequence[Goal], before: Mapping[str, Goal], changed: Set[str]
) -> dict[str, set[Expression]]:
    """The goals whose state may differ, each with those of its conditions that are new."""
    affected: dict[str, set[Expression]] = {id: set() for id in changed}
    for goal in ordered:
        old = before.get(goal.id)
        if old and old.verifier and not goal.verifier:
            affected[goal.id] = set()
        is_alike = old and (old.completion, old.edges) == (goal.completion, goal.edges)
        if not is_alike or _holds(goal.edges, affected.keys()):
            are, were = _conditions(goal), _conditions(old) if old else {}
            if were != are or any(_holds(edges, affected.keys()) for edges in are.values()):
                affected[goal.id] = {each for each, edges in are.items() if were.get(each) != edges}
    return affected


def _wanted(
    ordered: Sequence[Goal], affected: Mapping[str, set[Expression]], in_full: Set[str]
) -> tuple[dict[str, _Conditions], set[str]]:
    """Each goal's conditions that must be checked, and the goals whose exact state they need."""
    wanted: dict[str, _Conditions] = defaultdict(dict)
    exact = set(in_full)
    for goal in reversed(ordered):
        if goal.id not in exact and goal.id not in affected:
            continue
        for condition, edges in _conditions(goal).items():
            whole = goal.id in exact or condition in affected[goal.id]
            if whole or _holds(edges, affected.keys()):
                wanted[goal.id][condition] = edges
                if whole or not isinstance(condition, Ref) or len(edges) > 1:
                    exact.update(edge.child for edge in edges)
    return wanted, exact


def _conditions(goal: Goal) -> _Conditions:
    edges = {edge.child: edge for edge in goal.edges}
    required = (Ref(edge.child) for edge in goal.edges if edge.required)
    return {
        condition: frozenset(
            edges[child]
            for id, _ in references(condition)
            for child in (id, edges[id].degrade_to)
            if child is not None
        )
        for condition in (*_conjuncts(goal.completion), *required)
    }


def _conjuncts(expression: Expression | None) -> Iterator[Expression]:
    if isinstance(expression, Combination) and expression.op == "all":
        for item in expression.items:
            yield from _conjuncts(item)
    elif expression is not None:
        yield expression


def _holds(edges: Iterable[Edge], ids: Set[str]) -> bool:
    return any(edge.child in ids for edge in edges)


def _trimmed(goal: Goal, conditions: list[Expression], kept: Set[str], *, asked: bool) -> Goal:
    if goal.completion is None:
        return goal
    needed = set(conditions)
    left_out = [child for child in goal.children if child not in kept]
    if goal.verifier and not asked:
        left_out.append(goal.id)
    intact = needed.issuperset(_conjuncts(goal.completion))
    return replace(
        goal,
        verifier=goal.verifier if asked else None,
        completion=goal.completion if intact else Combination("all", tuple(conditions)),
        edges=tuple(
            replace(edge, required=edge.required and Ref(edge.child) in needed)
            for edge in goal.edges
            if edge.child in kept
        ),
        left_out=tuple(left_out),
    )


def _waiting_only_for(goal: Goal, kept: Set[str]) -> Goal:
    """A dependency decides when a goal starts and never how it ends, so it brings nothing in."""
    return replace(
        goal,
        depends_on=tuple(id for id in goal.depends_on if id in kept),
        inherited_dependencies=tuple(id for id in goal.inherited_dependencies if id in kept),
    )
