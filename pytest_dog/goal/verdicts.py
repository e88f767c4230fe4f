"""As much of a gate's JSON report as this package reads."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line
from pytest_dog.goal.records import Blocker, GateResult, now

_MOST_CHARACTERS = 1_000


class Finding(Struct):
    note: str | None = None
    file: str | None = None
    line: int | None = None
    page: str | None = None
    quote: str | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line or self.page) if part)
        words = " ".join(filter(None, [self.quote and f'"{self.quote}"', self.note]))
        return f"{place}: {words}" if place else words


class Evidence(Struct):
    summary: str | None = None
    findings: list[Finding] = []
    data: Any = None


class Anchor(Struct):
    object: str | None = None


class Settled(Struct):
    state: str
    blocking: bool
    origin: bool
    error: str | None = None
    reason: str | None = None
    evidence: Evidence | None = None
    anchor: Anchor | None = None

    def lines(self) -> list[str]:
        evidence = self.evidence or Evidence()
        lines = [
            line for line in (self.error, evidence.summary, *map(str, evidence.findings)) if line
        ]
        if not lines and evidence.data is not None:
            lines = [msgspec.json.encode(evidence.data).decode()]
        return [one_line(line, _MOST_CHARACTERS) for line in lines or [self.reason or self.state]]


class GraphRun(Struct, rename="camel"):
    path: str
    state: str
    passed: bool
    complete: bool
    goals: dict[str, Settled]
    run_id: str
    error: str | None = None

    def result(self) -> GateResult:
        """The outcome, with the goals that are at fault themselves rather than their ancestors."""
        blockers = [
            Blocker(name, "error" if it.error else it.state, it.lines())
            for name, it in self.goals.items()
            if it.origin or it.error
        ]
        return GateResult(self.passed and self.complete, self.state, self.run_id, now(), blockers)

    def objects(self) -> dict[str, str | None]:
        """A digest of what each goal judged."""
        return {name: it.anchor.object for name, it in self.goals.items() if it.anchor}


class _Report(Struct):
    version: Literal[1]
    graphs: list[GraphRun]


def read_report(report: dict[str, Any]) -> list[GraphRun]:
    try:
        return msgspec.convert(report, _Report).graphs
    except msgspec.ValidationError as error:
        raise DogError(
            f"The gate's report cannot be read: {error}. See what `dog run` prints for the graph."
        ) from None
