"""Verdicts from judges that pytest-dog does not talk to: briefs out, answers in."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from msgspec import Struct

from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.view import View
from pytest_dog.core.digests import digest_of
from pytest_dog.core.errors import DogError
from pytest_dog.engine.run import Run
from pytest_dog.graph.model import Agentic
from pytest_dog.judges.judging import accept
from pytest_dog.judges.prompt import ANSWER_SHAPE, Brief, write_brief
from pytest_dog.judges.tools import ReadTracker
from pytest_dog.planning.setup import Setup
from pytest_dog.store.blobs import BlobFolder
from pytest_dog.store.lock import Entry, entry_for
from pytest_dog.verifiers.answers import InvalidAnswer
from pytest_dog.verifiers.question import Question


class Matter(Struct, frozen=True):
    """A goal that one outside judgment can settle."""

    goal: str
    question: Question
    verifier: Agentic

    @property
    def anchor(self) -> str:
        """Its object and judgment, short enough for a judge to copy."""
        return digest_of(self.question.anchor.object, self.question.anchor.judgment)[-32:]


class Briefing:
    def __init__(self, run: Run, setup: Setup) -> None:
        self._run = run
        self._library = DocumentCache(BlobFolder(setup.store), setup.cache)

    def matter(self, id: str) -> Matter:
        """Raises DogError if the goal is not for an outside judge, and says why."""
        task, verifier = self._run.tasks.get(id), self._run.graph.goals[id].verifier
        if task is not None and task.error:
            raise DogError(f"{id}: {task.error}")
        if task is None or task.question is None or not isinstance(verifier, Agentic):
            raise DogError(f"{id} has no instruction of its own. Name a goal that has one.")
        if verifier.votes > 1 or verifier.controls:
            raise DogError(
                f"{id} asks for votes or controls, which one answer cannot give. Judge it with "
                "DOG_MODEL, or decide it yourself with `dog review`."
            )
        return Matter(id, task.question, verifier)

    def at(self, anchor: str) -> list[Matter]:
        """The goals that an answer with this anchor settles."""
        return self._by_anchor.get(anchor, [])

    @cached_property
    def _by_anchor(self) -> dict[str, list[Matter]]:
        matters = defaultdict(list)
        for id in self._run.tasks:
            with suppress(DogError):
                matter = self.matter(id)
                matters[matter.anchor].append(matter)
        return matters

    def lacking(self) -> Iterator[str]:
        """The goals that have no verdict, and that no script will give one."""
        for id, task in self._run.tasks.items():
            question = task.question
            if question is None or (
                isinstance(question.verifier, Agentic)
                and question.anchor not in self._run.precedents
            ):
                yield id

    def brief(self, matter: Matter) -> Brief:
        return self._brief(matter, self._reading(matter))

    def entry(self, matter: Matter, answer: dict[str, Any], by: str) -> Entry:
        """The lock file's entry for an answer, if it is for these very bytes and quotes them."""
        if "anchor" not in answer:
            raise DogError(f"{matter.goal}: the answer has no 'anchor'. Copy it from the brief.")
        if answer["anchor"] != matter.anchor:
            raise DogError(
                f"{matter.goal}: the answer's anchor is not this goal's. It is for another goal, "
                "or the target or the instruction has changed since. Run `dog brief` again."
            )
        reading = self._reading(matter)
        self._brief(matter, reading)
        answer = {key: value for key, value in answer.items() if key != "anchor"}
        try:
            verdict = accept(answer, reading, sample=matter.verifier.sample, by=by)
        except InvalidAnswer as problem:
            raise DogError(f"{matter.goal}: the answer was not accepted. {problem}") from None
        return entry_for(matter.goal, "model", matter.question.anchor, verdict)

    def _reading(self, matter: Matter) -> ReadTracker:
        question = matter.question
        return ReadTracker(View(self._library, question.object, question.context, images=True))

    def _brief(self, matter: Matter, reading: ReadTracker) -> Brief:
        shape = f'{{"anchor": "{matter.anchor}", {ANSWER_SHAPE}}}'
        ending = f"Reply with this JSON object and nothing else, with the anchor as it is:\n{shape}"
        return write_brief(
            reading, matter.verifier.instruction, sample=False, limit=None, ending=ending
        )
