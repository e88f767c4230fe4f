"""Gets each question answered once: from a precedent, or by a job."""

import math
import shlex
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from msgspec.structs import replace

from pytest_dog.config.settings import Settings
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import Anchor, Evidence, Usage, Verdict, is_dispute, now
from pytest_dog.engine.jobs import Job
from pytest_dog.engine.messages import Done
from pytest_dog.engine.outcome import Outcome
from pytest_dog.engine.reuse import audited
from pytest_dog.engine.run import Run
from pytest_dog.engine.scheduler import Scheduler
from pytest_dog.graph.model import Agentic
from pytest_dog.planning.tasks import KnownAnswer, Task
from pytest_dog.store.ledger import EventKind, Ledger
from pytest_dog.verifiers.question import Question

_Waiter = tuple[Run, str, Callable[[Outcome], None]]


class Resolver:
    def __init__(self, settings: Settings, dispatcher: Scheduler[Any]) -> None:
        self.ledger: Ledger | None = None
        #: Why no more jobs are started.
        self.halted: str | None = None
        self.usage = Usage()
        #: Whether there are verdicts that the ledger has yet to commit.
        self.has_news = False
        self._settings = settings
        self._dispatcher = dispatcher
        self._outcomes: dict[Anchor, Outcome] = {}
        self._audits: dict[Anchor, Verdict] = {}
        self._jobs: dict[Anchor, Job] = {}
        self._waiters: dict[int, list[_Waiter]] = {}
        self._started: dict[int, float] = {}

    def choose_audits(self, runs: Iterable[Run]) -> None:
        if not self._settings.audit or self._settings.offline:
            return
        from random import SystemRandom

        inherited = {
            question.anchor: found.verdict
            for run in runs
            for task in run.tasks.values()
            if (question := task.question) and question.judge
            if (found := run.precedents.get(question.anchor)) and found.verdict
            if found.reusable and found.source != "review"
        }
        number = math.ceil(round(self._settings.audit * len(inherited), 6))
        self._audits.update(SystemRandom().sample(list(inherited.items()), number))

    def open_questions(self, run: Run) -> Iterator[Question]:
        """What a run will put to verifiers, unless its goals settle without."""
        for task in run.tasks.values():
            if task.question and not self._precedent(run, task.question):
                controls = (control.question for control in self._controls(task))
                yield from (each for each in controls if not self._precedent(run, each))
                yield task.question

    def ask(self, run: Run, id: str) -> None:
        """Have the goal concluded, now or when its job is done."""
        task = run.tasks.get(id, Task(error=self.halted))
        if task.question is None:
            run.conclude(id, Outcome(error=task.error))
        elif doubt := self._later_doubt(run, task.question, task.controls):
            run.conclude(id, doubt)
        elif self._controls(task) and not self._precedent(run, task.question):
            self._ask_with_controls(run, id, task.question, task.controls)
        else:
            self._obtain(run, id, task.question, lambda outcome: run.conclude(id, outcome))

    def note(self, job: Job, kind: EventKind) -> None:
        if kind == "running":
            self._started[job.id] = time.time()
        for run, id, _ in self._waiters[job.id]:
            self._note(run, id, kind)

    def finish(self, job: Job, done: Done) -> None:
        anchor, verdict = job.question.anchor, done.verdict
        self._dispatcher.finish(job, done.usage, answered=verdict is not None)
        self.note(job, "answered")
        self.usage += done.usage
        waiters = self._waiters.pop(job.id)
        del self._jobs[anchor]
        if verdict and anchor in self._audits:
            verdict = audited(self._audits[anchor], verdict)
        if self.ledger and verdict:
            self.ledger.verdicts.put(anchor, verdict)
            self.has_news = True
        if self.ledger and done.transcript:
            self.ledger.verdicts.put_transcript(
                anchor, waiters[0][0].record.run_id, done.transcript
            )
        shared = self._outcomes[anchor] = Outcome(
            verdict, "judged", done.error, reusable=not (verdict and is_dispute(verdict))
        )
        started = self._started.pop(job.id, None)
        outcome = replace(shared, usage=done.usage, started=started, seconds=done.seconds)
        for _, _, then in waiters:
            then(outcome)
            outcome = shared

    def give_up(self, job: Job, error: str) -> None:
        self.finish(job, Done(job.id, None, error, Usage(job.requests), 0.0, []))

    def halt(self, reason: str) -> None:
        self.halted = self.halted or reason
        for job in list(self._jobs.values()):
            self.give_up(job, reason)

    def _controls(self, task: Task) -> tuple[KnownAnswer, ...]:
        assert task.question is not None
        return () if task.question.anchor in self._audits else task.controls

    def _precedent(self, run: Run, question: Question) -> Outcome | None:
        found = run.precedents.get(question.anchor)
        stands = found and (found.source == "review" or not found.reusable)
        return found if stands or question.anchor not in self._audits else None

    def _later_doubt(
        self, run: Run, question: Question, controls: tuple[KnownAnswer, ...]
    ) -> Outcome | None:
        """An inherited verdict does not stand if its judge has since got a control wrong."""
        own = run.precedents.get(question.anchor)
        if own is None or own.verdict is None or own.source == "review":
            return None
        for control in controls:
            answer = run.precedents.get(control.question.anchor, Outcome())
            later = answer.verdict and answer.verdict.at > own.verdict.at
            if later and (doubt := _doubt(control, answer)):
                return doubt
        return None

    def _ask_with_controls(
        self, run: Run, id: str, question: Question, controls: tuple[KnownAnswer, ...]
    ) -> None:
        answers: dict[int, Outcome] = {}

        def conclude(outcome: Outcome) -> None:
            spent = sum((answer.usage for answer in answers.values()), outcome.usage)
            run.conclude(id, replace(outcome, usage=spent))

        def answered(index: int, outcome: Outcome) -> None:
            answers[index] = outcome
            if len(answers) < len(controls):
                return
            for index, control in enumerate(controls):
                if doubt := _doubt(control, answers[index]):
                    conclude(doubt)
                    return
            self._obtain(run, id, question, conclude)

        for index, control in enumerate(controls):
            self._obtain(run, id, control.question, partial(answered, index))

    def _obtain(
        self, run: Run, id: str, question: Question, then: Callable[[Outcome], None]
    ) -> None:
        anchor = question.anchor
        if outcome := self._precedent(run, question) or self._outcomes.get(anchor):
            then(outcome)
        elif refusal := self.halted or self._refusal(run, question):
            then(Outcome(error=refusal))
        else:
            if anchor not in self._jobs:
                self._jobs[anchor] = self._dispatcher.add(question)
            job = self._jobs[anchor]
            # What a test asks for may need files or checks that only its own process has.
            self._dispatcher.want(job, run.submission.key, anywhere=run.is_gate)
            self._waiters.setdefault(job.id, []).append((run, id, then))
            self._note(run, id, "queued" if job.queued else "running")

    def _refusal(self, run: Run, question: Question) -> str | None:
        if not isinstance(question.verifier, Agentic):
            return None
        brief = f"run `dog brief {shlex.quote(run.graph.path) if run.graph.path else 'GRAPH'}`"
        if question.judge is None:
            return (
                "There is no verdict for these bytes, and no judge to give one. Name a model with "
                f"DOG_MODEL, or {brief} and give its output to a judge of your own."
            )
        if self._settings.offline:
            return (
                "There is no verdict for these bytes, and --dog-offline asks for none. Run once "
                f"with --dog-record instead, or {brief}, and commit the lock file."
            )
        return None

    def _note(self, run: Run, id: str, kind: EventKind) -> None:
        if self.ledger and run.is_gate and id not in run.coordinator.states:
            self.ledger.add_event(run.record.run_id, id, kind)


def _doubt(control: KnownAnswer, answer: Outcome) -> Outcome | None:
    """What a goal gets instead of a verdict, if its judge is not to be believed."""
    if answer.verdict is None:
        return Outcome(error=answer.error)
    if answer.verdict.verdict == control.expected:
        return None
    summary = (
        f"{answer.verdict.by} is not believed: it said {answer.verdict.verdict} to the control "
        f"{control.file}, which must {control.expected} "
        f'("{one_line(answer.verdict.evidence.summary, 300)}"). Sharpen the instruction, or choose '
        "another judge."
    )
    doubted = Verdict("inconclusive", Evidence(summary), answer.verdict.by, now())
    return Outcome(doubted, answer.source, reusable=False)
