"""Signals for task files that something other than this package writes."""

from collections.abc import Iterator
from pathlib import Path

import watchfiles

from pytest_dog.goal.service import Goals
from pytest_dog.goal.storage import GoalFolder, task_id_of


def watch(goals: Goals) -> Iterator[list[str]]:
    """Yield the ids of each burst of changed tasks, until the current goal is finished.

    The first list, perhaps empty, holds what changed while nobody watched. What changes during a
    pause is signalled after it.
    """
    with goals.inbox.lease("watch"):
        folder = GoalFolder(goals.folder())
        folder.tasks.mkdir(exist_ok=True)
        caught_up = False
        for events in watchfiles.watch(
            folder.tasks, watch_filter=None, rust_timeout=250, yield_on_timeout=True
        ):
            goal = folder.read_goal()
            if goal is None or goal.finished:
                return
            if goal.state == "paused":
                caught_up = False
            elif not caught_up:
                caught_up = True
                yield goals.inbox.scan()
            else:
                touched = {name for _, path in events if (name := task_id_of(Path(path).name))}
                if touched and (changed := goals.inbox.scan(touched)):
                    yield changed
