"""Has Python look for garbage less often while a gate, and no other test, is at work."""

import gc

import pytest

from pytest_dog.plugin.base import Part

_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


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
