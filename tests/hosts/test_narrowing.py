from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from pytest_dog.engine.coordinator import Coordinator
from pytest_dog.graph.model import Agentic, Combination, Edge, Goal, Graph, Not, Ref
from pytest_dog.graph.narrowing import narrowed

IDS = "abcdefg"
states = st.sampled_from(["success"] * 4 + ["failure", "needs_human"])


def expression(draw, children, depth=2):
    op = draw(st.sampled_from(["ref", "all", "all", "any", "atLeast", "not"] if depth else ["ref"]))
    if op == "ref":
        return Ref(draw(st.sampled_from(children)))
    if op == "not":
        return Not(expression(draw, children, depth - 1))
    items = tuple(expression(draw, children, depth - 1) for _ in range(draw(st.integers(1, 3))))
    return Combination(op, items, draw(st.integers(1, len(items))) if op == "atLeast" else 1)


def goal(draw, id):
    """Its children and dependencies come later in the alphabet, so there is no cycle."""
    later = IDS[IDS.index(id) + 1 :]
    leaf = Goal(id=id, file="", line=1, verifier=Agentic(id))
    if not later or (id != "a" and draw(st.booleans())):
        return leaf
    children = draw(st.lists(st.sampled_from(later), min_size=1, max_size=3, unique=True))
    edges = []
    for child in children:
        others = [other for other in children if other != child]
        failure = draw(
            st.sampled_from(["fatal", "fatal", "tolerable"] + ["degrade"] * bool(others))
        )
        stand_in = draw(st.sampled_from(others)) if failure == "degrade" else None
        edges.append(Edge(child, draw(st.booleans()), failure, stand_in))
    return replace(
        leaf,
        verifier=draw(st.sampled_from([None, leaf.verifier])),
        completion=expression(draw, children),
        edges=tuple(edges),
    )


def graph_of(goals):
    graph = Graph(id="g", path="g", root="a", goals=goals)
    return replace(graph, goals={id: goals[id] for id in graph.beneath("a")})


def passes(graph, answers, strict):
    coordinator = Coordinator(graph, list(graph.goals), strict=strict)
    while coordinator.ready:
        id = coordinator.ready.popleft()
        assert graph.goals[id].verifier
        coordinator.conclude(id, answers[id])
    assert coordinator.finished
    return coordinator.states["a"] >= ("success" if strict else "partial")


@settings(max_examples=600, derandomize=True, deadline=None, database=None)
@given(st.data(), st.booleans())
def test_it_fails_if_the_change_breaks_the_gate_and_never_if_the_gate_passes(data, strict):
    draw = data.draw
    goals = {id: goal(draw, id) for id in IDS}
    rewritten = {id: goal(draw, id) for id in draw(st.sets(st.sampled_from(IDS), max_size=1))}
    before, after = graph_of(goals), graph_of(goals | rewritten)
    were = {id: draw(states) for id in IDS}
    edited = draw(st.dictionaries(st.sampled_from(IDS), states, max_size=3))
    are = were | edited
    changed = {
        id
        for id, each in after.goals.items()
        if each.verifier and (id in edited or not (id in before.goals and goals[id].verifier))
    }

    part = narrowed(after, before, changed)

    assert changed <= set(part.goals if part else ())
    if part is None or passes(part, are, strict):
        assert passes(after, are, strict) or not passes(before, were, strict)
    else:
        assert not passes(after, are, strict)
