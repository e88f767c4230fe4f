"""Checks on what callers hand in, before any of it names a file or is written to one."""

import re
from collections.abc import Iterable
from typing import get_args

from pytest_dog.core.errors import DogError, did_you_mean
from pytest_dog.core.text import one_line

MAX_TEXT = 65_536
MAX_PLAN = 1_048_576
MAX_ITEMS = 1_000

_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._@-]{0,127}")
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def is_id(name: str) -> bool:
    """Whether it is a plain file name on every system."""
    return bool(_ID.fullmatch(name)) and not _WINDOWS_DEVICE.fullmatch(name)


def checked_id(name: str, what: str) -> str:
    if not is_id(name):
        raise DogError(
            f"{one_line(name, 60)!r} cannot be {what}. Use up to 128 letters, digits and . _ @ -, "
            "starting with a letter or digit, and no device name such as NUL."
        )
    return name


def checked_text(text: str, what: str, *, required: bool = True, limit: int = MAX_TEXT) -> str:
    """`text` without outer white space, and with line feeds for line ends."""
    if len(text) > limit:
        raise DogError(
            f"The {what} is over the limit of {limit:,} characters. Put it in a file and name that."
        )
    if _NOT_TEXT.search(text):
        raise DogError(f"The {what} holds a NUL or bytes that are not text. Give it as UTF-8.")
    text = re.sub("\r\n?", "\n", text).strip()
    if required and not text:
        raise DogError(f"The {what} is empty. Say it in a few words.")
    return text


def checked_items(items: Iterable[str], what: str) -> list[str]:
    """Texts, of which a lone string counts as one."""
    listed = [items] if isinstance(items, str) else list(items)
    if len(listed) > MAX_ITEMS:
        raise DogError(f"There are over {MAX_ITEMS:,} entries for the {what}. Give fewer.")
    return [checked_text(item, what) for item in listed]


def checked_choice(value: str, literal: object, what: str) -> str:
    choices = get_args(literal)
    if value not in choices:
        raise DogError(
            f"The {what} is one of {', '.join(choices)}, not {one_line(value, 60)!r}."
            + did_you_mean(value, choices)
        )
    return value
