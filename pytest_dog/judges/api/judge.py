"""A model behind an API as a judge."""

from pytest_dog.config.judges import Judge
from pytest_dog.core.verdict import Turn, Verdict
from pytest_dog.judges.api.chat import Chat
from pytest_dog.judges.api.dialogue import Dialogue, Item
from pytest_dog.judges.api.endpoint import Endpoint, NeedsResponses, ToolsRefused
from pytest_dog.judges.api.messages import Messages
from pytest_dog.judges.api.responses import Responses
from pytest_dog.judges.backend import Assignment, Resources
from pytest_dog.judges.judging import converse
from pytest_dog.judges.prompt import CALL_A_TOOL, REPLY_IN_JSON, Brief, write_brief
from pytest_dog.judges.tools import ReadTracker

_DIALOGUES: dict[str | None, type[Dialogue]] = {
    "chat": Chat,
    "responses": Responses,
    "anthropic": Messages,
}


class ApiJudge:
    """A Backend that asks with tools, and without them if the server refuses them."""

    def __init__(self, judge: Judge, resources: Resources) -> None:
        self.settings = judge.settings
        self._label = judge.label
        self._endpoint = Endpoint(judge, resources.environ)

    async def judge(self, assignment: Assignment) -> Verdict:
        tools = self._endpoint.takes_tools is not False
        while True:
            try:
                return await self._ask(assignment, tools=tools)
            except NeedsResponses:
                how = "through the Responses API"
            except ToolsRefused:
                how, tools = "without tools", False
            assignment.meter.transcript.append(Turn("dog", f"It is asked again {how}."))

    async def close(self) -> None:
        await self._endpoint.close()

    def request(self, brief: Brief) -> tuple[Brief, Item]:
        """The brief to send, and more fields for the body. A subclass may know its server."""
        return brief, {}

    async def _ask(self, assignment: Assignment, *, tools: bool) -> Verdict:
        settings, verifier, meter = self.settings, assignment.verifier, assignment.meter
        tracker = ReadTracker(assignment.view)
        brief = write_brief(
            tracker,
            verifier.instruction,
            sample=verifier.sample,
            limit=settings.inline_limit,
            ending=CALL_A_TOOL if tools else REPLY_IN_JSON,
            window=settings.context_window,
            tools="ours" if tools else "none",
        )
        api = Responses if "responses" in self._endpoint.quirks else _DIALOGUES[settings.api]
        conversation = api(self._endpoint, *self.request(brief), meter)
        return await converse(
            conversation, tracker, meter.transcript, sample=verifier.sample, by=self._label
        )
