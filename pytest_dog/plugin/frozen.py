"""Collects a frozen revision in place of a folder's files. `dog run REVISION` loads this plugin."""

import argparse
from collections.abc import Generator

import pluggy
import pytest

from pytest_dog.graph.model import Graph
from pytest_dog.plugin import GraphFile
from pytest_dog.plugin.wiring import activate
from pytest_dog.store.ledger import Ledger


class FrozenFile(GraphFile):
    """It has its file's name, whether or not that file is still there."""

    definition: Graph

    @property
    def ihook(self) -> pluggy.HookRelay:
        # pytest finds no `conftest.py` for a path that does not exist.
        assert self.parent is not None
        return self.parent.ihook


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--dog-revision", help=argparse.SUPPRESS)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    report = yield
    if isinstance(collector, pytest.Directory) and collector.session.isinitpath(collector.path):
        setup = activate(collector.config).setup
        digest = collector.config.getoption("dog_revision")
        with Ledger(setup.store) as ledger:
            definition = ledger.revision(digest)
        if definition is None:
            raise pytest.UsageError(f"{setup.store} has no revision {digest}. Name its store.")
        file = FrozenFile.from_parent(collector, path=setup.project.path_of(definition.path))
        file.definition = definition
        report.result = [file]
    return report
