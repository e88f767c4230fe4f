"""The `dog_*` tools. Each runs the `dog` command of its name, and returns that command's JSON."""

from contextlib import suppress
from typing import Annotated, Any

import msgspec
from pydantic import Field

from pytest_dog.core.errors import DogError
from pytest_dog.goal import Goals
from pytest_dog.goal.commands import dog
from pytest_dog.mcp.pages import Pages
from pytest_dog.mcp.server import ToolServer


def add_graph_tools(server: ToolServer, goals: Goals) -> None:
    project, pages = goals.project, Pages()

    @server.offer(read_only=True)
    def dog_validate(graph: str) -> object:
        """Check a graph file without judging anything. Lists every problem with its line."""
        return dog(project, "validate", "--", graph).json

    @server.offer()
    def dog_create(graph: str) -> object:
        """Freeze a graph file as a revision, which dog_run takes in place of a path."""
        return dog(project, "create", "--", graph).json

    @server.offer()
    def dog_run(graph: str) -> object:
        """Start judging a graph, by path or revision. Returns a runId at once: see dog_wait."""
        return dog(project, "run", "--detach", "--", graph).json

    @server.offer(read_only=True)
    def dog_wait(run_id: str, timeout: Annotated[float, Field(ge=0, le=3600)] = 45) -> object:
        """Wait up to `timeout` seconds for a run. Call it again if the run is still going."""
        report = dog(project, "wait", f"--timeout={timeout}", "--", run_id).json
        with suppress(DogError):  # Trouble with the goal's records must not hide the run.
            goals.inbox.gate_settled(report)
        return pages.of_run(report)

    @server.offer(read_only=True)
    def dog_status(run_id: str | None = None, after: str | None = None) -> object:
        """Show a run, by default the latest, with its goals and evidence, without waiting.

        A large run comes in pages, with the goals at fault first. Pass a page's `runId` and
        `after` to get the next.
        """
        command = ("status", "--", *filter(None, [run_id]))
        return pages.of_run(pages.held(run_id, after) or dog(project, *command).json, after)

    @server.offer()
    def dog_cancel(run_id: str) -> object:
        """Stop a run. The verdicts that it already has are kept."""
        return pages.of_run(dog(project, "cancel", "--", run_id).json)

    @server.offer()
    def dog_brief(graph: str, goal: str | None = None, after: str | None = None) -> object:
        """Get what a judge needs for the goals that lack a verdict, or for one goal.

        Hand each brief to a fresh sub-agent that did not write the work, then call dog_settle.
        They come in pages: pass a page's `after` to get the next.
        """
        command = ("brief", "--", graph, *filter(None, [goal]))
        answer = pages.held(command, after) or dog(project, *command).json
        return pages.of_briefs(command, answer, after)

    @server.offer()
    def dog_settle(graph: str, goal: str, by: str, answer: dict[str, Any] | str) -> object:
        """Record a judge's reply to a brief, unchanged. `by` names the model that judged.

        The reply is the JSON object that the brief asks for, with the brief's anchor. Its quotes
        must be in the text. It never counts as a person's review.
        """
        stdin = answer.encode() if isinstance(answer, str) else msgspec.json.encode(answer)
        output = dog(project, "settle", f"--by={by}", "--", graph, goal, stdin=stdin)
        return output.json | ({"warning": output.stderr} if output.stderr else {})
