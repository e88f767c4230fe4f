"""A conversation over the Chat Completions API."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import msgspec
from msgspec import Struct

from pytest_dog.core.text import one_line
from pytest_dog.formats.document import Picture
from pytest_dog.judges.api.dialogue import CACHE_MARK, Dialogue, Item, blank_if_broken, data_url
from pytest_dog.judges.api.endpoint import MalformedCall
from pytest_dog.judges.conversation import Call, Reply, cut_off
from pytest_dog.judges.prompt import Brief

_WHOLE_ENDINGS = {"", "stop", "tool_calls", "end_turn", "tool_use", "eos", "eos_token"}
_BAD_CALLS = ("malformed_function_call", "unexpected_tool_call")
# What vLLM and SGLang add to a choice. LiteLLM moves it into `provider_specific_fields`.
_OF_VLLM = {"stop_reason", "matched_stop"}


class _Function(Struct):
    name: str
    arguments: str | dict[str, Any] | None = None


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
    message: dict[str, Any] | None = None
    finish_reason: str | None = None


class _Completion(Struct):
    choices: tuple[_Choice]


class Chat(Dialogue):
    """The dialect that nearly every server speaks."""

    path = "/chat/completions"
    streaming = {"stream": True, "stream_options": {"include_usage": True}}  # noqa: RUF012

    def _opening(self, brief: Brief) -> Item:
        is_marked = self._endpoint.settings.cache_marks
        if not (brief.pictures or is_marked):  # Some chat templates take only a string.
            return self._message(f"{brief.material}\n\n{brief.task}", ())
        shared = self._parts(brief.material, brief.pictures)
        if is_marked:
            if brief.pictures:  # OpenRouter takes a mark only on text.
                shared += self._parts("That was the last picture.")
            shared[-1] |= CACHE_MARK
        return {"role": "user", "content": [*shared, *self._parts(f"\n\n{brief.task}")]}

    def _message(self, text: str, pictures: Sequence[Picture]) -> Item:
        return super()._message(text, pictures) if pictures else {"role": "user", "content": text}

    def _picture(self, picture: Picture) -> Item:
        return {"type": "image_url", "image_url": {"url": data_url(picture)}}

    def _result(self, call: Call, result: str) -> Item:
        return {"role": "tool", "tool_call_id": call.id, "content": result}

    def _body(self, items: list[Item]) -> Item:
        if "alternating roles" in self._endpoint.quirks:
            items = list(_alternating(items))
        tools = [{"type": "function", "function": tool} for tool in self._tools]
        return {"messages": items, **({"tools": tools} if tools else {})}

    def _take(self, data: Item) -> Reply:
        (choice,) = self._read(data, _Completion).choices
        given, ending = choice.message or {}, (choice.finish_reason or "").lower()
        message = self._read(given, _ChatMessage)
        if ending.endswith(_BAD_CALLS):  # Vertex says what was wrong with it as a refusal.
            raise MalformedCall(f"{self._endpoint.who} ended with {one_line(ending, 50)}.")
        if message.refusal:
            raise self._refused(message.refusal)
        if ending not in _WHOLE_ENDINGS:
            raise cut_off(self._endpoint.who, ending)
        # Servers refuse a message that has neither content nor calls, even their own.
        blank = {} if message.content or message.tool_calls else {"content": "(Nothing.)"}
        self._items.append({"role": "assistant", **given, **blank})
        text, quirks = _text(message.content), self._endpoint.quirks
        if _is_from_vllm(data["choices"][0]) or text.count("</think>") > text.count("<think>"):
            quirks.add("calls in reasoning")
        # With a reasoning parser, calls are sought only in what follows the reasoning.
        is_parted = given.get("reasoning_content") or given.get("reasoning")
        calls = tuple(map(_call, message.tool_calls or ()))
        for item, call in zip(given.get("tool_calls") or (), calls, strict=True):
            blank_if_broken(item["function"], call)
        return Reply(text, calls, "calls in reasoning" in quirks and not is_parted)


def _is_from_vllm(choice: Item) -> bool:
    moved = choice.get("provider_specific_fields")
    return not _OF_VLLM.isdisjoint([*choice, *(moved if isinstance(moved, dict) else ())])


def _alternating(items: list[Item]) -> Iterator[Item]:
    """Mistral's models refuse a user's message straight after a tool's result."""
    yield items[0]
    for before, item in pairwise(items):
        if (before["role"], item["role"]) == ("tool", "user"):
            yield {"role": "assistant", "content": "Go on."}
        yield item


def _text(content: str | list[_ChatPart] | None) -> str:
    if isinstance(content, list):
        return "".join(part.text for part in content if part.type == "text")
    return content or ""


def _call(call: _ToolCall) -> Call:
    arguments = call.function.arguments or ""
    text = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
    return Call(call.id or "", call.function.name, text)
