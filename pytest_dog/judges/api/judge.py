"""A model behind an API as a judge."""

from pytest_dog.config.judges import Judge
from pytest_dog.core.verdict import Turn, Verdict
from pytest_dog.judges.api.chat import Chat
from pytest_dog.judges.api.dialogue import Dialogue
from pytest_dog.judges.api.endpoint import Endpoint, NeedsResponses, ToolsRefused
from pytest_dog.judges.api.messages import Messages
from pytest_dog.judges.api.responses import Responses
from pytest_dog.judges.backend import Resources
from pytest_dog.judges.conversation import Conversation
from pytest_dog.judges.judging import Judgment
from pytest_dog.judges.prompt import CALL_A_TOOL, REPLY_IN_JSON, Brief, Tools
from pytest_dog.verifiers.question import Meter

_DIALOGUES: dict[str | None, type[Dialogue]] = {
    "chat": Chat,
    "responses": Responses,
    "anthropic": Messages,
}


class ApiJudge:
    """A Backend that asks with tools, and without them if the server refuses them."""

    def __init__(self, judge: Judge, resources: Resources) -> None:
        self.settings = judge.settings
        self._endpoint = Endpoint(judge, resources.environ)

    async def judge(self, judgment: Judgment) -> Verdict:
        tools: Tools = "none" if self._endpoint.takes_tools is False else "ours"
        while True:
            ending = CALL_A_TOOL if tools == "ours" else REPLY_IN_JSON
            brief = judgment.begin(ending, self.settings, tools)
            try:
                return await judgment.converse(self.conversation(brief, judgment.meter))
            except NeedsResponses:
                how = "through the Responses API"
            except ToolsRefused:
                if tools == "none":  # They are those of the judge's own `body`.
                    raise
                how, tools = "without tools", "none"
            judgment.meter.transcript.append(Turn("dog", f"It is asked again {how}."))

    async def close(self) -> None:
        await self._endpoint.close()

    def conversation(self, brief: Brief, meter: Meter, **fields: object) -> Conversation:
        """A subclass that knows its server may ask in another way."""
        api = "responses" if "responses" in self._endpoint.quirks else self.settings.api
        return _DIALOGUES[api](self._endpoint, brief, fields, meter).reply
