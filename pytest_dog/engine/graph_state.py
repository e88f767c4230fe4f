"""Settles one graph's goals and decides which of them block. A state machine without I/O."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection

from msgspec import Struct

from pytest_dog.core.state import State, passes, worst
from pytest_dog.graph.model import Graph
from pytest_dog.graph.selection import tops
from pytest_dog.graph.settling import Composition


class GoalState(Struct, frozen=True):
    """A goal's state, and its part in the gate's answer."""

    id: str
    state: State
    blocking: bool
    #: Whether the reason that it blocks starts here.
    origin: bool
    #: If it blocks, its ancestors from its parent up to a top goal.
    trail: tuple[str, ...]
    known: bool
    #: The children that brought it to its state.
    causes: tuple[str, ...]


class GraphState:
    """Take goals from `ready`, run their verifiers and `conclude` them, until it is `finished`.

    A goal joins `decided` once it has settled and it is known whether it blocks.
    """

    def __init__(
        self,
        graph: Graph,
        selected: Collection[str],
        *,
        strict: bool = False,
        faulty: Collection[str] = (),
        is_known: Callable[[str], bool] = lambda _: False,
    ) -> None:
        """`faulty` composites become ready even with no assertion, to be given their error.

        `is_known` says whether the baseline excuses a goal that has failed by its own doing.
        """
        self.ready: deque[str] = deque()
        self.decided: deque[GoalState] = deque()
        self._tops = frozenset(tops(graph, selected))
        needed = graph.needed_by(selected)
        self.goals = {goal.id: goal for goal in graph.bottom_up() if goal.id in needed}
        self.states: dict[str, State] = {}
        self._strict = strict
        self._faulty = faulty
        self._is_known = is_known
        #: States as parents see them: a failure in the baseline counts as partial.
        self._values: dict[str, State] = {}
        self._compositions: dict[str, Composition] = {}
        self._asserted: dict[str, State] = {}
        self._errors: set[str] = set()
        self._blocked: set[str] = set()
        self._undecided: dict[str, None] = {}
        self._sure_trails = self._find_sure_trails()
        self._unmet: dict[str, int] = {}
        self._dependants: dict[str, list[str]] = defaultdict(list)
        for id, goal in self.goals.items():
            prerequisites = set(goal.prerequisites)
            self._unmet[id] = len(prerequisites)
            for prerequisite in prerequisites:
                self._dependants[prerequisite].append(id)
        self.ready.extend(id for id, unmet in self._unmet.items() if unmet == 0)

    @property
    def finished(self) -> bool:
        return len(self.states) == len(self.goals)

    def conclude(self, id: str, state: State, *, error: bool = False) -> None:
        """Take the outcome of a goal's verifier. One that comes after `cancel` is ignored."""
        if id in self.states:
            return
        self._asserted[id] = state
        if error:
            self._errors.add(id)
        if id in self._compositions:
            state = worst([state, self._compositions[id].state])
        settling = deque([(id, state)])
        while settling:
            id, state = settling.popleft()
            self._settle(id, state)
            for dependant in self._dependants.pop(id, ()):
                self._unmet[dependant] -= 1
                if self._unmet[dependant] == 0 and (state_now := self._start(dependant)):
                    settling.append((dependant, state_now))
        if self.finished:
            self._decide_the_rest()

    def cancel(self) -> None:
        self.ready.clear()
        for id in self.goals:
            if id not in self.states:
                self._settle(id, "cancelled")
        self._decide_the_rest()

    def _start(self, id: str) -> State | None:
        """The state of a goal that needs no verifier now. Any other becomes ready."""
        goal = self.goals[id]
        if goal.completion is not None:
            composition = self._compositions[id] = Composition(goal, self._values)
            if id not in self._faulty and (goal.verifier is None or composition.state == "failure"):
                return composition.state
        self.ready.append(id)
        return None

    def _settle(self, id: str, state: State) -> None:
        self.states[id] = self._values[id] = state
        if state == "failure" and not self._blamed_children(id) and self._is_known(id):
            self._values[id] = "partial"
        self._undecided[id] = None
        value = self._values[id]
        if passes(value, strict=self._strict):
            self._decide(id, blocking=False)
        elif id in self._tops or (value == "failure" and id in self._sure_trails):
            self._block(id, self._sure_trails[id])
        elif id in self._errors:
            self._decide(id, blocking=True, trail=self._sure_trails.get(id, ()))

    def _block(self, id: str, trail: tuple[str, ...]) -> None:
        if id not in self._blocked:
            self._blocked.add(id)
            for child in self._blamed_children(id):
                self._block(child, (id, *trail))
            if id in self._undecided:
                self._decide(id, blocking=True, trail=trail)

    def _decide_the_rest(self) -> None:
        for id in list(self._undecided):
            self._decide(id, blocking=False)

    def _decide(self, id: str, *, blocking: bool, trail: tuple[str, ...] = ()) -> None:
        del self._undecided[id]
        state, causes = self.states[id], self._causes(id)
        own_doing = self._asserted.get(id) == state or id in self._errors
        origin = blocking and (own_doing or len(self._blamed_children(id)) < len(causes))
        known = self._values[id] != state
        self.decided.append(GoalState(id, state, blocking, origin, trail, known, tuple(causes)))

    def _causes(self, id: str) -> list[str]:
        composition = self._compositions.get(id)
        if (
            composition is None
            or composition.state != self.states[id]
            or self.states[id] == "success"
        ):
            return []
        return composition.causes()

    def _blamed_children(self, id: str) -> list[str]:
        """Its causes, less those that a `not` holds against it for passing."""
        strict = self.states[id] == "partial"
        return [each for each in self._causes(id) if not passes(self._values[each], strict=strict)]

    def _find_sure_trails(self) -> dict[str, tuple[str, ...]]:
        """The goals whose failure is sure to fail a top goal, and the way up from each."""
        trails: dict[str, tuple[str, ...]] = dict.fromkeys(self._tops, ())
        for id in reversed(self.goals):
            if id in trails:
                trail = (id, *trails[id])
                for edge in self.goals[id].edges:
                    if edge.required and edge.failure == "fatal":
                        trails.setdefault(edge.child, trail)
        return trails
