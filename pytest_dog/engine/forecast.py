"""What a run would judge, why, and at about what cost."""

from typing import Literal

from msgspec import Struct

from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.view import View
from pytest_dog.core.errors import DogError
from pytest_dog.core.verdict import Anchor
from pytest_dog.engine.reuse import changed_parts
from pytest_dog.engine.run import Run
from pytest_dog.engine.steps import dry_run
from pytest_dog.graph.model import Agentic
from pytest_dog.judges.prompt import CALL_A_TOOL, write_brief
from pytest_dog.judges.tools import ReadTracker
from pytest_dog.planning.setup import Setup
from pytest_dog.store.blobs import BlobFolder
from pytest_dog.verifiers.question import Question

# Tokenizers differ, so these are only typical.
_BYTES_A_TOKEN = 4
_TOKENS_A_PICTURE = 1000
_TOKENS_FOR_TOOLS = 400


class Step(Struct, frozen=True, rename="camel"):
    """What would become of one goal's verifier."""

    action: Literal["judge", "script", "inherit", "skip", "error"]
    why: str
    by: str | None = None
    #: The most that it can take, with every vote and control.
    judgments: int = 0
    input_tokens: int = 0


class Forecast:
    """For the runs of one session, in which equal questions are asked once."""

    def __init__(self, setup: Setup) -> None:
        self._settings = setup.settings
        self._documents = DocumentCache(BlobFolder(setup.store), setup.cache)
        self._asked: dict[Anchor, str] = {}
        self._object_tokens: dict[tuple[str, bool], int] = {}

    def steps(self, run: Run) -> dict[str, Step]:
        unanswered = dry_run(run)
        steps = {}
        for id in run.plan.tasks:
            goal = run.goals[id]
            try:
                if goal.error:
                    raise DogError(goal.error)
                if id in unanswered:
                    steps[id] = self._asking(run, id, unanswered[id])
                elif goal.verdict:
                    steps[id] = Step("inherit", f"{goal.verdict}, from the {goal.source}", goal.by)
                else:
                    steps[id] = Step("skip", "the goals under it already fail it")
            except DogError as error:
                steps[id] = Step("error", str(error))
        return steps

    def _asking(self, run: Run, id: str, asked: list[Question]) -> Step:
        """The last of the questions is the goal's own, and any others are its controls."""
        question = asked[-1]
        if first := self._asked.get(question.anchor):
            return Step("inherit", f"the same question as {first}")
        why = self._why(run.plan.last_anchors.get(id), question.anchor)
        new = {each.anchor: each for each in asked if each.anchor not in self._asked}
        if isinstance(verifier := question.verifier, Agentic):
            judge = question.judge
            each = judge.judgments(verifier.votes).total() if judge else verifier.votes
            tokens = sum(map(self._tokens, new.values())) * each
            step = Step("judge", why, judge.label if judge else None, each * len(new), tokens)
        else:
            step = Step("script", why, verifier.script)
        self._asked |= dict.fromkeys(new, id)
        return step

    def _why(self, before: Anchor | None, now: Anchor) -> str:
        if self._settings.rejudge:
            return "--dog-rejudge"
        if changed := changed_parts(before, now):
            return f"{' and '.join(changed)} changed"
        return "no verdict yet" if before else "new"

    def _tokens(self, question: Question) -> int:
        assert isinstance(question.verifier, Agentic)
        images = question.judge is None or question.judge.settings.images
        if (key := (question.anchor.object, images)) not in self._object_tokens:
            view = View(self._documents, question.object, question.context, images=images)
            brief = write_brief(ReadTracker(view), "", sample=False, limit=None, ending=CALL_A_TOOL)
            pictures = len(brief.pictures) * _TOKENS_A_PICTURE
            self._object_tokens[key] = _in_tokens(str(brief)) + pictures + _TOKENS_FOR_TOOLS
        return self._object_tokens[key] + _in_tokens(question.verifier.instruction)


def _in_tokens(text: str) -> int:
    return len(text.encode()) // _BYTES_A_TOKEN
