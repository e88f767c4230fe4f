"""How pytest counts and words the reports of goals."""

from collections.abc import Generator
from typing import Any

import pytest

from pytest_dog.core.text import one_line
from pytest_dog.plugin.base import Part

_LETTERS = {"ERROR": "E", "NEEDS_HUMAN": "?", "FAILED": "F"}


class Outcomes(Part):
    def __init__(self, config: pytest.Config) -> None:
        super().__init__(config)
        #: The failed reports that only say how a goal settled.
        self.failures = 0
        self._first_with_error: dict[str, str] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, Any] | None:
        goal = getattr(report, "dog", None)
        if goal is None or hasattr(report, "wasxfail"):
            return None
        if report.failed:
            # A category of our own would lose pytest's section of failures.
            return "failed", _LETTERS.get(goal["word"], "F"), goal["word"]
        if report.passed:
            return "passed", ".", goal["word"]
        return ("cancelled", "c", goal["word"]) if goal["kind"] == "cancelled" else None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None]:
        goal = getattr(report, "dog", None)
        if goal is not None and report.failed:
            self.failures += 1
            if goal["kind"] == "ancestor":
                self._spare_from_maxfail()
            if goal["error"] and not hasattr(self.config, "workerinput"):
                first = self._first_with_error.setdefault(goal["error"], report.nodeid)
                if first != report.nodeid:
                    report.longrepr = one_line(f"The same error as {first}.")
        return (yield)

    def _spare_from_maxfail(self) -> None:
        """A failure counts once, not again for each ancestor. pytest counts every failed report."""
        if self.config.option.maxfail:
            self.config.option.maxfail += 1
            if distributed := self.config.pluginmanager.get_plugin("dsession"):
                distributed.maxfail += 1
