"""Decides which job starts next, and where. A state machine without I/O."""

from collections import Counter, deque
from collections.abc import Hashable, Iterator
from itertools import count
from typing import Generic, Literal, TypeVar

from pytest_dog.config.settings import Settings
from pytest_dog.core.verdict import Usage
from pytest_dog.engine.messages import Permit, Start
from pytest_dog.engine.throttle import Throttle
from pytest_dog.graph.model import Agentic
from pytest_dog.verifiers.question import Question

E = TypeVar("E", bound=Hashable)

# Python checks run one at a time in each process, as ordinary tests do.
_SLOTS_PER_EXECUTOR = {"script": 16, "check": 1}


Lane = Literal["model", "script", "check"]


class Job:
    """One question on its way to a verifier."""

    def __init__(self, id: int, question: Question) -> None:
        self.id = id
        self.question = question
        verifier = question.verifier
        self.lane: Lane = "model"
        if not isinstance(verifier, Agentic):
            self.lane = (
                "check" if verifier.program and verifier.program.kind == "check" else "script"
            )
        #: Jobs with an equal prefix send prompts that start alike.
        self.prefix = question.anchor.object, question.anchor.judge
        self.queued = True
        self.anywhere = False
        self.runs: set[str] = set()
        self.executors_lost = 0
        #: What the budget has been charged for it.
        self.requests = 0
        self.tokens = 0


class _Queue:
    """Lets one job on an object finish before the others start, while there is other work.

    A server can then answer the others from its cache of that prompt's start.
    """

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._leaders: deque[Job] = deque()
        self._warm: deque[Job] = deque()
        self._held: dict[tuple[str, str], deque[Job]] = {}
        self._cold: deque[Job] = deque()
        self._seen: set[tuple[str, str]] = set()

    def add(self, job: Job) -> None:
        if job.prefix in self._held:
            self._held[job.prefix].append(job)
            self._cold.append(job)
        elif job.lane != "model" or job.prefix in self._seen:
            self._warm.append(job)
        else:
            self._seen.add(job.prefix)
            self._held[job.prefix] = deque()
            self._leaders.append(job)

    def warmed(self, job: Job) -> None:
        self._warm.extend(self._held.pop(job.prefix, ()))

    def take(self) -> Job | None:
        # Caches expire, so warm jobs go first. The last leaders go early, or the end would be cold.
        few_leaders = len(self._leaders) <= self._slots
        first = (self._leaders, self._warm) if few_leaders else (self._warm, self._leaders)
        return next(filter(None, map(_take_queued, (*first, self._cold))), None)


def _take_queued(jobs: deque[Job]) -> Job | None:
    """A job stands in several queues, and is taken from the first that comes to it."""
    while jobs:
        if (job := jobs.popleft()).queued:
            job.queued = False
            return job
    return None


class _Capacity:
    """The jobs that an executor accepts, and how many it has."""

    def __init__(self) -> None:
        self.only: str | None = None
        self.willing = True
        self.load = Counter[Lane]()


class Scheduler(Generic[E]):
    """Gives queued jobs to executors, within the session's concurrency and budget."""

    def __init__(self, settings: Settings) -> None:
        self.throttle = Throttle(settings)
        self.jobs: dict[int, Job] = {}
        self.running: dict[int, E] = {}
        #: The running jobs that wait for their judge, and so have no request in flight.
        self.idle: set[int] = set()
        #: Why running jobs are held up, the newest last.
        self.troubles: dict[int, str] = {}
        self._concurrency = settings.concurrency
        self._ids = count(1)
        self._queues: dict[Lane, _Queue] = {
            lane: _Queue(settings.concurrency) for lane in ("model", "script", "check")
        }
        self._wanted_by: dict[tuple[str, Lane], deque[Job]] = {}
        self._capacities: dict[E, _Capacity] = {}
        self._judging = 0
        self._awaiting_permit: dict[int, None] = {}

    def add(self, question: Question) -> Job:
        job = Job(next(self._ids), question)
        self.jobs[job.id] = job
        return job

    def want(self, job: Job, run: str, *, anywhere: bool) -> None:
        """Unless `anywhere`, the job is only for an executor that accepts only that run's jobs."""
        if anywhere and not job.anywhere:
            job.anywhere = True
            self._queues[job.lane].add(job)
        job.runs.add(run)
        self._wanted_by.setdefault((run, job.lane), deque()).append(job)

    def offer(self, executor: E, only: str | None) -> None:
        capacity = self._capacities.setdefault(executor, _Capacity())
        capacity.only, capacity.willing = only, True

    def withdraw(self, executor: E) -> None:
        if executor in self._capacities:
            self._capacities[executor].willing = False

    def is_idle(self, executor: E) -> bool:
        return executor not in self._capacities or not self._capacities[executor].load.total()

    def lose(self, executor: E) -> list[Job]:
        """Queue again, and give, the jobs that it was doing."""
        jobs = [self.jobs[id] for id, holder in self.running.items() if holder == executor]
        for job in jobs:
            self._release(job)
            job.queued, job.requests, job.tokens = True, 0, 0
            job.executors_lost += 1
            anywhere, job.anywhere = job.anywhere, False
            for run in job.runs:
                self.want(job, run, anywhere=anywhere)
        self._capacities.pop(executor, None)
        return jobs

    def ask_permit(self, job: Job, usage: Usage, throttled_for: float | None, now: float) -> None:
        self._charge(job, usage)
        if throttled_for is not None:
            self.throttle.throttled(now, throttled_for)
        self.idle.discard(job.id)
        self._awaiting_permit[job.id] = None

    def note_trouble(self, job: int, words: str | None) -> None:
        self.troubles.pop(job, None)
        if words:
            self.troubles[job] = self.throttle.last_trouble = words

    def finish(self, job: Job, usage: Usage, *, answered: bool) -> None:
        self._charge(job, usage)
        if answered and job.lane == "model":
            self.throttle.answered()
        self._release(job)
        job.queued = False
        del self.jobs[job.id]

    def orders(self, now: float) -> Iterator[tuple[E, Start | Permit] | tuple[Job, str]]:
        """What to tell which executor now, and the jobs that will never start, with the reason."""
        yield from self._permits(now)
        for lane in self._queues:
            yield from self._starts(lane, now)
        if refusal := self.throttle.refusal(now):
            while job := self._queues["model"].take() or self._take_any_wanted("model"):
                yield job, refusal

    def _permits(self, now: float) -> Iterator[tuple[E, Permit]]:
        for id in list(self._awaiting_permit):
            refusal = self.throttle.refusal(now)
            if refusal is None:
                if not self._admits(now):
                    break
                self._prepay(self.jobs[id])
            del self._awaiting_permit[id]
            yield self.running[id], Permit(id, refusal)

    def _starts(self, lane: Lane, now: float) -> Iterator[tuple[E, Start]]:
        while match := self._match(lane, now):
            executor, job = match
            self.running[job.id] = executor
            self._capacities[executor].load[lane] += 1
            if lane == "model":
                self._judging += 1
                self._prepay(job)
            yield executor, Start(job.id, job.question)

    def _can_judge(self, now: float) -> bool:
        has_room = self._judging < self._concurrency and self._admits(now)
        return has_room and not self.throttle.refusal(now)

    def _match(self, lane: Lane, now: float) -> tuple[E, Job] | None:
        if lane == "model" and not self._can_judge(now):
            return None
        slots = _SLOTS_PER_EXECUTOR.get(lane, self._concurrency)
        for executor, capacity in sorted(
            self._capacities.items(), key=lambda item: item[1].load[lane]
        ):
            if capacity.willing and capacity.load[lane] < slots:
                job = (
                    self._queues[lane].take()
                    if capacity.only is None
                    else _take_queued(self._wanted_by.get((capacity.only, lane), deque()))
                )
                if job is not None:
                    return executor, job
        return None

    def _take_any_wanted(self, lane: Lane) -> Job | None:
        queues = (jobs for (_, kind), jobs in self._wanted_by.items() if kind == lane)
        return next(filter(None, map(_take_queued, queues)), None)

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
        self.troubles.pop(job.id, None)
        if job.id in self.running:
            self._capacities[self.running.pop(job.id)].load[job.lane] -= 1
            self._judging -= job.lane == "model"
