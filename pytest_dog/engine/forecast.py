"""What a run would judge, why, and at about what cost."""

import sys
from collections.abc import Hashable, Iterator
from typing import Literal

from msgspec import Struct

from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.view import ContextCache, View
from pytest_dog.config.judges import Judge, JudgeSettings
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import Anchor, Usage
from pytest_dog.engine.reuse import changed_parts
from pytest_dog.engine.run import Run
from pytest_dog.engine.steps import dry_run
from pytest_dog.graph.model import Agentic
from pytest_dog.judges.prompt import Estimate, estimate_tokens
from pytest_dog.planning.setup import Setup
from pytest_dog.store.blobs import BlobFolder
from pytest_dog.store.ledger import Ledger
from pytest_dog.verifiers.question import Question

_MOST_RUNS_BACK = 20
#: What stands in for a judge that has not been named yet, and for a Python function.
_ANY_MODEL = JudgeSettings(context_window=sys.maxsize)
_SHOWN_ALL = JudgeSettings(inline_limit=sys.maxsize, context_window=sys.maxsize, tools=False)


class Step(Struct, frozen=True, rename="camel"):
    """What would become of one goal's verifier."""

    action: Literal["judge", "script", "inherit", "skip", "error"]
    why: str
    by: str | None = None
    #: The most that it can take, with every vote and control.
    judgments: int = 0
    input_tokens: int = 0


class _Spent(Struct):
    """What a goal's record says of its cost."""

    id: str
    verdict: str | None = None
    anchor: Anchor | None = None
    usage: Usage = Usage()


class Forecast:
    """For the runs of one session, in which equal questions are asked once."""

    def __init__(self, setup: Setup, ledger: Ledger) -> None:
        self._settings = setup.settings
        self._ledger = ledger
        self._documents = DocumentCache(BlobFolder(setup.store), setup.cache)
        self._contexts = ContextCache(self._documents)
        self._asked: dict[Hashable, str] = {}
        self._views: dict[object, View] = {}

    def steps(self, run: Run) -> dict[str, Step]:
        unanswered = dry_run(run)
        judged = {id for id, asked in unanswered.items() if asked[-1].judge}
        spent = self._last_spent(run.graph.path, judged)
        steps = {}
        for id in run.plan.tasks:
            goal = run.goals[id]
            try:
                if goal.error:
                    raise DogError(goal.error)
                if id in unanswered:
                    steps[id] = self._asking(run, id, unanswered[id], spent.get(id))
                elif goal.verdict:
                    steps[id] = Step("inherit", f"{goal.verdict}, from the {goal.source}", goal.by)
                else:
                    steps[id] = Step("skip", "the goals under it already fail it")
            except DogError as error:
                steps[id] = Step("error", str(error))
        return steps

    def _last_spent(self, path: str, ids: set[str]) -> dict[str, _Spent]:
        """What each goal cost when it was last judged. In most runs it is inherited."""
        spent: dict[str, _Spent] = {}
        for run in self._ledger.runs(path, _MOST_RUNS_BACK):
            if len(spent) == len(ids):
                break
            for goal in self._ledger.goals(run.run_id, _Spent):
                if goal.id in ids and goal.verdict and goal.usage.input_tokens:
                    spent.setdefault(goal.id, goal)
        return spent

    def _asking(self, run: Run, id: str, asked: list[Question], spent: _Spent | None) -> Step:
        """Its controls come first, then its own question, then any about its findings."""
        own = run.plan.tasks[id].question
        question = own if own and any(each is own for each in asked) else asked[-1]
        new = {each.key: each for each in asked if each.key not in self._asked}
        if not new:
            return Step("inherit", f"the same question as {self._asked[question.key]}")
        why = (
            self._why(run, id, question) if question is own else "its findings may be old or mended"
        )
        if isinstance(verifier := question.verifier, Agentic):
            judge = question.judge
            each = judge.judgments(verifier.votes).total() if judge else verifier.votes
            # What a goal's controls cost is in its record too, and cannot be told apart.
            spent = None if verifier.controls else spent
            tokens = sum(self._tokens(one, spent) for one in new.values())
            step = Step("judge", why, judge.label if judge else None, each * len(new), tokens)
        else:
            step = Step("script", why, verifier.script)
        self._asked |= dict.fromkeys(new, id)
        return step

    def _why(self, run: Run, id: str, question: Question) -> str:
        if self._settings.rejudge:
            return "--dog-rejudge"
        if lookup := run.plan.earlier and run.plan.earlier.changed_lookup(question):
            return f"{one_line(lookup.subject, 200)} changed"
        before = run.plan.last_anchors.get(id)
        if changed := changed_parts(before, question.anchor):
            return f"{' and '.join(changed)} changed"
        return "no verdict yet" if before else "new"

    def _tokens(self, question: Question, spent: _Spent | None) -> int:
        """For all of a question's votes. Few are escalated, so that is left out."""
        assert isinstance(question.verifier, Agentic)
        estimates = [self._estimate(question, each) for each in _members(question.judge)]
        least = question.verifier.votes * sum(each.first_request for each in estimates)
        likely = question.verifier.votes * sum(each.total for each in estimates)
        changed = changed_parts(spent.anchor, question.anchor) if spent else None
        if spent and not changed:
            return spent.usage.input_tokens
        # How much a judge looks up is hard to guess, and changes little with an edit.
        if spent and changed == ("object",) and likely > least:
            first = least // (question.verifier.votes * len(estimates))
            return max(spent.usage.input_tokens, first * spent.usage.requests)
        return likely

    def _estimate(self, question: Question, settings: JudgeSettings) -> Estimate:
        verifier, images = question.verifier, settings.images
        assert isinstance(verifier, Agentic)
        if (key := (question.anchor.object, question.object, images)) not in self._views:
            object, context = question.object, question.context
            view = View(self._documents, object, context, images=images, cache=self._contexts)
            self._views = {key: view}
        return estimate_tokens(
            self._views[key],
            verifier.instruction,
            sample=verifier.sample,
            settings=settings,
            supplement=question.supplement,
        )


def _members(judge: Judge | None) -> Iterator[JudgeSettings]:
    """The settings of each judge that one vote is put to."""
    if judge is None:
        yield _ANY_MODEL
    elif judge.panel:
        for member in judge.panel:
            yield from _members(member)
    else:
        yield _SHOWN_ALL if judge.kind == "python" else judge.settings
