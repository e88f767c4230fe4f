"""What commands share."""

import json
import math
import os
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from pytest_dog.core.errors import DogError
from pytest_dog.core.text import printable

if TYPE_CHECKING:
    from pytest_dog.config.settings import Settings

C = TypeVar("C", bound=Callable[..., Any])

GRAPH = click.Path(exists=True, dir_okay=False, path_type=Path)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
store_option = click.option(
    "--dog-store", "store", metavar="DIR", help="Where verdicts and runs are kept."
)
#: For commands that hand the options that they do not know to pytest.
PASSING_THROUGH = {"ignore_unknown_options": True, "help_option_names": ["--help", "-h"]}
INVALID = 2

_GATE_OPTIONS = (
    ("store", "DIR", "Where verdicts and runs are kept."),
    ("scripts", "DIR", "Where scripts are."),
    ("workspace", "DIR", "What the graph's paths are relative to."),
    ("checkout", "DIR", "Another checkout, whose files are judged."),
    ("model", "NAME", "The model that judges."),
    ("judge", "NAME", "The named judge for goals that choose none."),
)


class Amount(click.FloatRange):
    """A `FloatRange` that refuses NaN, which compares as outside no range."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value!r} is not a number.", param, ctx)
        return number


def gate_options(command: C) -> C:
    """Adds the options that decide what a graph means. They arrive as keyword arguments."""
    for name, metavar, help in reversed(_GATE_OPTIONS):
        command = click.option(f"--dog-{name}", metavar=metavar, help=help)(command)
    return command


def for_pytest(options: dict[str, Any]) -> list[str]:
    return [f"--{name.replace('_', '-')}={value}" for name, value in options.items() if value]


def echo_json(value: object) -> None:
    """Print JSON in which no console's encoding, terminal or CI host finds anything to act on."""
    import msgspec

    text = msgspec.json.format(msgspec.json.encode(value), indent=1).decode()
    text = re.sub(r"[^\n -~]+", lambda match: json.dumps(match[0])[1:-1], text)
    click.echo(re.sub(r"(##(?:vso)?)\[", r"\1\\u005b", text))


def find_store(option: str | None, arguments: Sequence[str] = ()) -> tuple[Path, Path]:
    """The project and the store of a gate that is run here, perhaps with pytest's `arguments`.

    `option` is the value of `--dog-store`. Nothing is created, and pytest is not imported.
    """
    root, settings = find_settings([*arguments, f"--dog-store={option}"] if option else arguments)
    return root, Path(settings.store) if settings.store else root / ".dog"


def find_settings(arguments: Sequence[str]) -> "tuple[Path, Settings]":
    """The project, and its settings with the folders that `arguments` choose."""
    from pytest_dog.config.pytest_config import configuration, named_paths, options_in, project_of
    from pytest_dog.config.settings import load_settings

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
        sys.exit(INVALID)


def paint(text: str, style: str) -> str:
    """For `Terminal`. click leaves the colours out where there is no terminal."""
    if not text or os.environ.get("NO_COLOR"):
        return text
    if style in ("bold", "light"):
        return click.style(text, bold=style == "bold" or None, dim=style == "light" or None)
    return click.style(text, fg="magenta" if style == "purple" else style)
