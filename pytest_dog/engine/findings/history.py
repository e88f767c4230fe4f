"""A goal's last verdict: in the previous run, in a compared revision, or in the lock file."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from pytest_dog.capture.capturer import Capturer
from pytest_dog.capture.snapshot import Snapshot
from pytest_dog.changes.passages import Text
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Verdict
from pytest_dog.engine.findings.comparing import Fail, Fails
from pytest_dog.engine.findings.renames import former_name
from pytest_dog.engine.findings.texts import Texts, kind_of
from pytest_dog.engine.reuse import VerdictLookup
from pytest_dog.graph.model import Goal, written_id
from pytest_dog.store.last import LastVerdict, LastVerdicts
from pytest_dog.store.lock import Entry
from pytest_dog.verifiers.question import Question

#: A goal as it is written, its judgment, and the path of its file unless it has a folder.
_Subject = tuple[str, str, str]


def _subject(id: str, judgment: str, object: Snapshot) -> _Subject:
    """Sections and slides are known by their text, and so not by the ids of their goals."""
    if object.kind == "folder":
        return id, judgment, ""
    return written_id(id), judgment, object.files[0].path


class History:
    """The last verdicts of one graph's goals here, as they were when its run started."""

    def __init__(self, graph: str, table: LastVerdicts, texts: Texts) -> None:
        self._graph = graph
        self._table = table
        self._texts = texts
        self._last = table.of_graph(graph)
        self._fails: dict[_Subject, Fails] = {}

    def last(self, id: str) -> LastVerdict | None:
        return self._last.get(id)

    def fails(self, id: str, question: Question) -> Fails | None:
        """Those on the goal's file or folder. None if neither it nor the goal has been run here."""
        subject = _subject(id, question.anchor.judgment, question.object)
        if subject not in self._fails:
            found = self._failed.get(subject)
            if not found and subject[2] and id not in self._last:
                found = self._of_former_name(subject, question)
            self._fails[subject] = Fails(found or [], self._texts)
        fails = self._fails[subject]
        return fails if fails or id in self._last else None

    def keep(
        self, id: str, question: Question, verdict: Verdict, labels: Sequence[str | None]
    ) -> None:
        last, context = LastVerdict(question.anchor, verdict.at), None
        if verdict.verdict == "fail":
            context = question.context
            last = replace(
                last,
                verdict=verdict,
                object=question.object,
                context=context.digest if context else None,
                labels=tuple(labels),
            )
        if last != self._last.get(id):
            self._table.put(self._graph, id, last, context)

    def keep_only(self, goals: Mapping[str, object]) -> None:
        for id in self._last.keys() - goals.keys():
            self._table.forget(self._graph, id)

    def _of_former_name(self, subject: _Subject, question: Question) -> list[Fail] | None:
        goal, judgment, path = subject
        gone = self._gone[goal, judgment]
        text = self._texts.part(question, question.object.files[0]).text

        def text_of(name: str) -> Text:
            return self._texts.joined([fail.object.files[0] for fail in gone[name]])

        return gone.get(former_name(path, text, gone, text_of) or "")

    @cached_property
    def _failed(self) -> dict[_Subject, list[Fail]]:
        found = defaultdict(list)
        for id, last in self._last.items():
            if last.verdict and last.object and last.object.files:
                context = self._table.context(last.context) if last.context else None
                fail = Fail(last.verdict, last.object, context, last.labels)
                found[_subject(id, last.anchor.judgment, last.object)].append(fail)
        return found

    @cached_property
    def _gone(self) -> dict[tuple[str, str], dict[str, list[Fail]]]:
        """By goal and judgment, the fails on each file that is no longer there."""
        found: dict[tuple[str, str], dict[str, list[Fail]]] = defaultdict(dict)
        for (goal, judgment, path), fails in self._failed.items():
            if path and self._texts.is_gone(self._texts.own_name(path)):
                found[goal, judgment][path] = fails
        return found


class ComparedRevision:
    """The verdicts on the files of the revision that `--dog-changed` compares with."""

    def __init__(self, capturer: Capturer, verdicts: VerdictLookup, texts: Texts) -> None:
        self._capturer = capturer
        self._verdicts = verdicts
        self._texts = texts
        self._fails: dict[_Subject, Fails | None] = {}

    def fails(self, goal: Goal, question: Question) -> Fails | None:
        """Those on the goal's file or folder. None if no verdict on that is known."""
        subject = _subject(goal.id, question.anchor.judgment, question.object)
        if subject not in self._fails:
            every = list(self._verdicts_on(goal, question))
            failed = [each for each in every if each.verdict.verdict == "fail"]
            self._fails[subject] = Fails(failed, self._texts) if every else None
        return self._fails[subject]

    def _verdicts_on(self, goal: Goal, question: Question) -> Iterator[Fail]:
        with suppress(DogError):
            context = self._context(goal, question)
            for object in self._objects(goal, kind_of(question)):
                found = self._verdicts.find(question.about(object, context))
                if found and found.verdict:
                    yield Fail(found.verdict, object, context)

    def _objects(self, goal: Goal, kind: str) -> Iterator[Snapshot]:
        """Its target, or else every section or page of that file."""
        assert goal.target is not None
        whole, own = replace(goal.target, part=None), self._texts.own_files
        targets = [whole] if kind == "file" else self._capturer.matches(whole, kind, own)
        return (self._capturer.capture(each, "model", own) for each in targets)

    def _context(self, goal: Goal, question: Question) -> Snapshot | None:
        if not (goal.context and question.context):
            return None
        context = self._capturer.context(goal.context, "model", self._texts.own_files)
        return replace(context, left_out=question.context.left_out)


class RecordedVerdicts:
    """A lock file's verdicts on text that no goal has any more. That text is not known."""

    def __init__(self, entries: Iterable[Entry], present: Container[str]) -> None:
        """`present` has the digests of the goals' objects."""
        self._present = present
        self._entries = defaultdict(list)
        for entry in entries:
            if entry.kind == "model":
                self._entries[entry.goal, entry.judgment].append(entry)

    def last(self, id: str, question: Question) -> Verdict | None:
        entries = self._entries.get((id, question.anchor.judgment), ())
        # A goal's id may have been another slide's, whose verdict has moved with it.
        others = (entry.answer for entry in entries if entry.object not in self._present)
        return max(others, key=lambda verdict: verdict.at, default=None)
