"""Calling the rest of pytest-dog as a script would: a command in, JSON out."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from pytest_dog.core.errors import DogError

#: With -P, no file in the project can stand in for a module of ours.
DOG = (sys.executable, "-P", "-m", "pytest_dog")
#: Set for an agent that `drive` starts, so that its commands are not taken for the user's.
DRIVEN = "DOG_DRIVEN"
_MOST_PROBLEMS = 50


class Output(NamedTuple):
    """What a command that printed JSON left behind."""

    code: int
    json: dict[str, Any]
    stderr: str


def dog(
    project: Path, command: str, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] = {}
) -> Output:
    """Run `dog COMMAND --json ARGUMENTS`. Raises if it prints no JSON, or only problems."""
    try:
        done = subprocess.run(
            [*DOG, *command.split(), "--json", *arguments],
            cwd=project,
            env={**os.environ, **env},
            input=stdin,
            capture_output=True,
        )
    except (OSError, ValueError) as error:
        raise DogError(f"`dog {command}` could not be started: {error}") from None
    said = done.stderr.decode(errors="replace").strip()[-4000:]
    try:
        answer = msgspec.json.decode(done.stdout, type=dict[str, Any])
    except msgspec.DecodeError:
        cause = said.rpartition("Error: ")[2] if said.startswith(("Usage:", "Error:")) else said
        raise DogError(f"`dog {command}` exited with code {done.returncode}: {cause}") from None
    # One goal that cannot be briefed or settled is no reason to withhold the others.
    if (problems := answer.get("problems")) and not (answer.get("briefs") or answer.get("settled")):
        if len(problems) > _MOST_PROBLEMS:
            problems[_MOST_PROBLEMS:] = [f"and {len(problems) - _MOST_PROBLEMS:,} more"]
        raise DogError("\n".join(problems))
    return Output(done.returncode, answer, said)
