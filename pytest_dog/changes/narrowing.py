"""The part of a graph that says whether a change makes it fail. Pure functions.

A composite's state is the worst of its conditions and its assertion. Under `all`, a condition that
the change does not affect cannot have got worse, so it is left out. Beneath `any`, `atLeast`, `not`
or a stand-in, a sibling's state decides whether a failure blocks, so all that counts is kept.
"""

from collections.abc import Iterator, Set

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
    conditions = {goal.id: _conditions(goal) for goal in ordered if goal.completion}
    new: dict[str, set[Expression]] = {}
    affected = {*changed, *in_full}
    for goal in ordered:
        old = before.goals.get(goal.id) if before else None
        are = conditions.get(goal.id, {})
        alike = old and (old.completion, old.edges) == (goal.completion, goal.edges)
        were = are if alike else _conditions(old) if old else {}
        new[goal.id] = {each for each, edges in are.items() if were.get(each) != edges}
        lost_assertion = old is not None and old.verifier is not None and goal.verifier is None
        if were != are or lost_assertion or any(_holds(e, affected) for e in are.values()):
            affected.add(goal.id)

    exact = set(in_full)
    wanted: dict[str, list[Expression]] = {}
    for goal in reversed(ordered):
        wanted[goal.id] = []
        for condition, edges in conditions.get(goal.id, {}).items():
            whole = goal.id in exact or condition in new[goal.id]
            if whole or _holds(edges, affected):
                wanted[goal.id].append(condition)
                if whole or not isinstance(condition, Ref) or len(edges) > 1:
                    exact.update(edge.child for edge in edges)

    kept: dict[str, Goal] = {}
    for goal in ordered:
        asked = goal.id in exact or goal.id in changed
        if asked or any(child in kept for child in goal.children):
            needed = [c for c in wanted[goal.id] if _holds(conditions[goal.id][c], kept.keys())]
            kept[goal.id] = _trimmed(goal, needed, kept.keys(), asked=asked)
    goals = {id: _waiting_only_for(goal, kept.keys()) for id, goal in kept.items()}
    return replace(graph, goals=goals) if goals else None, exact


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


def _holds(edges: frozenset[Edge], ids: Set[str]) -> bool:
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
