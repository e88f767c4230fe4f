"""What the judge's loop needs of an API."""

from collections.abc import Awaitable, Callable, Sequence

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


class Message(Struct, frozen=True):
    """What a judge is told next: a result for each of its calls, then any text and pictures."""

    results: Sequence[tuple[Call, str]] = ()
    text: str = ""
    pictures: Sequence[Picture] = ()


#: Adds a message to those of one judgment, and gives the reply. The first may be empty.
Conversation = Callable[[Message], Awaitable[Reply]]


def cut_off(who: str, ending: str) -> DogError:
    """The error for a reply that ended in this way, rather than whole."""
    said = f"{who} did not finish: its reply was cut off ({one_line(ending, 50)})."
    if ending in ("length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"):
        return DogError(f"{said} Give it more room to answer, or judge smaller parts with 'each'.")
    return DogError(f"{said} Run again, or try another judge.")
