"""Which goals of a graph can block it, and which are meant to fail."""

from collections.abc import Iterable

from pytest_dog.graph.model import Goal, Graph, references, written_id
from pytest_dog.graph.selection import tops


def negated(graph: Graph) -> set[str]:
    """The goals beneath a `not`."""
    every = (each for goal in graph.goals.values() for each in references(goal.completion))
    return graph.beneath(id for id, is_negated in every if is_negated and id in graph.goals)


def advisory(definition: Graph, graph: Graph, selected: Iterable[str]) -> set[str]:
    """As they are written, the goals that count for neither the root nor a top goal."""
    goals = definition.goals
    if all(edge.required for goal in goals.values() for edge in goal.edges):
        return set()
    counting = {definition.root, *map(written_id, tops(graph, list(selected)))}
    for goal in reversed(definition.bottom_up()):
        if goal.id in counting:
            counting |= _counting_children(goal)
    return goals.keys() - counting


def _counting_children(goal: Goal) -> set[str]:
    named = {id for id, _ in references(goal.completion)}
    edges = [edge for edge in goal.edges if edge.required or edge.child in named]
    return {child for edge in edges for child in (edge.child, edge.degrade_to) if child}
