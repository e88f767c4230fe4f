"""Finds the checks, judges and hooks that a project adds to pytest-dog, and leaves the rest."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec, module_from_spec, spec_from_file_location
from inspect import signature
from itertools import takewhile
from pathlib import Path
from types import ModuleType
from typing import Any

import pytest

from pytest_dog.plugin.configuration import merged

_PREFIX = "pytest_dog_"
_NEEDS_DOG = re.compile(r"\nRequires-Dist: pytest[-_.]dog", re.IGNORECASE)
_CHECKS = "pytest_dog_checks"
# Importing an application can take seconds, so a file with none of these in it is not imported.
_SIGNS = (_PREFIX.encode(), b"pytest_plugins", b"import *")


def installed_extensions() -> Iterator[str]:
    """The modules of the installed plugins that may have something for pytest-dog."""
    for point in entry_points(group="pytest11"):
        assert point.dist is not None
        stem = str(point.dist.locate_file(point.module.replace(".", "/")))
        files = [file for file in (Path(f"{stem}.py"), Path(stem, "__init__.py")) if file.is_file()]
        needs_dog = _NEEDS_DOG.search(point.dist.read_text("METADATA") or "")
        if not files or needs_dog or _PREFIX.encode() in files[0].read_bytes():
            yield point.module


def may_hold_hooks(conftest: Path) -> bool:
    return any(map(conftest.read_bytes().__contains__, _SIGNS))


def is_installed(plugin: str) -> bool:
    """Whether `-p` would find it. One that is found and cannot be imported is never left out."""
    return _is_module(plugin) or plugin in entry_points(group="pytest11").names


def _is_module(name: str) -> bool:
    package = name.partition(".")[0]
    return package in sys.modules or bool(package and find_spec(package))


def _import_conftest(path: Path) -> ModuleType:
    """Import it as pytest's default mode would, but without making it a plugin."""
    packages = [*takewhile(lambda folder: (folder / "__init__.py").is_file(), path.parents)]
    sys.path.insert(0, str(path.parents[len(packages)]))
    name = ".".join([*(package.name for package in reversed(packages)), path.stem])
    spec = spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    sys.modules[name] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class Conftests:
    """For a session with `--noconftest`. Of those files, it takes only pytest-dog's hooks."""

    def __init__(self, config: pytest.Config) -> None:
        #: The files and plugins that could not be imported, each with the cause.
        self.broken: dict[str, BaseException] = {}
        self._config = config
        self._checks: list[tuple[Path, Callable[..., Any]]] = []
        self._seen: set[ModuleType] = set()
        self._collecting = config.rootpath

    def load(self, root: Path, graphs: Sequence[Path], plugins: Iterable[str]) -> None:
        for name in filter(_is_module, plugins):
            with self._importing(name):
                self._take(import_module(name), root)
        folders = {each for graph in graphs for each in graph.parents if each.is_relative_to(root)}
        for path in (folder / "conftest.py" for folder in sorted(folders)):
            if path.is_file() and may_hold_hooks(path):
                with self._importing(path.relative_to(root).as_posix()):
                    self._take(_import_conftest(path), path.parent)

    @contextmanager
    def _importing(self, name: str) -> Iterator[None]:
        caching, sys.dont_write_bytecode = sys.dont_write_bytecode, True
        try:
            yield
        except (Exception, SystemExit, pytest.skip.Exception, pytest.fail.Exception) as error:
            self.broken[name] = error
        finally:
            sys.dont_write_bytecode = caching

    def _take(self, module: ModuleType, folder: Path) -> None:
        manager = self._config.pluginmanager
        if module in self._seen or manager.is_registered(module):
            return
        self._seen.add(module)
        hooks = {name: value for name, value in vars(module).items() if name.startswith(_PREFIX)}
        if checks := hooks.pop(_CHECKS, None):
            self._checks.insert(0, (folder, checks))
        extract = ModuleType(f"dog-hooks-{len(self._seen)}")
        vars(extract).update(hooks)
        manager.register(extract)
        names = getattr(module, "pytest_plugins", ())
        for name in names.split(",") if isinstance(names, str) else names:
            if _is_module(name) and not manager.has_plugin(name):
                self._take(import_module(name), folder)

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        self._collecting = collector.path

    def pytest_dog_checks(self) -> Mapping[str, Any]:
        results = (
            hook(config=self._config) if "config" in signature(hook).parameters else hook()
            for folder, hook in self._checks
            if self._collecting.is_relative_to(folder)
        )
        return merged(filter(None, results))
