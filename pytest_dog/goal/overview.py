"""A goal's records, gathered for showing. Nothing here writes, locks or starts a process."""

import os
from collections import Counter
from pathlib import Path
from typing import get_args

from msgspec.structs import asdict

from pytest_dog.core.errors import DogError
from pytest_dog.goal.errors import Damaged
from pytest_dog.goal.needs import needs_of
from pytest_dog.goal.records import AgentGoal, Overview, Status, TaskStatus
from pytest_dog.goal.storage import GoalFolder, Storage, locate

MOST_OPEN_TASKS = 50


def read_goals(project: str | os.PathLike[str] = ".") -> tuple[list[Overview], list[str]]:
    """Every owner's goals, newest first, and a sentence for each that could not be read."""
    storage = Storage(locate(Path(project)).home)
    overviews: list[Overview] = []
    unreadable: list[str] = []
    for owner in storage.owners():
        try:
            history = storage.read_registry(owner).history
        except DogError as error:
            unreadable.append(str(error))
            continue
        for goal_id in reversed(history):
            try:
                folder = storage.folder(goal_id)
                if goal := folder.read_goal():
                    current = goal_id == history[-1] and goal.state != "cleared"
                    overviews.append(_overview(goal, folder, current))
            except DogError as error:
                unreadable.append(str(error))
    overviews.sort(key=lambda it: it.goal.events[0].at if it.goal.events else "", reverse=True)
    return overviews, unreadable


def _overview(goal: AgentGoal, folder: GoalFolder, current: bool) -> Overview:
    found = folder.read_tasks()
    overview = Overview(goal, current, "", found.tasks, [], found.damaged, needs_of(goal))
    try:
        overview.plan = folder.read_plan()
    except Damaged as error:
        overview.damaged.append(str(error))
    try:
        overview.reports = folder.read_reports()
    except Damaged as error:
        overview.damaged.append(str(error))
    return overview


def status_of(goal: AgentGoal, folder: GoalFolder) -> Status:
    overview = _overview(goal, folder, current=True)
    counts = Counter(task.status for task in overview.tasks)
    awaited = set(goal.awaited)
    open_tasks = [task for task in overview.tasks if task.open]
    return Status(
        **asdict(goal),
        folder=str(folder.path),
        has_plan=bool(overview.plan),
        task_counts={status: counts[status] for status in get_args(TaskStatus)},
        open_tasks=sorted(open_tasks, key=lambda task: task.id not in awaited)[:MOST_OPEN_TASKS],
        report_version=len(overview.reports),
        last_report=overview.reports[-1] if overview.reports else None,
        damaged=overview.damaged,
        needs=overview.needs,
    )
