"""What is found in a page's source. Lines and columns are counted from 0."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

#: Whose rules say where a named file is.
Search = Literal["snippet", "sphinx", "import", "web", "asciidoc", "latex", "listing"]
#: The name of a function in `selection`, and its argument.
Step = tuple[str, str]

#: The reasons for gaps.
BUILT = "the site's build makes it"
REMOTE = "it is at an address"
PLAYED = "it is played or embedded"

FRONT_MATTER = re.compile(
    r"---[ \t]*\n(?!\n).*?^(?:---|\.\.\.)[ \t]*$|\+\+\+[ \t]*\n.*?^\+\+\+[ \t]*$", re.S | re.M
)
_BRACE = re.compile(r"\\.|(?P<opens>\{)|(?P<closes>\})")
_TAG = re.compile(
    r"<((?i:img|video|audio|iframe|embed|object)|\w*Image)\b[^<>]{0,2000}?\s(?i:src|img|data)="
    r"""(?:(?:\{\s*(?:\w+\()?)?["']([^"'<>\n]+)|([^\s"'<>{]+))|<(video|audio)\b"""
)


class Heading(Struct, frozen=True):
    """A heading with its labels, from line `start` up to line `body`."""

    start: int
    body: int
    #: Without markup.
    title: str
    #: One that does not, as in a quote or a list, still takes its name.
    splits: bool = True


class Include(Struct, frozen=True, tag=True, omit_defaults=True):
    """The text from `line` and `column` up to `end` stands for a file, or for a part of one."""

    line: int
    column: int
    end: tuple[int, int]
    target: str
    search: Search
    #: The language whose directives count in the included text, if any do.
    kind: str | None
    steps: tuple[Step, ...] = ()
    #: Lines that go around the included ones, and what goes before each line.
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    indent: str = ""
    #: A Markdown fence and its info string, to go around all of that.
    fence: tuple[str, str] | None = None
    #: Whether it stands in a code block, or makes one.
    code: bool = False
    #: Whether the page can do without it, so that a missing file is a gap.
    optional: bool = False
    encoding: str | None = None
    #: Whether the names in the included file start from its own folder first.
    rebases: bool = False


class Figure(Struct, frozen=True, tag=True):
    """A picture that the page shows."""

    line: int
    target: str
    search: Search


class Gap(Struct, frozen=True, tag=True):
    """Something that the reader gets, and that no file holds."""

    line: int
    what: str
    reason: str


class Variable(Struct, frozen=True, tag=True):
    """A value that later targets are found by, such as the folder of the pictures."""

    line: int
    name: str
    value: str
    #: Whether a value that is already set stays.
    default: bool = False
    #: Whether only some builds set it.
    conditional: bool = False


Directive = Include | Figure | Gap | Variable


def margin(line: str, column: int) -> tuple[int, str]:
    """Where a block at `column` is cut out of its line, and the indent of what replaces it.

    The mark of a list item stays on the line. Those of a quote are repeated.
    """
    prefix = line[:column]
    return column if prefix.strip("> \t") else 0, re.sub(r"[^>\t]", " ", prefix)


def by_line(pattern: re.Pattern[str], text: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Each match, after the line that it starts on."""
    line = position = 0
    for match in pattern.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        yield line, match


def in_tags(html: str, first: int = 0) -> Iterator[Figure | Gap]:
    """What the tags of `html`, which starts at line `first`, show or play."""
    for line, match in by_line(_TAG, html):
        target = match[2] or match[3] or match[4]
        if match[1] and match[1].lower().endswith(("img", "image")):
            is_from_root = "useBaseUrl(" in match[0] and "://" not in target
            yield Figure(first + line, "/" + target.lstrip("/") if is_from_root else target, "web")
        else:
            yield Gap(first + line, target, PLAYED)


def brace_pairs(text: str) -> dict[int, int]:
    return nested_pairs(_BRACE, text)


def nested_pairs(pattern: re.Pattern[str], text: str) -> dict[int, int]:
    """For each match of the group `opens` that one of `closes` ends, the place after that one."""
    pairs, opened = {}, []
    for match in pattern.finditer(text):
        if match["opens"]:
            opened.append(match.start())
        elif match["closes"] and opened:
            pairs[opened.pop()] = match.end()
    return pairs


def blanked(match: re.Match[str]) -> str:
    """Spaces that keep everything after `match` at its line and column."""
    return re.sub(r"[^\n]", " ", match[0])
