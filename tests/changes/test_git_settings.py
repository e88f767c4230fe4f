"""A baseline, the hook and recorded verdicts work however git is set up."""

import os
import subprocess
import sysconfig

import pytest
from repositories import append, commit, committed

PAGE = "docs/é a.md"
DISPLAY = {"diff.noprefix": "true", "diff.external": "false", "color.ui": "always"}
SETUPS = {
    "crlf": ({"core.autocrlf": "true"}, []),
    "sha256": ({}, ["--object-format=sha256"]),
    "display": (DISPLAY | {"status.showUntrackedFiles": "no", "core.splitIndex": "true"}, []),
}


def is_committed(project, *arguments):
    identity = ["-c", "user.email=tester@example.com"]
    command = ["git", *identity, "commit", "-m", "Change", *arguments]
    return subprocess.run(command, cwd=project.path, capture_output=True).returncode == 0


@pytest.mark.parametrize(("settings", "options"), SETUPS.values(), ids=SETUPS)
def test_from_a_baseline_to_a_clone(project, judge, monkeypatch, tmp_path, settings, options):
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"])
    project.git("init", "-q", "-b", "main", *options)
    for setting in settings.items():
        project.git("config", *setting)
    project.write(PAGE, "# Old\n\nThis line has had SLOP in it for years.\n")
    committed(project, "{each: docs/*.md, instruction: avoid SLOP}")
    for page in (project.path / "docs").iterdir():
        page.unlink()
    project.git("checkout", "docs")
    assert project.dog("baseline").returncode == 0
    commit(project)
    project.write(".git/hooks/pre-commit", "#!/bin/sh\nexec dog pre-commit\n").chmod(0o755)

    append(project, PAGE, "\nA harmless line.\n")
    append(project, "docs/a.md", "\nNew SLOP.\n")
    assert not is_committed(project, "--all")
    assert not is_committed(project, "--amend", "docs/a.md")
    assert is_committed(project, PAGE)

    project.git("checkout", "docs")
    assert project.dog("run", "--dog-record").returncode == 0
    commit(project)
    project.git("clone", "-q", ".", tmp_path / "clone")
    project.path = tmp_path / "clone"
    assert project.dog("run", "--dog-offline").returncode == 0
