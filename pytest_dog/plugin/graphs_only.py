"""Keeps the `conftest.py` files of a project's other tests out of the `dog` command's sessions.

They import what those tests need, which a writer has not installed. This is loaded with `-p`, so
that xdist's workers have it too. PYTEST_DONT_REWRITE
"""

import os
from collections.abc import Generator
from pathlib import Path

import pytest

from pytest_dog import GRAPH_SUFFIXES
from pytest_dog.plugin import _compat
from pytest_dog.plugin.conftests import may_hide_hooks, may_hold_hooks
from pytest_dog.plugin.helpers_only import first_active_line

_left_out_key = pytest.StashKey[list[str]]()


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    """pytest imports the `conftest.py` of each named folder, its parents and each `test*` in it."""
    given = early_config.known_args_namespace
    start = early_config.invocation_params.dir
    above = (start / (given.confcutdir or early_config.rootpath)).parents
    named = {Path(os.path.normpath(start / name.partition("::")[0])) for name in given.file_or_dir}
    named = named or {start}
    for folder in sorted({each for path in named for each in (path, *path.parents)} - {*above}):
        _skip_if_it_lacks_a_package(early_config, folder / "conftest.py")
    for folder in (each for path in named for each in path.glob("test*")):
        if _is_for_other_tests(folder):
            _compat.skip_conftest(early_config.pluginmanager, folder / "conftest.py")
    try:
        return (yield)
    except _compat.ConftestImportFailure as failure:
        if not isinstance(failure.cause, ModuleNotFoundError):
            raise
        line = first_active_line(failure.path)
        raise pytest.UsageError(
            f"{failure.path} needs {failure.cause.name}, which is not installed. The gate cannot "
            f"do without that file, since {f'its line {line}' if line else 'what it imports'} may "
            "bear on it. Install the package, or move what only tests need to tests/conftest.py."
        ) from None


@pytest.hookimpl(trylast=True)
def pytest_ignore_collect(collection_path: Path, config: pytest.Config) -> bool | None:
    if _is_for_other_tests(collection_path):
        return True
    _skip_if_it_lacks_a_package(config, collection_path / "conftest.py")
    return None


def pytest_report_collectionfinish(config: pytest.Config) -> list[str]:
    return config.stash.get(_left_out_key, [])


def holds_a_graph(folder: Path) -> bool:
    return any(name.endswith(GRAPH_SUFFIXES) for _, _, names in os.walk(folder) for name in names)


def _is_for_other_tests(folder: Path) -> bool:
    conftest = folder / "conftest.py"
    return conftest.is_file() and not may_hold_hooks(conftest) and not holds_a_graph(folder)


def _skip_if_it_lacks_a_package(config: pytest.Config, conftest: Path) -> None:
    """Only a file that does nothing of its own is left out, and only such a one is tried here."""
    manager, given = config.pluginmanager, config.known_args_namespace
    if given.noconftest or not conftest.is_file() or manager.has_plugin(str(conftest)):
        return
    if first_active_line(conftest):
        return
    try:
        _compat.import_conftest(conftest, config.rootpath, given.importmode)
    except ModuleNotFoundError as error:
        if not may_hide_hooks(error):
            _compat.skip_conftest(manager, conftest)
            config.stash.setdefault(_left_out_key, []).append(
                f"dog: left out {os.path.relpath(conftest)}, which only has helpers for tests and "
                f"needs {error.name}"
            )
    except (Exception, pytest.skip.Exception):
        pass  # pytest will import it next, and say what is wrong.
