"""Goals as pytest items, and what pytest is told of each."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from inspect import Parameter, Signature
from pathlib import Path
from typing import Any

import msgspec
import pytest

from pytest_dog.core.record import GoalRecord
from pytest_dog.core.text import one_line
from pytest_dog.graph.model import Goal, Graph
from pytest_dog.reports.phrases import excuse, provenance, source_word


class GoalFailed(Exception):
    """Fails an item, unless its report is changed to say why that does not count."""


class GoalItem(pytest.Item):
    """What leaves and composites share. The goal is waited for before the item is run."""

    def __init__(self, *, graph: Graph, goal: Goal, **others: Any) -> None:
        super().__init__(**others)
        self.graph = graph
        self.goal = goal
        #: How the goal settled, once it has.
        self.record: GoalRecord | None = None

    def check(self) -> None:
        if self.record is None or not self.record.passed:
            raise GoalFailed

    def decided_outcome(self, call: pytest.CallInfo[None]) -> bool:
        """Whether the goal decided this step's outcome, and not a fixture or a skip mark."""
        return call.excinfo is None or call.excinfo.errisinstance(GoalFailed)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if excinfo.errisinstance(GoalFailed):
            return self.record.reason if self.record else "This goal was not settled."
        return super().repr_failure(excinfo)

    def reportinfo(self) -> tuple[Path, int, str]:
        line = self.goal.line if self.goal.file == self.graph.path else 1
        return self.path, line - 1, self.name


class Leaf(GoalItem):
    """A goal without children."""

    def runtest(self) -> None:
        self.check()


class Composite(GoalItem, pytest.Function):
    """A function that asks for the goal's own fixture."""

    @classmethod
    def asking_for(
        cls, fixture: str, parent: pytest.Collector, graph: Graph, goal: Goal
    ) -> "Composite":
        def function(**fixtures: object) -> None:
            item.check()

        parameter = Parameter(fixture, Parameter.KEYWORD_ONLY)
        function.__signature__ = Signature([parameter])  # type: ignore[attr-defined]
        item = cls.from_parent(parent, name=goal.id, callobj=function, graph=graph, goal=goal)
        return item


def selection(items: Iterable[pytest.Item]) -> dict[str, dict[str, None]]:
    """The ids of the goals among these items, in order, by graph."""
    selected: dict[str, dict[str, None]] = defaultdict(dict)
    for item in items:
        if isinstance(item, GoalItem):
            selected[item.graph.path][item.goal.id] = None
    return selected


def spends_nothing(config: pytest.Config) -> bool:
    """Whether this session only looks at items, and runs none."""
    dry = ("collectonly", "setuponly", "showfixtures", "show_fixtures_per_test")
    return any(config.getoption(name, False) for name in dry)


def fixture_name(graph: Graph, goal: Goal) -> str:
    spelled = "".join(c if f"_{c}".isidentifier() else " " for c in f"dog_{graph.id}_{goal.id}")
    return "_".join(spelled.split())


def unselected_origins(
    goal: GoalRecord, goals: Mapping[str, GoalRecord], selected: Container[str]
) -> list[GoalRecord]:
    """Where its reasons to block start, among the goals under it that have no item to say so."""
    found, seen = [goal], set()
    for parent in found:
        for child in filter(None, map(goals.get, parent.children)):
            if child.blocking and child.id not in selected and child.id not in seen:
                seen.add(child.id)
                found.append(child)
    return [*{each.error or each.id: each for each in found[1:] if each.origin}.values()]


def describe(
    report: pytest.TestReport, item: GoalItem, goal: GoalRecord, why: Callable[[GoalItem], str]
) -> None:
    """Make `report` say how the goal settled. `why` explains a goal that blocks."""
    if report.when == "setup" and report.passed and goal.error:
        # JUnit has <error> only for what goes wrong outside the call.
        report.outcome = "failed"
    elif report.when != "call":
        return
    if goal.passed:
        remark = "inherited, recorded" if goal.source == "lock" else source_word(goal)
        remarks = ["partial"] * (goal.state == "partial") + [remark] * goal.inherited
        word = "PASSED" + (f" ({', '.join(remarks)})" if remarks else "")
    elif goal.state == "cancelled":
        word = "CANCELLED"
        report.outcome = "skipped"
        report.longrepr = (str(item.path), item.goal.line, goal.reason)
    elif not goal.blocking:
        word = "XFAIL"
        report.outcome = "skipped"
        # pytest wraps this, and a CI host obeys a line that starts with `::`.
        reason = ":".join(filter(None, goal.reason.split(":")))
        report.wasxfail = one_line(f"{goal.state}, {excuse(goal)}: {reason}", 300)
    else:
        word = "ERROR" if goal.error else "NEEDS_HUMAN" if goal.state == "needs_human" else "FAILED"
        report.longrepr = why(item)
    report.duration = goal.seconds
    # An attribute of a report travels to xdist's controller.
    report.dog = {"word": word, "origin": goal.origin, "error": goal.error}  # type: ignore[attr-defined]


def properties(goal: GoalRecord) -> list[tuple[str, object]]:
    """For JUnit."""
    found: list[tuple[str, object]] = [("dog.state", goal.state)]
    if goal.anchor:
        found.append(("dog.anchor", msgspec.json.encode(goal.anchor).decode()))
    if goal.source:
        found.append(("dog.source", provenance(goal)))
    return [*found, ("dog.evidence", msgspec.json.encode(goal.evidence).decode())]
