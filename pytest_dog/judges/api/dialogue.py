"""What conversations over Chat Completions and over Responses share."""

from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Sequence
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from pytest_dog.config.judges import Prices
from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line
from pytest_dog.core.verdict import Usage
from pytest_dog.formats.document import Picture
from pytest_dog.judges.api.endpoint import Endpoint
from pytest_dog.judges.api.truncation import is_a_usual_limit, is_short
from pytest_dog.judges.conversation import Call, Reply, cut_off
from pytest_dog.judges.prompt import Brief
from pytest_dog.verifiers.question import Meter

T = TypeVar("T")
Item = dict[str, Any]

_PROBE = "This message only checks the size of your context. Reply with the one word OK."


class TokenDetails(Struct):
    cached_tokens: int | None = None


class Dialogue(ABC):
    """A Conversation with a model's server, which is sent every message each time."""

    path: str

    def __init__(
        self, endpoint: Endpoint, brief: Brief, meter: Meter, tools: Sequence[Item]
    ) -> None:
        self._endpoint = endpoint
        self._meter = meter
        self._tools = tools
        self._items = [{"role": "system", "content": brief.rules}, self._opening(brief)]
        self._texts = [brief.rules, brief.material, brief.task]

    async def reply(self) -> Reply:
        data, counted = await self._exchange(self._items)
        if self._endpoint.settings.check_truncation and await self._was_truncated(counted):
            raise DogError(
                f"{self._endpoint.who} was not shown all of the prompt: its server truncated it to "
                f"{counted:,} tokens. Give it a larger context (for Ollama, set "
                "OLLAMA_CONTEXT_LENGTH), or judge smaller parts with 'each'."
            )
        return self._take(data)

    def answer(self, call: Call, result: str) -> None:
        self._items.append(self._result(call, result))
        self._texts.append(result)

    def say(self, text: str, pictures: Sequence[Picture] = ()) -> None:
        self._items.append(self._message(text, pictures))
        self._texts.append(text)

    @abstractmethod
    def _opening(self, brief: Brief) -> Item: ...

    @abstractmethod
    def _message(self, text: str, pictures: Sequence[Picture]) -> Item: ...

    @abstractmethod
    def _result(self, call: Call, result: str) -> Item: ...

    @abstractmethod
    def _body(self, items: list[Item]) -> Item: ...

    @abstractmethod
    def _tokens(self, data: Item) -> tuple[int | None, TokenDetails | None, int | None]:
        """Those sent, those of them that were cached, and those received."""

    @abstractmethod
    def _take(self, data: Item) -> Reply:
        """Add a reply to the messages, whole: some servers need their own fields back."""

    async def _exchange(self, items: list[Item]) -> tuple[Item, int]:
        """The reply, and the server's count of the prompt's tokens."""
        settings = self._endpoint.settings
        body = {"model": settings.model, **self._body(items)}
        data = await self._endpoint.post(self.path, body, self._meter)
        usage = _usage(*self._tokens(data), settings.prices)
        self._meter.usage += usage
        return data, usage.input_tokens

    async def _was_truncated(self, counted: int) -> bool:
        if is_short(counted, self._texts):
            return True
        if not is_a_usual_limit(counted):
            return False
        # It may be chance. If it is, a longer prompt has a higher count.
        _, longer = await self._exchange([*self._items, self._message(_PROBE, ())])
        return longer <= counted

    def _read(self, data: object, type: type[T]) -> T:
        try:
            return msgspec.convert(data, type)
        except msgspec.ValidationError as error:
            raise self._endpoint.unusable(str(error)) from None

    def _refused(self, refusal: str) -> DogError:
        return DogError(
            f"{self._endpoint.who} refused: {one_line(refusal, 300)} Try another judge."
        )

    def _cut_off(self, ending: str) -> DogError:
        return cut_off(self._endpoint.who, ending)


def data_url(picture: Picture) -> str:
    return f"data:{picture.media_type};base64,{b64encode(picture.data).decode()}"


def _usage(
    sent: int | None, details: TokenDetails | None, received: int | None, prices: Prices | None
) -> Usage:
    counts = sent, details.cached_tokens if details else None, received
    sent, cached, received = (max(0, count or 0) for count in counts)
    if cached > sent:  # This server counts the two apart.
        sent += cached
    cost = 0.0
    if prices:
        cached_price = prices.input if prices.cached is None else prices.cached
        cost = (sent - cached) * prices.input + cached * cached_price + received * prices.output
    return Usage(0, sent, cached, received, cost / 1e6, prices.currency if prices else None)
