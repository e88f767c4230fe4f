"""Keeps the `dog` command out of the folders of a project's other tests.

Their `conftest.py` files import what those tests need, which a writer has not installed. One above
a graph is never left out. This is loaded with `-p`, so that xdist's workers have it too.

PYTEST_DONT_REWRITE
"""

import os
from collections.abc import Generator
from pathlib import Path

import pytest

from pytest_dog import ALL_SUFFIXES, GRAPH_SUFFIXES
from pytest_dog.plugin import _compat
from pytest_dog.plugin.conftests import may_hold_hooks


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    """pytest imports the `conftest.py` of each `test*` in a named folder before it collects."""
    start = early_config.invocation_params.dir
    for name in early_config.known_args_namespace.file_or_dir or ["."]:
        beside = Path(os.path.normpath(start / name)).glob("test*")
        for folder in filter(_is_for_other_tests, beside):
            _compat.skip_conftest(early_config.pluginmanager, folder / "conftest.py")
    try:
        return (yield)
    except Exception as failure:
        if advice := _advice(failure):
            raise pytest.UsageError(advice) from None
        raise


@pytest.hookimpl(tryfirst=True)
def pytest_exception_interact(
    node: object, call: pytest.CallInfo[object], report: pytest.CollectReport
) -> None:
    """The other `conftest.py` files are imported as their folders are collected."""
    if isinstance(node, pytest.Directory) and call.excinfo:
        report.longrepr = _advice(call.excinfo.value) or report.longrepr


@pytest.hookimpl(trylast=True)
def pytest_ignore_collect(collection_path: Path) -> bool | None:
    return _is_for_other_tests(collection_path) or None


def holds_a_graph(folder: Path, suffixes: tuple[str, ...] = GRAPH_SUFFIXES) -> bool:
    walk = os.walk(folder, followlinks=True)  # As pytest does.
    return any(name.endswith(suffixes) for _, _, names in walk for name in names)


def _is_for_other_tests(folder: Path) -> bool:
    conftest = folder / "conftest.py"
    is_plain = conftest.is_file() and not may_hold_hooks(conftest)
    return is_plain and not holds_a_graph(folder, ALL_SUFFIXES)


def _advice(failure: BaseException) -> str | None:
    if not (isinstance(failure.__cause__, ModuleNotFoundError) and "conftest.py" in str(failure)):
        return None
    return (
        f"{failure}. That file may bear on the gate, so it cannot be left out. Install the "
        "package, or move what only tests need to tests/conftest.py."
    )
