"""The project's files that no gate judges, such as tests, so that a change to one is seen."""

import os
import re
import subprocess
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

from pytest_dog.core.digests import hex_digest
from pytest_dog.goal.records import AgentGoal, FileChange, OtherFile, ProjectFiles

#: A larger file is known by its start and its size.
_MOST_BYTES = 1_000_000


def project_files(project: Path) -> ProjectFiles:
    """Those that git does not ignore. Without git there are none."""
    digests = {}
    for name in _git(project, "ls-files", "-z", "-c", "-o", "--exclude-standard").split(b"\0"):
        path = project / os.fsdecode(name)
        with suppress(OSError):
            if path.is_file():
                with path.open("rb") as file:
                    start = hex_digest(file.read(_MOST_BYTES))[:16]
                digests[name.decode(errors="replace")] = f"{start} {path.stat().st_size}"
    return ProjectFiles(digests, _git(project, "rev-parse", "--short", "HEAD").decode().strip())


def _git(project: Path, *arguments: str) -> bytes:
    with suppress(OSError, subprocess.CalledProcessError):
        command = ["git", *arguments]
        return subprocess.check_output(command, cwd=project, input=b"", stderr=subprocess.DEVNULL)
    return b""


def other_changes(
    goal: AgentGoal, before: ProjectFiles, after: ProjectFiles, judged: Container[str]
) -> Iterator[OtherFile]:
    terms = " ".join([*goal.criteria, *(check.command for check in goal.checks)])
    words = {Path(word.rstrip(".")) for word in re.findall(r"[\w./@+-]+", terms)}
    old, new = before.digests, after.digests
    for name in sorted(old.keys() | new.keys()):
        if old.get(name) != new.get(name) and name not in judged:
            how: FileChange = (
                "added" if name not in old else "changed" if name in new else "removed"
            )
            yield OtherFile(name, how, not words.isdisjoint([Path(name), *Path(name).parents[:-1]]))
