"""A conversation over the Responses API. The server is asked to keep nothing."""

from typing import Any

from msgspec import Struct

from pytest_dog.formats.document import Picture
from pytest_dog.judges.api.dialogue import Dialogue, Item, blank_if_broken, data_url
from pytest_dog.judges.conversation import Call, Reply, cut_off
from pytest_dog.judges.prompt import Brief


class _Part(Struct):
    type: str
    text: str = ""
    refusal: str = ""


class _Message(Struct):
    content: list[_Part]
    phase: str | None = None


class _FunctionCall(Struct):
    call_id: str
    name: str
    arguments: str


class _Incomplete(Struct):
    reason: str | None = None


class _Response(Struct):
    output: list[dict[str, Any]]
    status: str | None = None
    incomplete_details: _Incomplete | None = None


class Responses(Dialogue):
    """The dialect that OpenAI's reasoning models need in order to call tools."""

    path = "/responses"
    text_type = "input_text"

    def _opening(self, brief: Brief) -> Item:
        shared = self._parts(brief.material, brief.pictures)
        # Only the models that take these options take breakpoints, and they need one to share.
        if "prompt_cache_options" in self._endpoint.settings.body:
            shared[-1]["prompt_cache_breakpoint"] = {"mode": "explicit"}
        return {"role": "user", "content": [*shared, *self._parts(f"\n\n{brief.task}")]}

    def _picture(self, picture: Picture) -> Item:
        return {"type": "input_image", "image_url": data_url(picture), "detail": "auto"}

    def _result(self, call: Call, result: str) -> Item:
        return {"type": "function_call_output", "call_id": call.id, "output": result}

    def _body(self, items: list[Item]) -> Item:
        # This API requires `strict`, and strict tools can have no optional arguments.
        tools = [{"type": "function", **tool, "strict": False} for tool in self._tools]
        body = {"input": items, "store": False, **({"tools": tools} if tools else {})}
        if "plain reasoning" not in self._endpoint.quirks:
            # With nothing stored, reasoning can go back only in this form. Azure must be asked.
            asked = self._endpoint.settings.body.get("include", ())
            body["include"] = list(dict.fromkeys([*asked, "reasoning.encrypted_content"]))
        return body

    def _take(self, data: Item) -> Reply:
        response = self._read(data, _Response)
        if response.incomplete_details and response.incomplete_details.reason:
            raise cut_off(self._endpoint.who, response.incomplete_details.reason)
        for status in (response.status, *(item.get("status") for item in response.output)):
            if status not in (None, "completed"):
                raise cut_off(self._endpoint.who, str(status))
        text, calls = "", []
        for item in response.output:
            if item.get("type") == "function_call":
                call = self._read(item, _FunctionCall)
                calls.append(Call(call.call_id, call.name, call.arguments))
                blank_if_broken(item, calls[-1])
            elif item.get("type") == "message":
                text += self._said(self._read(item, _Message))
        self._items += _replayable(response.output)
        return Reply(text, tuple(calls))

    def _said(self, message: _Message) -> str:
        """Commentary, like reasoning, may hold a draft, and is no answer."""
        for part in message.content:
            if part.type == "refusal":
                raise self._refused(part.refusal)
        final = () if message.phase == "commentary" else message.content
        return "".join(part.text for part in final if part.type == "output_text")


def _replayable(output: list[Item]) -> list[Item]:
    """Reasoning that is only an id cannot go back, nor can the ids of the items tied to it."""
    kept = [
        item
        for item in output
        if item.get("type") != "reasoning" or item.get("encrypted_content") or item.get("content")
    ]
    if len(kept) == len(output):
        return output
    return [{key: value for key, value in item.items() if key != "id"} for item in kept]
