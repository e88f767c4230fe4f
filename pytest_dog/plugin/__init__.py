"""The pytest plugin. Every pytest run imports this, so the rest loads only when a graph is used.

PYTEST_DONT_REWRITE: the `dog` command imports this before pytest may be told to.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import pytest

from pytest_dog import GRAPH_SUFFIXES, NAMED_SUFFIX
from pytest_dog.plugin import hookspecs, options

if TYPE_CHECKING:
    from pytest_dog.plugin.fixtures import Dog


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "dog: a goal of a pytest-dog graph.")
    if options.report_paths(config):
        from pytest_dog.plugin.wiring import start_reporting

        start_reporting(config)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes(config: pytest.Config) -> None:
    from pytest_dog.plugin.xdist import XdistPlugin

    config.pluginmanager.register(XdistPlugin(config), "dog-xdist")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    name = file_path.name
    if name.endswith(GRAPH_SUFFIXES) or (
        name.endswith(NAMED_SUFFIX) and parent.session.isinitpath(file_path)
    ):
        return GraphFile.from_parent(parent, path=file_path)
    return None


def pytest_collection_finish(session: pytest.Session) -> None:
    session.config.stash[options.environ_key] = dict(os.environ)


@pytest.fixture
def dog(request: pytest.FixtureRequest) -> "Dog":
    """Runs a graph, or judges a file or a string, from a Python test."""
    from pytest_dog.plugin.fixtures import Dog

    return Dog(request.node)


class GraphFile(pytest.Module):
    """A graph's file. It is a Module because autouse fixtures may ask a composite for its own."""

    def collect(self) -> Iterable[pytest.Item]:
        from pytest_dog.core.errors import DogError
        from pytest_dog.core.text import printable
        from pytest_dog.plugin.fixtures import composite
        from pytest_dog.plugin.wiring import activate

        # For `request.module`, or pytest would import the graph as Python.
        self.obj = module = ModuleType(self.path.name.partition(".")[0])
        module.__file__ = str(self.path)
        try:
            return activate(self.config).collector.collect(self, composite).items.values()
        except DogError as error:
            raise self.CollectError(printable(str(error))) from None
