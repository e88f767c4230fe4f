"""`--dog-changed`: leaves out the goals that a change cannot have made fail."""

import os
from collections.abc import Mapping
from contextlib import chdir
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pytest

from pytest_dog.config.pytest_config import configuration
from pytest_dog.graph.model import Goal, Graph
from pytest_dog.planning.setup import Loaded
from pytest_dog.plugin.base import Part
from pytest_dog.plugin.configuration import setup_of
from pytest_dog.plugin.items import GoalItem
from pytest_dog.plugin.reporting import Reporting
from pytest_dog.verifiers.subject import Check

if TYPE_CHECKING:
    from pytest_dog.changes.comparison import Changes, Narrowed

_OUTPUT = "dog_unchanged"


class Changed(Part):
    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config)
        self._graphs: dict[str, Narrowed | None] = {}
        self._unchanged: set[str] = set()
        #: False where no test or node id can ask for a goal that is left out.
        self.collects_all = True

    @cached_property
    def _changes(self) -> "Changes":
        from pytest_dog.changes.comparison import Changes

        config = self.config
        read = (f"@{file}" for file in config.getoption("dog_argument_file"))
        with chdir(config.invocation_params.dir):
            found = configuration([*read, *map(str, config.invocation_params.args)], os.environ)
        return Changes(setup_of(config), config.getoption("dog_changed"), found)

    def narrow(self, loaded: Loaded, checks: Mapping[str, Check]) -> "Narrowed | None":
        """What must be run of a graph, if anything."""
        narrowed = self._graphs[loaded.graph.path] = self._changes.narrow(loaded, checks)
        return narrowed

    def to_collect(self, graph: Graph) -> list[Goal]:
        if self.collects_all:
            return graph.bottom_up()
        narrowed = self._graphs[graph.path]
        needed = narrowed.graph.goals if narrowed else [graph.root]
        return [graph.goals[id] for id in needed]

    def deselect(self, items: list[pytest.Item]) -> None:
        kept, left_out = [], []
        for item in items:
            if isinstance(item, GoalItem) and not self._is_needed(item):
                left_out.append(item)
            else:
                kept.append(item)
        running = {item.graph.path for item in kept if isinstance(item, GoalItem)}
        self._unchanged = {item.graph.path for item in left_out} - running
        items[:] = kept
        self.config.hook.pytest_deselected(items=left_out)

    def _is_needed(self, item: GoalItem) -> bool:
        narrowed = self._graphs[item.graph.path]
        return narrowed is not None and item.goal.id in narrowed.graph.goals

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._unchanged.update(getattr(node, "workeroutput", {}).get(_OUTPUT, ()))

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if hasattr(self.config, "workeroutput"):
            self.config.workeroutput[_OUTPUT] = sorted(self._unchanged)
        elif self._unchanged:
            Reporting.of(self.config).unchanged = sorted(self._unchanged)
            if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
                session.exitstatus = pytest.ExitCode.OK
