"""Reminders through a coding agent's Stop hook."""

import json
import mmap
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from pytest_dog.core.text import NotText, decode
from pytest_dog.goal.errors import Damaged, Leased
from pytest_dog.goal.records import AgentGoal
from pytest_dog.goal.service import Goals

POLL_SECONDS = 0.2


class StopEvent(msgspec.Struct):
    """The fields that we use of what a host sends to a Stop hook. It may send none."""

    cwd: str | None = None
    session_id: str | None = None
    transcript_path: str | None = None
    #: Whether the turn followed straight on a hook's reminder.
    stop_hook_active: bool = False

    @classmethod
    def parse(cls, data: bytes) -> "StopEvent":
        try:
            return msgspec.json.decode(decode(data, "The hook's input"), type=cls)
        except (msgspec.DecodeError, NotText):
            return cls()

    def mentions(self, text: str) -> bool | None:
        """Whether the conversation holds `text`. None if there is no JSON transcript to ask."""
        with suppress(OSError, ValueError):
            if (path := Path(self.transcript_path or "")).is_file():
                with (
                    path.open("rb") as f,
                    mmap.mmap(f.fileno(), 0, access=mmap.ACCESS_READ) as data,
                ):
                    return data.find(text.encode()) >= 0 if data[:1] in b"{[" else None
        return None


def on_stop(
    goals: Goals, event: StopEvent, send: Callable[[str], None], limit: int, seconds: float = 0
) -> None:
    """Send the JSON that keeps the agent going, or nothing to let it stop.

    While the goal waits for tasks, stay up to `seconds` for one to change.
    """
    goal = goals.current()
    if goal is None or goal.finished or not _works_on(goals, goal, event):
        return
    deadline = time.monotonic() + seconds
    try:
        with goals.inbox.lease("drive", seconds=0):
            if event.session_id and not goals.inbox.claim(event.session_id, goal.conversation):
                return
            prompt = goals.inbox.take(limit, turn_ended=True, unbroken=event.stop_hook_active)
            while prompt is None and time.monotonic() < deadline and _waits_for_tasks(goals):
                time.sleep(POLL_SECONDS)
                prompt = goals.inbox.take(limit)
            if prompt is not None:
                send(json.dumps({"decision": "block", "reason": prompt.text}))
                goals.inbox.acknowledge(prompt.id)
    except Leased:
        return  # The driver sends this owner's reminders.


def _works_on(goals: Goals, goal: AgentGoal, event: StopEvent) -> bool:
    """The first conversation that has met the goal has it, until another writes a report."""
    if event.session_id in (None, "", goal.conversation):
        return True
    if goal.conversation is None:
        return event.mentions(goal.id) is not False
    try:
        version = len(goals.reports())
    except Damaged:
        return False
    return bool(event.mentions(goal.receipt(version)))


def _waits_for_tasks(goals: Goals) -> bool:
    goal = goals.current()
    return goal is not None and goal.state == "waiting" and bool(goal.awaited)
