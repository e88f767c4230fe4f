"""What commands share."""

import json
import math
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import msgspec

from pytest_dog.config.options import GRAPH_OPTIONS, OPTIONS
from pytest_dog.config.pytest_config import configuration, named_paths, options_in, project_of
from pytest_dog.config.settings import Settings, load_settings
from pytest_dog.core.answer import ExitCode
from pytest_dog.core.errors import DogError, did_you_mean
from pytest_dog.core.text import one_line, printable

Command = Callable[..., Any]

GRAPH = click.Path(exists=True, dir_okay=False, path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
store_option = click.option("--dog-store", "store", metavar="DIR", help=OPTIONS["store"].help)
#: For commands that hand the options that they do not know to pytest.
PASSING_THROUGH = {"ignore_unknown_options": True}


class Amount(click.FloatRange):
    """A `FloatRange` that refuses NaN, which compares as outside no range."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value!r} is not a number.", param, ctx)
        return number


def pytest_options(*names: str) -> Callable[[Command], Command]:
    """Gives a command these options of the plugin's. They arrive as keyword arguments."""

    def add(command: Command) -> Command:
        for option in (OPTIONS[name] for name in reversed(names)):
            command = click.option(option.flag, metavar=option.metavar, help=option.help)(command)
        return command

    return add


gate_options = pytest_options(*GRAPH_OPTIONS)


def for_pytest(options: dict[str, Any]) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items() if value]


def echo_json(value: object) -> None:
    """Print JSON in which no console's encoding, terminal or CI host finds anything to act on."""
    text = msgspec.json.format(msgspec.json.encode(value), indent=1).decode()
    text = re.sub(r"[^\n -~]+", lambda match: json.dumps(match[0])[1:-1], text)
    click.echo(re.sub(r"(##(?:vso)?)\[", r"\1\\u005b", text))


def no_such_file(path: Path) -> str:
    neighbours = map(str, path.parent.iterdir()) if path.parent.is_dir() else ()
    hint = did_you_mean(str(path), neighbours) or " Name a file or folder that does."
    return f"{path} does not exist.{hint}"


def find_store(option: str | None, arguments: Sequence[str] = ()) -> tuple[Path, Path]:
    """The project and the store of a gate that is run here, perhaps with pytest's `arguments`.

    `option` is the value of `--dog-store`. Nothing is created, and pytest is not imported.
    """
    root, settings = find_settings([*arguments, f"--dog-store={option}"] if option else arguments)
    return root, Path(settings.store) if settings.store else root / ".dog"


def find_settings(arguments: Sequence[str]) -> tuple[Path, Settings]:
    """The project, and its settings with the folders that `arguments` choose."""
    found = configuration(arguments, os.environ)
    named = [path.resolve() for path in named_paths(arguments)]
    root, folders = project_of(found.rootdir, named or [Path.cwd()])
    given = dict([*found.options, *options_in(arguments)])
    flags = {name: given.get(f"--dog-{name}") for name in ("store", "scripts")}
    return root, load_settings(flags, os.environ, Path.cwd(), folders)


@contextmanager
def exiting_if_invalid(as_json: bool) -> Iterator[None]:
    """Ends the command with a list of problems, and pytest's exit code for an invalid graph."""
    try:
        yield
    except DogError as error:
        if as_json:
            echo_json({"problems": str(error).splitlines()})
        else:
            click.echo(printable(str(error)), err=True)
        sys.exit(ExitCode.STOPPED)


def paint(text: str, style: str) -> str:
    """For `Terminal`. click leaves the colours out where there is no terminal."""
    if not text or os.environ.get("NO_COLOR"):
        return text
    if style in ("bold", "light"):
        return click.style(text, bold=style == "bold" or None, dim=style == "light" or None)
    return click.style(text, fg="magenta" if style == "purple" else style)


def aligned(rows: Sequence[Sequence[str]], indent: str = "") -> str:
    cells = [[one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(indent + "  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
