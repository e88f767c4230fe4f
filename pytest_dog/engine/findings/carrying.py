"""Sets earlier findings against a new verdict, so that a fault is not cleared by being missed."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.quotes import squeeze
from pytest_dog.capture.snapshot import File
from pytest_dog.changes.passages import overlap
from pytest_dog.core.verdict import Finding, Verdict
from pytest_dog.engine.findings.blame import FileChange, context_changes, context_name
from pytest_dog.engine.findings.history import Earlier
from pytest_dog.engine.findings.texts import Texts, files_by_path, findings_of, is_in_context
from pytest_dog.verifiers.question import Question


class Comparison(Struct):
    """Earlier findings, set against those of a goal's present verdict."""

    #: Those that the present verdict lacks, at their present places.
    missing: list[Finding] = []
    #: The numbers of the present findings that were found before too.
    repeated: set[int] = set()
    #: None if the earlier text is not known.
    changes: list[FileChange] | None = []


def compare(
    question: Question, verdict: Verdict, fails: Sequence[Earlier], texts: Texts
) -> Comparison:
    comparison, present = Comparison(), findings_of(verdict)
    if any(each.object is None for each in fails):
        return _compare_quotes(question, present, fails[0].verdict, texts)
    # The fails that this very object comes from, whose findings without a passage are its own.
    forebears: dict[int, Earlier] = {}
    changes: list[FileChange] = []
    for file in question.object.files:
        olds = list(_earlier_parts(question, file, fails))
        parts, index = texts.siblings(question, file)
        edit = texts.edit(tuple(part for part, _ in olds), parts)
        spans = texts.spans(parts, index, file.name, present)
        for number, (part, fail) in enumerate(olds):
            findings = findings_of(fail.verdict)
            for n, old in texts.spans(tuple(edit.old.parts), number, part.name, findings).items():
                if (span := edit.forward(old)) and edit.new.part_at(span[0]) == index:
                    again = {each for each in spans if overlap(spans[each], span)}
                    comparison.repeated |= again
                    if not again:
                        moved = replace(findings[n], file=file.name)
                        comparison.missing.append(edit.new.placed(moved, span))
        before = edit.predecessor(index) if olds else None
        if before is not None:
            forebears[id(olds[before][1])] = olds[before][1]
        if before is None or olds[before][0].content != file.content:
            changes.append(FileChange(file.name, None if before is None else olds[before][0], file))
    for fail in forebears.values():
        comparison.missing += _without_passage(question, present, fail.verdict)
        changes += _other_changes(question, verdict, fail, texts)
    comparison.changes = changes
    return comparison


def _earlier_parts(
    question: Question, file: File, fails: Sequence[Earlier]
) -> Iterator[tuple[File, Earlier]]:
    for fail in fails:
        for part in fail.object.files if fail.object else ():
            if question.object.kind != "folder" or part.name == file.name:
                yield part, fail


def _without_passage(
    question: Question, present: Sequence[Finding], earlier: Verdict
) -> Iterator[Finding]:
    """The findings that quote nothing of the object, unless the new verdict has such of its own."""
    names = {file.name for file in question.object.files}
    only = question.object.name or None
    covered = {each.file or only for each in present if not each.quote or is_in_context(each)}
    for finding in findings_of(earlier):
        if not finding.quote or is_in_context(finding):
            file = finding.file if is_in_context(finding) else only or finding.file
            is_there = is_in_context(finding) or file is None or file in names
            if is_there and file not in covered:
                yield replace(finding, file=file)


def _other_changes(
    question: Question, verdict: Verdict, fail: Earlier, texts: Texts
) -> Iterator[FileChange]:
    """The files that a folder has lost, and the context's changes."""
    if fail.object and question.object.kind == "folder":
        names = {file.name for file in question.object.files}
        yield from (FileChange(f.name, f, None) for f in fail.object.files if f.name not in names)
    if fail.context and question.context and fail.context.digest != question.context.digest:
        before = replace(fail.context, left_out=question.context.left_out)
        old, new = files_by_path(before, texts), files_by_path(question.context, texts)
        changes = (
            FileChange(context_name(new.get(path) or old[path]), old.get(path), new.get(path))
            for path in sorted(old.keys() | new.keys())
            if path not in old or path not in new or old[path].content != new[path].content
        )
        yield from context_changes(changes, [verdict, fail.verdict], (), texts)


def _compare_quotes(
    question: Question, present: Sequence[Finding], earlier: Verdict, texts: Texts
) -> Comparison:
    """Without the earlier text, a passage counts as untouched while its quote is still there."""
    missing = list(_without_passage(question, present, earlier))
    for file in question.object.files:
        text, findings = texts.text((file,)), findings_of(earlier)
        spans = texts.spans((file,), 0, file.name, present).values()
        for number, span in texts.spans((file,), 0, file.name, findings).items():
            if squeeze(findings[number].quote or "") and not any(overlap(s, span) for s in spans):
                missing.append(text.placed(findings[number], span))
    return Comparison(missing, set(), None)
