"""Has Python look for garbage less often while a gate, and no other test, is at work."""

import gc
import os
import sys
from sysconfig import get_path
from types import ModuleType

import pytest

import pytest_dog
from pytest_dog.plugin.base import Part

_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000
_KNOWN_PLUGINS = {"pytest-dog", "pytest-xdist", "anyio"}


class Garbage(Part):
    """Imports, goals and their records all last, so searching them takes a sixth of a run."""

    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config)
        self._usual: tuple[int, ...] | None = None
        config.add_cleanup(self.collect_as_usual)

    def collect_rarely(self) -> None:
        if self._usual is None and (usual := gc.get_threshold())[0]:
            self._usual = usual
            gc.set_threshold(max(usual[0], _ALLOCATIONS_BETWEEN_COLLECTIONS))

    def collect_as_usual(self) -> None:
        if self._usual is not None:
            gc.set_threshold(*self._usual)
            self._usual = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_unconfigure(self) -> None:
        """Spare pytest and Python their last searches, unless those may close someone's file."""
        plugins = {
            dist.project_name for _, dist in self.config.pluginmanager.list_plugin_distinfo()
        }
        if plugins <= _KNOWN_PLUGINS and not _has_loaded_the_users_code():
            gc.freeze()


def _has_loaded_the_users_code() -> bool:
    """Such as a `conftest.py`, a test, or a program that calls `pytest.main`."""
    homes = [get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib", "scripts")]
    installed = tuple(home + os.sep for home in (*homes, *pytest_dog.__path__))
    modules = [module for module in list(sys.modules.values()) if type(module) is ModuleType]
    files = (vars(module).get("__file__") for module in modules)
    is_typed_in = not hasattr(sys.modules["__main__"], "__file__")
    return is_typed_in or not all(str(file).startswith(installed) for file in files if file)
