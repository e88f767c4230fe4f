"""Every use of what pytest, xdist and execnet keep private. Each has a test that names it."""

import sys
import threading
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest
from _pytest.config import ConftestImportFailure as ConftestImportFailure
from _pytest.pathlib import import_path


def skip_assertion_rewriting(manager: pytest.PytestPluginManager) -> None:
    """pytest rewrites all of a plugin's package, and ours has no assertions for tests.

    Where bytecode is not cached, as in many containers, that takes longer than an unchanged gate.
    """
    getattr(manager.rewrite_hook, "_must_rewrite", set()).discard("pytest_dog")


class EmptyModule(pytest.Module):
    """A collector for a file that is not Python, whose items can still use `request.module`."""

    def _getobj(self) -> ModuleType:
        module = ModuleType(self.path.name.partition(".")[0])
        module.__file__ = str(self.path)
        return module


def import_conftest(path: Path, root: Path, mode: str = "prepend") -> ModuleType:
    """Import it as pytest would, but without making it a plugin."""
    sys.modules.pop("conftest", None)
    return import_path(path, mode=mode, root=root, consider_namespace_packages=False)


def skip_conftest(manager: pytest.PytestPluginManager, path: Path) -> None:
    """pytest does not import a `conftest.py` whose path already names a plugin."""
    if not manager.has_plugin(str(path)):
        empty = ModuleType("conftest")
        empty.__file__ = str(path)
        manager.register(empty, str(path))


def remember_as_failed(config: pytest.Config, nodeid: str) -> None:
    """Have `--lf` select an item that never had a failed report."""
    if plugin := config.pluginmanager.get_plugin("lfplugin"):
        report = pytest.TestReport(nodeid, ("", 0, ""), {}, "failed", None, "call")
        plugin.pytest_runtest_logreport(report)


def allow_one_more_failure(config: pytest.Config) -> None:
    """Keep the failed report that is being logged from counting towards `--maxfail`."""
    if config.option.maxfail:
        config.option.maxfail += 1
        if distributed := config.pluginmanager.get_plugin("dsession"):
            distributed.maxfail += 1


def is_stopping_at_maxfail(config: pytest.Config) -> bool:
    session = config.pluginmanager.get_plugin("session")
    return bool(session and session.shouldfail)


def forget_steps(reporter: pytest.TerminalReporter, keep: Callable[[Any], object]) -> None:
    """Drop reports of passed setups and teardowns.

    For each failure, pytest searches them all for what its own teardown printed. With thousands of
    failed goals that takes minutes.
    """
    if steps := reporter.stats.get(""):
        steps[:] = filter(keep, steps)


def lock_writes(gateway: Any) -> None:
    """Without this, execnet mixes the messages that two threads write to a socket."""
    lock, send = threading.RLock(), gateway._send

    def locked(*args: Any, **kwargs: Any) -> None:
        with lock:
            send(*args, **kwargs)

    gateway._send = locked
