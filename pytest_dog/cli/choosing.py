"""Asks a person to pick one of some words."""

from collections.abc import Sequence
from typing import TypeVar

import click

Word = TypeVar("Word", bound=str)


def choose(question: str, words: Sequence[Word]) -> Word:
    """Any start of a word will do. Raises click.Abort if no answer comes."""
    *others, last = (f"[{word[0]}]{word[1:]}" for word in words)
    while True:
        typed = click.prompt(f"{question} {', '.join(others)} or {last}".lstrip()).strip().lower()
        if typed and (meant := [word for word in words if word.startswith(typed)]):
            return meant[0]
