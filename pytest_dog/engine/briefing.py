"""Verdicts from judges that pytest-dog does not talk to: briefs out, answers in."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.view import View
from pytest_dog.core.digests import digest_of
from pytest_dog.core.errors import DogError
from pytest_dog.core.record import Outcome
from pytest_dog.core.verdict import Anchor
from pytest_dog.engine.reuse import is_accepted
from pytest_dog.engine.run import Run
from pytest_dog.engine.steps import dry_run
from pytest_dog.graph.model import Agentic
from pytest_dog.judges.judging import accept
from pytest_dog.judges.prompt import ANSWER_SHAPE, Brief, write_brief
from pytest_dog.judges.tools import ReadTracker
from pytest_dog.planning.setup import Setup
from pytest_dog.store.blobs import BlobFolder
from pytest_dog.store.lock import Entry, entry_for
from pytest_dog.verifiers.answers import InvalidAnswer
from pytest_dog.verifiers.question import Question


class OutsideQuestion(Struct, frozen=True):
    """A goal that one outside judgment can settle."""

    goal: str
    question: Question
    verifier: Agentic

    @property
    def anchor(self) -> str:
        return short_anchor(self.question.anchor)


def short_anchor(about: Anchor | Entry) -> str:
    """Its object and judgment, short enough for a judge to copy."""
    return digest_of(about.object, about.judgment)[-32:]


class Briefing:
    """Writes a graph's briefs, and checks the answers. `run` must not have been started."""

    def __init__(self, run: Run, setup: Setup) -> None:
        self._run = run
        self._settings = setup.settings
        self._unanswered = dry_run(run)
        self._documents = DocumentCache(BlobFolder(setup.store), setup.cache)

    def question(self, id: str) -> OutsideQuestion:
        """The next that a gate would ask for the goal, or else its own.

        Raises DogError if the goal is not for an outside judge, and says why.
        """
        task, verifier = self._run.plan.tasks.get(id), self._run.graph.goals[id].verifier
        if task is not None and task.error:
            raise DogError(f"{id}: {task.error}")
        if task is None or task.question is None or not isinstance(verifier, Agentic):
            raise DogError(f"{id} has no instruction of its own. Name a goal that has one.")
        if verifier.votes > 1 or verifier.controls:
            raise DogError(
                f"{id} asks for votes or controls, which one answer cannot give. Judge it with "
                "DOG_MODEL, or decide it yourself with `dog review`."
            )
        return OutsideQuestion(id, self._unanswered.get(id, [task.question])[0], verifier)

    def at(self, anchor: str) -> list[OutsideQuestion]:
        """The questions that an answer with this anchor settles."""
        return self._by_anchor.get(anchor, [])

    @cached_property
    def _by_anchor(self) -> dict[str, list[OutsideQuestion]]:
        questions = defaultdict(list)
        for id, task in self._run.plan.tasks.items():
            with suppress(DogError):
                asked = self.question(id)
                questions[asked.anchor].append(asked)
                if task.question and task.question is not asked.question:
                    own = replace(asked, question=task.question)
                    questions[own.anchor].append(own)
        return questions

    def lacking(self) -> Iterator[str]:
        """The goals that a gate would ask a judge about, and those that have an error."""
        for id, task in self._run.plan.tasks.items():
            asked = self._unanswered.get(id)
            if task.error or (asked and isinstance(asked[-1].verifier, Agentic)):
                yield id

    def earlier(self, asked: OutsideQuestion) -> Outcome:
        found = self._run.plan.earlier and self._run.plan.earlier.find(asked.question)
        return found or Outcome()

    def moved_fails(self, asked: OutsideQuestion) -> list[Entry]:
        """Under its present id. Once its text has a verdict, they could not be traced to it."""
        assessor = self._run.plan.assessor
        moved = assessor.moved_entries(asked.goal, asked.question) if assessor else []
        return [replace(entry, goal=asked.goal) for entry in moved]

    def judge_instead_of(self, model: str, asked: OutsideQuestion) -> str | None:
        """The goal's judge, unless the gate counts this model's answer in its place."""
        judge = asked.question.judge
        return judge.label if judge and not is_accepted(model, judge, self._settings) else None

    def brief(self, asked: OutsideQuestion) -> Brief:
        return self._brief(asked, self._tracker(asked))

    def entry(self, asked: OutsideQuestion, answer: dict[str, Any], by: str) -> Entry:
        """The lock file's entry for an answer, if it is for these very bytes and quotes them."""
        if "anchor" not in answer:
            raise DogError(f"{asked.goal}: the answer has no 'anchor'. Copy it from the brief.")
        if answer["anchor"] != asked.anchor:
            raise DogError(
                f"{asked.goal}: the answer's anchor is not this goal's. It is for another goal, "
                "or the target or the instruction has changed since. Run `dog brief` again."
            )
        tracker = self._tracker(asked)
        self._brief(asked, tracker)
        answer = {key: value for key, value in answer.items() if key != "anchor"}
        try:
            verdict = accept(answer, tracker, sample=asked.verifier.sample, by=by)
        except InvalidAnswer as problem:
            raise DogError(f"{asked.goal}: the answer was not accepted. {problem}") from None
        verdict = replace(verdict, conversion=asked.question.conversion)
        return entry_for(asked.goal, "model", asked.question.anchor, verdict)

    def _tracker(self, asked: OutsideQuestion) -> ReadTracker:
        question = asked.question
        return ReadTracker(View(self._documents, question.object, question.context, images=True))

    def _brief(self, asked: OutsideQuestion, tracker: ReadTracker) -> Brief:
        shape = f'{{"anchor": "{asked.anchor}", {ANSWER_SHAPE}}}'
        ending = f"Reply with this JSON object and nothing else, with the anchor as it is:\n{shape}"
        return write_brief(tracker, asked.verifier, asked.question.supplement, ending)
