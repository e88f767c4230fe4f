"""Decides which job starts next, and where. A state machine without I/O."""

from collections import Counter, deque
from collections.abc import Hashable, Iterator
from itertools import count
from typing import Generic, TypeVar

from pytest_dog.config.settings import Settings
from pytest_dog.core.verdict import Usage
from pytest_dog.engine.jobs import Job, Lane, Queue, take_queued
from pytest_dog.engine.messages import Permit, Start
from pytest_dog.engine.throttle import Throttle
from pytest_dog.verifiers.question import Question

Executor = TypeVar("Executor", bound=Hashable)

# Python checks run one at a time in each process, as ordinary tests do.
_SLOTS_PER_EXECUTOR = {"script": 16, "check": 1}


class _Lender:
    def __init__(self) -> None:
        self.only: str | None = None
        self.willing = True
        self.load = Counter[Lane]()


class Scheduler(Generic[Executor]):
    def __init__(self, settings: Settings) -> None:
        self.throttle = Throttle(settings)
        self.jobs: dict[int, Job] = {}
        self.running: dict[int, Executor] = {}
        #: The running jobs that wait for their judge, and so have no request in flight.
        self.idle: set[int] = set()
        self._concurrency = settings.concurrency
        self._ids = count(1)
        self._queues: dict[Lane, Queue] = {
            lane: Queue(settings.concurrency) for lane in ("model", "script", "check")
        }
        self._wanted_by: dict[tuple[str, Lane], deque[Job]] = {}
        self._lenders: dict[Executor, _Lender] = {}
        self._judging = 0
        self._awaiting_permit: dict[int, None] = {}

    def add(self, question: Question) -> Job:
        job = Job(next(self._ids), question)
        self.jobs[job.id] = job
        return job

    def want(self, job: Job, run: str, *, anywhere: bool) -> None:
        """Unless `anywhere`, the job is only for an executor that is lent to that run."""
        if anywhere and not job.anywhere:
            job.anywhere = True
            self._queues[job.lane].add(job)
        job.runs.add(run)
        self._wanted_by.setdefault((run, job.lane), deque()).append(job)

    def lend(self, executor: Executor, only: str | None) -> None:
        lender = self._lenders.setdefault(executor, _Lender())
        lender.only, lender.willing = only, True

    def withdraw(self, executor: Executor) -> None:
        if executor in self._lenders:
            self._lenders[executor].willing = False

    def is_idle(self, executor: Executor) -> bool:
        return executor not in self._lenders or not self._lenders[executor].load.total()

    def lose(self, executor: Executor) -> list[Job]:
        """Queue again, and give, the jobs that it was doing."""
        jobs = [self.jobs[id] for id, doer in self.running.items() if doer == executor]
        for job in jobs:
            self._release(job)
            job.queued, job.requests, job.tokens = True, 0, 0
            job.executors_lost += 1
            anywhere, job.anywhere = job.anywhere, False
            for run in job.runs:
                self.want(job, run, anywhere=anywhere)
        self._lenders.pop(executor, None)
        return jobs

    def ask_permit(self, job: Job, usage: Usage, throttled_for: float | None, now: float) -> None:
        self._charge(job, usage)
        if throttled_for is not None:
            self.throttle.throttled(now, throttled_for)
        self.idle.discard(job.id)
        self._awaiting_permit[job.id] = None

    def finish(self, job: Job, usage: Usage, *, answered: bool) -> None:
        self._charge(job, usage)
        if answered and job.lane == "model":
            self.throttle.answered()
        self._release(job)
        job.queued = False
        del self.jobs[job.id]

    def orders(self, now: float) -> Iterator[tuple[Executor, Start | Permit] | tuple[Job, str]]:
        """What to tell which executor now, and the jobs that will never start, with the reason."""
        for id in list(self._awaiting_permit):
            refusal = self.throttle.refusal(now)
            if refusal is None:
                if not self._admits(now):
                    break
                self._prepay(self.jobs[id])
            del self._awaiting_permit[id]
            yield self.running[id], Permit(id, refusal)
        for lane in self._queues:
            while True:
                if lane == "model" and (refusal := self.throttle.refusal(now)):
                    while job := self._queues[lane].take() or self._take_any_wanted(lane):
                        yield job, refusal
                    break
                if (match := self._match(lane, now)) is None:
                    break
                executor, job = match
                self.running[job.id] = executor
                self._lenders[executor].load[lane] += 1
                if lane == "model":
                    self._judging += 1
                    self._prepay(job)
                yield executor, Start(job.id, job.question)

    def _match(self, lane: Lane, now: float) -> tuple[Executor, Job] | None:
        if lane == "model" and not (self._judging < self._concurrency and self._admits(now)):
            return None
        slots = _SLOTS_PER_EXECUTOR.get(lane, self._concurrency)
        for executor, lender in sorted(self._lenders.items(), key=lambda item: item[1].load[lane]):
            if lender.willing and lender.load[lane] < slots:
                job = (
                    self._queues[lane].take()
                    if lender.only is None
                    else take_queued(self._wanted_by.get((lender.only, lane), deque()))
                )
                if job is not None:
                    return executor, job
        return None

    def _take_any_wanted(self, lane: Lane) -> Job | None:
        queues = (jobs for (_, kind), jobs in self._wanted_by.items() if kind == lane)
        return next(filter(None, map(take_queued, queues)), None)

    def _admits(self, now: float) -> bool:
        waiting = len(self._awaiting_permit) + len(self.idle)
        return self.throttle.admits(now, self._judging - waiting)

    def _prepay(self, job: Job) -> None:
        job.requests += 1
        self.throttle.requests += 1

    def _charge(self, job: Job, usage: Usage) -> None:
        self.throttle.requests += usage.requests - job.requests
        self.throttle.tokens += usage.tokens - job.tokens
        job.requests, job.tokens = usage.requests, usage.tokens

    def _release(self, job: Job) -> None:
        self._queues[job.lane].warmed(job)
        self._awaiting_permit.pop(job.id, None)
        self.idle.discard(job.id)
        if job.id in self.running:
            self._lenders[self.running.pop(job.id)].load[job.lane] -= 1
            self._judging -= job.lane == "model"
