"""Every use of what pytest, xdist and execnet keep private. Each has a test that names it."""

import threading
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest


def skip_conftest(manager: pytest.PytestPluginManager, path: Path) -> None:
    """pytest does not import a `conftest.py` whose path already names a plugin."""
    if not manager.has_plugin(str(path)):
        empty = ModuleType("conftest")
        empty.__file__ = str(path)
        manager.register(empty, str(path))


def allow_one_more_failure(config: pytest.Config) -> None:
    """Keep the failed report that is being logged from counting towards `--maxfail`."""
    if config.option.maxfail:
        config.option.maxfail += 1
        if distributed := config.pluginmanager.get_plugin("dsession"):
            distributed.maxfail += 1


def lock_writes(gateway: Any) -> None:
    """Without this, execnet mixes the messages that two threads write to a socket."""
    lock, send = threading.RLock(), gateway._send

    def locked(*args: Any, **kwargs: Any) -> None:
        with lock:
            send(*args, **kwargs)

    gateway._send = locked
