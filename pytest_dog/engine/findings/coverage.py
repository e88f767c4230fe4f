"""Sorts one goal's findings by what its baseline accepted."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Literal

from msgspec.structs import replace

from pytest_dog.capture.capturer import snapshot_of
from pytest_dog.capture.quotes import squeeze
from pytest_dog.capture.snapshot import File
from pytest_dog.changes.passages import Span, Text, overlap
from pytest_dog.core.digests import digest_of
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Finding, Verdict
from pytest_dog.engine.findings.baseline import Baseline, short
from pytest_dog.engine.findings.blame import FileChange, context_changes
from pytest_dog.engine.findings.texts import Texts, findings_of
from pytest_dog.graph.model import Programmatic
from pytest_dog.store.lock import AcceptedPart
from pytest_dog.verifiers.question import Question

#: A finding is in text written since, is a recorded one, or is neither.
Age = Literal["new", "known", "in doubt"]


def script_digest(question: Question) -> str:
    """Empty for a judge, whose findings need no second run on the accepted text."""
    is_script = isinstance(question.verifier, Programmatic)
    return short(digest_of(question.anchor.judgment, question.anchor.judge)) if is_script else ""


def excess_of(question: Question, verdict: Verdict) -> int | None:
    """How far `word-count` found the text past its limit."""
    verifier, data = question.verifier, verdict.evidence.data
    program = verifier.program if isinstance(verifier, Programmatic) else None
    is_built_in = program is not None and program.kind == "built-in"
    return data.get("excess") if is_built_in and isinstance(data, dict) else None


class Coverage:
    """A goal's files beside what the baseline accepted of them. It is false if that is nothing.

    Its methods raise DogError if they need accepted text that cannot be had.
    """

    def __init__(self, id: str, question: Question, baseline: Baseline, texts: Texts) -> None:
        self._question = question
        self._baseline = baseline
        self._texts = texts
        found = {file: baseline.covering(id, question, file) for file in question.object.files}
        self._files = {file: each for file, each in found.items() if each}
        self._uncovered = {file.name for file, each in found.items() if not each}
        self._lost = baseline.lost_files(id, question) if self._files else []
        self.entries = [covered.entry for covered, _ in self._files.values()]
        self.entries += [covered.entry for covered in self._lost]
        self._accepted = [entry.accepted for entry in self.entries if entry.accepted]
        self._is_object_same = not self._lost and all(
            each and each[1] in each[0].unchanged for each in found.values()
        )
        context = short(question.context.digest) if question.context else ""
        self._old_contexts = {each.context for each in self._accepted} - {context}
        self.is_unchanged = self._is_object_same and not self._old_contexts
        self.has_same_script = all(
            each.script == script_digest(question) for each in self._accepted
        )

    def __bool__(self) -> bool:
        return bool(self._files)

    def ages(self, findings: Sequence[Finding]) -> list[Age]:
        """For a judge's findings."""
        if self.is_unchanged:
            return ["known"] * len(findings)
        ages: dict[int, Age] = {}
        for file in self._question.object.files:
            ages |= self._ages_in(file, findings)
        records = self._records()
        recorded = Counter(map(_gist, (each for record in records for each in record.findings)))
        for number, finding in enumerate(findings):
            if number not in ages:
                # With no passage in the object, it is the same only while the object is.
                is_same = recorded[_gist(finding)] > 0 and bool(
                    finding.quote or self._is_object_same
                )
                recorded[_gist(finding)] -= is_same
                ages[number] = "known" if is_same else "in doubt" if records else "new"
        return [ages[number] for number in range(len(findings))]

    def made_before(self, verdict: Verdict, again: Verdict | None) -> list[bool]:
        """For a script's findings. `again` is today's script's verdict on the accepted text."""
        findings, records = findings_of(verdict), self._records()
        excess = excess_of(self._question, verdict)
        if excess is not None:
            limits = [excess_of(self._question, again)] if again else [r.excess for r in records]
            return [any(limit and excess <= limit for limit in limits)] * len(findings)
        known: set[int] = set()
        for file in self._files:
            known |= self._repeats_in(file, findings, again)
        earlier = [each for record in records for each in record.findings]
        if again:
            earlier = [as_recorded(each, self._question) for each in findings_of(again)]
        notes = Counter(_note(each) for each in earlier if not _has_passage(each))
        for number, finding in enumerate(as_recorded(each, self._question) for each in findings):
            is_covered = findings[number].file not in self._uncovered
            if is_covered and not _has_passage(finding) and notes[_note(finding)] > 0:
                notes[_note(finding)] -= 1
                known.add(number)
        return [number in known for number in range(len(findings))]

    def question_as_accepted(self) -> Question | None:
        """For a script that has changed since. None if the accepted object cannot be told."""
        object = self._question.object
        if self.has_same_script or self._old_contexts:
            return None
        old = [
            replace(part, name=file.name) for file in self._files if (part := self._before(file))
        ]
        if not old or object.kind == "missing":
            return None
        return self._question.about(snapshot_of(object.kind, old, "script"), self._question.context)

    def changes(self, verdict: Verdict) -> list[FileChange]:
        changes = []
        for file in self._question.object.files:
            old = self._before(file) if file in self._files else None
            if old is None or old.content != file.content:
                changes.append(FileChange(file.name, old, file))
        changes += (
            FileChange(each.entry.object, p, None) for each in self._lost for p, _ in each.earlier
        )
        looked_up = {name for each in self._accepted for name in each.looked_up}
        for digest in sorted(self._old_contexts):
            every = self._baseline.context_changes(digest, self._question.context)
            changes += context_changes(every, [verdict], looked_up, self._texts)
        return changes

    def mended(self, verdict: Verdict) -> list[Finding]:
        """The recorded findings whose passage is gone, or all of them once the goal passes."""
        mended: list[Finding] = []
        for file, (covered, index) in self._files.items() if not self.is_unchanged else ():
            if not any(part.findings for part in covered.accepted.parts):
                continue
            with suppress(DogError):
                edit, place, records = covered.versions(index)
                if (before := edit.predecessor(place) if records else None) is None:
                    continue
                findings = records[before].findings
                for finding, span in zip(
                    findings, edit.old.locate(before, map(_own, findings)), strict=True
                ):
                    now = edit.forward(span)
                    has_left = now is not None and edit.new.part_at(now[0]) != place
                    if (span and not now) or (verdict.verdict == "pass" and not has_left):
                        mended.append(Finding(finding.note, finding.quote, file.path))
        return mended

    def _ages_in(self, file: File, findings: Sequence[Finding]) -> dict[int, Age]:
        own = [number for number, each in enumerate(findings) if each.file == file.name]
        if not own or file not in self._files:
            return dict.fromkeys(own, "new")
        covered, index = self._files[file]
        edit, place, records = covered.versions(index)
        recorded = [*filter(None, map(edit.forward, _recorded_spans(edit.old, records)))]
        ages: dict[int, Age] = {}
        for number, span in self._texts.spans(
            tuple(edit.new.parts), place, file.name, findings
        ).items():
            is_recorded = any(overlap(span, each) for each in recorded)
            if edit.back(span):
                ages[number] = "known" if is_recorded else "in doubt"
            else:
                # A longer quote of a recorded fault may reach into new text, or be about that.
                ages[number] = "in doubt" if is_recorded else "new"
        return ages

    def _repeats_in(
        self, file: File, findings: Sequence[Finding], again: Verdict | None
    ) -> set[int]:
        """A script finds each occurrence for itself, so each earlier finding excuses one."""
        if not any(each.file == file.name and (each.quote or each.line) for each in findings):
            return set()
        covered, index = self._files[file]
        edit, place, records = covered.versions(index)
        earlier = [(n, [*map(_own, record.findings)]) for n, record in enumerate(records)]
        if again and (before := edit.predecessor(place)) is not None:
            earlier = [
                (before, [replace(f, file=None) for f in findings_of(again) if f.file == file.name])
            ]
        left = [
            (finding, edit.forward(span))
            for part, some in earlier
            for finding, span in zip(some, edit.old.locate(part, some), strict=True)
        ]
        known = set()
        for number, span in self._texts.spans(
            tuple(edit.new.parts), place, file.name, findings
        ).items():
            same = (
                each
                for each in left
                if overlap(each[1], span)
                and _note(each[0]) == _note(replace(findings[number], file=None))
            )
            if match := next(same, None):
                left.remove(match)
                known.add(number)
        return known

    def _before(self, file: File) -> File | None:
        covered, index = self._files[file]
        edit, place, records = covered.versions(index)
        before = edit.predecessor(place) if records else None
        return None if before is None else edit.old.parts[before]

    def _records(self) -> list[AcceptedPart]:
        """Of the accepted parts that the object comes from."""
        found = [part for covered in self._lost for part in covered.accepted.parts]
        for covered, index in self._files.values():
            if covered.accepted.kind == "file":
                found += covered.accepted.parts
                continue
            edit, place, records = covered.versions(index)
            if records and (before := edit.predecessor(place)) is not None:
                found.append(records[before])
        return found


def as_recorded(finding: Finding, question: Question) -> Finding:
    """A recorded finding names its file only if that is not one of the object's."""
    is_own = any(file.name == finding.file for file in question.object.files)
    return replace(finding, file=None if is_own else finding.file, label=None, fix=None)


def _recorded_spans(old: Text, records: Sequence[AcceptedPart]) -> Iterator[Span | None]:
    for part, record in enumerate(records):
        yield from old.locate(part, map(_own, record.findings))


def _own(recorded: Finding) -> Finding:
    """Without a place, if that is in another file."""
    return recorded if _has_passage(recorded) else Finding(recorded.note)


def _has_passage(recorded: Finding) -> bool:
    return bool(recorded.quote or recorded.line) and recorded.file is None


def _gist(finding: Finding) -> str:
    """What a judge's finding without a passage in the object is known by. Its note varies."""
    return squeeze(finding.quote or "")


def _note(finding: Finding) -> tuple[str | None, str, str]:
    """What a script's finding is known by."""
    return finding.file, finding.note, squeeze(finding.quote or "")
