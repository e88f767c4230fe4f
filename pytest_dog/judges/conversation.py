"""What the judge's loop needs of an API."""

from collections.abc import Sequence
from typing import Protocol

from msgspec import Struct

from pytest_dog.core.errors import DogError
from pytest_dog.core.text import one_line
from pytest_dog.formats.document import Picture


class Call(Struct, frozen=True):
    """A model's request to use a tool."""

    id: str
    tool: str
    #: JSON text, as the model wrote it.
    arguments: str


class Reply(Struct, frozen=True):
    """A whole reply. One that was cut off or refused is an error instead."""

    text: str
    calls: tuple[Call, ...]
    #: Whether its server takes a draft in a model's reasoning for a call, and may drop the rest.
    may_call_in_reasoning: bool = False


class Conversation(Protocol):
    """One judgment's messages, starting with its brief."""

    async def reply(self) -> Reply:
        """Send the messages so far, and add the reply to them."""

    def answer(self, call: Call, result: str) -> None: ...

    def say(self, text: str, pictures: Sequence[Picture] = ()) -> None: ...


def cut_off(who: str, ending: str) -> DogError:
    """The error for a reply that ended in this way, rather than whole."""
    said = f"{who} did not finish: its reply was cut off ({one_line(ending, 50)})."
    if ending in ("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"):
        return DogError(f"{said} Give it more room to answer, or judge smaller parts with 'each'.")
    return DogError(f"{said} Run again, or try another judge.")
