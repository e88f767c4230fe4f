"""Goals as pytest items, and what pytest is told of each."""

from inspect import Parameter, Signature
from pathlib import Path
from typing import Any

import msgspec
import pytest

from pytest_dog.core.record import GoalRecord
from pytest_dog.core.text import one_line
from pytest_dog.graph.model import Goal, Graph
from pytest_dog.reports.terminal import Terminal
from pytest_dog.reports.words import excuse, provenance

_INHERITED = {"lock": "inherited, recorded", "review": "reviewed"}


class GoalFailed(Exception):
    """Fails an item, unless its report is changed to say why that does not count."""


class GoalItem(pytest.Item):
    """What leaves and composites share. The goal is waited for before the item is run."""

    graph: Graph
    goal: Goal
    record: GoalRecord | None = None

    def check(self) -> None:
        if self.record is None or not self.record.passed:
            raise GoalFailed

    def spoke_for_itself(self, call: pytest.CallInfo[None]) -> bool:
        """Whether nothing else, such as a fixture or a skip mark, decided this step's outcome."""
        return call.excinfo is None or call.excinfo.errisinstance(GoalFailed)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if excinfo.errisinstance(GoalFailed):
            return self.record.reason if self.record else "This goal was not settled."
        return super().repr_failure(excinfo)

    def reportinfo(self) -> tuple[Path, int, str]:
        line = self.goal.line if self.goal.file == self.graph.path else 1
        return self.path, line - 1, self.name


class Leaf(GoalItem):
    def runtest(self) -> None:
        self.check()


class Composite(GoalItem, pytest.Function):
    """A function that asks for the goal's own fixture."""

    @classmethod
    def asking_for(cls, fixture: str, parent: pytest.Collector, name: str) -> "Composite":
        def function(**fixtures: object) -> None:
            item.check()

        parameter = Parameter(fixture, Parameter.KEYWORD_ONLY)
        function.__signature__ = Signature([parameter])  # type: ignore[attr-defined]
        item = cls.from_parent(parent, name=name, callobj=function)
        return item


def fixture_name(graph: Graph, goal: Goal) -> str:
    spelled = "".join(c if f"_{c}".isidentifier() else " " for c in f"dog_{graph.id}_{goal.id}")
    return "_".join(spelled.split())


def describe(report: pytest.TestReport, item: GoalItem, goal: GoalRecord, view: Terminal) -> None:
    """Make `report` say how the goal settled."""
    if report.when == "setup" and report.passed and goal.error:
        # JUnit has <error> only for what goes wrong outside the call.
        report.outcome = "failed"
    elif report.when != "call":
        return
    if goal.passed:
        describe_pass(report, goal)
        return
    if goal.state == "cancelled":
        kind, word = "cancelled", "CANCELLED"
        report.outcome = "skipped"
        report.longrepr = (str(item.path), item.goal.line, goal.reason)
    elif not goal.blocking:
        kind, word = "excused", "XFAIL"
        report.outcome = "skipped"
        # pytest wraps this, and a CI host obeys a line that starts with `::`.
        reason = ":".join(filter(None, goal.reason.split(":")))
        report.wasxfail = one_line(f"{goal.state}, {excuse(goal)}: {reason}", 300)
    else:
        kind = "origin" if goal.origin else "ancestor"
        word = "ERROR" if goal.error else "NEEDS_HUMAN" if goal.state == "needs_human" else "FAILED"
        report.longrepr = view.failure(goal)
    _label(report, goal, kind, word)


def describe_pass(report: pytest.TestReport, goal: GoalRecord) -> None:
    remark = _INHERITED.get(goal.source or "", "inherited")
    remarks = ["partial"] * (goal.state == "partial") + [remark] * goal.inherited
    _label(report, goal, "passed", "PASSED" + (f" ({', '.join(remarks)})" if remarks else ""))


def _label(report: pytest.TestReport, goal: GoalRecord, kind: str, word: str) -> None:
    """The `dog` attribute travels to xdist's controller."""
    report.duration = goal.seconds
    report.dog = {"kind": kind, "word": word, "error": goal.error}  # type: ignore[attr-defined]


def properties(goal: GoalRecord) -> list[tuple[str, object]]:
    """For JUnit."""
    found: list[tuple[str, object]] = [("dog.state", goal.state)]
    if goal.anchor:
        found.append(("dog.anchor", msgspec.json.encode(goal.anchor).decode()))
    if goal.source:
        found.append(("dog.source", provenance(goal)))
    return [*found, ("dog.evidence", msgspec.json.encode(goal.evidence).decode())]
