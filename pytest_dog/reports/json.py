"""Runs as JSON, for other programs."""

from collections.abc import Sequence

import msgspec

from pytest_dog.record import RunRecord

VERSION = 1


def json_report(runs: Sequence[RunRecord], exit_code: int) -> bytes:
    """With no graph in it, as after an invalid one, a report has not passed."""
    passed = bool(runs) and exit_code == 0 and all(run.passed for run in runs)
    report = {"version": VERSION, "passed": passed, "exitCode": exit_code, "graphs": runs}
    return msgspec.json.format(msgspec.json.encode(report), indent=1) + b"\n"
