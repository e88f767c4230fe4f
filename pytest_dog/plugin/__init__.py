"""The pytest plugin. Every pytest run imports this, so the rest loads only when it is used.

PYTEST_DONT_REWRITE: the `dog` command imports this before pytest may be told to.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_dog import ALL_SUFFIXES, GRAPH_SUFFIXES, NAMED_SUFFIX
from pytest_dog.plugin import hookspecs, options

if TYPE_CHECKING:
    from pytest_dog.plugin.fixture import Dog

#: The environment before any test could change it.
environ_key = pytest.StashKey[dict[str, str]]()


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)
    # This package has no assertions for tests. Where bytecode is not cached, as in many
    # containers, rewriting it would take longer than an unchanged gate does.
    getattr(pluginmanager.rewrite_hook, "_must_rewrite", set()).discard("pytest_dog")


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "dog: a goal of a pytest-dog graph.")
    reports = options.report_paths(config) or options.on_github(os.environ)
    if reports and not hasattr(config, "workerinput"):
        from pytest_dog.plugin.reporting import Reporting

        Reporting.of(config)
    if config.getoption("dog_changed") is not None:
        from pytest_dog.plugin.changed import Changed

        Changed.of(config)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    name = file_path.name
    if name.endswith(GRAPH_SUFFIXES) or (
        name.endswith(NAMED_SUFFIX) and parent.session.isinitpath(file_path)
    ):
        return GraphFile.from_parent(parent, path=file_path)
    return None


def pytest_collection_finish(session: pytest.Session) -> None:
    session.config.stash[environ_key] = dict(os.environ)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    from pytest_dog.plugin.controller import Controller

    Controller.of(node.config).connect(node)


@pytest.fixture
def dog(request: pytest.FixtureRequest) -> "Dog":
    """Runs a graph, or judges a file or a string, from a Python test."""
    from pytest_dog.plugin.fixture import Dog

    return Dog(request)


def is_of_a_graph(nodeid: str) -> bool:
    return nodeid.partition("::")[0].endswith(ALL_SUFFIXES)


class GraphFile(pytest.Module):
    """A graph. It is a Module because autouse fixtures may ask a composite for its module."""

    def _getobj(self) -> object:
        module = type(os)(self.path.name.partition(".")[0])
        module.__file__ = str(self.path)
        return module

    def collect(self) -> Iterator[pytest.Item]:
        from pytest_dog.plugin.garbage import Garbage

        Garbage.of(self.config).collect_rarely()
        from pytest_dog.plugin.runner import collect_graph

        return collect_graph(self)
