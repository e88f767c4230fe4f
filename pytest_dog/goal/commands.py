"""Calling the rest of pytest-dog as a script would: a command in, JSON out."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from pytest_dog.errors import DogError

#: With -P, no file in the project can stand in for a module of ours.
DOG = (sys.executable, "-P", "-m", "pytest_dog")


class Output(NamedTuple):
    code: int
    json: dict[str, Any]


def dog(
    project: Path, command: str, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] = {}
) -> Output:
    """Run `dog COMMAND --json ARGUMENTS`. Raises if it prints no JSON, or a list of problems."""
    try:
        done = subprocess.run(
            [*DOG, command, "--json", *arguments],
            cwd=project,
            env={**os.environ, **env},
            input=stdin,
            capture_output=True,
        )
    except (OSError, ValueError) as error:
        raise DogError(f"`dog {command}` could not be started: {error}") from None
    try:
        answer = msgspec.json.decode(done.stdout, type=dict[str, Any])
    except msgspec.DecodeError:
        said = (done.stderr or done.stdout).decode(errors="replace").strip()[-4000:]
        raise DogError(
            f"`dog {command}` exited with code {done.returncode}: {said.removeprefix('Error: ')}"
        ) from None
    if problems := answer.get("problems"):
        raise DogError("\n".join(["The graph is invalid:", *map(_problem, problems)]))
    return Output(done.returncode, answer)


def _problem(problem: object) -> str:
    match problem:
        case {"file": file, "line": line, "message": message}:
            return f"{file}:{line}: {message}"
    return str(problem)
