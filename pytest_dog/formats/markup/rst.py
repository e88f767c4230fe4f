"""reStructuredText, by docutils' own state machine.

Only the structure of blocks is parsed. Titles and directives are noted as they are met: no
directive is looked up or run, and the levels of titles need not be consistent, as in a fragment.
"""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser, states
from docutils.statemachine import StringList

from pytest_dog.formats.document import TooLarge
from pytest_dog.formats.markup import sphinx
from pytest_dog.formats.markup.model import Directive, Heading

#: The most lines at one margin with no blank line between, where the text could be cut into runs.
MOST_UNBROKEN = 20_000

_RUN_LINES = 2000
_LABEL = re.compile(r"\.\. _[^:]+:\s*$")
_INLINE_MARKUP = re.compile(r":[\w:+.-]{1,40}:(?=`)|\s<[^<>]*>(?=`)|(?<=`)__?|__?(?!\w)")


def headings(text: str) -> Iterator[Heading]:
    lines = text.split("\n")
    for start, body, title in _parse(lines).titles:
        above = start
        while above and (not lines[above - 1].strip() or _LABEL.match(lines[above - 1])):
            above -= 1
        yield Heading(above, body, _INLINE_MARKUP.sub("", title))


def directives(text: str) -> Iterator[Directive]:
    lines = text.split("\n")
    for block in blocks(lines):
        yield from sphinx.meaning(block, lines)


def blocks(lines: list[str], first: int = 0) -> list[sphinx.Block]:
    """The directives in `lines`, which start at line `first` of their page."""
    return _parse(lines, first).blocks


class _Found:
    """What the states note while they parse."""

    def __init__(self) -> None:
        self.titles: list[tuple[int, int, str]] = []
        self.blocks: list[sphinx.Block] = []


class _Noting:
    """Mixed into each of docutils' states."""

    def __init__(self: Any, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.nested_sm_kwargs = {"state_classes": _STATES, "initial_state": "Body"}

    def inline_text(self, text: str, lineno: int) -> tuple[list[nodes.Text], list[None]]:
        return [nodes.Text(text)], []

    def section(self: Any, title: str, source: str, style: object, lineno: int, _: object) -> None:
        overlined = isinstance(style, tuple)
        self.document.settings.found.titles.append((lineno - 1 - overlined, lineno + 1, title))

    def explicit_construct(self: Any, match: re.Match[str]) -> Any:
        directive = sphinx.DIRECTIVE.match(match.string)
        if not directive:
            if match.string[match.end() :].startswith("["):  # a footnote, which has a body
                return super().explicit_construct(match)  # type: ignore[misc]
            return self.comment(match)
        machine, name = self.state_machine, directive[1].lower()
        body, _, offset, blank_finish = machine.get_first_known_indented(
            directive.end(), strip_top=False
        )
        lines = list(body)
        head = next((i for i in range(1, len(lines)) if lines[i][:1] in ("", ":")), len(lines))
        last = max((i for i, line in enumerate(lines) if line), default=0)
        argument = "".join(line.strip() for line in lines[:head])
        options, count = sphinx.options_in(lines[head:])
        has_body = any(map(str.strip, lines[head + count :]))
        span = body.offset(0), body.offset(last)
        block = sphinx.Block(name, argument, options, *span, "..", has_body)
        self.document.settings.found.blocks.append(block)
        if sphinx.body_of(name) == "markup":
            # That of a domain, such as `rst:directive`, starts with a signature and not with text.
            skipped = head if ":" in name else 0
            for run in _runs(lines[skipped:]):
                start, stop = skipped + run.start, skipped + run.stop
                self.nested_parse(body[start:stop], offset + start, nodes.container())
        return [], blank_finish


# The cache is apart from docutils' own, whose machines would run directives.
_SHARED: dict[str, Any] = {"nested_sm_cache": []}
_STATES = [type(state.__name__, (_Noting, state), _SHARED) for state in states.state_classes]


def _parse(lines: list[str], first: int = 0) -> _Found:
    settings = _settings().copy()
    found = settings.found = _Found()
    for run in _runs(lines):
        numbered = StringList(
            [lines[number].expandtabs().rstrip() for number in run],
            items=[("", first + number) for number in run],
        )
        machine: Any = states.RSTStateMachine(_STATES, "Body")
        machine.run(numbered, utils.new_document("", settings), run.start)
        machine.unlink()
    return found


def _runs(lines: list[str]) -> Iterator[range]:
    """Runs of whole blocks. At every list, docutils copies all the lines that it has left."""
    start, before, unbroken = 0, "", 0
    for number, line in enumerate(lines):
        if line[:1].strip():
            unbroken = unbroken + 1 if number and lines[number - 1].strip() else 1
        if unbroken > MOST_UNBROKEN:
            raise TooLarge(f"it has over {MOST_UNBROKEN:,} lines with no blank one between")
        is_apart = number - start > _RUN_LINES and not lines[number - 1].strip()
        # After two colons, lines that start with a sign may be code that is not indented.
        may_be_code = before.endswith("::") and not line[:1].isalnum()
        if is_apart and line[:1].strip() and (not may_be_code or number - start > 2 * _RUN_LINES):
            yield range(start, number)
            start = number
        before = line.rstrip() or before
    yield range(start, len(lines))


@cache
def _settings() -> Any:
    settings: Any = frontend.get_default_settings(Parser)
    settings.report_level = settings.halt_level = 5
    settings.file_insertion_enabled = False
    return settings
