"""The `dog_*` tools. Each runs the `dog` command of its name."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Annotated, Any

import msgspec
from pydantic import Field

from pytest_dog.core.answer import STILL_RUNNING
from pytest_dog.core.errors import DogError
from pytest_dog.goal import Goals
from pytest_dog.goal.commands import dog
from pytest_dog.goal.gate import NO_RECORDING
from pytest_dog.mcp.lean import Json, lean, passes_counted
from pytest_dog.mcp.pages import Pager

Timeout = Annotated[float, Field(ge=0, le=3600)]
Reply = dict[str, Any] | str


class GraphTools:
    """Each method is a tool, and its docstring is what a model is told of it."""

    def __init__(self, goals: Goals) -> None:
        self._goals, self._pager, self._dog = goals, Pager(), partial(dog, goals.project)
        self._last_run = ""

    def dog_validate(self, graph: str, full: bool = False) -> object:
        """Check a graph file without judging anything. Lists every problem with its line."""
        answer = self._dog("validate", "--", graph).json
        for found in [] if full else answer["graphs"]:
            del found["standard"]
        return answer

    def dog_create(self, graph: str) -> object:
        """Freeze a graph file as a revision, which dog_run takes in place of a path."""
        return self._dog("create", "--", graph).json

    def dog_run(self, graph: str, timeout: Timeout = 0) -> object:
        """Judge a graph, by path or revision. With a `timeout`, it also does dog_wait."""
        goal, limits = self._goals.current(), self._goals.run_options()
        # Each of two runs would get all the tokens that are left.
        if (
            limits
            and self._last_run
            and self._dog("wait", "--timeout=0", self._last_run).code == STILL_RUNNING
        ):
            raise DogError(
                f"Run {self._last_run} is still going. Call dog_wait or dog_cancel first."
            )
        env = NO_RECORDING if goal and goal.gate and not goal.finished else {}
        started = self._dog("run", "--detach", "--", graph, *limits, env=env).json
        self._last_run = started["runId"]
        return self.dog_wait(started["runId"], timeout) if timeout else started

    def dog_wait(self, run_id: str, timeout: Timeout = 45, full: bool = False) -> object:
        """Wait up to `timeout` seconds for a run. Call it again if the run is still going.

        It shows the goals at fault, with their evidence. `full` adds all the others, and digests.
        """
        report = self._dog("wait", f"--timeout={timeout}", "--", run_id).json
        with suppress(DogError):  # Trouble with the goal's records must not hide the run.
            self._goals.inbox.gate_settled(report)
        return self._pager.of_run(report, full=full)

    def dog_status(
        self, run_id: str | None = None, after: str | None = None, full: bool = False
    ) -> object:
        """Show a run as dog_wait does, by default the latest, without waiting.

        A large run comes in pages. Pass a page's `runId` and `after` to get the next.
        """
        command = ("status", "--", *filter(None, [run_id]))
        report = self._pager.held(run_id, after) or self._dog(*command).json
        return self._pager.of_run(report, after, full=full)

    def dog_cancel(self, run_id: str) -> object:
        """Stop a run. The verdicts that it already has are kept."""
        return self._pager.of_run(self._dog("cancel", "--", run_id).json)

    def dog_brief(
        self, graph: str, goal: str | None = None, after: str | None = None, to_files: bool = False
    ) -> object:
        """Get what a judge needs for the goals that lack a verdict, or for one goal.

        Hand each brief to a fresh sub-agent that did not write the work, then call dog_settle.
        With `to_files` you need not read them: each is NAME.txt in a new `folder`, and the reply
        goes beside it as NAME.json. Otherwise they come in pages: pass a page's `after`.
        """
        named = ("--", graph, *filter(None, [goal]))
        if to_files:
            return _briefs_in_files(self._goals.project, named)
        answer = self._pager.held(named, after) or self._dog("brief", *named).json
        return self._pager.of_briefs(named, answer, after)

    def dog_settle(
        self,
        graph: str,
        by: str,
        folder: str | None = None,
        answers: list[Reply] | None = None,
        goal: str | None = None,
        answer: Reply | None = None,
    ) -> object:
        """Record judges' replies to briefs, unchanged. `by` names the model that judged.

        Give the `folder` of dog_brief, or all the `answers`, or one `goal` with its `answer`.
        A reply is the JSON object that its brief asks for. It never counts as a person's review.
        If the `warning` says that one more judgment is needed, call dog_brief again.
        """
        if sum(map(bool, (folder, answers, answer))) != 1:
            raise DogError("Give exactly one of folder, answers and answer.")
        named = ("--", graph, *filter(None, [goal]))
        with TemporaryDirectory() as batch:
            for number, reply in enumerate(answers or ([answer] if answer else []), 1):
                data = reply.encode() if isinstance(reply, str) else msgspec.json.encode(reply)
                Path(batch, f"answer-{number:03}.json").write_bytes(data)
            output = self._dog("settle", f"--by={by}", f"--from={folder or batch}", *named)
        notes = [line for line in output.stderr.splitlines() if not line.startswith("Error: ")]
        result = output.json | {"warning": "\n".join(notes)}
        return lean(result if answer else passes_counted(result))


def _briefs_in_files(project: Path, named: tuple[str, ...]) -> Json:
    """Each call gets a new folder, so that no earlier reply is settled again."""
    parent = project / ".dog" / "briefs"
    try:
        parent.mkdir(parents=True, exist_ok=True)
        (parent / ".gitignore").write_text("*\n")
        folder = Path(mkdtemp(dir=parent, prefix=""))
    except OSError as error:
        raise DogError(f"Cannot write {parent}: {error.strerror}. Leave out to_files.") from None
    try:
        answer = dog(project, "brief", f"--out={folder}", *named).json
    finally:
        with suppress(OSError):
            folder.rmdir()
    files = [Path(brief["file"]).name for brief in answer["briefs"]]
    where = {"folder": str(folder) if files else None, "problems": answer["problems"]}
    return dict(lean(where)) | {"briefFiles": files}
