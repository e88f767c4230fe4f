"""A process's side of the engine: it submits graphs, waits for goals, and works while it waits."""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING

from pytest_dog.capture.snapshot import Blobs
from pytest_dog.core.errors import DogError
from pytest_dog.core.record import GoalRecord
from pytest_dog.engine import messages as say
from pytest_dog.planning.setup import Setup
from pytest_dog.verifiers.subject import Check

if TYPE_CHECKING:
    from pytest_dog.engine.executor import Executor

# Windows delivers Ctrl-C only between waits.
_WAKE_SECONDS = 0.25


class Client:
    """Talks to the engine through `send` and `receive`. Its executor starts at the first job."""

    def __init__(
        self,
        setup: Setup,
        blobs: Blobs,
        checks_at: Callable[[str], Mapping[str, Check]],
        send: Callable[[say.ToEngine], None],
    ) -> None:
        #: By run, the goals that have been decided.
        self.goals: dict[str, dict[str, GoalRecord]] = defaultdict(dict)
        self.cancellation: say.Cancel | None = None
        self.send = send
        self._setup = setup
        self._blobs = blobs
        self._checks_at = checks_at
        self._executor: Executor | None = None
        self._accepting: say.AcceptJobs | None = None
        self._drained = True
        self._lost = False
        self._closed = False
        self._news = threading.Condition()
        self._awaited: list[Callable[[], bool]] = []

    def submit(self, submissions: Iterable[say.Submission]) -> None:
        self.send(say.Submit(tuple(submissions)))

    def put(self, digest: str, data: bytes) -> None:
        """Keep bytes that were captured here. They join the engine's store."""
        self.send(say.Blob(digest, data))

    def accept_jobs(self, only: str | None = None) -> None:
        """Take any run's jobs, or `only` one's, until `drain`."""
        if self._accepting != say.AcceptJobs(only):
            self._accepting = say.AcceptJobs(only)
            self.send(self._accepting)

    def wait(self, key: str, goal: str) -> GoalRecord:
        goals = self.goals[key]
        if goal not in goals:
            self._wait_until(lambda: goal in goals)
        if goal not in goals:
            raise DogError("The link to the process that runs the gate was lost. Run again.")
        return goals[goal]

    def drain(self) -> None:
        """Finish the jobs in hand, so that they and an ordinary test cannot disturb each other."""
        if self._accepting is not None:
            self._accepting, self._drained = None, False
            self.send(say.Withdraw())
            self._wait_until(lambda: self._drained)

    def close(self) -> None:
        with self._news:
            self._closed = True
        if self._executor is not None:
            self._executor.close()

    def receive(self, message: say.ToClient) -> None:
        """Safe from any thread."""
        with self._news:
            match message:
                case say.Blob(digest, data):
                    self._blobs.put(digest, data)
                case say.Start() if not self._closed:
                    self._started_executor().post(message)
                case say.Permit() | say.Abort() if self._executor:
                    self._executor.post(message)
                case say.Settled(key, goals):
                    self.goals[key].update((goal.id, goal) for goal in goals)
                case say.Drained():
                    self._drained = True
                case say.Cancel():
                    self.cancellation = message
                    self.receive(say.Abort())
                case say.Lost():
                    self._lost = True
                    self.receive(say.Abort())
            # Waking a waiter for nothing would take the GIL from the threads at work.
            if self._lost or any(done() for done in self._awaited):
                self._news.notify_all()

    def _wait_until(self, done: Callable[[], bool]) -> None:
        with self._news:
            self._awaited.append(done)
            try:
                while not (done() or self._lost):
                    self._news.wait(_WAKE_SECONDS)
            finally:
                self._awaited.remove(done)

    def _started_executor(self) -> "Executor":
        if self._executor is None:
            from pytest_dog.engine.executor import Executor

            self._executor = Executor(self._setup, self._blobs, self._checks_at, self.send)
        return self._executor
