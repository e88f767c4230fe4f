"""Gives the texts that findings are compared in."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from typing import TypeVar

from pytest_dog.capture.capturer import Capturer, Reader
from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.snapshot import CONTEXT_PREFIX, File, Snapshot
from pytest_dog.changes.passages import Edit, Span, Text
from pytest_dog.config.project import Project
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Finding, Verdict
from pytest_dog.graph.model import Agentic, Paths
from pytest_dog.verifiers.question import Question

T = TypeVar("T")

#: As for git, a file that keeps half of another's text is that file renamed.
_LIKENESS_OF_A_RENAME = 0.5
_MOST_RENAMES_TRIED = 50


def findings_of(verdict: Verdict) -> tuple[Finding, ...]:
    """A fail without findings counts as one finding without a quote."""
    if verdict.verdict != "fail":
        return ()
    return verdict.evidence.findings or (Finding(verdict.evidence.summary),)


def is_in_context(finding: Finding) -> bool:
    return (finding.file or "").startswith(CONTEXT_PREFIX)


def reader_of(question: Question) -> Reader:
    return "model" if isinstance(question.verifier, Agentic) else "script"


def parts_in(capturer: Capturer, path: str, kind: str, reader: Reader) -> tuple[File, ...]:
    """All of a file's sections or pages if `kind` names those, and else the file itself."""
    whole = Paths(".", (path,), exact=True)
    targets = capturer.matches(whole, kind, frozenset()) if kind in ("section", "page") else [whole]
    return tuple(capturer.capture(each, reader, frozenset()).files[0] for each in targets)


class Texts:
    """One run's captured files as text. Each is read, and each pair compared, only once."""

    def __init__(
        self, project: Project, graph: str, capturer: Capturer, documents: DocumentCache
    ) -> None:
        self.project = project
        self.capturer = capturer
        self.documents = documents
        self._graph = graph
        self._parts: dict[tuple[str, str, Reader], dict[File, int]] = {}
        self.text: Callable[[tuple[File, ...]], Text] = cache(lambda parts: Text(parts, documents))
        self.edit: Callable[[tuple[File, ...], tuple[File, ...]], Edit] = cache(
            lambda old, new: Edit(self.text(old), self.text(new))
        )

    def own_name(self, path: str) -> str:
        return self.project.own_name(path, self._graph)

    def is_gone(self, name: str) -> bool:
        return not any(path.is_file() for path in self.project.present_paths(name, self._graph))

    def siblings(self, question: Question, file: File) -> tuple[tuple[File, ...], int]:
        """Every part of the file that `file` is a part of, and its place among them."""
        if (kind := question.object.kind) in ("section", "page"):
            key = file.path, kind, reader_of(question)
            with suppress(DogError, KeyError):  # A test may have captured it somewhere else.
                if key not in self._parts:
                    parts = parts_in(self.capturer, *key)
                    self._parts[key] = {part: index for index, part in enumerate(parts)}
                return tuple(self._parts[key]), self._parts[key][file]
        return (file,), 0

    def spans(
        self, parts: tuple[File, ...], index: int, name: str, findings: Sequence[Finding]
    ) -> dict[int, Span]:
        """By their numbers, the passages of those findings that are in the file called `name`."""
        own = {n: each for n, each in enumerate(findings) if each.file == name}
        own = {n: each for n, each in own.items() if each.quote or each.line}
        located = self.text(parts).locate(index, own.values()) if own else ()
        return {number: span for number, span in zip(own, located, strict=True) if span}

    def renamed(
        self, new: tuple[File, ...], candidates: Iterable[tuple[T, tuple[File, ...]]]
    ) -> T | None:
        """The candidate whose text `new` has kept most of, if that is enough."""
        best, found = _LIKENESS_OF_A_RENAME, None
        for _, (candidate, old) in zip(range(_MOST_RENAMES_TRIED), candidates, strict=False):
            if (likeness := self.edit(old, new).likeness) >= best:
                best, found = likeness, candidate
        return found


def files_by_path(snapshot: Snapshot | None, texts: Texts) -> dict[str, File]:
    return {texts.own_name(file.path): file for file in snapshot.given()} if snapshot else {}
