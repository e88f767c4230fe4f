"""Reports a goal that has passed without running its setup, call and teardown.

They do nothing for it, yet take half the time of a large gate. So they are left out, but only where
no mark, fixture, option or other plugin could tell.
"""

import time
from typing import Literal

import pytest

from pytest_dog.plugin.base import Part
from pytest_dog.plugin.items import GoalItem, describe_pass

_STEPS: tuple[Literal["setup", "call", "teardown"], ...] = ("setup", "call", "teardown")


class Shortcut(Part):
    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config)
        self._unobserved: dict[object, bool] = {}

    def pytest_runtest_protocol(
        self, item: pytest.Item, nextitem: pytest.Item | None
    ) -> bool | None:
        if not (isinstance(item, GoalItem) and item.record and item.record.passed):
            return None
        # A file's last item has the file to tear down.
        if item.own_markers or nextitem is None or nextitem.parent is not item.parent:
            return None
        if (kind := (item.parent, type(item))) not in self._unobserved:
            self._unobserved[kind] = _is_unobserved(item)
        if not self._unobserved[kind]:
            return None

        hooks, nodeid, location, now = item.ihook, item.nodeid, item.location, time.time()
        keywords: dict[str, Literal[1]] = dict.fromkeys(item.keywords, 1)
        hooks.pytest_runtest_logstart(nodeid=nodeid, location=location)
        for step in _STEPS:
            report = pytest.TestReport(
                *(nodeid, location, keywords, "passed", None, step),
                start=now,
                stop=now,
                user_properties=item.user_properties,
            )
            if step == "call":
                describe_pass(report, item.record)
            hooks.pytest_runtest_logreport(report=report)
        hooks.pytest_runtest_logfinish(nodeid=nodeid, location=location)
        return True


def _is_unobserved(item: GoalItem) -> bool:
    hooks = [f"pytest_runtest_{step}" for step in (*_STEPS, "makereport", "protocol")]
    if isinstance(item, pytest.Function):
        if len(set(item.fixturenames) - {"request"}) > 1:
            return False
        hooks += "pytest_fixture_setup", "pytest_fixture_post_finalizer", "pytest_pyfunc_call"
    observers = [
        each.function for hook in hooks for each in getattr(item.ihook, hook).get_hookimpls()
    ]
    return (
        all(str(each.__module__).startswith(("_pytest.", "pytest_dog.")) for each in observers)
        and all(mark.name == "dog" for mark in item.iter_markers())
        and not item.config.getoption("setupshow", False)
    )
