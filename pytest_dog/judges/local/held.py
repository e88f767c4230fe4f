"""Has llama-server sample nothing but a verdict or a tool call.

It holds a model to its own tool calls only where it knows their form in the chat template. A JSON
schema holds with every template, so calls are made as JSON too.
"""

import json
from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from pytest_dog.formats.document import Picture
from pytest_dog.judges.answers import parse_reply
from pytest_dog.judges.api.judge import ApiJudge
from pytest_dog.judges.conversation import Call, Conversation, Reply
from pytest_dog.judges.prompt import CALL_A_TOOL, REPLY_IN_JSON, Brief
from pytest_dog.judges.tools_schema import SUBMIT, TOOLS, Tool
from pytest_dog.verifiers.answers import InvalidAnswer
from pytest_dog.verifiers.question import Meter

_HOW_TO_CALL = (
    'Before that, to use a tool, reply with {"tool": NAME, "arguments": {...}} alone, and you will '
    "be given its result. The tools:"
)


class HeldJudge(ApiJudge):
    """A Backend for llama-server. A form that the user's `body` sets takes the place of ours."""

    def conversation(self, brief: Brief, meter: Meter) -> Conversation:
        if self.settings.body.keys() & {"grammar", "json_schema", "response_format"}:
            return self.dialogue(brief, {}, meter)
        rules, schema = brief.rules.replace(CALL_A_TOOL, REPLY_IN_JSON), TOOLS[SUBMIT]["parameters"]
        if tools := [tool for tool in brief.tools if tool["name"] != SUBMIT]:
            rules = "\n".join([rules, _HOW_TO_CALL, *map(json.dumps, tools)])
            schema = {"anyOf": [*map(_call_schema, tools), schema]}
        form = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        plain = replace(brief, rules=rules, tools=())
        return _JsonCalls(self.dialogue(plain, {"response_format": form}, meter))


class _JsonCalls:
    """A Conversation in which a call is a JSON reply, and its result is a user's message."""

    def __init__(self, inner: Conversation) -> None:
        self._inner = inner
        self._texts: list[str] = []
        self._pictures: list[Picture] = []

    async def reply(self) -> Reply:
        if self._texts:  # As one message, since some templates insist that roles alternate.
            self._inner.say("\n\n".join(self._texts), self._pictures)
            self._texts, self._pictures = [], []
        reply = await self._inner.reply()
        with suppress(InvalidAnswer):
            match parse_reply(reply.text):
                case {"tool": str(tool), "arguments": arguments}:
                    return Reply("", (Call("", tool, json.dumps(arguments)),))
        return reply

    def answer(self, call: Call, result: str) -> None:
        self.say(result)

    def say(self, text: str, pictures: Sequence[Picture] = ()) -> None:
        self._texts.append(text)
        self._pictures += pictures


def _call_schema(tool: Tool) -> dict[str, object]:
    fields = {"tool": {"const": tool["name"]}, "arguments": tool["parameters"]}
    return {"type": "object", "properties": fields, "required": list(fields)}
