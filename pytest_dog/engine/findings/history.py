"""A goal's last verdict: in the previous run, or in a compared revision."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from msgspec.structs import replace

from pytest_dog.capture.capturer import Capturer
from pytest_dog.capture.snapshot import Snapshot
from pytest_dog.changes.passages import Text
from pytest_dog.changes.revision import PastCapturer
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Verdict
from pytest_dog.engine.findings.comparing import Fail, Fails
from pytest_dog.engine.findings.renames import Names, former_name
from pytest_dog.engine.findings.texts import Texts, kind_of
from pytest_dog.engine.reuse import VerdictLookup
from pytest_dog.graph.model import Goal, Graph, Paths, written_id
from pytest_dog.graph.placeholders import for_copy, placeholders_in
from pytest_dog.store.last import LastVerdict, LastVerdicts
from pytest_dog.verifiers.question import Question

#: A goal as it is written, its judgment, and the path of its file unless it has a folder.
_Subject = tuple[str, str, str]


def _subject(id: str, judgment: str, object: Snapshot) -> _Subject:
    """Sections and slides are known by their text, and so not by the ids of their goals."""
    if object.kind == "folder":
        return id, judgment, ""
    return written_id(id), judgment, object.files[0].path


def captured_parts(capturer: Capturer, file: Paths, kind: str, texts: Texts) -> dict[str, Snapshot]:
    """Every section or page of a target's file, as an id names it, or else the target whole."""
    whole, own = replace(file, part=None), texts.own_files
    targets = [whole] if kind == "file" else capturer.matches(whole, kind, own)
    return {str(each.part or ""): capturer.capture(each, "model", own) for each in targets}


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
            found, last = self._failed.get(subject), self._last.get(id)
            # A goal keeps its id if the graph names its file, and that is renamed.
            if not found and subject[2] and (last is None or last.object):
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

    def __init__(
        self, capturer: PastCapturer, definition: Graph, verdicts: VerdictLookup, texts: Texts
    ) -> None:
        self._capturer = capturer
        self._definition = definition
        self._verdicts = verdicts
        self._texts = texts
        self._fails: dict[_Subject, Fails | None] = {}
        self._former_names: dict[tuple[str, str], str | None] = {}

    def fails(self, goal: Goal, question: Question) -> Fails | None:
        """Those on the goal's file or folder. None if no verdict on that is known."""
        subject = _subject(goal.id, question.anchor.judgment, question.object)
        return self._fails_on(goal, question, subject)

    def fails_before_rename(self, goal: Goal, question: Question) -> Fails | None:
        if not (path := self._former_name(question)):
            return None
        target = Paths(".", (path,), exact=True)
        before = replace(goal, target=target, context=self._context_for(goal, target))
        return self._fails_on(
            before, question, (written_id(goal.id), question.anchor.judgment, path)
        )

    def rules_out(self, path: str, question: Question) -> bool:
        """Whether the text of a deleted file shows that the goal's is another."""
        return path in self._capturer.deleted and path != self._former_name(question)

    def _fails_on(self, goal: Goal, question: Question, subject: _Subject) -> Fails | None:
        if subject not in self._fails:
            every = list(self._verdicts_on(goal, question))
            failed = [each for each in every if each.verdict.verdict == "fail"]
            self._fails[subject] = Fails(failed, self._texts) if every else None
        return self._fails[subject]

    def _verdicts_on(self, goal: Goal, question: Question) -> Iterator[Fail]:
        assert goal.target is not None
        with suppress(DogError):
            objects = captured_parts(self._capturer, goal.target, kind_of(question), self._texts)
            context = self._context(goal, question, next(iter(objects.values())))
            for object in objects.values():
                found = self._verdicts.find(question.about(object, context))
                if found and found.verdict:
                    yield Fail(found.verdict, object, context)

    def _context(self, goal: Goal, question: Question, object: Snapshot) -> Snapshot | None:
        if not (goal.context and question.context):
            return None
        context = self._capturer.context(goal.context, "model", self._texts.own_files)
        return replace(context, left_out=question.context.left_out and object.files[0].path)

    def _context_for(self, goal: Goal, target: Paths) -> Paths | None:
        """A context may be named after the file."""
        graph = self._definition
        written = graph.goals.get(goal.copy_of or "")
        if not (goal.context and written and written.context and placeholders_in(written.context)):
            return goal.context
        above = (
            g.each for g in graph.bottom_up() if g.each and written.id in graph.beneath([g.id])
        )
        return for_copy(replace(written.context, base=goal.context.base), next(above), target)

    def _former_name(self, question: Question) -> str | None:
        file, kind = question.object.files[0], kind_of(question)
        if question.object.kind == "folder" or self._capturer.had(file.path):
            return None

        def text_of(name: str) -> Text | None:
            with suppress(DogError):
                parts = captured_parts(
                    self._capturer, Paths(".", (name,), exact=True), kind, self._texts
                )
                return self._texts.joined([each.files[0] for each in parts.values()])
            return None

        if (key := (file.path, kind)) not in self._former_names:
            text, near = self._texts.part(question, file).text, self._deleted.near(file.path)
            self._former_names[key] = former_name(file.path, text, near, text_of)
        return self._former_names[key]

    @cached_property
    def _deleted(self) -> Names:
        return Names(self._capturer.deleted)
