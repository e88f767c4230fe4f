"""The one owner of a session's queue, budget and store. It works on a thread of its own."""

import threading
import time
import traceback
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import Protocol

from msgspec import Struct

from pytest_dog.core.errors import DogError
from pytest_dog.core.record import GoalRecord, RunRecord
from pytest_dog.core.verdict import Verdict
from pytest_dog.engine import messages as say
from pytest_dog.engine.jobs import Job
from pytest_dog.engine.outcome import Outcome
from pytest_dog.engine.peers import Peer, Peers
from pytest_dog.engine.preparation import prepare
from pytest_dog.engine.resolver import Resolver
from pytest_dog.engine.reuse import VerdictLookup
from pytest_dog.engine.run import Run
from pytest_dog.engine.scheduler import Scheduler
from pytest_dog.planning.setup import Setup
from pytest_dog.store.blobs import BlobFolder
from pytest_dog.store.ledger import Ledger
from pytest_dog.verifiers.question import Question, most_judgments

_POLL_SECONDS = 0.25
_MOST_EXECUTORS_LOST = 3


class Observer(Protocol):
    """Called on the driver's thread."""

    def lookup(self, question: Question, precedents: VerdictLookup) -> Outcome | None: ...

    def planned(self, judgments: Counter[str]) -> None:
        """The most judgments that each judge is about to be asked for."""

    def settled(self, goal: GoalRecord, run: RunRecord, verdict: Verdict | None) -> None: ...

    def finished(self, run: RunRecord) -> None: ...


class Progress(Struct, frozen=True):
    goals: int = 0
    settled: int = 0
    running: int = 0
    tokens: int = 0


class Engine:
    def __init__(
        self, setup: Setup, observer: Observer, *, maxfail: int = 0, run_id: str | None = None
    ) -> None:
        self.runs: dict[str, Run] = {}
        self.progress = Progress()
        #: What broke the session, such as a full disk.
        self.problem: str | None = None
        self.cancellation: say.Cancel | None = None
        self._setup = setup
        self._observer = observer
        self._maxfail = maxfail
        self._failures = 0
        self._first_run_id = run_id
        self._blobs = BlobFolder(setup.store)
        self._dispatcher = Scheduler[Peer](setup.settings)
        self.inquiry = Resolver(setup.settings, self._dispatcher)
        self._active: list[Run] = []
        self._peers = Peers()
        self._polled = 0.0
        self._cancel_posted: say.Cancel | None = None
        self._inbox: SimpleQueue[tuple[Peer | None, say.ToEngine] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="dog-driver", daemon=True)
        self._thread.start()

    def post(self, peer: Peer | None, message: say.ToEngine) -> None:
        """Safe from any thread."""
        if isinstance(message, say.Cancel):
            self._cancel_posted = self._cancel_posted or message
        self._inbox.put((peer, message))

    def close(self, reason: str) -> None:
        """Cancel what has not settled, and finish every run."""
        self.post(None, say.Cancel(reason))
        self._inbox.put(None)
        self._thread.join()

    def _serve(self) -> None:
        with self._guarded():
            self.inquiry.ledger = Ledger(self._setup.store)
            self.inquiry.ledger.show_life()
            self.inquiry.ledger.cancel_orphans()
        ledger = self.inquiry.ledger
        try:
            while True:
                for posted in self._batch():
                    if posted is None:
                        self._advance()
                        return
                    with self._guarded():
                        self._handle(*posted)
                self._advance()
        except BaseException:
            self.problem = f"pytest-dog crashed. Please report this:\n{traceback.format_exc()}"
            self._peers.broadcast(say.Lost())
        finally:
            if ledger:
                ledger.close()

    def _batch(self) -> Iterator[tuple[Peer | None, say.ToEngine] | None]:
        pause = self._dispatcher.throttle.pause_left(time.monotonic()) or _POLL_SECONDS
        try:
            yield self._inbox.get(timeout=min(pause, _POLL_SECONDS) if self._active else None)
        except Empty:
            return
        for _ in range(self._inbox.qsize()):
            yield self._inbox.get()

    def _handle(self, peer: Peer | None, message: say.ToEngine) -> None:
        if isinstance(message, say.Cancel):
            self._cancel(message)
            return
        assert peer is not None
        self._peers.add(peer)
        match message:
            case say.Blob(digest, data):
                self._blobs.put(digest, data)
            case say.Submit(submissions):
                self._submit(peer, submissions)
            case say.AcceptJobs(only):
                self._dispatcher.lend(peer, only)
            case say.Withdraw():
                self._dispatcher.withdraw(peer)
                self._peers.drain(peer)
            case say.AskPermit(id, usage, pause) if job := self._dispatcher.jobs.get(id):
                self._dispatcher.ask_permit(job, usage, pause, time.monotonic())
                if pause is not None:
                    self.inquiry.note(job, "throttled")
            case say.Idle(id) if id in self._dispatcher.running:
                self._dispatcher.idle.add(id)
            case say.Done(id) if job := self._dispatcher.jobs.get(id):
                self.inquiry.finish(job, message)
            case say.Lost():
                self._lose(peer)

    def _submit(self, peer: Peer, submissions: tuple[say.Submission, ...]) -> None:
        new = []
        for submission in submissions:
            if run := self.runs.get(submission.key):
                peer.send(say.Settled(submission.key, list(run.goals.values())))
            else:
                run = Run(submission, strict=self._setup.settings.strict, id=self._first_run_id)
                self.runs[submission.key], self._first_run_id = run, None
                new.append(run)
            peer.runs.add(submission.key)
        self._active += new
        if self.cancellation:
            for run in new:
                run.cancel(self.cancellation)
        if not new or (ledger := self.inquiry.ledger) is None:
            return
        for run in new:
            if run.submission.definition:
                ledger.add_revision(run.record.digest, run.submission.definition)
                ledger.start_run(run.record, run.outline())
        ledger.commit()
        capturer = self._setup.capturer(self._blobs)
        for run in new if not self.cancellation else ():
            prepare(run, self._setup, ledger, capturer, self._lookup)
        if self._cancel_posted:
            self._cancel(self._cancel_posted)
            return
        self.inquiry.choose_audits(new)
        asked = (q for run in new if run.is_gate for q in self.inquiry.open_questions(run))
        if not self._setup.settings.offline:
            self._observer.planned(most_judgments(asked))

    def _lookup(self, question: Question, precedents: VerdictLookup) -> Outcome | None:
        """A plugin's lookups may each be slow, and must not hold up a cancellation."""
        return None if self._cancel_posted else self._observer.lookup(question, precedents)

    def _lose(self, peer: Peer) -> None:
        self._peers.remove(peer)
        for job in self._dispatcher.lose(peer):
            self.inquiry.note(job, "requeued")
            if job.executors_lost >= _MOST_EXECUTORS_LOST:
                self.inquiry.give_up(
                    job,
                    f"{job.executors_lost} workers died while running this verifier. Run it "
                    "without -n to see why.",
                )

    def _cancel(self, cancel: say.Cancel) -> None:
        if self.cancellation is None:
            self.cancellation = cancel
            self._peers.broadcast(cancel)
            for run in self._active:
                run.cancel(cancel)
            self.inquiry.halt(cancel.reason)

    def _advance(self) -> None:
        """Do all that the messages so far allow. A verdict is on disk before anyone hears of it."""
        with self._guarded():
            self._poll_for_cancellation()
        while True:
            self._ask_ready_goals()
            with self._guarded():
                self._dispatch()
            if not self._report() and not any(run.coordinator.ready for run in self._active):
                break
        self._peers.release_drained(self._dispatcher.is_idle)
        self.progress = Progress(
            sum(len(run.coordinator.goals) for run in self.runs.values()),
            sum(len(run.coordinator.states) for run in self.runs.values()),
            len(self._dispatcher.running),
            self._dispatcher.throttle.tokens,
        )

    def _ask_ready_goals(self) -> None:
        for run in self._active:
            while run.coordinator.ready:
                self.inquiry.ask(run, run.coordinator.ready.popleft())

    def _dispatch(self) -> None:
        if self._has_failed_enough():
            self._cancel(say.Cancel("the run stopped at --maxfail", interrupt=False))
        for subject, order in self._dispatcher.orders(time.monotonic()):
            if isinstance(subject, Job):
                self.inquiry.give_up(subject, str(order))
            elif isinstance(order, say.Permit):
                subject.send(order)
            elif isinstance(order, say.Start):
                subject.start(order, self._blobs)
                self.inquiry.note(self._dispatcher.jobs[order.job], "running")

    def _has_failed_enough(self) -> bool:
        if not self._maxfail:
            return False
        gates = (run for run in self._active if run.is_gate)
        unreported = sum(each.origin for run in gates for each in run.coordinator.decided)
        return self._failures + unreported >= self._maxfail

    def _report(self) -> bool:
        """Store and announce what was decided. Says whether there was anything."""
        news = [(run, list(run.newly_decided())) for run in self._active if run.coordinator.decided]
        if ledger := self.inquiry.ledger:
            for run, goals in news:
                for goal, _ in goals if run.is_gate else ():
                    ledger.add_goal(run.record.run_id, goal)
            with self._guarded():
                ledger.commit(durable=self.inquiry.has_news)
            self.inquiry.has_news = False
        for run, goals in news:
            self._failures += sum(goal.origin for goal, _ in goals if run.is_gate)
            with self._guarded():
                for goal, verdict in goals:
                    self._observer.settled(goal, run.record, verdict)
            if len(run.goals) == len(run.coordinator.goals):
                self._finish(run)
            self._peers.announce(run.submission.key, [goal for goal, _ in goals])
        return bool(news)

    def _finish(self, run: Run) -> None:
        self._active.remove(run)
        record = run.finish(self.problem)
        if run.is_gate:
            if ledger := self.inquiry.ledger:
                ledger.finish_run(record)
                with self._guarded():
                    ledger.commit()
            with self._guarded():
                self._observer.finished(run.finish(self.problem) if self.problem else record)

    def _poll_for_cancellation(self) -> None:
        if self._active and self.inquiry.ledger and time.monotonic() > self._polled + _POLL_SECONDS:
            self._polled = time.monotonic()
            if self.inquiry.ledger.is_asked_to_cancel():
                self._cancel(say.Cancel("dog cancel was run"))

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """After a fault of the store or of a hook, every open goal is an error, and none hangs."""
        try:
            yield
        except BaseException as error:
            if self.problem is None:
                trace = "".join(traceback.format_exception(error, limit=-3)).strip()
                crash = f"A hook, or pytest-dog itself, crashed:\n{trace}"
                self.problem = str(error) if isinstance(error, DogError) else crash
                self._peers.broadcast(say.Abort())
                self.inquiry.halt(self.problem)
