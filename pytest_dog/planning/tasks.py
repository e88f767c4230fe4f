"""Captures a graph's targets, and turns its goals into questions."""

from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.capturer import Capturer, Reader, snapshot_of
from pytest_dog.capture.snapshot import Snapshot
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Ruling
from pytest_dog.graph.model import Agentic, Control, Goal, Graph, Programmatic, copy_id
from pytest_dog.judges.registry import Judges
from pytest_dog.store.blobs import StoreError
from pytest_dog.store.lock import Scope, traced_scope, verdict_scope
from pytest_dog.verifiers.question import Question, pose


class KnownAnswer(Struct, frozen=True):
    """A control, as a question."""

    expected: Ruling
    file: str
    question: Question


class VerifierTask(Struct, frozen=True, gc=False):
    """What a goal's verifier is asked, or why nothing can be."""

    question: Question | None = None
    controls: tuple[KnownAnswer, ...] = ()
    error: str | None = None

    def questions(self) -> Iterator[Question]:
        return filter(None, (self.question, *(control.question for control in self.controls)))

    def scopes(self) -> Iterator[Scope]:
        """All under which its verdicts may be kept."""
        for question in self.questions():
            yield verdict_scope(question.anchor)
            if question.context:
                yield traced_scope(question.object.digest, question.anchor.judgment)


def plan(
    graph: Graph, goals: Iterable[Goal], capturer: Capturer, judges: Judges
) -> dict[str, VerifierTask]:
    """A task for each of `goals` that has a verifier or an error."""
    own = capturer.own_files(graph)
    tasks, negated = {}, cache(graph.negated)
    for goal in goals:
        try:
            if goal.error:
                raise DogError(goal.error)
            if goal.each:
                _check_copies(goal, capturer, own)
            elif goal.verifier:
                tasks[goal.id] = task = _task(goal, capturer, own, judges)
                if _has_nothing_to_read(task) and goal.id in negated():
                    raise DogError(
                        f"The target {goal.target} is missing or holds no file, and 'not' would "
                        "make a pass of that. Mend the path."
                    )
        except StoreError:
            raise
        except DogError as error:
            tasks[goal.id] = VerifierTask(error=str(error))
    return tasks


def _has_nothing_to_read(task: VerifierTask) -> bool:
    """Whether a script would fail for want of a file. `file-non-empty` asks just that."""
    match task.question:
        case Question(object=Snapshot(files=()), verifier=Programmatic() as it) if it.program:
            return (it.program.kind, it.script) != ("built-in", "file-non-empty")
    return False


def _check_copies(group: Goal, capturer: Capturer, own: frozenset[Path]) -> None:
    """A file or part that has come since collection would otherwise go unjudged."""
    assert group.each is not None
    now = {copy_id(group.id, match) for match in capturer.matches(group.each, group.per, own)}
    if now != {*group.children, *group.left_out}:
        raise DogError(
            f"What is in {group.each} changed after the goals were collected. Run again."
        )


def _task(goal: Goal, capturer: Capturer, own: frozenset[Path], judges: Judges) -> VerifierTask:
    verifier = goal.verifier
    assert verifier is not None and goal.target is not None
    reader: Reader = "model" if isinstance(verifier, Agentic) else "script"
    object = capturer.capture(goal.target, reader, own)
    context = capturer.context(goal.context, reader, own) if goal.context else None
    if context and not context.files:
        raise DogError(f"The context {goal.context} is missing or holds no file. Mend the path.")
    # A file that is named as the whole context, such as a style guide, is held to itself.
    if context and context.kind == "folder" and goal.is_copy_for_file and object.files:
        context = replace(context, left_out=object.files[0].path)
    if not isinstance(verifier, Agentic):
        return VerifierTask(pose(verifier, object, context, None))
    judge = judges.get(verifier.judge)
    controls = tuple(
        KnownAnswer(
            control.expected, file, pose(replace(verifier, controls=()), shown, context, judge)
        )
        for control in verifier.controls
        for file, shown in _disguised(control, object, capturer)
    )
    digests = tuple((control.expected, control.question.object.digest) for control in controls)
    return VerifierTask(pose(verifier, object, context, judge, digests), controls)


def _disguised(
    control: Control, target: Snapshot, capturer: Capturer
) -> list[tuple[str, Snapshot]]:
    """A control under the target's name, so that its own gives nothing away."""
    captured = capturer.capture(control.paths, "model", frozenset())
    if captured.kind == target.kind == "folder":
        return [(str(control.paths), captured)]
    kind = "file" if target.kind in ("page", "missing") else target.kind
    return [
        (file.path, snapshot_of(kind, [replace(file, name=target.files[0].name)], "model"))
        for file in captured.files
    ]
