"""How a composite's state follows from its children's. Pure functions."""

from collections.abc import Iterator, Mapping

from pytest_dog.core.state import RANK, State, best, passes
from pytest_dog.core.verdict import Ruling
from pytest_dog.graph.model import Combination, Edge, Expression, Goal, Not, Ref

STATE_OF: dict[Ruling, State] = {
    "pass": "success",
    "fail": "failure",
    "inconclusive": "needs_human",
}
_NEGATION: dict[State, State] = {
    "success": "failure",
    "partial": "failure",
    "needs_human": "needs_human",
    "failure": "success",
}


class Composition:
    """A composite whose children have all settled."""

    def __init__(self, goal: Goal, states: Mapping[str, State]) -> None:
        assert goal.completion is not None
        self._edges = {edge.child: edge for edge in goal.edges}
        self._states = states
        required = (Ref(edge.child) for edge in goal.edges if edge.required)
        self._whole = Combination("all", (goal.completion, *required))
        #: Its state before its assertion.
        self.state = self._evaluate(self._whole, forgiving=True)

    def causes(self) -> list[str]:
        """The children that helped to bring it to `state`."""
        return list(dict.fromkeys(self._causes(self._whole, forgiving=True)))

    def _value(self, edge: Edge) -> State:
        state = self._states[edge.child]
        if edge.degrade_to is not None and not passes(state):
            return best([state, self._states[edge.degrade_to]])
        return state

    def _evaluate(self, expression: Expression, *, forgiving: bool) -> State:
        match expression:
            case Ref(id):
                edge = self._edges[id]
                value = self._value(edge)
                tolerated = forgiving and edge.failure == "tolerable"
                return best([value, "partial"]) if tolerated else value
            case Not(item):
                return _NEGATION[self._evaluate(item, forgiving=False)]
            case Combination(op, items, count):
                forgiving = forgiving and op == "all"
                states = (self._evaluate(item, forgiving=forgiving) for item in items)
                worst_first = sorted(states, key=RANK.__getitem__)
                return worst_first[0 if op == "all" else -count] if items else "success"

    def _causes(self, expression: Expression, *, forgiving: bool) -> Iterator[str]:
        match expression:
            case Ref(id):
                edge = self._edges[id]
                for child in (id, edge.degrade_to):
                    if child is not None and self._states[child] == self._value(edge):
                        yield child
            case Not(item):
                yield from self._causes(item, forgiving=False)
            case Combination(op, items):
                value = self._evaluate(expression, forgiving=forgiving)
                forgiving = forgiving and op == "all"
                for item in items:
                    if self._evaluate(item, forgiving=forgiving) == value:
                        yield from self._causes(item, forgiving=forgiving)
