"""The options as pytest holds them, and the few names that a run without graphs needs."""

import argparse
import os
from collections.abc import Iterable
from pathlib import Path

import pytest

from pytest_dog import ALL_SUFFIXES
from pytest_dog.config.options import FLAGS, OPTIONS, REPORTS

#: The environment before any test could change it.
environ_key = pytest.StashKey[dict[str, str]]()
#: In an xdist worker's input, its channel to the engine.
LINK = "dog_link"
#: In its output, the graphs of which `--dog-changed` ran nothing.
UNCHANGED = "dog_unchanged"


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("dog", "graphs of goals (pytest-dog)")
    for flag, option in FLAGS.items():
        if option.metavar:
            group.addoption(flag, metavar=option.metavar, help=option.help)
        else:
            group.addoption(flag, action="store_true", default=None, help=option.help)
    # The rest are for the `dog` command.
    hidden = argparse.SUPPRESS
    # Cancels an earlier --dog-changed, such as one in addopts.
    group.addoption("--dog-whole", dest="dog_changed", action="store_const", help=hidden)
    # The command reads `@FILE` in PYTEST_ADDOPTS itself, and --dog-changed must know of it.
    group.addoption("--dog-argument-file", action="append", default=[], help=hidden)
    # Items take time to make, and are only needed for the goals that can be selected.
    group.addoption("--dog-items", choices=("all", "changed", "none"), default="all", help=hidden)
    # Runs only what judges this file, or a file in this folder.
    group.addoption("--dog-file", action="append", default=[], type=Path, help=hidden)
    group.addoption("--dog-run-id", help=hidden)


def flags(config: pytest.Config) -> dict[str, object]:
    return {option.name: config.getoption(flag) for flag, option in FLAGS.items()}


def as_typed(config: pytest.Config, names: Iterable[str]) -> list[str]:
    """Those of these options that are on the command line, for a command that must repeat them."""
    typed = {str(word).partition("=")[0] for word in config.invocation_params.args}
    flags = (OPTIONS[name].flag for name in names)
    values = {flag: config.getoption(flag) for flag in flags if flag in typed}
    return [flag if value is True else f"{flag}={value}" for flag, value in values.items() if value]


def report_paths(config: pytest.Config) -> dict[str, Path]:
    """The reports that were asked for, by kind."""
    asked = {option.name: config.getoption(option.flag) for option in REPORTS}
    if asked["editor"] == "-":
        del asked["editor"]
    return {name: resolved(config, path) for name, path in asked.items() if path}


def resolved(config: pytest.Config, path: str) -> Path:
    return Path(os.path.realpath(config.invocation_params.dir / Path(path).expanduser()))


def is_worker(config: pytest.Config) -> bool:
    return hasattr(config, "workerinput")


def is_of_a_graph(nodeid: str) -> bool:
    return nodeid.partition("::")[0].endswith(ALL_SUFFIXES)
