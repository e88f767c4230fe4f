"""One owner's records, and the only way to change them: under that owner's lock."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from pytest_dog.core.errors import DogError
from pytest_dog.goal import budget, lifecycle
from pytest_dog.goal.records import AgentGoal
from pytest_dog.goal.storage import GoalFolder, Location, Storage
from pytest_dog.goal.validation import checked_id


class Transaction:
    """A goal while its owner's lock is held. New entries in its history are by `actor`."""

    def __init__(self, goal: AgentGoal, folder: GoalFolder, actor: str) -> None:
        self.goal = goal
        self.folder = folder
        self._actor = actor
        self._earlier_events = len(goal.events)
        self._saved = msgspec.json.encode(goal)
        #: Whether it is a sign of work on the goal. What only the user can do is none.
        self.is_work = True

    def save(self) -> None:
        """Write the goal's record, if it differs."""
        for event in self.goal.events[self._earlier_events :]:
            event.by = event.by or self._actor
        if self.is_work:
            budget.keep_time(self.goal)
        encoded = msgspec.json.encode(self.goal)
        if encoded != self._saved:
            self.folder.write_goal(self.goal)
            self._saved = encoded


class Owner:
    """Finds an owner's current goal. Reading needs no lock; `change` takes it."""

    def __init__(self, location: Location, name: str, actor: str) -> None:
        self.name = checked_id(name, "an owner")
        self.actor = actor
        self.project = location.project
        self.storage = Storage(location.home)

    def current(self) -> AgentGoal | None:
        history = self.storage.read_registry(self.name).history
        goal = self.storage.folder(history[-1]).read_goal() if history else None
        return None if goal is None or goal.state == "cleared" else goal

    def required(self) -> AgentGoal:
        if goal := self.current():
            return goal
        raise DogError(
            f"The owner {self.name!r} has no goal in {self.project}. "
            "Start one with `dog goal create OUTCOME`."
        )

    def folder(self) -> GoalFolder:
        return self.storage.folder(self.required().id)

    @contextmanager
    def change_for_user(self, goal_id: str | None = None) -> Iterator[Transaction]:
        with self.change(goal_id) as change:
            change.is_work = False
            yield change

    @contextmanager
    def change(
        self, goal_id: str | None = None, *, finished: bool = False
    ) -> Iterator[Transaction]:
        """Lock the current goal, and save it unless the block raises.

        It must be `goal_id`, if that is given, and may be completed only if `finished` says so.
        """
        if not self.storage.path.is_dir():
            self.required()  # Taking the lock would leave a folder behind.
        with self.storage.lock(self.name):
            goal = self.required()
            if goal_id not in (None, goal.id):
                raise DogError(f"The goal {goal_id} was replaced by {goal.id} in the meantime.")
            if not finished:
                lifecycle.check_unfinished(goal)
            change = Transaction(goal, self.storage.folder(goal.id), self.actor)
            yield change
            change.save()
