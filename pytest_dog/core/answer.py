"""A gate's answer. pytest, every command and every report take it from here."""

from collections.abc import Iterable
from enum import IntEnum

from pytest_dog.core.record import RunRecord


class ExitCode(IntEnum):
    """The first three are also pytest's own."""

    PASSED = 0
    FAILED = 1
    #: The run was interrupted, or a graph or setting is invalid.
    STOPPED = 2
    NEEDS_PERSON = 10


#: What a command that waits for a run exits with when its time is up, as `timeout` does.
STILL_RUNNING = 124

_WORST_FIRST = (ExitCode.STOPPED, ExitCode.FAILED, ExitCode.NEEDS_PERSON, ExitCode.PASSED)


def gate_answer(runs: Iterable[RunRecord], *others: ExitCode) -> ExitCode:
    """The worst of these runs' answers, and of `others` that their session gave rise to."""
    return min((*map(_answer, runs), *others), key=_WORST_FIRST.index, default=ExitCode.PASSED)


def _answer(run: RunRecord) -> ExitCode:
    if run.passed:  # A run that the ledger only lists has no goals to go by.
        return ExitCode.PASSED
    if run.invalid:
        return ExitCode.STOPPED
    if run.state in ("running", "cancelled"):
        return ExitCode.FAILED if run.stopped_at_maxfail else ExitCode.STOPPED
    if run.error or not run.goals or any(goal.error for goal in run.goals.values()):
        return ExitCode.FAILED
    blocking = {run.goals[top].state for top in run.tops if run.goals[top].blocking}
    if blocking == {"needs_human"}:
        return ExitCode.NEEDS_PERSON
    return ExitCode.FAILED if blocking else ExitCode.PASSED
