"""How pytest counts and words the reports of goals."""

from collections.abc import Generator
from typing import Any

import pytest

from pytest_dog.plugin import _compat
from pytest_dog.plugin.options import is_worker
from pytest_dog.reports.phrases import same_error

_LETTERS = {"ERROR": "E", "NEEDS_HUMAN": "?"}


class OutcomePlugin:
    """Works from the `dog` attribute of reports, so it is the same with and without xdist."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        #: The failed reports that only say how a goal settled.
        self.failures = 0
        self._first_with_error: dict[str, str] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, Any] | None:
        goal = getattr(report, "dog", None)
        if goal is None or hasattr(report, "wasxfail"):
            return None
        word = goal["word"]
        if word == "CANCELLED":
            return "cancelled", "c", word
        # A category of our own for failures would lose pytest's section of them.
        letter = _LETTERS.get(word, "F") if report.failed else "."
        return None if report.skipped else (report.outcome, letter, word)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None]:
        goal = getattr(report, "dog", None)
        if goal is not None and report.failed:
            self.failures += 1
            if not goal["origin"]:
                # A failure counts once, not again for each ancestor.
                _compat.allow_one_more_failure(self._config)
            if goal["error"] and not is_worker(self._config):
                first = self._first_with_error.setdefault(goal["error"], report.nodeid)
                if first != report.nodeid:
                    report.longrepr = same_error(first)
        return (yield)
