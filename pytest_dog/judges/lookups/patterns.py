"""What a search looks for in a line: plain text, or a regular expression that cannot hang."""

import re
from collections.abc import Callable

from msgspec import Struct

from pytest_dog.core.text import one_line
from pytest_dog.verifiers.answers import InvalidAnswer

_LONGEST = 500
_ESCAPE = r"\\[^0-9A-Za-z]|\\[bBdDsSwWnt](?!\{[a-z])"
_CLASS = rf"\[\^?(?:{_ESCAPE}|[^\\\[\]^])(?:{_ESCAPE}|[^\\\[\]])*\]"
_COUNT = r"[?*+]|\{[0-9,]*\}"
# The last letter before a count is a token of its own, since only it is counted.
_WORD = r"\w+(?![?*+{])"
_TOKEN = re.compile(rf"{_ESCAPE}|{_CLASS}|{_COUNT}|{_WORD}|\(\?:|\((?!\?)|[^\\\[{{(]")
_MOST_ALTERNATIVES = 64
_TEXT_ANCHOR = re.compile(r"\\[Az]|\(\?[a-zA-Z]*-[a-zA-Z]*m")


class Pattern(Struct, frozen=True):
    """Case makes no difference to it."""

    is_in: Callable[[str], bool]
    #: A line that matches holds all the words of one of these.
    clues: list[str]
    #: Whether it names the text's start or end, and so may match a line but not its file.
    is_anchored: bool = False


def compile_pattern(text: str, *, regex: bool) -> Pattern:
    if not text.strip() or "\n" in text or len(text) > _LONGEST:
        raise InvalidAnswer(f"Give the text to find: one line, of at most {_LONGEST} characters.")
    if not regex:
        folded = text.casefold()
        return Pattern(lambda line: folded in line.casefold(), [text])
    # Its engine is Rust's, which takes time in proportion to the text. Python's can take years.
    from pydantic_core import SchemaError, SchemaValidator, core_schema

    try:
        schema = core_schema.str_schema(pattern=f"(?im){text}", regex_engine="rust-regex")
        is_in = SchemaValidator(schema).isinstance_python
        return Pattern(is_in, _clues(text), is_anchored=bool(_TEXT_ANCHOR.search(text)))
    except SchemaError as error:
        reason = one_line(str(error).splitlines()[-1], 200)
        raise InvalidAnswer(f"That regular expression cannot be used ({reason}).") from None


def _clues(regex: str) -> list[str]:
    """The literal text in a valid expression. Rare syntax gives no clue, so all is searched."""
    tokens = _TOKEN.findall(regex)
    return _branches(tokens[::-1]) if "".join(tokens) == regex else [""]


def _branches(stack: list[str]) -> list[str]:
    """Take tokens up to the end of the group. A space stands for whatever is not certain."""
    done: list[str] = []
    clues = [""]
    while stack and (token := stack.pop()) != ")":
        if token == "|":
            done, clues = done + clues, [""]
            continue
        is_literal = token[0].isalnum() or token[0] == "_"
        options = _branches(stack) if token[0] == "(" else [token if is_literal else " "]
        while stack and stack[-1][0] in "?*+{":
            stack.pop()
            options = [" "]
        if len(clues) * len(options) > _MOST_ALTERNATIVES:
            options = [" "]
        clues = [clue + option for clue in clues for option in options]
    return done + clues
