"""Goals from Python tests: the `dog` fixture, and the fixtures of composites."""

import os

import pytest

from pytest_dog.capture.capturer import snapshot_of_text
from pytest_dog.core.errors import DogError, no_such_goal
from pytest_dog.core.files import located
from pytest_dog.core.record import Settlement
from pytest_dog.core.text import printable
from pytest_dog.engine import messages as say
from pytest_dog.engine.client import Client
from pytest_dog.engine.run import new_run_id
from pytest_dog.graph.model import Agentic, Goal, Graph, Paths
from pytest_dog.planning.setup import Setup
from pytest_dog.planning.tasks import VerifierTask, plan
from pytest_dog.plugin.items import GoalItem, spends_nothing
from pytest_dog.plugin.wiring import activate
from pytest_dog.verifiers.question import pose


class Dog:
    """Relative paths start at the test's file. An error is raised as DogError, never returned."""

    def __init__(self, node: pytest.Item) -> None:
        self._node = node
        self._plugins = activate(node.config)

    def run(self, graph: str | os.PathLike[str], goal: str | None = None) -> Settlement:
        """Settle a graph's root, or one of its goals, on the files as they are now."""
        __tracebackhide__ = True
        path = located(self._node.path.parent / graph)
        setup = self._plugins.setup.reaching(path.parent)
        checks = self._plugins.collector.find_checks(self._node, setup.project.name_of(path))
        loaded = setup.load(path, checks).graph
        if goal is not None and goal not in loaded.goals:
            raise no_such_goal(str(graph), goal, loaded.goals)
        return _settle(self._plugins.items.client(), setup, loaded, goal or loaded.root)

    def judge(
        self,
        instruction: str,
        *,
        path: str | os.PathLike[str] | None = None,
        text: str | None = None,
        judge: str | None = None,
        votes: int = 1,
        sample: bool = False,
    ) -> Settlement:
        """Have a model judge a file, a folder or a string by one instruction."""
        __tracebackhide__ = True
        if (path is None) == (text is None) or not instruction.strip() or votes < 1:
            raise DogError("dog.judge needs an instruction, path= or text=, and at least one vote.")
        verifier = Agentic(instruction.strip(), judge, votes, sample=sample)
        setup, target, tasks = self._plugins.setup, None, None
        if path is not None:
            place = located(self._node.path.parent / path)
            setup = setup.reaching(place.parent)
            target = Paths(setup.project.name_of(place.parent), (f"./{place.name}",))
        elif text is not None:
            shown = snapshot_of_text(text, self._plugins.items.client())
            tasks = {"root": VerifierTask(pose(verifier, shown, None, setup.judges.get(judge)))}
        goal = Goal(id="root", file="", line=1, target=target, verifier=verifier)
        graph = Graph(id="dog.judge", path="", root="root", goals={"root": goal})
        return _settle(self._plugins.items.client(), setup, graph, "root", tasks)


def composite(request: pytest.FixtureRequest) -> Settlement:
    """The settlement of a composite goal: its state, passed, evidence and children."""
    __tracebackhide__ = True
    plugins = activate(request.config)
    asker, name, items = request.node, str(request.fixturename), plugins.items
    if isinstance(asker, GoalItem) and asker.record is not None:
        return Settlement(asker.record, items.client().goals[asker.graph.path])
    if spends_nothing(request.config):
        pytest.skip("goals are not settled in this mode")
    named = plugins.collector.composites[name]
    nearby = [item for item in named if item.path.parent == asker.path.parent] or named
    if len(nearby) > 1:
        meanings = " or ".join(item.nodeid for item in nearby)
        raise DogError(f"The fixture {name} could be {meanings}. Give each graph its own 'id'.")
    graph, id = nearby[0].graph, nearby[0].goal.id
    selected = items.submit(request.session).get(graph.path, ())
    if id not in selected or plugins.collector.graphs[graph.path].narrowed:
        return _settle(items.client(), plugins.setup, graph, id)
    return _wait(items.client(), graph.path, graph, id)


def _settle(
    client: Client,
    setup: Setup,
    graph: Graph,
    id: str,
    tasks: dict[str, VerifierTask] | None = None,
) -> Settlement:
    """Files that a test has made may exist only in its own process, so they are captured there."""
    __tracebackhide__ = True
    if tasks is None:
        needed = (graph.goals[each] for each in graph.needed_by([id]))
        tasks = plan(graph, needed, setup.capturer(client), setup.judges)
    key = new_run_id()
    client.submit([say.Submission(key, graph, (id,), tasks=tasks)])
    return _wait(client, key, graph, id)


def _wait(client: Client, key: str, graph: Graph, id: str) -> Settlement:
    __tracebackhide__ = True
    client.accept_jobs(only=key)
    goals = {each: client.wait(key, each) for each in graph.needed_by([id])}
    client.drain()
    for goal in goals.values():
        if goal.error or goal.state == "cancelled":
            raise DogError(printable(f"{goal.id}: {goal.reason}"))
    return Settlement(goals[id], goals)
