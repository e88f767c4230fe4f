"""The parts of the plugin that are made when they are first needed."""

import threading
from typing import Self

import pytest


class Part:
    """A pytest plugin of which each session has at most one."""

    # Under xdist, the first need may come on the link's thread.
    _making = threading.RLock()

    def __init__(self, config: pytest.Config) -> None:
        self.config = config

    @classmethod
    def of(cls, config: pytest.Config) -> Self:
        with cls._making:
            if (part := cls.existing(config)) is None:
                part = cls(config)
                config.pluginmanager.register(part, cls._name())
            return part

    @classmethod
    def existing(cls, config: pytest.Config) -> Self | None:
        part: Self | None = config.pluginmanager.get_plugin(cls._name())
        return part

    @classmethod
    def _name(cls) -> str:
        return f"dog-{cls.__name__.lower()}"
