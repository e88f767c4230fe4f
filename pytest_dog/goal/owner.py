"""One owner's records, and the only way to change them: under that owner's lock."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from pytest_dog.core.errors import DogError
from pytest_dog.goal import lifecycle
from pytest_dog.goal.records import AgentGoal
from pytest_dog.goal.storage import GoalFolder, Storage
from pytest_dog.goal.validation import checked_id


class Transaction:
    """A goal while its owner's lock is held."""

    def __init__(self, goal: AgentGoal, folder: GoalFolder) -> None:
        self.goal = goal
        self.folder = folder
        self._saved = msgspec.json.encode(goal)

    def save(self) -> None:
        """Write the goal's record, if it differs."""
        encoded = msgspec.json.encode(self.goal)
        if encoded != self._saved:
            self.folder.write_goal(self.goal)
            self._saved = encoded


class Owner:
    """Finds an owner's current goal. Reading needs no lock; `change` takes it."""

    def __init__(self, project: Path, name: str) -> None:
        self.name = checked_id(name, "an owner")
        self.project = project
        self.storage = Storage(project)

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
            change = Transaction(goal, self.storage.folder(goal.id))
            yield change
            change.save()
