"""Takes each goal through its steps, and has each question that comes up answered once."""

import shlex
import time
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from typing import Any

from msgspec.structs import replace

from pytest_dog.config.settings import Settings
from pytest_dog.core.record import Outcome
from pytest_dog.core.verdict import Anchor, Turn, Usage, Verdict, is_dispute
from pytest_dog.engine.findings.assessor import Steps
from pytest_dog.engine.reuse import audited, choose_audits
from pytest_dog.engine.run import Run
from pytest_dog.engine.scheduler import Job, Scheduler
from pytest_dog.engine.steps import possible_blames, steps_of, try_steps
from pytest_dog.graph.model import Agentic
from pytest_dog.store.ledger import EventKind, Ledger
from pytest_dog.verifiers.question import Question, most_judgments


class _OpenGoal:
    """A goal that waits for the answers to its `questions`."""

    def __init__(self, run: Run, id: str, steps: Steps) -> None:
        self.run = run
        self.id = id
        self.steps = steps
        self.questions: list[Question] = []
        self.answers: dict[Hashable, Outcome] = {}
        self.usage = Usage()


class Resolver:
    """Turns goals into jobs, and the jobs' results into stored verdicts and concluded goals.

    `guard` must catch whatever goes wrong within it, and `halt` this resolver.
    """

    def __init__(
        self,
        settings: Settings,
        scheduler: Scheduler[Any],
        ledger: Ledger | None,
        guard: Callable[[], AbstractContextManager[None]],
    ) -> None:
        #: Why no more jobs are started.
        self.halted: str | None = None
        self.usage = Usage()
        self._settings = settings
        self._scheduler = scheduler
        self._ledger = ledger
        self._guard = guard
        self._outcomes: dict[Hashable, Outcome] = {}
        #: The outcomes of goals that need no verifier.
        self._foregone: dict[tuple[Run, str], Outcome] = {}
        self._audits: dict[Anchor, Verdict] = {}
        self._jobs: dict[Hashable, Job] = {}
        self._waiting: dict[int, list[_OpenGoal]] = {}
        self._started: dict[int, float] = {}

    def expect(self, runs: Sequence[Run]) -> Counter[str]:
        """Choose these runs' audits. Gives the most judgments that the gates ask of each judge."""
        plans = (run.plan for run in runs)
        goals = ((task, p.earlier) for p in plans if p.earlier for task in p.tasks.values())
        self._audits |= choose_audits(goals, self._settings)
        questions: list[Question] = []
        blames = Counter[str]()
        for run in (run for run in runs if run.is_gate and not self._settings.offline):
            for id, task in run.plan.tasks.items():
                outcome, asked = try_steps(id, run.plan, audits=self._audits)
                questions += asked
                for _ in range(possible_blames(id, run.plan, asked)):
                    blames += most_judgments(filter(None, [task.question]))
                if not asked:
                    self._foregone[run, id] = outcome
        return most_judgments(questions) + blames

    def resolve(self, run: Run, id: str) -> None:
        """Have the goal concluded, now or when its jobs are done."""
        if outcome := self._foregone.pop((run, id), None):
            self._conclude(run, id, outcome, Usage())
        else:
            self._advance(_OpenGoal(run, id, steps_of(id, run.plan, self._audits)))

    def note(self, job: Job, kind: EventKind) -> None:
        if kind == "running":
            self._started[job.id] = time.time()
        for goal in self._waiting[job.id]:
            self._note(goal, kind)

    def finish(self, job: Job, outcome: Outcome, transcript: Sequence[Turn] = ()) -> None:
        anchor, key = job.question.anchor, job.question.key
        verdict = outcome.verdict and replace(outcome.verdict, conversion=job.question.conversion)
        self._scheduler.finish(job, outcome.usage, answered=verdict is not None)
        self.note(job, "answered")
        self.usage += outcome.usage
        waiting = self._waiting.pop(job.id)
        del self._jobs[key]
        if verdict and anchor in self._audits:
            verdict = replace(audited(self._audits[anchor], verdict), conversion=verdict.conversion)
        if self._ledger and verdict:
            self._ledger.verdicts.put(anchor, verdict)
        if self._ledger and transcript:
            self._ledger.verdicts.put_transcript(anchor, waiting[0].run.record.run_id, transcript)
        reusable = not (verdict and is_dispute(verdict))
        shared = self._outcomes[key] = Outcome(
            verdict, "judged", outcome.error, reusable, anchor=anchor
        )
        # Of the goals that asked the same, the first is charged for it.
        waiting[0].usage += outcome.usage
        timed = replace(shared, started=self._started.pop(job.id, None), seconds=outcome.seconds)
        for goal in waiting:
            goal.answers[key] = timed if goal is waiting[0] else shared
            self._advance(goal)

    def give_up(self, job: Job, error: str) -> None:
        self.finish(job, Outcome(error=error, usage=Usage(job.requests)))

    def halt(self, reason: str) -> None:
        self.halted = self.halted or reason
        while self._jobs:
            self.give_up(next(iter(self._jobs.values())), reason)

    def _advance(self, goal: _OpenGoal) -> None:
        """Take the goal's steps for as long as their questions have answers."""
        while all(question.key in goal.answers for question in goal.questions):
            step: list[Question] | Outcome | None = None
            with self._guard():
                step = _next_step(goal)
            if not isinstance(step, list):
                self._conclude(goal.run, goal.id, step or Outcome(error=self.halted), goal.usage)
                return
            goal.questions = step
            for question in {question.key: question for question in step}.values():
                self._ask(goal, question)

    def _conclude(self, run: Run, id: str, outcome: Outcome, usage: Usage) -> None:
        """A goal's final verdict is kept, since its next is set against it."""
        plan, verdict = run.plan, outcome.verdict
        question = plan.tasks[id].question
        if self._ledger and question and verdict and outcome.reusable:
            if outcome.amended:
                self._ledger.verdicts.put(question.anchor, verdict)
            if plan.history and verdict.verdict != "inconclusive":
                plan.history.keep(id, question, verdict, outcome.excuses.labels)
        run.conclude(id, replace(outcome, usage=usage))

    def _ask(self, goal: _OpenGoal, question: Question) -> None:
        key, run = question.key, goal.run
        if key in self._outcomes:
            goal.answers[key] = self._outcomes[key]
        elif refusal := self.halted or self._refusal(run, question):
            goal.answers[key] = Outcome(error=refusal)
        else:
            if key not in self._jobs:
                self._jobs[key] = self._scheduler.add(question)
            job = self._jobs[key]
            # What a test asks for may need files or checks that only its own process has.
            self._scheduler.want(job, run.submission.key, anywhere=run.is_gate)
            self._waiting.setdefault(job.id, []).append(goal)
            self._note(goal, "queued" if job.queued else "running")

    def _refusal(self, run: Run, question: Question) -> str | None:
        if not isinstance(question.verifier, Agentic):
            return None
        brief = f"run `dog brief {shlex.quote(run.graph.path) if run.graph.path else 'GRAPH'}`"
        if question.judge is None:
            return (
                "There is no verdict for these bytes, and no judge to give one. Name a model with "
                f"DOG_MODEL, or {brief} and give its output to a judge of your own."
            )
        if self._settings.offline and question.on_every_run:
            return (
                f"--dog-offline asks no judge, and this one must be asked {question.on_every_run}. "
                "Then run once with --dog-record, and commit the lock file."
            )
        if self._settings.offline:
            return (
                "There is no verdict for these bytes, and --dog-offline asks for none. Run once "
                f"with --dog-record instead, or {brief}, and commit the lock file."
            )
        return None

    def _note(self, goal: _OpenGoal, kind: EventKind) -> None:
        if self._ledger and goal.run.is_gate and goal.id not in goal.run.state.states:
            self._ledger.add_event(goal.run.record.run_id, goal.id, kind)


def _next_step(goal: _OpenGoal) -> list[Question] | Outcome:
    answers = [goal.answers[question.key] for question in goal.questions]
    try:
        return goal.steps.send(answers) if answers else next(goal.steps)
    except StopIteration as end:
        outcome: Outcome = end.value
        return outcome
