"""The one service behind the command line, the MCP server and the Python API."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line
from pytest_dog.goal import budget, completion, lifecycle, reminders, wording
from pytest_dog.goal.consent import GateComparison, NewGate, look
from pytest_dog.goal.errors import Conflict
from pytest_dog.goal.files import project_files
from pytest_dog.goal.gate import name_in, refresh, run_options
from pytest_dog.goal.inbox import Inbox
from pytest_dog.goal.overview import status_of
from pytest_dog.goal.owner import Owner
from pytest_dog.goal.records import (
    DEFAULT_OWNER,
    AgentGoal,
    CheckCommand,
    Moved,
    Report,
    Status,
    Synced,
    Trend,
    now,
)
from pytest_dog.goal.storage import locate
from pytest_dog.goal.sync import sync
from pytest_dog.goal.tasks import Tasks, existing
from pytest_dog.goal.validation import MAX_PLAN, checked_choice, checked_items, checked_text


class Goals:
    """One owner's goals in the project at or above `project`.

    Safe across threads and processes. A refusal is a DogError. `answer`, `resume`, `consent`,
    `revise` and the keywords of `create` other than `gate` speak for the user: give them to no
    model. The history credits every change to `actor`.
    """

    def __init__(
        self,
        project: str | os.PathLike[str] = ".",
        owner: str | None = None,
        *,
        actor: str = "python",
    ) -> None:
        location = locate(Path(project))
        self.project = location.project
        self.owner = owner or os.environ.get("DOG_OWNER") or DEFAULT_OWNER
        self._owner = Owner(location, self.owner, actor)
        self.tasks = Tasks(self._owner)
        self.inbox = Inbox(self._owner)

    def create(
        self,
        outcome: str,
        criteria: Sequence[str] = (),
        *,
        gate: str | os.PathLike[str] | None = None,
        allow_recorded: bool | None = None,
        checks: Sequence[str] = (),
        max_turns: float | None = None,
        max_minutes: float | None = None,
        max_tokens: float | None = None,
    ) -> AgentGoal:
        """Start a goal, unless one is unfinished. A relative `gate` starts from the project.

        With `allow_recorded`, models' and scripts' verdicts may be recorded without consent. Left
        as None, they may if the gate has no judge. `checks` are shell commands that must exit 0.
        A limit of `math.inf` is none.
        """
        goal_id = f"{time.strftime('%Y%m%d', time.gmtime())}-{os.urandom(4).hex()}"
        goal = AgentGoal(goal_id, self.owner, "")
        _set_terms(goal, outcome, criteria, checks)
        budget.set_limits(goal, max_turns, max_minutes, max_tokens)
        _check_gate_options(gate is not None, allow_recorded, max_tokens)
        new_gate, files = self._new_gate(gate), project_files(self.project)
        lifecycle.note(goal, "created", by=self._owner.actor)
        storage = self._owner.storage
        storage.prepare()
        with storage.lock(self.owner):
            self._check_none_is_unfinished(goal)
            registry = storage.read_registry(self.owner)
            registry.history.append(goal.id)
            folder = storage.folder(goal.id)
            if new_gate is not None:
                new_gate.give_to(goal, folder, allow_recorded)
            folder.write(files)
            folder.write_goal(goal)
            folder.tasks.mkdir()
            storage.write_registry(self.owner, registry)
        return goal

    def revise(
        self,
        *,
        outcome: str | None = None,
        criteria: Sequence[str] | None = None,
        gate: str | os.PathLike[str] | None = None,
        allow_recorded: bool | None = None,
        checks: Sequence[str] | None = None,
        max_turns: float | None = None,
        max_minutes: float | None = None,
        max_tokens: float | None = None,
    ) -> AgentGoal:
        """Replace what is given, with the meanings of `create`. A limit is on the goal's total."""
        goal_id = self._owner.required().id
        new_gate = self._new_gate(gate)
        with self._owner.change_for_user(goal_id) as change:
            goal, before = change.goal, wording.terms(change.goal)
            _check_gate_options(bool(new_gate or goal.gate), allow_recorded, max_tokens)
            _set_terms(goal, outcome, criteria, checks)
            budget.set_limits(goal, max_turns, max_minutes, max_tokens)
            # Naming the same graph again must not accept its changes unseen.
            if new_gate and not (goal.gate and goal.gate.graph == new_gate.graph):
                new_gate.give_to(goal, change.folder, allow_recorded)
            elif goal.gate and allow_recorded is not None:
                goal.gate.allow_recorded, goal.gate.keyless = allow_recorded, False
            if not (revision := wording.revision(before, wording.terms(goal))):
                raise DogError(
                    "The revision changes nothing. Give another outcome, criterion, check, gate or "
                    "limit. To accept a gate that has changed, run `dog goal consent`."
                )
            lifecycle.note(goal, "revised", revision)
            reminders.user_acted(goal, "revised")
        return goal

    def _check_none_is_unfinished(self, new: AgentGoal) -> None:
        """A refusal is noted in the unfinished goal's history, so hold the lock."""
        if (current := self.current()) and not current.finished:
            detail = f"a new goal was asked for: {one_line(new.outcome, 200)}"
            lifecycle.note(current, "not replaced", detail, by=self._owner.actor)
            self._owner.folder().write_goal(current)
            raise DogError(
                f"The goal {current.id} is unfinished: {one_line(current.outcome, 200)}\n"
                "Complete it, or have the user run `dog goal clear`."
            )

    def _new_gate(self, path: str | os.PathLike[str] | None) -> NewGate | None:
        return None if path is None else NewGate.read(self.project, name_in(self.project, path))

    def current(self) -> AgentGoal | None:
        return self._owner.current()

    def required(self) -> AgentGoal:
        """The current goal. Raises if there is none."""
        return self._owner.required()

    def folder(self) -> Path:
        """Where the current goal's records are."""
        return self._owner.folder().path

    def status(self) -> Status | None:
        """The current goal, with what has become of its gate by now. It writes no record."""
        if (goal := self.current()) is None:
            return None
        folder, problems = self._owner.storage.folder(goal.id), []
        if goal.gate and not goal.finished:
            try:
                GateComparison(goal, folder, look(self.project, goal, folder))
            except DogError as error:
                problems.append(f"The gate {goal.gate.graph} cannot be read: {error}")
        status = status_of(goal, folder)
        status.damaged += problems
        return status

    def history(self) -> list[AgentGoal]:
        """The owner's goals, oldest first."""
        storage = self._owner.storage
        folders = map(storage.folder, storage.read_registry(self.owner).history)
        return [goal for folder in folders if (goal := folder.read_goal())]

    def plan(self) -> str:
        return self._owner.folder().read_plan()

    def write_plan(self, text: str) -> str:
        plan = checked_text(text, "plan", limit=MAX_PLAN) + "\n"
        with self._owner.change() as change:
            change.folder.write_plan(plan)
        return plan

    def reports(self) -> list[Report]:
        return self._owner.folder().read_reports()

    def report(
        self,
        expected_version: int,
        progress: Trend,
        summary: str,
        *,
        completed: Sequence[str] = (),
        evidence: Sequence[str] = (),
        blockers: Sequence[str] = (),
        next_steps: Sequence[str] = (),
    ) -> Report:
        """Add a report. Raises Conflict unless exactly `expected_version` reports came before."""
        checked_choice(progress, Trend, "progress")
        report = Report(
            expected_version + 1,
            progress,
            now(),
            checked_text(summary, "summary"),
            checked_items(completed, "completed work"),
            checked_items(evidence, "evidence"),
            checked_items(blockers, "blocker"),
            checked_items(next_steps, "next step"),
        )
        with self._owner.change() as change:
            earlier = change.folder.read_reports()
            if expected_version != len(earlier):
                raise Conflict(
                    f"The reports are at version {len(earlier)}, not {expected_version}, so "
                    f"nothing was changed. Report with expected version {len(earlier)}.",
                    earlier[-1] if earlier else None,
                )
            if (progress == "baseline") == bool(earlier):
                raise DogError(
                    "The first report, and only the first, is the baseline. Each later one is "
                    "advanced, unchanged or regressed against the one before."
                )
            change.folder.append_report(report)
            reminders.note_advance(change.goal, [report])
            lifecycle.pause_if_spent(change.goal)
        return report

    def wait_for_user(self, question: str) -> AgentGoal:
        """Stop reminders until the user answers. The question's id is in the result's `wait`."""
        with self._owner.change() as change:
            lifecycle.wait_for_user(change.goal, checked_text(question, "question"))
        return change.goal

    def wait_for_tasks(self, task_ids: Sequence[str]) -> Status:
        """Be reminded only of task changes after the status that this returns, and of blocks."""
        with self._owner.change() as change:
            tasks = [existing(change.folder, name) for name in checked_items(task_ids, "task id")]
            signalled = change.folder.read_tasks(reminders.signalled_tasks(change.goal)).tasks
            lifecycle.wait_for_tasks(change.goal, tasks, signalled)
            return status_of(change.goal, change.folder)

    def answer(self, question_id: str, text: str) -> AgentGoal:
        with self._owner.change_for_user() as change:
            lifecycle.answer(change.goal, question_id, checked_text(text, "answer"))
        return change.goal

    def activate(self) -> AgentGoal:
        """End a wait for tasks."""
        with self._owner.change() as change:
            lifecycle.activate(change.goal)
        return change.goal

    def pause(self, reason: str = "") -> AgentGoal:
        with self._owner.change() as change:
            lifecycle.pause(change.goal, checked_text(reason, "reason", required=False))
        return change.goal

    def resume(self) -> AgentGoal:
        with self._owner.change_for_user() as change:
            lifecycle.resume(change.goal)
        return change.goal

    def complete(self, summary: str) -> AgentGoal:
        """Finish the goal. Raises GateRefused, ChecksFailed or NeedsConsent unless it may."""
        return completion.complete(self._owner, checked_text(summary, "summary"))

    def clear(self, *, only_if_completed: bool = False) -> AgentGoal:
        """Leave the owner without a current goal. Its files and its place in history stay."""
        with self._owner.change(finished=True) as change:
            if only_if_completed and not change.goal.finished:
                lifecycle.note(change.goal, "not cleared", "the goal is unfinished")
                change.save()
                raise DogError("The goal is unfinished. Only the user's `dog goal clear` drops it.")
            lifecycle.clear(change.goal)
        return change.goal

    def consent(self, approve: Callable[[list[str]], bool] = lambda diff: True) -> Moved:
        """Accept the gate as it is now, if `approve` agrees to the diff. Returns what has changed.

        What changes while it decides is not accepted.
        """
        goal, folder = self._owner.required(), self._owner.folder()
        lifecycle.check_unfinished(goal)
        inspection = look(self.project, goal, folder, texts=True)
        shown = GateComparison(goal, folder, inspection)
        if shown.moved.changed and not approve([*shown.diff()]):
            return shown.moved
        with self._owner.change_for_user(goal.id) as change:
            comparison = GateComparison(change.goal, change.folder, inspection)
            if comparison.moved != shown.moved:
                raise DogError("The gate changed meanwhile, so nothing was accepted. Look again.")
            if shown.moved.changed:
                comparison.accept()
                lifecycle.note(
                    change.goal, "consented", "; ".join(wording.moved_lines(shown.moved))
                )
                reminders.user_acted(change.goal, "consented")
            else:
                comparison.save()
        return shown.moved

    def run_options(self) -> list[str]:
        """Options that hold a `dog run` to the goal's tokens. Raises if it has none left."""
        return run_options(self._owner)

    def refresh(self) -> None:
        """Note the gate's latest runs and recorded verdicts, before they can be replaced."""
        if (goal := self.current()) and goal.gate and not goal.finished:
            refresh(self._owner)

    def sync(self) -> Synced:
        """Run the gate; open a task for each goal that blocks it, and close those that do not."""
        return sync(self._owner)


def _set_terms(
    goal: AgentGoal,
    outcome: str | None,
    criteria: Sequence[str] | None,
    checks: Sequence[str] | None,
) -> None:
    if outcome is not None:
        goal.outcome = checked_text(outcome, "outcome")
    if criteria is not None:
        goal.criteria = checked_items(criteria, "criterion")
    if checks is not None:
        goal.checks = [*map(CheckCommand, checked_items(checks, "check"))]


def _check_gate_options(
    has_gate: bool, allow_recorded: bool | None, max_tokens: float | None
) -> None:
    if not has_gate and (allow_recorded or max_tokens is not None):
        what = "Recorded verdicts" if allow_recorded else "The tokens that are counted"
        raise DogError(f"{what} belong to a gate. Name one with --gate GRAPH.")
