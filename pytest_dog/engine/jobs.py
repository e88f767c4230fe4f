"""Jobs, and the order in which they start."""

from collections import deque
from typing import Literal

from pytest_dog.graph.model import Agentic
from pytest_dog.verifiers.question import Question

Lane = Literal["model", "script", "check"]


class Job:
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


class Queue:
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
        return next(filter(None, map(take_queued, (*first, self._cold))), None)


def take_queued(jobs: deque[Job]) -> Job | None:
    """A job stands in several queues, and is taken from the first that comes to it."""
    while jobs:
        if (job := jobs.popleft()).queued:
            job.queued = False
            return job
    return None
