"""Writes a graph's baseline: each file that a gate judged, with its faults."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.quotes import squeeze
from pytest_dog.capture.snapshot import File
from pytest_dog.changes.accepted import AcceptedFiles
from pytest_dog.core.record import Outcome
from pytest_dog.core.verdict import KNOWN, WAIVED, Evidence, Finding, Verdict, now
from pytest_dog.engine.findings.baseline import CoveredFile, digest_beneath
from pytest_dog.engine.findings.coverage import picture_digests
from pytest_dog.engine.findings.excusing import can_be_excused
from pytest_dog.engine.findings.lapsed import has_lapsed, is_of_format_1, still_to_rewrite
from pytest_dog.engine.findings.scripted import excess_of, script_digest
from pytest_dog.engine.findings.texts import findings_of, kind_of
from pytest_dog.engine.run import Run
from pytest_dog.graph.model import written_id
from pytest_dog.planning.lock_keys import short, standard_of_goal
from pytest_dog.planning.setup import Setup
from pytest_dog.store.lock import (
    CONTEXT,
    FORMAT_VERSION,
    STARTED,
    Accepted,
    AcceptedPart,
    Entry,
    still_started,
)
from pytest_dog.verifiers.question import Question


class _Judged(Struct, frozen=True):
    """One goal's outcome on one file, or on a part of one."""

    id: str
    question: Question
    file: File
    outcome: Outcome
    #: As the baseline would have it, if it takes the outcome in.
    part: AcceptedPart | None


def known_goals(entries: Sequence[Entry]) -> set[str]:
    """The goals that a baseline holds faults for."""
    parts = (part for entry in entries if entry.accepted for part in entry.accepted.parts)
    named = filter(is_of_format_1, entries)
    return {part.goal for part in parts if part.findings} | {entry.goal for entry in named}


def known_findings(entries: Sequence[Entry]) -> Counter[tuple[str, str]]:
    """The findings that a baseline holds, each by its goal as written and its quote."""
    by_age = sorted(entries, key=lambda entry: entry.answer.at)
    newest = {
        (e.goal, e.object): e.accepted.parts for e in by_age if e.accepted and e.accepted.parts
    }
    return Counter(
        (goal, squeeze(finding.quote or ""))
        for (goal, _), parts in newest.items()
        for part in parts
        for finding in part.findings
    )


def may_have_mends(run: Run) -> bool:
    """Whether it has known findings that its readings missed."""
    verdicts = (outcome.verdict for outcome in run.outcomes.values() if outcome.verdict)
    return any(each.label == KNOWN for verdict in verdicts for each in findings_of(verdict))


def rewritten(run: Run, setup: Setup, entries: list[Entry], *, by: str, add: bool) -> list[Entry]:
    """A lock file's entries as they should be after a run of the whole graph.

    Only with `add` does it accept a fault that blocks, or cover a file that it did not.
    """
    others = [entry for entry in entries if entry.kind != "baseline"]
    old = [entry for entry in entries if entry.kind == "baseline"]
    return still_started(entries, [*others, *_Writer(run, setup, old, by, add).entries()])


class _Writer:
    """Makes the next baseline from the `old` one."""

    def __init__(self, run: Run, setup: Setup, old: list[Entry], by: str, add: bool) -> None:
        assert run.plan.assessor is not None
        self._run = run
        self._baseline = run.plan.assessor.baseline
        self._texts = run.plan.assessor.texts
        self._git = AcceptedFiles(setup)
        self._by = by
        self._add = add
        self._old = old
        self._named = {(e.goal, e.judgment) for e in still_to_rewrite(old)}
        self._contexts = {e.judgment: e for e in self._old if e.judgment.startswith(CONTEXT)}

    def entries(self) -> list[Entry]:
        new = [*self._composites(), *filter(None, map(self._entry, self._by_file()))]
        written = {(entry.goal, entry.object) for entry in new}
        new += [each for each in self._undecided() if (each.goal, each.object) not in written]
        contexts = {CONTEXT + entry.accepted.context for entry in new if entry.accepted}
        return [*new, *(self._contexts[each] for each in contexts & self._contexts.keys())]

    def _undecided(self) -> Iterator[Entry]:
        """The entries that this run cannot replace, and that may be of use again."""
        run = self._run
        definition = run.submission.definition or run.graph
        in_error = definition.beneath(written_id(id) for id, g in run.goals.items() if g.error)
        unasked = run.plan.tasks.keys() - run.outcomes.keys()
        for entry in self._old:
            if entry.judgment.startswith((CONTEXT, STARTED)):
                continue
            is_waiting = is_of_format_1(entry) and entry.goal in unasked
            is_for_renewal = has_lapsed(entry, definition) and not self._add
            if is_waiting or is_for_renewal or written_id(entry.goal) in in_error:
                yield entry

    def _by_file(self) -> Iterable[list[_Judged]]:
        found = defaultdict(list)
        for id, task in self._run.plan.tasks.items():
            if (question := task.question) and id not in self._baseline.negated:
                outcome = self._run.outcomes.get(id, Outcome())
                parts = _parts(id, question, outcome) if self._takes(id, question, outcome) else {}
                for file in question.object.files:
                    judged = _Judged(id, question, file, outcome, parts.get(file.name))
                    found[written_id(id), file.path].append(judged)
        return found.values()

    def _takes(self, id: str, question: Question, outcome: Outcome) -> bool:
        """A failure that does not block is left alone: as known, it could stand in for a pass."""
        verdict = outcome.verdict
        if verdict is None or verdict.verdict == "inconclusive":
            return False
        if verdict.verdict == "pass" or outcome.excuses.cover_all:
            return True
        return self._blocks(id) and self._may_add(id) and can_be_excused(question, verdict)

    def _blocks(self, id: str) -> bool:
        return self._run.goals[id].origin

    def _may_add(self, id: str) -> bool:
        return self._add or (id, standard_of_goal(self._run.graph.goals[id])) in self._named

    def _entry(self, judged: list[_Judged]) -> Entry | None:
        """For one goal as it is written, and one file."""
        covering = self._covering(judged[0])
        old = covering[0].entry if covering else None
        if not (self._has_news(judged, old) if old else self._may_cover(judged)):
            return old
        first = judged[0]
        paths = {path for each in judged for path in (each.file.path, *each.file.sources)}
        verdicts = (each.outcome.verdict for each in judged if each.outcome.verdict)
        accepted = Accepted(
            files=self._keep(paths),
            kind=kind_of(first.question),
            parts=tuple(filter(None, (each.part or self._as_it_was(each) for each in judged))),
            context=self._context(first),
            looked_up=tuple(sorted({name for v in verdicts if v.trace for name in v.trace.files})),
            script=script_digest(first.question),
        )
        return self._new(first.id, self._texts.own_name(first.file.path), accepted)

    def _may_cover(self, judged: list[_Judged]) -> bool:
        return bool(self._add or self._named) and any(each.part for each in judged)

    def _has_news(self, judged: list[_Judged], old: Entry) -> bool:
        """An edit that changes no fault leaves the entry, so that branches rarely conflict."""
        taken = [each for each in judged if each.part]
        if any(self._blocks(each.id) and not each.outcome.excuses.cover_all for each in taken):
            return True
        if not all(each.part or self._as_it_was(each) for each in judged):
            return False  # It stays as it is until what is new in the file has been dealt with.
        assert old.accepted is not None
        first, parts = judged[0], (each.part or self._as_it_was(each) for each in judged)
        place = written_id(first.id), self._texts.own_name(first.file.path)
        has_mends = any(each.outcome.excuses.mended for each in taken)
        is_same = _faults(filter(None, parts)) == _faults(old.accepted.parts)
        return bool(taken) and (has_mends or not is_same or place != (old.goal, old.object))

    def _covering(self, judged: _Judged) -> tuple[CoveredFile, int] | None:
        return self._baseline.covering(judged.id, judged.question, judged.file)

    def _as_it_was(self, judged: _Judged) -> AcceptedPart | None:
        """An unchanged part keeps its record while it has no verdict."""
        verdict = judged.outcome.verdict
        if (verdict and verdict.verdict != "inconclusive") or not (
            covering := self._covering(judged)
        ):
            return None
        covered, index = covering
        return covered.unchanged.get(index)

    def _composites(self) -> Iterator[Entry]:
        run = self._run
        for id, goal in run.goals.items():
            if goal.state != "failure" or goal.verdict == "fail" or goal.error:
                continue
            if entry := self._baseline.of_composite(id, run.plan.tasks):
                yield entry
            elif goal.origin and self._may_add(id):
                digest = digest_beneath(id, run.graph, run.plan.tasks)
                part = AcceptedPart(id, digest, (Finding(goal.reason),))
                yield self._new(id, id, Accepted(kind="composite", parts=(part,)))

    def _context(self, judged: _Judged) -> str:
        """Its digest. Its files get an entry of their own, which all goals share."""
        if (context := judged.question.context) is None:
            return ""
        if CONTEXT + (digest := short(context.digest)) not in self._contexts:
            digests = {name: short(f.content) for name, f in self._texts.by_name(context).items()}
            accepted = Accepted(self._keep(context.paths()), "context", digests=digests)
            # Its line sorts beside its first page's, so that two branches add theirs apart.
            entry = self._new(judged.id, self._texts.own_name(judged.file.path), accepted)
            self._contexts[CONTEXT + digest] = replace(entry, judgment=CONTEXT + digest)
        return digest

    def _keep(self, paths: set[str]) -> dict[str, str]:
        return {self._texts.own_name(name): id for name, id in self._git.keep(paths).items()}

    def _new(self, id: str, name: str, accepted: Accepted) -> Entry:
        has_faults = any(part.findings for part in accepted.parts)
        return Entry(
            goal=written_id(id),
            kind="baseline",
            object=name,
            judgment=standard_of_goal(self._run.graph.goals[id]),
            answer=Verdict("fail" if has_faults else "pass", Evidence(), self._by, now()),
            accepted=accepted,
            format=FORMAT_VERSION,
        )


def _parts(id: str, question: Question, outcome: Outcome) -> dict[str, AcceptedPart]:
    """By name, each file of the object. The first also has what is found of no one file."""
    verdict, files = outcome.verdict, question.object.files
    if verdict is None or not files:
        return {}
    findings: dict[str | None, list[Finding]] = {file.name: [] for file in files}
    for finding, label in zip(findings_of(verdict), outcome.excuses.labels, strict=True):
        if label != WAIVED and finding.file in findings:
            findings[finding.file].append(replace(finding, file=None, fix=None, label=None))
        elif label != WAIVED:
            findings[files[0].name].append(replace(finding, fix=None, label=None))
    return {
        file.name: AcceptedPart(
            id,
            short(file.content),
            tuple(findings[file.name]),
            excess_of(question, verdict) if file is files[0] else None,
            picture_digests(file, question),
        )
        for file in files
    }


def _faults(parts: Iterable[AcceptedPart]) -> list[tuple[str, int]]:
    return sorted((squeeze(f.quote or ""), p.excess or 0) for p in parts for f in p.findings)
