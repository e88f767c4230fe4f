"""The project's files that no gate judges, such as tests, so that a change to one is seen."""

import os
import re
import subprocess
from collections.abc import Container
from contextlib import suppress
from pathlib import Path

from pytest_dog.core.digests import hex_digest
from pytest_dog.core.text import one_line
from pytest_dog.goal.records import AgentGoal, ProjectFiles

#: A larger file is known by its start and its size.
_MOST_BYTES = 1_000_000
_A_LINE = 20
_CACHE = re.compile(rb"(^|/)(\.x?dog|__pycache__|\.\w+_cache)/")
_NAMED = "Files that a check or a criterion names"
_OTHER = "Other files that the gate does not judge"


def project_files(project: Path) -> ProjectFiles:
    """Without git there are none. What it ignores counts, since an agent can add a rule."""
    listing = ("ls-files", "-z", "--others", "--exclude-standard")
    names = _git(project, *listing, "--cached") + _git(project, *listing, "-i", "--directory")
    digests = {
        name.decode(errors="replace"): digest
        for name in names.split(b"\0")
        if name and not _CACHE.search(name) and (digest := _digest(project / os.fsdecode(name)))
    }
    return ProjectFiles(digests, _git(project, "rev-parse", "--short", "HEAD").decode().strip())


def _digest(path: Path) -> str | None:
    """An ignored folder or a submodule is known only by its name."""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                return f"{hex_digest(file.read(_MOST_BYTES))[:16]} {path.stat().st_size}"
        return "folder" if path.is_dir() else None
    return None


def _git(project: Path, *arguments: str) -> bytes:
    with suppress(OSError, subprocess.CalledProcessError):
        command = ["git", *arguments]
        return subprocess.check_output(command, cwd=project, input=b"", stderr=subprocess.DEVNULL)
    return b""


def change_lines(
    goal: AgentGoal, before: ProjectFiles, after: ProjectFiles, judged: Container[str]
) -> list[str]:
    terms = " ".join([*goal.criteria, *(check.command for check in goal.checks)])
    words = {Path(word.rstrip(".")) for word in re.findall(r"[\w./@+-]+", terms)} - {Path()}
    lists: dict[str, list[str]] = {_NAMED: [], _OTHER: []}
    old, new = before.digests, after.digests
    for name in [*sorted(old), *sorted(new.keys() - old.keys())]:
        if old.get(name) != new.get(name) and name not in judged:
            how = "added" if name not in old else "changed" if name in new else "removed"
            path = Path(name)
            is_named = words.intersection([path, *path.parents]) or (" " in name and name in terms)
            lists[_NAMED if is_named else _OTHER].append(f"{name} ({how})")
    # None is left out, or a heap of new files would hide the one that matters.
    return [
        one_line(f"{label}: {', '.join(items[at : at + _A_LINE])}.")
        for label, items in lists.items()
        for at in range(0, len(items), _A_LINE)
    ]
