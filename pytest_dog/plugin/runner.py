"""Collects graphs and runs their items, in each process that runs tests."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import pytest
from msgspec import Struct

from pytest_dog.core.errors import DogError
from pytest_dog.core.files import located
from pytest_dog.core.settlement import Settlement
from pytest_dog.core.text import printable
from pytest_dog.engine.client import Client
from pytest_dog.engine.messages import Cancel, Submission
from pytest_dog.graph.model import Goal
from pytest_dog.graph.problems import Problems
from pytest_dog.graph.selection import negations_above
from pytest_dog.planning.setup import Loaded
from pytest_dog.plugin.base import Part
from pytest_dog.plugin.changed import Changed
from pytest_dog.plugin.configuration import (
    merged,
    refuse_other_judges,
    refuse_other_settings,
    setup_of,
)
from pytest_dog.plugin.garbage import Garbage
from pytest_dog.plugin.gate import Gate
from pytest_dog.plugin.items import Composite, GoalItem, Leaf, describe, fixture_name, properties
from pytest_dog.plugin.outcomes import Outcomes
from pytest_dog.plugin.shortcut import Shortcut
from pytest_dog.plugin.signals import interrupt_on_sigterm
from pytest_dog.reports.terminal import Terminal
from pytest_dog.verifiers.subject import Check

if TYPE_CHECKING:
    from pytest_dog.changes.comparison import Narrowed


class Collected(Struct, frozen=True):
    file: pytest.Collector
    loaded: Loaded
    items: dict[str, GoalItem]
    narrowed: "Narrowed | None" = None

    def submission(self, selected: Iterable[str]) -> Submission:
        graph, definition = self.loaded.graph, self.loaded.definition
        ids, edits = tuple(selected), {}
        if self.narrowed and self.narrowed.graph.goals.keys() >= set(ids):
            graph, edits = self.narrowed.graph, self.narrowed.edits
        return Submission(graph.path, graph, ids, definition, node=self.file.nodeid, edits=edits)


def collect_graph(file: pytest.Collector) -> Iterator[pytest.Item]:
    runner = Runner.of(file.config)
    try:
        return iter(runner.collect(file).items.values())
    except DogError as error:
        runner.has_invalid_graph = True
        raise file.CollectError(printable(str(error))) from None


class Runner(Part):
    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config)
        self.graphs: dict[str, Collected] = {}
        self.has_invalid_graph = False
        #: False for a command that wants whole graphs, and runs none.
        self.makes_items = True
        self.is_worker = hasattr(config, "workerinput")
        self._checks: dict[str, Mapping[str, Check]] = {}
        self._composites: dict[str, list[GoalItem]] = defaultdict(list)
        self._submitted: dict[str, set[str]] | None = None
        self._client: Client | None = None
        self._garbage = Garbage.of(config)
        Outcomes.of(config)
        Shortcut.of(config)

    def checks_for(self, node: pytest.Item | pytest.Collector, graph: str) -> Mapping[str, Check]:
        """The Python checks of `graph`: those of its own place, then those that `node` sees."""
        own = node.session.gethookproxy(setup_of(self.config).project.path_of(graph))
        hooks = [own, node.ihook] if isinstance(node, pytest.Item) else [node.ihook]
        found = (hook.pytest_dog_checks(config=self.config) for hook in hooks)
        self._checks[graph] = merged(chain.from_iterable(found))
        return self._checks[graph]

    def collect(self, file: pytest.Collector) -> Collected:
        setup = setup_of(self.config)
        path = located(file.path)
        name = setup.project.name_of(path)
        if name in self.graphs:
            return self.graphs[name]
        refuse_other_judges(file)
        refuse_other_settings(file)
        checks, frozen = self.checks_for(file, name), getattr(file, "definition", None)
        loaded = setup.link(frozen, checks, Problems()) if frozen else setup.load(path, checks)
        for warning in loaded.graph.warnings:
            file.warn(pytest.PytestWarning(warning))
        file.add_marker("dog")
        changed = Changed.existing(self.config)
        narrowed = changed.narrow(loaded, checks) if changed else None
        collected = self.graphs[name] = Collected(file, loaded, {}, narrowed)
        if self.makes_items:
            for goal in changed.to_collect(loaded.graph) if changed else loaded.graph.bottom_up():
                collected.items[goal.id] = self._item(collected, goal)
        return collected

    def _item(self, collected: Collected, goal: Goal) -> GoalItem:
        graph = collected.loaded.graph
        item: GoalItem
        if goal.completion is None and goal.each is None:
            item = Leaf.from_parent(collected.file, name=goal.id)
        else:
            name = fixture_name(graph, goal)
            if name not in self._composites:
                pytest.register_fixture(name=name, func=composite, node=collected.file.session)
            item = Composite.asking_for(name, collected.file, goal.id)
            self._composites[name].append(item)
        item.graph, item.goal = graph, goal
        return item

    def composites_named(self, fixture: str) -> list[GoalItem]:
        return self._composites[fixture]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        yield
        go_on = self.config.option.continue_on_collection_errors
        if self.is_worker and self.has_invalid_graph and not go_on:
            # Unlike pytest, xdist runs the other tests after a collection error.
            items.clear()
        if changed := Changed.existing(self.config):
            changed.deselect(items)
        for path, selected in _selection(items).items():
            collected = self.graphs[path]
            if len(selected) < len(collected.items):
                graph = (collected.narrowed or collected.loaded).graph
                negations = negations_above(graph, selected)
                items += (collected.items[id] for id in negations)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if not (self.is_worker or self.spends_nothing) and _selection(session.items):
            Gate.of(self.config).expects_runs = True

    @cached_property
    def spends_nothing(self) -> bool:
        dry = ("collectonly", "setuponly", "showfixtures", "show_fixtures_per_test")
        return any(map(self.config.getoption, dry))

    @property
    def client(self) -> Client:
        if self._client is None:
            interrupt_on_sigterm(self.config)
            if self.is_worker:
                from pytest_dog.plugin.link import connect_to_controller

                self._client = connect_to_controller(self.config, self._checks.__getitem__)
            else:
                self._client = Gate.of(self.config).connect(self._checks.__getitem__)
        return self._client

    def submit(self, session: pytest.Session) -> dict[str, set[str]]:
        """Start every selected goal of the session, and give by graph those that run in full."""
        if self._submitted is None:
            selection = _selection(session.items)
            whole = (path for path in selection if not self.graphs[path].narrowed)
            self._submitted = {path: set(selection[path]) for path in whole}
            self.client.submit(self.graphs[path].submission(ids) for path, ids in selection.items())
        return self._submitted

    def waiting(self) -> AbstractContextManager[object]:
        """While nothing is captured, progress can be shown."""
        return nullcontext() if self.is_worker else Gate.of(self.config).progress

    # Outermost, so that pytest-timeout does not count the time that a goal spends in the queue.
    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        if isinstance(item, GoalItem) and not self.spends_nothing:
            self._garbage.collect_rarely()
            self._settle(item)
        else:
            self._garbage.collect_as_usual()
            if self._client is not None:
                self._client.drain()
        return (yield)

    def _settle(self, item: GoalItem) -> None:
        self.submit(item.session)
        client = self.client
        client.lend()
        try:
            decided = item.goal.id in client.goals[item.graph.path]
            with nullcontext() if decided else self.waiting():
                item.record = client.wait(item.graph.path, item.goal.id)
        except DogError as error:
            item.session.shouldfail = str(error)
            return
        if self.config.getoption("xmlpath", None):
            item.user_properties += properties(item.record)
        if client.cancellation and client.cancellation.interrupt:
            item.session.shouldstop = client.cancellation.reason

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, GoalItem) and item.record and item.spoke_for_itself(call):
            describe(report, item, item.record, self._terminal)
        return report

    @cached_property
    def _terminal(self) -> Terminal:
        return Terminal(
            setup_of(self.config).project.root, self.config.invocation_params.dir.resolve()
        )

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, exitstatus: int) -> Generator[None]:
        if (client := self._client) is not None and self.is_worker:
            if exitstatus == pytest.ExitCode.INTERRUPTED:
                client.send(Cancel("the run was interrupted"))
            else:
                client.drain()
        if client is not None:
            client.close()
        return (yield)


def composite(request: pytest.FixtureRequest) -> Settlement:
    """The settlement of a composite goal: its state, passed, evidence and children."""
    from pytest_dog.plugin.fixture import composite_settlement

    return composite_settlement(request)


def _selection(items: list[pytest.Item]) -> dict[str, dict[str, None]]:
    selected: dict[str, dict[str, None]] = defaultdict(dict)
    for item in items:
        if isinstance(item, GoalItem):
            selected[item.graph.path][item.goal.id] = None
    return selected
