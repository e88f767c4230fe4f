"""A conversation over Anthropic's Messages API."""

from base64 import b64encode
from itertools import groupby
from typing import Any

import msgspec
from msgspec import Struct

from pytest_dog.formats.document import Picture
from pytest_dog.judges.api.dialogue import CACHE_MARK, Dialogue, Item
from pytest_dog.judges.api.tokens import AnthropicCounts
from pytest_dog.judges.conversation import Call, Reply, cut_off
from pytest_dog.judges.prompt import Brief

# The API requires a limit. Thinking counts towards it.
_MAX_TOKENS = 32_000


class _ToolUse(Struct):
    id: str
    name: str
    input: dict[str, Any]


class _Text(Struct):
    text: str


class _StopDetails(Struct):
    explanation: str | None = None


class _AnthropicMessage(Struct):
    content: list[dict[str, Any]]
    stop_reason: str
    stop_details: _StopDetails | None = None


class Messages(Dialogue):
    """Anthropic's own dialect. It caches a prompt only as far as a mark."""

    path = "/v1/messages"
    counts = AnthropicCounts

    def _opening(self, brief: Brief) -> Item:
        shared = self._parts(brief.material, brief.pictures)
        if self._endpoint.settings.cache_marks:
            shared[-1] |= CACHE_MARK
        return {"role": "user", "content": [*shared, *self._parts(brief.task)]}

    def _picture(self, picture: Picture) -> Item:
        data = b64encode(picture.data).decode()
        source = {"type": "base64", "media_type": picture.media_type, "data": data}
        return {"type": "image", "source": source}

    def _result(self, call: Call, result: str) -> Item:
        block = {"type": "tool_result", "tool_use_id": call.id, "content": result}
        return {"role": "user", "content": [block]}

    def _body(self, items: list[Item]) -> Item:
        system, *rest = items
        messages: list[Item] = [
            {"role": role, "content": [block for item in turn for block in self._content(item)]}
            for role, turn in groupby(rest, key=lambda item: item["role"])
        ]
        if self._endpoint.settings.cache_marks and rest[1:]:  # The next turn starts with all this.
            messages[-1]["content"][-1] = messages[-1]["content"][-1] | CACHE_MARK
        tools = [
            {"name": t["name"], "description": t["description"], "input_schema": t["parameters"]}
            for t in self._tools
        ]
        return {
            "max_tokens": self._endpoint.settings.body.get("max_tokens", _MAX_TOKENS),
            "system": system["content"],
            "messages": messages,
            **({"tools": tools} if tools else {}),
        }

    def _take(self, data: Item) -> Reply:
        message = self._read(data, _AnthropicMessage)
        if message.stop_reason == "refusal":
            details = message.stop_details or _StopDetails()
            raise self._refused(details.explanation or "It gave no reason.")
        if message.stop_reason not in ("end_turn", "tool_use"):
            raise cut_off(self._endpoint.who, message.stop_reason)
        text, calls, blocks = "", [], []
        for block in message.content:
            if block.get("type") == "tool_use":
                use = self._read(block, _ToolUse)
                calls.append(Call(use.id, use.name, msgspec.json.encode(use.input).decode()))
            elif block.get("type") == "text":
                text += (said := self._read(block, _Text).text)
                if not said.strip():
                    continue  # The API refuses a blank block, even its own.
            blocks.append(block)
        if blocks:
            self._items.append({"role": "assistant", "content": blocks})
        return Reply(text, tuple(calls))

    def _content(self, item: Item) -> list[Item]:
        content = item["content"]
        return self._parts(content) if isinstance(content, str) else content
