"""What is known of each goal of a graph now, for a person to read and to rule on."""

import os
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.git import git
from pytest_dog.capture.quotes import squeeze
from pytest_dog.core.errors import DogError
from pytest_dog.core.record import GoalRecord, Outcome
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import Anchor, Evidence, Finding, Verdict, now
from pytest_dog.engine.reuse import changed_parts
from pytest_dog.engine.run import Run
from pytest_dog.engine.steps import dry_run
from pytest_dog.planning.setup import Setup
from pytest_dog.planning.suppressions import standard_of, waiver_entry
from pytest_dog.planning.tasks import plan
from pytest_dog.store.ledger import Ledger
from pytest_dog.store.lock import Entry, LockFile, entry_for

_NO_VERDICT = Outcome(error="There is no verdict for it yet. `dog run` asks for one.")


class Case(Struct, frozen=True):
    """The latest that is known of a goal."""

    record: GoalRecord
    #: The run that the record is from, unless it was worked out from stored verdicts just now.
    run_id: str | None = None
    #: `object` and `judgment`, if they are no longer those that the record is about.
    outdated: tuple[str, ...] = ()


class ReviewQueue:
    """Shows a graph's goals as a gate would find them now, and records a person's rulings.

    `run` must not have been started.
    """

    def __init__(self, run: Run, setup: Setup, ledger: Ledger) -> None:
        self.run = run
        self.lock = LockFile(setup.project.path_of(run.graph.path))
        self._setup = setup
        self._ledger = ledger
        self._unanswered = set(dry_run(run, _NO_VERDICT))
        self._last = ledger.last_records(run.graph.path)

    def case(self, id: str) -> Case:
        """The last run's record, unless more is known of the goal as it is now."""
        current = self.run.goals[id]
        if id not in self._last or (current.error and id not in self._unanswered):
            return Case(current)
        run_id, last = self._last[id]
        outdated = _outdated(last.anchor, current.anchor)
        if self._unanswered.isdisjoint(self.run.graph.beneath([id]) if current.children else [id]):
            is_news = outdated or (current.state, current.at) != (last.state, last.at)
        else:
            is_news = current.verdict is not None and (outdated or current.at != last.at)
        return Case(current) if is_news else Case(last, run_id, outdated)

    def undecided(self) -> list[Case]:
        """The goals whose verifier could not tell, whether or not they block."""
        cases = map(self.case, self.run.plan.tasks)
        return [case for case in cases if case.record.verdict == "inconclusive"]

    def lacking_beneath(self, id: str) -> int:
        """How many goals under this one have no verdict as they are now."""
        return len((self.run.graph.beneath([id]) - {id}) & self._unanswered)

    def errors(self) -> list[str]:
        """The goals that have no verdict."""
        return [id for id in self.run.plan.tasks if self.case(id).record.error]

    def reviewable(self, id: str, *, shown: bool = False) -> Anchor:
        """What a ruling on the goal would hold for. Raises DogError if there can be none.

        Unless its case was `shown` just now, the person has the last run's evidence in mind.
        """
        case, task = self.case(id), self.run.plan.tasks.get(id)
        if task is None:
            raise DogError(f"{id} is settled by the goals under it. Review one of those.")
        if task.question is None:
            raise DogError(f"{id} cannot be reviewed: {task.error}")
        anchor, outdated = task.question.anchor, case.outdated
        if not shown and id in self._last:
            outdated = _outdated(self._last[id][1].anchor, anchor)
        if outdated:
            raise _changed(id, outdated, "its last run")
        return anchor

    def rule(
        self, id: str, ruling: Literal["pass", "fail"], reason: str, by: str, *, shown: bool = False
    ) -> Entry:
        """Write a person's verdict to the lock file."""
        anchor = self.reviewable(id, shown=shown)
        graph, setup = self.run.graph, self._setup
        task = plan(graph, [graph.goals[id]], setup.capturer(), setup.judges)[id]
        if task.question is None or _outdated(anchor, task.question.anchor):
            raise _changed(id, ("object",), "the review began")
        if ruling == "pass" and not task.question.object.files:
            raise DogError(f"{id} cannot pass: its target is missing. Add it, and run the gate.")
        entry = entry_for(id, "person", anchor, Verdict(ruling, Evidence(reason), by, now()))
        self.lock.add(self._ledger.database, [entry])
        return entry

    def waive(self, id: str, quote: str, reason: str, by: str) -> Finding:
        """Dismiss the goal's finding that has this quote, or that alone has this part of one."""
        # The last run may have found the same bytes elsewhere, such as in another checkout.
        current, wanted = self.run.goals[id], squeeze(quote)
        record = current if current.verdict == "fail" else self.case(id).record
        quoted = {
            (finding.file, squeeze(finding.quote)): finding
            for finding in (record.evidence.findings if record.verdict == "fail" else ())
            if finding.quote and finding.file
        }
        meant = [key for key in quoted if key[1] == wanted]
        meant = meant or [key for key in quoted if wanted and wanted in key[1]]
        if len(meant) != 1:
            raise _no_such_finding(id, [quoted[key] for key in meant or quoted], len(meant) > 1)
        (file, _), finding = meant[0], quoted[meant[0]]
        finding = replace(finding, file=self._setup.project.namesake_of(file))
        entry = waiver_entry(
            id, standard_of(record.instruction, record.script), finding, by, reason
        )
        self.lock.update(self._ledger.database, lambda entries: [*entries, entry])
        return finding


def _no_such_finding(id: str, findings: list[Finding], ambiguous: bool) -> DogError:
    listed = "; ".join(f'{each.place} "{one_line(each.quote or "", 80)}"' for each in findings)
    if not findings:
        return DogError(f"{id} has no fail with a quote to waive. Overrule it with --verdict.")
    if ambiguous:
        return DogError(
            f"That could be any of: {listed}. Give more of the quote, or judge one file at a time "
            "with 'each'."
        )
    return DogError(f"No finding of {id} has that quote. Its findings are: {listed}.")


def git_name(setup: Setup) -> str:
    """The name that git would put on a commit."""
    name = os.environ.get("GIT_AUTHOR_NAME") or git(
        setup.project.root, "config", "user.name", allowed=(0, 1)
    ).decode(errors="replace")
    if not name.strip():
        raise DogError('This is recorded under your name. Set it: git config user.name "NAME"')
    return one_line(name)


def _outdated(before: Anchor | None, now: Anchor | None) -> tuple[str, ...]:
    return tuple(part for part in changed_parts(before, now) if part != "judge") if now else ()


def _changed(id: str, parts: tuple[str, ...], since: str) -> DogError:
    names = {"object": "target or context", "judgment": "instruction or script"}
    return DogError(
        f"The {' and the '.join(names[part] for part in parts)} of {id} changed since {since}, so "
        "the evidence is about something else. Run the gate again, then review it."
    )
