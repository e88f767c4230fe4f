"""The hooks that pytest-dog calls.

The last three are called on a background thread of the process that pytest was started in.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from pytest_dog.core.record import GoalRecord, RunRecord
    from pytest_dog.core.verdict import Anchor, Verdict
    from pytest_dog.verifiers.subject import Check


@pytest.hookspec
def pytest_dog_checks(config: pytest.Config) -> "Mapping[str, Check] | None":
    """Return Python checks, by the name that a goal's `script` gives."""


@pytest.hookspec
def pytest_dog_judges(config: pytest.Config) -> Mapping[str, Any] | None:
    """Return judges by name: each a table of settings, or a function from a brief to an answer."""


@pytest.hookspec(firstresult=True)
def pytest_dog_lookup(anchor: "Anchor", config: pytest.Config) -> "Verdict | bytes | str | None":
    """Return an earlier verdict for this anchor, or its JSON, or None.

    The lock file and the store come first.
    """


@pytest.hookspec
def pytest_dog_settled(
    goal: "GoalRecord", verdict: "Verdict | None", run: "RunRecord", config: pytest.Config
) -> None:
    """A goal has settled. `verdict`, if there is one, can be kept under `goal.anchor`."""


@pytest.hookspec
def pytest_dog_finished(run: "RunRecord", config: pytest.Config) -> None:
    """A graph's run has ended, perhaps by being cancelled."""
