"""Writes a graph's baseline: each file that a gate judged, with its faults."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.quotes import squeeze
from pytest_dog.capture.snapshot import File
from pytest_dog.changes.accepted import AcceptedFiles
from pytest_dog.core.record import Outcome
from pytest_dog.core.verdict import WAIVED, Evidence, Finding, Verdict, now
from pytest_dog.engine.findings.assessor import digest_beneath
from pytest_dog.engine.findings.baseline import kind_of, short
from pytest_dog.engine.findings.coverage import as_recorded, excess_of, script_digest
from pytest_dog.engine.findings.texts import findings_of
from pytest_dog.engine.run import Run
from pytest_dog.graph.model import written_id
from pytest_dog.planning.lock_keys import standard_of_goal
from pytest_dog.planning.setup import Setup
from pytest_dog.store.lock import CONTEXT, FORMAT_VERSION, STARTED, Accepted, AcceptedPart, Entry
from pytest_dog.verifiers.question import Question


class _Judged(Struct, frozen=True):
    """One goal's verdict on one file, or on a part of one."""

    id: str
    question: Question
    file: File
    outcome: Outcome


def known_goals(entries: Sequence[Entry]) -> set[str]:
    """The goals that a baseline holds faults for."""
    parts = (part for entry in entries if entry.accepted for part in entry.accepted.parts)
    named = (
        e for e in entries if e.kind == "baseline" and not e.accepted and e.judgment != STARTED
    )
    return {part.goal for part in parts if part.findings} | {entry.goal for entry in named}


class BaselineWriter:
    """Gives a lock file's entries as they should be after a run of the whole graph.

    Only with `add` does it accept a fault that blocks, or cover a file that it did not.
    """

    def __init__(self, run: Run, setup: Setup, by: str, *, add: bool) -> None:
        assert run.plan.assessor is not None
        self._run = run
        self._assessor = run.plan.assessor
        self._texts = self._assessor.texts
        self._files = AcceptedFiles(setup)
        self._by = by
        self._add = add
        self._contexts: dict[str, Entry] = {}

    def rewritten(self, entries: Sequence[Entry]) -> list[Entry]:
        old = [entry for entry in entries if entry.kind == "baseline"]
        # Format 1 named the goals that were known to fail.
        named = {(entry.goal, entry.judgment) for entry in old if entry.accepted is None}
        new = [*self._composites(named)]
        for judged in self._by_file().values():
            new += filter(None, [self._entry(judged, named)])
        if any(goal.error for goal in self._run.goals.values()):
            # The files of a goal in error may be back tomorrow.
            definition = self._run.submission.definition or self._run.graph
            faulty = definition.beneath(
                written_id(id) for id, g in self._run.goals.items() if g.error
            )
            written = {(entry.goal, entry.object) for entry in new}
            new += (
                e
                for e in old
                if written_id(e.goal) in faulty
                and (e.goal, e.object) not in written
                and not e.judgment.startswith(CONTEXT)
            )
        return [
            *(e for e in entries if e.kind != "baseline"),
            *new,
            *self._context_entries(new, old),
        ]

    def _by_file(self) -> dict[tuple[str, str], list[_Judged]]:
        found = defaultdict(list)
        for id, task in self._run.plan.tasks.items():
            if task.question and id not in self._assessor.negated:
                for file in task.question.object.files:
                    judged = _Judged(id, task.question, file, self._run.outcomes.get(id, Outcome()))
                    found[written_id(id), file.path].append(judged)
        return found

    def _entry(self, judged: list[_Judged], named: set[tuple[str, str]]) -> Entry | None:
        first = judged[0]
        covering = self._assessor.baseline.covering(first.id, first.question, first.file)
        old = covering[0].entry if covering else None
        acceptable = [each for each in judged if self._is_acceptable(each, named)]
        if old and len(acceptable) < len(judged) and not any(map(self._blocks, acceptable)):
            return old  # It stays as it is until what is new in the file has been dealt with.
        if not acceptable or not (old or self._add or named):
            return old
        name = self._texts.own_name(first.file.path)
        parts = tuple(map(self._part, acceptable))
        has_news = any(self._blocks(each) or each.outcome.excuses.mended for each in acceptable)
        if old and not has_news and _says_the_same(old, written_id(first.id), name, parts):
            return old
        paths = {path for each in judged for path in (each.file.path, *each.file.sources)}
        traces = (each.outcome.verdict.trace for each in acceptable if each.outcome.verdict)
        accepted = Accepted(
            files=self._keep(paths),
            kind=kind_of(first.question),
            parts=parts,
            context=self._context(first),
            looked_up=tuple(sorted({name for trace in traces if trace for name in trace.files})),
            script=script_digest(first.question),
        )
        return self._new(first.id, name, accepted)

    def _blocks(self, judged: _Judged) -> bool:
        return self._run.goals[judged.id].origin

    def _is_acceptable(self, judged: _Judged, named: set[tuple[str, str]]) -> bool:
        """A failure that does not block is left alone: as known, it could stand in for a pass."""
        verdict = judged.outcome.verdict
        if verdict is None or verdict.verdict == "inconclusive":
            return False
        if verdict.verdict == "pass" or judged.outcome.excuses.cover_all:
            return True
        return self._blocks(judged) and self._may_add(judged.id, named)

    def _may_add(self, id: str, named: set[tuple[str, str]]) -> bool:
        return self._add or (id, standard_of_goal(self._run.graph.goals[id])) in named

    def _part(self, judged: _Judged) -> AcceptedPart:
        verdict, question, labels = (
            judged.outcome.verdict,
            judged.question,
            judged.outcome.excuses.labels,
        )
        assert verdict is not None
        names = {file.name for file in question.object.files}
        is_first = judged.file == question.object.files[0]
        findings = (
            as_recorded(finding, question)
            for number, finding in enumerate(findings_of(verdict))
            if finding.file == judged.file.name or (is_first and finding.file not in names)
            if labels[number : number + 1] != (WAIVED,)
        )
        excess = excess_of(question, verdict) if is_first else None
        return AcceptedPart(judged.id, short(judged.file.content), tuple(findings), excess or None)

    def _composites(self, named: set[tuple[str, str]]) -> Iterator[Entry]:
        run = self._run
        for id, goal in run.goals.items():
            if goal.state == "failure" and goal.verdict != "fail" and not goal.error:
                if goal.known and (entry := self._assessor.baseline.entry(id, id)):
                    yield entry
                elif goal.origin and self._may_add(id, named):
                    digest = digest_beneath(id, run.graph, run.plan.tasks)
                    part = AcceptedPart(id, digest, (Finding(goal.reason),))
                    yield self._new(id, id, Accepted(kind="composite", parts=(part,)))

    def _context(self, judged: _Judged) -> str:
        if (context := judged.question.context) is None:
            return ""
        if (digest := short(context.digest)) not in self._contexts:
            digests = {self._texts.own_name(f.path): short(f.content) for f in context.files}
            accepted = Accepted(self._keep(context.paths()), "context", digests=digests)
            # Its line sorts beside its first page's, so that two branches add theirs apart.
            entry = self._new(judged.id, self._texts.own_name(judged.file.path), accepted)
            self._contexts[digest] = replace(entry, judgment=CONTEXT + digest)
        return digest

    def _context_entries(self, new: Sequence[Entry], old: Sequence[Entry]) -> Iterator[Entry]:
        every = {entry.judgment: entry for entry in (*self._contexts.values(), *old)}
        needed = {CONTEXT + e.accepted.context for e in new if e.accepted and e.accepted.context}
        return (every[judgment] for judgment in needed & every.keys())

    def _keep(self, paths: set[str]) -> dict[str, str]:
        return {self._texts.own_name(name): id for name, id in self._files.keep(paths).items()}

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


def _says_the_same(old: Entry, goal: str, name: str, parts: Sequence[AcceptedPart]) -> bool:
    """An edit that changes no fault leaves the entry alone, so that branches rarely conflict."""

    def faults(parts: Sequence[AcceptedPart]) -> list[tuple[str, int]]:
        return sorted((squeeze(f.quote or ""), p.excess or 0) for p in parts for f in p.findings)

    before = old.accepted.parts if old.accepted else ()
    return (old.goal, old.object, faults(before)) == (goal, name, faults(parts))
