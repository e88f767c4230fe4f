"""Turns graph files into items, and completes the selection of those."""

import os
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import chdir
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING

import pytest
from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.config.pytest_config import configuration
from pytest_dog.core.files import located
from pytest_dog.engine.messages import Submission
from pytest_dog.graph.model import Goal, Graph
from pytest_dog.graph.problems import Problems
from pytest_dog.graph.selection import negations_above
from pytest_dog.planning.setup import Loaded, Setup
from pytest_dog.plugin.configuration import merged, refuse_other_judges, refuse_other_settings
from pytest_dog.plugin.items import Composite, GoalItem, Leaf, fixture_name, selection
from pytest_dog.plugin.reporting import unchanged_key
from pytest_dog.verifiers.subject import Check

if TYPE_CHECKING:
    from pytest_dog.changes.comparison import Changes, Narrowed
    from pytest_dog.plugin.named_files import NamedFiles


class Collected(Struct, frozen=True):
    """A graph, and its items by goal."""

    file: pytest.Collector
    loaded: Loaded
    items: dict[str, GoalItem]
    #: What `--dog-changed` or `--dog-file` must run of it, if one is given and finds anything.
    narrowed: "Narrowed | None"

    def submission(self, selected: Iterable[str]) -> Submission:
        graph, definition = self.loaded.graph, self.loaded.definition
        whole = Submission(graph.path, graph, tuple(selected), definition, node=self.file.nodeid)
        if (part := self.narrowed) and part.graph.goals.keys() >= set(whole.selected):
            return replace(
                whole,
                graph=part.graph,
                unsure=part.unsure,
                since=self.file.config.getoption("dog_changed"),
            )
        return whole


class CollectPlugin:
    """Holds the session's graphs."""

    def __init__(self, config: pytest.Config, setup: Setup) -> None:
        self.graphs: dict[str, Collected] = {}
        #: By graph, the Python checks that it was loaded with.
        self.checks: dict[str, Mapping[str, Check]] = {}
        #: By the name of their fixture.
        self.composites: dict[str, list[GoalItem]] = defaultdict(list)
        self._config = config
        self._setup = setup
        self._files = _named_files(config, setup)
        self._since: str | None = config.getoption("dog_changed")

    def find_checks(self, node: pytest.Item | pytest.Collector, graph: str) -> Mapping[str, Check]:
        """Those of the graph's own place, then those that `node` sees."""
        own = node.session.gethookproxy(self._setup.project.path_of(graph))
        hooks = [own, node.ihook] if isinstance(node, pytest.Item) else [node.ihook]
        found = (hook.pytest_dog_checks(config=self._config) for hook in hooks)
        self.checks[graph] = merged(chain.from_iterable(found))
        return self.checks[graph]

    def collect(self, file: pytest.Collector, fixture: Callable[..., object]) -> Collected:
        """`fixture` becomes that of each composite. Raises DogError if the graph is invalid."""
        setup, path = self._setup, located(file.path)
        name = setup.project.name_of(path)
        if name not in self.graphs:
            refuse_other_judges(file)
            refuse_other_settings(file, setup.project)
            checks, frozen = self.find_checks(file, name), getattr(file, "definition", None)
            loaded = setup.link(frozen, checks, Problems()) if frozen else setup.load(path, checks)
            for warning in loaded.graph.warnings:
                file.warn(pytest.PytestWarning(warning))
            file.add_marker("dog")
            narrowed = self._narrow(loaded, checks)
            goals = self._selectable(loaded.graph, narrowed)
            items = {goal.id: self._item(file, loaded.graph, goal, fixture) for goal in goals}
            self.graphs[name] = Collected(file, loaded, items, narrowed)
        return self.graphs[name]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        yield
        if self._since is not None:
            left_out = self._deselect_unneeded(items)
            self._config.stash[unchanged_key] = left_out - selection(items).keys()
        elif self._files:
            self._deselect_unneeded(items)
        for path, selected in selection(items).items():
            collected = self.graphs[path]
            if len(selected) < len(collected.items):
                graph = (collected.narrowed or collected.loaded).graph
                items += (collected.items[id] for id in negations_above(graph, selected))

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """A file that no goal judges is a collection error, so that nothing passes in its name."""
        if self._files and not session.testsfailed and (problem := self._files.problem()):
            report = pytest.CollectReport("dog", "failed", problem, [])
            self._config.hook.pytest_collectreport(report=report)
            session.items.clear()

    def _narrow(self, loaded: Loaded, checks: Mapping[str, Check]) -> "Narrowed | None":
        if self._files:
            return self._files.narrow(loaded.graph)
        return None if self._since is None else self._changes.narrow(loaded, checks)

    @cached_property
    def _changes(self) -> "Changes":
        from pytest_dog.changes.comparison import Changes

        config = self._config
        read = (f"@{file}" for file in config.getoption("dog_argument_file"))
        with chdir(config.invocation_params.dir):
            found = configuration([*read, *map(str, config.invocation_params.args)], os.environ)
        return Changes(self._setup, str(self._since), found)

    def _selectable(self, graph: Graph, narrowed: "Narrowed | None") -> list[Goal]:
        wanted = self._config.getoption("dog_items")
        if wanted == "changed" and self._since is not None:
            return [graph.goals[id] for id in (narrowed.graph.goals if narrowed else [graph.root])]
        return [] if wanted == "none" else graph.bottom_up()

    def _item(
        self, file: pytest.Collector, graph: Graph, goal: Goal, fixture: Callable[..., object]
    ) -> GoalItem:
        if goal.completion is None and goal.each is None:
            return Leaf.from_parent(file, name=goal.id, graph=graph, goal=goal)
        name = fixture_name(graph, goal)
        if name not in self.composites:
            pytest.register_fixture(name=name, func=fixture, node=file.session)
        self.composites[name].append(item := Composite.asking_for(name, file, graph, goal))
        return item

    def _deselect_unneeded(self, items: list[pytest.Item]) -> set[str]:
        """Gives the graphs that lost an item."""
        kept, left_out = [], []
        for item in items:
            if isinstance(item, GoalItem) and not self._is_needed(item):
                left_out.append(item)
            else:
                kept.append(item)
        items[:] = kept
        self._config.hook.pytest_deselected(items=left_out)
        return {item.graph.path for item in left_out}

    def _is_needed(self, item: GoalItem) -> bool:
        narrowed = self.graphs[item.graph.path].narrowed
        return narrowed is not None and item.goal.id in narrowed.graph.goals


def _named_files(config: pytest.Config, setup: Setup) -> "NamedFiles | None":
    if not (paths := config.getoption("dog_file")):
        return None
    from pytest_dog.plugin.named_files import NamedFiles

    return NamedFiles(setup, paths)
