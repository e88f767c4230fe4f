"""How the page marks a goal or a run. It takes these states, and their order, from here."""

from msgspec import Struct

from pytest_dog.core.answer import ExitCode, gate_answer
from pytest_dog.core.record import GoalRecord, RunRecord
from pytest_dog.core.state import RANK, passes
from pytest_dog.reports.phrases import run_words, state_word, was_cancelled

_SETTLED = [state for state in sorted(RANK, key=RANK.__getitem__) if state != "cancelled"]

#: Those that most need a reader come first. The page counts a goal as `excused` if it did not pass
#: and does not block, and a revision's goals are `written`.
PAGE_STATES = (
    "error",
    *(state for state in _SETTLED if not passes(state)),
    *("running", "cancelled", "answered", "queued", "waiting", "excused", "known"),
    *filter(passes, _SETTLED),
    "written",
)


class RunSummary(Struct, frozen=True):
    """A run in a list."""

    id: str
    path: str
    digest: str
    session: str
    #: The one of `PAGE_STATES` whose colour and mark it gets.
    state: str
    answer: str
    #: Whether the graph needs nothing more from its reader.
    passed: bool
    started: str
    finished: str | None


def goal_state(goal: GoalRecord) -> str:
    return "known" if goal.known and not goal.blocking else state_word(goal)


def summary_of(run: RunRecord) -> RunSummary:
    """A run that has ended and not passed must come with its goals, which decide its answer."""
    code = gate_answer([run])
    state: str = run.state
    if run.invalid:
        state = "error"
    elif code == ExitCode.FAILED and not was_cancelled(run):
        state = "failure"
    elif code == ExitCode.PASSED and not run.complete:
        state = "partial"
    return RunSummary(
        id=run.run_id,
        path=run.path,
        digest=run.digest,
        session=run.session or run.run_id,
        state=state,
        answer=run_words(run),
        passed=code == ExitCode.PASSED,
        started=run.started,
        finished=run.finished,
    )


def urgency(run: RunSummary) -> int:
    """Sorts runs so that the one to open comes first."""
    return PAGE_STATES.index(run.state)
