"""Sets earlier findings against a new verdict, to tell which of them it repeats or lacks."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.quotes import splits_a_word
from pytest_dog.capture.snapshot import CONTEXT_PREFIX, File, Snapshot
from pytest_dog.changes.lines import Span
from pytest_dog.changes.passages import Text, overlap
from pytest_dog.core.verdict import KNOWN, WAIVED, Finding, Verdict
from pytest_dog.engine.findings.contexts import FileChange
from pytest_dog.engine.findings.lineage import Descent, Lineage, Trail
from pytest_dog.engine.findings.renames import counterpart, former_name
from pytest_dog.engine.findings.texts import (
    TextPart,
    Texts,
    by_file,
    findings_of,
    is_in_context,
    quote_alike,
)
from pytest_dog.verifiers.question import Question


class Fail(Struct, frozen=True):
    """A verdict on an earlier version of a goal's object."""

    verdict: Verdict
    object: Snapshot
    context: Snapshot | None
    #: What its run made of each finding. It is empty if that run was elsewhere.
    labels: tuple[str | None, ...] = ()

    @property
    def findings(self) -> list[Finding]:
        """Those that were known say so, and need not be put to a blame judgment again."""
        known = {number for number, label in enumerate(self.labels) if label == KNOWN}
        findings = enumerate(findings_of(self.verdict))
        return [replace(each, label=KNOWN) if n in known else each for n, each in findings]

    @property
    def blocking(self) -> set[int]:
        return {number for number, label in enumerate(self.labels) if label not in (KNOWN, WAIVED)}


def count_quoted(findings: Iterable[Finding], text: Text) -> int:
    """How many of them quote whole words of this text of the object."""
    quotes = (each.quote for each in findings if each.quote and not is_in_context(each))
    found = map(text.occurrences, quotes)
    return sum(any(not splits_a_word(text.text, span) for span in spans) for spans in found)


def _moved(findings: Iterable[Finding], names: Mapping[str | None, str | None]) -> list[Finding]:
    return [replace(each, file=names.get(each.file) or each.file) for each in findings]


class Comparison:
    """Collects what earlier findings come to beside those of a goal's present verdict."""

    def __init__(
        self, question: Question, verdict: Verdict, texts: Texts, *, has_baseline: bool = False
    ) -> None:
        self.question = question
        self._has_baseline = has_baseline
        self._present = findings_of(verdict)
        self._by_file = by_file(self._present)
        self._texts = texts
        #: The earlier findings that the present verdict lacks, at their present places.
        self.missing: list[Finding] = []
        #: The numbers of the present findings that were found before too, and mean nothing newer.
        self.repeated: set[int] = set()

    def add_trails(self, file: File, descent: Descent, trails: Iterable[Trail]) -> None:
        """Earlier findings whose passages have been followed into this file of the object."""
        if kept := [(each.finding, each.span) for each in trails if each.span]:
            self._add_passages(file, descent.part, kept)
            own = self._by_file[file.name]
            spans = descent.part.spans(own)
            self.repeated -= {
                number
                for number in self.repeated & spans.keys()
                if not descent.is_old(spans[number])
                or descent.new_occurrence(own[number].quote, spans.values())
            }

    def _add_passages(
        self, file: File, part: TextPart, kept: Iterable[tuple[Finding, Span]]
    ) -> None:
        spans = part.spans(self._by_file[file.name])
        for finding, passage in kept:
            if again := {number for number, span in spans.items() if overlap(span, passage)}:
                self.repeated |= again
            else:
                self.missing.append(part.text.placed(replace(finding, file=file.name), passage))

    def add_placeless(self, earlier: Sequence[Finding], blocking: Iterable[int] = ()) -> None:
        """Of one verdict's findings, those that quote nothing of the object."""
        self.missing += filter(self._is_missing_from_context, filter(is_in_context, earlier))
        blocked = set(blocking if self._has_baseline else ())
        for name, own in by_file(map(self._renamed, earlier)).items():
            unquoted = {n: each for n, each in own.items() if not each.quote}
            if unquoted and self._has_file(name):
                self.missing += self._not_restated(name, unquoted, blocked)

    def add_by_quotes(self, earlier: Verdict) -> None:
        """Without the earlier text, a passage counts as untouched while its quote is there."""
        findings = list(map(self._renamed, findings_of(earlier)))
        findings = _moved(findings, self._new_names(findings))
        self.add_placeless(findings)
        grouped = by_file(findings)
        for file in self.question.object.files:
            if own := grouped.get(file.name):
                part = TextPart(self._texts.of_file(file), 0)
                self._add_passages(file, part, ((own[n], s) for n, s in part.spans(own).items()))

    def _new_names(self, earlier: Sequence[Finding]) -> dict[str | None, str | None]:
        """Of the files that a folder has lost. One that had findings of its own is no new file."""
        grouped = by_file(each for each in earlier if not is_in_context(each))
        files = {file.name: self._texts.of_file(file) for file in self.question.object.files}
        others = [name for name in files if name not in grouped]

        def new_name(old: str) -> str | None:
            return counterpart(old, others, lambda n: count_quoted(grouped[old].values(), files[n]))

        return {name: new_name(name) for name in grouped if name and name not in files}

    def _not_restated(
        self, name: str | None, earlier: dict[int, Finding], blocked: set[int]
    ) -> list[Finding]:
        """Notes vary, so a present finding without a quote is taken to restate an earlier one.

        Under a baseline it may restate a known one, so one that blocked stays in any case.
        """
        present = self._by_file[name] | self._by_file[None if self.question.object.name else name]
        notes = [each.note for each in present.values() if not each.quote]
        if not notes:
            return list(earlier.values())
        open = [each for n, each in earlier.items() if n in blocked and each.note not in notes]
        return open[: max(1, len(earlier) - len(notes))]

    def _is_missing_from_context(self, finding: Finding) -> bool:
        if any(quote_alike(finding, each) for each in self._by_file[finding.file].values()):
            return False
        context = self.question.context
        files = context.given() if context else ()
        file = next((f for f in files if CONTEXT_PREFIX + f.name == finding.file), None)
        return bool(file and finding.quote and self._texts.of_file(file).occurrences(finding.quote))

    def _renamed(self, finding: Finding) -> Finding:
        name = self.question.object.name
        return replace(finding, file=name) if name and not is_in_context(finding) else finding

    def _has_file(self, name: str | None) -> bool:
        return name is None or any(file.name == name for file in self.question.object.files)


class Fails:
    """The last fails on one folder, or on one file or its parts. It is false if there are none."""

    def __init__(self, fails: Sequence[Fail], texts: Texts) -> None:
        self._fails = sorted(fails, key=_place)
        self._texts = texts
        self._findings = [by_file(fail.findings) for fail in self._fails]
        self._lineages: dict[str, Lineage] = {}
        folders = (fail.object for fail in self._fails if fail.object.kind == "folder")
        self._folder = {file.name: file for folder in folders for file in folder.files}
        self._by_content = {file.content: file for file in self._folder.values()}
        self._renames: dict[str, File] | None = None

    def __bool__(self) -> bool:
        return bool(self._fails)

    def add_to(self, comparison: Comparison, applies: Callable[[Verdict], bool]) -> None:
        question = comparison.question
        for file in question.object.files:
            descent = self._descent(question, file)
            kept = (each for each in descent.kept if applies(self._fails[each.origin].verdict))
            comparison.add_trails(file, descent, kept)
        if (fail := self.forebear(question)) and applies(fail.verdict):
            renamed = self._renamed(question).items()
            findings = _moved(fail.findings, {old.name: name for name, old in renamed})
            comparison.add_placeless(findings, fail.blocking)

    def forebear(self, question: Question) -> Fail | None:
        """The fail on what this very object comes from."""
        if question.object.kind == "folder":
            return self._fails[0]
        ancestor = self._descent(question, question.object.files[0]).ancestor
        return self._fails[ancestor.part] if ancestor and ancestor.is_heir else None

    def changes(self, question: Question) -> Iterator[FileChange]:
        """Those to the object, and to the pictures that it links to."""
        lost = self._folder.keys() - {file.name for file in question.object.files}
        for file in question.object.files:
            old = self._descent(question, file).before
            if old is None or old.content != file.content:
                yield FileChange(file.name, old, file)
                lost.discard(old.name if old else "")
            if old:
                yield from _changed_pictures(old, file)
        yield from (FileChange(name, self._folder[name], None) for name in sorted(lost))

    def _descent(self, question: Question, file: File) -> Descent:
        part = self._texts.part(question, file)
        if file.path not in self._lineages:
            old = self._earlier_parts(question, file)
            findings = {n: self._findings_in(n, each) for n, each in enumerate(old)}
            edit = self._texts.edit(self._texts.joined(old), part.text)
            self._lineages[file.path] = Lineage(edit, findings)
        return Descent(self._lineages[file.path], part.index)

    def _earlier_parts(self, question: Question, file: File) -> list[File]:
        """One for each fail."""
        if question.object.kind != "folder":
            return [fail.object.files[0] for fail in self._fails]
        old = self._folder.get(file.name) or self._renamed(question).get(file.name)
        old = old or self._by_content.get(file.content)
        return [old] if old else []

    def _renamed(self, question: Question) -> dict[str, File]:
        """By their new names, the files that a folder has lost. Each goes to one file only."""
        if self._renames is None:
            self._renames, files, text_of = {}, question.object.files, self._texts.of_file
            names = {file.name for file in files}
            gone = {name: file for name, file in self._folder.items() if name not in names}
            new = [file for file in files if gone and file.name not in self._folder]
            for file in sorted(new, key=lambda each: each.content not in self._by_content):
                if name := former_name(file.name, text_of(file), gone, lambda n: text_of(gone[n])):
                    self._renames[file.name] = gone.pop(name)
        return self._renames

    def _findings_in(self, number: int, part: File) -> list[Finding]:
        return [replace(each, file=None) for each in self._findings[number][part.name].values()]


def _changed_pictures(old: File, new: File) -> Iterator[FileChange]:
    before, after = ({each.name: each for each in file.pictures} for file in (old, new))
    for name in before | after:
        was, now = before.get(name), after.get(name)
        if not (was and now and was.blob == now.blob):
            yield FileChange(name, was, now)


def _place(fail: Fail) -> tuple[int, int]:
    file = fail.object.files[0]
    return file.page or 0, file.first_line
