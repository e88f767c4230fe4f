"""Keeps the `conftest.py` files of a project's other tests out of the `dog` command's sessions.

They import what those tests need, which a writer has not installed. This is loaded with `-p`, so
that xdist's workers have it too. PYTEST_DONT_REWRITE
"""

import os
from pathlib import Path

import pytest

from pytest_dog import GRAPH_SUFFIXES
from pytest_dog.plugin import _compat
from pytest_dog.plugin.conftests import may_hold_hooks


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Before it collects a folder, pytest imports the `conftest.py` of each `test*` in it."""
    for name in early_config.known_args_namespace.file_or_dir or ["."]:
        folder = Path(os.path.normpath(early_config.invocation_params.dir / name))
        for each in filter(_is_for_other_tests, folder.glob("test*")):
            _compat.skip_conftest(early_config.pluginmanager, each / "conftest.py")


@pytest.hookimpl(trylast=True)
def pytest_ignore_collect(collection_path: Path) -> bool | None:
    return _is_for_other_tests(collection_path) or None


def holds_a_graph(folder: Path) -> bool:
    return any(name.endswith(GRAPH_SUFFIXES) for _, _, names in os.walk(folder) for name in names)


def _is_for_other_tests(folder: Path) -> bool:
    conftest = folder / "conftest.py"
    return conftest.is_file() and not may_hold_hooks(conftest) and not holds_a_graph(folder)
