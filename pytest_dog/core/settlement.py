"""A settled goal, as Python tests see it."""

from collections.abc import Mapping

from pytest_dog.core.record import GoalRecord
from pytest_dog.core.state import State
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import Evidence


class Settlement:
    """It is true only if the goal passed, so `assert settlement` is safe."""

    def __init__(self, record: GoalRecord, goals: Mapping[str, GoalRecord]) -> None:
        #: All that the JSON report says of the goal.
        self.record = record
        self.state: State = record.state
        self.passed: bool = record.passed
        self.evidence: Evidence = record.evidence
        self._goals = goals

    @property
    def children(self) -> dict[str, "Settlement"]:
        goals = self._goals
        return {id: Settlement(goals[id], goals) for id in self.record.children if id in goals}

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        reason = f": {one_line(self.record.reason)}" if self.record.reason else ""
        return f"<Settlement {self.record.id} {self.state}{reason}>"
