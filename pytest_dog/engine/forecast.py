"""What a run would judge, why, and at about what cost."""

import sys
from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cache
from typing import Literal

from msgspec import Struct

from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.snapshot import Snapshot
from pytest_dog.capture.view import ContextCache, View
from pytest_dog.config.judges import Judge, JudgeSettings
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import Anchor, Usage
from pytest_dog.engine.reuse import changed_parts
from pytest_dog.engine.run import Run
from pytest_dog.engine.steps import dry_run, possible_blames
from pytest_dog.graph.model import Agentic
from pytest_dog.judges.prompt import Brief, expected_brief
from pytest_dog.planning.setup import Setup
from pytest_dog.store.blobs import BlobFolder
from pytest_dog.store.ledger import Ledger
from pytest_dog.verifiers.question import Question

_MOST_RUNS_BACK = 20
_BYTES_A_ROUND, _MOST_ROUNDS = 250_000, 6
#: In tokens. A judge's lookups do not go on growing with a page that is longer than this.
_LONG_PAGE = 5000
_FOR_BLAME = "its findings may be old or mended"
#: What stands in for a judge that has not been named yet, and for a Python function.
_ANY_MODEL = JudgeSettings(context_window=sys.maxsize)
_SHOWN_ALL = JudgeSettings(inline_limit=sys.maxsize, context_window=sys.maxsize, tools=False)


class Step(Struct, frozen=True, rename="camel"):
    """What would become of one goal's verifier."""

    action: Literal["judge", "script", "inherit", "skip", "error"]
    why: str
    by: str | None = None
    #: The most that it can take, with every vote, control and blame judgment.
    judgments: int = 0
    input_tokens: int = 0


class _Spent(Struct):
    """What a goal's record says of its cost."""

    id: str
    verdict: str | None = None
    anchor: Anchor | None = None
    usage: Usage = Usage()


class _Spending:
    """What a graph's goals cost when they were last judged. In most runs they are inherited."""

    def __init__(self, ledger: Ledger, path: str, wanted: set[str]) -> None:
        self._own: dict[str, _Spent] = {}
        self._alike: dict[tuple[str, str], list[Usage]] = defaultdict(list)
        for run in ledger.runs(path, _MOST_RUNS_BACK):
            if wanted <= self._own.keys():
                break
            for goal in ledger.goals(run.run_id, _Spent):
                is_paid = goal.verdict and goal.usage.input_tokens
                if is_paid and goal.anchor and self._own.setdefault(goal.id, goal) is goal:
                    self._alike[goal.anchor.judgment, goal.anchor.judge].append(goal.usage)
        self._mean = cache(self._mean_of)

    def exactly(self, id: str, anchor: Anchor) -> int | None:
        """The input tokens of this very question."""
        own = self._own.get(id)
        return own.usage.input_tokens if own and own.anchor == anchor else None

    def likely(self, id: str, anchor: Anchor) -> Usage | None:
        """For the goal on its last text, or else for the same instruction on other pages."""
        own = self._own.get(id)
        if own and changed_parts(own.anchor, anchor) == ("object",):
            return own.usage
        return self._mean(anchor.judgment, anchor.judge)

    def _mean_of(self, judgment: str, judge: str) -> Usage | None:
        if not (usages := self._alike[judgment, judge]):
            return None
        total = sum(usages, Usage())
        return Usage(total.requests // len(usages), total.input_tokens // len(usages))


class Forecast:
    """For the runs of one session, in which equal questions are asked once."""

    def __init__(self, setup: Setup, ledger: Ledger) -> None:
        #: Whether an estimate has lookups in it that no run has measured.
        self.has_guessed = False
        self._settings = setup.settings
        self._ledger = ledger
        self._documents = DocumentCache(BlobFolder(setup.store), setup.cache)
        self._contexts = ContextCache(self._documents)
        self._asked: dict[Hashable, str] = {}
        self._views: dict[object, View] = {}
        self._sizes: dict[str, int] = {}

    def steps(self, run: Run) -> dict[str, Step]:
        unanswered = dry_run(run)
        judged = {id for id, asked in unanswered.items() if asked[-1].judge}
        spending = _Spending(self._ledger, run.graph.path, judged)
        steps = {}
        for id in run.plan.tasks:
            goal = run.goals[id]
            try:
                if goal.error:
                    raise DogError(goal.error)
                if id in unanswered:
                    steps[id] = self._asking(run, id, unanswered[id], spending)
                elif goal.verdict:
                    steps[id] = Step("inherit", f"{goal.verdict}, from the {goal.source}", goal.by)
                else:
                    steps[id] = Step("skip", "the goals under it already fail it")
            except DogError as error:
                steps[id] = Step("error", str(error))
        return steps

    def _asking(self, run: Run, id: str, asked: list[Question], spending: _Spending) -> Step:
        """Its controls come first, then its own question, then any about its findings."""
        own = run.plan.tasks[id].question
        question = own if own and any(each is own for each in asked) else asked[-1]
        verifier, judge = question.verifier, question.judge
        new = {each.key: each for each in asked if each.key not in self._asked}
        most = (len(new) + possible_blames(id, run.plan, asked)) * _judgments(question)
        if not new:
            return Step("inherit", f"the same question as {self._asked[question.key]}", None, most)
        why = self._why(run, id, question) if question is own else _FOR_BLAME
        if isinstance(verifier, Agentic):
            # What a goal's controls cost is in its record too, and cannot be told apart.
            known = None if verifier.controls else spending
            tokens = sum(self._tokens(id, each, verifier, known) for each in new.values())
            step = Step("judge", why, judge.label if judge else None, most, tokens)
        else:
            step = Step("script", why, verifier.script)
        self._asked |= dict.fromkeys(new, id)
        return step

    def _why(self, run: Run, id: str, question: Question) -> str:
        if self._settings.rejudge:
            return "--dog-rejudge"
        if question.on_every_run:
            return question.on_every_run
        if lookup := run.plan.earlier and run.plan.earlier.changed_lookup(question):
            return f"{one_line(lookup.subject, 200)} changed"
        before = run.plan.last_anchors.get(id)
        if changed := changed_parts(before, question.anchor):
            return f"{' and '.join(changed)} changed"
        return "no verdict yet" if before else "new"

    def _tokens(
        self, id: str, question: Question, verifier: Agentic, spending: _Spending | None
    ) -> int:
        """For all of a question's votes. Few are escalated, so that is left out."""
        estimates = [self._estimate(question, each) for each in _members(question.judge)]
        first = sum(each.tokens for each in estimates)
        if spending and (tokens := spending.exactly(id, question.anchor)):
            return tokens
        if not (looking := [each for each in estimates if each.looks_up]):
            return verifier.votes * first
        if spending and (usage := spending.likely(id, question.anchor)):
            return max(usage.input_tokens, first // len(estimates) * usage.requests)
        self.has_guessed = True
        size = self._size(question.context)
        lookups = sum(_tokens_of_lookups(each.tokens, size) for each in looking)
        return verifier.votes * (first + lookups)

    def _size(self, context: Snapshot | None) -> int:
        if context and context.digest not in self._sizes:
            self._sizes[context.digest] = sum(file.size for file in context.files)
        return self._sizes[context.digest] if context else 0

    def _estimate(self, question: Question, settings: JudgeSettings) -> Brief:
        images = settings.images
        if (key := (question.anchor.object, question.object, images)) not in self._views:
            object, context = question.object, question.context
            view = View(self._documents, object, context, images=images, cache=self._contexts)
            self._views = {key: view}
        return expected_brief(self._views[key], question, settings)


def _tokens_of_lookups(first_request: int, context_bytes: int) -> int:
    """Each round sends all before it again, and a larger context takes more rounds.

    This is fitted to two manuals, whose pages took 3.5 times their first request against 0.3 MB of
    code, and 40 times against 1.5 MB. What the pages named made much less difference.
    """
    rounds = min(context_bytes / _BYTES_A_ROUND, _MOST_ROUNDS)
    return first_request + int(rounds**2 * min(first_request, _LONG_PAGE))


def _judgments(question: Question) -> int:
    """The most that it can take."""
    if not isinstance(verifier := question.verifier, Agentic):
        return 0
    return question.judge.judgments(verifier.votes).total() if question.judge else verifier.votes


def _members(judge: Judge | None) -> Iterator[JudgeSettings]:
    """The settings of each judge that one vote is put to."""
    if judge is None:
        yield _ANY_MODEL
    elif judge.panel:
        for member in judge.panel:
            yield from _members(member)
    else:
        yield _SHOWN_ALL if judge.kind == "python" else judge.settings
