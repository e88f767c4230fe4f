"""The source files of the plugins that can change a gate's answer."""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

_OURS = Path(__file__).parent.parent
_INSTALLED = {"site-packages", "dist-packages"}


def plugin_sources(manager: pytest.PytestPluginManager, root: Path, graph: Path) -> list[Path]:
    """Those of the project's own plugins, and of any that has one of pytest-dog's hooks."""
    files = set()
    for plugin in manager.get_plugins():
        for file in _source(plugin if inspect.ismodule(plugin) else type(plugin)):
            is_conftest = file.name == "conftest.py"
            if graph.is_relative_to(file.parent) if is_conftest else _is_in(root, file):
                files.add(file)
    for name, hook in vars(manager.hook).items():
        for each in hook.get_hookimpls() if name.startswith("pytest_dog_") else ():
            # A plugin may have imported its hook from a module that is no plugin.
            owner = each.plugin if inspect.ismodule(each.plugin) else type(each.plugin)
            files.update(_source(owner), _source(inspect.unwrap(each.function)))
    return sorted(file for file in files if not file.is_relative_to(_OURS))


def _is_in(root: Path, file: Path) -> bool:
    return file.is_relative_to(root) and _INSTALLED.isdisjoint(file.relative_to(root).parts)


def _source(code: Any) -> Iterator[Path]:
    with suppress(TypeError, OSError):  # What is built in has no file.
        if (file := Path(inspect.getfile(code)).absolute()).is_file():
            yield file
