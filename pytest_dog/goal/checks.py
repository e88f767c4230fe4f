"""The user's own commands, each of which must exit 0 for a goal to complete."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryFile

from pytest_dog.core.processes import kill_with_children
from pytest_dog.goal.records import CheckCommand

MOST_SECONDS = 3600
_MOST_BYTES = 2_000


def run_check(
    project: Path, command: str, seconds: float, variables: dict[str, str]
) -> CheckCommand:
    seconds = min(seconds, MOST_SECONDS)
    # Not a pipe, which a server that the command left running would hold open.
    with TemporaryFile() as output:
        process = subprocess.Popen(
            command,
            shell=True,
            cwd=project,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
        try:
            code = process.wait(seconds)
            outcome = f"exited {code}" if code else "passed"
        except subprocess.TimeoutExpired:
            outcome = f"was stopped after {seconds:,.0f} s"
        finally:
            kill_with_children(process.pid)
            process.wait()
        output.seek(max(0, output.seek(0, os.SEEK_END) - _MOST_BYTES))
        said = output.read(_MOST_BYTES).decode(errors="replace").strip()
    return CheckCommand(command, outcome, "" if outcome == "passed" else said)
