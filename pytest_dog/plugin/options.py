"""The command-line options. Each but the reports' and `--dog-changed` is also a setting."""

import argparse
import os
from collections.abc import Mapping
from pathlib import Path

import pytest

_VALUES = (
    ("model", "NAME", "The model that judges, at OPENAI_BASE_URL with OPENAI_API_KEY."),
    ("judge", "NAME", "The named judge for goals that choose none."),
    ("concurrency", "N", "The most model judgments at once, over all workers. Default: 16."),
    ("timeout", "SECONDS", "The longest that one verifier may take. Default and most: 900."),
    ("max-requests", "N", "Stop after this many requests. Default: 5000."),
    ("max-tokens", "N", "Stop after this many tokens."),
    ("audit", "FRACTION", "Judge this share of the inherited verdicts again."),
    ("store", "DIR", "Where verdicts and runs are kept. Default: .dog in the project."),
    ("scripts", "DIR", "Where scripts are. Default: dog_scripts beside a graph or above it."),
    ("workspace", "DIR", "What a graph's paths are relative to. Default: its own folder."),
    ("checkout", "DIR", "Judge the files of another checkout, such as a fork's, by these graphs."),
)
_SWITCHES = (
    ("strict", "Fail the gate if it is only partial."),
    ("offline", "Contact no judge. A missing verdict is an error."),
    ("rejudge", "Ignore every earlier verdict but a person's."),
    ("record", "Write the run's verdicts to each graph's lock file."),
    ("ignore-lock", "Leave lock files out."),
    ("tracked-only", "Leave out the files that git does not track."),
)
_REPORTS = (
    ("json", "Write the runs as JSON."),
    ("sarif", "Write the findings as SARIF 2.1.0."),
    ("html", "Write the runs as one HTML file, with their graphs and evidence."),
)
REPORT_OPTIONS = tuple(f"--dog-{name}" for name, _ in _REPORTS)


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("dog", "graphs of goals (pytest-dog)")
    for name, metavar, help in _VALUES:
        group.addoption(f"--dog-{name}", metavar=metavar, help=help)
    for name, help in _SWITCHES:
        group.addoption(f"--dog-{name}", action="store_true", default=None, help=help)
    for name, help in _REPORTS:
        group.addoption(f"--dog-{name}", metavar="PATH", help=help)
    group.addoption(
        "--dog-changed", metavar="REF", help="Run only what differs from this git revision."
    )
    # Cancels an earlier --dog-changed, such as one in addopts.
    group.addoption("--dog-whole", dest="dog_changed", action="store_const", help=argparse.SUPPRESS)
    # The `dog` command reads `@FILE` in PYTEST_ADDOPTS itself, and --dog-changed must know of it.
    group.addoption("--dog-argument-file", action="append", default=[], help=argparse.SUPPRESS)
    group.addoption("--dog-run-id", help=argparse.SUPPRESS)


def flags(config: pytest.Config) -> dict[str, object]:
    given = vars(config.option).items()
    return {name.removeprefix("dog_"): value for name, value in given if name.startswith("dog_")}


def report_paths(config: pytest.Config) -> dict[str, Path]:
    """The reports that were asked for, by kind."""
    return {
        name: resolved(config, path)
        for name, _ in _REPORTS
        if (path := config.getoption(f"dog_{name}"))
    }


def on_github(environ: Mapping[str, str]) -> bool:
    return environ.get("GITHUB_ACTIONS", "").lower() not in ("", "false", "0")


def resolved(config: pytest.Config, path: str) -> Path:
    return Path(os.path.realpath(config.invocation_params.dir / Path(path).expanduser()))
