"""The `dog_*` tools. Each runs the `dog` command of its name, and returns that command's JSON."""

from collections import Counter
from contextlib import suppress
from operator import itemgetter
from typing import Annotated, Any

import msgspec
from pydantic import Field

from pytest_dog.errors import DogError
from pytest_dog.goal import Goals
from pytest_dog.goal.commands import QUIET, dog
from pytest_dog.mcp.server import Server
from pytest_dog.mcp.sizes import fits, page


def add_graph_tools(server: Server, goals: Goals) -> None:
    project = goals.project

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
        return dog(project, "run", "--detach", "--", graph, *QUIET).json

    @server.offer(read_only=True)
    def dog_wait(run_id: str, timeout: Annotated[float, Field(ge=0, le=3600)] = 45) -> object:
        """Wait up to `timeout` seconds for a run. Call it again if the run is still going."""
        report = dog(project, "wait", f"--timeout={timeout}", "--", run_id).json
        with suppress(DogError):  # Trouble with the goal's records must not hide the run.
            goals.inbox.gate_settled(report)
        return _run_page(report)

    @server.offer(read_only=True)
    def dog_status(run_id: str | None = None, after: str | None = None) -> object:
        """Show a run, by default the latest, with its goals and evidence, without waiting.

        A large run comes in pages, with the goals at fault first. Pass a page's `runId` and
        `after` to get the next.
        """
        return _run_page(dog(project, "status", "--", *filter(None, [run_id])).json, after)

    @server.offer()
    def dog_cancel(run_id: str) -> object:
        """Stop a run. The verdicts that it already has are kept."""
        return _run_page(dog(project, "cancel", "--", run_id).json)

    @server.offer()
    def dog_brief(graph: str, goal: str | None = None, after: str | None = None) -> object:
        """Get what a judge needs for the goals that lack a verdict, or for one goal.

        Hand each brief to a fresh sub-agent that did not write the work, then call dog_settle.
        They come in pages: pass a page's `after` to get the next.
        """
        answer = dog(project, "brief", "--", graph, *filter(None, [goal])).json
        # A goal that has been settled since has no brief, and then all that are left come next.
        briefs, more = page(_after(answer["briefs"], "goal", after), itemgetter("goal"))
        return answer | {"briefs": briefs} | more

    @server.offer()
    def dog_settle(graph: str, goal: str, by: str, answer: dict[str, Any] | str) -> object:
        """Record a judge's reply to a brief, unchanged. `by` names the model that judged.

        The reply is the JSON object that the brief asks for, with the brief's anchor. Its quotes
        must be in the text. It never counts as a person's review.
        """
        stdin = answer.encode() if isinstance(answer, str) else msgspec.json.encode(answer)
        output = dog(project, "settle", f"--by={by}", "--", graph, goal, stdin=stdin)
        return output.json | ({"warning": output.stderr} if output.stderr else {})


def _run_page(report: dict[str, Any], after: str | None = None) -> dict[str, Any]:
    if not report["graphs"] or (not after and fits(report)):
        return report
    (run,) = report["graphs"]
    goals = sorted(run["goals"].values(), key=_urgency)
    shown, more = page(_after(goals, "id", after), itemgetter("id"))
    counts = Counter(goal["state"] for goal in goals)
    run = run | {"goalCounts": dict(counts), "goals": {goal["id"]: goal for goal in shown}}
    return report | {"graphs": [run]} | more


def _urgency(goal: dict[str, Any]) -> tuple[bool, ...]:
    return not (goal["origin"] or goal["error"]), not goal["blocking"], goal["state"] == "success"


def _after(items: list[dict[str, Any]], key: str, name: str | None) -> list[dict[str, Any]]:
    names = [item[key] for item in items]
    return items[names.index(name) + 1 :] if name in names else items
