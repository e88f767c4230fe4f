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
from pytest_dog.judges.conversation import Call, Reply, cut_off
from pytest_dog.judges.judging import REPAIRS
from pytest_dog.judges.prompt import Brief
from pytest_dog.judges.tools_schema import SUBMIT
from pytest_dog.verifiers.question import Meter

T = TypeVar("T")
Item = dict[str, Any]

#: Asks a server to cache the prompt as far as the part that has it.
CACHE_MARK = {"cache_control": {"type": "ephemeral"}}

_CALL_AGAIN = "Your tool call could not be read. Call the tool again, with its arguments as JSON."


class Dialogue(ABC):
    """A Conversation with a model's server, which is sent every message each time.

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

    async def reply(self) -> Reply:
        for _ in range(REPAIRS + 1):
            try:
                return await self._checked_reply()
            except MalformedCall as error:
                problem = str(error)
            self._meter.transcript.append(Turn("dog", _CALL_AGAIN))
            self._items.append({"role": "assistant", "content": "(A tool call.)"})
            self.say(_CALL_AGAIN)
        raise DogError(
            f"{problem} It wrote no usable tool call in {REPAIRS + 1} tries. Run again, or choose "
            "a stronger judge."
        )

    def answer(self, call: Call, result: str) -> None:
        self._first_result = self._first_result or (len(self._items), call, result)
        self._items.append(self._result(call, result))
        self._check.add(result)

    def say(self, text: str, pictures: Sequence[Picture] = ()) -> None:
        self._items.append(self._message(text, pictures))
        self._check.add(text, pictures=len(pictures))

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

    async def _checked_reply(self) -> Reply:
        data, tokens = await self._exchange(self._items)
        settings = self._endpoint.settings
        if not settings.check_truncation or settings.is_at("api.anthropic.com"):
            return self._take(data)  # Anthropic refuses a prompt that is too long.
        server, sent = data.get("system_fingerprint") or "", list(self._items)
        is_ollama, is_lm_studio = server == "fp_ollama", server == (data.get("model") or None)
        doubt = self._check.doubt(tokens.sent, tokens.cached, tokens.received, is_ollama=is_ollama)
        if is_lm_studio and tokens.sent:
            own = await self._doubt_of_lm_studio(str(server), tokens)
            doubt = doubt or own
        if doubt == "certain" or (doubt == "likely" and await self._fails_probe(sent, tokens)):
            raise self._truncated(tokens.sent)
        reply = self._take(data)
        # A slight doubt is worth one probe, of the verdict, where a request costs no money.
        is_self_hosted = is_ollama or is_lm_studio or str(settings.base_url).startswith("http:")
        is_verdict = all(call.tool == SUBMIT for call in reply.calls)
        is_worth_it = doubt == "possible" and is_self_hosted and is_verdict
        if is_worth_it and await self._fails_probe(sent, tokens):
            raise self._truncated(tokens.sent)
        return reply

    async def _doubt_of_lm_studio(self, model: str, tokens: Tokens) -> Doubt:
        """It cuts to no round size, and does not promise to count only what it kept."""
        context = await self._endpoint.loaded_context(model)
        if context and tokens.sent + tokens.received > context:
            raise self._truncated(context)
        surely_fits = context and len(msgspec.json.encode(self._body(self._items))) < context
        return None if surely_fits else "possible"

    async def _fails_probe(self, items: list[Item], before: Tokens) -> bool:
        """Pads what servers drop first. If the count does not grow to match, it was dropped."""
        self._meter.transcript.append(Turn("dog", "Checking that the server kept all the prompt."))
        padded = list(items)
        padded[1] = self._opening(replace(self._brief, task=self._brief.task + PADDING))
        if self._first_result:
            place, call, result = self._first_result
            padded[place] = self._result(call, result + PADDING)
        _, after = await self._exchange(padded)
        return not grew_by_padding(after.sent - before.sent, 2 if self._first_result else 1)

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

    def _cut_off(self, ending: str) -> DogError:
        return cut_off(self._endpoint.who, ending)


def data_url(picture: Picture) -> str:
    return f"data:{picture.media_type};base64,{b64encode(picture.data).decode()}"
