"""What conversations over every API share."""

from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import Turn
from pytest_dog.formats.document import Picture
from pytest_dog.judges.api.endpoint import Endpoint, MalformedCall
from pytest_dog.judges.api.tokens import AnthropicCounts, OpenAICounts, Tokens
from pytest_dog.judges.api.truncation import PADDING, Doubt, TruncationCheck, grew_by_padding
from pytest_dog.judges.conversation import Call, Message, Reply
from pytest_dog.judges.judging import REPAIRS
from pytest_dog.judges.prompt import Brief
from pytest_dog.judges.tools_schema import SUBMIT
from pytest_dog.verifiers.answers import InvalidAnswer, parse_object
from pytest_dog.verifiers.question import Meter

T = TypeVar("T")
Item = dict[str, Any]

#: Asks a server to cache the prompt as far as the part that has it.
CACHE_MARK = {"cache_control": {"type": "ephemeral"}}

_CALL_AGAIN = "Your tool call could not be read. Call the tool again, with its arguments as JSON."


class Dialogue(ABC):
    """A conversation with a model's server, which is sent every message each time.

    `fields` go into the body of each request, unless the judge's own `body` has them.
    """

    path: str
    #: The `type` of a message's part that is text.
    text_type = "text"
    counts: type[OpenAICounts | AnthropicCounts] = OpenAICounts
    #: What a request needs in order to be answered as a stream.
    streaming: Item = {"stream": True}  # noqa: RUF012

    def __init__(self, endpoint: Endpoint, brief: Brief, fields: Item, meter: Meter) -> None:
        self._endpoint = endpoint
        self._brief = brief
        self._meter = meter
        self._tools = brief.tools
        self._fields = fields
        self._items = [{"role": "system", "content": brief.rules}, self._opening(brief)]
        self._first_result: tuple[int, Call, str] | None = None
        self._check = TruncationCheck(brief.rules, [brief.material, brief.task])

    async def reply(self, message: Message) -> Reply:
        for _ in range(REPAIRS + 1):
            self._add(message)
            try:
                return await self._checked_reply()
            except MalformedCall as error:
                problem = str(error)
            self._meter.transcript.append(Turn("dog", _CALL_AGAIN))
            self._items.append({"role": "assistant", "content": "(A tool call.)"})
            message = Message(text=_CALL_AGAIN)
        raise DogError(
            f"{problem} It wrote no usable tool call in {REPAIRS + 1} tries. Run again, or choose "
            "a stronger judge."
        )

    @abstractmethod
    def _opening(self, brief: Brief) -> Item: ...

    @abstractmethod
    def _picture(self, picture: Picture) -> Item: ...

    @abstractmethod
    def _result(self, call: Call, result: str) -> Item: ...

    @abstractmethod
    def _body(self, items: list[Item]) -> Item: ...

    @abstractmethod
    def _take(self, data: Item) -> Reply:
        """Add a reply to the messages, whole: some servers need their own fields back."""

    def _message(self, text: str, pictures: Sequence[Picture]) -> Item:
        return {"role": "user", "content": self._parts(text, pictures)}

    def _parts(self, text: str, pictures: Sequence[Picture] = ()) -> list[Item]:
        parts: list[Item] = [{"type": self.text_type, "text": text}]
        for picture in pictures:
            parts += [*self._parts(picture.label), self._picture(picture)]
        return parts

    def _add(self, message: Message) -> None:
        for call, result in message.results:
            self._first_result = self._first_result or (len(self._items), call, result)
            self._items.append(self._result(call, result))
            self._check.add(result)
        if message.text:
            self._items.append(self._message(message.text, message.pictures))
            self._check.add(message.text, pictures=len(message.pictures))

    async def _checked_reply(self) -> Reply:
        data, tokens = await self._exchange(sent := list(self._items))
        doubt = await self._doubt(data, tokens)
        if doubt == "likely":
            await self._probe(sent, tokens)
        reply = self._take(data)
        if doubt == "possible" and all(call.tool == SUBMIT for call in reply.calls):
            await self._probe(sent, tokens)
        return reply

    async def _doubt(self, data: Item, tokens: Tokens) -> Doubt:
        """Whether the prompt is worth a probe. Raises DogError if it was surely truncated."""
        settings, server = self._endpoint.settings, data.get("system_fingerprint")
        if not settings.check_truncation or settings.is_at("api.anthropic.com"):
            return None  # Anthropic refuses a prompt that is too long.
        is_ollama = server == "fp_ollama"
        doubt = self._check.doubt(tokens.sent, tokens.cached, tokens.received, is_ollama=is_ollama)
        if doubt == "certain":
            raise self._truncated(tokens.sent)
        if server and server == data.get("model") and tokens.sent:
            own = await self._doubt_of_lm_studio(str(server), tokens)
            return doubt or own
        # A slight doubt is worth one probe, of the verdict, where a request costs no money.
        is_self_hosted = is_ollama or str(settings.base_url).startswith("http:")
        return doubt if is_self_hosted or doubt == "likely" else None

    async def _doubt_of_lm_studio(self, model: str, tokens: Tokens) -> Doubt:
        """It cuts to no round size, and does not promise to count only what it kept."""
        context = await self._endpoint.loaded_context(model)
        if context and tokens.sent + tokens.received > context:
            raise self._truncated(context)
        surely_fits = context and len(msgspec.json.encode(self._body(self._items))) < context
        return None if surely_fits else "possible"

    async def _probe(self, items: list[Item], before: Tokens) -> None:
        """Pads what servers drop first. If the count does not grow to match, it was dropped."""
        self._meter.transcript.append(Turn("dog", "Checking that the server kept all the prompt."))
        items[1] = self._opening(replace(self._brief, task=self._brief.task + PADDING))
        if self._first_result:
            place, call, result = self._first_result
            items[place] = self._result(call, result + PADDING)
        _, after = await self._exchange(items)
        if not grew_by_padding(after.sent - before.sent, 2 if self._first_result else 1):
            raise self._truncated(before.sent)

    async def _exchange(self, items: list[Item]) -> tuple[Item, Tokens]:
        settings, quirks = self._endpoint.settings, self._endpoint.quirks

        def write_body() -> Item:
            streams = settings.body.get("stream", "stream" in quirks and "no stream" not in quirks)
            defaults = self._fields | (self.streaming if streams else {})
            return defaults | settings.body | {"model": settings.model} | self._body(items)

        data = await self._endpoint.post(self.path, write_body, self._meter)
        tokens = self._read(data.get("usage") or {}, self.counts).tokens()
        self._meter.usage += tokens.usage(settings.prices)
        return data, tokens

    def _read(self, data: object, type: type[T]) -> T:
        try:
            return msgspec.convert(data, type)
        except msgspec.ValidationError as error:
            raise self._endpoint.unusable(str(error)) from None

    def _truncated(self, kept: int) -> DogError:
        return DogError(
            f"{self._endpoint.who} was not shown all of the prompt: its server truncated it to "
            f"{kept:,} tokens. Give it a larger context (for Ollama, set "
            "OLLAMA_CONTEXT_LENGTH), or judge smaller parts with 'each'."
        )

    def _refused(self, refusal: str) -> DogError:
        return DogError(
            f"{self._endpoint.who} refused: {one_line(refusal, 300)} Try another judge."
        )


def blank_if_broken(function: Item, call: Call) -> None:
    """vLLM refuses a conversation with a call whose arguments are no JSON object, even its own."""
    try:
        parse_object(call.arguments)
    except InvalidAnswer:
        function["arguments"] = "{}"


def data_url(picture: Picture) -> str:
    return f"data:{picture.media_type};base64,{b64encode(picture.data).decode()}"
