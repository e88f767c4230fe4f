"""What selecting some of a graph's goals means."""

from collections.abc import Collection

from pytest_dog.graph.model import Graph, references


def negations_above(graph: Graph, selected: Collection[str]) -> list[str]:
    """The unselected goals that have a selected one beneath a `not`.

    Such a goal is meant to fail, so it cannot answer for itself.
    """
    holders = set(selected)
    negations = []
    for goal in graph.bottom_up():
        if goal.id not in holders and not holders.isdisjoint(goal.children):
            holders.add(goal.id)
            if any(negated and id in holders for id, negated in references(goal.completion)):
                negations.append(goal.id)
    return negations


def tops(graph: Graph, selected: Collection[str]) -> list[str]:
    """The selected goals that have no selected ancestor."""
    covered = graph.beneath(child for id in selected for child in graph.goals[id].children)
    return [id for id in selected if id not in covered]
