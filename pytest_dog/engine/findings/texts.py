"""Gives the texts that findings are compared in."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from operator import itemgetter
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from pytest_dog.capture.capturer import Capturer, Reader
from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.quotes import squeeze
from pytest_dog.capture.snapshot import CONTEXT_PREFIX, BlobSink, File, Snapshot, place_findings
from pytest_dog.changes.lines import Span
from pytest_dog.changes.passages import Edit, Text
from pytest_dog.config.project import Project
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Evidence, Finding, Verdict
from pytest_dog.graph.model import Agentic, Graph, Paths, written_id
from pytest_dog.planning.tasks import VerifierTask
from pytest_dog.verifiers.question import Question

T = TypeVar("T")
#: Some of a verdict's findings, by their numbers in it.
Numbered = dict[int, Finding]


def findings_of(verdict: Verdict) -> tuple[Finding, ...]:
    """A fail without findings counts as one finding without a quote."""
    if verdict.verdict != "fail":
        return ()
    return verdict.evidence.findings or (Finding(verdict.evidence.summary),)


def by_file(findings: Iterable[Finding]) -> dict[str | None, Numbered]:
    found: dict[str | None, Numbered] = defaultdict(dict)
    for number, finding in enumerate(findings):
        found[finding.file][number] = finding
    return found


def is_in_context(finding: Finding) -> bool:
    return (finding.file or "").startswith(CONTEXT_PREFIX)


def quote_alike(one: Finding, other: Finding) -> bool:
    """Whether one quote holds the other, or neither has one."""
    shorter, longer = sorted((squeeze(each.quote or "") for each in (one, other)), key=len)
    return shorter in longer if shorter else not longer


def in_project(evidence: Evidence, question: Question) -> Evidence:
    """With its findings at the project's paths and lines."""
    # A context may have thousands of files.
    context = question.context if any(map(is_in_context, evidence.findings)) else None
    return place_findings(evidence, question.object, context)


def is_judged(question: Question) -> bool:
    """Whether a model answers it, rather than a script."""
    return isinstance(question.verifier, Agentic)


def reader_of(question: Question) -> Reader:
    return "model" if is_judged(question) else "script"


def kind_of(question: Question) -> str:
    """Whether its files are taken whole, or by section or page."""
    return question.object.kind if question.object.kind in ("section", "page") else "file"


def parts_in(capturer: Capturer, path: str, kind: str, reader: Reader) -> tuple[File, ...]:
    """All of a file's sections or pages if `kind` names those, and else the file itself."""
    whole = Paths(".", (path,), exact=True)
    if "\0" in path or not capturer.capture(whole, "script", frozenset()).files:
        raise DogError(f"There is no file {path!r}.")
    targets = [whole] if kind == "file" else capturer.matches(whole, kind, frozenset())
    return tuple(capturer.capture(each, reader, frozenset()).files[0] for each in targets)


def take(left: Counter[T], wanted: Mapping[int, T]) -> set[int]:
    """The numbers for which one of what they want is left."""
    taken = set()
    for number, key in wanted.items():
        if left[key]:
            left[key] -= 1
            taken.add(number)
    return taken


class TextPart(Struct, frozen=True):
    """A file, section or page, within a text that has it."""

    text: Text
    index: int

    def spans(self, findings: Numbered) -> dict[int, Span]:
        """The passages of those findings that have one here."""
        located = self.text.locate(self.index, findings.values())
        return {number: span for number, span in zip(findings, located, strict=True) if span}

    def unclaimed(self, quote: str, claimed: Iterable[Span]) -> list[Span]:
        """A judge gives no line, so its quote could also mean any of these occurrences."""
        occurrences = self.text.occurrences(quote, self.index)
        taken: set[Span] = set()
        for start, end in set(claimed):
            first = bisect_right(occurrences, start, key=itemgetter(1))
            taken.update(occurrences[first : bisect_left(occurrences, end, key=itemgetter(0))])
        return [span for span in occurrences if span not in taken]


class Texts:
    """One run's captured files as text. Each is read only once."""

    def __init__(
        self,
        project: Project,
        graph: Graph,
        tasks: Mapping[str, VerifierTask],
        capturer: Capturer,
        documents: DocumentCache,
        blobs: BlobSink,
    ) -> None:
        self.blobs = blobs
        self.documents = documents
        self._project = project
        self._graph = graph
        self._tasks = tasks
        self._capturer = capturer
        self._parts: dict[tuple[str, str, Reader], dict[File, TextPart]] = {}
        self._rivals: dict[str, dict[str, Text]] = {}
        self._text = cache(lambda parts: Text(parts, documents))
        #: A page has many goals, which all follow their findings through the same edit.
        self.edit: Callable[[Text, Text], Edit] = cache(Edit)

    def of_file(self, file: File) -> Text:
        return self._text((file,))

    def lines(self, file: File | None) -> list[str]:
        return self.of_file(file).lines_of(0) if file else []

    def joined(self, parts: Iterable[File]) -> Text:
        return self._text(tuple(parts))

    def own_name(self, path: str) -> str:
        return self._project.own_name(path, self._graph.path)

    def is_gone(self, name: str) -> bool:
        paths = self._project.present_paths(name, self._graph.path)
        return not any(map(self._capturer.has_file, paths))

    def by_name(self, context: Snapshot | None) -> dict[str, File]:
        """All of its files, under the names that a lock file has for them."""
        return {self.own_name(file.path): file for file in context.files} if context else {}

    def part(self, question: Question, file: File) -> TextPart:
        """One of the object's files, within the text of all the sections or pages beside it."""
        if kind_of(question) != "file":
            with suppress(DogError, KeyError):  # A test may have captured it somewhere else.
                return self._parts_of(file.path, question)[file]
        return TextPart(self.of_file(file), 0)

    def files_of_goal(self, id: str, question: Question) -> dict[str, Text]:
        """By path, the files of all the goal's copies.

        Those that this run leaves out come first: they may have had a gone file's place for long.
        """
        if (goal := written_id(id)) not in self._rivals:
            asked = {file.path: self.part(each, file).text for each, file in self._asked(goal)}
            left_out = {}
            for path in sorted(set(self._matched_above(id)) - asked.keys()):
                with suppress(DogError):
                    left_out[path] = next(iter(self._parts_of(path, question).values())).text
            self._rivals[goal] = left_out | asked
        return self._rivals[goal]

    @cached_property
    def own_files(self) -> frozenset[Path]:
        return self._capturer.own_files(self._graph)

    @cached_property
    def objects(self) -> set[str]:
        """The part of each goal's anchor that stands for its object and context."""
        return {task.question.anchor.object for task in self._tasks.values() if task.question}

    def _asked(self, goal: str) -> Iterator[tuple[Question, File]]:
        for id, task in self._tasks.items():
            if task.question and written_id(id) == goal:
                yield from ((task.question, file) for file in task.question.object.files)

    def _matched_above(self, id: str) -> Iterator[str]:
        for group in self._graph.goals.values():
            if group.each and id in self._graph.beneath([group.id]):
                with suppress(DogError):
                    for match in self._capturer.matches(group.each, None, self.own_files):
                        yield self._capturer.capture(match, "script", self.own_files).files[0].path

    def _parts_of(self, path: str, question: Question) -> dict[File, TextPart]:
        key = path, kind_of(question), reader_of(question)
        if key not in self._parts:
            text = self.joined(parts_in(self._capturer, *key))
            self._parts[key] = {
                file: TextPart(text, index) for index, file in enumerate(text.parts)
            }
        return self._parts[key]
