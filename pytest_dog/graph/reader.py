"""What the compilers of both forms share: checking a mapping, and building a verifier."""

import re
from collections.abc import Mapping
from pathlib import PureWindowsPath
from typing import Any, Final, TypeVar, get_args

from pydantic import ValidationError

from pytest_dog.config.project import Project
from pytest_dog.graph.forms import ID_PATTERN, Form, LongGraph, VerifierForm
from pytest_dog.graph.model import Agentic, Control, Paths, Programmatic
from pytest_dog.graph.placeholders import PLACEHOLDERS, placeholders_in
from pytest_dog.graph.problems import Problems
from pytest_dog.graph.prose import Scalar
from pytest_dog.graph.source import Row, Table

_F = TypeVar("_F", bound=Form)

_ANSWERS: Final = ("pass", "fail")
_ID = re.compile(ID_PATTERN)
_ID_RULE = "up to 128 ASCII letters, digits and . _ : -, starting with a letter or digit"
_EXPECTED = {
    "string_type": "text (in YAML, put quotes around text that holds ': ')",
    "string_too_short": "some text",
    "string_pattern_mismatch": _ID_RULE,
    "int_type": "a whole number",
    "bool_type": "true or false",
    "bool_parsing": "true or false",
    "greater_than_equal": "{ge} or more",
    "literal_error": "{expected}",
    "dict_type": "a mapping",
    "model_type": "a mapping",
    "list_type": "a list",
    "value_error": "what JSON can hold, with no number that is infinite or NaN",
}


class FormReader:
    """Reads the mappings of one file. What is wrong goes to `problems`, and reading goes on."""

    def __init__(self, file: str, base: str, project: Project, problems: Problems) -> None:
        self.file = file
        self.problems = problems
        self._base = base
        self._project = project
        self._valid_patterns: set[str] = set()

    def problem(self, line: int, message: str) -> None:
        self.problems.add(self.file, line, message)

    def check(self, form: type[_F], table: Any, line: int) -> tuple[_F | None, bool]:
        """As much of `table` as fits `form`, and whether that is all of it."""
        if not isinstance(table, Table):
            self.problem(line, f"Expected a mapping here, with some of: {', '.join(_keys(form))}.")
            return None, False
        try:
            return form.model_validate(table), True
        except ValidationError as invalid:
            errors = invalid.errors()
        for error in errors:
            self.problem(_line_of(table, error["loc"]), self._explain(form, error))
        wrong = {error["loc"][0] for error in errors if error["loc"]}
        rest = {key: value for key, value in table.items() if key not in wrong}
        try:
            return form.model_validate(rest), False
        except ValidationError:
            return None, False

    def check_id(self, id: str, line: int) -> None:
        if not _ID.fullmatch(id):
            self.problem(line, f"{id!r} cannot be an id. Use {_ID_RULE}.")

    def check_instruction(self, raw: Any, line: int) -> None:
        if isinstance(raw, Scalar) and raw.damage:
            self.problem(line, raw.damage)

    def paths(
        self, patterns: list[str] | None, line: int, *, context: bool = False
    ) -> Paths | None:
        if patterns is None:
            return None
        patterns = [pattern.replace("\\", "/") for pattern in patterns]
        for pattern in patterns:
            if pattern in self._valid_patterns:
                continue
            path = pattern.removeprefix("!")
            if PureWindowsPath(path).anchor or path.startswith("~/"):
                self.problem(line, f"{pattern} is absolute. Write it relative to the graph.")
            elif "\0" in path or not self._project.holds(self._project.path_of(self._base, path)):
                self.problem(line, f"{pattern} leaves the project. Move the file into it.")
            else:
                self._valid_patterns.add(pattern)
        if all(pattern.startswith("!") for pattern in patterns):
            self.problem(line, "This names no file. Add a file, a folder or a glob.")
        paths = Paths(self._base, tuple(patterns))
        for word in placeholders_in(paths):
            if not context and word in PLACEHOLDERS:
                self.problem(line, f"{word} works only in 'context'. Use a glob here.")
            elif context and word not in PLACEHOLDERS:
                self.problem(line, f"Unknown placeholder {word}. Use {', '.join(PLACEHOLDERS)}.")
        return paths

    def verifier(
        self, form: VerifierForm, lines: dict[str, int], judge: str | None, votes: int | None
    ) -> Agentic | Programmatic | None:
        """The verifier that `form` describes. `lines` has the line of each of its keys."""
        keys = {key: value for key, value in form.written().items() if value is not None}
        if "instruction" in keys and "script" in keys:
            self.problem(lines["script"], "A goal has an instruction or a script. Make two goals.")
        for key, needs in (
            ("args", "script"),
            ("controls", "instruction"),
            ("sample", "instruction"),
        ):
            if key in keys and needs not in keys:
                self.problem(lines[key], f"{key!r} needs {needs!r} beside it. Move or remove it.")
        if form.instruction is None:
            return Programmatic(form.script, form.args) if form.script else None
        answers = form.controls.written() if form.controls else {}
        controls = tuple(
            Control(expected, paths)
            for expected in _ANSWERS
            for file in answers.get(expected, ())
            if (paths := self.paths([file], lines["controls"]))
        )
        return Agentic(form.instruction, judge, votes or 1, controls, form.sample)

    def _explain(self, form: type[Form], error: Mapping[str, Any]) -> str:
        *outer, key = [part for part in error["loc"] if isinstance(part, str)] or ["this"]
        if error["type"] == "extra_forbidden":
            if key == "background" and form is LongGraph:
                return "'background' is not read. Give its files as each verifier's 'context'."
            known = _keys(form, *outer)
            hint = self.problems.hint(key, known, f"The keys here are: {', '.join(known)}.")
            return f"Unknown key {key!r}.{hint}"
        if error["type"] == "missing":
            return f"{key!r} is missing. Add it."
        if key == "target" and isinstance(error["input"], dict):
            return _target_as_mapping(error["input"])
        if error["type"] in _EXPECTED:
            return f"{key!r} must be {_EXPECTED[error['type']].format_map(error.get('ctx', {}))}."
        return f"{key!r}: {error['msg']}."


def _target_as_mapping(target: dict[str, Any]) -> str:
    """omp-dog has targets of the kinds `path` and `git`."""
    mend = f"Write the path alone: {target.get('path', 'docs')!r}."
    if target.get("kind") == "git":
        return f"'target' cannot be a git revision. Check that out, and judge its files. {mend}"
    return f"'target' must be a path or a list of paths, not a mapping. {mend}"


def _keys(form: Any, *path: str) -> dict[str, Any]:
    """The keys, with their types, of the form that is found under `path` in `form`."""
    while inner := get_args(form):  # It is optional, or in a list.
        form = inner[0]
    keys = {field.alias: field.annotation for field in form.model_fields.values()}
    return _keys(keys[path[0]], *path[1:]) if path else keys


def lines_of(table: Table, *keys: str) -> dict[str, int]:
    return {key: table.lines[key] for key in keys if key in table.lines}


def _line_of(table: Table, location: tuple[Any, ...]) -> int:
    line, value = table.line, table
    for step in location:
        if not isinstance(value, Table | Row) or step not in value.lines:
            break
        line, value = value.lines[step], value[step]
    return line
