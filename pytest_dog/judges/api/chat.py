"""A conversation over the Chat Completions API."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from pytest_dog.formats.document import Picture
from pytest_dog.judges.api.dialogue import Dialogue, Item, TokenDetails, data_url
from pytest_dog.judges.conversation import Call, Reply
from pytest_dog.judges.prompt import Brief

_WHOLE_ENDINGS = {"", "stop", "tool_calls", "end_turn", "tool_use", "eos", "eos_token"}


class _Function(Struct):
    name: str
    arguments: str | dict[str, Any] = ""


class _ToolCall(Struct):
    function: _Function
    id: str | None = None


class _ChatPart(Struct):
    type: str
    text: str = ""


class _ChatMessage(Struct):
    content: str | list[_ChatPart] | None = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(Struct):
    message: dict[str, Any] = {}
    finish_reason: str | None = None


class _ChatUsage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: TokenDetails | None = None


class _Completion(Struct):
    choices: tuple[_Choice]


class Chat(Dialogue):
    """The dialect that nearly every server speaks."""

    path = "/chat/completions"

    def _opening(self, brief: Brief) -> Item:
        return {"role": "user", "content": _content(brief.material, brief.pictures, brief.task)}

    def _message(self, text: str, pictures: Sequence[Picture]) -> Item:
        return {"role": "user", "content": _content(text, pictures)}

    def _result(self, call: Call, result: str) -> Item:
        return {"role": "tool", "tool_call_id": call.id, "content": result}

    def _body(self, items: list[Item]) -> Item:
        tools = [{"type": "function", "function": tool} for tool in self._tools]
        return {"messages": items, **({"tools": tools} if tools else {})}

    def _tokens(self, data: Item) -> tuple[int | None, TokenDetails | None, int | None]:
        usage = self._read(data.get("usage") or {}, _ChatUsage)
        return usage.prompt_tokens, usage.prompt_tokens_details, usage.completion_tokens

    def _take(self, data: Item) -> Reply:
        (choice,) = self._read(data, _Completion).choices
        message = self._read(choice.message, _ChatMessage)
        if message.refusal:
            raise self._refused(message.refusal)
        if (ending := (choice.finish_reason or "").lower()) not in _WHOLE_ENDINGS:
            raise self._cut_off(ending)
        # Servers refuse a message that has neither content nor calls, even their own.
        blank = {} if message.content or message.tool_calls else {"content": ""}
        self._items.append({"role": "assistant", **choice.message, **blank})
        return Reply(_text(message.content), tuple(map(_call, message.tool_calls or ())))


def _content(before: str, pictures: Sequence[Picture], after: str = "") -> object:
    if not pictures:
        return f"{before}\n\n{after}" if after else before
    parts: list[dict[str, Any]] = [{"type": "text", "text": before}]
    for picture in pictures:
        parts.append({"type": "text", "text": picture.label})
        parts.append({"type": "image_url", "image_url": {"url": data_url(picture)}})
    return [*parts, {"type": "text", "text": after}] if after else parts


def _text(content: str | list[_ChatPart] | None) -> str:
    if isinstance(content, list):
        return "".join(part.text for part in content if part.type == "text")
    return content or ""


def _call(call: _ToolCall) -> Call:
    arguments = call.function.arguments
    text = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
    return Call(call.id or "", call.function.name, text)
