"""Fenced blocks in Markdown. MyST and Docusaurus use them for more than code."""

import re
from typing import Literal

from msgspec import Struct

from pytest_dog.formats.markup import sphinx

#: Each level is parsed again, with all that it holds.
MOST_NESTED = 32

_DIRECTIVE = re.compile(r"\{([\w:.+-]+)\}(.*)")


class Fence(Struct, frozen=True):
    """A fenced block. Only a directive has a name, an argument and options."""

    holds: sphinx.Body | Literal["rst"]
    name: str = ""
    argument: str = ""
    options: dict[str, str] = {}
    #: How many of its lines the options take.
    body_start: int = 0


def fence(info: str, lines: list[str]) -> Fence:
    """What a block means that has `info` after its opening mark, and holds `lines`."""
    if not (directive := _DIRECTIVE.match(info := info.strip())):
        return Fence("markup" if info == "mdx-code-block" else "code")
    name = directive[1].lower()
    if name == "eval-rst":
        return Fence("rst", name)
    if lines[:1] == ["---"] and "---" in lines[1:]:
        end = lines.index("---", 1)
        fields = [re.sub(r"^(?=\S)|: +[|>][-+]?$", ":", line) for line in lines[1:end] if line]
        options, body_start = sphinx.options_in(fields)[0], end + 1
    else:
        options, body_start = sphinx.options_in(lines)
    options = {key: _unquoted(value) for key, value in options.items()}
    return Fence(sphinx.body_of(name), name, directive[2].strip(), options, body_start)


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] in "'\"" else value
