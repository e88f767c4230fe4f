"""Keeps a graph's baseline: the goals that failed when its gate was switched on."""

from pytest_dog.core.record import GoalRecord, RunRecord
from pytest_dog.core.state import passes
from pytest_dog.planning.suppressions import baseline_entry, standard_of
from pytest_dog.store.database import Database
from pytest_dog.store.lock import Entry, LockFile, Scope, baseline_scope

# In place of a standard, on an entry for the root. It outlasts the last known failure, so that
# a baseline that has been worked off does not start to take in new failures.
_STARTED = "started"


class Baseline:
    """Reads and rewrites the baseline entries of one lock file."""

    def __init__(self, lock: LockFile, database: Database) -> None:
        self._lock = lock
        self._database = database

    @property
    def is_started(self) -> bool:
        return any(entry.kind == "baseline" for entry in self._lock.read())

    @property
    def goals(self) -> list[str]:
        return [entry.goal for entry in self._lock.read() if _is_failure(entry)]

    def add(self, run: RunRecord, by: str) -> list[str]:
        """Take in the failures that block `run`. An error is none, nor is an undecided goal."""
        failing = [goal for goal in run.origins() if goal.state == "failure" and not goal.error]
        known = {entry.scope for entry in self._lock.read()}
        new = [
            baseline_entry(goal.id, _standard(goal), by, "A known failure.")
            for goal in failing
            if _scope(goal) not in known
        ]
        added = [entry.goal for entry in new]
        # After an error, what would have failed is still to be taken in.
        is_settled = not any(goal.error for goal in run.goals.values())
        if (new or is_settled) and not self.is_started:
            new.append(baseline_entry(run.tops[0], _STARTED, by, "The baseline was started."))
        self._lock.update(self._database, lambda entries: [*entries, *new])
        return added

    def shrink(self, run: RunRecord) -> list[str]:
        """Drop the goals that pass, are gone, or are held to another standard now."""
        dropped = []

        def stays(entry: Entry) -> bool:
            if not _is_failure(entry):
                return True
            goal = run.goals.get(entry.goal)
            if goal is None:
                # An `each` in error has no copies, though their files may be back tomorrow.
                needed = not run.complete or any(each.error for each in run.goals.values())
            else:
                needed = not passes(goal.state) and _scope(goal) == entry.scope
            if not needed:
                dropped.append(entry.goal)
            return needed

        self._lock.update(self._database, lambda entries: list(filter(stays, entries)))
        return dropped


def is_start(entry: Entry) -> bool:
    return entry.kind == "baseline" and entry.judgment == _STARTED


def _is_failure(entry: Entry) -> bool:
    return entry.kind == "baseline" and not is_start(entry)


def _scope(goal: GoalRecord) -> Scope:
    return baseline_scope(goal.id, _standard(goal))


def _standard(goal: GoalRecord) -> str:
    return standard_of(goal.instruction, goal.script)
