"""The engine against a naive reading of the rules, on random graphs in random orders."""

import random

import pytest

from pytest_dog.engine.graph_state import GraphState
from pytest_dog.graph.model import Agentic, Combination, Edge, Goal, Graph, Not, Ref

ORDER = ["failure", "needs_human", "partial", "success"]
FAILURE, NEEDS_HUMAN, PARTIAL, SUCCESS = range(4)


def random_expression(rng, children, depth=0):
    kind = rng.choice(["ref", "all", "all", "any", "atLeast", "not"] if depth < 3 else ["ref"])
    if kind == "ref":
        return Ref(rng.choice(children))
    if kind == "not":
        return Not(random_expression(rng, children, depth + 1))
    items = tuple(random_expression(rng, children, depth + 1) for _ in range(rng.randint(1, 3)))
    return Combination(kind, items, rng.randint(1, len(items)) if kind == "atLeast" else 1)


def random_graph(rng):
    """Each goal may contain, or depend on, any goal made before it."""
    goals, orphans = {}, []
    size = rng.randint(2, 12)
    for number in range(size):
        id, earlier, is_root = f"g{number}", list(goals), number == size - 1
        children = rng.sample(earlier, rng.randint(0, min(3, number))) if rng.random() < 0.5 else []
        children = list(dict.fromkeys(children + (orphans if is_root else [])))
        orphans = [*(each for each in orphans if each not in children), id]
        edges = []
        for child in children:
            siblings = [each for each in children if each != child]
            failure = rng.choice(
                ["fatal", "fatal", "tolerable", "degrade" if siblings else "fatal"]
            )
            substitute = rng.choice(siblings) if failure == "degrade" else None
            edges.append(Edge(child, rng.random() < 0.5, failure, substitute))
        goals[id] = Goal(
            id=id,
            file="",
            line=1,
            verifier=Agentic("") if not children or rng.random() < 0.4 else None,
            completion=random_expression(rng, children) if children else None,
            edges=tuple(edges),
            depends_on=tuple(rng.sample(earlier, rng.randint(0, min(2, number)))),
        )
    return Graph(id="g", path="g", root=id, goals=goals)


def naive(graph, id, verdicts):
    goal = graph.goals[id]
    if goal.completion is None:
        return verdicts[id]
    edges = {edge.child: edge for edge in goal.edges}

    def value(child):
        state, edge = naive(graph, child, verdicts), edges[child]
        if edge.failure == "degrade" and state < PARTIAL:
            return max(state, naive(graph, edge.degrade_to, verdicts))
        return state

    def forgiven(child):
        return max(value(child), PARTIAL) if edges[child].failure == "tolerable" else value(child)

    def completion(expression, above):
        if isinstance(expression, Ref):
            return (forgiven if set(above) <= {"all"} else value)(expression.id)
        if isinstance(expression, Not):
            return [SUCCESS, NEEDS_HUMAN, FAILURE, FAILURE][completion(expression.item, ["not"])]
        values = [completion(item, [*above, expression.op]) for item in expression.items]
        if expression.op == "atLeast":
            return sorted(values, reverse=True)[expression.count - 1]
        return min(values) if expression.op == "all" else max(values)

    required = [forgiven(child) for child, edge in edges.items() if edge.required]
    state = min([completion(goal.completion, []), *required])
    return min(state, verdicts[id]) if goal.verifier and state != FAILURE else state


def settle(graph, verdicts, rng, strict, cancel_after=None):
    coordinator = GraphState(graph, list(graph.goals), strict=strict)
    running, concluded = [], 0
    while not coordinator.finished:
        while coordinator.ready:
            id = coordinator.ready.popleft()
            assert set(graph.goals[id].prerequisites) <= coordinator.states.keys()
            running.append(id)
        if concluded == cancel_after:
            coordinator.cancel()
        id = running.pop(rng.randrange(len(running)))
        coordinator.conclude(id, ORDER[verdicts[id]])
        concluded += 1
    assert sorted(each.id for each in coordinator.decided) == sorted(graph.goals)
    return {each.id: each for each in coordinator.decided}


@pytest.mark.parametrize("seed", range(10))
def test_states_and_blame_do_not_depend_on_the_order(seed):
    rng = random.Random(seed)
    for _ in range(200):
        graph, strict = random_graph(rng), rng.random() < 0.3
        verdicts = {id: rng.choice([FAILURE, NEEDS_HUMAN, SUCCESS, SUCCESS]) for id in graph.goals}
        first, second = (settle(graph, verdicts, rng, strict) for _ in range(2))
        for id in graph.goals:
            assert first[id].state == second[id].state == ORDER[naive(graph, id, verdicts)]
            assert first[id].blocking == second[id].blocking
            if first[id].blocking:
                assert first[id].state != "success"
                assert all(first[above].blocking for above in first[id].trail)
        passed = ORDER.index(first[graph.root].state) >= (SUCCESS if strict else PARTIAL)
        assert first[graph.root].blocking == (not passed)
        assert any(each.origin for each in first.values()) == (not passed)
        assert any(each.blocking for each in first.values()) == (not passed)


def test_a_late_result_never_replaces_a_cancellation():
    rng = random.Random(0)
    for _ in range(300):
        graph = random_graph(rng)
        standings = settle(graph, dict.fromkeys(graph.goals, SUCCESS), rng, False, cancel_after=0)
        assert {each.state for each in standings.values()} == {"cancelled"}
        assert standings[graph.root].blocking
