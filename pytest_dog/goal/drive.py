"""Reminders as prompts to an agent that speaks ACP, in one session, between its turns."""

import asyncio
import os
import time
from collections.abc import Callable, Sequence

from pytest_dog.core import acp
from pytest_dog.core.errors import DogError
from pytest_dog.goal import budget
from pytest_dog.goal.commands import DOG, DRIVEN
from pytest_dog.goal.hook import POLL_SECONDS
from pytest_dog.goal.inbox import Inbox, Prompt
from pytest_dog.goal.needs import needs_of
from pytest_dog.goal.records import AgentGoal
from pytest_dog.goal.service import Goals
from pytest_dog.goal.storage import GoalFolder

_CLOCK_SECONDS = 1


async def drive(
    goals: Goals,
    command: Sequence[str],
    listener: acp.Listener,
    *,
    limit: int,
    pass_env: Sequence[str] = (),
    show_stderr: bool = False,
    on_prompt: Callable[[Prompt], None],
    on_idle: Callable[[AgentGoal], None],
) -> AgentGoal:
    """Keep the agent at the current goal, and return it once it is finished or its budget is spent.

    The session stays open through other waits and pauses; `on_idle` hears of each once. Raises
    Stalled after `limit` reminders without an advance.
    """
    with goals.inbox.lease("drive"):
        goals.inbox.start()
        folder = GoalFolder(goals.folder())
        servers = [_mcp_server(goals, pass_env)]
        env = {**os.environ, "DOG_OWNER": goals.owner, DRIVEN: "1"}
        async with acp.open_session(
            command, goals.project, listener, servers, env, show_stderr=show_stderr
        ) as session:
            prompted, announced = False, None
            while (goal := folder.read_goal()) and not _is_over(goal):
                # Here the agent is between turns, so an active goal always needs a reminder.
                prompt = goals.inbox.take(limit, turn_ended=prompted and goal.state == "active")
                if prompt is not None:
                    prompted, announced = True, None
                    on_prompt(prompt)
                    if not await _deliver(session, prompt, goals.inbox, goal):
                        break
                    goals.inbox.acknowledge(prompt.id)
                    continue
                if goal.state != "active" and announced != (goal.state, goal.wait):
                    announced = (goal.state, goal.wait)
                    on_idle(goal)
                session.check_alive()
                await asyncio.sleep(POLL_SECONDS)
    if (goal := folder.read_goal()) is None:
        raise DogError(f"{folder.path} was removed while the agent worked. Create the goal again.")
    return goal


def _is_over(goal: AgentGoal) -> bool:
    return goal.finished or any(need.why == "budget" for need in needs_of(goal))


async def _deliver(
    session: acp.AgentSession, prompt: Prompt, inbox: Inbox, goal: AgentGoal
) -> bool:
    """False if the goal's minutes ran out during the turn, which is then given up.

    All of a turn counts, or the agent could stop the clock with a question and work on.
    """
    start = time.monotonic() - 60 * budget.spent(goal, "minutes")
    working = asyncio.ensure_future(session.prompt(prompt.text))
    try:
        while not (await asyncio.wait([working], timeout=_CLOCK_SECONDS))[0]:
            if not inbox.count_minutes(goal.id, (time.monotonic() - start) / 60):
                return False
    finally:
        working.cancel()
    turn = working.result()
    if turn.stop_reason in ("refusal", "cancelled"):
        raise DogError(
            f"The agent's turn ended as {turn.stop_reason!r}, so it was not prompted again. "
            "The goal is still open: run `dog goal drive` to go on."
        )
    return True


def _mcp_server(goals: Goals, pass_env: Sequence[str]) -> acp.McpServer:
    """Some agents give a server no environment but this. They may log it, so keys are opt-in."""
    if missing := [name for name in pass_env if name not in os.environ]:
        raise DogError(f"{missing[0]} is not set, so it cannot be passed on. Export it first.")
    settings = [name for name in os.environ if name.startswith("DOG_") and "KEY" not in name]
    names = [*settings, "OPENAI_BASE_URL", "PATH", "PYTHONPATH", *pass_env]
    arguments = ["mcp", f"--project={goals.project}", f"--owner={goals.owner}"]
    return acp.McpServer(
        "dog",
        [*DOG, *arguments],
        {name: os.environ[name] for name in names if name in os.environ},
    )
