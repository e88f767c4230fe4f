from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from pytest_dog.changes.narrowing import narrowed
from pytest_dog.engine.graph_state import GraphState
from pytest_dog.graph.model import Agentic, Combination, Edge, Goal, Graph, Not, Ref

IDS = "abcdefg"
STATES = ["success"] * 4 + ["failure", "needs_human"]


def expression(random, children, depth=2):
    op = random.choice(["ref", "all", "all", "any", "atLeast", "not"] if depth else ["ref"])
    if op == "ref":
        return Ref(random.choice(children))
    if op == "not":
        return Not(expression(random, children, depth - 1))
    items = tuple(expression(random, children, depth - 1) for _ in range(random.randint(1, 3)))
    return Combination(op, items, random.randint(1, len(items)) if op == "atLeast" else 1)


def goal(random, id):
    """Its children come later in the alphabet, so there is no cycle."""
    later = IDS[IDS.index(id) + 1 :]
    leaf = Goal(id=id, file="", line=1, verifier=Agentic(id))
    if not later or (id != "a" and random.random() < 0.5):
        return leaf
    children = random.sample(later, random.randint(1, min(3, len(later))))
    edges = []
    for child in children:
        others = [other for other in children if other != child]
        failure = random.choice(["fatal", "fatal", "tolerable"] + ["degrade"] * bool(others))
        stand_in = random.choice(others) if failure == "degrade" else None
        edges.append(Edge(child, random.random() < 0.5, failure, stand_in))
    return replace(
        leaf,
        verifier=random.choice([None, leaf.verifier]),
        completion=expression(random, children),
        edges=tuple(edges),
    )


def graph_of(goals):
    graph = Graph(id="g", path="g", root="a", goals=goals)
    return replace(graph, goals={id: goals[id] for id in graph.beneath("a")})


def passes(graph, answers, strict):
    coordinator = GraphState(graph, list(graph.goals), strict=strict)
    while coordinator.ready:
        id = coordinator.ready.popleft()
        assert graph.goals[id].verifier
        coordinator.conclude(id, answers[id])
    assert coordinator.finished
    return coordinator.states["a"] >= ("success" if strict else "partial")


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.randoms(use_true_random=True), st.booleans())
def test_it_fails_if_the_change_breaks_the_gate_and_never_if_the_gate_passes(random, strict):
    for _ in range(100):
        check_a_change(random, strict)


def check_a_change(random, strict):
    goals = {id: goal(random, id) for id in IDS}
    rewritten = {id: goal(random, id) for id in random.sample(IDS, random.randint(0, 1))}
    before, after = graph_of(goals), graph_of(goals | rewritten)
    were = {id: random.choice(STATES) for id in IDS}
    edited = {id: random.choice(STATES[3:]) for id in random.sample(IDS, random.randint(0, 3))}
    are = were | edited
    changed = {
        id
        for id, each in after.goals.items()
        if each.verifier and (id in edited or not (id in before.goals and goals[id].verifier))
    }

    part, _ = narrowed(after, before, changed)

    assert changed <= set(part.goals if part else ())
    if part is None or passes(part, are, strict):
        assert passes(after, are, strict) or not passes(before, were, strict)
    else:
        assert not passes(after, are, strict)
