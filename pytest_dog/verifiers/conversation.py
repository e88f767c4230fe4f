"""What the judge's loop needs of an API."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from pytest_dog.objects.document import Picture


class Call(Struct, frozen=True):
    id: str
    tool: str
    #: JSON text, as the model wrote it.
    arguments: str


class Reply(Struct, frozen=True):
    """A whole reply. One that was cut off or refused is an error instead."""

    text: str
    calls: tuple[Call, ...]


class Conversation(Protocol):
    """One judgment's messages, starting with its brief."""

    async def reply(self) -> Reply:
        """Send the messages so far, and add the reply to them."""

    def answer(self, call: Call, result: str) -> None: ...

    def say(self, text: str, pictures: Sequence[Picture] = ()) -> None: ...
