"""Has llama-server sample nothing but a verdict or a tool call.

It holds a model to its own tool calls only where it knows their form in the chat template. A JSON
schema holds with every template, so calls are made as JSON too.
"""

import json
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from pytest_dog.judges.answers import parse_reply
from pytest_dog.judges.api.judge import ApiJudge
from pytest_dog.judges.conversation import Call, Conversation, Message, Reply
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

    def conversation(self, brief: Brief, meter: Meter, **_: object) -> Conversation:
        if self.settings.body.keys() & {"grammar", "json_schema", "response_format"}:
            return super().conversation(brief, meter)
        rules, schema = brief.rules.replace(CALL_A_TOOL, REPLY_IN_JSON), TOOLS[SUBMIT]["parameters"]
        if tools := [tool for tool in brief.tools if tool["name"] != SUBMIT]:
            rules = "\n".join([rules, _HOW_TO_CALL, *map(json.dumps, tools)])
            schema = {"anyOf": [*map(_call_schema, tools), schema]}
        form = {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}}
        plain = replace(brief, rules=rules, tools=())
        return partial(_in_json, super().conversation(plain, meter, response_format=form))


async def _in_json(conversation: Conversation, message: Message) -> Reply:
    """A call is a JSON reply, and its result is a user's message."""
    # Only one, since some templates insist that roles alternate.
    texts = filter(None, [*(result for _, result in message.results), message.text])
    reply = await conversation(Message((), "\n\n".join(texts), message.pictures))
    with suppress(InvalidAnswer):
        match parse_reply(reply.text):
            case {"tool": str(tool), "arguments": arguments}:
                return Reply("", (Call("", tool, json.dumps(arguments)),))
    return reply


def _call_schema(tool: Tool) -> dict[str, object]:
    fields = {"tool": {"const": tool["name"]}, "arguments": tool["parameters"]}
    return {"type": "object", "properties": fields, "required": list(fields)}
