"""The rules of a graph's structure, whichever form it was written in."""

from graphlib import CycleError, TopologicalSorter

from pytest_dog.core import limits
from pytest_dog.graph.model import Agentic, Combination, Expression, Goal, Graph, Not, Ref
from pytest_dog.graph.placeholders import placeholders_in
from pytest_dog.graph.problems import TOO_DEEP, Problems


def check_structure(graph: Graph, problems: Problems) -> None:
    for goal in graph.goals.values():
        _check_references(graph, goal, problems)
        if goal.completion is not None and goal.id not in problems.unreadable:
            _check_expression(goal, goal.completion, set(goal.children), problems)
    _check_placeholders(graph, problems)
    if graph.root in graph.goals:
        _check_reach(graph, problems)
    if (order := _settling_order(graph, problems)) is not None:
        _check_depth(graph, order, problems)
        _check_agentic(graph, order, problems)


def _check_references(graph: Graph, goal: Goal, problems: Problems) -> None:
    for id in goal.depends_on:
        if id not in graph.goals:
            hint = problems.hint(id, graph.goals, "Name a goal of this graph.")
            problems.about(goal, f"Unknown goal {id!r} in 'dependsOn'.{hint}", "dependsOn")
    children = set(goal.children)
    for edge in goal.edges:
        child, substitute = graph.goals[edge.child], edge.degrade_to
        if (edge.failure == "degrade") != (substitute is not None):
            message = "'failure: degrade' and 'degradeTo' go together. Give both or neither."
            problems.about(child, message, "degradeTo")
        elif substitute is not None and (substitute not in children or substitute == child.id):
            hint = problems.hint(substitute, children - {child.id}, "Name a goal beside it.")
            problems.about(
                child, f"{substitute!r} is no sibling of {child.id!r}.{hint}", "degradeTo"
            )


def _check_expression(
    goal: Goal, expression: Expression, children: set[str], problems: Problems
) -> None:
    match expression:
        case Ref(id) if id not in children:
            hint = problems.hint(id, children, "Add an edge to 'contains'.")
            problems.about(goal, f"{id!r} is no child of {goal.id!r}.{hint}", "completion")
        case Not(item):
            _check_expression(goal, item, children, problems)
        case Combination(_, ()):
            mend = "Add a child that is neither soft nor a stand-in."
            problems.about(goal, f"The completion of {goal.id!r} is empty. {mend}", "completion")
        case Combination(_, items, count):
            if not 1 <= count <= len(items):
                key = "atLeast" if "atLeast" in goal.lines else "completion"
                message = f"The count {count} is out of range. Make it 1 to {len(items)}."
                problems.about(goal, message, key)
            for item in items:
                _check_expression(goal, item, children, problems)


def _check_placeholders(graph: Graph, problems: Problems) -> None:
    groups = {goal.id for goal in graph.goals.values() if goal.each}
    copied = graph.beneath(groups | (problems.unreadable & graph.goals.keys()))
    for goal in graph.goals.values():
        if not goal.verifier or not (used := placeholders_in(goal.context)):
            continue
        controls = goal.verifier.controls if isinstance(goal.verifier, Agentic) else ()
        if goal.id not in copied:
            message = (
                f"The context of {goal.id!r} has {used[0]}, which needs 'each' on or above it."
            )
            problems.about(goal, f"{message} Write 'each' for 'target', or name the file.")
        elif any(control.expected == "pass" for control in controls):
            message = f"With {used[0]}, each copy of {goal.id!r} has another context, so no one"
            problems.about(goal, f"{message} file can pass for all. Remove the 'pass' controls.")


def _check_reach(graph: Graph, problems: Problems) -> None:
    reached = graph.beneath({graph.root} | (problems.unreadable & graph.goals.keys()))
    for id in graph.goals.keys() - reached:
        mend = "Add an edge to 'contains', or remove it."
        problems.about(graph.goals[id], f"{id!r} cannot be reached from the root. {mend}")


def _settling_order(graph: Graph, problems: Problems) -> list[str] | None:
    waits = {
        id: [other for other in goal.prerequisites if other in graph.goals]
        for id, goal in graph.goals.items()
    }
    try:
        return list(TopologicalSorter(waits).static_order())
    except CycleError as error:
        cycle = error.args[1][::-1]
    start = next((index for index, id in enumerate(cycle) if graph.goals[id].depends_on), 0)
    cycle, culprit = cycle[start:-1] + cycle[: start + 1], graph.goals[cycle[start]]
    message = (
        f"These goals wait for each other in a cycle: {' -> '.join(cycle)}. A composite waits for "
        "its children. Remove a dependency."
    )
    problems.about(culprit, message, "dependsOn")
    return None


def _check_depth(graph: Graph, order: list[str], problems: Problems) -> None:
    heights: dict[str, int] = {}
    for id in order:
        goal = graph.goals[id]
        heights[id] = 1 + max((heights[child] for child in goal.children), default=0)
        if heights[id] > limits.NESTING:
            problems.about(goal, TOO_DEEP)
            return


def _check_agentic(graph: Graph, order: list[str], problems: Problems) -> None:
    judged = set(problems.unreadable)
    for id in order:
        goal = graph.goals[id]
        empty = goal.verifier is None and not goal.edges
        if empty or isinstance(goal.verifier, Agentic) or not judged.isdisjoint(goal.children):
            judged.add(id)
        elif goal.edges:
            # Mending this one mends its ancestors.
            judged.add(id)
            problems.about(
                goal,
                f"{id!r} has no instruction in or under it. Add one, or move its scripts to its "
                "parent or to ordinary tests.",
            )
