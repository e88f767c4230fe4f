"""A graph file's YAML or JSON as plain data that remembers its lines."""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pytest_dog.config.project import Project
from pytest_dog.core import limits
from pytest_dog.core.errors import DogError, syntax_mend
from pytest_dog.core.text import decode
from pytest_dog.graph.problems import TOO_DEEP, Problems
from pytest_dog.graph.prose import Scalar, YamlProse, unmeant_escape

# A level of goals or expressions takes two levels of data.
_MOST_DEPTH = 2 * limits.NESTING + 8
# Weight estimates the size of the data in bytes, with aliases expanded.
_MOST_WEIGHT = 4 * limits.GRAPH_FILE_BYTES
_WEIGHT_OF_A_VALUE = 16
_JSON_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[\[\]{}]|[^\s,:\[\]{}"]+')
_SURROGATE = re.compile("[\ud800-\udfff]")
_JSON_LITERAL = re.compile(r"true|false|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_NO_KEY = "A key must be text. Put quotes around it."
_JSON_MEND = "It takes straight double quotes, no comments, and no comma before } or ]."
_YAML_MEND = (
    "Check the indentation, and quote text that holds ': ' or starts with one of * ! [ { @."
)


class Bare(Scalar):
    """An unquoted YAML scalar. The key it is under decides whether `no` or `404` is text."""


class Table(dict[str, Any]):
    """A mapping, with the line of its start and of each key."""

    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: dict[str, int] = {}


class Row(list[Any]):
    """A list, with the line of its start and of each item."""

    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: dict[int, int] = {}


def read_graph_file(name: str, project: Project) -> str:
    path = project.path_of(name)
    if "\0" in name or not project.holds(Path(os.path.realpath(path))):
        raise DogError(f"{name} leaves the project. Move the file into it.")
    try:
        with path.open("rb") as file:
            data = file.read(limits.GRAPH_FILE_BYTES + 1)
    except OSError as error:
        raise DogError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
    if len(data) > limits.GRAPH_FILE_BYTES:
        most = limits.GRAPH_FILE_BYTES // limits.MIB
        raise DogError(f"{name} passes the limit of {most} MiB for a graph file. Split it.")
    return decode(data, name)


def typed(value: Any) -> Any:
    """`value` with its bare numbers and booleans read as JSON would read them."""
    if isinstance(value, Bare):
        literal = value.lower() if value in ("True", "False") else value
        return json.loads(literal) if _JSON_LITERAL.fullmatch(literal) else str(value)
    if isinstance(value, str):
        return str(value)
    if isinstance(value, dict):
        return {str(key): typed(item) for key, item in value.items()}
    return [typed(item) for item in value] if isinstance(value, list) else value


def parse(text: str, file: str, problems: Problems) -> Any:
    builder = _Builder(file, problems)
    (_read_json if file.lower().endswith(".json") else _read_yaml)(text, builder)
    return builder.document


def _read_json(text: str, builder: "_Builder") -> None:
    # The library judges the syntax, but cannot tell lines or repeated keys.
    try:
        json.loads(text, parse_int=float)
    except json.JSONDecodeError as error:
        mend = syntax_mend(text, error.lineno, _JSON_MEND)
        raise builder.fatal(error.lineno, f"This is not JSON: {error.msg}. {mend}") from None
    except RecursionError:
        raise builder.fatal(1, TOO_DEEP) from None
    for line, source in enumerate(text.split("\n"), 1):
        for token in _JSON_TOKEN.findall(source):
            if token[0] == '"' and "\\" not in token:
                builder.scalar(token[1:-1], line)
            elif token in "{[":
                builder.open(Table(line) if token == "{" else Row(line))
            elif token in "}]":
                builder.close()
            else:
                builder.scalar(_json_value(token, line, builder), line)


def _json_value(token: str, line: int, builder: "_Builder") -> Any:
    try:
        value = json.loads(token)
    except ValueError:
        raise builder.fatal(
            line, "This number has too many digits. Put quotes around it."
        ) from None
    if "\\u" in token and _SURROGATE.search(value):
        raise builder.fatal(line, "A \\u escape here is half of a character. Complete it.")
    if isinstance(value, str):
        value = Scalar(value)
        value.damage = unmeant_escape(token)
    return value


def _read_yaml(text: str, builder: "_Builder") -> None:
    import yaml

    prose = YamlProse(text)
    try:
        # Built from events, since PyYAML's composer has no bounds and drops repeated keys.
        events: Iterator[Any] = yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        for event in events:
            line = event.start_mark.line + 1
            if (tag := getattr(event, "tag", None)) not in (None, "tag:yaml.org,2002:str"):
                builder.problem(line, f"YAML reads {tag} as a tag. Put quotes around it: '{tag}'.")
            if isinstance(event, yaml.ScalarEvent):
                value = _yaml_scalar(event, prose, is_key=builder.wants_key)
                builder.scalar(value, line, event.anchor)
            elif isinstance(event, yaml.MappingStartEvent):
                builder.open(Table(line), event.anchor)
            elif isinstance(event, yaml.SequenceStartEvent):
                builder.open(Row(line), event.anchor)
            elif isinstance(event, yaml.CollectionEndEvent):
                builder.close()
            elif isinstance(event, yaml.AliasEvent):
                builder.alias(str(event.anchor), line)
                prose.alias(str(event.anchor))
    except yaml.YAMLError as error:
        raise builder.fatal(*_yaml_problem(text, error)) from None
    prose.finish()


def _yaml_scalar(event: Any, prose: YamlProse, *, is_key: bool) -> Scalar | None:
    is_bare = not event.style and event.tag is None
    scalar = (Bare if is_bare else Scalar)(event.value)
    if is_key:
        prose.key(event)
    elif is_bare and scalar in ("", "~", "null"):
        return None
    else:
        prose.value(scalar, event)
    return scalar


def _yaml_problem(text: str, error: Exception) -> tuple[int, str]:
    mark = getattr(error, "problem_mark", None)
    index = mark.line if mark else text.encode().count(b"\n", 0, getattr(error, "position", 0))
    cause = getattr(error, "problem", None) or getattr(error, "reason", error)
    if "nesting depth" in str(cause):  # libyaml reads ahead, and has a limit of its own
        return index + 1, TOO_DEEP
    has_tab = "\t" in "".join(text.split("\n")[max(0, index - 1) : index + 1])
    mend = syntax_mend(text, index + 1, "Indent with spaces, not tabs." if has_tab else _YAML_MEND)
    return index + 1, f"This is not YAML: {cause}. {mend}"


class _Open:
    """A container that is still being read."""

    def __init__(self, container: Table | Row, anchor: str | None, weight_before: int) -> None:
        self.container = container
        self.anchor = anchor
        self.weight_before = weight_before
        self.depth = 1
        self.key = ""
        self.key_line = 0


class _Builder:
    """Builds `document` from a parser's events, within the limits on depth and size."""

    def __init__(self, file: str, problems: Problems) -> None:
        self.document: Any = None
        #: Whether the next value is a key of a mapping.
        self.wants_key = False
        self._file = file
        self._problems = problems
        self._open: list[_Open] = []
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._weight = 0

    def problem(self, line: int, message: str) -> None:
        self._problems.add(self._file, line, message)

    def fatal(self, line: int, message: str) -> Exception:
        return self._problems.fatal(self._file, line, message)

    def open(self, container: Table | Row, anchor: str | None = None) -> None:
        if len(self._open) >= _MOST_DEPTH:
            raise self.fatal(container.line, TOO_DEEP)
        if self.wants_key:
            raise self.fatal(container.line, _NO_KEY)
        self._open.append(_Open(container, anchor, self._weight))
        self.wants_key = isinstance(container, Table)
        self._weight += _WEIGHT_OF_A_VALUE

    def close(self) -> None:
        closed = self._open.pop()
        container = closed.container
        if isinstance(container, Table) and "<<" in container:
            self._merge(container)
        if closed.anchor:
            weight = self._weight - closed.weight_before
            self._anchors[closed.anchor] = container, weight, closed.depth
        self.wants_key = False
        self._add(container, container.line, closed.depth)

    def scalar(self, value: Any, line: int, anchor: str | None = None) -> None:
        weight = len(value) if isinstance(value, str) else 0
        weight += 0 if self.wants_key else _WEIGHT_OF_A_VALUE
        if anchor:
            self._anchors[anchor] = value, weight, 0
        self._weight += weight
        self._add(value, line, 0)

    def alias(self, anchor: str, line: int) -> None:
        if anchor not in self._anchors:
            raise self.fatal(line, f"No &{anchor} is complete above. Put quotes around a glob.")
        value, weight, depth = self._anchors[anchor]
        if len(self._open) + depth > _MOST_DEPTH:
            raise self.fatal(line, TOO_DEEP)
        self._weight += weight
        self._add(value, line, depth)

    def _add(self, value: Any, line: int, depth: int) -> None:
        if self._weight > _MOST_WEIGHT:
            raise self.fatal(
                line,
                f"With its aliases expanded, this passes the limits of {limits.GOALS:,} goals and "
                f"{limits.GRAPH_FILE_BYTES // limits.MIB} MiB. Split the graph.",
            )
        if not self._open:
            if self.document is None:
                self.document = value
            elif value is not None:
                raise self.fatal(
                    line, "A file holds one graph. Move this one to a file of its own."
                )
            return
        parent = self._open[-1]
        if depth >= parent.depth:
            parent.depth = depth + 1
        container = parent.container
        if self.wants_key:
            if not isinstance(value, str):
                raise self.fatal(line, _NO_KEY)
            parent.key, parent.key_line, self.wants_key = str(value), line, False
        elif isinstance(container, Row):
            container.lines[len(container)] = line
            container.append(value)
        else:
            key, self.wants_key = parent.key, True
            if key in container:
                message = f"{key!r} is also on line {container.lines[key]}. Rename or remove one."
                self.problem(parent.key_line, message)
            else:
                container[key], container.lines[key] = value, parent.key_line

    def _merge(self, table: Table) -> None:
        merged = table.pop("<<")
        for other in merged if isinstance(merged, Row) else [merged]:
            if not isinstance(other, Table):
                raise self.fatal(table.lines["<<"], "'<<' takes an alias of a mapping.")
            for key, value in other.items():
                if key not in table:
                    table[key], table.lines[key] = value, other.lines[key]
