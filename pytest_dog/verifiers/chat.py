"""A conversation over the Chat Completions API."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec import Struct

from pytest_dog.errors import DogError
from pytest_dog.objects.document import Picture
from pytest_dog.text import one_line
from pytest_dog.verifiers.conversation import Call, Reply
from pytest_dog.verifiers.endpoint import Endpoint
from pytest_dog.verifiers.prompt import Brief
from pytest_dog.verifiers.question import Meter
from pytest_dog.verifiers.tools import TOOLS

_TOOLS = [{"type": "function", "function": tool} for tool in TOOLS]
_WHOLE_ENDINGS = {"", "stop", "tool_calls", "end_turn", "tool_use", "eos", "eos_token"}


class _Function(Struct):
    name: str
    arguments: str | dict[str, Any] = ""


class _ToolCall(Struct):
    function: _Function
    id: str | None = None


class _Part(Struct):
    type: str
    text: str = ""


class _Message(Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    tool_calls: list[_ToolCall] | None = None


class _Choice(Struct):
    message: dict[str, Any]
    finish_reason: str | None = None


class _Details(Struct):
    cached_tokens: int | None = None


class _Usage(Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    prompt_tokens_details: _Details | None = None


class _Completion(Struct):
    choices: tuple[_Choice]
    usage: _Usage | None = None


class Chat:
    def __init__(self, endpoint: Endpoint, brief: Brief, meter: Meter) -> None:
        self._endpoint = endpoint
        self._meter = meter
        self._messages: list[dict[str, Any]] = [
            {"role": "system", "content": brief.rules},
            {"role": "user", "content": _content(brief.material, brief.pictures, brief.task)},
        ]

    async def reply(self) -> Reply:
        settings = self._endpoint.settings
        body = {"model": settings.model, "messages": self._messages}
        tools = {"tools": _TOOLS} if settings.tools else {}
        data = await self._endpoint.post("/chat/completions", body | tools, self._meter)
        try:
            completion = msgspec.convert(data, _Completion)
            (choice,) = completion.choices
            message = msgspec.convert(choice.message, _Message)
        except msgspec.ValidationError as error:
            raise self._endpoint.unusable(str(error)) from None
        if usage := completion.usage:
            cached = (usage.prompt_tokens_details or _Details()).cached_tokens
            self._endpoint.count(self._meter, usage.prompt_tokens, cached, usage.completion_tokens)
        if message.refusal:
            raise DogError(
                f"The judge refused: {one_line(message.refusal, 300)} Try another judge."
            )
        if (ending := (choice.finish_reason or "").lower()) not in _WHOLE_ENDINGS:
            raise DogError(
                f"The judge's reply was cut off ({one_line(ending, 50)}). Give the model more room "
                "to answer, judge smaller parts with 'each', or try another judge."
            )
        # Some servers refuse a conversation unless their own fields come back unchanged.
        self._messages.append({"role": "assistant", **choice.message})
        return Reply(_text(message.content), tuple(map(_call, message.tool_calls or ())))

    def answer(self, call: Call, result: str) -> None:
        self._messages.append({"role": "tool", "tool_call_id": call.id, "content": result})

    def say(self, text: str, pictures: Sequence[Picture] = ()) -> None:
        self._messages.append({"role": "user", "content": _content(text, pictures)})


def data_url(picture: Picture) -> str:
    return f"data:{picture.media_type};base64,{b64encode(picture.data).decode()}"


def _content(before: str, pictures: Sequence[Picture], after: str = "") -> object:
    if not pictures:
        return f"{before}\n\n{after}" if after else before
    parts: list[dict[str, Any]] = [{"type": "text", "text": before}]
    for picture in pictures:
        parts.append({"type": "text", "text": picture.label})
        parts.append({"type": "image_url", "image_url": {"url": data_url(picture)}})
    return [*parts, {"type": "text", "text": after}] if after else parts


def _text(content: str | list[_Part] | None) -> str:
    if isinstance(content, list):
        return "".join(part.text for part in content if part.type == "text")
    return content or ""


def _call(call: _ToolCall) -> Call:
    arguments = call.function.arguments
    text = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
    return Call(call.id or "", call.function.name, text)
