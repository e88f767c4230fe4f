"""What is known of each goal of a graph now, for a person to read and to rule on."""

import os
from collections.abc import Container, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.git import git
from pytest_dog.capture.quotes import squeeze
from pytest_dog.capture.snapshot import Snapshot
from pytest_dog.core.errors import DogError
from pytest_dog.core.record import GoalRecord, Outcome
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import KNOWN, WAIVED, Anchor, Evidence, Finding, Verdict, now
from pytest_dog.engine.describing import labelled
from pytest_dog.engine.findings.texts import findings_of, in_project
from pytest_dog.engine.findings.waivers import occurrence_of, waiver_entry, with_waiver
from pytest_dog.engine.reuse import changed_parts
from pytest_dog.engine.run import Run
from pytest_dog.engine.steps import dry_run
from pytest_dog.planning.lock_keys import standard_of_goal
from pytest_dog.planning.setup import Setup
from pytest_dog.planning.tasks import plan
from pytest_dog.store.ledger import Ledger
from pytest_dog.store.lock import Entry, LockFile, entry_for
from pytest_dog.verifiers.question import Question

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
            is_news = outdated or _gist(current) != _gist(last)
        else:
            is_news = current.verdict is not None and (outdated or current.at != last.at)
        return Case(current) if is_news else Case(self._as_waived_now(last), run_id, outdated)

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
            raise _is_composite(id)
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
        # A picture that is missing is a gap.
        may_show = any(file.pictures or file.gaps for file in task.question.object.files)
        pictures = task.question.pictures if may_show else None
        verdict = Verdict(ruling, Evidence(reason), by, now(), pictures=pictures)
        entry = entry_for(id, "person", anchor, verdict)
        self.lock.add(self._ledger.database, [entry])
        return entry

    def waive(self, id: str, quote: str, reason: str, by: str) -> Finding:
        """Dismiss the goal's finding that has this quote, or that alone has this part of one.

        Of several with the same quote in one file, it is the first that is not waived yet.
        """
        if id not in self.run.plan.tasks:
            raise _is_composite(id)
        question, verdict = self._last_fail(id)
        findings, assessor = findings_of(verdict) if verdict else (), self.run.plan.assessor
        if not (question and findings and assessor):
            raise _no_such_finding(id, [], ambiguous=False)
        placed = in_project(Evidence("", findings), question).findings
        number = _meant(id, quote, placed, assessor.waivers.of(id, question, findings))
        finding = replace(placed[number], file=assessor.texts.own_name(placed[number].file or ""))
        occurrence = occurrence_of(question, findings, number, assessor.texts)
        standard = standard_of_goal(self.run.graph.goals[id])
        entry = waiver_entry(id, standard, finding, occurrence, by, reason)
        self.lock.update(self._ledger.database, lambda old: with_waiver(old, entry))
        return finding

    def judged_object(self, id: str) -> Snapshot | None:
        """What the goal's latest fail was given on, which its file may no longer be."""
        question, _ = self._last_fail(id)
        return question.object if question else None

    def _last_fail(self, id: str) -> tuple[Question | None, Verdict | None]:
        question, history = self.run.plan.question(id), self.run.plan.history
        if verdict := self.run.outcomes.get(id, _NO_VERDICT).verdict:
            return question, verdict
        last = history.last(id) if history else None
        if question and last and last.object and last.anchor.judgment == question.anchor.judgment:
            return question.about(last.object, question.context), last.verdict
        return None, None

    def _as_waived_now(self, record: GoalRecord) -> GoalRecord:
        """An earlier record, with the waivers that have been given since."""
        (question, verdict), assessor = self._last_fail(record.id), self.run.plan.assessor
        if not (question and verdict and assessor and verdict.at == record.at):
            return record
        waived = assessor.waivers.of(record.id, question, findings_of(verdict))
        labels = [
            WAIVED if n in waived else f.label for n, f in enumerate(record.evidence.findings)
        ]
        return replace(record, evidence=labelled(record.evidence, labels))


def _meant(id: str, quote: str, findings: Sequence[Finding], waived: Container[int]) -> int:
    """The number of the one finding that has this quote, or else this part of one."""
    numbers: dict[tuple[str, str], int] = {}
    for number in sorted(range(len(findings)), key=waived.__contains__):
        if (finding := findings[number]).quote and finding.file:
            numbers.setdefault((finding.file, squeeze(finding.quote or "")), number)
    wanted = squeeze(quote)
    meant = [number for (_, whole), number in numbers.items() if whole == wanted]
    meant = meant or [n for (_, whole), n in numbers.items() if wanted and wanted in whole]
    if len(meant) != 1:
        raise _no_such_finding(id, [findings[n] for n in meant or numbers.values()], bool(meant))
    return meant[0]


def _is_composite(id: str) -> DogError:
    return DogError(f"{id} is settled by the goals under it. Review one of those.")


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


def _gist(goal: GoalRecord) -> object:
    excused = [finding.label in (KNOWN, WAIVED) for finding in goal.evidence.findings]
    return goal.state, goal.at, goal.known, excused


def _outdated(before: Anchor | None, now: Anchor | None) -> tuple[str, ...]:
    return tuple(part for part in changed_parts(before, now) if part != "judge") if now else ()


def _changed(id: str, parts: tuple[str, ...], since: str) -> DogError:
    names = {"object": "target or context", "judgment": "instruction or script"}
    return DogError(
        f"The {' and the '.join(names[part] for part in parts)} of {id} changed since {since}, so "
        "the evidence is about something else. Run the gate again, then review it."
    )
