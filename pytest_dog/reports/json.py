"""Runs as JSON, for other programs."""

from collections.abc import Sequence

import msgspec

from pytest_dog.core.record import RunRecord

VERSION = 1


def is_complete(runs: Sequence[RunRecord], unchanged: Sequence[str]) -> bool:
    return bool(runs) and not unchanged and all(run.complete for run in runs)


def json_report(runs: Sequence[RunRecord], exit_code: int, unchanged: Sequence[str] = ()) -> bytes:
    """With no graph in it, as after an invalid one, a report has not passed.

    `unchanged` holds the graphs of which `--dog-changed` ran nothing.
    """
    passed = bool(runs or unchanged) and exit_code == 0 and all(run.passed for run in runs)
    report = {"version": VERSION, "passed": passed, "exitCode": exit_code, "graphs": runs}
    report |= {"complete": is_complete(runs, unchanged), "unchanged": unchanged}
    return msgspec.json.format(msgspec.json.encode(report), indent=1) + b"\n"
