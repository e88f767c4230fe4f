"""A graph file's YAML or JSON as plain data that remembers its lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from pytest_dog import limits
from pytest_dog.graph.problems import TOO_DEEP, Problems

# A level of goals or expressions takes two levels of data.
_MOST_DEPTH = 2 * limits.NESTING + 8
_MOST_WEIGHT = 4 * limits.GRAPH_FILE_BYTES
_WEIGHT_OF_A_VALUE = 16
_JSON_TOKEN = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"|[\[\]{}\n]|[^\s,:\[\]{}"]+')
_SURROGATE = re.compile("[\ud800-\udfff]")
_JSON_LITERAL = re.compile(r"true|false|-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?")
_YAML_MENDS = {
    "\t": "Indent with spaces, not tabs.",
    "\xa0": "The line has a no-break space. Type a plain one.",
    "```": "Remove the Markdown fence.",
}


class Bare(str):
    """An unquoted YAML scalar. The key it is under decides whether `no` or `404` is text."""


class Table(dict[str, Any]):
    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: dict[str, int] = {}


class Row(list[Any]):
    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: dict[int, int] = {}


def typed(value: Any) -> Any:
    """`value` with its bare numbers and booleans read as JSON would read them."""
    if isinstance(value, Bare):
        literal = value.lower() if value in ("True", "False") else value
        return json.loads(literal) if _JSON_LITERAL.fullmatch(literal) else str(value)
    if isinstance(value, dict):
        return {str(key): typed(item) for key, item in value.items()}
    return [typed(item) for item in value] if isinstance(value, list) else value


def parse(text: str, file: str, problems: Problems) -> Any:
    builder = _Builder(file, problems)
    try:
        if file.lower().endswith(".json"):
            _read_json(text, builder)
        else:
            _read_yaml(yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), builder)
    except json.JSONDecodeError as error:
        raise problems.fatal(file, error.lineno, f"This is not JSON: {error.msg}.") from None
    except RecursionError:
        raise problems.fatal(file, 1, TOO_DEEP) from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        line = mark.line if mark else text.encode().count(b"\n", 0, getattr(error, "position", 0))
        cause = getattr(error, "problem", None) or getattr(error, "reason", error)
        if "nesting depth" in str(cause):  # libyaml reads ahead, and has a limit of its own
            raise problems.fatal(file, line + 1, TOO_DEEP) from None
        # A mistake is often noticed only on the line after it.
        mend = _yaml_mend(text.split("\n")[max(0, line - 1) : line + 1])
        raise problems.fatal(file, line + 1, f"This is not YAML: {cause}. {mend}") from None
    return builder.document


def _yaml_mend(lines: list[str]) -> str:
    for sign, mend in _YAML_MENDS.items():
        if any(sign in line for line in lines):
            return mend
    return "Check the indentation, and quote text that holds ': ' or starts with one of * ! [ { @."


def _read_json(text: str, builder: "_Builder") -> None:
    # The library judges the syntax, but cannot tell lines or repeated keys.
    json.loads(text)
    line = 1
    for match in _JSON_TOKEN.finditer(text):
        token = match[0]
        if token == "\n":
            line += 1
        elif token in "{[":
            builder.open(Table(line) if token == "{" else Row(line))
        elif token in "}]":
            builder.close()
        else:
            value = json.loads(token)
            if "\\u" in token and _SURROGATE.search(value):
                raise builder.fatal(line, "A \\u escape here is half of a character. Complete it.")
            builder.scalar(value, line)


def _read_yaml(events: Iterator[Any], builder: "_Builder") -> None:
    # Built from events, since PyYAML's composer has no bounds and drops repeated keys.
    for event in events:
        line = event.start_mark.line + 1
        if (tag := getattr(event, "tag", None)) is not None and tag != "tag:yaml.org,2002:str":
            builder.problem(line, f"YAML reads {tag} as a tag. Put quotes around it: '{tag}'.")
        if isinstance(event, yaml.ScalarEvent):
            value: str | None = event.value
            if not event.style and tag is None:
                value = (
                    None
                    if value in ("", "~", "null") and not builder.wants_key
                    else Bare(event.value)
                )
            builder.scalar(value, line, event.anchor)
        elif isinstance(event, yaml.MappingStartEvent):
            builder.open(Table(line), event.anchor)
        elif isinstance(event, yaml.SequenceStartEvent):
            builder.open(Row(line), event.anchor)
        elif isinstance(event, yaml.CollectionEndEvent):
            builder.close()
        elif isinstance(event, yaml.AliasEvent):
            builder.alias(str(event.anchor), line)


class _Open:
    """A container that is still being read."""

    def __init__(self, container: Table | Row, anchor: str | None, weight_before: int) -> None:
        self.container = container
        self.anchor = anchor
        self.weight_before = weight_before
        self.depth = 1
        self.key: tuple[str, int] | None = None


class _Builder:
    def __init__(self, file: str, problems: Problems) -> None:
        self.document: Any = None
        self._file = file
        self._problems = problems
        self._open: list[_Open] = []
        self._anchors: dict[str | None, tuple[Any, int, int]] = {}
        self._weight = 0

    @property
    def wants_key(self) -> bool:
        return (
            bool(self._open)
            and isinstance(self._open[-1].container, Table)
            and (self._open[-1].key is None)
        )

    def problem(self, line: int, message: str) -> None:
        self._problems.add(self._file, line, message)

    def fatal(self, line: int, message: str) -> Exception:
        return self._problems.fatal(self._file, line, message)

    def open(self, container: Table | Row, anchor: str | None = None) -> None:
        if len(self._open) >= _MOST_DEPTH:
            raise self.fatal(container.line, TOO_DEEP)
        self._open.append(_Open(container, anchor, self._weight))
        self._weight += _WEIGHT_OF_A_VALUE

    def close(self) -> None:
        closed = self._open.pop()
        container = closed.container
        if isinstance(container, Table) and "<<" in container:
            self._merge(container)
        self._anchors[closed.anchor] = container, self._weight - closed.weight_before, closed.depth
        self._add(container, container.line, closed.depth)

    def scalar(self, value: Any, line: int, anchor: str | None = None) -> None:
        weight = len(value) if isinstance(value, str) else 0
        weight += 0 if self.wants_key else _WEIGHT_OF_A_VALUE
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
        parent.depth = max(parent.depth, depth + 1)
        container = parent.container
        if isinstance(container, Row):
            container.lines[len(container)] = line
            container.append(value)
        elif parent.key is None:
            if not isinstance(value, str):
                raise self.fatal(line, "A key must be text. Put quotes around it.")
            parent.key = str(value), line
        else:
            (key, key_line), parent.key = parent.key, None
            if key in container:
                first = container.lines[key]
                self.problem(key_line, f"{key!r} is also on line {first}. Rename or remove one.")
            else:
                container[key], container.lines[key] = value, key_line

    def _merge(self, table: Table) -> None:
        merged = table.pop("<<")
        for other in merged if isinstance(merged, Row) else [merged]:
            if not isinstance(other, Table):
                raise self.fatal(table.lines["<<"], "'<<' takes an alias of a mapping.")
            for key, value in other.items():
                if key not in table:
                    table[key], table.lines[key] = value, other.lines[key]
