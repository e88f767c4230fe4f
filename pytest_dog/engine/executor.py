"""Runs jobs, many at once, on a background event loop. It never prints."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from pytest_dog.capture.documents import DocumentCache
from pytest_dog.capture.snapshot import Blobs
from pytest_dog.core.errors import DogError
from pytest_dog.core.record import Outcome
from pytest_dog.core.text import printable
from pytest_dog.core.verdict import Turn, Usage, Verdict
from pytest_dog.engine import messages as say
from pytest_dog.graph.model import Agentic
from pytest_dog.judges.pool import JudgePool
from pytest_dog.planning.setup import Setup
from pytest_dog.scripts.runner import Scripts
from pytest_dog.verifiers.question import Question
from pytest_dog.verifiers.subject import Check
from pytest_dog.verifiers.threads import crashed

_CLOSING_SECONDS = 1.5


class _Meter:
    """One job's `Meter`, which asks the engine before each request."""

    def __init__(self, job: int, send: Callable[[say.ToEngine], None]) -> None:
        self.usage = Usage()
        self.transcript: list[Turn] = []
        self.permits: asyncio.Queue[str | None] = asyncio.Queue()
        self.aborted = False
        self.trouble: str | None = None
        self.deadline: asyncio.Timeout | None = None
        self._job = job
        self._send = send
        self._prepaid = True

    async def permit(self, *, throttled_for: float | None = None) -> None:
        if self._prepaid:
            self._prepaid = False
            return
        self._send(say.AskPermit(self._job, self.usage, throttled_for))
        if refusal := await self.permits.get():
            raise DogError(refusal)

    def report(self, trouble: str | None) -> None:
        if trouble != self.trouble:
            self.trouble = trouble
            self._send(say.Trouble(self._job, trouble))

    @contextmanager
    def idle(self) -> Iterator[None]:
        assert self.deadline is not None
        clock = asyncio.get_running_loop().time
        left = (self.deadline.when() or 0) - clock()
        self.deadline.reschedule(None)
        self._prepaid = False
        self._send(say.Idle(self._job))
        try:
            yield
        finally:
            self.deadline.reschedule(clock() + left)


class Executor:
    """Does the jobs that it is posted, and sends `Done` for each that is not aborted."""

    def __init__(
        self,
        setup: Setup,
        blobs: Blobs,
        checks_at: Callable[[str], Mapping[str, Check]],
        send: Callable[[say.ToEngine], None],
    ) -> None:
        documents = DocumentCache(blobs, setup.cache)
        keyless = setup.judges.without_keys(setup.environ)
        self._scripts = Scripts(setup.project, documents, keyless, checks_at)
        self._models = JudgePool(documents, setup.environ, setup.judges, setup.cache.folder)
        self._timeout = setup.settings.timeout
        self._send = send
        self._jobs: dict[int, tuple[asyncio.Task[None], _Meter]] = {}
        self._inbox: deque[say.Start | say.Permit | say.Abort] = deque()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="dog-loop", daemon=True)
        self._thread.start()

    def post(self, message: say.Start | say.Permit | say.Abort) -> None:
        """Safe from any thread, as long as two never call it at once."""
        self._inbox.append(message)
        # One wake-up serves a burst of messages, which saves a thread switch for each.
        if len(self._inbox) == 1:
            with suppress(RuntimeError):  # once closed
                self._loop.call_soon_threadsafe(self._read_inbox)

    def _read_inbox(self) -> None:
        while self._inbox:
            self._handle(self._inbox.popleft())

    def close(self) -> None:
        """Cancel every job, close its requests and end its processes."""
        with suppress(TimeoutError):
            asyncio.run_coroutine_threadsafe(self._close(), self._loop).result(_CLOSING_SECONDS)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join(0.2)
        if not self._thread.is_alive():
            self._loop.close()

    def _handle(self, message: say.Start | say.Permit | say.Abort) -> None:
        match message:
            case say.Start(job, question):
                meter = _Meter(job, self._send)
                task = self._loop.create_task(self._do(job, question, meter))
                task.add_done_callback(lambda _: self._jobs.pop(job, None))
                self._jobs[job] = task, meter
            case say.Permit(job, refusal) if job in self._jobs:
                self._jobs[job][1].permits.put_nowait(refusal)
            case say.Abort():
                for task, meter in self._jobs.values():
                    # A second cancellation would cut its cleaning up short. `task.cancelling()`
                    # cannot tell: it is also true while any inner time limit is firing.
                    if not (meter.aborted or (meter.deadline and meter.deadline.expired())):
                        meter.aborted = True
                        task.cancel()

    async def _close(self) -> None:
        self._handle(say.Abort())
        await asyncio.gather(*(task for task, _ in self._jobs.values()), return_exceptions=True)
        await self._models.close()

    async def _do(self, job: int, question: Question, meter: _Meter) -> None:
        started = time.perf_counter()
        verdict, error = None, None
        deadline = meter.deadline = asyncio.timeout(self._timeout)
        try:
            async with deadline:
                verdict = await self._verify(question, meter)
        except DogError as problem:
            error = str(problem)
        except Exception as problem:
            error = self._late(meter) if deadline.expired() else str(crashed(problem))
        seconds = round(time.perf_counter() - started, 4)
        error = error and printable(error)
        outcome = Outcome(verdict, "judged", error, usage=meter.usage, seconds=seconds)
        self._send(say.Done(job, outcome, meter.transcript))

    async def _verify(self, question: Question, meter: _Meter) -> Verdict:
        if isinstance(question.verifier, Agentic):
            return await self._models.verify(question, question.verifier, meter)
        return await self._scripts.verify(question, question.verifier, meter)

    def _late(self, meter: _Meter) -> str:
        late = f"The verifier timed out: it gave no verdict within {self._timeout:g} s."
        if meter.trouble:
            return f"{late} {meter.trouble} Run again later."
        return f"{late} Judge smaller parts with 'each', or see --dog-timeout."
