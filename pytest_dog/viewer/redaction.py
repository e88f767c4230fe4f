"""What a page may show of a record. Pages get passed around, so they never hold an object.

A verdict's summary, notes, quotes and fixes are shown, up to a length. A script's data and stderr,
a traceback and a judge's prose could each be a whole file, and are only described.
"""

import json
import re
from contextlib import suppress
from itertools import islice

from msgspec.structs import replace

from pytest_dog.core.record import GoalRecord
from pytest_dog.core.text import counted
from pytest_dog.core.verdict import Evidence, Finding, Turn
from pytest_dog.reports.findings import unexcused_first

_LONGEST_SUMMARY = 2000
_LONGEST_NOTE = 1000
_LONGEST_QUOTE = 500
_MOST_FIELDS = 20
_FIELD = re.compile(r"[\w -]{1,40}")
_CALL = re.compile(r"(list_files|read_file|search|view_picture|submit_verdict)\((.*)\)", re.DOTALL)


def reason_of(goal: GoalRecord) -> str:
    return first_line(goal.error) if goal.error else _clipped(goal.reason, _LONGEST_SUMMARY)


def first_line(error: str) -> str:
    """An error without what the verifier printed or raised, which follows its first line."""
    first, _, rest = error.strip().partition("\n")
    return shortened(first, _LONGEST_SUMMARY) + (" (See pytest's output.)" if rest else "")


def redacted_turn(turn: Turn) -> Turn:
    if turn.role == "dog":
        return Turn("dog", shortened(turn.text.partition("\n")[0], _LONGEST_QUOTE))
    if turn.role == "judge" and (call := _CALL.fullmatch(turn.text)):
        with suppress(ValueError, AttributeError, RecursionError):
            given = json.loads(call[2] or "{}")
            names = ("file", "part", "page", "number", "start", "end", "verdict")
            listed = ", ".join(f"{name}: {given[name]}" for name in names if given.get(name))
            return Turn("judge", f"{call[1]}({shortened(listed, 200)})")
    verb = "Printed" if turn.role == "script" else "Wrote"
    return Turn(turn.role, f"{verb} {counted(len(turn.text), 'character')}.")


def redacted_finding(finding: Finding) -> Finding:
    return replace(
        finding,
        note=_clipped(finding.note, _LONGEST_NOTE),
        quote=finding.quote and _clipped(finding.quote, _LONGEST_QUOTE),
        fix=finding.fix and _clipped(finding.fix, _LONGEST_QUOTE),
    )


def shortened(text: str, limit: int) -> str:
    """One line. Nothing is escaped as it is for a terminal: the page shows any text as text."""
    return _clipped(" ".join(text.split()), limit)


def redacted_evidence(evidence: Evidence) -> Evidence:
    findings = tuple(map(redacted_finding, unexcused_first(evidence)))
    return Evidence(_clipped(evidence.summary, _LONGEST_SUMMARY), findings, _fields(evidence.data))


def _fields(data: object) -> list[tuple[str, str]]:
    """The figures in a script's data, and the size of all else in it."""
    if data is None or isinstance(data, str):
        return []
    fields = (
        (name, _described(value))
        for name, value in (data if isinstance(data, dict) else {"value": data}).items()
        if name not in ("summary", "findings") and _FIELD.fullmatch(name)
    )
    return list(islice(fields, _MOST_FIELDS))


def _described(value: object) -> str:
    if isinstance(value, str):
        return f"({counted(len(value), 'character')})"
    if isinstance(value, list | dict):
        return f"({counted(len(value), 'item')})"
    return shortened(json.dumps(value), 24)


def _clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
