"""Reminders through a coding agent's Stop hook."""

import json
import time
from collections.abc import Callable

import msgspec

from pytest_dog.core.text import NotText, decode
from pytest_dog.goal.errors import Leased
from pytest_dog.goal.service import Goals

POLL_SECONDS = 0.2


class _StopEvent(msgspec.Struct):
    """The fields that we use of what a host sends to a Stop hook."""

    cwd: str | None = None


def folder_of(event: bytes) -> str | None:
    """The agent's working folder, if the host's input names it."""
    try:
        return msgspec.json.decode(decode(event, "The hook's input"), type=_StopEvent).cwd
    except (msgspec.DecodeError, NotText):
        return None


def on_stop(goals: Goals, send: Callable[[str], None], limit: int, seconds: float = 0) -> None:
    """Send the JSON that keeps the agent going, or nothing to let it stop.

    While the goal waits for tasks, stay up to `seconds` for one to change.
    """
    goal = goals.current()
    if goal is None or goal.finished:
        return
    deadline = time.monotonic() + seconds
    try:
        with goals.inbox.lease("drive", seconds=0):
            prompt = goals.inbox.take(limit, turn_ended=True)
            while prompt is None and time.monotonic() < deadline and _waits_for_tasks(goals):
                time.sleep(POLL_SECONDS)
                prompt = goals.inbox.take(limit)
            if prompt is not None:
                send(json.dumps({"decision": "block", "reason": prompt.text}))
                goals.inbox.acknowledge(prompt.id)
    except Leased:
        return  # The driver sends this owner's reminders.


def _waits_for_tasks(goals: Goals) -> bool:
    goal = goals.current()
    return goal is not None and goal.state == "waiting" and bool(goal.awaited)
