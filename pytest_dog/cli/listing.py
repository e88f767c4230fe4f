"""The tables of `dog history`."""

from typing import Any

import msgspec
from msgspec import Struct

from pytest_dog.core.record import RunRecord
from pytest_dog.core.text import counted, one_line
from pytest_dog.reports.words import provenance, state_word
from pytest_dog.store.ledger import Ledger


class Table(Struct):
    records: list[Any]
    rows: list[tuple[str, ...]]

    def text(self, indent: str = "") -> str:
        rows = [[one_line(cell) for cell in row] for row in self.rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join(indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def runs(ledger: Ledger, path: str | None, limit: int) -> Table:
    found = ledger.runs(path, limit)
    return Table(
        [{k: v for k, v in msgspec.to_builtins(run).items() if k != "goals"} for run in found],
        [
            (run.run_id, run.path, _answer(run), counted(run.usage.requests, "request"))
            for run in found
        ],
    )


def settlements(ledger: Ledger, path: str, goal: str, limit: int) -> Table:
    found = ledger.history(path, goal, limit)
    return Table(
        [{"runId": run_id, **msgspec.to_builtins(each)} for run_id, each in found],
        [
            (
                run_id,
                state_word(each),
                provenance(each) + f" ({' and '.join(each.changed)} changed)" * bool(each.changed),
                one_line(each.reason, 80),
            )
            for run_id, each in found
        ],
    )


def revisions(ledger: Ledger, path: str | None, limit: int) -> Table:
    found = [each for each in ledger.revisions() if path in (None, each.path)][:limit]
    return Table(found, [(each.digest[:19], each.path, each.created) for each in found])


def _answer(run: RunRecord) -> str:
    if run.state in ("running", "cancelled"):
        return run.state
    answer = "passed" if run.passed else "did not pass"
    return f"{answer} ({run.state}{'' if run.complete else ', not complete'})"
