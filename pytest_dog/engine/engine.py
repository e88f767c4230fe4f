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
from pytest_dog.core.verdict import Anchor, Verdict
from pytest_dog.engine import messages as say
from pytest_dog.engine.describing import outline_of
from pytest_dog.engine.peers import Peer
from pytest_dog.engine.plan import Plan, Planner, failed_plan
from pytest_dog.engine.resolver import Resolver
from pytest_dog.engine.run import Run, new_record, new_run_id
from pytest_dog.engine.scheduler import Job, Scheduler
from pytest_dog.planning.setup import Setup
from pytest_dog.store.blobs import BlobFolder
from pytest_dog.store.ledger import Ledger

_POLL_SECONDS = 0.25
_MOST_EXECUTORS_LOST = 3


class Observer(Protocol):
    """Hears of the engine's work, on the engine's thread."""

    def lookup(self, anchor: Anchor) -> Verdict | None:
        """A plugin's earlier verdict."""

    def planned(self, judgments: Counter[str]) -> None:
        """The most judgments that each judge is about to be asked for."""

    def settled(self, goal: GoalRecord, run: RunRecord, verdict: Verdict | None) -> None: ...

    def finished(self, run: RunRecord) -> None: ...


class Progress(Struct, frozen=True):
    """How far the session is."""

    goals: int = 0
    settled: int = 0
    running: int = 0
    tokens: int = 0
    #: Why a running job is held up, if one is.
    trouble: str | None = None


class Engine:
    """Runs the graphs that clients submit. Only its own thread touches its state."""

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
        #: Also the id of its first run.
        self._session = run_id or new_run_id()
        self._blobs = BlobFolder(setup.store)
        self._scheduler = Scheduler[Peer](setup.settings)
        self._ledger: Ledger | None = None
        try:
            self._ledger = Ledger.for_gate(setup.store)
        except DogError as error:
            self.problem = str(error)
        self.resolver = Resolver(setup.settings, self._scheduler, self._ledger, self._guarded)
        self._active: list[Run] = []
        self._peers: set[Peer] = set()
        self._polled = 0.0
        self._cancel_posted: say.Cancel | None = None
        self._inbox: SimpleQueue[tuple[Peer | None, say.ToEngine] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="dog-engine", daemon=True)
        self._thread.start()

    def post(self, peer: Peer | None, message: say.ToEngine) -> None:
        """Safe from any thread."""
        if isinstance(message, say.Cancel):
            self._cancel_posted = self._cancel_posted or message
        self._inbox.put((peer, message))

    def close(self, cancel: say.Cancel) -> None:
        """Cancel what has not settled, and finish every run."""
        self.post(None, cancel)
        self._inbox.put(None)
        self._thread.join()

    def _serve(self) -> None:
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
            self._broadcast(say.Lost())
        finally:
            if self._ledger:
                self._ledger.close()

    def _batch(self) -> Iterator[tuple[Peer | None, say.ToEngine] | None]:
        pause = self._scheduler.throttle.pause_left(time.monotonic()) or _POLL_SECONDS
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
                self._scheduler.offer(peer, only)
            case say.Withdraw():
                self._scheduler.withdraw(peer)
                peer.is_draining = True
            case say.Lost():
                self._lose(peer)
            case _ if job := self._scheduler.jobs.get(message.job):
                self._hear_from(job, message)

    def _hear_from(self, job: Job, message: say.FromJob) -> None:
        match message:
            case say.AskPermit(_, usage, pause):
                self._scheduler.ask_permit(job, usage, pause, time.monotonic())
                if pause is not None:
                    self.resolver.note(job, "throttled")
            case say.Idle(id) if id in self._scheduler.running:
                self._scheduler.idle.add(id)
            case say.Trouble(id, words) if id in self._scheduler.running:
                self._scheduler.note_trouble(id, words)
            case say.Done(_, outcome, transcript):
                self.resolver.finish(job, outcome, transcript)

    def _broadcast(self, message: say.ToClient) -> None:
        for peer in self._peers:
            peer.send(message)

    def _submit(self, peer: Peer, submissions: tuple[say.Submission, ...]) -> None:
        new: list[tuple[say.Submission, RunRecord]] = []
        for submission in submissions:
            peer.runs.add(submission.key)
            if run := self.runs.get(submission.key):
                peer.send(say.Settled(submission.key, list(run.goals.values())))
            else:
                run_id = new_run_id() if self.runs or new else self._session
                new.append((submission, new_record(submission, run_id, self._session)))
        with self._guarded():
            self._announce(new)
        planner = Planner(self._setup, self._ledger, self._lookup) if self._ledger else None
        strict = self._setup.settings.strict
        runs = [Run(each, record, self._plan(each, planner), strict) for each, record in new]
        self.runs |= {run.submission.key: run for run in runs}
        self._active += runs
        if cancel := self.cancellation:
            for run in runs:
                run.cancel(cancel)
        elif self._cancel_posted:
            self._cancel(self._cancel_posted)
        elif runs:
            self._observer.planned(self.resolver.expect(runs))

    def _announce(self, runs: list[tuple[say.Submission, RunRecord]]) -> None:
        """Capturing can be slow, and other processes should see the runs meanwhile."""
        if self._ledger:
            for submission, record in runs:
                if submission.definition:
                    self._ledger.add_revision(record.digest, submission.definition)
                    self._ledger.start_run(record, outline_of(submission.goals(), submission.graph))
            self._ledger.commit()

    def _plan(self, submission: say.Submission, planner: Planner | None) -> Plan:
        if planner and not self.resolver.halted:
            with self._guarded():
                return planner.plan(submission)
        return failed_plan(submission, str(self.problem or self.resolver.halted))

    def _lookup(self, anchor: Anchor) -> Verdict | None:
        """A plugin's lookups may each be slow, and must not hold up a cancellation."""
        return None if self._cancel_posted else self._observer.lookup(anchor)

    def _lose(self, peer: Peer) -> None:
        self._peers.discard(peer)
        for job in self._scheduler.lose(peer):
            self.resolver.note(job, "requeued")
            if job.executors_lost >= _MOST_EXECUTORS_LOST:
                self.resolver.give_up(
                    job,
                    f"{job.executors_lost} workers died while running this verifier. Run it "
                    "without -n to see why.",
                )

    def _cancel(self, cancel: say.Cancel) -> None:
        if self.cancellation is None:
            self.cancellation = cancel
            self._broadcast(cancel)
            for run in self._active:
                run.cancel(cancel)
            self.resolver.halt(cancel.reason)

    def _advance(self) -> None:
        """Do all that the messages so far allow. A verdict is on disk before anyone hears of it."""
        with self._guarded():
            self._poll_for_cancellation()
        while True:
            self._ask_ready_goals()
            with self._guarded():
                self._start_jobs()
            if not self._report() and not any(run.state.ready for run in self._active):
                break
        for peer in self._peers:
            if peer.is_draining and self._scheduler.is_idle(peer):
                peer.is_draining = False
                peer.send(say.Drained())
        self.progress = Progress(
            sum(len(run.state.goals) for run in self.runs.values()),
            sum(len(run.state.states) for run in self.runs.values()),
            len(self._scheduler.running) - len(self._scheduler.idle),
            self._scheduler.throttle.tokens,
            next(reversed(self._scheduler.troubles.values()), None),
        )

    def _ask_ready_goals(self) -> None:
        for run in self._active:
            while run.state.ready:
                self.resolver.resolve(run, run.state.ready.popleft())

    def _start_jobs(self) -> None:
        if self._has_failed_enough():
            self._cancel(say.Cancel("the run stopped at --maxfail", interrupt=False))
        for subject, order in self._scheduler.orders(time.monotonic()):
            if isinstance(subject, Job):
                self.resolver.give_up(subject, str(order))
            elif isinstance(order, say.Permit):
                subject.send(order)
            elif isinstance(order, say.Start):
                subject.start(order, self._blobs)
                self.resolver.note(self._scheduler.jobs[order.job], "running")

    def _has_failed_enough(self) -> bool:
        if not self._maxfail:
            return False
        gates = (run for run in self._active if run.is_gate)
        unreported = sum(each.origin for run in gates for each in run.state.decided)
        return self._failures + unreported >= self._maxfail

    def _report(self) -> bool:
        """Store and announce what was decided. Says whether there was anything."""
        news = [(run, list(run.newly_decided())) for run in self._active if run.state.decided]
        if ledger := self._ledger:
            for run, goals in news:
                for goal, _ in goals if run.is_gate else ():
                    ledger.add_goal(run.record.run_id, goal)
            with self._guarded():
                ledger.commit()
        for run, goals in news:
            self._failures += sum(goal.origin for goal, _ in goals if run.is_gate)
            with self._guarded():
                for goal, verdict in goals:
                    self._observer.settled(goal, run.record, verdict)
            if len(run.goals) == len(run.state.goals):
                self._finish(run)
            for peer in (each for each in self._peers if run.submission.key in each.runs):
                peer.send(say.Settled(run.submission.key, [goal for goal, _ in goals]))
        return bool(news)

    def _finish(self, run: Run) -> None:
        self._active.remove(run)
        record = run.finish(self.problem)
        if run.is_gate:
            is_whole = record.complete and not any(goal.error for goal in run.goals.values())
            if is_whole and run.plan.history:
                run.plan.history.keep_only(run.goals)
            if self._ledger:
                self._ledger.finish_run(record)
                with self._guarded():
                    self._ledger.commit()
            with self._guarded():
                self._observer.finished(run.finish(self.problem) if self.problem else record)

    def _poll_for_cancellation(self) -> None:
        if self._active and self._ledger and time.monotonic() > self._polled + _POLL_SECONDS:
            self._polled = time.monotonic()
            if self._ledger.is_asked_to_cancel():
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
                self._broadcast(say.Abort())
                self.resolver.halt(self.problem)
