"""One goal's object and context, beside what its baseline accepted of them."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from pytest_dog.capture.snapshot import File
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Finding, Verdict
from pytest_dog.engine.findings.baseline import Baseline, CoveredFile
from pytest_dog.engine.findings.contexts import ContextChanges, FileChange
from pytest_dog.engine.findings.lineage import Descent
from pytest_dog.engine.findings.texts import TextPart, findings_of, is_judged
from pytest_dog.planning.lock_keys import short
from pytest_dog.store.lock import AcceptedPart
from pytest_dog.verifiers.question import Question


def picture_digests(file: File, question: Question) -> dict[str, str]:
    """A judge may view a page's pictures, which the page's own digest does not cover."""
    return {each.name: short(each.blob) for each in file.pictures if is_judged(question)}


class Coverage:
    """It is false if the baseline has none of the goal's files.

    Its methods raise DogError if they need accepted text that cannot be had.
    """

    def __init__(
        self, id: str, question: Question, baseline: Baseline, contexts: ContextChanges
    ) -> None:
        self.question = question
        self._contexts = contexts
        self._texts = baseline.texts
        found = ((file, baseline.covering(id, question, file)) for file in question.object.files)
        self._covered: dict[File, tuple[CoveredFile, int]] = {f: each for f, each in found if each}
        kept = [covered for covered, _ in self._covered.values()]
        names = {covered.entry.object for covered in kept}
        is_folder = question.object.kind == "folder"
        self._lost = baseline.lost_files(id, question, names) if is_folder and kept else []
        #: The covered files that the object has or, if it is a folder, had.
        self.files = [*kept, *self._lost]
        context = short(question.context.digest) if question.context else ""
        self.old_contexts = sorted({each.accepted.context for each in self.files} - {context})
        self.is_object_same = not self._lost and all(map(self._is_same, question.object.files))
        self.is_unchanged = self.is_object_same and not self.old_contexts

    def __bool__(self) -> bool:
        return bool(self._covered)

    def covers(self, file: File) -> bool:
        return file in self._covered

    def descent(self, file: File) -> Descent:
        covered, index = self._covered[file]
        return covered.descent(index)

    def part(self, file: File) -> TextPart:
        return self._texts.part(self.question, file)

    def changed_files(self) -> list[File]:
        return [file for file in self.question.object.files if not self._is_same(file)]

    def has_findings_before(self, time: str) -> bool:
        return any(each.has_findings and each.entry.answer.at < time for each in self.files)

    def descents_with_findings(self) -> Iterator[tuple[File, Descent]]:
        for file, (covered, index) in self._covered.items():
            if covered.has_findings:
                yield file, covered.descent(index)

    @cached_property
    def records(self) -> list[AcceptedPart]:
        """Of the accepted parts that the object comes from."""
        kept = (covered.record(index) for covered, index in self._covered.values())
        return [*filter(None, kept), *(p for each in self._lost for p in each.accepted.parts)]

    def recorded(self) -> list[Finding]:
        return [finding for record in self.records for finding in record.findings]

    def before(self, file: File) -> File | None:
        return self.descent(file).before if self.covers(file) else None

    def changes(self, verdict: Verdict) -> list[FileChange]:
        """What has been done to the object, and to the context as far as `verdict` rests on it."""
        changes = [each for file in self.question.object.files for each in self._changes_to(file)]
        for lost in self._lost:
            changes += (FileChange(lost.entry.object, part, None) for part in lost.old_text.parts)
        looked_up = {name for each in self.files for name in each.accepted.looked_up}
        for digest in self.old_contexts:
            changes += self._contexts.since_accepted(digest, self.question, verdict, looked_up)
        return changes

    def mended(self, verdict: Verdict) -> list[Finding]:
        """The recorded findings whose passage is gone, and all of them once the goal passes."""
        mended: list[Finding] = []
        with suppress(DogError):
            for file, descent in () if self.is_unchanged else self.descents_with_findings():
                gone = _mended(descent, verdict)
                mended += (Finding(each.note, each.quote, file.path) for each in gone)
        return mended

    def _is_same(self, file: File) -> bool:
        if not self.covers(file):
            return False
        covered, index = self._covered[file]
        record = covered.unchanged.get(index)
        return record is not None and record.pictures == picture_digests(file, self.question)

    def _changes_to(self, file: File) -> Iterator[FileChange]:
        old = self.before(file)
        if old is None or old.content != file.content:
            yield FileChange(file.name, old, file)
        if self.covers(file):
            covered, index = self._covered[file]
            record, now = covered.record(index), picture_digests(file, self.question)
            changed = {name for name, _ in record.pictures.items() ^ now.items()} if record else ()
            pictures = {each.name: each for each in file.pictures}
            yield from (FileChange(name, None, pictures.get(name)) for name in sorted(changed))


def _mended(descent: Descent, verdict: Verdict) -> list[Finding]:
    if verdict.verdict == "pass":
        return [*descent.touched, *(trail.finding for trail in descent.kept), *descent.placeless]
    # A passage that was edited and is quoted again has not been mended.
    quotes = {finding.quote for finding in findings_of(verdict)} if descent.touched else set()
    return [finding for finding in descent.touched if finding.quote not in quotes]
